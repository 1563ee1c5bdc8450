"""Equivalence checking of a network against a circuit, by a miter.

Simulation may find a row where they differ. That there is none is proved by following adders, by a
decision diagram or, where that grows too large, by SAT or by simulating every row.

A full adder keeps a sum: a + b + c = XOR + 2 MAJ. So a wide threshold gate may read the adder's
outputs in place of its inputs, and in the end it reads only the few bits of the total. The circuit
is then *cut* there: what is 0 whatever those bits are, is 0 on every row.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.matrices import Bits
from threshcap.models.circuit import FALSE, Circuit, CircuitBuilder, Threshold, negated
from threshcap.models.circuit_simulation import Simulator, gate_values
from threshcap.models.network import Network, unit_terms
from threshcap.solver.implicit.diagrams import on_and_off_sets
from threshcap.solver.implicit.rows import Sampler, distinct, spread
from threshcap.solver.sat.miter import TooHard, satisfying_row

__all__ = ["MANY_INPUTS", "OutOfEffort", "cut_after_adders", "wrong_rows"]

# Truth tables on three leaves.
_LEAVES, _ALL = (0xAA, 0xCC, 0xF0), 0xFF
_XOR3, _MAJORITY, _XOR2, _AND, _OR = 0x96, 0xE8, 0x66, 0x88, 0xEE
_MAJORITIES = {0xE8, 0xD4, 0xB2, 0x8E}  # With no leaf negated, or one.
_MOST_CUTS = 16
_MOST_LEFT = 24

Leaves = tuple[int, ...]

MANY_INPUTS = 64  # From here on, a tree of adders may well defeat a decision diagram.

_ROWS_PER_OUTPUT = 8
# Operations on bits. Trees of adders defeat both other methods even on 24 inputs.
_QUICK_SWEEP, _LONGEST_SWEEP = 2**37, 2**42


def cut_after_adders(circuit: Circuit, deadline: Deadline) -> Circuit | None:
    """Return a circuit of few inputs that can be 1 if this one's output can, or else None."""
    wide = [(len(g.sources), k, g) for k, g, _ in circuit.schedule() if isinstance(g, Threshold)]
    if not wide:
        return None
    _, node, gate = max(wide)
    total = _Sum(circuit, gate, node, deadline)
    total.compress()
    terms = [(literal, 2**place) for (_, place), literal in total.terms.items()]
    if len(terms) > _MOST_LEFT or total.quota > sum(weight for _, weight in terms):
        return None
    sources, weights = zip(*terms, strict=True)
    gates = list(circuit.gates)
    gates[node - circuit.inputs - 1] = Threshold(sources, weights, total.quota)
    cut = replace(circuit, gates=tuple(gates)).cut_at({source >> 1 for source in sources})
    return cut if cut.inputs <= _MOST_LEFT else None


class _Sum:
    """A gate's weighted sum, as the literal of a node at each binary place, and its quota."""

    def __init__(self, circuit: Circuit, gate: Threshold, end: int, deadline: Deadline) -> None:
        self._circuit, self._deadline, self.quota = circuit, deadline, gate.quota
        self.terms = {
            (source >> 1, place): source
            for source, weight in zip(gate.sources, gate.weights, strict=True)
            for place in range(weight.bit_length())
            if weight >> place & 1
        }
        self._roots: defaultdict[Leaves, list[int]] = defaultdict(list)
        for leaves, root in self._cuts(end):
            self._roots[leaves].append(root)
        shared = [leaves for leaves, roots in self._roots.items() if len(roots) > 1]
        full = [leaves for leaves in shared if len(leaves) == 3 and self._is_full_adder(leaves)]
        inner = {pair for leaves in full for pair in combinations(leaves, 2)}
        self._adders: defaultdict[int, list[Leaves]] = defaultdict(list)
        for leaves in full + [pair for pair in shared if len(pair) == 2 and pair not in inner]:
            for leaf in leaves:
                self._adders[leaf].append(leaves)

    def compress(self) -> None:
        """Pass the terms through adders, for as long as any has all its inputs at one place."""
        pending = list(self.terms)
        while pending:
            self._deadline.check()
            node, place = pending.pop()
            for leaves in self._adders[node]:
                if all((leaf, place) in self.terms for leaf in leaves):
                    pending += self._add(leaves, place)

    def _add(self, leaves: Leaves, place: int) -> list[tuple[int, int]]:
        """Replace these terms by their sum and carry, if the circuit has both, and return those."""
        literals = self._functions([self.terms[leaf, place] for leaf in leaves])
        # Each is the low bit, the carry, and by how much they exceed the sum.
        forms = (
            [(_XOR3, _MAJORITY, 0)]
            if len(leaves) == 3
            else [(_XOR2, _AND, 0), (_XOR2 ^ _ALL, _OR, 1)]
        )
        for low, carry, excess in forms:
            if low in literals and carry in literals:
                found = {
                    (literals[f] >> 1, place + k): literals[f] for k, f in enumerate((low, carry))
                }
                if self.terms.keys().isdisjoint(found):
                    for leaf in leaves:
                        del self.terms[leaf, place]
                    self.terms |= found
                    self.quota += excess << place
                    return list(found)
        return []

    def _is_full_adder(self, leaves: Leaves) -> bool:
        tables = self._functions([2 * leaf for leaf in leaves])
        return _XOR3 in tables and not _MAJORITIES.isdisjoint(tables)

    def _functions(self, literals: Sequence[int]) -> dict[int, int]:
        """By its truth table on these literals, each signal that depends on them alone."""
        self._deadline.check()
        values = {0: 0} | {
            k >> 1: v ^ _ALL * (k & 1) for k, v in zip(literals, _LEAVES, strict=False)
        }
        roots = self._roots[tuple(literal >> 1 for literal in literals)]
        pending = list(roots)
        while pending:
            gate = self._circuit.gate(pending[-1])
            assert gate is not None, "every path from an input passes a leaf"
            if unknown := [source >> 1 for source in gate.sources if source >> 1 not in values]:
                pending += unknown
            else:
                values[pending.pop()] = gate_values(gate, values, 8)
        return {values[root] ^ _ALL * sign: 2 * root + sign for root in roots for sign in (0, 1)}

    def _cuts(self, end: int) -> Iterator[tuple[Leaves, int]]:
        """Yield each node below `end` with the sets of at most three nodes that determine it."""
        cuts = {k: [frozenset([k] if k else [])] for k in range(end)}
        for node, gate, _ in self._circuit.schedule():
            self._deadline.check()
            if node < end and len(gate.sources) <= 3:
                choices = product(*(cuts[source >> 1] for source in gate.sources))
                unions = {frozenset[int]().union(*choice) for choice in choices}
                small = sorted((cut for cut in unions if len(cut) <= 3), key=len)[:_MOST_CUTS]
                cuts[node] += small
                yield from ((tuple(sorted(cut)), node) for cut in small)


class OutOfEffort(Unfinished):
    """Neither method settles an equivalence. Like the time limit, it makes the answer unknown."""


def wrong_rows(
    circuit: Circuit, network: Network, deadline: Deadline, tries_diagrams: bool = True
) -> Bits:
    """Return some rows that the network gets wrong. There are none only if it is right on all."""
    miters = _miters(circuit, network)
    found = [np.zeros((0, circuit.inputs), dtype=bool)]
    for is_exact in (False, True):
        for output in (k for k, literal in enumerate(miters.outputs) if literal != FALSE):
            miter, positions = miters.with_output(output).trimmed()
            if is_exact:
                rows = _by_proof(miter, deadline, tries_diagrams)
            else:
                rows = _by_simulation(miter, circuit.with_output(output), positions, deadline)
            found.append(spread(rows[:_ROWS_PER_OUTPUT], positions, circuit.inputs))
            if is_exact and len(rows):
                break
        if any(map(len, found)):
            break
    return distinct(*found)


def _miters(circuit: Circuit, network: Network) -> Circuit:
    """The circuit whose outputs are 1 where the network's are wrong."""
    builder = CircuitBuilder(circuit.input_names, circuit.gates)
    literals = list(builder.inputs)
    for unit, spec in zip(network.units, network.architecture.units, strict=True):
        terms = [
            (builder.all_of(literals[node] for node in nodes), weight)
            for weight, nodes in unit_terms(unit, spec)
        ]
        literals.append(builder.at_least(terms, -unit.bias))
    given = (literals[node] for node in network.architecture.output_nodes)
    wrong = [
        FALSE
        if found == wanted
        else builder.all_of([builder.parity([wanted, found]), negated(free)])
        for found, wanted, free in zip(given, circuit.outputs, circuit.free, strict=True)
    ]
    return builder.circuit(wrong, circuit.output_names)


def _by_simulation(miter: Circuit, wanted: Circuit, kept: list[int], deadline: Deadline) -> Bits:
    """Try rows at the boundary of the wanted output, which teach the most, and then random ones."""
    sampler, (function, read) = Sampler(miter, deadline), wanted.trimmed()
    boundary = spread(Sampler(function, deadline).boundary_rows(), read, wanted.inputs)
    rows = np.vstack([boundary[:, kept], sampler.random_rows()])
    wrong: Bits = rows[sampler.labels(rows)[:, 0] == 1]
    return wrong


def _by_proof(miter: Circuit, deadline: Deadline, tries_diagrams: bool) -> Bits:
    cut = cut_after_adders(miter, deadline) if miter.inputs > MANY_INPUTS else None
    if cut and not len(Simulator(cut, lambda _: deadline.check()).some_ones()):
        return np.zeros((0, miter.inputs), dtype=bool)
    if tries_diagrams and (diagrams := on_and_off_sets(miter, deadline)):
        return distinct(diagrams[0].lightest_rows([1] * miter.inputs))
    simulator = Simulator(miter, lambda _: deadline.check())
    if (work := simulator.work_on_cube()) > _QUICK_SWEEP:
        with suppress(TooHard):
            row = satisfying_row(miter, deadline)
            return np.array([] if row is None else [row], dtype=bool).reshape(-1, miter.inputs)
    if work > _LONGEST_SWEEP:
        raise OutOfEffort("the test of equivalence is too hard for both decision diagrams and SAT")
    rows = simulator.some_ones()
    return rows[:: 1 + len(rows) // _ROWS_PER_OUTPUT]
