"""Bracketing: the least size k at which a network exists, approached from both sides."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from contextlib import closing

from threshcap.models.evidence import Refutation
from threshcap.models.network import Network
from threshcap.solver.runtime.time_slices import Entrant, Search
from threshcap.solver.runtime.workers import Workers
from threshcap.solver.sat.search import Sharding

__all__ = ["Bracket"]


class Bracket(ABC):
    """Bounds on the least size, which stay valid after a time-out.

    Every size below `lower` is refuted, and `network` has the size `upper`.
    """

    def __init__(self, lower: int) -> None:
        self.lower = lower
        self._workers: Workers | None = None
        self.upper: int | None = None
        self.network: Network | None = None
        self._running: dict[int, Search[Network | Refutation]] = {}

    @abstractmethod
    def _search(self, k: int) -> Search[Network | Refutation]:
        """Find a network of size at most k, or refute that size. It must never give up."""

    @abstractmethod
    def _record(self, outcome: Network | Refutation, k: int) -> None:
        """Lower `upper` for a network, or raise `lower` for a refutation of size k."""

    def _sharding(self, k: int) -> Sharding:
        """Only the search at the lower bound runs in shards, so that it has all the workers."""
        return lambda: self._workers if k == self.lower else None

    def _entrants(self, descent_share: float) -> list[Entrant[bool]]:
        """The two searches to race: one raises the lower bound, and one lowers the upper.

        The rising one returns True once the bounds meet. The falling one never has a result, and
        gets `descent_share` of the rising one's time.
        """
        return [Entrant(self._climb()), Entrant(self._descend(), descent_share, delay=0.1)]

    def _climb(self) -> Search[bool]:
        """Decide the size `lower` again and again, until the bounds meet."""
        while self.lower != self.upper:
            yield from self._attempt(self.lower)
        return True

    def _descend(self) -> Search[bool]:
        """Try sizes below `upper`, while any lies between the bounds."""
        while (k := self._next_below()) is not None:
            yield from self._attempt(k)
        return None

    def _next_below(self) -> int | None:
        """The size to try from above: a quarter of the gap below `upper`."""
        if not self.upper or self.lower >= self.upper - 1:
            return None
        return self.upper - max(1, (self.upper - self.lower) // 4)

    def _attempt(self, k: int) -> Generator[None, None, None]:
        """Decide size k, stopping early if the bounds move past it.

        If both sides come to the same size, they take turns at one search.
        """
        if k not in self._running:
            self._running[k] = self._search(k)
        with closing(self._running[k]) as search:
            while k in self._running and self.lower <= k and (self.upper is None or k < self.upper):
                try:
                    next(search)
                except StopIteration as end:
                    del self._running[k]
                    self._record(end.value, k)
                yield
        self._running.pop(k, None)
