"""Statistical estimates: of a capacity, and of how often random labels can be fitted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil, floor
from typing import NamedTuple, Self

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError
from threshcap.models.points import LabelledPoints, PointSet
from threshcap.models.units import UnitKind
from threshcap.proofs.answers.answer import SAMPLED, Answer
from threshcap.proofs.answers.decide import decide
from threshcap.proofs.answers.job import Job

__all__ = [
    "MAX_SAMPLED_CELLS",
    "HalfLoad",
    "SampledCapacity",
    "StorageRow",
    "covers_share",
    "free_weights",
    "sample_capacity",
    "sample_storage",
]

MAX_SAMPLED_CELLS = 4096  # Points times outputs.

_NEURON_POPULATION, _NETWORK_POPULATION = 512, 32


class SampledCapacity(NamedTuple):
    """The estimate in bits, the ends of its 95% interval, and what reproduces them."""

    bits: float
    low: float
    high: float
    seed: int
    population: int


def sample_capacity(
    architecture: Architecture, points: PointSet, seed: int, population: int | None, job: Job
) -> Answer[SampledCapacity | None]:
    from threshcap.solver.counting.base.domain import Domain
    from threshcap.solver.sampling.capacity import Runs, is_real_neuron

    distinct = Domain.distinct(points).points
    if population is None:
        population = _NEURON_POPULATION if is_real_neuron(architecture) else _NETWORK_POPULATION
    if len(distinct) * len(architecture.output_nodes) > MAX_SAMPLED_CELLS:
        raise InputError(
            f"--sample takes at most {MAX_SAMPLED_CELLS:,} points times outputs; "
            "`threshcap bounds` gives a rigorous interval at any size"
        )
    runs = Runs(architecture, distinct, population, seed, decide)
    try:
        listed = "cube" if points.is_cube else job.digest(points)
        asked = {"command": "count", **architecture.fields(), "points": listed, "seed": seed}
        with job.workers(asked, "sampling") as workers:
            outcomes = workers.all(runs.stage())
    except Unfinished as reason:
        return Answer.unknown(None, reason)
    return SAMPLED.of("yes", SampledCapacity(*runs.interval(outcomes), seed, population))


@dataclass(frozen=True)
class StorageRow:
    """The trials on this many points. The share that fits is from `low` to `high`, at 95%.

    `load` is the points per weight. `cover` is the share by Cover's formula, where it applies.
    """

    points: int
    yes: int
    no: int
    unknown: int
    low: float
    high: float
    cover: float | None
    load: float


@dataclass(frozen=True)
class HalfLoad:
    """The points per weight at which half the trials fit. It is from `low` to `high`, at 95%.

    Each is None if the sizes that were asked for do not show it.
    """

    estimate: float | None = None
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, rows: Sequence[StorageRow]) -> Self:
        """The share only falls with the load, so rows that are clear of 1/2 bound the crossing.

        The estimate is on the straight line between two rows, if they have no unknown trials.
        """
        low = max((row.load for row in rows if row.low > 0.5), default=None)
        high = min((row.load for row in rows if row.high < 0.5), default=None)
        crossings = [row.load for row in rows if row.yes == row.no and not row.unknown]
        for left, right in pairwise(rows):
            above, below = left.yes - left.no, right.no - right.yes
            if above > 0 and below > 0 and not (left.unknown or right.unknown):
                crossings.append(left.load + (right.load - left.load) * above / (above + below))
        return cls((crossings[0] + crossings[-1]) / 2 if crossings else None, low, high)


def sample_storage(
    architecture: Architecture,
    sizes: tuple[int, ...],
    trials: int,
    seed: int,
    trial_limit: float,
    job: Job,
) -> Answer[tuple[StorageRow, ...]]:
    """One row for each size. Trials that did not run count as unknown."""
    from threshcap.solver.sampling.storage import Trials

    stage = Trials(architecture, sizes, seed, float(trial_limit), _fits).stage(trials)
    asked = {"command": "storage", **architecture.fields(), "seed": seed, "limit": trial_limit}
    outcomes: dict[int, list[int]] = {}

    def rows() -> tuple[StorageRow, ...]:
        return tuple(
            _row(architecture, size, [outcome[k] for outcome in outcomes.values()], trials)
            for k, size in enumerate(sizes)
        )

    try:
        with job.workers(asked, "sampling") as workers:
            workers.each(stage, outcomes.__setitem__)
    except Unfinished as reason:
        return Answer.unknown(() if job.estimate else rows(), reason)
    return SAMPLED.of("yes", rows())


def _fits(architecture: Architecture, data: LabelledPoints, deadline: Deadline) -> bool:
    return decide(architecture, data, deadline) is not None


def _row(architecture: Architecture, size: int, verdicts: list[int], trials: int) -> StorageRow:
    """Sum up the trials that ran. The interval is rounded outwards, to three places."""
    from threshcap.solver.sampling.storage import NO, YES, share_interval

    yes, no = verdicts.count(YES), verdicts.count(NO)
    unknown = trials - yes - no
    low, high = share_interval(yes, no, unknown)
    low, high = floor(low * 1000) / 1000, ceil(high * 1000) / 1000
    load = size / free_weights(architecture)
    return StorageRow(size, yes, no, unknown, low, high, covers_share(architecture, size), load)


def free_weights(architecture: Architecture) -> int:
    """Count the weights that can be chosen. Shared ones count once, and biases not at all."""
    specs = (architecture.spec(group[0]) for group in architecture.weight_groups)
    return sum(s.kind.weight_count(len(s.sources)) for s in specs if not s.kind.gate) or 1


def covers_share(architecture: Architecture, size: int) -> float | None:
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
        fitted = cover_share(size, parameters)
        if kind.degree == 1 and not kind.has_bias:  # Zero weights fire on every point.
            fitted += (1 - fitted) / 2**size
        share *= float(fitted) ** amount
    return share
