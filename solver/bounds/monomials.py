"""The feature map of a polynomial unit: points with one coordinate for each monomial."""

from itertools import combinations, combinations_with_replacement, islice
from math import prod
from typing import NamedTuple

from threshcap.models.base.matrices import magnitude
from threshcap.models.points import PointSet

__all__ = ["Lift", "affordable_lift"]

# Effort is counted in machine words formed, so that equal questions get equal answers.
_EFFORT = 400_000
_MAX_MONOMIALS = 2_000
_MAX_ENTRY_BITS = 10_000


class Lift(NamedTuple):
    """Some monomials, their values at each point, and whether they are all that a unit has."""

    monomials: list[list[int]]
    points: PointSet
    is_whole: bool


def affordable_lift(points: PointSet, degree: int, is_boolean: bool) -> Lift | None:
    """Lift to as many monomials of low degree as the effort allows, or None if all are linear."""
    bits = degree * magnitude(points.rows).bit_length()
    room = min(_MAX_MONOMIALS, _EFFORT // (len(points) * (1 + bits // 64)))
    choose = combinations if is_boolean else combinations_with_replacement
    every = (list(m) for k in range(1, degree + 1) for m in choose(range(points.dimension), k))
    monomials = list(islice(every, room))
    if len(monomials) <= points.dimension or bits > _MAX_ENTRY_BITS:
        return None
    lifted = PointSet.from_ratios(
        [(prod(row[k] for k in monomial), row[-1] ** len(monomial)) for monomial in monomials]
        for row in points.rows.tolist()
    )
    return Lift(monomials, lifted, is_whole=next(every, None) is None)
