"""Backward search: for each target table, the fewest first-layer units that compute it.

A *cover* of a target is a gate and a table for each of its units, which together give the target.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Integers
from threshcap.models.composition import padded
from threshcap.models.network import Network
from threshcap.models.points import PointSet
from threshcap.models.units import PLAIN, Unit
from threshcap.solver.counting.base.domain import Domain, signed, table_of
from threshcap.solver.counting.networks.backward_kernel import GAVE_UP, REFUTED, cover
from threshcap.solver.counting.networks.families import Decide
from threshcap.solver.counting.networks.gates import Gate
from threshcap.solver.counting.neuron.listing import UnitTables, fit_unit
from threshcap.solver.runtime.compiling import interpreted, is_sooner_uncompiled
from threshcap.solver.runtime.stage import Stage
from threshcap.solver.runtime.workers import Workers

__all__ = ["WIDEST", "Assembler", "Coverer", "Covers"]

WIDEST = 5  # A set of cells must fit in a word.
_STEPS_PER_GATE = 2 * 10**7
_INTERPRETED_STEPS_PER_GATE = 10**5
_TARGETS_PER_SHARD = 1024


@dataclass(frozen=True)
class Covers:
    """The outcome of the search, with an entry or a row for each of the `targets`.

    `widths` is the number of units in the cover found, or 0 if none was. `least` is a proved lower
    bound on that number. A row of `tables` is the gate's table, and then the tables of its units.
    """

    targets: Integers
    widths: Integers
    least: Integers
    tables: Integers
    steps: int

    def settle(self, domain: Domain, workers: Workers, decide: Decide) -> None:
        """Where the search under plain gates gave up, find the narrowest cover by `decide`."""
        ends = np.where(self.widths, self.widths, self.tables.shape[1])
        for index in workers.tracked(np.flatnonzero(self.least < ends).tolist()):
            labelled = domain.labelled((int(self.targets[index]),))
            for width in range(self.least[index], ends[index]):
                shape = Architecture.layered((domain.points.dimension, width, 1))
                if network := decide(shape, labelled):
                    gate = network.units[-1].fires(PointSet.cube(width).rows)
                    hidden = network.activations(domain.points).T[:-1]
                    self.tables[index, : 1 + width] = list(map(table_of, [gate, *hidden]))
                    self.widths[index] = width
                    break
                self.least[index] += 1


class Coverer:
    """Searches for the narrowest cover of each target.

    `gates[w - 1]` holds a gate of each class that depends on all of w units.
    """

    def __init__(self, units: UnitTables, gates: list[list[Gate]]) -> None:
        self._units = units
        # A target is one table and not its class, so the gates' negations count too.
        self._gates = [
            [*dict.fromkeys(both for gate in alike for both in (gate, gate.dual()))]
            for alike in gates
        ]

    def covers(self, targets: Integers, workers: Workers) -> Covers:
        """Search for covers of all the targets, in shards."""
        tables = [gate.table for gates in self._gates for gate in gates]
        basis = targets, self._units.tables[self._units.starts], tables, _STEPS_PER_GATE
        shards = -(-len(targets) // _TARGETS_PER_SHARD)
        parts = workers.all(Stage("covering", shards, partial(self._cover, targets), basis))
        rows = np.concatenate([part[1:] for part in parts]).reshape(len(targets), -1)
        steps = sum(int(part[0]) for part in parts)
        return Covers(targets, rows[:, 0], rows[:, 1], rows[:, 2:], steps)

    def _cover(self, targets: Integers, shard: int, stop: Integers) -> Integers:
        """Run one shard. Returns its steps, then each target's width, least width and tables."""
        targets = targets[shard * _TARGETS_PER_SHARD : (shard + 1) * _TARGETS_PER_SHARD]
        rows = np.zeros((len(targets), 3 + len(self._gates)), dtype=np.int64)
        widths, least, tables, steps = rows[:, 0], rows[:, 1], rows[:, 2:], 0
        least += 1
        for width, gates in enumerate(self._gates, 1):
            waiting = np.flatnonzero(widths == 0)
            outcomes = np.full((len(waiting), 1 + width), REFUTED)
            if gates and len(waiting):
                steps += self._search(gates, targets[waiting], outcomes, stop)
            found = outcomes[:, 0] >= 0
            least[waiting] += (least[waiting] == width) & (outcomes[:, 0] == REFUTED)
            outcomes[found, 0] = np.array([gate.table for gate in gates])[outcomes[found, 0]]
            widths[waiting[found]], tables[waiting[found], : 1 + width] = width, outcomes[found]
        return np.append(steps, rows)

    def _search(
        self, gates: list[Gate], targets: Integers, outcomes: Integers, stop: Integers
    ) -> int:
        """Run `cover`, in plain Python for as many targets as prove easy. Returns the steps."""
        units, steps = self._units, 0
        work = len(targets) * len(units.tables) // 2
        brief = min(_STEPS_PER_GATE, _INTERPRETED_STEPS_PER_GATE)

        def run(search: Callable[..., int], rows: slice, budget: int) -> int:
            question = targets[rows], units.domain.full, budget, outcomes[rows]
            return search(units.tables, units.flippable, *_described(tuple(gates)), *question, stop)

        for row in range(len(targets)):
            if is_sooner_uncompiled(cover, work):
                work = run(interpreted(cover), slice(row, row + 1), brief)
                if outcomes[row, 0] != GAVE_UP:
                    steps += work
                    continue
            return steps + run(cover, slice(row, None), _STEPS_PER_GATE)
        return steps


@cache
def _described(gates: tuple[Gate, ...]) -> tuple[Integers, Integers, Integers]:
    """Gates of one width as the arrays `forbidden`, `tied` and `increasing` of `cover`."""
    width = gates[0].width
    forbidden = np.zeros((len(gates), width, width, 2), dtype=np.int64)
    for index, depth, unit, value in np.ndindex(forbidden.shape):
        if unit >= depth:
            rest = gates[index].values.take(value, axis=unit).T.reshape(-1, 2**depth)
            # Against a target of 0 the gate is stuck at 1, or the other way round.
            stuck = np.column_stack([rest.all(axis=0), ~rest.any(axis=0)])
            cells = sum(1 << cell for cell in np.flatnonzero(stuck).tolist())
            forbidden[index, depth, unit, value] = signed(cells)
    increasing = [[-1 not in gate.slopes(unit) for unit in range(width)] for gate in gates]
    return forbidden, np.array([gate.tied for gate in gates]), np.array(increasing, dtype=np.int64)


class Assembler:
    """Builds networks of plain units from covers.

    Covers share most of their units and gates, so each of those is fitted once.
    """

    def __init__(self, domain: Domain, decide: Decide, deadline: Deadline) -> None:
        self._domain = domain
        self._decide = decide
        self._deadline = deadline
        self._unit = cache(self._fit_unit)
        self._gate = cache(self._fit_gate)

    def network(self, layers: Sequence[int], gate: int, hidden: Sequence[int]) -> Network:
        """A network with these layers that applies the table `gate` to the tables `hidden`."""
        above = self._gate((len(hidden), *layers[1:]), gate)
        widths = (self._domain.points.dimension, *layers)
        return padded([list(map(self._unit, hidden)), *above.layers], widths)

    def _fit_unit(self, table: int) -> Unit:
        unit = fit_unit(self._domain.points, self._domain.values(table), PLAIN, self._deadline)
        assert unit is not None, "a listed table is no threshold function"
        return unit

    def _fit_gate(self, widths: tuple[int, ...], table: int) -> Network:
        labelled = Domain.cube(widths[0]).labelled((table,))
        network = self._decide(Architecture.layered(widths), labelled)
        assert network is not None, "a listed gate is not realizable"
        return network
