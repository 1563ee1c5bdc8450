"""The prover's search, with more tactics for the bound of an optimum.

If g(x) > 0 denies the bound, and g(B) - g(x) is a product of factors that are not negative, then
g(B) > 0 too. That has one variable less. The steps are identities, which the checker already knows.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations
from math import comb, lcm, prod
from typing import NamedTuple

from threshcap.proofs.checker.inequality.algebra import (
    Monomial,
    Poly,
    Symbol,
    alone,
    constant,
    power,
    total,
)
from threshcap.proofs.checker.inequality.facts import (
    ANY,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    Signs,
    fact,
)
from threshcap.proofs.checker.inequality.functions import substitute
from threshcap.proofs.checker.inequality.limits import derivative
from threshcap.proofs.prover.base.monte_carlo import has_points, slope_in
from threshcap.proofs.prover.base.search import Search, cases
from threshcap.proofs.prover.base.state import SETBACKS, Proof, State, Stuck, Term, combination
from threshcap.proofs.prover.strategy import Refuter
from threshcap.proofs.prover.table import TACTICS, Tactic, inserted
from threshcap.proofs.prover.tactics import rewriting
from threshcap.proofs.prover.tactics.elimination import without_variable

__all__ = ["climber"]

_MAX_DEGREE = 6

_MAX_POWER = 12


class _Wall(NamedTuple):
    """A fact that is `slope` * (x - `value`)."""

    fact: int
    slope: Fraction
    value: Poly


class Ascent(NamedTuple):
    """Moves `x`. It `is_last` if the branch has no other variable, but only parameters."""

    search: Search
    x: Symbol
    is_last: bool

    def of(self, state: State) -> Proof:
        if not state.denial or state.denial.signs & NONZERO != POSITIVE:
            raise Stuck
        goal, walls = state.denial.poly, list(self._walls(state))
        terms = self._coefficients(goal)
        for first, second in combinations(walls, 2):
            if first.slope * second.slope > 0:
                gap = (first.value - second.value) * (1 if first.slope > 0 else -1)
                return self._split(state, gap, [second.fact], [first.fact])
        for wall in walls:
            rise = self._quotient(terms, wall.value) * (-1 / wall.slope)
            # Short of a strict wall, a strict rise shows that a supremum is not attained.
            for signs in (POSITIVE, NONNEGATIVE) if 0 in state.denial.signs else (NONNEGATIVE,):
                if known := self._known(state, rise, signs):
                    return self._moved(known[0], Term((wall.fact, known[1])))
        for poly in self._watersheds(state, terms, walls):
            if poly.variables and not state.has_tried(Ascent, self.x, poly):
                return self._split(state.marked(Ascent, self.x, poly), poly)
        if len(terms) == 3:
            return self._at_vertex(state, terms)
        return self._at_peak(state, terms)

    def _walls(self, state: State) -> Iterator[_Wall]:
        for index in {*state.about(self.x)} - {state.goal}:
            poly, signs = state.live[index]
            slope = slope_in(poly, self.x)
            if not (slope and slope.rational) or signs & NONZERO != POSITIVE:
                raise Stuck
            yield _Wall(index, slope.rational, alone(self.x) - poly * (1 / slope.rational))

    def _coefficients(self, poly: Poly) -> list[Poly]:
        """Those of a polynomial in x, the constant first."""
        powers = [(s, e) for s, e in poly.powers if self.x in s.variables]
        if not powers or any(s != self.x or e not in range(_MAX_DEGREE + 1) for s, e in powers):
            raise Stuck
        terms = []
        for degree in range(1, int(powers[-1][1]) + 2):
            terms.append(substitute(poly, {self.x: Poly()}))
            poly = derivative(poly, self.x) * Fraction(1, degree)
        return terms

    def _quotient(self, terms: Sequence[Poly], end: Poly) -> Poly:
        """(g(x) - g(end))/(x - end)"""
        x = alone(self.x)
        return total(c * x**i * end ** (k - 1 - i) for k, c in enumerate(terms) for i in range(k))

    def _watersheds(self, state: State, terms: Sequence[Poly], walls: list[_Wall]) -> list[Poly]:
        """The expressions whose signs say where a line or a parabola is greatest."""
        if len(terms) != 3:
            return [terms[1]] if len(terms) == 2 else []
        _, linear, leading = terms
        if self._known(state, -leading, NONNEGATIVE):
            return [*(linear + leading * own.value * 2 for own in walls), leading]
        return [leading, linear + leading * total(own.value for own in walls)]

    def _split(
        self, state: State, poly: Poly, if_above: Sequence[int] = (), if_below: Sequence[int] = ()
    ) -> Proof:
        """Go on with each sign that `poly` can have, retiring the facts that this makes idle."""
        for side, idle in ((poly, if_above), (-poly, if_below)):
            for signs in (POSITIVE, NONNEGATIVE) if idle else (POSITIVE,):
                if known := self._known(state, side, signs):
                    return self.of(known[0].retiring(idle))
        move = state.move(cases(poly, ">=", "<"))
        above, below = state.inside(move)
        proofs = self.of(above.retiring(if_above)), self.of(below.retiring(if_below))
        return Proof((*state.moves, move), proofs)

    def _known(self, state: State, poly: Poly, signs: Signs) -> tuple[State, int] | None:
        self.search.deadline.check()
        facts = [own for index, own in state.live.items() if index != state.goal]
        if has_points([*facts, fact(poly, ANY - signs)], ()):
            return None
        return self.search.having(state, poly, signs)

    def _at_vertex(self, state: State, terms: Sequence[Poly]) -> Proof:
        """For a < 0, the discriminant of a*x^2 + b*x + c is positive if the parabola ever is."""
        if not (known := self._known(state, -terms[2], POSITIVE)):
            raise Stuck
        slope = terms[1] + terms[2] * alone(self.x) * 2
        return self._moved(known[0], Term(square=slope * Fraction(1, 2)), known[1])

    def _at_peak(self, state: State, terms: Sequence[Poly]) -> Proof:
        """Move to the local maximum of a cubic."""
        if not (self.is_last and len(terms) == 4 and (leading := terms[3].rational)):
            raise Stuck
        discriminant = terms[2] ** 2 - terms[1] * (3 * leading)
        if known := self._known(state, discriminant, NONNEGATIVE):
            peak = (terms[2] + power(discriminant, Fraction(1, 2))) * (-1 / (3 * leading))
            rest = (alone(self.x) + peak * 2) * -leading - terms[2]
            if known := self._known(known[0], rest, NONNEGATIVE):
                return self._moved(known[0], Term((known[1],), square=alone(self.x) - peak))
        raise Stuck

    def _moved(self, state: State, gain: Term, *scale: int) -> Proof:
        """Add a `gain` to the goal, times any facts `scale`, which leaves no x in it."""
        assert state.goal is not None
        terms, facts = [Term((state.goal, *scale)), gain], state.branch.facts
        result = total(
            prod((facts[index].poly for index in own.facts), start=own.square**2) for own in terms
        )
        after = state.do(combination(terms, result)).superseding(state.goal)
        if not result.variables and (proof := rewriting.contradiction(after)):
            return proof
        return self.search.reduced(without_variable(after, self.x))


def by_raising(search: Search, state: State) -> Proof:
    """From large > small >= 0 follows large^k > small^k, by the binomial theorem."""
    if state.goal is None or not state.denial or state.denial.signs & NONZERO != POSITIVE:
        raise Stuck
    poly = state.denial.poly
    radicals = sorted(set(map(_radical, poly.terms)))
    power = lcm(*(e.denominator for own in radicals for _, e in own))
    if len(radicals) != 2 or power > _MAX_POWER:
        raise Stuck
    for radical in radicals:
        small = -Poly(item for item in poly.terms.items() if _radical(item[0]) == radical)
        if known := search.having(state, small, NONNEGATIVE):
            terms = [
                Term((state.goal,) * j + (known[1],) * (power - j), constant(comb(power, j)))
                for j in range(1, power + 1)
            ]
            step = combination(terms, (poly + small) ** power - small**power)
            return search.reduced(known[0].do(step).superseding(state.goal))
    raise Stuck


def _radical(monomial: Monomial) -> Monomial:
    return tuple((symbol, e % 1) for symbol, e in monomial if e % 1 and symbol.kind != "exp")


def climber(variables: Collection[str]) -> type[Refuter]:
    """A search that is told which names are variables. It leaves the parameters in place."""

    def by_ascent(search: Search, state: State) -> Proof:
        moving = [x for x in state.variables if x in variables]
        for x in moving:
            with suppress(*SETBACKS):
                return Ascent(search, x, moving == [x]).of(state)
        raise Stuck

    class Climber(Refuter):
        tactics = inserted(
            TACTICS, Tactic("raising", by_raising), Tactic("ascent", by_ascent), after="identity"
        )

        def refute(self, state: State) -> Proof:
            for index, x, slope in rewriting.solvable(state):
                if x in variables and slope.rational is not None:
                    return self.refute(rewriting.substituted(state, index, x))
            return super().refute(state)

    return Climber
