"""Mathematical induction, with the closed forms and integral bounds of sums that sympy proposes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, permutations, product
from math import inf

from threshcap.proofs.checker.inequality import algebra
from threshcap.proofs.checker.inequality.algebra import BINDING, ONE, Poly, Rational, Symbol, alone
from threshcap.proofs.checker.inequality.branch import folds_in
from threshcap.proofs.checker.inequality.expansion import expression
from threshcap.proofs.checker.inequality.facts import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Fact,
    Signs,
)
from threshcap.proofs.checker.inequality.functions import (
    DISCRETE,
    applied,
    combined,
    hidden_variable,
    substitute,
    summation,
    term_at,
)
from threshcap.proofs.checker.inequality.syntax import FOLDS
from threshcap.proofs.prover.base.exact import simplest
from threshcap.proofs.prover.base.monte_carlo import sample_of
from threshcap.proofs.prover.base.search import NO_MORE_GUESSES, Search, cases
from threshcap.proofs.prover.base.state import (
    RELATION,
    SETBACKS,
    Proof,
    Scope,
    State,
    Stuck,
    Summand,
    combination,
    sums_in,
)
from threshcap.proofs.prover.sums.abstraction import (
    assumed_terms,
    by_abstraction,
    entries_in,
    recurrence_order,
    summed,
    with_signs,
    without_sums,
)
from threshcap.proofs.prover.tactics.rewriting import out_of_bounds

__all__ = [
    "by_cauchy_schwarz",
    "by_closed_form",
    "by_first_values",
    "by_induction",
    "by_signs_of_entries",
    "by_small_products",
    "by_split_ranges",
    "by_stronger_induction",
    "by_telescoping",
    "to_unfold",
    "with_invariant",
    "with_split_ranges",
]

_MAX_SHIFT = 4
_FIRST_VALUES = 3
_MAX_SUMS = 8


def to_unfold(state: State) -> Symbol | None:
    """A sum or a factorial that is a few steps beyond another, or whose last entry stands alone.

    An empty sum comes first.
    """
    for symbol in state.symbols("sum", "prod"):
        if state.branch.signs_of(symbol.arguments[3] - symbol.arguments[2]) == NEGATIVE:
            return symbol
    for a, b in permutations(state.symbols(*FOLDS, "factorial"), 2):
        shift = (a.arguments[-1] - b.arguments[-1]).rational
        is_alike = a.kind == b.kind and a.arguments[:-1] == b.arguments[:-1]
        if is_alike and shift is not None and 0 < shift <= _MAX_SHIFT:
            return a
    entries = set(state.symbols("entry"))
    for symbol in (
        state.symbols("sum", "prod") if entries and not state.has_tried(to_unfold) else ()
    ):
        last = term_at(symbol, symbol.arguments[-1])
        if not entries.isdisjoint(dict(last.all_powers())):
            return symbol
    return None


def _counters(state: State) -> list[Symbol]:
    """The integers that limit the goal's sums, or stand in its factorials, powers or indices."""
    powers = state.negated_goal.poly.all_powers() if state.negated_goal else ()
    symbols = [s for s, _ in powers if s.kind in (*DISCRETE, "exp")]
    places = (
        part
        for s in sorted(symbols, key=lambda symbol: symbol.kind not in FOLDS)
        for part in s.arguments[::-1]
        if s.kind not in BINDING or part is s.arguments[-1]
    )
    found = (x for part in places for x in sorted(part.variables) if x in state.branch.integers)
    return list(dict.fromkeys(found))


def by_induction(search: Search, state: State) -> Proof:
    for n in _counters(state)[:2]:
        with suppress(*SETBACKS):
            return induction_on(search, state, n)
    raise Stuck


def induction_on(search: Search, state: State, n: Symbol) -> Proof:
    """Refute a least counterexample n, in the cases where n - 1 is allowed and where it is not."""
    if state.goal is None:
        raise Stuck
    kept = [
        index
        for index, (poly, _) in state.live.items()
        if index != state.goal
        and (n not in poly.variables or all(s.kind not in DISCRETE for s, _ in poly.all_powers()))
    ]
    # The strongest lower bound comes first, so that one case is the base and the others are empty.
    shifts = {index: (state.live[index].poly - alone(n)).rational for index in kept}
    kept.sort(key=lambda index: (shifts[index] is None, shifts[index] or 0))
    move = state.move({"rule": "induction", "variable": str(n), "keep": [*kept, state.goal]})
    fresh = frozenset(mark for mark in state.tried if not mark.subject)
    *earlier, step = replace(state, tried=fresh).marked(by_induction).inside(move)
    proofs = [search.reduced(step.within(Scope.ABSTRACTION))]  # The step is likeliest to fail.
    return Proof((*state.moves, move), (*(_base_case(search, case) for case in earlier), *proofs))


def _base_case(search: Search, state: State) -> Proof:
    """Most such cases are empty whatever the goal says."""
    with suppress(*SETBACKS):
        alone_case = state.aiming_at(state.last).within(Scope.ABSTRACTION)
        return out_of_bounds(state) or search.reduced(
            replace(alone_case, guesses=NO_MORE_GUESSES), 0
        )
    return search.reduced(state)


def _least_value(state: State, n: Symbol) -> Fraction | None:
    gaps = (
        (alone(n) - poly).rational for poly, signs in state.live.values() if signs == NONNEGATIVE
    )
    return max((gap for gap in gaps if gap is not None), default=None)


def by_first_values(search: Search, state: State) -> Proof:
    """Check the first few values of an integer one by one, for a method that starts later."""
    for n in _counters(state)[:1]:
        if (least := _least_value(state, n)) is not None:
            for count in range(1, _FIRST_VALUES + 1 + 2 * search.level):
                with suppress(*SETBACKS):
                    return _with_first_values(
                        search, state.marked(by_first_values), alone(n) - least, count
                    )
    raise Stuck


def _with_first_values(search: Search, state: State, offset: Poly, count: int) -> Proof:
    """`offset` is an integer that is not negative. It is below `count`, or it is not."""
    if not count:
        return search.reduced(state)
    move = state.move(cases(offset, "<=", ">"))
    first, later = state.inside(move)
    rest = _with_first_values(search, later, offset - 1, count - 1)
    return Proof((*state.moves, move), (search.reduced(first), rest))


def by_closed_form(search: Search, state: State) -> Proof:
    """Prove a sum's closed form, or an integral bound on it, by induction, and then use it."""
    for symbol in state.symbols("sum"):
        for value, signs in _estimates(search, state, symbol):
            with suppress(*SETBACKS):
                defined = search.with_domain(state.marked(by_closed_form), value)
                return _through(search, defined, Fact(alone(symbol) - value, signs))
    raise Stuck


def by_cauchy_schwarz(search: Search, state: State) -> Proof:
    """Use the inequality on the sums of u*v, u^2 and v^2 in the facts, unless it is the goal."""
    k, symbols = alone(hidden_variable()), state.symbols("sum")[:_MAX_SUMS]
    for mixed in symbols:
        low, high = limits = mixed.arguments[2:]
        sums = {
            term_at(symbol, k): alone(symbol)
            for symbol in symbols
            if symbol.arguments[2:] == limits
        }
        sums[ONE] = high - low + 1
        for first, second in combinations(sums, 2):
            gap = sums[first] * sums[second] - alone(mixed) ** 2
            is_goal = not state.negated_goal or state.negated_goal.poly == -gap
            if term_at(mixed, k) ** 2 == first * second and not is_goal:
                with suppress(*SETBACKS):
                    return _through(search, state.marked(by_cauchy_schwarz), Fact(gap, NONNEGATIVE))
    raise Stuck


def by_telescoping(search: Search, state: State) -> Proof:
    """Sum the assumptions that relate neighbouring entries, and cancel the shifted sums."""
    k, state = hidden_variable(), state.marked(by_telescoping)
    symbols = state.symbols("sum")
    for limits in dict.fromkeys(symbol.arguments[2:] for symbol in symbols):
        for term in assumed_terms(state, k):
            sums = sums_in([summation(term, k, limits[0], limits[1])])
            if _shifts(sums) and not {*sums}.isdisjoint(symbols):
                with suppress(*SETBACKS):
                    state = summed(search, state, term, k, limits, NONNEGATIVE, is_quick=True)
    if not (shifts := _shifts(state.symbols("sum"))):
        raise Stuck
    return _through(search, state, *shifts)


def by_signs_of_entries(search: Search, state: State) -> Proof:
    """Prove by induction that the entries of a recurrence are positive, and then use that."""
    is_recurrent = recurrence_order(state) > 0
    entries = (s for s in state.symbols("entry") if is_recurrent and s.arguments[1].variables)
    for entry, signs in product(sorted(entries, key=len)[:1], (POSITIVE, NONNEGATIVE)):
        with suppress(*SETBACKS):
            return _through(search, state.marked(by_signs_of_entries), Fact(alone(entry), signs))
    raise Stuck


def _shifts(symbols: list[Symbol]) -> list[Fact]:
    """For each sum of f(k + 1) beside one of f(k), that they differ by their end terms."""
    k, found = alone(hidden_variable()), []
    for first, second in permutations(symbols[:_MAX_SUMS], 2):
        low, high = limits = first.arguments[2:]
        if limits == second.arguments[2:] and term_at(first, k + 1) == term_at(second, k):
            ends = term_at(second, high) - term_at(first, low)
            found.append(Fact(alone(second) - alone(first) - ends, ZERO))
    return found


def _through(search: Search, state: State, wanted: Fact, *others: Fact) -> Proof:
    """Finish with the help of some facts, and prove each of them by induction."""
    poly, signs = wanted
    move = state.move(cases(poly, RELATION[ANY - signs], RELATION[signs]))
    denied, granted = state.inside(move)
    rest = _through(search, granted, *others) if others else by_abstraction(search, granted)
    about_sums = [
        index for index, fact in state.live.items() if folds_in([fact.poly], ("sum", "prod"))
    ]
    lemma = by_induction(search, denied.retiring(about_sums).aiming_at(denied.last))
    return rest._replace(moves=state.after(move, lemma).moves + rest.moves)


def _estimates(search: Search, state: State, symbol: Symbol) -> Iterator[tuple[Poly, Signs]]:
    """Expressions, each with the signs that the sum minus it may have."""
    body, index, low, high = symbol.arguments
    if any(s.kind in ("entry", "sum") for s, _ in body.all_powers()):
        return
    from threshcap.proofs.symbolic import calculus

    k, positive, check = min(index.variables), state.branch.positive, search.deadline.check

    def read(text: str) -> Poly:
        return substitute(expression(text), {}, positive)

    with suppress(*SETBACKS):
        if text := calculus.closed_form(str(symbol), positive, check):
            yield read(text), ZERO
    with suppress(*SETBACKS):
        if text := calculus.antiderivative(str(body), k, positive, check):
            integral = read(text)
            # The term is monotone, or convex or concave, so it is near its integral over a step.
            for start, shift in product((low, low - 1), map(Fraction, (0, 1, 0.5))):
                with suppress(*SETBACKS):
                    ends = [substitute(integral, {k: e + shift}, positive) for e in (start, high)]
                    value = ends[1] - ends[0] + (term_at(symbol, low) if start == low else 0)
                    yield from ((value, signs) for signs in (ANY - POSITIVE, NONNEGATIVE))


def by_small_products(search: Search, state: State) -> Proof:
    """Use that products of factors from 0 to 1 are at most 1."""
    bounds = [Fact(ONE - alone(symbol), NONNEGATIVE) for symbol in state.symbols("prod")]
    if not bounds or state.negated_goal in [bound.negated() for bound in bounds]:
        raise Stuck
    return _through(search, state.marked(by_small_products), *bounds)


def by_stronger_induction(search: Search, state: State) -> Proof:
    """Prove by induction a stronger claim, which leaves room for the next step."""
    if (
        not state.negated_goal
        or state.has_tried(by_first_values)
        or not (counters := _counters(state))
    ):
        raise Stuck
    n, (poly, signs) = counters[0], state.negated_goal
    margins = [-poly - reserve for reserve in _reserves(state, -poly, n)]
    if 1 < (order := recurrence_order(state)) <= _MAX_SHIFT:  # The claim at several n at once.
        later = [substitute(-poly, {n: alone(n) + shift}) for shift in range(order)]
        margins.append(combined("least", later + [-p for p in later if signs == NONZERO]))
    for margin in margins:
        with suppress(*SETBACKS):
            wanted = Fact(margin, POSITIVE if 0 in signs else NONNEGATIVE)
            defined = search.with_domain(state.marked(by_stronger_induction), margin)
            return _through(search, defined, wanted)
    raise Stuck


def _reserves(state: State, margin: Poly, n: Symbol) -> Iterator[Poly]:
    """What the margin of a claim about neighbouring entries x and y may have to keep in hand.

    That is a multiple of a power of the last entry x, or the most that the next entry y can cost.
    """
    longer = {
        s: alone(s) + term_at(s, s.arguments[3] + 1)
        for s in sums_in([margin])
        if n in s.arguments[3].variables
    }
    gain = substitute(margin, {**longer, n: alone(n) + 1}) - margin
    pairs = permutations(sorted(entries_in(gain)), 2)
    for x, y in pairs if longer else ():
        if y.arguments != (x.arguments[0], x.arguments[1] + 1):
            continue
        degree = max((e for s, e in gain.powers if s == y), default=0)
        if {s for s, _ in gain.powers} == {x, y} and (c := _balance(state, gain, x, y, degree)):
            yield alone(x, degree) * c
        if degree == 2 and (leading := gain.terms.get(((y, 2),), 0)) > 0:
            linear = Poly(item for item in gain.terms.items() if (y, 1) in item[0])
            loss = applied("max", -algebra.divided(linear, ((y, 1),)), Poly())
            yield loss**2 * Fraction(1, 4 * leading)


def _balance(state: State, gain: Poly, x: Symbol, y: Symbol, degree: Rational) -> Fraction | None:
    """The simplest c for which gain + c*(x^degree - y^degree) seems never to be negative."""
    k, names = hidden_variable(), {x: alone(Symbol("x")), y: alone(Symbol("y"))}
    bounds = (
        substitute(substitute(term, {k: entry.arguments[1]}), names)
        for term in assumed_terms(state, k)
        for entry in names
    )
    facts = [Fact(poly, NONNEGATIVE) for poly in bounds if not entries_in(poly)]
    sample = sample_of(facts, (), map(Symbol, "xy"))
    gains, drops = (
        sample.estimate(substitute(poly, names)).value
        for poly in (gain, alone(x, degree) - alone(y, degree))
    )
    low = max(-gains[drops > 0] / drops[drops > 0], default=1.0)
    high = min(-gains[drops < 0] / drops[drops < 0], default=0.0)
    return simplest(Fraction(low), Fraction(high)) if -inf < low < high < inf else None


def with_invariant(
    search: Search, state: State, value: Poly, k: Symbol, ends: tuple[Poly, Poly]
) -> State:
    """Add that `value` is the same for k at both ends, by induction from the first to the last."""
    start, end = ends
    if not (known := search.having(state, end - start, NONNEGATIVE)):
        raise Stuck
    m = state.new_variable("m", "d", "l")
    state = known[0].defining(m, end)
    equation = state.last
    state = state.do(combination([Summand((known[1],)), Summand((equation,))], alone(m) - start))
    state = state.do(cases(end - alone(m), ">="), [equation]).retiring([equation])
    change = substitute(value, {k: alone(m)}) - substitute(value, {k: start})
    # A sum that is not defined everywhere must be in a fact before a step can name it.
    partial = [s for s in sums_in([change]) if not state.branch.is_plain_fold(s)]
    ready = search.with_domain(with_signs(search, state, partial), change)
    signs = range(state.last + 1, ready.last + 1)
    move = ready.move(cases(change, "!=", "="))._replace(uses=tuple(signs))
    denied = without_sums(ready.inside(move)[0].aiming_at(ready.last + 1).retiring(signs))
    denied = replace(denied, goal=denied.last, retired=denied.retired - {denied.last})
    state = ready.after(move, induction_on(search, denied, m)).retiring(signs)
    return state.do({"rule": "substitute", "fact": equation, "variable": str(m)})


def with_split_ranges(search: Search, state: State) -> State:
    """For two sums of one term, of which one extends the other, add what lies between."""
    k = hidden_variable()
    for whole, part in permutations(state.symbols("sum")[:_MAX_SUMS], 2):
        term, (low, high), (first, last) = (
            term_at(whole, alone(k)),
            whole.arguments[2:],
            part.arguments[2:],
        )
        if term == term_at(part, alone(k)) and (low == first) != (high == last):
            cut, m = last + 1 if low == first else first, hidden_variable()
            value = summation(term, k, low, alone(m)) - summation(term, k, cut, alone(m))
            with suppress(*SETBACKS):
                if search.having(state, cut - low, NONNEGATIVE):
                    state = with_invariant(search, state, value, m, (cut - 1, high))
    return state


def by_split_ranges(search: Search, state: State) -> Proof:
    marked = state.marked(by_split_ranges)
    if (split := with_split_ranges(search, marked)) is marked:
        raise Stuck
    return search.reduced(split.within(Scope.ABSTRACTION))
