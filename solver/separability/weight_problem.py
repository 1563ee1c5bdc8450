"""The search for one unit's integer weights: its rows, and the best weights checked so far."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import count, starmap
from math import lcm

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import (
    Bits,
    Indices,
    Integers,
    exact_product,
    in_blocks,
    integer_array,
)
from threshcap.models.units import Unit, UnitKind

__all__ = [
    "WeightProblem",
    "common_scale",
    "nearest_rows",
    "on_one_scale",
    "row_heights",
    "simplest_bias",
    "with_bias",
]

_MAX_COMMON_SCALE_BITS = 4096


class WeightProblem:
    """Given a unit to beat, this asks for the least absolute sum; otherwise for any weights.

    Searches look only at the `working` rows, which grow by those that an offer gets wrong. The
    `blamed` rows are those that the leaves of branch and bound have used.
    """

    def __init__(
        self,
        rows: Integers,
        fires: Bits,
        kind: UnitKind,
        deadline: Deadline,
        best: Unit | None = None,
    ) -> None:
        self.rows, self.fires, self.kind, self.deadline = rows, fires, kind, deadline
        self.best = best
        self.working: list[int] = []
        self.blamed: set[int] = set()
        self._minimises = best is not None

    @property
    def cap(self) -> int | None:
        """The largest absolute sum that would be an improvement, if that is minimised."""
        return sum(map(abs, self.best.weights)) - 1 if self.best and self._minimises else None

    @property
    def is_solved(self) -> bool:
        """Whether any weights will do, and some have been found."""
        return self.best is not None and not self._minimises

    def offer(self, weights: Sequence[int], batch: int | None = None) -> None:
        """Keep the weights if they fit every row and are better; or else work on more rows."""
        heights, scale = row_heights(self.rows, weights, self.deadline)
        bias = simplest_bias(heights, scale, self.fires, self.kind.has_bias)
        if bias is None:
            self.work_on(heights, batch or len(weights))
        elif self.kind.allows(weights) and (self.cap is None or sum(map(abs, weights)) <= self.cap):
            self.best = Unit(tuple(weights), bias)

    def work_on(self, heights: Integers, batch: int) -> None:
        """Add the rows of each class that are worst placed at these heights."""
        worst = np.concatenate(nearest_rows(heights, self.fires, batch))
        self.working = sorted({*self.working, *worst.tolist()})


def common_scale(rows: Integers) -> int | None:
    """Return the common denominator of homogeneous rows, or None if it is huge."""
    common = 1
    for scale in set(rows[:, -1].tolist()):
        common = lcm(common, scale)
        if common.bit_length() > _MAX_COMMON_SCALE_BITS:
            return None
    return common


def on_one_scale(rows: Integers) -> Integers:
    """Return the points of homogeneous rows, all multiplied by their common denominator."""
    scales = rows[:, -1].tolist()
    common = lcm(*set(scales))
    if all(scale == common for scale in scales):
        return rows[:, :-1]
    return integer_array(rows[:, :-1] * np.array([[common // q] for q in scales], dtype=object))


def row_heights(rows: Integers, weights: Sequence[int], deadline: Deadline) -> tuple[Integers, int]:
    """Return w.x at each row times a scale, and that scale. They are Fractions if it is huge."""
    sums = in_blocks(lambda block: exact_product(block, (*weights, 0)), rows, deadline)
    scales = rows[:, -1]
    if len(rows) and (scales == scales[0]).all():
        return sums, int(scales[0])
    if (common := common_scale(rows)) is None:
        return in_blocks(_ratios, np.column_stack([sums, scales]).astype(object), deadline), 1
    return sums.astype(object) * (common // scales.astype(object)), common


def _ratios(pairs: Integers) -> Integers:
    return np.array(list(starmap(Fraction, pairs.tolist())), dtype=object)


def nearest_rows(heights: Integers, fires: Bits, amount: int) -> tuple[Indices, Indices]:
    """Return the lowest rows that fire and the highest that do not, the most extreme first."""
    sides = []
    for rows, sign in (np.flatnonzero(fires), 1), (np.flatnonzero(~fires), -1):
        if len(rows) > 8 * amount:
            rows = np.sort(rows[np.argpartition(sign * heights[rows], amount)[:amount]])
        sides.append(rows[np.argsort(sign * heights[rows], kind="stable")[:amount]])
    return sides[0], sides[1]


def with_bias(
    rows: Integers, fires: Bits, weights: Sequence[int], kind: UnitKind, deadline: Deadline
) -> Unit | None:
    """Return these weights with the simplest decimal bias that fits, or None if no bias does."""
    bias = simplest_bias(*row_heights(rows, weights, deadline), fires, kind.has_bias)
    return None if bias is None else Unit(tuple(weights), bias)


def simplest_bias(
    heights: Integers, scale: int, fires: Bits, has_bias: bool
) -> int | Fraction | None:
    """Return the bias with the fewest decimals, and then nearest 0, that fits these heights.

    >>> simplest_bias(np.array([3, 7]), 10, np.array([False, True]), has_bias=True)
    Fraction(-2, 5)
    """
    on, off = heights[fires], heights[~fires]
    lowest = on.min(keepdims=True).item() if len(on) else None
    highest = off.max(keepdims=True).item() if len(off) else None
    if lowest is not None and highest is not None and lowest <= highest:
        return None
    for places in count() if has_bias else [0]:
        steps = 10**places
        least = None if lowest is None else -(lowest * steps // scale)
        bias: int = max(0, least or 0)
        if highest is not None:
            bias = min(bias, -1 - highest * steps // scale)
        if (least is None or least <= bias) and (has_bias or not bias):
            return Fraction(bias, steps) if places else bias
    return None
