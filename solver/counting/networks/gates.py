"""Gates: the Boolean functions that a network's later layers compute from its first layer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from threshcap.models.base.matrices import Bits, Integers
from threshcap.solver.counting.base.domain import unsigned
from threshcap.solver.counting.base.npn_classes import NpnClasses

__all__ = ["Gate", "essential_gates"]


@dataclass(frozen=True)
class Gate:
    """A Boolean function of `width` first-layer units, as a truth table.

    Gates come from NPN representatives, so a gate that is monotone in a unit is increasing in it.
    """

    width: int
    table: int

    @cached_property
    def values(self) -> Bits:
        """The truth table as an array with one axis for each unit."""
        flat = [self.table >> pattern & 1 for pattern in range(2**self.width)]
        return np.array(flat, dtype=bool).reshape([2] * self.width).T

    def dual(self) -> Self:
        """The dual function, not f(not h)."""
        digits = f"{self.table:0{2**self.width}b}"
        return type(self)(self.width, int(digits[::-1], 2) ^ 2**2**self.width - 1)

    def slopes(self, unit: int) -> set[int]:
        """The changes in value, among -1, 0 and 1, that turning this unit on can cause."""
        return set(np.diff(self.values.astype(int), axis=unit).flat)

    @cached_property
    def tied(self) -> Integers:
        """For each unit, 1 if the gate is symmetric in it and the unit before, and else 0."""
        same = ((self.values == self.values.swapaxes(k - 1, k)).all() for k in range(1, self.width))
        return np.array([0, *same], dtype=np.int64)


def essential_gates(classes: NpnClasses) -> list[Gate]:
    """A gate for each of these classes of functions on a cube that depends on all its variables."""
    width = classes.domain.symmetric_inputs
    gates = (Gate(width, unsigned(word)) for word in classes.tables.tolist())
    return [gate for gate in gates if all(gate.slopes(unit) != {0} for unit in range(width))]
