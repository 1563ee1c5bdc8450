"""Handing evidence to the checker. Nothing else in the package can give the basis "certified"."""

import gzip
import json
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import Any

from threshcap.models.base.atomic_files import drafted
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import Uncertified
from threshcap.proofs.answers.answer import Support
from threshcap.proofs.checker import FORMAT, VERSION, Report, Unreadable, check_steps
from threshcap.proofs.checker.heartbeat import beating, paced
from threshcap.proofs.parallel_check import check_on_cores

__all__ = ["EvidenceRejected", "certify", "check_certificate"]

Step = Mapping[str, Any]

_STEPS_BEFORE_SHARDS = 100_000

_encode = json.JSONEncoder(separators=(",", ":")).encode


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
