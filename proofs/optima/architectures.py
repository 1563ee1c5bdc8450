"""The capacity formula over real widths, as a problem for `derive`."""

from typing import Any, NamedTuple

import sympy

from threshcap.models import capacity_formula
from threshcap.proofs.symbolic.printing import written

__all__ = ["WidthProblem", "width_problem"]

Amount = int | str


class WidthProblem(NamedTuple):
    """The arguments of `maximize` or `minimize`.

    `scope` is an assumption among them that the question did not make, or is empty.
    """

    expression: str
    over: list[str]
    assume: list[str]
    scope: str


def width_problem(
    budget: Amount,
    depth: int,
    *,
    inputs: Amount | None = None,
    outputs: Amount | None = None,
    counts_nodes: bool = True,
    minimize: bool = False,
) -> WidthProblem:
    """State the formula for layers n1, n2, ... Each amount is a number or a name.

    Widths are at least 0. They are at least 1 where a vanishing layer would make the answer
    trivial: when minimising, and for a budget of connections with free inputs.

    From depth 4 on, a letter for fixed inputs or outputs is taken to leave no more outputs than
    inputs. Beyond that the maximum has many more cases, whose proofs are out of reach.

    >>> width_problem("N", 3, inputs="n")
    WidthProblem(expression='n^2*n2 + n2*n3*min(n, n2)', over=['n2', 'n3'],
                 assume=['n2, n3 >= 0', 'n + n2 + n3 = N', 'n > 0'], scope='')
    """
    stem = "n"
    while {budget, inputs, outputs} & {f"{stem}{k}" for k in _free(depth, inputs, outputs)}:
        stem += "_"
    over = [f"{stem}{k}" for k in _free(depth, inputs, outputs)]
    widths = [_symbolic(own) for own in (inputs, *over, outputs) if own is not None]
    formula = sum(capacity_formula.terms(widths, sympy.Min))
    spent = sum(widths) if counts_nodes else capacity_formula.connections(widths)
    least = int(minimize or (inputs is None and not counts_nodes))
    # Since the formula grows with each width, it loses nothing to spend all the nodes.
    relation = "=" if minimize or counts_nodes else "<="
    fixed = dict.fromkeys(own for own in (inputs, outputs) if isinstance(own, str))
    assume = [
        f"{', '.join(over)} >= {least}",
        f"{written(spent)} {relation} {budget}",
        *(f"{own} >= 1" if least else f"{own} > 0" for own in fixed),
    ]
    if fixed and inputs and outputs and inputs != outputs and depth > 3 and not minimize:
        scope = f"{outputs} <= {inputs}"
        return WidthProblem(written(formula), over, [*assume, scope], scope)
    return WidthProblem(written(formula), over, assume, "")


def _free(depth: int, inputs: Amount | None, outputs: Amount | None) -> range:
    return range(1 + (inputs is not None), depth + (outputs is None))


def _symbolic(amount: Amount) -> Any:
    return sympy.Symbol(amount, real=True) if isinstance(amount, str) else sympy.Integer(amount)
