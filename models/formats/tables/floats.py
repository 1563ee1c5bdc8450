"""The two readings of a float: its exact binary value, and the decimal that it prints as."""

from collections.abc import Iterable
from decimal import Decimal
from itertools import islice
from typing import Any, Literal

import numpy as np

from threshcap.models.base.python_values import cell_text

__all__ = ["BINARY_FLOATS_NOTE", "Floats", "look_like_decimals", "value_text"]

Floats = Literal["binary", "decimal"]

BINARY_FLOATS_NOTE = "floats are read as their exact binary values"

_SAMPLE = 20


def value_text(value: object, floats: Floats | None) -> str:
    """A Python value as a table would hold it.

    >>> value_text(0.1, "decimal"), value_text(0.1, "binary")
    ('0.1', '3602879701896397/36028797018963968')
    """
    if floats == "decimal" and isinstance(value, float | np.floating):
        return str(value)
    if type(value).__name__ == "NAType":  # pandas's missing value, without importing pandas.
        return "<NA>"
    return cell_text(value)


def look_like_decimals(values: Iterable[Any]) -> bool:
    """Whether a column's floats seem to be rounded from short decimals, as 0.1 is.

    The two readings then differ, and the user may well mean the decimal one.
    """
    floats = (v for v in values if isinstance(v, float | np.floating) and np.isfinite(v))
    rounded = (v for v in floats if v % 1 and Decimal(str(v)) != Decimal(float(v)))
    is_short = [
        len(Decimal(str(value)).normalize().as_tuple().digits) <= np.finfo(type(value)).precision
        for value in islice(rounded, _SAMPLE)
    ]
    return bool(is_short) and 2 * sum(is_short) >= len(is_short)
