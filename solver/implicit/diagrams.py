"""Binary decision diagrams (Bryant) of a circuit, built by OxiDD, and exact paths in them."""

import os
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import accumulate
from operator import and_, xor
from typing import NamedTuple

import numpy as np
from oxidd.bdd import BDDFunction, BDDManager
from oxidd.util import DDMemoryError

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, Indices
from threshcap.models.circuit import Circuit, Cover, Gate, Parity, Threshold

__all__ = ["DecisionDiagram", "on_and_off_sets"]

_FALSE, _TRUE = 0, 1
_MOST_ROWS = 256

# OxiDD cannot be interrupted, so these also bound the time of one of its operations.
_MAX_NODES = 2**20
_CACHE_ENTRIES = 2**19
_STACK_BYTES = 2**26  # OxiDD would reserve 1 GiB, which a limit on memory may not allow.


class DecisionDiagram:
    """A set of rows, as the paths from the root to the terminal 1.

    `order` gives the input that each level tests. A path leaves the inputs that it skips free.
    """

    def __init__(self, function: BDDFunction, order: Sequence[int], deadline: Deadline) -> None:
        self._inputs, self._deadline = len(order), deadline
        nodes = [function.manager.false(), function.manager.true()]
        numbers = {node: number for number, node in enumerate(nodes)}

        def number_of(node: BDDFunction) -> int:
            if (number := numbers.setdefault(node, len(nodes))) == len(nodes):
                nodes.append(node)
            return number

        self._root = number_of(function)
        self._tested = [-1, -1]
        children = [(_FALSE, _FALSE), (_TRUE, _TRUE)]
        by_level: dict[int, list[int]] = {}
        for number, node in enumerate(nodes):  # The list grows meanwhile.
            deadline.check()
            if branches := node.cofactors():
                level = node.node_level() or 0
                by_level.setdefault(level, []).append(number)
                self._tested.append(order[level])
                children.append((number_of(branches[1]), number_of(branches[0])))
        self._children: Indices = np.array(children)
        self._levels = [(order[level], np.array(by_level[level])) for level in sorted(by_level)]

    def chow_parameters(self) -> list[int]:
        """For each input, how many more of the rows have a 1 there than a 0."""
        below, above = np.zeros((2, len(self._children)), dtype=object)
        below[_TRUE] = above[self._root] = 1 << self._inputs
        for _, nodes in reversed(self._levels):
            self._deadline.check()
            below[nodes] = below[self._children[nodes]].sum(axis=1) >> 1
        parameters = [0] * self._inputs
        for tested, nodes in self._levels:
            self._deadline.check()
            low, high = self._children[nodes].T
            parameters[tested] = above[nodes] @ (below[high] - below[low]) >> self._inputs + 1
            for children in (low, high):
                np.add.at(above, children, above[nodes] >> 1)
        return parameters

    def lightest_rows(self, weights: Sequence[int]) -> Bits:
        """Return a row with the least weighted sum first, if the set has any.

        Then come the lightest rows that take each branch of each level, if they are not too many.
        """
        # A bit costs what it weighs more than the other bit, so a skipped input costs nothing.
        lighter_bits = np.array([weight < 0 for weight in weights])
        if self._root in (_FALSE, _TRUE):
            return np.tile(lighter_bits, (int(self._root == _TRUE), 1))
        never = sum(map(abs, weights)) + 1
        kind = np.int64 if never < 2**60 else object
        costs = np.array([(max(0, -weight), max(0, weight)) for weight in weights], dtype=kind)
        below, above = np.full((2, len(self._children)), never, dtype=kind)
        below[_TRUE] = above[self._root] = 0
        next_bit, parent, parent_bit = np.zeros((3, len(self._children)), dtype=np.intp)
        for tested, nodes in reversed(self._levels):
            self._deadline.check()
            onwards = below[self._children[nodes]] + costs[tested]
            below[nodes], next_bit[nodes] = onwards.min(axis=1), onwards.argmin(axis=1)
        branches = []
        for tested, nodes in self._levels:
            self._deadline.check()
            for bit, children in enumerate(self._children[nodes].T):
                so_far = above[nodes] + costs[tested, bit : bit + 1]
                np.minimum.at(above, children, so_far)
                is_best = so_far == above[children]
                parent[children[is_best]], parent_bit[children[is_best]] = nodes[is_best], bit
                totals = so_far + below[children]
                if totals.min() < never:
                    branches.append((totals.min(), int(nodes[totals.argmin()]), bit))
        branches = sorted(branches)[:: 1 + len(branches) // _MOST_ROWS]
        rows = np.tile(lighter_bits, (len(branches), 1))
        for row, (_, start, bit) in zip(rows, branches, strict=True):
            self._deadline.check()
            row[self._tested[start]], node = bit, self._children[start, bit]
            while node != _TRUE:
                row[self._tested[node]] = next_bit[node]
                node = self._children[node, next_bit[node]]
            node = start
            while node != self._root:
                row[self._tested[parent[node]]] = parent_bit[node]
                node = parent[node]
        return rows


class _Node(NamedTuple):
    """The diagram of "the remaining terms reach q", for every q from `least` to `most`."""

    least: int
    most: int
    function: BDDFunction


def on_and_off_sets(
    circuit: Circuit, deadline: Deadline
) -> tuple[DecisionDiagram, DecisionDiagram] | None:
    """Return diagrams of the rows that one output labels 1 and 0, or None if they are too large."""
    for order in dict.fromkeys(_orders(circuit)):
        try:
            output, free = _build(circuit, order, deadline)
            on, off = free.imp_strict(output), free.nor(output)
        except DDMemoryError:
            continue
        return DecisionDiagram(on, order, deadline), DecisionDiagram(off, order, deadline)
    return None


def _orders(circuit: Circuit) -> list[tuple[int, ...]]:
    """Orders of the inputs in which those that meet in a gate are close.

    Depth-first search goes to the heaviest source of a gate first, and then by two rules.
    """
    depths, heaviest = [0] * (circuit.inputs + 1), [0] * (circuit.inputs + 1)
    for gate in circuit.gates:
        nodes = [source >> 1 for source in gate.sources]
        depths.append(1 + max(depths[node] for node in nodes))
        heaviest.append(max(*_weights(gate), *(heaviest[node] for node in nodes)))
    ranks: list[Callable[[int], tuple[int, int]]] = [
        lambda node: (heaviest[node], -depths[node]),
        lambda node: (0, depths[node]),
    ]
    return [_depth_first(circuit, rank) for rank in ranks]


def _weights(gate: Gate) -> Sequence[int]:
    return gate.weights if isinstance(gate, Threshold) else [0] * len(gate.sources)


def _depth_first(circuit: Circuit, rank: Callable[[int], tuple[int, int]]) -> tuple[int, ...]:
    seen: dict[int, None] = {}
    pending = [*range(circuit.inputs, 0, -1), circuit.free[0] >> 1, circuit.outputs[0] >> 1]
    while pending:
        if (node := pending.pop()) not in seen:
            seen[node] = None
            if gate := circuit.gate(node):
                pairs = zip(_weights(gate), gate.sources, strict=True)
                ranked = sorted((w, rank(source >> 1), -(source >> 1)) for w, source in pairs)
                pending += [-source for _, _, source in ranked]
    return tuple(node - 1 for node in seen if 0 < node <= circuit.inputs)


def _build(circuit: Circuit, order: Sequence[int], deadline: Deadline) -> list[BDDFunction]:
    """The diagrams of the output and of its don't-cares."""
    os.environ.setdefault("OXIDD_STACK_SIZE", str(_STACK_BYTES))
    manager = BDDManager(_MAX_NODES, _CACHE_ENTRIES, 1)
    manager.add_vars(circuit.inputs)
    values = {0: manager.false()} | {k + 1: manager.var(level) for level, k in enumerate(order)}

    def value(literal: int) -> BDDFunction:
        return ~values[literal >> 1] if literal & 1 else values[literal >> 1]

    for node, gate, spent in circuit.schedule():
        deadline.check()
        if manager.approx_num_inner_nodes() > _MAX_NODES // 2:
            manager.gc()
        sources = list(map(value, gate.sources))
        if isinstance(gate, Parity):
            values[node] = reduce(xor, sorted(sources, key=_level, reverse=True))
        elif isinstance(gate, Cover):
            values[node] = _cover(manager, gate, sources, deadline)
        else:
            values[node] = _threshold(manager, gate, sources, deadline)
        for source in spent:
            del values[source]
    return [value(circuit.outputs[0]), value(circuit.free[0])]


def _level(function: BDDFunction) -> int:
    return function.node_level() or 0


def _cover(
    manager: BDDManager, gate: Cover, sources: list[BDDFunction], deadline: Deadline
) -> BDDFunction:
    upwards = sorted(range(len(sources)), key=lambda k: -_level(sources[k]))
    total = manager.false()
    for cube in gate.cubes:
        deadline.check()
        literals = (
            sources[k] if cube[k] == "1" else ~sources[k] for k in upwards if cube[k] != "-"
        )
        total |= reduce(and_, literals, manager.true())
    return total


def _threshold(
    manager: BDDManager, gate: Threshold, sources: list[BDDFunction], deadline: Deadline
) -> BDDFunction:
    """Build each node once, for the whole interval of quotas that it serves (Abío and others)."""
    terms = sorted(zip(sources, gate.weights, strict=True), key=lambda term: _level(term[0]))
    totals = list(accumulate((weight for _, weight in reversed(terms)), initial=0))[::-1]
    true, false = manager.true(), manager.false()
    beyond = 2 * totals[0] + 1  # No quota is as far from 0.
    known = [[_Node(-beyond, 0, true), _Node(total + 1, beyond, false)] for total in totals]
    ends = [[0, beyond] for _ in totals]

    def find(position: int, quota: int) -> _Node | None:
        node = known[position][bisect_left(ends[position], quota)]
        return node if node.least <= quota else None

    pending, built = [(0, gate.quota)], 0
    while pending:
        position, quota = pending[-1]
        source, weight = terms[position]
        if (low := find(position + 1, quota)) is None:
            pending.append((position + 1, quota))
        elif (high := find(position + 1, quota - weight)) is None:
            pending.append((position + 1, quota - weight))
        else:
            deadline.check()
            if (built := built + 1) > _MAX_NODES // 2:
                raise DDMemoryError
            least, most = max(low.least, high.least + weight), min(low.most, high.most + weight)
            place = bisect_left(ends[position], most)
            ends[position].insert(place, most)
            known[position].insert(
                place, _Node(least, most, source.ite(high.function, low.function))
            )
            pending.pop()
    return known[0][1].function
