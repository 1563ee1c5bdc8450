"""The truth-table encoding of "this architecture computes these labels".

No weight appears in the clauses, so a refutation holds for weights of any size.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import combinations, product
from math import comb, inf

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.matrices import Bits, Indices, Integers
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.models.units import UnitKind, UnitSpec
from threshcap.solver.sat.formula import Cnf, Tables, Vector
from threshcap.solver.sat.initial_lemmas import difference_lemmas, truth_table_lemmas

__all__ = ["Encoding"]

# A table has 2**fan-in entries. Past these sizes its entries are made on demand.
_WIDEST_TABLE = 8
_MAX_LINKS = 300_000
_MAX_GEOMETRY_CLAUSES = 400_000
_MAX_GATE_CLAUSES = 500  # For each row.
_WIDEST_UNATE = 3  # Up to this many inputs, every unate function is a threshold function.


class Encoding:
    """A formula with a variable `fires[node][row]` for each unit's value on each row.

    Link clauses tie that value to the entry of the unit's table that its sources select. `data`
    holds distinct points, and `origins[k]` is the row of the user's input that row k came from.
    `oriented[node]` holds the sources on which a unit's weight is taken to be positive. With
    `binds_labels` false, no clause asks the outputs to have their labels. Units with a limit on
    fan-in get variables for their wires; with `all_have_wires`, all units do. For a truth table,
    `axes` lists the inputs in the order in which units are sorted by the signs of their weights.
    """

    def __init__(
        self,
        architecture: Architecture,
        data: LabelledPoints,
        origins: Indices,
        binds_labels: bool = True,
        all_have_wires: bool = False,
        axes: Sequence[int] = (),
    ) -> None:
        self.formula = Cnf()
        self.architecture = architecture
        self.data = data
        self.axes = list(axes)
        self.origins: list[int] = origins.tolist()
        graph = architecture.graph
        first_of = {n: group[0] for group in architecture.weight_groups if group[1:] for n in group}
        alike: dict[tuple[UnitSpec, int | None], list[int]] = {}
        for node in list(graph)[architecture.inputs :]:
            spec = UnitSpec(tuple(sorted(graph.predecessors(node))), UnitKind(**graph.nodes[node]))
            alike.setdefault((spec, node if node in first_of else None), []).append(node)
        self.tables_of: dict[int, Tables] = {}
        for (spec, _), nodes in alike.items():
            shared = self.tables_of.get(first_of.get(nodes[0], -1))
            tables = Tables(self.formula, spec, nodes, shared, all_have_wires or spec.is_sparse)
            self.tables_of |= dict.fromkeys(nodes, tables)
        self.groups = list(dict.fromkeys(self.tables_of.values()))
        self.fires: dict[int, list[int]] = {}
        self.oriented: dict[int, set[int]] = {}
        self.leading: int | None = None  # The unit whose table comes first in lex-leader clauses.
        labels = dict(zip(architecture.output_nodes, data.labels.T.tolist(), strict=True))
        self._labels = labels if binds_labels else {}
        # Where an output that feeds no unit has no label, nothing depends on its value.
        self.sink_labels = {node: labels[node] for node in labels if not graph.out_degree(node)}
        self._linked: set[tuple[int, int, Vector]] = set()

    def build(self) -> Iterator[None]:
        """Add the clauses of the labels and the tables, yielding between the costly parts."""
        for tables in self.groups:
            self._declare(tables)
        for output, (node, labels) in enumerate(self._labels.items()):
            for row, label in enumerate(labels):
                if label != DONT_CARE:
                    reason = {"rule": "label", "output": output, "row": self.cited(row, output)}
                    self.formula.add([self.fires[node][row] * (1 if label else -1)], reason)
        for tables in self.groups:
            if tables.spec.kind.gate:
                yield from self._state_gates(tables)
            elif self.is_tabulated(tables):
                yield from self._tabulate(tables)

    def architecture_in(self, model: Container[int]) -> Architecture:
        """The architecture of the network that a model describes."""
        return self.architecture

    def is_possible(self, node: int, row: int, value: int) -> bool:
        """Whether the unit may have this value on the row, and anything depends on that."""
        label = self._labels[node][row] if node in self._labels else value
        return label == value or (label == DONT_CARE and node not in self.sink_labels)

    def force_gate(self, node: int, row: int, sources: Iterable[int], value: bool) -> None:
        """Add the clause that a fixed gate has `value` on a row if these sources all have it."""
        sign = 1 if value else -1
        clause = [sign * self.fires[node][row], *(-sign * self.fires[s][row] for s in sources)]
        self.formula.add(clause, {"rule": "gate", "node": node, "row": self.origins[row] + 1})

    def forcing_counts(self, tables: Tables) -> list[tuple[int, int]]:
        """For each row, how many hidden sources force a fixed gate to 0, and how many to 1."""
        gate = tables.spec.kind.fixed_unit(len(tables.spec.sources))
        assert gate is not None
        hidden, counts = len(self.hidden_sources(tables)), []
        for *values, scale in self.vectors(tables, self._activations([], ())):
            lacking = -int((sum(values) + gate.bias * scale) // scale)
            counts.append((max(0, hidden - lacking + 1), max(0, lacking)))
        return counts

    def cited(self, row: int, output: int) -> int:
        """The number, from 1, of a row of the user's input that gives `row` this output's label."""
        origin = self.origins[row]
        return self.data.pooled_from.get((origin, output), origin) + 1

    def hidden_sources(self, tables: Tables) -> list[int]:
        return [node for node in tables.spec.sources if node >= self.architecture.inputs]

    def vectors(self, tables: Tables, activations: Bits) -> list[Vector]:
        """The table entry that each row selects."""
        features: Integers = tables.spec.features(self.data.points.rows, activations)
        return list(map(tuple, features.tolist()))

    def link(self, tables: Tables, row: int, pattern: Iterable[int], vector: Vector) -> None:
        """Add the clauses that tie each unit's value on `row` to its entry at `vector`.

        They apply when the hidden sources have the values `pattern` on that row.
        """
        sources = self.hidden_sources(tables)
        if not sources or (tables.nodes[0], row, vector) in self._linked:
            return
        self._linked.add((tables.nodes[0], row, vector))
        shown = list(zip(sources, pattern, strict=True))
        for node, entry in zip(tables.nodes, tables.variables(vector), strict=True):
            reason = {"rule": "link", "node": node, "row": self.origins[row] + 1}
            positive = self.oriented.get(node, ())
            for value, sign in ((0, -1), (1, 1)):
                if not self.is_possible(node, row, value):
                    continue
                # A source whose weight is known to be positive matters in one direction only.
                differs = [
                    -self.fires[source][row] if bit else self.fires[source][row]
                    for source, bit in shown
                    if bit != value or source not in positive
                ]
                self.formula.add([*differs, -sign * self.fires[node][row], sign * entry], reason)

    def _declare(self, tables: Tables) -> None:
        """Make the `fires` variables. For a unit that reads only inputs they are its entries."""
        if self.hidden_sources(tables):
            for node in tables.nodes:
                self.fires[node] = [
                    self.formula.variable({"means": "fires", "node": node, "row": origin + 1})
                    for origin in self.origins
                ]
        else:
            entries = map(tables.variables, self.vectors(tables, self._activations([], ())))
            self.fires.update(zip(tables.nodes, map(list, zip(*entries, strict=True)), strict=True))

    def _activations(self, nodes: list[int], pattern: tuple[int, ...]) -> Bits:
        values = np.zeros(len(self.architecture.units), dtype=bool)
        values[[node - self.architecture.inputs for node in nodes]] = pattern
        return np.broadcast_to(values, (len(self.origins), len(values)))

    def is_tabulated(self, tables: Tables) -> bool:
        """Whether the tables are small enough to be linked in full before the search."""
        fan_in = len(self.hidden_sources(tables))
        links = len(tables.nodes) * len(self.origins) << fan_in
        return fan_in == 0 or (fan_in <= _WIDEST_TABLE and links <= _MAX_LINKS)

    def _state_gates(self, tables: Tables) -> Iterator[None]:
        """Add the clauses of fixed gates. Those of a wide majority are left to be learned."""
        sources = self.hidden_sources(tables)
        for row, counts in enumerate(self.forcing_counts(tables)):
            for node, (value, count) in product(tables.nodes, enumerate(counts)):
                is_few = comb(len(sources), count) <= max(_MAX_GATE_CLAUSES, len(sources))
                if is_few and self.is_possible(node, row, 1 - value):
                    for forcing in combinations(sources, count):
                        self.force_gate(node, row, forcing, bool(value))
            yield

    def _tabulate(self, tables: Tables) -> Iterator[None]:
        """Link every pattern of the sources on every row, and add the difference lemmas."""
        sources = self.hidden_sources(tables)
        entries: dict[Vector, None] = {}
        for pattern in product((0, 1), repeat=len(sources)):
            for row, vector in enumerate(self.vectors(tables, self._activations(sources, pattern))):
                entries[vector] = None
                self.link(tables, row, pattern, vector)
            yield
        limit = _MAX_GEOMETRY_CLAUSES // (4 * len(tables.nodes))
        is_narrow = (tables.spec.kind.fan_in or inf) <= _WIDEST_UNATE < len(tables.spec.sources)
        if self.axes and not sources:
            lemmas = truth_table_lemmas(list(entries), self.data.labels, limit)
        else:
            lemmas = difference_lemmas(list(entries), limit, reach=1 if is_narrow else 2)
        for count, lemma in enumerate(lemmas):
            tables.learn(lemma)
            if tables.wires and lemma[0][0][-1] and len(lemma) == 3:
                # Without wires on the coordinates in which two points differ, their entries agree.
                tables.learn(lemma[:2], unless=[k for k, x in enumerate(lemma[2][0]) if x])
            if count % 256 == 0:
                yield
