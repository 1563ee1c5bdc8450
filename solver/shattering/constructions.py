"""Shattered sets that need no search. docs/spec/shattering.md proves each construction."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations, combinations_with_replacement, islice
from math import comb
from operator import xor
from typing import Literal

import networkx as nx
import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.matrices import Integers
from threshcap.models.base.numbers import number_text
from threshcap.models.evidence import Step
from threshcap.models.points import PointSet, numbered
from threshcap.models.units import UnitKind, UnitSpec
from threshcap.solver.separability.linear_algebra import independent_columns

__all__ = ["MAX_COORDINATES", "Lower", "Space", "constructions", "feature_count"]

MAX_COORDINATES = 10**6  # A larger set is not listed.

Space = PointSet | Literal["cube", "real"]  # Distinct points, or all of the cube or of real space.


@dataclass(frozen=True)
class Lower:
    """A shattered set of `size` points. `points` is None if they are too many to list.

    `step` is the certificate's one step for a construction. Without it, the certificate needs a
    network for each labelling.
    """

    size: int
    reason: str
    points: PointSet | None = None
    step: Step | None = None
    is_cited: bool = False


@dataclass(frozen=True)
class _Subnetwork:
    """`units` of one `kind` that read all `inputs`, and a `path` from them to the output.

    The path's first unit, of the kind `combiner`, reads all the `units`, and each later one copies
    the one before. The path is empty if the only unit is the output.
    """

    inputs: int
    kind: UnitKind
    units: Sequence[int]
    path: list[int]
    combiner: UnitKind | None = None

    @property
    def axes(self) -> int:
        """How many inputs a unit can use. The points are 0 in all the later coordinates."""
        return min(self.inputs, self.kind.fan_in or self.inputs)

    @property
    def width(self) -> int:
        """How many of the units can work together, or 0 if there is no unit that can join them."""
        if self.combiner is None or not self.kind.absorbs_negation:
            return 0
        amount = len(self.units)
        if fixed := self.combiner.fixed_unit(amount):
            quota = int(-fixed.bias)
            return max(quota, amount - quota + 1)
        return min(amount, self.combiner.fan_in or amount) if self.combiner.absorbs_negation else 0

    def points(self, rows: Sequence[Sequence[int] | Integers] | Integers) -> PointSet:
        matrix = np.zeros((len(rows), self.inputs + 1), dtype=np.int64)
        matrix[:, : self.axes], matrix[:, -1] = rows, 1
        return PointSet(matrix, numbered("x", self.inputs))

    def face(self, rows: range, plane: list[int]) -> Step:
        unused = [0] * (self.kind.weight_count(self.inputs) - self.axes)
        weights = map(number_text, [*plane[:-1], *unused, plane[-1]])
        return {"rows": [row + 1 for row in rows], "plane": list(weights)}

    def step(self, rule: str, units: int, **fields: object) -> Step:
        return {"rule": rule, "units": list(self.units[:units]), "path": self.path, **fields}


def constructions(architecture: Architecture, space: Space) -> Iterator[Lower]:
    """Yield the shattered set of each construction that applies."""
    is_given = isinstance(space, PointSet)
    for subnet in _subnetworks(architecture):
        if subnet.kind.gate or (is_given and subnet.axes < subnet.inputs):
            continue
        if subnet.kind.restriction == "real":
            yield _independent_points(subnet, space)
        elif not is_given:
            yield from _axes(subnet, space)
        if subnet.width and subnet.combiner and not subnet.combiner.gate:
            yield _sweep(subnet, space)
        if subnet.width and subnet.axes > 1 and not is_given:
            yield _faces(subnet, space)


def feature_count(kind: UnitKind, inputs: int, is_on_cube: bool) -> int:
    """The dimension of the space of a unit's weighted sums, on the cube or on real points."""
    if is_on_cube:
        return sum(comb(inputs, k) for k in range(1, kind.degree + 1)) + kind.has_bias
    return kind.weight_count(inputs) + kind.has_bias


def _subnetworks(architecture: Architecture) -> Iterator[_Subnetwork]:
    """The widest subnetwork of each kind of unit."""
    inputs, kind, (output,) = architecture.inputs, architecture.kind, architecture.output_nodes
    if widths := architecture.widths:  # These may be far too large to build.
        path = [sum(widths[:layer]) for layer in range(2, len(widths))]
        kinds_above = [kind] * len(path)
        if architecture.readout:
            kinds_above[-1] = UnitKind(gate=architecture.readout)
        # A unit copies one source, or its negation, once biases have made the others constant.
        if not path or (kind.has_bias and kind.values != range(1)):
            yield _Subnetwork(
                inputs, kind, range(inputs, inputs + widths[1]), path, *kinds_above[:1]
            )
        return
    alone = [group[0] for group in architecture.weight_groups if len(group) == 1]
    kinds = {node: architecture.spec(node).kind for node in alone}
    every_input = tuple(range(inputs))
    entries = {node for node in alone if _can_read_only(architecture.spec(node), every_input)}
    subnets = [_Subnetwork(inputs, kinds[output], [output], [])] if output in entries else []
    copiers = architecture.graph.subgraph(node for node in alone if _can_copy(kinds[node]))
    paths = nx.shortest_path(copiers, target=output) if output in copiers else {}
    for node, path in paths.items():
        read = [source for source in architecture.spec(node).sources if source in entries]
        for shared_kind in dict.fromkeys(kinds[unit] for unit in read):
            like = [unit for unit in read if kinds[unit] == shared_kind]
            subnets.append(_Subnetwork(inputs, shared_kind, like, path, kinds[node]))
    subnets.sort(key=lambda subnet: subnet.width)
    yield from {subnet.kind: subnet for subnet in subnets}.values()


def _can_read_only(spec: UnitSpec, inputs: tuple[int, ...]) -> bool:
    """Whether a unit reads all the inputs, and can ignore whatever else it reads."""
    return spec.sources == inputs or (
        spec.sources[: len(inputs)] == inputs and spec.kind.allows([0])
    )


def _can_copy(kind: UnitKind) -> bool:
    return kind.has_bias and kind.allows([0, 1]) and not kind.gate


def _independent_points(subnet: _Subnetwork, space: Space) -> Lower:
    """Points whose features are linearly independent, which one unit labels at will."""
    kind, inputs = subnet.kind, subnet.axes
    reason = "one unit shatters points whose features are linearly independent"
    if isinstance(space, PointSet):
        points = PointSet(space.rows[_independent_rows(space, kind)], space.names)
    else:
        size = feature_count(kind, inputs, space == "cube")
        if size * kind.weight_count(subnet.inputs) > MAX_COORDINATES:
            return Lower(size, reason)
        # The exponents of the monomials are themselves such points.
        choose = combinations if space == "cube" else combinations_with_replacement
        degrees = range(0 if kind.has_bias else 1, kind.degree + 1)
        monomials = [monomial for degree in degrees for monomial in choose(range(inputs), degree)]
        points = subnet.points(
            [np.bincount(np.array(monomial, int), minlength=inputs) for monomial in monomials]
        )
    face = subnet.face(range(len(points)), [0] * (inputs + 1))
    return Lower(len(points), reason, points, subnet.step("faces", 1, faces=[face]))


def _independent_rows(points: PointSet, kind: UnitKind) -> list[int]:
    """Rows whose features are linearly independent modulo a prime, and so over the rationals."""
    features = kind.lift(
        points.rows[: 1 + 4 * MAX_COORDINATES // kind.weight_count(points.dimension)]
    )
    return independent_columns(features.T if kind.has_bias else features.T[:-1])


def _axes(subnet: _Subnetwork, space: Space) -> Iterator[Lower]:
    """A point on each axis, whose label one restricted weight decides; perhaps the origin too."""
    kind, inputs = subnet.kind, subnet.axes
    values = kind.values or range(2)
    low, high = values[0], values[-1]
    if low < high and (kind.has_bias or low < 0 <= high):
        sign = 1
    elif low <= 0 < high and space == "real":
        sign = -1
    else:
        return
    size = inputs + (kind.has_bias and low < 0 < high)
    reason = "one unit shatters points on the axes"
    if size * subnet.inputs > MAX_COORDINATES:
        yield Lower(size, reason)
    else:
        yield Lower(
            size,
            reason,
            subnet.points(sign * np.eye(size, inputs, dtype=int)),
            subnet.step("axes", 1),
        )


def _sweep(subnet: _Subnetwork, space: Space) -> Lower:
    """Any k + 1 points: k parallel hyperplanes put each in a slab of its own."""
    size, inputs = subnet.width + 1, subnet.axes
    reason = "parallel hyperplanes give each point a slab of its own"
    if isinstance(space, PointSet):
        size = min(size, len(space))
        return Lower(
            size,
            reason,
            PointSet(space.rows[:size], space.names),
            subnet.step("sweep", min(size, subnet.width)),
        )
    if space == "cube":
        size = min(size, 2 ** min(inputs, 64))
    if size * subnet.inputs > MAX_COORDINATES:
        return Lower(size, reason)
    rows = [_bits(k, inputs) if space == "cube" else [k] * inputs for k in range(size)]
    return Lower(size, reason, subnet.points(rows), subnet.step("sweep", min(size, subnet.width)))


def _faces(subnet: _Subnetwork, space: Space) -> Lower:
    """A set of n k + 1 points: each of k units labels n that lie on one face of the set.

    The last point needs a unit above them that can negate, so a fixed gate does without it.
    """
    inputs, amount = subnet.axes, subnet.width
    if space == "cube":
        amount = min(amount, 2 ** min(inputs - inputs.bit_length(), 64))
    size = inputs * amount + (0 if subnet.combiner and subnet.combiner.gate else 1)
    reason = f"{amount:,} hidden units label {inputs:,} points each (after Baum and Haussler 1989)"
    if (
        size * subnet.kind.weight_count(subnet.inputs) * (1 + amount // 20) > MAX_COORDINATES
    ):  # Checking visits each face and point.
        return Lower(size, reason, is_cited=True)
    build = _faces_on_cube if space == "cube" else _faces_on_paraboloid
    rows, planes = build(inputs, amount)
    faces = [
        subnet.face(range(k * inputs, (k + 1) * inputs), plane) for k, plane in enumerate(planes)
    ]
    return Lower(
        size, reason, subnet.points(rows[:size]), subnet.step("faces", amount, faces=faces)
    )


def _faces_on_cube(inputs: int, amount: int) -> tuple[list[list[int]], list[list[int]]]:
    """The neighbours of words of a Hamming code, then one word; and the plane around each word."""
    words = list(islice(_hamming_code(inputs), amount))
    rows = [_bits(word ^ 1 << k, inputs) for word in words for k in range(inputs)]
    # Each plane's sum is 1 less the distance from its word.
    planes = [[*(2 * b - 1 for b in _bits(word, inputs)), 1 - word.bit_count()] for word in words]
    return [*rows, _bits(words[0], inputs)], planes


def _hamming_code(length: int) -> Iterator[int]:
    """Yield the words in which the places of the ones, counted from 1, have the exclusive-or 0."""
    free = [place for place in range(1, length + 1) if place.bit_count() > 1]
    for message in range(2 ** len(free)):
        ones = [place for k, place in enumerate(free) if message >> k & 1]
        checks = reduce(xor, ones, 0)
        ones += [1 << k for k in range(checks.bit_length()) if checks >> k & 1]
        yield sum(1 << place - 1 for place in ones)


def _faces_on_paraboloid(inputs: int, amount: int) -> tuple[list[list[int]], list[list[int]]]:
    """Small simplices in a row, and one more point, lifted by y -> (y, |y|^2); and their planes."""
    simplex = np.eye(inputs, inputs - 1, dtype=int)
    below = [[2 * k + y[0], *y[1:]] for k in range(amount + 1) for y in simplex.tolist()]
    rows = [[*y, sum(x * x for x in y)] for y in below[: inputs * amount + 1]]
    # The sum is that of z (1 - z) over the coordinates z of y less the simplex's corner.
    planes = [[4 * k + 1, *[1] * (inputs - 2), -1, -2 * k * (2 * k + 1)] for k in range(amount)]
    return rows, planes


def _bits(word: int, length: int) -> list[int]:
    return [word >> k & 1 for k in range(length)]
