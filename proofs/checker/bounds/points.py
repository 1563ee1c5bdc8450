"""Checking the structure of a set of points: equations, slices, rank and shattered columns."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from math import prod
from typing import Any

from ..fields import array, big_integers, integer, rational, record, require, within_limit
from ..question import Vector, homogeneous
from .degree import extensions, line_functions, monomial_count

PRIME = 2**61 - 1
MAX_RANK = 300
MAX_LIFTED_WORDS = 2_000_000
MAX_LIFTED_BITS = 20_000

# An affine function, as the columns that it reads and their weights. Column n is the constant.
Form = list[tuple[int, int]]


class Points:
    def __init__(self, value: Any, inputs: int) -> None:
        rows = (array(row, "a point", inputs) for row in array(value, "points"))
        self._hold([homogeneous([rational(text) for text in row]) for row in rows])

    def _hold(self, rows: list[Vector]) -> None:
        require(rows, "there must be a point")
        self.rows, self.distinct = rows, list(dict.fromkeys(rows))
        self.inputs = len(rows[0]) - 1

    def __len__(self) -> int:
        return len(self.distinct)

    @cached_property
    def is_boolean(self) -> bool:
        """Whether no column has over two values, so that the set is affinely part of the cube."""
        return all(len(set(self._column(k))) <= 2 for k in range(self.inputs))

    @cached_property
    def bit_columns(self) -> set[int]:
        """The columns that hold only 0 and 1."""
        return {k for k in range(self.inputs) if set(self._column(k)) <= {0, 1}}

    def _column(self, column: int) -> list[int | Fraction]:
        return [p[column] if p[-1] == 1 else Fraction(p[column], p[-1]) for p in self.distinct]

    def dimension_above(self, equations: Any) -> int:
        """Check equations that all points meet, and return the dimension that they leave."""
        forms = [self._form(entry) for entry in array(equations, "equations")]
        ends = {form[-1][0] for form in forms}
        require(len(ends) == len(forms), "each equation must end in a column of its own")
        for form in forms:
            require(len(_on(form, self.distinct)) == len(self), "a point fails an equation")
        return self.inputs - len(forms)

    def sliced(self, hyperplanes: Any, degree: int) -> int:
        """Return the number of functions that a chain of slices proves, the last set as a line."""
        kept, functions = self.distinct, 1
        for entry in array(hyperplanes, "hyperplanes"):
            before, kept = len(kept), _on(self._form(entry), kept)
            require(kept, "a slice must keep a point")
            functions *= extensions(before - len(kept), degree)
        return functions * line_functions(len(kept), degree)

    def shattered(self, value: Any) -> int:
        """Check that the points show each corner of a box on the columns, and count those."""
        columns = [self._column(k) for k in self._columns(value, self.inputs)]
        require(all(len(set(column)) == 2 for column in columns), "a column needs two values")
        patterns = set(zip(*columns, strict=True))
        require(len(patterns) == 2 ** len(columns), "the columns are not shattered")
        return len(columns)

    def rank_below(self, rows: Any, columns: Any) -> int:
        """Check that a square minor is not 0 modulo a prime, and return its size."""
        chosen = self._columns(columns, self.inputs + 1)
        within_limit(len(chosen), MAX_RANK, "independent rows")
        allowed = range(1, len(self.rows) + 1)
        numbers = [integer(row, "a row", allowed) for row in array(rows, "rows", len(chosen))]
        matrix = [[self.rows[row - 1][k] % PRIME for k in chosen] for row in numbers]
        while matrix:
            place = next((k for k, row in enumerate(matrix) if row[0]), -1)
            require(place >= 0, "the rows are not independent")
            lead, *rest = matrix.pop(place)
            matrix = [
                [
                    (lead * entry - head * other) % PRIME
                    for entry, other in zip(tail, rest, strict=True)
                ]
                for head, *tail in matrix
            ]
        return len(chosen)

    def _columns(self, value: Any, stop: int) -> list[int]:
        columns = [integer(entry, "a column", range(stop)) for entry in array(value, "columns")]
        is_increasing = all(a < b for a, b in pairwise(columns))
        require(columns and is_increasing, "columns must be one or more, in increasing order")
        return columns

    def _form(self, value: Any) -> Form:
        fields = record(value, "an affine function", {"columns", "weights"})
        columns = self._columns(fields.get("columns"), self.inputs + 1)
        weights = big_integers(fields.get("weights"), "weights", len(columns))
        require(all(weights), "a listed weight cannot be 0")
        return list(zip(columns, weights, strict=True))


class Lifted(Points):
    """The points with some of their monomials as coordinates, in which a unit is linear."""

    def __init__(self, points: Points, value: Any, degree: int) -> None:
        monomials = [
            tuple(sorted(integer(k, "a factor", range(points.inputs)) for k in factors))
            for factors in (array(entry, "a monomial") for entry in array(value, "monomials"))
        ]
        require(monomials, "there must be a monomial")
        require(all(1 <= len(m) <= degree for m in monomials), "a monomial has the wrong degree")
        bits = degree * max(abs(entry) for row in points.distinct for entry in row).bit_length()
        within_limit(bits, MAX_LIFTED_BITS, "bits in a monomial")
        words = len(points.rows) * len(monomials) * (1 + bits // 64)
        within_limit(words, MAX_LIFTED_WORDS, "words of monomials")
        self._hold(
            [
                homogeneous([(prod(row[k] for k in m), row[-1] ** len(m)) for m in monomials])
                for row in points.rows
            ]
        )
        needed = {m for m in monomials if not points.is_boolean or len(set(m)) == len(m)}
        self.is_whole = len(needed) == monomial_count(points.inputs, degree, points.is_boolean)


def _on(form: Form, points: Sequence[Vector]) -> list[Vector]:
    return [point for point in points if not sum(point[k] * weight for k, weight in form)]
