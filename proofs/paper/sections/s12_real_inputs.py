"""Section 12: networks with real inputs."""

from fractions import Fraction

from threshcap.models.gadgets.piecewise import RealInterval, piecewise
from threshcap.proofs.paper.checks import Cases, Chain
from threshcap.proofs.paper.queries import Lab, Points, Shape
from threshcap.proofs.paper.sections.s02_basics import POWER_BOUND
from threshcap.proofs.paper.sections.shared import (
    curve,
    image,
    line,
    log2,
    most_functions,
    most_regions,
)
from threshcap.proofs.paper.statement import (
    Erratum,
    Statement,
    checked,
    cited,
    correction,
    proved,
    refuted,
    support,
)

__all__ = ["STATEMENTS"]


def _factored(lab: Lab, A: Shape, S: Points) -> Chain:
    """Label the cells of each first layer by the upper layers, and compare with the network."""
    found = set()
    for tables in lab.functions(A[:2], S):
        cells = image(tables, len(S))
        places = [cells.index(tuple(own >> k & 1 for own in tables)) for k in range(len(S))]
        for (labels,) in lab.functions(A[1:], cells):
            found.add((sum((labels >> place & 1) << k for k, place in enumerate(places)),))
    return len(found), "=", len(found | set(lab.functions(A, S))), "=", lab.count(A, S)


def _labellings(n: int, m: int) -> int:
    return most_functions(most_regions(m, n), m)


def _most_labellings(lab: Lab, n: int, m: int, size: int) -> Chain:
    images = {image(tables, size) for tables in lab.functions((n, m), curve(size, n))}
    return max(lab.count(on=points) for points in images), "<=", _labellings(n, m)


STATEMENTS = (
    Statement(
        "12.1",
        "on one real input, (1,n2..nL,1) computes just the step functions with at most n2 "
        "points of discontinuity",
        refuted(
            "1-1-1 computes the indicator of a point, which has one discontinuity",
            Cases(
                lambda lab, S: ((0b010,) in lab.functions((1, 1, 1), S), "=", True),
                S=[((-1,), (0,), (1,))],
            ),
        ),
        correction(
            checked(
                "it computes the functions with at most n2 changes of value, at any depth",
                Cases(
                    lambda lab, size, later: (
                        lab.count((1, *later), line(size)),
                        "=",
                        most_functions(size, later[0]),
                    ),
                    size=range(2, 7),
                    later=[(1, 1), (2, 1), (3, 1), (2, 3, 1)],
                ),
                Cases(
                    lambda lab, ones: (
                        lab.keeps(piecewise(list(map(RealInterval.parse, ones.split())))),
                        "=",
                        True,
                    ),
                    ones=["{0}", "[0,1) {2}", "(-inf,0] (1,2)"],
                ),
            )
        ),
        erratum=Erratum(
            "convention",
            "An isolated point is one point of discontinuity, but two changes of value, and takes "
            "two units. The proposition is right if it counts changes of value.",
        ),
    ),
    Statement(
        "12.2",
        "(n,m,1) labels its at most R regions in at most 2 sum binom(R-1,k), k <= m, ways; "
        "that is <= m log R if m >= 4",
        checked(
            "no first layer leaves the output more labellings than that sum",
            Cases(_most_labellings, n=[1, 2], m=[2], size=[5]),
        ),
        refuted(
            "2 sum binom(R-1, k) over k <= m is at most m log R",
            Cases(
                lambda lab, n, m: (_labellings(n, m), "<=", m * log2(most_regions(m, n))),
                n=[2],
                m=[4],
            ),
        ),
        correction(proved("its logarithm is at most m log R, taking s = R", POWER_BOUND)),
        erratum=Erratum(
            "misprint",
            "The left side lacks the logarithm of Lemma 2.7, so a number of functions is compared "
            "with a number of bits.",
        ),
    ),
    Statement(
        "§12 example",
        "(2,m,1) cuts at most (m^2 + m + 2)/2 regions, and its output has at most m log(m^2/2) "
        "bits, if m >= 4",
        checked(
            "m lines in general position cut (m^2 + m + 2)/2 regions",
            Cases(
                lambda lab, m: (2 * lab.regions(curve(m, 3), affine=True), "=", m * m + m + 2),
                m=range(1, 9),
            ),
        ),
        checked(
            "the output has at most m log(m^2/2) bits, here in terms of T",
            Cases(
                lambda lab, m: (_labellings(2, m), "<=", Fraction(m * m, 2) ** m), m=range(4, 200)
            ),
            given=("2.6",),
        ),
    ),
    Statement(
        "12.3",
        "on real inputs, the upper layers of a network label the regions that its first layer cuts",
        checked(
            "labelling the regions gives exactly the network's functions",
            Cases(_factored, A=[(2, 1, 2, 1), (2, 2, 2, 1)], S=[line(4, 2), curve(6, 2)]),
        ),
        support(
            checked(
                "the number of regions is a maximum: parallel lines cut fewer",
                Cases(
                    lambda lab, m: (
                        lab.regions(tuple((1, 0, k) for k in range(m)), affine=True),
                        "<",
                        most_regions(m, 2),
                    ),
                    m=[2, 3],
                ),
            )
        ),
    ),
    Statement(
        "§12 prose",
        "depth gives smoother functions, and separates classes",
        cited(
            "depth separation",
            "Eldan and Shamir (2016). The remarks on smoothness are informal, so there is "
            "nothing to check.",
        ),
    ),
)
