"""Fourier-Motzkin elimination of a variable in which the goal is linear."""

from contextlib import suppress
from dataclasses import replace

from threshcap.proofs.checker.inequality.algebra import Symbol
from threshcap.proofs.checker.inequality.facts import NONNEGATIVE, NONZERO, POSITIVE
from threshcap.proofs.prover.base.effort import SETBACKS, Stuck
from threshcap.proofs.prover.base.search import Search, cases
from threshcap.proofs.prover.base.state import Proof, State, Term, combination
from threshcap.proofs.prover.tactics.rewriting import slope_in

__all__ = ["by_projection"]

_MAX_VARIABLES = 4


def by_projection(search: Search, state: State) -> Proof:
    if state.goal is None or state.goal not in state.live or len(state.variables) > _MAX_VARIABLES:
        raise Stuck
    poly, open_slopes = state.live[state.goal].poly, []
    for x in sorted(poly.variables):
        if not (slope := slope_in(poly, x)):
            continue
        for side in (1, -1):
            if known := search.having(state, slope * side, NONNEGATIVE):
                with suppress(*SETBACKS):
                    return _at_a_bound(search, known[0], state.goal, x, side, known[1])
                break
        else:
            open_slopes.append(slope)
    if open_slopes and by_projection not in state.tried:
        return search.fork(state.marked(by_projection), cases(open_slopes[0], ">=", "<"))
    raise Stuck


def _at_a_bound(search: Search, state: State, goal: int, x: Symbol, side: int, slope: int) -> Proof:
    """Move x to one of its bounds, and refute what is left.

    Fact number `slope` says that the coefficient of x in the goal, times `side`, is not negative.
    """
    about_x = {index for index, own in state.live.items() if x in own.poly.variables}
    for index in sorted(about_x - {goal}):
        poly, signs = state.live[index]
        own = slope_in(poly, x) if signs & NONZERO == POSITIVE else None
        if known := own and search.having(state, own * -side, POSITIVE):
            facts = known[0].branch.facts
            terms = [Term((goal, known[1])), Term((index, slope))]
            result = facts[goal].poly * facts[known[1]].poly + poly * facts[slope].poly
            after = known[0].do(combination(terms, result))
            rest = replace(after, goal=after.last, retired=after.retired | about_x, moves=())
            # What is left says less than the branch did, so its points are of no interest.
            if proof := type(search)(search.effort).attempt(rest, int(search.level > 1)):
                return proof._replace(moves=after.moves + proof.moves)
    raise Stuck
