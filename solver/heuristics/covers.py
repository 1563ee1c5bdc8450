"""Covers of 0/1 rows by prime implicants, and the networks of one hidden layer that they give."""

from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from threshcap.models.base.matrices import Bits
from threshcap.models.composition import padded
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import Unit
from threshcap.solver.runtime.time_slices import Search

__all__ = ["prime_cover", "two_level_network"]


def prime_cover(points: Bits, wanted: Bits, may_negate: bool) -> Iterator[list[tuple[int, bool]]]:
    """Yield conjunctions, as inputs and their values, that cover the wanted rows and no other."""
    uncovered, others = points[wanted], points[~wanted]
    while len(uncovered) and len(others):
        point = uncovered[np.argmin(uncovered.sum(axis=1))]
        is_kept = point | may_negate
        differences = (others != point) & is_kept
        distances = differences.sum(axis=1)
        for column in np.flatnonzero(is_kept):
            if (distances > differences[:, column]).all():
                is_kept[column] = False
                distances -= differences[:, column]
        yield [(column, bool(point[column])) for column in np.flatnonzero(is_kept).tolist()]
        uncovered = uncovered[(uncovered != point)[:, is_kept].any(axis=1)]


def two_level_network(data: LabelledPoints, widest: int) -> Search[Network]:
    """Give each output a unit for each implicant of its ones, or of its zeros if those are fewer.

    The points are distinct and 0/1. Gives up if that takes more than `widest` hidden units.
    """
    points, inputs = data.points.rows[:, :-1] == 1, data.points.dimension
    hidden: dict[Unit, None] = {}
    chosen: list[tuple[int, set[Unit]]] = []
    for output, labels in enumerate(data.labels.T):
        rows = data.labelled_rows(output)
        covers = (prime_cover(points[rows], labels[rows] == label, True) for label in (0, 1))
        found: list[list[Unit]] = [[], []]
        for terms in zip_longest(*covers):
            for units, term in zip(found, terms, strict=True):
                units += [_conjunction(term, inputs)] if term else []
            if None in terms:
                break
            if len(found[0]) > widest:
                return None
            yield
        # A constant has no implicants, and is then the negation of an empty OR, or that OR.
        label = int(len(found[1]) <= len(found[0]) if found[0] else not labels[rows].any())
        hidden |= dict.fromkeys(found[label])
        chosen.append((label, set(found[label])))
    if not 0 < len(hidden) <= widest:
        return None
    outputs = [
        Unit(tuple((2 * label - 1) * (unit in implicants) for unit in hidden), -label)
        for label, implicants in chosen
    ]
    return padded([list(hidden), outputs], (inputs, len(hidden), len(outputs)))


def _conjunction(literals: list[tuple[int, bool]], inputs: int) -> Unit:
    signs = {column: 1 if value else -1 for column, value in literals}
    weights = tuple(signs.get(column, 0) for column in range(inputs))
    return Unit(weights, -weights.count(1))
