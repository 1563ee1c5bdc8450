"""Finite sets of rational points, with and without labels."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from math import gcd, lcm
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.base.matrices import Bits, Floats, Indices, Integers, integer_array
from threshcap.models.base.numbers import Ratio
from threshcap.models.base.python_values import FloatReading, is_integer
from threshcap.models.bulk_rows import bulk_rows

if TYPE_CHECKING:
    from threshcap.models.circuit import Circuit

__all__ = [
    "DONT_CARE",
    "MAX_CUBE_INPUTS",
    "TALL",
    "ClassNames",
    "FloatPoints",
    "LabelledPoints",
    "PointSet",
    "check_cube_size",
    "homogeneous",
    "numbered",
    "output_position",
]

DONT_CARE = -1
MAX_CUBE_INPUTS = 20
TALL = 20_000  # With more rows than this, work begins on a sample of them.

# The user's classes that an output calls 0, and those that it calls 1.
ClassNames = tuple[tuple[str, ...], tuple[str, ...]]


def numbered(stem: str, amount: int, first: int = 1) -> tuple[str, ...]:
    """Return names such as x1, x2, x3."""
    return tuple(f"{stem}{number}" for number in range(first, first + amount))


def check_cube_size(inputs: int) -> None:
    if not 1 <= inputs <= MAX_CUBE_INPUTS:
        raise InputError(f"a Boolean function needs 1 to {MAX_CUBE_INPUTS} inputs, not {inputs}")


def output_position(names: Sequence[str], choice: object) -> int:
    """Return the position that `--output` means. An integer, or one with a sign, is no name."""
    text = str(choice).strip()
    if not (is_integer(choice) or isinstance(choice, str)):
        raise InputError(f"--output is a name or a position, not {quoted(choice)}")
    named = [position for position, name in enumerate(names) if name == text]
    if re.fullmatch(r"[-+]?[0-9]{1,18}", text) and 0 <= int(text) < len(names):
        if named and int(text) not in named and isinstance(choice, str):
            raise InputError(
                f"--output {text} may be a position or a name; write +{int(text)} for the first, "
                f"or +{named[0]} for the output of that name"
            )
        return int(text)
    if len(named) > 1:
        raise InputError(f"--output {quoted(text)}: {len(named)} outputs have that name")
    if not named:
        shown = ", ".join([*map(quoted, names[:8]), *(["..."] if len(names) > 8 else [])])
        have = plural(len(names), "output")
        raise InputError(f"--output {quoted(text)}: the input has {have}, counted from 0: {shown}")
    return named[0]


def homogeneous(point: Sequence[Ratio]) -> list[int]:
    """Return the point x as the integers (q*x, q), where q is its least common denominator."""
    scale = lcm(*{denominator for _, denominator in point})
    row = [numerator * (scale // denominator) for numerator, denominator in point]
    row.append(scale)
    divisor = gcd(*row)
    return row if divisor == 1 else [entry // divisor for entry in row]


class FloatPoints(NamedTuple):
    """Finite floats, a row for each point, and how to read them as exact numbers."""

    matrix: Floats
    reading: FloatReading | None


@dataclass(frozen=True, eq=False)
class PointSet:
    """Points in the user's order, duplicates included.

    Each row of `rows` is one point in homogeneous form, so equal points have equal rows and
    the sign of w.x + b is that of (w, b).row. If the user's rows were skipped or sorted,
    `row_numbers` holds the number, from 1, that each row had in the user's table.

    `values` are those rows, or floats that become rows on demand: many a question about a tall
    table is settled by a few of them.
    """

    values: Integers | FloatPoints
    names: tuple[str, ...]
    is_cube: bool = False
    row_numbers: Indices | None = None

    @classmethod
    def from_ratios(cls, points: Iterable[Sequence[Ratio]], names: Sequence[str] = ()) -> Self:
        rows = integer_array([homogeneous(point) for point in points])
        return cls(rows, tuple(names) or numbered("x", rows.shape[1] - 1))

    @classmethod
    def cube(cls, inputs: int, names: Sequence[str] = ()) -> Self:
        """All 0/1 points, row i holding the binary digits of i, least significant first."""
        check_cube_size(inputs)
        rows = np.ones((2**inputs, inputs + 1), dtype=np.int64)
        for column in range(inputs):
            rows[:, column] = np.arange(2**inputs) >> column & 1
        return cls(rows, tuple(names) or numbered("x", inputs), is_cube=True)

    def __len__(self) -> int:
        return len(self.values.matrix if isinstance(self.values, FloatPoints) else self.values)

    @cached_property
    def rows(self) -> Integers:
        return self.rows_at(slice(None))

    def rows_at(self, chosen: Indices | slice, deadline: Deadline | None = None) -> Integers:
        """Return `rows[chosen]`, without converting the others."""
        values = vars(self).get("rows", self.values)
        if isinstance(values, FloatPoints):
            return bulk_rows([values.matrix[chosen]], values.reading, deadline or Deadline())
        rows: Integers = values[chosen]
        return rows

    @property
    def dimension(self) -> int:
        return len(self.names)

    def point(self, row: int) -> tuple[Fraction, ...]:
        *scaled, scale = self.rows_at(slice(row, row + 1))[0].tolist()
        return tuple(map(Fraction, scaled) if scale == 1 else (Fraction(x, scale) for x in scaled))

    def user_row(self, number: int) -> int:
        """The number in the user's table of the row with this number here. Both count from 1."""
        return number if self.row_numbers is None else int(self.row_numbers[number - 1])

    @cached_property
    def first_equal_rows(self) -> Indices:
        """For each row, the index of the first row that holds the same point."""
        if self.is_cube:
            return np.arange(len(self))
        if isinstance(rows := self.values, FloatPoints):
            # Floats are equal when their bits are, once adding 0 has made -0 into 0.
            rows = np.add(rows.matrix, 0, dtype=np.float64).view(np.int64)
        # Only rows with equal hashes are compared, which spares most of a large table.
        _, group, sizes = np.unique(_row_hashes(rows), return_inverse=True, return_counts=True)
        firsts = np.arange(len(self))
        seen: dict[object, int] = {}
        for index in np.flatnonzero(sizes[group] > 1).tolist():
            row = rows[index]
            key = tuple(row) if row.dtype == object else row.tobytes()
            firsts[index] = seen.setdefault(key, index)
        return firsts


def _row_hashes(rows: Integers) -> Integers:
    """A number for each row. Equal rows get equal numbers, and others seldom do."""
    if rows.dtype == object:
        return np.array([hash(tuple(row)) for row in rows])
    factors = [pow(3, 41 * (column + 1), 2**61 - 1) for column in range(rows.shape[1])]
    hashes: Integers = rows @ np.array(factors, dtype=np.int64)  # Overflow only wraps around.
    return hashes


@dataclass(frozen=True, eq=False)
class LabelledPoints:
    """What a network is asked to compute: `labels[row, output]` is 0, 1 or DONT_CARE.

    `notes` say how the input was understood wherever the reader had a choice. The `left_out`
    rows belong to neither chosen class; they stay as don't-cares, so that rows keep their numbers.
    `classes` holds, by an output's name, its classes if they are not plainly 0 and 1.
    `categories` holds the values of each column that became 0/1 coordinates, by its name.
    The points of a voting rule are coalitions, which win or lose. A table that was listed from a
    formula or a netlist keeps that `circuit`.
    """

    points: PointSet
    labels: NDArray[np.int8]
    output_names: tuple[str, ...]
    notes: tuple[str, ...] = ()
    left_out: int = 0
    classes: Mapping[str, ClassNames] = field(default_factory=dict, kw_only=True)
    categories: Mapping[str, tuple[str, ...]] = field(default_factory=dict, kw_only=True)
    is_voting_rule: bool = field(default=False, kw_only=True)
    circuit: "Circuit | None" = field(default=None, kw_only=True, repr=False)
    pooled_from: Mapping[tuple[int, int], int] = field(default_factory=dict, kw_only=True)

    @classmethod
    def from_truth_table(cls, values: Bits | Integers, names: Sequence[str] = ()) -> Self:
        """Label the cube with one output, whose value at row i is `values[i]`."""
        points = PointSet.cube(len(values).bit_length() - 1, names)
        return cls(points, values.astype(np.int8).reshape(-1, 1), ("f" if "y" in names else "y",))

    @property
    def outputs(self) -> int:
        return len(self.output_names)

    def label_strings(self) -> list[str]:
        """Return one string for each output, with a 0, 1 or - for each row."""
        characters = np.frombuffer(b"01-", dtype=np.uint8)[self.labels.T]
        return [column.tobytes().decode() for column in characters]

    def labelled_rows(self, output: int) -> Indices:
        """Return the rows where this output is not a don't-care."""
        return np.flatnonzero(self.labels[:, output] != DONT_CARE)

    def only_output(self, choice: int | str) -> Self:
        """Keep one output, chosen by its name or by its position from 0."""
        output = output_position(self.output_names, choice)
        names = (self.output_names[output],)
        circuit = self.circuit and self.circuit.with_output(output)
        return replace(self, labels=self.labels[:, [output]], output_names=names, circuit=circuit)

    def distinct(self) -> tuple[Self, Indices]:
        """Return the distinct points that carry a label, and the first row of each.

        Equal points pool their labels, so rule out contradictory rows first. Where a first row
        takes a label from a later one, the result's `pooled_from[first row, output]` is that row.
        """
        first, pooled = self.points.first_equal_rows, self.labels.copy()
        is_lent = (self.labels != DONT_CARE) & (self.labels[first] == DONT_CARE)
        lenders = {(int(first[row]), output): row for row, output in np.argwhere(is_lent).tolist()}
        for (row, output), lender in lenders.items():
            pooled[row, output] = self.labels[lender, output]
        pooled[first != np.arange(len(first))] = DONT_CARE
        kept = np.flatnonzero((pooled != DONT_CARE).any(axis=1))
        points = self.points
        if len(kept) < len(points):
            points = PointSet(points.rows[kept], points.names)
        return replace(self, points=points, labels=pooled[kept], pooled_from=lenders), kept
