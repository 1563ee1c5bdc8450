"""Decimal commas, as in 1,5, and telling them from the commas that group thousands."""

import re
from collections.abc import Sequence

from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.numbers import is_number

__all__ = ["convert_decimal_commas", "has_decimal_comma"]

_DECIMAL_COMMA = re.compile(r"[-+\N{MINUS SIGN}]?[0-9]*,[0-9]+([eE][-+]?[0-9]+)?")
_THOUSANDS = re.compile(r"[-+\N{MINUS SIGN}]?[1-9][0-9]{0,2}[.,][0-9]{3}")


def has_decimal_comma(cell: str) -> bool:
    return _DECIMAL_COMMA.fullmatch(cell) is not None


def convert_decimal_commas(
    columns: list[Sequence[str]], numbers: Sequence[int], separator: str, notes: list[str]
) -> None:
    """Replace decimal commas by points, in place. Refuse commas that may group thousands."""
    holding = [k for k, column in enumerate(columns) if "," in "".join(column)]
    commas = [cell for k in holding for cell in columns[k] if has_decimal_comma(cell)]
    points = (cell for column in columns for cell in column if "." in cell and is_number(cell))
    if not commas:
        # Where semicolons separate cells, 1.250 is often meant as 1250, so say how it was read.
        first = next(points, "") if separator == ";" else ""
        if _THOUSANDS.fullmatch(first) and all(map(_THOUSANDS.fullmatch, points)):
            notes.append("points in numbers are decimal marks")
        return
    if any(points) or (separator != ";" and all(map(_THOUSANDS.fullmatch, commas))):
        row = min(columns[k].index(commas[0]) for k in holding if commas[0] in columns[k])
        raise InputError(
            f"line {numbers[row]}: the comma in {quoted(commas[0])} may mark decimals or "
            "thousands; write all numbers with a decimal point and no grouping"
        )
    notes.append("commas in numbers are decimal marks")
    for k in holding:
        columns[k] = [c.replace(",", ".") if has_decimal_comma(c) else c for c in columns[k]]
