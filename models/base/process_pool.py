"""Local processes that never outlive their parent.

loky, unlike `multiprocessing`, needs no `__main__` guard in the user's script.
"""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil
from loky import ProcessPoolExecutor

__all__ = ["process_pool"]

_WATCH_SECONDS = 0.5
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@contextmanager
def process_pool(jobs: int) -> Iterator[ProcessPoolExecutor]:
    """Give `jobs` processes, which end when the block does, however it ends.

    Tasks must be small: a thread that is still sending one to a killed process blocks for ever.
    """
    # A daemon, such as a worker of `multiprocessing.Pool`, is denied children lest it orphan them.
    caller = multiprocessing.current_process()
    was_daemon, caller.daemon = caller.daemon, False
    pool = ProcessPoolExecutor(jobs, initializer=_follow, initargs=(os.getpid(),), env=_ONE_THREAD)
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)
        caller.daemon = was_daemon


def _follow(parent_id: int) -> None:
    """Leave Ctrl-C to the parent process, and end if it is killed."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_WATCH_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
