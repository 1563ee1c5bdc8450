"""Claims about networks, as the header of a certificate states them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from math import gcd
from typing import Any

from threshcap.models.architecture import Architecture
from threshcap.models.base.numbers import number_text
from threshcap.models.points import FloatPoints, LabelledPoints, PointSet
from threshcap.proofs.checker.heartbeat import beating
from threshcap.proofs.checker.question import Vector, Vectors

__all__ = [
    "bounds_claim",
    "census_claim",
    "count_claim",
    "gates_claim",
    "optimum_claim",
    "realizability_claim",
    "regions_claim",
    "separation_claim",
    "shattering_claim",
    "width_claim",
]

_LARGE_TABLE = 50_000
_LONG_BITS = 3300
_CELLS_AT_ONCE, _LONG_CELLS_AT_ONCE = 2**14, 200


def realizability_claim(
    architecture: Architecture,
    data: LabelledPoints,
    verdict: str,
    outputs: Sequence[str] | None = None,
    as_text: bool = True,
) -> dict[str, Any]:
    """Unless wanted `as_text`, the points are held as vectors, which only `certify` takes."""
    answer = {"verdict": verdict, "labels": data.label_strings()}
    claim = _claim("realizability", architecture, data.points, answer, as_text)
    return claim if outputs is None else claim | {"outputs": list(outputs)}


def optimum_claim(
    architecture: Architecture,
    data: LabelledPoints,
    verdict: str,
    outputs: Sequence[str] | None,
    goal: str,
    least: int,
) -> dict[str, Any]:
    """The verdict, and the `least` sum of weights or number of errors."""
    optimum = {"kind": "optimum", "minimize": goal, "least": number_text(least)}
    return realizability_claim(architecture, data, verdict, outputs, as_text=False) | optimum


def separation_claim(data: LabelledPoints, verdict: str, on_plane: Sequence[int]) -> dict[str, Any]:
    neuron = Architecture.layered([data.points.dimension, 1])
    claim = realizability_claim(neuron, data, verdict, as_text=False)
    return claim | {"kind": "separation", "on_plane": list(on_plane)}


def width_claim(narrowest: Architecture, data: LabelledPoints, least: int | None) -> dict[str, Any]:
    """The `least` width of the hidden layer, which is None if no width works."""
    layers = narrowest.without_skips().with_hidden_width(least or 1)
    claim = realizability_claim(layers, data, "yes" if least else "no")
    return claim | narrowest.skip_fields() | {"kind": "width", "width": least}


def gates_claim(
    neurons: Architecture,
    data: LabelledPoints,
    depth: int | None,
    lower: int | None,
    upper: int | None,
) -> dict[str, Any]:
    """Bounds on the fewest gates of the kind of `neurons`. Both are None if no circuit exists."""
    answer = {"depth": depth, "lower": lower, "upper": upper, "labels": data.label_strings()}
    return _claim("gates", neurons, data.points, answer)


def bounds_claim(architecture: Architecture, points: PointSet | None) -> dict[str, Any]:
    """A claim of bounds on the capacity, without its ends. The points default to the cube."""
    fields = architecture.without_skips().fields() | architecture.skip_fields()
    if architecture.unrestricted_widths:
        degree = architecture.kind.degree
        fields = {"architecture": fields["architecture"]}
        fields |= {"degree": degree} if degree > 1 else {}
    if points is None:
        return {"kind": "bounds", **fields, "points": {"cube": architecture.inputs}}
    # The arguments about points need them listed, even if they happen to be the cube.
    return {"kind": "bounds", **fields, "points": _points_json(replace(points, is_cube=False))}


def count_claim(architecture: Architecture, points: PointSet, count: int) -> dict[str, Any]:
    return _claim("count", architecture, points, {"count": number_text(count)})


def census_claim(
    inputs: int, has_relu: bool, tallies: Mapping[int, tuple[int, int]]
) -> dict[str, Any]:
    """For each least width, the numbers of functions and of NPN classes."""
    widths = {str(k): {"functions": str(f), "classes": str(c)} for k, (f, c) in tallies.items()}
    hidden = {"hidden": "relu"} if has_relu else {}
    return {"kind": "census", "inputs": inputs, **hidden, "widths": widths}


def regions_claim(rows: PointSet, is_affine: bool, count: int) -> dict[str, Any]:
    answer = {"affine": is_affine, "count": number_text(count)}
    return {"kind": "regions", **answer, "hyperplanes": _points_json(replace(rows, is_cube=False))}


def shattering_claim(architecture: Architecture, points: PointSet) -> dict[str, Any]:
    return _claim("shattering", architecture, points, {})


def _claim(
    kind: str,
    architecture: Architecture,
    points: PointSet,
    answer: Mapping[str, Any],
    as_text: bool = True,
) -> dict[str, Any]:
    listed = _points_json(points) if as_text or points.is_cube else _HeldPoints(points)
    return {"kind": kind, **architecture.fields(), **answer, "points": listed}


class _HeldPoints(Vectors):
    """Rows become tuples only as the checker asks for them, so a witness costs just its own."""

    def __init__(self, points: PointSet) -> None:
        self._points = points
        self._row = cache(lambda row: tuple(points.rows_at(slice(row, row + 1))[0].tolist()))

    def to_json(self) -> object:
        return _points_json(self._points)

    def __len__(self) -> int:
        return len(self._points)

    def __getitem__(self, row: Any) -> Any:
        return self._row(row)

    def __iter__(self) -> Iterator[Vector]:
        points = self._points
        may_be_long = not isinstance(points.values, FloatPoints) and points.rows.dtype == object
        size = 1 + (_LONG_CELLS_AT_ONCE if may_be_long else _CELLS_AT_ONCE) // points.dimension
        blocks = (points.rows_at(slice(k, k + size)) for k in range(0, len(points), size))
        return map(tuple, chain.from_iterable(block.tolist() for block in beating(blocks)))


def _points_json(points: PointSet) -> dict[str, int] | list[list[str]]:
    if points.is_cube:
        return {"cube": points.dimension}
    # Lowest terms are only for people to read, and are slow to reach.
    write = _as_scaled if points.rows.size > _LARGE_TABLE else _in_lowest_terms
    return [write(*row.tolist()) for row in beating(points.rows)]


def _as_scaled(*row: int) -> list[str]:
    if max(map(abs, row)).bit_length() > _LONG_BITS:
        return _in_lowest_terms(*row)
    ending = f"/{row[-1]}" if row[-1] > 1 else ""
    return [f"{x}{ending}" for x in row[:-1]]


def _in_lowest_terms(*row: int) -> list[str]:
    *scaled, scale = row
    return [number_text(x // (common := gcd(x, scale)), scale // common) for x in scaled]
