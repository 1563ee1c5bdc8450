"""threshcap optimize"""

from typing import Annotated, Any, Unpack

import typer

import threshcap
from threshcap.api.shared.options import ProveOptions
from threshcap.cli.options import Json, Reply

__all__ = ["optimize"]


def optimize(
    nodes: Annotated[
        str | None, typer.Option(metavar="N", help="The budget of nodes, inputs included.")
    ] = None,
    connections: Annotated[
        str | None, typer.Option(metavar="W", help="The budget of connections.")
    ] = None,
    inputs: Annotated[str | None, typer.Option(metavar="N", help="Fix the first width.")] = None,
    outputs: Annotated[str | None, typer.Option(metavar="N", help="Fix the last width.")] = None,
    depth: Annotated[
        int | None, typer.Option(metavar="L", help="Fix the number of layers, inputs included.")
    ] = None,
    minimize: Annotated[
        bool, typer.Option("--minimize", help="Find the least value; spend the budget exactly.")
    ] = False,
    as_json: Json = False,
    **options: Unpack[ProveOptions],
) -> Reply:
    """Find the extremal architecture for a budget.

    \b
    Examples:
      threshcap optimize --nodes 1000
      threshcap optimize --nodes 2000 --inputs 784 --outputs 10
      threshcap optimize --connections 5000 --inputs 20 --depth 4 --minimize
      threshcap optimize --nodes N --inputs n --depth 4

    With letters in place of numbers, the optimum over real widths is derived and certified.
    """
    result = threshcap.optimize(
        nodes=_amount(nodes),
        connections=_amount(connections),
        inputs=_amount(inputs),
        outputs=_amount(outputs),
        depth=depth,
        minimize=minimize,
        **options,
    )
    return Reply(result, as_json, options.get("cert"))


def _amount(text: str | None) -> Any:
    """A number if the text is one. `optimize` judges the rest."""
    try:
        return None if text is None else int(text)
    except ValueError:
        return text
