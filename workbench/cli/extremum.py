"""threshcap maximize and threshcap minimize"""

from typing import Annotated, Unpack

import typer

import threshcap
from threshcap.api.shared.options import ProveOptions
from threshcap.cli.options import Json, Reply

__all__ = ["maximize", "minimize"]

_Expression = Annotated[
    str, typer.Argument(metavar="EXPR", help="An expression, in the syntax of prove.")
]
_Over = Annotated[
    list[str],
    typer.Option(metavar="NAMES", help="The real variables. All other names are parameters."),
]
_Assume = Annotated[
    list[str] | None,
    typer.Option(metavar="TEXT", help="Comparisons, joined by commas. It can be repeated."),
]


def maximize(
    expression: _Expression,
    over: _Over,
    assume: _Assume = None,
    as_json: Json = False,
    **options: Unpack[ProveOptions],
) -> Reply:
    """Derive the maximum of an expression, in terms of its parameters.

    \b
    Examples:
      threshcap maximize "n^2*m" --over n,m --assume "n, m >= 0, n + m = N"
      threshcap maximize "x*(a - x)" --over x --assume "0 <= x <= 1" --cert top.jsonl

    The verdict is no if the expression is unbounded, or its supremum is not attained.
    """
    result = threshcap.maximize(expression, over=over, assume=assume, **options)
    return Reply(result, as_json, options.get("cert"))


def minimize(
    expression: _Expression,
    over: _Over,
    assume: _Assume = None,
    as_json: Json = False,
    **options: Unpack[ProveOptions],
) -> Reply:
    """Derive the minimum of an expression, in terms of its parameters.

    \b
    Examples:
      threshcap minimize "D/eta + eta*G*T" --over eta --assume "eta, D, G, T > 0"
      threshcap minimize "x*log(x)" --over x --assume "x > 0"

    The verdict is no if the expression is unbounded, or its infimum is not attained.
    """
    result = threshcap.minimize(expression, over=over, assume=assume, **options)
    return Reply(result, as_json, options.get("cert"))
