"""Series: convergence by comparison, and values and bounds as limits of partial sums."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import product

from threshcap.models.evidence import Step
from threshcap.proofs.checker.inequality import algebra
from threshcap.proofs.checker.inequality.algebra import ONE, Poly, Symbol, alone, total
from threshcap.proofs.checker.inequality.branch import folds_in
from threshcap.proofs.checker.inequality.expansion import expression
from threshcap.proofs.checker.inequality.facts import NONNEGATIVE, NONZERO, POSITIVE, ZERO
from threshcap.proofs.checker.inequality.functions import applied, substitute, term_at
from threshcap.proofs.checker.inequality.series_rules import decays, with_partial_sums
from threshcap.proofs.prover.base.exact import evaluate, midpoint
from threshcap.proofs.prover.base.search import Search
from threshcap.proofs.prover.base.state import SETBACKS, Proof, State, Stuck
from threshcap.proofs.prover.sums.abstraction import (
    assumed_terms,
    by_abstraction,
    entries_in,
    with_lemma,
)
from threshcap.proofs.prover.sums.binomials import telescoping

__all__ = ["by_convergence", "by_limits"]

# How far past its first term a series is followed, at each level, before its tail is estimated.
_HEADS = ((0, 3, 12), (0, 3, 12, 50), (0, 3, 12, 50, 150))


def by_convergence(search: Search, state: State) -> Proof:
    """Compare the terms with ones that plainly fall fast enough, or with a known series."""
    symbols = folds_in([state.negated_goal.poly] if state.negated_goal else [], ("convergence",))
    if not symbols:
        raise Stuck
    n = state.new_variable("n", "k", "N")
    term = term_at(symbols[0], alone(n))
    step = {"rule": "converges", "fact": state.goal, "index": str(n)}
    state = _with_rates(search, state, term + _as_geometric(term, n), n)
    for fields, start in product(_comparisons(state, term, n), ([], ["2"], ["20"])):
        with suppress(*SETBACKS):
            move = state.move({**step, **fields, **({"from": start} if start else {})})
            cases = (_late(case) for case in state.inside(move))
            return Proof((*state.moves, move), tuple(map(search.reduced, cases)))
    raise Stuck


def _comparisons(state: State, term: Poly, n: Symbol) -> Iterator[Step]:
    half = term * Fraction(1, 2)  # Neighbouring terms of an alternating series nearly cancel.
    is_alternating = any(symbol.kind == "alternation" for symbol, _ in term.powers)
    for telescope in [Poly(), *[half] * is_alternating]:
        rest = term - telescope + substitute(telescope, {n: alone(n) + 1})
        below = algebra.denominator(rest)
        sizes = [
            _size(state, _with_entries_bounded(state, rest, n), n),
            _size(state, algebra.divided(rest, below), n),
        ]
        sizes[1] *= _size(state, algebra.term(below), n)
        guesses = [alone(n, power) * 10 for power in (-2, Fraction(-5, 4))]
        sizes.append(_as_geometric(rest, n))
        plain = [size for size in sizes if decays(state.branch, size, n, 1)]
        for bound in plain[:1] or ([] if entries_in(term) and state.symbols("series") else guesses):
            yield {"bound": str(bound)} | ({"telescope": str(telescope)} if telescope.terms else {})
    for symbol, times in product(state.symbols("series"), ("1", "100")):
        yield {"like": str(symbol), "times": times}


def _with_entries_bounded(state: State, term: Poly, n: Symbol) -> Poly:
    """Put for each entry the total size of the bounds assumed for it, if there are two."""
    sizes = dict[Symbol, Poly]()
    for entry in entries_in(term):
        bounds = (p + alone(entry) * side for p in assumed_terms(state, n) for side in (1, -1))
        fixed = [_size(state, bound, n) for bound in bounds if n not in bound.variables]
        sizes |= {entry: total(fixed)} if len(fixed) > 1 else {}
    return substitute(term, sizes)


def _size(state: State, poly: Poly, n: Symbol) -> Poly:
    """The sum of the absolute values of the terms, supposing that what has n is positive."""
    sizes = []
    for monomial, c in poly.terms.items():
        powers = [power for power in monomial if power[0].kind != "alternation"]
        moving = algebra.term(tuple(power for power in powers if n in power[0].variables))
        fixed = algebra.term(tuple(power for power in powers if n not in power[0].variables))
        is_signed = state.branch.signs_of(fixed) <= NONNEGATIVE
        sizes.append(moving * (fixed if is_signed else applied("abs", fixed)) * max(c, -c))
    return total(sizes)


def _with_rates(search: Search, state: State, poly: Poly, n: Symbol) -> State:
    """State that the exponentials in n fall, or at least do not rise, where that is proved."""
    for monomial in poly.terms:
        exponents = (
            s.arguments[0] * e for s, e in monomial if s.kind == "exp" and n in s.variables
        )
        rate = algebra.divided(total(exponents), ((n, 1),))
        if rate.variables and n not in rate.variables:
            known = search.showing(state, -rate, POSITIVE)
            state = (known or search.showing(state, -rate, NONNEGATIVE) or (state,))[0]
    return state


def _late(state: State) -> State:
    """Aim at the newest fact, which is about a late term or partial sum, and forget the series."""
    infinite = (i for i, fact in state.live.items() if folds_in([fact.poly], ("series",)))
    return state.retiring(infinite).aiming_at(state.last)


def _passing_to_limit(
    search: Search, state: State, value: Poly, relation: str, n: Symbol, error: Poly, start: Poly
) -> State:
    """Add that `value` has this relation to 0, or raise `Stuck`."""
    state = _with_rates(search, state, error, n)
    step = {"rule": "limit", "value": str(value), "relation": relation, "index": str(n)}
    move = state.move(
        step | {"from": [str(start)]} | ({"error": str(error)} if error.terms else {})
    )
    return state.after(move, search.reduced(_late(state.inside(move)[0])))


def by_limits(search: Search, state: State) -> Proof:
    """Find the value of each series, or else carry the goal over from the partial sums."""
    symbols, start = (
        folds_in([state.negated_goal.poly] if state.negated_goal else [], ("series",)),
        state,
    )
    for symbol in symbols:
        for method in (_with_classical_value, _with_geometric_value, _with_closed_form):
            with suppress(*SETBACKS):
                state = method(search, state, symbol)
                break
    if state is not start:
        with suppress(*SETBACKS):
            return by_abstraction(search, state)
    if symbols:
        with suppress(*SETBACKS):
            return _by_partial_sums(search, start, symbols)
    n = state.new_variable("n", "N")
    for symbol in state.symbols("series"):  # A series of terms of one sign is beyond its first.
        low = symbol.arguments[2]
        with suppress(*SETBACKS):
            rest = alone(symbol) - term_at(symbol, low)
            state = _passing_to_limit(search, state, rest, ">=", n, Poly(), low)
    return by_abstraction(search, state)


def _with_classical_value(search: Search, state: State, symbol: Symbol) -> State:
    n, low = state.new_variable("n", "N"), symbol.arguments[2]
    term = term_at(symbol, alone(n))
    if len(term.terms) != 1:
        raise Stuck
    powers = next(iter(term.terms))
    exponents = (s.arguments[0] * e for s, e in powers if s.kind == "exp" and n in s.variables)
    rate = algebra.divided(total(exponents), ((n, 1),))
    exponential = algebra.exp(rate * alone(n)) * algebra.inverse(applied("factorial", alone(n)))
    for name, known, values in (
        ("basel value", alone(n, -2), {}),
        ("exponential value", exponential, {"s": rate}),
        (
            "alternating exponential value",
            exponential * applied("alternation", alone(n)),
            {"s": rate},
        ),
    ):
        for shift, (a, b), error in _relations(term, known, n) if n not in rate.variables else ():
            state = with_lemma(search, state, name, c=low + shift, **values)
            if term == known:
                return state
            (classical,) = folds_in([state.branch.facts[-1].poly], ("series",))
            first = Poly() if shift else substitute(error + term * a + known * b, {n: low})
            value = alone(symbol) * a + alone(classical) * b - first
            return _passing_to_limit(search, state, value, "=", n, error, low + shift)
    raise Stuck


def _relations(term: Poly, known: Poly, n: Symbol) -> Iterator[tuple[int, list[Poly], Poly]]:
    """A shift of the index, and factors that combine two partial sums to a constant less an error.

    The term may be a multiple of the known one, of the one after it, or of that times a power of n.
    """
    scale = term * algebra.inverse(known)
    shifted = substitute(term, {n: alone(n) - 1}) * algebra.inverse(known)
    if n not in scale.variables:
        yield 0, [ONE, -scale], Poly()
    elif n not in shifted.variables:
        yield 1, [ONE, -shifted], -term
    elif all(s == n and e > 0 for s, e in scale.powers if n in s.variables):
        yield from ((0, factors, -rest) for factors, rest in telescoping([term, known], n))


def _with_geometric_value(search: Search, state: State, symbol: Symbol) -> State:
    n, low = state.new_variable("n", "N"), symbol.arguments[2]
    following = term_at(symbol, alone(n) + 1)
    ratio = following * algebra.inverse(term_at(symbol, alone(n)))
    if n in ratio.variables:
        raise Stuck
    scale = algebra.inverse(ONE - ratio)
    value = alone(symbol) - term_at(symbol, low) * scale
    state = search.with_domain(state, value)
    return _passing_to_limit(search, state, value, "=", n, following * scale, low)


def _partial_sum(search: Search, state: State, symbol: Symbol, n: Symbol) -> Poly:
    """A closed form for the sum up to n: by Gosper's method, term by term, or else from sympy."""
    body, index, low, _ = symbol.arguments
    if entries_in(body):
        raise Stuck
    with suppress(StopIteration, *SETBACKS):
        parts = []
        for term in (Poly([item]) for item in term_at(symbol, alone(n)).terms.items()):
            (factor,), rest = next(telescoping([term], n))
            rest *= algebra.inverse(factor)
            parts.append(rest + substitute(term - rest, {n: low}))
        return total(parts)
    from threshcap.proofs.symbolic import calculus

    text, positive = f"sum({body}, {index}, {low}, {n})", state.branch.positive
    if not (found := calculus.closed_form(text, positive, search.deadline.check)):
        raise Stuck
    return substitute(expression(found), {}, positive)


def _with_closed_form(search: Search, state: State, symbol: Symbol) -> State:
    n, low = state.new_variable("n", "N"), symbol.arguments[2]
    partial = _partial_sum(search, state, symbol, n)
    moving = Poly(item for item in partial.terms.items() if n in algebra.term(item[0]).variables)
    value = partial - moving
    if not any(s.kind in ("exp", "factorial") and n in s.variables for s, _ in moving.powers):
        from threshcap.proofs.symbolic import calculus

        value += substitute(expression(calculus.limit(str(moving), n, search.deadline.check)), {})
    error = value - partial
    below = algebra.denominator(error)
    if not decays(_with_rates(search, state, error, n).branch, error, n):
        error = algebra.divided(error, below) * algebra.term(below)
    state = search.with_domain(state, value)
    return _passing_to_limit(search, state, alone(symbol) - value, "=", n, error, low)


def _by_partial_sums(search: Search, state: State, symbols: list[Symbol]) -> Proof:
    """Prove the goal for all late partial sums, perhaps with an estimate of the tail."""
    assert state.negated_goal
    poly, signs = state.negated_goal
    value, n = -poly, state.new_variable("n", "N")
    for known, known_signs in state.live.values():  # Compare with a series that is bounded.
        if known != poly and folds_in([known], ("series",)) and () in known.terms:
            scale = Fraction(value.terms.get((), 0), known.terms[()])
            if scale > 0 or (scale and known_signs == ZERO):
                with suppress(*SETBACKS):
                    rest, low = value - known * scale, symbols[0].arguments[2]
                    reached = _passing_to_limit(search, state, rest, ">=", n, Poly(), low)
                    return by_abstraction(search, reached)
    if 0 in signs:  # A strict bound survives the limit only with room to spare.
        if poly.variables != {algebra.INFINITY}:
            raise Stuck
        room = midpoint(evaluate(value, {}))
        value -= Fraction(1, 10 ** len(str(int(4 / room)))) if room > 0 else 0
    relation = "=" if signs == NONZERO else ">="
    heads = _HEADS[search.level] if relation == ">=" else (0,)
    tails = [*_tails(search, value, symbols[0], n)]
    # Numbers need only a long enough head. Otherwise each partial sum may well meet the bound.
    is_numeric = value.variables == {algebra.INFINITY}
    for error in (
        [*tails, Poly()] if is_numeric else [*_geometric_tail(value, symbols[0], n), Poly(), *tails]
    ):
        for head in heads if is_numeric else heads[:1]:
            start = symbols[0].arguments[2] + head
            with suppress(*SETBACKS):
                if is_numeric and _fails_at(value, error, n, start):
                    continue
                reached = _passing_to_limit(search, state, value, relation, n, error, start)
                return by_abstraction(search, reached)
    raise Stuck


def _fails_at(value: Poly, error: Poly, n: Symbol, place: Poly) -> bool:
    rest = with_partial_sums(value, alone(n)) + error
    return bool(evaluate(rest, {n: evaluate(place, {})}) < 0)


def _first_ratio(term: Poly, n: Symbol) -> Poly:
    """The q of a term with the factor q^n, or with one that falls faster, such as q^(n^2)."""
    powers = algebra.exponential_part(min(term.terms, default=()))
    return substitute(algebra.term(tuple(p for p in powers if n in p[0].variables)), {n: ONE})


def _as_geometric(term: Poly, n: Symbol) -> Poly:
    return algebra.exp(algebra.log(_first_ratio(term, n)) * alone(n))


def _geometric_tail(value: Poly, symbol: Symbol, n: Symbol) -> Iterator[Poly]:
    """For a bound with the denominator 1 - q of a geometric series, its share after term n."""
    bound, term = substitute(value, {symbol: Poly()}), term_at(symbol, alone(n))
    ratio = _first_ratio(term, n)
    if ratio != ONE and not folds_in([bound]):
        below = [s for s, _ in algebra.inverse(ONE - ratio).powers if s.kind == "denominator"]
        if any((s, -1) in bound.powers for s in below):
            yield -bound * algebra.exp(algebra.log(ratio) * (alone(n) - symbol.arguments[2] + 1))


def _to_whole_poles(poly: Poly, n: Symbol, is_up: bool) -> Fraction:
    """A shift of n that turns a divisor such as 2*n - 1 into a multiple of n + c, of plain sign."""
    for symbol, _ in poly.powers:
        if symbol.kind == "denominator" and symbol.arguments[0].powers == [(n, 1)]:
            terms = symbol.arguments[0].terms
            offset = Fraction(terms.get((), 0), terms[((n, 1),)])
            return -offset % 1 if is_up else -(offset % 1)
    return Fraction(0)


def _tails(search: Search, value: Poly, symbol: Symbol, n: Symbol) -> Iterator[Poly]:
    """What to add for the terms after the nth: the next one or two, or an integral."""
    weight, term = value.terms.get(((symbol, 1),), 0), term_at(symbol, alone(n))
    if weight and not entries_in(term):
        from threshcap.proofs.symbolic import calculus

        if any(s.kind in ("exp", "factorial") for s, _ in term.powers):
            yield substitute(term, {n: alone(n) + 1}) * weight * (2 if weight < 0 else 1)
        elif text := calculus.antiderivative(str(term), n, (), search.deadline.check):
            with suppress(*SETBACKS):
                integral = expression(text)
                start = alone(n) + int(weight > 0) + _to_whole_poles(integral, n, weight > 0)
                yield -substitute(integral, {n: start}) * weight
        yield alone(n, -1) * weight
