"""Exact counts that take seconds, for commands that would otherwise give an interval."""

from threshcap.api.shared.long_runs import Job
from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import OutOfReach
from threshcap.models.points import PointSet
from threshcap.proofs.checked_search import Decider

__all__ = ["quick_count"]

_MAX_POINTS = 512
_MAX_UNITS = 100
_MAX_FUNCTIONS_OF_A_UNIT = 10**6


def quick_count(
    architecture: Architecture, points: PointSet | None, deadline: Deadline
) -> int | None:
    """Return the number of functions on the points, or on the cube; or None if it would be slow.

    Which counts are made depends on the question alone, never on the clock. Raises `OutOfTime`
    at the deadline.
    """
    size = len(points) if points else 2 ** min(architecture.inputs, 64)
    if not _is_small(architecture, size):
        return None
    from threshcap.solver.counting.base.limits import QUICK
    from threshcap.solver.counting.networks.any_wiring import Counter

    with Job(deadline).workers({}) as workers:
        counter = Counter(architecture, workers, Decider(deadline).decide, QUICK)
        try:
            return counter.count(counter.domain(points or PointSet.cube(architecture.inputs)))
        except OutOfReach:
            return None


def _is_small(architecture: Architecture, points: int) -> bool:
    """Whether it is worth loading the counting kernels, which takes about a second."""
    if points > _MAX_POINTS or architecture.output_nodes[-1] - architecture.inputs >= _MAX_UNITS:
        return False
    kind = architecture.kind
    if not architecture.widths or not kind.is_free:
        return True
    return kind.most_functions(points, architecture.inputs) <= _MAX_FUNCTIONS_OF_A_UNIT
