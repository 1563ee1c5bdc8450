"""Sections 1 and 3: the capacity formula and what follows from it."""

from dataclasses import replace

from threshcap.models.capacity_formula import connections, estimate
from threshcap.proofs.paper.checks import Cases, DerivedOptimum, ForAll
from threshcap.proofs.paper.closed_forms import WidthGoal
from threshcap.proofs.paper.sections.s02_basics import LAST_FORM, MIDDLE_FORM
from threshcap.proofs.paper.sections.s04_05_maps_and_upper_bounds import (
    ONE_MORE_OUTPUT,
    UPPER_BOUND,
)
from threshcap.proofs.paper.sections.s06_07_sets import SET_LOWER, SET_THEOREM
from threshcap.proofs.paper.sections.s08_09_enrichment import ENRICHMENT, ONE_HIDDEN_LAYER
from threshcap.proofs.paper.sections.s11_12_extremal_and_real import FIXED_INPUTS, MOST_FOR_NODES
from threshcap.proofs.paper.sections.shared import (
    BY_CONNECTIONS,
    CONNECTIONS,
    FORMULA,
    HYPOTHESIS,
    LAYERS,
    WEIGHTS,
    WIDTHS,
    ZUEV,
    instances,
    meets_hypothesis,
)
from threshcap.proofs.paper.statement import Erratum, Statement, checked, proved, support

__all__ = ["INTRODUCTION", "STATEMENTS"]

_WIDE = (256, 10), (256, 256, 1), (784, 256, 10), (256, 1024, 256, 10), (200, 200, 200, 200, 1)
_FORMULA = (instances(*_WIDE, factor=8, meet=meets_hypothesis), UPPER_BOUND)
_TIGHT = ForAll(f"{FORMULA} = n[1]*{CONNECTIONS}", "n[i] >= n[1] for 1 <= i <= L - 1")

INTRODUCTION = (
    Statement("§1.2", f"C has the order of F, and C <= F, if {HYPOTHESIS}", *_FORMULA),
    Statement(
        "§1.3a",
        "log^2|S|/16 <= C(S) <= 1 + n log(e|S|/n) for S in H^n",
        SET_LOWER,
        *MIDDLE_FORM,
        erratum=Erratum("missing hypothesis", "As in Lemma 2.7, the upper bound needs |S| >= n."),
    ),
    Statement(
        "§1.3b",
        "C(S) <= n log|S| for n >= 4",
        *LAST_FORM,
        erratum=Erratum(
            "missing hypothesis", "One point has 1 bit, and log|S| is 0 there.", only_at="|S| = 1"
        ),
    ),
    Statement(
        "§1.3c",
        "s^2/16 > 1 + s for s = log|S| > 17",
        proved("s^2/16 > 1 + s for s > 17", ForAll("s^2/16 > 1 + s", "s > 17")),
    ),
)

STATEMENTS = (
    Statement("3.1", f"C has the order of F, if {HYPOTHESIS}", *_FORMULA),
    Statement(
        "(3.1)", "C(n,m,1) ~ n^2 m as n grows, if log m = o(n)", ZUEV, support(ONE_HIDDEN_LAYER)
    ),
    Statement(
        "3.2",
        f"C(n1..n(L-1),1) has the order of C(n1..n(L-1)), if L >= 3 and {HYPOTHESIS}",
        proved(
            "the extra unit multiplies F by a factor from 1 to 2", ONE_MORE_OUTPUT, given=("3.1",)
        ),
    ),
    Statement(
        "3.3",
        f"C <= n1 W, and C has that order when no hidden layer is below n1, if {HYPOTHESIS}",
        proved("F <= n1 W", BY_CONNECTIONS, given=("(5.1)",)),
        proved("F = n1 W if no hidden layer is below n1", _TIGHT, given=("3.1",)),
        support(
            proved(
                "the maximum of F is n1 W at depth 3, and W^2 at depth 2 if n1 is free",
                DerivedOptimum(
                    WidthGoal(minimize=False, counts_nodes=False, has_inputs=True), depth=3
                ),
                DerivedOptimum(
                    WidthGoal(minimize=False, counts_nodes=False, has_inputs=False), depth=2
                ),
            )
        ),
    ),
    Statement(
        "3.4",
        "informally, the shapes of 11.1 and 11.4 have about the most capacity for N nodes, at "
        "widths of 4 or more, as n1 grows with log N = o(n1)",
        replace(MOST_FOR_NODES, given=("(5.1)", "2.11")),
        replace(FIXED_INPUTS[0], given=("(5.1)", "9.4")),
        replace(FIXED_INPUTS[1], given=("(5.1)", "2.11")),
    ),
    Statement(
        "§3.2a",
        "W <= number of parameters <= 2W",
        proved(
            "W <= P <= 2W at every depth",
            ForAll(
                f"{CONNECTIONS} <= sum((n[k] + 1)*n[k + 1], k, 1, L - 1) <= 2*{CONNECTIONS}",
                "n[i] >= 1",
            ),
        ),
    ),
    Statement(
        "§3.2b",
        "L >= 2 layers of N/L units have C of the order of N^3/L^2, if N/L > 18 log N",
        proved(
            "F = (L-1) N^3/L^3, which is from half of N^3/L^2 to all of it",
            ForAll(f"{FORMULA} = (L - 1)*m^3", "n[i] = m, L >= 2"),
            ForAll("N^3/(2*L^2) <= (L - 1)*(N/L)^3 <= N^3/L^2", "L >= 2, N >= 1"),
            given=("3.1",),
        ),
    ),
    Statement(
        "§3.2c",
        "networks with n1 <= .. <= n(L-1), such as expansive autoencoders, have C of the order "
        f"of n1 W, if {HYPOTHESIS}",
        proved(
            "in each family no hidden layer is below n1, so F = n1 W",
            ForAll("n[k] >= n[1]", "n[i + 1] >= n[i] for 1 <= i <= L - 2, 1 <= k <= L - 1"),
            _TIGHT,
            given=("3.1",),
        ),
    ),
    Statement(
        "§3.2d",
        "a hidden layer below n1 keeps C below n1 W, if all layers but the last have 4 or more "
        "units",
        proved(
            "F is below n1 W by at least n1 - m, where m is the least width before the outputs",
            ForAll(
                "C <= n*W - (n - m)",
                WIDTHS,
                LAYERS.having(
                    "1 <= low <= n, last >= 1, m <= n, C <= n*W - (n - m)",
                    W=WEIGHTS,
                    m=("n", "low"),
                ),
            ),
            given=("(5.1)",),
        ),
        support(
            checked(
                "the shortfall can be slight: here F is over 99% of n1 W",
                Cases(
                    lambda lab, A: (100 * estimate(A), ">", 99 * A[0] * connections(A)),
                    A=[(784, 256, 10)],
                ),
            )
        ),
    ),
    SET_THEOREM.restated("3.5"),
    ENRICHMENT.restated("3.6"),
)
