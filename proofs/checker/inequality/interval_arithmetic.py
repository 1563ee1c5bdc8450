"""Interval arithmetic on fractions, rounded outwards, and the signs of constants.

The kind `bounds` has logarithms of its own, and the search has FLINT's balls. This module is
separate so that each kind trusts only its own code, and no library.
"""

from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache, reduce
from math import floor, inf

from ..heartbeat import beat
from .algebra import (
    Poly,
    Rational,
    Symbol,
    Undecided,
    coefficients,
    denominator,
    divided,
    exponential_part,
)
from .root_separation import separation
from .sturm import End, integral, sign_at

Interval = tuple[End, End]

PRECISIONS = (64, 256, 1024, 4096)
_LARGEST_EXPONENT = Fraction(2**14)
_ZERO, _ONE = Fraction(0), Fraction(1)


def irrational_sign(value: Poly) -> int:
    """The sign of an expression without variables."""
    # Dividing by an exponential keeps the sign, and brings huge terms within reach.
    scales = set(map(exponential_part, value.terms))
    for bits in PRECISIONS:
        for scale in sorted({(), *scales})[:8]:
            low, high = enclose(divided(value, scale), {}, bits)
            if low > 0 or high < 0:
                return 1 if low > 0 else -1
        numerator = divided(value, denominator(value))
        (low, high), gap = enclose(numerator, {}, bits), separation(numerator, bits)
        if not numerator.terms or -gap < low <= high < gap:
            return 0
    raise Undecided("a constant is too close to 0 for its sign to be found")


def rounded_down(value: Poly) -> int:
    """The floor of an expression without variables."""
    for bits in PRECISIONS:
        high = enclose(value, {}, bits)[1]
        if isinstance(high, Fraction) and irrational_sign(value - floor(high)) >= 0:
            return floor(high)
    raise Undecided("a floor could not be found")


def enclose(poly: Poly, box: Mapping[Symbol, Interval], bits: int) -> Interval:
    """An interval that holds every value which the expression takes in the box."""
    result: Interval = _ZERO, _ZERO
    for monomial, coefficient in poly.terms.items():
        beat()
        factors = [_point(coefficient)]
        exponents = []  # Added first, since exp(a)*exp(-b) can be moderate when neither factor is.
        for symbol, exponent in monomial:
            inner = _inner(symbol, box, bits)
            if symbol.kind == "exp":
                exponents.append(_times(inner, _point(exponent)))
            else:
                factors.append(_power(inner, exponent, bits))
        if exponents:
            factors.append(_exp(reduce(_plus, exponents), bits))
        low, high = reduce(_times, factors)
        result = _plus(result, (_rounded(low, bits, -1), _rounded(high, bits, 1)))
    return result


def _inner(symbol: Symbol, box: Mapping[Symbol, Interval], bits: int) -> Interval:
    if symbol in box:
        return box[symbol]
    if symbol.kind == "root":
        return _root(symbol, bits)
    if symbol.kind == "pi()":
        return _pi(bits)
    if symbol.kind not in ("denominator", "radicand", "exp", "log"):
        raise Undecided(f"there is no enclosure for {symbol[:40]}")
    argument = enclose(symbol.arguments[0], box, bits)
    return _log(argument, bits) if symbol.kind == "log" else argument


@lru_cache(maxsize=256)
def _root(symbol: Symbol, bits: int) -> Interval:
    poly = integral(coefficients(symbol.arguments[0]))
    low, high = (Fraction(end.terms.get((), 0)) for end in symbol.arguments[1:])
    below = sign_at(poly, low)
    while (high - low) * 2**bits > max(abs(low), abs(high), Fraction(1, 2**bits)):
        middle = (low + high) / 2
        low, high = (middle, high) if sign_at(poly, middle) == below else (low, middle)
    return low, high


@lru_cache(maxsize=8)
def _pi(bits: int) -> Interval:
    """By Euler's series 2*(1 + 1/3 + 1*2/(3*5) + ...), whose tail is below its last term."""
    total, last, index = _ZERO, Fraction(2), 0
    while last * 2**bits > 1:
        total, index = total + last, index + 1
        last *= Fraction(index, 2 * index + 1)
    return _rounded(total, bits, -1), _rounded(total + 2 * last, bits, 1)


def _point(value: Rational) -> Interval:
    return Fraction(value), Fraction(value)


def _rounded(value: End, bits: int, side: int) -> End:
    """Keep about `bits` binary digits. Here and below, side -1 rounds down and side 1 up."""
    if isinstance(value, float) or value.denominator.bit_length() <= bits:
        return value
    shift = max(0, bits + value.denominator.bit_length() - value.numerator.bit_length())
    return Fraction(_quotient(value.numerator << shift, value.denominator, side), 1 << shift)


def _quotient(dividend: int, divisor: int, side: int) -> int:
    return dividend // divisor if side < 0 else -(-dividend // divisor)


def _plus(a: Interval, b: Interval) -> Interval:
    low = -inf if isinstance(a[0], float) or isinstance(b[0], float) else a[0] + b[0]
    return low, inf if isinstance(a[1], float) or isinstance(b[1], float) else a[1] + b[1]


def _times(a: Interval, b: Interval) -> Interval:
    products = [_product(x, y) for x in a for y in b]
    return min(products), max(products)


def _product(x: End, y: End) -> End:
    if isinstance(x, float) or isinstance(y, float):
        return _ZERO if x == 0 or y == 0 else inf if (x > 0) == (y > 0) else -inf
    return x * y


def _reciprocal(value: End) -> Fraction:
    return _ZERO if isinstance(value, float) else 1 / value


def _power(base: Interval, exponent: Rational, bits: int) -> Interval:
    low, high = base
    if exponent == 1:
        return base
    if exponent.denominator > 1:
        return _exp(_times(_log(base, bits), _point(exponent)), bits)
    if exponent < 0:
        low, high = _power(base, -exponent, bits)
        if low < 0 < high:
            return -inf, inf
        return _reciprocal(high) if high else -inf, _reciprocal(low) if low else inf
    if exponent % 2:
        return _times(base, _power(base, exponent - 1, bits))
    least, most = max(low, -high, _ZERO), max(-low, high)
    square = _rounded(_product(least, least), bits, -1), _rounded(_product(most, most), bits, 1)
    return _power(square, exponent // 2, bits)


def _exp(argument: Interval, bits: int) -> Interval:
    low, high = argument
    most = _LARGEST_EXPONENT
    return (
        _ZERO if low < -most else _exp_bound(min(low, most), bits, -1),
        inf if high > most else _exp_bound(max(high, -most), bits, 1),
    )


def _log(argument: Interval, bits: int) -> Interval:
    low, high = argument
    if high <= 0:
        return -inf, _ZERO
    return (
        -inf if low <= 0 else _log_bound(low, bits, -1),
        inf if high == inf else _log_bound(high, bits, 1),
    )


@lru_cache(maxsize=4096)
def _exp_bound(x: Fraction, bits: int, side: int) -> Fraction:
    """A lower or upper bound on exp(x), by its Taylor series.

    The series is summed at x/2^k <= 1/16, where its tail is below its last term, and the sum is
    squared k times.
    """
    if x <= 0:
        return 1 / _exp_bound(-x, bits, -side) if x else _ONE
    halvings = int(x).bit_length() + 4
    one = 1 << bits + halvings + 16
    small = _quotient(x.numerator * one, x.denominator << halvings, side)
    total, last, index = one, one, 0
    while last > 1:
        index += 1
        last = _quotient(last * small, one * index, side)
        total += last
    total += side > 0
    for _ in range(halvings):
        total = _quotient(total * total, one, side)
    return Fraction(total, one)


@lru_cache(maxsize=4096)
def _log_bound(x: Fraction, bits: int, side: int) -> Fraction:
    """A lower or upper bound on log(x), by the series of 2 artanh(z) at z = (x - 1)/(x + 1).

    Powers of 2 are taken out first. Then z <= 1/3, where the tail is below the last power.
    """
    if x <= 1:
        return -_log_bound(1 / x, bits, -side) if x < 1 else _ZERO
    if x > 2:
        twos = int(x).bit_length() - 1
        return twos * _log_bound(Fraction(2), bits, side) + _log_bound(x / 2**twos, bits, side)
    one = 1 << bits + 16
    z = _quotient((x.numerator - x.denominator) * one, x.numerator + x.denominator, side)
    total, last, index = z, z, 1
    while last > 1:
        index += 2
        last = _quotient(last * z * z, one * one, side)
        total += _quotient(last, index, side)
    return Fraction(2 * (total + (side > 0)), one)
