"""threshcap verify"""

from typing import Annotated, Unpack

import typer

import threshcap
from threshcap.api.shared.options import VerifyOptions
from threshcap.cli.options import Json, Reply

__all__ = ["verify"]


def verify(
    cert: Annotated[
        str, typer.Argument(metavar="CERT", help="A file that --cert wrote, or a network.")
    ],
    against: Annotated[
        str | None, typer.Option(metavar="INPUT", help="The input that it must be about.")
    ] = None,
    as_json: Json = False,
    **options: Unpack[VerifyOptions],
) -> Reply:
    """Check a certificate, with no solver.

    \b
    Examples:
      threshcap verify network.json --against table.csv
      threshcap verify parity.jsonl --against parity:4
    """
    result = threshcap.verify(cert, against=against, **options)
    return Reply(result, as_json)
