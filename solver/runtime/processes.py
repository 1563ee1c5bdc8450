"""Work in local processes: it holds the GIL, or it can be stopped only by being killed."""

import pickle
import tempfile
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.matrices import Integers
from threshcap.solver.runtime.time_slices import Search, finish

__all__ = ["call_apart", "run_in_processes"]

Result = TypeVar("Result")
Run = Callable[[Any, Integers], Any]

_SECONDS_BEFORE_PROCESSES = 0.25  # Shorter work is over before another process could start.
_POLL_SECONDS = 0.05
_BATCH_SECONDS = 0.1
_MAX_BATCH = 100
_BATCHES_PER_PROCESS = 2
_MAX_RESTARTS = 2  # In a row, with no shard finished by a process in between.


def run_in_processes(
    jobs: int,
    run: Run,
    run_here: Callable[[Any], Search[Any]],
    waiting: deque[Any],
    accept: Callable[[Any, Any], object],
) -> Generator[None, None, None]:
    """Run shards here and in `jobs - 1` other processes, yielding often.

    `accept` gets each outcome once, and may add to those `waiting`. This process works while the
    others start. With nothing left to begin it repeats the last shard that it sent away, which may
    still be in a queue.
    """
    start, finished = time.monotonic(), 0
    with closing(_Pool(jobs - 1, run)) as pool:
        while waiting or pool.unfinished:
            shard = waiting.popleft() if waiting else next(reversed(pool.unfinished))
            was_sent = shard in pool.unfinished
            with closing(run_here(shard)) as search:
                while not was_sent or shard in pool.unfinished:
                    seconds = time.monotonic() - start
                    if seconds > _SECONDS_BEFORE_PROCESSES:
                        batch = int(_BATCH_SECONDS * finished / seconds / jobs)
                        pool.feed(waiting, min(1 + batch, _MAX_BATCH))
                    try:
                        next(search)
                    except StopIteration as end:
                        pool.unfinished.pop(shard, None)
                        accept(shard, end.value)
                        finished += 1
                        break
                    for other, outcome in pool.outcomes():
                        accept(other, outcome)
                        finished += 1
                    yield
            yield


def call_apart(work: Callable[[], Result], deadline: Deadline) -> Result:
    """Return `work()`, computed in a process that ends on Ctrl-C or at the deadline."""

    def wait_for_it() -> Search[Any]:
        with closing(_Pool(1, lambda *_: work())) as pool:
            waiting = deque([0])
            while True:
                pool.feed(waiting, 1)
                for _, outcome in pool.outcomes(_POLL_SECONDS):
                    return outcome
                yield

    return cast(Result, finish(wait_for_it(), deadline))


class _Pool:
    """Processes that start with their first shard, and again if one is killed.

    `unfinished` holds the shards that were sent and are still wanted, in order, as its keys.
    """

    def __init__(self, size: int, run: Run) -> None:
        self.unfinished: dict[Any, None] = {}
        self._size, self._run, self._restarts = size, run, 0
        self._batches: dict[Future[list[Any]], list[Any]] = {}
        self._resources = ExitStack()
        self._executor: Any = None

    def feed(self, waiting: deque[Any], batch_size: int) -> None:
        """Send batches of the shards `waiting`, until each process has enough."""
        while waiting and len(self._batches) < _BATCHES_PER_PROCESS * self._size:
            batch = [waiting.popleft() for _ in range(min(batch_size, len(waiting)))]
            self.unfinished |= dict.fromkeys(batch)
            self._send(batch)

    def outcomes(self, seconds: float = 0) -> Iterator[tuple[Any, Any]]:
        """Yield each shard that has finished, with its outcome, after waiting so long for one."""
        for future in wait(self._batches, seconds, FIRST_COMPLETED).done:
            if isinstance(future.exception(), BrokenExecutor):
                self._restart()
                return
            self._restarts = 0
            for shard, outcome in zip(self._batches.pop(future), future.result(), strict=True):
                if shard in self.unfinished:
                    del self.unfinished[shard]
                    yield shard, outcome

    def close(self) -> None:
        self._resources.close()
        self._executor = None

    def _send(self, batch: list[Any]) -> None:
        if self._executor is None:
            import cloudpickle

            from threshcap.models.base.process_pool import process_pool

            # The work may be large, so each process reads it once, and no pipe has to hold it.
            self._path = Path(self._resources.enter_context(tempfile.TemporaryDirectory()), "work")
            self._path.write_bytes(cloudpickle.dumps(self._run))
            self._executor = self._resources.enter_context(process_pool(self._size))
        try:
            future = self._executor.submit(_run_batch, self._path, batch)
        except BrokenExecutor as error:
            (future := Future()).set_exception(error)
        self._batches[future] = batch

    def _restart(self) -> None:
        self._restarts += 1
        if self._restarts > _MAX_RESTARTS:
            raise Unfinished("worker processes were killed again and again, perhaps for memory")
        self.close()
        lost, self._batches = self._batches.values(), {}
        for batch in lost:
            self._send([shard for shard in batch if shard in self.unfinished])


def _run_batch(path: Path, batch: list[Any]) -> list[Any]:
    return [_work_in(path)(shard, np.zeros(1, dtype=np.int64)) for shard in batch]


@cache
def _work_in(path: Path) -> Run:
    run: Run = pickle.loads(path.read_bytes())
    return run
