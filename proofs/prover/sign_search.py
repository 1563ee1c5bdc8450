"""Finding a reason why a function of one variable keeps its sign on an open interval.

Enclosures serve where the function stays away from 0. At a tight end, a singular one or an
infinite one it is monotone near the end, so the question passes to its derivative.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from threshcap.models.base.deadline import Deadline
from threshcap.proofs.checker.inequality import algebra
from threshcap.proofs.checker.inequality.algebra import ONE, Monomial, Poly, Symbol, constant, term
from threshcap.proofs.checker.inequality.expansion import singularities
from threshcap.proofs.checker.inequality.facts import sign
from threshcap.proofs.checker.inequality.interval_arithmetic import PRECISIONS
from threshcap.proofs.checker.inequality.limits import derivative
from threshcap.proofs.checker.inequality.sign_proofs import Span
from threshcap.proofs.prover.base.exact import (
    approximate,
    ball,
    ball_sign,
    cleared,
    evaluate,
    factored,
    guesses,
    simplest,
    written,
)
from threshcap.proofs.prover.base.state import SETBACKS, Stuck

__all__ = ["SignSearch", "crossings", "exact_zero", "grid", "narrowed"]

_NEAR = [Fraction(1, 2**k) for k in (5, 6, 8, 11, 15, 20, 30, 45, 70, 110, 160)]
_FAR = [
    *(Fraction(k, 4) for k in (1, 2, 3, 4, 6, 8, 10, 12, 16, 20, 24)),
    *(Fraction(2**k) for k in (*range(3, 12), *range(12, 60, 3), 70, 90, 120, 200, 400, 900)),
    *(Fraction(2**k) for k in (2000, 6000, 16_000)),
]

_MAX_DEPTH = 45
_MAX_TERMS = 150


def grid(span: Span) -> list[Fraction]:
    """Points on every scale, crowded at the ends."""
    low, high = (None if end is None else approximate(end) for end in (span.low, span.high))
    steps = _NEAR + _FAR
    points = {Fraction(0), *_FAR, *(-step for step in _FAR)}
    if low is not None:
        points |= {low + step for step in steps}
    if high is not None:
        points |= {high - step for step in steps}
    if low is not None and high is not None:
        shares = [*(Fraction(k, 16) for k in range(1, 16)), *_NEAR, *(1 - near for near in _NEAR)]
        points |= {low + (high - low) * share for share in shares}
    return sorted(p for p in points if (low is None or p > low) and (high is None or p < high))


def _sign(poly: Poly, x: Symbol, point: Fraction) -> int:
    return ball_sign(evaluate(poly, {x: ball(point)}))


def sampled_sign(poly: Poly, x: Symbol, points: Iterable[Fraction]) -> int | None:
    seen = 0
    for point in points:
        here = _sign(poly, x, point)
        if here * seen < 0:
            return None
        seen = seen or here
    return seen


def crossings(poly: Poly, x: Symbol, points: Iterable[Fraction]) -> list[tuple[Fraction, Fraction]]:
    signed = [(point, here) for point in points if (here := _sign(poly, x, point))]
    return [(a, b) for (a, left), (b, right) in pairwise(signed) if left != right]


def narrowed(poly: Poly, x: Symbol, low: Fraction, high: Fraction) -> tuple[Fraction, Fraction]:
    """Close in on a change of sign, to about 300 bits."""
    left = _sign(poly, x, low)
    while 0 < 16 * low < high:
        middle = low * 2 ** (int(high / low).bit_length() // 2)
        low, high = (middle, high) if _sign(poly, x, middle) == left else (low, middle)
    for _ in range(300):
        middle = (2 * low + high) / 3 if not _sign(poly, x, (low + high) / 2) else (low + high) / 2
        if not (here := _sign(poly, x, middle)):
            break
        low, high = (middle, high) if here == left else (low, middle)
    return low, high


def exact_zero(poly: Poly, span: Span, low: Fraction, high: Fraction) -> Poly | None:
    with suppress(*SETBACKS):
        for guess in guesses(low, high):
            is_small = not ball_sign(evaluate(poly, {span.x: evaluate(guess, {})}))
            if is_small and span.sign_at(poly, guess) == 0:
                return guess
    return None


class Reason(NamedTuple):
    sign: int
    why: dict[str, Any]


class SignSearch:
    def __init__(self, deadline: Deadline, attempts: int) -> None:
        self._deadline, self._attempts = deadline, attempts

    def find(self, poly: Poly, span: Span, depth: int = 0) -> Reason:
        self._deadline.check()
        domain = []
        for base, must_be_positive in singularities(poly).items():
            if base.variables and base not in span.known:
                reason = self.find(base, span, depth + 1)
                span = span.knowing(base, reason.sign)
                domain.append(reason.why)
            if base.variables and span.known[base] not in ((1,) if must_be_positive else (1, -1)):
                raise Stuck
        result, why = _direct(poly, span) or self._indirect(poly, span, depth + 1)
        return Reason(result, why | {"domain": domain} if domain else why)

    def _indirect(self, poly: Poly, span: Span, depth: int) -> Reason:
        self._attempts -= 1
        points = grid(span)
        is_hopeless = self._attempts < 0 or depth > _MAX_DEPTH or len(poly.terms) > _MAX_TERMS
        if is_hopeless or not sampled_sign(poly, span.x, points):
            raise Stuck
        with suppress(*SETBACKS):
            return self._by_curvature(poly, span, depth)
        scale, factors = factored(poly)
        if [exponent for _, exponent in factors] != [1]:
            return self._product([*factors, (scale, 1)], span, depth)
        divisors = _divisors(poly, span)
        for divisor in divisors:
            with suppress(*SETBACKS):
                return self._by_slope(poly, divisor, span, points, depth)
        cuts = _cuts(poly, divisors[0], span, points)
        parts = [self.find(poly, part, depth) for part in span.cut(cuts)]
        signs = {part.sign for part in parts} | {span.sign_at(poly, cut) for cut in cuts}
        if len(signs) > 1:
            raise Stuck
        why = {"by": "split", "at": list(map(written, cuts)), "parts": [p.why for p in parts]}
        return Reason(signs.pop(), why)

    def _product(self, factors: list[tuple[Poly, int]], span: Span, depth: int) -> Reason:
        result, entries = 1, []
        for factor, exponent in factors:
            if factor != ONE:
                reason = self.find(factor, span, depth)
                result *= reason.sign ** abs(exponent)
                entries.append([str(factor), exponent, reason.why])
        return Reason(result, {"by": "factors", "factors": entries})

    def _by_curvature(self, poly: Poly, span: Span, depth: int) -> Reason:
        """A reason by concavity or convexity, for a function that is 0 at both ends."""
        if span.low is None or span.high is None or span.limit(poly, 1) or span.limit(poly, -1):
            raise Stuck
        reason = self.find(derivative(derivative(poly, span.x), span.x), span, depth)
        if not (result := span.by_curvature(poly, reason.sign)):
            raise Stuck
        return Reason(result, {"by": "curvature", "derivative": reason.why})

    def _by_slope(
        self, poly: Poly, divisor: Poly, span: Span, points: list[Fraction], depth: int
    ) -> Reason:
        """A reason by the monotonicity of poly/divisor."""
        quotient = poly * algebra.inverse(divisor)
        slope = derivative(quotient, span.x)
        expected, wanted = (
            sampled_sign(function, span.x, points) for function in (slope, quotient)
        )
        if not (expected and wanted and sampled_sign(divisor, span.x, points)):
            raise Stuck
        inward = expected * wanted
        if span.by_slope(quotient, expected, inward) != wanted:
            raise Stuck
        inner, domain = span, []
        for base in singularities(quotient):
            if base.variables and base not in inner.known:
                reason = self.find(base, inner, depth)
                inner = inner.knowing(base, reason.sign)
                domain.append(reason.why)
        reason = self.find(slope, inner, depth)
        if reason.sign != expected:
            raise Stuck
        why = {"by": f"slope from {'left' if inward > 0 else 'right'}", "derivative": reason.why}
        if divisor == ONE:
            return Reason(wanted, why)
        reason = self.find(divisor, span, depth)
        factors = [[str(divisor), 1, reason.why], [str(quotient), 1, why | {"domain": domain}]]
        return Reason(wanted * reason.sign, {"by": "factors", "factors": factors})


def _direct(poly: Poly, span: Span) -> Reason | None:
    """A reason that needs no derivative: by terms, by Sturm's theorem or by an enclosure."""
    if algebra.is_zero(poly):
        return Reason(0, {"by": "terms"})
    if result := span.by_terms(poly):
        return Reason(result, {"by": "terms"})
    is_polynomial = algebra.is_polynomial(poly)
    for bits in PRECISIONS if is_polynomial else PRECISIONS[:3]:
        if is_polynomial and (result := span.by_sturm(poly, bits)):
            return Reason(result, {"by": "sturm", "bits": bits})
        if not is_polynomial and (result := span.by_enclosure(poly, bits)):
            return Reason(result, {"by": "enclosure", "bits": bits})
        if not is_polynomial and _width(span) > Fraction(1, 2 ** (bits // 3)):
            return None
    if is_polynomial:
        raise Stuck
    return None


def _width(span: Span) -> Fraction:
    if span.low is None or span.high is None:
        return Fraction(1)
    return approximate(span.high) - approximate(span.low)


def _groups(poly: Poly) -> dict[Monomial, Poly]:
    """The algebraic coefficient of each product of exponentials and logarithms."""
    groups: dict[Monomial, Poly] = {}
    for monomial, c in poly.terms.items():
        key = tuple((s, e) for s, e in monomial if s.variables and s.kind != "variable")
        rest = tuple(power for power in monomial if power not in key)
        groups[key] = term(rest) * c + groups.get(key, 0)
    return groups


def _divisors(poly: Poly, span: Span) -> list[Poly]:
    """What to divide by before differentiating, so that the derivative is simplest."""

    def candidates() -> Iterator[Poly]:
        yield ONE
        for key, coefficient in list(_groups(poly).items())[:5]:
            divisor = coefficient * term(tuple(power for power in key if power[0].kind != "log"))
            if divisor.variables:
                yield divisor * (1 / algebra.content(divisor))

    def complexity(divisor: Poly) -> tuple[int, ...]:
        numerator = cleared(derivative(poly * algebra.inverse(divisor), span.x))
        keys = _groups(algebra.divided(numerator, algebra.common_factor(numerator)))
        logs = sum(abs(int(e)) for key in keys for s, e in key if s.kind == "log")
        return logs, len(keys), divisor != ONE, len(numerator.terms)

    return sorted(dict.fromkeys(candidates()), key=complexity)[:3]


def _cuts(poly: Poly, divisor: Poly, span: Span, points: list[Fraction]) -> list[Poly]:
    """Cut at a turning point, or closely around it, so that the other parts are monotone."""
    slope = cleared(derivative(poly * algebra.inverse(divisor), span.x))
    for turning in (divisor, slope):
        for a, b in crossings(turning, span.x, points)[:1]:
            low, high = narrowed(turning, span.x, a, b)
            exact = exact_zero(turning, span, low, high)
            if exact and exact.rational is not None:
                if not span.sign_at(poly, exact):
                    raise Stuck
                return [exact]
            for bits in (0, 2, 4, 7, 11, 16, 24, 40, 70, 120, 180, 280):
                left, right = (low - a) / 2**bits, (b - high) / 2**bits
                ends = [constant(simplest(low - left, low)), constant(simplest(high, high + right))]
                if _direct(poly, Span(span.x, ends[0], ends[1], span.known)):
                    return ends
            return [constant(simplest(a, low)), constant(simplest(high, b))]
    if span.low is None or span.high is None:
        end = span.low or span.high
        reach = 2 * abs(round(approximate(end))) + 2 if end else 0
        return [constant(reach if span.low else -reach)]
    low, high = approximate(span.low), approximate(span.high)
    middle = constant(simplest((2 * low + high) / 3, (low + 2 * high) / 3))
    if sign(middle - span.low) <= 0 or sign(span.high - middle) <= 0:
        raise Stuck
    return [middle]
