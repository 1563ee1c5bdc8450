"""Counterexample-guided search for a network that computes a circuit."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits
from threshcap.models.circuit import FALSE, Circuit, Cover, negated
from threshcap.models.evidence import Refutation
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints, PointSet
from threshcap.models.units import Unit, UnitKind
from threshcap.solver.implicit.equivalence import wrong_rows
from threshcap.solver.implicit.neuron import MOST_LISTED_INPUTS, NeuronSearch
from threshcap.solver.implicit.rows import Sampler, distinct, spread
from threshcap.solver.portfolio import network_search
from threshcap.solver.runtime.time_slices import Search

__all__ = ["NetworkSearch", "Refuted"]

_FIRST_TRADES = 12
_TRADE_ROUNDS = 2
_MOST_FACTORS = 100


class Refuted(NamedTuple):
    """Some rows of a circuit, and the proof that no network gives them their labels."""

    rows: LabelledPoints
    refutation: Refutation


class NetworkSearch:
    """Decides architectures for one circuit. The rows that one of them needed serve the next."""

    def __init__(self, circuit: Circuit, engine: str, deadline: Deadline) -> None:
        self._circuit, self._engine, self._deadline = circuit, engine, deadline
        self._sampler = Sampler(circuit, deadline)
        self._read = set(circuit.trimmed()[1])
        self._rows = distinct(*map(self._first_rows, range(len(circuit.outputs))))

    def search(self, architecture: Architecture) -> Search[Network | Refuted]:
        """Fit the rows, add some that the network gets wrong, and repeat."""
        while True:
            data = self._sampler.labelled(self._rows)
            outcome = yield from network_search(architecture, data, self._engine, self._deadline)
            if not isinstance(outcome, Network):
                return None if outcome is None else Refuted(data, outcome)
            network = self._without_unread(outcome)
            wrong = wrong_rows(self._circuit, network, self._deadline)
            if not len(wrong):
                return network
            self._rows = distinct(self._rows, wrong)
            yield

    def two_levels(self, kind: UnitKind, readout: str | None) -> tuple[list[Unit], str] | None:
        """If the one output is written as an AND or an OR of neurons, return them and that gate."""
        circuit = self._circuit
        for gate, sign in (("and", 0), ("or", 1)):
            if len(circuit.outputs) > 1 or readout not in (None, gate) or kind.fan_in:
                continue
            factors = list(dict.fromkeys(_factors(circuit, circuit.outputs[0] ^ sign)))
            if not (1 if readout else 2) <= len(factors) <= _MOST_FACTORS:
                continue
            units = []
            for literal in factors:
                part = replace(circuit, outputs=(literal ^ sign,), free=(FALSE,))
                search = NeuronSearch(part, kind, self._deadline)
                outcome = search.attempt()
                if not isinstance(unit := search.decide() if outcome is None else outcome, Unit):
                    break
                units.append(unit)
            else:
                return units, gate
        return None

    def assembled(self, architecture: Architecture, units: list[Unit], gate: str) -> Network | None:
        """Return the units under their gate in an architecture of one hidden layer, if they fit."""
        kind, widths = architecture.kind, architecture.widths or ()
        if len(widths) != 3 or widths[1] < len(units) or kind.degree > 1:
            return None
        top = UnitKind(gate=gate).fixed_unit(widths[1])
        if top is None or not architecture.units[-1].kind.admits(top):
            return None
        copies = units[:1] * (widths[1] - len(units))
        return Network(architecture, (*units, *copies, top))

    def _first_rows(self, output: int) -> Bits:
        """All the rows of a small output, or else some trades, which force a second unit."""
        function, read = self._circuit.with_output(output).trimmed()
        if function.inputs <= MOST_LISTED_INPUTS:
            rows = PointSet.cube(function.inputs).rows[:, :-1] == 1
        else:
            sampler = Sampler(function, self._deadline)
            boundary = sampler.boundary_rows()
            trades = sampler.trades(boundary, _TRADE_ROUNDS)[:_FIRST_TRADES]
            rows = np.vstack([boundary[:2], *trades])
        return spread(rows, read, self._circuit.inputs)

    def _without_unread(self, network: Network) -> Network:
        """Give the weight 0 to the inputs that no output reads, which are 0 in all the rows."""
        architecture = network.architecture
        is_plain = all(s.kind.degree == 1 and s.kind.allows([0]) for s in architecture.units)
        if not is_plain or architecture.has_shared_weights:
            return network
        unread = set(range(architecture.inputs)) - self._read
        units = []
        for unit, spec in zip(network.units, architecture.units, strict=True):
            pairs = zip(unit.weights, spec.sources, strict=True)
            units.append(Unit(tuple(0 if node in unread else w for w, node in pairs), unit.bias))
        return Network(architecture, tuple(units))


def _factors(circuit: Circuit, literal: int) -> Iterator[int]:
    """Yield literals whose conjunction is the given one, opening every AND gate on the way."""
    pending, seen = [literal], set()
    while pending:
        if (literal := pending.pop()) in seen:
            continue
        seen.add(literal)
        gate = circuit.gate(literal >> 1)
        if isinstance(gate, Cover) and len(gate.cubes) == 1 and not literal & 1:
            pairs = zip(gate.sources, gate.cubes[0], strict=True)
            pending += reversed([s if bit == "1" else negated(s) for s, bit in pairs])
        else:
            yield literal
