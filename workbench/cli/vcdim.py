"""threshcap vcdim"""

from typing import Annotated, Unpack

import typer

import threshcap
from threshcap.api.shared.options import VcdimOptions
from threshcap.cli.options import Json, On, Reply, Shape

__all__ = ["vcdim"]


def vcdim(
    arch: Shape = None,
    on: On = None,
    real: Annotated[
        bool, typer.Option("--real", help="Take the points from all of real space.")
    ] = False,
    growth: Annotated[
        bool, typer.Option("--growth", help="Also give the most labellings of 1, 2, ... points.")
    ] = False,
    as_json: Json = False,
    **options: Unpack[VcdimOptions],
) -> Reply:
    """Find the VC dimension, or a proved interval for it.

    --cert proves the lower end, and --export writes the shattered points.

    \b
    Examples:
      threshcap vcdim 3-2-1 --growth
      threshcap vcdim 2-2-1 --real --cert shattered.jsonl
      threshcap vcdim 784-256-1
    """
    result = threshcap.vcdim(arch, on=on, real=real, growth=growth, **options)
    # The lower end's certificate is written even though the whole answer is not certified.
    return Reply(
        result, as_json, None if result.lower_basis == "certified" else options.get("cert")
    )
