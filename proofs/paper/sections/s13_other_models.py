"""Section 13 and the appendix: other models, and worked examples."""

from fractions import Fraction
from math import comb, factorial
from random import Random

from flint import arb

from threshcap.models.gadgets.multiplexing import multiplexer
from threshcap.proofs.paper.checks import Cases, Chain, Family, ForAll, Sums
from threshcap.proofs.paper.queries import Lab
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
    slip,
    step,
    unsettled,
)

__all__ = ["STATEMENTS"]


def _monomials(n: int, d: int) -> int:
    return sum(comb(n + k - 1, k) for k in range(d + 1))


def _quadratic_multiplexer(lab: Lab, m: int) -> Chain:
    """A unit of degree 2 on H^2 is a linear unit on (x, y, xy)."""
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
        "errors exceed (description length - C)/N",
        unsettled(
            "E > (D - C)/N",
            "The paper defines neither the description language nor N here, so there is no exact "
            "claim to check.",
        ),
    ),
    Statement(
        "13.1",
        "the bounds of 2.7 for units of degree d",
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
        proved("M = binom(n + d, d)", ForAll("M = T", "n >= 1", _MONOMIALS)),
        proved(
            "M <= sum binom(2n, k) <= (2en/d)^d: factor by factor, and then as in 2.7",
            ForAll("0 < n + k - 1 - j <= 2*n - j", "0 <= j <= k - 1, k <= n"),
            *BINOMIAL_SUM,
            given="the binomial theorem",
        ),
        erratum=Erratum(
            "missing hypothesis",
            "As in Lemma 2.7, the second inequality needs two or more points. The rest of the "
            "chain holds.",
        ),
    ),
    Statement(
        "13.2",
        "one hidden layer of units of degree d",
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
        slip(
            "a unit with m inputs has at most m^(d+1)/d! bits",
            Cases(
                lambda lab, m, d: (
                    log2(lab.count((m, 1), degree=d)),
                    "<=",
                    arb(m ** (d + 1)) / factorial(d),
                ),
                m=[2],
                d=[3],
            ),
        ),
        erratum=Erratum(
            "gap in a proof",
            "The bound on one unit is asymptotic, and can fail for small m; the example has d > "
            "m. The theorem is about large n and is not affected. In the proof, (2nm/d)^d stands "
            "for (2em/d)^d. Nearby, the question of section 13.2 should be about C(F(S)).",
        ),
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
        "a ReLU unit has capacity ~ n^2; VC dimension and depth",
        cited("both are asymptotic", f"{_NEURONAL}; Bartlett, Harvey, Liaw and Mehrabian (2017)."),
    ),
    Statement(
        "§13.4c",
        "the formula extends to step and ReLU transfers",
        unsettled(
            "the extension",
            "The paper offers it as a conjecture. No finite check settles an order of growth.",
        ),
    ),
    Statement(
        "§13.5a",
        "weights of -1 and 1 give capacity n",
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
            "The figure is exact for a unit without a bias. The units of this paper have one, "
            "which adds about log n bits.",
        ),
    ),
    Statement(
        "§13.5b",
        "positive weights give capacity ~ n^2",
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
        ),
        ZUEV,
    ),
    Statement(
        "§13.5c",
        "a shared m x m filter has capacity ~ m^4",
        checked(
            "one filter is a neuron of m^2 inputs, within the bounds of 2.11", Cases(_filter, m=[2])
        ),
        ZUEV,
    ),
    Statement(
        "App. a",
        "W and F of the autoencoder (n,m,n)",
        proved(
            "W = 2nm, and F = mn(n + m) if m < n and 2mn^2 otherwise",
            ForAll("n*m + m*n = 2*n*m"),
            ForAll("n^2*m + min(n, m)*m*n = m*n*(n + m)", "1 <= m < n"),
            ForAll("n^2*m + min(n, m)*m*n = 2*m*n^2", "1 <= n <= m"),
        ),
    ),
    Statement(
        "App. b",
        "W and F of the shallow classifier (n,m,1)",
        proved(
            "W and F are nm and n^2 m, within a factor 1 + 1/n",
            ForAll("n*m + m = (1 + 1/n)*n*m", "n, m >= 1"),
            ForAll("n^2*m <= n^2*m + min(n, m)*m <= (1 + 1/n)*n^2*m", "n, m >= 1"),
        ),
    ),
    Statement(
        "App. c",
        "W and F of the deep classifier (n,p,...,p,1)",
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
        "equal W needs alpha = 2 beta + gamma",
        proved(
            "the leading powers of n in nm and in np + Lp^2 + p differ by alpha - 2 beta - gamma",
            ForAll(
                "1 + (1 + alpha) - max(2 + beta, gamma + 2*(1 + beta), 1 + beta) = alpha - "
                "(2*beta + gamma)",
                "alpha, beta, gamma >= 0",
            ),
        ),
    ),
)
