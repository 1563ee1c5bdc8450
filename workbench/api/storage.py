"""How often can this architecture fit random labels on random points?"""

import math
import sys
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from math import ceil, floor
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Unpack

from threshcap.api.shared.arguments import check_seed, in_layers
from threshcap.api.shared.keywords import public
from threshcap.api.shared.long_runs import JobResult
from threshcap.api.shared.options import StorageOptions
from threshcap.api.shared.pictured import Pictured
from threshcap.api.shared.settings import Settings
from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.base.python_values import is_sequence
from threshcap.models.points import LabelledPoints
from threshcap.models.units import UnitKind
from threshcap.proofs.checked_search import Decider
from threshcap.text.tables import TextTable

if TYPE_CHECKING:
    from threshcap.pictures.canvas import Picture

__all__ = ["StorageResult", "storage"]

_MAX_SIZES = 200
_MAX_POINTS = 10_000
_MAX_VALUES = 2_000_000
_MAX_TRIALS = 100_000
_CURVE_POINTS = 100


@dataclass(frozen=True)
class StorageRow:
    """The trials on this many points. The share that fits is from `low` to `high`, at 95%.

    `cover` is the share that Cover's formula gives, where it applies.
    """

    points: int
    yes: int
    no: int
    unknown: int
    low: float
    high: float
    cover: float | None


@dataclass(frozen=True, kw_only=True)
class StorageResult(JobResult, Pictured):
    """The answer of `storage`: one row for each number of points.

    The verdict is yes once every trial has run. Until then, the rest count as unknown in `rows`.
    """

    trials: int
    seed: int
    rows: tuple[StorageRow, ...] = ()
    _architecture: Architecture = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            **self._architecture.fields(),
            "trials": self.trials,
            "seed": str(self.seed),
            "rows": list(map(asdict, self.rows)),
        }

    def __str__(self) -> str:
        table = [self._title(), str(self._table())] if self.rows else []
        return "\n".join([*table, *self._status_lines()])

    def _picture(self) -> "Picture":
        from threshcap.pictures.storage_curve import storage_picture

        return storage_picture(self._title(), self.rows, self._cover_curve())

    def _title(self) -> str:
        sample = f"{plural(self.trials, 'trial')}, seed {self.seed}"
        subject = f"random labellings of Gaussian points that {self._architecture} fits"
        return f"{subject} (sampled: {sample})"

    def _cover_curve(self) -> list[tuple[int, float]]:
        first, last = self.rows[0].points, self.rows[-1].points
        sizes = [*range(first, last, 1 + (last - first) // _CURVE_POINTS), last]
        shares = ((size, _cover(self._architecture, size)) for size in sizes)
        return [(size, share) for size, share in shares if share is not None]

    def _table(self) -> TextTable:
        header = ["points", "yes", "no", "unknown", "95% low", "95% high", "Cover"]
        lines = [
            [*map(str, (row.points, row.yes, row.no, row.unknown))]
            + [f"{x:.3f}" for x in (row.low, row.high, row.cover) if x is not None]
            for row in self.rows
        ]
        return TextTable(header[: len(lines[0])], lines)


@public
def storage(
    arch: Any,
    *,
    points: Any,
    trials: int = 100,
    seed: int = 0,
    trial_limit: float = 10,
    **options: Unpack[StorageOptions],
) -> StorageResult:
    """Estimate the share of random labellings of Gaussian points that an architecture can fit.

    Each trial is decided exactly. One that is not counts as unknown, and widens the interval.

    Args:
        arch: Widths, a networkx DiGraph or a .graphml file, as for `realize`.
        points: The numbers of points, as "10,20,30" or a sequence.
        trials: How many random labelled sets to draw for each number.
        seed: Fixes the points and the labels.
        trial_limit: Seconds by the clock for one question of a trial, after which it is unknown.

    Raises:
        InputError: If the question cannot be read or is past a limit.

    >>> [(row.points, row.no, row.cover) for row in storage("2-1", points=[3, 4], trials=9).rows]
    [(3, 0, 1.0), (4, 1, 0.875)]
    """
    from threshcap.solver.sampling.storage import Trials

    settings = Settings.of(options, (arch,))
    job, files, wiring = settings.job, settings.files, settings.network.wiring(arch)
    if wiring.needs_bits:
        raise InputError("each node of this recurrent graph holds a bit, so it reads no real point")
    architecture, seed = in_layers(wiring.architecture), check_seed(seed)
    sizes, trials = _sizes(points, architecture), _whole("--trials", trials, _MAX_TRIALS)
    if not isinstance(trial_limit, Real) or not trial_limit > 0:
        raise InputError(f"--trial-limit must be over 0 seconds, not {quoted(trial_limit)}")
    if trial_limit > sys.float_info.max:  # An integer that `float` refuses.
        trial_limit = math.inf
    stage = Trials(architecture, sizes, seed, float(trial_limit), _fits).stage(trials)
    question = {"command": "storage", **architecture.fields(), "seed": seed, "limit": trial_limit}
    result = StorageResult(
        verdict="unknown", basis=None, trials=trials, seed=seed, _architecture=architecture
    )
    outcomes: dict[int, list[int]] = {}
    try:
        with job.workers(question, "sampling") as workers:
            workers.each(stage, outcomes.__setitem__)
        result = job.finished(result, basis="sampled")
    except Unfinished as reason:
        result = job.stopped(result, reason)
    if job.estimate and result.verdict == "unknown":
        return result
    rows = (
        _row(architecture, size, [outcome[k] for outcome in outcomes.values()], trials)
        for k, size in enumerate(sizes)
    )
    result = replace(result, rows=tuple(rows))
    if files.export:
        result._table().write(files.export)
    return files.draw(result)


def _fits(architecture: Architecture, data: LabelledPoints, deadline: Deadline) -> bool:
    return Decider(deadline).decide(architecture, data) is not None


def _sizes(points: Any, architecture: Architecture) -> tuple[int, ...]:
    """Read the numbers of points, and return them in increasing order."""
    listed = points if is_sequence(points) else [points]
    if isinstance(points, str):
        words = points.replace(",", " ").split()
        listed = [int(word) if word.isdecimal() and len(word) < 10 else word for word in words]
    if not 1 <= len(listed) <= _MAX_SIZES:
        raise InputError(f"--points takes 1 to {_MAX_SIZES} numbers, as in 10,20,30")
    sizes = sorted({_whole("--points", size, _MAX_POINTS) for size in listed})
    if sizes[-1] * (architecture.inputs + len(architecture.units)) > _MAX_VALUES:
        raise InputError(f"--points: points times nodes is past the limit of {_MAX_VALUES:,}")
    return tuple(sizes)


def _whole(option: str, value: object, most: int) -> int:
    if not isinstance(value, Integral) or not 1 <= int(value) <= most:
        raise InputError(f"{option} {quoted(value)}: give a whole number from 1 to {most:,}")
    return int(value)


def _row(architecture: Architecture, size: int, verdicts: list[int], trials: int) -> StorageRow:
    """Sum up the trials that ran. The interval is rounded outwards, to three places."""
    from threshcap.solver.sampling.storage import NO, YES, share_interval

    yes, no = verdicts.count(YES), verdicts.count(NO)
    unknown = trials - yes - no
    low, high = share_interval(yes, no, unknown)
    low, high = floor(low * 1000) / 1000, ceil(high * 1000) / 1000
    return StorageRow(size, yes, no, unknown, low, high, _cover(architecture, size))


def _cover(architecture: Architecture, size: int) -> float | None:
    """Return Cover's share, if each output is one unit whose weights nothing restricts."""
    from threshcap.solver.sampling.storage import cover_share

    if not architecture.is_separate_neurons:
        return None
    share = 1.0
    for spec, amount in Counter(architecture.units).items():
        kind = spec.kind
        if kind != UnitKind(kind.degree, has_bias=kind.has_bias):
            return None
        parameters = kind.weight_count(len(spec.sources)) + kind.has_bias
        own = cover_share(size, parameters)
        if kind.degree == 1 and not kind.has_bias:  # Zero weights fire on every point.
            own += (1 - own) / 2**size
        share *= float(own) ** amount
    return share
