"""The capacity formula over real widths: the problem for `maximize`, and its closed forms.

Section 11 checks each closed form against sympy's derivation. They are text in the syntax of
claims, so that `optimize` with numbers need not load sympy.
"""

import operator
from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from threshcap.models import capacity_formula
from threshcap.proofs.checker.inequality.expansion import Reader
from threshcap.proofs.checker.inequality.syntax import Tree, parse_comparisons, parse_expression

__all__ = ["FORMS", "Form", "WidthGoal", "form_for", "width_problem"]

_RELATIONS = {"<=": operator.le, ">=": operator.ge}

Amount = int | str


class WidthGoal(NamedTuple):
    """The budget is N nodes or else W connections. Inputs that are fixed number n1."""

    minimize: bool
    counts_nodes: bool
    has_inputs: bool


class Form(NamedTuple):
    """The optimum of the formula over real widths, `when` a condition holds."""

    text: str
    source: str
    when: str = ""

    def value(self, letters: Mapping[str, int]) -> Fraction:
        return _value(parse_expression(self.text), letters)

    def applies(self, letters: Mapping[str, int]) -> bool:
        return all(
            _RELATIONS[relation](_value(left, letters), _value(right, letters))
            for left, relation, right, *_ in (parse_comparisons(self.when) if self.when else ())
        )


_CHAIN = "the chain of Theorem 11.9"

FORMS = {
    WidthGoal(minimize=False, counts_nodes=True, has_inputs=False): (
        Form("4*N^3 / 27", "Theorem 11.1, which prints 4/9"),
    ),
    WidthGoal(minimize=False, counts_nodes=True, has_inputs=True): (
        Form("n1*N^2 / 4", "Theorem 11.4", "n1 <= N/2"),
        Form("n1^2*(N - n1)", "Theorem 11.4", "n1 >= N/2"),
    ),
    WidthGoal(minimize=False, counts_nodes=False, has_inputs=False): (
        Form("W^2", "Corollary 3.3, with n1 = W"),
    ),
    WidthGoal(minimize=False, counts_nodes=False, has_inputs=True): (
        Form("n1*W", "Corollary 3.3"),
    ),
    WidthGoal(minimize=True, counts_nodes=True, has_inputs=True): (
        Form("n1^2 + N - n1 - 1", _CHAIN),
    ),
    WidthGoal(minimize=True, counts_nodes=False, has_inputs=True): (Form("n1^2 + W - n1", _CHAIN),),
}


def form_for(
    budget: int, inputs: int | None, *, counts_nodes: bool, minimize: bool
) -> tuple[Form, Fraction]:
    """Return the form that applies, and its value. The least of all has one input."""
    letters = {"N": budget, "W": budget, "n1": inputs or 1}
    forms = FORMS[WidthGoal(minimize, counts_nodes, minimize or inputs is not None)]
    form = next(form for form in forms if form.applies(letters))
    return form, form.value(letters)


def _value(tree: Tree, letters: Mapping[str, int]) -> Fraction:
    numbers = {
        name: Reader().value(Tree("number", str(number))) for name, number in letters.items()
    }
    return Fraction(Reader(numbers).value(tree).terms.get((), 0))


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
    import sympy

    from threshcap.proofs.symbolic.printing import written

    stem = "n"
    while {budget, inputs, outputs} & {f"{stem}{k}" for k in _free(depth, inputs, outputs)}:
        stem += "_"
    over = [f"{stem}{k}" for k in _free(depth, inputs, outputs)]
    amounts = [amount for amount in (inputs, *over, outputs) if amount is not None]
    widths = [
        sympy.Symbol(w, real=True) if isinstance(w, str) else sympy.Integer(w) for w in amounts
    ]
    formula = sum(capacity_formula.terms(widths, sympy.Min))
    spent = sum(widths) if counts_nodes else capacity_formula.connections(widths)
    least = int(minimize or (inputs is None and not counts_nodes))
    # Since the formula grows with each width, it loses nothing to spend all the nodes.
    relation = "=" if minimize or counts_nodes else "<="
    fixed = dict.fromkeys(amount for amount in (inputs, outputs) if isinstance(amount, str))
    assume = [
        f"{', '.join(over)} >= {least}",
        f"{written(spent)} {relation} {budget}",
        *(f"{letter} >= 1" if least else f"{letter} > 0" for letter in fixed),
    ]
    if fixed and inputs and outputs and inputs != outputs and depth > 3 and not minimize:
        scope = f"{outputs} <= {inputs}"
        return WidthProblem(written(formula), over, [*assume, scope], scope)
    return WidthProblem(written(formula), over, assume, "")


def _free(depth: int, inputs: Amount | None, outputs: Amount | None) -> range:
    return range(1 + (inputs is not None), depth + (outputs is None))
