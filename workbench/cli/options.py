"""What the commands share: their common options, and what they hand back."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, NamedTuple

import typer

from threshcap.api.shared.results import NothingToWrite, Result

__all__ = [
    "Bias",
    "Cert",
    "Checkpoint",
    "Degree",
    "Estimate",
    "Header",
    "Jobs",
    "Json",
    "Label",
    "LeftOut",
    "Negative",
    "NetworkExport",
    "On",
    "Output",
    "Part",
    "Plot",
    "Positive",
    "Reply",
    "Scheduler",
    "Shape",
    "Source",
    "TableExport",
    "TimeLimit",
    "Weights",
    "notes_shown",
]


class Reply(NamedTuple):
    """`cert` is a certificate that was asked for, and exists only if the result is certified."""

    result: Result
    as_json: bool
    cert: str | None = None


@contextmanager
def notes_shown() -> Iterator[None]:
    """Say plainly, on standard error, which files had nothing to hold."""
    with warnings.catch_warnings():
        warnings.simplefilter("always", NothingToWrite)
        warnings.showwarning = lambda message, *_, **__: print(message, file=sys.stderr)
        yield


Json = Annotated[bool, typer.Option("--json", help="Print the answer as JSON.")]
TimeLimit = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Answer unknown after this long.")
]
Output = Annotated[int | None, typer.Option(metavar="K", help="Take only output K, from 0.")]
Label = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COLUMN",
        help="A table's label column: a name, or a position from 1. Repeat it for several "
        "outputs. Default: the last.",
    ),
]
Positive = Annotated[str | None, typer.Option(metavar="VALUE", help="The class to call 1.")]
Negative = Annotated[
    str | None, typer.Option(metavar="VALUE", help="The class to call 0; others are left out.")
]
Header = Annotated[
    bool | None,
    typer.Option(
        "--header/--no-header",
        help="Whether a table's first line names its columns. Default: tell from its text.",
    ),
]
Source = Annotated[str, typer.Argument(metavar="INPUT", help="A file, -, or a literal.")]
Shape = Annotated[
    str | None, typer.Argument(metavar="[A]", help="Widths, inputs first. Default: one neuron.")
]
TableExport = Annotated[
    str | None, typer.Option(metavar="FILE", help="Write the table as .csv, .md or .tex.")
]
NetworkExport = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="Write the network as .json, .graphml, .dot, .onnx or .v."),
]
Plot = Annotated[
    str | None, typer.Option(metavar="FILE", help="Draw the answer as .png, .svg or .pdf.")
]
Degree = Annotated[int, typer.Option(metavar="D", help="Polynomial units of this degree.")]
Weights = Annotated[
    str, typer.Option(metavar="SET", help="real, nonnegative, sign, ternary, or integers LO..HI.")
]
Bias = Annotated[bool, typer.Option("--bias/--no-bias", help="Whether units have a bias.")]
On = Annotated[
    str | None, typer.Option(metavar="POINTS", help="A table of points. Default: the cube.")
]
LeftOut = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN", help="A column of POINTS to leave out.")
]
Jobs = Annotated[int | None, typer.Option(metavar="N", help="Threads. Default: one for each core.")]
Cert = Annotated[
    str | None, typer.Option(metavar="FILE", help="Write a certificate; .gz compresses it.")
]


Checkpoint = Annotated[
    str | None, typer.Option(metavar="DIR", help="Record finished shards here, and resume from it.")
]
Part = Annotated[
    str | None, typer.Option(metavar="I/K", help="Run only the I-th of K ranges of the shards.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run the shards on this dask scheduler.")
]
Estimate = Annotated[
    bool, typer.Option("--estimate", help="Only sample the work, and report its cost.")
]
