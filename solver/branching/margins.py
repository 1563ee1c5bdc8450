"""Each hidden unit's max-margin hyperplane, and the row on which to branch. Floats only propose.

A unit *agrees* with a row if its value there is the row's label. `vectors` are the homogeneous
points, negated where the label is 0. `sides[unit, row]` is 1 if the unit must agree, -1 if it must
not, and 0 if that is open. So its weights w are the shortest with side * w.vector >= 1 on all rows
that are not open. The dual active-set method of Goldfarb and Idnani (1983) finds them, starting
from those for fewer rows.

A unit's `state` is a matrix as wide as the vectors. It holds an orthonormal basis whose first
vectors span the active rows, then those rows' triangular factor in that basis, and then the four
lines named below.
"""

from functools import partial
from itertools import chain, repeat
from math import inf, sqrt

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Floats, Indices, Integers
from threshcap.solver.runtime.compiling import inlined, interpreted, is_sooner_uncompiled, kernel
from threshcap.solver.runtime.time_slices import run_in_threads

__all__ = ["Hyperplanes"]

_WEIGHTS, _MULTIPLIERS, _ACTIVE_ROWS, _ACTIVE_COUNT = range(-4, 0)
_MARGIN = 0.999
_NEAR = 2.5  # Rows with a greater margin are unlikely to bind soon.
_NEGLIGIBLE = 1e-9
_MAX_PIVOTS = 2000  # Past these, rounding errors have made the method cycle.
_WORK_PER_SLICE = 300_000
_LOOKAHEAD = 12  # The most violated clauses are tried out, to choose among them.
_SHRINKAGE = 0.3  # A branch is taken to shrink as this power of the unit's squared margin.


class Hyperplanes:
    """Follows the `sides` as the caller changes them. To go back, restore a copy of `states`.

    The first `negatives` of the vectors have the label 0. Each of the `clauses` is a label and a
    bit mask of units, one of which must agree with each row that has that label. The kernel runs
    as plain Python until compiled code would pay.
    """

    def __init__(
        self,
        vectors: Floats,
        negatives: int,
        clauses: list[tuple[int, int]],
        sides: Integers,
        deadline: Deadline,
    ) -> None:
        (size, dimension), masks = vectors.shape, np.array(clauses, np.int64).reshape(-1, 2)
        self._given = vectors, vectors.T.copy(), negatives, masks, sides
        self.states: Floats = np.tile(np.eye(2 * dimension + 4, dimension), (len(sides), 1, 1))
        self._support = np.empty(dimension + 1, np.int64)
        # About how many microseconds a call takes in plain Python.
        self._work, self._spent = len(sides) * dimension * (size + 100 * dimension), 0
        self._efforts = chain([4], repeat(1))  # The first fit starts from no rows.
        self._is_compiled, self._deadline = False, deadline

    def weights(self) -> list[list[float]]:
        return [state[_WEIGHTS].tolist() for state in self.states]

    def has_spent_a_slice(self) -> bool:
        """Whether it is time to yield. Ask before each call of `examine`."""
        self._spent += self._work
        if self._is_compiled and self._spent < _WORK_PER_SLICE:
            return False
        self._spent = 0
        return True

    def examine(self) -> tuple[int, int, list[int] | None]:
        """Refit the hyperplanes, and return a unit, a row and a support.

        A row asks for the branch in which the unit agrees with it. A support lists rows on which no
        weights seem to give the unit its sides, in that branch if there is one. The row is -1 if
        there is no branch, and so is the unit if the hyperplanes form a network.
        """
        arguments = *self._given, self.states, self._support
        if self._is_compiled:
            unit, row, length = _examine(*arguments)
        elif is_sooner_uncompiled(_examine, self._work * next(self._efforts)):
            unit, row, length = map(int, interpreted(_examine)(*arguments))
        else:  # Compiling takes seconds, which must not delay a time limit or Ctrl-C.
            first_call = partial(_examine, *arguments)
            unit, row, length = run_in_threads(first_call, lambda: None, self._deadline)
            self._is_compiled = True
        return unit, row, self._support[:length].tolist() if length >= 0 else None


@kernel
def _examine(
    vectors: Floats,
    columns: Floats,
    negatives: int,
    clauses: Integers,
    sides: Integers,
    states: Floats,
    support: Indices,
) -> tuple[int, int, int]:
    """Return the unit, the row, and the length of the `support` or -1."""
    units, size = sides.shape
    margins, costs = np.empty((units, size)), np.empty((units, size))
    near, near_counts = np.empty((units, size + 1), np.int64), np.empty(units, np.int64)
    trial, scratch = np.empty(states.shape[1:]), np.empty((2, len(columns)))
    for unit in range(units):
        state, rounds = states[unit], 0
        while True:
            _multiply(state[_WEIGHTS], columns, margins[unit])
            count, least = 0, inf
            for row in range(size):
                margin = sides[unit, row] * margins[unit, row]
                if sides[unit, row] and margin < _NEAR:
                    near[unit, count] = row
                    count, least = count + 1, min(least, margin)
            near_counts[unit], rounds = count, rounds + 1
            if least >= _MARGIN:
                break
            length = _fit(state, vectors, sides[unit], near[unit, :count], scratch, support)
            if length >= 0 or rounds > _MAX_PIVOTS:
                return unit, -1, max(length, 0)
        # The reciprocal of how far the hyperplane must move to agree with the row.
        norm = sqrt(_squared_norm(state))
        for row in range(size):
            shortfall = 1 - margins[unit, row]
            cost = norm / shortfall if shortfall > 1 - _MARGIN else inf
            costs[unit, row] = 0.0 if sides[unit, row] < 0 else cost

    worst = np.empty((_LOOKAHEAD, 2), np.int64)
    found = _most_violated(costs, negatives, clauses, np.empty(size), np.empty(_LOOKAHEAD), worst)
    best_score, best_unit, best_row = inf, -1, -1
    for candidate in range(found):
        row, mask = worst[candidate, 0], worst[candidate, 1]
        score, most_growth, chosen = 0.0, -inf, -1
        for unit in range(units):
            if mask >> unit & 1 and not sides[unit, row] and score <= best_score:
                _copy(states[unit], trial)
                sides[unit, row], near[unit, near_counts[unit]] = 1, row
                rows = near[unit, : near_counts[unit] + 1]
                length = _fit(trial, vectors, sides[unit], rows, scratch, support)
                sides[unit, row] = 0
                if length >= 0:
                    return unit, row, length
                growth = _squared_norm(trial) / _squared_norm(states[unit])
                score += growth**-_SHRINKAGE
                if growth > most_growth:
                    most_growth, chosen = growth, unit
        if score < best_score:
            best_score, best_unit, best_row = score, chosen, row
    return best_unit, best_row, -1


@inlined
def _most_violated(
    costs: Floats, negatives: int, clauses: Integers, sums: Floats, scores: Floats, worst: Integers
) -> int:
    """Put the row and mask of the clauses with the least sums of costs in `worst`; count them."""
    for place in range(_LOOKAHEAD):
        scores[place] = inf
    found = 0
    for clause in range(len(clauses)):
        mask = clauses[clause, 1]
        start, end = (negatives, len(sums)) if clauses[clause, 0] else (0, negatives)
        part = sums[start:end]
        for k in range(len(part)):
            part[k] = 0.0
        for unit in range(len(costs)):
            if mask >> unit & 1:
                _add_multiple(part, 1.0, costs[unit, start:end])
        for row in range(start, end):
            if sums[row] < scores[-1]:
                place, found = _LOOKAHEAD - 1, min(found + 1, _LOOKAHEAD)
                while place and sums[row] < scores[place - 1]:
                    scores[place] = scores[place - 1]
                    worst[place, 0], worst[place, 1] = worst[place - 1, 0], worst[place - 1, 1]
                    place -= 1
                scores[place], worst[place, 0], worst[place, 1] = sums[row], row, mask
    return found


@kernel
def _fit(
    state: Floats,
    vectors: Floats,
    sides: Integers,
    rows: Indices,
    scratch: Floats,
    support: Indices,
) -> int:
    """Give these rows their margins and return -1, or return the length of a `support`."""
    for _ in range(_MAX_PIVOTS):
        least, violated = _MARGIN + 1e-4, -1
        for row in rows:
            margin = sides[row] * _dot(vectors[row], state[_WEIGHTS])
            if margin < least:
                least, violated = margin, row
        if violated < 0:
            return -1
        if not _activate(state, vectors[violated], sides[violated], violated, scratch):
            support[0], length = violated, 1
            for k in range(int(state[_ACTIVE_COUNT, 0])):
                if scratch[1, k] < -_NEGLIGIBLE:
                    support[length] = int(state[_ACTIVE_ROWS, k])
                    length += 1
            return length
    return 0


@inlined
def _activate(state: Floats, vector: Floats, side: int, row: int, scratch: Floats) -> bool:
    """Move the weights until the row has its margin, dropping rows that cease to bind.

    If that fails, `scratch[1]` holds the row as a combination of the active ones, none positive.
    """
    dimension = len(vector)
    basis, triangle = state[:dimension], state[dimension : 2 * dimension]
    weights, multipliers = state[_WEIGHTS], state[_MULTIPLIERS]
    coordinates, combination, multiplier = scratch[0], scratch[1], 0.0
    while True:
        active = int(state[_ACTIVE_COUNT, 0])
        for k in range(dimension):
            coordinates[k] = side * _dot(basis[k], vector)
        residual = _dot(coordinates[active:], coordinates[active:])
        dual_step, blocking = inf, -1
        for k in range(active - 1, -1, -1):
            known = _dot(triangle[k, k + 1 : active], combination[k + 1 : active])
            combination[k] = (coordinates[k] - known) / triangle[k, k]
            if combination[k] > _NEGLIGIBLE and multipliers[k] / combination[k] < dual_step:
                dual_step, blocking = multipliers[k] / combination[k], k
        is_spanned = not residual > _NEGLIGIBLE**2
        if is_spanned and blocking < 0:
            return False
        full_step = inf if is_spanned else (1 - side * _dot(vector, weights)) / residual
        step = min(dual_step, full_step)
        _add_multiple(multipliers[:active], -step, combination)
        multiplier += step
        for k in range(dimension if is_spanned else active, dimension):
            _add_multiple(weights, step * coordinates[k], basis[k])
        if blocking < 0 or full_step <= dual_step:
            break
        _deactivate(state, blocking)
    for k in range(dimension - 1, active, -1):
        cosine, sine, coordinates[k - 1] = _givens(coordinates[k - 1], coordinates[k])
        _rotate(basis[k - 1], basis[k], cosine, sine)
    for k in range(active + 1):
        triangle[k, active] = coordinates[k]
    multipliers[active], state[_ACTIVE_ROWS, active] = multiplier, row
    state[_ACTIVE_COUNT, 0] = active + 1
    return True


@inlined
def _deactivate(state: Floats, place: int) -> None:
    """Remove one active row, and make the factor triangular again."""
    dimension, active = state.shape[1], int(state[_ACTIVE_COUNT, 0]) - 1
    triangle = state[dimension : 2 * dimension]
    state[_ACTIVE_COUNT, 0] = active
    for k in range(place, active):
        state[_MULTIPLIERS, k] = state[_MULTIPLIERS, k + 1]
        state[_ACTIVE_ROWS, k] = state[_ACTIVE_ROWS, k + 1]
        for line in range(k + 2):
            triangle[line, k] = triangle[line, k + 1]
    for k in range(place, active):
        cosine, sine, _ = _givens(triangle[k, k], triangle[k + 1, k])
        _rotate(triangle[k, k:active], triangle[k + 1, k:active], cosine, sine)
        _rotate(state[k], state[k + 1], cosine, sine)


@inlined
def _givens(x: float, y: float) -> tuple[float, float, float]:
    """The cosine and sine that turn (x, y) onto the first axis, and its length."""
    length = sqrt(x * x + y * y)
    return (x / length, y / length, length) if length > 1e-150 else (1.0, 0.0, x)


@inlined
def _rotate(first: Floats, second: Floats, cosine: float, sine: float) -> None:
    for k in range(len(first)):
        x, y = first[k], second[k]
        first[k], second[k] = cosine * x + sine * y, cosine * y - sine * x


@inlined
def _squared_norm(state: Floats) -> float:
    """That of the weights, plus 1 so that it can divide."""
    return 1 + _dot(state[_WEIGHTS], state[_WEIGHTS])


@inlined
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for k in range(len(first)):
        total += first[k] * second[k]
    return total


@inlined
def _add_multiple(target: Floats, factor: float, source: Floats) -> None:
    for k in range(len(target)):
        target[k] += factor * source[k]


@inlined
def _multiply(weights: Floats, columns: Floats, product: Floats) -> None:
    for row in range(len(product)):
        product[row] = 0.0
    for k in range(len(weights)):
        _add_multiple(product, weights[k], columns[k])


@inlined
def _copy(source: Floats, target: Floats) -> None:
    for line in range(len(source)):
        for k in range(source.shape[1]):
            target[line, k] = source[line, k]
