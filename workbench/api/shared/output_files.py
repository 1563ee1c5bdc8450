"""The files that `--cert`, `--export` and `--plot` ask of an answer. Writers load on demand."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self, TypeVar

from threshcap.api.shared.options import Destination
from threshcap.api.shared.pictured import Pictured, Scene
from threshcap.api.shared.results import NothingToWrite, Result
from threshcap.models.base.errors import InputError, file_name, warn
from threshcap.models.base.extras import import_extra
from threshcap.models.network import Network
from threshcap.models.points import PointSet
from threshcap.text.tables import TABLE_FORMATS

__all__ = ["Exports", "Files", "warn_not_written"]

Answer = TypeVar("Answer", bound=Pictured)
Exports = Literal["table", "document", "network", "network or encoding"]

_ENCODINGS = (".cnf", ".lrat", ".lp")
_PICTURES = (".png", ".svg", ".pdf")


@dataclass(frozen=True)
class Files:
    """Where to write. A method does nothing if its file was not asked for."""

    cert: Path | None
    export: Path | None
    plot: Path | None
    module: str | None = None

    @classmethod
    def checked(
        cls,
        inputs: Sequence[object],
        exports: Exports,
        cert: Destination = None,
        export: Destination = None,
        plot: Destination = None,
        module: str | None = None,
    ) -> Self:
        """Refuse, before the work starts, whatever the names alone show to be impossible."""
        files = cls(
            _output_path("cert", cert, inputs),
            _output_path("export", export, inputs, () if export is None else _suffixes(exports)),
            _output_path("plot", plot, inputs, _PICTURES),
            module,
        )
        if module is not None:
            from threshcap.models.formats.networks.by_suffix import check_module

            check_module(module, [files.export] if files.export else [])
        clauses = None
        if files.export and files.format == ".lrat":
            clauses = _output_path("export", files.export.with_suffix(".cnf"), inputs)
        if files.format == ".onnx":
            from threshcap.models.formats.networks.onnx_export import import_onnx

            import_onnx()
        if files.plot:
            import_extra("matplotlib", "plot", "--plot")
        _check_distinct(
            ("cert", files.cert),
            ("export", files.export),
            ("export", clauses),
            ("plot", files.plot),
        )
        return files

    @property
    def format(self) -> str:
        """The ending of `export`, in lower case."""
        return self.export.suffix.lower() if self.export else ""

    @property
    def encoding(self) -> Path | None:
        """`export`, if it asks for the question or its refutation rather than the network."""
        return self.export if self.format in _ENCODINGS else None

    def write_network(
        self, result: Result, network: Network | None, points: PointSet | None
    ) -> None:
        if self.export is None or self.encoding:
            return
        from threshcap.models.formats.networks.by_suffix import write_network

        if network is None:
            warn_not_written(self.export, _no_network(result))
        else:
            write_network(network, self.export, points, self.module)

    def draw(self, result: Answer, scene: Scene | None = None) -> Answer:
        """Return the result with the `scene` that its picture shows, and write that picture."""
        result = replace(result, _scene=scene)
        if self.plot is not None:
            if picture := result._picture():
                picture.write(self.plot)
            else:
                warn_not_written(self.plot, result._why_no_picture())
        return result


def warn_not_written(path: Path, reason: str) -> None:
    kept = "; the file of that name is an older one" if os.path.exists(path) else ""
    warn(NothingToWrite(f"{file_name(path)} was not written: {reason}{kept}"))


def _no_network(result: Result) -> str:
    return f"the verdict is {result.verdict}, so there is no network"


def _suffixes(exports: Exports) -> Collection[str]:
    if exports == "table":
        return TABLE_FORMATS
    if exports == "document":
        return (".md", ".tex")
    from threshcap.models.formats.networks.by_suffix import NETWORK_FORMATS

    return NETWORK_FORMATS if exports == "network" else [*NETWORK_FORMATS, *_ENCODINGS]


def _output_path(
    option: str, destination: Destination, inputs: Sequence[object], suffixes: Collection[str] = ()
) -> Path | None:
    if destination is None:
        return None
    if not isinstance(destination, str | os.PathLike):
        raise InputError(f"--{option} takes the name of a file, not a {type(destination).__name__}")
    path = Path(destination)
    where = f"--{option} {os.fspath(destination)!r}"
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"{where}: the name must end in one of {', '.join(suffixes)}")
    is_special = os.path.exists(path) and not os.path.isfile(path)
    if destination == "-" or "\0" in str(path) or is_special:
        raise InputError(f"{where}: give the name of a regular file")
    folder = os.path.dirname(os.path.realpath(path))
    if not os.path.isdir(folder) or os.fspath(destination).endswith(os.sep):
        raise InputError(f"{where}: no such folder")
    if not os.access(folder, os.W_OK):
        raise InputError(f"{where}: the folder is not writable")
    if any(_is_read_from(source, path) for source in inputs):
        raise InputError(f"{where} would overwrite the input")
    return path


def _is_read_from(source: object, path: Path) -> bool:
    """Whether the source names this file, or is "-" with standard input redirected from it."""
    if isinstance(source, str | os.PathLike):
        with suppress(OSError, ValueError):  # A literal, or a file that does not exist yet.
            return os.path.samestat(os.stat(0 if source == "-" else source), os.stat(path))
    return False


def _check_distinct(*destinations: tuple[str, Path | None]) -> None:
    """Refuse two options, each given with its path, that name one file."""
    option_of: dict[Path, str] = {}
    for option, path in destinations:
        if path is not None:
            if path.resolve() in option_of:
                raise InputError(f"--{option_of[path.resolve()]} and --{option} name the same file")
            option_of[path.resolve()] = option
