"""Proofs that a function of one variable keeps one sign throughout an open interval."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import pairwise
from math import inf, prod
from typing import Any

from ..fields import array, integer, record, require, within_limit
from . import algebra
from .algebra import ONE, Poly, Symbol, Undecided, alone, constant, is_zero
from .expansion import expression, real_number, singularities
from .facts import ANY, evident_signs, sign
from .functions import DISCRETE, PIECEWISE, substitute
from .interval_arithmetic import PRECISIONS, Interval, enclose
from .limits import End, derivative, limit_sign
from .sturm import count_roots, integral

MAX_DEPTH = 120

_FIELDS = {"by", "domain", "bits", "factors", "at", "parts", "derivative"}


@dataclass(frozen=True)
class Span:
    """The open interval of `x` from `low` to `high`, and the signs that are `known` on it."""

    x: Symbol
    low: End
    high: End
    known: Mapping[Poly, int] = field(default_factory=dict)

    def outer(self, bits: int) -> Interval:
        low = -inf if self.low is None else _bounds(self.low, bits)[0]
        return low, inf if self.high is None else _bounds(self.high, bits)[1]

    def cut(self, points: list[Poly]) -> list["Span"]:
        ends = list(pairwise([self.low, *points, self.high]))
        ordered = all(a is None or b is None or sign(b - a) > 0 for a, b in ends)
        require(ordered, "the points must increase, and lie inside the interval")
        return [replace(self, low=a, high=b) for a, b in ends]

    def knowing(self, poly: Poly, its_sign: int) -> "Span":
        return replace(self, known={**self.known, poly: its_sign})

    def sign_at(self, poly: Poly, point: Poly) -> int:
        return sign(substitute(poly, {self.x: point}))

    def limit(self, poly: Poly, inward: int) -> int:
        return limit_sign(poly, self.x, self.low if inward > 0 else self.high, inward)

    def inside(self) -> Poly:
        if self.low is None or self.high is None:
            return self.low + 1 if self.low else self.high - 1 if self.high else constant(0)
        for bits in PRECISIONS:
            low, high = _bounds(self.low, bits)[1], _bounds(self.high, bits)[0]
            if low < high:
                return constant((Fraction(low) + Fraction(high)) / 2)
        raise Undecided("an interval is too short")

    def by_terms(self, poly: Poly) -> int | None:
        """The sign that all terms share, if they do."""
        positive = {s for s, _ in poly.all_powers() if self.known.get(alone(s)) == 1}
        if self.low is not None and sign(self.low) >= 0:
            positive.add(self.x)
        signs = evident_signs(poly, positive)
        return min(signs) if len(signs) == 1 else None

    def by_enclosure(self, poly: Poly, bits: int) -> int | None:
        low, high = enclose(poly, {self.x: self.outer(bits)}, bits)
        return 1 if low > 0 else -1 if high < 0 else None

    def by_sturm(self, poly: Poly, bits: int) -> int | None:
        """The sign of a polynomial, if Sturm's theorem finds no root but at the ends."""
        require(algebra.is_polynomial(poly) and poly.terms, "Sturm's theorem needs a polynomial")
        at_ends = sum(not self.sign_at(poly, end) for end in (self.low, self.high) if end)
        roots = count_roots(integral(algebra.coefficients(poly)), *self.outer(bits))
        return self.sign_at(poly, self.inside()) if roots == at_ends else None

    def by_slope(self, poly: Poly, slope: int, inward: int) -> int | None:
        """The sign of a monotone function, if it moves away from 0 from one end on."""
        start = self.limit(poly, inward)
        return None if start * slope * inward < 0 else start or slope * inward

    def by_curvature(self, poly: Poly, curvature: int) -> int | None:
        """The sign of a concave or convex function, if its limits at both ends settle it."""
        if self.low is None or self.high is None or not curvature:
            return None
        return None if curvature in (self.limit(poly, 1), self.limit(poly, -1)) else -curvature


def _bounds(value: Poly, bits: int) -> Interval:
    exact = value.rational
    return enclose(value, {}, bits) if exact is None else (exact, exact)


def is_analytic(poly: Poly) -> bool:
    return all(s.kind not in (*PIECEWISE, *DISCRETE, "floor") for s, _ in poly.all_powers())


def checked_sign(poly: Poly, span: Span, why: Any, depth: int = 0) -> int:
    """Check the reason `why`, and return the sign that it proves on the whole span.

    It also proves that the expression is smooth there.
    """
    within_limit(depth, MAX_DEPTH, "levels in a proof about an interval")
    record(why, "a reason", _FIELDS)
    require(poly.variables <= {span.x}, "the expression must have just the one variable")
    require(is_analytic(poly), "abs, min, max, floor and functions of integers are not smooth")
    needs = {base: kind for base, kind in singularities(poly).items() if base.variables}
    missing = [base for base in needs if base not in span.known]
    for base, reason in zip(
        missing, array(why.get("domain", []), "domain", len(missing)), strict=True
    ):
        span = span.knowing(base, checked_sign(base, span, reason, depth + 1))
    for base, must_be_positive in needs.items():
        allowed = (1,) if must_be_positive else (1, -1)
        require(span.known[base] in allowed, "the expression is undefined on the interval")
    result = _by_rule(poly, span, why, depth + 1)
    require(result in ANY, "a reason does not settle the sign on its interval")
    return int(result or 0)


def _by_rule(poly: Poly, span: Span, why: Any, depth: int) -> int | None:
    bits = integer(why.get("bits", PRECISIONS[0]), "bits", PRECISIONS)
    match why.get("by"):
        case "terms":
            return 0 if is_zero(poly) else span.by_terms(poly)
        case "enclosure":
            return span.by_enclosure(poly, bits)
        case "sturm":
            return span.by_sturm(poly, bits)
        case "slope from left" | "slope from right" as rule:
            slope = checked_sign(derivative(poly, span.x), span, why.get("derivative"), depth)
            return span.by_slope(poly, slope, 1 if rule == "slope from left" else -1)
        case "curvature":
            second = derivative(derivative(poly, span.x), span.x)
            return span.by_curvature(poly, checked_sign(second, span, why.get("derivative"), depth))
        case "split":
            points = list(map(real_number, array(why.get("at"), "at")))
            parts = zip(
                span.cut(points), array(why.get("parts"), "parts", len(points) + 1), strict=True
            )
            signs = {checked_sign(poly, part, reason, depth) for part, reason in parts}
            signs |= {span.sign_at(poly, point) for point in points}
            return min(signs) if len(signs) == 1 else None
        case "factors":
            above, below, result = list[Poly](), list[Poly](), 1
            for entry in array(why.get("factors"), "factors"):
                text, exponent, reason = array(entry, "a factor", 3)
                integer(exponent, "an exponent", range(-algebra.MAX_DEGREE, algebra.MAX_DEGREE))
                factor = expression(text)
                its_sign = checked_sign(factor, span, reason, depth)
                require(its_sign, "a factor must not be 0")
                (above if exponent > 0 else below).append(factor ** abs(exponent))
                result *= its_sign ** abs(exponent)
            return result if is_zero(prod(below, start=poly) - prod(above, start=ONE)) else None
    return None
