"""Exact synthesis: the encoding of a circuit of k gates whose wiring is not given.

Each gate may read the inputs and all earlier gates, and selector variables say which gate is which
output. The clauses also suppose that no smaller circuit exists, so a refutation of k gates counts
only together with those of all smaller sizes. docs/spec/gates.md proves the rules.
"""

from collections.abc import Container, Generator, Iterator
from itertools import combinations

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Indices
from threshcap.models.evidence import Refutation
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.solver.runtime.time_slices import Search
from threshcap.solver.sat.encoding import Encoding
from threshcap.solver.sat.input_symmetries import find_input_maps
from threshcap.solver.sat.search import Sharding, solve_on_growing_rows
from threshcap.solver.sat.symmetry_breaking import Comparisons

__all__ = ["circuit_search"]


def circuit_search(
    cascade: Architecture,
    depth: int | None,
    data: LabelledPoints,
    origins: Indices,
    deadline: Deadline,
    sharding: Sharding,
) -> Search[Network | Refutation]:
    """Find a circuit for distinct points inside a `cascade`, or refute its number of gates."""
    input_maps = find_input_maps(cascade, data)

    def encode(
        part: LabelledPoints, part_origins: Indices, *_: object
    ) -> Generator[None, None, Encoding]:
        encoding = _CircuitEncoding(cascade, depth, part, part_origins)
        yield from encoding.build()
        compare = Comparisons(encoding, origins.tolist())
        encoding.order_gates(compare)
        compare.images(encoding.gates, input_maps)
        return encoding

    return (yield from solve_on_growing_rows(encode, data, origins, deadline, sharding))


class _CircuitEncoding(Encoding):
    """`selectors[gate][output]` is a variable that means that the gate is that output."""

    def __init__(
        self, cascade: Architecture, depth: int | None, data: LabelledPoints, origins: Indices
    ) -> None:
        self._depth = depth if depth and depth < len(cascade.units) else None
        self._has_wires = bool(self._depth) or cascade.has_side_conditions
        super().__init__(cascade, data, origins, binds_labels=False, all_have_wires=self._has_wires)
        self.sink_labels = {}
        self.gates = list(self.tables_of)
        self._selectors = {
            gate: [
                self.formula.variable({"means": "output", "node": gate, "output": output})
                for output in range(data.outputs)
            ]
            for gate in self.gates
        }

    def build(self) -> Iterator[None]:
        yield from super().build()
        yield from self._select_outputs()
        self._use_every_gate()
        self._normalise()
        if self._depth:
            self._limit_depth(self._depth)

    def architecture_in(self, model: Container[int]) -> Architecture:
        outputs = [
            next(gate for gate in self.gates if self._selectors[gate][output] in model)
            for output in range(self.data.outputs)
        ]
        return Architecture.listed(self.architecture.inputs, self.architecture.units, outputs)

    def order_gates(self, compare: Comparisons) -> None:
        """Give a gate a table at least that of any later gate that could stand in its place."""
        if self._has_wires:
            for first, later in combinations(self.gates, 2):
                compare.units(first, later, [self._wire(s, later) for s in range(first, later)])

    def _wire(self, source: int, gate: int) -> int:
        return self.tables_of[gate].wires[0][source]

    def _select_outputs(self) -> Iterator[None]:
        formula = self.formula
        by_output = list(zip(*self._selectors.values(), strict=True))
        for selectors in [*self._selectors.values(), *by_output]:
            for first, second in combinations(selectors, 2):
                formula.add([-first, -second], {"rule": "exclusive"})
        for output, selectors in enumerate(by_output):
            formula.add(list(selectors), {"rule": "selected", "output": output})
            for gate, selector in zip(self.gates, selectors, strict=True):
                for row, label in enumerate(self.data.labels[:, output].tolist()):
                    if label != DONT_CARE:
                        place = {"node": gate, "output": output, "row": self.cited(row, output)}
                        value = self.fires[gate][row] * (1 if label else -1)
                        formula.add([-selector, value], {"rule": "label", **place})
                yield

    def _use_every_gate(self) -> None:
        for gate in self.gates if self._has_wires else self.gates[-1:]:
            wires = [self._wire(gate, reader) for reader in self.gates if reader > gate]
            self.formula.add([*self._selectors[gate], *wires], {"rule": "used", "node": gate})

    def _normalise(self) -> None:
        """Where gates can be negated, let each that is no output fire at the first point."""
        kind = self.architecture.units[0].kind
        if kind.absorbs_negation or (kind.values and kind.values[0] == -kind.values[-1]):
            for gate in self.gates:
                clause = [*self._selectors[gate], self.fires[gate][0]]
                self.formula.add(clause, {"rule": "normal", "node": gate})

    def _limit_depth(self, limit: int) -> None:
        formula = self.formula
        deep = {
            (gate, depth): formula.variable({"means": "deep", "node": gate, "depth": depth})
            for gate in self.gates
            for depth in range(2, limit + 1)
        }
        for source, gate in combinations(self.gates, 2):
            for depth in range(1, limit + 1):
                clause = [-self._wire(source, gate)]
                clause += [-deep[source, depth]] if depth > 1 else []
                clause += [deep[gate, depth + 1]] if depth < limit else []
                formula.add(
                    clause, {"rule": "depth", "source": source, "node": gate, "depth": depth}
                )
