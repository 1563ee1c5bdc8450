"""Exact counts that take seconds, for commands that would otherwise give an interval."""

from threshcap.api.shared.long_runs import Job
from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import OutOfReach
from threshcap.models.points import PointSet
from threshcap.proofs.checked_search import Decider

__all__ = ["quick_count"]

_MAX_POINTS = 512
_MAX_INPUTS = 64
_MAX_UNITS = 100
_MAX_WEIGHTS_FOR_SAT = 20
_MAX_FUNCTIONS_OF_A_UNIT = 10**6


def quick_count(
    architecture: Architecture, has_skips: bool, points: PointSet | None, deadline: Deadline
) -> int | None:
    """Return the number of functions on the points, or on the cube; or None if it would be slow.

    Which counts are made depends on the question alone, never on the clock. Raises `Unfinished`
    at the deadline.
    """
    size = len(points) if points else 2 ** min(architecture.inputs, 64)
    is_decidable = not architecture.has_relu or len(architecture.output_nodes) == 1
    if not is_decidable or not _is_small(architecture, size):
        return None
    if has_skips and architecture.has_hidden_units:
        architecture = architecture.with_skips()
    from threshcap.solver.counting.base.limits import QUICK
    from threshcap.solver.counting.networks.any_wiring import Counter

    limits = QUICK if _is_easy_for_sat(architecture) else QUICK._replace(orbits=0)
    with Job(deadline).workers({}) as workers:
        counter = Counter(architecture, workers, Decider(deadline).decide, limits)
        try:
            return counter.count(counter.domain(points or PointSet.cube(architecture.inputs)))
        except OutOfReach:
            return None


def _is_easy_for_sat(architecture: Architecture) -> bool:
    """Whether a few hundred questions of realizability take only seconds."""
    units = architecture.units
    weights = sum(unit.kind.weight_count(len(unit.sources)) for unit in units)
    return weights <= _MAX_WEIGHTS_FOR_SAT and not any(unit.kind.values for unit in units)


def _is_small(architecture: Architecture, points: int) -> bool:
    """Whether it is worth loading the counting kernels, which takes about a second."""
    units = sum(architecture.widths[1:]) if architecture.widths else len(architecture.units)
    if points > _MAX_POINTS or units > _MAX_UNITS or architecture.inputs > _MAX_INPUTS:
        return False
    kind = architecture.kind
    if not architecture.widths or not kind.is_free:
        return True
    return kind.most_functions(points, architecture.inputs) <= _MAX_FUNCTIONS_OF_A_UNIT
