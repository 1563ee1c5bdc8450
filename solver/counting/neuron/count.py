"""Counting the functions of one unit on a set of points: picks the method."""

from itertools import islice
from math import comb

import numpy as np

from threshcap.models.base.errors import OutOfReach
from threshcap.models.points import PointSet
from threshcap.models.units import PLAIN, Unit, UnitKind
from threshcap.solver.counting.arrangements.chambers import count_chambers
from threshcap.solver.counting.base.domain import Domain
from threshcap.solver.counting.neuron.cube import count_cube
from threshcap.solver.counting.neuron.listing import unit_tables
from threshcap.solver.runtime.workers import Workers
from threshcap.solver.separability.separate import separate

__all__ = ["count_unit", "count_unit_up_to"]

_MAX_LISTED = 2_000_000


def count_unit(domain: Domain, kind: UnitKind, workers: Workers) -> int:
    """The number of functions that one unit of this kind computes on the domain.

    For a free unit, each point x is the hyperplane (w, b).(x, 1) = 0 among the weights, and each
    chamber of that arrangement is a function.
    """
    if domain.points.is_cube and kind == PLAIN:
        return count_cube(domain.points.dimension, workers)
    if domain.points.is_cube and kind == UnitKind(restriction="nonnegative"):
        return _count_increasing(domain.points.dimension, workers)
    rows = kind.lift(domain.points.rows)
    if kind.is_free:
        return count_chambers(rows.tolist(), workers)
    if kind.restriction == "real":
        # If some weights make every nonzero point negative, a tie can always be nudged upwards.
        rows = rows[(rows[:, :-1] != 0).any(axis=1)]
        if not len(rows):
            return 1
        if isinstance(separate(rows, np.zeros(len(rows), bool), kind, workers.deadline), Unit):
            return count_chambers(rows[:, :-1].tolist(), workers)
    count = count_unit_up_to(_MAX_LISTED, domain, kind, workers)
    if count is None:
        raise OutOfReach(f"such units are listed one by one, and there may be over {_MAX_LISTED:,}")
    return count


def _count_increasing(inputs: int, workers: Workers) -> int:
    """The number of threshold functions with nonnegative weights on the cube.

    A threshold function that depends on k inputs is one increasing function with any of them
    negated, so those are 2^k times as many as the increasing ones.
    """
    totals = {k: count_cube(k, workers) if k else 2 for k in range(inputs, -1, -1)}
    needing_all: list[int] = []
    for size in range(inputs + 1):
        fewer = sum(comb(size, k) * amount for k, amount in enumerate(needing_all))
        needing_all.append(totals[size] - fewer)
    return sum(comb(inputs, k) * (amount >> k) for k, amount in enumerate(needing_all))


def count_unit_up_to(limit: int, domain: Domain, kind: UnitKind, workers: Workers) -> int | None:
    """The number of functions of one unit, or None if it may be over `limit`.

    It gives up early on a large count. Free units are counted on growing subsets of the points,
    since more points never give fewer functions. Other units are listed, up to the limit; those
    with real weights only if the free unit, which computes all that they do, is within it.
    """
    if not kind.is_free:
        if not kind.values and not count_unit_up_to(limit, domain, UnitKind(kind.degree), workers):
            return None
        count = sum(1 for _ in islice(unit_tables(domain, kind, workers.deadline), limit + 1))
        return count if count <= limit else None
    order = np.random.default_rng(0).permutation(domain.size)
    size = min(domain.size, limit.bit_length())
    while True:
        part = PointSet(domain.points.rows[order[:size]], domain.points.names)
        count = count_unit(Domain(part, range(size)), kind, workers.quiet)
        if count > limit or size == domain.size:
            return count if count <= limit else None
        size = min(domain.size, size + 1 + size // 8)
