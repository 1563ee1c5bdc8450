"""Orientation and lex-leader symmetry breaking. docs/spec/certificates.md proves both sound.

A network has a string of cells: the sides of a leading unit, the signs of the first layer's
weights, and the hidden units' values. Each symmetry admitted here turns a network that computes the
labels into another, and exchanges cells in pairs. So some network is at least all its images.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

from ..fields import Record, array, integer, integers, rational, require, within_limit
from ..question import Question, Vector, homogeneous

ORIENTATION = "orientation (a hidden unit can be negated so that a chosen weight on it is positive)"
ORDERING = "ordering (of networks related by symmetries, one has the greatest truth tables)"

MAX_LEADING_SOURCES = 10

Fact = tuple[Any, ...]


@dataclass(frozen=True)
class Symmetry:
    """The cells that a symmetry exchanges: `entries`, and then each unit's values point by point.

    It applies unless one of the facts in `unless` holds.
    """

    nodes: list[tuple[int, int]]
    points: list[tuple[Vector, Vector]]
    unless: tuple[Fact, ...] = ()
    entries: tuple[tuple[Fact, Fact], ...] = ()

    def __len__(self) -> int:
        return len(self.entries) + len(self.nodes) * len(self.points)

    def cells(self, position: int, fires: Callable[[int, Vector], Fact]) -> tuple[Fact, Fact]:
        """The cell at this position of the comparison, and its image, which comes later."""
        if position < len(self.entries):
            return self.entries[position]
        node_pair, point_pair = divmod(position - len(self.entries), len(self.points))
        (node, other_node), (point, other_point) = self.nodes[node_pair], self.points[point_pair]
        return fires(node, point), fires(other_node, other_point)


class Symmetries:
    def __init__(self, question: Question) -> None:
        self._question = question
        self._leading: set[int | None] = set()
        self._axes: set[tuple[int, ...]] = set()

    @cached_property
    def anchors(self) -> dict[int, int]:
        """The first reader of each unit that can be negated. Its weight on that is positive."""
        units, outputs = self._question.units, set(self._question.outputs)
        return {
            node: readers[0]
            for node, readers in self._question.readers.items()
            if node not in outputs
            and not self._question.shares
            and readers
            and units[readers[0]].degree == 1
            and all(units[other].is_free for other in (node, *readers))
        }

    @cached_property
    def demands(self) -> dict[Vector, set[tuple[int, str]]]:
        """The labels of each distinct point that has any, in order of first appearance."""
        demands: dict[Vector, set[tuple[int, str]]] = {}
        for point, *labels in zip(self._question.points, *self._question.labels, strict=True):
            demands.setdefault(point, set()).update(p for p in enumerate(labels) if p[1] != "-")
        return {point: labels for point, labels in demands.items() if labels}

    def read(self, step: Record) -> Symmetry:
        require(not self._question.shares, "shared weights rule out the symmetries")
        axes = tuple(integers(step.get("axes", []), "axes"))
        is_order = sorted(axes) == list(range(self._question.inputs))
        require(is_order or not axes, "axes must list each input once")
        self._axes.add(axes)
        require(len(self._axes) == 1, "all symmetries must have the same axes")
        if "swap" in step:
            return self._swap(step, axes)
        symmetry = self.input_map(step)
        return replace(symmetry, entries=self._mapped_signs(step, axes)) if axes else symmetry

    def _swap(self, step: Record, axes: Vector) -> Symmetry:
        question = self._question
        first, second = map(question.node, array(step["swap"], "swap", 2))
        require(first < second, "swapped units must be in increasing order")
        alike = question.units[first] == question.units[second]
        require(alike and question.readers[first] == question.readers[second], "the units differ")
        fixed = {*question.outputs, *self.anchors.values()}
        require(fixed.isdisjoint((first, second)), "outputs and anchors cannot be swapped")
        leading = question.node(step["leading"]) if "leading" in step else None
        self._leading.add(leading)
        require(len(self._leading) == 1, "all swaps must have the same leading unit")
        entries = () if leading is None else self._entries(leading, first, second)
        if self._has_sign_cells(first):
            signs = product(axes, (1, -1))
            entries += tuple((self._sign(first, *s), self._sign(second, *s)) for s in signs)
        return Symmetry([(first, second)], [(point, point) for point in self.demands], (), entries)

    def _entries(self, node: int, first: int, second: int) -> tuple[tuple[Fact, Fact], ...]:
        """The sides of the leading unit that a swap of two of its sources exchanges, in order."""
        unit = self._question.units[node]
        is_table = unit.degree == 1 and min(unit.sources) >= self._question.inputs
        require(node in self._question.outputs and is_table, "that unit cannot lead")
        within_limit(len(unit.sources), MAX_LEADING_SOURCES, "sources of a leading unit")
        patterns = product((1, 0), repeat=len(unit.sources))
        return tuple(
            (("side", node, (*bits.values(), 1)), ("side", node, (*image.values(), 1)))
            for bits in (dict(zip(unit.sources, pattern, strict=True)) for pattern in patterns)
            if (bits.get(first), bits.get(second)) == (1, 0)
            for image in [bits | {first: 0, second: 1}]
        )

    def _has_sign_cells(self, node: int) -> bool:
        unit = self._question.units[node]
        return unit.degree == 1 and unit.sources == tuple(range(self._question.inputs))

    def _sign(self, node: int, axis: int, sign: int) -> Fact:
        """The fact that `sign` times the unit's weight on that input is at least 0."""
        return "side", node, tuple(sign * (k == axis) for k in range(self._question.inputs + 1))

    def _mapped_signs(self, step: Record, axes: Vector) -> tuple[tuple[Fact, Fact], ...]:
        """The sign cells that a valid map of the inputs exchanges, in order."""
        moves = list(enumerate(zip(step["sources"], step["signs"], strict=True)))
        image = {(k, sign): (j, sign * s) for j, (k, s) in moves for sign in (1, -1)}
        require(all(image[image[cell]] == cell for cell in image), "the axes do not pair up")
        rank = {cell: index for index, cell in enumerate(product(axes, (1, -1)))}
        return tuple(
            (self._sign(node, *cell), self._sign(node, *image[cell]))
            for node in filter(self._has_sign_cells, self._compared_nodes())
            for cell in rank
            if rank[cell] < rank[image[cell]]
        )

    def input_map(self, step: Record) -> Symmetry:
        question, size = self._question, self._question.inputs
        sources = integers(step.get("sources"), "sources")
        require(sorted(sources) == list(range(size)), "sources must be a permutation")
        signs = [integer(s, "a sign", (-1, 1)) for s in array(step.get("signs"), "signs", size)]
        offsets = [rational(text) for text in array(step.get("offsets"), "offsets", size)]
        for unit in set(question.units.values()):
            absorbs = unit.is_free and unit.sources[:size] == tuple(range(size))
            require(absorbs or unit.sources[0] >= size, "a unit cannot absorb a map of the inputs")
        moves = list(zip(sources, signs, offsets, strict=True))
        image = {
            x: homogeneous([(s * x[k] * q + p * x[-1], q * x[-1]) for k, s, (p, q) in moves])
            for x in self.demands
        }
        for point, other in image.items():
            require(self.demands.get(other) == self.demands[point], "the map changes a label")
            require(image[other] == point, "the map is not its own inverse")
        rank = {point: index for index, point in enumerate(image)}
        moved = [(point, other) for point, other in image.items() if rank[point] < rank[other]]
        return Symmetry([(node, node) for node in self._compared_nodes()], moved)

    def _compared_nodes(self) -> list[int]:
        return sorted(self._question.units.keys() - self._question.outputs)
