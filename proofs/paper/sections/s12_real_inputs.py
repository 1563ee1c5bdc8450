"""Section 12: networks with real inputs."""

from fractions import Fraction

from threshcap.models.gadgets.piecewise import Interval, piecewise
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


STATEMENTS = (
    Statement(
        "12.1",
        "one real input: all functions with n2 discontinuities",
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
                        lab.keeps(piecewise(list(map(Interval.parse, ones.split())))),
                        "=",
                        True,
                    ),
                    ones=["{0}", "[0,1) {2}", "(-inf,0] (1,2)"],
                ),
            )
        ),
        erratum=Erratum(
            "error",
            "An isolated point is one discontinuity but takes two units. The proposition is "
            "right if it counts changes of value.",
        ),
    ),
    Statement(
        "12.2",
        "the number of ways to label the regions",
        refuted(
            "2 sum binom(L-1, k) over k <= m is at most m log L",
            Cases(
                lambda lab, n, m: (_labellings(n, m), "<=", m * log2(most_regions(m, n))),
                n=[2],
                m=[4],
            ),
        ),
        correction(proved("its logarithm is at most m log L, taking s = L", POWER_BOUND)),
        erratum=Erratum(
            "error",
            "The left side lacks a logarithm: it compares a number of functions with a number of "
            "bits.",
        ),
    ),
    Statement(
        "§12 example",
        "m lines leave the output m log(m^2/2) bits",
        checked(
            "m lines in general position cut (m^2 + m + 2)/2 regions",
            Cases(
                lambda lab, m: (2 * lab.regions(curve(m, 3), affine=True), "=", m * m + m + 2),
                m=range(1, 9),
            ),
        ),
        refuted(
            "the output has at most m log(m^2/2) bits; two crossing lines show it all of H^2",
            Cases(lambda lab, m: (lab.count((m, 1)), "<=", Fraction(m * m, 2) ** m), m=[2]),
        ),
        correction(
            checked(
                "it holds for 3 <= m < 200",
                Cases(
                    lambda lab, m: (_labellings(2, m), "<=", Fraction(m * m, 2) ** m),
                    m=range(3, 200),
                ),
                given="2.6",
            )
        ),
        erratum=Erratum(
            "missing hypothesis", "The example has large m in mind. Its bound fails for two lines."
        ),
    ),
    Statement(
        "12.3",
        "deep networks factor through the first layer's regions",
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
