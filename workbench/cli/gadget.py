"""threshcap gadget"""

from typing import Annotated, Literal, Unpack

import typer

import threshcap
from threshcap.api.shared.options import GadgetOptions
from threshcap.cli.options import Json, Reply

__all__ = ["gadget"]


def gadget(
    name: Annotated[str, typer.Argument(metavar="NAME", help="One of the gadgets above.")],
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="[ARGUMENT]...", help="What that gadget takes.")
    ] = None,
    on: Annotated[
        str | None,
        typer.Option(metavar="POINTS", help="lift: a point for each F. enrich-set: the set."),
    ] = None,
    recipe: Annotated[
        Literal["balanced", "general"] | None,
        typer.Option(help="enrich: the case of Theorem 9.1. Default: balanced if it applies."),
    ] = None,
    short_selector: Annotated[
        bool, typer.Option("--short-selector", help="stack: drop selector bits on the way up.")
    ] = False,
    seed: Annotated[int, typer.Option(metavar="N", help="For random functions and samples.")] = 0,
    check: Annotated[
        Literal["exhaustive", "sat", "sampling"] | None,
        typer.Option(help="How to check the promise. Default: the first that is feasible."),
    ] = None,
    as_json: Json = False,
    **options: Unpack[GadgetOptions],
) -> Reply:
    """Build one of the paper's constructions, and check it.

    \b
    Gadgets, where F is a Boolean function or a saved network:
      and, or, nand, nor [N]   a gate of N inputs
      not, identity [N]        negate or copy each of N inputs
      equal BITS               whether the inputs are these bits (4.1)
      clause F BITS            F, where further inputs are these bits (4.2, 4.3)
      exponential K            K bits to 2^K one-hot units (4.4)
      lift F...                one unit for functions that share weights (6.3)
      multiplex F...           selector value i picks the i-th function (8.3)
      enrich N M               an injective layer from N inputs to M units (9.1)
      enrich-set M --on S      search for such a layer on any set S (13.2)
      stack F... | A           modules that share one output (10.2, 10.4)
      strong-stack A           the network behind the stacked lower bound
      piecewise INTERVAL...    1 on these intervals of one real input (12.1)

    \b
    Examples:
      threshcap gadget multiplex 0xe8 0x80 0xfe --plot multiplex.svg
      threshcap gadget enrich 12 48 --export enrich.json
      threshcap gadget stack 4-3-3-3-3-3-3 --short-selector
      threshcap gadget piecewise "[0,1)" "{2}" "(3,inf)"
    """
    result = threshcap.gadget(
        name,
        *(arguments or ()),
        on=on,
        recipe=recipe,
        short_selector=short_selector,
        seed=seed,
        check=check,
        **options,
    )
    return Reply(result, as_json)
