"""Sample values of the parameters, spread over all that is given and onto the boundaries."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import sympy

from threshcap.proofs.optima.floats import Floats, Points, evaluate
from threshcap.proofs.optima.program import Program, any_holds
from threshcap.proofs.symbolic.equations import linear_root, solutions
from threshcap.proofs.symbolic.to_sympy import read

__all__ = ["Samples"]

_WALKERS, _STEPS = 1200, 12
_ON_EACH_BOUNDARY = 60
# A symbol of no expression, so that a problem without parameters has one sample.
_ROW = sympy.Dummy()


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
