"""Turning an answer into a certificate, which the checker must accept before anyone sees it."""

import gzip
import json
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from itertools import chain, islice
from math import gcd
from pathlib import Path
from typing import Any

import msgspec

from threshcap.models.architecture import Architecture
from threshcap.models.base.atomic_files import drafted
from threshcap.models.base.errors import Uncertified
from threshcap.models.base.numbers import number_text
from threshcap.models.evidence import Step
from threshcap.models.points import LabelledPoints, PointSet
from threshcap.proofs.checker import FORMAT, VERSION, Report, Unreadable, check_steps
from threshcap.proofs.checker.heartbeat import beating, paced
from threshcap.proofs.parallel_check import check_on_cores

__all__ = [
    "EvidenceRejected",
    "certify",
    "count_claim",
    "points_json",
    "realizability_claim",
    "shattering_claim",
]


_LARGE_TABLE = 50_000
_LONG_BITS = 3300
_STEPS_BEFORE_SHARDS = 100_000

_encode = json.JSONEncoder(separators=(",", ":")).encode


class EvidenceRejected(RuntimeError):
    """The checker refused what our own search produced. That is a bug, and never an answer."""


def realizability_claim(
    architecture: Architecture,
    data: LabelledPoints,
    verdict: str,
    outputs: Sequence[str] | None = None,
) -> dict[str, Any]:
    answer = {"verdict": verdict, "labels": data.label_strings()}
    claim = _claim("realizability", architecture, data.points, answer)
    return claim if outputs is None else claim | {"outputs": list(outputs)}


def count_claim(architecture: Architecture, points: PointSet, count: int) -> dict[str, Any]:
    return _claim("count", architecture, points, {"count": number_text(count)})


def shattering_claim(architecture: Architecture, points: PointSet) -> dict[str, Any]:
    return _claim("shattering", architecture, points, {})


def _claim(
    kind: str, architecture: Architecture, points: PointSet, answer: Mapping[str, Any]
) -> dict[str, Any]:
    return {"kind": kind, **architecture.fields(), **answer, "points": points_json(points)}


def points_json(points: PointSet) -> dict[str, int] | list[list[str]]:
    if points.is_cube:
        return {"cube": points.dimension}
    # Lowest terms are only for people to read, and are slow to reach.
    write = _as_scaled if points.rows.size > _LARGE_TABLE else _in_lowest_terms
    return [write(*row.tolist()) for row in beating(points.rows)]


def _as_scaled(*row: int) -> list[str]:
    if max(map(abs, row)).bit_length() > _LONG_BITS:
        return _in_lowest_terms(*row)
    ending = f"/{row[-1]}" if row[-1] > 1 else ""
    return [f"{x}{ending}" for x in row[:-1]]


def _in_lowest_terms(*row: int) -> list[str]:
    *scaled, scale = row
    return [number_text(x // (common := gcd(x, scale)), scale // common) for x in scaled]


def certify(
    claim: dict[str, Any],
    steps: Iterable[Step],
    path: Path | None,
    heartbeat: Callable[[], None],
    jobs: int = 1,
) -> tuple[str, ...]:
    """Have the claim checked, and return the lemmas that the checker took on trust.

    With a `path`, the very bytes that passed are then moved there. Shards are checked on `jobs`
    cores.
    """
    header = {"format": FORMAT, "version": VERSION, "claim": claim}

    def check_written(draft: Path, compress: bool) -> tuple[str, ...]:
        _write(draft, header, steps, compress)
        return _accepted(check_on_cores(str(draft), heartbeat, jobs))

    try:
        with paced(heartbeat):
            if path is not None:
                with drafted(path) as draft:
                    return check_written(draft, path.suffix.lower() == ".gz")
            has_shards, steps = _look_for_shards(steps) if jobs > 1 else (False, steps)
            if has_shards:  # Other processes need a file to read them from.
                with tempfile.TemporaryDirectory() as folder:
                    return check_written(Path(folder, "certificate"), compress=False)
            return _accepted(check_steps(header, beating(_lines(steps))))
    except Unreadable as error:
        raise Uncertified(f"the evidence is {error}") from None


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


def _accepted(report: Report) -> tuple[str, ...]:
    if report.fault is not None:
        raise EvidenceRejected(f"the checker rejected the search's evidence ({report.fault})")
    return report.lemmas
