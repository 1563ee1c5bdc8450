"""Forward search: apply each gate to every choice of first-layer units, and collect the classes.

Two rules leave out most choices and no function. The first unit is taken up to the inputs'
symmetries. And a choice is passed over if a unit can stop firing at one point without changing the
result, since the choice with the fewest firing points gives that result too.
"""

from dataclasses import dataclass
from math import factorial

import numpy as np

from threshcap.models.base.errors import OutOfReach
from threshcap.models.base.matrices import Integers
from threshcap.solver.counting.base.domain import signed
from threshcap.solver.counting.base.npn_classes import NpnClasses, sorted_distinct
from threshcap.solver.counting.networks.gates import Gate
from threshcap.solver.counting.neuron.listing import UnitTables
from threshcap.solver.runtime.compiling import inlined, interpreted, is_sooner_uncompiled, kernel
from threshcap.solver.runtime.stage import Stage
from threshcap.solver.runtime.workers import Workers

__all__ = ["composed_classes", "composing_work"]

_SHARDS = 256
_MAX_CLASSES = 2**27
_REPEATS = 8  # How many shards find the same class, at a generous guess.
_CHOICES_PER_PREFIX = 200  # What one choice of all units but the last costs.


def composing_work(classes: int, tables: int, gates: list[Gate]) -> int:
    """Estimate how many choices are tried, given one unit's numbers of classes and tables."""
    return sum(
        classes * tables ** (gate.width - 2) * (tables + _CHOICES_PER_PREFIX)
        // factorial(1 + int(gate.tied.sum()))
        for gate in gates
        if gate.width > 1
    )  # fmt: skip


def composed_classes(units: UnitTables, gates: list[Gate], workers: Workers) -> NpnClasses:
    """The classes of the functions that some gate computes from some of the units' tables."""
    classes, gates = len(units.starts), [gate for gate in gates if gate.width > 1]
    is_small = is_sooner_uncompiled(_compose, composing_work(classes, len(units.tables), gates))
    job = _Job(units, gates, min(_SHARDS, classes), is_small)
    found = _Union(NpnClasses.of(units.domain, units.tables[units.starts]).tables)

    def collect(_: int, tables: Integers) -> None:
        _check_room(len(tables) * job.shards // _REPEATS)  # A forecast, to refuse early.
        found.add(tables)

    basis = units.tables[units.starts], [signed(gate.table) for gate in job.gates]
    workers.each(Stage("composing", job.shards, job.run, basis), collect)
    return NpnClasses(units.domain, found.merged())


def _check_room(classes: int) -> None:
    if classes > _MAX_CLASSES:
        raise OutOfReach(f"its functions fall into more than {_MAX_CLASSES:,} classes")


class _Union:
    """A growing set of tables. New arrays are merged in once they outweigh the old ones."""

    def __init__(self, *parts: Integers) -> None:
        self._parts = [np.zeros(0, dtype=np.int64), *parts]
        self._waiting = 0

    def add(self, tables: Integers) -> None:
        self._parts.append(tables)
        self._waiting += len(tables)
        if self._waiting > min(len(self._parts[0]), _MAX_CLASSES // 4) + 2**20:
            self.merged()

    def merged(self) -> Integers:
        """All the tables so far, sorted and distinct."""
        tables = np.concatenate(self._parts)
        self._parts.clear()
        self._parts, self._waiting = [sorted_distinct(tables)], 0
        _check_room(len(self._parts[0]))
        return self._parts[0]


@dataclass(frozen=True)
class _Job:
    """The search, split into shards by the class of the first unit."""

    units: UnitTables
    gates: list[Gate]
    shards: int
    is_small: bool

    def run(self, shard: int, stop: Integers) -> Integers:
        """The representatives of the classes that this shard finds."""
        units, found = self.units, _Union()
        compose = interpreted(_compose) if self.is_small else _compose
        results = np.empty(len(units.tables) + 2**20, dtype=np.int64)
        for first in units.starts[shard :: self.shards].tolist():
            for gate in self.gates:
                chosen = first * np.cumprod([1, *gate.tied[1:]])
                while chosen[0] == first and not stop[0]:
                    size = compose(
                        units.tables,
                        units.flippable,
                        signed(gate.table),
                        gate.tied,
                        chosen,
                        results,
                    )
                    tables = results[:size] & signed(units.domain.full)
                    found.add(NpnClasses.of(units.domain, tables).tables)
        return found.merged()


@kernel
def _compose(
    tables: Integers,
    flippable: Integers,
    gate: int,
    tied: Integers,
    chosen: Integers,
    results: Integers,
) -> int:
    """Write the gate's table for successive choices of units to `results`. Returns how many.

    `chosen` holds an index into `tables` for each unit, and is advanced in place. The call ends
    when the first unit would change, when `results` may overflow, or after a short time, so that
    the caller can be stopped. Tied units are chosen in increasing order.
    """
    last, size, first = len(chosen) - 1, 0, chosen[0]
    hidden = np.zeros(last, dtype=np.int64)
    for _ in range(1 + 2**26 // (len(tables) + _CHOICES_PER_PREFIX)):
        if chosen[0] != first or size + len(tables) > len(results):
            break
        for k in range(last):
            hidden[k] = tables[chosen[k]]
        if_off, if_on = _evaluate(gate, hidden, 0), _evaluate(gate, hidden, 1 << last)
        # Where the last unit may not be off, or on, as an earlier unit could then drop a point.
        never_off = never_on = 0
        for k in range(last):
            droppable = hidden[k] & flippable[chosen[k]]
            never_off |= droppable & ~(if_off ^ _evaluate(gate, hidden, 1 << k))
            never_on |= droppable & ~(if_on ^ _evaluate(gate, hidden, 1 << k | 1 << last))
        idle = ~(if_off ^ if_on)
        for index in range(chosen[last], len(tables) if never_off & never_on == 0 else 0):
            table = tables[index]
            if table & (never_on | flippable[index] & idle) | ~table & never_off == 0:
                results[size] = table & if_on | ~table & if_off
                size += 1
        k = last - 1
        while k > 0 and chosen[k] == len(tables) - 1:
            k -= 1
        chosen[k] += 1
        for later in range(k + 1, last + 1):
            chosen[later] = chosen[later - 1] * tied[later]
    return size


@inlined
def _evaluate(gate: int, hidden: Integers, negated: int) -> int:
    """The table that the gate computes from the tables `hidden` and a last unit that is off.

    The units in the mask `negated`, which may include the last, are negated first.
    """
    result = 0
    for pattern in range(1 << len(hidden)):
        if gate >> (pattern ^ negated) & 1:
            cell = -1
            for k in range(len(hidden)):
                cell &= hidden[k] if pattern >> k & 1 else ~hidden[k]
            result |= cell
    return result
