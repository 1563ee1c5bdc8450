"""threshcap census"""

import json
from collections.abc import Iterator
from typing import Annotated, Any, Unpack

import typer

import threshcap
from threshcap.api.shared.options import CensusOptions
from threshcap.cli.options import Json, Reply
from threshcap.text.notation import table_literal

__all__ = ["census"]


def census(
    inputs: Annotated[int, typer.Argument(metavar="N", help="The number of inputs, 1 to 5.")],
    listed: Annotated[
        bool, typer.Option("--list", help="Also give each class, with a network.")
    ] = False,
    as_json: Json = False,
    **options: Unpack[CensusOptions],
) -> Reply | Iterator[str]:
    """Sort all functions of N inputs by least width.

    \b
    Examples:
      threshcap census 4
      threshcap census 3 --list
    """
    result = threshcap.census(inputs, **options)
    if not listed or result.verdict == "unknown":
        return Reply(result, as_json)
    return _json_lines(result) if as_json else _text_lines(result)


def _text_lines(result: Any) -> Iterator[str]:
    yield f"{result}\n\nclass, functions, width, and each unit as [threshold; weights]"
    if result.hidden == "relu":
        yield "a hidden unit gives max(0, its weighted sum - threshold)"
    for table, functions, width, network in result.classes():
        units = (f"[{-u.bias}; {','.join(map(str, u.weights))}]" for u in network.units)
        yield f"{table_literal(table, result.inputs)}  {functions:4}  {width}  {' '.join(units)}"


def _json_lines(result: Any) -> Iterator[str]:
    """One JSON object, a class to a line, so that the long list is never held whole."""
    line = json.dumps(result.to_json() | {"list": []}).removesuffix("]}")
    for index, (table, functions, width, network) in enumerate(result.classes()):
        yield line + "," * (index > 0)
        entry = {"table": table_literal(table, result.inputs), "functions": str(functions)}
        line = json.dumps(entry | {"width": width, "network": network.to_json()})
    yield line + "]}"
