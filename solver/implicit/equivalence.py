"""Equivalence checking of a network against a circuit, by a miter.

Simulation may find a row where they differ. That there is none is proved by following adders, by a
decision diagram or, where that grows too large, by SAT or by simulating every row.
"""

from contextlib import suppress

import numpy as np

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.matrices import Bits
from threshcap.models.circuit import FALSE, Circuit, CircuitBuilder, negated
from threshcap.models.circuit_simulation import Simulator
from threshcap.models.network import Network, unit_terms
from threshcap.solver.implicit.adders import cut_after_adders
from threshcap.solver.implicit.diagrams import on_and_off_sets
from threshcap.solver.implicit.rows import Sampler, distinct, spread
from threshcap.solver.sat.miter import TooHard, satisfying_row

__all__ = ["MANY_INPUTS", "OutOfEffort", "wrong_rows"]

MANY_INPUTS = 64  # From here on, a tree of adders may well defeat a decision diagram.

_ROWS_PER_OUTPUT = 8
# Operations on bits. Trees of adders defeat both other methods even on 24 inputs.
_QUICK_SWEEP, _LONGEST_SWEEP = 2**37, 2**42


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
