"""Enrichment of any set (question 13.2): an injective layer whose image has a large capacity.

A few units tell the points apart, and the others are parallel cuts, whose slabs slicing counts.
Where the image's functions can be counted, hill climbing or a complete search improves on that.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations, count
from math import comb
from random import Random
from typing import NamedTuple

import numpy as np

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError, OutOfReach, plural
from threshcap.models.base.matrices import Bits, Indices, Integers
from threshcap.models.points import PointSet
from threshcap.models.units import PLAIN, Unit
from threshcap.solver.separability.separate import separate
from threshcap.solver.separability.weight_problem import row_heights

__all__ = ["Cut", "Enriched", "enrich_set"]

_DIRECTIONS_TRIED = 12

# Effort is counted in work, not in seconds, so that equal questions get equal answers.
_FUNCTIONS_COUNTED = 10**8
_MOST_COUNTS = 400
_MOST_LISTED, _MOST_CHOICES = 600, 40_000
_GREEDY_EFFORT, _MOST_GREEDY_RUNS = 20_000, 30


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


@dataclass(frozen=True)
class Enriched:
    """The cuts of an injective layer, and a number of `functions` that its image has at least.

    If it `is_exact`, the image has just so many. If it `is_best`, no layer's image has more.
    """

    cuts: Sequence[Cut]
    functions: int
    is_exact: bool = False
    is_best: bool = False
    was_stopped: bool = False


def enrich_set(
    points: PointSet, width: int, rivals: Sequence[Enriched], seed: int, deadline: Deadline
) -> Enriched | None:
    """Return the best layer found for two or more distinct points, or None if none is injective.

    It has at most `width` cuts, and is at least as good as the `rivals`. `Unfinished` is raised
    only while there is no layer yet, and `InputError` if none can exist.
    """
    size = len(points)
    if size > sum(
        comb(width, k) for k in range(min(points.dimension, width, size.bit_length()) + 1)
    ):
        _refuse(size, width)
    search = _EnrichmentSearch(points, width, Random(seed), deadline)
    try:
        search.run(rivals)
    except Unfinished:
        if search.best is None:
            raise
        return replace(search.best, was_stopped=True)
    return search.best


def _refuse(size: int, width: int) -> None:
    raise InputError(f"no layer of {plural(width, 'unit')} tells these {size:,} points apart")


class _EnrichmentSearch:
    def __init__(self, points: PointSet, width: int, random: Random, deadline: Deadline) -> None:
        self._points, self._size, self._width = points, len(points), width
        self._random, self._deadline = random, deadline
        self._cutter = Cutter(points, random, deadline)
        self._most = PLAIN.most_functions(len(points), width)
        self._counts: dict[bytes, int] = {}
        self.best: Enriched | None = None

    def run(self, rivals: Sequence[Enriched]) -> None:
        if self._width >= self._size - 1:
            # The cuts between all neighbours give affinely independent codes.
            self._offer(Enriched(self._cutter.slabs(range(1, self._size)), 2**self._size))
            return
        starts = list(rivals)
        for rival in rivals:
            self._offer(rival)
        if base := self._fewest_separating():
            starts.append(self._with_slabs(base))
            self._offer(starts[-1])
        if self._most <= _FUNCTIONS_COUNTED:
            for start in starts:
                self._count(start.cuts)
            if not self._is_done and not self._try_all():
                self._climb()

    @property
    def _is_done(self) -> bool:
        return self.best is not None and self.best.is_best

    def _offer(self, found: Enriched) -> None:
        if found.functions == self._most:  # Lemma 2.7 allows no more.
            found = replace(found, is_exact=True, is_best=True)
        if self.best is None or found.functions >= self.best.functions:
            self.best = found

    def _fewest_separating(self) -> list[Cut] | None:
        best = self._cutter.coordinates()
        best = best if best and len(best) <= self._width else None
        for _ in range(max(1, min(_MOST_GREEDY_RUNS, _GREEDY_EFFORT // self._size // 10))):
            limit = len(best) - 1 if best else self._width
            if 2**limit < self._size:
                break
            best = self._cutter.separating(limit) or best
        return best

    def _with_slabs(self, base: list[Cut]) -> Enriched:
        """Spend the other units on parallel cuts. The lowest slab is left to `base` to slice."""
        spare, share = self._width - len(base), self._size.bit_length() // 2
        lowest = max(1, min(self._size * share // (spare + share), self._size - spare))
        sizes = [lowest + (self._size - lowest) * k // spare for k in range(spare)]
        cuts = [*base, *(self._cutter.slabs(sizes) if sizes else [])]
        return Enriched(cuts, _by_slicing(cuts[: len(base)], cuts[len(base) :]))

    def _count(self, cuts: Sequence[Cut]) -> None:
        """Offer a layer with the exact count of its image, if it is injective."""
        if functions := self._functions([cut.fires for cut in cuts]):
            self._offer(Enriched(cuts, functions, is_exact=True))

    def _functions(self, columns: Sequence[Bits]) -> int:
        """Count the threshold functions on an image. Return 0 if two points coincide in it."""
        from threshcap.solver.counting.arrangements.chambers import count_chambers
        from threshcap.solver.runtime.workers import Workers

        self._deadline.check()
        image = np.column_stack(columns)
        image = np.unique(image ^ image[0], axis=0)
        if len(image) < self._size:
            return 0
        if (key := image.tobytes()) not in self._counts:
            normals = [[*row, 1] for row in image.astype(int).tolist()]
            try:
                self._counts[key] = count_chambers(normals, Workers(1, self._deadline))
            except OutOfReach:
                self._counts[key] = 0
        return self._counts[key]

    def _try_all(self) -> bool:
        """Try every layer if there are few, up to order and negation, and return whether it did."""
        from threshcap.solver.counting.base.domain import Domain
        from threshcap.solver.counting.neuron.listing import unit_tables

        if PLAIN.most_functions(self._size, self._points.dimension) > _MOST_LISTED:
            return False
        tables = unit_tables(Domain.distinct(self._points), PLAIN, self._deadline)
        halves = sorted(table for table in tables if table and table % 2 == 0)
        columns = [np.array([t >> k & 1 for k in range(self._size)], dtype=bool) for t in halves]
        if comb(len(columns), self._width) > _MOST_CHOICES:
            return False
        for choice in combinations(columns, min(self._width, len(columns))):
            if self._functions(choice) > (self.best.functions if self.best else 0):
                self._count(list(map(self._fitted, choice)))
                if self._is_done:
                    break
        if self.best is None:
            _refuse(self._size, self._width)
        else:
            self.best = replace(self.best, is_best=True)
        return True

    def _fitted(self, fires: Bits) -> Cut:
        unit = separate(self._points.rows, fires, PLAIN, self._deadline)
        assert isinstance(unit, Unit)
        return Cut(unit, fires)

    def _climb(self) -> None:
        """Replace one cut at a time by a random one, and keep each change that loses nothing."""
        counts = len(self._counts) + min(_MOST_COUNTS, _FUNCTIONS_COUNTED // self._most)
        for _ in range(10 * _MOST_COUNTS):
            if self.best is None or self._is_done or len(self._counts) >= counts:
                return
            cuts = list(self.best.cuts)
            place = self._random.randrange(len(cuts)) if len(cuts) == self._width else len(cuts)
            cuts[place : place + 1] = [self._cutter.random_cut()]
            self._count(cuts)


def _by_slicing(base: Sequence[Cut], slabs: Sequence[Cut]) -> int:
    """Return a lower bound on the image's number of functions, by repeated slicing (Lemma 6.8).

    Each step keeps the points at which one unit has one value, and multiplies the bound by one
    more than the number dropped. It uses the `slabs` in turn, then the most even cuts of `base`.
    """
    live, functions = np.ones(len(base[0].fires), dtype=bool), 2
    for cut in reversed(slabs):
        functions *= 1 + int((live & cut.fires).sum())
        live &= ~cut.fires
    rest = np.column_stack([cut.fires[live] for cut in base])
    while len(rest) > 1:
        column = rest[:, abs(2 * rest.sum(axis=0) - len(rest)).argmin()]
        is_kept = column == (2 * column.sum() >= len(rest))
        functions *= 1 + len(rest) - int(is_kept.sum())
        rest = rest[is_kept]
    return functions
