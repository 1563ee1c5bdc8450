"""Which claims `library/Statement.lean` can state. Whatever is not listed here is refused."""

from collections.abc import Mapping
from math import comb
from typing import Any, NoReturn

from threshcap.models.base.errors import InputError
from threshcap.proofs.checker.question import PLAIN

__all__ = ["refuse", "require_covered"]

MAX_CUBE_INPUTS = 16
MAX_COORDINATES = 100_000
MAX_DIMENSION = 5000

_MAX_BRANCHES = 1_000_000
_MAX_PAIRED_FUNCTIONS = 4000
_MAX_PAIRED_POINTS = 20

_QUESTION = {"kind", "architecture", "unit", "points"}
_FIELDS = {
    "realizability": {*_QUESTION, "labels", "verdict", "outputs"},
    "width": {*_QUESTION, "labels", "verdict", "width"},
    "count": {*_QUESTION, "count"},
}


def refuse(what: str) -> NoReturn:
    raise InputError(f"--export .lean does not cover {what}")


def require_covered(claim: Mapping[str, Any]) -> None:
    """Refuse a claim that the statement would misstate. The claim needs no answer yet."""
    if claim["kind"] not in _FIELDS:
        refuse(f"the kind {claim['kind']}")
    for field in sorted(claim.keys() - _FIELDS[claim["kind"]]):
        refuse(f"{field}: {claim[field]}")
    for field, value in claim.get("unit", PLAIN).items():
        if value != PLAIN.get(field):
            refuse(f"{field}: {value}")
    if type(claim["architecture"]) is not list:
        refuse("a wiring other than full layers of like units")
    inputs, *hidden, outputs = claim["architecture"]
    if len(hidden) > 1:
        refuse(f"{len(hidden)} hidden layers; the limit is one")
    if outputs > 1:
        refuse(f"{outputs} outputs; the limit is one")
    is_cube = type(claim["points"]) is dict
    size = 2**inputs if is_cube else len(claim["points"])
    if is_cube and inputs > MAX_CUBE_INPUTS:
        refuse(f"a table of {inputs} inputs; the limit is {MAX_CUBE_INPUTS}")
    if not is_cube and size * inputs > MAX_COORDINATES:
        refuse(f"{size * inputs:,} coordinates in all; the limit is {MAX_COORDINATES:,}")
    if inputs > MAX_DIMENSION:
        refuse(f"points of {inputs:,} coordinates; the limit is {MAX_DIMENSION:,}")
    if claim["kind"] == "count":
        _require_countable(hidden, inputs, size, is_cube)


def _require_countable(hidden: list[int], inputs: int, size: int, is_cube: bool) -> None:
    def regions(dimension: int) -> int:
        """Cover's bound on the functions of a neuron. One dimension more bounds its tree."""
        return 2 * sum(comb(size - 1, k) for k in range(min(size, dimension + 1)))

    if hidden not in ([], [2]):
        refuse(f"a count with a hidden layer of width {hidden[0]}; the width must be 2")
    if hidden and (size > _MAX_PAIRED_POINTS or regions(inputs) > _MAX_PAIRED_FUNCTIONS):
        refuse("so large a count for two hidden units; the limit is about that of 4-2-1")
    if (inputs > 5) if is_cube else (regions(inputs + 1) > _MAX_BRANCHES):
        refuse("so large a count for one neuron; the limit is about that of 5-1")
