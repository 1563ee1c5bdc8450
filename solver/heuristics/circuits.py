"""Circuits of threshold gates that need no search: a Shannon expansion, and a sum of products."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, Indices
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import Unit, UnitKind, UnitSpec
from threshcap.solver.heuristics.covers import prime_cover
from threshcap.solver.runtime.time_slices import Search
from threshcap.solver.separability.separate import separate

__all__ = ["shannon_circuit", "sum_of_products", "without_idle_parts"]

_MAX_VALUES = 20_000_000  # Gates times rows, which the checker has to evaluate.
_MAX_GATES = 5000


class _TooLarge(Exception):
    """The circuit has outgrown what can be checked."""


def shannon_circuit(data: LabelledPoints, kind: UnitKind, deadline: Deadline) -> Search[Network]:
    """Split on one input after another, reusing gates, as a decision diagram does.

    The points are distinct and 0/1, and the weights must include 1 and -1.
    """
    circuit = _Circuit(data, kind, deadline)
    try:
        for output in range(data.outputs):
            rows, wanted = data.labelled_rows(output), data.labels[:, output] == 1
            node = yield from _expand(circuit, rows, wanted, data.points.dimension)
            circuit.add_output([] if node is None else [node], rows, wanted)
    except _TooLarge:
        return None
    return circuit.network()


def _expand(
    circuit: "_Circuit", rows: Indices, wanted: Bits, inputs: int
) -> Generator[None, None, int | None]:
    """A node that has the `wanted` values on the rows, or their negation; None for a constant.

    The rows differ only in the first `inputs` inputs.
    """
    yield
    if wanted[rows].all() or not wanted[rows].any():
        return None
    node = circuit.matching(rows, wanted)
    if node is None and inputs <= circuit.widest_try:
        node = circuit.gate(range(inputs), rows, wanted)
    if node is not None:
        return node
    last = inputs - 1
    is_on = circuit.values[last]
    low = yield from _expand(circuit, rows[~is_on[rows]], wanted, last)
    high = yield from _expand(circuit, rows[is_on[rows]], wanted, last)
    node = circuit.gate([last, low, high], rows, wanted)
    if node is None:
        upper = circuit.gate([last, high], rows, wanted & is_on)
        node = circuit.gate([last, low, upper], rows, wanted)
        if node is None:
            lower = circuit.gate([last, low], rows, wanted & ~is_on)
            node = circuit.gate([lower, upper], rows, wanted)
    assert node is not None, "an OR of two gates is a gate"
    return node


def sum_of_products(data: LabelledPoints, kind: UnitKind, deadline: Deadline) -> Search[Network]:
    """An OR of ANDs of literals for each output, as balanced trees if the fan-in is limited.

    The points are distinct and 0/1. Without negative weights, the labels must be monotone.
    """
    circuit = _Circuit(data, kind, deadline)
    points = data.points.rows[:, :-1] == 1
    try:
        for output in range(data.outputs):
            rows, wanted = data.labelled_rows(output), data.labels[:, output] == 1
            terms = []
            for literals in prime_cover(points[rows], wanted[rows], kind.allows([-1])):
                terms.append(circuit.tree(literals, quota=None))
                yield
            if len(terms) > 1:
                terms = [circuit.tree([(term, True) for term in terms], quota=1)]
            circuit.add_output(terms, rows, wanted)
    except _TooLarge:
        return None
    return circuit.network()


class _Circuit:
    """A growing circuit, with the values of each node on all the rows."""

    def __init__(self, data: LabelledPoints, kind: UnitKind, deadline: Deadline) -> None:
        self._inputs, self._kind, self._deadline = data.points.dimension, kind, deadline
        room = self._inputs + min(_MAX_GATES, _MAX_VALUES // len(data.points))
        self.values = np.zeros((room, len(data.points)), dtype=bool)
        self.values[: self._inputs] = data.points.rows[:, :-1].T
        # Many more inputs than the fan-in seldom make one gate, and the test is slow.
        self.widest_try = 2 * kind.fan_in if kind.fan_in else self._inputs
        self._gates: dict[tuple[tuple[int, ...], Unit], int] = {}
        self._listed: list[tuple[tuple[int, ...], Unit]] = []
        self._outputs: list[int] = []
        self._separate = lru_cache(1000)(self._unit_for)

    def matching(self, rows: Indices, wanted: Bits) -> int | None:
        """A node that has the wanted values on the rows, or else their negation."""
        agreements = self.values[: self._inputs + len(self._listed), rows] == wanted[rows]
        found = [*np.flatnonzero(agreements.all(axis=1)), *np.flatnonzero(~agreements.any(axis=1))]
        return int(found[0]) if found else None

    def gate(self, sources: Sequence[int | None], rows: Indices, wanted: Bits) -> int | None:
        """A gate on these sources with the wanted values on the rows, if its kind allows one."""
        nodes = sorted({source for source in sources if source is not None}) or [0]
        table = np.column_stack([*(self.values[node, rows] for node in nodes), wanted[rows]])
        packed = np.packbits(table, axis=1)
        _, firsts = np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True)
        unit = self._separate(table[firsts].tobytes(), len(nodes))
        return None if unit is None else self._add(nodes, unit)

    def tree(self, literals: list[tuple[int, bool]], quota: int | None) -> int:
        """A balanced tree for the AND of these nodes' values, or with a `quota` of 1 their OR."""
        size = self._kind.fan_in or len(literals)
        while len(literals) > 1 or not literals[0][1]:
            groups = [sorted(literals[k : k + size]) for k in range(0, len(literals), size)]
            literals = [(self._join(group, quota or len(group)), True) for group in groups]
        return literals[0][0]

    def add_output(self, sources: list[int], rows: Indices, wanted: Bits) -> None:
        """Make the one source the next output, or a gate of its own that copies or negates it."""
        if wanted[rows].all() or not wanted[rows].any():
            sources, unit = [0], Unit((0,), 0 if wanted[rows].all() else -1)
        elif self.values[sources[0], rows[0]] != wanted[rows[0]]:
            unit = Unit((-1,), 0)
        elif sources[0] < self._inputs or sources[0] in self._outputs:
            unit = Unit((1,), -1)
        else:
            self._outputs += sources
            return
        self._gates.pop((tuple(sources), unit), None)  # An equal gate may be another output.
        self._outputs.append(self._add(sources, unit))

    def network(self) -> Network:
        specs = [UnitSpec(sources, self._kind) for sources, _ in self._listed]
        architecture = Architecture.listed(self._inputs, specs, self._outputs)
        return without_idle_parts(Network(architecture, tuple(unit for _, unit in self._listed)))

    def _unit_for(self, table: bytes, sources: int) -> Unit | None:
        cells = np.frombuffer(table, dtype=bool).reshape(-1, sources + 1)
        rows = np.column_stack([cells[:, :-1], np.ones(len(cells))]).astype(np.int64)
        unit = separate(rows, cells[:, -1], replace(self._kind, fan_in=None), self._deadline)
        return unit if isinstance(unit, Unit) and self._kind.admits(unit) else None

    def _join(self, literals: list[tuple[int, bool]], quota: int) -> int:
        nodes, signs = zip(*literals, strict=True)
        if signs == (True,):
            return literals[0][0]
        weights = tuple(1 if sign else -1 for sign in signs)
        return self._add(nodes, Unit(weights, signs.count(False) - quota))

    def _add(self, sources: Sequence[int], unit: Unit) -> int:
        gate = tuple(sources), unit
        if gate not in self._gates:
            node = self._gates[gate] = self._inputs + len(self._listed)
            if node == len(self.values):
                raise _TooLarge
            ones = np.ones(self.values.shape[1], dtype=np.int64)
            self.values[node] = unit.fires(np.column_stack([self.values[list(sources)].T, ones]))
            self._listed.append(gate)
        return self._gates[gate]


def without_idle_parts(network: Network) -> Network:
    """The same circuit without its wires of weight 0, and the gates that no output then needs.

    A constant gate keeps one such wire from the first input, since a unit must have a source.
    """
    architecture, inputs = network.architecture, network.architecture.inputs
    wires: dict[int, dict[int, int]] = {}
    needed = set(architecture.output_nodes)
    for node in reversed(range(inputs, inputs + len(network.units))):
        if node in needed:
            pairs = zip(
                architecture.spec(node).sources, network.units[node - inputs].weights, strict=True
            )
            wires[node] = {source: weight for source, weight in pairs if weight} or {0: 0}
            needed.update(wires[node])
    number = {node: place for place, node in enumerate([*range(inputs), *sorted(wires)])}
    specs, units = [], []
    for node, own in sorted(wires.items()):
        specs.append(UnitSpec(tuple(map(number.__getitem__, own)), architecture.spec(node).kind))
        units.append(Unit(tuple(own.values()), network.units[node - inputs].bias))
    outputs = map(number.__getitem__, architecture.output_nodes)
    return Network(Architecture.listed(inputs, specs, outputs), tuple(units))
