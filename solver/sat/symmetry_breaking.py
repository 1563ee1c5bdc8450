"""Lex-leader symmetry breaking (Crawford, Ginsberg, Luks and Roy), and orientation of units.

Of each family of equivalent networks, the clauses keep at least one. docs/spec/certificates.md
proves that the rules are sound together. The checker applies the same conditions on its own.
"""

from itertools import islice, pairwise

from threshcap.models.evidence import Step
from threshcap.solver.sat.encoding import Encoding
from threshcap.solver.sat.input_symmetries import InputMap

__all__ = ["order_tables", "orient_units"]

Pairs = list[tuple[int, int]]

# Later positions of a lexicographic comparison almost never decide it.
_LONGEST_COMPARISON = 128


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
        if not readers or not all(spec.kind.is_free for spec in [tables.spec, *specs]):
            continue
        if specs[0].kind.degree == 1:
            first = tables_of[readers[0]]
            axis = (*(int(source == node) for source in first.spec.sources), 0)
            variable = first.variables(axis)[first.nodes.index(readers[0])]
            encoding.formula.add([variable], {"rule": "orient", "node": node})
            encoding.oriented.setdefault(readers[0], set()).add(node)


def order_tables(encoding: Encoding, input_maps: list[InputMap], origins: list[int]) -> None:
    """Require the hidden units' values to be lexicographically at least their image.

    The images are those under swaps of interchangeable units and under the `input_maps`. The maps
    act on all the distinct rows, whose `origins` are given; the encoding may hold fewer.
    """
    graph, fires = encoding.architecture.graph, encoding.fires
    if encoding.architecture.has_shared_weights:
        return
    held = {origin: row for row, origin in enumerate(encoding.origins)}
    place = [held.get(origin) for origin in origins]

    def compare(symmetry: Step, node_pairs: Pairs, row_pairs: Pairs) -> None:
        pairs = []
        cells = ((a, b, place[p], place[q]) for a, b in node_pairs for p, q in row_pairs)
        for a, b, p, q in islice(cells, _LONGEST_COMPARISON):
            if p is None or q is None:
                break
            pairs.append((fires[a][p], fires[b][q]))
        _add_comparison(encoding, symmetry, pairs)

    same_rows = [(row, row) for row in range(min(len(origins), _LONGEST_COMPARISON))]
    for tables in encoding.groups:
        peers: dict[frozenset[int], list[int]] = {}
        for node in tables.nodes:
            if graph.out_degree(node) and node not in encoding.oriented:
                peers.setdefault(frozenset(graph.successors(node)), []).append(node)
        for a, b in (pair for nodes in peers.values() for pair in pairwise(nodes)):
            compare({"swap": [a, b]}, [(a, b)], same_rows)
    hidden = [(node, node) for node in sorted(fires) if graph.out_degree(node)]
    for input_map in input_maps:
        compare(input_map.to_json(), hidden, input_map.moved_rows[:_LONGEST_COMPARISON])


def _add_comparison(encoding: Encoding, symmetry: Step, pairs: Pairs) -> None:
    """Add clauses that make the pairs' first members lexicographically at least the second."""
    formula = encoding.formula
    number = len(formula.symmetries)
    formula.symmetries.append(symmetry)
    differed: list[int] = []
    for position, (own, image) in enumerate(pairs):
        reason = {"rule": "order", "symmetry": number, "position": position}
        agree = formula.variable({"means": "agree", "symmetry": number, "length": position + 1})
        formula.add([*differed, own, -image], reason)
        formula.add([*differed, own, agree], reason)
        formula.add([*differed, -image, agree], reason)
        differed = [-agree]
