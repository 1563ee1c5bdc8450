"""The fundamental domain of the cube's symmetries: the cone w_1 >= ... >= w_m >= 0.

The planes w.x = 0, for x in {-1, 1}^m, cut it. In the variables u_i = w_i - w_(i+1) >= 0,
w.x is u times the prefix sums of x.
"""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from threshcap.models.base.matrices import Bits, Integers
from threshcap.solver.counting.neuron.chamber_tree import Tree

__all__ = ["Cone"]


@dataclass(frozen=True)
class Cone:
    """The `points` with x_1 = 1 whose planes cut the cone, and the sum of those that do not.

    `effects[p, s]` holds two sets of points: those that putting p on side s settles, and those
    that it makes positive.
    """

    points: Integers
    settled_sum: Integers
    effects: Bits

    @classmethod
    def of(cls, m: int) -> Self:
        half = np.array([(1, *signs) for signs in product((1, -1), repeat=m - 1)])
        is_open = half.cumsum(axis=1).min(axis=1) < 0
        points = half[is_open]
        # Branch first on the points that decide most whichever way they go.
        reach = _effects(points)[:, :, 0].sum(axis=2).prod(axis=1)
        points = points[np.argsort(-reach, kind="stable")]
        return cls(points, half[~is_open].sum(axis=0), _effects(points))

    def tree(self) -> Tree:
        """Return the cone's chambers as a tree of exact linear programs."""

        def table(flags: Bits) -> int:
            return sum(1 << point for point in np.flatnonzero(flags).tolist())

        implied = {
            (point + 1) * sign: (table(settled), table(positive))
            for point, sides in enumerate(self.effects)
            for sign, (settled, positive) in zip((-1, 1), sides, strict=True)
        }
        return Tree(self.points.cumsum(axis=1).tolist(), len(self.settled_sum), True, implied)


def _effects(points: Integers) -> Bits:
    """Return `Cone.effects`: what follows from each decision by dominance."""
    sums = points.cumsum(axis=1)
    # At [p, q]: whether, all over the cone, w.q >= w.p; and w.q >= -w.p.
    above, mirrored = (np.all(sums >= sign * sums[:, None], axis=2) for sign in (1, -1))
    return np.array([[above.T | mirrored, mirrored], [above, above]]).transpose(2, 0, 1, 3)
