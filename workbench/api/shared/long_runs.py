"""How long work is run: its cores or cluster, its checkpoint, or only an estimate of its cost."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

from threshcap.api.shared.cores import cores_for
from threshcap.api.shared.options import Destination
from threshcap.api.shared.results import Result
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, quoted
from threshcap.models.formats.pacing import spend
from threshcap.models.points import LabelledPoints, PointSet
from threshcap.text.progress import Progress

if TYPE_CHECKING:
    from threshcap.solver.runtime.workers import Workers

__all__ = ["Job", "JobResult", "points_digest"]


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
        cores_for(self.jobs)
        if self.part is not None and self.checkpoint is None:
            raise InputError("--part needs --checkpoint, to keep its shards")
        if self.estimate and (self.checkpoint is not None or self.scheduler is not None):
            raise InputError("--estimate samples on this machine: no --checkpoint or --scheduler")
        is_name = isinstance(self.checkpoint, str | os.PathLike) and os.fspath(self.checkpoint)
        if self.checkpoint is not None and not is_name:
            raise InputError("--checkpoint needs the name of a folder")

    @property
    def cores(self) -> int:
        return cores_for(self.jobs)

    def refuse_shards(self, obstacle: str) -> None:
        """Refuse the options that need shards, which the `obstacle` rules out."""
        if self.checkpoint is not None or self.scheduler is not None or self.estimate:
            raise InputError(f"{obstacle} takes no --checkpoint, --scheduler or --estimate")

    def searchers(
        self, asked: Mapping[str, Any], data: LabelledPoints
    ) -> AbstractContextManager[Workers]:
        """Open the workers for a search for networks with these labels."""
        if self.checkpoint is not None:
            labels = hashlib.sha256(" ".join(data.label_strings()).encode()).hexdigest()
            points = "cube" if data.points.is_cube else points_digest(data.points)
            asked = {**asked, "points": points, "labels": labels}
        return self.workers(asked, "searching", is_search=True)

    @contextmanager
    def workers(
        self, question: Mapping[str, Any], activity: str = "counting", is_search: bool = False
    ) -> Iterator[Workers]:
        """Open the threads, cluster and checkpoint. A checkpoint must be about this `question`."""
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
            if not is_search:  # Searches have no kernels, and numba is slow to load.
                from threshcap.solver.runtime.compiling import on_compile

                stack.enter_context(on_compile(shown.compiling))
            self.deadline.check()
            try:
                yield Workers(
                    self.cores, self.deadline, shown.update, checkpoint, client, part, estimator
                )
            except Sampled:
                self._note_cost(estimator)
                raise
            if not is_search:  # A search that ends has its verdict's status, and no estimate.
                self._note_cost(estimator)

    def finished(self, result: Answer, **fields: Any) -> Answer:
        """The result as a computed yes, with these fields and any estimate of the cost."""
        answer: dict[str, Any] = {"verdict": "yes", "basis": "computed", **self._report, **fields}
        return replace(result, **answer)

    def stopped(self, result: Answer, reason: Exception) -> Answer:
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
