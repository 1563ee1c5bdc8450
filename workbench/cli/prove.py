"""threshcap prove"""

from typing import Annotated, Unpack

import typer

import threshcap
from threshcap.api.shared.options import ProveOptions
from threshcap.cli.options import Json, Reply

__all__ = ["prove"]


def prove(
    claim: Annotated[
        str | None,
        typer.Argument(metavar="[CLAIM]", help="A comparison, or several joined by commas."),
    ] = None,
    assume: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Comparisons, joined by commas. It can be repeated."),
    ] = None,
    integer: Annotated[
        list[str] | None,
        typer.Option(metavar="NAMES", help="Variables that are integers. The others are real."),
    ] = None,
    file: Annotated[
        str | None,
        typer.Option(
            metavar="LEMMAS", help="Check a file with a line 'name: claim if assumptions' for each."
        ),
    ] = None,
    export: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Write the statements and proofs as .tex or .md."),
    ] = None,
    as_json: Json = False,
    **options: Unpack[ProveOptions],
) -> Reply:
    """Prove an inequality or an identity, or find a counterexample.

    \b
    Examples:
      threshcap prove "4*(n+m)^3 >= 27*n^2*m" --assume "n >= 0, m >= 0"
      threshcap prove "1 - x >= 2^(-2*x)" --assume "0 <= x <= 1/2"
      threshcap prove "2^n >= n + 1" --integer n --cert power.jsonl
      threshcap prove "sum(1/k, k, 1, n) <= 1 + log(n)" --assume "n >= 1"
      threshcap prove --file lemmas.txt --export lemmas.tex

    The functions are abs, min, max, floor, ceil, sqrt, exp, log (natural), log2, log10,
    factorial, binomial, pi() and sum(term, k, from, to). x[i] is an entry of a sequence.
    """
    result = threshcap.prove(
        claim, assume=assume, integer=integer, file=file, export=export, **options
    )
    return Reply(result, as_json, options.get("cert"))
