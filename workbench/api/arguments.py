"""Checking the arguments that several functions take."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from threshcap.models.architecture import Architecture
from threshcap.models.errors import InputError, plural
from threshcap.models.formats.arrays import is_sequence
from threshcap.models.formats.onnx_layers import read_onnx_layers

__all__ = ["Destination", "as_architecture", "check_inputs", "output_path"]

Destination = str | os.PathLike[str] | None


def as_architecture(arch: Any) -> Architecture:
    if isinstance(arch, Architecture):
        return arch
    if isinstance(arch, str | os.PathLike) and os.fspath(arch).lower().endswith(".onnx"):
        return read_onnx_layers(arch)
    if isinstance(arch, str):
        return Architecture.parse(arch)
    if hasattr(arch, "is_directed"):
        return Architecture.from_graph(arch)
    if is_sequence(arch):
        return Architecture.layered(arch)
    raise InputError(
        'an architecture is text such as "4-3-1", widths, an .onnx file or a networkx DiGraph'
    )


def check_inputs(architecture: Architecture, dimension: int) -> None:
    if architecture.inputs != dimension:
        wanted, given = plural(architecture.inputs, "input"), plural(dimension, "coordinate")
        raise InputError(
            f"the architecture {architecture} has {wanted}, but each point has {given}"
        )


def output_path(
    option: str, destination: Destination, source: object = None, suffixes: Collection[str] = ()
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
    is_file = isinstance(source, str | os.PathLike) and os.path.isfile(source)
    if is_file and os.path.isfile(path) and os.path.samefile(path, str(source)):
        raise InputError(f"{where} would overwrite the input")
    return path
