"""Counterexample-guided search for a network that computes a circuit."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits
from threshcap.models.circuit import FALSE, Circuit, Cover
from threshcap.models.evidence import Refutation
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints, PointSet
from threshcap.models.units import PLAIN, Unit, UnitKind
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

    @cached_property
    def _rows(self) -> Bits:
        return distinct(*map(self._first_rows, range(len(self._circuit.outputs))))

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

    def as_written(self, architecture: Architecture) -> Network | None:
        """If the one output is written as an AND or an OR of neurons, return that network.

        It has the architecture's one hidden layer, but as many units there as it needs.
        """
        circuit, widths = self._circuit, architecture.widths or ()
        if widths[2:] != (1,) or architecture.kind != PLAIN:
            return None
        for gate, sign in (("and", 0), ("or", 1)):
            factors = list(_factors(circuit, circuit.outputs[0] ^ sign))
            if architecture.readout not in (None, gate) or len(factors) > _MOST_FACTORS:
                continue
            units = [self._neuron(literal ^ sign) for literal in factors]
            top = UnitKind(gate=gate).fixed_unit(len(units))
            if top and all(units):
                fitted = replace(architecture, widths=(circuit.inputs, len(units), 1))
                return Network(fitted, (*filter(None, units), top))
        return None

    def fitted_as_written(self, architecture: Architecture) -> Network | None:
        """Return the same, widened to the architecture by copies of a unit, if it fits."""
        written = self.as_written(architecture)
        if written is None or (spare := architecture.layer_widths[0] - written.widths[1]) < 0:
            return None
        hidden, (top,) = written.layers
        bias = top.bias if top.bias == -1 and architecture.readout != "and" else top.bias - spare
        top = Unit((1,) * (len(hidden) + spare), bias)
        return Network(architecture, (*hidden, *hidden[:1] * spare, top))

    def _neuron(self, literal: int) -> Unit | None:
        part = replace(self._circuit, outputs=(literal,), free=(FALSE,))
        search = NeuronSearch(part, PLAIN, self._deadline)
        outcome = search.attempt()
        outcome = search.decide() if outcome is None else outcome
        return outcome if isinstance(outcome, Unit) else None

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
            pending += reversed(gate.sources)
        else:
            yield literal
