"""Reading the attributes of a user's graph: kinds of unit, activations and marked outputs."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import networkx as nx
import numpy as np

from threshcap.models.base.errors import InputError, caution, quoted
from threshcap.models.base.python_values import is_integer
from threshcap.models.formats.pacing import spend
from threshcap.models.graphs.matching import default_order, simplified
from threshcap.models.units import UnitKind

__all__ = [
    "attribute_notes",
    "attributes_of",
    "is_relu",
    "listed_nodes",
    "marked_outputs",
    "unit_kind",
]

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
    """Return a node's attributes, with the defaults that a GraphML file declares."""
    spend(10)
    return {**graph.graph.get("node_default", {}), **graph.nodes[node]}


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


def attribute_notes(graph: nx.DiGraph[Any]) -> list[str]:
    """Warn of each attribute that is ignored, but seems meant as one that is read."""
    keys = {key for _, attributes in graph.nodes(data=True) for key in attributes}
    notes = [
        caution(f"the graph's attribute {quoted(key)} is ignored; `{meant}` would be read")
        for key in sorted(map(str, keys.union(graph.graph.get("node_default", {}))))
        if (meant := _SYNONYMS.get(simplified(key), key)) != key
    ]
    return notes + [
        caution(f"`{key}` is ignored on the graph as a whole; set it on the nodes")
        for key in sorted(UnitKind.FIELDS)
        if key in graph.graph
    ]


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
            doubt = (
                f"`output` of node {quoted(first)} is 0, which may mean the first output or none"
            )
            advice = "write true or false, or number the outputs from 1"
            if len(marks) == len(graph):
                raise InputError(f"{doubt}; {advice}")
            caution(f"{doubt}; it is read as the first; to be clear, {advice}")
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
