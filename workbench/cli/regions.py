"""threshcap regions"""

from typing import Annotated

import typer

import threshcap
from threshcap.cli.options import (
    Checkpoint,
    Estimate,
    Header,
    Jobs,
    Json,
    Part,
    Reply,
    Scheduler,
    TimeLimit,
)

__all__ = ["regions"]


def regions(
    normals: Annotated[str, typer.Argument(metavar="NORMALS", help="A table: a hyperplane a row.")],
    affine: Annotated[
        bool, typer.Option("--affine", help="The last column is the offset.")
    ] = False,
    header: Header = None,
    time_limit: TimeLimit = None,
    jobs: Jobs = None,
    checkpoint: Checkpoint = None,
    part: Part = None,
    scheduler: Scheduler = None,
    estimate: Estimate = False,
    as_json: Json = False,
) -> Reply:
    """Count the regions that hyperplanes cut, exactly.

    \b
    Example:
      threshcap regions examples/lines.csv --affine
    """
    result = threshcap.regions(
        normals,
        affine=affine,
        header=header,
        time_limit=time_limit,
        jobs=jobs,
        checkpoint=checkpoint,
        part=part,
        scheduler=scheduler,
        estimate=estimate,
    )
    return Reply(result, as_json)
