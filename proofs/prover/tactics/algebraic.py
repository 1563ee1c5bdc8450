"""Algebraic tactics: Positivstellensatz identities, clearing denominators, and squaring.

Terms that are not negative and add up to 0 are all 0. So one of them must be shown positive, by
refuting each case in which one of its factors is 0. Those cases also hold the points where a strict
claim is tight, and so fails.
"""

from contextlib import suppress
from dataclasses import replace
from itertools import islice
from math import ceil

from threshcap.proofs.checker.inequality import algebra
from threshcap.proofs.checker.inequality.algebra import (
    ONE,
    Monomial,
    Poly,
    Symbol,
    alone,
    base_of,
    constant,
)
from threshcap.proofs.checker.inequality.facts import (
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    evident_signs,
)
from threshcap.proofs.prover.base.exact import factored
from threshcap.proofs.prover.base.monte_carlo import has_points, without_functions
from threshcap.proofs.prover.base.search import Search, cases, has_functions
from threshcap.proofs.prover.base.state import SETBACKS, Proof, State, Stuck, Summand, combination
from threshcap.proofs.prover.sum_of_squares.identities import Reach, identities
from threshcap.proofs.prover.tactics.rewriting import solvable, substituted, symbols_bounded

__all__ = [
    "by_division",
    "by_either_sign",
    "by_identity",
    "by_squaring",
    "by_unequal_integers",
    "without_denominators",
]


def by_identity(search: Search, state: State, reach: Reach, may_split: bool = True) -> Proof:
    facts = list(state.live.values())
    if any(has_functions(poly) for poly, _ in facts) and has_points(without_functions(facts), ()):
        raise Stuck
    state = symbols_bounded(state)
    for terms in islice(identities(state, reach, search.deadline), 2):
        with suppress(*SETBACKS):
            chosen, doubts = _least_doubtful(state, terms)
            if may_split or not doubts:
                return _closed(search, state, terms, chosen, doubts)
    raise Stuck


def _least_doubtful(state: State, terms: list[Summand]) -> tuple[Summand, list[Poly]]:
    """The term that is easiest to prove positive, and its factors that might be 0."""
    facts, options = state.branch.facts, []
    for term in sorted(terms, key=lambda candidate: len(candidate.square.terms))[:60]:
        weak = [index for index in term.facts if 0 in facts[index].signs]
        if state.goal not in weak and all(facts[index].signs != ZERO for index in weak):
            roots = factored(term.square)[1] if 0 in evident_signs(term.square) else []
            doubts = [*(facts[index].poly for index in weak), *(root for root, _ in roots)]
            if not any(state.has_tried(by_identity, poly) for poly in doubts):
                options.append((term, list(dict.fromkeys(doubts))))

    def cost(option: tuple[Summand, list[Poly]]) -> tuple[int, int]:
        unsettled = [poly for poly in option[1] if state.find(poly, NONZERO) is None]
        return sum(len(factor.powers) for factor in unsettled), sum(
            len(str(factor)) for factor in unsettled
        )

    if not options:
        raise Stuck
    return min(options, key=cost)


def _closed(
    search: Search, state: State, terms: list[Summand], chosen: Summand, doubts: list[Poly]
) -> Proof:
    """Prove each doubtful factor of the chosen term nonzero, and then apply the identity."""
    factors = [state.branch.facts[index].poly for index in chosen.facts]
    for poly in doubts:
        if state.find(poly, POSITIVE if poly in factors else NONZERO) is None:
            move = state.move(cases(poly, "=", ">" if poly in factors else "!="))
            lemma = search.case(state.inside(move)[0].marked(by_identity, poly))
            state = state.after(move, lemma)
    facts, square = [state.find(poly, POSITIVE) for poly in factors], chosen.square
    if 0 in evident_signs(square):
        square, roots = factored(square)
        facts += [state.find(root, NONZERO) for root, e in roots for _ in range(2 * e)]
    strict = Summand(tuple(index for index in facts if index is not None), chosen.times, square)
    return state.close(combination([strict if term is chosen else term for term in terms]))


def without_denominators(search: Search, state: State) -> State | Proof:
    """Clear the denominators of every fact, and divide out common exponentials.

    Where a denominator can have either sign, the result is the whole proof, by cases.
    """
    for index, (poly, signs) in state.live.items():
        common = algebra.common_factor(poly) if len(poly.terms) > 1 else algebra.denominator(poly)
        if not (below := [(s, e) for s, e in common if e < 0 or s.kind == "exp"]):
            continue
        facts, times = list[int](), ONE
        for symbol, exponent in below:
            base, power = base_of(symbol), ceil(-exponent)
            if symbol.kind == "exp":
                times *= alone(symbol, -exponent)
                poly = algebra.divided(poly, ((symbol, exponent),))
                continue
            if signs == ZERO or not base.variables:
                side = -1 if evident_signs(base) == NEGATIVE else 1
                times *= (base * side) ** power
            else:
                known = _signed(search, state, base, power % 2 == 0 or signs == NONZERO)
                if known is None:
                    state = _nonzero(state, base, alone(symbol, -1))
                    if power % 2:
                        return search.fork(state, cases(base, "<", ">"))
                state, number = known or (state, state.last)
                side = 1 if state.branch.facts[number].poly == base else -1
                facts += [number] * power
            poly = algebra.divided(poly, ((symbol, -power),)) * side**power
        step = combination([Summand((index, *facts), times)], poly)
        return without_denominators(search, state.do(step).superseding(index))
    return state


def _signed(search: Search, state: State, poly: Poly, may_vary: bool) -> tuple[State, int] | None:
    """Add a fact that the expression or its negative is positive, as `Search.having` does.

    With `may_vary`, an existing fact that it is not 0 will do.
    """
    for signed, signs in ((poly, NONZERO if may_vary else POSITIVE), (-poly, POSITIVE)):
        if (index := state.find(signed, signs)) is not None:
            return state, index
    return search.having(state, poly, POSITIVE) or search.having(state, -poly, POSITIVE)


def _nonzero(state: State, base: Poly, reciprocal: Poly) -> State:
    """Add the fact that a denominator is not 0."""
    move = state.move(cases(base, "=", "!="))
    absurdity = combination([Summand((state.last + 1,), -reciprocal), Summand()])
    return state.after(move, state.inside(move)[0].close(absurdity))


def by_division(search: Search, state: State) -> Proof:
    """Solve an equation for a variable whose coefficient is not 0, and substitute."""
    for index, x, slope in solvable(state):
        if known := _signed(search, state, slope, may_vary=True):
            state, divisor = known
            rest = (state.live[index].poly - slope * alone(x)) * algebra.inverse(slope)
            side = 1 if state.branch.facts[divisor].poly == slope else -1
            state = state.do(
                combination([Summand((index,), ONE * side)], rest + alone(x), [divisor])
            )
            return search.refute(substituted(state.superseding(index), state.last, x))
    raise Stuck


def by_squaring(search: Search, state: State) -> Proof:
    """Square a fact with square roots, and refute the result.

    From large - small >= 0 and small >= 0 follows large^2 - small^2 >= 0.
    """
    for index, (poly, signs) in state.live.items():
        if signs & NONZERO != POSITIVE or not (sides := _sides(poly)):
            continue
        for large, small in (sides, (-sides[1], -sides[0])):
            if known := search.having(state, small, NONNEGATIVE):
                state, bound = known
                if not evident_signs(large) <= NONNEGATIVE:
                    state = state.do(combination([Summand((index,)), Summand((bound,))], large))
                terms = [Summand((index, index)), Summand((index, bound), constant(2))]
                step = combination(terms, large**2 - small**2)
                return search.refute(state.do(step).superseding(index))
        for side in (sides[1], -sides[0]):
            if state.find(-side, POSITIVE) is None and not evident_signs(-side) <= POSITIVE:
                return search.fork(state, cases(side, ">=", "<"))
        # Both sides have the sign that makes the fact true, so it says nothing more.
        goal = state.find(-sides[1], POSITIVE) if index == state.goal else state.goal
        return search.refute(replace(state, goal=goal, retired=state.retired | {index}))
    raise Stuck


def _sides(poly: Poly) -> tuple[Poly, Poly] | None:
    """The two sides whose squares leave the fewest roots, or None if squaring removes none."""
    parts = [Poly(item for item in poly.terms.items() if item[1] > 0)]
    for key in _radicals(poly):
        parts.append(Poly(i for i in poly.terms.items() if _square_roots(i[0]) == key))
    for symbol in sorted({symbol for key in _radicals(poly) for symbol in key}):
        parts.append(Poly(i for i in poly.terms.items() if symbol in _square_roots(i[0])))
    if not _radicals(poly) or len(poly.terms) > 60:
        return None
    sides = [(part, part - poly) for part in parts if part.terms and part != poly]
    best = min(sides, key=lambda pair: _weight(pair[0] ** 2 - pair[1] ** 2), default=None)
    return best if best and _weight(best[0] ** 2 - best[1] ** 2) < _weight(poly) else None


def _square_roots(monomial: Monomial) -> tuple[Symbol, ...]:
    return tuple(s for s, e in monomial if s.kind == "radicand" and 2 * e == 1)


def _radicals(poly: Poly) -> list[tuple[Symbol, ...]]:
    return sorted(set(map(_square_roots, poly.terms)) - {()})


def _weight(poly: Poly) -> tuple[int, int]:
    symbols = {s for s, e in poly.all_powers() if s.kind == "radicand" and 2 * e == 1}
    return len(symbols), len(_radicals(poly))


def by_either_sign(search: Search, state: State, index: int) -> Proof:
    """Split a fact p != 0 into the cases p < 0 and p > 0."""
    return search.fork(state, cases(state.live[index].poly, "<", ">"), superseding=index)


def by_unequal_integers(search: Search, state: State) -> Proof:
    """Integers that differ do so by at least 1, on one side or the other."""
    for index, (poly, signs) in state.live.items():
        if signs == NONZERO and state.branch.is_whole(poly):
            return by_either_sign(search, state, index)
    raise Stuck
