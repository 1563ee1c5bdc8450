"""The least width of one hidden layer, approached from both sides."""

from collections.abc import Callable, Generator
from contextlib import closing
from itertools import compress

from threshcap.models.architecture import MAX_CONNECTIONS, Architecture
from threshcap.models.deadline import Deadline
from threshcap.models.evidence import Refutation
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import Unit, UnitKind
from threshcap.solver.finders.direct import direct_search
from threshcap.solver.networks import network_search
from threshcap.solver.running import Entrant, Search, finish, race

__all__ = ["Bracket"]


class Bracket:
    """What is known so far, for labels with no contradictory rows. It outlives a time-out.

    `check` sees each network and each refutation before it counts.
    """

    def __init__(
        self,
        data: LabelledPoints,
        kind: UnitKind,
        deadline: Deadline,
        check: Callable[[Architecture, Network | Refutation], object],
    ) -> None:
        self.lower = 1
        self.network: Network | None = None
        self.refutations: dict[int, Refutation] = {}
        self._data, self._kind, self._deadline, self._check = data, kind, deadline, check
        self._begun: set[int] = set()

    @property
    def upper(self) -> int | None:
        return len(self.network.layers[0]) if self.network else None

    def architecture(self, width: int) -> Architecture:
        widths = self._data.points.dimension, width, self._data.outputs
        return Architecture.layered(widths, self._kind)

    def close(self) -> None:
        """Return when the bounds meet."""
        distinct, _ = self._data.distinct()
        if self._kind == UnitKind() and len(distinct.points):
            inputs, outputs = distinct.points.dimension, distinct.outputs
            widest = min(len(distinct.points) + outputs, MAX_CONNECTIONS // (inputs + outputs))
            search = direct_search((inputs, max(1, widest), outputs), distinct, self._deadline)
            if network := finish(search, self._deadline):
                self._record(network, widest)
        finish(race([Entrant(self._climb()), Entrant(self._descend(), 0.5, 0.2)]), self._deadline)
        assert self.lower == self.upper, "the searches ended with the bounds apart"

    def _climb(self) -> Search[bool]:
        while self.lower != self.upper:
            yield from self._attempt(self.lower)
        return True

    def _descend(self) -> Search[bool]:
        while self.upper and self.lower < self.upper - 1:
            yield from self._attempt(self.upper - max(1, (self.upper - self.lower) // 4))
        return None

    def _attempt(self, width: int) -> Generator[None, None, None]:
        """Decide a width, or wait for the side that is deciding it, while that still matters."""
        is_taken = width in self._begun
        self._begun.add(width)
        search = network_search(self.architecture(width), self._data, "auto", self._deadline)
        with closing(search):
            while self.lower <= width < (self.upper or width + 1):
                try:
                    if not is_taken:
                        next(search)
                except StopIteration as end:
                    self._record(end.value, width)
                yield

    def _record(self, outcome: Network | Refutation, width: int) -> None:
        if isinstance(outcome, Network):
            network = self._trimmed(outcome)
            self._check(network.architecture, network)
            self.network = network
        else:
            self._check(self.architecture(width), outcome)
            self.refutations[width], self.lower = outcome, width + 1

    def _trimmed(self, network: Network) -> Network:
        """Without the hidden units that no output reads."""
        if self._kind.degree > 1:
            return network
        hidden, outputs = network.layers
        used = [any(unit.weights[k] for unit in outputs) for k in range(len(hidden))]
        used[0] |= not any(used)
        outputs = tuple(Unit(tuple(compress(unit.weights, used)), unit.bias) for unit in outputs)
        return Network(self.architecture(sum(used)), (*compress(hidden, used), *outputs))
