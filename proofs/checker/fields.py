"""Reading JSON values strictly: anything of the wrong type or range is a fault."""

import re
from collections.abc import Container, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any

from .heartbeat import beat

Record = Mapping[str, Any]

MAX_DIGITS = 200_000

_RATIONAL = re.compile(r"(-?[0-9]+)(?:/([1-9][0-9]*))?")
_cached_int = lru_cache(256)(int)  # A table repeats a few denominators.
_SMALL_INTEGERS = {str(k): k for k in range(-99, 100)}  # Quicker to look up than to parse.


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
    """Return a JSON object. An unknown key is a fault, since it might change the claim."""
    require(type(value) is dict, f"{what} must be an object")
    require(value.keys() <= known_keys, f"{what} has an unknown field")
    checked: Record = value
    return checked


def array(value: Any, what: str, length: int | None = None) -> list[Any]:
    if type(value) is not list or length not in (None, len(value)):
        raise Invalid(f"{what} must be a list" + f" of {length} entries" * (length is not None))
    return value


def integer(value: Any, what: str, allowed: Container[int] = range(2**63)) -> int:
    if type(value) is not int or value not in allowed:
        raise Invalid(f"{what} is missing or out of range")
    return value


def integers(value: Any, what: str) -> list[int]:
    if not set(map(type, entries := array(value, what))) <= {int}:
        raise Invalid(f"{what} must be integers")
    return entries


def rational(text: Any) -> tuple[int, int]:
    """The numerator and denominator of a string "p" or "p/q"."""
    match = _RATIONAL.fullmatch(text) if type(text) is str else None
    if match is None:
        raise Invalid('exact numbers must be strings such as "-3" or "1/10"')
    numerator, denominator = match.groups("1")
    if len(text) < 600:
        return int(numerator), _cached_int(denominator)
    within_limit(len(text), MAX_DIGITS, "digits")
    beat()
    return int(Decimal(numerator)), int(Decimal(denominator))  # int() refuses very long strings.


def big_integers(value: Any, what: str, length: int) -> tuple[int, ...]:
    return tuple([big_integer(text, what) for text in array(value, what, length)])


def big_integer(text: Any, what: str) -> int:
    if type(text) is str and text in _SMALL_INTEGERS:
        return _SMALL_INTEGERS[text]
    numerator, denominator = rational(text)
    require(denominator == 1, f"{what} must be integers")
    return numerator
