"""`count --sample`: an estimate of a capacity, with its 95% interval."""

from collections.abc import Mapping
from math import ceil, floor
from numbers import Integral
from typing import Any, NamedTuple

from threshcap.api.shared.arguments import check_seed
from threshcap.api.shared.long_runs import Job
from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, quoted
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints, PointSet
from threshcap.proofs.checked_search import Decider

__all__ = ["MAX_SAMPLED_CELLS", "Sample", "sample_capacity"]

MAX_SAMPLED_CELLS = 4096  # Points times outputs.

_MAX_POPULATION = 100_000
_NEURON_POPULATION, _NETWORK_POPULATION = 512, 32


class Sample(NamedTuple):
    """The estimate in bits, the ends of its interval, and what reproduces them."""

    bits: float
    low: float
    high: float
    seed: int
    population: int


def sample_capacity(
    architecture: Architecture,
    points: PointSet,
    seed: object,
    population: object,
    job: Job,
    question: Mapping[str, Any],
) -> Sample:
    """Estimate the capacity on the points. `question` names them for a checkpoint."""
    from threshcap.solver.counting.base.domain import Domain
    from threshcap.solver.sampling.capacity import Runs, capacity_interval
    from threshcap.solver.sampling.oracles import is_real_neuron

    seed, distinct = check_seed(0 if seed is None else seed), Domain.distinct(points).points
    if population is None:
        population = _NEURON_POPULATION if is_real_neuron(architecture) else _NETWORK_POPULATION
    if not isinstance(population, Integral) or not 2 <= int(population) <= _MAX_POPULATION:
        raise InputError(f"--population {quoted(population)}: give 2 to {_MAX_POPULATION:,}")
    if len(distinct) * len(architecture.output_nodes) > MAX_SAMPLED_CELLS:
        raise InputError(
            f"--sample takes at most {MAX_SAMPLED_CELLS:,} points times outputs; "
            "`threshcap bounds` gives a rigorous interval at any size"
        )
    stage = Runs(architecture, distinct, int(population), seed, _decide).stage()
    with job.workers({**question, "seed": seed}, "sampling") as workers:
        bits, low, high = capacity_interval(workers.all(stage))
    # An outcome is rounded to a billionth of a bit, so the interval must have room for that.
    ends = floor(max(0, low - 1e-8) * 1000) / 1000, ceil((high + 1e-8) * 1000) / 1000
    return Sample(bits, *ends, seed, int(population))


def _decide(architecture: Architecture, data: LabelledPoints, deadline: Deadline) -> Network | None:
    return Decider(deadline).decide(architecture, data)
