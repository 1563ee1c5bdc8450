"""One unit whose weights come from a finite set, or have a capped sum. Its bias is any real.

Weights are proposed for a working set of rows, which grows by the rows that they get wrong.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import count, product
from math import ceil, lcm
from typing import NamedTuple

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, Integers, exact_product, integer_array, magnitude
from threshcap.models.units import Unit, UnitKind

__all__ = ["Exhausted", "fit_integers", "on_one_scale", "with_bias"]

_MAX_LISTED = 20_000


class Exhausted(NamedTuple):
    """Rows that none of the allowed weights fit, though real weights might."""

    rows: list[int]


def on_one_scale(rows: Integers) -> Integers:
    """The points of homogeneous rows, all times their common denominator."""
    scales = rows[:, -1].tolist()
    common = lcm(*set(scales))
    if all(scale == common for scale in scales):
        return rows[:, :-1]
    return integer_array(rows[:, :-1] * np.array([[common // q] for q in scales], dtype=object))


def with_bias(rows: Integers, fires: Bits, weights: Sequence[int], kind: UnitKind) -> Unit | None:
    """These weights with the simplest decimal bias that fits, if one does."""
    heights, scale = _heights(rows, weights)
    on, off = heights[fires].tolist(), heights[~fires].tolist()
    least = -Fraction(min(on), scale) if on else None
    beyond = -Fraction(max(off), scale) if off else None
    if least is not None and beyond is not None and least >= beyond:
        return None
    for places in count() if kind.has_bias else [0]:
        step = Fraction(1, 10**places)
        bias = max(0, ceil((least or 0) / step)) * step
        if beyond is not None:
            bias = min(bias, (ceil(beyond / step) - 1) * step)
        if (least is None or least <= bias) and (kind.has_bias or not bias):
            return Unit(tuple(weights), int(bias) if bias.denominator == 1 else bias)
    return None


def _heights(rows: Integers, weights: Sequence[int]) -> tuple[Integers, int]:
    """w.x at each row, times the scale that is returned. Fractions, if the rows' scales differ."""
    sums, scales = exact_product(rows, (*weights, 0)), rows[:, -1]
    if len(rows) and (scales == scales[0]).all():
        return sums, int(scales[0])
    return np.array(list(map(Fraction, sums.tolist(), scales.tolist())), dtype=object), 1


def fit_integers(
    rows: Integers, fires: Bits, kind: UnitKind, deadline: Deadline, cap: int | None = None
) -> Unit | Exhausted:
    """With a `cap`, the weights have the least absolute sum, and that is at most the cap."""
    size = rows.shape[1] - 1
    values = kind.values if cap is None and size < _MAX_LISTED.bit_length() else None
    listed = _all_weights(values, size) if values and len(values) ** size <= _MAX_LISTED else None
    working: list[int] = []
    excluded: list[list[int]] = []
    while True:
        deadline.check()
        if listed is None:
            weights = _solved(rows[working], fires[working], kind, cap, excluded, deadline)
        else:
            weights = _first_fit(listed, rows[working], fires[working], kind)
        if weights is None:
            break
        if unit := with_bias(rows, fires, weights, kind):
            return unit
        order, batch = (
            np.argsort(_heights(rows, weights)[0], kind="stable"),
            size if listed is None else 1,
        )
        worst = [*order[fires[order]][:batch].tolist(), *order[~fires[order]][-batch:].tolist()]
        if set(worst) <= set(working):  # Only rounded coordinates let these weights through.
            excluded.append(weights)
        working = sorted({*working, *worst})
    for row in [] if listed is None else list(working):
        rest = [other for other in working if other != row]
        if listed is not None and _first_fit(listed, rows[rest], fires[rest], kind) is None:
            working = rest
    return Exhausted(working)


@lru_cache(8)
def _all_weights(values: range, size: int) -> Integers:
    listed = np.array(list(product(values[::-1], repeat=size)))
    return listed[np.argsort(np.abs(listed).sum(axis=1), kind="stable")]


def _first_fit(listed: Integers, rows: Integers, fires: Bits, kind: UnitKind) -> list[int] | None:
    points = on_one_scale(rows)
    beyond = magnitude(points) * magnitude(listed) * listed.shape[1] + 1
    heights = listed @ (points if beyond < 2**62 else points.astype(object)).T
    lowest = heights[:, fires].min(axis=1, initial=beyond)
    highest = heights[:, ~fires].max(axis=1, initial=-beyond)
    fits = np.flatnonzero(lowest > highest if kind.has_bias else (lowest >= 0) & (highest < 0))
    return listed[fits[0]].tolist() if len(fits) else None


def _solved(
    rows: Integers,
    fires: Bits,
    kind: UnitKind,
    cap: int | None,
    excluded: list[list[int]],
    deadline: Deadline,
) -> list[int] | None:
    """Large coordinates are rounded, with enough slack that no true solution is lost."""
    from threshcap.solver.separability.cp_sat import MAX_BITS, Program, largest_weight

    points, program = on_one_scale(rows).astype(object), Program(cap)
    points = points - points[:1] * kind.has_bias
    total = largest_weight(kind, cap) * points.shape[1]
    shift = max(0, (magnitude(points) * total).bit_length() - MAX_BITS)
    points, slack = points >> shift, total + 1 if shift else 0
    weights = program.weights(points.shape[1], kind)
    threshold = program.threshold(magnitude(points) * total, kind)
    for point, is_firing in zip(points.tolist(), fires, strict=True):
        height = program.dot(weights, point) - threshold
        program.model.add(height >= -slack if is_firing else height < slack)
    if excluded:
        program.model.add_forbidden_assignments(weights, excluded)
    found: list[list[int]] = []
    is_complete = program.solve(deadline, lambda value: found.append(list(map(value, weights))))
    assert is_complete, "CP-SAT stopped early"
    return found[-1] if found else None
