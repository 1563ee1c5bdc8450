"""Local processes that never outlive their parent.

loky, unlike `multiprocessing`, needs no `__main__` guard in the user's script.
"""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from loky import ProcessPoolExecutor

__all__ = ["process_pool"]

_WATCH_SECONDS = 0.5


@contextmanager
def process_pool(jobs: int) -> Iterator[ProcessPoolExecutor]:
    """Give `jobs` processes, which end when the block does, however it ends."""
    pool = ProcessPoolExecutor(jobs, initializer=_follow, initargs=(os.getpid(),))
    try:
        yield pool
    finally:
        queue = pool._call_queue
        pool.shutdown(kill_workers=True)
        # Otherwise the thread that sends work to a killed process blocks for ever, and its
        # semaphores are reported as leaked. CPython's own pool does the same.
        queue._reader.close()
        if queue._thread is not None:
            queue._thread.join(_WATCH_SECONDS)


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent process, and end if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
