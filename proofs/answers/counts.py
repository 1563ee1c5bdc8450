"""Exact counts: of an architecture's functions, of all functions by width, and of regions."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from math import comb
from pathlib import Path
from typing import TYPE_CHECKING

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import OutOfReach, Uncertified
from threshcap.models.points import PointSet
from threshcap.proofs.answers.answer import COMPUTED, Answer, Support
from threshcap.proofs.answers.certify import certify
from threshcap.proofs.answers.claims import count_claim
from threshcap.proofs.answers.decide import decide, settle
from threshcap.proofs.answers.job import Job

if TYPE_CHECKING:
    from threshcap.solver.counting.networks.census import ReluCensus, ThresholdCensus
    from threshcap.solver.counting.networks.methods import FunctionCounter

__all__ = [
    "Regions",
    "count_functions",
    "count_regions",
    "list_functions",
    "quick_count",
    "take_census",
]

_CELLS_PER_BLOCK = 20_000
_MAX_WEIGHTS_FOR_SAT = 20

# Up to these sizes a count is checked even if no certificate was asked for.
_CHECKED_CUBE_INPUTS = 5
_CHECKED_POINTS = 12
_CHECKED_VALUES = 8

# Up to these sizes it is worth loading the counting kernels, which takes about a second.
_QUICK_POINTS = 512
_QUICK_INPUTS = 64
_QUICK_UNITS = 100
_QUICK_FUNCTIONS_OF_A_UNIT = 10**6


def count_functions(
    architecture: Architecture, points: PointSet, job: Job, cert: Path | None
) -> Answer[int | None]:
    """Count the functions on the points. Raises `OutOfReach` if no method can."""
    from threshcap.solver.counting.base.domain import Domain
    from threshcap.solver.counting.networks.certificate_steps import check_reach
    from threshcap.solver.counting.networks.methods import FunctionCounter

    try:
        listed = "cube" if points.is_cube else job.digest(points)
        with job.workers(
            {"command": "count", **architecture.fields(), "points": listed}
        ) as workers:
            if cert:
                check_reach(Domain.distinct(points), architecture, workers.quiet)
            counter = FunctionCounter(architecture, workers, partial(decide, deadline=job.deadline))
            total = counter.count(counter.domain(points))
            return _check_count(counter, points, total, cert).of("yes", total)
    except Unfinished as reason:
        return Answer.unknown(None, reason)


def list_functions(
    architecture: Architecture, points: PointSet, missing: bool, job: Job
) -> Iterator[tuple[int, ...]]:
    """Find the functions' classes now, and go through their members, or the `missing`, lazily.

    A list has no verdict, so both steps raise `Unfinished` at the deadline.
    """
    from threshcap.solver.counting.networks.families import Everything
    from threshcap.solver.counting.networks.methods import FunctionCounter

    with job.workers({}) as workers:
        counter = FunctionCounter(architecture, workers, partial(decide, deadline=job.deadline))
        domain = counter.domain(points)
        family = counter.family(domain)
        if _is_quick_to_check(architecture, points):
            _check_count(counter, points, family.size, None)
    everything = Everything(domain, len(architecture.output_nodes))
    candidates = family if not missing else () if family == everything else everything

    def listed() -> Iterator[tuple[int, ...]]:
        for function in candidates:
            job.deadline.check()
            if not missing or function not in family:
                yield tuple(map(domain.on_rows, function))

    return listed()


def quick_count(
    architecture: Architecture, points: PointSet | None, deadline: Deadline
) -> tuple[int, Support] | None:
    """Count the functions on the points, or on the cube; or return None if that would be slow.

    Which counts are made depends on the question alone, never on the clock. Raises `Unfinished`
    at the deadline.
    """
    size = len(points) if points else 2 ** min(architecture.inputs, 64)
    is_decidable = not architecture.has_relu or len(architecture.output_nodes) == 1
    if not is_decidable or not _is_small(architecture.without_skips(), size):
        return None
    if not architecture.has_hidden_units:
        architecture = architecture.without_skips()
    from threshcap.solver.counting.base.limits import QUICK
    from threshcap.solver.counting.networks.methods import FunctionCounter

    points = points or PointSet.cube(architecture.inputs)
    is_finite = any(unit.kind.values for unit in architecture.units)
    is_easy_for_sat = _weights(architecture) <= _MAX_WEIGHTS_FOR_SAT and not is_finite
    limits = QUICK if is_easy_for_sat else QUICK._replace(orbits=0)
    with Job(deadline).workers({}) as workers, suppress(OutOfReach):
        counter = FunctionCounter(architecture, workers, partial(decide, deadline=deadline), limits)
        total = counter.count(counter.domain(points))
        return total, _check_count(counter, points, total, None)
    return None


def _check_count(
    counter: "FunctionCounter", points: PointSet, total: int, cert: Path | None
) -> Support:
    """Have the count checked, if a certificate is asked for or that is quick."""
    from threshcap.solver.counting.base.domain import Domain
    from threshcap.solver.counting.networks.certificate_steps import count_steps

    architecture, workers = counter.architecture, counter.workers
    if not cert and not _is_quick_to_check(architecture, points):
        return COMPUTED
    local = replace(counter, workers=replace(workers.quiet, on_progress=workers.on_progress))
    try:
        settling = partial(settle, deadline=workers.deadline)
        steps = count_steps(Domain.distinct(points), local, settling)
        return certify(count_claim(architecture, points, total), steps, cert, workers.deadline)
    except (Uncertified, OutOfReach):
        if cert:
            raise
        return COMPUTED


def _is_quick_to_check(architecture: Architecture, points: PointSet) -> bool:
    if len(architecture.plain_widths or ()) == 2:
        return len(points) <= (2**_CHECKED_CUBE_INPUTS if points.is_cube else _CHECKED_POINTS)
    if len(points) * len(architecture.output_nodes) > _CHECKED_VALUES:
        return False
    return _is_small(architecture, len(points)) and _weights(architecture) <= _MAX_WEIGHTS_FOR_SAT


def _weights(architecture: Architecture) -> int:
    return sum(unit.kind.weight_count(len(unit.sources)) for unit in architecture.units)


def _is_small(architecture: Architecture, points: int) -> bool:
    units = sum(architecture.widths[1:]) if architecture.widths else len(architecture.units)
    if points > _QUICK_POINTS or units > _QUICK_UNITS or architecture.inputs > _QUICK_INPUTS:
        return False
    kind = architecture.kind
    if not architecture.widths or not kind.is_free:
        return True
    return kind.most_functions(points, architecture.inputs) <= _QUICK_FUNCTIONS_OF_A_UNIT


def take_census(
    inputs: int, has_relu: bool, job: Job
) -> "Answer[ThresholdCensus | ReluCensus | None]":
    """Find the least width of each class of Boolean functions."""
    from threshcap.solver.counting.networks.census import ReluCensus, ThresholdCensus

    method = ReluCensus if has_relu else ThresholdCensus
    try:
        with job.workers({"command": "census", "inputs": inputs}) as workers:
            return COMPUTED.of(
                "yes", method(inputs, workers, partial(decide, deadline=job.deadline))
            )
    except Unfinished as reason:
        return Answer.unknown(None, reason)


@dataclass(frozen=True)
class Regions:
    """How many distinct `hyperplanes` there are, Theorem 2.6's `bound`, and the `count`."""

    hyperplanes: int
    bound: int
    count: int | None


def count_regions(table: PointSet, is_affine: bool, job: Job) -> Answer[Regions]:
    """Each row is a nonzero normal, followed by an offset if the arrangement `is_affine`."""
    from threshcap.solver.counting.arrangements.chambers import count_chambers

    planes = _distinct_planes(table, job.deadline)
    hyperplanes = len(planes)
    # One dimension up, with a plane at infinity, each affine region appears on both its sides.
    if is_affine:
        planes.append([0] * (table.dimension - 1) + [1])
    bound = 2 * sum(comb(len(planes) - 1, k) for k in range(table.dimension)) >> is_affine
    try:
        asked = {"command": "regions", "affine": is_affine, "points": job.digest(table)}
        with job.workers(asked) as workers:
            count = count_chambers(planes, workers) >> is_affine
    except Unfinished as reason:
        return Answer.unknown(Regions(hyperplanes, bound, None), reason)
    return COMPUTED.of("yes", Regions(hyperplanes, bound, count))


def _distinct_planes(table: PointSet, deadline: Deadline) -> list[list[int]]:
    """Return one normal for each plane. A large table goes in blocks, to meet the time limit."""
    from threshcap.solver.counting.arrangements.decomposition import distinct_planes

    planes: dict[tuple[int, ...], list[int]] = {}
    size = 1 + _CELLS_PER_BLOCK // table.dimension
    for start in range(0, len(table), size):
        block = table.rows[start : start + size, :-1]
        planes |= {tuple(plane): plane for plane in distinct_planes(block.tolist())}
        deadline.spend(block.size)
    return list(planes.values())
