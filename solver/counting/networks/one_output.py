"""The classes of functions of free layers with one output, by the forward or the backward search.

Both see the layers above the first as one *gate*: any Boolean function that they can compute of it.

Two rules leave out most choices and no function. The first unit is taken up to the inputs'
symmetries. And a choice is passed over if a unit can stop firing at one point without changing the
result, since the choice with the fewest firing points gives that result too.
"""

from dataclasses import dataclass
from functools import cache
from math import factorial

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import OutOfReach
from threshcap.models.base.matrices import Bits, Integers
from threshcap.models.units import UnitKind
from threshcap.solver.counting.base.domain import Domain, signed
from threshcap.solver.counting.base.limits import FULL, Limits, is_one_off
from threshcap.solver.counting.base.npn_classes import NpnClasses, sorted_distinct
from threshcap.solver.counting.networks.backward import WIDEST, Coverer, Covers
from threshcap.solver.counting.networks.families import Decide
from threshcap.solver.counting.networks.gates import Gate, essential_gates
from threshcap.solver.counting.networks.small_orbits import MAX_VALUES
from threshcap.solver.counting.neuron.count import count_listable
from threshcap.solver.counting.neuron.listing import UnitTables, unit_classes
from threshcap.solver.runtime.compiling import inlined, interpreted, is_sooner_uncompiled, kernel
from threshcap.solver.runtime.stage import Stage
from threshcap.solver.runtime.workers import Workers

__all__ = ["CoveredClasses", "OneOutputSearch", "composed_classes", "composing_work"]

_SHARDS = 256
_MAX_CLASSES = 2**27
_REPEATS = 8  # How many shards find the same class, at a generous guess.
_CHOICES_PER_PREFIX = 200  # What one choice of all units but the last costs.

Layers = tuple[int, ...]  # The widths after the inputs'.

_MAX_COVERED_POINTS = 23
_WIDEST_DEEP_GATE = 4
_SAMPLE = 200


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


@dataclass(frozen=True)
class CoveredClasses(NpnClasses):
    """Classes that the backward search found, with its `covers` by one hidden layer."""

    covers: Covers


class OneOutputSearch:
    """Searches on at most 64 points. `decide` is asked about the few functions left open."""

    def __init__(
        self, kind: UnitKind, workers: Workers, decide: Decide, limits: Limits = FULL
    ) -> None:
        self._kind, self._workers, self._decide, self._limits = kind, workers, decide, limits
        self._gates = cache(self._essential_gates)
        self._latest: UnitTables | None = None

    def forwards(self, domain: Domain, layers: Layers) -> NpnClasses:
        """Apply each gate to every choice of first-layer units."""
        widest = 2 if domain.symmetric_inputs > WIDEST else _WIDEST_DEEP_GATE
        if domain.size <= MAX_VALUES:  # The classes are then few, so search backwards.
            widest = 2 if is_one_off(self._workers) else 0
        if layers[0] > widest:
            raise OutOfReach("its first layer is too wide to compose")
        units = self._units(domain)
        gates = [gate for width in range(layers[0]) for gate in self._gates(layers[1:], width + 1)]
        if (
            composing_work(len(units.starts), len(units.tables), gates)
            > self._limits.composing_work
        ):
            raise OutOfReach("its first-layer units combine in too many ways")
        return composed_classes(units, gates, self._workers)

    def backwards(self, domain: Domain, layers: Layers) -> CoveredClasses:
        """Seek first-layer units for each class of functions."""
        if domain.size > _MAX_COVERED_POINTS and domain.symmetric_inputs != WIDEST:
            raise OutOfReach("it has too many classes of functions to search")
        is_small = 2**domain.size // domain.symmetries <= self._limits.unsampled_targets
        if not is_small and not self._can_cover(self._units(domain), layers):
            raise OutOfReach("the search for each class of functions would take too long")
        return self._covered(self._units(domain), layers, self._workers)

    def covers(self, domain: Domain, layers: Layers, targets: Integers) -> Covers:
        """The narrowest covers of the targets that the backward search finds within the layers."""
        return self._coverer(self._units(domain), layers).covers(targets, self._workers)

    def _units(self, domain: Domain) -> UnitTables:
        """All the tables of one first-layer unit."""
        if self._latest is None or self._latest.domain is not domain:
            count_listable(domain, self._kind, self._workers, self._limits)
            self._latest = self._listed(domain)
        return self._latest

    def _listed(self, domain: Domain) -> UnitTables:
        deadline = self._workers.deadline
        return UnitTables.of(unit_classes(domain, self._kind, deadline), deadline)

    def _coverer(self, units: UnitTables, layers: Layers) -> Coverer:
        """The backward search for these layers, over as many first-layer units as it can take."""
        is_simple = len(layers) == 2 and self._kind.degree == 1
        widest = min(layers[0], WIDEST if is_simple else _WIDEST_DEEP_GATE)
        return Coverer(units, [self._gates(layers[1:], width + 1) for width in range(widest)])

    def _essential_gates(self, layers: Layers, width: int) -> list[Gate]:
        """The functions, up to symmetry, that `layers` compute from all of `width` units below."""
        cube = Domain.cube(width)
        if len(layers) == 1:
            return essential_gates(unit_classes(cube, self._kind, self._workers.deadline))
        return essential_gates(self._covered(self._listed(cube), layers, self._workers.quiet))

    def _covered(self, units: UnitTables, layers: Layers, workers: Workers) -> CoveredClasses:
        domain = units.domain
        targets = NpnClasses.everything(domain).tables
        found, undecided, searches = self._search(units, layers, targets, workers)
        architecture = Architecture.layered((domain.points.dimension, *layers), self._kind)
        for index in workers.tracked(np.flatnonzero(undecided).tolist()):
            labelled = domain.labelled((int(targets[index]),))
            found[index] = self._decide(architecture, labelled) is not None
        return CoveredClasses(domain, targets[found], searches[0])

    def _can_cover(self, units: UnitTables, layers: Layers) -> bool:
        """Whether the backward search is within its limits, judged from a sample of targets."""
        domain, limits = units.domain, self._limits
        scale = 2**domain.size // domain.symmetries // _SAMPLE
        steps = decisions = 0
        for target in np.random.default_rng(0).integers(2**domain.size, size=(_SAMPLE, 1)):
            _, undecided, searches = self._search(units, layers, target, self._workers.quiet)
            steps += scale * sum(covers.steps for covers in searches)
            decisions += scale * int(undecided[0])
            if steps > limits.covering_steps or decisions > limits.covering_decisions:
                return False
        return True

    def _search(
        self, units: UnitTables, layers: Layers, targets: Integers, workers: Workers
    ) -> tuple[Bits, Bits, list[Covers]]:
        """Return which targets are computed, which are open, and the outcome of each search."""
        found, undecided, searches = np.zeros(len(targets), bool), np.zeros(len(targets), bool), []
        # A single unit is the quickest gate to search, and deeper layers can imitate it.
        for shape in dict.fromkeys([(layers[0], 1), layers]):
            waiting = np.flatnonzero(~found)
            if not len(waiting):
                break
            searches.append(covers := self._coverer(units, shape).covers(targets[waiting], workers))
            found[waiting], undecided[waiting] = covers.widths > 0, covers.least <= layers[0]
        return found, undecided & ~found, searches
