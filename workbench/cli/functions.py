"""threshcap functions"""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Unpack

import typer

from threshcap.api.shared.options import FunctionsOptions
from threshcap.cli.options import On, Shape
from threshcap.models.base.errors import InputError
from threshcap.text.notation import row_labels, table_literal

__all__ = ["functions"]


def functions(
    arch: Shape = None,
    on: On = None,
    missing: Annotated[
        bool, typer.Option("--missing", help="List those that it cannot compute.")
    ] = False,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Stop after N functions.")] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a JSON list on each line.")
    ] = False,
    **options: Unpack[FunctionsOptions],
) -> Iterator[str]:
    """List the functions that an architecture computes.

    One to a line: a truth table for each output, or with --on its labels in row order.

    \b
    Examples:
      threshcap functions 3-2-1 --missing
      threshcap functions --on examples/lines.csv --limit 10
    """
    from threshcap.api.functions import functions_and_points
    from threshcap.api.shared.settings import Settings

    if limit is not None and not 0 <= limit < 2**63:
        raise InputError(f"--limit must be 0 or more, and below 2^63, not {limit}")
    found, points = functions_and_points(arch, on, missing, Settings.of(options))
    write, size = (table_literal, points.dimension) if on is None else (row_labels, len(points))
    rows = ([write(table, size) for table in function] for function in islice(found, limit))
    return map(json.dumps if as_json else " ".join, rows)
