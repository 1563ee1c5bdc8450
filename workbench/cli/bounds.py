"""threshcap bounds"""

from typing import Annotated

import typer

import threshcap
from threshcap.cli.options import Cert, Header, Json, LeftOut, On, Plot, Reply

__all__ = ["bounds"]


def bounds(
    arch: Annotated[
        str | None, typer.Argument(metavar="[A]", help="Widths, inputs first. Default: one neuron.")
    ] = None,
    degree: Annotated[
        int, typer.Option(metavar="D", help="Every unit thresholds a polynomial of degree D.")
    ] = 1,
    on: On = None,
    label: LeftOut = None,
    header: Header = None,
    time_limit: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Begin no further argument after this long."),
    ] = None,
    cert: Cert = None,
    export: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write the table of layers: .csv, .md, .tex.")
    ] = None,
    plot: Plot = None,
    as_json: Json = False,
) -> Reply:
    """Enclose the capacity in a proved interval.

    \b
    Examples:
      threshcap bounds 784-256-10
      threshcap bounds 64-128-128-1 --cert bounds.jsonl
      threshcap bounds 64-16-1 --degree 2
      threshcap bounds 3-10-1 --on examples/loans.csv --label approved
    """
    result = threshcap.bounds(
        arch,
        degree=degree,
        on=on,
        label=label or None,
        header=header,
        time_limit=time_limit,
        cert=cert,
        export=export,
        plot=plot,
    )
    return Reply(result, as_json)
