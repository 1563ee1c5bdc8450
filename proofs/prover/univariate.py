"""Sign analysis in one variable: a point that meets all facts, or intervals where each fails."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, cmp_to_key
from itertools import pairwise
from math import floor
from typing import Any

from threshcap.models.base.deadline import Deadline
from threshcap.models.evidence import Step
from threshcap.proofs.checker.inequality import algebra
from threshcap.proofs.checker.inequality.algebra import Poly, Symbol, constant
from threshcap.proofs.checker.inequality.analytic_rules import lacks_integers
from threshcap.proofs.checker.inequality.expansion import singularities
from threshcap.proofs.checker.inequality.facts import Fact, sign
from threshcap.proofs.checker.inequality.functions import substitute
from threshcap.proofs.checker.inequality.limits import derivative
from threshcap.proofs.checker.inequality.sign_proofs import Span
from threshcap.proofs.prover.base.exact import (
    approximate,
    ball,
    ball_sign,
    evaluate,
    factored,
    real_roots,
    simplest,
    written,
)
from threshcap.proofs.prover.base.state import SETBACKS, Stuck
from threshcap.proofs.prover.sign_search import SignSearch, crossings, exact_zero, grid, narrowed

__all__ = ["Line", "between"]


def between(span: Span) -> Fraction:
    """A simple rational number inside the span."""
    low, high = (None if end is None else approximate(end) for end in (span.low, span.high))
    if low is None:
        return Fraction(0 if high is None or high > 0 else -floor(-high) - 1)
    if high is not None and low >= high:
        raise Stuck
    return simplest(low, abs(low) + 2 if high is None else high)


class Line:
    """The real line, cut at the zeros of some facts about one variable, or else at given `cuts`."""

    def __init__(
        self,
        facts: Mapping[int, Fact],
        x: Symbol,
        is_whole: bool,
        deadline: Deadline,
        cuts: Iterable[int] = (),
    ) -> None:
        # The simplest reason is wanted, so the simplest facts come first.
        self._facts = dict(sorted(facts.items(), key=lambda item: len(str(item[1].poly))))
        self._x, self._is_whole, self._deadline = x, is_whole, deadline
        self._whole_line = Span(x, None, None)
        self._given_cuts = list(map(constant, cuts))
        self._landmarks: set[Fraction] = set()  # Near turning points, and zeros not recognised.

    @cached_property
    def _cuts(self) -> list[Poly]:
        """The zeros of the facts and of their denominators, as far as they are recognised."""
        if self._given_cuts:
            return self._given_cuts
        polys = [part for poly, _ in self._facts.values() for part in (*singularities(poly), poly)]
        factors = dict.fromkeys(f for part in polys if part.variables for f, _ in factored(part)[1])
        cuts: list[Poly] = []
        for factor in sorted(factors, key=lambda piece: not algebra.is_polynomial(piece)):
            self._deadline.check()
            cuts = _ordered(cuts + self._zeros(factor, cuts))
        if self._is_whole:
            places = [*map(approximate, cuts), *self._landmarks]
            return list(map(constant, sorted({n for p in places for n in (floor(p), -floor(-p))})))
        return cuts

    def _zeros(self, poly: Poly, cuts: list[Poly]) -> list[Poly]:
        if algebra.is_polynomial(poly):
            return real_roots(poly)
        slope = derivative(poly, self._x)
        if not slope.variables:
            return [substitute(-poly, {self._x: constant(0)}) * algebra.inverse(slope)]
        zeros = []
        for span in self._whole_line.cut(cuts):
            if any(
                algebra.is_polynomial(fact_poly) and self._seems_false(index, between(span))
                for index, (fact_poly, _) in self._facts.items()
                if all(
                    approximate(r) in map(approximate, cuts)
                    for r in _roots_if_polynomial(fact_poly)
                )
            ):
                continue
            points = grid(span)
            for function in (derivative(slope, self._x), slope, poly):
                for a, b in crossings(function, self._x, points)[:12]:
                    self._deadline.check()
                    low, high = narrowed(function, self._x, a, b)
                    if exact := exact_zero(poly, span, low, high):
                        zeros.append(exact)
                    else:
                        points = sorted({*points, low, high})
                        self._landmarks |= {low, high}
        return zeros

    def _seems_false(self, index: int, point: Fraction) -> bool:
        poly, signs = self._facts[index]
        value = evaluate(poly, {self._x: ball(point)})
        return bool(value.is_finite()) and ball_sign(value) not in signs

    def _false_at(self, point: Poly) -> int | None:
        for index, (poly, signs) in self._facts.items():
            with suppress(*SETBACKS):
                if self._whole_line.sign_at(poly, point) not in signs:
                    return index
        return None

    def _samples(self, span: Span) -> list[Fraction]:
        points = {between(span)}
        if not all(algebra.is_polynomial(poly) for poly, _ in self._facts.values()):
            everywhere = grid(span)
            low, high = (everywhere or [*points])[0], (everywhere or [*points])[-1]
            points |= {*everywhere, *(p for p in self._landmarks if low < p < high)}
        return sorted(points)

    def points(self) -> Iterator[Poly]:
        """Values that seem to meet all the facts, simple ones first."""
        found = set[Fraction]()
        for span in self._whole_line.cut(self._cuts):
            for point in self._samples(span):
                self._deadline.check()
                point = Fraction(round(point)) if self._is_whole else point
                if self._seems_fine(point):
                    found.add(self._simplified(point) if len(found) < 3 else point)
        plain = [cut for cut in self._cuts if self._false_at(cut) is None]
        values = plain + list(map(constant, found))
        yield from sorted(values, key=lambda v: (v.rational is None, v.bits, approximate(v) < 0))[
            :8
        ]

    def _seems_fine(self, point: Fraction) -> bool:
        values = [(evaluate(poly, {self._x: ball(point)}), s) for poly, s in self._facts.values()]
        return all(
            ball_sign(value) in signs and (ball_sign(value) or abs(value) < ball(2) ** -600)
            for value, signs in values
        )

    def _simplified(self, point: Fraction) -> Fraction:
        nearby = (point.limit_denominator(10**k) for k in (0, 1, 2, 3, 5, 8, 12, 20, 35, 60))
        return next(filter(self._seems_fine, nearby), point)

    def refutation(self, attempts: int) -> Step:
        """A `line` step that names a false fact for each cut and each interval."""
        search = SignSearch(self._deadline, attempts)
        cuts, reasons = [], []
        for span in self._whole_line.cut(self._cuts):
            for part, index in self._covered(span):
                cuts.append(part.high)
                reasons.append(None if index is None else self._reason(search, part, index))
        points = [cut for cut in cuts if cut]
        at_cuts = list(map(self._false_at, points))
        if None in at_cuts:
            raise Stuck
        step = {"rule": "line", "variable": str(self._x), "cuts": list(map(written, points))}
        return step | {"at_cuts": at_cuts, "between": reasons}

    def _reason(self, search: SignSearch, span: Span, index: int) -> list[Any]:
        poly, signs = self._facts[index]
        found, why = search.find(poly, span)
        if found in signs:
            raise Stuck
        return [index, why]

    def _covered(self, span: Span) -> Iterator[tuple[Span, int | None]]:
        """Parts of the span, each with a fact that seems false throughout."""
        if self._is_whole and lacks_integers(span):
            yield span, None
            return
        low, running, previous = span.low, list(self._facts), None
        for point in self._samples(span):
            values = {
                i: evaluate(fact.poly, {self._x: ball(point)}) for i, fact in self._facts.items()
            }
            # A value that is too small or too large to tell speaks for neither side.
            false = [
                i
                for i, value in values.items()
                if self._seems_false(i, point)
                or (not ball_sign(value) and not value.is_zero() and i in running)
            ]
            if not set(running) & set(false):
                if previous is None or not set(previous[1]) & set(false):
                    raise Stuck
                yield Span(self._x, low, constant(previous[0])), running[0]
                low, running = constant(previous[0]), previous[1]
            running, previous = [i for i in running if i in false], (point, false)
        defined = [
            i for i in running if self._seems_false(i, between(Span(self._x, low, span.high)))
        ]
        yield Span(self._x, low, span.high), (defined or running)[0]


def _roots_if_polynomial(poly: Poly) -> list[Poly]:
    return real_roots(poly) if algebra.is_polynomial(poly) else []


def _ordered(points: list[Poly]) -> list[Poly]:
    def compare(a: Poly, b: Poly) -> int:
        gap = approximate(a) - approximate(b)
        return (gap > 0) - (gap < 0) if abs(gap) > Fraction(1, 2**700) else sign(a - b)

    ordered = sorted(dict.fromkeys(points), key=cmp_to_key(compare))
    return ordered[:1] + [b for a, b in pairwise(ordered) if compare(a, b)]
