"""Checking the arguments that several functions take."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.base.extras import import_extra
from threshcap.models.base.python_values import is_sequence
from threshcap.models.formats.networks.onnx_import import read_onnx_layers
from threshcap.models.units import PLAIN, UnitKind, UnitSpec

__all__ = [
    "Destination",
    "as_architecture",
    "as_layered",
    "check_choice",
    "check_distinct",
    "check_inputs",
    "output_path",
    "picture_path",
    "unit_kind",
]

Destination = str | os.PathLike[str] | None


def unit_kind(degree: int, weights: str, bias: bool) -> UnitKind:
    return PLAIN.updated({"degree": degree, "restriction": weights, "has_bias": bias})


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


def check_distinct(*destinations: tuple[str, Path | None]) -> None:
    """Each destination comes with its option."""
    option_of: dict[Path, str] = {}
    for option, path in destinations:
        if path is not None:
            if path.resolve() in option_of:
                raise InputError(f"--{option_of[path.resolve()]} and --{option} name the same file")
            option_of[path.resolve()] = option


def check_inputs(architecture: Architecture, dimension: int) -> None:
    if architecture.inputs != dimension:
        wanted, given = plural(architecture.inputs, "input"), plural(dimension, "coordinate")
        raise InputError(
            f"the architecture {architecture} has {wanted}, but each point has {given}"
        )


def output_path(
    option: str, destination: Destination, *sources: object, suffixes: Collection[str] = ()
) -> Path | None:
    """Refuse a destination before the work starts, not after it."""
    if destination is None:
        return None
    path = Path(destination)
    where = f"--{option} {os.fspath(destination)!r}"
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"{where}: the name must end in one of {', '.join(suffixes)}")
    if destination == "-" or (os.path.exists(path) and not os.path.isfile(path)):
        raise InputError(f"{where}: give the name of a regular file")
    folder = os.path.dirname(os.path.realpath(path))
    if not os.path.isdir(folder) or os.fspath(destination).endswith(os.sep):
        raise InputError(f"{where}: no such folder")
    if not os.access(folder, os.W_OK):
        raise InputError(f"{where}: the folder is not writable")
    for source in sources:
        is_file = isinstance(source, str | os.PathLike) and os.path.isfile(source)
        if is_file and os.path.isfile(path) and os.path.samefile(path, str(source)):
            raise InputError(f"{where} would overwrite the input")
    return path


def picture_path(plot: Destination, *sources: object) -> Path | None:
    path = output_path("plot", plot, *sources, suffixes=(".png", ".svg", ".pdf"))
    if path is not None:
        import_extra("matplotlib", "plot", "--plot")
    return path
