"""Cooperative time slicing: interleaving searches on one core, and stopping native code.

Everything runs in this process, so nothing can be left behind. Python code checks a `Deadline`
often; native code runs in short slices, or in a thread that can be told to stop.
"""

import sys
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from typing import Generic, NamedTuple, TypeVar

from threshcap.models.base.deadline import Deadline

__all__ = ["Entrant", "Search", "finish", "in_threads", "race", "run_in_threads", "run_while"]

Result = TypeVar("Result")

# A search yields after each short slice of work. It returns its result, or None if it gives up.
Search = Generator[None, None, Result | None]

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.3


class Entrant(NamedTuple, Generic[Result]):
    """A search in a race, and its share of the time, relative to the others' shares.

    The share may be a function of the seconds that it has had. It starts once a search with a
    share of 1 has run for `delay` seconds.
    """

    search: Search[Result]
    share: float | Callable[[float], float] = 1
    delay: float = 0


def race(
    entrants: Sequence[Entrant[Result]], meter: Callable[[], float] = time.perf_counter
) -> Search[Result]:
    """Interleave searches by their shares, and return the first result, or None if all give up."""
    shares = {entrant.search: entrant.share for entrant in entrants}
    spent = {entrant.search: entrant.delay for entrant in entrants}
    used = dict.fromkeys(shares, 0.0)
    with ExitStack() as stack:
        for search in shares:
            stack.enter_context(closing(search))
        while spent:
            search = min(spent, key=spent.__getitem__)
            start = meter()
            try:
                next(search)
                seconds, share = meter() - start, shares[search]
                used[search] += seconds
                spent[search] += seconds / (share(used[search]) if callable(share) else share)
            except StopIteration as end:
                result: Result | None = end.value
                if result is not None:
                    return result
                del spent[search]
            yield
    return None


def finish(search: Search[Result], deadline: Deadline) -> Result | None:
    """Run a search to its end and return its result. Raises `Unfinished` at the deadline."""
    with closing(search):
        while True:
            deadline.check()
            try:
                next(search)
            except StopIteration as end:
                result: Result | None = end.value
                return result


def run_while(search: Search[Result], goes_on: Callable[[], bool]) -> Search[Result]:
    """Run a search, but give up once `goes_on` is false."""
    with closing(search):
        try:
            while goes_on():
                yield next(search)
        except StopIteration as end:
            result: Result | None = end.value
            return result
    return None


def run_in_threads(
    work: Callable[[], Result], stop: Callable[[], object], deadline: Deadline, threads: int = 1
) -> Result:
    """Run native `work` that releases the GIL, and call `stop` on Ctrl-C or at the deadline."""
    with closing(in_threads(work, stop, threads)) as running:
        while True:
            try:
                next(running)
            except StopIteration as end:
                result: Result = end.value
                return result
            deadline.check()


def in_threads(
    work: Callable[[], Result], stop: Callable[[], object], threads: int = 1
) -> Generator[None, None, Result]:
    """Wait for `work` in so many threads, yielding often. If this is closed early, call `stop`."""
    pool = ThreadPoolExecutor(threads)
    running = set()
    try:
        for _ in range(threads):
            running.add(pool.submit(_then_release_flint, work))
        while running:
            done, running = wait(running, _POLL_SECONDS, FIRST_EXCEPTION)
            results = [future.result() for future in done]
            yield
        return results[0]
    except BaseException:
        grace = time.monotonic() + _GRACE_SECONDS
        while running and time.monotonic() < grace:
            stop()  # Repeated, because a solver that has not yet started forgets the request.
            running = wait(running, 0.01).not_done
        raise
    finally:
        pool.shutdown(wait=not running)


def _then_release_flint(work: Callable[[], Result]) -> Result:
    """FLINT keeps a pool of integers for each thread, which would outlive it."""
    try:
        return work()
    finally:
        if context := getattr(sys.modules.get("flint"), "ctx", None):
            context.cleanup()
