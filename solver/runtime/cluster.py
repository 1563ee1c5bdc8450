"""Shards on dask.distributed, which schedules them and reruns those of a lost worker."""

import logging
import queue
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib.metadata import version
from itertools import islice
from typing import Any

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.extras import import_extra
from threshcap.solver.runtime.stage import Outcome, Stage

__all__ = ["connected", "run_on_cluster"]

_IN_FLIGHT = 4096
_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.05


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """A client for an address. A client that the caller made stays open."""
    distributed = import_extra("distributed", "cluster", "--scheduler")
    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    if not isinstance(scheduler, str) or not scheduler.strip():
        raise InputError("--scheduler takes an address such as tcp://host:8786, or a dask Client")
    try:
        client = distributed.Client(
            scheduler, timeout=_CONNECT_SECONDS, set_as_default=False, direct_to_workers=False
        )
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {quoted(scheduler)}: {error}") from None
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # We report in one line.
    with client:
        yield client


def run_on_cluster(
    client: Any,
    stage: Stage,
    shards: list[int],
    accept: Callable[[int, Outcome], object],
    deadline: Deadline,
) -> None:
    from distributed import KilledWorker

    waiting, finished = iter(shards), queue.SimpleQueue[Any]()
    running: dict[Any, int] = {}
    try:
        # A task, unlike scattered data, is made again if the workers that held it are lost.
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # About its size.
            work = client.submit(_Work(stage.run, version("threshcap")).checked, pure=False)
        while True:
            for shard in islice(waiting, _IN_FLIGHT - len(running)):
                future = client.submit(_Work.run, work, shard, pure=False)
                running[future] = shard
                future.add_done_callback(finished.put)
            if not running:
                return
            deadline.check()
            with suppress(queue.Empty):
                future = finished.get(timeout=_POLL_SECONDS)
                accept(running.pop(future), future.result())
    except (CancelledError, ImportError, KilledWorker, OSError) as error:
        raise InputError(f"the cluster failed: {quoted(error, 200)}") from None
    finally:
        for future in running:
            future.release()


class _Work:
    def __init__(self, run: Callable[[int, Any], Outcome], release: str) -> None:
        self._run, self._release = run, release

    def checked(self) -> "_Work":
        if (own := version("threshcap")) != self._release:
            raise InputError(f"a worker has threshcap {own}, and this machine {self._release}")
        return self

    def run(self, shard: int) -> Outcome:
        return self._run(shard, np.zeros(1, dtype=np.int64))
