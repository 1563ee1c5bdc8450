"""Section 2: the elementary properties of capacity, and the known bounds for sets."""

from fractions import Fraction
from itertools import product
from math import comb
from random import Random

from flint import arb

from threshcap.models.composition import widened
from threshcap.models.gadgets.enrichment import enrichment
from threshcap.models.gadgets.stack import random_modules
from threshcap.proofs.paper.checks import Cases, Chain, ForAll, Lab, Points, Shape, Sums
from threshcap.proofs.paper.sections.s06_07_sets import CUBE_LOWER
from threshcap.proofs.paper.sections.shared import (
    SETS,
    SHAPES,
    ZUEV,
    cube,
    curve,
    fires,
    image,
    joined,
    line,
    log2,
    most_functions,
    most_regions,
    table,
    threshold_units,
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
    step,
    support,
)

__all__ = ["BINOMIAL_SUM", "LAST_FORM", "MIDDLE_FORM", "POWER_BOUND", "STATEMENTS"]


def _affine(lab: Lab, S: Points, A: Shape) -> Chain:
    moved = tuple((2 * x + y - 3, 5 * x + 3 * y + 1) for x, y in S)
    return lab.count(A, moved), "=", lab.count(A, S)


def _padded(lab: Lab, A: Shape, seed: int) -> Chain:
    (network,) = random_modules((3, 2, 2, 1), Random(seed))
    return table(widened(network, A), cube(3)) == table(network, cube(3)), "=", True


def _printed_sum(lab: Lab, A: Shape, k: int) -> Chain:
    return lab.bits(A)[0], "<=", lab.bits(A[:k])[1] + lab.bits(A[k:])[1]


def _layer(lab: Lab, n: int, m: int) -> Chain:
    columns = [fires(unit, cube(n)) for unit in threshold_units(n)]
    maps = {tuple(zip(*units, strict=True)) for units in product(columns, repeat=m)}
    return len(maps), "=", lab.count((n, m)), "=", lab.count(on=cube(n)) ** m


def _frozen(lab: Lab, A: Shape) -> Chain:
    images = {image(tables, 2 ** A[0]) for tables in lab.functions(A[:2])}
    return max(lab.count(A[1:], points) for points in images), "<=", lab.count(A)


def _middle_form(lab: Lab, S: Points) -> Chain:
    n = len(S[0])
    return log2(lab.count(on=S)), "<=", 1 + n * (arb.const_e() * len(S) / n).log_base(2)


def _binomial_theorem(lab: Lab, s: int, q: Fraction) -> Chain:
    return sum(comb(s, k) * q**k for k in range(s + 1)), "=", (1 + q) ** s


# R is the bound of Lemma 2.7 for s points in dimension d, B its last binomial, and P is s^d.
_NEXT = "B*max(s - 1 - d, 0)/(d + 1)"
POWER_BOUND = ForAll(
    "R <= P",
    "s >= 2",
    Sums(
        {
            "d": ("2", "d + 1"),
            "B": ("(s - 1)*(s - 2)/2", _NEXT),
            "R": ("s^2 - s + 2", f"R + 2*{_NEXT}"),
            "P": ("s^2", "P*s"),
        },
        "0 <= 2*B <= R <= P, d >= 2",
    ),
)

# With q = n/s, the binomials x up to the n-th have q^n sum(x) <= sum(x q^k) <= (1 + q)^s <= e^n.
BINOMIAL_SUM = (
    ForAll(
        "S*P <= V",
        "x >= 0, 0 < q <= 1",
        Sums({"S": ("x", "S + x"), "P": ("1", "P*q"), "V": ("x", "V + x*P*q")}, "S, P >= 0"),
    ),
    Cases(_binomial_theorem, s=range(1, 13), q=[Fraction(1, 3), Fraction(1)]),
    ForAll("(1 + n/s)^s <= exp(n)", "1 <= n <= s"),
)

# B and D are binom(m, d) and binom(m + 1, d). L and M are their sums, and K is L one term ago.
_PASCAL = Sums(
    {
        "d": ("1", "d + 1"),
        "B": ("m", "B*(m - d)/(d + 1)"),
        "D": ("m + 1", "D*(m + 1 - d)/(d + 1)"),
        "K": ("1", "L"),
        "L": ("m + 1", "L + B*(m - d)/(d + 1)"),
        "M": ("m + 2", "M + D*(m + 1 - d)/(d + 1)"),
    },
    "D*(m + 1 - d) = B*(m + 1), L = K + B, M = L + K, d >= 1",
)

MIDDLE_FORM = (
    refuted("C(S) <= 1 + n log(e|S|/n) for n >= 4", Cases(_middle_form, S=[cube(5)[:2]])),
    correction(
        checked(
            "C(S) <= 1 + n log(e|S|/n) if |S| >= n, by the binomial theorem",
            *BINOMIAL_SUM,
            given=("2.6",),
        )
    ),
)
LAST_FORM = (
    refuted(
        "C(S) <= n log|S| for n >= 4",
        Cases(
            lambda lab, S: (log2(lab.count(on=S)), "<=", len(S[0]) * log2(len(S))), S=[cube(4)[:1]]
        ),
    ),
    correction(proved("C(S) <= n log|S| if |S| >= 2 and n >= 2", POWER_BOUND, given=("2.6",))),
)

_CUBE_BOUNDS = (
    CUBE_LOWER,
    proved("C(H^n) <= n^2 for n >= 2, taking s = 2^n", POWER_BOUND, given=("2.6",)),
    support(
        checked(
            "the exact counts give n + 1 <= C(H^n) <= n^2",
            Cases(
                lambda lab, n: (2 ** (n + 1), "<=", lab.count((n, 1)), "<=", 2 ** (n * n)),
                n=range(2, 7),
            ),
        )
    ),
)

STATEMENTS = (
    Statement(
        "2.5(1)",
        "an invertible affine map of S preserves C(S,n1..nL)",
        checked(
            "the counts agree",
            Cases(_affine, S=[cube(2), line(4, 2), curve(5, 2)], A=[(2, 1), (2, 2, 1)]),
        ),
        step(
            proved(
                "new first-layer weights absorb a map that changes one coordinate",
                ForAll("w*(a*x + c*y + t) + v*y + r = (w*a)*x + (w*c + v)*y + (w*t + r)"),
            )
        ),
    ),
    Statement(
        "2.5(2)",
        "at a fixed depth, wider layers never lower capacity",
        checked(
            "padding with idle units keeps the function",
            Cases(_padded, A=[(3, 3, 2, 1), (3, 4, 5, 1)], seed=range(5)),
        ),
        checked(
            "T(A) <= T(B) if no layer of B is narrower",
            Cases(
                lambda lab, A, B: (
                    (lab.count(A), "<=", lab.count(B))
                    if A != B and len(A) == len(B) and all(map(int.__le__, A, B))
                    else None
                ),
                A=SHAPES,
                B=SHAPES,
            ),
        ),
    ),
    Statement(
        "2.5(3)",
        "C(n1..nL) <= C(n1..nk) + C(n(k+1)..nL) for 1 < k < L - 1",
        refuted(
            "C(n1..nL) <= C(n1..nk) + C(n(k+1)..nL), tried with a lower bound on the left and "
            "upper bounds on the right",
            Cases(_printed_sum, A=[(64, 256, 256, 1)], k=[2]),
        ),
        correction(
            checked(
                "C(n1..nL) <= C(n1..nk) + C(nk..nL)",
                Cases(
                    lambda lab, A, k: (
                        (lab.count(A), "<=", lab.count(A[:k]) * lab.count(A[k - 1 :]))
                        if k < len(A)
                        else None
                    ),
                    A=SHAPES,
                    k=[2, 3],
                ),
            )
        ),
        erratum=Erratum(
            "error",
            "The right side leaves out the weights between layers k and k + 1, so its second "
            "term must start at layer k. The proof of Proposition 5.2 does not depend on this "
            "item.",
        ),
    ),
    Statement(
        "2.5(4)",
        "repeating a layer never lowers capacity",
        checked(
            "identity layers keep the function",
            Cases(_padded, A=[(3, 2, 2, 1, 1), (3, 2, 2, 1, 1, 1)], seed=range(5)),
        ),
        checked(
            "T(n,m,p) <= T(n,m,m,p)",
            Cases(
                lambda lab, A: (lab.count(A), "<=", lab.count(A[:2] + A[1:])),
                A=[(2, 1, 3), (2, 2, 1), (2, 2, 2), (3, 2, 1), (3, 3, 1)],
            ),
        ),
    ),
    Statement(
        "2.5(5)",
        "C(S,n,m) = m C(S)",
        checked(
            "the maps of a layer, listed by brute force, number T(S)^m",
            Cases(_layer, n=[1, 2], m=[1, 2, 3]),
        ),
    ),
    Statement(
        "2.5(6)",
        "C(f(S),n2..nL) <= C(S,n1..nL) for every threshold map f from S to H^n2",
        checked(
            "T(f(S),n2..nL) <= T(S,n1..nL) for every first layer f",
            Cases(_frozen, A=[(2, 2, 1), (2, 2, 2), (2, 3, 1), (3, 2, 1)]),
        ),
    ),
    Statement(
        "2.6",
        "m hyperplanes cut R^n into at most sum binom(m,k) regions, k <= n, or 2 sum "
        "binom(m-1,k), k < n, if central",
        checked(
            "both bounds are attained in general position",
            Cases(
                lambda lab, m, n: (lab.regions(curve(m, n)), "=", most_functions(m, n - 1)),
                m=range(1, 9),
                n=range(1, 5),
            ),
            Cases(
                lambda lab, m, n: (
                    lab.regions(curve(m, n + 1), affine=True),
                    "=",
                    most_regions(m, n),
                ),
                m=range(1, 9),
                n=range(1, 5),
            ),
        ),
        checked(
            "both bounds hold for the hyperplanes with normals in {-1,1} x H^n",
            Cases(
                lambda lab, n: (
                    lab.regions(joined(((-1,), (1,)), cube(n))),
                    "<=",
                    most_functions(2 ** (n + 1), n),
                ),
                n=range(1, 4),
            ),
            Cases(
                lambda lab, n: (
                    lab.regions(joined(((-1,), (1,)), cube(n)), affine=True),
                    "<=",
                    most_regions(2 ** (n + 1), n),
                ),
                n=range(1, 4),
            ),
        ),
        step(
            proved(
                "the bound obeys the recurrence L(m+1,n) = L(m,n) + L(m,n-1)",
                ForAll("M = L + K", "m >= 0", _PASCAL),
            )
        ),
    ),
    Statement(
        "2.7",
        "T(S) <= 2 sum binom(|S|-1,k), k <= n; and C(S) <= 1 + n log(e|S|/n) <= n log|S| for n "
        ">= 4",
        checked(
            "T(S) <= 2 sum binom(|S|-1, k) over k <= n",
            Cases(
                lambda lab, S: (lab.count(on=S), "<=", most_functions(len(S), len(S[0]))), S=SETS
            ),
        ),
        *MIDDLE_FORM,
        *LAST_FORM,
        proved(
            "1 + n log(e|S|/n) <= n log|S| for n >= 4",
            ForAll("1 + n*log2(exp(1)*s/n) <= n*log2(s)", "n >= 4, s >= 1"),
        ),
        slip(
            "(3.2) repeats C(S) <= n log|S| for every n",
            Cases(lambda lab, n: (log2(lab.count((n, 1))), "<=", n * n), n=[1]),
        ),
        erratum=Erratum(
            "missing hypothesis",
            "The binomial bound always holds. Its first logarithmic form needs |S| >= n, a "
            "condition that the proof mentions and the statement does not. The second fails only "
            "for a single point, and in display (3.2), which drops n >= 4, for n = 1.",
        ),
    ),
    Statement(
        "2.8",
        "for k <= n, some 2^k points of H^n have capacity of the order of nk",
        refuted(
            "this holds for every k <= n; but four points have at most 4 bits, so k = 2 defeats "
            "any constant c",
            ForAll("2^2 < c*n*2", "c > 0, n > 2/c", is_contrary=True),
        ),
        correction(
            checked(
                "if k <= n <= 2^(k/2), the enriched cube has at least nk/128 bits",
                Cases(
                    lambda lab, k, n: (
                        (128 * Fraction(enrichment(k, n).lower or 0), ">=", n * k)
                        if k <= n and n * n <= 2**k
                        else None
                    ),
                    k=range(4, 13),
                    n=[4, 8, 16, 32, 48, 64],
                ),
                given=("6.1",),
            )
        ),
        erratum=Erratum(
            "missing hypothesis",
            "The remark asks only for k <= n, though it speaks of almost any size. It also needs "
            "a limit on n, such as the n <= 2^(k/2) of Theorem 9.1, to which it refers.",
        ),
    ),
    Statement(
        "2.9",
        "T(S) >= 2|S|",
        checked("T(S) >= 2|S|", Cases(lambda lab, S: (lab.count(on=S), ">=", 2 * len(S)), S=SETS)),
        slip(
            "C(P(S)) >= 2|S| for the projection on a line",
            Cases(lambda lab, size: (log2(lab.count(on=line(size))), ">=", 2 * size), size=[2]),
        ),
        erratum=Erratum(
            "misprint",
            "The proof writes the capacity C where it means the number T. The lemma stands.",
        ),
    ),
    Statement(
        "2.10",
        "T(S) = 2|S| if S is nonempty and lies on a line",
        checked(
            "T(S) = 2|S|",
            Cases(
                lambda lab, size, n: (lab.count(on=line(size, n)), "=", 2 * size),
                size=range(1, 9),
                n=range(1, 4),
            ),
        ),
    ),
    Statement(
        "2.11",
        "n(n-1)/2 <= C(H^n) <= n^2 for n >= 2, and C(H^n) ~ n^2 as n grows",
        *_CUBE_BOUNDS,
        ZUEV,
        erratum=Erratum(
            "misprint",
            "The sentence before the theorem has log n + 1 where Lemma 2.9 gives n + 1. It is "
            "true as printed, only weaker.",
        ),
    ),
    Statement("(2.2)", "n(n-1)/2 <= C(H^n) <= n^2 for n >= 2", *_CUBE_BOUNDS),
    Statement(
        "2.12",
        "C_d(H^n) ~ n^(d+1)/d! as n grows, for units of fixed degree d",
        cited(
            "the limit as n grows",
            "Baldi and Vershynin, arXiv:1803.10868. No finite check shows a limit.",
        ),
    ),
)
