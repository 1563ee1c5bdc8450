"""Counting the functions of one unit on a set of points: picks the method."""

from dataclasses import replace
from itertools import islice
from math import comb

import numpy as np

from threshcap.models.base.errors import OutOfReach
from threshcap.models.units import PLAIN, Unit, UnitKind
from threshcap.solver.counting.arrangements.chambers import count_chambers, count_chambers_up_to
from threshcap.solver.counting.base.domain import Domain
from threshcap.solver.counting.base.limits import Limits
from threshcap.solver.counting.neuron.cube import count_cube
from threshcap.solver.counting.neuron.listing import has_quick_classes, projected, unit_tables
from threshcap.solver.runtime.workers import Workers
from threshcap.solver.separability.separate import separate

__all__ = ["count_listable", "count_unit", "count_unit_up_to"]

_MAX_LISTED = 2_000_000
_REPEATS = 4  # How often a sparse unit may list each table, on average.
_INCREASING = UnitKind(restriction="nonnegative")


def count_unit(domain: Domain, kind: UnitKind, workers: Workers) -> int:
    """The number of functions that one unit of this kind computes on the domain.

    For a free unit, each point x is the hyperplane (w, b).(x, 1) = 0 among the weights, and each
    chamber of that arrangement is a function.
    """
    if domain.points.is_cube and kind == PLAIN:
        return count_cube(domain.points.dimension, workers)
    if domain.points.is_cube and replace(kind, fan_in=None) in (PLAIN, _INCREASING):
        return _count_by_needed_inputs(domain.points.dimension, kind, workers)
    rows = kind.lift(domain.points.rows)
    if kind.is_free:
        return count_chambers(rows.tolist(), workers)
    if kind == UnitKind(kind.degree, has_bias=False):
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


def _count_by_needed_inputs(inputs: int, kind: UnitKind, workers: Workers) -> int:
    """The number of threshold functions on the cube with limited fan-in or nonnegative weights.

    It sorts them by the number k of inputs that they depend on. Such a function is one increasing
    function with any of those inputs negated, so one in 2^k is increasing.
    """
    most = min(kind.fan_in or inputs, inputs)
    totals = {k: count_cube(k, workers) if k else 2 for k in range(most, -1, -1)}
    needing: list[int] = []  # The functions of k given inputs that depend on them all.
    for size in range(most + 1):
        fewer = sum(comb(size, k) * amount for k, amount in enumerate(needing))
        needing.append(totals[size] - fewer)
    if kind.restriction == "nonnegative":
        needing = [amount >> k for k, amount in enumerate(needing)]
    return sum(comb(inputs, k) * amount for k, amount in enumerate(needing))


def count_listable(domain: Domain, kind: UnitKind, workers: Workers, limits: Limits) -> int:
    """The number of functions of one unit. Raises `OutOfReach` if they are too many to list."""
    weights = min(kind.weight_count(domain.points.dimension), kind.fan_in or 2**63)
    if kind.values and len(kind.values) ** min(weights, 64) > limits.weight_choices:
        raise OutOfReach(f"one unit has {len(kind.values):,}^{weights:,} choices of weights to try")
    count: int | None
    if has_quick_classes(domain, kind):
        limit, count = limits.cube_tables, count_unit(domain, kind, workers.quiet)
    else:
        limit = limits.unit_tables
        count = count_unit_up_to(limit, domain, kind, workers)
    if count is None or count > limit:
        raise OutOfReach(f"one unit alone has over {limit:,} functions to list")
    return count


def count_unit_up_to(limit: int, domain: Domain, kind: UnitKind, workers: Workers) -> int | None:
    """The number of functions of one unit, or None if it may be over `limit`. It gives up early."""
    if kind.is_free:
        return count_chambers_up_to(limit, kind.lift(domain.points.rows).tolist(), workers)
    if not _may_list(limit, domain, kind, workers):
        return None
    count = sum(1 for _ in islice(unit_tables(domain, kind, workers.deadline), limit + 1))
    return count if count <= limit else None


def _may_list(limit: int, domain: Domain, kind: UnitKind, workers: Workers) -> bool:
    """Whether listing a unit that is not free is likely to take no more than `limit` steps."""
    inputs = domain.points.dimension
    if kind.fan_in:  # Judge all the supports by the first.
        size, full = min(kind.fan_in, inputs), replace(kind, fan_in=None)
        first = Domain.distinct(projected(domain.points, range(size)))
        share = min(limit, _REPEATS * limit // comb(inputs, size))
        return share > 0 and count_unit_up_to(share, first, full, workers) is not None
    if kind.values or kind.gate:
        return True
    # The free unit computes all that this one does, and is far quicker to count.
    return count_unit_up_to(limit, domain, UnitKind(kind.degree), workers) is not None
