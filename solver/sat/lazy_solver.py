"""Lazy clause generation: solve, test each unit's table for separability, learn, and repeat."""

from abc import ABC, abstractmethod
from collections.abc import Container, Generator, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, integer_array
from threshcap.models.evidence import Refutation
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE
from threshcap.models.units import Unit
from threshcap.solver.sat.cadical import Cadical, read_refutation
from threshcap.solver.sat.encoding import Encoding
from threshcap.solver.sat.formula import Cnf, Tables, Vector
from threshcap.solver.separability.fit_network import fit_network
from threshcap.solver.separability.integer_weights import Exhausted
from threshcap.solver.separability.separate import separate

__all__ = ["LazySolver", "TheorySolver"]

Side = tuple[Vector, bool]  # A table's entry, and its value.

_CLAUSES_PER_SLICE = 20_000


class TheorySolver(ABC):
    """Solves a formula that grows until a theory accepts a model. Close it after use."""

    def __init__(
        self,
        formula: Cnf,
        deadline: Deadline,
        logs_proof: bool = True,
        fixed_slice: int | None = None,
    ) -> None:
        self._formula, self._deadline = formula, deadline
        self.cadical = Cadical(logs_proof, fixed_slice)
        self._loaded = 0
        self.model: set[int] = set()

    def close(self) -> None:
        self.cadical.close()

    @abstractmethod
    def _accepts_model(self) -> Generator[None, None, bool]:
        """Return whether `model` has weights. If not, add to the formula."""

    def solve(self, assumptions: Sequence[int] = ()) -> Generator[None, None, bool]:
        """Return whether some model meets the assumptions and has weights."""
        clauses = self._formula.clauses
        while True:
            yield
            batch = clauses[self._loaded : self._loaded + _CLAUSES_PER_SLICE]
            self.cadical.add(batch)
            self._loaded += len(batch)
            if self._loaded < len(clauses):
                continue
            if (is_satisfiable := self.cadical.solve_slice(assumptions)) is None:
                continue
            if not is_satisfiable:
                return False
            self.model = set(self.cadical.model())
            if (yield from self._accepts_model()):
                return True

    def refutation(self) -> Refutation:
        """Return the proof, after `solve` without assumptions has found no model."""
        return read_refutation(self._formula, self.cadical.proof(), self._deadline)


class LazySolver(TheorySolver):
    """Solves an encoding of threshold units, and keeps what it learns for later calls."""

    def __init__(
        self,
        encoding: Encoding,
        deadline: Deadline,
        logs_proof: bool = True,
        fixed_slice: int | None = None,
    ) -> None:
        super().__init__(encoding.formula, deadline, logs_proof, fixed_slice)
        self._encoding = encoding
        self._separable: set[object] = set()
        self._fires = np.array([encoding.fires[node] for node in sorted(encoding.fires)]).T
        self._activations = np.zeros(self._fires.shape, dtype=bool)

    def _accepts_model(self) -> Generator[None, None, bool]:
        self._activations = np.isin(self._fires, list(self.model))
        yield from _learn_from_model(
            self._encoding, self._activations, self.model, self._separable, self._deadline
        )
        return self._loaded == len(self._formula.clauses)

    def outputs(self) -> Bits:
        """Return each output's value on each row, in the model just found."""
        architecture = self._encoding.architecture_in(self.model)
        return self._activations[:, np.array(architecture.output_nodes) - architecture.inputs]

    def network(self) -> Network:
        """Fit weights to the model just found, each unit on the wires that the model gives it."""
        encoding, data = self._encoding, self._encoding.data
        architecture = encoding.architecture_in(self.model)
        labels = np.where(data.labels == DONT_CARE, DONT_CARE, self.outputs())
        computed = replace(data, labels=labels.astype(np.int8))
        wired = {
            node: tables.connected(tables.nodes.index(node), self.model)
            for node, tables in encoding.tables_of.items()
            if tables.wires
        }
        sparse = _with_wires(architecture, wired)
        network = fit_network(sparse, computed, self._activations, self._deadline)
        assert network is not None, "separable tables did not give a network"
        return _on_all_sources(network, architecture)


def _learn_from_model(
    encoding: Encoding,
    activations: Bits,
    model: Container[int],
    separable: set[object],
    deadline: Deadline,
) -> Iterator[None]:
    """Add a clause for each unit whose values in the model no weights can give.

    `separable` remembers the sets of values that have passed already.
    """
    architecture, labels = encoding.architecture, encoding.sink_labels
    vectors_of = cache(lambda tables: encoding.vectors(tables, activations))
    faulty = None
    for group in architecture.weight_groups:
        first = encoding.tables_of[group[0]]
        if faulty not in (None, first):
            break  # The layers above rest on values that cannot occur.
        if first.spec.kind.gate:
            for node in group:
                _correct_gate(encoding, node, activations)
            continue
        origin_of: dict[Side, tuple[Tables, int]] = {}
        for node in group:
            tables, values = encoding.tables_of[node], activations[:, node - architecture.inputs]
            for row, side in enumerate(zip(vectors_of(tables), values.tolist(), strict=True)):
                if node not in labels or labels[node][row] != DONT_CARE:
                    origin_of[side] = tables, row
        wired = first.connected(first.nodes.index(group[0]), model) if first.wires else None
        key = first.spec.kind, frozenset(origin_of), None if wired is None else tuple(wired)
        if not origin_of or key in separable:
            continue
        conflict = _refute(first, list(origin_of), wired, deadline)
        if not conflict:
            separable.add(key)
            continue
        for side in conflict:
            tables, row = origin_of[side]
            sources = np.array(encoding.hidden_sources(tables), dtype=int) - architecture.inputs
            encoding.link(tables, row, activations[row, sources].tolist(), side[0])
        faulty = first
        yield


def _refute(
    tables: Tables, sides: list[Side], wired: Sequence[int] | None, deadline: Deadline
) -> list[Side]:
    """Forbid some of the sides that no weights give together, and return those; or return none.

    If `wired` is given, only the weights at those positions may be nonzero.
    """
    kind = replace(tables.spec.kind, fan_in=None)
    vectors, fires = zip(*sides, strict=True)
    rows, cut = integer_array(vectors), []
    if wired is not None:
        cut = sorted(set(range(rows.shape[1] - 1)).difference(wired))
        rows[:, cut] = 0
    outcome = separate(rows, np.array(fires), kind, deadline)
    if isinstance(outcome, Unit):
        return []
    if isinstance(outcome, Exhausted):
        tables.forbid([sides[k] for k in outcome.rows], cut)
        return [sides[k] for k in outcome.rows]
    lemma = [(vectors[k], factor if fires[k] else -factor) for k, factor in outcome.items()]
    is_signed = kind.relaxed.restriction == "real"
    sums = {k: sum(factor * vector[k] for vector, factor in lemma) for k in cut}
    unless = [k for k, total in sums.items() if total > 0 or (total and is_signed)]
    tables.learn(lemma, balanced=is_signed, unless=unless)
    return [sides[k] for k in outcome]


def _correct_gate(encoding: Encoding, node: int, activations: Bits) -> None:
    """Add a clause for each row on which a fixed gate lacks the value that its sources force."""
    tables, inputs = encoding.tables_of[node], encoding.architecture.inputs
    sources = encoding.hidden_sources(tables)
    for row, counts in enumerate(encoding.forcing_counts(tables)):
        value = bool(activations[row, node - inputs])
        opposed = [source for source in sources if activations[row, source - inputs] != value]
        if len(opposed) >= counts[not value] and encoding.is_possible(node, row, value):
            encoding.force_gate(node, row, opposed[: counts[not value]], not value)


def _with_wires(architecture: Architecture, wired: Mapping[int, Sequence[int]]) -> Architecture:
    """The architecture in which each unit of `wired` reads only its sources at those positions.

    A unit with no wire keeps its first source, since a unit must have one.
    """
    if not wired:
        return architecture
    units = list(architecture.units)
    for node, places in wired.items():
        spec = architecture.spec(node)
        sources = tuple(spec.sources[place] for place in places or [0])
        units[node - architecture.inputs] = replace(spec, sources=sources)
    return Architecture.listed(architecture.inputs, units, architecture.output_nodes)


def _on_all_sources(network: Network, architecture: Architecture) -> Network:
    """The same network in an architecture with more wires, whose weights are 0."""
    units = list(network.units)
    pairs = zip(network.architecture.units, architecture.units, strict=True)
    for index, (wired, full) in enumerate(pairs):
        if wired.sources != full.sources:
            weight_of = dict(zip(wired.sources, units[index].weights, strict=True))
            weights = tuple(weight_of.get(source, 0) for source in full.sources)
            units[index] = Unit(weights, units[index].bias)
    return Network(architecture, tuple(units))
