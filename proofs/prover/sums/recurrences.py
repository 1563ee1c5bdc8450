"""Mathematical induction, with the closed forms and integral bounds of sums that sympy proposes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, permutations, product

from threshcap.proofs.checker.inequality.algebra import BINDING, ONE, Poly, Symbol, alone
from threshcap.proofs.checker.inequality.expansion import expression
from threshcap.proofs.checker.inequality.facts import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    POSITIVE,
    ZERO,
    Fact,
    Signs,
)
from threshcap.proofs.checker.inequality.functions import (
    DISCRETE,
    hidden_variable,
    substitute,
    summation,
    term_at,
)
from threshcap.proofs.checker.inequality.syntax import FOLDS
from threshcap.proofs.prover.base.search import NO_MORE_GUESSES, Search, cases
from threshcap.proofs.prover.base.state import (
    RELATION,
    SETBACKS,
    Proof,
    Scope,
    State,
    Stuck,
    sums_in,
)
from threshcap.proofs.prover.sums.abstraction import (
    assumed_terms,
    by_abstraction,
    entries_in,
    summed,
)
from threshcap.proofs.prover.tactics.rewriting import out_of_bounds

__all__ = [
    "by_cauchy_schwarz",
    "by_closed_form",
    "by_empty_range",
    "by_first_values",
    "by_induction",
    "by_signs_of_entries",
    "by_telescoping",
    "to_unfold",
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
    powers = state.denial.poly.all_powers() if state.denial else ()
    symbols = [s for s, _ in powers if s.kind in (*DISCRETE, "exp")]
    places = (
        part
        for s in sorted(symbols, key=lambda own: own.kind not in FOLDS)
        for part in s.arguments[::-1]
        if s.kind not in BINDING or part is s.arguments[-1]
    )
    found = (x for part in places for x in sorted(part.variables) if x in state.branch.integers)
    return list(dict.fromkeys(found))


def by_induction(search: Search, state: State) -> Proof:
    for n in _counters(state)[:2]:
        with suppress(*SETBACKS):
            return _on(search, state, n)
    raise Stuck


def _on(search: Search, state: State, n: Symbol) -> Proof:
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
    return Proof((*state.moves, move), (*(_base_case(search, own) for own in earlier), *proofs))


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
                own = search.with_domain(state.marked(by_closed_form), value)
                return _through(search, own, Fact(alone(symbol) - value, signs))
    raise Stuck


def by_cauchy_schwarz(search: Search, state: State) -> Proof:
    """Use the inequality on the sums of u*v, u^2 and v^2 in the facts, unless it is the goal."""
    k, symbols = alone(hidden_variable()), state.symbols("sum")[:_MAX_SUMS]
    for mixed in symbols:
        low, high = limits = mixed.arguments[2:]
        sums = {term_at(own, k): alone(own) for own in symbols if own.arguments[2:] == limits}
        sums[ONE] = high - low + 1
        for first, second in combinations(sums, 2):
            gap = sums[first] * sums[second] - alone(mixed) ** 2
            is_goal = not state.denial or state.denial.poly == -gap
            if term_at(mixed, k) ** 2 == first * second and not is_goal:
                with suppress(*SETBACKS):
                    return _through(search, state.marked(by_cauchy_schwarz), Fact(gap, NONNEGATIVE))
    raise Stuck


def by_telescoping(search: Search, state: State) -> Proof:
    """Sum the assumptions that relate neighbouring entries, and cancel the shifted sums."""
    k, state = hidden_variable(), state.marked(by_telescoping)
    symbols = state.symbols("sum")
    for limits in dict.fromkeys(own.arguments[2:] for own in symbols):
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
    is_recurrent = any(
        len(entries_in(fact.poly)) > 1 for fact in state.branch.general if fact.guards
    )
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
    about_sums = [index for index, own in state.live.items() if sums_in([own.poly])]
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


def by_empty_range(search: Search, state: State) -> Proof:
    """Set apart the case that a sum has no terms, if the facts allow it."""
    for low, high in dict.fromkeys(own.arguments[2:] for own in state.symbols("sum", "prod")):
        if not search.having(state, high - low, NONNEGATIVE):
            move = state.move(cases(high - low, "<", ">="))
            proofs = map(search.reduced, state.marked(by_empty_range).inside(move))
            return Proof((*state.moves, move), tuple(proofs))
    raise Stuck
