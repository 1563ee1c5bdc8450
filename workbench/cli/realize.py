"""threshcap realize"""

from typing import Annotated, Literal, Unpack

import typer

import threshcap
from threshcap.api.shared.options import RealizeOptions
from threshcap.cli.options import Json, Reply, Source

__all__ = ["realize"]


def realize(
    source: Source,
    arch: Annotated[
        str | None,
        typer.Option(metavar="A", help="Widths, or a .graphml file. Default: a neuron per output."),
    ] = None,
    minimize: Annotated[
        Literal["weights", "errors"] | None,
        typer.Option(help="Find the least integer weights, or the fewest rows to give up."),
    ] = None,
    engine: Annotated[
        Literal["auto", "sat", "milp"],
        typer.Option(help="How to search hidden layers. milp says no only by way of sat."),
    ] = "auto",
    as_json: Json = False,
    **options: Unpack[RealizeOptions],
) -> Reply:
    """Find weights, or prove that there are none.

    \b
    Examples:
      threshcap realize 0xe8
      threshcap realize "[3; 2,1,1]"
      threshcap realize parity:4 --arch 4-3-1 --cert parity.jsonl
      threshcap realize "a ^ b" --arch 2-2-1 --export xor.v --plot xor.png
      threshcap realize examples/loans.csv --label approved --positive yes
    """
    result = threshcap.realize(source, arch=arch, minimize=minimize, engine=engine, **options)
    return Reply(result, as_json, options.get("cert"))
