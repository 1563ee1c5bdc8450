"""Evaluating sympy expressions at many points at once, in floating point, to guide the search."""

from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import sympy
from numpy.typing import NDArray

__all__ = ["Condition", "Floats", "Mask", "Points", "all_hold", "evaluate", "is_close"]

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
# A column of values for each symbol.
Points = Mapping[Any, Floats]

_ROUNDING = 1e-12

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
    masks = (own.holds(points) for own in conditions)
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
    if value.is_Atom:
        return np.float64(float(value) if value.is_extended_real else np.nan)
    if not (value.is_Add or value.func in _FUNCTIONS):
        return np.float64(np.nan)
    parts = [_evaluate(part, points) for part in value.args]
    if not value.is_Add:
        return _FUNCTIONS[value.func](*parts)
    total = sum(parts)
    return np.where(abs(total) < _ROUNDING * sum(map(abs, parts)), 0.0, total)
