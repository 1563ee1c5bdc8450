"""Which claims `library/Statement.lean` can state. Whatever is not listed here is refused."""

from collections.abc import Mapping
from typing import Any, NoReturn

from threshcap.models.base.errors import InputError
from threshcap.proofs.checker.question import PLAIN

__all__ = ["refuse", "require_covered"]

MAX_COUNTED_POINTS = {1: 32, 2: 16}  # By the number of layers of units.
MAX_COORDINATES = 200_000

_QUESTION = {"kind", "architecture", "unit", "points"}
_FIELDS = {
    "realizability": {*_QUESTION, "labels", "verdict", "outputs"},
    "width": {*_QUESTION, "labels", "verdict", "width"},
    "count": {*_QUESTION, "count"},
}


def refuse(what: str) -> NoReturn:
    raise InputError(f"a .lean file cannot state a claim with {what}")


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
    size = 2**inputs if type(claim["points"]) is dict else len(claim["points"])
    if size * inputs > MAX_COORDINATES:
        refuse(
            f"{size:,} points of {inputs:,} coordinates; the limit is {MAX_COORDINATES:,} in all"
        )
    if claim["kind"] == "count":
        if hidden not in ([], [2]):
            refuse(f"a count for width {hidden[0]}; it counts one neuron, or two hidden units")
        if size > (most := MAX_COUNTED_POINTS[len(hidden) + 1]):
            refuse(f"a count of this shape on {size:,} points; the limit is {most}")
