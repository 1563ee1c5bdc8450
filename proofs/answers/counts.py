"""Exact counts: of an architecture's functions, of all functions by width, and of regions."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError, OutOfReach, Uncertified
from threshcap.models.points import PointSet
from threshcap.proofs.answers.answer import COMPUTED, Answer, Support
from threshcap.proofs.answers.certify import EvidenceRejected, certify
from threshcap.proofs.answers.claims import census_claim, count_claim, regions_claim
from threshcap.proofs.answers.decide import decide, settle
from threshcap.proofs.answers.job import Job

if TYPE_CHECKING:
    from threshcap.solver.counting.base.domain import Domain
    from threshcap.solver.counting.evidence import CountEvidence
    from threshcap.solver.counting.networks.census import ReluCensus, ThresholdCensus
    from threshcap.solver.counting.networks.families import FunctionFamily
    from threshcap.solver.counting.networks.methods import FunctionCounter
    from threshcap.solver.counting.networks.symmetry_classes import Symmetry

__all__ = [
    "CountedRegions",
    "FunctionCount",
    "count_functions",
    "count_regions",
    "list_functions",
    "quick_count",
    "take_census",
]

_CELLS_PER_BLOCK = 20_000
_MAX_WEIGHTS_FOR_SAT = 20
_CHECKED_CENSUS_INPUTS = 4  # One less for ReLU units.
_CHECKED_CELLS = 20_000  # A larger table is slow even to state in a claim.

# Up to these sizes it is worth loading the counting kernels, which takes about a second.
_QUICK_POINTS = 512
_QUICK_INPUTS = 64
_QUICK_UNITS = 100
_QUICK_FUNCTIONS_OF_A_UNIT = 10**6


class FunctionCount(NamedTuple):
    """The number of functions, and that of their classes if a symmetry was given."""

    functions: int
    classes: int | None = None


def count_functions(
    architecture: Architecture,
    points: PointSet,
    job: Job,
    cert: Path | None,
    symmetry: "Symmetry | None" = None,
) -> Answer[FunctionCount | None]:
    """Count the functions on the points. Raises `OutOfReach` if no method can."""
    from threshcap.solver.counting.networks.methods import FunctionCounter
    from threshcap.solver.counting.networks.symmetry_classes import count_classes

    try:
        listed = "cube" if points.is_cube else job.digest(points)
        asked = {"command": "count", **architecture.fields(), "points": listed}
        with job.workers(asked | ({"classes": True} if symmetry else {})) as workers:
            counter = FunctionCounter(architecture, workers, partial(decide, deadline=job.deadline))
            check = _CountCheck(counter, points, cert, symmetry)
            if symmetry:
                family, *numbers = count_classes(counter, symmetry)
            else:
                family, *numbers = counter.counted(check.domain)
            found = FunctionCount(*numbers)
            return check.support(family, found).of("yes", found)
    except Unfinished as reason:
        return Answer.unknown(None, reason)


def list_functions(
    architecture: Architecture,
    points: PointSet,
    missing: bool,
    job: Job,
    symmetry: "Symmetry | None" = None,
) -> Iterator[tuple[int, ...]]:
    """Find the functions' classes now, and go through their members, or the `missing`, lazily.

    With a symmetry it gives a table and the size of each class. Where that is quick, the checker
    first confirms their number, and the finished list must agree. A list has no verdict, so both
    steps raise `Unfinished` at the deadline.
    """
    from threshcap.solver.counting.networks.families import Everything
    from threshcap.solver.counting.networks.methods import FunctionCounter
    from threshcap.solver.counting.networks.symmetry_classes import list_classes

    with job.workers({}) as workers:
        counter = FunctionCounter(architecture, workers, partial(decide, deadline=job.deadline))
        check = _CountCheck(replace(counter, workers=workers.quiet), points)
        domain, classes = check.domain, None
        if symmetry:
            family, classes = list_classes(counter, symmetry, missing)
        else:
            family = counter.family(domain)
        if check.is_possible:
            check.support(family, FunctionCount(family.size))
    everything = Everything(domain, len(architecture.output_nodes))

    def members() -> Iterator[tuple[int, ...]]:
        for function in family if not missing else () if family == everything else everything:
            job.deadline.check()
            if not missing or function not in family:
                yield tuple(map(domain.on_rows, function))

    def listed() -> Iterator[tuple[int, ...]]:
        total = 0
        for entry in classes or members():
            total += entry[1] if classes else 1
            yield entry
        if check.is_possible and total != (
            everything.size - family.size if missing else family.size
        ):
            raise EvidenceRejected("the list of functions disagrees with their checked number")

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
        check = _CountCheck(counter, points)
        family, total = counter.counted(check.domain)
        return total, check.support(family, FunctionCount(total))
    return None


class _CountCheck:
    """Has a count checked, if that is quick or a certificate is wanted.

    It refuses a certificate that is out of reach at once, before the count is made on `domain`.
    """

    def __init__(
        self,
        counter: "FunctionCounter",
        points: PointSet,
        cert: Path | None = None,
        symmetry: "Symmetry | None" = None,
    ) -> None:
        self.domain = counter.domain(points)
        workers = replace(counter.workers.quiet, on_progress=counter.workers.on_progress)
        self._counter, self._points = replace(counter, workers=workers), points
        self._cert, self._symmetry = cert, symmetry
        if cert and not self._evidence:
            raise _too_large_to_certify("this count" + " with --classes" * bool(symmetry))

    @property
    def is_possible(self) -> bool:
        return self._evidence is not None

    def support(self, family: "FunctionFamily", found: FunctionCount) -> Support:
        """What the count rests on. The `family` helps to find the evidence."""
        if not self._evidence:
            return COMPUTED
        counter, domain, deadline = self._counter, self._distinct, self._counter.workers.deadline
        claim = count_claim(counter.architecture, self._points, found.functions)
        if self._symmetry:
            claim["classes"] = {self._symmetry: str(found.classes)}
        try:
            steps = self._evidence.steps(
                counter,
                domain,
                lambda: family if domain is self.domain else counter.family(domain),
                partial(settle, deadline=deadline),
            )
            return certify(claim, steps, self._cert, deadline)
        except (Uncertified, OutOfReach):
            if self._cert:
                raise
            return COMPUTED

    @cached_property
    def _distinct(self) -> "Domain":
        """The points as the checker sees them: it does not take a box for a cube."""
        is_box = self.domain.points.is_cube and not self._points.is_cube
        return self.domain.distinct(self._points) if is_box else self.domain

    @cached_property
    def _evidence(self) -> "CountEvidence | None":
        from threshcap.solver.counting.evidence import LONG_CHECK, QUICK_CHECK, cheapest_evidence

        if not self._cert and self._points.rows.size > _CHECKED_CELLS:
            return None
        most = LONG_CHECK if self._cert else QUICK_CHECK
        return cheapest_evidence(self._counter, self._distinct, most, bool(self._symmetry))


def _too_large_to_certify(subject: str) -> InputError:
    return InputError(
        f"--cert covers only what the checker can confirm in minutes, and not {subject}; "
        "a count without it is still exact"
    )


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
    inputs: int, has_relu: bool, job: Job, cert: Path | None = None
) -> "Answer[ThresholdCensus | ReluCensus | None]":
    """Find the least width of each class of Boolean functions."""
    from threshcap.solver.counting.evidence import census_steps
    from threshcap.solver.counting.networks.census import ReluCensus, ThresholdCensus

    method, deadline = ReluCensus if has_relu else ThresholdCensus, job.deadline
    try:
        with job.workers({"command": "census", "inputs": inputs}) as workers:
            census = method(inputs, workers, partial(decide, deadline=deadline))
            if not cert and inputs > _CHECKED_CENSUS_INPUTS - has_relu:
                return COMPUTED.of("yes", census)
            steps = census_steps(census, workers, partial(settle, deadline=deadline))
            claim = census_claim(inputs, has_relu, census.tallies())
            return certify(claim, steps, cert, deadline).of("yes", census)
    except Unfinished as reason:
        return Answer.unknown(None, reason)


@dataclass(frozen=True)
class CountedRegions:
    """How many distinct `hyperplanes` there are, Theorem 2.6's `bound`, and the `count`."""

    hyperplanes: int
    bound: int
    count: int | None


def count_regions(
    table: PointSet, is_affine: bool, job: Job, cert: Path | None = None
) -> Answer[CountedRegions]:
    """Each row is a nonzero normal, followed by an offset if the arrangement `is_affine`."""
    from threshcap.solver.counting.arrangements.chambers import count_chambers, most_chambers
    from threshcap.solver.counting.evidence import LONG_CHECK, QUICK_CHECK, restriction_cost

    planes = _distinct_planes(table, job.deadline)
    hyperplanes = len(planes)
    # One dimension up, with a plane at infinity, each affine region appears on both its sides.
    if is_affine:
        planes.append([0] * (table.dimension - 1) + [1])
    bound = most_chambers(planes) >> is_affine
    try:
        asked = {"command": "regions", "affine": is_affine, "points": job.digest(table)}
        with job.workers(asked) as workers:
            most = LONG_CHECK if cert else QUICK_CHECK
            is_short = cert or table.rows.size <= _CHECKED_CELLS
            is_checked = is_short and restriction_cost(planes, most, workers) <= most
            if cert and not is_checked:
                raise _too_large_to_certify("so many regions")
            count = count_chambers(planes, workers) >> is_affine
        claim = partial(regions_claim, table, is_affine, count)
        support = certify(claim, (), cert, job.deadline) if is_checked else COMPUTED
    except Unfinished as reason:
        return Answer.unknown(CountedRegions(hyperplanes, bound, None), reason)
    return support.of("yes", CountedRegions(hyperplanes, bound, count))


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
