"""threshcap bounds"""

from typing import Annotated, Unpack

import typer

import threshcap
from threshcap.api.shared.options import BoundsOptions
from threshcap.cli.options import Json, On, Reply

__all__ = ["bounds"]


def bounds(
    arch: Annotated[
        str | None, typer.Argument(metavar="[A]", help="Widths or a graph. Default: one neuron.")
    ] = None,
    on: On = None,
    as_json: Json = False,
    **options: Unpack[BoundsOptions],
) -> Reply:
    """Enclose the capacity in a proved interval.

    \b
    Examples:
      threshcap bounds 784-256-10
      threshcap bounds 64-128-128-1 --cert bounds.jsonl
      threshcap bounds 784-256-10 --weights ternary --skip
      threshcap bounds 64-16-1 --degree 2
      threshcap bounds 3-10-1 --on examples/loans.csv --label approved
    """
    result = threshcap.bounds(arch, on=on, **options)
    return Reply(result, as_json)
