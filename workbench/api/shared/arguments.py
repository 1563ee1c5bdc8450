"""Checking the arguments that several functions take."""

import os
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.base.python_values import is_sequence
from threshcap.models.formats.networks.onnx_import import read_onnx_layers
from threshcap.models.graphs.matching import Wiring
from threshcap.models.units import PLAIN, UnitKind

__all__ = [
    "as_architecture",
    "check_choice",
    "check_inputs",
    "check_seed",
    "in_layers",
    "is_graph",
    "read_wiring",
]


def read_wiring(
    arch: Any, kind: UnitKind = PLAIN, names: Sequence[str] = (), steps: int | None = None
) -> Wiring:
    """Read an architecture from widths, a graph or a file. A graph is unrolled for `steps`.

    `names` are those of the data's inputs and outputs, which a graph's nodes may have too.
    """
    if is_graph(arch):
        from threshcap.models.formats.networks.graph_files import read_graphml
        from threshcap.models.graphs.convert import wiring_of
        from threshcap.models.graphs.unroll import unroll

        graph = read_graphml(arch) if _file_name(arch) else arch
        return wiring_of(graph if steps is None else unroll(graph, steps), kind, names)
    if steps is not None:
        raise InputError("--steps needs a graph as the architecture, such as a .graphml file")
    if isinstance(arch, Architecture):
        return Wiring(arch)
    if _file_name(arch).endswith(".onnx"):
        return Wiring(replace(read_onnx_layers(arch), kind=kind))
    if isinstance(arch, str):
        return Wiring(replace(Architecture.parse(arch), kind=kind))
    if is_sequence(arch):
        return Wiring(Architecture.layered(arch, kind))
    raise InputError(
        'an architecture is text such as "4-3-1", widths, a networkx DiGraph, '
        "or a .graphml or .onnx file"
    )


def is_graph(arch: Any) -> bool:
    return _file_name(arch).endswith(".graphml") or hasattr(arch, "is_directed")


def _file_name(arch: Any) -> str:
    return os.fspath(arch).lower() if isinstance(arch, str | os.PathLike) else ""


def as_architecture(arch: Any, kind: UnitKind = PLAIN) -> Architecture:
    """Read an architecture that has no data to match."""
    return read_wiring(arch, kind).architecture


def in_layers(architecture: Architecture) -> Architecture:
    """Return the architecture with widths if it is full layers of one kind, or else unchanged."""
    if architecture.widths:
        return architecture
    from threshcap.models.graphs.convert import as_layers

    return as_layers(architecture) or architecture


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


def check_seed(seed: object) -> int:
    if not isinstance(seed, Integral) or isinstance(seed, bool) or not 0 <= int(seed) < 2**64:
        raise InputError("--seed must be a whole number from 0 to 2^64 - 1")
    return int(seed)
