"""Lex-leader symmetry breaking (Crawford, Ginsberg, Luks and Roy), and orientation of units.

Of each family of equivalent networks, the clauses keep at least one. docs/spec/certificates.md
proves that the rules are sound together. The checker applies the same conditions on its own.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise, product

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.evidence import Step
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.models.units import PLAIN
from threshcap.solver.sat.encoding import Encoding
from threshcap.solver.sat.initial_lemmas import axis_vector
from threshcap.solver.sat.input_symmetries import InputMap

__all__ = [
    "Comparisons",
    "by_influence",
    "can_order_by_signs",
    "is_truth_table",
    "leading_unit",
    "order_tables",
    "orient_units",
]

Pairs = list[tuple[int, int]]

# Later positions of a lexicographic comparison almost never decide it.
_LONGEST_COMPARISON = 128
_LONGEST_WITH_AN_IMAGE = 24  # There may be a hundred maps, and their clauses slow the search.
_WIDEST_LEADER = 7


def orient_units(encoding: Encoding) -> None:
    """Require a positive weight on each hidden unit from its first reader, where that is sound.

    It is sound if the unit can be negated, and all its readers can make up for that.
    """
    architecture = encoding.architecture
    graph, tables_of = architecture.graph, encoding.tables_of
    if architecture.has_shared_weights:
        return
    for node, tables in tables_of.items():
        readers = sorted(graph.successors(node))
        specs = [tables_of[reader].spec for reader in readers]
        if not readers or node in architecture.output_nodes:
            continue
        can_negate = all(spec.kind.absorbs_negation for spec in [tables.spec, *specs])
        if can_negate and specs[0].kind.degree == 1:
            first = tables_of[readers[0]]
            axis = (*(int(source == node) for source in first.spec.sources), 0)
            variable = first.variables(axis)[first.nodes.index(readers[0])]
            encoding.formula.add([variable], {"rule": "orient", "node": node})
            encoding.oriented.setdefault(readers[0], set()).add(node)


def leading_unit(encoding: Encoding) -> int | None:
    """An output with a small table and positive weights, all on hidden units, if there is one."""
    node = min(encoding.architecture.output_nodes)
    spec = encoding.tables_of[node].spec
    is_positive = encoding.oriented.get(node) == set(spec.sources)
    is_small = len(spec.sources) <= _WIDEST_LEADER and encoding.is_tabulated(
        encoding.tables_of[node]
    )
    return node if is_positive and is_small and not spec.is_sparse else None


def can_order_by_signs(architecture: Architecture, data: LabelledPoints) -> bool:
    """Whether plain units read a truth table. Its proofs argue about the signs of their weights."""
    inputs = tuple(range(architecture.inputs))
    readers = {spec for spec in architecture.units if spec.sources[0] < len(inputs)}
    is_plain = all(s.kind == PLAIN and s.sources[: len(inputs)] == inputs for s in readers)
    is_layer = architecture.has_hidden_units and not architecture.has_shared_weights
    return is_plain and is_layer and is_truth_table(data)


def is_truth_table(data: LabelledPoints) -> bool:
    """Whether distinct points fill at least half of a cube, such as that of 0 and 1 or of ±1."""
    rows = data.points.rows
    if len(rows).bit_length() < data.points.dimension or (rows[:, -1] != 1).any():
        return False
    return bool(((rows == rows.min(axis=0)) | (rows == rows.max(axis=0))).all())


def by_influence(data: LabelledPoints) -> list[int]:
    """The inputs of a truth table, first those whose flip most often changes a label."""
    rows, inputs = data.points.rows[:, :-1], range(data.points.dimension)
    numbers = (rows != rows[0]) @ (1 << np.array(inputs))
    labels = np.full((2 ** len(inputs), data.outputs), DONT_CARE)
    labels[numbers] = data.labels
    return sorted(inputs, key=lambda i: -(labels[numbers ^ 1 << i] + data.labels == 1).sum())


def order_tables(encoding: Encoding, input_maps: list[InputMap], origins: list[int]) -> None:
    """Require the hidden units' values to be lexicographically at least their image.

    The images are those under swaps of interchangeable units and under the `input_maps`. The maps
    act on all the distinct rows, whose `origins` are given; the encoding may hold fewer. The table
    of any leading unit is compared first, which sorts its sources by their weights. If the
    encoding has axes, the signs of the first layer's weights come next.
    """
    graph, fires = encoding.architecture.graph, encoding.fires
    if encoding.architecture.has_shared_weights:
        return
    compare = Comparisons(encoding, origins)
    hidden = sorted(fires.keys() - encoding.architecture.output_nodes)
    for tables in encoding.groups:
        peers: dict[frozenset[int], list[int]] = {}
        for node in tables.nodes:
            if node in hidden and node not in encoding.oriented:
                peers.setdefault(frozenset(graph.successors(node)), []).append(node)
        for a, b in (pair for nodes in peers.values() for pair in pairwise(nodes)):
            compare.units(a, b)
    compare.images(hidden, input_maps)


class Comparisons:
    """Adds lex-leader clauses to an encoding, which may hold only some of the rows `origins`."""

    def __init__(self, encoding: Encoding, origins: list[int]) -> None:
        self._encoding = encoding
        held = {origin: row for row, origin in enumerate(encoding.origins)}
        self._place = [held.get(origin) for origin in origins]
        self._signs = list(product(encoding.axes, (1, -1)))
        self._signed = [
            node
            for node, tables in encoding.tables_of.items()
            if encoding.axes and not encoding.hidden_sources(tables)
        ]

    def units(self, first: int, second: int, unless: Sequence[int] = ()) -> None:
        """Make the first unit's table at least the second's, `unless` one of those is true."""
        same_rows = [(row, row) for row in range(min(len(self._place), _LONGEST_COMPARISON))]
        symmetry: dict[str, object] = {"swap": [first, second]}
        cells = self._cells([(first, second)], same_rows)
        if first in self._signed:
            cells = ((self._sign(first, *s), self._sign(second, *s)) for s in self._signs)
        if (leading := self._encoding.leading) is not None:
            symmetry["leading"] = leading
            cells = chain(self._leading_cells(leading, first, second), cells)
        self._compare(symmetry, cells, unless)

    def images(self, nodes: list[int], input_maps: list[InputMap]) -> None:
        """Make these units' tables, in a row, at least their image under each map."""
        for input_map in input_maps:
            if self._signs:
                cells = self._mapped_signs(nodes, input_map)
            else:
                rows = input_map.moved_rows[:_LONGEST_WITH_AN_IMAGE]
                compared = nodes[: _LONGEST_WITH_AN_IMAGE // max(1, len(rows))]
                cells = self._cells([(n, n) for n in compared], rows)
            self._compare(input_map.to_json(), cells, ())

    def _sign(self, node: int, axis: int, sign: int) -> int:
        tables = self._encoding.tables_of[node]
        vector = axis_vector(len(tables.spec.sources), axis, sign)
        return tables.variables(vector)[tables.nodes.index(node)]

    def _mapped_signs(self, nodes: list[int], input_map: InputMap) -> Iterator[tuple[int, int]]:
        """Yield the signs of weights that a map of the inputs exchanges."""
        for node, (axis, sign) in product(nodes, self._signs):
            image = input_map.sources[axis], sign * input_map.signs[axis]
            if node in self._signed and self._signs.index((axis, sign)) < self._signs.index(image):
                yield self._sign(node, axis, sign), self._sign(node, *image)

    def _cells(self, nodes: Pairs, rows: Pairs) -> Iterator[tuple[int, int]]:
        """Yield the variables of each cell and its image, while the encoding holds their rows."""
        fires = self._encoding.fires
        for (a, b), (row, image) in product(nodes, rows):
            p, q = self._place[row], self._place[image]
            if p is None or q is None:
                return
            yield fires[a][p], fires[b][q]

    def _leading_cells(self, node: int, first: int, second: int) -> Iterator[tuple[int, int]]:
        """Yield the entries of the unit's table that a swap of two of its sources exchanges."""
        tables = self._encoding.tables_of[node]
        sources, unit = tables.spec.sources, tables.nodes.index(node)
        for pattern in product((1, 0), repeat=len(sources)):
            bits = dict(zip(sources, pattern, strict=True))
            if (bits.get(first), bits.get(second)) == (1, 0):
                image = (bits | {first: 0, second: 1}).values()
                yield tables.variables((*pattern, 1))[unit], tables.variables((*image, 1))[unit]

    def _compare(
        self, symmetry: Step, cells: Iterator[tuple[int, int]], unless: Sequence[int]
    ) -> None:
        formula, axes = self._encoding.formula, self._encoding.axes
        names = {"symmetry": len(formula.symmetries)}
        formula.symmetries.append({**symmetry, "axes": axes} if axes else symmetry)
        formula.lex_leader(islice(cells, _LONGEST_COMPARISON), names, unless)
