"""threshcap count"""

from typing import Annotated

import typer

import threshcap
from threshcap.cli.options import Header, Jobs, Json, LeftOut, On, Reply, TimeLimit

__all__ = ["count"]


def count(
    arch: Annotated[
        str | None, typer.Argument(metavar="[A]", help="Inputs and outputs. Default: one neuron.")
    ] = None,
    on: On = None,
    label: LeftOut = None,
    header: Header = None,
    time_limit: TimeLimit = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> Reply:
    """Count the functions of one layer, exactly.

    \b
    Examples:
      threshcap count 8-1
      threshcap count 5-3
      threshcap count --on points.csv
    """
    result = threshcap.count(
        arch, on=on, label=label or None, header=header, time_limit=time_limit, jobs=jobs
    )
    return Reply(result, as_json)
