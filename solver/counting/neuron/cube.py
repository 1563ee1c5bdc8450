"""Chamber enumeration up to symmetry: the threshold functions of n Boolean inputs.

They correspond to the chambers that the planes w.x = 0, for x in {-1, 1}^m, cut in R^m, where
m = n + 1. Signed permutations act on the chambers, and each orbit has exactly one that meets the
cone w_1 >= ... >= w_m >= 0. The kernel finds those; the orbits' sizes are added here.
"""

import time
from dataclasses import dataclass
from functools import cache, partial
from math import factorial, isqrt
from random import Random
from typing import Self

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import OutOfReach
from threshcap.models.base.matrices import Integers
from threshcap.solver.counting.base.limits import is_one_off
from threshcap.solver.counting.neuron.cube_kernel import tally_chambers
from threshcap.solver.counting.neuron.cube_shards import implied_bitsets, split_cone
from threshcap.solver.counting.neuron.cube_tableau import ENTRY_LIMIT
from threshcap.solver.counting.neuron.sorted_cone import SortedCone, threshold_classes
from threshcap.solver.runtime.stage import Stage
from threshcap.solver.runtime.workers import Workers

__all__ = ["MAX_INPUTS", "Cube", "count_cube", "count_cube_classes"]

MAX_INPUTS = 10
_MOST_INPUTS_UNCOMPILED = 6
_OPEN_SHARE_OF_A_SHARD = 0.215
_NEVER_CLOSED = 2**20


def count_cube(inputs: int, workers: Workers) -> int:
    """Count the threshold functions of the cube.

    As a check, those with an idle input must give the count for one input fewer, which is cheap.
    """
    if inputs <= _MOST_INPUTS_UNCOMPILED and is_one_off(workers):
        return _count_small_cube(inputs)
    _check_reach(inputs, workers)
    stage = workers.run(Cube.of(inputs).stage)
    count, with_idle_input = map(sum, zip(*workers.all(stage), strict=True))
    fewer = count_cube(inputs - 1, workers.quiet) if inputs > 1 else 2
    assert with_idle_input == fewer, "the functions with an idle input do not add up"
    return int(count)


def count_cube_classes(inputs: int, workers: Workers) -> tuple[int, int, int]:
    """Count the threshold functions of the cube, their NPN classes, and the self-dual classes."""
    if inputs <= _MOST_INPUTS_UNCOMPILED:
        _, sizes, self_dual = zip(*threshold_classes(inputs, workers.deadline), strict=True)
        return sum(sizes), len(sizes), sum(self_dual)
    _check_reach(inputs, workers)
    stage = workers.run(partial(Cube.of(inputs).stage, by_classes=True))
    count, classes, self_dual_classes = map(sum, zip(*workers.all(stage), strict=True))
    return count, classes, self_dual_classes


@cache
def _count_small_cube(inputs: int) -> int:
    return sum(size for _, size, _ in threshold_classes(inputs, Deadline()))


def _check_reach(inputs: int, workers: Workers) -> None:
    if inputs > MAX_INPUTS:
        raise OutOfReach(f"one unit is counted on cubes of up to {MAX_INPUTS} inputs, not {inputs}")
    if inputs == MAX_INPUTS and not workers.expects_a_long_run:
        raise OutOfReach(
            "it takes about an hour of one core; try --estimate, and --checkpoint to run it"
        )


@dataclass(frozen=True)
class Cube:
    """The sorted cone in m = n + 1 variables, as the kernels read it.

    Row p of `forms` is point p in the variables u. A chamber meets the facet u_i = 0 when two Chow
    parameters are equal, which is when `gaps[i]` and its positive points' `gap_steps` add up to 0.
    """

    forms: Integers
    implied: Integers
    gaps: Integers
    gap_steps: Integers

    @classmethod
    def of(cls, inputs: int) -> Self:
        m = inputs + 1
        assert _entry_bound(m) < ENTRY_LIMIT, "int16 would not hold the tableau exactly"
        cone = SortedCone.of(m)
        # A point that turns positive adds twice its coordinates to the Chow parameters.
        units = np.array([4] * inputs + [2])
        gaps = -np.diff(cone.settled_sum - cone.points.sum(axis=0), append=0)
        return cls(
            forms=cone.points.cumsum(axis=1),
            implied=implied_bitsets(cone.effects),
            gaps=np.where(gaps % units == 0, gaps // units, _NEVER_CLOSED),
            gap_steps=-2 * np.diff(cone.points, append=0) // units,
        )

    def stage(self, stop: Integers, by_classes: bool = False) -> Stage:
        """Return the whole count as a stage, whose shards give `count` or `count_classes`."""
        shards, m = self.shards(stop), len(self.gaps)
        both_sides = np.stack([-self.forms, self.forms], axis=1).reshape(-1, m)
        sample = partial(self.seconds, shards) if m > 9 else None
        name, run = ("cube classes", self.count_classes) if by_classes else ("cube", self.count)
        return Stage(name, len(shards), partial(run, shards), (both_sides, shards), sample)

    def shards(self, stop: Integers) -> Integers:
        """Return the decisions of each shard. Checkpoints rely on them, so they must not change."""
        return self.split(np.zeros(0, dtype=np.int16), _OPEN_SHARE_OF_A_SHARD, stop)

    def split(self, start: Integers, open_share: float, stop: Integers) -> Integers:
        """Return rows of decisions, padded with -1, that leave at most a share of the points open.

        Each chamber that agrees with `start` agrees with exactly one row.
        """
        most_open = int(len(self.forms) * open_share)
        return split_cone(self.forms, self.implied, start[start >= 0], most_open, stop)

    def count(self, shards: Integers, index: int, stop: Integers) -> list[int]:
        """Count a shard's functions, and those of one input fewer, which meet the facet w_m = 0."""
        m, tally = len(self.gaps), self._tally(shards[index], stop).items()
        return [
            sum(chambers * _orbit_size(facets, m) for facets, chambers in tally),
            sum(
                chambers * _orbit_size(facets, m - 1)
                for facets, chambers in tally
                if facets >> m - 1
            ),
        ]

    def count_classes(self, shards: Integers, index: int, stop: Integers) -> list[int]:
        """Count a shard's functions, NPN classes and self-dual classes.

        A chamber has a class for each run of equal Chow parameters, self-dual if those are 0.
        """
        m, tally = len(self.gaps), self._tally(shards[index], stop).items()
        return [
            sum(chambers * _orbit_size(facets, m) for facets, chambers in tally),
            sum(chambers * (m - (facets % 2 ** (m - 1)).bit_count()) for facets, chambers in tally),
            sum(chambers for facets, chambers in tally if facets >> m - 1),
        ]

    def _tally(self, shard: Integers, stop: Integers) -> dict[int, int]:
        """How many of a shard's chambers meet each mask of the cone's facets."""
        tally = tally_chambers(self.forms, self.gaps, self.gap_steps, shard[shard >= 0], stop)
        return {facets: int(tally[facets]) for facets in tally.nonzero()[0].tolist()}

    def seconds(self, shards: Integers, generator: Random, stop: Integers) -> float:
        """Guess the CPU seconds of all the shards from a random one."""
        start = time.thread_time()
        self.count(shards, generator.randrange(len(shards)), stop)
        return (time.thread_time() - start) * len(shards)


def _entry_bound(m: int) -> int:
    """Bound the tableau's entries by Fischer's and Hadamard's inequalities (docs/spec/cube.md)."""
    if m % 2 == 0 or m < 9:
        squared = max(m, 8) ** m
    else:
        squared = max((m * m - 1) ** (m // 2) * m, 8 * m ** (m - 1))
    return isqrt(squared) >> m - 1


@cache
def _orbit_size(facets: int, m: int) -> int:
    """Return the size of the orbit of a chamber that meets a mask of facets.

    It is fixed by permuting the variables in a run of facets, and by negating those in a last run.
    """
    stabiliser, run = 1, 0
    for i in range(m):
        run += 1
        stabiliser *= run
        if not facets >> i & 1:
            run = 0
    return (factorial(m) << m) // (stabiliser << run)
