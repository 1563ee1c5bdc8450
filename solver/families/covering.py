"""Backwards: for each target table, the fewest first-layer units under which some top gives it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from threshcap.models.matrices import Integers
from threshcap.solver.counting.shards import Workers
from threshcap.solver.families.covering_kernel import GAVE_UP, cover
from threshcap.solver.families.domain import signed
from threshcap.solver.families.tops import Top
from threshcap.solver.families.unit_tables import UnitTables

__all__ = ["WIDEST", "Coverer", "Covers"]

WIDEST = 5  # A set of cells must fit in a word.
_STEPS_PER_TOP = 2 * 10**7
_TARGETS_PER_SHARD = 2048


@dataclass(frozen=True)
class Covers:
    """For each target: `widths` is 0 if no cover was found, and none is narrower than `least`.

    A row of `tables` is the top's table, and then the tables of its units.
    """

    widths: Integers
    least: Integers
    tables: Integers
    steps: int


@dataclass(frozen=True)
class Coverer:
    """`tops(width)` gives one for each class that depends on all its units."""

    units: UnitTables
    tops: Callable[[int], list[Top]]
    widest: int

    def covers(self, targets: Integers, workers: Workers) -> Covers:
        widths, least = np.zeros_like(targets), np.ones_like(targets)
        tables, steps = np.zeros((len(targets), 1 + self.widest), dtype=np.int64), 0
        for width in range(1, self.widest + 1):
            waiting = np.flatnonzero(widths == 0)
            tops = list(self._signed_tops(width)) if len(waiting) else []
            outcomes = np.zeros((len(waiting), 1 + width), dtype=np.int64) - 1
            if tops:
                starts = range(0, len(waiting), _TARGETS_PER_SHARD)
                work = partial(_cover, self.units, *_described(tops), targets[waiting])
                parts = workers.all(work, starts)
                outcomes = np.concatenate([part[1:].reshape(-1, 1 + width) for part in parts])
                steps += sum(int(part[0]) for part in parts)
            found = outcomes[:, 0] >= 0
            least[waiting] += (least[waiting] == width) & ~found & (outcomes[:, 0] != GAVE_UP)
            outcomes[found, 0] = np.array([top.table for top in tops])[outcomes[found, 0]]
            widths[waiting[found]], tables[waiting[found], : 1 + width] = width, outcomes[found]
        return Covers(widths, least, tables, steps)

    def _signed_tops(self, width: int) -> Iterator[Top]:
        """A target is one table and not its class, so the tops' negations count too."""
        for top in self.tops(width):
            yield from dict.fromkeys([top, top.dual()])


def _described(tops: list[Top]) -> tuple[Integers, Integers, Integers]:
    width = tops[0].width
    forbidden = np.zeros((len(tops), width, width, 2), dtype=np.int64)
    for index, depth, unit, value in np.ndindex(forbidden.shape):
        if unit >= depth:
            rest = tops[index].values.take(value, axis=unit).T.reshape(-1, 2**depth)
            # Against a target of 0 the top is stuck at 1, or the other way round.
            stuck = np.column_stack([rest.all(axis=0), ~rest.any(axis=0)])
            cells = sum(1 << cell for cell in np.flatnonzero(stuck).tolist())
            forbidden[index, depth, unit, value] = signed(cells)
    increasing = [[-1 not in top.slopes(unit) for unit in range(width)] for top in tops]
    return forbidden, np.array([top.tied for top in tops]), np.array(increasing, dtype=np.int64)


def _cover(
    units: UnitTables,
    forbidden: Integers,
    tied: Integers,
    increasing: Integers,
    targets: Integers,
    start: int,
    stop: Integers,
) -> Integers:
    """The number of steps, and then the outcomes of one shard."""
    targets = targets[start : start + _TARGETS_PER_SHARD]
    outcomes = np.zeros((len(targets), 1 + tied.shape[1]), dtype=np.int64)
    tables = units.tables, units.flippable, forbidden, tied, increasing
    steps = cover(*tables, targets, units.domain.full, _STEPS_PER_TOP, outcomes, stop)
    return np.append(steps, outcomes)
