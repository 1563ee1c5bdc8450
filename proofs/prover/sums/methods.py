"""Which method is tried when, for a branch with sums, sequences, factorials or binomials."""

from contextlib import suppress

from threshcap.proofs.checker.inequality.facts import NONNEGATIVE, NONZERO
from threshcap.proofs.prover.base.search import NO_MORE_GUESSES, Search, cases
from threshcap.proofs.prover.base.setbacks import SETBACKS, Stuck
from threshcap.proofs.prover.base.state import Proof, State
from threshcap.proofs.prover.sums.abstraction import by_abstraction, by_ranges
from threshcap.proofs.prover.sums.binomials import (
    by_factorials,
    by_known_series,
    by_power_bound,
    by_stirling,
)
from threshcap.proofs.prover.sums.comparison import (
    by_bounds_on_entries,
    by_equal_totals,
    by_jensen,
    by_terms,
)
from threshcap.proofs.prover.sums.recurrences import (
    by_cauchy_schwarz,
    by_closed_form,
    by_first_values,
    by_induction,
    by_signs_of_entries,
    by_telescoping,
    to_unfold,
)
from threshcap.proofs.prover.sums.series import by_convergence, by_limits
from threshcap.proofs.prover.tactics import rewriting

__all__ = ["by_discrete_methods"]


def by_discrete_methods(search: Search, state: State) -> Proof:
    if proof := rewriting.out_of_bounds(state):
        return proof
    if simpler := rewriting.rounded(state) or rewriting.equated(state) or _integer_solved(state):
        return search.refute(simpler)
    if state.symbols("convergence"):
        return by_convergence(search, state)
    if state.symbols("series") and by_limits not in state.tried:
        with suppress(*SETBACKS):
            return by_limits(search, state.marked(by_limits))
    if symbol := to_unfold(state):
        return search.fork(state.marked(to_unfold), {"rule": "unfold", "symbol": str(symbol)})
    methods = [by_abstraction]
    if len(state.symbols("binomial", "factorial")) > 1 and state.symbols("binomial"):
        methods.append(by_factorials)
    if "stirling only" in state.tried:
        methods = [by_stirling]
    elif "abstraction only" not in state.tried and state.guesses < NO_MORE_GUESSES:
        methods += [_by_terms_either_way, by_equal_totals, by_known_series, _by_empty_range]
        methods += [by_telescoping, by_cauchy_schwarz, by_bounds_on_entries, by_jensen]
        methods += [by_induction, by_signs_of_entries, by_stirling, by_closed_form, by_first_values]
    elif by_induction in state.tried and state.guesses < NO_MORE_GUESSES:
        methods.append(by_power_bound)
    if state.guesses < NO_MORE_GUESSES:
        methods.append(by_ranges)
    for method in methods:
        if method not in state.tried:
            with suppress(*SETBACKS):
                return method(search, state)
    raise Stuck


def _by_empty_range(search: Search, state: State) -> Proof:
    """Set apart the case that a sum has no terms, if the facts allow it."""
    for low, high in dict.fromkeys(own.arguments[2:] for own in state.symbols("sum", "prod")):
        if not search.having(state, high - low, NONNEGATIVE):
            move = state.move(cases(high - low, "<", ">="))
            proofs = map(search.reduced, state.marked(_by_empty_range).inside(move))
            return Proof((*state.moves, move), tuple(proofs))
    raise Stuck


def _integer_solved(state: State) -> State | None:
    """Substitute an integer's value, if it is a polynomial in integers, so that limits stay so."""
    general = {x for fact in state.branch.general if not fact.guards for x in fact.variables}
    for index, x, slope in rewriting.solvable(state):
        is_whole = state.branch.is_integer(state.live[index].poly) and slope.rational in (1, -1)
        if is_whole and x not in general:
            return rewriting.substituted(state, index, x)
    return None


def _by_terms_either_way(search: Search, state: State) -> Proof:
    """An equation between sums is two inequalities."""
    if state.goal is None or not state.denial or state.denial.signs != NONZERO:
        return by_terms(search, state)
    move = state.move(cases(state.denial.poly, "<", ">"))
    proofs = (by_terms(search, own.superseding(state.goal)) for own in state.inside(move))
    return Proof((*state.moves, move), tuple(proofs))
