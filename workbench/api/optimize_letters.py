"""`optimize` with letters: the optimum of the capacity formula over real widths."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from threshcap.api.extremum import MAX_VARIABLES, Seek, solved
from threshcap.api.extremum_result import ExtremumResult
from threshcap.api.prove_arguments import blaming
from threshcap.api.settings import Settings
from threshcap.models.base.errors import InputError, quoted
from threshcap.proofs.checker.inequality.syntax import parse_expression
from threshcap.proofs.optima.architectures import width_problem

__all__ = ["derived"]


def derived(
    amounts: Mapping[str, Any], depth: int | None, minimize: bool, options: Mapping[str, Any]
) -> ExtremumResult:
    """`amounts` has the budget, "inputs" and "outputs": each a number, a name, a symbol or None."""
    settings = Settings.of(options)
    symbols = {own.name: own for own in amounts.values() if hasattr(own, "free_symbols")}
    given = {option: getattr(own, "name", own) for option, own in amounts.items()}
    for option, name in given.items():
        if isinstance(name, str):
            with blaming(f"--{option} {quoted(name)}"):
                if parse_expression(name).head != "name":
                    raise InputError(f"--{option}: {quoted(name)} is not a letter")
    if depth is None:
        raise InputError("with a letter in place of a number, --depth must be given")
    free = depth - (given["inputs"] is not None) - (given["outputs"] is not None)
    if not free:
        raise InputError("--depth 2 with --inputs and --outputs leaves no width to choose")
    if free > MAX_VARIABLES:
        raise InputError(f"with letters, --depth is past the limit of {MAX_VARIABLES} free layers")
    expression, over, assume, scope = width_problem(
        given["nodes"] if "nodes" in given else given["connections"],
        depth,
        inputs=given["inputs"],
        outputs=given["outputs"],
        counts_nodes="nodes" in given,
        minimize=minimize,
    )
    seek: Seek = "minimum" if minimize else "maximum"
    result = solved(seek, expression, over, assume, settings, symbols)
    if not scope or not result.cases:
        return result
    note = f"this answer covers only {scope}; give numbers for more outputs than inputs"
    return replace(result, cases=tuple(own._only_if(scope) for own in result.cases), notes=(note,))
