"""Section 13 and the appendix: other models, and worked examples."""

from fractions import Fraction
from math import comb
from random import Random

from threshcap.models.gadgets.multiplexing import multiplexer
from threshcap.proofs.paper.checks import Cases, Chain, Family, ForAll, Lab, Sums
from threshcap.proofs.paper.sections.s02_basics import BINOMIAL_SUM, POWER_BOUND
from threshcap.proofs.paper.sections.shared import (
    LAYERS,
    SHAPES,
    WEIGHTS,
    ZUEV,
    cube,
    curve,
    joined,
    line,
    log2,
    most_functions,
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
    step,
    support,
    unsettled,
)

__all__ = ["STATEMENTS"]


def _monomials(n: int, d: int) -> int:
    return sum(comb(n + k - 1, k) for k in range(d + 1))


def _quadratic_multiplexer(lab: Lab, m: int) -> Chain:
    """Check the multiplexer for units of degree 2 on H^2, as linear units on (x, y, xy)."""
    points = [list(map(Fraction, (x, y, x * y))) for x, y in cube(2)]
    return lab.keeps(multiplexer(Random(m).sample(threshold_units(3), m), points)), "=", True


def _filter(lab: Lab, m: int) -> Chain:
    return 2 ** comb(m * m, 2), "<=", lab.count((m * m, 1)), "<=", 2 ** (m**4)


# B counts the monomials of degree d, M those of degree up to d, and T is binom(n + d, d).
_NEXT = "B*(n + d)/(d + 1)"
_MONOMIALS = Sums(
    {
        "d": ("1", "d + 1"),
        "B": ("n", _NEXT),
        "M": ("1 + n", f"M + {_NEXT}"),
        "T": ("n + 1", "T*(n + d + 1)/(d + 1)"),
    },
    "M = T, B*(n + d) = n*T, d >= 1",
)
_NEURONAL = "Baldi and Vershynin, On neuronal capacity (2018)"

STATEMENTS = (
    Statement(
        "§13",
        "a function of description length D > C is learnt with more than (D - C)/N errors",
        unsettled(
            "E > (D - C)/N",
            "The paper defines neither the description language nor N here, so there is no exact "
            "claim to check.",
        ),
    ),
    Statement(
        "§13.1",
        "question: is C ~ F as some or all of the widths grow?",
        unsettled(
            "the formula of Theorem 3.1 is asymptotically tight",
            "The paper asks this, and shows it for one hidden layer in 8.4. No finite check shows "
            "a limit.",
        ),
        support(
            proved(
                "not if the hypothesis of 3.1 is dropped: as m alone grows, F(n,m,1) passes any "
                "multiple of 2^n, which bounds C",
                ForAll("n^2*m + min(n, m)*m > c*b", "n, b, c >= 1, m >= c*b"),
                given=("§10.3",),
            )
        ),
    ),
    Statement(
        "§13.2",
        "questions: can 10.5 do without its logarithm, and can every S in H^n be enriched?",
        unsettled(
            "the lower bound on restricted capacity holds without the logarithmic factor",
            "The paper asks this. No finite check settles an order of growth.",
        ),
        unsettled(
            "some injective threshold map f gives S an image in H^m with capacity of the order "
            "of m log|S|",
            "The paper asks this, and shows it for the whole cube in 9.1.",
        ),
        erratum=Erratum(
            "misprint", "The second question has C(S) for the capacity of the image of S."
        ),
    ),
    Statement(
        "13.1",
        "C_d(S) <= log(2 sum binom(|S|-1,k), k < M) <= (M - 1) log|S|, for the M <= (2en/d)^d "
        "monomials, if 1 < d <= n",
        checked(
            "T_d(S) <= 2 sum binom(|S|-1, k) over k < M",
            Cases(
                lambda lab, S: (
                    lab.count(on=S, degree=2),
                    "<=",
                    most_functions(len(S), _monomials(len(S[0]), 2) - 1),
                ),
                S=Family(
                    "H^2, H^3, a 3 x 3 grid and 8 points on a parabola",
                    [cube(2), cube(3), joined(line(3), line(3)), curve(8, 2)],
                ),
            ),
        ),
        refuted(
            "its logarithm is at most (M - 1) log|S|",
            Cases(
                lambda lab, size, n, d: (
                    log2(most_functions(size, _monomials(n, d) - 1)),
                    "<=",
                    (_monomials(n, d) - 1) * log2(size),
                ),
                size=[1],
                n=[2],
                d=[2],
            ),
        ),
        correction(proved("it is if |S| >= 2", POWER_BOUND)),
        support(proved("M = binom(n + d, d)", ForAll("M = T", "n >= 1", _MONOMIALS))),
        checked(
            "M <= sum binom(2n, k) <= (2en/d)^d: factor by factor, then by the binomial theorem",
            ForAll("0 < n + k - 1 - j <= 2*n - j", "0 <= j <= k - 1, k <= n"),
            *BINOMIAL_SUM,
        ),
        erratum=Erratum(
            "missing hypothesis",
            "As in Lemma 2.7, the second inequality needs two or more points. The rest of the "
            "chain holds.",
            only_at="|S| = 1",
        ),
    ),
    Statement(
        "13.2",
        "C_d(n,m,1) is m n^(d+1)/d! (1 + o(1)) plus at most the output unit's bits as n grows, "
        "if d is fixed and log m = o(n)",
        cited(
            "both bounds, as n grows",
            "They rest on the limit in 2.12, which no finite check shows.",
        ),
        step(
            checked(
                "multiplexing works for units of degree 2",
                Cases(_quadratic_multiplexer, m=range(2, 6)),
            )
        ),
        erratum=Erratum("misprint", "In the proof, (2nm/d)^d stands for (2em/d)^d."),
    ),
    Statement(
        "§13.4a",
        "finite inputs and threshold outputs give finite capacity",
        checked(
            "C <= nL |S|, which holds for any transfer function; tried with thresholds",
            Cases(lambda lab, A: (lab.count(A), "<=", 2 ** (A[-1] * 2 ** A[0])), A=SHAPES),
        ),
    ),
    Statement(
        "§13.4b",
        "a ReLU unit has capacity ~ n^2 as n grows, and ReLU networks can have VC dimension "
        "superlinear in depth",
        cited("both are asymptotic", f"{_NEURONAL}; Bartlett, Harvey, Liaw and Mehrabian (2017)."),
    ),
    Statement(
        "§13.4c",
        "conjecture: the formula of 3.1 extends to piecewise constant and ReLU transfer functions",
        unsettled(
            "the extension",
            "The paper offers it as a conjecture. No finite check settles an order of growth.",
        ),
    ),
    Statement(
        "§13.5a",
        "a neuron with n weights of -1 or 1 has capacity exactly n",
        refuted(
            "T = 2^n, with the real bias of Definition 2.1",
            Cases(lambda lab, n: (lab.count((n, 1), weights="sign"), "=", 2**n), n=[3]),
        ),
        correction(
            checked(
                "T = 2^n without a bias, on the cube of 0 and 1 and on that of -1 and 1",
                Cases(
                    lambda lab, n, low: (
                        lab.count(on=joined(*[((low,), (1,))] * n), weights="sign", bias=False),
                        "=",
                        2**n,
                    ),
                    n=range(1, 6),
                    low=[0, -1],
                ),
            )
        ),
        correction(
            checked(
                "T = n 2^n + 2 with a real bias",
                Cases(
                    lambda lab, n: (lab.count((n, 1), weights="sign"), "=", n * 2**n + 2),
                    n=range(1, 6),
                ),
            )
        ),
        erratum=Erratum(
            "convention",
            "The figure, quoted from an earlier paper, is exact for a unit without a bias. The "
            "units of Definition 2.1 have one, which adds about log n bits.",
        ),
    ),
    Statement(
        "§13.5b",
        "a neuron with n positive weights has capacity ~ n^2 as n grows",
        ZUEV,
        step(
            checked(
                "they lose at most n bits",
                Cases(
                    lambda lab, n: (
                        Fraction(lab.count((n, 1)), 2**n),
                        "<=",
                        lab.count((n, 1), weights="nonnegative"),
                        "<=",
                        lab.count((n, 1)),
                    ),
                    n=range(1, 5),
                ),
            )
        ),
    ),
    Statement(
        "§13.5c",
        "a layer that shares one m x m filter has capacity ~ m^4 as m grows",
        ZUEV,
        step(
            checked(
                "one filter is a neuron of m^2 inputs, within the bounds (2.2)",
                Cases(_filter, m=[2]),
            )
        ),
    ),
    Statement(
        "App. a",
        "(n,m,n) has W = 2nm; F = mn(n + m) if m < n, and 2mn^2 otherwise",
        proved(
            "W = 2nm, and F = mn(n + m) if m < n and 2mn^2 otherwise",
            ForAll("n*m + m*n = 2*n*m"),
            ForAll("n^2*m + min(n, m)*m*n = m*n*(n + m)", "1 <= m < n"),
            ForAll("n^2*m + min(n, m)*m*n = 2*m*n^2", "1 <= n <= m"),
        ),
    ),
    Statement(
        "App. b",
        "(n,m,1) has W = nm and F = n^2 m, each within a factor 1 + 1/n",
        proved(
            "W and F are nm and n^2 m, within a factor 1 + 1/n",
            ForAll("n*m + m = (1 + 1/n)*n*m", "n, m >= 1"),
            ForAll("n^2*m <= n^2*m + min(n, m)*m <= (1 + 1/n)*n^2*m", "n, m >= 1"),
        ),
    ),
    Statement(
        "App. c",
        "(n,p..p,1) with L + 1 layers of p has W = np + Lp^2 + p and F = pn^2 + (Lp^2 + p) "
        "min(n,p)",
        proved(
            "with L + 1 layers of p, W = np + Lp^2 + p and F = pn^2 + (Lp^2 + p) min(n,p)",
            ForAll(
                "W + last = n*p + L*p^2 + p, C + low*last = p*n^2 + (L*p^2 + p)*min(n, p)",
                "x = p, n, p >= 1",
                LAYERS.having(
                    "last = p, low = min(n, p), W = n*p + L*p^2, C = p*n^2 + L*p^2*low",
                    W=WEIGHTS,
                    L=("0", "L + 1"),
                ),
            ),
        ),
    ),
    Statement(
        "App. d",
        "for m = n^(1+a), p = n^(1+b), L = n^c and a, b, c >= 0, the two classifiers have W of "
        "one order just if a = 2b + c",
        proved(
            "the leading powers of n in nm and in np + Lp^2 + p differ by alpha - 2 beta - gamma",
            ForAll(
                "1 + (1 + alpha) - max(2 + beta, gamma + 2*(1 + beta), 1 + beta) = alpha - "
                "(2*beta + gamma)",
                "alpha, beta, gamma >= 0",
            ),
        ),
    ),
    Statement(
        "App. e",
        "F(n,m,n) is n^(3-v) (1 + n^-v) for m = n^(1-v), and 2 n^(3+v) for m = n^(1+v), if v > 0",
        proved(
            "both follow from the formula, with t = n^v >= 1",
            ForAll("n^v >= 1", "n >= 1, v > 0"),
            ForAll("n^2*(n/t) + min(n, n/t)*(n/t)*n = n^3/t*(1 + 1/t)", "n, t >= 1"),
            ForAll("n^2*(n*t) + min(n, n*t)*(n*t)*n = 2*n^3*t", "n, t >= 1"),
        ),
    ),
)
