"""Expanding syntax trees into expressions, and listing where they are defined."""

from collections.abc import Container, Mapping
from fractions import Fraction
from functools import cache, reduce
from math import floor, prod
from typing import Any, NamedTuple

from ..fields import Unreadable, array, rational, record, require
from . import algebra
from .algebra import (
    ONE,
    Poly,
    Rational,
    Symbol,
    T,
    Undecided,
    Undefined,
    alone,
    base_of,
    constant,
    total,
)
from .facts import NONNEGATIVE, NONZERO, POSITIVE, SIGNS, Fact, Signs, evident_signs, fact
from .interval_arithmetic import PRECISIONS, enclose, sign
from .sturm import count_roots, integral, sign_at
from .syntax import Comparison, Tree, number, parse_expression

PIECEWISE = ("abs", "max", "min")


class Condition(NamedTuple):
    """A fact that makes the text `source` defined.

    It may be sufficient without being necessary: x^y asks for x > 0, but has a value at y = 2.
    """

    fact: Fact
    source: str
    is_necessary: bool


class Reader:
    """Expands trees, and collects the `conditions` under which they are defined.

    A name stands for its entry in `values`, or else for a variable, which may be known `positive`.
    """

    def __init__(
        self, values: Mapping[str, Poly] | None = None, positive: Container[Symbol] = ()
    ) -> None:
        self._values, self._positive = values or {}, positive
        self.conditions: list[Condition] = []

    def fact(self, comparison: Comparison) -> Fact:
        difference = self.value(comparison.left) - self.value(comparison.right)
        return fact(difference, SIGNS[comparison.relation])

    def value(self, tree: Tree) -> Poly:
        if tree.head == "number":
            return constant(number(tree.text))
        if tree.head == "name":
            return self._values.get(tree.text) or alone(Symbol(tree.text))
        if tree.head == "invert":
            return self._reciprocal(tree.parts[0], tree)
        parts = list(map(self.value, tree.parts))
        match tree.head:
            case "+":
                return total(parts)
            case "*":
                return prod(parts[1:], start=parts[0])
            case "negate":
                return -parts[0]
            case "^" | "sqrt":
                return self._power(parts[0], [*parts, constant(Fraction(1, 2))][1], tree)
            case "exp":
                return algebra.exp(parts[0])
            case "ln" | "log" | "log2" | "log10":
                parts += [constant(int(tree.head[3:]))] if tree.head[3:] else []
                for part in parts:
                    self._need(part, POSITIVE, tree)
                value, *base = (algebra.log(part, self._positive) for part in parts)
                if base:
                    self._need(parts[1] - 1, NONZERO, tree)
                return value * algebra.inverse(base[0]) if base else value
            case "ceil":
                return -applied("floor", -parts[0])
            case "abs" | "floor":
                return applied(tree.head, parts[0])
        return reduce(lambda a, b: applied(tree.head, a, b), parts)

    def _reciprocal(self, tree: Tree, source: Tree) -> Poly:
        """1/tree, taken factor by factor so that denominators stay small."""
        if tree.head == "*" or (tree.head == "+" and len(tree.parts) == 1):
            return prod((self._reciprocal(part, source) for part in tree.parts), start=ONE)
        if tree.head == "^" and tree.parts[1].text in map(str, range(1, 100)):
            return self._reciprocal(tree.parts[0], source) ** int(tree.parts[1].text)
        value = self.value(tree)
        self._need(value, NONZERO, source)
        return algebra.inverse(value)

    def _power(self, base: Poly, exponent: Poly, tree: Tree) -> Poly:
        exact = exponent.rational
        if exact is not None:
            if algebra.is_huge(base, exact) and not any(tree.names()):
                raise Unreadable(f"the number {tree.text[:40]} is too large")
            if exact <= 0:
                self._need(base, NONZERO, tree)
            if exact.denominator > 1:
                self._need(base, NONNEGATIVE, tree)
            return algebra.power(base, exact, self._positive)
        if not base.variables and sign(base) <= 0:
            if exponent.variables or sign(base) < 0:
                raise Undecided(f"the base of {tree.text[:40]} is not positive")
            self._need(exponent, POSITIVE, tree)
            return constant(0)
        self._need(base, POSITIVE, tree, is_necessary=False)
        return algebra.exp(exponent * algebra.log(base, self._positive))

    def _need(self, value: Poly, signs: Signs, tree: Tree, is_necessary: bool = True) -> None:
        if not value.variables or algebra.is_zero(value):
            if (0 if value.variables else sign(value)) not in signs:
                raise (Undefined if is_necessary else Undecided)(f"{tree.text[:60]} is undefined")
        elif not evident_signs(value, self._positive) <= signs:
            self.conditions.append(Condition(Fact(value, signs), tree.text, is_necessary))


def expression(text: Any) -> Poly:
    """Expand a text of a proof. A step is judged by this form, not by the text."""
    poly = Reader().value(parse_expression(text))
    for base, must_be_positive in singularities(poly).items():  # sqrt(-exp(x)) leaves sqrt(-1).
        allowed = POSITIVE if must_be_positive else NONZERO
        require(base.variables or sign(base) in allowed, "an expression is undefined")
    return poly


def singularities(poly: Poly) -> dict[Poly, bool]:
    """The divisors, radicands and arguments of logarithms, and whether each must be positive.

    The expression is smooth where all are nonzero and those marked True are positive.
    """
    found: dict[Poly, bool] = {}
    for symbol, exponent in poly.all_powers():
        if symbol.kind == "log":
            found[symbol.arguments[0]] = True
        if symbol.kind != "exp" and (exponent < 0 or exponent.denominator > 1):
            base = base_of(symbol)
            found[base] = found.get(base, False) or exponent.denominator > 1
    return found


def real_number(value: Any) -> Poly:
    """A constant expression, or the one root of a polynomial in an interval."""
    if type(value) is not dict:
        result = expression(value)
        require(not result.variables, "a number cannot hold variables")
        return result
    record(value, "a root", {"polynomial", "interval"})
    poly = expression(value.get("polynomial"))
    require(algebra.is_polynomial(poly) and len(poly.variables) == 1, "a root needs a polynomial")
    low, high = (Fraction(*rational(end)) for end in array(value.get("interval"), "interval", 2))
    monic = algebra.coefficients(poly)
    whole = integral(monic)
    crosses = low < high and sign_at(whole, low) * sign_at(whole, high) < 0
    require(crosses and count_roots(whole, low, high) == 1, "the interval must isolate a root")
    if len(monic) == 3:  # As radicals, different roots can cancel.
        radical = algebra.power(constant(monic[1] ** 2 / 4 - monic[0]), Fraction(1, 2))
        return radical * sign_at(whole, high) - monic[1] / 2
    in_t = total(alone(T, degree) * c for degree, c in enumerate(whole))
    return alone(Symbol("root", in_t, constant(low), constant(high)))


def pieces(symbol: Symbol) -> tuple[Poly, Poly, Poly]:
    """For abs, max or min: a test, the value where it is at least 0, and the value elsewhere."""
    first, last = symbol.arguments[0], symbol.arguments[-1]
    if symbol.kind == "abs":
        return first, first, -first
    return (first - last if symbol.kind == "max" else last - first), first, last


def applied(kind: str, *arguments: Poly) -> Poly:
    """Apply abs, max, min or floor. Constant arguments are evaluated."""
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


def substitute(poly: Poly, values: Mapping[Symbol, Poly], positive: Container[Symbol] = ()) -> Poly:
    """Replace symbols. Raises `Undefined` if that makes a part an undefined constant."""

    def checked(value: Poly, signs: Signs) -> Poly:
        if not value.variables and sign(value) not in signs:
            raise Undefined("an expression is undefined at a point")
        return value

    @cache
    def of_power(symbol: Symbol, exponent: Rational) -> Poly:
        if symbol in values:
            base = values[symbol]
        elif symbol.kind == "variable" or not symbol.variables:
            return alone(symbol, exponent)
        else:
            base, *others = map(of_poly, symbol.arguments)
            if symbol.kind == "exp":
                return algebra.exp(base * exponent)
            if symbol.kind == "log":
                base = algebra.log(checked(base, POSITIVE), positive)
            elif symbol.kind not in ("sum", "radicand"):
                base = applied(symbol.kind, base, *others)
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
