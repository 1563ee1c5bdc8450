"""Sections 8 and 9: multiplexing and enrichment."""

from fractions import Fraction
from itertools import product
from math import isqrt, prod
from random import Random

from threshcap.models.gadgets.enrichment import enrichment, general_block
from threshcap.models.gadgets.multiplexing import multiplexer
from threshcap.proofs.paper.checks import Cases, Chain, Family, ForAll, Lab, Shape
from threshcap.proofs.paper.sections.s02_basics import POWER_BOUND
from threshcap.proofs.paper.sections.s06_07_sets import SET_LOWER
from threshcap.proofs.paper.sections.shared import (
    ZUEV,
    bits,
    cube,
    curve,
    expands_slowly,
    instances,
    line,
    log2,
    table,
    threshold_units,
)
from threshcap.proofs.paper.statement import (
    Erratum,
    Statement,
    checked,
    correction,
    proved,
    refuted,
    slip,
    step,
    support,
)

__all__ = ["ENRICHMENT", "ONE_HIDDEN_LAYER", "STATEMENTS"]


def _multiplexed(lab: Lab, n: int, m: int) -> Chain | None:
    if n * m > 4:
        return None
    points, choices = cube(n + (m - 1).bit_length()), product(threshold_units(n), repeat=m)
    tables = {table(multiplexer(units).network, points) for units in choices}
    return len(tables), "=", lab.count((n, m))


def _enriched_count(lab: Lab, A: Shape) -> Chain:
    points = tuple(map(enrichment(A[0], A[1]).network, cube(A[0])))
    return prod(A), "<=", 8 * log2(lab.count(on=points)), "<=", 8 * prod(A)


def _balanced(n: int, m: int) -> tuple[int, int, int]:
    """Return the k, n0 and m0 of Lemma 9.2, with floors in place of its ceilings."""
    k = general_block(n, m) or 1
    return k, n // k * k, n // k * 2**k


def _unbalanced(lab: Lab, n: int) -> Chain:
    def fits(m: int) -> bool:
        k, n0, m0 = _balanced(n, m)
        return 4 <= 2 * k <= n <= 2 * n0 <= 2 * n and 2 * m0 <= m <= 8 * m0

    widths = range(4 * n, isqrt(2**n) + 1)
    return sum(map(fits, widths)), "=", len(widths)


_ENRICHED = [(4, 4), (8, 16), (11, 44), (12, 48), (12, 64)]
_BLOCK = "2 <= k <= n/2"

ONE_HIDDEN_LAYER = instances(
    (64, 16, 1), (256, 256, 1), (1000, 64, 1), factor=3, meet=lambda A: 10 * A[0] >= 11 * bits(A[1])
)
ENRICHMENT = Statement(
    "9.1",
    "some injective threshold map gives H^n an image in H^m with capacity of the order of "
    "nm, if n <= m <= 2^(n/2)",
    checked(
        "the layer is injective",
        Cases(lambda lab, A: (lab.keeps(enrichment(*A)), "=", True), A=_ENRICHED),
    ),
    checked(
        "its image has at least nm/128 bits",
        Cases(
            lambda lab, A: (128 * Fraction(enrichment(*A).lower or 0), ">=", prod(A)), A=_ENRICHED
        ),
        given=("6.1",),
    ),
    support(
        checked(
            "nm <= 8C <= 8nm for a balanced map, by an exact count",
            Cases(_enriched_count, A=[(4, 8)]),
        )
    ),
    step(
        proved(
            "the constant 1/128 serves whenever m >= 4n",
            ForAll("a*b/8 >= n*m/128", "a >= n/2, b >= m/8, n, m >= 1"),
            given=("6.5", "9.2"),
        )
    ),
    support(
        proved(
            "the range 4n <= m <= 2^(n/2) of the general case opens at n = 11",
            ForAll("4*n > 2^(n/2)", "1 <= n <= 10"),
            ForAll("4*n <= 2^(n/2)", "n >= 11"),
        )
    ),
    slip(
        "section 9.5: m0 <= m/8",
        Cases(lambda lab, n, m: (_balanced(n, m)[2], "<=", Fraction(m, 8)), n=[11], m=[44]),
    ),
    correction(
        proved(
            "with m0 <= m/2 the map still fits",
            ForAll("b + n - a <= m", "b <= m/2, 0 <= a <= n, 4*n <= m"),
        )
    ),
    erratum=Erratum(
        "misprint",
        "Section 9.5 quotes the wrong end of the range of m0 in Lemma 9.2. The theorem stands.",
    ),
)

STATEMENTS = (
    Statement(
        "8.1",
        "C(S,n,m,1) <= 2m C(S), if n, m >= 4",
        checked(
            "it holds, here in terms of T",
            Cases(
                lambda lab, S, m: (lab.count((4, m, 1), S), "<=", lab.count(on=S) ** (2 * m)),
                S=Family(
                    "the first 1, 2, 4 or 8 points of H^4, and 7 on a moment curve",
                    [*(cube(4)[:size] for size in (1, 2, 4, 8)), curve(7, 4)],
                ),
                m=[1, 2, 4],
            ),
        ),
        slip(
            "C(V) <= m log|V| for every image V",
            Cases(
                lambda lab, V: (log2(lab.count(on=V)), "<=", len(V[0]) * log2(len(V))),
                V=[cube(4)[:1]],
            ),
        ),
        correction(
            proved(
                "a one-point image has C(V) = 1, which is still at most m C(S)",
                ForAll("max(1, m*s) <= m*c", "m >= 1, s >= 0, c >= s + 1"),
                given=("2.9",),
            )
        ),
        erratum=Erratum(
            "gap in a proof",
            "The proof applies Lemma 2.7 to an image that may be one point. The proposition "
            "stands for every nonempty S.",
        ),
    ),
    Statement(
        "after 8.1",
        "C(S,n,m,1) is far below C(S,n,m), if |S| is far below log m",
        checked(
            "C(S,n,m,1) <= |S| and m <= C(S,n,m), here in terms of T",
            Cases(
                lambda lab, size, m: (lab.count((1, m, 1), line(size)), "<=", 2**size),
                size=range(1, 5),
                m=[3, 8],
            ),
            Cases(
                lambda lab, size, m: (2**m, "<=", lab.count((1, m), line(size))),
                size=range(1, 5),
                m=[3, 8],
            ),
        ),
        proved(
            "so their ratio is below any t > 0 once |S| <= t y, for y = log m",
            ForAll("log2(m) < m", "m >= 1"),
            ForAll("s/m < t", "m >= 1, t > 0, s <= t*y, y < m"),
        ),
        slip(
            "the logarithm of the number of binary functions on S is 2^|S|",
            Cases(
                lambda lab, size: (log2(lab.count((1, size, 1), line(size))), "=", 2**size),
                size=[3],
            ),
        ),
        slip(
            "C(S,n,m) >= 2m for every S",
            Cases(
                lambda lab, size, m: (log2(lab.count((1, m), line(size))), ">=", 2 * m),
                size=[1],
                m=[4],
            ),
        ),
        erratum=Erratum(
            "side remark",
            "The conclusion is true, and so is the bound 2^|S|. But that is the number of binary "
            "functions on S, not its logarithm; and the bound 2m needs two or more points.",
        ),
    ),
    Statement(
        "8.2",
        "C(S+H^t,n+t,m,1) >= m C(S), with t = ceil(log m) selector bits",
        checked(
            "distinct layers give distinct multiplexers", Cases(_multiplexed, n=[1, 2], m=[2, 3, 4])
        ),
        checked(
            "the exact counts obey it",
            Cases(lambda lab, n: (lab.count((n + 1, 2, 1)), ">=", lab.count((n, 2))), n=[1, 2, 3]),
        ),
    ),
    Statement(
        "8.3",
        "with ceil(log m) selector bits, one hidden layer of m units shows any of m threshold "
        "functions",
        checked(
            "the gadget keeps its promise, for random functions of 3 inputs",
            Cases(
                lambda lab, m, seed: (
                    lab.keeps(multiplexer(Random(seed).sample(threshold_units(3), m))),
                    "=",
                    True,
                ),
                m=range(2, 9),
                seed=range(3),
            ),
        ),
    ),
    Statement(
        "8.4",
        "C(n,m,1) has the order of n^2 m, if n >= 1.1 ceil(log m); it is ~ n^2 m as n grows, "
        "if 2 <= log m = o(n)",
        ONE_HIDDEN_LAYER,
        ZUEV,
        slip(
            "(n - t)^2 m >= n^2 m, for t selector bits",
            ForAll("(n - t)^2*m >= n^2*m", "n = 4, m = 2, t = 1"),
        ),
        correction(
            proved(
                "it holds up to the factor 121",
                ForAll("121*(n - t)^2*m >= n^2*m", "n >= 1.1*t, t >= 0, m >= 1"),
            )
        ),
        erratum=Erratum(
            "misprint",
            "The last inequality of the proof holds only up to a constant factor, which is all "
            "that it needs. The scan may have lost the sign for that.",
        ),
    ),
    Statement(
        "(9.1)",
        "a constant times log^2|S| <= C(S) <= n log|S|, for S in H^n",
        SET_LOWER,
        refuted(
            "C(S) <= n log|S|",
            Cases(
                lambda lab, S: (log2(lab.count(on=S)), "<=", len(S[0]) * log2(len(S))),
                S=[cube(4)[:1], cube(1)],
            ),
        ),
        correction(proved("C(S) <= n log|S| if |S| >= 2 and n >= 2", POWER_BOUND, given=("2.6",))),
        erratum=Erratum(
            "missing hypothesis",
            "The display quotes Lemma 2.7 without its n >= 4. The upper bound holds for every "
            "subset of a cube but a single point and H^1.",
            only_at="|S| = 1 and S = H^1",
        ),
    ),
    ENRICHMENT,
    Statement(
        "9.2",
        "n0/k = m0/2^k for integers n0 in [n/2,n], m0 in [m/8,m/2], k in [2,n/2], if n >= 4 "
        "and 4n <= m <= 2^(n/2)",
        proved(
            "take the largest k with 2n 2^k <= mk, and floor(n/k) blocks",
            ForAll("2*n*2^2 <= m*2", "m >= 4*n"),
            ForAll("2^y/y >= 2^x/x", "2 <= x <= y"),
            ForAll("m/(2*n) < 2^(n/2)/(n/2)", "n >= 4, 4*n <= m <= 2^(n/2)"),
            ForAll("n/2 <= floor(n/k)*k <= n", _BLOCK, integer="n, k"),
            ForAll("floor(n/k)*2^k <= m/2", f"{_BLOCK}, 2*n*2^k <= m*k", integer="n, k, m"),
            ForAll("floor(n/k)*2^k >= m/8", f"{_BLOCK}, 2*n*2^(k+1) > m*(k+1)", integer="n, k, m"),
        ),
        slip(
            "n0 = ceil(n/k) k is at most n; m = 44 gives k = 2",
            ForAll("ceil(n/k)*k <= n", "n = 11, k = 2"),
        ),
        correction(
            checked(
                "with floors, every admissible m is balanced, for n <= 30",
                Cases(_unbalanced, n=range(11, 31)),
            )
        ),
        erratum=Erratum(
            "misprint",
            "Each ceiling in the proof must be a floor. This is probably a fault of the scan. "
            "The lemma stands.",
        ),
    ),
    Statement(
        "9.3",
        "C(n,m,p,1) has the order of F(n,m,p), if n >= 3 ceil(log m) and n, m >= 3 ceil(log p)",
        instances((64, 128, 128), (128, 64, 256), factor=8, meet=expands_slowly, plus_output=True),
        erratum=Erratum(
            "misprint",
            "Where the proof sums up, one capacity lacks its final output unit. This is a matter "
            "of reading, with nothing to compute.",
        ),
    ),
    Statement(
        "9.4",
        "C(n,m,p) has the order of F, if n >= 2 ceil(log m) and m >= 2 ceil(log p)",
        instances(
            (784, 256, 10),
            (64, 1024, 64),
            (784, 32, 784),
            factor=4,
            meet=lambda A: A[0] >= 2 * bits(A[1]) and A[1] >= 2 * bits(A[2]),
        ),
    ),
)
