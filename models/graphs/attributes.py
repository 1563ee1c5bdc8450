"""Reading the attributes of a user's graph: kinds of unit, activations and marked outputs."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import networkx as nx
import numpy as np

from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.python_values import is_integer
from threshcap.models.graphs.matching import default_order, simplified
from threshcap.models.units import UnitKind

__all__ = [
    "NAME_KEYS",
    "attributes_of",
    "check_attributes",
    "is_relu",
    "labels_of",
    "listed_nodes",
    "marked_outputs",
    "unit_kind",
]

NAME_KEYS = ("name", "label")
_THRESHOLD = ("", "threshold", "step", "heaviside")
_READ = (*UnitKind.FIELDS, "activation", "group", "output")
_SYNONYMS = {
    **{simplified(key): key for key in _READ},
    **dict.fromkeys(("act", "activationfn", "activationfunction", "nonlinearity"), "activation"),
    **dict.fromkeys(("isoutput", "outputs"), "output"),
    **dict.fromkeys(("shared", "shares"), "group"),
    "usebias": "has_bias",
}


def attributes_of(graph: nx.DiGraph[Any], node: Hashable) -> Mapping[str, Any]:
    """Return a node's attributes, with the defaults that a GraphML file declares.

    igraph and R write every number as a float, and an attribute that a node lacks as NaN or "".
    """
    given = {**graph.graph.get("node_default", {}), **graph.nodes[node]}
    for key in given.keys() & _READ:
        value = given[key]
        if str(value).lower() in ("", "nan"):
            del given[key]
        elif isinstance(value, float) and value.is_integer():
            given[key] = int(value)
    if is_integer(given.get("has_bias")) and given["has_bias"] in (0, 1):
        given["has_bias"] = bool(given["has_bias"])
    return given


def labels_of(graph: nx.DiGraph[Any], nodes: Sequence[Hashable]) -> list[list[str]]:
    """Return the nodes' names under each attribute in which drawing tools keep them."""
    return [
        [str(graph.nodes[node].get(key, "")).strip() for node in nodes]
        for key in NAME_KEYS
        if any(key in graph.nodes[node] for node in nodes)
    ]


def listed_nodes(graph: nx.DiGraph[Any]) -> list[Any]:
    """Return the nodes in the graph's order, or by `node` if they are those of a saved network."""
    numbers = dict(graph.nodes(data="node"))
    if all(map(is_integer, numbers.values())):
        return sorted(graph, key=numbers.__getitem__)
    return list(graph)


def unit_kind(attributes: Mapping[str, Any], default: UnitKind) -> UnitKind:
    """Return a node's kind of unit.

    In a saved network `weights` and `bias` hold numbers, which are ignored. Where they hold what
    the options of those names take, ignoring them would answer another question.
    """
    weights, bias = attributes.get("weights"), attributes.get("bias")
    if isinstance(weights, str) and re.fullmatch(r"sign|ternary|nonnegative|.+\.\..+", weights):
        raise InputError(f"the attribute for {quoted(weights)} is `restriction`, not `weights`")
    if str(bias).lower() == "false":
        raise InputError("the attribute that removes the bias is `has_bias`, not `bias`")
    return default.updated(attributes)


def is_relu(graph: nx.DiGraph[Any], node: Hashable) -> bool:
    """Whether a unit's `activation` is ReLU. Any other but the threshold is refused."""
    given = attributes_of(graph, node).get("activation", graph.graph.get("activation"))
    name = "" if given is None else str(given).strip().lower()
    if name != "relu" and name not in _THRESHOLD:
        raise InputError(
            f"node {quoted(node)} of the architecture graph: the activation is threshold or relu, "
            f"not {quoted(given)}"
        )
    return name == "relu"


def check_attributes(graph: nx.DiGraph[Any]) -> None:
    """Refuse an attribute that seems meant as one that is read, or that may only look like one."""
    keys = {key for _, attributes in graph.nodes(data=True) for key in attributes}
    for key in sorted(map(str, keys.union(graph.graph.get("node_default", {})))):
        if (meant := _SYNONYMS.get(simplified(key), key)) != key:
            raise InputError(
                f"the graph's attribute {quoted(key)} may stand for `{meant}`; rename it to that, "
                "or delete it"
            )
    for key in sorted(UnitKind.FIELDS & graph.graph.keys()):
        raise InputError(
            f"`{key}` is set on the graph as a whole; set it on the nodes, or delete it"
        )
    if "degree" in keys:
        degrees = {node: attributes_of(graph, node).get("degree") for node in graph}
        # Linear inputs under a quadratic unit count their neighbours only by chance.
        is_usual = all(degrees[node] in ((1, 2) if graph.pred[node] else (1,)) for node in graph)
        counts = (dict(graph.degree), dict(graph.in_degree), dict(graph.out_degree))
        if degrees in counts and not is_usual:
            raise InputError(
                "each node's `degree` is its number of neighbours, but would be read as the degree "
                "of its polynomial; delete it, or for polynomials set it on the units alone"
            )
    if "group" in keys and not any("state_of" in each for each in graph.nodes.values()):
        _check_groups(graph)


def _check_groups(graph: nx.DiGraph[Any]) -> None:
    """Refuse groups that only colour a drawing: they hold inputs, or are just its full layers."""
    members = defaultdict[str, list[Hashable]](list)
    for node in graph:
        if (group := attributes_of(graph, node).get("group")) is not None:
            members[repr(group)].append(node)
    has_inputs = any(not graph.pred[node] for nodes in members.values() for node in nodes)
    is_shared = any(sum(bool(graph.pred[node]) for node in nodes) > 1 for nodes in members.values())
    layers = list(map(frozenset, nx.topological_generations(graph)))
    are_layers = set(map(frozenset, members.values())) <= set(layers) and all(
        graph.pred[node].keys() == below for below, layer in pairwise(layers) for node in layer
    )
    is_saved = all("node" in attributes for attributes in graph.nodes.values())
    if is_shared and not is_saved and (has_inputs or are_layers):
        raise InputError(
            "`group` may only colour the nodes, but would make units share their weights; delete "
            "it, or for sharing set it just on units, with different sources"
        )


def marked_outputs(graph: nx.DiGraph[Any], listed: Sequence[Hashable]) -> list[Any]:
    """Return the nodes whose `output` is true, or in their order if it numbers the outputs."""
    given = ((node, attributes_of(graph, node).get("output")) for node in listed)
    marks = {node: _mark(node, value) for node, value in given if str(value) not in ("None", "")}
    numbers = {node: mark for node, mark in marks.items() if type(mark) is int}
    values = sorted(numbers.values())
    are_distinct = len(set(values)) == len(values)
    if numbers and are_distinct and not any(mark is True for mark in marks.values()):
        order = sorted(numbers, key=numbers.__getitem__)
        first = order[0]
        if values == [0, 1] and graph.succ[first] and "node" not in graph.nodes[first]:
            raise InputError(
                f"`output` of node {quoted(first)} is 0, which may mean the first output or none; "
                "write true or false, or number the outputs from 1"
            )
        return order
    if not set(values) <= {0, 1}:
        raise InputError("`output` must be true or false, or give each output its own number")
    return default_order([node for node, mark in marks.items() if mark])


def _mark(node: Hashable, value: object) -> bool | int:
    text = str(value).strip().lower()
    if isinstance(value, bool | np.bool_) or text in ("true", "false"):
        return text == "true"
    if not re.fullmatch(r"[0-9]{1,9}", text):
        raise InputError(
            f"node {quoted(node)} of the architecture graph: `output` is true, false or the "
            f"output's number, not {quoted(value)}"
        )
    return int(text)
