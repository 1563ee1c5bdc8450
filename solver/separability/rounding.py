"""From a direction to small integer weights, checked exactly on every row."""

from collections.abc import Sequence
from math import gcd

from threshcap.models.deadline import Deadline
from threshcap.models.matrices import Bits, Integers, exact_product, magnitude
from threshcap.models.units import Unit, UnitKind

__all__ = ["Rounder"]


class Rounder:
    """Tries integer weights on labelled homogeneous rows, the `critical` rows first."""

    def __init__(
        self, rows: Integers, fires: Bits, kind: UnitKind, critical: list[int], deadline: Deadline
    ) -> None:
        self._samples = [(rows[critical], fires[critical]), (rows, fires)]
        self._has_bias = kind.has_bias
        self._largest_denominator = magnitude(rows[:, -1])
        self._deadline = deadline

    def unit(self, weights: Sequence[int]) -> Unit | None:
        """These weights with the integer bias nearest 0 that fits, if one does."""
        self._deadline.check()
        for rows, fires in self._samples:
            # With an integer bias, only the floor of w.x decides whether the unit fires.
            floors = exact_product(rows, (*weights, 0)) // rows[:, -1]
            bias = max(0, -int(floors[fires].min())) if fires.any() else 0
            if not fires.all():
                bias = min(bias, -1 - int(floors[~fires].max()))
            if (bias and not self._has_bias) or (floors[fires].astype(object) < -bias).any():
                return None
        divisor = gcd(*weights, bias) or 1
        return Unit(tuple(weight // divisor for weight in weights), bias // divisor)

    def smallest(self, direction: Sequence[int]) -> Unit | None:
        """Small weights near `direction`, or None if the direction does not separate."""
        # Distinct values of direction.x differ by at least 1/q**2: stretch that to fit a bias.
        stretched = [entry * self._largest_denominator**2 for entry in direction]
        best = self.unit(stretched)
        if best is None or not any(direction):
            return best
        # Success is only roughly monotone in the size: bisect the bits, then scan from below.
        failing, working = 0, max(map(abs, best.weights)).bit_length()
        while working - failing > 1:
            middle = (failing + working) // 2
            if unit := self._at_size(direction, 2**middle):
                best, working = unit, middle
            else:
                failing = middle
        size = max(1, 2**working // 64)
        while size < max(map(abs, best.weights)):
            if unit := self._at_size(direction, size):
                return unit
            size += 1 + size // 32
        return best

    def _at_size(self, direction: Sequence[int], size: int) -> Unit | None:
        largest = max(map(abs, direction))
        return self.unit([(2 * entry * size + largest) // (2 * largest) for entry in direction])
