"""Facts about the sign of an expression, and the arithmetic of signs."""

from collections.abc import Container, Iterable
from functools import lru_cache, reduce
from typing import NamedTuple

from .algebra import ALWAYS_POSITIVE, Poly, Rational, Symbol, Undecided, base_of
from .interval_arithmetic import sign

Signs = frozenset[int]

NEGATIVE, ZERO, POSITIVE = (frozenset([value]) for value in (-1, 0, 1))
NONNEGATIVE, NONZERO, ANY = POSITIVE | ZERO, POSITIVE | NEGATIVE, POSITIVE | ZERO | NEGATIVE
SIGNS = {
    "<": NEGATIVE,
    "<=": NEGATIVE | ZERO,
    "=": ZERO,
    "!=": NONZERO,
    ">=": NONNEGATIVE,
    ">": POSITIVE,
}


class Fact(NamedTuple):
    """The expression is defined, and has one of these signs."""

    poly: Poly
    signs: Signs

    def negated(self) -> "Fact":
        return fact(self.poly, ANY - self.signs)


def fact(poly: Poly, signs: Signs) -> Fact:
    """Make a fact in normal form: p < 0 becomes -p > 0, and p <= 0 becomes -p >= 0."""
    if signs & NONZERO == NEGATIVE:
        return Fact(-poly, product_signs([signs, NEGATIVE]))
    return Fact(poly, signs)


@lru_cache(maxsize=4096)
def domain(poly: Poly) -> tuple[Fact, ...]:
    """The facts that hold exactly where an expression is defined, innermost first.

    Constants are settled when they are read. The term of a series is not looked into.
    """
    needs = []
    for symbol, exponent in poly.all_powers():
        if symbol.variables and symbol.kind != "exp":
            if symbol.kind == "log":
                needs.append(Fact(symbol.arguments[0], POSITIVE))
            if exponent < 0:
                needs.append(Fact(base_of(symbol), NONZERO))
            if exponent.denominator > 1:
                needs.append(Fact(base_of(symbol), NONNEGATIVE))
    return tuple(dict.fromkeys(needs))


def product_signs(factors: Iterable[Signs]) -> Signs:
    return reduce(lambda a, b: frozenset(x * y for x in a for y in b), factors, POSITIVE)


def sum_signs(parts: Iterable[Signs]) -> Signs:
    def plus(a: Signs, b: Signs) -> Signs:
        if any(x * y < 0 for x in a for y in b):
            return ANY
        return frozenset(x or y for x in a for y in b)

    return reduce(plus, parts, ZERO)


def power_signs(signs: Signs, exponent: Rational) -> Signs:
    if exponent.denominator > 1 or exponent % 2 == 0:
        signs = frozenset(map(abs, signs))
    return signs - ZERO if exponent < 0 else signs


def evident_signs(poly: Poly, positive: Container[Symbol] = ()) -> Signs:
    """The signs that an expression can have, judged term by term."""
    if not poly.variables:
        try:
            return frozenset([sign(poly)])
        except Undecided:
            return ANY

    def of_symbol(symbol: Symbol) -> Signs:
        if symbol.kind in ALWAYS_POSITIVE or symbol in positive:
            return POSITIVE
        if symbol.kind in ("sum", "radicand"):
            return evident_signs(symbol.arguments[0], positive) | POSITIVE
        if not symbol.variables:
            return evident_signs(Poly([(((symbol, 1),), 1)]))
        return NONNEGATIVE if symbol.kind == "abs" else ANY

    signs = {power: power_signs(of_symbol(power[0]), power[1]) for power in poly.powers}
    return sum_signs(
        product_signs([POSITIVE if c > 0 else NEGATIVE, *map(signs.__getitem__, monomial)])
        for monomial, c in poly.terms.items()
    )
