"""Where a maximum may lie: at a stationary point of a face, or at the end of a path.

A face of a piece is where some of its weak inequalities are tight. For paths, those of a box of
size t count too, and so do the strict inequalities less 1/t.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations, islice
from typing import Any, NamedTuple

import numpy as np
import sympy

from threshcap.proofs.optima.program import Condition, Piece, Points, Program, all_hold, evaluate
from threshcap.proofs.symbolic.budget import attempt
from threshcap.proofs.symbolic.equations import Solution, linear_root, solutions

__all__ = ["Candidate", "Finder", "Path", "coefficients", "timed"]

_CALLS_PER_FACE = 1_500_000
_MAX_FILLINGS = 40

_STARTS = (1, 2, 10, 100, 10**4)
_LATER = (1, 1.1, 1.5, 2, 4, 30)


class Candidate(NamedTuple):
    """Values `at` which a piece may be greatest, if the parameters meet the `special` equations."""

    at: tuple[Any, ...]
    piece: Piece
    special: tuple[Condition, ...]


class _Face(NamedTuple):
    """The variables that are `solved` for, and the `curved` equations that bind the others."""

    solved: Mapping[Any, Any]
    curved: tuple[Any, ...]


class Finder:
    """Lists candidates, and solves each system of equations once."""

    def __init__(self, program: Program, check: Callable[[], None]) -> None:
        self._program, self._check = program, check
        self._solved: dict[object, list[Solution]] = {}

    def candidates(self, special: Sequence[Any], as_paths: bool) -> Iterator[Candidate]:
        """`special` lists expressions in the parameters that are to be 0."""
        program, equations = self._program, tuple(Condition(equation, "=") for equation in special)
        for values in solutions(special, program.parameters):
            for piece in (smooth.at(values) for smooth in program.pieces()):
                for at in dict.fromkeys(self._points(piece, as_paths)):
                    if any(coordinate.has(program.time) for coordinate in at) == as_paths:
                        yield Candidate(at, piece, equations)

    def _points(self, piece: Piece, as_paths: bool) -> Iterator[tuple[Any, ...]]:
        variables, t = self._program.variables, self._program.time
        constraints = [value for value, relation in piece.conditions if relation == ">="]
        if as_paths:
            constraints += [
                value - 1 / t for value, relation in piece.conditions if relation == ">"
            ]
            constraints += [t - x for x in variables]
            constraints += [t + x for x in variables if not x.is_nonnegative]
        start = _Face({}, ())
        for value, relation in piece.conditions:
            start = (self._narrowed(start, value) if relation == "=" else None) or start
        for face in self._faces(start, constraints, piece, set()):
            for found in self._stationary(piece.objective, face):
                partial = {x: value.xreplace(found) for x, value in face.solved.items()} | found
                for values in islice(self._filled(partial, piece), _MAX_FILLINGS):
                    yield tuple(values[x] for x in variables)

    def _faces(
        self, face: _Face, constraints: Sequence[Any], piece: Piece, seen: set[object]
    ) -> Iterator[_Face]:
        self._check()
        key = frozenset(face.solved.items()), frozenset(face.curved)
        if any(condition.xreplace(face.solved).is_negative for condition, _ in piece.conditions):
            return
        if key not in seen:
            seen.add(key)
            yield face
        if len(face.solved) + len(face.curved) < len(self._program.variables):
            for place, constraint in enumerate(constraints):
                if smaller := self._narrowed(face, constraint):
                    yield from self._faces(smaller, constraints[place + 1 :], piece, seen)

    def _narrowed(self, face: _Face, constraint: Any) -> _Face | None:
        """The part of a face where a constraint is tight, or None if that is constant on it."""
        variables = self._program.variables
        equation = sympy.expand(constraint.xreplace(face.solved))
        if not equation.has(*variables) or equation.has(sympy.nan, sympy.zoo):
            return None
        linear = linear_root(equation, variables)
        slope = equation.diff(linear[0]) if linear else sympy.S.Zero
        if not linear or (slope.has(*variables) and not slope.is_nonzero):
            return _Face(face.solved, (*face.curved, equation))
        change = {linear[0]: sympy.expand(linear[1])}
        solved = {x: sympy.expand(value.xreplace(change)) for x, value in face.solved.items()}
        return _Face(solved | change, tuple(other.xreplace(change) for other in face.curved))

    def _stationary(self, objective: Any, face: _Face) -> list[Solution]:
        """By Lagrange, the gradients of the objective and the curved equations are dependent."""
        free = tuple(x for x in self._program.variables if x not in face.solved)
        functions = (objective.xreplace(face.solved), *face.curved)
        if not free or functions[0].has(sympy.nan, sympy.zoo):
            return [] if free else [{}]

        def solve() -> None:
            jacobian = sympy.Matrix(functions).jacobian(free)
            columns = combinations(range(len(free)), len(functions))
            minors = [jacobian[:, list(chosen)].det(method="berkowitz") for chosen in columns]
            for solution in solutions([*face.curved, *minors], free):
                found.append(solution)  # One by one, to keep those found before sympy gives up.

        if (functions, free) not in self._solved:
            found: list[Solution] = []
            attempt(solve, self._check, _CALLS_PER_FACE)
            self._solved[functions, free] = found
        return self._solved[functions, free]

    def _filled(self, partial: Solution, piece: Piece) -> Iterator[Solution]:
        """Give the variables that are still free values inside the strict conditions.

        Where those are absent a smaller face has the same value, unless nothing bounds them.
        """
        variables = self._program.variables
        x = next((variable for variable in variables if variable not in partial), None)
        if x is None:
            yield partial
            return
        others = [variable for variable in variables if variable != x]
        constraints = [(value.xreplace(partial), relation) for value, relation in piece.conditions]
        constraints = [pair for pair in constraints if pair[0].has(x)]
        choices = [sympy.S.Zero, sympy.S.One]
        if any(relation == ">" for _, relation in constraints):
            ends = []
            for constraint, _ in constraints:
                with suppress(TypeError):  # It has no root.
                    ends.append(linear_root(constraint.xreplace(dict.fromkeys(others, 0)), (x,))[1])  # type: ignore[index]
            choices += [(low + high) / 2 for low, high in combinations(ends, 2)]
            choices += [end + step for end in ends for step in (1, -1)]
        for choice in dict.fromkeys(choices):
            values = {variable: value.xreplace({x: choice}) for variable, value in partial.items()}
            if not any(
                constraint.xreplace({x: choice}).is_negative for constraint, _ in constraints
            ):
                yield from self._filled(values | {x: choice}, piece)


class Path(NamedTuple):
    """Once t is past all `starts`, the objective is above rate*t, or within rate/t of its limit."""

    at: tuple[Any, ...]
    starts: tuple[Any, ...]
    rate: Any


def coefficients(value: Any, t: Any) -> list[Any]:
    """Those of the numerator as a polynomial in t, the leading one first; or none."""
    numerator, denominator = sympy.together(value).as_numer_denom()
    if not numerator.is_polynomial(t):
        return []
    scale = sympy.Poly(denominator, t).LC() if denominator.is_polynomial(t) else 1
    return [c / scale for c in sympy.Poly(numerator, t).coeffs()]


def timed(at: Sequence[Any], along: Piece, limit: Any, t: Any, points: Points) -> Path | None:
    """Find a speed, a rate and a start that suit the points. `along` is the piece on the path."""
    for speed in (t, t**2, t**4, sympy.exp(t)):
        objective, conditions = along.at({t: speed})
        if (rate := _rate(objective, limit, t, points)) is None:
            continue
        slack = objective - rate * t if limit is sympy.oo else objective - limit + rate / t
        powers = sympy.Tuple(*at).xreplace({t: speed}).atoms(sympy.Pow)
        radicands = sympy.ordered(power.base for power in powers if power.exp.is_integer is False)
        needed = [*conditions, *(Condition(part, ">=") for part in (*radicands, slack))]
        for starts in _starts(needed, rate, t, points):
            first = evaluate(sympy.Max(1, *starts, evaluate=False), points)
            if all(all_hold(needed, {**points, t: first * late}).all() for late in _LATER):
                return Path(
                    tuple(coordinate.xreplace({t: speed}) for coordinate in at), starts, rate
                )
    return None


def _rate(objective: Any, limit: Any, t: Any, points: Points) -> Any:
    """Half the true rate of growth, or twice that of the error; None if the path is too slow."""
    if limit is sympy.oo:
        growth = sympy.limit(objective / t, t, sympy.oo)
        if not (evaluate(growth, points) > 0).all():
            return None
        return sympy.S.One if growth.has(sympy.oo, -sympy.oo) else growth / 2
    error = sympy.limit((limit - objective) * t, t, sympy.oo)
    values = evaluate(error, points)
    if not np.isfinite(values).all():
        return None
    return 2 * error if (values > 0).all() else error + 1


def _starts(
    needed: Sequence[Condition], rate: Any, t: Any, points: Points
) -> Iterator[tuple[Any, ...]]:
    """For t >= 1, a leading term outweighs k others once t is k times each ratio to them."""
    bounds = []
    for value, _ in needed:
        for part in sympy.together(value).as_numer_denom():
            terms = [term for term in coefficients(part, t) if evaluate(term, points).any()]
            ratios = (sympy.factor(-len(terms) * term / terms[0]) for term in terms[1:])
            bounds += [quotient for quotient in ratios if (evaluate(quotient, points) > 1).any()]
    varying = [bound for bound in dict.fromkeys(bounds) if bound.free_symbols]
    varying = [bound for bound in varying if np.isfinite(evaluate(bound, points)).all()]
    least = sympy.ceiling(max([1, *(bound for bound in bounds if not bound.free_symbols)]))
    for start in sorted({least, *map(sympy.Integer, _STARTS)}):
        yield (*varying, *([start] if start > 1 else []))
        if rate.free_symbols:  # A slow rate takes long to outweigh what is no polynomial.
            yield (*varying, start / rate)
