"""Sections 6 and 7: lower bounds on the capacity of sets."""

from fractions import Fraction
from math import comb, prod
from random import Random

from threshcap.models.gadgets.multiplexing import lifting
from threshcap.models.units import Unit
from threshcap.proofs.paper.checks import Cases, Chain, Family, ForAll, Lab, Points, Sums
from threshcap.proofs.paper.sections.shared import (
    CUBE_SETS,
    FEW_SETS,
    cube,
    curve,
    fires,
    joined,
    line,
    log2,
    unit_vectors,
)
from threshcap.proofs.paper.statement import Erratum, Statement, checked, proved, slip, support

__all__ = ["CUBE_LOWER", "SET_LOWER", "SET_THEOREM", "STATEMENTS"]

_FIBRES = Family(
    "one point, H^2, 3 collinear points and 4 on a parabola",
    [cube(2)[:1], cube(2), line(3, 2), curve(4, 2)],
)


def _slices(lab: Lab, V1: Points, V2: Points, V3: Points) -> Chain:
    whole = tuple(
        u + v for u, fibre in zip(unit_vectors(3), (V1, V2, V3), strict=True) for v in fibre
    )
    return lab.count(on=whole), ">=", lab.count(on=V1) * (len(V2) + 1) * (len(V3) + 1)


def _clones(lab: Lab, V: Points) -> Chain:
    direction = (1, 10)[: len(V[0])]
    return len({fires(Unit(direction, bias), V) for bias in range(-300, 2)}), "=", len(V) + 1


def _lifted(lab: Lab, U: Points, seed: int) -> Chain:
    random = Random(seed)
    units = [Unit((1, -2, 4), random.randint(-6, 3)) for _ in U]
    return lab.keeps(lifting(units, [list(map(Fraction, u)) for u in U])), "=", True


def _product(lab: Lab, U: Points, V: Points) -> Chain:
    return lab.count(on=joined(U, V)), ">=", lab.count(on=V) * len(V) ** (len(U) - 1)


def _split(points: Points) -> list[Points]:
    """Split the points by the first coordinate that varies, and return the smaller side first."""
    k = next(
        (k for k, coordinates in enumerate(zip(*points, strict=True)) if len(set(coordinates)) > 1),
        0,
    )
    return sorted((tuple(x for x in points if x[k] == bit) for bit in (0, 1)), key=len)


def _separated(lab: Lab, S: Points) -> Chain | None:
    small, large = _split(S)
    if not small:
        return None
    both = lab.count(on=small) * (len(large) + 1), lab.count(on=large) * (len(small) + 1)
    return lab.count(on=S), ">=", max(both)


def _decomposed(lab: Lab, S: Points) -> Chain:
    leaves, rest = [], S
    while len(rest) > 1:
        leaf, rest = _split(rest)
        leaves.append(len(leaf))
    both = max(2 ** len(leaves), prod(leaves))
    return lab.count(on=S), ">=", 2 * prod(size + 1 for size in leaves), ">", both


# G is 0 + 1 + ... + (n - 1).
_TRIANGLE = ForAll("G = n*(n - 1)/2", "", Sums({"n": ("1", "n + 1"), "G": ("0", "G + n")}))

CUBE_LOWER = proved(
    "C(H^n) >= n(n-1)/2, as dimension n + 1 adds n bits or more",
    ForAll("log2(2^n + 1) >= n", "n >= 1"),
    _TRIANGLE,
    given=("6.8",),
)
SET_LOWER = proved(
    "C(S) > s^2/16 for s = log|S|: every inequality of the proof, with step 2 for k >= s^2/16",
    ForAll("s + 1 > s^2/16", "0 <= s <= 16"),
    ForAll("2^(s - 1) > 2^(s/2)", "s > 16"),
    ForAll("1 - x >= 2^(-2*x)", "0 <= x <= 1/2"),
    ForAll("prod(1 - p[i], i, 1, n) >= 2^(-2*sum(p[i], i, 1, n))", "0 < p[i] <= 1/2"),
    ForAll("S >= s/4", "s/2 >= s - 2*S"),
    ForAll("I >= s/4", "s/4 <= I/2 + k*s/(8*k), k > 1"),
    ForAll("2^(s/4) >= s/2", "s >= 16"),
    ForAll("s/(8*k)*2^(s/2) >= 2^(s/4)", "s >= 16, 1 < k < s^2/16"),
    ForAll("I*v >= s^2/16", "I >= s/4, v >= s/4, s > 16"),
    given=("2.9", "7.3"),
)
SET_THEOREM = Statement(
    "7.1",
    "C(S) > log^2|S|/16 for nonempty S in H^n",
    SET_LOWER,
    slip(
        "step 2: k^2 >= s^2/16 gives k >= s^2/16",
        ForAll("k >= s^2/16", "k^2 >= s^2/16, s = 20, k = 10"),
    ),
    slip(
        "step 4: p >= 2/(8k) gives (7.12)",
        ForAll("2/(8*k)*2^(s/2) >= 2^(s/4)", "k < s^2/16, s = 20, k = 10"),
    ),
    support(
        checked(
            "the exact counts obey it, though sets this small are a weak test",
            Cases(lambda lab, S: (log2(lab.count(on=S)), ">", log2(len(S)) ** 2 / 16), S=CUBE_SETS),
        )
    ),
    erratum=Erratum(
        "misprint",
        "Step 2 must assume k >= s^2/16, without the square on k. In step 4 the share 2/(8k) "
        "must be s/(8k). The theorem stands.",
    ),
)

STATEMENTS = (
    Statement(
        "6.1",
        "T(S) >= T(V1) (|V2| + 1)..(|Vk| + 1), if S has slices Vi over linearly independent ui",
        checked("it holds for three slices", Cases(_slices, V1=_FIBRES, V2=_FIBRES, V3=_FIBRES)),
    ),
    Statement(
        "6.2",
        "varying the bias gives |V| + 1 functions, if the weights give the points of V "
        "distinct sums",
        checked("varying the bias gives that many", Cases(_clones, V=FEW_SETS)),
    ),
    Statement(
        "6.3",
        "functions that share their weights lift to one unit, over linearly independent ui",
        checked(
            "the lifted unit keeps its promise",
            Cases(_lifted, U=[unit_vectors(2), unit_vectors(4), curve(3, 3)], seed=range(5)),
        ),
    ),
    Statement(
        "6.4",
        "C(U+V) >= (|U| - 1) log|V| + C(V) for the direct sum, if U is linearly independent",
        checked(
            "it holds, here in terms of T",
            Cases(_product, U=[unit_vectors(2), curve(3, 3)], V=FEW_SETS),
        ),
    ),
    Statement(
        "6.5",
        "C(U^p) >= p^2 |U| log|U| / 8, if U is linearly independent, |U| >= 2 and p >= 2",
        proved(
            "the gains of the p - 1 steps add up to the bound, for p >= 2 and k = |U| >= 2",
            _TRIANGLE,
            ForAll("p*(p - 1)/2*(k - 1)*log2(k) >= p^2*k*log2(k)/8", "p, k >= 2"),
            given=("6.4",),
        ),
        support(
            checked(
                "the exact counts obey it",
                Cases(
                    lambda lab, k, p: (
                        (lab.count(on=joined(*[unit_vectors(k)] * p)) ** 8, ">=", k ** (p * p * k))
                        if k**p <= 16
                        else None
                    ),
                    k=[2, 3, 4],
                    p=[2, 3, 4],
                ),
            )
        ),
    ),
    Statement(
        "6.6",
        "affine independence is enough in 6.3 and 6.4",
        checked(
            "lifting and 6.4 work where U holds the origin",
            Cases(_lifted, U=[cube(1), cube(2)[:3]], seed=range(5)),
            Cases(_product, U=[cube(1), cube(2)[:3]], V=FEW_SETS),
        ),
    ),
    Statement(
        "6.8",
        "T(S) >= T(A) (|B| + 1), if the subsets A and B lie in distinct parallel hyperplanes",
        checked("it holds for both sides of a coordinate", Cases(_separated, S=CUBE_SETS)),
    ),
    Statement(
        "6.9",
        "C(H^n) >= n(n-1)/2",
        CUBE_LOWER,
        support(
            checked(
                "the exact counts obey it",
                Cases(lambda lab, n: (lab.count((n, 1)), ">=", 2 ** comb(n, 2)), n=range(1, 7)),
            )
        ),
    ),
    SET_THEOREM,
    Statement(
        "7.2",
        "some coordinate splits S, if S has two or more points of H^n",
        checked(
            "both sides are nonempty",
            Cases(lambda lab, S: (len(_split(S)[0]), ">=", 1) if len(S) > 1 else None, S=CUBE_SETS),
        ),
    ),
    Statement(
        "7.3",
        "C(S) > K and C(S) > sum of log|Vi|, if K splits take V1..VK off S in H^n, leaving a point",
        checked(
            "T(S) is at least the product (7.4), which passes both bounds",
            Cases(_decomposed, S=CUBE_SETS),
        ),
    ),
)
