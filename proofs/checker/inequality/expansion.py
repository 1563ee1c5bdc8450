"""Expanding syntax trees into expressions, and listing where they are defined."""

from collections.abc import Callable, Container, Mapping
from fractions import Fraction
from functools import reduce
from math import floor, prod
from typing import Any, NamedTuple

from ..fields import Unreadable, array, rational, record, require, within_limit
from ..heartbeat import beat
from . import algebra
from .algebra import (
    INFINITY,
    ONE,
    PI,
    Poly,
    Symbol,
    T,
    Undecided,
    Undefined,
    alone,
    base_of,
    constant,
    total,
)
from .facts import (
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    SIGNS,
    ZERO,
    Fact,
    Signs,
    evident_signs,
    fact,
    has_undefined_constant,
    sign,
)
from .functions import (
    EXTREMES,
    MAX_LENGTH,
    applied,
    combined,
    fold,
    hidden_variable,
    needs_a_term,
)
from .syntax import FOLDS, Comparison, Tree, number, parse_expression


class DomainCondition(NamedTuple):
    """A fact that makes the text `source` defined. It must hold throughout the `scope`.

    It may be sufficient without being necessary: x^y asks for x > 0, but has a value at y = 2.
    """

    fact: Fact
    source: str
    is_necessary: bool
    scope: tuple[Fact, ...]


def entry_of(name: str, index: Poly) -> Poly:
    return applied("entry", alone(Symbol(f"{name}[]")), index)


class Reader:
    """Expands trees, and collects the `conditions` under which they are defined.

    A name stands for its entry in `values`, or else for a variable, which may be known `positive`.
    `known` holds the signs of bases of powers, and of `to - from` in sums, as they were written.
    `entry` gives the entries of sequences.
    """

    def __init__(
        self,
        values: Mapping[str, Poly] | None = None,
        positive: Container[Symbol] = (),
        known: Container[Fact] = (),
        entry: Callable[[str, Poly], Poly] = entry_of,
    ) -> None:
        self._values, self._positive, self._known = dict(values or {}), positive, known
        self._entry, self._terms_read = entry, 0
        self._scope: tuple[Fact, ...] = ()
        self._is_writing_out = False
        self.conditions: list[DomainCondition] = []

    def guards(self, comparison: Comparison) -> tuple[Fact, ...]:
        return tuple(map(self.fact, comparison.guards))

    def fact(self, comparison: Comparison) -> Fact:
        self._scope = self.guards(comparison)
        left = self.value(comparison.left)
        if comparison.right.head == "∞" and comparison.relation == "<":
            return Fact(algebra.exp(left), POSITIVE)  # It says only that the left side is defined.
        return fact(left - self.value(comparison.right), SIGNS[comparison.relation])

    def value(self, tree: Tree) -> Poly:
        if tree.head == "number":
            return constant(number(tree.text))
        if tree.head == "name":
            return self._values.get(tree.text) or alone(Symbol(tree.text))
        if tree.head == "invert":
            return self._reciprocal(tree.parts[0], tree)
        if tree.head == "entry":
            return self._entry(tree.parts[0].text, self.value(tree.parts[1]))
        if tree.head in FOLDS:
            return self._fold(tree)
        require(tree.head != "∞", "∞ can stand only as the upper limit of a sum, or after <")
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
            case "cosh" | "sinh":
                rising, falling = algebra.exp(parts[0]), algebra.exp(-parts[0])
                return (rising + (falling if tree.head == "cosh" else -falling)) * Fraction(1, 2)
            case "tanh":
                return ONE - algebra.inverse(algebra.exp(parts[0] * 2) + 1) * 2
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
            case "abs" | "floor" | "binomial":
                return applied(tree.head, *parts)
            case "factorial":
                self._need(parts[0], NONNEGATIVE, tree)
                return applied(tree.head, *parts)
            case "pi":
                return alone(PI)
        return reduce(lambda a, b: applied(tree.head, a, b), parts)

    def _fold(self, tree: Tree) -> Poly:
        kind = "series" if tree.head == "sum" and tree.parts[3].head == "∞" else tree.head
        low = self.value(tree.parts[2])
        high = alone(INFINITY) if kind == "series" else self.value(tree.parts[3])
        if kind in EXTREMES:
            self._need(high - low, NONNEGATIVE, tree)
        if (last := (high - low).rational) is not None:
            within_limit(floor(last) + 1, MAX_LENGTH, "terms in a sum")
            was_writing_out, self._is_writing_out = self._is_writing_out, True
            terms = [self._term(tree, low + place) for place in range(floor(last) + 1)]
            self._is_writing_out = was_writing_out
            return combined(kind, terms)
        if kind == "sum" and Fact(high - low, NEGATIVE) in self._known:
            return constant(0)
        index = Symbol(tree.parts[1].text)
        outside = (low, high, *self._values.values(), *(poly for poly, _ in self._scope))
        is_taken = any(index in poly.variables for poly in outside)
        if self._is_writing_out or is_taken or index in self._positive:
            index = hidden_variable()
        outer, k = self._scope, alone(index)
        gaps = [k - low] if kind == "series" else [k - low, high - k]
        self._scope += tuple(Fact(gap, NONNEGATIVE) for gap in gaps)
        body = self._term(tree, k)
        self._scope = outer
        if kind == "series":
            self._need(fold("convergence", body, index, low, high), POSITIVE, tree)
        may_be_empty = kind == "sum" and Fact(high - low, NONNEGATIVE) not in self._known
        if may_be_empty and needs_a_term(body, index, low, high):
            self._need(high - low + 1, POSITIVE, tree, is_necessary=False)
        return fold(kind, body, index, low, high, self._positive)

    def _term(self, tree: Tree, place: Poly) -> Poly:
        beat()
        self._terms_read += 1
        within_limit(self._terms_read, 10 * MAX_LENGTH, "terms in all sums")
        outer, self._values = self._values, self._values | {tree.parts[1].text: place}
        term = self.value(tree.parts[0])
        self._values = outer
        return term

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
        if Fact(base, NEGATIVE) in self._known or (not base.variables and sign(base) < 0):
            return self._power_of_negative(base, exponent, tree)
        is_zero = Fact(base, ZERO) in self._known
        if not base.variables and not sign(base):
            if exponent.variables:
                raise Undecided(f"the base of {tree.text[:40]} is not positive")
            is_zero = True
        if is_zero:
            self._need(exponent, POSITIVE, tree)
            return constant(0)
        if Fact(base, POSITIVE) not in self._known:
            self._need(base, POSITIVE, tree, is_necessary=False)
        return algebra.exp(exponent * algebra.log(base, self._positive))

    def _power_of_negative(self, base: Poly, exponent: Poly, tree: Tree) -> Poly:
        if Fact(base, NEGATIVE) not in self._known:  # So that an assumption with it is left out.
            self.conditions.append(
                DomainCondition(Fact(-base, POSITIVE), tree.text, False, self._scope)
            )
        self._need(exponent - applied("floor", exponent), ZERO, tree)
        size = algebra.exp(exponent * algebra.log(-base, self._positive))
        return applied("alternation", exponent) * size

    def _need(self, value: Poly, signs: Signs, tree: Tree, is_necessary: bool = True) -> None:
        if not value.variables or algebra.is_zero(value):
            if (0 if value.variables else sign(value)) not in signs:
                is_certain = is_necessary and not self._scope  # A sum may have no terms.
                raise (Undefined if is_certain else Undecided)(f"{tree.text[:60]} is undefined")
        elif not evident_signs(value, self._positive) <= signs:
            condition = DomainCondition(Fact(value, signs), tree.text, is_necessary, self._scope)
            self.conditions.append(condition)


def expression(text: Any) -> Poly:
    """Expand a text of a proof. A step is judged by this form, not by the text."""
    poly = Reader().value(parse_expression(text))
    require(not has_undefined_constant(poly), "an expression is undefined")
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
    from .sturm import count_roots, integral, sign_at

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
