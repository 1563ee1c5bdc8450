"""The fundamental domain of the cube's symmetries: the cone w_1 >= ... >= w_m >= 0.

The planes w.x = 0, for x in {-1, 1}^m, cut it. In the variables u_i = w_i - w_(i+1) >= 0,
w.x is u times the prefix sums of x.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import factorial, prod
from typing import Self

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, Integers
from threshcap.models.points import PointSet
from threshcap.solver.counting.base.domain import table_of
from threshcap.solver.counting.neuron.chamber_tree import ChamberTree

__all__ = ["SortedCone", "threshold_classes"]


@dataclass(frozen=True)
class SortedCone:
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

    def tree(self) -> ChamberTree:
        """Return the cone's chambers as a tree of exact linear programs."""
        implied = {
            (point + 1) * sign: (table_of(settled), table_of(positive))
            for point, sides in enumerate(self.effects)
            for sign, (settled, positive) in zip((-1, 1), sides, strict=True)
        }
        return ChamberTree(
            self.points.cumsum(axis=1).tolist(), len(self.settled_sum), True, implied
        )


def threshold_classes(inputs: int, deadline: Deadline) -> Iterator[tuple[int, int, bool]]:
    """Yield each NPN class of threshold functions: a table, its size, and whether it is self-dual.

    A chamber of the cone gives a class for each distinct Chow parameter, as any of its weights may
    be the bias. The table is increasing, has sorted weights, and fires on at most half the points.
    """
    m, signs = inputs + 1, 2 * PointSet.cube(inputs).rows - 1
    for leaf in SortedCone.of(m).tree().branches(deadline):
        if leaf.weights is not None:
            # A small step into the cone's interior removes all ties.
            weights = np.cumsum(m * m * np.array(leaf.weights[::-1]) + 1)[::-1]
            chow = (np.sign(signs @ weights) @ signs).tolist()
            runs = {value: chow.count(value) for value in chow}
            orbit = (factorial(m) << m) // (prod(map(factorial, runs.values())) << runs.get(0, 0))
            for value, run in runs.items():
                bias = chow.index(value)
                fires = signs[:, :-1] @ np.delete(weights, bias) > weights[bias]
                yield table_of(fires), orbit * run // m, value == 0


def _effects(points: Integers) -> Bits:
    """Return `SortedCone.effects`: what follows from each decision by dominance."""
    sums = points.cumsum(axis=1)
    # At [p, q]: whether, all over the cone, w.q >= w.p; and w.q >= -w.p.
    above, mirrored = (np.all(sums >= sign * sums[:, None], axis=2) for sign in (1, -1))
    return np.array([[above.T | mirrored, mirrored], [above, above]]).transpose(2, 0, 1, 3)
