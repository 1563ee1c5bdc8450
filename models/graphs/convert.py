"""Converting networkx graphs to architectures and to weighted networks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import networkx as nx

from threshcap.models.architecture import Architecture, check_connections
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, quoted
from threshcap.models.graphs.attributes import (
    attributes_of,
    check_attributes,
    is_relu,
    labels_of,
    listed_nodes,
    marked_outputs,
    unit_kind,
)
from threshcap.models.graphs.generators import copies_bits, in_step_order, is_unrolled
from threshcap.models.graphs.matching import Wiring, default_order, match
from threshcap.models.network import Network
from threshcap.models.units import Unit, UnitKind, UnitSpec

__all__ = ["as_layers", "network_of", "wiring_of"]

_SHOWN = 3


def network_of(graph: nx.DiGraph[int]) -> Network:
    """Return the layered network of a weighted graph.

    Each node has a `layer`, from 0, a `part` and a `bias`. A unit has edges with a `weight` from
    the layer just below, where a missing edge is a weight of 0, or else all its `weights`.
    """
    layers: defaultdict[int, list[int]] = defaultdict(list)
    for node, attributes in graph.nodes(data=True):
        layers[attributes["layer"]].append(node)
    ordered = [layers[number] for number in range(len(layers))]
    units, parts = [], []
    for below, layer in pairwise(ordered):
        position = {node: index for index, node in enumerate(below)}
        for node in layer:
            attributes, weights = graph.nodes[node], [0] * len(below)
            for source, _, edge in graph.in_edges(node, data=True):
                weights[position[source]] = edge["weight"]
            units.append(Unit(attributes.get("weights") or tuple(weights), attributes["bias"]))
            parts.append(attributes["part"])
    return Network(Architecture.layered(map(len, ordered)), tuple(units), parts=tuple(parts))


def wiring_of(
    graph: nx.Graph[Any], kind: UnitKind, names: Sequence[str], deadline: Deadline
) -> Wiring:
    """Return the architecture of a user's acyclic graph, with notes on how it was read.

    Nodes that nothing feeds are the inputs. The outputs are the nodes marked `output`, or else
    those that feed nothing. A node's attributes override `kind`. `names` are those of the data's
    inputs and then outputs, or are empty.
    """
    if not isinstance(graph, nx.DiGraph):
        raise InputError("the architecture graph must be directed")
    if not graph.number_of_edges():
        raise InputError("the architecture graph has no connections")
    check_connections(graph.number_of_edges())
    if not nx.is_directed_acyclic_graph(graph):
        cycle = [quoted(edge[0]) for edge in nx.find_cycle(graph)]
        raise InputError(
            f"the architecture graph has a cycle: {' -> '.join(cycle[:8] + cycle[:1])}; "
            "--steps says how long a recurrent network runs"
        )
    check_attributes(graph)
    usual_order = default_order([node for node in listed_nodes(graph) if not graph.pred[node]])
    inputs, input_notes = match(
        "graph's inputs",
        usual_order,
        usual_order,
        names[: len(usual_order)],
        *labels_of(graph, usual_order),
    )
    graph, listed = in_step_order(graph, inputs, deadline)
    outputs, unused_notes = _outputs(graph, listed)
    ids = [graph.nodes[node].get("state_of", node) for node in outputs]
    outputs, output_notes = match(
        "graph's outputs", outputs, ids, names[len(inputs) :], *labels_of(graph, outputs)
    )

    place = {node: index for index, node in enumerate(dict.fromkeys([*inputs, *listed]))}
    order = []
    for node in nx.lexicographical_topological_sort(graph, key=place.__getitem__):
        deadline.spend(len(graph.succ[node]))
        order.append(node)
    used = {*inputs, *outputs}
    for node in reversed(order):
        if node in used:
            used.update(graph.pred[node])
    order = [node for node in order if node in used]
    number = {node: index for index, node in enumerate(order)}
    units = _unit_specs(graph, number, len(inputs), kind, deadline)
    architecture = Architecture.listed(len(inputs), units, map(number.__getitem__, outputs))
    if inputs != usual_order and not is_unrolled(graph):
        _check_sharing(architecture, [usual_order.index(node) for node in inputs])
    architecture = _with_activations(architecture, graph, order)
    notes = [*input_notes, *output_notes, *unused_notes, *_sharing_notes(architecture, order)]
    return Wiring(architecture, tuple(notes), copies_bits(graph))


def _outputs(graph: nx.DiGraph[Any], listed: Sequence[Hashable]) -> tuple[list[Any], list[str]]:
    """Return the output nodes in the graph's own order, and a note on units that serve none."""
    sinks = [node for node in listed if graph.pred[node] and not graph.succ[node]]
    marked = marked_outputs(graph, listed)
    if not marked:
        return default_order(sinks), []
    for node in marked:
        if not graph.pred[node]:
            raise InputError(f"node {quoted(node)} is marked as an output, but nothing feeds it")
    unused = set(sinks).difference(marked)
    if not unused:
        return marked, []
    first = quoted(next(node for node in sinks if node in unused))
    return marked, [f"units that reach no marked output, such as {first}, are left out"]


def _unit_specs(
    graph: nx.DiGraph[Any], number: dict[Any, int], inputs: int, kind: UnitKind, deadline: Deadline
) -> list[UnitSpec]:
    """Return the sources, kind and sharing of each unit among the numbered nodes."""
    units: list[UnitSpec] = []
    first_of: dict[str, int] = {}
    for node in list(number)[inputs:]:
        attributes = attributes_of(graph, node)
        sources = tuple(sorted(map(number.__getitem__, graph.predecessors(node))))
        deadline.spend(30 + len(sources))
        group, first = attributes.get("group"), number[node]
        if group is not None:
            first = first_of.setdefault(repr(group), first)
        try:
            node_kind = unit_kind(attributes, kind)
            units.append(UnitSpec(sources, node_kind, None if first == number[node] else first))
            model = units[first - inputs]
            if (model.kind, len(model.sources)) != (node_kind, len(sources)):
                raise InputError(f"its kind or fan-in differs within the group {quoted(group)}")
        except InputError as error:
            raise InputError(f"node {quoted(node)} of the architecture graph: {error}") from None
    return units


def _sharing_notes(architecture: Architecture, order: Sequence[Hashable]) -> list[str]:
    """Say which units share their weights. `order` lists the nodes by number."""
    groups = [group for group in architecture.weight_groups if group[1:]]
    shown = [
        " = ".join(quoted(order[node]) for node in group[:_SHOWN]) + " = ..." * bool(group[_SHOWN:])
        for group in groups[:_SHOWN]
    ]
    more = "; ..." if len(groups) > _SHOWN else ""
    return [f"units that share their weights: {'; '.join(shown)}{more}"] if groups else []


def _check_sharing(architecture: Architecture, usual_places: Sequence[int]) -> None:
    """Refuse an order of the columns under which shared weights would fall on other inputs."""

    def pairing(node: int) -> list[int]:
        sources = architecture.spec(node).sources
        places = [
            usual_places[source] if source < len(usual_places) else source for source in sources
        ]
        return sorted(range(len(places)), key=places.__getitem__)

    for first, *others in architecture.weight_groups:
        if any(pairing(other) != pairing(first) for other in others):
            raise InputError(
                "the graph shares weights source by source, but the columns are in another order "
                "than its inputs of the same names; put them in the graph's order"
            )


def _with_activations(
    architecture: Architecture, graph: nx.DiGraph[Any], order: Sequence[Hashable]
) -> Architecture:
    """Make the hidden units ReLU if the graph says so. `order` lists the nodes by number."""
    units = range(architecture.inputs, len(order))
    relus = {node for node in units if is_relu(graph, order[node])}
    if not relus:
        return architecture
    layered = as_layers(architecture)
    hidden = set(units).difference(architecture.output_nodes)
    if layered is None or relus != hidden:
        raise InputError(
            "a graph with ReLU units must be full layers, and every hidden unit a ReLU"
        )
    return replace(layered, has_relu=True)


def as_layers(architecture: Architecture) -> Architecture | None:
    """Return the same wiring as widths, or None unless it is full layers of one kind of unit."""
    if architecture.widths:
        return architecture
    readers: dict[UnitSpec, list[int]] = {}
    for node, unit in enumerate(architecture.units, architecture.inputs):
        readers.setdefault(unit, []).append(node)
    kind, layers = architecture.units[0].kind, [tuple(range(architecture.inputs))]
    while UnitSpec(layers[-1], kind) in readers:
        layers.append(tuple(readers.pop(UnitSpec(layers[-1], kind))))
    if readers or kind.gate or set(layers[-1]) != set(architecture.output_nodes):
        return None
    return Architecture.layered(map(len, layers), kind)
