"""threshcap regions"""

from typing import Annotated, Unpack

import typer

import threshcap
from threshcap.api.shared.options import RegionsOptions
from threshcap.cli.options import Json, Reply

__all__ = ["regions"]


def regions(
    normals: Annotated[str, typer.Argument(metavar="NORMALS", help="A table: a hyperplane a row.")],
    affine: Annotated[
        bool, typer.Option("--affine", help="The last column is the offset.")
    ] = False,
    as_json: Json = False,
    **options: Unpack[RegionsOptions],
) -> Reply:
    """Count the regions that hyperplanes cut, exactly.

    \b
    Example:
      threshcap regions examples/lines.csv --affine
    """
    result = threshcap.regions(normals, affine=affine, **options)
    return Reply(result, as_json)
