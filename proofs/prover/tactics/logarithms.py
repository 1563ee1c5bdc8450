"""The rules of logarithms: taking logs of both sides, expanding them, and cancelling factors.

Each move gives an equivalent branch, or None if it has nothing to do.
"""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from math import inf, lcm, prod

import numpy as np

from threshcap.proofs.checker.inequality import algebra
from threshcap.proofs.checker.inequality.algebra import (
    ONE,
    Monomial,
    Poly,
    Rational,
    Symbol,
    exponential_part,
)
from threshcap.proofs.checker.inequality.facts import NONNEGATIVE, NONZERO, POSITIVE, evident_signs
from threshcap.proofs.checker.inequality.functions import substitute
from threshcap.proofs.prover.base.exact import approximate, factored, simplest
from threshcap.proofs.prover.base.monte_carlo import sample_of, slope_in
from threshcap.proofs.prover.base.search import Search, cases, has_functions
from threshcap.proofs.prover.base.state import SETBACKS, Proof, State, Stuck, Summand, combination
from threshcap.proofs.prover.univariate import Line

__all__ = [
    "by_logarithm_of_a_sum",
    "by_normal_form",
    "by_separate_bounds",
    "by_unexpanded_logarithms",
    "cancelled",
    "expanded",
    "in_normal_form",
]

_MAX_TERMS = 60
_MAX_EXPONENT = 12
_LEAST_ROOM = 1e-6
_LEAST_SAMPLES = 15


def in_normal_form(search: Search, state: State) -> State | None:
    """Apply all the moves here for as long as one does something."""
    start = state
    for _ in range(8):
        before = state
        for move in (expanded, cancelled, _logarithms_taken, _exponentiated):
            with suppress(*SETBACKS):
                state = move(search, state) or state
        if state.branch == before.branch:
            break
    return None if state is start else state


def expanded(search: Search, state: State) -> State | None:
    """Split each logarithm and root over the factors of its argument that are positive."""
    entries, uses, start = [], [], state
    for whole in dict.fromkeys(s.arguments[0] for s in state.symbols("log", "radicand")):
        scale, factors = factored(whole)
        if [exponent for _, exponent in factors] == [1] or len(whole.terms) > _MAX_TERMS:
            continue
        signed, trial = [], state
        for factor, exponent in factors:
            if known := search.signed(trial, factor):
                trial, index, side = known
                signed.append((factor * side, exponent))
                scale *= side ** abs(exponent)
                uses.append(index)
        if len(signed) == len(factors) and evident_signs(scale) == POSITIVE:
            state = trial
            entries.append([str(whole), [[str(part), e] for part, e in (*signed, (scale, 1))]])
    polys = [poly for poly, _ in start.live.values()]
    if not entries and all(substitute(poly, {}, state.branch.positive) == poly for poly in polys):
        return None
    return state.do({"rule": "expand"} | ({"factors": entries} if entries else {}), uses)


def cancelled(search: Search, state: State) -> State | None:
    """Divide each inequality by its factors of known sign."""
    start = state
    for index, (poly, signs) in start.live.items():
        is_plain = len(poly.powers) == 1
        if signs & NONZERO == POSITIVE and not is_plain and len(poly.terms) <= _MAX_TERMS:
            state = _divided(search, state, index) or state
    return None if state is start else state


def _divided(search: Search, state: State, index: int) -> State | None:
    poly = state.branch.facts[index].poly
    scale, factors = factored(poly)
    above = sorted((pair for pair in factors if pair[1] > 0), key=lambda pair: len(str(pair[0])))
    if len(above) < 2 and not scale.powers:
        return None
    goal, over, left = state.goal, list[int](), dict(factors)
    state = state.retiring([index])  # It must not be used for the signs of its own factors.
    sides, divisor = 1, ONE
    for factor, exponent in above:
        if sum(e > 0 for e in left.values()) > 1 and (
            known := _sign_of(search, state, index, factor)
        ):
            state, number, side = known
            over += [number] * exponent
            sides *= side**exponent
            divisor *= (factor * side) ** exponent
            del left[factor]
    constant_sign = evident_signs(scale)
    if len(constant_sign) > 1 or not (over or scale.powers):
        return None
    times = algebra.inverse(scale * min(constant_sign))
    if len(divisor.terms) == 1:  # This keeps a sum of fractions as it is.
        result = poly * algebra.inverse(divisor) * times
    else:
        result = prod(
            (part**e for part, e in left.items()), start=ONE * (sides * min(constant_sign))
        )
    state = state.do(combination([Summand((index,), times)], result, over))
    return replace(state, goal=state.last if goal == index else goal)


def _sign_of(
    search: Search, state: State, index: int, factor: Poly
) -> tuple[State, int, int] | None:
    """As `Search.signed`, but a factor of a positive product need only be shown not negative."""
    if len(factor.terms) > 6 or (
        has_functions(factor) and len(factor.variables) > 1 < len(factor.terms)
    ):
        return None
    if known := search.signed(state, factor):
        return known
    poly, signs = state.branch.facts[index]
    for side in (1, -1) if signs == POSITIVE else ():
        if state.find(factor * side, NONNEGATIVE) is not None:
            scale, factors = factored(poly)
            rest = prod(
                (part ** (e - (part == factor)) for part, e in factors), start=scale * -side
            )
            move = state.move(cases(factor * side, "=", ">"))
            absurdity = combination([Summand((index,)), Summand((state.last + 1,), rest)])
            return state.after(move, state.inside(move)[0].close(absurdity)), state.last + 1, side
    return None


def _by_exponentials(poly: Poly) -> list[Poly]:
    """The terms, grouped by their exponential. There are no groups if a function holds one."""
    groups: dict[Monomial, Poly] = {}
    for monomial, c in poly.terms.items():
        key = tuple(power for power in exponential_part(monomial) if power[0].variables)
        groups[key] = algebra.term(monomial) * c + groups.get(key, 0)
    inner = (
        symbol.arguments[0]
        for symbol, _ in poly.powers
        if symbol.kind in ("denominator", "radicand", "log")
    )
    is_nested = any(
        s.kind == "exp" and s.variables for argument in inner for s, _ in argument.powers
    )
    return [] if is_nested else list(groups.values())


def _logarithms_taken(search: Search, state: State) -> State | None:
    """Take logs of each fact that compares two positive multiples of exponentials."""
    start = state
    for index, (poly, _) in start.live.items():
        groups = _by_exponentials(poly)
        if len(groups) == 2 and not state.has_tried(_exponentiated, poly):
            state = _in_logarithms(search, state, index, groups[0]) or state
    return None if state is start else state


def _in_logarithms(search: Search, state: State, index: int, first: Poly) -> State | None:
    """Take logs of a fact, with `first` on one side and its other terms on the other."""
    second = state.branch.facts[index].poly - first
    if not (one := search.signed(state.retiring([index]), first)):
        return None
    if not (other := search.showing(one[0], second * -one[2], POSITIVE)):
        return None
    step = {"rule": "monotone", "function": "log", "fact": index}
    after = other[0].do(step | {"left": str(first if one[2] > 0 else second)}, (one[1], other[1]))
    helpers = [number for number in (one[1], other[1]) if number > state.last]
    return replace(after.retiring(helpers), goal=after.last if state.goal == index else state.goal)


def by_logarithm_of_a_sum(search: Search, state: State) -> Proof:
    """Take logs of a goal that compares one exponential with a sum of several."""
    groups = _by_exponentials(state.negated_goal.poly) if state.negated_goal else []
    if state.goal is None or len(groups) != 3 or state.has_tried(by_logarithm_of_a_sum):
        raise Stuck
    marked = replace(state.marked(by_logarithm_of_a_sum), guesses=state.guesses + 1)
    for group in sorted(groups, key=lambda part: len(part.terms)):
        if len(group.terms) == 1 and (taken := _in_logarithms(search, marked, state.goal, group)):
            return search.reduced(taken)
    raise Stuck


def _exponentiated(_: Search, state: State) -> State | None:
    """Undo the logs of a goal that is a small integer combination of them."""
    if state.goal is None or not state.negated_goal:
        return None
    goal, poly, logs = state.goal, state.negated_goal.poly, dict[Symbol, Rational]()
    for monomial, c in poly.terms.items():
        if algebra.term(monomial).variables:
            (symbol, exponent), *others = monomial
            if others or symbol.kind != "log" or exponent != 1:
                return None
            logs[symbol] = c
    scale = lcm(*(c.denominator for c in logs.values()))
    if len(logs) < 2 or any(max(c, -c) * scale > _MAX_EXPONENT for c in logs.values()):
        return None
    bounds = [
        fact.poly for i, fact in state.live.items() if i != goal and len(fact.poly.variables) > 1
    ]
    if any(slope_in(poly, log) and slope_in(bound, log) for log in logs for bound in bounds):
        return None  # A logarithm that another fact bounds is better eliminated.
    if scale > 1:
        poly *= scale
        state = state.do(combination([Summand((goal,), ONE * scale)], poly)).superseding(goal)
        goal = state.last
    left = Poly(item for item in poly.terms.items() if item[1] > 0)
    step = {"rule": "monotone", "function": "exp", "fact": goal, "left": str(left)}
    state = state.do(step).superseding(goal)
    return state.marked(_exponentiated, state.branch.facts[-1].poly)


def by_normal_form(search: Search, state: State) -> Proof:
    """Take logs, expand them and cancel factors, and start again."""
    if state.has_tried(by_normal_form, state.negated_goal) or not (
        normal := in_normal_form(search, state)
    ):
        raise Stuck
    return search.reduced(normal.marked(by_normal_form, normal.negated_goal))


def by_unexpanded_logarithms(search: Search, state: State) -> Proof:
    """Take logs, but leave roots whole: a limit is easier to find in sqrt(1 + 1/n) as it stands."""
    if not state.symbols("radicand") or not (taken := _logarithms_taken(search, state)):
        raise Stuck
    return search.reduced(taken)


def by_separate_bounds(search: Search, state: State) -> Proof:
    """Bound each power in a sum such as (1 + 1/n)^n + 2^(-n) by a constant of its own.

    Logs can then be taken of each. If that loses too much, small values are set apart.
    """
    poly = state.negated_goal.poly if state.negated_goal else ONE
    groups = [group for group in _by_exponentials(poly) if group.variables]
    if len(poly.variables) != 1 or len(groups) < 2 or state.has_tried(by_separate_bounds):
        raise Stuck
    (x,) = poly.variables
    sample = sample_of([fact for i, fact in state.live.items() if i != state.goal], (), [x])
    rest, values = poly - algebra.total(groups), [sample.estimate(g).value for g in groups]
    for start in (None, *(2**j for j in range(1, 9))):
        is_late = (sample.values[x] > (start or -inf)) & np.isfinite(values).all(axis=0)
        peaks = [float(column[is_late].max(initial=-inf)) for column in values]
        room = -(float(approximate(rest)) + sum(peaks)) / len(groups)
        if not _LEAST_ROOM < room < inf or is_late.sum() < _LEAST_SAMPLES:
            continue
        bounds = [_simple_power(peak + room / 2, peak + room) for peak in peaks]
        gaps = [-group + bound for group, bound in zip(groups, bounds, strict=True)]
        if start is None:
            return _with_gaps(search, state, gaps)
        move = state.move(cases(algebra.alone(x) - start, "<=", ">"))
        early, late = state.marked(by_separate_bounds).inside(move)
        proof = _with_gaps(search, late, gaps)
        least = sample.values[x].min()
        if x in state.branch.integers and least > -start:  # Check each of the small values.
            facts = {i: fact for i, fact in early.live.items() if fact.poly.variables == {x}}
            line = Line(facts, x, True, search.deadline, range(int(least) - 1, start + 2))
            return Proof((*state.moves, move), (early.close(line.refutation(1)), proof))
        return Proof((*state.moves, move), (search.reduced(early), proof))
    raise Stuck


def _simple_power(low: float, high: float) -> Poly:
    """A number between two others whose size has a simple rational logarithm, or else 0."""
    if low * high <= 0:
        return Poly()
    exponent = simplest(*sorted(Fraction(np.log(abs(end))) for end in (low, high)))
    return algebra.exp(ONE * exponent) * (1 if low > 0 else -1)


def _with_gaps(search: Search, state: State, gaps: list[Poly]) -> Proof:
    """Prove each of some expressions positive. With the goal, they add up to a negative number."""
    assert state.goal is not None
    terms, excess = [Summand((state.goal,))], state.live[state.goal].poly + algebra.total(gaps)
    for gap in gaps:
        move = state.move(cases(gap, "<=", ">"))
        state = state.after(move, search.reduced(state.inside(move)[0].aiming_at(state.last + 1)))
        terms.append(Summand((state.last,)))
        state = state.retiring([state.last])
    return state.close(combination([*terms, Summand((), -excess)]))
