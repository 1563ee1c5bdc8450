"""The clauses of a miter, which is a circuit whose output is 1 where two others differ."""

from collections.abc import Iterator
from contextlib import closing
from itertools import accumulate, count, islice

from threshcap.models.base.deadline import Deadline
from threshcap.models.circuit import Circuit, Cover, Parity, Threshold
from threshcap.solver.sat.cadical import Cadical

__all__ = ["TooHard", "satisfying_row"]

_FALSE = 1  # Node k is the variable k + 1.
_MAX_DIAGRAM_NODES = 300_000
_MAX_SLICES = 100

Clauses = Iterator[list[int]]


class TooHard(Exception):
    """The SAT problem is past the effort allowed."""


def satisfying_row(circuit: Circuit, deadline: Deadline) -> list[int] | None:
    """Return input bits at which the circuit's one output is 1, or None if there are none."""
    with closing(Cadical()) as solver:
        solver.add([[-_FALSE], [_literal(circuit.outputs[0])]])
        solver.add(_definitions(circuit, deadline))
        for _ in range(_MAX_SLICES):
            deadline.check()
            if (is_satisfiable := solver.solve_slice()) is not None:
                model = set(solver.model()) if is_satisfiable else None
                inputs = range(2, circuit.inputs + 2)
                return None if model is None else [int(variable in model) for variable in inputs]
    raise TooHard


def _literal(signal: int) -> int:
    return -(signal >> 1) - 1 if signal & 1 else (signal >> 1) + 1


def _definitions(circuit: Circuit, deadline: Deadline) -> Clauses:
    """Tseitin's clauses for the gates that the output depends on."""
    fresh = count(circuit.inputs + len(circuit.gates) + 2)
    diagram_nodes = islice(fresh, _MAX_DIAGRAM_NODES)
    for node, gate, _ in circuit.schedule():
        deadline.check()
        sources = list(map(_literal, gate.sources))
        if isinstance(gate, Cover):
            products = [next(fresh) for _ in gate.cubes] if len(gate.cubes) > 1 else [node + 1]
            for product, cube in zip(products, gate.cubes, strict=True):
                deadline.check()
                pairs = zip(sources, cube, strict=True)
                yield from _and(
                    product, [s if bit == "1" else -s for s, bit in pairs if bit != "-"]
                )
            if len(products) > 1:
                yield from _and(-node - 1, [-product for product in products])
        elif isinstance(gate, Parity):
            a = _FALSE
            for b in sources:
                c = next(fresh)
                yield from ([-a, -b, -c], [a, b, -c], [a, -b, c], [-a, b, c])
                a = c
            yield from _and(node + 1, [a])
        else:
            yield from _diagram(node + 1, gate, diagram_nodes)


def _and(result: int, literals: list[int]) -> Clauses:
    yield from ([-result, literal] for literal in literals)
    yield [result, *(-literal for literal in literals)]


def _diagram(root: int, gate: Threshold, fresh: Iterator[int]) -> Clauses:
    """Yield the clauses of a gate's binary decision diagram, whose first node is `root`.

    A node says that the remaining terms reach the remaining quota.
    """
    terms = sorted(zip(map(_literal, gate.sources), gate.weights, strict=True), key=lambda t: -t[1])
    remaining = list(accumulate((weight for _, weight in reversed(terms[1:])), initial=0))
    level = {gate.quota: root}
    for literal, weight in terms:
        below: dict[int, int] = {}
        reach = remaining.pop()
        for quota, node in level.items():
            for left in (quota, quota - weight):
                if 0 < left <= reach and left not in below:
                    below[left] = next(fresh, 0)
                    if not below[left]:
                        raise TooHard
            low, high = (
                -_FALSE if left <= 0 else below.get(left, _FALSE)
                for left in (quota, quota - weight)
            )
            yield from ([-node, high], [-node, literal, low], [node, -low], [node, -literal, -high])
        level = below
