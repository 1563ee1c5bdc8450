"""Sections 8 and 9: multiplexing and enrichment."""

from fractions import Fraction
from itertools import product
from math import isqrt, prod
from random import Random

from threshcap.models.gadgets.enrichment import enrichment, general_block
from threshcap.models.gadgets.multiplexing import multiplexer
from threshcap.proofs.paper.checks import Cases, Chain, Family, ForAll
from threshcap.proofs.paper.queries import Lab, Shape
from threshcap.proofs.paper.sections.shared import (
    ZUEV,
    cube,
    curve,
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
    """The k, n0 and m0 of Lemma 9.2, rounded down."""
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

ONE_HIDDEN_LAYER = (instances((64, 16, 1), (256, 256, 1), (1000, 64, 1), factor=3), ZUEV)
ENRICHMENT = Statement(
    "9.1",
    "an injective layer whose image has capacity of order nm",
    checked(
        "the layer is injective",
        Cases(lambda lab, A: (lab.keeps(enrichment(*A)), "=", True), A=_ENRICHED),
    ),
    checked(
        "its image has at least nm/128 bits",
        Cases(
            lambda lab, A: (128 * Fraction(enrichment(*A).lower or 0), ">=", prod(A)), A=_ENRICHED
        ),
        given="6.1",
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
            given="6.5 and 9.2",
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
        "C(S,n,m,1) <= 2m C(S)",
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
                given="2.9",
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
        "a single output can collapse capacity",
        refuted(
            "the logarithm of the number of binary functions on S is 2^|S|",
            Cases(
                lambda lab, size: (log2(lab.count((1, size, 1), line(size))), "=", 2**size),
                size=[3],
            ),
        ),
        refuted(
            "C(S,n,m) >= 2m for every S",
            Cases(
                lambda lab, size, m: (log2(lab.count((1, m), line(size))), ">=", 2 * m),
                size=[1],
                m=[4],
            ),
        ),
        correction(
            checked(
                "C(S,n,m,1) <= |S| and 2m <= C(S,n,m) if |S| >= 2; so capacity collapses once m "
                "is far above |S|",
                Cases(
                    lambda lab, size, m: (
                        lab.count((1, m, 1), line(size)),
                        "<=",
                        2**size,
                        "<",
                        4**m,
                        "<=",
                        lab.count((1, m), line(size)),
                    ),
                    size=[2, 3, 4],
                    m=[3, 8],
                ),
            )
        ),
        erratum=Erratum(
            "error",
            "S has 2^|S| binary functions, so the cap on capacity is |S|. The collapse that the "
            "paragraph describes is real, and sets in sooner than it says. The bound 2m needs "
            "two points.",
        ),
    ),
    Statement(
        "8.2",
        "log m selector bits give C >= m C(S)",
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
        "the multiplexer",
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
        "C(n,m,1) has the order of n^2 m, and is ~ n^2 m",
        *ONE_HIDDEN_LAYER,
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
            "that it needs.",
        ),
    ),
    ENRICHMENT,
    Statement(
        "9.2",
        "balanced n0, m0 and k exist",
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
        "C(n,m,p,1) has the order of n^2 m + min(n,m) mp",
        instances((64, 128, 128, 1), (128, 64, 256, 1), factor=8, plus_output=True),
        erratum=Erratum(
            "misprint",
            "Where the proof sums up, one capacity lacks its final output unit. This is a matter "
            "of reading, with nothing to compute.",
        ),
    ),
    Statement(
        "9.4",
        "the same for C(n,m,p)",
        instances((784, 256, 10), (64, 1024, 64), (784, 32, 784), factor=4),
    ),
)
