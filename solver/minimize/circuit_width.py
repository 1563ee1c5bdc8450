"""The least width of one hidden layer, for a function that is too large to list."""

from collections.abc import Callable
from math import inf

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.circuit import Circuit
from threshcap.models.evidence import Refutation
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.solver.implicit.networks import NetworkSearch
from threshcap.solver.minimize.bracket import Bracket
from threshcap.solver.runtime.time_slices import Entrant, Search, finish, race, run_while

__all__ = ["CircuitWidthBracket"]

_MOST_TIED_UNITS = 10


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
        entrants = [Entrant(self._climb())]
        if written := self._networks.as_written(self._narrowest):
            self._record(written, written.widths[1])
            entrants.append(Entrant(self._simplify(written), share=2))
        for k in range(2, _MOST_TIED_UNITS + 1):
            entrants.append(Entrant(self._with_tied_weights(k), 2 / k, delay=0.1 * k))
        finish(race(entrants), self._deadline)

    def _simplify(self, network: Network) -> Search[bool]:
        while fewer := (yield from self._networks.with_fewer_units(network)):
            self._record(network := fewer, fewer.widths[1])
        return None

    def _with_tied_weights(self, k: int) -> Search[bool]:
        """Look for a network of a width above the lower bound, while that would be a gain."""
        search = self._networks.with_tied_weights(self._narrowest.with_hidden_width(k))
        if network := (yield from run_while(search, lambda: self.lower < k < (self.upper or inf))):
            self._record(network, k)
        return None

    def _search(self, k: int) -> Search[Network | Refutation]:
        architecture = self._narrowest.with_hidden_width(k)
        outcome = yield from self._networks.search(architecture)
        if outcome is None or isinstance(outcome, Network):
            return outcome
        self._check(architecture, *outcome)
        return outcome.refutation

    def _record(self, outcome: Network | Refutation, k: int) -> None:
        if isinstance(outcome, Network):
            if k < (self.upper or inf):
                self.network, self.upper = outcome, k
        else:
            self.lower = k + 1
