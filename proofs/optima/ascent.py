"""The prover's search, with more tactics for the bound of an optimum.

If g(x) > 0 denies the bound, and g(B) - g(x) is a product of factors that are not negative, then
g(B) > 0 too. That has one variable less. The steps are identities, which the checker already knows.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, islice
from math import comb, lcm, prod
from typing import NamedTuple

from threshcap.proofs.checker.inequality.algebra import (
    ONE,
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
    ZERO,
    Signs,
    fact,
)
from threshcap.proofs.checker.inequality.functions import substitute
from threshcap.proofs.checker.inequality.limits import derivative
from threshcap.proofs.prover.base.exact import Ring, evaluate, midpoint, simplest
from threshcap.proofs.prover.base.monte_carlo import has_points, slope_in
from threshcap.proofs.prover.base.search import Search, cases
from threshcap.proofs.prover.base.state import SETBACKS, Proof, State, Stuck, Summand, combination
from threshcap.proofs.prover.strategy import Refuter
from threshcap.proofs.prover.table import TACTICS, Tactic, inserted
from threshcap.proofs.prover.tactics import rewriting
from threshcap.proofs.prover.tactics.elimination import without_variable
from threshcap.proofs.prover.univariate import Line

__all__ = ["climber"]

_MAX_DEGREE = 6
_MAX_DEGREE_AT_A_ROOT = 24
_SLACK = Fraction(1, 10**9)

_MAX_POWER = 12


class _Bound(NamedTuple):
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
        negated, goal = state.negated_inequality()
        limits = list(self._bounds(state))
        terms = _coefficients(goal, self.x)
        for first, second in combinations(limits, 2):
            if first.slope * second.slope > 0:
                gap = (first.value - second.value) * (1 if first.slope > 0 else -1)
                return self._split(state, gap, [second.fact], [first.fact])
        for limit in limits:
            rise = _quotient(terms, self.x, limit.value) * (-1 / limit.slope)
            # Short of a strict bound, a strict rise shows that a supremum is not attained.
            for signs in (
                (POSITIVE, NONNEGATIVE) if 0 in state.live[negated].signs else (NONNEGATIVE,)
            ):
                if known := self._known(state, rise, signs):
                    return self._moved(known[0], Summand((limit.fact, known[1])))
        for poly in self._breakpoints(state, terms, limits):
            if poly.variables and not state.has_tried(Ascent, self.x, poly):
                return self._split(state.marked(Ascent, self.x, poly), poly)
        if len(terms) == 3:
            return self._at_vertex(state, terms)
        return self._at_peak(state, terms)

    def _bounds(self, state: State) -> Iterator[_Bound]:
        for index in {*state.about(self.x)} - {state.goal}:
            poly, signs = state.live[index]
            slope = slope_in(poly, self.x)
            if not (slope and slope.rational) or signs & NONZERO != POSITIVE:
                raise Stuck
            yield _Bound(index, slope.rational, alone(self.x) - poly * (1 / slope.rational))

    def _breakpoints(self, state: State, terms: Sequence[Poly], limits: list[_Bound]) -> list[Poly]:
        """The expressions whose signs say where a line or a parabola is greatest."""
        if len(terms) != 3:
            return [terms[1]] if len(terms) == 2 else []
        _, linear, leading = terms
        if self._known(state, -leading, NONNEGATIVE):
            return [*(linear + leading * limit.value * 2 for limit in limits), leading]
        return [leading, linear + leading * total(limit.value for limit in limits)]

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
        facts = [bound for index, bound in state.live.items() if index != state.goal]
        if has_points([*facts, fact(poly, ANY - signs)], ()):
            return None
        return self.search.having(state, poly, signs)

    def _at_vertex(self, state: State, terms: Sequence[Poly]) -> Proof:
        """For a < 0, the discriminant of a*x^2 + b*x + c is positive if the parabola ever is."""
        if not (known := self._known(state, -terms[2], POSITIVE)):
            raise Stuck
        slope = terms[1] + terms[2] * alone(self.x) * 2
        return self._moved(known[0], Summand(square=slope * Fraction(1, 2)), known[1])

    def _at_peak(self, state: State, terms: Sequence[Poly]) -> Proof:
        """Move to the local maximum of a cubic."""
        if not (self.is_last and len(terms) == 4 and (leading := terms[3].rational)):
            raise Stuck
        discriminant = terms[2] ** 2 - terms[1] * (3 * leading)
        if known := self._known(state, discriminant, NONNEGATIVE):
            peak = (terms[2] + power(discriminant, Fraction(1, 2))) * (-1 / (3 * leading))
            rest = (alone(self.x) + peak * 2) * -leading - terms[2]
            if known := self._known(known[0], rest, NONNEGATIVE):
                return self._moved(known[0], Summand((known[1],), square=alone(self.x) - peak))
        raise Stuck

    def _moved(self, state: State, gain: Summand, *scale: int) -> Proof:
        """Add a `gain` to the goal, times any facts `scale`, which leaves no x in it."""
        assert state.goal is not None
        terms, facts = [Summand((state.goal, *scale)), gain], state.branch.facts
        result = total(
            prod((facts[index].poly for index in part.facts), start=part.square**2)
            for part in terms
        )
        after = state.do(combination(terms, result)).superseding(state.goal)
        if not result.variables and (proof := rewriting.contradiction(after)):
            return proof
        return self.search.reduced(without_variable(after, self.x))


def _coefficients(poly: Poly, x: Symbol, most: int = _MAX_DEGREE) -> list[Poly]:
    """Those of a polynomial in x, the constant first."""
    powers = [(s, e) for s, e in poly.powers if x in s.variables]
    if not powers or any(s != x or e not in range(most + 1) for s, e in powers):
        raise Stuck
    terms = []
    for degree in range(1, int(powers[-1][1]) + 2):
        terms.append(substitute(poly, {x: Poly()}))
        poly = derivative(poly, x) * Fraction(1, degree)
    return terms


def _quotient(terms: Sequence[Poly], x: Symbol, end: Poly) -> Poly:
    """(g(x) - g(end))/(x - end), for the g that has these coefficients."""
    return total(
        c * alone(x, i) * end ** (k - 1 - i) for k, c in enumerate(terms) for i in range(k)
    )


def by_double_root(search: Search, state: State) -> Proof:
    """Divide the goal by (x - r)^2, if it is tight at the root r of a polynomial that is given.

    The quotient has room to spare, so its coefficients can be rounded to rationals.
    """
    poly = (
        state.negated_goal.poly
        if state.negated_goal and state.negated_goal.signs == POSITIVE
        else ONE
    )
    for equation, (minimal, signs) in state.live.items():
        if (
            signs != ZERO
            or len(minimal.variables) != 1
            or len(poly.variables - minimal.variables) != 1
        ):
            continue
        (r,), (x,) = minimal.variables, poly.variables - minimal.variables
        ring, factor, rest = Ring([poly, minimal]), ONE, poly
        for root in (alone(r), -alone(r)):  # An even function is tight at both.
            quotient = rest
            for _ in range(2):
                terms = (
                    _coefficients(quotient, x, _MAX_DEGREE_AT_A_ROOT)
                    if x in quotient.variables
                    else []
                )
                quotient = _quotient(terms, x, root)
            excess = poly - (factor * (alone(x) - root)) ** 2 * quotient
            times, remainder = divmod(ring.flat(excess), ring.flat(minimal))
            if not remainder.is_zero():
                break
            factor, rest, multiple = factor * (alone(x) - root), quotient, ring.poly(times)
        if factor != ONE and state.goal is not None:
            move = state.move(cases(rest, "<=", ">"))
            absurd, left = state.inside(move)
            parts = [
                Summand((state.goal,)),
                Summand((absurd.last,), square=factor),
                Summand((equation,), -multiple),
            ]
            state = state.after(move, absurd.close(combination(parts))).aiming_at(left.last)
            move = state.move(cases(alone(x), ">=", "<"))
            sides = zip(state.inside(move), (1, -1), strict=True)
            proofs = (_by_rounding(search, half, x, side, r) for half, side in sides)
            return Proof((*state.moves, move), tuple(proofs))
    raise Stuck


def _by_rounding(search: Search, state: State, x: Symbol, side: int, r: Symbol) -> Proof:
    """Round up the goal's coefficients, which depend on r. The last fact says that side*x >= 0."""
    assert state.goal is not None
    poly, sign, terms = state.branch.facts[state.goal].poly, state.last, [Summand((state.goal,))]
    about_r = {index: fact for index, fact in state.live.items() if fact.poly.variables == {r}}
    for value in islice(Line(about_r, r, False, search.deadline).points(), 1):
        coefficients = (
            _coefficients(poly, x, _MAX_DEGREE_AT_A_ROOT) if x in poly.variables else [poly]
        )
        for degree, coefficient in enumerate(coefficients):
            if coefficient.variables:
                c = coefficient * side**degree
                near = midpoint(evaluate(c, {r: evaluate(value, {})}))
                gap = -c + simplest(near + _SLACK, near + 2 * _SLACK)
                if not (known := search.having(state, gap, NONNEGATIVE)):
                    raise Stuck
                state, poly = known[0], poly + gap * (alone(x) * side) ** degree
                terms.append(Summand((known[1], *[sign] * degree)))
    state = state.do(combination(terms, poly))
    return search.reduced(state.retiring(state.about(r)).aiming_at(state.last))


def by_raising(search: Search, state: State) -> Proof:
    """From large > small >= 0 follows large^k > small^k, by the binomial theorem."""
    goal, poly = state.negated_inequality()
    radicals = sorted(set(map(_radical, poly.terms)))
    power = lcm(*(e.denominator for radical in radicals for _, e in radical))
    if len(radicals) != 2 or power > _MAX_POWER:
        raise Stuck
    for radical in radicals:
        small = -Poly(item for item in poly.terms.items() if _radical(item[0]) == radical)
        if known := search.having(state, small, NONNEGATIVE):
            terms = [
                Summand((goal,) * j + (known[1],) * (power - j), constant(comb(power, j)))
                for j in range(1, power + 1)
            ]
            step = combination(terms, (poly + small) ** power - small**power)
            return search.reduced(known[0].do(step).superseding(goal))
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
            TACTICS,
            Tactic("double root", by_double_root),
            Tactic("raising", by_raising),
            Tactic("ascent", by_ascent),
            after="identity",
        )

        def refute(self, state: State) -> Proof:
            for index, x, slope in rewriting.solvable(state):
                if x in variables and slope.rational is not None:
                    return self.refute(rewriting.substituted(state, index, x))
            return super().refute(state)

    return Climber
