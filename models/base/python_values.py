"""Python and NumPy values as sequences, and as the exact text of a cell."""

from collections.abc import Mapping, Set
from decimal import Decimal
from numbers import Integral, Rational
from typing import Any, Literal

import numpy as np

from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.numbers import number_text

__all__ = [
    "FloatReading",
    "cell_text",
    "check_flag",
    "float_text",
    "is_integer",
    "is_sequence",
    "typed_digits",
]

FloatReading = Literal["binary", "decimal"]


def is_integer(value: object) -> bool:
    """Whether a value is an integer of Python or NumPy. True and False are not."""
    return isinstance(value, Integral) and not isinstance(value, bool)


def check_flag(name: str, value: object) -> None:
    """Refuse a value that is neither true nor false. The text "no" would count as true."""
    if not isinstance(value, Integral | np.bool_) or value not in (0, 1):
        raise InputError(f"{name} must be True or False, not {quoted(value)}")


def is_sequence(value: object) -> bool:
    """Whether a value is an ordered collection with a length, such as a list, array or frame."""
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    is_ordered = not isinstance(value, str | bytes | Mapping | Set | type)
    has_items = hasattr(value, "__iter__") or hasattr(value, "__array__")
    return is_ordered and has_items and hasattr(value, "__len__")


def typed_digits(dtype: Any) -> int:
    """The most significant digits of a float of this type that counts as typed, not computed."""
    return {2: 2, 4: 5}.get(np.dtype(dtype).itemsize, 12)


def float_text(value: float | np.floating[Any], floats: FloatReading | None) -> str | None:
    """Return the decimal that a finite float is read as, or None if it is its binary value.

    >>> float_text(0.1, None), float_text(0.1 + 0.2, None), float_text(0.1, "binary")
    ('0.1', None, None)
    """
    text = repr(float(value)) if isinstance(value, float) else str(value)
    digits = text.partition("e")[0].replace(".", "").strip("-0")
    is_typed = len(digits) <= typed_digits(type(value))
    return text.removesuffix(".0") if floats == "decimal" or (is_typed and not floats) else None


def cell_text(value: object, floats: FloatReading | None = None) -> str:
    """Write a Python value as the text of a table's cell. None gives "-", the don't-care."""
    if isinstance(value, float | np.floating):
        if not np.isfinite(value):
            return str(value)
        return float_text(value, floats) or number_text(*value.as_integer_ratio())
    if isinstance(value, Rational) and not isinstance(value, np.timedelta64):
        return number_text(int(value.numerator), int(value.denominator))
    if isinstance(value, np.bool_):
        return str(int(value))
    if isinstance(value, str | Decimal):
        return str(value).strip()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace").strip()
    if value is None:
        return "-"
    if type(value).__name__ == "NAType":  # pandas's missing value, without importing pandas.
        return "<NA>"
    raise InputError(f"{quoted(value)} is neither a number nor text")
