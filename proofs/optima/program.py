"""A problem in sympy's terms, always as one of maximising, and its smooth pieces."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import sympy

from threshcap.proofs.checker.extremum import Problem
from threshcap.proofs.checker.inequality.syntax import Comparison, Formula, cases_of
from threshcap.proofs.optima.floats import Condition, Mask, Points, all_hold
from threshcap.proofs.symbolic.to_sympy import expression

__all__ = ["Piece", "Program", "any_holds"]

Alternatives = Sequence[Sequence[Condition]]


class Piece(NamedTuple):
    """The objective without min, max and abs, where conditions with >, >= or = all hold."""

    objective: Any
    conditions: tuple[Condition, ...]

    def at(self, values: Mapping[Any, Any]) -> "Piece":
        conditions = (Condition(value.xreplace(values), mark) for value, mark in self.conditions)
        return Piece(self.objective.xreplace(values), tuple(conditions))


class Program:
    """`sign` times the user's expression is the `objective`. `time` is the variable of paths."""

    def __init__(self, problem: Problem) -> None:
        names = [*problem.variables, *problem.parameters]
        self.symbols = _signed_symbols(names, [*problem.constraints, *problem.given])
        self.variables = tuple(self.symbols[name] for name in problem.variables)
        self.parameters = tuple(self.symbols[name] for name in problem.parameters)
        self.sign = 1 if problem.seek == "maximum" else -1
        self.objective = self.sign * expression(problem.objective, self.symbols)
        self.constraints, self.given = (
            [[_condition(own, self.symbols) for own in case] for case in cases_of(formulas)]
            for formulas in (problem.constraints, problem.given)
        )
        letters = (letter + "_" * marks for marks in range(len(names) + 1) for letter in "tsu")
        self.time = sympy.Symbol(next(own for own in letters if own not in names), positive=True)

    def pieces(self) -> Iterator[Piece]:
        for case in self.constraints:
            yield from _unfolded(Piece(self.objective, tuple(case)))


def any_holds(alternatives: Alternatives, points: Points) -> Mask:
    return reduce(np.logical_or, (all_hold(own, points) for own in alternatives))


def _condition(comparison: Comparison, symbols: Mapping[str, Any]) -> Condition:
    value = expression(comparison.left, symbols) - expression(comparison.right, symbols)
    if comparison.relation.startswith("<"):
        return Condition(-value, comparison.relation.replace("<", ">"))
    return Condition(value, comparison.relation)


def _signed_symbols(names: Sequence[str], formulas: Sequence[Formula]) -> dict[str, Any]:
    """Symbols that know the signs which bounds such as 0 < a <= b give, so that roots simplify."""
    symbols = {name: sympy.Symbol(name, real=True) for name in names}
    comparisons = [part for own in formulas if not own.alternatives[1:] for part in own.comparisons]
    for left, relation, right, *_ in comparisons * 3:
        low, high = (left, right) if relation.startswith("<") else (right, left)
        if high.head == "name" and relation != "!=" and not symbols[high.text].is_positive:
            bound = expression(low, symbols)
            if bound.is_positive or (bound.is_nonnegative and relation in ("<", ">")):
                symbols[high.text] = sympy.Symbol(high.text, positive=True)
            elif bound.is_nonnegative:
                symbols[high.text] = sympy.Symbol(high.text, nonnegative=True)
    return symbols


def _unfolded(piece: Piece) -> Iterator[Piece]:
    objective, conditions = piece
    whole = sympy.Tuple(objective, *(own.value for own in conditions))
    kinks = whole.atoms(sympy.Min, sympy.Max, sympy.Abs)
    for place, (value, relation) in enumerate(conditions):
        if relation == "!=":
            for side in (value, -value):
                changed = (*conditions[:place], Condition(side, ">"), *conditions[place + 1 :])
                yield from _unfolded(Piece(objective, changed))
            return
    if not kinks:
        yield piece
        return
    kink = next(sympy.ordered(kinks))  # The smallest has no other inside it.
    first, second = (*kink.args, -kink.args[0])[:2]
    for low, high in ((first, second), (second, first)):
        values = {kink: high} if kink.func is sympy.Abs else {}
        for own in kinks:
            if {low, high} <= {*own.args}:
                dropped = high if own.func is sympy.Min else low
                values[own] = own.func(*(part for part in own.args if part != dropped))
        decided = piece.at(values)
        order = Condition(high - low, ">=")
        yield from _unfolded(decided._replace(conditions=(*decided.conditions, order)))
