"""Python and NumPy values as sequences, text and exact ratios."""

from collections.abc import Mapping, Set
from decimal import Decimal
from numbers import Integral, Rational

import numpy as np

from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.numbers import Ratio, number_text, parse_ratio

__all__ = ["cell_text", "check_flag", "exact_ratio", "is_integer", "is_sequence"]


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


def cell_text(value: object) -> str:
    """Write a Python value as the text of a table's cell.

    A float gives its exact binary value, and None gives "-", the don't-care.
    """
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
    """Return a Python number, or a number's text, as a numerator and a denominator."""
    return parse_ratio(cell_text(value))
