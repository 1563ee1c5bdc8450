"""The least k for which a search says yes, approached from both sides."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from contextlib import closing

from threshcap.models.evidence import Refutation
from threshcap.models.network import Network
from threshcap.solver.runtime.time_slices import Entrant, Search

__all__ = ["Bracket"]


class Bracket(ABC):
    """What is known so far, which outlives a time-out: `network` attains `upper`."""

    def __init__(self, lower: int) -> None:
        self.lower = lower
        self.upper: int | None = None
        self.network: Network | None = None
        self._begun: set[int] = set()

    @abstractmethod
    def _search(self, k: int) -> Search[Network | Refutation]:
        """A search that never gives up."""

    @abstractmethod
    def _record(self, outcome: Network | Refutation, k: int) -> None:
        """Move one of the bounds."""

    def _entrants(self, descent_share: float) -> list[Entrant[bool]]:
        """The first returns when the bounds meet."""
        return [Entrant(self._climb()), Entrant(self._descend(), descent_share, delay=0.1)]

    def _climb(self) -> Search[bool]:
        while self.lower != self.upper:
            yield from self._attempt(self.lower)
        return True

    def _descend(self) -> Search[bool]:
        while self.upper and self.lower < self.upper - 1:
            yield from self._attempt(self.upper - max(1, (self.upper - self.lower) // 4))
        return None

    def _attempt(self, k: int) -> Generator[None, None, None]:
        """Decide k, or wait for the side that is deciding it, while that still matters."""
        is_taken = k in self._begun
        self._begun.add(k)
        with closing(self._search(k)) as search:
            while self.lower <= k and (self.upper is None or k < self.upper):
                try:
                    if not is_taken:
                        next(search)
                except StopIteration as end:
                    self._record(end.value, k)
                yield
