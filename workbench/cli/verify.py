"""threshcap verify"""

from typing import Annotated

import typer

import threshcap
from threshcap.cli.options import Header, Json, Label, Negative, Output, Positive, Reply, TimeLimit

__all__ = ["verify"]


def verify(
    cert: Annotated[str, typer.Argument(metavar="CERT", help="A file that --cert wrote.")],
    against: Annotated[
        str | None, typer.Option(metavar="INPUT", help="The input that it must be about.")
    ] = None,
    output: Output = None,
    label: Label = None,
    positive: Positive = None,
    negative: Negative = None,
    header: Header = None,
    time_limit: TimeLimit = None,
    as_json: Json = False,
) -> Reply:
    """Check a certificate, with no solver.

    \b
    Example:
      threshcap verify parity.jsonl --against parity:4
    """
    result = threshcap.verify(
        cert,
        against=against,
        output=output,
        label=label or None,
        positive=positive,
        negative=negative,
        header=header,
        time_limit=time_limit,
    )
    return Reply(result, as_json)
