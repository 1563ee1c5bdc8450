"""How work is run: its deadline, its cores or cluster, its checkpoint, or only an estimate."""

from __future__ import annotations

import hashlib
import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypedDict

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.progress import Progress

if TYPE_CHECKING:
    from threshcap.models.points import LabelledPoints, PointSet
    from threshcap.solver.runtime.workers import Workers

__all__ = ["Job"]

Describe = Callable[[], str]

_ESTIMATE_SECONDS = 30  # Whatever is running then is cut off, be it the first sample.
_SAMPLED = "the work was only sampled"


class Cost(TypedDict, total=False):
    core_hours: float
    core_hours_error: float | None


@dataclass(frozen=True)
class Job:
    """The options that say how to run. `cost` is filled in once `estimate` has measured it."""

    deadline: Deadline = field(default_factory=Deadline)
    jobs: int | None = None
    progress: bool = True
    checkpoint: str | os.PathLike[str] | None = None
    part: str | None = None
    scheduler: Any = None
    estimate: bool = False
    cost: Cost = field(default_factory=Cost)

    def __post_init__(self) -> None:
        if self.part is not None and self.checkpoint is None:
            raise InputError("--part needs --checkpoint, to keep its shards")
        if self.estimate and (self.checkpoint is not None or self.scheduler is not None):
            raise InputError("--estimate samples on this machine: no --checkpoint or --scheduler")
        is_name = isinstance(self.checkpoint, str | os.PathLike) and os.fspath(self.checkpoint)
        if self.checkpoint is not None and not is_name:
            raise InputError("--checkpoint needs the name of a folder")
        if self.estimate:
            sooner = self.deadline.with_budget(_ESTIMATE_SECONDS, _SAMPLED, time.monotonic)
            object.__setattr__(self, "deadline", sooner)

    @property
    def cores(self) -> int:
        """The number that `jobs` gives, or by default all that this process may use."""
        if (pools := sys.modules.get("multiprocessing")) and pools.current_process().daemon:
            return 1  # A pool's worker shares the cores, and may not start processes.
        if self.jobs is not None:
            return self.jobs
        has_affinity = hasattr(os, "sched_getaffinity")
        return len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1

    def refuse_shards(self, obstacle: str) -> None:
        """Refuse the options that need shards, which the `obstacle` rules out."""
        if self.checkpoint is not None or self.scheduler is not None or self.estimate:
            raise InputError(f"{obstacle} takes no --checkpoint, --scheduler or --estimate")

    def watching(self, describe: Describe) -> Progress:
        """Within this block, a long run shows what `describe` says of the bounds so far."""
        return Progress("searching", self.progress, describe)

    def digest(self, points: PointSet) -> str | None:
        """The hash by which a checkpoint recognises these points, if there is a checkpoint."""
        if self.checkpoint is None:
            return None
        digest = hashlib.sha256()
        for number, row in enumerate(points.rows):
            self.deadline.spend(len(row))
            digest.update(((";" if number else "") + ",".join(map(hex, row.tolist()))).encode())
        return digest.hexdigest()

    def searchers(
        self, asked: Mapping[str, Any], data: LabelledPoints, describe: Describe
    ) -> AbstractContextManager[Workers]:
        """Open the workers for a search for networks with these labels."""
        if self.checkpoint is not None:
            labels = hashlib.sha256(" ".join(data.label_strings()).encode()).hexdigest()
            points = "cube" if data.points.is_cube else self.digest(data.points)
            asked = {**asked, "points": points, "labels": labels}
        return self.workers(asked, "searching", describe, is_search=True)

    @contextmanager
    def workers(
        self,
        question: Mapping[str, Any],
        activity: str = "counting",
        describe: Describe | None = None,
        is_search: bool = False,
    ) -> Iterator[Workers]:
        """Open the threads, cluster and checkpoint. A checkpoint must be about this `question`."""
        from threshcap.solver.runtime.checkpoint import Checkpoint
        from threshcap.solver.runtime.workers import Estimator, Sampled, Workers

        part, estimator = self._part(), Estimator() if self.estimate else None
        with ExitStack() as stack:
            client = checkpoint = None
            if self.scheduler is not None:
                from threshcap.solver.runtime.cluster import connected

                client = stack.enter_context(connected(self.scheduler, self.deadline))
            if self.checkpoint is not None:
                checkpoint = stack.enter_context(closing(Checkpoint(self.checkpoint, question)))
            shown = stack.enter_context(Progress(activity, self.progress, describe))
            if not is_search:  # Searches have no kernels, and numba is slow to load.
                from threshcap.solver.runtime.compiling import on_compile

                stack.enter_context(on_compile(shown.compiling))
            self.deadline.check()
            try:
                yield Workers(
                    self.cores, self.deadline, shown.update, checkpoint, client, part, estimator
                )
            except Unfinished as reason:
                if estimator and (
                    isinstance(reason, Sampled) or self.deadline.reason() == _SAMPLED
                ):
                    self._note_cost(*estimator.cost())
                raise
            # A search that ends has its verdict's status, and no estimate.
            if estimator and not is_search:
                self._note_cost(estimator.finished_seconds, 0)

    def _note_cost(self, seconds: float, error: float | None) -> None:
        self.cost["core_hours"] = seconds / 3600
        self.cost["core_hours_error"] = None if error is None else error / 3600

    def _part(self) -> tuple[int, int]:
        match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", str(self.part or "1/1"))
        if match is None or not 1 <= int(match[1]) <= int(match[2]):
            raise InputError(f"--part {quoted(self.part)}: give I/K with I from 1 to K, as in 2/4")
        return int(match[1]), int(match[2])
