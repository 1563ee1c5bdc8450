"""Lazy clause generation: solve, test each unit's table for separability, learn, and repeat."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits
from threshcap.models.evidence import Refutation
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE
from threshcap.solver.runtime.time_slices import Search
from threshcap.solver.sat.cadical import Cadical
from threshcap.solver.sat.encoding import Encoding
from threshcap.solver.sat.fan_in import on_all_sources, with_wires
from threshcap.solver.sat.learning import learn_from_model
from threshcap.solver.sat.lrat import read_refutation
from threshcap.solver.separability.fit_network import fit_network

__all__ = ["LazySolver"]

_CLAUSES_PER_SLICE = 20_000


class LazySolver:
    """Solves one encoding, and keeps what it learns for later calls. Close it after use."""

    def __init__(
        self,
        encoding: Encoding,
        deadline: Deadline,
        logs_proof: bool = True,
        fixed_slice: int | None = None,
    ) -> None:
        self._encoding, self._deadline = encoding, deadline
        self.cadical = Cadical(logs_proof, fixed_slice)
        self._loaded = 0
        self._separable: set[object] = set()
        self._fires = np.array([encoding.fires[node] for node in sorted(encoding.fires)]).T
        self.model: set[int] = set()
        self._activations = np.zeros(self._fires.shape, dtype=bool)

    def close(self) -> None:
        self.cadical.close()

    def solve(self, assumptions: Sequence[int] = ()) -> Generator[None, None, bool]:
        """Return whether some model meets the assumptions and has weights for all its units."""
        clauses = self._encoding.formula.clauses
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
            model = self.cadical.model()
            self.model, self._activations = set(model), np.isin(self._fires, model)
            yield from learn_from_model(
                self._encoding, self._activations, self.model, self._separable, self._deadline
            )
            if self._loaded == len(clauses):
                return True

    def solve_while(self, goes_on: Callable[[], bool]) -> Search[bool]:
        """Like `solve`, but give up once `goes_on` is false."""
        with closing(self.solve()) as solving:
            try:
                while goes_on():
                    yield next(solving)
            except StopIteration as end:
                return bool(end.value)
        return None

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
        sparse = with_wires(architecture, wired)
        network = fit_network(sparse, computed, self._activations, self._deadline)
        assert network is not None, "separable tables did not give a network"
        return on_all_sources(network, architecture)

    def refutation(self) -> Refutation:
        """Return the proof, after `solve` without assumptions has found no model."""
        return read_refutation(self._encoding.formula, self.cadical.proof(), self._deadline)
