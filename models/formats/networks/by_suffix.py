"""Reading and writing networks in the format of a file's suffix.

A new format for writing is one more entry in `NETWORK_FORMATS`.
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from threshcap.models.base.atomic_files import write_file
from threshcap.models.base.errors import InputError, file_name, quoted, type_name
from threshcap.models.formats.files import content_of
from threshcap.models.formats.networks.graph_files import dot_text, graphml_bytes
from threshcap.models.formats.networks.hardware import blif_text, verilog_text
from threshcap.models.formats.networks.json_file import (
    MAX_BYTES,
    network_from_json,
    network_text,
    parse_json,
)
from threshcap.models.formats.networks.onnx_export import onnx_bytes
from threshcap.models.formats.networks.onnx_import import read_onnx_network
from threshcap.models.formats.networks.trained import fitted_network, is_fitted_model
from threshcap.models.network import Network
from threshcap.models.points import PointSet

__all__ = ["NETWORK_FORMATS", "check_module", "read_network", "write_network"]

_NAMES = ("input_names", "output_names", "categories", "classes")


def _json_text(network: Network) -> str:
    names = {key: getattr(network, key) for key in _NAMES if getattr(network, key)}
    return json.dumps(json.loads(network_text(network)) | names) + "\n"


# A writer also gets the points that the network was made for, if known, and a module's name.
NETWORK_FORMATS: dict[str, Callable[[Network, PointSet | None, str], str | bytes]] = {
    ".json": lambda network, *_: _json_text(network),
    ".graphml": lambda network, *_: graphml_bytes(network),
    ".dot": lambda network, *_: dot_text(network),
    ".onnx": lambda network, points, _: onnx_bytes(network, points),
    ".v": lambda network, *rest: verilog_text(network.without_ties(), *rest),
    ".blif": lambda network, *rest: blif_text(network.without_ties(), *rest),
}
MODULE_FORMATS = (".v", ".blif")


def write_network(
    network: Network,
    path: str | os.PathLike[str],
    points: PointSet | None = None,
    module: str | None = None,
) -> None:
    """Write a network in the format of the path's suffix. `points` are those it was made for."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected the path of a file to write, not {type_name(path)}")
    render = NETWORK_FORMATS.get(Path(path).suffix.lower())
    if render is None:
        endings = ", ".join(NETWORK_FORMATS)
        raise InputError(f"{file_name(path)}: the name must end in one of {endings}")
    check_module(module, [path])
    try:
        content = render(network, points, module or "network")
    except InputError as error:
        raise InputError(f"{file_name(path)} was not written: {error}") from None
    write_file(path, content)


def check_module(module: object, paths: Iterable[str | os.PathLike[str]]) -> None:
    """Refuse a module's name that is no identifier, or that none of these files would use."""
    if module is None:
        return
    if not isinstance(module, str) or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,199}", module):
        raise InputError(
            f"--module {quoted(module)}: use letters, digits and _, and no digit first"
        )
    if not any(Path(path).suffix.lower() in MODULE_FORMATS for path in paths):
        raise InputError("--module names what a .v or .blif file holds, and none is written")


def read_network(source: Any) -> Network:
    """Read a path, "-" for standard input, parsed JSON, or a fitted model of scikit-learn."""
    if isinstance(source, Network):
        return source
    if is_fitted_model(source):
        return fitted_network(source)
    if isinstance(source, Mapping):
        return _from_document(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"expected a path, a network's JSON or a fitted model, not {type_name(source)}"
        )
    if os.fspath(source).lower().endswith(".onnx"):
        return read_onnx_network(source)
    with content_of(source, MAX_BYTES) as content:
        return _from_document(parse_json(content))


def _from_document(document: Any) -> Network:
    if not isinstance(document, Mapping):
        return network_from_json(document)
    nameless = {key: value for key, value in document.items() if key not in _NAMES}
    network = network_from_json(nameless)
    if "network" not in document:
        return replace(network, **{key: document[key] for key in _NAMES if key in document})
    # An answer names the columns in its summary, and has other "classes".
    summary = document.get("input")
    if isinstance(summary, Mapping) and {"inputs", "outputs"} <= summary.keys():
        with suppress(InputError):  # The network may read just some of them.
            network = replace(
                network, input_names=summary["inputs"], output_names=summary["outputs"]
            )
    return replace(network, **{key: document[key] for key in _NAMES[:2] if key in document})
