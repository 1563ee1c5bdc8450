"""The closed forms that `optimize` prints. Section 11 checks each against sympy's derivation.

They are text in the syntax of claims, so that `optimize` with numbers need not load sympy.
"""

import operator
from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from threshcap.proofs.checker.inequality.expansion import Reader
from threshcap.proofs.checker.inequality.syntax import Tree, parse_comparisons, parse_expression

__all__ = ["FORMS", "Form", "Goal", "form_for"]

_RELATIONS = {"<=": operator.le, ">=": operator.ge}


class Goal(NamedTuple):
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
    Goal(minimize=False, counts_nodes=True, has_inputs=False): (
        Form("4*N^3 / 27", "Theorem 11.1, which prints 4/9"),
    ),
    Goal(minimize=False, counts_nodes=True, has_inputs=True): (
        Form("n1*N^2 / 4", "Theorem 11.4", "n1 <= N/2"),
        Form("n1^2*(N - n1)", "Theorem 11.4", "n1 >= N/2"),
    ),
    Goal(minimize=False, counts_nodes=False, has_inputs=False): (
        Form("W^2", "Corollary 3.3, with n1 = W"),
    ),
    Goal(minimize=False, counts_nodes=False, has_inputs=True): (Form("n1*W", "Corollary 3.3"),),
    Goal(minimize=True, counts_nodes=True, has_inputs=True): (Form("n1^2 + N - n1 - 1", _CHAIN),),
    Goal(minimize=True, counts_nodes=False, has_inputs=True): (Form("n1^2 + W - n1", _CHAIN),),
}


def form_for(
    budget: int, inputs: int | None, *, counts_nodes: bool, minimize: bool
) -> tuple[Form, Fraction]:
    """Return the form that applies, and its value. The least of all has one input."""
    letters = {"N": budget, "W": budget, "n1": inputs or 1}
    forms = FORMS[Goal(minimize, counts_nodes, minimize or inputs is not None)]
    form = next(own for own in forms if own.applies(letters))
    return form, form.value(letters)


def _value(tree: Tree, letters: Mapping[str, int]) -> Fraction:
    numbers = {name: Reader().value(Tree("number", str(own))) for name, own in letters.items()}
    return Fraction(Reader(numbers).value(tree).terms.get((), 0))
