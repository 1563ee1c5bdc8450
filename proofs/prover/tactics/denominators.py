"""Clearing denominators, and solving equations by dividing."""

from math import ceil

from threshcap.proofs.checker.inequality import algebra
from threshcap.proofs.checker.inequality.algebra import ONE, Poly, alone, base_of
from threshcap.proofs.checker.inequality.facts import (
    NEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    evident_signs,
)
from threshcap.proofs.prover.base.search import Search, cases
from threshcap.proofs.prover.base.setbacks import Stuck
from threshcap.proofs.prover.base.state import Proof, State, Term, combination
from threshcap.proofs.prover.tactics.rewriting import solvable, substituted

__all__ = ["by_division", "without_denominators"]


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
        step = combination([Term((index, *facts), times)], poly)
        return without_denominators(search, state.do(step).superseding(index))
    return state


def _signed(search: Search, state: State, poly: Poly, may_vary: bool) -> tuple[State, int] | None:
    """Add a fact that the expression or its negative is positive, as `Search.having` does.

    With `may_vary`, an existing fact that it is not 0 will do.
    """
    for own, signs in ((poly, NONZERO if may_vary else POSITIVE), (-poly, POSITIVE)):
        if (index := state.find(own, signs)) is not None:
            return state, index
    return search.having(state, poly, POSITIVE) or search.having(state, -poly, POSITIVE)


def _nonzero(state: State, base: Poly, reciprocal: Poly) -> State:
    """Add the fact that a denominator is not 0."""
    move = state.move(cases(base, "=", "!="))
    absurdity = combination([Term((state.last + 1,), -reciprocal), Term()])
    return state.after(move, state.inside(move)[0].close(absurdity))


def by_division(search: Search, state: State) -> Proof:
    """Solve an equation for a variable whose coefficient is not 0, and substitute."""
    for index, x, slope in solvable(state):
        if known := _signed(search, state, slope, may_vary=True):
            state, divisor = known
            rest = (state.live[index].poly - slope * alone(x)) * algebra.inverse(slope)
            side = 1 if state.branch.facts[divisor].poly == slope else -1
            state = state.do(combination([Term((index,), ONE * side)], rest + alone(x), [divisor]))
            return search.refute(substituted(state.superseding(index), state.last, x))
    raise Stuck
