"""Networks in files. A new format for writing is one more entry in `NETWORK_FORMATS`."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from threshcap.models.base.atomic_files import write_file
from threshcap.models.base.errors import InputError, file_name, plural
from threshcap.models.formats.networks.graph_files import dot_text, graphml_bytes
from threshcap.models.formats.networks.json_file import (
    MAX_BYTES,
    network_from_json,
    network_text,
    parse_json,
)
from threshcap.models.formats.networks.onnx_export import onnx_bytes
from threshcap.models.formats.networks.verilog import verilog_text
from threshcap.models.formats.text_files import content_of
from threshcap.models.network import Network
from threshcap.models.points import PointSet

__all__ = ["NETWORK_FORMATS", "read_network", "write_network"]

_NAMES = ("input_names", "output_names")


def _json_text(network: Network) -> str:
    names = {key: getattr(network, key) for key in _NAMES if getattr(network, key)}
    return json.dumps(json.loads(network_text(network)) | names) + "\n"


# A writer also gets the points that the network was made for, if they are known.
NETWORK_FORMATS: dict[str, Callable[[Network, PointSet | None], str | bytes]] = {
    ".json": lambda network, _: _json_text(network),
    ".graphml": lambda network, _: graphml_bytes(network),
    ".dot": lambda network, _: dot_text(network),
    ".onnx": onnx_bytes,
    ".v": verilog_text,
}


def write_network(
    network: Network, path: str | os.PathLike[str], points: PointSet | None = None
) -> None:
    render = NETWORK_FORMATS.get(Path(path).suffix.lower())
    if render is None:
        endings = ", ".join(NETWORK_FORMATS)
        raise InputError(f"{file_name(path)}: the name must end in one of {endings}")
    try:
        content = render(_named(network, vars(network)), points)
    except InputError as error:
        raise InputError(f"{file_name(path)} was not written: {error}") from None
    write_file(path, content)


def read_network(source: Any) -> Network:
    if isinstance(source, Mapping):
        return _from_document(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"expected a path or a network's JSON, not a {type(source).__name__}")
    with content_of(source, MAX_BYTES) as content:
        return _from_document(parse_json(content))


def _from_document(document: Any) -> Network:
    if not isinstance(document, Mapping):
        return network_from_json(document)
    nameless = {key: value for key, value in document.items() if key not in _NAMES}
    return _named(network_from_json(nameless), document)


def _named(network: Network, fields: Mapping[str, Any]) -> Network:
    """With the names among `fields`, once they are checked."""
    sizes = network.architecture.inputs, len(network.architecture.output_nodes)
    inputs, outputs = given = [fields.get(key, ()) for key in _NAMES]
    for key, names, size in zip(_NAMES, given, sizes, strict=True):
        is_text = isinstance(names, list | tuple) and all(isinstance(n, str) for n in names)
        if not is_text or len(names) not in (0, size):
            raise InputError(f'"{key}" must be a list of {plural(size, "string")}')
    return replace(network, input_names=tuple(inputs), output_names=tuple(outputs))
