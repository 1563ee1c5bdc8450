"""Convolutional and locally connected architectures as networkx graphs."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from itertools import product
from math import prod
from typing import Any

import networkx as nx

from threshcap.models.architecture import check_connections
from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.python_values import check_flag, is_integer, is_sequence

__all__ = ["convolution"]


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
    check_flag("shared", shared)
    axes = _sizes(shape)
    spans = _sizes(window) if is_sequence(window) else _sizes(window) * len(axes)
    (filters, stride), then = _sizes([filters, stride]), _sizes(then)
    if not axes:
        raise InputError("a convolution's shape needs at least one axis")
    if len(spans) != len(axes) or any(span > axis for span, axis in zip(spans, axes, strict=True)):
        raise InputError("the window must have the axes of the shape, and fit inside it")
    check_connections(prod(axes))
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


def _sizes(given: Any) -> list[int]:
    """Return one size, or a list of them, as a list of positive integers."""
    sizes = list(given) if is_sequence(given) else [given]
    for size in sizes:
        if not is_integer(size) or size < 1:
            raise InputError(
                "a convolution's sizes, filters, stride and widths are positive integers, "
                f"not {quoted(size)}"
            )
    return list(map(int, sizes))
