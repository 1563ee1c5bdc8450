"""Shards in local processes, for work that holds the GIL and so gains nothing from threads.

loky, unlike `multiprocessing`, needs no `__main__` guard in the user's script.
"""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from itertools import islice

import numpy as np
from loky import ProcessPoolExecutor

from threshcap.models.base.deadline import Deadline
from threshcap.solver.runtime.stage import Outcome, Stage

__all__ = ["run_in_processes"]

_POLL_SECONDS = 0.05
_QUEUED_PER_PROCESS = 3


def run_in_processes(
    jobs: int,
    stage: Stage,
    shards: Iterator[int],
    accept: Callable[[int, Outcome], object],
    deadline: Deadline,
) -> None:
    """Run the shards in `jobs` processes, which end when this call does, however it ends."""
    pool = ProcessPoolExecutor(jobs, initializer=_follow, initargs=(os.getpid(),))
    running: dict[Future[Outcome], int] = {}
    try:
        while True:
            for shard in islice(shards, _QUEUED_PER_PROCESS * jobs - len(running)):
                running[pool.submit(stage.run, shard, np.zeros(1, dtype=np.int64))] = shard
            if not running:
                return
            deadline.check()
            for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                accept(running.pop(future), future.result())
    finally:
        pool.shutdown(kill_workers=bool(running))


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent process, and end if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(10 * _POLL_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
