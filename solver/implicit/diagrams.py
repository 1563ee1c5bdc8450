"""Binary decision diagrams (Bryant) of a circuit's signals, built by OxiDD."""

import os
from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import accumulate
from operator import and_, xor
from typing import NamedTuple

from oxidd.bdd import BDDFunction, BDDManager
from oxidd.util import DDMemoryError

from threshcap.models.base.deadline import Deadline
from threshcap.models.circuit import Circuit, Cover, Gate, Parity, Threshold
from threshcap.solver.implicit.paths import Diagram

__all__ = ["on_and_off_sets"]

# OxiDD cannot be interrupted, so these also bound the time of one of its operations.
_MAX_NODES = 2**20
_CACHE_ENTRIES = 2**19
_STACK_BYTES = 2**26  # OxiDD would reserve 1 GiB, which a limit on memory may not allow.


class _Node(NamedTuple):
    """The diagram of "the remaining terms reach q", for every q from `least` to `most`."""

    least: int
    most: int
    function: BDDFunction


def on_and_off_sets(circuit: Circuit, deadline: Deadline) -> tuple[Diagram, Diagram] | None:
    """Return diagrams of the rows that one output labels 1 and 0, or None if they are too large."""
    for order in dict.fromkeys(_orders(circuit)):
        try:
            output, free = _build(circuit, order, deadline)
            on, off = free.imp_strict(output), free.nor(output)
        except DDMemoryError:
            continue
        return Diagram(on, order, deadline), Diagram(off, order, deadline)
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
