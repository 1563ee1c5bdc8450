"""The threshold functions of n Boolean inputs.

They correspond to the chambers that the planes w.x = 0, for x in {-1, 1}^m, cut in R^m, where
m = n + 1. Signed permutations act on the chambers, and each orbit has exactly one that meets the
cone w_1 >= ... >= w_m >= 0. The kernel finds those; the orbits' sizes are added here.
"""

from dataclasses import dataclass
from itertools import product
from math import factorial

import numpy as np

from threshcap.models.errors import InputError
from threshcap.models.matrices import Bits, Floats, Integers
from threshcap.solver.counting.cube_kernel import walk
from threshcap.solver.counting.shards import Workers

__all__ = ["count_cube"]

MAX_INPUTS = 9
_OPEN_SHARE_OF_A_SHARD = 0.15


def count_cube(inputs: int, workers: Workers) -> int:
    if inputs > MAX_INPUTS:
        raise InputError(f"counting on the cube reaches {MAX_INPUTS} inputs, not {inputs}")
    cone = _Cone.of(inputs + 1)
    return workers.total(cone.count, workers.run(cone.shards))


@dataclass(frozen=True)
class _Cone:
    """The kernel's tables. Only points with x_1 = 1 whose side the cone leaves open appear."""

    constraints: Floats
    implied: Integers
    chow_masks: Integers
    chow_base: Integers

    @classmethod
    def of(cls, m: int) -> "_Cone":
        # In terms of w, an entry is a determinant of at most m + 1 rows, each of at most m + 1
        # entries from {-1, 0, 1}. By Hadamard's bound its square is at most (m + 1)**(m + 1).
        # The kernel adds two such products, or m entries times factors of at most m.
        assert 2 * (m + 1) ** (m + 1) < 2**53, "float64 would not hold the tableau exactly"
        half = np.array([(1, *signs) for signs in product((1, -1), repeat=m - 1)])
        is_open = half.cumsum(axis=1).min(axis=1) < 0
        points = half[is_open]
        # Branch first on the points that decide most whichever way they go.
        if_positive, if_negative, mirrored = _dominance(points)
        reach = if_positive.sum(axis=1) * (if_negative | mirrored).sum(axis=1)
        points = points[np.argsort(-reach, kind="stable")]
        if_positive, if_negative, mirrored = _dominance(points)
        sides = [[~(if_negative | mirrored), mirrored], [~if_positive, if_positive]]
        implied = _bitsets(np.array(sides).transpose(2, 0, 1, 3))
        sums = points.cumsum(axis=1).astype(np.float64)
        return cls(
            constraints=np.stack([-sums, sums], axis=1).reshape(-1, m),
            implied=implied.reshape(2 * len(points), 2, implied.shape[-1]),
            chow_masks=_bitsets(points.T > 0),
            chow_base=half[~is_open].sum(axis=0) - points.sum(axis=0),
        )

    def shards(self, stop: Integers) -> list[Integers]:
        """Lists of decisions, such that each chamber agrees with exactly one."""
        points, nowhere = len(self.constraints) // 2, np.zeros(0, dtype=np.int64)
        split_at = int(points * _OPEN_SHARE_OF_A_SHARD)
        size, _ = self._walk(nowhere, split_at, nowhere.reshape(0, points), stop)
        frontier = np.full((size, points), -1, dtype=np.int64)
        self._walk(nowhere, split_at, frontier, stop)
        return [row[row >= 0] for row in frontier]

    def count(self, shard: Integers, stop: Integers) -> int:
        _, tally = self._walk(shard, -1, np.zeros((0, 0), dtype=np.int64), stop)
        m = len(self.chow_base)
        return sum(
            int(tally[walls]) * _orbit_size(walls, m) for walls in tally.nonzero()[0].tolist()
        )

    def _walk(
        self, start: Integers, split_at: int, frontier: Integers, stop: Integers
    ) -> tuple[int, Integers]:
        tally = np.zeros(2 ** len(self.chow_base), dtype=np.int64)
        tables = self.constraints, self.implied, self.chow_masks, self.chow_base
        found = walk(*tables, start, split_at, frontier, tally, stop)
        assert found >= 0, "a branch that is known to be feasible was found infeasible"
        return found, tally


def _dominance(points: Integers) -> tuple[Bits, Bits, Bits]:
    """At [p, q]: whether, all over the cone, w.q >= w.p; w.q <= w.p; and w.q >= -w.p."""
    sums = points.cumsum(axis=1)
    above, mirrored = (np.all(sums >= sign * sums[:, None], axis=2) for sign in (1, -1))
    return above, above.T, mirrored


def _bitsets(flags: Bits) -> Integers:
    """Pack the last axis into whole 64-bit words, at least one."""
    padded = np.zeros((*flags.shape[:-1], flags.shape[-1] // 64 * 64 + 64), dtype=bool)
    padded[..., : flags.shape[-1]] = flags
    return np.packbits(padded, axis=-1, bitorder="little").view("<i8").astype(np.int64)


def _orbit_size(walls: int, m: int) -> int:
    """Variables in a run of walls can be permuted; those in a run at the end, also negated."""
    stabiliser, run = 1, 0
    for i in range(m):
        run += 1
        stabiliser *= run
        if not walls >> i & 1:
            run = 0
    return (factorial(m) << m) // (stabiliser << run)
