"""Liouville's root separation bound: how close to 0 a nonzero algebraic number can be."""

from fractions import Fraction
from math import ceil, lcm, prod

from .algebra import Poly, Symbol, coefficients
from .sturm import integral


def separation(value: Poly, bits: int) -> Fraction:
    """A lower bound on the size of a value that is not 0, or 0 if that takes over `bits` bits.

    If D*value is an algebraic integer of degree at most d, and no conjugate of the value exceeds U,
    then its norm gives |D*value| * (D*U)^(d - 1) >= 1.
    """
    degrees: dict[Symbol, int] = {}
    for symbol, exponent in value.all_powers():
        if symbol.kind not in ("root", "radicand") or exponent < 0:
            return Fraction(0)
        degrees[symbol] = lcm(degrees.get(symbol, 1), exponent.denominator)
    roots = [symbol.arguments[0] for symbol in degrees if symbol.kind == "root"]
    degree = prod(degrees.values()) * prod(len(coefficients(poly)) - 1 for poly in roots)
    scale, size = _height(value)
    if degree * (scale * size).bit_length() > bits:
        return Fraction(0)
    return Fraction(1, scale * (scale * size) ** (degree - 1))


def _height(value: Poly) -> tuple[int, int]:
    """A D that makes D*value an algebraic integer, and a bound U on its conjugates."""
    scale, size = 1, 1
    for monomial, c in value.terms.items():
        factors = [(*_of_symbol(symbol), ceil(exponent)) for symbol, exponent in monomial]
        scale = lcm(scale, c.denominator * prod(multiplier**e for multiplier, _, e in factors))
        size += ceil(max(c, -c)) * prod(bound**e for _, bound, e in factors)
    return scale, size


def _of_symbol(symbol: Symbol) -> tuple[int, int]:
    if symbol.kind == "radicand":
        return _height(symbol.arguments[0])
    monic = coefficients(symbol.arguments[0])
    return integral(monic)[-1], 1 + ceil(max(abs(c) for c in monic))
