"""The search for small circuits: several first circuits, each annealed, the smallest the most."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from heapq import heapify, heappop, heappush
from math import inf

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits
from threshcap.models.circuit import Circuit, Cover, Parity
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import Unit, UnitKind
from threshcap.solver.heuristics.constructions import prime_cover
from threshcap.solver.separability.separate import separate
from threshcap.solver.synthesis.gate_graph import GateGraph, Terms, WeightedGate
from threshcap.solver.synthesis.resubstitution import Annealer

__all__ = ["Shrinker", "Steps"]

Steps = Generator[None, None, None]

_MAX_GATES = 20_000
_MAX_SPLITS = 500  # Each is a level of recursion.
_MAX_VALUES = 2**29  # Gates times rows.
_TRUE = 1 << 62  # As a literal, which is a node or its complement ~node.

_GREED = 8  # A circuit's share of the visits falls with this power of its size.
_LEAST_SHARE = 0.02
_VISITS_PER_TURN = 4
_HOPELESS = 8  # Times the best size.
_FIRST_SWEEPS = 4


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


@dataclass
class _Candidate:
    graph: GateGraph
    visits: Iterator[None]
    spent: float
    trial: float  # The visits left in which it has a full share, whatever its size.
    cost: int = 0  # Its size, multiplied if it is too deep.


class Shrinker:
    """`best` is the smallest circuit so far within the `depth`, for distinct 0/1 points."""

    def __init__(
        self, data: LabelledPoints, kind: UnitKind, depth: int | None, deadline: Deadline
    ) -> None:
        self._data, self._kind, self._depth, self._deadline = data, kind, depth, deadline
        self._candidates: list[_Candidate] = []
        self.best: GateGraph | None = None

    @property
    def size(self) -> float:
        return len(self.best.gates) if self.best else inf

    def begin_from(self, network: Network) -> None:
        """Take a circuit that gives the labels, and has gates of the right kind."""
        graph = GateGraph(self._data, self._kind)
        graph.load(network)
        self._enter(graph)

    def constructions(self) -> list[Steps]:
        """Return the ways to make a first circuit, as searches that may run side by side."""
        inputs, circuit = range(self._data.points.dimension), self._data.circuit
        methods: list[Callable[[Construction], Steps]] = [
            *([partial(Construction.copy_of, circuit=circuit)] if circuit else []),
            Construction.sum_of_products,
            partial(Construction.shannon_expansion, order=inputs[::-1]),
            partial(Construction.shannon_expansion, order=inputs),
        ]
        return list(map(self._construct, methods))

    def _construct(self, method: Callable[[Construction], Steps]) -> Steps:
        graph = GateGraph(self._data, self._kind)
        with suppress(OutOfBounds):
            for _ in method(Construction(graph, self._deadline)):
                if len(graph.gates) > _HOPELESS * (self.size + 20):
                    return
                yield
            graph.sweep(graph.gates)
            self._enter(graph)

    def anneal(self) -> None:
        """Do a short slice of work on one of the circuits, if there is any yet."""
        if not self._candidates:
            return
        candidate = min(self._candidates, key=lambda candidate: candidate.spent)
        for _ in range(_VISITS_PER_TURN):
            self._deadline.check()
            next(candidate.visits)
        self._assess(candidate)
        candidate.trial -= _VISITS_PER_TURN
        ratio = min(other.cost for other in self._candidates) / candidate.cost
        candidate.spent += 1 / max(_LEAST_SHARE, ratio ** (1 if candidate.trial > 0 else _GREED))

    def _enter(self, graph: GateGraph) -> None:
        visits = Annealer(graph, self._depth, seed=len(self._candidates)).visits()
        spent = min((candidate.spent for candidate in self._candidates), default=0)
        self._candidates.append(_Candidate(graph, visits, spent, _FIRST_SWEEPS * len(graph.gates)))
        self._assess(self._candidates[-1])

    def _assess(self, candidate: _Candidate) -> None:
        size = len(candidate.graph.gates)
        excess = max(0, max(candidate.graph.levels().values()) - self._depth) if self._depth else 0
        candidate.cost = size * (1 + excess) ** 3
        if size < self.size and not excess:
            self.best = candidate.graph.snapshot()
