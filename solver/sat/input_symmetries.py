"""Symmetry detection: the swaps and reflections of coordinates that keep every label."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.numbers import number_text
from threshcap.models.evidence import Step
from threshcap.models.points import LabelledPoints

__all__ = ["InputMap", "find_input_maps"]

_MAX_WORK = 10**8
_MAX_CELLS = 10**5


@dataclass(frozen=True)
class InputMap:
    """An affine map of the inputs that is its own inverse.

    Coordinate j of the image is `signs[j] * x[sources[j]] + offsets[j]`. `moved_rows` lists each
    pair of rows that it swaps, once.
    """

    sources: list[int]
    signs: list[int]
    offsets: list[Fraction]
    moved_rows: list[tuple[int, int]]

    def to_json(self) -> Step:
        offsets = [number_text(*offset.as_integer_ratio()) for offset in self.offsets]
        return {"sources": self.sources, "signs": self.signs, "offsets": offsets}


def find_input_maps(architecture: Architecture, data: LabelledPoints) -> list[InputMap]:
    """List the symmetries of distinct labelled points that move at most two coordinates.

    The list is empty for a large input, or if some unit's weights could not absorb such a map.
    """
    size, dimension = len(data.points), architecture.inputs
    readers = [spec for spec in set(architecture.units) if spec.sources[0] < dimension]
    all_inputs = tuple(range(dimension))
    if not all(
        spec.kind.absorbs_negation and spec.sources[:dimension] == all_inputs for spec in readers
    ):
        return []
    if size * dimension > _MAX_CELLS or size * dimension**3 > _MAX_WORK:
        return []
    rows = data.points.rows.tolist()
    points = (row[:-1] if row[-1] == 1 else data.points.point(k) for k, row in enumerate(rows))
    columns = list(zip(*points, strict=True))
    lows, highs = list(map(min, columns)), list(map(max, columns))
    # Equal distances from a column's low end, or from its high end, get equal codes.
    codes: dict[Fraction, int] = {}
    coded = {
        sign: np.array(
            [
                [codes.setdefault(sign * (x - end), len(codes)) for x in column]
                for column, end in zip(columns, ends, strict=True)
            ]
        ).T
        for sign, ends in ((1, lows), (-1, highs))
    }
    table = np.hstack([coded[1], data.labels])
    order = np.lexsort(table.T)
    maps = []
    for moves in _candidates(dimension):
        image = table.copy()
        sources, signs, offsets = list(all_inputs), [1] * dimension, [Fraction(0)] * dimension
        for target, source, sign in moves:
            image[:, target] = coded[sign][:, source]
            sources[target], signs[target] = source, sign
            offsets[target] = lows[target] + (highs[source] if sign < 0 else -lows[source])
        image_order = np.lexsort(image.T)
        if (image[image_order] == table[order]).all():
            pairs = zip(image_order.tolist(), order.tolist(), strict=True)
            maps.append(
                InputMap(sources, signs, offsets, sorted((p, q) for p, q in pairs if p < q))
            )
    return maps


def _candidates(dimension: int) -> Iterator[list[tuple[int, int, int]]]:
    """Yield each map to try, as (target, source, sign) for the coordinates that it moves."""
    for i in range(dimension):
        yield [(i, i, -1)]
    for i, j in combinations(range(dimension), 2):
        yield [(i, j, 1), (j, i, 1)]
        yield [(i, j, -1), (j, i, -1)]
        yield [(i, i, -1), (j, j, -1)]
