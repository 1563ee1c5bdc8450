"""Applying functions to expanded expressions, forming sums and other folds, and substituting.

Here factorial(u) is 1 for u < 1 and u*factorial(u - 1) otherwise, and binomial(u, k) is
u*(u - 1)*...*(u - k + 1)/k! for a natural number k and otherwise 0. So both are defined everywhere.
A fold is defined where its term is, for each index in its range. Its limits are integers.
`greatest` and `least` also need a term, and a series must converge.
"""

from collections.abc import Container, Mapping, Sequence
from fractions import Fraction
from functools import cache, partial, reduce
from itertools import count
from math import comb, factorial, floor, prod

from ..fields import within_limit
from . import algebra
from .algebra import (
    BINDING,
    ONE,
    Poly,
    Rational,
    Symbol,
    Undefined,
    alone,
    constant,
    term,
    total,
)
from .facts import NONNEGATIVE, NONZERO, POSITIVE, Signs, domain, evident_signs, sign

MAX_LENGTH = 10_000
MAX_EXPANDED_BINOMIAL = 50

PIECEWISE = ("abs", "alternation", "max", "min")
DISCRETE = ("binomial", "entry", "factorial", *BINDING)
EXTREMES = {"greatest": "max", "least": "min"}

_SERIAL_NUMBERS = count()


def hidden_variable() -> Symbol:
    """A new variable that no text can name. Unlike "#i", it is no index of a general fact."""
    return Symbol(f"!{next(_SERIAL_NUMBERS)}")


def pieces(symbol: Symbol) -> tuple[Poly, Poly, Poly]:
    """A definition by cases: a test, the value where it is at least 0, and the value elsewhere."""
    first, last = symbol.arguments[0], symbol.arguments[-1]
    if symbol.kind == "abs":
        return first, first, -first
    if symbol.kind == "factorial":
        return first - 1, first * applied("factorial", first - 1), ONE
    if symbol.kind == "alternation":
        return first - applied("floor", first * Fraction(1, 2)) * 2 - 1, -ONE, ONE
    if symbol.kind in BINDING:
        index, low = min(symbol.arguments[1].variables), symbol.arguments[2]
        terms = [fold(symbol.kind, first, index, low, last - 1), term_at(symbol, last)]
        if symbol.kind in EXTREMES:
            return last - low - 1, combined(symbol.kind, terms), terms[1]
        return last - low, combined(symbol.kind, terms), combined(symbol.kind, [])
    return (first - last if symbol.kind == "max" else last - first), first, last


def applied(kind: str, *arguments: Poly) -> Poly:
    """Apply a piecewise function, floor, factorial or binomial, or take an entry of a sequence."""
    if kind == "binomial":
        return _binomial(*arguments)
    if kind == "factorial" and not arguments[0].variables:
        return constant(factorial(_natural(arguments[0])))
    if kind in DISCRETE:
        return alone(Symbol(kind, *arguments))
    if kind == "alternation" and (shift := floor(arguments[0].terms.get((), 0))):
        return applied(kind, arguments[0] - shift) * (-1 if shift % 2 else 1)
    if kind == "abs" and str(-arguments[0]) > str(arguments[0]):
        arguments = (-arguments[0],)
    symbol = Symbol(kind, *sorted(arguments, key=str))
    if kind != "floor":
        test, above, below = pieces(symbol)
        return alone(symbol) if test.variables else above if sign(test) >= 0 else below
    if symbol.variables:
        return alone(symbol)
    if (exact := arguments[0].rational) is not None:
        return constant(floor(exact))
    from .interval_arithmetic import rounded_down

    return constant(rounded_down(arguments[0]))


def _natural(value: Poly) -> int:
    exact = value.rational
    if exact is None or exact < 0 or exact.denominator > 1:
        raise Undefined("a factorial or a binomial needs a natural number")
    within_limit(int(exact), MAX_LENGTH, "in a factorial or a binomial")
    return int(exact)


def _binomial(upper: Poly, lower: Poly) -> Poly:
    if lower.variables:
        return alone(Symbol("binomial", upper, lower))
    if sign(lower) < 0:
        return constant(0)
    k, exact = _natural(lower), upper.rational
    if exact is not None and exact.denominator == 1 and 0 <= exact < 2**32:
        return constant(comb(int(exact), k))
    if upper.variables and k > MAX_EXPANDED_BINOMIAL:
        return alone(Symbol("binomial", upper, lower))
    return prod(((upper - j) * Fraction(1, j + 1) for j in range(k)), start=ONE)


def combined(kind: str, terms: Sequence[Poly]) -> Poly:
    """The sum, product, greatest or least of some terms."""
    if kind not in EXTREMES:
        return total(terms) if kind == "sum" else prod(terms, start=ONE)
    if not terms:
        raise Undefined(f"{kind} needs a term")
    return reduce(partial(applied, EXTREMES[kind]), dict.fromkeys(terms))


def fold(
    kind: str, body: Poly, index: Symbol, low: Poly, high: Poly, positive: Container[Symbol] = ()
) -> Poly:
    """Combine `body` over low <= index <= high. A fixed number of terms is written out.

    A sum is taken term by term, with constant factors outside. An empty sum is 0, but such a
    factor may be undefined then: see `needs_a_term`.
    """
    length = high - low + 1
    if length.rational is not None:
        within_limit(floor(length.rational), MAX_LENGTH, "terms in a sum")
        places = range(floor(length.rational))
        return combined(kind, [substitute(body, {index: low + place}) for place in places])
    if kind != "sum":
        return _bound(kind, body, index, low, high)
    if not evident_signs(length, positive) <= NONNEGATIVE:
        length = applied("max", length, constant(0))
    parts = []
    for monomial, c in body.terms.items():
        inner = term(tuple(power for power in monomial if index in power[0].variables))
        outer = term(tuple(power for power in monomial if index not in power[0].variables))
        parts.append(
            outer * c * (length if inner == ONE else _bound(kind, inner, index, low, high))
        )
    return total(parts)


summation = partial(fold, "sum")


def _bound(kind: str, body: Poly, index: Symbol, low: Poly, high: Poly) -> Poly:
    """The index takes the first name that is free, so that equal folds are equal symbols."""
    taken = (body.variables - {index}) | low.variables | high.variables
    names = (letter + "_" * marks for marks in count() for letter in "ijk")
    name = alone(Symbol(next(name for name in names if name not in taken)))
    return alone(Symbol(kind, substitute(body, {index: name}), name, low, high))


def term_at(symbol: Symbol, place: Poly) -> Poly:
    """The term of a fold at an index."""
    body, index, _, _ = symbol.arguments
    return substitute(body, {min(index.variables): place})


def is_total(poly: Poly) -> bool:
    """Whether an expression is plainly defined everywhere. Series and nested folds never are."""
    folds = [s for s, _ in poly.all_powers() if s.kind in BINDING]
    parts = [part for s in folds for part in s.arguments]
    is_nested = any(s.kind in BINDING for part in parts for s, _ in part.all_powers())
    is_finite = all(s.kind in ("sum", "prod") for s in folds)
    return is_finite and not is_nested and not any(map(domain, [poly, *parts]))


def needs_a_term(body: Poly, index: Symbol, low: Poly, high: Poly) -> bool:
    """Whether `summation` takes out a factor that only a term of the sum shows to be defined."""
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
        if symbol.kind in BINDING:
            index = hidden_variable()
            body, low, high = map(of_poly, (term_at(symbol, alone(index)), *symbol.arguments[2:]))
            if symbol.kind == "sum" and needs_a_term(body, index, low, high):
                raise Undefined("a factor of a sum might be undefined")
            return fold(symbol.kind, body, index, low, high, positive)
        if symbol.kind == "log":
            if logs and symbol.arguments[0] in logs:
                return logs[symbol.arguments[0]]
            return algebra.log(checked(of_poly(symbol.arguments[0]), POSITIVE), positive)
        arguments = list(map(of_poly, symbol.arguments))
        is_wrapper = symbol.kind in ("denominator", "radicand")
        return arguments[0] if is_wrapper else applied(symbol.kind, *arguments)

    @cache
    def of_power(symbol: Symbol, exponent: Rational) -> Poly:
        if symbol in values:
            base = values[symbol]
        elif symbol.kind == "variable" or not symbol.variables:
            return alone(symbol, exponent)
        elif symbol.kind == "exp":
            return algebra.exp(of_poly(symbol.arguments[0]) * exponent)
        elif logs and symbol.kind in ("denominator", "radicand") and symbol.arguments[0] in logs:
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
