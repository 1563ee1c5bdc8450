"""Reading JSON values strictly: anything of the wrong type or range is a fault."""

import re
from collections.abc import Container, Mapping
from decimal import Decimal
from typing import Any

Record = Mapping[str, Any]

MAX_DIGITS = 200_000

_RATIONAL = re.compile(r"(-?[0-9]+)(?:/([1-9][0-9]*))?")


class Invalid(Exception):
    """The evidence does not prove the claim."""


class Unreadable(Exception):
    """No judgement: this is no certificate, is of a newer version, or is past a limit."""


def require(condition: object, fault: str) -> None:
    if not condition:
        raise Invalid(fault)


def within_limit(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise Unreadable(f"past the checker's limit of {limit:,} {what}")


def record(value: Any, what: str, known_keys: set[str]) -> Record:
    """An unknown key might change what is claimed, so it is never passed over."""
    require(type(value) is dict, f"{what} must be an object")
    require(value.keys() <= known_keys, f"{what} has an unknown field")
    checked: Record = value
    return checked


def array(value: Any, what: str, length: int | None = None) -> list[Any]:
    require(type(value) is list, f"{what} must be a list")
    require(length in (None, len(value)), f"{what} must have {length} entries")
    checked: list[Any] = value
    return checked


def integer(value: Any, what: str, allowed: Container[int] = range(2**63)) -> int:
    require(type(value) is int and value in allowed, f"{what} is missing or out of range")
    return int(value)


def integers(value: Any, what: str) -> list[int]:
    require(set(map(type, array(value, what))) <= {int}, f"{what} must be integers")
    return array(value, what)


def rational(text: Any) -> tuple[int, int]:
    """The numerator and denominator of a string "p" or "p/q"."""
    match = _RATIONAL.fullmatch(text) if type(text) is str else None
    if match is None:
        raise Invalid('exact numbers must be strings such as "-3" or "1/10"')
    top, bottom = match.groups("1")
    if len(text) < 600:
        return int(top), int(bottom)
    within_limit(len(text), MAX_DIGITS, "digits")
    return int(Decimal(top)), int(Decimal(bottom))  # int() refuses very long strings.


def big_integers(value: Any, what: str, length: int) -> tuple[int, ...]:
    pairs = [rational(text) for text in array(value, what, length)]
    require(all(bottom == 1 for _, bottom in pairs), f"{what} must be integers")
    return tuple(top for top, _ in pairs)
