"""How a count is run: its threads or cluster, its checkpoint, or only an estimate of its cost."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeVar

from threshcap.api.shared.options import Destination
from threshcap.api.shared.results import Result
from threshcap.models.base.deadline import Deadline, OutOfTime
from threshcap.models.base.errors import InputError, quoted
from threshcap.models.formats.pacing import spend
from threshcap.models.points import PointSet
from threshcap.text.progress import Progress

if TYPE_CHECKING:
    from threshcap.solver.runtime.workers import Workers

__all__ = ["Job", "JobResult", "points_digest"]

_MAX_JOBS = 1024


@dataclass(frozen=True, kw_only=True)
class JobResult(Result):
    """The answer of a long run.

    With `estimate`, the whole work takes about `core_hours`, and `core_hours_error` is one
    standard error.
    """

    core_hours: float | None = None
    core_hours_error: float | None = None

    def to_json(self) -> dict[str, Any]:
        cost = {"core_hours": self.core_hours, "core_hours_error": self.core_hours_error}
        return super().to_json() | cost

    def _status_lines(self) -> list[str]:
        if self.core_hours is None:
            return [f"unknown: {self.reason}"] if self.verdict == "unknown" else []
        hours = f"{self.core_hours:.3g} +/- {self.core_hours_error:.2g} core-hours"
        seconds = f" ({3600 * self.core_hours:.3g} s)" if self.core_hours < 0.25 else ""
        return [f"estimate: {hours}{seconds} on this machine"]


Answer = TypeVar("Answer", bound=JobResult)


def points_digest(points: PointSet) -> str:
    """Return the hash by which a checkpoint recognises its points."""
    digest = hashlib.sha256()
    for number, row in enumerate(points.rows):
        spend(len(row))
        digest.update(((";" if number else "") + ",".join(map(hex, row.tolist()))).encode())
    return digest.hexdigest()


@dataclass(frozen=True)
class Job:
    """The options that say how to run. It also keeps the cost that `estimate` measures."""

    deadline: Deadline
    jobs: int | None = None
    progress: bool = True
    checkpoint: Destination = None
    part: str | None = None
    scheduler: Any = None
    estimate: bool = False
    _report: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        jobs = 1 if self.jobs is None else self.jobs
        if not isinstance(jobs, Integral) or not 1 <= jobs <= _MAX_JOBS:
            raise InputError(f"--jobs must be from 1 to {_MAX_JOBS}, not {quoted(self.jobs)}")
        if self.part is not None and self.checkpoint is None:
            raise InputError("--part needs --checkpoint, to keep its shards")
        if self.estimate and (self.checkpoint is not None or self.scheduler is not None):
            raise InputError("--estimate samples on this machine: no --checkpoint or --scheduler")
        is_name = isinstance(self.checkpoint, str | os.PathLike) and os.fspath(self.checkpoint)
        if self.checkpoint is not None and not is_name:
            raise InputError("--checkpoint needs the name of a folder")

    @contextmanager
    def workers(self, question: Mapping[str, Any], activity: str = "counting") -> Iterator[Workers]:
        """Open the threads, cluster and checkpoint. A checkpoint must be about this `question`."""
        from threshcap.solver.counting.base.compiling import on_compile
        from threshcap.solver.runtime.checkpoint import Checkpoint
        from threshcap.solver.runtime.cost_estimate import Estimator, Sampled
        from threshcap.solver.runtime.workers import Workers

        part, estimator = self._part(), Estimator() if self.estimate else None
        with ExitStack() as stack:
            client = checkpoint = None
            if self.scheduler is not None:
                from threshcap.solver.runtime.cluster import connected

                client = stack.enter_context(connected(self.scheduler, self.deadline))
            if self.checkpoint is not None:
                checkpoint = stack.enter_context(closing(Checkpoint(self.checkpoint, question)))
            shown = stack.enter_context(Progress(activity, self.progress))
            stack.enter_context(on_compile(shown.compiling))
            self.deadline.check()
            threads = self.jobs or _cores()
            try:
                yield Workers(
                    threads, self.deadline, shown.update, checkpoint, client, part, estimator
                )
            except Sampled:
                self._note_cost(estimator)
                raise
            self._note_cost(estimator)

    def finished(self, result: Answer, **fields: Any) -> Answer:
        """The result as a computed yes, with these fields and any estimate of the cost."""
        answer: dict[str, Any] = {"verdict": "yes", "basis": "computed", **self._report, **fields}
        return replace(result, **answer)

    def stopped(self, result: Answer, reason: OutOfTime) -> Answer:
        """The result left unknown, with the reason and any estimate of the cost."""
        return replace(result, reason=str(reason), **self._report)

    def _note_cost(self, estimator: Any) -> None:
        if estimator is not None:
            hours = estimator.seconds / 3600, estimator.error / 3600
            self._report.update(zip(("core_hours", "core_hours_error"), hours, strict=True))

    def _part(self) -> tuple[int, int]:
        match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", str(self.part or "1/1"))
        if match is None or not 1 <= int(match[1]) <= int(match[2]):
            raise InputError(f"--part {quoted(self.part)}: give I/K with I from 1 to K, as in 2/4")
        return int(match[1]), int(match[2])


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
