"""Exact numbers to and from text, and the ends of intervals rounded outwards."""

import math
import re
from fractions import Fraction
from functools import cache
from typing import Literal

from threshcap.models.base.errors import InputError, quoted

__all__ = [
    "Ratio",
    "Side",
    "is_number",
    "number_text",
    "outward",
    "outward_float",
    "outward_text",
    "parse_ratio",
    "readable_number",
]

# A numerator and a positive denominator, not always in lowest terms. Large tables are read
# several times faster as pairs than as Fractions.
Ratio = tuple[int, int]
Side = Literal["lower", "upper"]

MAX_DIGITS = 1000
MAX_EXPONENT = 1000

_NUMBER = re.compile(
    r"(?:(?P<minus>[-\N{MINUS SIGN}])|\+?)"
    r"(?:(?=\.?\d)(?P<whole>\d*+)\.?(?P<decimals>\d*+)(?:[eE](?P<exponent>[-+]?\d++))?"
    r"|(?P<top>\d++) ?/ ?(?P<bottom>\d++))",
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
    minus, whole, decimals, exponent, top, bottom = match.groups("")
    if top:
        numerator, denominator = int(top), int(bottom)
        if denominator == 0:
            raise InputError(f"{quoted(text)} divides by zero")
    else:
        power = int(exponent) if exponent else 0
        if not -MAX_EXPONENT <= power <= MAX_EXPONENT:
            raise InputError(f"{quoted(text)} has an exponent past the limit of {MAX_EXPONENT}")
        numerator, denominator, power = int(whole + decimals), 1, power - len(decimals)
        if power > 0:
            numerator *= _power_of_ten(power)
        else:
            denominator = _power_of_ten(-power)
    return (-numerator if minus else numerator), denominator


@cache
def _power_of_ten(power: int) -> int:
    return int(10**power)


def number_text(numerator: int, denominator: int = 1) -> str:
    """Write "p" or "p/q" at any size: `str` refuses integers of over 4,300 digits."""
    try:
        return str(numerator) if denominator == 1 else f"{numerator}/{denominator}"
    except ValueError:
        from flint import fmpz

        return str(fmpz(numerator)) + (f"/{fmpz(denominator)}" if denominator > 1 else "")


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


def outward(value: Fraction, side: Side, places: int = 6) -> Fraction:
    return Fraction((math.floor if side == "lower" else math.ceil)(value * 10**places), 10**places)


def outward_float(value: Fraction, side: Side) -> float:
    """A float on the safe side of the value, both in binary and in the digits that JSON shows.

    >>> outward_float(Fraction(1, 3), "upper"), outward_float(Fraction(2**53 + 1), "upper")
    (0.333334, 9007199254740994.0)
    """
    sign, number = -1 if side == "lower" else 1, float(outward(value, side))
    while any(sign * (Fraction(form) - value) < 0 for form in (number, repr(number))):
        number = math.nextafter(number, sign * math.inf)
    return number


def outward_text(value: float | Fraction, side: Side) -> str:
    """Write an interval's end, rounded outwards: to three places, or from 1,000 on to none.

    >>> outward_text(2036.9, "lower"), outward_text(3.8071, "upper"), outward_text(4.0, "upper")
    ('2,036', '3.808', '4')
    """
    places = 0 if value >= 1000 else 3
    whole, part = divmod(int(outward(Fraction(value), side, places) * 1000), 1000)
    return f"{whole:,}.{part:03}".rstrip("0").rstrip(".")
