"""Directed rounding of logarithms to base 2, factorials and binomials, in integer arithmetic.

The inequality checker has its own interval arithmetic, so that neither kind trusts the other's.
"""

from fractions import Fraction
from functools import lru_cache
from math import comb
from typing import NamedTuple

PLACES = 48
_WORKING_PLACES = 2 * PLACES
_LOG_E_BELOW = Fraction(1_442_695_040_888_963, 10**15)
_LOG_E_ABOVE = _LOG_E_BELOW + Fraction(1, 10**15)
_TWO_PI_BELOW = 6_283_185_307  # In billionths.

# Sums of binomials are formed exactly while their terms times their bits stay under this.
MAX_EXACT_WORK = 2**24
_MAX_EXACT_EXPONENT = 2**14


class Ceiling(NamedTuple):
    """An upper bound on a count: its log2, and the integer unless that has thousands of bits."""

    bits: Fraction
    at_most: int | None = None

    @classmethod
    def of(cls, amount: int) -> "Ceiling":
        return cls(log_above(amount), amount)

    @classmethod
    def power_of_two(cls, exponent: int) -> "Ceiling":
        return cls(Fraction(exponent), 1 << exponent if exponent <= _MAX_EXACT_EXPONENT else None)


def least(*counts: Ceiling) -> Ceiling:
    return min(counts, key=lambda count: (count.bits, count.at_most is None, count.at_most))


@lru_cache(maxsize=4096)
def log_below(number: int) -> Fraction:
    """Return log2(number) rounded down, by less than 2 / 2^PLACES.

    Squaring doubles a logarithm, and so shows its next binary digit. Each step rounds down.
    """
    digits = number.bit_length() - 1
    mantissa = (number << _WORKING_PLACES) >> digits
    for _ in range(PLACES):
        mantissa = mantissa * mantissa >> _WORKING_PLACES
        digit = mantissa >> (_WORKING_PLACES + 1)
        digits, mantissa = 2 * digits + digit, mantissa >> digit
    return Fraction(digits, 1 << PLACES)


def log_above(number: int) -> Fraction:
    return log_below(number) + (0 if number.bit_count() == 1 else Fraction(2, 1 << PLACES))


def log_factorial_below(number: int) -> Fraction:
    """Bound log2(n!) by Robbins: n! = (n/e)^n sqrt(2 pi n) e^r, 1/(12n + 1) < r < 1/(12n)."""
    if number <= 1:
        return Fraction(0)
    root = (log_below(_TWO_PI_BELOW * number) - log_above(10**9)) / 2
    return number * (log_below(number) - _LOG_E_ABOVE) + root + _LOG_E_BELOW / (12 * number + 1)


def log_factorial_above(number: int) -> Fraction:
    if number <= 1:
        return Fraction(0)
    root = (log_above((_TWO_PI_BELOW + 1) * number) - log_below(10**9)) / 2
    return number * (log_above(number) - _LOG_E_BELOW) + root + _LOG_E_ABOVE / (12 * number)


def exact_binomial_sum(size: int, depth: int) -> int | None:
    """Return the sum of binom(size, k) over k <= depth, or None if it is too costly to form."""
    if depth >= size:
        return Ceiling.power_of_two(size).at_most
    if depth * min(size, depth * size.bit_length()) > MAX_EXACT_WORK:
        return None
    total = term = 1
    for k in range(depth):
        term = term * (size - k) // (k + 1)
        total += term
    return total


@lru_cache(maxsize=64)
def binomial_sum(items: Ceiling, depth: int) -> Ceiling:
    """Return an upper bound on the sum of binom(items, k) over k <= depth."""
    if items.at_most is None:
        # The sum is at most binom(items + depth, depth), and depth, at under 1,200 bits, is
        # nothing beside the items.
        return Ceiling(depth * (items.bits + Fraction(1, 1 << PLACES)) - log_factorial_below(depth))
    size = items.at_most
    if depth < size and (total := exact_binomial_sum(size, depth)):
        return Ceiling.of(total)
    if 2 * depth >= size:
        return Ceiling.power_of_two(size)
    # From the last term down, each is at most depth / (size - depth) of the one before.
    spread = log_above(size - depth) - log_below(size - 2 * depth)
    return Ceiling(min(Fraction(size), log_binomial_above(size, depth) + spread))


def _is_short(items: int, chosen: int) -> bool:
    return (min(chosen, items - chosen) * items.bit_length()) ** 2 <= MAX_EXACT_WORK


def log_binomial_above(items: int, chosen: int) -> Fraction:
    if _is_short(items, chosen):
        return log_above(comb(items, chosen))
    by_power = chosen * log_above(items) - log_factorial_below(chosen)
    parts = log_factorial_below(chosen) + log_factorial_below(items - chosen)
    return min(by_power, log_factorial_above(items) - parts)


def log_binomial_below(items: int, chosen: int) -> Fraction:
    if _is_short(items, chosen):
        return log_below(comb(items, chosen))
    parts = log_factorial_above(chosen) + log_factorial_above(items - chosen)
    return max(Fraction(0), log_factorial_below(items) - parts)
