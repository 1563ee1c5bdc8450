"""Rounding a separating direction to small integer weights, checked exactly on every row."""

from bisect import bisect_left
from collections.abc import Sequence
from math import gcd

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import (
    Bits,
    Indices,
    Integers,
    exact_product,
    in_blocks,
    magnitude,
)
from threshcap.models.units import Unit, UnitKind
from threshcap.solver.separability.weight_problem import nearest_rows, simplest_bias

__all__ = ["Rounder"]

_BISECTIONS = 128
_MAX_VALUES_TO_SCAN = 1_000_000


class Rounder:
    """Tries integer weights on labelled homogeneous rows."""

    def __init__(self, rows: Integers, fires: Bits, kind: UnitKind, deadline: Deadline) -> None:
        self._rows = rows
        self._fires = fires
        self._kind = kind
        self._deadline = deadline

    def unit(self, weights: Sequence[int]) -> Unit | None:
        """Return these weights with the fitting integer bias nearest 0, or None if none fits."""
        return self._with_bias(weights, self._floors(weights))

    def smallest(self, direction: Sequence[int]) -> Unit | None:
        """Return a unit with small weights near `direction`, or None if that does not separate."""
        # Distinct values of direction.x differ by at least 1/q**2: stretch that to fit a bias.
        stretch = magnitude(self._rows[:, -1]) ** 2
        weights = [entry * stretch for entry in direction]
        floors = self._floors(weights)
        large = self._with_bias(weights, floors)
        if large is None or not any(direction):
            return large
        # Search on the rows nearest the boundary, and add any others that turn out to matter.
        near = self._nearest(floors)
        while True:
            sample = Rounder(self._rows[near], self._fires[near], self._kind, self._deadline)
            weights = list(sample._shrunk(large).weights)
            floors = self._floors(weights)
            if unit := self._with_bias(weights, floors):
                return unit
            grown = np.union1d(near, self._nearest(floors))
            if len(grown) == len(near):
                return large
            near = grown

    def _floors(self, weights: Sequence[int]) -> Integers:
        """Return the floor of w.x at each row, which is all that an integer bias can see."""
        vector = (*weights, 0)
        return in_blocks(
            lambda block: exact_product(block, vector) // block[:, -1], self._rows, self._deadline
        )

    def _with_bias(self, weights: Sequence[int], floors: Integers) -> Unit | None:
        bias = simplest_bias(floors, 1, self._fires, self._kind.has_bias)
        if not isinstance(bias, int):
            return None
        divisor = gcd(*weights, bias) or 1
        return Unit(tuple(weight // divisor for weight in weights), bias // divisor)

    def _nearest(self, floors: Integers) -> Indices:
        """Return the rows of each class that lie nearest the boundary."""
        return np.union1d(*nearest_rows(floors, self._fires, 4 * self._rows.shape[1]))

    def _shrunk(self, large: Unit) -> Unit:
        """Scale a fitting unit down and round it, as far as it still fits.

        Success is only roughly monotone in the size, so bisect the bits, scan, and bisect again.
        """
        largest = max(map(abs, large.weights))

        def at_size(size: int) -> Unit | None:
            return self.unit([(2 * w * size + largest) // (2 * largest) for w in large.weights])

        bits = bisect_left(range(largest.bit_length()), True, key=lambda k: bool(at_size(2**k)))
        ceiling = min(2**bits, largest)
        if self._rows.size > _MAX_VALUES_TO_SCAN:
            return at_size(ceiling) or large
        failing = working = max(1, ceiling // 64)
        while not (best := at_size(working)) and working < ceiling:
            failing, working = working, min(ceiling, working + 1 + working // 32)
        for _ in range(_BISECTIONS):
            middle = (failing + working) // 2
            if middle == failing:
                break
            if unit := at_size(middle):
                best, working = unit, middle
            else:
                failing = middle
        return best or large
