"""Chamber enumeration up to symmetry: the threshold functions of n Boolean inputs.

They correspond to the chambers that the planes w.x = 0, for x in {-1, 1}^m, cut in R^m, where
m = n + 1. Signed permutations act on the chambers, and each orbit has exactly one that meets the
cone w_1 >= ... >= w_m >= 0. The kernel finds those; the orbits' sizes are added here.

A *decision* 2*p + s puts point p on side s of the plane: its form, negated if s is 0, is at least
1. Checkpoints name shards by number, so every choice made here is part of their format: the
objective, the ties, which side comes first, and how far a conflict reaches back.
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
from threshcap.models.base.matrices import Bits, Integers
from threshcap.solver.counting.base.limits import is_one_off
from threshcap.solver.counting.neuron.chamber_tree import SortedCone, threshold_classes
from threshcap.solver.counting.neuron.cube_kernel import tally_chambers
from threshcap.solver.counting.neuron.cube_tableau import ENTRY_LIMIT
from threshcap.solver.runtime.compiling import inlined, kernel, popcount, trailing_zeros
from threshcap.solver.runtime.stage import Stage
from threshcap.solver.runtime.workers import Workers

__all__ = ["MAX_INPUTS", "Cube", "count_cube", "count_cube_classes"]

_PIVOTS_BEFORE_BLAND = 30
_FEASIBLE = -2

MAX_INPUTS = 10
_MOST_INPUTS_UNCOMPILED = 6
_OPEN_SHARE_OF_A_SHARD = 0.215
_NEVER_CLOSED = 2**20


def implied_bitsets(effects: Bits) -> Integers:
    """Return, for each decision, the points that it leaves open, in 64-bit words."""
    points = len(effects)
    flags = np.zeros((2 * points, points // 64 * 64 + 64), dtype=bool)
    flags[:, :points] = ~effects[:, :, 0].reshape(2 * points, points)
    return np.packbits(flags, axis=1, bitorder="little").view("<i8").astype(np.int64)


def split_cone(
    forms: Integers, implied: Integers, start: Integers, most_open: int, stop: Integers
) -> Integers:
    """Extend feasible decisions in every way, until at most `most_open` points are open.

    Returns a row of decisions for each way, padded with -1.
    """
    points, m = forms.shape
    # Constraint i < m is u_i >= 0, and constraint m + d is decision d. The last entry is the bound.
    constraints = np.zeros((m + 2 * points, m + 1), dtype=np.int64)
    constraints[:m, :m], constraints[m:, m] = np.eye(m), 1
    constraints[m::2, :m], constraints[m + 1 :: 2, :m] = -forms, forms
    size = _walk(constraints, implied, start, most_open, np.zeros((0, points), np.int16), stop)
    shards = np.full((size, points), -1, dtype=np.int16)
    _walk(constraints, implied, start, most_open, shards, stop)
    return shards[:, : (shards >= 0).any(axis=0).sum()].copy()


@kernel
def _walk(
    constraints: Integers,
    implied: Integers,
    start: Integers,
    most_open: int,
    shards: Integers,
    stop: Integers,
) -> int:
    """Return the number of shards, and write them while there is room.

    A tableau has a row for each variable, one for the objective and one for the pivot row. Its
    columns are the slacks of the `tight` constraints, and then the vertex. Every level decides a
    new point, so one level for each point is enough.
    """
    m, levels = constraints.shape[1] - 1, len(implied) // 2 + 2
    tableaux = np.zeros((levels, m + 2, m + 1), dtype=np.int64)
    denominators = np.ones(levels, dtype=np.int64)
    tight = np.zeros((levels, m), dtype=np.int64)  # i for u_i, and m + k for `path[k]`
    open_points = np.zeros((levels, implied.shape[1]), dtype=np.int64)
    path = np.zeros(levels, dtype=np.int64)
    has_sibling = np.zeros(levels, dtype=np.bool_)
    for i in range(m):
        tableaux[0, i, i], tableaux[0, m, i], tight[0, i] = 1, i + 1, i
    for point in range(levels - 2):
        open_points[0, point >> 6] |= 1 << (point & 63)

    level = found = 0
    queued = start[0] if len(start) else -1
    while not stop[0]:
        decision, is_certain = queued, True
        if queued < 0:
            point, number = _first_and_number(open_points[level])
            if number > most_open:
                # The vertex shows that its own side is feasible, so try the other side.
                height = _express(constraints[m + 2 * point + 1], tableaux[level], m)
                decision, is_certain = 2 * point + (height < 0), False
            else:
                for k in range(level if found < len(shards) else 0):
                    shards[found, k] = path[k]
                found += 1
        if decision < 0:
            level -= 1
            while level >= 0 and not has_sibling[level]:
                level -= 1
            if level < 0:
                break
            decision = path[level] ^ 1
        path[level], has_sibling[level] = decision, not is_certain
        _narrow(open_points[level], implied[decision], open_points[level + 1])
        blame = _reoptimise(constraints, path, tableaux, denominators, tight, level)
        if blame == _FEASIBLE:
            level += 1
        else:
            assert not is_certain, "a branch that is known to be feasible was found infeasible"
            # The other side is forced from the last decision in the conflict onwards.
            for above in range(blame + 1, level + 1):
                _narrow(open_points[above], implied[decision ^ 1], open_points[above])
        queued = start[level] if level < len(start) else -1
    return found


@inlined
def _first_and_number(words: Integers) -> tuple[int, int]:
    """Return the first member of a bitset, or -1, and the number of its members."""
    first, number = -1, 0
    for k in range(len(words) - 1, -1, -1):
        if words[k]:
            first, number = 64 * k + trailing_zeros(words[k]), number + popcount(words[k])
    return first, number


@inlined
def _narrow(words: Integers, allowed: Integers, result: Integers) -> None:
    for k in range(len(words)):
        result[k] = words[k] & allowed[k]


@inlined
def _express(constraint: Integers, tableau: Integers, column: int) -> int:
    """Return a constraint's left side along one column of the tableau."""
    total = 0
    for i in range(len(constraint) - 1):
        total += constraint[i] * tableau[i, column]
    return total


@inlined
def _reoptimise(
    constraints: Integers,
    path: Integers,
    tableaux: Integers,
    denominators: Integers,
    all_tight: Integers,
    level: int,
) -> int:
    """Add `path[level]` to this level's tableau, to make that of the next level.

    Returns _FEASIBLE, or else the last earlier level whose decision is in the conflict, or -1.
    """
    m, tableau, tight = all_tight.shape[1], tableaux[level + 1], all_tight[level + 1]
    for i in range(m + 1):
        for j in range(m + 1):
            tableau[i, j] = tableaux[level, i, j]
    for j in range(m):
        tight[j] = all_tight[level, j]
    denominator, pivots, row = denominators[level], 0, tableau[m + 1]
    while True:
        violated, least = -1, 0
        for k in range(m + level + 1):
            constraint = constraints[k if k < m else m + path[k - m]]
            slack = _express(constraint, tableau, m) - constraint[m] * denominator
            if slack < least and (violated < 0 or pivots <= _PIVOTS_BEFORE_BLAND):
                violated, least = k, slack
        if violated < 0:
            denominators[level + 1] = denominator
            return _FEASIBLE
        constraint = constraints[violated if violated < m else m + path[violated - m]]
        for j in range(m):
            row[j] = _express(constraint, tableau, j)
        row[m] = least
        column = _ratio_test(row, tableau[m], tight)
        if column < 0:
            blame = violated if violated < m + level else 0
            for j in range(m):
                if row[j] != 0 and tight[j] < m + level:
                    blame = max(blame, tight[j])
            return max(blame - m, -1)
        # Bareiss's step. The entries are small minors, far below 2**31.
        for i in range(m + 1):
            for j in range(m + 1):
                if j != column:
                    product = tableau[i, j] * row[column] - tableau[i, column] * row[j]
                    tableau[i, j] = product // denominator
        tight[column], denominator, pivots = violated, row[column], pivots + 1


@inlined
def _ratio_test(row: Integers, costs: Integers, tight: Integers) -> int:
    """Return the column that keeps the costs nonnegative; on a tie, the earliest constraint's."""
    best = -1
    for j in range(len(tight)):
        if row[j] > 0 and (
            best < 0 or (costs[j] * row[best], tight[j]) < (costs[best] * row[j], tight[best])
        ):
            best = j
    return best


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
