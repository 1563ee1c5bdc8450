"""Graphs made from a short description: a convolution, or a recurrent network unrolled."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from itertools import pairwise, product
from math import prod
from typing import Any

import networkx as nx

from threshcap.models.architecture import check_connections
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, quoted, type_name
from threshcap.models.base.python_values import check_flag, is_integer, is_sequence
from threshcap.models.graphs.attributes import (
    NAME_KEYS,
    attributes_of,
    listed_nodes,
    marked_outputs,
)
from threshcap.models.graphs.matching import default_order

__all__ = ["convolution", "copies_bits", "in_step_order", "is_unrolled", "unroll", "unrolled"]

MAX_STEPS = 10_000
_MAX_UNITS = 200_000

# An AND gate of one source has no choice: it repeats a bit.
_COPY = {"gate": "and", "activation": "threshold"}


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


def unroll(graph: nx.DiGraph[Any], steps: int) -> nx.DiGraph[Hashable]:
    """Build the acyclic architecture of a recurrent network that runs for some steps.

    Each node holds a bit, and all update together; one that nothing feeds keeps its bit. The
    first state is the input. The output is the last state of the nodes marked `output`, or else
    of all. Node "a@2" is the state of "a" after two steps, and shares its weights with "a@1".
    States that reach no output are left out.

    Args:
        graph: A networkx `DiGraph`, which may have cycles and loops.
        steps: How many times the nodes update, from 1 to 10,000.

    Raises:
        InputError: If the graph is not directed, or the result would be too large.

    >>> list(unroll(nx.DiGraph([("a", "b"), ("b", "a")]), 2).edges)
    [('a', 'b@1'), ('b', 'a@1'), ('a@1', 'b@2'), ('b@1', 'a@2')]
    """
    return unrolled(graph, steps, Deadline())


def unrolled(graph: nx.DiGraph[Any], steps: int, deadline: Deadline) -> nx.DiGraph[Hashable]:
    """`unroll`, within a time limit."""
    if not isinstance(graph, nx.DiGraph):
        raise InputError(f"a recurrent network is a networkx DiGraph, not {type_name(graph)}")
    if not is_integer(steps) or not 1 <= steps <= MAX_STEPS:
        raise InputError(f"--steps must be from 1 to {MAX_STEPS:,}, not {quoted(steps)}")
    if not graph.number_of_edges():
        raise InputError("the architecture graph has no connections")
    check_connections(graph.number_of_edges() * steps)
    if len(graph) * steps > _MAX_UNITS:
        raise InputError(f"nodes times steps is past the limit of {_MAX_UNITS:,}")
    nodes = default_order(listed_nodes(graph))
    outputs = marked_outputs(graph, nodes)
    _check_names(nodes)

    needed = [set(outputs or nodes)]
    while len(needed) < steps:
        needed.append({source for node in needed[-1] for source in graph.pred[node]})
    acyclic: nx.DiGraph[Hashable] = nx.DiGraph(**graph.graph)
    acyclic.graph.pop("node_default", None)
    for node in nodes:
        acyclic.add_node(node, **_names(graph, node))
    for step, live in enumerate(reversed(needed), 1):
        for node in nodes:
            if node in live and graph.pred[node]:
                deadline.spend(20 + len(graph.pred[node]))
                _add_state(acyclic, graph, node, step)
            elif node in live and step == steps:
                _add_copy(acyclic, node, step)
    are_numbered = len({str(attributes_of(graph, node).get("output")) for node in outputs}) > 1
    for number, node in enumerate(outputs or nodes, 1):
        acyclic.nodes[f"{node}@{steps}"]["output"] = number if are_numbered else True
    return acyclic


def _names(graph: nx.DiGraph[Any], node: Hashable) -> dict[str, Any]:
    return {key: value for key, value in graph.nodes[node].items() if key in NAME_KEYS}


def _check_names(nodes: Sequence[Hashable]) -> None:
    """Refuse names that would clash with those of the later states."""
    names = set(map(str, nodes))
    if len(names) < len(nodes):
        raise InputError("two nodes of the recurrent graph have the same name")
    for name in sorted(names):
        if "@" in name and name.rpartition("@")[0] in names:
            raise InputError(f"node {quoted(name)} has the name of another's later state")


def _add_state(
    acyclic: nx.DiGraph[Hashable], graph: nx.DiGraph[Any], node: Hashable, step: int
) -> None:
    attributes = dict(attributes_of(graph, node))
    for key in ("output", "node", "layer"):
        attributes.pop(key, None)
    group = attributes.get("group")
    attributes["group"] = f"node {node}" if group is None else f"group {group!r}"
    acyclic.add_nodes_from([(f"{node}@{step}", attributes)], step=step, state_of=str(node))
    for source in graph.pred[node]:
        is_updated = step > 1 and graph.pred[source]
        acyclic.add_edge(f"{source}@{step - 1}" if is_updated else source, f"{node}@{step}")


def _add_copy(acyclic: nx.DiGraph[Hashable], node: Hashable, step: int) -> str:
    """Add a unit that repeats an input bit at this step, and return its name."""
    copy, names = f"{node}@{step}", _names(acyclic, node)
    acyclic.add_node(copy, **names, **_COPY, step=step, state_of=str(node))
    acyclic.add_edge(node, copy)
    return copy


def is_unrolled(graph: nx.DiGraph[Any]) -> bool:
    return any("state_of" in fields for fields in graph.nodes.values())


def copies_bits(graph: nx.DiGraph[Any]) -> bool:
    """Whether an unrolled graph has fixed gates on inputs, which are right only for bits."""
    states = (
        node for node, fields in graph.nodes(data=True) if "state_of" in fields and "gate" in fields
    )
    return any(not graph.pred[source] for node in states for source in graph.pred[node])


def in_step_order(
    graph: nx.DiGraph[Any], inputs: Sequence[Hashable], deadline: Deadline
) -> tuple[nx.DiGraph[Any], list[Any]]:
    """Return an equivalent graph and a list of its nodes in which every step pairs up alike.

    Shared weights go source by source in node order. So each step lists its states in the order
    of the `inputs`. An input that is never updated would come before all of them; where that is
    the wrong place, a copy stands in for it. A graph that `unroll` did not make is unchanged.
    """
    rank = {str(node): index for index, node in enumerate(inputs)}
    states = {
        node: (fields["step"], rank[fields["state_of"]])
        for node, fields in graph.nodes(data=True)
        if is_integer(fields.get("step")) and str(fields.get("state_of")) in rank
    }
    if not states:
        return graph, listed_nodes(graph)
    graph, held = graph.copy(), set(inputs)
    for node, (step, _) in list(states.items()):
        deadline.spend(len(graph.pred[node]))
        sources = sorted(
            (states[source][1] if source in states else rank.get(str(source), -1), source in held)
            for source in graph.pred[node]
        )
        if any(is_held and not was_held for (_, was_held), (_, is_held) in pairwise(sources)):
            for source in held.intersection(graph.pred[node]):
                copy = _add_copy(graph, source, step - 1)
                graph.remove_edge(source, node)
                graph.add_edge(copy, node)
                states[copy] = step - 1, rank[str(source)]
    later = [node for node in graph if node not in states and node not in held]
    return graph, [*inputs, *sorted(states, key=states.__getitem__), *later]
