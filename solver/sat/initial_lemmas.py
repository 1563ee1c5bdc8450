"""Asummability clauses that are stated before the search starts, since it would need them.

If w.d >= 0, then a unit that fires at p fires at p + d. One variable for d thus ties together all
pairs of points that differ by d.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, islice, pairwise
from math import gcd

import numpy as np

from threshcap.models.base.matrices import Integers
from threshcap.solver.sat.formula import Lemma, Vector

__all__ = ["axis_vector", "difference_lemmas", "truth_table_lemmas"]

_MAX_COMPARISONS = 10**8


def difference_lemmas(vectors: list[Vector], limit: int, reach: int = 2) -> Iterator[Lemma]:
    """Yield up to about `limit` lemmas on the differences of distinct homogeneous `vectors`.

    Two vectors are compared if they differ on at most `reach` coordinates.
    """
    dimension = len(vectors[0]) - 1
    if dimension == 1:
        in_order = sorted(vectors, key=lambda vector: Fraction(*vector))
        yield from (_difference(*pair) for pair in pairwise(in_order))
        return
    lemmas = [_difference(vectors[i], vectors[j]) for i, j in _close_pairs(vectors, limit, reach)]
    yield from lemmas
    directions = {lemma[-1][0] for lemma in lemmas if len(lemma) == 3}
    yield from _in_planes(directions)
    yield from islice(_triangles(directions), limit)


def truth_table_lemmas(vectors: list[Vector], labels: Integers, limit: int) -> Iterator[Lemma]:
    """Yield the lemmas that pay on a truth table, whose rows have these vectors and labels.

    They compare all neighbours, but points at distance 2 only if their labels are opposite. Others
    say that a weight has just one sign.
    """
    points, inputs = np.array(vectors), len(vectors[0]) - 1
    firsts, seconds = np.array(_close_pairs(vectors, limit, 2), dtype=np.intp).reshape(-1, 2).T
    is_kept = (points[firsts] != points[seconds]).sum(axis=1) == 1
    is_kept |= (labels[firsts] + labels[seconds] == 1).any(axis=1)
    pairs = zip(firsts[is_kept].tolist(), seconds[is_kept].tolist(), strict=True)
    lemmas = [_difference(vectors[i], vectors[j]) for i, j in pairs]
    yield from lemmas
    yield from _in_planes({lemma[-1][0] for lemma in lemmas})
    for axis in range(inputs):
        yield [(axis_vector(inputs, axis, sign), 1) for sign in (1, -1)]


def axis_vector(inputs: int, axis: int, sign: int) -> Vector:
    """The vector whose side says that `sign` times the weight on that input is at least 0."""
    return tuple(sign * (k == axis) for k in range(inputs + 1))


def _in_planes(directions: set[Vector]) -> Iterator[Lemma]:
    """Yield lemmas on the directions that lie in the plane of two axes."""
    planes: dict[tuple[int, ...], list[Vector]] = {}
    for direction in sorted(directions):
        planes.setdefault(tuple(k for k, x in enumerate(direction) if x), []).append(direction)
    for axes, slanted in planes.items():
        if len(axes) == 2:
            yield from _by_angle(
                slanted + planes.get(axes[:1], []) + planes.get(axes[1:], []), axes
            )


def _close_pairs(vectors: list[Vector], limit: int, reach: int) -> list[tuple[int, int]]:
    """Pairs that differ on at most `reach` coordinates; if those are too many, on fewer."""
    if len(vectors) ** 2 * len(vectors[0]) > _MAX_COMPARISONS:
        return []
    codes: dict[Fraction | int, int] = {}
    coded = np.array(
        [
            [codes.setdefault(x if v[-1] == 1 else Fraction(x, v[-1]), len(codes)) for x in v[:-1]]
            for v in vectors
        ]
    )
    distances = np.zeros((len(vectors), len(vectors)), dtype=np.int32)
    for column in coded.T:
        distances += column[:, None] != column
    for most in range(reach, 0, -1):
        pairs = np.argwhere(np.triu(distances <= most, 1))
        if len(pairs) <= limit:
            return [(i, j) for i, j in pairs.tolist()]
    return []


def _difference(p: Vector, q: Vector) -> Lemma:
    """The lemma p - q - d = 0, with d primitive and its first nonzero entry positive."""
    difference = [a * q[-1] - b * p[-1] for a, b in zip(p, q, strict=True)]
    if not any(difference):  # Rows of different scales can show a unit the same point.
        return (p, q[-1]), (q, -p[-1])
    length = gcd(*difference) * (1 if next(filter(None, difference)) > 0 else -1)
    return (p, q[-1]), (q, -p[-1]), (tuple(entry // length for entry in difference), -length)


def _by_angle(directions: list[Vector], axes: tuple[int, ...]) -> Iterator[Lemma]:
    """Yield lemmas that say that w.d changes sign at most once in half a turn of a plane."""
    i, j = axes

    def cross(a: Vector, b: Vector) -> int:
        return a[i] * b[j] - a[j] * b[i]

    first, *rest = sorted(directions, key=lambda d: (d[i] == 0, Fraction(d[j], d[i] or 1)))
    for middle, last in pairwise(rest):
        yield (
            (first, cross(middle, last)),
            (middle, -cross(first, last)),
            (last, cross(first, middle)),
        )


def _triangles(directions: set[Vector]) -> Iterator[Lemma]:
    """Yield lemmas that make comparisons of weights transitive: a >= b >= c gives a >= c."""
    by_first_axis: dict[int, list[Vector]] = {}
    for direction in sorted(directions):
        if [abs(x) for x in direction if x] == [1, 1]:
            by_first_axis.setdefault(direction.index(1), []).append(direction)
    for alike in by_first_axis.values():
        for first, second in combinations(alike, 2):
            lemma = _difference((*first[:-1], 1), (*second[:-1], 1))
            third, factor = lemma[-1]
            if abs(factor) == 1 and third in directions:
                yield (first, 1), (second, -1), (third, factor)
