"""Tangent and chord bounds on exp and log, for claims in several variables."""

from contextlib import suppress
from itertools import combinations, permutations

from threshcap.proofs.checker.inequality import algebra
from threshcap.proofs.checker.inequality.algebra import ONE, Monomial, Poly, Symbol, alone
from threshcap.proofs.checker.inequality.facts import NONNEGATIVE, NONZERO, POSITIVE
from threshcap.proofs.checker.inequality.functions import substitute
from threshcap.proofs.prover.base.monte_carlo import slope_in
from threshcap.proofs.prover.base.search import Search
from threshcap.proofs.prover.base.setbacks import SETBACKS, Stuck
from threshcap.proofs.prover.base.state import Proof, State, Term, combination
from threshcap.proofs.prover.sum_of_squares.identities import REACHES
from threshcap.proofs.prover.tactics.by_identity import by_identity
from threshcap.proofs.prover.tactics.denominators import without_denominators

__all__ = ["by_halving_tangent", "by_means", "by_tangents", "functions_bounded"]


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
    return [own for own in dict.fromkeys(found) if own.variables]


def _ends(state: State, x: Symbol) -> list[Poly]:
    return [
        alone(x) - poly * algebra.inverse(slope)
        for poly, signs in state.live.values()
        if signs != NONZERO and poly.powers == [(x, 1)] and (slope := slope_in(poly, x))
    ]


def by_tangents(search: Search, state: State) -> Proof:
    """Use exp(u) >= 1 + u where u is a logarithm, an exponent, or the difference of two."""
    inner = [
        algebra.log(own) if own.powers[0][0].kind == "exp" else own for own in _functions(state)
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
    goal, poly = state.goal, state.denial.poly if state.denial else ONE
    weights: dict[Monomial, Poly] = {}
    for monomial, c in poly.terms.items():
        key = algebra.exponential_part(monomial)
        weights[key] = algebra.divided(algebra.term(monomial), key) * -c + weights.get(key, 0)
    small = weights.pop((), ONE * 0)
    if goal is None or len(small.terms) != 1 or len(weights) < 2:
        raise Stuck
    exponents = {x for own in weights for s, _ in own for x, _ in s.arguments[0].powers}
    product = algebra.term(tuple(power for power in small.powers if power[0] not in exponents))
    centre, terms = algebra.log(product, state.branch.positive), [Term((goal,))]
    for power, factor in weights.items():
        weight = factor * product
        if not (known := search.having(state, weight, POSITIVE)):
            raise Stuck
        point = algebra.log(algebra.term(power)) - centre
        state = known[0].do({"rule": "tangent", "at": str(point)})
        terms.append(Term((state.last, known[1])))
        poly += weight * state.branch.facts[-1].poly
        state = state.retiring([state.last])
    if any(symbol.kind == "exp" for symbol, _ in poly.powers):
        raise Stuck
    return search.reduced(state.do(combination(terms, poly)).superseding(goal))


def by_halving_tangent(search: Search, state: State) -> Proof:
    """Bound a logarithm by a tangent whose slope leaves half of a linear term over."""
    for point in _halving_points(state):
        with suppress(*SETBACKS):
            return _with_tangents(search, functions_bounded(search, state), [point])
    raise Stuck


def _halving_points(state: State) -> list[Poly]:
    """For a*log(x) - b*x, the tangent of log at 2*a/b."""
    points, terms = [], state.denial.poly.terms if state.denial else {}
    for (first, a), (second, b) in permutations(terms.items(), 2) if len(terms) < 12 else ():
        for symbol, exponent in first:
            if symbol.kind == "log" and exponent == 1 and a > 0 > b:
                x = symbol.arguments[0]
                slope = algebra.term(second) * -b * algebra.inverse(x)
                at = (
                    algebra.divided(algebra.term(first), ((symbol, 1),))
                    * algebra.inverse(slope)
                    * (2 * a)
                )
                is_free = at.variables.isdisjoint(x.variables) and at.variables
                if is_free and state.branch.signs_of(at) == POSITIVE:
                    points.append(alone(symbol) - algebra.log(at, state.branch.positive))
    return points


def _with_tangents(search: Search, state: State, points: list[Poly]) -> Proof:
    for point in points:
        state = state.do({"rule": "tangent", "at": str(point)})
    cleared = without_denominators(search, state.marked(by_tangents))
    if isinstance(cleared, Proof):
        return cleared
    return by_identity(search, cleared, REACHES[min(search.level, 1)]._replace(unknowns=0))
