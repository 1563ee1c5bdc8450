"""Networks in files. A new format for writing is one more entry in `NETWORK_FORMATS`."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from threshcap.models.errors import InputError, file_name
from threshcap.models.files import write_file
from threshcap.models.formats.network_json import (
    MAX_BYTES,
    network_from_json,
    network_text,
    parse_json,
)
from threshcap.models.network import Network

__all__ = ["NETWORK_FORMATS", "read_network", "write_network"]

NETWORK_FORMATS: dict[str, Callable[[Network], str | bytes]] = {".json": network_text}


def write_network(network: Network, path: str | os.PathLike[str]) -> None:
    render = NETWORK_FORMATS.get(Path(path).suffix.lower())
    if render is None:
        endings = ", ".join(NETWORK_FORMATS)
        raise InputError(f"{file_name(path)}: the name must end in one of {endings}")
    write_file(path, render(network))


def read_network(source: Any) -> Network:
    if isinstance(source, Mapping):
        return network_from_json(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"expected a path or a network's JSON, not a {type(source).__name__}")
    is_piped = source == "-"
    name = "standard input" if is_piped else file_name(source)
    try:
        with open(0 if is_piped else source, "rb", closefd=not is_piped) as file:
            return network_from_json(parse_json(file.read(MAX_BYTES + 1)))
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
