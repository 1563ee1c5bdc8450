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
from threshcap.proofs.symbolic.to_sympy import read

__all__ = ["Regions", "Samples", "boundaries"]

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
        self.points: dict[Any, Floats] = {own: np.empty(0) for own in (_ROW, *program.parameters)}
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

    def add_boundary(self, wall: Any) -> bool:
        """Add points at which `wall` is 0, and others close by. Return whether it is new."""
        if wall in self._boundaries:
            return False
        self._boundaries.add(wall)
        for x in self._program.parameters:
            for found in solutions([wall], [x]) if wall.has(x) else ():
                rows = self._random.integers(len(self.known), size=_ON_EACH_BOUNDARY)
                chosen = {own: column[rows] for own, column in self.points.items()}
                root = evaluate(found.get(x, x), chosen)
                shift = self._random.choice([0, 0, 0.02, -0.02], len(rows))
                moved = chosen | {x: root + shift * np.where(root == 0, 1, root)}
                moved = self._on_equations(moved, x)
                allowed = self._allowed(moved)
                self._add({own: column[allowed] for own, column in moved.items()}, None)
        return True

    def _walk(self, count: int, steps: int) -> None:
        """Start at the last point, and change one parameter at a time while all stays allowed."""
        random, parameters = self._random, self._program.parameters
        points = {own: np.full(count, column[-1]) for own, column in self.points.items()}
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
            points = {own: np.where(allowed, moved[own], points[own]) for own in points}
        self._add(points, None)

    def _on_equations(self, points: dict[Any, Floats], kept: Any) -> dict[Any, Floats]:
        """Restore the equations that are given, by parameters other than the one just moved."""
        free = [own for own in self._program.parameters if own != kept]
        for value, relation in self._program.given[0]:
            if relation == "=" and (linear := linear_root(value, tuple(free))):
                points = points | {linear[0]: evaluate(linear[1], points)}
                free.remove(linear[0])
        return points

    def _allowed(self, points: Points) -> Any:
        return any_holds(self._program.given, points) & np.isfinite([*points.values()]).all(axis=0)

    def _add(self, points: Points, known: Floats | None) -> None:
        self.points = {own: np.append(column, points[own]) for own, column in self.points.items()}
        self.known = np.append(self.known, points[_ROW] * np.nan if known is None else known)


def _number(value: Any) -> float:
    """A number of a certificate, as a float."""
    if isinstance(value, str):
        return float(read(value))
    low, high = map(sympy.Rational, value["interval"])
    with suppress(StopIteration):
        roots = sympy.Poly(read(value["polynomial"])).real_roots()
        return float(next(own for own in roots if low <= own <= high))
    return float(low)


def boundaries(value: Any) -> list[Any]:
    """Return expressions whose signs settle that of `value`, and whether it is defined."""
    found = []
    inner = [own.args[0] for own in value.atoms(sympy.log, sympy.sign, sympy.Abs)]
    inner += [own.base for own in value.atoms(sympy.Pow) if not own.exp.is_Integer]
    infinite = value.has(sympy.oo, -sympy.oo, sympy.nan, sympy.zoo)
    for part in inner if infinite else [value, *inner]:
        if part.free_symbols:
            above, below = factors(part)
            cleared = (algebraic(own, tuple(sympy.ordered(own.free_symbols))) for own in above)
            for factor in (*above, *below, *(f for own in cleared for f in factors(own)[0])):
                own = factor.args[0] - 1 if isinstance(factor, sympy.log) else factor
                if own.free_symbols and not (own.is_positive or own.is_negative):
                    found.append(-own if own.could_extract_minus_sign() else own)
    return found


class Regions:
    """The conditions that some boundaries give, the simplest first, and where each holds."""

    def __init__(self, walls: Iterable[Any], points: Points, relevant: Mask) -> None:
        self._masks: dict[Condition, Mask] = {}
        self._everywhere = np.ones_like(relevant)
        self._generic = np.ones_like(relevant)  # The points that lie on no boundary.
        for wall in sorted(walls, key=lambda own: (_complexity(own), sympy.default_sort_key(own))):
            signs = np.sign(evaluate(wall, points))
            if not np.isnan(signs[relevant]).any():
                self._generic &= (signs != 0) | (signs[relevant] == 0).all()
                for own in (Condition(wall, relation) for relation in _RELATIONS):
                    self._masks[own] = own.allows(signs)

    def inside(self, conditions: Iterable[Condition]) -> Mask:
        return reduce(np.logical_and, map(self._masks.__getitem__, conditions), self._everywhere)

    def around(self, wanted: Mask, unwanted: Mask) -> list[Condition]:
        """Conditions that keep all the wanted points, and as few unwanted ones as they can."""
        true = [own for own, mask in self._masks.items() if mask[wanted].all()]
        return self._pruned(true, unwanted & ~self.inside(true))

    def largest(self, wanted: Mask, unwanted: Mask) -> list[Condition] | None:
        """Conditions that keep no unwanted point, and many wanted ones."""
        options, places = [self.around(wanted, unwanted)], np.flatnonzero(wanted)
        if (self.inside(options[0]) & unwanted).any():
            seeds = places[:: max(1, len(places) // _SEEDS)]
            options = [self.around(np.arange(len(wanted)) == own, unwanted) for own in seeds]
            if (wanted & self._generic).any():  # Ties on a boundary may reach past the region.
                options.append(self.around(wanted & self._generic, unwanted))
        sound = [own for own in options if not (self.inside(own) & unwanted).any()]
        return max(
            sound, key=lambda own: ((self.inside(own) & wanted).sum(), -len(own)), default=None
        )

    def tree(self, cases: Sequence[Sequence[Condition]], points: Mask) -> Any:
        """A decision tree that leads each of the points to a case that holds there."""
        counts = [(self.inside(own) & points).sum() for own in cases]
        best = int(np.argmax(counts))
        undecided = [own for own in cases[best] if not self._masks[own][points].all()]
        if not undecided:
            return best
        mask = self._masks[undecided[0]]
        branches = (self.tree(cases, points & side) for side in (mask, ~mask))
        return [condition_text(*undecided[0]), *branches]

    def _pruned(self, conditions: Sequence[Condition], unwanted: Mask) -> list[Condition]:
        """Drop what is not needed to keep the unwanted points out, the most complex first."""
        excluded = {own: ~self._masks[own][unwanted] for own in conditions}
        reasons = sum(excluded.values(), np.zeros(unwanted.sum(), dtype=int))
        kept = []
        for own in reversed(conditions):
            if (reasons[excluded[own]] > 1).all():
                reasons = reasons - excluded[own]
            else:
                kept.append(own)
        return self._merged(kept[::-1])

    def _merged(self, conditions: list[Condition]) -> list[Condition]:
        """Write u >= 0 and u <= 0 as u = 0."""
        merged = []
        for wall in dict.fromkeys(own.value for own in conditions):
            signs = np.array([-1.0, 0.0, 1.0])
            masks = [own.allows(signs) for own in conditions if own.value == wall]
            options = (Condition(wall, relation) for relation in _RELATIONS)
            merged.append(next(o for o in options if (o.allows(signs) == np.all(masks, 0)).all()))
        return merged


def _complexity(wall: Any) -> tuple[bool, int, int]:
    if not wall.is_polynomial():
        return True, 0, size(wall)
    return False, sympy.total_degree(wall), size(wall)
