"""Sampling, random descent and Newton's method, to find a point that meets a branch's facts.

Whatever is found is checked exactly later.
"""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, islice, pairwise, product
from math import ceil

import flint

from threshcap.models.base.deadline import Deadline
from threshcap.proofs.checker.inequality.algebra import Poly, Symbol, constant, is_polynomial
from threshcap.proofs.checker.inequality.facts import NONZERO, ZERO, Fact, sign
from threshcap.proofs.checker.inequality.functions import substitute
from threshcap.proofs.checker.inequality.limits import derivative
from threshcap.proofs.checker.inequality.sign_proofs import Span, is_analytic
from threshcap.proofs.prover.base.exact import (
    Ball,
    Flat,
    Ring,
    approximate,
    ball,
    ball_sign,
    evaluate,
    midpoint,
    ratio,
    real_roots,
)
from threshcap.proofs.prover.base.monte_carlo import drawn, sample_of
from threshcap.proofs.prover.base.search import Values
from threshcap.proofs.prover.base.state import SETBACKS, State, Stuck
from threshcap.proofs.prover.sum_of_squares.identities import central_point
from threshcap.proofs.prover.tactics.rewriting import is_linear
from threshcap.proofs.prover.univariate import Line, between

__all__ = ["PointSearch"]

Place = Sequence[Fraction]

_SPREADS = (0.7, 0.7, 0.7, 1.5, 1.5, 3, 8, 20, 50)
_SMALL = [Fraction(text) for text in ("1", "0", "2", "-1", "1/2", "3", "-2", "1/3", "4", "10")]

_MAX_VARIABLES = 5
_MAX_POLYNOMIALS = 40


class PointSearch:
    def __init__(
        self, state: State, deadline: Deadline, variables: list[Symbol] | None = None
    ) -> None:
        self._facts, self._variables = list(state.live.values()), variables or state.variables
        self._goal = state.live.get(-1 if state.goal is None else state.goal)
        self._integers, self._deadline = state.branch.integers, deadline
        self._random = random.Random(0)

    def samples(self, level: int) -> Iterator[Values]:
        return map(self._values, islice(filter(self._seems_fine, self._places(level)), 150))

    def points(self, level: int) -> Iterator[Values]:
        """Points that seem to meet the facts. Each level looks harder, and in new places."""
        self._random.seed(level)
        places = list(self._places(level))
        yield from map(self._values, islice(filter(self._seems_fine, places), 6))
        yield from map(self._values, islice(filter(self._seems_fine, self._sampled()), 3))
        if not places or len(self._variables) < 2:
            return
        starts = places[:2] + sorted(places[:300], key=self._shortfall)[: 3 * level]
        if level:
            starts += self._central()
            starts += [self._descend(start, 300 * level) for start in starts[1:]]
            starts += [end for start in starts[-4:] for end in self._stationary(start)]
        for start in starts:
            for digits in (0, 1, 2, 3, 6, 12, 24, 48, 96):
                rounded = self._rounded(start, 10**digits)
                if self._seems_fine(rounded):
                    yield self._values(rounded)
                    break
        lines = [(self._rounded(s, 1000), k) for s in starts for k in range(len(self._variables))]
        is_cheap = all(is_polynomial(poly) for poly, _ in self._facts)
        for start, k in list(dict.fromkeys(lines))[: (6 + 30 * level) if is_cheap else 8 * level]:
            order = [*self._variables[k:], *self._variables[:k]]
            yield from self._completed(self._facts, order, self._values(start), {})
        if level and is_cheap:
            for partial in cell_points([poly for poly, _ in self._facts], level, self._deadline):
                rest = [x for x in self._variables if x not in partial]
                with suppress(*SETBACKS):
                    yield from self._completed(_fixed(self._facts, partial), rest, {}, partial)

    def _sampled(self) -> Iterator[Place]:
        """Simple points near those that Monte Carlo sampling finds within the linear bounds."""
        with suppress(*SETBACKS):
            sample = sample_of(self._facts, self._integers, self._variables)
            places = list(islice(sample.rows(self._variables), 12))
            yield from (
                self._rounded(place, 10**digits) for digits in (0, 1, 2, 4, 8) for place in places
            )

    def _central(self) -> list[Place]:
        linear = [fact for fact in self._facts if is_linear(fact.poly) and fact.signs != NONZERO]
        place = central_point(linear, self._variables) if len(linear) > 1 else None
        return [place] if place else []

    def _values(self, place: Place) -> Values:
        return dict(zip(self._variables, map(constant, place), strict=True))

    def _rounded(self, place: Place, limit: int) -> Place:
        pairs = zip(self._variables, place, strict=True)
        return tuple(c.limit_denominator(1 if x in self._integers else limit) for x, c in pairs)

    def _places(self, level: int) -> Iterator[Place]:
        count = len(self._variables)
        yield from ((value,) * count for value in _SMALL)
        if self._integers.issuperset(self._variables):
            special = (
                *range(5, 33),
                *(base**k + d for base in (2, 3, 10) for k in range(2, 25, 1) for d in (0, 1, -1)),
            )
            yield from ((Fraction(value),) * count for value in special[: 40 + 200 * level])
        if not level:
            width = max(2, int(100 ** (1 / max(count, 1))))
            yield from islice(product(_SMALL[:width], repeat=count), 128)
        linear = [fact for fact in self._facts if is_linear(fact.poly) and fact.signs != ZERO]
        sample = drawn(linear, self._integers, self._variables, 60 + 400 * level, _SPREADS)
        for place in sample.rows(self._variables):  # Short numbers are the likeliest to tie.
            yield tuple(
                c.limit_denominator(6 if abs(c) > 1 else ceil(6 / (abs(c) or 1))) for c in place
            )

    def _balls(self, place: Place) -> dict[Symbol, Ball]:
        self._deadline.check()
        return dict(zip(self._variables, map(ball, place), strict=True))

    def _seems_fine(self, place: Place) -> bool:
        balls = self._balls(place)
        return all(ball_sign(evaluate(poly, balls)) in signs for poly, signs in self._facts)

    def _shortfall(self, place: Place) -> float:
        """How far the facts are from holding, each measured against the size of its terms."""
        balls, result = self._balls(place), 0.0
        sizes = {x: abs(value) for x, value in balls.items()}
        for fact in self._facts:
            value = evaluate(fact.poly, balls)
            if fact.signs != NONZERO and ball_sign(value) not in fact.signs:
                size = evaluate(Poly((m, max(c, -c)) for m, c in fact.poly.terms.items()), sizes)
                share = float(abs(value) / (abs(size) + abs(value)))
                share = share if share > 0 else 1
                result += share if fact is self._goal else 1 + share
        return result

    def _descend(self, start: Place, steps: int) -> Place:
        best, least = start, self._shortfall(start)
        reach = 0.5
        for _ in range(steps):
            if not least:
                break
            floor = self._random.choice((0, 0, 1))
            moved = [c + Fraction(self._random.gauss(0, reach)) * (abs(c) + floor) for c in best]
            place = self._rounded(moved, 10**12)
            shortfall = self._shortfall(place)
            if shortfall < least:
                best, least, reach = place, shortfall, min(1.5 * reach, 2)
            else:
                reach *= 0.93
        return best

    def _stationary(self, start: Place) -> Iterator[Place]:
        """A stationary point of the goal by Newton's method, which finds even a shallow dip."""
        if not self._goal or not is_analytic(self._goal.poly) or len(self._variables) > 10:
            return
        gradient = [derivative(self._goal.poly, x) for x in self._variables]
        hessian = [
            [derivative(partial_derivative, x) for x in self._variables]
            for partial_derivative in gradient
        ]
        place = list(start)
        with suppress(ZeroDivisionError, *SETBACKS):
            for _ in range(60):
                balls = self._balls(place)
                slope = flint.arb_mat(
                    [[evaluate(partial_derivative, balls)] for partial_derivative in gradient]
                )
                matrix = flint.arb_mat(
                    [[evaluate(entry, balls) for entry in row] for row in hessian]
                )
                for k in range(len(place)):
                    matrix[k, k] -= ball(2) ** -300
                moves = list(map(midpoint, matrix.solve(slope).entries()))
                moved = zip(place, moves, strict=True)
                place = [Fraction(round((c - move) * 2**400), 2**400) for c, move in moved]
                if max(map(abs, moves)) < 2**-350:
                    break
            yield place

    def _completed(
        self, facts: list[Fact], order: list[Symbol], start: Values, chosen: Values
    ) -> Iterator[Values]:
        """Complete `chosen` to points that meet the facts.

        Each variable keeps its value in `start`, unless an equation fixes it or it is the last.
        """
        if not all(sign(poly) in signs for poly, signs in facts if not poly.variables):
            return
        if not order:
            yield chosen
            return
        forced = [x for x in order if any(s == ZERO and p.variables == {x} for p, s in facts)]
        x = (forced or order)[0]
        rest = [other for other in order if other != x]
        univariate = {
            i: f for i, f in enumerate(facts) if f.poly.variables == {x} and is_analytic(f.poly)
        }
        with suppress(*SETBACKS):
            values = [start[x]] if x in start else []
            is_free = rest and not forced and values
            if not is_free or not all(
                sign(p) in s for p, s in _fixed(univariate.values(), {x: values[0]})
            ):
                line = Line(univariate, x, x in self._integers, self._deadline)
                values = list(islice(line.points(), 1 if is_free else 3))
            for value in values:
                with suppress(*SETBACKS):
                    fixed = _fixed(facts, {x: value})
                    yield from self._completed(fixed, rest, start, chosen | {x: value})


def _fixed(facts: Iterable[Fact], values: Mapping[Symbol, Poly]) -> list[Fact]:
    return [Fact(substitute(poly, values), signs) for poly, signs in facts]


def cell_points(polys: list[Poly], level: int, deadline: Deadline) -> Iterator[dict[Symbol, Poly]]:
    """Values for all the variables but one, from each cell of the projection."""
    with suppress(*SETBACKS):
        ring = Ring(polys)
        if len(ring.symbols) > _MAX_VARIABLES:
            return
        layer, axes = _irreducible(list(map(ring.flat, polys))), list(range(len(ring.symbols)))
        layers = []
        while len(axes) > 1:
            axis = min(axes, key=lambda candidate: sum(poly.degrees()[candidate] for poly in layer))
            axes.remove(axis)
            layers.append((axis, layer))
            layer = _projected(layer, axis, 60 * level, deadline)
        layers.append((axes[0], layer))
        yield from islice(_lifted(ring, layers[:0:-1], {}, deadline), 300 * level**2)


def _irreducible(polys: list[Flat]) -> list[Flat]:
    return list({str(factor): factor for poly in polys for factor, _ in poly.factor()[1]}.values())


def _projected(layer: list[Flat], axis: int, limit: int, deadline: Deadline) -> list[Flat]:
    """The projection along an axis: polynomials that vanish where roots meet or escape."""
    moving = [poly for poly in layer if poly.degrees()[axis] > 0]
    result = [poly for poly in layer if poly.degrees()[axis] == 0]
    if len(moving) > _MAX_POLYNOMIALS:
        raise Stuck
    for a, b in [*((poly, poly.derivative(axis)) for poly in moving), *combinations(moving, 2)]:
        deadline.check()
        others = max(
            1, sum(max(degrees) > 0 for degrees in zip(a.degrees(), b.degrees(), strict=True)) - 1
        )
        # The library cannot be interrupted, so it is given only what it finishes quickly.
        if (a.total_degree() * b.total_degree()) ** others > limit * 4 ** (2 * others - 2):
            raise Stuck
        result += _irreducible([a.resultant(b, axis)])
    return _irreducible(result)


def _lifted(
    ring: Ring, layers: list[tuple[int, list[Flat]]], chosen: dict[int, Poly], deadline: Deadline
) -> Iterator[dict[Symbol, Poly]]:
    deadline.check()
    if not layers or any(value.rational is None for value in chosen.values()):
        yield {ring.symbols[axis]: value for axis, value in chosen.items()}
        return
    axis, layer = layers[0]
    known = {number: ratio(approximate(value)) for number, value in chosen.items()}
    polys = [ring.poly(poly.subs(known)) for poly in layer]
    roots = {
        approximate(root): root for poly in polys if poly.variables for root in real_roots(poly)
    }
    ordered = [roots[place] for place in sorted(roots)]
    spans = (Span(ring.symbols[axis], *ends) for ends in pairwise([None, *ordered, None]))
    inside = sorted((constant(between(span)) for span in spans), key=lambda value: value.bits)
    for value in inside + [
        root for root in ordered if all(s.kind != "root" for s, _ in root.powers)
    ]:
        yield from _lifted(ring, layers[1:], chosen | {axis: value}, deadline)
