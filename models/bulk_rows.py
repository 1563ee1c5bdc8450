"""Arrays of floats, integers or decimals as exact homogeneous rows, converted all at once."""

from collections.abc import Sequence
from decimal import Decimal
from math import gcd
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError
from threshcap.models.base.matrices import Integers, integer_array, magnitude
from threshcap.models.base.python_values import FloatReading, float_text, typed_digits

__all__ = ["BITS_PER_DIGIT", "Factored", "bulk_rows", "check_total_size", "factored"]

MAX_TOTAL_DIGITS = 500_000_000
BITS_PER_DIGIT = 3.33

_CELLS_PER_BLOCK = 2**15
_EXACT_TENS = np.array([float(10**power) for power in range(23)])
_FIVES = np.array([5**power for power in range(700)], dtype=object)
_SMALL_FIVES = _FIVES[:27].astype(np.int64)


class Factored(NamedTuple):
    """The numbers `digits * 2**twos * 5**fives`, a form that holds both floats and decimals."""

    digits: Integers
    twos: Integers
    fives: Integers


def bulk_rows(
    parts: Sequence[NDArray[Any] | Factored], floats: FloatReading | None, deadline: Deadline
) -> Integers:
    """Return the homogeneous rows of finite numbers, given as columns or matrices side by side.

    >>> bulk_rows([np.array([[0.1, 2.0], [0.25, -1.5]])], None, Deadline()).tolist()
    [[1, 20, 10], [1, -6, 4]]
    """
    arrays = [part.digits if isinstance(part, Factored) else part for part in parts]
    height, width = len(arrays[0]), sum(a.shape[1] if a.ndim > 1 else 1 for a in arrays)
    rows: Integers = np.ones((height, width + 1), dtype=np.int64)
    size, bits = max(_CELLS_PER_BLOCK // width, min(len(parts), 256)), 0.0
    for start in range(0, height, size):
        deadline.spend(min(size, height) * width // 4)
        window = slice(start, start + size)
        cut = [
            Factored(*(a[window] for a in p)) if isinstance(p, Factored) else p[window]
            for p in parts
        ]
        whole = [part for part in cut if isinstance(part, np.ndarray) and _is_small_and_whole(part)]
        if len(whole) == len(cut):
            rows[window, :-1] = np.column_stack([a.astype(np.int64, copy=False) for a in whole])
            continue
        sides = zip(*(factored(part, floats) for part in cut), strict=True)
        block, block_bits = _over_one_denominator(Factored(*map(np.column_stack, sides)))
        check_total_size(bits := bits + block_bits)
        if block.dtype == object:
            rows = rows.astype(object, copy=False)
        rows[window] = block
    return rows


def check_total_size(bits: float) -> None:
    """Refuse rows that grow too long. A short cell such as 1e-300 lengthens its whole row."""
    if bits > MAX_TOTAL_DIGITS * BITS_PER_DIGIT:
        raise InputError(f"the table is past the limit of {MAX_TOTAL_DIGITS:,} digits in all")


def factored(values: NDArray[Any] | Factored, floats: FloatReading | None) -> Factored:
    """Return the exact values of an array. Each float is read as by `float_text`."""
    if isinstance(values, Factored):
        return values
    fives = np.zeros(values.shape, dtype=np.int64)
    if values.dtype.kind != "f":
        is_small = magnitude(values) < 2**62
        return Factored(values.astype(np.int64 if is_small else object), fives, fives)
    fractions, exponents = np.frexp(values.astype(np.float64, copy=False))
    digits = np.ldexp(fractions, 53).astype(np.int64)
    zeros = np.bitwise_count((digits & -digits) - 1).astype(np.int64)
    digits, twos = digits >> zeros, np.where(digits == 0, 0, exponents + zeros - 53)
    if floats != "binary":
        is_decimal, decimal_digits, powers = _decimals(values, floats)
        digits[is_decimal], twos[is_decimal], fives[is_decimal] = decimal_digits, powers, powers
    return Factored(digits, twos, fives)


def _is_small_and_whole(values: NDArray[Any]) -> bool:
    if values.dtype.kind != "f":
        return magnitude(values) < 2**62
    is_whole = not values.flat[0] % 1 and np.array_equal(values, np.rint(values))
    return is_whole and magnitude(values) < 2 ** np.finfo(values.dtype).nmant


def _decimals(values: NDArray[Any], floats: FloatReading | None) -> tuple[Any, Integers, Integers]:
    """Find the floats that are read as decimals, and give their digits and powers of ten.

    A float prints with at most d digits exactly if rounding it to d digits gives it back. That
    test is exact in float64 while the power of ten is, and the other floats are printed.
    """
    wide = values.astype(np.float64, copy=False)
    leading = np.floor(np.log10(np.abs(wide), where=wide != 0, out=np.zeros(wide.shape)))
    places = typed_digits(values.dtype) - 1 - leading.astype(np.int64)
    up, down = _EXACT_TENS.take(places, mode="clip"), _EXACT_TENS.take(-places, mode="clip")
    rounded = np.rint(wide * up / down)
    is_tested = (np.abs(places) < len(_EXACT_TENS)) & (np.abs(wide) >= np.finfo(values.dtype).tiny)
    with np.errstate(over="ignore"):
        is_decimal = is_tested & ((rounded * down / up).astype(values.dtype) == values)
    digits = np.where(is_decimal, rounded, 0).astype(np.int64)
    is_printed = ~(is_decimal if floats == "decimal" else is_tested) & (wide != 0)
    for place in zip(*np.nonzero(is_printed), strict=True):
        if text := float_text(values[place], floats):
            sign, figures, power = Decimal(text).as_tuple()
            digits[place], places[place] = int(Decimal((sign, figures, 0))), -int(power)
            is_decimal[place] = True
    digits, powers = digits[is_decimal], -places[is_decimal]
    for zeros in (8, 4, 2, 1):
        shorter = digits // 10**zeros
        divides = shorter * 10**zeros == digits
        digits, powers = np.where(divides, shorter, digits), powers + zeros * divides
    return is_decimal, digits, powers


def _over_one_denominator(numbers: Factored) -> tuple[Integers, float]:
    """Return the homogeneous rows of a matrix in lowest terms, and their bits if they are long."""
    digits, twos, fives = (
        np.column_stack([side, np.full(len(side), scale)])
        for side, scale in zip(numbers, (1, 0, 0), strict=True)
    )
    twos -= twos.min(axis=1, keepdims=True)
    fives -= fives.min(axis=1, keepdims=True)
    bits = np.log2(np.abs(digits.astype(np.float64)) + 1) + twos + fives * np.log2(5)
    # A row of floats in binary is in lowest terms already, since their digits are odd.
    has_decimals = fives[:, -1] > 0
    if bits.max() < 61.9:
        rows = digits.astype(np.int64, copy=False) * _SMALL_FIVES[fives] << twos
        rows[has_decimals] //= np.gcd.reduce(rows[has_decimals], axis=1, keepdims=True)
        return rows, 0
    rows = digits.astype(object) << twos
    has_fives = fives.any(axis=1)
    rows[has_fives] *= _FIVES[fives[has_fives]]
    for row in np.flatnonzero(has_decimals).tolist():
        if (divisor := gcd(*rows[row])) > 1:
            rows[row] //= divisor
    is_long = bits[~has_decimals].max(initial=0) > 63
    return rows if is_long else integer_array(rows), float(bits.sum())
