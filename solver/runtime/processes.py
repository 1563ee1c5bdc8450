"""Shards in local processes, for work that holds the GIL and so gains nothing from threads."""

from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Integers
from threshcap.models.base.process_pool import process_pool

__all__ = ["run_in_processes"]

_POLL_SECONDS = 0.05
_QUEUED_PER_PROCESS = 3


def run_in_processes(
    jobs: int,
    run: Callable[[Any, Integers], Any],
    waiting: deque[Any],
    accept: Callable[[Any, Any], object],
    deadline: Deadline,
) -> Generator[None, None, None]:
    """Run shards in `jobs` processes, yielding often. `accept` may add more to those `waiting`."""
    running: dict[Future[Any], Any] = {}
    with process_pool(jobs) as pool:
        while waiting or running:
            while waiting and len(running) < _QUEUED_PER_PROCESS * jobs:
                shard = waiting.popleft()
                running[pool.submit(run, shard, np.zeros(1, dtype=np.int64))] = shard
            deadline.check()
            for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                accept(running.pop(future), future.result())
            yield
