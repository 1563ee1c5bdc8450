"""Backward search: for each target table, the fewest first-layer units that compute it.

A *cover* of a target is a top and a table for each of its units, which together give the target.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from threshcap.models.base.matrices import Integers
from threshcap.solver.counting.base.domain import signed
from threshcap.solver.counting.networks.backward_kernel import REFUTED, cover
from threshcap.solver.counting.networks.upper_layers import Top
from threshcap.solver.counting.neuron.listing import UnitTables
from threshcap.solver.runtime.stage import Stage
from threshcap.solver.runtime.workers import Workers

__all__ = ["WIDEST", "Coverer", "Covers"]

WIDEST = 5  # A set of cells must fit in a word.
_STEPS_PER_TOP = 2 * 10**7
_TARGETS_PER_SHARD = 1024


@dataclass(frozen=True)
class Covers:
    """The outcome of the search, with an entry or a row for each target.

    `widths` is the number of units in the cover found, or 0 if none was. `least` is a proved lower
    bound on that number. A row of `tables` is the top's table, and then the tables of its units.
    """

    widths: Integers
    least: Integers
    tables: Integers
    steps: int


class Coverer:
    """Searches for the narrowest cover of each target.

    `tops[w - 1]` holds a top of each class that depends on all of w units.
    """

    def __init__(self, units: UnitTables, tops: list[list[Top]]) -> None:
        self._units = units
        # A target is one table and not its class, so the tops' negations count too.
        self._tops = [[*dict.fromkeys(t for top in own for t in (top, top.dual()))] for own in tops]
        self._described = [_described(own) if own else None for own in self._tops]

    def covers(self, targets: Integers, workers: Workers) -> Covers:
        """Search for covers of all the targets, in shards."""
        tables = [top.table for tops in self._tops for top in tops]
        basis = targets, self._units.tables[self._units.starts], tables, _STEPS_PER_TOP
        shards = -(-len(targets) // _TARGETS_PER_SHARD)
        parts = workers.all(Stage("covering", shards, partial(self._cover, targets), basis))
        rows = np.concatenate([part[1:] for part in parts]).reshape(len(targets), -1)
        return Covers(rows[:, 0], rows[:, 1], rows[:, 2:], sum(int(part[0]) for part in parts))

    def _cover(self, targets: Integers, shard: int, stop: Integers) -> Integers:
        """Run one shard. Returns its steps, then each target's width, least width and tables."""
        targets = targets[shard * _TARGETS_PER_SHARD : (shard + 1) * _TARGETS_PER_SHARD]
        units, rows = self._units, np.zeros((len(targets), 3 + len(self._tops)), dtype=np.int64)
        widths, least, tables, steps = rows[:, 0], rows[:, 1], rows[:, 2:], 0
        least += 1
        for width, (tops, described) in enumerate(zip(self._tops, self._described, strict=True), 1):
            waiting = np.flatnonzero(widths == 0)
            outcomes = np.full((len(waiting), 1 + width), REFUTED)
            if described and len(waiting):
                question = targets[waiting], units.domain.full, _STEPS_PER_TOP
                steps += cover(units.tables, units.flippable, *described, *question, outcomes, stop)
            found = outcomes[:, 0] >= 0
            least[waiting] += (least[waiting] == width) & (outcomes[:, 0] == REFUTED)
            outcomes[found, 0] = np.array([top.table for top in tops])[outcomes[found, 0]]
            widths[waiting[found]], tables[waiting[found], : 1 + width] = width, outcomes[found]
        return np.append(steps, rows)


def _described(tops: list[Top]) -> tuple[Integers, Integers, Integers]:
    """Tops of one width as the arrays `forbidden`, `tied` and `increasing` of `cover`."""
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
