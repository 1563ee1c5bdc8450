"""The files that `--cert`, `--export` and `--plot` ask of an answer. Writers load on demand."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from threshcap.api.options import Destination
from threshcap.api.results import Pictured, Result
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, file_name, import_extra, warn
from threshcap.models.network import Network
from threshcap.models.points import PointSet
from threshcap.text.tables import TABLE_FORMATS, TextTable

__all__ = ["Exports", "Files", "NothingToWrite", "warn_not_written"]

Exports = Literal[
    "table", "table or theorem", "document", "network", "network or theorem", "network or encoding"
]

_ENCODINGS = (".cnf", ".lrat", ".lp")
_THEOREM = ".lean"
_PICTURES = (".png", ".svg", ".pdf")


class NothingToWrite(UserWarning):
    """A file was asked for, but the answer has nothing to put in it, or nothing finished."""


@dataclass(frozen=True)
class Files:
    """Where to write. A method does nothing if its file was not asked for."""

    cert: Path | None
    export: Path | None
    plot: Path | None
    module: str | None
    deadline: Deadline

    @classmethod
    def checked(
        cls,
        inputs: Sequence[object],
        exports: Exports,
        deadline: Deadline,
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
            deadline,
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

    @property
    def theorem(self) -> Path | None:
        """`export`, if it asks for the answer as a Lean file."""
        return self.export if self.format == _THEOREM else None

    def write_network(
        self, result: Result, network: Network | None, points: PointSet | None
    ) -> None:
        if self.export is None or self.encoding or self.theorem:
            return
        from threshcap.models.formats.networks.by_suffix import write_network

        if network is None:
            warn_not_written(
                self.export, f"the verdict is {result.verdict}, so there is no network"
            )
        else:
            write_network(network, self.destination(self.export, result), points, self.module)

    def warn_no_certificate(self) -> None:
        """Say why a yes on a function that is too large to list leaves `cert` unwritten."""
        if self.cert:
            reason = "a yes on a function too large to list has no certificate"
            warn_not_written(self.cert, f"{reason}, but verify --against checks its --export .json")

    def write_table(self, result: Result, table: TextTable) -> None:
        if self.export:
            table.write(self.destination(self.export, result))

    def draw(self, result: Pictured) -> None:
        if self.plot is None:
            return
        if picture := result._picture():
            picture.write(self.destination(self.plot, result))
        else:
            warn_not_written(self.plot, result._why_no_picture())

    def destination(self, path: Path, result: Result) -> Path:
        """The path, or one beside it if an answer that was cut short would replace a file."""
        is_cut_short = result.reason is not None and self.deadline.reason() is not None
        if not is_cut_short or not path.exists():
            return path
        beside = path.with_stem(f"{path.stem}.unfinished")
        warn(
            NothingToWrite(f"{file_name(path)} is kept, and this answer is in {file_name(beside)}")
        )
        return beside


def warn_not_written(path: Path, reason: str) -> None:
    kept = "; the file of that name is an older one" if os.path.exists(path) else ""
    warn(NothingToWrite(f"{file_name(path)} was not written: {reason}{kept}"))


def _suffixes(exports: Exports) -> Collection[str]:
    theorem = [_THEOREM] * exports.endswith(("theorem", "encoding"))
    if exports.startswith("table"):
        return [*TABLE_FORMATS, *theorem]
    if exports == "document":
        return (".md", ".tex")
    from threshcap.models.formats.networks.by_suffix import NETWORK_FORMATS

    return [*NETWORK_FORMATS, *_ENCODINGS * exports.endswith("encoding"), *theorem]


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
