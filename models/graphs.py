"""Architectures as networkx graphs: reading the user's, and building common ones."""

from __future__ import annotations

import io
import os
from collections.abc import Hashable, Sequence
from itertools import product
from math import prod
from numbers import Integral
from typing import Any
from xml.etree.ElementTree import ParseError

import networkx as nx

from threshcap.models.architecture import Architecture, check_connections
from threshcap.models.errors import InputError, quoted
from threshcap.models.formats.contents import content_of
from threshcap.models.units import UnitKind, UnitSpec

__all__ = ["architecture_of", "convolution", "read_graphml"]


def read_graphml(path: str | os.PathLike[str]) -> nx.Graph[Any]:
    with content_of(path) as content:
        try:
            graph = nx.read_graphml(io.BytesIO(content))
        except ParseError as error:
            raise InputError(f"not valid XML: {error}") from None
        except (
            AttributeError,
            LookupError,
            RecursionError,
            TypeError,
            ValueError,
            nx.NetworkXError,
        ) as error:
            raise InputError(f"not valid GraphML: {quoted(error, 80)}") from None
    return graph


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


def convolution(
    shape: int | Sequence[int],
    window: int | Sequence[int],
    *,
    filters: int = 1,
    stride: int = 1,
    shared: bool = True,
    then: Sequence[int] = (1,),
) -> nx.DiGraph[Hashable]:
    """Build an architecture whose first layer reads windows of a line or a grid of inputs.

    Args:
        shape: The size of the line, or of each axis of the grid. Inputs run row by row.
        window: A window's size, for all axes or for each. Windows stay inside the grid.
        filters: How many units read each window.
        stride: The step between windows.
        shared: Whether a filter has the same weights at every window, or is only local.
        then: The widths of the fully connected layers that follow.

    >>> graph = convolution(4, 2)
    >>> [list(graph.predecessors(node)) for node in ("f1_1", "f1_3", "h1_1")]
    [['x1', 'x2'], ['x3', 'x4'], ['f1_1', 'f1_2', 'f1_3']]
    """
    axes = list(shape) if isinstance(shape, Sequence) else [shape]
    spans = list(window) if isinstance(window, Sequence) else [window] * len(axes)
    sizes = [*axes, *spans, filters, stride, *then]
    if not axes or not all(isinstance(size, Integral) and size > 0 for size in sizes):
        raise InputError("a convolution's sizes, filters, stride and widths are positive integers")
    if len(spans) != len(axes) or any(span > axis for span, axis in zip(spans, axes, strict=True)):
        raise InputError("the window must have the axes of the shape, and fit inside it")
    corners = [range(0, axis - span + 1, stride) for axis, span in zip(axes, spans, strict=True)]
    widths = [prod(map(len, corners)) * filters, *then]
    check_connections(prod(axes) + widths[0] * prod(spans), widths)

    cells = {cell: f"x{k}" for k, cell in enumerate(product(*map(range, axes)), 1)}
    graph: nx.DiGraph[Hashable] = nx.DiGraph()
    graph.add_nodes_from(cells.values())
    layer = []
    for which, (place, corner) in product(range(1, filters + 1), enumerate(product(*corners), 1)):
        layer.append(f"f{which}_{place}")
        graph.add_node(layer[-1], **({"group": f"f{which}"} if shared else {}))
        seen = product(*(range(low, low + span) for low, span in zip(corner, spans, strict=True)))
        graph.add_edges_from((cells[cell], layer[-1]) for cell in seen)
    for depth, width in enumerate(then, 1):
        below, layer = layer, [f"h{depth}_{k + 1}" for k in range(width)]
        graph.add_edges_from((source, node) for node in layer for source in below)
    return graph
