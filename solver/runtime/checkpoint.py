"""Checkpoints: append-only logs of finished shards, as docs/spec/checkpoints.md specifies.

Each run appends to a file of its own, so a torn line spoils nothing after it, and the files of
several machines merge by being copied into one folder.
"""

import base64
import json
import os
import secrets
import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from threshcap.models.base.errors import InputError, file_name
from threshcap.solver.runtime.stage import Node, Outcome, ShardTree, Stage

__all__ = ["Checkpoint", "recorded_question"]

FORMAT, VERSION = "threshcap-checkpoint", 1
_SUFFIX = ".shards"
_SECONDS_BETWEEN_SYNCS = 5


class Checkpoint:
    """A folder of finished shards. One that belongs to another question is refused, untouched."""

    def __init__(self, folder: str | os.PathLike[str], question: Mapping[str, Any]) -> None:
        self._folder = Path(folder)
        self._header = {"format": FORMAT, "version": VERSION, "question": dict(question)}
        self._digests: dict[str, set[str]] = {}
        self._saved: dict[str, dict[int, Any]] = {}
        self._evidence: dict[str, dict[Node, Callable[[], bytes]]] = {}
        self._begun: Counter[str] = Counter()
        self._stage: dict[str, str] = {}
        self._is_declared = False
        self._file: int | None = None
        self._synced = time.monotonic()
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            found = [self._read(path) for path in sorted(self._folder.glob(f"*{_SUFFIX}"))]
        except OSError as error:
            raise self._refusal(f"cannot be used: {error.strerror}") from None
        if not any(found):
            self._append()

    @property
    def methods(self) -> set[str]:
        """The names of the stages that earlier runs recorded, without their numbers."""
        return {name.rpartition(" ")[0] for name in self._digests}

    def begin(self, stage: Stage) -> Iterator[tuple[int, Outcome]]:
        """Make this the stage to record, and return the shards and outcomes that it has already."""
        self._begun[stage.name] += 1
        name, digest = f"{stage.name} {self._begun[stage.name]}", stage.digest()
        is_split_otherwise = name in self._digests and self._digests[name] != {digest}
        # Earlier runs of the same method began with the stage that this run begins with.
        is_other_method = self._begun.total() == 1 and self._digests and name not in self._digests
        if is_split_otherwise or is_other_method:
            raise self._refusal("splits the work in another way; give a new folder")
        self._stage, self._is_declared = {"stage": name, "digest": digest}, False
        saved = self._saved.pop(name, {})
        if not saved.keys() <= set(range(stage.size)):
            raise self._refusal("holds shards that this count has not")
        return ((shard, _decoded(outcome)) for shard, outcome in saved.items())

    def record(self, shard: int, outcome: Outcome) -> None:
        """Append the outcome of a shard of the current stage."""
        self._append_to_stage({"shard": shard, "outcome": _encoded(outcome)})

    def begin_tree(self, tree: ShardTree) -> Mapping[Node, Callable[[], bytes]]:
        """Make this the stage to record, and return a reader for each node's saved evidence."""
        name = f"tree {tree.digest}"
        self._stage, self._is_declared = {"stage": name, "digest": tree.digest}, False
        return self._evidence.get(name, {})

    def record_node(self, node: Node, evidence: bytes) -> None:
        """Append the evidence of a node of the current tree."""
        self._append_to_stage({"node": node, "evidence": base64.b64encode(evidence).decode()})

    def close(self) -> None:
        if self._file is not None:
            os.close(self._file)
        self._file = None

    def _read(self, path: Path) -> bool:
        """Load a file's records. Return False if even its header is torn, so that it has none."""
        with open(path, "rb") as file:
            records = map(_parsed, file)
            header = next(records, None)
            if header is None:
                return False
            if header.get("format") != FORMAT or header.get("version") != VERSION:
                raise self._refusal("is of another format, or of a newer version")
            if header != self._header:
                raise self._refusal("belongs to another question; give a new folder")
            saved: dict[int, Any] | None = None
            stage, end = "", file.tell()
            for record in records:
                start, end = end, file.tell()
                if record is None:
                    break  # A lost line may have begun a stage, so trust nothing after it.
                if "stage" in record:
                    self._digests.setdefault(record["stage"], set()).add(record["digest"])
                    stage, saved = record["stage"], self._saved.setdefault(record["stage"], {})
                elif "node" in record:  # Evidence is large, so it stays on disk until needed.
                    reader = partial(self._evidence_at, path, start)
                    self._evidence.setdefault(stage, {}).setdefault(tuple(record["node"]), reader)
                elif saved is not None:
                    known = saved.setdefault(record["shard"], record["outcome"])
                    if known != record["outcome"] and _differ(known, record["outcome"]):
                        raise self._refusal(f"has two outcomes for shard {record['shard']}")
        return True

    def _evidence_at(self, path: Path, start: int) -> bytes:
        with suppress(OSError), open(path, "rb") as file:
            file.seek(start)
            if record := _parsed(file.readline()):
                return base64.b64decode(record["evidence"])
        raise self._refusal("has changed during the run")

    def _append_to_stage(self, record: Mapping[str, Any]) -> None:
        self._append(*([] if self._is_declared else [self._stage]), record)
        self._is_declared = True

    def _append(self, *records: Mapping[str, Any]) -> None:
        try:
            if self._file is None:
                path = self._folder / f"{secrets.token_hex(8)}{_SUFFIX}"
                self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
                records = (self._header, *records)
            texts = (json.dumps(record, separators=(",", ":")).encode() for record in records)
            content = b"".join(b"%08x %b\n" % (zlib.crc32(text), text) for text in texts)
            while content:
                content = content[os.write(self._file, content) :]
            if time.monotonic() > self._synced + _SECONDS_BETWEEN_SYNCS:
                os.fsync(self._file)
                self._synced = time.monotonic()
        except OSError as error:
            self.close()
            advice = "what it holds is safe, and the same command resumes"
            raise self._refusal(f"cannot be written: {error.strerror}; {advice}") from None

    def _refusal(self, fault: str) -> InputError:
        return InputError(f"the checkpoint {file_name(self._folder)} {fault}")


def recorded_question(folder: Path) -> dict[str, Any]:
    """Return the question that a checkpoint belongs to."""
    for path in sorted(folder.glob(f"*{_SUFFIX}")):
        with open(path, "rb") as file:
            header = _parsed(file.readline())
        if header and "question" in header:
            return dict(header["question"])
    raise InputError(f"{file_name(folder)} holds no checkpoint")


def _parsed(line: bytes) -> dict[str, Any] | None:
    """Return the record on a line, or None if its checksum fails."""
    checksum, _, text = line.rstrip(b"\r\n").partition(b" ")
    return dict(json.loads(text)) if text and checksum == b"%08x" % zlib.crc32(text) else None


def _encoded(outcome: Outcome) -> list[int] | str:
    if isinstance(outcome, list):
        return outcome
    return base64.b64encode(zlib.compress(outcome.astype("<i8").tobytes(), 1)).decode()


def _decoded(saved: list[int] | str) -> Outcome:
    if isinstance(saved, list):
        return saved
    return np.frombuffer(zlib.decompress(base64.b64decode(saved)), dtype="<i8").astype(np.int64)


def _differ(first: list[int] | str, second: list[int] | str) -> bool:
    """Compare two outcomes by value, since two machines may compress one array differently."""
    return list(_decoded(first)) != list(_decoded(second))
