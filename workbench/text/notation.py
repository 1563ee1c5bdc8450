"""Interval ends, long architectures and truth tables as text."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import groupby
from typing import Literal

__all__ = [
    "Side",
    "outward",
    "outward_float",
    "outward_text",
    "row_labels",
    "shape_text",
    "table_literal",
]

Side = Literal["lower", "upper"]

_LONGEST_RUN = 8
_MOST_PARTS = 24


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


def shape_text(widths: Sequence[int]) -> str:
    """Write widths, with a long run of equal ones, or a very long list, cut short.

    >>> shape_text((784, *[1] * 50, 10))
    '784-(50 layers of 1)-10'
    """
    runs = ((width, len(list(run))) for width, run in groupby(widths))
    parts: list[str] = []
    for width, length in runs:
        is_long = length > _LONGEST_RUN
        parts += [f"({length:,} layers of {width})"] if is_long else [str(width)] * length
    if len(parts) > _MOST_PARTS:
        return f"{'-'.join(parts[:4])}-...-{'-'.join(parts[-2:])} ({len(widths):,} layers)"
    return "-".join(parts)


def table_literal(table: int, inputs: int) -> str:
    """Write a truth table as a literal that `realize` reads.

    >>> table_literal(8, 3), table_literal(1, 1)
    ('0x08', '0b01')
    """
    return f"0b{table:02b}" if inputs == 1 else f"0x{table:0{2**inputs // 4}x}"


def row_labels(table: int, rows: int) -> str:
    return f"{table:0{rows}b}"[::-1]
