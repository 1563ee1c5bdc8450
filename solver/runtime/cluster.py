"""Shards on dask.distributed, which schedules them and reruns those of a lost worker.

The scheduler sees only bytes and names in the standard library, so it does not need threshcap. No
bytecode is sent but inside the work, since it crashes another version of Python, and each task
checks its worker's versions before it unpacks that.
"""

import logging
import operator
import pickle
import pkgutil
import queue
import sys
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib import metadata
from typing import Any

import numpy as np

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError, import_extra, quoted, warn
from threshcap.models.base.matrices import Integers

__all__ = ["connected", "run_on_cluster"]

_IN_FLIGHT = 4096
_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.05
_SECONDS_BETWEEN_ROLL_CALLS = 2
_NO_WORKERS = "the scheduler has no workers"


@contextmanager
def connected(scheduler: Any, deadline: Deadline) -> Iterator[Any]:
    """Give a dask client for an address. A client that the caller made is used, and stays open."""
    distributed = import_extra("distributed", "cluster", "--scheduler")
    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    if not isinstance(scheduler, str) or not scheduler.strip():
        raise InputError("--scheduler takes an address such as tcp://host:8786, or a dask Client")
    seconds = min(_CONNECT_SECONDS, deadline.remaining + 1)
    try:
        client = distributed.Client(
            scheduler, timeout=seconds, set_as_default=False, direct_to_workers=False
        )
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {quoted(scheduler)}: {error}") from None
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # We report in one line.
    with client:
        yield client


def run_on_cluster(
    client: Any,
    run: Callable[[Any, Integers], Any],
    waiting: deque[Any],
    accept: Callable[[Any, Any], object],
    deadline: Deadline,
) -> Generator[None, None, None]:
    """Run shards, yielding often. `accept` gets each outcome, and may add to those `waiting`.

    A scheduler without workers is waited for, with a warning, since a batch queue may start them.
    """
    import cloudpickle
    from distributed import KilledWorker

    finished = queue.SimpleQueue[Any]()
    running: dict[Any, Any] = {}
    installation, has_workers, next_roll_call = _installation(), True, 0.0
    try:
        # A task, unlike scattered data, is made again if the workers that held it are lost.
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # About its size.
            work = client.submit(bytes, cloudpickle.dumps(run), pure=False)
        task = client.submit(pkgutil.resolve_name, f"{__name__}:run_shard", pure=False)
        while True:
            while waiting and len(running) < _IN_FLIGHT:
                deadline.check()
                shard = waiting.popleft()
                future = client.submit(operator.call, task, installation, work, shard, pure=False)
                running[future] = shard
                future.add_done_callback(finished.put)
            if not running:
                return
            if time.monotonic() > next_roll_call:
                had_workers, has_workers = has_workers, bool(client.nthreads())
                next_roll_call = time.monotonic() + _SECONDS_BETWEEN_ROLL_CALLS
                if had_workers and not has_workers:
                    warn(
                        UserWarning(
                            f"{_NO_WORKERS}; waiting for `dask worker {client.scheduler.address}`"
                        )
                    )
            deadline.check()
            with suppress(queue.Empty):
                future = finished.get(timeout=_POLL_SECONDS)
                accept(running.pop(future), future.result())
            yield
    except Unfinished as reason:
        if has_workers:
            raise
        raise Unfinished(f"{reason}; {_NO_WORKERS}") from None
    except (AttributeError, ImportError) as error:
        advice = f"install {installation} on every worker"
        raise InputError(f"the cluster failed: {quoted(error, 200)}; {advice}") from None
    except (CancelledError, KilledWorker, OSError) as error:
        raise InputError(f"the cluster failed: {quoted(error, 200)}") from None
    finally:
        for future in running:
            future.release()


def run_shard(installation: str, work: bytes, shard: Any) -> Any:
    """Run one shard on a worker, if that has the same `installation` as the client."""
    if _installation() != installation:
        raise ImportError(f"a worker has {_installation()}")
    return pickle.loads(work)(shard, np.zeros(1, dtype=np.int64))


def _installation() -> str:
    return "threshcap {} on Python {}.{}".format(metadata.version("threshcap"), *sys.version_info)
