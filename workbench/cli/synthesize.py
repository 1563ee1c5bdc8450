"""threshcap synthesize"""

from typing import Annotated, Unpack

import typer

import threshcap
from threshcap.api.shared.options import SynthesizeOptions
from threshcap.cli.options import Json, Reply, Source

__all__ = ["synthesize"]


def synthesize(
    source: Source,
    depth: Annotated[
        int | None,
        typer.Option(metavar="D", help="The most gates on a path from an input to an output."),
    ] = None,
    as_json: Json = False,
    **options: Unpack[SynthesizeOptions],
) -> Reply:
    """Find the smallest circuit of threshold gates, with any wiring.

    \b
    Example:
      threshcap synthesize parity:4 --fan-in 3 --export parity.blif
    """
    result = threshcap.synthesize(source, depth=depth, **options)
    return Reply(result, as_json, options.get("cert"))
