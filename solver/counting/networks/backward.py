"""Backward search: for each target table, the fewest first-layer units that compute it.

A *cover* of a target is a gate and a table for each of its units, which together give the target.

Each choice of a unit filters the candidates for all later units. Where the gate is increasing in a
unit, a table is no candidate if changing it at one point gives a unit's table that is nearer to the
target: the nearer one serves too.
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
from threshcap.solver.counting.networks.families import Decide
from threshcap.solver.counting.networks.gates import Gate
from threshcap.solver.counting.neuron.listing import UnitTables, fit_unit
from threshcap.solver.runtime.compiling import (
    inlined,
    interpreted,
    is_sooner_uncompiled,
    kernel,
    popcount,
    trailing_zeros,
)
from threshcap.solver.runtime.stage import Stage
from threshcap.solver.runtime.workers import Workers

__all__ = ["WIDEST", "Assembler", "Coverer", "Covers", "cover"]

REFUTED, GAVE_UP = -1, -2
_FOUND = 0

WIDEST = 5  # A set of cells must fit in a word.
_STEPS_PER_GATE = 2 * 10**7
_INTERPRETED_STEPS_PER_GATE = 10**5
_TARGETS_PER_SHARD = 1024


@kernel
def cover(
    tables: Integers,
    flippable: Integers,
    forbidden: Integers,
    tied: Integers,
    increasing: Integers,
    targets: Integers,
    full: int,
    budget: int,
    outcomes: Integers,
    stop: Integers,
) -> int:
    """Try the gates, all of one width, on each target. Returns the number of steps taken.

    A row of `outcomes` becomes the gate's index and its units' tables, or begins with REFUTED, or
    with GAVE_UP if a gate took more than `budget` steps. `forbidden[gate, depth, unit, value]` is a
    set of cells on which the unit cannot have that value. Bit 0 of a cell's number is the target's
    value there, and its higher bits are those of the `depth` units chosen so far.
    """
    width = tied.shape[1]
    # Level 0 holds all tables and the nearest ones; level 1 + d, each unit's candidates at depth d.
    lists = np.empty((width + 1, max(2, width), len(tables) + 1), dtype=np.int64)
    sizes = np.zeros((width + 1, max(2, width)), dtype=np.int64)
    cells = np.zeros((width, 1 << width), dtype=np.int64)
    places, steps = np.zeros(width, dtype=np.int64), np.zeros(1, dtype=np.int64)
    for index in range(len(tables)):
        lists[0, 0, index] = tables[index]
    sizes[0, 0] = len(tables)
    short_tables, short_flippable = tables.astype(np.uint32), flippable.astype(np.uint32)
    places_by_errors = np.zeros(34, dtype=np.int64)
    flags = np.zeros(len(tables) // 8 + 1, dtype=np.int64)
    for row in range(len(targets)):
        cells[0, 0], cells[0, 1] = targets[row] ^ full, targets[row]
        sizes[0, 1] = _nearest(short_tables, short_flippable, targets[row], flags, lists[1, 0])
        _sort_by_errors(lists[1, 0, : sizes[0, 1]], targets[row], places_by_errors, lists[0, 1])
        steps[0] += len(tables) // 4
        outcomes[row, 0] = REFUTED
        for gate in range(len(tied)):
            if stop[0]:
                return 0
            limit = steps[0] + budget
            outcome = _search(
                forbidden[gate],
                tied[gate],
                increasing[gate],
                lists,
                sizes,
                cells,
                places,
                steps,
                limit,
            )
            if outcome == _FOUND:
                outcomes[row, 0] = gate
                for unit in range(width):
                    outcomes[row, 1 + unit] = lists[1 + unit, unit, places[unit]]
                break
            outcomes[row, 0] = min(outcomes[row, 0], outcome)
    return int(steps[0])


@inlined
def _nearest(
    tables: Integers, flippable: Integers, target: int, flags: Integers, found: Integers
) -> int:
    """Write to `found` the tables that no change at one point brings nearer to the target.

    Returns how many. It takes two passes, so that the first vectorises.
    """
    each, short, kept = flags.view(np.uint8), np.uint32(target), 0
    for index in range(len(tables)):
        each[index] = np.uint32((tables[index] ^ short) & flippable[index]) == 0
    for word in range(len(flags)):
        hits = flags[word]
        while hits:
            found[kept] = tables[8 * word + trailing_zeros(hits) // 8]
            hits, kept = hits & hits - 1, kept + 1
    return kept


@inlined
def _sort_by_errors(tables: Integers, target: int, places: Integers, result: Integers) -> None:
    """Write the tables to `result`, those that differ least from the target first.

    Covers mostly begin with such a table. This is a counting sort, with `places` as its counters.
    """
    places[:] = 0
    for table in tables:
        places[popcount(table ^ target) + 1] += 1
    for errors in range(1, len(places)):
        places[errors] += places[errors - 1]
    for table in tables:
        errors = popcount(table ^ target)
        result[places[errors]] = table
        places[errors] += 1


@inlined
def _search(
    forbidden: Integers,
    tied: Integers,
    increasing: Integers,
    lists: Integers,
    sizes: Integers,
    cells: Integers,
    places: Integers,
    steps: Integers,
    limit: int,
) -> int:
    """Search for one gate's units. Returns _FOUND, REFUTED, or GAVE_UP after `limit` steps.

    On success, `places[unit]` is each unit's index in its list of candidates.
    """
    depth = 0
    while steps[0] < limit:
        if _narrow(forbidden, tied, increasing, lists, sizes, cells, places, steps, depth):
            places[depth] = 0
            if depth == len(tied) - 1:
                return _FOUND
        else:
            depth -= 1
            while depth >= 0 and places[depth] == sizes[1 + depth, depth] - 1:
                depth -= 1
            if depth < 0:
                return REFUTED
            places[depth] += 1
        table = lists[1 + depth, depth, places[depth]]
        for cell in range(2 << depth):
            cells[depth + 1, cell] = cells[depth, cell] & ~table
            cells[depth + 1, cell + (2 << depth)] = cells[depth, cell] & table
        depth += 1
    return GAVE_UP


@inlined
def _narrow(
    forbidden: Integers,
    tied: Integers,
    increasing: Integers,
    lists: Integers,
    sizes: Integers,
    cells: Integers,
    places: Integers,
    steps: Integers,
    depth: int,
) -> bool:
    """Filter the candidates of the units from `depth` on. Returns False if one has none left.

    A run of tied units shares the list of its first, and takes its tables in increasing order.
    """
    for unit in range(depth, len(tied)):
        if unit > depth and tied[unit]:
            continue
        source, start = unit, 0
        if depth == 0:
            source = increasing[unit]
        elif tied[unit]:
            source, start = depth - 1, places[depth - 1]
        never_off = _points_in(forbidden[depth, unit, 0], cells, depth)
        constrained = never_off | _points_in(forbidden[depth, unit, 1], cells, depth)
        kept = 0
        for index in range(start, sizes[depth, source]):
            table = lists[1 + depth, unit, kept] = lists[depth, source, index]
            kept += table & constrained == never_off
        steps[0] += 20 + sizes[depth, source] - start
        sizes[1 + depth, unit] = kept
        if kept == 0:
            return False
    return True


@inlined
def _points_in(numbers: int, cells: Integers, depth: int) -> int:
    """The union of the cells whose numbers are the set bits of `numbers`."""
    points = 0
    while numbers:
        points |= cells[depth, trailing_zeros(numbers)]
        numbers &= numbers - 1
    return points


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
