"""threshcap functions"""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Annotated

import typer

from threshcap.cli.options import Bias, Degree, Header, Jobs, LeftOut, On, Shape, TimeLimit, Weights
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
    degree: Degree = 1,
    weights: Weights = "real",
    bias: Bias = True,
    label: LeftOut = None,
    header: Header = None,
    time_limit: TimeLimit = None,
    jobs: Jobs = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a JSON list on each line.")
    ] = False,
) -> Iterator[str]:
    """List the functions that an architecture computes.

    One to a line: a truth table for each output, or with --on its labels in row order.

    \b
    Examples:
      threshcap functions 3-2-1 --missing
      threshcap functions --on examples/lines.csv --limit 10
    """
    from threshcap.api.functions import functions_and_points
    from threshcap.api.shared.arguments import unit_kind
    from threshcap.models.formats.read import Reading

    if limit is not None and not 0 <= limit < 2**63:
        raise InputError(f"--limit must be 0 or more, and below 2^63, not {limit}")
    kind, reading = unit_kind(degree, weights, bias), Reading(label or None, header=header)
    found, points = functions_and_points(
        arch, on, missing, kind, reading, time_limit, jobs, progress=True
    )
    write, size = (table_literal, points.dimension) if on is None else (row_labels, len(points))
    rows = ([write(table, size) for table in function] for function in islice(found, limit))
    return map(json.dumps if as_json else " ".join, rows)
