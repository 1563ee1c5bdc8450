"""Threshold units that tell the points of a set apart, found greedily."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import count
from random import Random
from typing import NamedTuple

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, Indices, Integers
from threshcap.models.points import PointSet
from threshcap.models.units import Unit
from threshcap.solver.separability.weight_problem import row_heights

__all__ = ["Cut", "Cutter"]

_DIRECTIONS_TRIED = 12


class Cut(NamedTuple):
    """A unit, and where it fires."""

    unit: Unit
    fires: Bits


class _Sweep(NamedTuple):
    """The points in order of height along `weights`. `gaps[k]` is whether k + 1 can lie below."""

    weights: Sequence[int]
    order: Indices
    heights: Integers
    scale: int
    gaps: Bits

    def cut(self, below: int) -> Cut:
        """Return the unit that fires on all but this many of the lowest points."""
        threshold = Fraction(self.heights[below]) / self.scale
        weights = tuple(weight * threshold.denominator for weight in self.weights)
        fires = np.zeros(len(self.order), dtype=bool)
        fires[self.order[below:]] = True
        return Cut(Unit(weights, -int(threshold.numerator)), fires)


class Cutter:
    """Makes cuts of two or more distinct points, in exact arithmetic."""

    def __init__(self, points: PointSet, random: Random, deadline: Deadline) -> None:
        self._rows, self._random, self._deadline = points.rows, random, deadline
        sample = list(map(points.point, random.sample(range(len(points)), min(len(points), 50))))
        spans = [max(column) - min(column) for column in zip(*sample, strict=True)]
        widest = max(spans)
        # Random directions weigh a narrow coordinate as much as a wide one.
        self._stretch = [int(widest / span) if span else 1 for span in spans]

    def _sweep(self, weights: Sequence[int]) -> _Sweep:
        self._deadline.check()
        heights, scale = row_heights(self._rows, weights, self._deadline)
        order = np.argsort(heights, kind="stable")
        heights = heights[order]
        gaps = np.asarray(heights[1:] > heights[:-1], dtype=bool)
        return _Sweep(weights, order, heights.astype(object), scale, gaps)

    def _direction(self, reach: int) -> list[int]:
        return [stretch * self._random.randint(-reach, reach) for stretch in self._stretch]

    def _axis(self, column: int) -> list[int]:
        return [int(k == column) for k in range(len(self._stretch))]

    def random_cut(self) -> Cut:
        while not (
            sweep := self._sweep(self._direction(self._random.choice((1, 3, 9))))
        ).gaps.any():
            pass
        return sweep.cut(1 + int(self._random.choice(np.flatnonzero(sweep.gaps).tolist())))

    def slabs(self, sizes: Sequence[int]) -> list[Cut]:
        """Return parallel cuts with these numbers of points below them."""
        sweeps = (self._sweep(self._direction(2 << attempt // 2)) for attempt in count())
        sweep = next(sweep for sweep in sweeps if sweep.gaps[np.array(sizes, dtype=int) - 1].all())
        return list(map(sweep.cut, sizes))

    def coordinates(self) -> list[Cut] | None:
        """Return a cut for each coordinate that varies, or None if one has over two values."""
        cuts = []
        for column in range(len(self._stretch)):
            sweep = self._sweep(self._axis(column))
            if sweep.gaps.sum() > 1:
                return None
            cuts += [sweep.cut(1 + int(gap)) for gap in np.flatnonzero(sweep.gaps)]
        return cuts

    def separating(self, limit: int) -> list[Cut] | None:
        """Add the cut that parts the most pairs until all are parted, or give up at `limit`."""
        cells = np.zeros(len(self._rows), dtype=np.intp)
        cuts: list[Cut] = []
        while (sizes := np.bincount(cells)).max() > 1:
            if len(cuts) == limit:
                return None
            options = (
                self._best_cut(direction, cells, sizes)
                for direction in self._directions(cells, sizes)
            )
            cuts.append(max(filter(None, options), key=lambda option: option[0])[1])
            cells = np.unique(2 * cells + cuts[-1].fires, return_inverse=True)[1]
        return cuts

    def _directions(self, cells: Indices, sizes: Indices) -> list[list[int]]:
        """Return some axes, some random directions, and one that is sure to part a pair."""
        inputs, random = len(self._stretch), self._random
        pair = random.sample(np.flatnonzero(cells == sizes.argmax()).tolist(), 2)
        (*p, p_scale), (*q, q_scale) = self._rows[pair].tolist()
        differing = next(k for k in range(inputs) if p[k] * q_scale != q[k] * p_scale)
        axes = {differing, *random.sample(range(inputs), min(inputs, _DIRECTIONS_TRIED))}
        slanted = [self._direction(9) for _ in range(_DIRECTIONS_TRIED if inputs > 1 else 0)]
        return [*map(self._axis, sorted(axes)), *slanted]

    def _best_cut(
        self, weights: Sequence[int], cells: Indices, sizes: Indices
    ) -> tuple[int, Cut] | None:
        """Return the most pairs of one cell that a cut in this direction parts, and that cut."""
        sweep = self._sweep(weights)
        if not sweep.gaps.any():
            return None
        passed = cells[sweep.order]
        earlier = np.empty_like(passed)
        starts = np.repeat(np.cumsum(sizes) - sizes, sizes)
        earlier[np.argsort(passed, kind="stable")] = np.arange(len(passed)) - starts
        parted = np.where(sweep.gaps, np.cumsum(sizes[passed] - 2 * earlier - 1)[:-1], -1)
        return int(parted.max()), sweep.cut(1 + int(parted.argmax()))
