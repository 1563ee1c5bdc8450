"""threshcap compare"""

from typing import Annotated, Unpack

import typer

import threshcap
from threshcap.api.shared.options import CompareOptions
from threshcap.cli.options import Json, Reply

__all__ = ["compare"]


def compare(
    architectures: Annotated[
        list[str], typer.Argument(metavar="A B ...", help="Widths, inputs first.")
    ],
    as_json: Json = False,
    **options: Unpack[CompareOptions],
) -> Reply:
    """Set architectures side by side.

    \b
    Examples:
      threshcap compare 784-256-10 784-128-128-128-10 --plot capacities.png
      threshcap compare 100-25-100 100-400-100 --export autoencoders.tex
    """
    return Reply(threshcap.compare(*architectures, **options), as_json)
