"""Checking the shards of a certificate on several cores.

Every process reads the whole file and checks all that lies outside the shards. They deal out the
shards by one rule, so that each is checked by exactly one of them.
"""

import os
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import ExitStack
from dataclasses import replace

from threshcap.proofs.checker import Report, check_file

__all__ = ["check_on_cores"]

_BYTES_PER_PROCESS = 2**21  # Less is checked before another process could start.
_POLL_SECONDS = 0.05


def check_on_cores(path: str, heartbeat: Callable[[], None], jobs: int) -> Report:
    """Check a file as `check_file` does, with up to `jobs` processes once a shard turns up."""
    size = os.path.getsize(path) if os.path.isfile(path) else 0
    jobs = min(jobs, 1 + size // _BYTES_PER_PROCESS)
    others: list[Future[Report]] = []
    own = _Share(0, jobs)
    with ExitStack() as stack:

        def skips(steps: int) -> bool:
            if jobs > 1 and not others:
                from threshcap.models.base.process_pool import process_pool

                pool = stack.enter_context(process_pool(jobs - 1))
                whole = os.path.realpath(path)
                others.extend(
                    pool.submit(check_file, whole, skips=_Share(k, jobs)) for k in range(1, jobs)
                )
            return own(steps)

        reports = [check_file(path, heartbeat, skips)]
        if reports[0].fault is None:
            while wait(others, _POLL_SECONDS).not_done:
                heartbeat()
            reports += [other.result() for other in others]
    lemmas = sorted({lemma for report in reports for lemma in report.lemmas})
    faulty = (report for report in reports if report.fault is not None)
    return next(faulty, replace(reports[0], lemmas=tuple(lemmas)))


class _Share:
    """Whether process `index` skips the next shard, which goes to the one with the fewest steps."""

    def __init__(self, index: int, jobs: int) -> None:
        self._index, self._loads = index, [0] * jobs

    def __call__(self, steps: int) -> bool:
        owner = self._loads.index(min(self._loads))
        self._loads[owner] += steps
        return owner != self._index
