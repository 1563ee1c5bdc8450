"""Fourier-Motzkin elimination of a variable, or of its logarithm, from facts linear in it."""

from contextlib import suppress
from dataclasses import replace
from itertools import product

from threshcap.proofs.checker.inequality.algebra import Poly, Symbol
from threshcap.proofs.checker.inequality.facts import (
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    evident_signs,
)
from threshcap.proofs.prover.base.monte_carlo import slope_in
from threshcap.proofs.prover.base.search import Search, cases
from threshcap.proofs.prover.base.setbacks import SETBACKS, Stuck
from threshcap.proofs.prover.base.state import Proof, State, Term, combination

__all__ = ["by_projection", "without_variable"]

_MAX_VARIABLES = 4
_MAX_VARIABLES_WITH_FUNCTIONS = 8


def by_projection(search: Search, state: State) -> Proof:
    """Move a variable in which the goal is linear to one of its bounds."""
    most = _MAX_VARIABLES_WITH_FUNCTIONS if state.symbols("exp", "log") else _MAX_VARIABLES
    if state.goal is None or not state.denial or len(state.variables) > most:
        raise Stuck
    poly, open_slopes = state.denial.poly, []
    logs = [s for s, _ in poly.powers if s.kind == "log" and len(s.variables) == 1]
    for x in sorted(poly.variables) + logs:
        if not (slope := slope_in(poly, x)):
            continue
        for side in (1, -1):
            if known := search.having(state, slope * side, NONNEGATIVE):
                with suppress(*SETBACKS):
                    return _at_a_bound(search, known[0], state.goal, x, side, known[1])
                break
        else:
            open_slopes.append(slope)
    if open_slopes and by_projection not in state.tried and len(state.variables) <= _MAX_VARIABLES:
        return search.fork(state.marked(by_projection), cases(open_slopes[0], ">=", "<"))
    raise Stuck


def _at_a_bound(search: Search, state: State, goal: int, x: Symbol, side: int, slope: int) -> Proof:
    """Move x to one of its bounds, and refute what is left.

    Fact number `slope` says that the coefficient of x in the goal, times `side`, is not negative.
    """
    about_x = state.about(min(x.variables))
    for index in sorted(set(about_x) - {goal}):
        poly, signs = state.live[index]
        own = slope_in(poly, x) if signs & NONZERO == POSITIVE else None
        if known := own and search.having(state, own * -side, POSITIVE):
            facts = known[0].branch.facts
            terms = [Term((goal, known[1])), Term((index, slope))]
            result = facts[goal].poly * facts[known[1]].poly + poly * facts[slope].poly
            after = known[0].do(combination(terms, result))
            rest = replace(after.retiring(about_x), goal=after.last)
            with suppress(*SETBACKS):
                return search.reduced(rest, int(search.level > 1))
    raise Stuck


def without_variable(state: State, x: Symbol) -> State:
    """Retire the facts about x, and keep what each lower bound on it says with each upper one."""
    about_x, bounds = state.about(x), {1: list[tuple[int, Poly]](), -1: []}
    for index in about_x:
        poly, signs = state.live[index]
        if signs & NONZERO == POSITIVE and (slope := slope_in(poly, x)):
            side = state.branch.signs_of(slope)
            if side in (POSITIVE, NEGATIVE):
                bounds[min(side)].append((index, slope * min(side)))
    for (low, a), (high, b) in product(bounds[1], bounds[-1]):
        result = state.branch.facts[low].poly * b + state.branch.facts[high].poly * a
        if (
            result.variables
            and (terms := _scaled(state, low, b))
            and (more := _scaled(state, high, a))
        ):
            state = state.do(combination([terms, more], result))
    return state.retiring(about_x)


def _scaled(state: State, index: int, factor: Poly) -> Term | None:
    """A fact times a positive factor, if its sign is evident or is another fact."""
    if evident_signs(factor) == POSITIVE:
        return Term((index,), factor)
    other = state.find(factor, POSITIVE)
    return None if other is None else Term((index, other))
