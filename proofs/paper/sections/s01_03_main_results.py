"""Sections 1 and 3: the capacity formula and what follows from it."""

from dataclasses import replace

from threshcap.models.capacity_formula import connections, estimate, hypothesis_fault
from threshcap.proofs.paper.checks import Cases, ForAll, Sums
from threshcap.proofs.paper.sections.s02_basics import LAST_FORM, MIDDLE_FORM
from threshcap.proofs.paper.sections.s05_upper_bounds import ONE_MORE_OUTPUT, UPPER_BOUND
from threshcap.proofs.paper.sections.s06_07_sets import SET_LOWER, SET_THEOREM
from threshcap.proofs.paper.sections.s08_09_enrichment import ENRICHMENT, ONE_HIDDEN_LAYER
from threshcap.proofs.paper.sections.s11_extremal import FIXED_INPUTS, MOST_FOR_NODES
from threshcap.proofs.paper.sections.shared import LAYERS, WEIGHTS, WIDTHS, instances
from threshcap.proofs.paper.statement import (
    Erratum,
    Statement,
    checked,
    correction,
    proved,
    refuted,
    support,
)

__all__ = ["INTRODUCTION", "STATEMENTS"]

_WIDE = (256, 10), (256, 256, 1), (784, 256, 10), (256, 1024, 256, 10), (200, 200, 200, 200, 1)
_FORMULA = (
    instances(*_WIDE, factor=8),
    support(
        checked(
            "these architectures meet the hypothesis",
            Cases(lambda lab, A: (hypothesis_fault(A) is None, "=", True), A=_WIDE),
        )
    ),
    UPPER_BOUND,
)
_WITH_WEIGHTS = LAYERS.having("low <= n, last >= 1, C <= n*W", W=WEIGHTS)

# The terms are the hidden layers, and y is the output layer.
_TIGHT = ForAll(
    "C + low*last*y = n*(W + last*y)",
    "x >= n >= 1, y >= 1",
    LAYERS.having("C = n*W, low = n", W=WEIGHTS),
)

INTRODUCTION = (
    Statement("§1.2", "(1.1) restates 3.1, with the upper constant 1", *_FORMULA),
    Statement(
        "§1.3a", "log^2|S|/16 <= C(S) <= 1 + n log(e|S|/n) in the cube", SET_LOWER, *MIDDLE_FORM
    ),
    Statement("§1.3b", "C(S) <= n log|S| for n >= 4", *LAST_FORM),
    Statement(
        "§1.3c",
        "s^2/16 > 1 + s once s > 17",
        proved("s^2/16 > 1 + s for s > 17", ForAll("s^2/16 > 1 + s", "s > 17")),
    ),
)

STATEMENTS = (
    Statement("3.1", "C has the order of F if n_j > 18 log(L n_k) for j < k", *_FORMULA),
    Statement("(3.1)", "C(n,m,1) ~ n^2 m", *ONE_HIDDEN_LAYER),
    Statement(
        "3.2",
        "one more output unit changes C by a bounded factor",
        proved("the extra unit multiplies F by a factor from 1 to 2", ONE_MORE_OUTPUT, given="3.1"),
    ),
    Statement(
        "3.3",
        "C <= n1 W, tight if no hidden layer is below n1",
        proved("F <= n1 W", ForAll("C <= n*W", WIDTHS, _WITH_WEIGHTS), given="5.2"),
        proved("F = n1 W if no hidden layer is below n1", _TIGHT, given="3.1"),
    ),
    Statement(
        "3.4",
        "the best shapes for N nodes, informally",
        replace(MOST_FOR_NODES, given="3.1"),
        *(replace(part, given="3.1") for part in FIXED_INPUTS),
    ),
    Statement(
        "§3.2a",
        "W <= number of parameters <= 2W",
        proved(
            "W <= P <= 2W at every depth",
            ForAll(
                "W <= P <= 2*W",
                WIDTHS,
                Sums({"W": WEIGHTS, "P": ("(n + 1)*x", "P + (last + 1)*x"), "last": ("x", "x")}),
            ),
        ),
    ),
    Statement(
        "§3.2b",
        "L equal layers have capacity of order N^3/L^2",
        proved(
            "F = (L-1) N^3/L^3, which is from half of N^3/L^2 to all of it",
            ForAll(
                "C = (L - 1)*n^3",
                "x = n, n >= 1",
                LAYERS.having("low = n, last = n, C = (L - 1)*n^3", L=("2", "L + 1")),
            ),
            ForAll("N^3/(2*L^2) <= (L - 1)*(N/L)^3 <= N^3/L^2", "L >= 2, N >= 1"),
            given="3.1",
        ),
    ),
    Statement(
        "§3.2c",
        "expanding networks and autoencoders attain 3.3",
        proved(
            "in each family no hidden layer is below n1, so F = n1 W",
            ForAll("last >= n", "x >= 0", Sums({"last": ("n + x", "last + x")})),
            _TIGHT,
            given="3.1",
        ),
    ),
    Statement(
        "§3.2d",
        "a layer below n1 rules out maximal capacity",
        refuted(
            "a narrower layer keeps C from the order of n1 W; but n-(n-1)-1, with t selector "
            "bits, has C >= n1 W/8",
            ForAll(
                "(n - 1)*(n - t)*(n - t - 1)/2 >= n*(n*(n - 1) + n - 1)/8",
                "n >= 22, 0 <= t <= n/4",
                is_contrary=True,
            ),
            given="6.9 and 8.2",
        ),
        support(
            proved("n/4 selector bits are enough there", ForAll("log2(n) + 1 <= n/4", "n >= 22"))
        ),
        correction(
            proved(
                "a narrower layer puts F below n1 W, but perhaps only just",
                ForAll("n^2*m < n^2*m + min(n, m)*m*p < n*(n*m + m*p)", "1 <= m < n, p >= 1"),
            )
        ),
        support(
            checked(
                "F/(n1 W) passes 0.99",
                Cases(
                    lambda lab, A: (100 * estimate(A), ">", 99 * A[0] * connections(A)),
                    A=[(784, 256, 10)],
                ),
            )
        ),
        erratum=Erratum(
            "error",
            "The prose after Corollary 3.3 says too much. Its condition is sufficient for "
            "capacity of the order n1 W, but not necessary.",
        ),
    ),
    SET_THEOREM.restated("3.5"),
    ENRICHMENT.restated("3.6"),
)
