"""Counterexample-guided search for a network that computes a circuit."""

from collections import defaultdict
from collections.abc import Generator, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from math import prod
from typing import Any, NamedTuple

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, Indices
from threshcap.models.circuit import FALSE, Circuit, CircuitBuilder, Cover, Threshold, negated
from threshcap.models.evidence import Refutation
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints, PointSet, numbered
from threshcap.models.units import PLAIN, Unit, UnitKind
from threshcap.solver.heuristics.tied_inputs import can_tie, on_counts, untied
from threshcap.solver.implicit.equivalence import wrong_rows
from threshcap.solver.implicit.neuron import MOST_LISTED_INPUTS, NeuronSearch
from threshcap.solver.implicit.players import TradingClique
from threshcap.solver.implicit.rows import Sampler, distinct, homogeneous, spread
from threshcap.solver.portfolio import network_search
from threshcap.solver.runtime.time_slices import Entrant, Search, race

__all__ = ["NetworkSearch", "Refuted"]

_FIRST_TRADES = 12
_TRADE_ROUNDS = 2
_MOST_FACTORS = 100
_MOST_CLASSES = 12
_MOST_COUNTS = 2**18
_BITS_PER_BATCH = 2**23
_DIRECTIONS = 6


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
        self._classes = _interchangeable(circuit)
        self._cliques: dict[int, TradingClique] = {}
        self._counted: list[LabelledPoints] = []

    @cached_property
    def _rows(self) -> Bits:
        return distinct(*map(self._first_rows, range(len(self._circuit.outputs))))

    def search(self, architecture: Architecture) -> Search[Network | Refuted]:
        """Race the complete search with one that can only find, and one that can only refute."""
        entrants: list[Entrant[Any]] = [Entrant(self._by_counterexamples(architecture))]
        if self._engine == "auto":
            entrants.append(Entrant(self.with_tied_weights(architecture), 4, delay=0.01))
            entrants.append(Entrant(self._by_trades(architecture), 4, delay=0.01))
        return race(entrants)

    def _by_trades(self, architecture: Architecture) -> Search[Refuted]:
        """Under an AND or an OR, refute with more rows that pairwise trade than there are units."""
        widths = architecture.widths or ()
        if (
            len(widths) != 3
            or architecture.readout not in ("and", "or")
            or architecture.kind.degree > 1
        ):
            return None
        if (label := int(architecture.readout == "or")) not in self._cliques:
            self._cliques[label] = TradingClique(self._sampler, label)
        if (rows := (yield from self._cliques[label].rows(widths[1] + 1))) is None:
            return None
        data = self._sampler.labelled(rows)
        outcome = yield from network_search(architecture, data, "sat", self._deadline)
        return Refuted(data, outcome) if isinstance(outcome, Refutation) else None

    def with_tied_weights(self, architecture: Architecture) -> Search[Network]:
        """Give interchangeable inputs one weight, so that a row matters only by its counts."""
        classes, random = self._classes, np.random.default_rng(0)
        if len(classes) > min(_MOST_CLASSES, architecture.inputs - 1) or not can_tie(architecture):
            return None
        tied, grid = on_counts(architecture, len(classes)), (yield from self._labelled_grid())
        counts, ends = grid.points.rows[:, :-1], grid.points.rows[[0, -1], :-1]
        while True:
            data = self._labelled_counts(ends)
            network = yield from network_search(tied, data, "auto", self._deadline)
            if not isinstance(network, Network):
                return None
            outputs = [node - tied.inputs for node in tied.output_nodes]
            is_wrong = (network.activations(grid.points)[:, outputs] == 1 - grid.labels).any(axis=1)
            if not len(wrong := counts[is_wrong]):
                network = untied(network, architecture, classes)
                if not len(rows := wrong_rows(self._circuit, network, self._deadline)):
                    return network
                wrong = np.column_stack([rows[:, members].sum(axis=1) for members in classes])
            # The corners of a region that is wrong teach the most.
            directions = random.normal(size=(len(classes), _DIRECTIONS)) / (counts[-1:].T + 1)
            ends = np.unique(np.vstack([ends, wrong[(wrong @ directions).argmax(axis=0)]]), axis=0)
            yield

    def _labelled_grid(self) -> Generator[None, None, LabelledPoints]:
        """All the counts with their labels, or a sample of them, from none to all."""
        sizes = [len(members) + 1 for members in self._classes]
        if prod(sizes) <= _MOST_COUNTS:
            counts = np.indices(sizes).reshape(len(sizes), -1).T
        else:
            counts = np.random.default_rng(0).integers(sizes, size=(_MOST_COUNTS, len(sizes)))
            counts[0], counts[-1] = 0, np.array(sizes) - 1
        batches = np.array_split(counts, 1 + len(counts) * self._circuit.inputs // _BITS_PER_BATCH)
        while len(self._counted) < len(batches):  # Searches that run side by side share the work.
            self._counted.append(self._labelled_counts(batches[len(self._counted)]))
            yield
        points = PointSet(homogeneous(counts), self._counted[0].points.names)
        labels = np.vstack([batch.labels for batch in self._counted])
        return LabelledPoints(points, labels, self._circuit.output_names)

    def _labelled_counts(self, counts: Indices) -> LabelledPoints:
        columns = np.empty((self._circuit.inputs, len(counts)), dtype=bool)
        for members, count in zip(self._classes, counts.T.astype(np.int16), strict=True):
            columns[members] = np.arange(len(members), dtype=np.int16)[:, None] < count
        points = PointSet(homogeneous(counts), numbered("x", len(self._classes)))
        return LabelledPoints(points, self._sampler.labels(columns.T), self._circuit.output_names)

    def _by_counterexamples(self, architecture: Architecture) -> Search[Network | Refuted]:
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
            parts = (replace(circuit, outputs=(f ^ sign,), free=(FALSE,)) for f in factors)
            units = list(map(self._neuron, parts))
            if all(units):
                return _under_gate(architecture, gate, list(filter(None, units)))
        return None

    def with_fewer_units(self, network: Network) -> Search[Network]:
        """Under an AND or an OR, drop a unit that the others imply, or merge two into one."""
        hidden, (last,) = network.layers
        gate = "or" if last.bias == -1 and network.architecture.readout != "and" else "and"
        builder, sign = CircuitBuilder(self._circuit.input_names), int(gate == "or")
        votes = [
            builder.at_least(zip(builder.inputs, u.weights, strict=True), -u.bias) ^ sign
            for u in hidden
        ]
        places = range(len(hidden))
        for chosen in (*combinations(places, 1), *combinations(places, 2)):
            yield
            kept = [hidden[k] for k in places if k not in chosen]
            if len(chosen) == 2:
                merged = builder.all_of(votes[k] for k in chosen) ^ sign
                settled = negated(builder.all_of(votes[k] for k in places if k not in chosen))
                if unit := self._neuron(builder.circuit([merged], ["y"], [settled])):
                    return _under_gate(network.architecture, gate, [*kept, unit])
            elif kept:
                fewer = _under_gate(network.architecture, gate, kept)
                if not len(wrong_rows(self._circuit, fewer, self._deadline)):
                    return fewer
        return None

    def fitted_as_written(self, architecture: Architecture) -> Network | None:
        """Return the same, widened to the architecture by copies of a unit, if it fits."""
        written = self.as_written(architecture)
        if written is None or (spare := architecture.layer_widths[0] - written.widths[1]) < 0:
            return None
        hidden, (output,) = written.layers
        bias = (
            output.bias
            if output.bias == -1 and architecture.readout != "and"
            else output.bias - spare
        )
        output = Unit((1,) * (len(hidden) + spare), bias)
        return Network(architecture, (*hidden, *hidden[:1] * spare, output))

    def _neuron(self, part: Circuit) -> Unit | None:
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


def _under_gate(architecture: Architecture, gate: str, units: list[Unit]) -> Network:
    output = UnitKind(gate=gate).fixed_unit(len(units))
    assert output is not None
    return Network(architecture.with_hidden_width(len(units)), (*units, output))


def _interchangeable(circuit: Circuit) -> list[list[int]]:
    """Classes of inputs that the same gates read in the same way."""
    roles: defaultdict[int, list[object]] = defaultdict(list)
    readers = list(circuit.outputs + circuit.free)
    for place, literal in enumerate(readers):
        roles[literal >> 1].append(place)
    seen = {literal >> 1: None for literal in readers}
    for node in (pending := list(seen)):  # The list grows meanwhile.
        if (gate := circuit.gate(node)) is None:
            continue
        sources, uses = gate.sources, list[object]([1] * len(gate.sources))
        if isinstance(gate, Threshold):
            uses = list(gate.weights)
        elif isinstance(gate, Cover) and len(gate.cubes) > 1:
            uses = list(zip(*gate.cubes, strict=True))
        elif isinstance(gate, Cover):
            sources = tuple(_factors(circuit, 2 * node))
            uses = [1] * len(sources)
        for source, use in zip(sources, uses, strict=True):
            roles[source >> 1].append((node, source & 1, use))
            if source >> 1 not in seen:
                seen[source >> 1] = None
                pending.append(source >> 1)
    classes: defaultdict[tuple[object, ...], list[int]] = defaultdict(list)
    for column in range(circuit.inputs):
        classes[tuple(roles[column + 1])].append(column)
    return list(classes.values())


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
