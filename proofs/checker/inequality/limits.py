"""Derivatives, and limits by orders of growth and l'Hôpital's rule."""

from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import starmap
from math import prod
from typing import NamedTuple

from . import algebra
from .algebra import ONE, Monomial, Poly, Rational, Symbol, Undecided, Undefined, alone, term, total
from .facts import sign
from .functions import substitute

# An end of an interval. None is infinite.
End = Poly | None

_MAX_CANCELLATIONS = 8
_BOUNDED: tuple[Fraction, ...] = (Fraction(0),) * 4
_LOGARITHMIC = tuple(map(Fraction, (0, 0, 1, 0)))


class _Growth(NamedTuple):
    """As t falls to 0, an expression is asymptotic to scale * t^-b * L^c * log(L)^d.

    L is log(1/t), and the order is (0, b, c, d). An order that begins with 1 or -1 says only that
    it grows or vanishes faster than any power of t, with the sign of the scale.
    """

    scale: Poly
    order: tuple[Fraction, ...]


@lru_cache(maxsize=1024)
def derivative(poly: Poly, x: Symbol) -> Poly:
    parts = []
    for monomial, coefficient in poly.terms.items():
        for symbol, exponent in monomial:
            if x not in symbol.variables:
                continue
            if symbol.kind not in ("variable", "denominator", "radicand", "exp", "log"):
                raise Undecided(f"{symbol.kind} has no derivative")
            inner = derivative(symbol.arguments[0], x) if symbol.arguments else ONE
            if symbol.kind == "log":
                inner *= algebra.inverse(symbol.arguments[0])
            lowered = monomial if symbol.kind == "exp" else (*monomial, (symbol, -1))
            parts.append(term(lowered) * inner * (coefficient * exponent))
    return total(parts)


@lru_cache(maxsize=1024)
def limit_sign(poly: Poly, x: Symbol, end: End, inward: int) -> int:
    """The sign of the limit at a lower end (`inward` is 1) or at an upper end (-1).

    The expression must be smooth on an interval that has this end.
    """
    if end is not None:
        with suppress(Undefined):
            return sign(substitute(poly, {x: end}))
    place = alone(x, -1) * -inward if end is None else end + alone(x) * inward
    near = _balanced(substitute(poly, {x: place}, [x]), x)
    if algebra.is_zero(near):
        return 0
    scale, order = _dominant(near, x, _MAX_CANCELLATIONS)
    if order > _BOUNDED and not sign(scale):
        scale, order = _growth(near, x, _MAX_CANCELLATIONS)
    return 0 if order < _BOUNDED else sign(scale)


def _balanced(poly: Poly, t: Symbol) -> Poly:
    """Take the greatest exponential out of each sum: log(1 + e^u) is u + log(e^-u + 1)."""

    def of_power(symbol: Symbol, exponent: Rational) -> Poly:
        if symbol.variables and symbol.kind in ("log", "denominator", "radicand"):
            argument = _balanced(symbol.arguments[0], t)
            for scale in sorted(map(algebra.exponential_part, argument.terms)):
                rest = algebra.divided(argument, scale)
                with suppress(Undecided):
                    if _growth(rest, t, _MAX_CANCELLATIONS).order[0]:
                        continue
                    inner = Symbol(symbol.kind, rest)
                    if symbol.kind == "log":
                        return algebra.power(alone(inner) + algebra.log(term(scale)), exponent)
                    return alone(inner, exponent) * algebra.power(term(scale), exponent)
        return alone(symbol, exponent)

    return total(prod(starmap(of_power, m), start=ONE * c) for m, c in poly.terms.items())


def _dominant(poly: Poly, t: Symbol, depth: int) -> _Growth:
    """The growth of the terms of greatest order. Its scale is 0 if they may cancel."""
    growths = [(_of_term(m, t, depth), c) for m, c in poly.terms.items()]
    order = max(growth.order for growth, _ in growths)
    scales = [growth.scale * c for growth, c in growths if growth.order == order]
    if order[0] and len(set(map(sign, scales))) > 1:
        return _Growth(ONE * 0, order)
    return _Growth(total(scales), order)


def _growth(poly: Poly, t: Symbol, depth: int) -> _Growth:
    if depth and poly.terms:
        scale, order = _dominant(poly, t, depth)
        if sign(scale):
            return _Growth(scale, order)
        if not (order[0] or order[2] or order[3]):
            # This product tends to 0, so l'Hôpital's rule gives its growth from its derivative's.
            scale, (fast, b, c, d) = _growth(derivative(poly * alone(t, order[1]), t), t, depth - 1)
            if not fast and b < 1:
                return _Growth(scale * (1 / (1 - b)), (order[0], b - 1 + order[1], c, d))
    raise Undecided("a limit could not be found")


def _of_term(monomial: Monomial, t: Symbol, depth: int) -> _Growth:
    scale, order, exponents, fast = ONE, _BOUNDED, [], set()
    for symbol, exponent in monomial:
        if not symbol.variables:
            scale *= alone(symbol, exponent)
        elif symbol.kind == "exp":
            exponents.append(symbol.arguments[0] * exponent)
        else:
            factor = _of_symbol(symbol, t, depth)
            scale *= algebra.power(factor.scale, exponent)
            fast.add(factor.order[0] * (1 if exponent > 0 else -1))
            order = tuple(a + b * exponent for a, b in zip(order, factor.order, strict=True))
    if exponents:
        inner = _growth(total(exponents), t, depth)
        if inner.order > _LOGARITHMIC:
            fast.add(Fraction(sign(inner.scale)))
        elif inner.order > _BOUNDED:
            raise Undecided("a limit could not be found")
        elif inner.order == _BOUNDED:
            scale *= algebra.exp(inner.scale)
    if fast >= {1, -1}:
        raise Undecided("a limit could not be found")
    return _Growth(scale, (sum(fast, Fraction(0)), *_BOUNDED[1:]) if any(fast) else order)


def _of_symbol(symbol: Symbol, t: Symbol, depth: int) -> _Growth:
    if symbol == t:
        return _Growth(ONE, tuple(map(Fraction, (0, -1, 0, 0))))
    scale, order = _growth(symbol.arguments[0], t, depth)
    if symbol.kind != "log":
        return _Growth(scale, order)
    if order[1] or order[2]:
        slower = (0, 0, 1, 0) if order[1] else (0, 0, 0, 1)
        return _Growth(ONE * (order[1] or order[2]), tuple(map(Fraction, slower)))
    if any(order):
        raise Undecided("a limit could not be found")
    if sign(scale - 1):
        return _Growth(algebra.log(scale), order)
    return _growth(symbol.arguments[0] - 1, t, depth)
