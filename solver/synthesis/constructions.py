"""First circuits, with no search: a user's netlist, a sum of products, a Shannon expansion."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import lru_cache
from heapq import heapify, heappop, heappush

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits
from threshcap.models.circuit import Circuit, Cover, Parity
from threshcap.models.units import Unit
from threshcap.solver.heuristics.covers import prime_cover
from threshcap.solver.separability.separate import separate
from threshcap.solver.synthesis.gate_graph import GateGraph, Terms, WeightedGate

__all__ = ["Construction", "OutOfBounds", "Steps"]

Steps = Generator[None, None, None]

_MAX_GATES = 20_000
_MAX_SPLITS = 500  # Each is a level of recursion.
_MAX_VALUES = 2**29  # Gates times rows.
_TRUE = 1 << 62  # As a literal, which is a node or its complement ~node.


class OutOfBounds(Exception):
    """The circuit has outgrown what can be checked, or needs a gate that its kind forbids."""


class Construction:
    """Adds gates to an empty graph. Each public method yields often, and makes all the outputs.

    It raises `OutOfBounds` if it cannot.
    """

    def __init__(self, graph: GateGraph, deadline: Deadline) -> None:
        self._graph, self._kind, self._deadline = graph, graph.kind, deadline
        self._most_gates = min(_MAX_GATES, _MAX_VALUES // graph.all_rows.bit_length())
        self._nodes: dict[tuple[frozenset[tuple[int, int]], int], int] = {}
        self._levels: dict[int, int] = {}
        self._separate = lru_cache(1000)(self._unit_for)

    def copy_of(self, circuit: Circuit) -> Steps:
        """Follow a circuit for the same function, gate by gate."""
        literals = {0: ~_TRUE} | {k + 1: k for k in range(circuit.inputs)}

        def literal(source: int) -> int:
            return ~literals[source >> 1] if source & 1 else literals[source >> 1]

        for node, gate, _ in circuit.schedule():
            sources = list(map(literal, gate.sources))
            if isinstance(gate, Cover):
                products = []
                for cube in gate.cubes:
                    pairs = zip(sources, cube, strict=True)
                    factors = [s if bit == "1" else ~s for s, bit in pairs if bit != "-"]
                    products.append(self._all_of(factors))
                    yield
                literals[node] = self._any_of(products)
            elif isinstance(gate, Parity):
                while len(sources) > 1:
                    a, b, *sources = sources
                    sources.append(self._any_of([self._all_of([a, ~b]), self._all_of([~a, b])]))
                literals[node] = sources[0]
            else:
                literals[node] = self._at_least(sources, gate.weights, gate.quota)
        for output in circuit.outputs:
            self._add_output(literal(output))

    def sum_of_products(self) -> Steps:
        """An OR of prime implicants. Without negative weights, the labels must be monotone."""
        graph = self._graph
        points = self._bits([graph.values[k] for k in range(graph.inputs)])
        for table in zip(graph.labelled, graph.wanted, strict=True):
            rows, wanted = self._bits(table).T
            products = [_TRUE] * bool(wanted[rows].all())
            for cube in prime_cover(points[rows], wanted[rows], self._kind.allows([-1])):
                products.append(self._all_of([k if value else ~k for k, value in cube]))
                yield
            self._add_output(self._any_of(products))

    def shannon_expansion(self, order: Sequence[int]) -> Steps:
        """Split on the inputs in this order, reusing gates as a decision diagram does."""
        if not self._kind.allows([-1]) or len(order) > _MAX_SPLITS:
            raise OutOfBounds
        for rows, wanted in zip(self._graph.labelled, self._graph.wanted, strict=True):
            self._add_output((yield from self._expand(rows, wanted, order)))

    def _expand(self, rows: int, wanted: int, inputs: Sequence[int]) -> Generator[None, None, int]:
        """A literal with the `wanted` values on the rows, which differ only in these inputs."""
        yield
        values, on = self._graph.values, wanted & rows
        if on in (0, rows):
            return _TRUE if on else ~_TRUE
        sides = on, rows ^ on
        for node, value in values.items():
            if value & rows in sides:
                return node if value & on else ~node
        inputs = [k for k in inputs if values[k] & rows not in (0, rows)]
        # Many more inputs than the fan-in seldom make one gate, and the test is slow.
        is_narrow = len(inputs) <= 2 * (self._kind.fan_in or len(inputs))
        if is_narrow and (literal := self._fitted(inputs, rows, wanted)) is not None:
            return literal
        first, rest = inputs[0], inputs[1:]
        low = yield from self._expand(rows & ~values[first], wanted, rest)
        high = yield from self._expand(rows & values[first], wanted, rest)
        if (literal := self._fitted([first, low, high], rows, wanted)) is None:
            upper = self._all_of([first, high])
            literal = self._fitted([first, low, upper], rows, wanted)
            if literal is None:
                literal = self._any_of([self._all_of([~first, low]), upper])
        return literal

    def _fitted(self, literals: Sequence[int], rows: int, wanted: int) -> int | None:
        """A gate on these sources with the wanted values on the rows, if its kind allows one."""
        nodes = sorted({max(literal, ~literal) for literal in literals} - {_TRUE})
        table = self._bits([*(self._graph.values[node] for node in nodes), wanted], rows)
        packed = np.packbits(table, axis=1)
        _, firsts = np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True)
        unit = self._separate(table[firsts].tobytes(), len(nodes))
        return self._at_least(nodes, unit.weights, -(unit.bias // 1)) if unit else None

    def _unit_for(self, table: bytes, sources: int) -> Unit | None:
        cells = np.frombuffer(table, dtype=bool).reshape(-1, sources + 1)
        rows = np.column_stack([cells[:, :-1], np.ones(len(cells))]).astype(np.int64)
        unit = separate(rows, cells[:, -1], replace(self._kind, fan_in=None), self._deadline)
        return unit if isinstance(unit, Unit) and self._kind.admits(unit) else None

    def _bits(self, columns: Sequence[int], rows: int | None = None) -> Bits:
        """The table of these values, at some rows or all."""
        size = self._graph.all_rows.bit_length()
        kept = self._graph.all_rows if rows is None else rows
        text = b"".join(value.to_bytes(size // 8 + 1, "little") for value in (*columns, kept))
        packed = np.frombuffer(text, np.uint8).reshape(len(columns) + 1, -1)
        bits = np.unpackbits(packed, axis=1, count=size, bitorder="little").view(bool)
        return np.ascontiguousarray(bits[:-1, bits[-1]].T)

    def _any_of(self, literals: Sequence[int]) -> int:
        return ~self._all_of([~literal for literal in literals])

    def _all_of(self, literals: Sequence[int]) -> int:
        """The shallowest tree of AND gates: the earliest literals join first, as in Huffman's."""
        pending = [(self._level(k), place, k) for place, k in enumerate(dict.fromkeys(literals))]
        heapify(pending)
        while len(pending) > 1:
            fan_in = self._kind.fan_in or len(pending)
            size = 2 + (len(pending) - 2) % (fan_in - 1)  # So that all later gates are full.
            _, places, group = zip(*(heappop(pending) for _ in range(size)), strict=True)
            literal = self._at_least(group, [1] * size, size)
            heappush(pending, (self._level(literal), places[0], literal))
        return pending[0][2] if pending else _TRUE

    def _level(self, literal: int) -> int:
        return self._levels.get(max(literal, ~literal), 0)

    def _at_least(self, literals: Sequence[int], weights: Sequence[int], quota: int) -> int:
        terms = Terms()
        for literal, weight in zip(literals, weights, strict=True):
            node = max(literal, ~literal)
            terms[node] = terms.get(node, 0) + (weight if literal >= 0 else -weight)
            quota -= weight * (literal < 0)
        quota -= terms.pop(_TRUE, 0)
        gate = WeightedGate({node: weight for node, weight in terms.items() if weight}, quota)
        lowest = sum(weight for weight in terms.values() if weight < 0)
        if not lowest < quota <= sum(terms.values()) - lowest:
            return _TRUE if quota <= lowest else ~_TRUE
        if len(gate.terms) == 1:
            return ~next(iter(gate.terms)) if lowest else next(iter(gate.terms))
        return ~self._node(gate.negated()) if max(terms.values()) <= 0 else self._node(gate)

    def _node(self, gate: WeightedGate) -> int:
        key = frozenset(gate.terms.items()), gate.quota
        if key not in self._nodes:
            self._nodes[key] = self._added(gate)
        return self._nodes[key]

    def _added(self, gate: WeightedGate) -> int:
        if len(self._graph.gates) >= self._most_gates or not self._graph.allows(gate.terms):
            raise OutOfBounds
        node = self._graph.add(gate)
        self._levels[node] = 1 + max(map(self._level, gate.terms), default=0)
        return node

    def _add_output(self, literal: int) -> None:
        """Make the literal's gate the next output, or else a copy of that gate or of its input."""
        graph, node = self._graph, max(literal, ~literal)
        if literal not in graph.gates or literal in graph.outputs:
            copy = WeightedGate({}, 0) if node == _TRUE else WeightedGate({node: 1}, 1)
            gate = graph.gates.get(node, copy)
            if literal < 0:
                gate = (gate if graph.allows(gate.negated().terms) else copy).negated()
            node = self._added(gate)
        graph.outputs[node] = len(graph.outputs)
