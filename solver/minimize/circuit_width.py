"""The least width of one hidden layer, for a function that is too large to list."""

from collections.abc import Callable
from dataclasses import replace

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.circuit import Circuit
from threshcap.models.evidence import Refutation
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.solver.implicit.networks import NetworkSearch
from threshcap.solver.minimize.bracket import Bracket
from threshcap.solver.runtime.time_slices import Search, finish

__all__ = ["CircuitWidthBracket"]


class CircuitWidthBracket(Bracket):
    """Bounds on the least width of plain units. `check` is called on each refutation and its rows.

    `narrowest` is the architecture of width 1.
    """

    def __init__(
        self,
        narrowest: Architecture,
        circuit: Circuit,
        deadline: Deadline,
        check: Callable[[Architecture, LabelledPoints, Refutation], object],
    ) -> None:
        super().__init__(lower=1)
        self._narrowest, self._deadline, self._check = narrowest, deadline, check
        self._networks = NetworkSearch(circuit, "auto", deadline)

    def close(self) -> None:
        """Search until the bounds meet."""
        if written := self._networks.as_written(self._narrowest):
            self._record(written, written.widths[1])
        finish(self._climb(), self._deadline)

    def _search(self, k: int) -> Search[Network | Refutation]:
        inputs, outputs = self._narrowest.inputs, len(self._narrowest.output_nodes)
        architecture = replace(self._narrowest, widths=(inputs, k, outputs))
        outcome = yield from self._networks.search(architecture)
        if outcome is None or isinstance(outcome, Network):
            return outcome
        self._check(architecture, *outcome)
        return outcome.refutation

    def _record(self, outcome: Network | Refutation, k: int) -> None:
        if isinstance(outcome, Network):
            self.network, self.upper = outcome, k
        else:
            self.lower = k + 1
