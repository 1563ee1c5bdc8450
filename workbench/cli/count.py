"""threshcap count"""

from typing import Annotated, Unpack

import typer

import threshcap
from threshcap.api.shared.options import CountOptions
from threshcap.cli.options import Json, On, Reply, Shape

__all__ = ["count"]


def count(
    arch: Shape = None,
    on: On = None,
    sample: Annotated[
        bool, typer.Option("--sample", help="Estimate the capacity instead, with a 95% interval.")
    ] = False,
    seed: Annotated[
        int | None, typer.Option(metavar="S", help="Fixes the sample. Default: 0.")
    ] = None,
    population: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="The labellings that a sample keeps. More are more precise."
        ),
    ] = None,
    as_json: Json = False,
    **options: Unpack[CountOptions],
) -> Reply:
    """Count the functions of an architecture, exactly.

    \b
    Examples:
      threshcap count 8-1
      threshcap count 4-2-2-1 --cert count.jsonl.gz
      threshcap count 3-1-1 --skip
      threshcap count 6-3-1 --sample
      threshcap count --on examples/loans.csv --label approved
    """
    result = threshcap.count(
        arch, on=on, sample=sample, seed=seed, population=population, **options
    )
    return Reply(result, as_json, options.get("cert"))
