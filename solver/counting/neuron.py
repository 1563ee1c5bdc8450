"""The number of functions that one unit computes on a set of points."""

from itertools import islice

import numpy as np

from threshcap.models.errors import OutOfReach
from threshcap.models.points import PointSet
from threshcap.models.units import UnitKind
from threshcap.solver.counting.arrangement import count_chambers
from threshcap.solver.counting.cube import count_cube
from threshcap.solver.counting.shards import Workers
from threshcap.solver.families.domain import Domain
from threshcap.solver.families.unit_tables import unit_tables

__all__ = ["count_unit", "count_unit_up_to"]

_MAX_LISTED = 2_000_000


def count_unit(domain: Domain, kind: UnitKind, workers: Workers) -> int:
    """To a free unit each point x is the plane (w, b).(x, 1) = 0, and each chamber a function."""
    if domain.points.is_cube and kind == UnitKind():
        return count_cube(domain.points.dimension, workers)
    if kind.is_free:
        return count_chambers(kind.lift(domain.points.rows).tolist(), workers)
    count = count_unit_up_to(_MAX_LISTED, domain, kind, workers)
    if count is None:
        raise OutOfReach(f"such units are listed one by one, and there are over {_MAX_LISTED:,}")
    return count


def count_unit_up_to(limit: int, domain: Domain, kind: UnitKind, workers: Workers) -> int | None:
    """None past the limit. Growing subsets show that early, as more points never give fewer."""
    if not kind.is_free:
        count = sum(1 for _ in islice(unit_tables(domain, kind, workers.deadline), limit + 1))
        return count if count <= limit else None
    order = np.random.default_rng(0).permutation(domain.size)
    size = min(domain.size, limit.bit_length())
    while True:
        part = PointSet(domain.points.rows[order[:size]], domain.points.names)
        count = count_unit(Domain(part, range(size)), kind, workers)
        if count > limit or size == domain.size:
            return count if count <= limit else None
        size = min(domain.size, size + 1 + size // 8)
