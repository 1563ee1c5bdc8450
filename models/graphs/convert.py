"""Architectures as networkx graphs: reading the user's, and building common ones."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import networkx as nx

from threshcap.models.architecture import Architecture, check_connections
from threshcap.models.base.errors import InputError, quoted
from threshcap.models.units import UnitKind, UnitSpec

__all__ = ["architecture_of"]


def architecture_of(graph: nx.Graph[Any], kind: UnitKind, names: Sequence[str]) -> Architecture:
    """Nodes that nothing feeds are the inputs, and those that feed nothing the outputs.

    A node's attributes override `kind`. `names` are those of the data's inputs and outputs.
    """
    if not isinstance(graph, nx.DiGraph):
        raise InputError("the architecture graph must be directed")
    if not nx.is_directed_acyclic_graph(graph):
        cycle = [quoted(edge[0]) for edge in nx.find_cycle(graph)]
        raise InputError(
            f"the architecture graph has a cycle: {' -> '.join(cycle[:8] + cycle[:1])}"
        )
    if not graph.number_of_edges():
        raise InputError("the architecture graph has no connections")
    check_connections(graph.number_of_edges())
    inputs = _in_order([node for node in graph if not graph.in_degree(node)], names)
    place = {node: index for index, node in enumerate(dict.fromkeys([*inputs, *graph]))}
    order = list(nx.lexicographical_topological_sort(graph, key=place.__getitem__))
    number = {node: index for index, node in enumerate(order)}
    units: list[UnitSpec] = []
    first_of: dict[str, int] = {}
    for node in order[len(inputs) :]:
        attributes = {**graph.graph.get("node_default", {}), **graph.nodes[node]}
        sources = tuple(sorted(number[source] for source in graph.predecessors(node)))
        try:
            own, group = kind.updated(attributes), attributes.get("group")
            leader = (
                number[node]
                if group in (None, "")
                else first_of.setdefault(repr(group), number[node])
            )
            units.append(UnitSpec(sources, own, None if leader == number[node] else leader))
            model = units[leader - len(inputs)]
            if (model.kind, len(model.sources)) != (own, len(sources)):
                raise InputError(f"its kind or fan-in differs within the group {quoted(group)}")
        except InputError as error:
            raise InputError(f"node {quoted(node)} of the architecture graph: {error}") from None
    sinks = [node for node in graph if graph.in_degree(node) and not graph.out_degree(node)]
    return Architecture.listed(len(inputs), units, map(number.__getitem__, _in_order(sinks, names)))


def _in_order(nodes: list[Any], names: Sequence[str]) -> list[Any]:
    """By the data's names if the nodes have them, by number if they are numbers, or as listed."""
    if set(map(str, nodes)) <= set(names):
        return sorted(nodes, key=lambda node: names.index(str(node)))
    if all(str(node).isdecimal() and len(str(node)) < 20 for node in nodes):
        return sorted(nodes, key=lambda node: int(str(node)))
    return nodes
