"""The threshold functions of n Boolean inputs.

They correspond to the chambers that the planes w.x = 0, for x in {-1, 1}^m, cut in R^m, where
m = n + 1. Signed permutations act on the chambers, and each orbit has exactly one that meets the
cone w_1 >= ... >= w_m >= 0. The kernel finds those; the orbits' sizes are added here.
"""

import time
from dataclasses import dataclass
from functools import cache, partial
from math import factorial
from random import Random

import numpy as np

from threshcap.models.base.errors import OutOfReach
from threshcap.models.base.matrices import Bits, Floats, Integers
from threshcap.solver.counting.base.simd import LANES
from threshcap.solver.counting.neuron.cube_kernel import walk
from threshcap.solver.counting.neuron.sorted_cone import Cone
from threshcap.solver.runtime.stage import Stage
from threshcap.solver.runtime.workers import Workers

__all__ = ["count_cube"]

MAX_INPUTS = 10
_OPEN_SHARE_OF_A_SHARD = 0.215
_OPEN_SHARES_OF_A_SAMPLE = (0.16, 0.125)
_ROOT, _NOWHERE = np.zeros(0, dtype=np.int16), np.zeros((0, 0), dtype=np.int16)


def count_cube(inputs: int, workers: Workers) -> int:
    """The functions with an idle input must give the count for one input fewer, which is cheap."""
    if inputs > MAX_INPUTS:
        raise OutOfReach(f"one unit is counted on cubes of up to {MAX_INPUTS} inputs, not {inputs}")
    if inputs == MAX_INPUTS and not workers.expects_a_long_run:
        raise OutOfReach("it takes a day of one core; try --estimate, and --checkpoint to run it")
    tables = _Tables.of(inputs + 1)
    shards = workers.run(partial(tables.split, _ROOT, _OPEN_SHARE_OF_A_SHARD))
    sample = partial(tables.seconds, shards) if inputs > 8 else None
    basis = tables.constraints[:, : inputs + 1], shards
    stage = Stage("cube", len(shards), partial(tables.count, shards), basis, sample)
    count, with_idle_input = map(sum, zip(*workers.all(stage), strict=True))
    fewer = count_cube(inputs - 1, workers.quiet) if inputs > 1 else 2
    assert with_idle_input == fewer, "the functions with an idle input do not add up"
    return int(count)


@dataclass(frozen=True)
class _Tables:
    """The cone, as the kernel reads it."""

    constraints: Floats
    implied: Integers
    chow_masks: Integers
    chow_base: Integers

    @classmethod
    def of(cls, m: int) -> "_Tables":
        # In terms of w, an entry is a determinant of at most m + 1 rows, each of at most m + 1
        # entries from {-1, 0, 1}. By Hadamard's bound its square is at most (m + 1)**(m + 1).
        # The kernel adds three such products, or m entries times factors of at most m.
        assert 3 * (m + 1) ** (m + 1) < 2**53, "float64 would not hold the tableau exactly"
        assert m < LANES, "a row of the tableau would not fit"
        cone = Cone.of(m)
        sums = np.pad(cone.points.cumsum(axis=1).astype(np.float64), ((0, 0), (0, LANES - m)))
        implied = _bitsets(cone.effects ^ np.array([[True], [False]]))
        return cls(
            constraints=np.stack([-sums, sums], axis=1).reshape(-1, LANES),
            implied=implied.reshape(2 * len(sums), 2, implied.shape[-1]),
            chow_masks=_bitsets(cone.points.T > 0),
            chow_base=cone.settled_sum - cone.points.sum(axis=0),
        )

    def split(self, start: Integers, open_share: float, stop: Integers) -> Integers:
        """Rows of decisions, padded with -1. Each chamber below `start` agrees with exactly one."""
        points = len(self.constraints) // 2
        split_at = int(points * open_share)
        size, _ = self._walk(start, split_at, _NOWHERE, stop)
        frontier = np.full((size, points), -1, dtype=np.int16)
        self._walk(start, split_at, frontier, stop)
        return frontier[:, : (frontier >= 0).any(axis=0).sum()].copy()

    def count(self, shards: Integers, index: int, stop: Integers) -> list[int]:
        """The shard's functions; and those of one input fewer, which meet the wall w_m = 0."""
        _, tally = self._walk(shards[index], -1, _NOWHERE, stop)
        m, found = len(self.chow_base), tally.nonzero()[0].tolist()
        return [
            sum(int(tally[walls]) * _orbit_size(walls, m) for walls in found),
            sum(int(tally[walls]) * _orbit_size(walls, m - 1) for walls in found if walls >> m - 1),
        ]

    def seconds(self, shards: Integers, generator: Random, stop: Integers) -> float:
        """Knuth's estimate: follow random branches, and scale up by the choices there were."""
        scale = 1
        for share in _OPEN_SHARES_OF_A_SAMPLE[: 2 * (len(self.chow_base) > MAX_INPUTS)]:
            scale *= len(shards)
            shards = self.split(shards[generator.randrange(len(shards))], share, stop)
            if stop[0]:
                return 0
        start = time.thread_time()
        self._walk(shards[generator.randrange(len(shards))], -1, _NOWHERE, stop)
        return (time.thread_time() - start) * scale * len(shards)

    def _walk(
        self, start: Integers, split_at: int, frontier: Integers, stop: Integers
    ) -> tuple[int, Integers]:
        tally = np.zeros(2 ** len(self.chow_base), dtype=np.int64)
        tables = self.constraints, self.implied, self.chow_masks, self.chow_base
        found = walk(*tables, start[start >= 0], split_at, frontier, tally, stop)
        assert found >= 0, "a branch that is known to be feasible was found infeasible"
        return found, tally


def _bitsets(flags: Bits) -> Integers:
    """Pack the last axis into whole 64-bit words, at least one."""
    padded = np.zeros((*flags.shape[:-1], flags.shape[-1] // 64 * 64 + 64), dtype=bool)
    padded[..., : flags.shape[-1]] = flags
    return np.packbits(padded, axis=-1, bitorder="little").view("<i8").astype(np.int64)


@cache
def _orbit_size(walls: int, m: int) -> int:
    """Variables in a run of walls can be permuted; those in a run at the end, also negated."""
    stabiliser, run = 1, 0
    for i in range(m):
        run += 1
        stabiliser *= run
        if not walls >> i & 1:
            run = 0
    return (factorial(m) << m) // (stabiliser << run)
