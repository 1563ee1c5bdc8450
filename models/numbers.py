"""Exact numbers to and from text."""

import re
from decimal import Decimal
from fractions import Fraction

from threshcap.models.errors import InputError, quoted

__all__ = ["Ratio", "is_number", "number_text", "parse_ratio", "readable_number"]

# A numerator and a positive denominator, not always in lowest terms. Large tables are read
# several times faster as pairs than as Fractions.
Ratio = tuple[int, int]

MAX_DIGITS = 1000
MAX_EXPONENT = 1000

_NUMBER = re.compile(
    r"(?P<sign>[-+\N{MINUS SIGN}]?)(?:(?P<top>\d+) ?/ ?(?P<bottom>\d+)"
    r"|(?=\.?\d)(?P<whole>\d*)(?:\.(?P<decimals>\d*))?(?:[eE](?P<exponent>[-+]?\d+))?)",
    re.ASCII,
)


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def parse_ratio(text: str) -> Ratio:
    """Read an integer, a decimal, an exponent form or p/q, exactly.

    >>> parse_ratio("-0.25"), parse_ratio("1e3"), parse_ratio("2/6")
    ((-25, 100), (1000, 1), (2, 6))
    """
    match = _NUMBER.fullmatch(text)
    if match is None:
        raise InputError(f"{quoted(text)} is not a number")
    if len(text) > MAX_DIGITS:
        raise InputError(f"{quoted(text)} is longer than the limit of {MAX_DIGITS} digits")
    sign, top, bottom, whole, decimals, exponent = match.groups("")
    if top:
        numerator, denominator = int(top), int(bottom)
        if denominator == 0:
            raise InputError(f"{quoted(text)} divides by zero")
    else:
        numerator, denominator = int(whole + decimals), 10 ** len(decimals)
    if exponent:
        power = int(exponent)
        if abs(power) > MAX_EXPONENT:
            raise InputError(f"{quoted(text)} has an exponent past the limit of {MAX_EXPONENT}")
        numerator *= 10 ** max(power, 0)
        denominator *= 10 ** max(-power, 0)
    return (numerator if sign in ("", "+") else -numerator), denominator


def number_text(numerator: int, denominator: int = 1) -> str:
    """Write "p" or "p/q" at any size: `str` refuses integers of over 4,300 digits."""
    top = str(numerator) if numerator.bit_length() < 2000 else str(Decimal(numerator))
    return top if denominator == 1 else f"{top}/{number_text(denominator)}"


def readable_number(value: Fraction) -> str:
    """Write a number exactly, as a decimal where that form ends, and as p/q otherwise.

    >>> [readable_number(Fraction(p, q)) for p, q in [(-1, 20), (1, 3), (4, 2)]]
    ['-0.05', '1/3', '2']
    """
    places = value.denominator.bit_length()
    if value.denominator == 1 or 10**places % value.denominator:
        return number_text(value.numerator, value.denominator)
    digits = number_text(abs(value.numerator) * 10**places // value.denominator).zfill(places + 1)
    sign = "-" if value < 0 else ""
    return f"{sign}{digits[:-places]}.{digits[-places:].rstrip('0')}"
