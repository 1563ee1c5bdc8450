"""threshcap realize"""

from typing import Annotated, Literal

import typer

import threshcap
from threshcap.cli.options import (
    Bias,
    Cert,
    Degree,
    Header,
    Json,
    Label,
    Negative,
    Output,
    Plot,
    Positive,
    Reply,
    Source,
    TimeLimit,
    Weights,
    notes_shown,
)

__all__ = ["realize"]


def realize(
    source: Source,
    arch: Annotated[
        str | None,
        typer.Option(metavar="A", help="Widths, or a .graphml file. Default: a neuron per output."),
    ] = None,
    degree: Degree = 1,
    weights: Weights = "real",
    bias: Bias = True,
    skip: Annotated[bool, typer.Option("--skip", help="Layers read all earlier layers.")] = False,
    hidden: Annotated[
        Literal["threshold", "relu"], typer.Option(help="The units of the hidden layer.")
    ] = "threshold",
    minimize: Annotated[
        Literal["weights", "errors"] | None,
        typer.Option(help="Find the least integer weights, or the fewest rows to give up."),
    ] = None,
    output: Output = None,
    label: Label = None,
    positive: Positive = None,
    negative: Negative = None,
    header: Header = None,
    engine: Annotated[
        Literal["auto", "sat", "milp"],
        typer.Option(help="How to search hidden layers. milp cannot refute."),
    ] = "auto",
    time_limit: TimeLimit = None,
    cert: Cert = None,
    export: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="Write the network (.json, .graphml, .dot, .onnx, .v), "
            "the question (.cnf, .lp) or its refutation (.lrat).",
        ),
    ] = None,
    plot: Plot = None,
    as_json: Json = False,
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
    with notes_shown():
        result = threshcap.realize(
            source,
            arch=arch,
            degree=degree,
            weights=weights,
            bias=bias,
            skip=skip,
            hidden=hidden,
            minimize=minimize,
            output=output,
            label=label or None,
            positive=positive,
            negative=negative,
            header=header,
            engine=engine,
            time_limit=time_limit,
            cert=cert,
            export=export,
            plot=plot,
        )
    return Reply(result, as_json, cert)
