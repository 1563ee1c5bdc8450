"""Running the independent parts of a count on threads."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from threshcap.models.deadline import Deadline
from threshcap.models.matrices import Integers
from threshcap.solver.running import run_in_threads

__all__ = ["Workers"]

Shard = TypeVar("Shard")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Workers:
    """Kernels get a one-entry array, `stop`, and return early once it is set.

    What they return after that is never used: the run has already ended in an exception.
    """

    jobs: int
    deadline: Deadline
    on_progress: Callable[[float], None] = lambda fraction: None

    @property
    def quiet(self) -> "Workers":
        """For preliminary work, whose progress would mislead."""
        return replace(self, on_progress=lambda fraction: None)

    def run(self, work: Callable[[Integers], Result], threads: int = 1) -> Result:
        stop = np.zeros(1, dtype=np.int64)
        return run_in_threads(lambda: work(stop), lambda: stop.fill(1), self.deadline, threads)

    def each(
        self,
        work: Callable[[Shard, Integers], Result],
        shards: Sequence[Shard],
        collect: Callable[[int, Result], object],
    ) -> None:
        """Hand each shard's index and result to `collect`, once, one at a time and in any order."""
        # In a mixed order, the share of the shards that is done estimates the share of the work.
        waiting = np.random.default_rng(0).permutation(len(shards)).tolist()
        finished: list[int] = []
        lock = threading.Lock()

        def work_through(stop: Integers) -> None:
            while True:
                with lock:
                    if not waiting:
                        return
                    index = waiting.pop()
                result = work(shards[index], stop)
                with lock:
                    if stop[0]:
                        return
                    collect(index, result)
                    finished.append(index)
                    self.on_progress(len(finished) / len(shards))

        self.run(work_through, max(1, min(self.jobs, len(shards))))
        assert len(finished) == len(shards), "a shard was lost"

    def tracked(self, items: Sequence[Shard]) -> Iterator[Shard]:
        """For work that runs in this thread."""
        for done, item in enumerate(items):
            self.deadline.check()
            self.on_progress(done / len(items))
            yield item

    def all(
        self, work: Callable[[Shard, Integers], Result], shards: Sequence[Shard]
    ) -> list[Result]:
        results: dict[int, Result] = {}
        self.each(work, shards, results.__setitem__)
        return [results[index] for index in range(len(shards))]
