"""The arguments that several commands take, and what a command hands back.

Options that Python shares too are declared in `api/shared/options.py`.
"""

from typing import Annotated, NamedTuple

import typer

from threshcap.api.shared.results import Result

__all__ = ["Json", "On", "Reply", "Shape", "Source"]


class Reply(NamedTuple):
    """A command's result, whether to print it as JSON, and any path given to `--cert`."""

    result: Result
    as_json: bool
    cert: object = None


Json = Annotated[bool, typer.Option("--json", help="Print the answer as JSON.")]
Source = Annotated[str, typer.Argument(metavar="INPUT", help="A file, -, or a literal.")]
Shape = Annotated[
    str | None, typer.Argument(metavar="[A]", help="Widths, inputs first. Default: one neuron.")
]
On = Annotated[
    str | None, typer.Option(metavar="POINTS", help="A table of points. Default: the cube.")
]
