"""Removing a variable: by Fourier-Motzkin elimination, or by the mean value theorem.

That place, the anchor, is a bound on the variable, a case of equality or a stationary point. Two
subgoals are left: the claim at the anchor, and the sign of its derivative on either side.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from threshcap.proofs.checker.inequality import algebra
from threshcap.proofs.checker.inequality.algebra import ONE, Poly, Symbol, alone, constant
from threshcap.proofs.checker.inequality.expansion import expression, singularities
from threshcap.proofs.checker.inequality.facts import (
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    evident_signs,
)
from threshcap.proofs.checker.inequality.functions import substitute
from threshcap.proofs.checker.inequality.limits import derivative
from threshcap.proofs.prover.base.exact import factored
from threshcap.proofs.prover.base.monte_carlo import Sample, sample_of, slope_in
from threshcap.proofs.prover.base.search import NO_MORE_GUESSES, Search, cases, has_functions
from threshcap.proofs.prover.base.state import SETBACKS, Proof, State, Stuck, Summand, combination
from threshcap.proofs.prover.tactics.rewriting import substituted

__all__ = ["by_completing_the_square", "by_monotonicity", "by_projection", "without_variable"]

_MAX_VARIABLES = 4
_MAX_VARIABLES_WITH_FUNCTIONS = 8

_MAX_VARIABLES_TO_MOVE = 6
_MAX_TERMS = 60
_LEAST_SAMPLES = 15


def by_projection(search: Search, state: State) -> Proof:
    """Move a variable in which the goal is linear to one of its bounds."""
    most = _MAX_VARIABLES_WITH_FUNCTIONS if state.symbols("exp", "log") else _MAX_VARIABLES
    if state.goal is None or not state.negated_goal or len(state.variables) > most:
        raise Stuck
    poly, open_slopes = state.negated_goal.poly, []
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
    if (
        open_slopes
        and not state.has_tried(by_projection)
        and len(state.variables) <= _MAX_VARIABLES
    ):
        return search.fork(state.marked(by_projection), cases(open_slopes[0], ">=", "<"))
    raise Stuck


def _at_a_bound(search: Search, state: State, goal: int, x: Symbol, side: int, slope: int) -> Proof:
    """Move x to one of its bounds, and refute what is left.

    Fact number `slope` says that the coefficient of x in the goal, times `side`, is not negative.
    """
    about_x = state.about(min(x.variables))
    for index in sorted(set(about_x) - {goal}):
        poly, signs = state.live[index]
        coefficient = slope_in(poly, x) if signs & NONZERO == POSITIVE else None
        if known := coefficient and search.having(state, coefficient * -side, POSITIVE):
            facts = known[0].branch.facts
            terms = [Summand((goal, known[1])), Summand((index, slope))]
            result = facts[goal].poly * facts[known[1]].poly + poly * facts[slope].poly
            after = known[0].do(combination(terms, result))
            rest = replace(after.retiring(about_x), goal=after.last)
            with suppress(*SETBACKS):
                return search.reduced(rest, int(search.level > 1))
    raise Stuck


def by_completing_the_square(search: Search, state: State) -> Proof:
    """Move a variable to the vertex, if the goal is a parabola in it that opens downwards."""
    goal, poly = state.negated_inequality()
    for x in sorted(poly.variables) if algebra.is_polynomial(poly) else ():
        if (leading := poly.terms.get(((x, 2),), 0)) < 0:
            slope, scale = derivative(poly, x), ONE * Fraction(-1, 4 * leading)
            if x not in (peak := poly + slope**2 * scale).variables:
                step = combination([Summand((goal,)), Summand((), scale, slope)], peak)
                with suppress(*SETBACKS):
                    return search.reduced(state.do(step).superseding(goal))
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


def _scaled(state: State, index: int, factor: Poly) -> Summand | None:
    """A fact times a positive factor, if its sign is evident or is another fact."""
    if evident_signs(factor) == POSITIVE:
        return Summand((index,), factor)
    other = state.find(factor, POSITIVE)
    return None if other is None else Summand((index, other))


class _Plan(NamedTuple):
    """Move x to `anchor` in the fact with this number."""

    fact: int
    x: Symbol
    anchor: Poly


def by_monotonicity(search: Search, state: State) -> Proof:
    if not state.negated_goal or not 1 < len(state.variables) <= _MAX_VARIABLES_TO_MOVE:
        raise Stuck
    for plan in islice(_plans(search, state), 3 + search.level):
        with suppress(*SETBACKS):
            moved = replace(state, goal=plan.fact, guesses=state.guesses + 1)
            return _by_sides(search, search.with_domain(moved, plan.anchor), plan)
    raise Stuck


def _plans(search: Search, state: State) -> Iterator[_Plan]:
    """The plans that sampling finds no fault with, the most promising first."""
    targets = []
    for index, (poly, signs) in sorted(state.live.items(), key=lambda item: item[0] != state.goal):
        is_wanted = index == state.goal or has_functions(poly)
        if (
            is_wanted
            and signs & NONZERO == POSITIVE
            and len(poly.variables) > 1
            and len(poly.terms) <= _MAX_TERMS
        ):
            others = [fact for i, fact in state.live.items() if i != index]
            sample = sample_of(others, state.branch.integers, poly.variables)
            if not (has_others := sample.count >= _LEAST_SAMPLES):  # They may be false too.
                plain = [fact for fact in others if not has_functions(fact.poly)]
                sample = sample_of(plain, state.branch.integers, poly.variables)
            goal = state.live[state.goal or 0].poly
            movable = [
                x
                for x in sorted(poly.variables)
                if not slope_in(poly, x)
                and (index == state.goal or slope_in(goal, x) or not has_others)
            ]
            if sample.count >= _LEAST_SAMPLES:
                targets += [(index, x, sample) for x in movable]
    seen = set[_Plan]()
    for source in (_simple_anchors, _stationary_points):
        ranked = []
        for index, x, sample in targets:
            with suppress(*SETBACKS):
                for anchor in source(search, state, index, x):
                    plan = _Plan(index, x, anchor)
                    if plan not in seen and (cost := _cost(state, plan, sample)):
                        ranked.append((cost, plan))
                    seen.add(plan)
        yield from (plan for _, plan in sorted(ranked, key=lambda entry: entry[0]))


def _root(poly: Poly, x: Symbol) -> Poly | None:
    """The value of x at which an expression that is linear in it is 0."""
    slope = slope_in(poly, x)
    return slope and (slope * alone(x) - poly) * algebra.inverse(slope)


def _simple_anchors(_: Search, state: State, index: int, x: Symbol) -> list[Poly]:
    """The bounds on x, 0, 1, the other variables, and zeros of linear factors of the derivative."""
    poly = state.live[index].poly
    linear = [fact.poly for i, fact in state.live.items() if i != index]
    linear += [factor for factor, e in factored(derivative(poly, x))[1] if e > 0]
    roots = [root for bound in linear if (root := _root(bound, x))]
    return [*roots, constant(0), ONE, *map(alone, sorted(poly.variables - {x}))]


def _stationary_points(search: Search, state: State, index: int, x: Symbol) -> list[Poly]:
    """The zeros of a derivative that is not rational in x, which sympy solves for."""
    poly = state.live[index].poly
    inside = {
        s
        for s, e in derivative(poly, x).all_powers()
        if x in s.variables and (s.kind in ("exp", "log") or e % 1)
    }
    if len(inside) != 1 or index != state.goal:
        return []
    from threshcap.proofs.symbolic.calculus import stationary_points

    texts = stationary_points(str(poly), x, state.branch.positive, search.deadline.check)
    return [substitute(expression(text), {}, state.branch.positive) for text in texts]


def _cost(state: State, plan: _Plan, sample: Sample) -> tuple[int, ...] | None:
    """A rank for a plan, or None if a sample point shows that one of its subgoals is false."""
    poly, x = state.live[plan.fact].poly, plan.x
    with suppress(*SETBACKS), np.errstate(all="ignore"):
        start, end = sample.estimate(plan.anchor).value, sample.values[x]
        at_anchor = sample.moved(x, start)
        share = np.random.default_rng(0).random(sample.count)
        between = sample.moved(x, start + (end - start) * share)
        for base, must_be_positive in singularities(poly).items():
            here, there = (points.estimate(base).value for points in (sample, at_anchor))
            is_defined = here > 0 if must_be_positive else np.isfinite(here)
            if x in base.variables and (is_defined & ~(here * there > 0)).mean() > 0.05:
                return None
        slope = derivative(poly, x)
        estimate = between.estimate(slope)
        rises = np.where(end > start, estimate.is_positive, estimate.is_negative) & (end != start)
        if rises.any() or at_anchor.estimate(poly).is_positive.any() or np.isnan(start).any():
            return None
        value = substitute(poly, {x: plan.anchor}, state.branch.positive)
        is_tight = not at_anchor.estimate(poly).is_negative.any()
        functions = {s for s, _ in slope.all_powers() if s.kind in ("exp", "log") and s.variables}
        return (
            plan.fact != state.goal,
            not is_tight,
            len(functions),
            len(str(slope)) + len(str(value)),
        )
    return None


def _by_sides(search: Search, state: State, plan: _Plan) -> Proof:
    """Settle the claim at the anchor, and then wherever x is above it, below it or at it."""
    gap, relations = alone(plan.x) - plan.anchor, [">", "<", "="]
    for side in (1, -1):
        if known := search.showing(state, gap * side, NONNEGATIVE):
            if strict := search.showing(state, gap * side, POSITIVE):
                state, at_anchor = _with_value_at_anchor(search, strict[0], plan, may_be_zero=True)
                return _on_one_side(search, state, plan, strict[1], at_anchor)
            state, gap, relations = known[0], gap * side, [">", "="]
            break
    state, at_anchor = _with_value_at_anchor(search, state, plan, may_be_zero=False)
    move = state.move(cases(gap, *relations))
    *sides, equal = state.inside(move)
    proofs = [_on_one_side(search, half, plan, half.last, at_anchor) for half in sides]
    proofs.append(search.reduced(substituted(equal, equal.last, plan.x)))
    return Proof((*state.moves, move), tuple(proofs))


def _with_value_at_anchor(
    search: Search, state: State, plan: _Plan, may_be_zero: bool
) -> tuple[State, list[Summand]]:
    """Add the fact that the expression is not positive at the anchor, and return it as a term."""
    poly, signs = state.branch.facts[plan.fact]
    value = substitute(poly, {plan.x: plan.anchor})
    if algebra.is_zero(value):
        return state, []
    state = search.with_domain(state, value)
    for relations in (
        [(">", "<=")] if may_be_zero or signs == POSITIVE else [(">=", "<"), (">", "<=")]
    ):
        with suppress(*SETBACKS):
            move = state.move(cases(value, *relations))
            denied = state.inside(move)[0].aiming_at(state.last + 1)
            state = state.after(move, search.reduced(without_variable(denied, plan.x)))
            return state.retiring([state.last]), [Summand((state.last,))]
    raise Stuck


def _on_one_side(
    search: Search, state: State, plan: _Plan, gap: int, at_anchor: list[Summand]
) -> Proof:
    """Fact number `gap` says that x is above the anchor, or below it."""
    poly, x = state.branch.facts[plan.fact].poly, plan.x
    side = int(state.branch.facts[gap].poly.terms[((x, 1),)])
    t = state.new_variable("t", "u", "v", "z")
    step = {"rule": "mean value", "fact": plan.fact, "variable": str(x), "from": str(plan.anchor)}
    move = state.move(step | {"point": str(t)})._replace(uses=(gap,))
    names = (*state.names, (t, f"between {plan.anchor} and {x}"))
    state = replace(state.retiring([plan.fact]), names=names)
    smooth = [
        search.reduced(
            replace(without_variable(singular, x), goal=singular.last, guesses=NO_MORE_GUESSES)
        )
        for singular in state.inside(move)[:-1]
    ]
    state = state.after(move, *smooth)
    at_anchor_only = range(move.before.last + 1, move.before.last + 1 + len(smooth))
    state = replace(state, retired=state.retired | {*at_anchor_only, state.last})
    slope = substitute(derivative(poly, x), {x: alone(t)}) * side
    state = state.do(combination([Summand((state.last,)), *at_anchor], slope, [gap]))
    return search.reduced(without_variable(replace(state, goal=state.last), x))
