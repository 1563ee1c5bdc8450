"""threshcap storage"""

from typing import Annotated, Unpack

import typer

import threshcap
from threshcap.api.shared.options import StorageOptions
from threshcap.cli.options import Json, Reply

__all__ = ["storage"]


def storage(
    arch: Annotated[str, typer.Argument(metavar="A", help="Widths, or a .graphml file.")],
    points: Annotated[str, typer.Option(metavar="P,Q,...", help="The numbers of points.")],
    trials: Annotated[int, typer.Option(metavar="T", help="Random sets for each number.")] = 100,
    seed: Annotated[int, typer.Option(metavar="S", help="Fixes the points and the labels.")] = 0,
    trial_limit: Annotated[
        float, typer.Option(metavar="SECONDS", help="A question is unknown after this long.")
    ] = 10,
    as_json: Json = False,
    **options: Unpack[StorageOptions],
) -> Reply:
    """Find how often random labels on random points can be fitted.

    \b
    Examples:
      threshcap storage 10-1 --points 10,15,20,25,30 --plot cover.png
      threshcap storage 3-2-1 --points 8,12,16 --trials 20
    """
    result = threshcap.storage(
        arch, points=points, trials=trials, seed=seed, trial_limit=trial_limit, **options
    )
    return Reply(result, as_json)
