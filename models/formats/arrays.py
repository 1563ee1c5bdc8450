"""Sequences and NumPy arrays, turned into the same tables that files give."""

from collections.abc import Mapping, Set
from decimal import Decimal
from numbers import Rational
from typing import Any

import numpy as np

from threshcap.models.errors import InputError, quoted
from threshcap.models.formats.cells import Line
from threshcap.models.formats.layout import Table
from threshcap.models.numbers import Ratio, number_text, parse_ratio

__all__ = ["array_table", "cell_text", "exact_ratio", "is_sequence"]


def is_sequence(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    is_ordered = not isinstance(value, str | bytes | Mapping | Set)
    return is_ordered and hasattr(value, "__len__") and hasattr(value, "__iter__")


def cell_text(value: object) -> str:
    """A value as a table would hold it. A float is its exact binary value; None, a don't-care."""
    if isinstance(value, float | np.floating):
        return number_text(*value.as_integer_ratio()) if value - value == 0 else str(value)
    if isinstance(value, Rational):
        return number_text(int(value.numerator), int(value.denominator))
    if isinstance(value, np.bool_):
        return str(int(value))
    if isinstance(value, str | Decimal):
        return str(value).strip()
    if value is None:
        return "-"
    raise InputError(f"{quoted(value)} is neither a number nor text")


def exact_ratio(value: object) -> Ratio:
    return parse_ratio(cell_text(value))


def array_table(*blocks: Any) -> Table:
    """Put blocks of rows side by side. A row that is a single value counts as one cell."""
    for block in blocks:
        if not is_sequence(block):
            raise InputError(f"expected a path, a literal or rows, not a {type(block).__name__}")
    if len({len(block) for block in blocks}) > 1:
        raise InputError(f"there are {len(blocks[0])} points but {len(blocks[1])} labels")
    rows: list[Line] = []
    for number, parts in enumerate(zip(*map(_rows_of, blocks), strict=True), 1):
        pieces = [list(part) if is_sequence(part) else [part] for part in parts]
        if number == 1:
            shape = list(map(len, pieces))
        if list(map(len, pieces)) != shape:
            raise InputError(f"row {number} differs in length from row 1")
        try:
            rows.append(Line(number, [cell_text(value) for piece in pieces for value in piece]))
        except InputError as error:
            raise InputError(f"row {number}: {error}") from None
    if not rows or 0 in shape:
        raise InputError("there are no points, or their rows are empty")
    return Table(rows, place="row")


def _rows_of(block: Any) -> Any:
    """Iterating over a data frame would give its column names, so ask it for its rows."""
    return np.asarray(block, dtype=object).tolist() if hasattr(block, "__array__") else block
