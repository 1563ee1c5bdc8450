"""Applying functions to expanded expressions, forming finite sums, and substituting.

Here factorial(u) is 1 for u < 1 and u*factorial(u - 1) otherwise, and binomial(u, k) is
u*(u - 1)*...*(u - k + 1)/k! for a natural number k and otherwise 0. So both are defined everywhere.
A series is defined where its term is, for each index in its range. Its limits are integers.
"""

from collections.abc import Container, Mapping
from fractions import Fraction
from functools import cache
from itertools import count
from math import comb, factorial, floor, prod

from ..fields import within_limit
from . import algebra
from .algebra import (
    ONE,
    Poly,
    Rational,
    Symbol,
    Undecided,
    Undefined,
    alone,
    constant,
    term,
    total,
)
from .facts import NONNEGATIVE, NONZERO, POSITIVE, Signs, domain, evident_signs
from .interval_arithmetic import PRECISIONS, enclose, sign

MAX_LENGTH = 10_000
MAX_EXPANDED_BINOMIAL = 50

PIECEWISE = ("abs", "max", "min")
DISCRETE = ("binomial", "entry", "factorial", "series")

_SERIAL_NUMBERS = count()


def hidden_variable() -> Symbol:
    """A new variable that no text can name."""
    return Symbol(f"#{next(_SERIAL_NUMBERS)}")


def pieces(symbol: Symbol) -> tuple[Poly, Poly, Poly]:
    """A definition by cases: a test, the value where it is at least 0, and the value elsewhere."""
    first, last = symbol.arguments[0], symbol.arguments[-1]
    if symbol.kind == "abs":
        return first, first, -first
    if symbol.kind == "factorial":
        return first - 1, first * applied("factorial", first - 1), ONE
    if symbol.kind == "series":
        index, low = min(symbol.arguments[1].variables), symbol.arguments[2]
        return last - low, series(first, index, low, last - 1) + term_at(symbol, last), constant(0)
    return (first - last if symbol.kind == "max" else last - first), first, last


def applied(kind: str, *arguments: Poly) -> Poly:
    """Apply abs, max, min, floor, factorial or binomial, or take an entry of a sequence."""
    if kind == "binomial":
        return _binomial(*arguments)
    if kind == "factorial" and not arguments[0].variables:
        return constant(factorial(_natural(arguments[0])))
    if kind in DISCRETE:
        return alone(Symbol(kind, *arguments))
    if kind == "abs" and str(-arguments[0]) > str(arguments[0]):
        arguments = (-arguments[0],)
    symbol = Symbol(kind, *sorted(arguments, key=str))
    if kind != "floor":
        test, above, below = pieces(symbol)
        return alone(symbol) if test.variables else above if sign(test) >= 0 else below
    if symbol.variables:
        return alone(symbol)
    for bits in PRECISIONS:
        high = enclose(arguments[0], {}, bits)[1]
        if isinstance(high, Fraction) and sign(arguments[0] - floor(high)) >= 0:
            return constant(floor(high))
    raise Undecided("a floor could not be found")


def _natural(value: Poly) -> int:
    exact = value.rational
    if exact is None or exact < 0 or exact.denominator > 1:
        raise Undefined("a factorial or a binomial needs a natural number")
    within_limit(int(exact), MAX_LENGTH, "in a factorial or a binomial")
    return int(exact)


def _binomial(top: Poly, bottom: Poly) -> Poly:
    if bottom.variables:
        return alone(Symbol("binomial", top, bottom))
    if sign(bottom) < 0:
        return constant(0)
    k, exact = _natural(bottom), top.rational
    if exact is not None and exact.denominator == 1 and 0 <= exact < 2**32:
        return constant(comb(int(exact), k))
    if top.variables and k > MAX_EXPANDED_BINOMIAL:
        return alone(Symbol("binomial", top, bottom))
    return prod(((top - j) * Fraction(1, j + 1) for j in range(k)), start=ONE)


def series(
    body: Poly, index: Symbol, low: Poly, high: Poly, positive: Container[Symbol] = ()
) -> Poly:
    """The sum of `body` over low <= index <= high, term by term, with constant factors outside.

    An empty sum is 0, but such a factor may be undefined then: see `needs_a_term`.
    """
    length = high - low + 1
    if length.rational is not None:
        within_limit(floor(length.rational), MAX_LENGTH, "terms in a sum")
        places = range(floor(length.rational))
        return total(substitute(body, {index: low + place}) for place in places)
    if not evident_signs(length, positive) <= NONNEGATIVE:
        length = applied("max", length, constant(0))
    parts = []
    for monomial, c in body.terms.items():
        inner = term(tuple(power for power in monomial if index in power[0].variables))
        outer = term(tuple(power for power in monomial if index not in power[0].variables))
        parts.append(outer * c * (length if inner == ONE else _series(inner, index, low, high)))
    return total(parts)


def _series(body: Poly, index: Symbol, low: Poly, high: Poly) -> Poly:
    """The index takes the first name that is free, so that equal sums are equal symbols."""
    taken = (body.variables - {index}) | low.variables | high.variables
    names = (letter + "_" * marks for marks in count() for letter in "ijk")
    name = alone(Symbol(next(own for own in names if own not in taken)))
    return alone(Symbol("series", substitute(body, {index: name}), name, low, high))


def term_at(symbol: Symbol, place: Poly) -> Poly:
    """The term of a series at an index."""
    body, index, _, _ = symbol.arguments
    return substitute(body, {min(index.variables): place})


def is_total(poly: Poly) -> bool:
    """Whether an expression is plainly defined everywhere. Nested series never are."""
    parts = [part for s, _ in poly.all_powers() if s.kind == "series" for part in s.arguments]
    is_nested = any(s.kind == "series" for part in parts for s, _ in part.all_powers())
    return not is_nested and not any(map(domain, [poly, *parts]))


def needs_a_term(body: Poly, index: Symbol, low: Poly, high: Poly) -> bool:
    """Whether `series` takes out a factor that only a term of the sum shows to be defined."""
    outer = (Poly([((power,), 1)]) for power in body.powers if index not in power[0].variables)
    return (high - low).rational is None and not all(map(is_total, outer))


def substitute(
    poly: Poly,
    values: Mapping[Symbol, Poly],
    positive: Container[Symbol] = (),
    logs: Mapping[Poly, Poly] | None = None,
) -> Poly:
    """Replace symbols. Raises `Undefined` if a part becomes undefined, or might.

    The logarithms and powers of a positive expression in `logs` are rewritten by its entry there.
    """

    def checked(value: Poly, signs: Signs) -> Poly:
        if not value.variables and sign(value) not in signs:
            raise Undefined("an expression is undefined at a point")
        return value

    def of_symbol(symbol: Symbol) -> Poly:
        if symbol.kind == "series":
            index = hidden_variable()
            body, low, high = map(of_poly, (term_at(symbol, alone(index)), *symbol.arguments[2:]))
            if needs_a_term(body, index, low, high):
                raise Undefined("a factor of a sum might be undefined")
            return series(body, index, low, high, positive)
        if symbol.kind == "log":
            if logs and symbol.arguments[0] in logs:
                return logs[symbol.arguments[0]]
            return algebra.log(checked(of_poly(symbol.arguments[0]), POSITIVE), positive)
        arguments = list(map(of_poly, symbol.arguments))
        is_wrapper = symbol.kind in ("sum", "radicand")
        return arguments[0] if is_wrapper else applied(symbol.kind, *arguments)

    @cache
    def of_power(symbol: Symbol, exponent: Rational) -> Poly:
        if symbol in values:
            base = values[symbol]
        elif symbol.kind == "variable" or not symbol.variables:
            return alone(symbol, exponent)
        elif symbol.kind == "exp":
            return algebra.exp(of_poly(symbol.arguments[0]) * exponent)
        elif logs and symbol.kind in ("sum", "radicand") and symbol.arguments[0] in logs:
            return algebra.exp(logs[symbol.arguments[0]] * exponent)
        else:
            base = of_symbol(symbol)
        if exponent < 0:
            checked(base, NONZERO)
        if exponent.denominator > 1:
            checked(base, NONNEGATIVE)
        return algebra.power(base, exponent, positive)

    def of_poly(inner: Poly) -> Poly:
        return total(
            prod((of_power(*power) for power in monomial), start=constant(c))
            for monomial, c in inner.terms.items()
        )

    return of_poly(poly)
