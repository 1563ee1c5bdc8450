"""A tactic for bounds with roots: raise both sides to the power that clears them."""

from math import comb, lcm

from threshcap.proofs.checker.inequality.algebra import Monomial, Poly, constant
from threshcap.proofs.checker.inequality.facts import NONNEGATIVE, NONZERO, POSITIVE
from threshcap.proofs.prover.base.search import Search
from threshcap.proofs.prover.base.setbacks import Stuck
from threshcap.proofs.prover.base.state import Proof, State, Term, combination

__all__ = ["by_raising"]

_MAX_POWER = 12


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
