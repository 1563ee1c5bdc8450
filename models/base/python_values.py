"""Python and NumPy values as sequences, text and exact ratios."""

from collections.abc import Mapping, Set
from decimal import Decimal
from numbers import Rational

import numpy as np

from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.numbers import Ratio, number_text, parse_ratio

__all__ = ["cell_text", "exact_ratio", "is_sequence"]


def is_sequence(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    is_ordered = not isinstance(value, str | bytes | Mapping | Set | type)
    has_items = hasattr(value, "__iter__") or hasattr(value, "__array__")
    return is_ordered and has_items and hasattr(value, "__len__")


def cell_text(value: object) -> str:
    """A value as a table would hold it. A float is its exact binary value; None, a don't-care."""
    if isinstance(value, float | np.floating):
        return number_text(*value.as_integer_ratio()) if np.isfinite(value) else str(value)
    if isinstance(value, Rational) and not isinstance(value, np.timedelta64):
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
