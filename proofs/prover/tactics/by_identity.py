"""Closing a branch with a Positivstellensatz identity.

Terms that are not negative and add up to 0 are all 0. So one of them must be shown positive, by
refuting each case in which one of its factors is 0. Those cases also hold the points where a strict
claim is tight, and so fails.
"""

from contextlib import suppress
from itertools import islice

from threshcap.proofs.checker.inequality.algebra import Poly
from threshcap.proofs.checker.inequality.facts import NONZERO, POSITIVE, ZERO, evident_signs
from threshcap.proofs.prover.base.flint_polynomials import factored
from threshcap.proofs.prover.base.monte_carlo import has_points, without_functions
from threshcap.proofs.prover.base.search import Search, cases, has_functions
from threshcap.proofs.prover.base.setbacks import SETBACKS, Stuck
from threshcap.proofs.prover.base.state import Proof, State, Term, combination
from threshcap.proofs.prover.sum_of_squares.identities import Reach, identities
from threshcap.proofs.prover.tactics.rewriting import symbols_bounded

__all__ = ["by_identity"]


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


def _least_doubtful(state: State, terms: list[Term]) -> tuple[Term, list[Poly]]:
    """The term that is easiest to prove positive, and its factors that might be 0."""
    facts, options = state.branch.facts, []
    for term in sorted(terms, key=lambda own: len(own.square.terms))[:60]:
        weak = [index for index in term.facts if 0 in facts[index].signs]
        if state.goal not in weak and all(facts[index].signs != ZERO for index in weak):
            roots = factored(term.square)[1] if 0 in evident_signs(term.square) else []
            doubts = [*(facts[index].poly for index in weak), *(root for root, _ in roots)]
            if state.tried.isdisjoint(doubts):
                options.append((term, list(dict.fromkeys(doubts))))

    def cost(option: tuple[Term, list[Poly]]) -> tuple[int, int]:
        unsettled = [poly for poly in option[1] if state.find(poly, NONZERO) is None]
        return sum(len(own.powers) for own in unsettled), sum(len(str(own)) for own in unsettled)

    if not options:
        raise Stuck
    return min(options, key=cost)


def _closed(
    search: Search, state: State, terms: list[Term], chosen: Term, doubts: list[Poly]
) -> Proof:
    """Prove each doubtful factor of the chosen term nonzero, and then apply the identity."""
    factors = [state.branch.facts[index].poly for index in chosen.facts]
    for poly in doubts:
        if state.find(poly, POSITIVE if poly in factors else NONZERO) is None:
            move = state.move(cases(poly, "=", ">" if poly in factors else "!="))
            lemma = search.case(state.inside(move)[0].marked(poly))
            state = state.after(move, lemma)
    facts, square = [state.find(poly, POSITIVE) for poly in factors], chosen.square
    if 0 in evident_signs(square):
        square, roots = factored(square)
        facts += [state.find(root, NONZERO) for root, e in roots for _ in range(2 * e)]
    strict = Term(tuple(index for index in facts if index is not None), chosen.times, square)
    return state.close(combination([strict if term is chosen else term for term in terms]))
