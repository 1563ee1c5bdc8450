"""threshcap compare"""

from typing import Annotated

import typer

import threshcap
from threshcap.cli.options import Json, Plot, Reply

__all__ = ["compare"]


def compare(
    architectures: Annotated[
        list[str], typer.Argument(metavar="A B ...", help="Widths, inputs first.")
    ],
    export: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write the table: .csv, .md or .tex.")
    ] = None,
    plot: Plot = None,
    as_json: Json = False,
) -> Reply:
    """Set architectures side by side.

    \b
    Examples:
      threshcap compare 784-256-10 784-128-128-128-10 --plot capacities.png
      threshcap compare 100-25-100 100-400-100 --export autoencoders.tex
    """
    return Reply(threshcap.compare(*architectures, export=export, plot=plot), as_json)
