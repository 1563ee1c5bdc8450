"""Changes of variables that leave the goal with fewer of them, a lower degree, or no floor."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice, permutations, product
from math import gcd

from threshcap.proofs.checker.inequality import algebra
from threshcap.proofs.checker.inequality.algebra import ONE, Poly, Symbol, alone, total
from threshcap.proofs.checker.inequality.facts import NONNEGATIVE, POSITIVE, ZERO
from threshcap.proofs.checker.inequality.functions import applied, substitute
from threshcap.proofs.prover.base.monte_carlo import sample_of, slope_in
from threshcap.proofs.prover.base.search import Search, cases, has_functions
from threshcap.proofs.prover.base.state import SETBACKS, Proof, State, Stuck, Summand, combination
from threshcap.proofs.prover.tactics.logarithms import in_normal_form

__all__ = ["by_change_of_variables", "by_naming_powers", "by_residues", "by_small_floors"]

# Each symbol that goes, with the expression, linear in it, that becomes a new variable.
Change = list[tuple[Symbol, Poly]]

_NAMES = ("t", "u", "v", "z")
_MAX_VARIABLES = 5
_MAX_TERMS = 40
_LEAST_NAMED_DEGREE = 8
_SIMPLE_BOUNDS = tuple(map(Fraction, ("-1", "-1/2", "0", "1/2", "1", "2")))

_MAX_MODULUS = 12
_MAX_FLOORS = 2


def by_change_of_variables(search: Search, state: State) -> Proof:
    """Substitute a product, a ratio or a function's argument, if a variable then cancels."""
    poly = state.negated_goal.poly if state.negated_goal else ONE
    if not 1 < len(poly.variables) <= _MAX_VARIABLES or len(poly.terms) > _MAX_TERMS:
        raise Stuck
    useful = (option for option in _changes(state, poly) if _loses_a_variable(state, poly, option))
    for change in islice(useful, 2):
        with suppress(*SETBACKS):
            changed = state
            for x, value in change:
                changed = _substituted(search, changed, x, value)
            changed = in_normal_form(search, changed) or changed
            return search.reduced(replace(changed, guesses=state.guesses + 1))
    raise Stuck


def _changes(state: State, poly: Poly) -> Iterator[Change]:
    variables = sorted(poly.variables, reverse=True)
    logs = [s for s, _ in poly.all_powers() if s.kind == "log" and len(s.variables) == 1]
    for symbol in dict(poly.all_powers()):
        if len(symbol.variables) > 1 and symbol.kind in ("exp", "log", "radicand", "denominator"):
            argument = symbol.arguments[0] - symbol.arguments[0].terms.get((), 0)
            yield from ([(x, argument)] for x in variables + logs if slope_in(argument, x))
    scales = [y for y in reversed(variables) if y in state.branch.positive]
    for exponent in (-1, 1, -2, 2, Fraction(-1, 2), Fraction(1, 2)):
        yield from (
            [(x, alone(x) * alone(y, exponent))] for y in scales for x in variables if x != y
        )
    yield from ([(x, alone(x) - alone(y))] for x, y in permutations(variables, 2))
    for y in scales if len(variables) > 2 else ():  # For a homogeneous goal.
        yield [(x, alone(x) * alone(y, -1)) for x in variables if x != y]


def _solved(x: Symbol, value: Poly, t: Symbol) -> tuple[Poly, Poly]:
    """The reciprocal of the slope of `value` in x, and x in terms of t = value."""
    slope = slope_in(value, x) or ONE
    reciprocal = algebra.inverse(slope)
    return reciprocal, (alone(t) - value + slope * alone(x)) * reciprocal


def _loses_a_variable(state: State, poly: Poly, change: Change) -> bool:
    """Whether the goal and the long facts with exp or log have fewer variables afterwards."""
    others = [
        other
        for other, _ in state.live.values()
        if has_functions(other) and len(other.variables) > 1
    ]
    polys = [poly, *(other for other in others if len(other.terms) > 2)]
    with suppress(*SETBACKS):
        values = {x: _solved(x, value, Symbol(f"#{x}"))[1] for x, value in change}
        results = (substitute(expression, values, state.branch.positive) for expression in polys)
        left = {
            x
            for result in results
            for x in algebra.divided(result, algebra.common_factor(result)).variables
        }
        return len(left) < len({x for expression in polys for x in expression.variables})
    return False


def _substituted(search: Search, state: State, x: Symbol, value: Poly) -> State:
    t = state.new_variable(*_NAMES)
    reciprocal, solution = _solved(x, value, t)
    state = search.with_domain(state, reciprocal).defining(t, value)
    equation = state.last
    state = _with_simple_bounds(search, state, equation, t, value)
    state = state.do(combination([Summand((equation,), -reciprocal)], alone(x) - solution))
    step = {"rule": "substitute", "fact": state.last, "variable": str(x)}
    return state.retiring([equation, state.last]).do(step)


def _with_simple_bounds(
    search: Search, state: State, equation: int, t: Symbol, value: Poly
) -> State:
    """Add the best simple bounds on t = value that sampling suggests and the facts give."""
    facts = [fact for i, fact in state.live.items() if i not in (state.goal, equation)]
    sample = sample_of(facts, state.branch.integers, value.variables)
    estimates = sample.estimate(value).value
    for side in (1, -1) if sample.count else ():
        least = float((estimates * side).min())
        bounds = sorted(c * side for c in _SIMPLE_BOUNDS if c * side <= least)
        for bound in bounds[:-3:-1]:
            gap, others = value * side - bound, state.retiring([equation])
            if known := search.showing(others, gap, POSITIVE) or search.showing(
                others, gap, NONNEGATIVE
            ):
                terms = [Summand((known[1],)), Summand((equation,), ONE * side)]
                after = known[0].do(combination(terms, alone(t) * side - bound))
                helpers = [known[1]] if known[1] > state.last else []
                state = replace(after, retired=state.retired).retiring(helpers)
                break
    return state


def by_naming_powers(search: Search, state: State) -> Proof:
    """Put t = x^g for each variable x that the goal has only in powers of a high x^g."""
    if (
        state.goal is None
        or not state.negated_goal
        or not algebra.is_polynomial(state.negated_goal.poly)
    ):
        raise Stuck
    start, goal = state, state.goal
    for x in sorted(state.negated_goal.poly.variables):
        poly = state.branch.facts[goal].poly
        degree = gcd(*(int(e) for s, e in poly.powers if s == x))
        if degree >= _LEAST_NAMED_DEGREE:
            t, power = state.new_variable(*_NAMES), alone(x, degree)
            state = state.defining(t, power)
            equation = state.last
            state = _with_simple_bounds(search, state, equation, t, power)
            # t^j - x^(g*j) is t - x^g times a geometric sum.
            times = total(
                algebra.term((*m, (t, i), (x, -degree * (i + 1)))) * c
                for m, c in poly.terms.items()
                for i in range(int(dict(m).get(x, 0)) // degree)
            )
            terms = [Summand((goal,)), Summand((equation,), times)]
            state = state.do(combination(terms, poly + times * (alone(t) - power)))
            goal = state.last
            state = replace(state.retiring(state.about(x)), goal=goal)
    if state is start:
        raise Stuck
    return search.reduced(state)


def by_residues(search: Search, state: State) -> Proof:
    """Write n = m*q + r, for the least m that makes the terms with q integers in some floor."""
    for symbol in state.symbols("floor"):
        argument = symbol.arguments[0]
        for n in sorted(argument.variables) if state.branch.is_whole(argument) else ():
            moduli = (m for m in range(1, _MAX_MODULUS + 1) if _clears(argument, n, m))
            if (modulus := next(moduli, 1)) > 1 and not state.has_tried(by_residues, n, modulus):
                state = state.marked(by_residues, n, modulus)
                q, quotient = (
                    state.new_variable("q", "p"),
                    applied("floor", alone(n) * Fraction(1, modulus)),
                )
                state = state.do({"rule": "floor", "symbol": str(quotient)}).defining(q, quotient)
                state = state.do(
                    {"rule": "substitute", "fact": state.last, "variable": str(quotient)}
                )
                return _by_remainder(search, state, alone(n) - alone(q) * modulus, modulus - 1)
    raise Stuck


def by_small_floors(search: Search, state: State) -> Proof:
    """Try the values 0, -1 and 1 of a floor one by one: there its real bounds say least."""
    for symbol, value in product(state.symbols("floor")[:_MAX_FLOORS], (0, -1, 1)):
        gap = alone(symbol) - value
        if not state.has_tried(by_small_floors, gap) and state.branch.signs_of(gap) > ZERO:
            return search.fork(state.marked(by_small_floors, gap), cases(gap, "<", "=", ">"))
    raise Stuck


def _clears(argument: Poly, n: Symbol, modulus: int) -> bool:
    """Whether adding the modulus to n changes the argument by an integer polynomial."""
    change = substitute(argument, {n: alone(n) + modulus}) - argument
    return all(c.denominator == 1 for c in change.terms.values())


def _by_remainder(search: Search, state: State, remainder: Poly, most: int) -> Proof:
    """A case for each value from `most` down to 0."""
    if not most:
        return search.reduced(state)
    move = state.move(cases(remainder - most, ">=", "<"))
    greatest, rest = state.inside(move)
    proofs = search.reduced(greatest), _by_remainder(search, rest, remainder, most - 1)
    return Proof((*state.moves, move), proofs)
