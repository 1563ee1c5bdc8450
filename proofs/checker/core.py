"""The frame of every certificate: a header that holds a claim, then steps, read as a stream."""

import gzip
import io
import json
import os
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from itertools import islice
from typing import Any, Protocol

from .fields import Invalid, Record, Unreadable, integer, require, within_limit
from .heartbeat import paced

FORMAT = "threshcap-certificate"
VERSION = 1
MAX_LINE_BYTES = 2**28
MAX_EXPANSION, FREE_BYTES = 200, 2**25  # Of a gzipped file: a ratio, and bytes beyond it.
_DAMAGED = "the file is cut short or damaged"

# Whether to pass over the next shard, given its number of steps. Another run must then check it.
Skips = Callable[[int], bool]


class Judge(Protocol):
    """Checks one kind of claim. Each method raises `Invalid` at the first fault."""

    statement: str
    lemmas: set[str]

    def take(self, step: Record) -> None: ...

    def conclude(self) -> None: ...


# Each kind of claim, with its judge's module and class. Only the one at hand is loaded.
KINDS = {
    "realizability": (".realizability", "Realizability"),
    "optimum": (".optimum", "Optimum"),
    "separation": (".separation", "Separation"),
    "width": (".width", "Width"),
    "gates": (".gates", "Gates"),
    "count": (".count.judge", "Count"),
    "census": (".count.census", "Census"),
    "regions": (".count.regions", "RegionCount"),
    "shattering": (".shattering", "Shattering"),
    "bounds": (".bounds", "Bounds"),
    "inequality": (".inequality", "Inequality"),
    "lemmas": (".lemma_file", "LemmaFile"),
    "extremum": (".extremum", "Extremum"),
}


@dataclass(frozen=True)
class Report:
    """The claim is proved, given the lemmas, exactly when `fault` is None."""

    claim: Record
    statement: str
    lemmas: tuple[str, ...]
    fault: str | None


def check_file(
    path: str, heartbeat: Callable[[], None] = lambda: None, skips: Skips = lambda steps: False
) -> Report:
    """Check a plain or gzipped file. `heartbeat` is called often, and may raise to stop."""
    try:
        with open(path, "rb") as file, paced(heartbeat):
            lines = _lines(file, heartbeat)
            try:
                header = _decoded(next(lines, b""))
            except Invalid:
                header = None
            return check_steps(header, lines, skips)
    except OSError as error:
        raise Unreadable(error.strerror) from None


def check_steps(header: Any, steps: Iterable[Any], skips: Skips = lambda steps: False) -> Report:
    """Check steps that are objects, or their JSON as bytes."""
    claim = _claim_in(header)
    statement, place, numbered = "", "line 1", enumerate(steps, 3)

    def read(count: int | None) -> Iterator[dict[str, Any]]:
        nonlocal place
        for next_line, line in islice(numbered, count):
            step = _decoded(line) if type(line) is bytes else line
            require(type(step) is dict and type(step.get("rule")) is str, "a step needs a rule")
            yield step
            place = f"line {next_line}"

    try:
        module, name = KINDS[claim["kind"]]
        judge: Judge = getattr(import_module(module, __package__), name)(claim)
        statement, place = judge.statement, "line 2"
        for step in read(None):
            if step["rule"] != "shard":
                judge.take(step)
            elif skips(count := integer(step.get("steps"), "the number of steps")):
                judge.take(step | {"steps": None})
                deque(islice(numbered, count), 0)
            else:
                judge.take(step | {"steps": read(count)})
        place = "at the end"
        judge.conclude()
    except Invalid as fault:
        return Report(claim, statement, (), f"{place}: {fault}")
    return Report(claim, statement, tuple(sorted(judge.lemmas)), None)


def _claim_in(header: Any) -> Record:
    if type(header) is not dict or header.get("format") != FORMAT:
        raise Unreadable("not a threshcap certificate")
    version, claim = header.get("version"), header.get("claim")
    if type(version) is not int or version < 1 or type(claim) is not dict:
        raise Unreadable("not a threshcap certificate: it lacks a version or a claim")
    if version > VERSION:
        raise Unreadable(f"format version {version} is newer than this checker's, {VERSION}")
    if type(claim.get("kind")) is not str or claim["kind"] not in KINDS:
        raise Unreadable("this checker does not know that kind of claim")
    return claim


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Readers of JSON disagree on which of two values a repeated key has, so none is taken."""
    if len(fields := dict(pairs)) < len(pairs):
        raise Unreadable("an object in it has the same key twice")
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def _decoded(line: bytes) -> Any:
    try:
        return _DECODER.decode(line.decode().removeprefix("\ufeff"))
    except (RecursionError, ValueError):
        raise Invalid(_DAMAGED) from None


def _lines(file: io.BufferedReader, heartbeat: Callable[[], None]) -> Iterator[bytes]:
    stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
    size = os.fstat(file.fileno()).st_size  # 0 for a pipe.
    room, used = FREE_BYTES + MAX_EXPANSION * size if size else 2**62, 0
    while True:
        heartbeat()
        try:
            line = stream.readline(min(MAX_LINE_BYTES, room - used) + 1)
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise Invalid(_DAMAGED) from None
        within_limit(len(line), MAX_LINE_BYTES, "bytes in a line")
        used += len(line) + 10_000 * line.isspace()  # Or a flood of blank lines would be slow.
        within_limit(used, room, "bytes from a file of this size")
        if not line:
            return
        if not line.isspace():
            yield line
