"""A circuit of threshold gates that can be edited, with each node's values on all the rows.

The values of a node are the bits of one integer. A weighted sum is *bit-sliced*: a list of such
integers, one for each binary digit of the sum, the lowest first.
"""

from collections.abc import Iterable, Mapping
from copy import copy
from itertools import count
from typing import NamedTuple, Self

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.matrices import Bits
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.models.units import Unit, UnitKind, UnitSpec

__all__ = ["GateGraph", "Sum", "Terms", "WeightedGate", "at_least", "extremes", "plus"]

Sum = list[int]
Terms = dict[int, int]  # The nonzero weight of each source.


class WeightedGate(NamedTuple):
    """Fires when the weighted sum reaches the quota."""

    terms: Terms
    quota: int

    def negated(self) -> "WeightedGate":
        return WeightedGate({node: -w for node, w in self.terms.items()}, 1 - self.quota)


def plus(total: Sum, rows: int, weight: int) -> Sum:
    """Add a positive weight to the sum at these rows."""
    digits, carry = [], 0
    for digit in total:
        if weight & 1:
            either = digit ^ rows
            digit, carry = either ^ carry, digit & rows | either & carry
        elif carry:
            digit, carry = digit ^ carry, digit & carry
        digits.append(digit)
        weight >>= 1
    while weight or carry:
        digit, carry = (rows ^ carry, rows & carry) if weight & 1 else (carry, 0)
        digits.append(digit)
        weight >>= 1
    return digits


def at_least(total: Sum, quota: int, rows: int) -> int:
    """Return those of the rows at which the sum reaches the quota."""
    if quota <= 0 or quota >> len(total):
        return rows if quota <= 0 else 0
    reached = rows
    for digit in total:
        reached = reached & digit if quota & 1 else reached | digit
        quota >>= 1
    return reached & rows


def extremes(total: Sum, on: int, off: int) -> tuple[int, int]:
    """Return the least sum at the rows `on`, and the greatest at the rows `off`."""
    least = greatest = 0
    for digit in reversed(total):
        least, greatest = 2 * least, 2 * greatest
        if lower := on & digit ^ on:
            on = lower
        else:
            least += 1
        if higher := off & digit:
            off, greatest = higher, greatest + 1
    return least, greatest


def _packed(columns: Bits) -> list[int]:
    packed = np.packbits(np.ascontiguousarray(columns.T), axis=1, bitorder="little")
    return [int.from_bytes(column.tobytes(), "little") for column in packed]


class GateGraph:
    """Gates on the inputs 0, 1, ... of some labelled 0/1 points. Gates are numbered in any order.

    `outputs` holds the gate of each output, and `labelled` its rows that are no don't-cares.
    """

    def __init__(self, data: LabelledPoints, kind: UnitKind) -> None:
        self.kind, self.inputs = kind, data.points.dimension
        self.all_rows = (1 << len(data.points)) - 1
        self.values = dict(enumerate(_packed(data.points.rows[:, :-1] == 1)))
        self.labelled, self.wanted = _packed(data.labels != DONT_CARE), _packed(data.labels == 1)
        self.gates: dict[int, WeightedGate] = {}
        self.readers: dict[int, set[int]] = {node: set() for node in self.values}
        self.outputs: dict[int, int] = {}  # By gate, the output's position.
        self._numbers = count(self.inputs)

    def allows(self, terms: Terms) -> bool:
        """Whether the kind of gate allows these weights."""
        kind = self.kind
        return not terms or (
            len(terms) <= (kind.fan_in or len(terms)) and kind.allows(terms.values())
        )

    def load(self, network: Network) -> None:
        """Fill an empty graph with the wires and gates that a network of degree 1 uses."""
        nodes = list(range(self.inputs))
        for spec, unit in zip(network.architecture.units, network.units, strict=True):
            terms = {nodes[k]: w for k, w in zip(spec.sources, unit.weights, strict=True) if w}
            nodes.append(self.add(WeightedGate(terms, -(unit.bias // 1))))
        self.outputs = {nodes[k]: j for j, k in enumerate(network.architecture.output_nodes)}
        self.sweep(nodes)

    def snapshot(self) -> Self:
        """Return a copy that later edits leave alone, which serves only to give its `network`."""
        kept = copy(self)
        kept.gates = self.gates.copy()
        return kept

    def network(self) -> Network:
        """A constant gate gets a wire of weight 0, since a unit must have a source."""
        levels = self.levels()
        order = sorted(self.gates, key=lambda node: (levels[node], node))
        number = {node: place for place, node in enumerate([*range(self.inputs), *order])}
        specs, units = [], []
        for terms, quota in map(self.gates.__getitem__, order):
            wires = sorted((number[source], weight) for source, weight in terms.items())
            sources, weights = zip(*wires or [(0, 0)], strict=True)
            specs.append(UnitSpec(sources, self.kind))
            units.append(Unit(weights, -quota))
        outputs = [number[node] for node in sorted(self.outputs, key=self.outputs.__getitem__)]
        return Network(Architecture.listed(self.inputs, specs, outputs), tuple(units))

    def weighted_sum(self, terms: Terms, values: Mapping[int, int]) -> tuple[Sum, int]:
        """Return the sum less the least that it could be, and that least."""
        total, offset = Sum(), 0
        for source, weight in terms.items():
            if weight > 0:
                total = plus(total, values[source], weight)
            else:
                total, offset = (
                    plus(total, values[source] ^ self.all_rows, -weight),
                    offset + weight,
                )
        return total, offset

    def evaluate(self, gate: WeightedGate, values: Mapping[int, int]) -> int:
        total, offset = self.weighted_sum(gate.terms, values)
        return at_least(total, gate.quota - offset, self.all_rows)

    def add(self, gate: WeightedGate) -> int:
        node = next(self._numbers)
        self.values[node], self.readers[node] = self.evaluate(gate, self.values), set()
        self.rewire(node, gate)
        return node

    def rewire(self, node: int, gate: WeightedGate) -> None:
        """Give a node another gate. Its values, and any unread gates, are left to the caller."""
        for source in self.gates[node].terms if node in self.gates else ():
            self.readers[source].remove(node)
        for source in gate.terms:
            self.readers[source].add(node)
        self.gates[node] = gate

    def sweep(self, nodes: Iterable[int]) -> None:
        """Delete those of the gates that nothing reads, and then their sources likewise."""
        pending = list(nodes)
        while pending:
            node = pending.pop()
            if node in self.gates and not self.readers[node] and node not in self.outputs:
                for source in self.gates.pop(node).terms:
                    self.readers[source].remove(node)
                    pending.append(source)
                del self.values[node], self.readers[node]

    def downstream(self, first: int) -> list[int]:
        """Return a node and its transitive fan-out, each after its sources among them."""
        order, seen, pending = [], set(), [first]
        while pending:
            if (node := pending.pop()) < 0:
                order.append(~node)
            elif node not in seen:
                seen.add(node)
                pending.append(~node)
                pending += self.readers[node]
        return order[::-1]

    def levels(self) -> dict[int, int]:
        """Return the most gates on a path from an input up to each node."""
        levels = dict.fromkeys(range(self.inputs), 0)
        pending = list(self.gates)[::-1]
        while pending:
            sources = self.gates[pending[-1]].terms
            if unknown := [source for source in sources if source not in levels]:
                pending += unknown
            else:
                levels[pending.pop()] = 1 + max(map(levels.__getitem__, sources), default=0)
        return levels
