"""threshcap paper"""

from typing import Annotated

import typer

import threshcap
from threshcap.cli.options import Json, Reply, TableExport, TimeLimit

__all__ = ["paper"]


def paper(
    ids: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ID ...]", help="Statements to show in full. Default: a table of all."
        ),
    ] = None,
    export: TableExport = None,
    time_limit: TimeLimit = None,
    as_json: Json = False,
) -> Reply:
    """Check the statements of Baldi and Vershynin's paper.

    \b
    Examples:
      threshcap paper 11.3
      threshcap paper "2.5(3)" "App. a" --export checks.tex
    """
    return Reply(threshcap.paper(ids or [], time_limit=time_limit, export=export), as_json)
