"""threshcap optimize"""

from typing import Annotated, Unpack

import typer

import threshcap
from threshcap.api.shared.options import TimeOption
from threshcap.cli.options import Json, Reply

__all__ = ["optimize"]


def optimize(
    nodes: Annotated[
        int | None, typer.Option(metavar="N", help="The budget of nodes, inputs included.")
    ] = None,
    connections: Annotated[
        int | None, typer.Option(metavar="W", help="The budget of connections.")
    ] = None,
    inputs: Annotated[int | None, typer.Option(metavar="N", help="Fix the first width.")] = None,
    outputs: Annotated[int | None, typer.Option(metavar="N", help="Fix the last width.")] = None,
    depth: Annotated[
        int | None, typer.Option(metavar="L", help="Fix the number of layers, inputs included.")
    ] = None,
    minimize: Annotated[
        bool, typer.Option("--minimize", help="Find the least value; spend the budget exactly.")
    ] = False,
    as_json: Json = False,
    **options: Unpack[TimeOption],
) -> Reply:
    """Find the extremal architecture for a budget.

    \b
    Examples:
      threshcap optimize --nodes 1000
      threshcap optimize --nodes 2000 --inputs 784 --outputs 10
      threshcap optimize --connections 5000 --inputs 20 --depth 4 --minimize
    """
    result = threshcap.optimize(
        nodes=nodes,
        connections=connections,
        inputs=inputs,
        outputs=outputs,
        depth=depth,
        minimize=minimize,
        **options,
    )
    return Reply(result, as_json)
