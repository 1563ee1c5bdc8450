"""Exact linear algebra: null spaces, and the simplex method.

A call of FLINT cannot be interrupted, so a large system is solved one p-adic digit at a time
(Dixon, 1982).

It decides the problems that floating point failed on, one at a time. Counting has simplex methods
of its own, in `counting/neuron/`, made for millions of small problems that differ by one row.
"""

from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any, TypeVar

import numpy as np
from flint import fmpq, fmpz, fmpz_mat, nmod_mat

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.matrices import Bits, Integers, exact_product, in_blocks, magnitude
from threshcap.models.units import UnitKind
from threshcap.solver.runtime.time_slices import Search, finish

__all__ = ["MAX_VARIABLES", "Tableau", "independent_columns", "null_vectors", "solve_exactly"]

_MAX_DIRECT_WORK = 3 * 10**8  # Columns to the fourth power times bits: a tenth of a second or so.
_PRIME = 2**61 - 1  # Also the checker's, so that it finds the same columns independent.

Name = TypeVar("Name", bound=Hashable)

MAX_VARIABLES = 1500
_MAX_BITS_AT_ONCE = (
    30_000_000  # Of a tableau that FLINT pivots in one call, which nothing can stop.
)


def independent_columns(entries: Integers, exactly: bool = False) -> list[int]:
    """Return the columns that no earlier ones span, modulo a prime unless `exactly`.

    Either way they are independent over the rationals, but the prime may miss some.

    >>> import numpy as np
    >>> independent_columns(np.array([[1, 2, 0], [2, 4, 1]]))
    [0, 2]
    """
    matrix = fmpz_mat(entries.tolist())
    echelon, *_, rank = matrix.rref() if exactly else nmod_mat(matrix, _PRIME).rref()
    pivots, column = [], 0
    for row in range(rank):
        while not echelon[row, column]:
            column += 1
        pivots.append(column)
    return pivots


def null_vectors(entries: Integers, deadline: Deadline) -> list[list[int]]:
    """Return a basis of the null space. For a large matrix it is empty unless that is a line."""
    size, bits = entries.shape[1], magnitude(entries).bit_length()
    matrix = fmpz_mat(entries.tolist())
    if size < 3 or size**4 * bits * (1 + bits // 500) <= _MAX_DIRECT_WORK:
        basis, nullity = matrix.nullspace()
        return [list(map(int, vector)) for vector in basis.transpose().tolist()[:nullity]]
    equations = independent_columns(entries[:, :-1].T)
    if len(equations) < size - 1:
        return []
    vector = _by_lifting(entries[equations], deadline)
    return [] if any((matrix * fmpz_mat(size, 1, vector)).entries()) else [list(map(int, vector))]


def _by_lifting(entries: Integers, deadline: Deadline) -> list[fmpz]:
    """Solve n equations in n + 1 unknowns. The first n columns are independent modulo `_PRIME`."""
    square, residual = fmpz_mat(entries[:, :-1].tolist()), -fmpz_mat(entries[:, -1:].tolist())
    # Hadamard's bound on the numerators and the denominator of the solution.
    squares = (sum(x * x for x in row) for row in entries.tolist())
    bound = fmpz(2) ** (sum(total.bit_length() for total in squares) // 2 + 1)
    deadline.check()
    inverse = nmod_mat(square, _PRIME).inv()
    solution, modulus, enough = fmpz_mat(len(entries), 1), fmpz(1), 2 * bound**2
    while modulus <= enough:
        deadline.check()
        digits = fmpz_mat([[int(x)] for x in (inverse * nmod_mat(residual, _PRIME)).entries()])
        residual = (residual - square * digits) / _PRIME
        solution += digits * modulus
        modulus *= _PRIME
    denominator = fmpz(1)
    for entry in solution.entries():
        denominator *= _denominator(entry * denominator % modulus, modulus, bound, deadline)
    half = modulus // 2
    return [*((x * denominator + half) % modulus - half for x in solution.entries()), denominator]


def _denominator(residue: fmpz, modulus: fmpz, bound: fmpz, deadline: Deadline) -> fmpz:
    """Return the denominator of the fraction with this residue whose terms are within the bound."""
    previous, previous_factor, factor = modulus, fmpz(0), fmpz(1)
    while residue > bound:
        deadline.check()
        quotient, remainder = divmod(previous, residue)
        previous, residue = residue, remainder
        previous_factor, factor = factor, previous_factor - quotient * factor
    return abs(factor)


def solve_exactly(
    rows: Integers, fires: Bits, kind: UnitKind, start: list[int], deadline: Deadline
) -> list[int] | dict[int, int]:
    """Return the weights of a separating unit, or Farkas multipliers, by row, that rule one out.

    Minimises the weights' absolute sum, with w.x + b at least 0 where the unit fires and at most
    -1 elsewhere. Rows enter a working set, which begins as `start`, only once they are violated.
    """
    dimension = rows.shape[1] - 1
    # Each variable is a nonnegative part of one weight, or of the bias.
    parts = [(column, 1) for column in range(dimension)]
    parts += [(column, -1) for column in range(dimension) if kind.restriction == "real"]
    parts += [(dimension, 1), (dimension, -1)] * kind.has_bias
    tableau = Tableau([int(column < dimension) for column, _ in parts])

    def constraint(row: int) -> list[int]:
        vector, side = rows[row].tolist(), 1 if fires[row] else -1
        return [side * sign * vector[j] for j, sign in parts] + [0 if side > 0 else -vector[-1]]

    working = {row: constraint(row) for row in start}
    while True:
        if (conflict := finish(tableau.satisfy(working, deadline), deadline)) is not None:
            return conflict
        *values, scale = tableau.vertex()
        weights = [0] * (dimension + 1)
        for (column, sign), value in zip(parts, values, strict=True):
            weights[column] += sign * value
        sums = in_blocks(partial(_floors, weights), rows, deadline, width=dimension)
        slack = np.where(fires, sums, -sums - scale)
        violated = np.flatnonzero((sums >= 0) != fires).tolist()
        if not violated:
            return weights[:-1]
        violated.sort(key=slack.__getitem__)
        working |= {row: constraint(row) for row in violated[: 2 * dimension + 10]}


def _floors(weights: list[int], rows: Integers) -> Integers:
    return np.asarray(exact_product(rows, weights).astype(object) // rows[:, -1])


class Tableau:
    """A simplex tableau: each variable, and the constant 1, in terms of the tight rows' slacks.

    Entries are minors of the constraints, over a common positive denominator. The last column
    is the current vertex. Nothing is changed in place, so a shallow copy can pivot on its own.
    """

    def __init__(self, costs: list[int]) -> None:
        self._size = size = len(costs)
        if size > MAX_VARIABLES:
            raise Unfinished(f"the exact simplex method is limited to {MAX_VARIABLES:,} variables")
        self._costs = fmpz_mat([[*costs, 0]])
        self._entries = fmpz_mat([[int(i == j) for j in range(size + 1)] for i in range(size + 1)])
        self._bounds = [[int(i == j) for j in range(size + 1)] for i in range(size)]
        # The row that is tight for each column, or None where it is a variable's bound.
        self._tight: tuple[Any, ...] = (None,) * size

    def vertex(self) -> list[int]:
        """Return the variables' numerators at the current vertex, then their denominator."""
        return [int(self._entries[row, self._size]) for row in range(self._size + 1)]

    def satisfy(
        self, rows: Mapping[Name, list[int]], deadline: Deadline
    ) -> Search[dict[Name, int]]:
        """Pivot until every `constraint . (variables, 1) >= 0`, pausing after each pivot.

        Returns None on success, and otherwise the Farkas multipliers of rows that conflict.
        """
        names = [None] * self._size + list(rows)
        constraints = self._bounds + list(rows.values())
        norms = [max(1, *map(abs, constraint)) for constraint in constraints]
        matrix = fmpz_mat(constraints)
        while True:
            deadline.check()
            deadline.spend(100 + len(constraints) * self._size // 6)
            slacks = (matrix * fmpz_mat(self._size + 1, 1, self.vertex())).entries()
            worst = min(range(len(slacks)), key=lambda k: slacks[k] // norms[k])
            if slacks[worst] >= 0:
                return None
            row = list(map(int, (fmpz_mat([constraints[worst]]) * self._entries).entries()))
            columns = [column for column in range(self._size) if row[column] > 0]
            if not columns:
                factors = [self.vertex()[-1], *(-entry for entry in row[:-1])]
                terms = zip([names[worst], *self._tight], factors, strict=True)
                return {name: factor for name, factor in terms if name is not None and factor}
            column = self._entering(columns, row)
            self._pivot(row, column, deadline)
            self._tight = (*self._tight[:column], names[worst], *self._tight[column + 1 :])
            yield

    def _entering(self, columns: list[int], row: list[int]) -> int:
        """Choose the pivot column by the lexicographic ratio test, which rules out cycling."""
        reduced_costs = self._costs * self._entries
        for source, index in [(reduced_costs, 0), *((self._entries, k) for k in range(self._size))]:
            ratios = {column: fmpq(source[index, column], row[column]) for column in columns}
            least = min(ratios.values())
            columns = [column for column in columns if ratios[column] == least]
            if len(columns) == 1:
                break
        return columns[0]

    def _pivot(self, row: list[int], column: int, deadline: Deadline) -> None:
        denominator, pivot = self._entries[self._size, self._size], row[column]
        leaving = fmpz_mat([[self._entries[k, column]] for k in range(self._size + 1)])
        row[column] -= int(denominator)  # This leaves the pivot column as it is.
        entering = fmpz_mat([row])
        if (self._size + 1) ** 2 * (64 + pivot.bit_length()) <= _MAX_BITS_AT_ONCE:
            self._entries = (self._entries * pivot - leaving * entering) / denominator
            return
        pivoted = []
        for k in range(self._size + 1):
            deadline.check()
            old = fmpz_mat([[self._entries[k, j] for j in range(self._size + 1)]])
            pivoted.append(((old * pivot - entering * leaving[k, 0]) / denominator).entries())
        self._entries = fmpz_mat(pivoted)
