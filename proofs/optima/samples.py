"""Sample values of the parameters, and the simplest conditions that describe a set of them."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np
import sympy

from threshcap.proofs.optima.program import (
    Condition,
    Floats,
    Mask,
    Points,
    Program,
    any_holds,
    evaluate,
)
from threshcap.proofs.symbolic.equations import algebraic, factors, linear_root, solutions
from threshcap.proofs.symbolic.printing import condition_text, size
from threshcap.proofs.symbolic.translation import read

__all__ = ["CaseConditions", "Samples", "boundaries"]

_WALKERS, _STEPS = 1200, 12
_ON_EACH_BOUNDARY = 60
# A symbol of no expression, so that a problem without parameters has one sample.
_ROW = sympy.Dummy()

_RELATIONS = (">=", "<=", ">", "<", "!=", "=")
_SEEDS = 12


class Samples:
    """The `points`, and for each the greatest value that the objective is `known` to take."""

    def __init__(self, program: Program, example: Mapping[str, Any]) -> None:
        self._program, self._random = program, np.random.default_rng(0)
        self.points: dict[Any, Floats] = {
            symbol: np.empty(0) for symbol in (_ROW, *program.parameters)
        }
        self.known: Floats = np.empty(0)
        self._boundaries: set[Any] = set()
        # Where exponentials arise, a wide spread would be past what floats can tell apart.
        self._spread = 0.7 if program.objective.has(sympy.exp, sympy.log) else 1.3
        self.add(example, is_feasible=True)
        if program.parameters:
            self._walk(_WALKERS, _STEPS * len(program.parameters))

    def add(self, point: Mapping[str, Any], is_feasible: bool) -> None:
        """Add the parameters of a point of the prover's, and some near them.

        If the point `is_feasible`, the objective is known to take its value there.
        """
        program = self._program
        values = {_ROW: np.zeros(1)} | {
            symbol: np.array([_number(point.get(name, "1"))])
            for name, symbol in program.symbols.items()
        }
        self._add(values, evaluate(program.objective, values) if is_feasible else None)
        if program.parameters:
            self._walk(_ON_EACH_BOUNDARY, 1)

    def add_boundary(self, border: Any) -> bool:
        """Add points at which `border` is 0, and others close by. Return whether it is new."""
        if border in self._boundaries:
            return False
        self._boundaries.add(border)
        for x in self._program.parameters:
            for found in solutions([border], [x]) if border.has(x) else ():
                rows = self._random.integers(len(self.known), size=_ON_EACH_BOUNDARY)
                chosen = {symbol: column[rows] for symbol, column in self.points.items()}
                root = evaluate(found.get(x, x), chosen)
                shift = self._random.choice([0, 0, 0.02, -0.02], len(rows))
                moved = chosen | {x: root + shift * np.where(root == 0, 1, root)}
                moved = self._on_equations(moved, x)
                allowed = self._allowed(moved)
                self._add({symbol: column[allowed] for symbol, column in moved.items()}, None)
        return True

    def _walk(self, count: int, steps: int) -> None:
        """Start at the last point, and change one parameter at a time while all stays allowed."""
        random, parameters = self._random, self._program.parameters
        points = {symbol: np.full(count, column[-1]) for symbol, column in self.points.items()}
        for step in range(max(steps, len(parameters))):
            x = parameters[step % len(parameters)]
            other = points[parameters[random.integers(len(parameters))]]
            sign, scale = (
                random.choice([1, -1], count),
                np.exp(random.normal(0, self._spread, count)),
            )
            moves = [
                random.integers(-1, 4, count),
                sign * scale,
                sign * scale,
                other * scale,
                points[x] * scale**0.5,
                points[x] + sign * scale / 10,
            ]
            kinds = random.integers(0 if steps > 1 else 4, len(moves), count)
            moved = self._on_equations(points | {x: np.choose(kinds, moves)}, x)
            allowed = self._allowed(moved)
            points = {symbol: np.where(allowed, moved[symbol], points[symbol]) for symbol in points}
        self._add(points, None)

    def _on_equations(self, points: dict[Any, Floats], kept: Any) -> dict[Any, Floats]:
        """Restore the equations that are given, by parameters other than the one just moved."""
        free = [parameter for parameter in self._program.parameters if parameter != kept]
        for value, relation in self._program.given[0]:
            if relation == "=" and (linear := linear_root(value, tuple(free))):
                points = points | {linear[0]: evaluate(linear[1], points)}
                free.remove(linear[0])
        return points

    def _allowed(self, points: Points) -> Any:
        return any_holds(self._program.given, points) & np.isfinite([*points.values()]).all(axis=0)

    def _add(self, points: Points, known: Floats | None) -> None:
        self.points = {
            symbol: np.append(column, points[symbol]) for symbol, column in self.points.items()
        }
        self.known = np.append(self.known, points[_ROW] * np.nan if known is None else known)


def _number(value: Any) -> float:
    """A number of a certificate, as a float."""
    if isinstance(value, str):
        return float(read(value))
    low, high = map(sympy.Rational, value["interval"])
    with suppress(StopIteration):
        roots = sympy.Poly(read(value["polynomial"])).real_roots()
        return float(next(root for root in roots if low <= root <= high))
    return float(low)


def boundaries(value: Any) -> list[Any]:
    """Return expressions whose signs settle that of `value`, and whether it is defined."""
    found = []
    inner = [function.args[0] for function in value.atoms(sympy.log, sympy.sign, sympy.Abs)]
    inner += [power.base for power in value.atoms(sympy.Pow) if not power.exp.is_Integer]
    infinite = value.has(sympy.oo, -sympy.oo, sympy.nan, sympy.zoo)
    for part in inner if infinite else [value, *inner]:
        if part.free_symbols:
            above, below = factors(part)
            cleared = (
                algebraic(polynomial, tuple(sympy.ordered(polynomial.free_symbols)))
                for polynomial in above
            )
            for factor in (
                *above,
                *below,
                *(f for polynomial in cleared for f in factors(polynomial)[0]),
            ):
                boundary = factor.args[0] - 1 if isinstance(factor, sympy.log) else factor
                if boundary.free_symbols and not (boundary.is_positive or boundary.is_negative):
                    found.append(-boundary if boundary.could_extract_minus_sign() else boundary)
    return found


class CaseConditions:
    """The conditions that some boundaries give, the simplest first, and where each holds."""

    def __init__(self, borders: Iterable[Any], points: Points, relevant: Mask) -> None:
        self._masks: dict[Condition, Mask] = {}
        self._everywhere = np.ones_like(relevant)
        self._generic = np.ones_like(relevant)  # The points that lie on no boundary.
        for border in sorted(
            borders,
            key=lambda polynomial: (_complexity(polynomial), sympy.default_sort_key(polynomial)),
        ):
            signs = np.sign(evaluate(border, points))
            if not np.isnan(signs[relevant]).any():
                self._generic &= (signs != 0) | (signs[relevant] == 0).all()
                for condition in (Condition(border, relation) for relation in _RELATIONS):
                    self._masks[condition] = condition.allows(signs)

    def inside(self, conditions: Iterable[Condition]) -> Mask:
        return reduce(np.logical_and, map(self._masks.__getitem__, conditions), self._everywhere)

    def around(self, wanted: Mask, unwanted: Mask) -> list[Condition]:
        """Conditions that keep all the wanted points, and as few unwanted ones as they can."""
        true = [condition for condition, mask in self._masks.items() if mask[wanted].all()]
        return self._pruned(true, unwanted & ~self.inside(true))

    def largest(self, wanted: Mask, unwanted: Mask) -> list[Condition] | None:
        """Conditions that keep no unwanted point, and many wanted ones."""
        options, places = [self.around(wanted, unwanted)], np.flatnonzero(wanted)
        if (self.inside(options[0]) & unwanted).any():
            seeds = places[:: max(1, len(places) // _SEEDS)]
            options = [self.around(np.arange(len(wanted)) == seed, unwanted) for seed in seeds]
            if (wanted & self._generic).any():  # Ties on a boundary may reach past the region.
                options.append(self.around(wanted & self._generic, unwanted))
        sound = [option for option in options if not (self.inside(option) & unwanted).any()]
        return max(
            sound,
            key=lambda option: ((self.inside(option) & wanted).sum(), -len(option)),
            default=None,
        )

    def tree(self, cases: Sequence[Sequence[Condition]], points: Mask) -> Any:
        """A decision tree that leads each of the points to a case that holds there."""
        counts = [(self.inside(case) & points).sum() for case in cases]
        best = int(np.argmax(counts))
        undecided = [
            condition for condition in cases[best] if not self._masks[condition][points].all()
        ]
        if not undecided:
            return best
        mask = self._masks[undecided[0]]
        branches = (self.tree(cases, points & side) for side in (mask, ~mask))
        return [condition_text(*undecided[0]), *branches]

    def _pruned(self, conditions: Sequence[Condition], unwanted: Mask) -> list[Condition]:
        """Drop what is not needed to keep the unwanted points out, the most complex first."""
        excluded = {condition: ~self._masks[condition][unwanted] for condition in conditions}
        reasons = sum(excluded.values(), np.zeros(unwanted.sum(), dtype=int))
        kept = []
        for condition in reversed(conditions):
            if (reasons[excluded[condition]] > 1).all():
                reasons = reasons - excluded[condition]
            else:
                kept.append(condition)
        return self._merged(kept[::-1])

    def _merged(self, conditions: list[Condition]) -> list[Condition]:
        """Write u >= 0 and u <= 0 as u = 0."""
        merged = []
        for border in dict.fromkeys(condition.value for condition in conditions):
            signs = np.array([-1.0, 0.0, 1.0])
            masks = [
                condition.allows(signs) for condition in conditions if condition.value == border
            ]
            options = (Condition(border, relation) for relation in _RELATIONS)
            merged.append(next(o for o in options if (o.allows(signs) == np.all(masks, 0)).all()))
        return merged


def _complexity(border: Any) -> tuple[bool, int, int]:
    if not border.is_polynomial():
        return True, 0, size(border)
    return False, sympy.total_degree(border), size(border)
