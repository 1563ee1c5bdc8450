"""A problem in sympy's terms, its smooth pieces, and their values at many points at once."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import sympy
from numpy.typing import NDArray

from threshcap.proofs.checker.extremum import Problem
from threshcap.proofs.checker.inequality.syntax import Comparison, Formula, cases_of
from threshcap.proofs.symbolic.translation import expression

__all__ = [
    "Condition",
    "Floats",
    "Mask",
    "Piece",
    "Points",
    "Program",
    "all_hold",
    "any_holds",
    "evaluate",
    "is_close",
]

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
# A column of values for each symbol.
Points = Mapping[Any, Floats]

_ROUNDING = 1e-12
_LEAST_DIGITS = 3

_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    sympy.Abs: np.abs,
    sympy.Max: lambda *parts: reduce(np.maximum, parts),
    sympy.Min: lambda *parts: reduce(np.minimum, parts),
    sympy.Mul: lambda *parts: reduce(np.multiply, parts),
    sympy.Pow: lambda base, power: np.where((base == 0) & (power < 0), np.nan, base**power),
    sympy.ceiling: np.ceil,
    sympy.exp: np.exp,
    sympy.floor: np.floor,
    sympy.log: lambda x: np.where(x > 0, np.log(x) * (abs(x - 1) > _ROUNDING), np.nan),
    sympy.sign: np.sign,
}
_SIGNS = {"<": (-1,), "<=": (-1, 0), "=": (0,), "!=": (-1, 1), ">=": (0, 1), ">": (1,)}


class Condition(NamedTuple):
    """A comparison of an expression with 0."""

    value: Any
    relation: str

    def holds(self, points: Points) -> Mask:
        return self.allows(np.sign(evaluate(self.value, points)))

    def allows(self, signs: Floats) -> Mask:
        return np.isin(signs, _SIGNS[self.relation])


def all_hold(conditions: Iterable[Condition], points: Points) -> Mask:
    masks = (condition.holds(points) for condition in conditions)
    return reduce(np.logical_and, masks, np.ones(_length(points), dtype=bool))


def evaluate(value: Any, points: Points) -> Floats:
    """Return the values, with NaN where there is none. A sum that nearly cancels is 0."""
    with np.errstate(all="ignore"):
        values: Floats = np.zeros(_length(points)) + _evaluate(value, points)
    return values


def is_close(first: Floats, second: Floats) -> Mask:
    with np.errstate(all="ignore"):
        return np.isclose(first, second, rtol=10 * _ROUNDING, atol=0)


def _length(points: Points) -> int:
    return len(next(iter(points.values()), [0]))


def _evaluate(value: Any, points: Points) -> Any:
    if value.is_Symbol:
        return points[value]
    if value.is_Atom or isinstance(value, sympy.CRootOf):
        return np.float64(float(value) if value.is_extended_real else np.nan)
    if not (value.is_Add or value.func in _FUNCTIONS):
        return np.float64(np.nan)
    parts = [_evaluate(part, points) for part in value.args]
    if not value.is_Add:
        return _FUNCTIONS[value.func](*parts)
    total = sum(parts)
    return np.where(abs(total) < _ROUNDING * sum(map(abs, parts)), 0.0, total)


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
            [
                [_condition(comparison, self.symbols) for comparison in case]
                for case in cases_of(formulas)
            ]
            for formulas in (problem.constraints, problem.given)
        )
        self._roots: dict[Any, Any] = {}
        letters = (letter + "_" * marks for marks in range(len(names) + 1) for letter in "tsu")
        self.time = sympy.Symbol(
            next(letter for letter in letters if letter not in names), positive=True
        )

    def root_name(self, root: Any) -> Any:
        """The symbol by which the answer refers to an algebraic number."""
        taken = {*self.symbols, self.time.name, *map(str, self._roots.values())}
        names = (f"r{number or ''}" for number in count())
        symbol = sympy.Symbol(next(name for name in names if name not in taken), real=True)
        return self._roots.setdefault(root, symbol)

    def named(self, value: Any) -> Any:
        """The expression with names for its algebraic numbers, to their least powers."""
        for root in sympy.ordered(value.atoms(sympy.CRootOf)):
            name = self.root_name(root)
            value = value.xreplace({root: name})
            if value.is_polynomial(name):
                value = sympy.rem(value, root.poly.as_expr(name), name)
        return value

    def roots_in(self, texts: str) -> dict[str, Any]:
        """The field `roots` of a claim, for the names that some texts use."""
        used = set(re.findall(r"\w+", texts))
        return {
            name.name: {
                "polynomial": str(root.poly.as_expr(name)).replace("**", "^"),
                "interval": _isolating(root),
            }
            for root, name in self._roots.items()
            if name.name in used
        }

    def pieces(self) -> Iterator[Piece]:
        for case in self.constraints:
            yield from _unfolded(Piece(self.objective, tuple(case)))


def _isolating(root: Any) -> list[str]:
    """Neighbouring decimals between which its polynomial has no other root."""
    for digits in count(_LEAST_DIGITS):
        low = sympy.floor(root.evalf(digits + 30) * 10**digits) / 10**digits
        ends = low, low + sympy.Rational(1, 10**digits)
        if root.poly.count_roots(*ends) == 1:
            break
    return list(map(str, ends))


def any_holds(alternatives: Alternatives, points: Points) -> Mask:
    return reduce(np.logical_or, (all_hold(conditions, points) for conditions in alternatives))


def _condition(comparison: Comparison, symbols: Mapping[str, Any]) -> Condition:
    value = expression(comparison.left, symbols) - expression(comparison.right, symbols)
    if comparison.relation.startswith("<"):
        return Condition(-value, comparison.relation.replace("<", ">"))
    return Condition(value, comparison.relation)


def _signed_symbols(names: Sequence[str], formulas: Sequence[Formula]) -> dict[str, Any]:
    """Symbols that know the signs which bounds such as 0 < a <= b give, so that roots simplify."""
    symbols = {name: sympy.Symbol(name, real=True) for name in names}
    comparisons = [
        part for group in formulas if not group.alternatives[1:] for part in group.comparisons
    ]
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
    whole = sympy.Tuple(objective, *(condition.value for condition in conditions))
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
        for other in kinks:
            if {low, high} <= {*other.args}:
                dropped = high if other.func is sympy.Min else low
                values[other] = other.func(*(part for part in other.args if part != dropped))
        decided = piece.at(values)
        order = Condition(high - low, ">=")
        yield from _unfolded(decided._replace(conditions=(*decided.conditions, order)))
