"""Running the independent parts of a count on threads."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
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

    def run(self, work: Callable[[Integers], Result], threads: int = 1) -> Result:
        stop = np.zeros(1, dtype=np.int64)
        return run_in_threads(lambda: work(stop), lambda: stop.fill(1), self.deadline, threads)

    def total(self, count: Callable[[Shard, Integers], int], shards: Sequence[Shard]) -> int:
        # In a mixed order, the share of the shards that is done estimates the share of the work.
        waiting = iter(np.random.default_rng(0).permutation(len(shards)).tolist())
        counts: list[int] = []
        lock = threading.Lock()

        def work(stop: Integers) -> None:
            while not stop[0]:
                with lock:
                    index = next(waiting, None)
                if index is None:
                    return
                counts.append(count(shards[index], stop))
                if not stop[0]:
                    self.on_progress(len(counts) / len(shards))

        self.run(work, min(self.jobs, len(shards)))
        assert len(counts) == len(shards), "a shard was lost"
        return sum(counts)
