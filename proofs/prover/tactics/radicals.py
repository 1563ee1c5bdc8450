"""Squaring both sides, so that fewer square roots are left."""

from dataclasses import replace

from threshcap.proofs.checker.inequality.algebra import Monomial, Poly, Symbol, constant
from threshcap.proofs.checker.inequality.facts import NONNEGATIVE, NONZERO, POSITIVE, evident_signs
from threshcap.proofs.prover.base.search import Search, cases
from threshcap.proofs.prover.base.setbacks import Stuck
from threshcap.proofs.prover.base.state import Proof, State, Term, combination

__all__ = ["by_squaring"]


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
                    state = state.do(combination([Term((index,)), Term((bound,))], large))
                terms = [Term((index, index)), Term((index, bound), constant(2))]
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
        parts.append(Poly(i for i in poly.terms.items() if _radical(i[0]) == key))
    for symbol in sorted({symbol for key in _radicals(poly) for symbol in key}):
        parts.append(Poly(i for i in poly.terms.items() if symbol in _radical(i[0])))
    if not _radicals(poly) or len(poly.terms) > 60:
        return None
    sides = [(part, part - poly) for part in parts if part.terms and part != poly]
    best = min(sides, key=lambda own: _weight(own[0] ** 2 - own[1] ** 2), default=None)
    return best if best and _weight(best[0] ** 2 - best[1] ** 2) < _weight(poly) else None


def _radical(monomial: Monomial) -> tuple[Symbol, ...]:
    return tuple(s for s, e in monomial if s.kind == "radicand" and 2 * e == 1)


def _radicals(poly: Poly) -> list[tuple[Symbol, ...]]:
    return sorted(set(map(_radical, poly.terms)) - {()})


def _weight(poly: Poly) -> tuple[int, int]:
    symbols = {s for s, e in poly.all_powers() if s.kind == "radicand" and 2 * e == 1}
    return len(symbols), len(_radicals(poly))
