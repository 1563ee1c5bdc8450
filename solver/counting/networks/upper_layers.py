"""What the layers above the first can do with its units: Boolean functions of a few variables."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from threshcap.models.base.matrices import Bits, Integers
from threshcap.solver.counting.base.domain import unsigned
from threshcap.solver.counting.base.npn_classes import Classes

__all__ = ["Top", "essential_tops"]


@dataclass(frozen=True)
class Top:
    """A function of `width` hidden units. Where it is monotone in one, it is increasing."""

    width: int
    table: int

    @cached_property
    def values(self) -> Bits:
        """One axis for each unit."""
        flat = [self.table >> pattern & 1 for pattern in range(2**self.width)]
        return np.array(flat, dtype=bool).reshape([2] * self.width).T

    def dual(self) -> Self:
        """The negation, with its units negated too."""
        digits = f"{self.table:0{2**self.width}b}"
        return type(self)(self.width, int(digits[::-1], 2) ^ 2**2**self.width - 1)

    def slopes(self, unit: int) -> set[int]:
        return set(np.diff(self.values.astype(int), axis=unit).flat)

    @cached_property
    def tied(self) -> Integers:
        """Whether each unit can trade places with the one before it."""
        same = ((self.values == self.values.swapaxes(k - 1, k)).all() for k in range(1, self.width))
        return np.array([0, *same], dtype=np.int64)


def essential_tops(classes: Classes) -> list[Top]:
    """One for each class of functions on a cube that depend on every variable."""
    width = classes.domain.symmetric_inputs
    tops = (Top(width, unsigned(word)) for word in classes.tables.tolist())
    return [top for top in tops if all(top.slopes(unit) != {0} for unit in range(width))]
