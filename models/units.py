"""The general threshold unit: what it reads, what it may be, and its weights."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from math import comb
from typing import Literal

import numpy as np

from threshcap.models.matrices import Bits, Integers, exact_product, integer_array

__all__ = ["PLAIN", "Restriction", "Unit", "UnitKind", "UnitSpec"]

Restriction = Literal["real", "nonnegative"]


@dataclass(frozen=True)
class UnitKind:
    """Which functions a unit may compute of its sources."""

    degree: int = 1
    restriction: Restriction = "real"
    has_bias: bool = True

    @property
    def is_free(self) -> bool:
        """Whether it can absorb a negation, of itself or of a source."""
        return self.has_bias and self.restriction == "real"

    def monomials(self, fan_in: int) -> list[tuple[int, ...]]:
        """The positions of the sources that each weight multiplies, lowest degree first."""
        return [
            monomial
            for size in range(1, self.degree + 1)
            for monomial in combinations_with_replacement(range(fan_in), size)
        ]

    def most_functions(self, points: int, fan_in: int) -> int:
        """Theorem 2.6's bound on a unit's functions."""
        weights = comb(fan_in + self.degree, self.degree) - 1
        return 2 * sum(comb(points - 1, k) for k in range(min(weights + 1, points)))

    def lift(self, rows: Integers) -> Integers:
        """The feature map: homogeneous rows of source values to homogeneous rows of monomials."""
        if self.degree == 1:
            return rows
        wide = rows.astype(object)
        columns = [
            wide[:, list(monomial)].prod(axis=1) * wide[:, -1] ** (self.degree - len(monomial))
            for monomial in [*self.monomials(rows.shape[1] - 1), ()]
        ]
        return integer_array(np.column_stack(columns))


PLAIN = UnitKind()


@dataclass(frozen=True)
class UnitSpec:
    """A unit's place in an architecture. Sources are node numbers, in increasing order."""

    sources: tuple[int, ...]
    kind: UnitKind = PLAIN

    def features(self, points: Integers, activations: Bits) -> Integers:
        """What the unit's weights and bias multiply at each of the homogeneous `points`.

        `activations[row, k]` is the value of the k-th unit; only the sources' columns are read.
        """
        inputs = points.shape[1] - 1
        if self.sources == tuple(range(inputs)):
            return self.kind.lift(points)
        direct = [node for node in self.sources if node < inputs]
        hidden = [node - inputs for node in self.sources if node >= inputs]
        scale = points[:, -1:] if direct else np.ones((len(points), 1), dtype=np.int64)
        columns = [points[:, direct]] if direct else []
        columns += [activations[:, hidden].astype(np.int64) * scale, scale]
        return self.kind.lift(np.hstack(columns))


@dataclass(frozen=True)
class Unit:
    """Integer weights and a bias. The unit fires when w.x + b >= 0."""

    weights: tuple[int, ...]
    bias: int

    def fires(self, features: Integers) -> Bits:
        return np.asarray(exact_product(features, (*self.weights, self.bias)) >= 0, dtype=bool)
