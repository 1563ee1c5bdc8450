"""Networks as GraphML and as Graphviz's DOT. Exact numbers are strings in both."""

import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any, cast
from xml.etree.ElementTree import ParseError

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.numbers import number_text
from threshcap.models.formats.files import PacedBytes, content_of
from threshcap.models.network import Network, distinct_names, node_names, unit_json, unit_terms
from threshcap.models.sum_ranges import is_relu
from threshcap.models.units import PLAIN

__all__ = ["dot_text", "graphml_bytes", "printable", "read_graphml"]

_DOT_CHUNK = 2000  # Graphviz cannot scan a string of over 16,384 bytes.


def printable(name: str) -> str:
    r"""Spell out the characters that XML cannot hold, and that no picture can show.

    >>> print(printable("a\x00 é"))
    a\x00 é
    """
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in name)


def _rule_text(network: Network, node: int) -> str:
    """Describe what a unit does with its weighted sum."""
    bias = network.units[node - network.architecture.inputs].bias
    if is_relu(network, node):
        return f"ReLU, bias {number_text(*bias.as_integer_ratio())}"
    return f"{'>' if _is_strict(network, node) else '≥'} {number_text(*(-bias).as_integer_ratio())}"


def _is_strict(network: Network, node: int) -> bool:
    return network.is_strict and node in network.architecture.output_nodes


def _higher_terms(network: Network, node: int, names: Sequence[str]) -> list[str]:
    """Return the terms of degree 2 and more as text, since no edge can carry them."""
    architecture = network.architecture
    terms = unit_terms(network.units[node - architecture.inputs], architecture.spec(node))
    return [
        ("+" if weight > 0 else "") + "·".join([number_text(weight), *(names[n] for n in nodes)])
        for weight, nodes in terms
        if len(nodes) > 1
    ]


def graphml_bytes(network: Network) -> bytes:
    import networkx as nx

    architecture, numbered = network.architecture, network.graph
    given = node_names(architecture, network.input_names, network.output_names)
    names = distinct_names(given, _xml_name)
    groups = {n: group[0] for group in architecture.weight_groups if group[1:] for n in group}
    outputs = {node: place for place, node in enumerate(architecture.output_nodes)}
    graph: nx.DiGraph[str] = nx.DiGraph()
    # Read as an architecture, a graph's outputs count in the order in which they are listed.
    for node in sorted(numbered, key=lambda node: outputs.get(node, -1)):
        fields = {"node": node, **{key: numbered.nodes[node][key] for key in ("layer", "part")}}
        if node >= architecture.inputs:
            fields |= _unit_fields(network, node)
        if node in groups:
            fields["group"] = names[groups[node]]
        if node in outputs:
            fields["output"] = outputs[node]
        graph.add_node(names[node], **{key: value for key, value in fields.items() if value != ""})
    for source, node, edge in numbered.edges(data=True):
        graph.add_edge(names[source], names[node], weight=number_text(edge["weight"]))
    file = io.BytesIO()
    nx.write_graphml_xml(graph, file, named_key_ids=True)
    return file.getvalue()


def _xml_name(name: str) -> str:
    def is_allowed(c: str) -> bool:
        return c in "\t\n\r" or " " <= c < "\ud800" or "\ue000" <= c < "\ufffe" or c > "\uffff"

    return "".join(c if is_allowed(c) else printable(c) for c in name)


def _unit_fields(network: Network, node: int) -> dict[str, Any]:
    """Return a unit's attributes. Default ones are left out, so that options can change them."""
    numbers = unit_json(network.units[node - network.architecture.inputs])
    kind = asdict(network.architecture.spec(node).kind)
    return {
        "activation": "relu" if is_relu(network, node) else "threshold",
        "weights": " ".join(numbers["weights"]),
        "bias": numbers["bias"],
        **({"is_strict": True} if _is_strict(network, node) else {}),
        **{key: value for key, value in kind.items() if value != getattr(PLAIN, key)},
    }


def dot_text(network: Network) -> str:
    return "\n  ".join(["digraph network {", "rankdir=LR;", *_statements(network)]) + "\n}\n"


def _statements(network: Network) -> Iterator[str]:
    architecture, graph = network.architecture, network.graph
    names = node_names(architecture, network.input_names, network.output_names)
    for node in range(architecture.inputs):
        yield f"n{node} [shape=box, label={_dot_string(names[node])}];"
    for node, spec in enumerate(architecture.units, architecture.inputs):
        lines = [names[node], *_higher_terms(network, node, names), _rule_text(network, node)]
        lines += [graph.nodes[node]["part"]] if graph.nodes[node]["part"] else []
        lines += [] if spec.shares is None else [f"weights of {names[spec.shares]}"]
        rings = 1 + (node in architecture.output_nodes)
        yield f"n{node} [peripheries={rings}, label={_dot_string(*lines)}];"
    for source, node, edge in graph.edges(data=True):
        weight = edge["weight"]
        style = "" if weight else ", style=dotted"
        yield f"n{source} -> n{node} [label={_dot_string(number_text(weight))}{style}];"


def _dot_string(*lines: str) -> str:
    """Quote lines as a label, escaping the backslashes and entities that Graphviz expands."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"})
    text = "\n".join(map(printable, lines))
    chunks = (text[k : k + _DOT_CHUNK] for k in range(0, len(text) or 1, _DOT_CHUNK))
    return " + ".join(f'"{chunk.translate(escapes)}"' for chunk in chunks)


def read_graphml(path: str | os.PathLike[str], deadline: Deadline) -> Any:
    """Read a GraphML file as a networkx graph."""
    import networkx as nx

    def node_name(name: object) -> str:
        deadline.spend(10)  # networkx calls this for each node, and for each end of an edge.
        return str(name)

    with content_of(path, deadline=deadline) as content:
        try:
            graph = nx.read_graphml(PacedBytes(content, deadline), node_type=cast(type, node_name))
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
