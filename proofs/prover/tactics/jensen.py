"""The tangent line method: bounding roots by their tangents where all variables are equal.

A power u^r is convex for r < 0, and concave for 0 < r < 1. This is Jensen's inequality.
"""

from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import flint

from threshcap.proofs.checker.inequality import algebra
from threshcap.proofs.checker.inequality.algebra import ONE, Poly, Symbol, alone, total
from threshcap.proofs.checker.inequality.facts import NONNEGATIVE, POSITIVE, Fact
from threshcap.proofs.checker.inequality.functions import substitute
from threshcap.proofs.prover.base.monte_carlo import cloud_of
from threshcap.proofs.prover.base.search import Search
from threshcap.proofs.prover.base.setbacks import Stuck
from threshcap.proofs.prover.base.state import Proof, State, Term, combination

__all__ = ["by_tangents_of_roots"]


class _Root(NamedTuple):
    """A term weight*u^(p/q) of the goal. u is the symbol's argument, and is near level^q."""

    symbol: Symbol
    weight: Poly
    p: int
    q: int
    level: Poly

    @property
    def gap(self) -> Poly:
        """The distance between the power and its tangent."""
        u, exponent = self.symbol.arguments[0], Fraction(self.p, self.q)
        tangent = (
            self.level**self.p * (1 - exponent) + self.level ** (self.p - self.q) * u * exponent
        )
        return (alone(self.symbol, exponent) - tangent) * self.convexity

    @property
    def convexity(self) -> int:
        return 1 if self.p < 0 else -1


def by_tangents_of_roots(search: Search, state: State) -> Proof:
    if state.goal is None or not state.denial:
        raise Stuck
    poly, signs = state.denial
    symbols = [s for s in dict(poly.powers) if s.kind == "radicand" and s.variables]
    if len(symbols) < 2:
        raise Stuck
    roots = [_root(poly, symbol) for symbol in symbols]
    result = poly + total(root.gap * root.weight * -root.convexity for root in roots)
    others = [own for index, own in state.live.items() if index != state.goal]
    if cloud_of([*others, Fact(result, signs)], state.branch.integers).count:
        raise Stuck
    terms, goal = [Term((state.goal,))], state.goal
    for root in roots:
        if not (weight := search.having(state, root.weight * -root.convexity, NONNEGATIVE)):
            raise Stuck
        state = _with_tangent(search, weight[0], root)
        terms.append(Term((weight[1], state.last)))
    state = state.do(combination(terms, result)).superseding(goal)
    used = [
        i
        for i, own in state.live.items()
        if len(own.poly.terms) > 1 and i != state.goal and own not in others
    ]
    return search.reduced(replace(state.retiring(used), guesses=state.guesses + 1))


def _root(poly: Poly, symbol: Symbol) -> _Root:
    """Find the one power of a homogeneous radicand that the goal has."""
    u = symbol.arguments[0]
    own = (symbol, Symbol("denominator", u))
    terms = [(m, c) for m, c in poly.terms.items() if symbol in dict(m)]
    exponents = {Fraction(sum(e for s, e in m if s in own)) for m, _ in terms}
    degrees = {sum(e for _, e in m) for m in u.terms}
    if len(exponents) > 1 or len(degrees) > 1 or not algebra.is_polynomial(u):
        raise Stuck
    p, q = exponents.pop().as_integer_ratio()
    weight = Poly((tuple(power for power in m if power[0] not in own), c) for m, c in terms)
    degree, at_ones = degrees.pop(), substitute(u, dict.fromkeys(u.variables, ONE))
    if degree % q or not algebra.is_polynomial(weight) or (at_ones.rational or 0) <= 0:
        raise Stuck
    mean = total(map(alone, poly.variables)) * Fraction(1, len(poly.variables))
    return _Root(
        symbol, weight, p, q, algebra.power(at_ones, Fraction(1, q)) * mean ** int(degree // q)
    )


def _with_tangent(search: Search, state: State, root: _Root) -> State:
    """Add the fact that the gap is not negative.

    With z = u^(1/q)/level, it is level^p * (z - 1)^2 times a sum of powers of z with positive
    coefficients.
    """
    if not (known := search.having(state, root.level, POSITIVE)):
        raise Stuck
    state, level = known
    p, q, z = root.p, root.q, flint.fmpz_poly([0, 1])
    shift = max(0, -p)
    gap = (q * z ** (p + shift) - z**shift * (q - p + p * z**q)) * root.convexity
    quotient = [int(c) for c in (gap // (z - 1) ** 2).coeffs()]
    radical = alone(root.symbol, Fraction(1, q))
    terms = [
        Term(
            (level,) * (len(quotient) - 1 - j),
            alone(root.symbol, Fraction(j, q)) * Fraction(c, q),
            radical - root.level,
        )
        for j, c in enumerate(quotient)
    ]
    over = [level] * (q - p)
    if shift:
        if not (known := search.having(state, alone(root.symbol, Fraction(shift, q)), POSITIVE)):
            raise Stuck
        state = known[0]
        over.append(known[1])
    return state.do(combination(terms, root.gap, over))
