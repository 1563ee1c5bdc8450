"""Counting the regions of a central hyperplane arrangement, by deletion and restriction."""

from collections.abc import Iterable, Sequence
from math import gcd
from operator import floordiv

from ..fields import within_limit
from ..heartbeat import beat
from ..question import Vector

RESTRICTION = "deletion and restriction (a new hyperplane adds a region for each region on it)"

MAX_RANK = 200


def count_regions(normals: Sequence[Vector]) -> int:
    """The number of open regions that the planes a.x = 0 cut. No normal a may be zero."""
    # Row echelon form changes the coordinates, and drops those that are not needed.
    basis: list[Vector] = []
    rows = _distinct(normals)
    while rows:
        basis.insert(0, pivot := max(rows))
        within_limit(len(basis), MAX_RANK, "independent hyperplanes")
        axis = _lead(pivot)
        rows = [(*row[:axis], 0, *row[axis:]) for row in _restricted(rows, pivot)]
    return _regions(_distinct(basis))


def _regions(planes: list[Vector]) -> int:
    """Add the distinct planes one by one."""
    if len(planes) <= 2 or len(planes[0]) == 2:
        return max(1, 2 * len(planes))
    count, first_used = 1, len(planes[0])
    for k, plane in enumerate(planes):
        if (
            axis := _lead(plane)
        ) < first_used:  # Independent of the others, so it cuts every region.
            count, first_used = 2 * count, axis
        else:
            count += _regions(_restricted(planes[:k], plane))
    return count


def _restricted(normals: list[Vector], plane: Vector) -> list[Vector]:
    """The distinct planes that the normals cut on a plane, with its leading variable eliminated."""
    beat()
    axis, columns = _lead(plane), list(zip(*normals, strict=True))
    pivot, eliminated = plane[axis], columns[axis]
    return _distinct(
        [pivot * x - plane[k] * y for x, y in zip(column, eliminated, strict=True)]
        for k, column in enumerate(columns)
        if k != axis
    )


def _distinct(coordinates: Iterable[Sequence[int]]) -> list[Vector]:
    """One vector for each direction among the nonzero vectors with these lists of coordinates."""
    columns = list(coordinates)
    zero = (0,) * len(columns)
    divisors = [gcd(*v) if v > zero else -gcd(*v) or 1 for v in zip(*columns, strict=True)]
    vectors = dict.fromkeys(zip(*[map(floordiv, c, divisors) for c in columns], strict=True))
    vectors.pop(zero, None)
    return list(vectors)


def _lead(vector: Vector) -> int:
    """The first axis on which the vector is not zero."""
    return vector.index(next(filter(None, vector)))
