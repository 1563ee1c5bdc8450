"""Checking the shards of a certificate on several cores.

Every process reads the whole file and checks all that lies outside the shards. A shard goes to the
first process that comes to it. Soundness does not rest on that race: each process reports the
shards that it checked, and any that none reports are checked at the end.
"""

import os
import tempfile
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from threshcap.proofs.checker import Report, check_file

__all__ = ["check_on_cores"]

_BYTES_PER_PROCESS = 2**21  # Less is checked before another process could start.
_POLL_SECONDS = 0.05


class _PartialReport(NamedTuple):
    """A report on a file with so many `shards`, of which those numbered in `checked` were."""

    report: Report
    shards: int
    checked: set[int]


def check_on_cores(path: str, heartbeat: Callable[[], None], jobs: int) -> Report:
    """Check a file as `check_file` does, with up to `jobs` processes once a shard turns up."""
    size = os.path.getsize(path) if os.path.isfile(path) else 0
    jobs = min(jobs, 1 + size // _BYTES_PER_PROCESS)
    if jobs == 1:
        return check_file(path, heartbeat)
    others: list[Future[_PartialReport]] = []
    folder = ""
    with ExitStack() as stack:

        def takes(shard: int) -> bool:
            nonlocal folder
            if not folder:
                from threshcap.models.base.process_pool import process_pool

                folder = stack.enter_context(tempfile.TemporaryDirectory())
                pool, whole = stack.enter_context(process_pool(jobs - 1)), os.path.realpath(path)
                with suppress(BrokenExecutor):
                    others.extend(pool.submit(_help, whole, folder) for _ in range(jobs - 1))
            return _reserves(folder, shard)

        parts = [first := _check_part(path, heartbeat, takes)]
        if first.report.fault is None and len(first.checked) < first.shards:
            while wait(others, _POLL_SECONDS).not_done:
                heartbeat()
            parts += [f.result() for f in others if not isinstance(f.exception(), BrokenExecutor)]
    left = set(range(first.shards)).difference(*(part.checked for part in parts))
    if left and all(part.report.fault is None for part in parts):
        parts.append(_check_part(path, heartbeat, left.__contains__))
    lemmas = sorted({lemma for part in parts for lemma in part.report.lemmas})
    faulty = (part.report for part in parts if part.report.fault is not None)
    return next(faulty, replace(first.report, lemmas=tuple(lemmas)))


def _check_part(
    path: str, heartbeat: Callable[[], None], takes: Callable[[int], bool]
) -> _PartialReport:
    numbers, checked = count(), set()

    def skips(steps: int) -> bool:
        if takes(shard := next(numbers)):
            checked.add(shard)
        return shard not in checked

    return _PartialReport(check_file(path, heartbeat, skips), next(numbers), checked)


def _help(path: str, folder: str) -> _PartialReport:
    return _check_part(path, lambda: None, lambda shard: _reserves(folder, shard))


def _reserves(folder: str, shard: int) -> bool:
    """Whether this process is the first to ask for the shard. Making a file is atomic."""
    try:
        open(os.path.join(folder, str(shard)), "x").close()
    except OSError:
        return False
    return True
