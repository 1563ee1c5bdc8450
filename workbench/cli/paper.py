"""threshcap paper"""

from typing import Annotated, Unpack

import typer

import threshcap
from threshcap.api.shared.options import PaperOptions
from threshcap.cli.options import Json, Reply

__all__ = ["paper"]


def paper(
    ids: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ID ...]", help="Statements to show in full. Default: a table of all."
        ),
    ] = None,
    as_json: Json = False,
    **options: Unpack[PaperOptions],
) -> Reply:
    """Check the statements of Baldi and Vershynin's paper.

    \b
    Examples:
      threshcap paper 11.3
      threshcap paper "2.5(3)" "App. a" --export checks.tex
    """
    return Reply(threshcap.paper(ids or [], **options), as_json)
