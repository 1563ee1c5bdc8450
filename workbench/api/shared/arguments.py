"""Checking the arguments that several functions take."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.base.python_values import is_sequence
from threshcap.models.formats.networks.onnx_import import read_onnx_layers
from threshcap.models.units import PLAIN, UnitKind, UnitSpec

__all__ = ["as_architecture", "as_layered", "check_choice", "check_inputs"]


def as_architecture(arch: Any, kind: UnitKind = PLAIN, names: Sequence[str] = ()) -> Architecture:
    """`names` are those of the data's inputs and outputs, which a graph's nodes may have too."""
    name = os.fspath(arch).lower() if isinstance(arch, str | os.PathLike) else ""
    if name.endswith(".graphml") or hasattr(arch, "is_directed"):
        from threshcap.models.formats.networks.graph_files import read_graphml
        from threshcap.models.graphs.convert import architecture_of

        graph = read_graphml(arch) if name else arch
        return _with_activations(architecture_of(graph, kind, names), graph)
    if isinstance(arch, Architecture):
        return arch
    if name.endswith(".onnx"):
        return replace(read_onnx_layers(arch), kind=kind)
    if isinstance(arch, str):
        return replace(Architecture.parse(arch), kind=kind)
    if is_sequence(arch):
        return Architecture.layered(arch, kind)
    raise InputError(
        'an architecture is text such as "4-3-1", widths, a networkx DiGraph, '
        "or a .graphml or .onnx file"
    )


def _with_activations(architecture: Architecture, graph: Any) -> Architecture:
    """An exported ReLU network must not come back as one of threshold units."""
    relus = {node for node, own in graph.nodes(data="activation") if own == "relu"}
    if not relus:
        return architecture
    hidden = {node for node in graph if graph.in_degree(node) and graph.out_degree(node)}
    layered = _peeled(architecture)
    if relus != hidden or len(layered.layer_widths) != 2:
        raise InputError("the ReLU units of a graph must be all of its one hidden layer")
    return replace(layered, has_relu=True)


def as_layered(arch: Any, kind: UnitKind = PLAIN) -> Architecture:
    """A graph will do if it is full layers of one kind."""
    architecture = as_architecture(arch, kind)
    if architecture.has_relu:
        raise InputError("only realize supports ReLU units")
    return _peeled(architecture)


def _peeled(architecture: Architecture) -> Architecture:
    if architecture.widths:
        return architecture
    readers: dict[UnitSpec, list[int]] = {}
    for node, unit in enumerate(architecture.units, architecture.inputs):
        readers.setdefault(unit, []).append(node)
    kind, layers = architecture.units[0].kind, [tuple(range(architecture.inputs))]
    while UnitSpec(layers[-1], kind) in readers:
        layers.append(tuple(readers.pop(UnitSpec(layers[-1], kind))))
    if readers:
        raise InputError("this needs fully connected layers of one kind of unit; the graph is not")
    return Architecture.layered(map(len, layers), kind)


def check_choice(option: str, value: object, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        listed = f"{', '.join(choices[:-1])} or {choices[-1]}"
        raise InputError(f"--{option} {quoted(value)}: choose {listed}")


def check_inputs(architecture: Architecture, dimension: int) -> None:
    if architecture.inputs != dimension:
        wanted, given = plural(architecture.inputs, "input"), plural(dimension, "coordinate")
        raise InputError(
            f"the architecture {architecture} has {wanted}, but each point has {given}"
        )
