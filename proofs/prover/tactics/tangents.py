"""Tangent and chord bounds on exp, log and roots, for claims in several variables.

A power u^r is convex for r < 0, and concave for 0 < r < 1. This is Jensen's inequality.
"""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

import flint

from threshcap.proofs.checker.inequality import algebra
from threshcap.proofs.checker.inequality.algebra import ONE, Monomial, Poly, Symbol, alone, total
from threshcap.proofs.checker.inequality.facts import NONNEGATIVE, NONZERO, POSITIVE, Fact
from threshcap.proofs.checker.inequality.functions import substitute
from threshcap.proofs.prover.base.monte_carlo import sample_of, slope_in
from threshcap.proofs.prover.base.search import Search
from threshcap.proofs.prover.base.state import SETBACKS, Proof, State, Stuck, Summand, combination
from threshcap.proofs.prover.sum_of_squares.identities import REACHES
from threshcap.proofs.prover.tactics.algebraic import by_identity, without_denominators

__all__ = ["by_means", "by_tangents", "by_tangents_of_roots", "functions_bounded"]


def functions_bounded(search: Search, state: State) -> State:
    """Compare each function of one variable with its values at that variable's bounds."""
    for function in _functions(state):
        if len(function.variables) > 1:
            continue
        x, values = min(function.variables), {}
        for end in _ends(state, x):
            with suppress(*SETBACKS):
                values[end] = substitute(function, {x: end})
        gaps = [function - value for value in values.values()]
        for (a, left), (b, right) in combinations(values.items(), 2):  # And with its chord.
            gaps.append(function - left - (right - left) * (alone(x) - a) * algebra.inverse(b - a))
        for gap in gaps:
            known = search.having(state, gap, NONNEGATIVE) or search.having(
                state, -gap, NONNEGATIVE
            )
            state = known[0] if known else state
    return state


def _functions(state: State) -> list[Poly]:
    found = []
    for poly, _ in state.live.values():
        found += [alone(s, e) for s, e in poly.powers if s.kind == "exp"]
        found += [alone(s) for s, _ in poly.all_powers() if s.kind == "log"]
    return [function for function in dict.fromkeys(found) if function.variables]


def _ends(state: State, x: Symbol) -> list[Poly]:
    return [
        alone(x) - poly * algebra.inverse(slope)
        for poly, signs in state.live.values()
        if signs != NONZERO and poly.powers == [(x, 1)] and (slope := slope_in(poly, x))
    ]


def by_tangents(search: Search, state: State) -> Proof:
    """Use exp(u) >= 1 + u where u is a logarithm, an exponent, or the difference of two."""
    inner = [
        algebra.log(function) if function.powers[0][0].kind == "exp" else function
        for function in _functions(state)
    ]
    points = inner + [a - b for a, b in combinations(inner[:4], 2)]
    for point in points[len(inner) :]:
        with suppress(*SETBACKS):  # Shifted so as to be tight where the variables are equal.
            points.append(point - substitute(point, dict.fromkeys(point.variables, ONE)))
    points = list(dict.fromkeys(point * side for point in points for side in (1, -1)))
    for chosen in [*([point] for point in points), points] if points else []:
        with suppress(*SETBACKS):
            return _with_tangents(search, state, chosen)
    raise Stuck


def by_means(search: Search, state: State) -> Proof:
    """Bound a product by a weighted mean of powers, by the tangent of exp at its logarithm."""
    goal, poly = state.goal, state.negated_goal.poly if state.negated_goal else ONE
    weights: dict[Monomial, Poly] = {}
    for monomial, c in poly.terms.items():
        key = algebra.exponential_part(monomial)
        weights[key] = algebra.divided(algebra.term(monomial), key) * -c + weights.get(key, 0)
    small = weights.pop((), ONE * 0)
    if goal is None or len(small.terms) != 1 or len(weights) < 2:
        raise Stuck
    exponents = {x for key in weights for s, _ in key for x, _ in s.arguments[0].powers}
    product = algebra.term(tuple(power for power in small.powers if power[0] not in exponents))
    centre, terms = algebra.log(product, state.branch.positive), [Summand((goal,))]
    for power, factor in weights.items():
        weight = factor * product
        if not (known := search.having(state, weight, POSITIVE)):
            raise Stuck
        point = algebra.log(algebra.term(power)) - centre
        state = known[0].do({"rule": "tangent", "at": str(point)})
        terms.append(Summand((state.last, known[1])))
        poly += weight * state.branch.facts[-1].poly
        state = state.retiring([state.last])
    if any(symbol.kind == "exp" for symbol, _ in poly.powers):
        raise Stuck
    return search.reduced(state.do(combination(terms, poly)).superseding(goal))


def _with_tangents(search: Search, state: State, points: list[Poly]) -> Proof:
    for point in points:
        state = state.do({"rule": "tangent", "at": str(point)})
    cleared = without_denominators(search, state.marked(by_tangents))
    if isinstance(cleared, Proof):
        return cleared
    return by_identity(search, cleared, REACHES[min(search.level, 1)]._replace(unknowns=0))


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
    if state.goal is None or not state.negated_goal:
        raise Stuck
    poly, signs = state.negated_goal
    symbols = [s for s in dict(poly.powers) if s.kind == "radicand" and s.variables]
    if len(symbols) < 2:
        raise Stuck
    roots = [_root(poly, symbol) for symbol in symbols]
    result = poly + total(root.gap * root.weight * -root.convexity for root in roots)
    others = [fact for index, fact in state.live.items() if index != state.goal]
    if sample_of([*others, Fact(result, signs)], state.branch.integers).count:
        raise Stuck
    terms, goal = [Summand((state.goal,))], state.goal
    for root in roots:
        if not (weight := search.having(state, root.weight * -root.convexity, NONNEGATIVE)):
            raise Stuck
        state = _with_tangent(search, weight[0], root)
        terms.append(Summand((weight[1], state.last)))
    state = state.do(combination(terms, result)).superseding(goal)
    used = [
        i
        for i, fact in state.live.items()
        if len(fact.poly.terms) > 1 and i != state.goal and fact not in others
    ]
    return search.reduced(replace(state.retiring(used), guesses=state.guesses + 1))


def _root(poly: Poly, symbol: Symbol) -> _Root:
    """Find the one power of a homogeneous radicand that the goal has."""
    u = symbol.arguments[0]
    candidates = (symbol, Symbol("denominator", u))
    terms = [(m, c) for m, c in poly.terms.items() if symbol in dict(m)]
    exponents = {Fraction(sum(e for s, e in m if s in candidates)) for m, _ in terms}
    degrees = {sum(e for _, e in m) for m in u.terms}
    if len(exponents) > 1 or len(degrees) > 1 or not algebra.is_polynomial(u):
        raise Stuck
    p, q = exponents.pop().as_integer_ratio()
    weight = Poly((tuple(power for power in m if power[0] not in candidates), c) for m, c in terms)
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
        Summand(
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
