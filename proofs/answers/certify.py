"""Handing evidence to the checker. Nothing else in the package can give the basis "certified".

Every process reads the whole file and checks all that lies outside the shards. A shard goes to the
first process that comes to it. Soundness does not rest on that race: each process reports the
shards that it checked, and any that none reports are checked at the end.
"""

import gzip
import json
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import replace
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, NamedTuple

from threshcap.models.base.atomic_files import drafted
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import Uncertified
from threshcap.proofs.answers.answer import Support
from threshcap.proofs.checker import FORMAT, VERSION, Report, Unreadable, check_file, check_steps
from threshcap.proofs.checker.heartbeat import beating, paced

__all__ = ["EvidenceRejected", "certify", "check_certificate", "check_on_cores"]

_BYTES_PER_PROCESS = 2**21  # Less is checked before another process could start.
_POLL_SECONDS = 0.05

Step = Mapping[str, Any]

_STEPS_BEFORE_SHARDS = 100_000

_encode = json.JSONEncoder(separators=(",", ":")).encode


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


class EvidenceRejected(RuntimeError):
    """The checker refused what our own search produced. That is a bug, and never an answer."""


def certify(
    claim: dict[str, Any] | Callable[[], dict[str, Any]],
    steps: Iterable[Step],
    path: Path | None,
    deadline: Deadline,
    jobs: int = 1,
) -> Support:
    """Have the checker accept a claim. With a `path`, the very bytes that passed are moved there.

    A claim that is slow to state may come as a function, which then meets the deadline too. Shards
    are checked on `jobs` cores. Raises `Uncertified` if the evidence is past the checker's limits.
    """
    try:
        with paced(deadline.check):
            stated = claim() if callable(claim) else claim
            header = {"format": FORMAT, "version": VERSION, "claim": stated}
            if path is not None:
                with drafted(path) as draft:
                    _write(draft, header, steps, compress=path.suffix.lower() == ".gz")
                    return _accepted(check_on_cores(str(draft), deadline.check, jobs))
            has_shards, steps = _look_for_shards(steps) if jobs > 1 else (False, steps)
            if has_shards:  # Other processes need a file to read them from.
                with tempfile.TemporaryDirectory() as folder:
                    _write(draft := Path(folder, "certificate"), header, steps, compress=False)
                    return _accepted(check_on_cores(str(draft), deadline.check, jobs))
            return _accepted(check_steps(header, beating(_lines(steps))))
    except Unreadable as error:
        raise Uncertified(f"the evidence is {error}") from None


def check_certificate(path: str, deadline: Deadline, jobs: int) -> tuple[Report, Support | None]:
    """Check a user's file, and also give its support if it is valid. May raise `Unreadable`."""
    with paced(deadline.check):
        report = check_on_cores(path, deadline.check, jobs)
    return report, _accepted(report) if report.fault is None else None


def _accepted(report: Report) -> Support:
    if report.fault is not None:
        raise EvidenceRejected(f"the checker rejected the search's evidence ({report.fault})")
    return Support("certified", report.lemmas)


def _look_for_shards(steps: Iterable[Step]) -> tuple[bool, Iterable[Step]]:
    """Whether a shard is among the first steps; and all the steps again."""
    rest, first = iter(steps), list[Step]()
    for step in beating(islice(rest, _STEPS_BEFORE_SHARDS)):
        first.append(step)
        if step["rule"] == "shard":
            return True, chain(first, rest)
    return False, chain(first, rest)


def _lines(steps: Iterable[Step]) -> Iterator[Step | bytes]:
    """The steps, with each shard followed by its own, which it brings as lines of JSON."""
    for step in steps:
        if step["rule"] == "shard":
            yield {**step, "steps": len(step["steps"])}
            yield from step["steps"]
        else:
            yield step


def _write(path: Path, header: Step, steps: Iterable[Step], compress: bool) -> None:
    import msgspec

    lines = (s if type(s) is bytes else msgspec.json.encode(s) + b"\n" for s in _lines(steps))
    with (
        open(path, "xb") as file,
        # No name and no time in the gzip header, so equal evidence gives equal bytes.
        gzip.GzipFile("", "wb", 4, file, mtime=0) if compress else nullcontext(file) as stream,
    ):
        for text in beating(chain(map(str.encode, _json_pieces(header)), [b"\n"], lines)):
            stream.write(text)


def _json_pieces(value: object) -> Iterator[str]:
    """Yield JSON text, a list one entry at a time, so that writing a large table can be stopped."""
    if hasattr(value, "to_json"):  # Points that are held as vectors.
        value = value.to_json()
    if isinstance(value, dict) and value:
        for position, (key, entry) in enumerate(value.items()):
            yield ("," if position else "{") + _encode(key) + ":"
            yield from _json_pieces(entry)
        yield "}"
    elif isinstance(value, list) and value:
        for position, entry in enumerate(value):
            yield ("," if position else "[") + _encode(entry)
        yield "]"
    else:
        yield _encode(value)
