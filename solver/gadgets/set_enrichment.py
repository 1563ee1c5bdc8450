"""Enrichment of any set (question 13.2): an injective layer whose image has a large capacity.

A few units tell the points apart, and the others are parallel cuts, whose slabs slicing counts.
Where the image's functions can be counted, hill climbing or a complete search improves on that.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from math import comb
from random import Random

import numpy as np

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError, OutOfReach, plural
from threshcap.models.base.matrices import Bits
from threshcap.models.points import PointSet
from threshcap.models.units import PLAIN, Unit
from threshcap.solver.gadgets.injective_cuts import Cut, Cutter
from threshcap.solver.separability.separate import separate

__all__ = ["Enriched", "enrich_set"]

# Effort is counted in work, not in seconds, so that equal questions get equal answers.
_FUNCTIONS_COUNTED = 10**8
_MOST_COUNTS = 400
_MOST_LISTED, _MOST_CHOICES = 600, 40_000
_GREEDY_EFFORT, _MOST_GREEDY_RUNS = 20_000, 30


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
