"""The distinct points of a question, and truth tables on them.

A *table* is an integer whose bit k is a function's value at point k.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import factorial
from typing import Self

import numpy as np

from threshcap.models.base.matrices import Bits, Indices
from threshcap.models.points import LabelledPoints, PointSet, numbered
from threshcap.models.units import UnitKind

__all__ = ["WORD_BITS", "Domain", "Function", "signed", "table_of", "unsigned"]

Function = tuple[int, ...]  # One table for each output.

WORD_BITS = 64


def signed(table: int) -> int:
    """A table of up to 64 bits as a signed word, which is how the kernels hold it."""
    return table - (table >> WORD_BITS - 1 << WORD_BITS)


def unsigned(word: int) -> int:
    """The table that a signed word holds."""
    return word % (1 << WORD_BITS)


def table_of(values: Bits) -> int:
    """The table with these values at the points."""
    return int.from_bytes(np.packbits(values, bitorder="little").tobytes(), "little")


@dataclass(frozen=True)
class Domain:
    """Distinct `points`. Row r of the user's input, which may repeat, is point `places[r]`."""

    points: PointSet
    places: Sequence[int]

    @classmethod
    def cube(cls, inputs: int) -> Self:
        return cls.distinct(PointSet.cube(inputs))

    @classmethod
    def distinct(cls, points: PointSet) -> Self:
        """The points without their repeats, in order of first appearance."""
        if points.is_cube:
            return cls(points, range(len(points)))
        kept, places = np.unique(points.first_equal_rows, return_inverse=True)
        has_repeats = len(kept) < len(places)
        distinct = PointSet(points.rows[kept], points.names)
        return cls(distinct, places.tolist() if has_repeats else range(len(kept)))

    @classmethod
    def simplest(cls, points: PointSet, kind: UnitKind) -> Self:
        """The distinct points, or a cube if they are the corners of a box and the units are free.

        Free units compute the same tables on both, and the cube has quicker methods.
        """
        domain = cls.distinct(points)
        if points.is_cube or not kind.is_free or domain.size.bit_count() > 1 or domain.size == 1:
            return domain
        columns = zip(*map(domain.points.point, range(domain.size)), strict=True)
        varying = [column for column in columns if len(set(column)) > 1]
        if 2 ** len(varying) != domain.size or any(len(set(column)) > 2 for column in varying):
            return domain
        corners = sum((np.array(c) == max(c)).astype(int) << k for k, c in enumerate(varying))
        return cls(PointSet.cube(len(varying)), np.asarray(corners)[domain.places].tolist())

    @property
    def size(self) -> int:
        return len(self.points)

    @property
    def full(self) -> int:
        """The table that is 1 at every point."""
        return (1 << self.size) - 1

    @property
    def symmetric_inputs(self) -> int:
        """How many inputs can be permuted and negated: all on the cube, and none elsewhere."""
        return self.points.dimension if self.points.is_cube else 0

    @property
    def symmetries(self) -> int:
        """The order of the group that permutes and negates those inputs and negates the output."""
        return 2 * factorial(self.symmetric_inputs) << self.symmetric_inputs

    def values(self, table: int) -> Bits:
        """The table's value at each point."""
        packed = (int(table) & self.full).to_bytes(-(-self.size // 8), "little")
        return np.unpackbits(np.frombuffer(packed, np.uint8), None, self.size, "little").view(bool)

    def labelled(self, function: Function) -> LabelledPoints:
        """The points, with the function's values as their labels."""
        labels = np.array(list(map(self.values, function)), dtype=np.int8).T
        return LabelledPoints(self.points, labels, numbered("y", len(function), first=0))

    def on_rows(self, table: int) -> int:
        """The table with one bit for each of the user's rows, in place of each point."""
        if isinstance(self.places, range):
            return table
        return table_of(self.values(table)[self._places])

    @cached_property
    def _places(self) -> Indices:
        return np.array(self.places)
