"""Sections 11 and 12: the architectures of greatest and least capacity, and real inputs."""

from dataclasses import replace
from fractions import Fraction

from threshcap.models.capacity_formula import connections, estimate
from threshcap.models.gadgets.elementary import RealInterval, piecewise
from threshcap.proofs.paper.checks import (
    Cases,
    Chain,
    DerivedOptimum,
    ForAll,
    Lab,
    Points,
    Shape,
)
from threshcap.proofs.paper.closed_forms import WidthGoal
from threshcap.proofs.paper.sections.s02_basics import POWER_BOUND
from threshcap.proofs.paper.sections.s04_05_maps_and_upper_bounds import ONE_MORE_OUTPUT
from threshcap.proofs.paper.sections.shared import (
    BY_CONNECTIONS,
    FORMULA,
    HYPOTHESIS,
    LAYERS,
    TOTAL,
    ZUEV,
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
    slip,
    support,
)

__all__ = ["FIXED_INPUTS", "MOST_FOR_NODES", "STATEMENTS"]


def _least(lab: Lab, n: int, hidden: Shape) -> Chain:
    """Compare a shape with the chains of single units that have as many nodes, or connections."""
    shape = (n, *hidden, 1)
    thin = [(n, *[1] * depth) for depth in (sum(shape) - n, connections(shape) - n + 1)]
    return lab.count(shape), ">=", max(map(lab.count, thin)), "=", lab.count((n, 1))


# The first two layers have n and m units, and the terms x are the rest.
_UPPER = LAYERS.having(
    C=("n^2*m + min(n, m)*m*x", "C + low*last*x"), low=("min(n, m, x)", "min(low, x)"), T=TOTAL
)
_MOVED = ForAll("C <= (n + T)^2*m", "n, m, x >= 1", _UPPER)
_CUBIC = ForAll("n^2*m <= 4/27*(n + m)^3", "n, m >= 0")
_ATTAINED = ForAll("(2*N/3)^2*(N/3) = 4/27*N^3")
_FREE = WidthGoal(minimize=False, counts_nodes=True, has_inputs=False)
_FIXED = _FREE._replace(has_inputs=True)
_LEAST = _FIXED._replace(minimize=True)
_PRINTED = refuted(
    "F(2N/3, N/3) = (4/9) N^3",
    Cases(lambda lab, N: (estimate((2 * N // 3, N // 3)), "=", Fraction(4, 9) * N**3), N=[3]),
)

_NEIGHBOURS = ForAll("sum(x[k], k, 1, L)^2 >= 4*sum(x[k]*x[k + 1], k, 1, L - 1)", "x[i] > 0")

MOST_FOR_NODES = proved(
    "F <= (4/27) N^3 at every depth, with equality at (2N/3, N/3)", _MOVED, _CUBIC, _ATTAINED
)
FIXED_INPUTS = (
    proved(
        "F <= n1 N^2/4, with equality at (n1, N/2, N/2 - n1) if n1 <= N/2",
        BY_CONNECTIONS,
        _NEIGHBOURS,
        ForAll("n^2*N/2 + min(n, N/2)*N/2*(N/2 - n) = n*N^2/4", "1 <= n <= N/2"),
    ),
    proved(
        "F <= n1^2 (N - n1) = F(n1, N - n1) if n1 >= N/2, so that no layer passes n1",
        ForAll(f"{FORMULA} <= n[1]^2*sum(n[k], k, 2, L)", "1 <= n[i] <= n[1]"),
    ),
)

_EXTREMAL = (
    Statement(
        "11.1",
        "C <= (4/9) N^3 ~ C(2N/3, N/3) as N grows, if all layers but the last have 4 or more units",
        proved(
            "C <= (4/9) N^3, which is true but loose",
            _MOVED,
            ForAll("n^2*m <= 4/9*(n + m)^3", "n, m >= 0"),
            given=("(5.1)",),
        ),
        refuted(
            "C(2N/3, N/3) ~ (4/9) N^3; but it is at most F, a third of that",
            ForAll("(2*N/3)^2*(N/3) = (4/9*N^3)/3", is_contrary=True),
            given=("(2.2)",),
        ),
        _PRINTED,
        correction(MOST_FOR_NODES),
        correction(replace(ZUEV, text="C(2N/3, N/3) ~ (4/27) N^3")),
        support(
            proved(
                "the maximum of F is (4/27) N^3 at depths 3 and 4, as derived from the formula",
                *(DerivedOptimum(_FREE, depth) for depth in (3, 4)),
            )
        ),
        erratum=Erratum(
            "error",
            "The constant is 4/27, as in Lemma 11.3; display (11.4) has the same slip. The "
            "printed upper bound is true, and the best shape is the one stated. The section also "
            "counts the output layer as a hidden one.",
        ),
    ),
    Statement(
        "11.2", "F(n1..nL) <= F(N - n2, n2) for L >= 3", proved("it holds for every L >= 3", _MOVED)
    ),
    Statement(
        "11.3",
        "n^2 m <= F(2N/3, N/3) = (4/9) N^3 for N = n + m and n, m >= 0",
        _PRINTED,
        correction(
            proved("n^2 m <= F(2N/3, N/3) = (4/27) N^3", DerivedOptimum(_FREE, 2), _ATTAINED)
        ),
        erratum=Erratum(
            "error", "The maximum is where the lemma puts it, but its value is (4/27) N^3."
        ),
    ),
    Statement(
        "§11.2",
        "with q outputs fixed too, the greatest C still has the order of n1 N^2, if n1 <= N/4, "
        "n1 + q <= N/2 and n1 > 18 log(4N)",
        proved(
            "the paper says only that similar results hold, so this range is ours; in it F <= "
            "n1 N^2/4, and (n1, N/2 - q, N/2 - n1, q) reaches three quarters of that",
            ForAll(
                "n^2*(N/2 - q) + min(n, N/2 - q)*(N/2 - q)*(N/2 - n)"
                " + min(n, N/2 - q, N/2 - n)*(N/2 - n)*q >= 3/4*n*N^2/4",
                "1 <= n <= N/4, 1 <= q <= N/2 - n",
            ),
            given=("5.3", "11.6", "3.1"),
        ),
    ),
    Statement(
        "11.4",
        "C <= n1 N^2/4, attained in order, if n1 <= N/2; C <= n1^2 (N - n1) ~ C(n1, N - n1) if "
        "n1 >= N/2; both as n1 grows with log N = o(n1)",
        replace(FIXED_INPUTS[0], given=("9.4",)),
        replace(FIXED_INPUTS[1], given=("2.11",)),
        proved(
            "C obeys both bounds at any widths if n1 >= 2: a unit over a layer of b units has at "
            "most n1 b bits, and at most n1^2 if b <= n1",
            ForAll("max(2, low*b) <= n*b", "n >= 2, b >= 1, 1 <= low <= n"),
            ForAll("n*b <= n^2", "1 <= b <= n"),
            given=("2.6", "5.1"),
        ),
        slip(
            "C <= F at any widths, here in terms of T",
            Cases(lambda lab, A: (lab.count(A), "<=", 2 ** estimate(A)), A=[(2, 1, 3)]),
        ),
        support(
            proved(
                "the two maxima of F and their split at n1 = N/2, as derived at depths 3 and 4",
                *(DerivedOptimum(_FIXED, depth) for depth in (3, 4)),
            )
        ),
        support(
            checked(
                "n1 = 1, outside the theorem's range, breaks the bound",
                Cases(lambda lab, A: (lab.count(A), ">", 2 ** (A[0] ** 2 * A[1])), A=[(1, 1)]),
            )
        ),
        erratum=Erratum(
            "gap in a proof",
            "The proof uses Proposition 5.2 without its condition on the widths. A direct bound "
            "on each unit closes the gap, so the theorem stands.",
        ),
    ),
    Statement(
        "11.5",
        "(x1 + .. + xL)^2 >= 4 (x1 x2 + .. + x(L-1) xL) for positive x",
        proved("it holds for every L", _NEIGHBOURS),
        slip(
            "display (11.5), whose sum over ordered pairs gives 8oe for the odd and even sums o "
            "and e",
            ForAll("(o + e)^2 - (o - e)^2 = 8*o*e", "o = 1, e = 1"),
        ),
        correction(
            proved("over unordered pairs it gives 4oe", ForAll("(o + e)^2 - (o - e)^2 = 4*o*e"))
        ),
        erratum=Erratum(
            "error in a proof",
            "Display (11.5) counts each pair twice. Summing over unordered pairs mends it, and "
            "the lemma stands.",
        ),
    ),
    Statement(
        "11.6",
        "F <= n1 N^2/4 = F(n1, N/2, N/2 - n1), if n1 <= N/2",
        FIXED_INPUTS[0],
        slip(
            "F(n1..nL,1) <= n1 W(n1..nL)",
            Cases(lambda lab, A: (estimate((*A, 1)), "<=", A[0] * connections(A)), A=[(2, 2)]),
        ),
        erratum=Erratum(
            "misprint", "One formula in the proof has an output unit too many. The lemma stands."
        ),
    ),
    Statement("11.7", "F <= n1^2 (N - n1) = F(n1, N - n1), if n1 >= N/2", FIXED_INPUTS[1]),
    Statement(
        "11.8",
        f"one more output unit keeps the order of C, and so of its maxima, if {HYPOTHESIS}",
        proved(
            "the extra unit multiplies F by a factor from 1 to 2; this keeps the order of each "
            "maximum, and says nothing of its constant",
            ONE_MORE_OUTPUT,
            given=("3.1", "10.3"),
        ),
    ),
    Statement(
        "11.9",
        "hidden layers of one unit minimise C(n1..nL,1), for fixed n1 and either N or W",
        checked(
            "they have the count of one neuron, and no rival has less",
            Cases(_least, n=[2, 3], hidden=[(2,), (3,), (1, 2), (2, 1), (2, 2)]),
        ),
        support(
            proved(
                "with free outputs, the least F at depth 3 is n1^2 + N - n1 - 1, or n1^2 + W - n1",
                DerivedOptimum(_LEAST, depth=3),
                DerivedOptimum(_LEAST._replace(counts_nodes=False), depth=3),
            )
        ),
        support(
            checked(
                "the minimiser is not unique, nor does the theorem say so",
                Cases(
                    lambda lab, A, B: (lab.count(A), "=", lab.count(B)),
                    A=[(3, 1, 2, 1)],
                    B=[(3, 1, 1, 1, 1)],
                ),
            )
        ),
    ),
)


def _factored(lab: Lab, A: Shape, S: Points) -> Chain:
    """Label the cells of each first layer by the upper layers, and compare with the network."""
    found = set()
    for tables in lab.functions(A[:2], S):
        cells = image(tables, len(S))
        places = [cells.index(tuple(table >> k & 1 for table in tables)) for k in range(len(S))]
        for (labels,) in lab.functions(A[1:], cells):
            found.add((sum((labels >> place & 1) << k for k, place in enumerate(places)),))
    return len(found), "=", len(found | set(lab.functions(A, S))), "=", lab.count(A, S)


def _labellings(n: int, m: int) -> int:
    return most_functions(most_regions(m, n), m)


def _most_labellings(lab: Lab, n: int, m: int, size: int) -> Chain:
    images = {image(tables, size) for tables in lab.functions((n, m), curve(size, n))}
    return max(lab.count(on=points) for points in images), "<=", _labellings(n, m)


STATEMENTS = (
    *_EXTREMAL,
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
