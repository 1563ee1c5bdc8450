"""Binomial coefficients and factorials.

Bounds come from the binomial theorem and Stirling's formula, and identities from Pascal's rule and
creative telescoping.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import permutations
from math import prod
from operator import mul

from threshcap.proofs.checker.inequality import algebra
from threshcap.proofs.checker.inequality.algebra import (
    ONE,
    Poly,
    Rational,
    Symbol,
    alone,
    constant,
    total,
)
from threshcap.proofs.checker.inequality.branch import without_constant
from threshcap.proofs.checker.inequality.facts import NONNEGATIVE, NONZERO, POSITIVE
from threshcap.proofs.checker.inequality.functions import (
    applied,
    hidden_variable,
    substitute,
    summation,
    term_at,
)
from threshcap.proofs.prover.base.exact import dependencies
from threshcap.proofs.prover.base.monte_carlo import slope_in
from threshcap.proofs.prover.base.search import Search, cases, has_functions
from threshcap.proofs.prover.base.state import (
    SETBACKS,
    Proof,
    Scope,
    State,
    Stuck,
    Summand,
    combination,
)
from threshcap.proofs.prover.sums.abstraction import by_abstraction, summed, with_lemma
from threshcap.proofs.prover.sums.recurrences import with_invariant, with_split_ranges

__all__ = [
    "by_binomial_theorem",
    "by_creative_telescoping",
    "by_exponential_tail",
    "by_factorials",
    "by_known_series",
    "by_neighbours",
    "by_power_bound",
    "by_stirling",
    "telescoping",
]

_MAX_SHIFT = 4
_MAX_REWRITES = 30
_MAX_RELATED_SUMS = 5


def by_factorials(search: Search, state: State) -> Proof:
    """Write a binomial coefficient with factorials, or as 0 where it is out of range."""
    symbol = state.symbols("binomial")[0]
    n, k = symbol.arguments
    for bound in (k, n - k):
        if not (
            known := search.having(state, bound, NONNEGATIVE) if bound.variables else (state, 0)
        ):
            move = state.move(cases(bound, ">=", "<"))
            inside, outside = state.inside(move)
            proofs = (
                by_factorials(search, inside),
                _replaced(search, outside, symbol, "binomial outside"),
            )
            return Proof((*state.moves, move), proofs)
        state = known[0]
    return _replaced(search, state, symbol, "binomial")


def _replaced(search: Search, state: State, symbol: Symbol, lemma: str) -> Proof:
    return search.reduced(_rewritten(search, state, symbol, lemma))


def by_stirling(search: Search, state: State) -> Proof:
    """Enclose each factorial by Robbins's bounds."""
    if state.symbols("binomial"):
        return by_factorials(search, state.within(Scope.STIRLING))
    if not (symbols := state.symbols("factorial")):
        raise Stuck
    for symbol in symbols:
        state = with_lemma(search, state, "robbins", n=symbol.arguments[0])
    return by_abstraction(search, state)


def by_known_series(search: Search, state: State) -> Proof:
    """Use a classical series. A binomial tail, or one term, is bounded by Chernoff's method."""
    is_identity = state.negated_goal and state.negated_goal.signs == NONZERO
    for name, values in _uses(state):
        if is_identity and name != "binomial sum":
            continue
        with suppress(*SETBACKS):
            ready = state
            if "r" in values:  # The lemma takes the logarithm of the tilt.
                values["r"] = algebra.log(values["r"], state.branch.positive)
                ready = search.with_domain(state, values["r"])
            return by_abstraction(search, with_lemma(search, ready, name, **values))
    raise Stuck


def by_power_bound(search: Search, state: State) -> Proof:
    """Bound each binomial(n, k) by n^k."""
    if not (symbols := state.symbols("binomial")):
        raise Stuck
    for n, k in (symbol.arguments for symbol in symbols):
        state = with_lemma(search, state, "binomial power", n=n, k=k)
    return by_abstraction(search, state)


def _tilts(n: Poly, d: Poly) -> Iterator[Poly]:
    """The values of x in (1 + x)^n / x^d that the usual bounds take."""
    yield constant(1)
    for whole in (n, n - d):
        if d.terms and whole.terms:
            yield d * algebra.inverse(whole)


def _rate(term: Poly, index: Poly) -> Poly | None:
    """The s for which a term is exp(s*index)."""
    exponent = algebra.log(term)
    rate = slope_in(exponent, min(index.variables)) if exponent.terms else exponent
    return rate if rate and rate * index == exponent else None


def _uses(state: State) -> Iterator[tuple[str, dict[str, Poly]]]:
    for symbol in state.symbols("sum"):
        body, index, low, high = symbol.arguments
        if body * index**2 == ONE:
            yield "basel", {"c": low, "d": high}
        if rate := _rate(body * applied("factorial", index), index):
            yield "exponential series", {"s": rate, "c": low, "d": high}
        for coefficient in (
            s for s, _ in body.powers if s.kind == "binomial" and s.arguments[1] == index
        ):
            n = coefficient.arguments[0]
            if not (rate := _rate(body * alone(coefficient, -1), index)):
                continue
            if not low.terms and high == n:
                yield "binomial sum", {"n": n, "s": rate}
            for name, d, c in (("lower tail", high, low), ("upper tail", low, high)):
                for tilt in _tilts(n, d):
                    yield name, {"n": n, "s": rate, "c": c, "d": d, "r": tilt}
    for symbol in state.symbols("binomial"):
        n, k = symbol.arguments
        yield from (("binomial term", {"n": n, "k": k, "r": tilt}) for tilt in _tilts(n, k))


def by_exponential_tail(search: Search, state: State) -> Proof:
    """Chernoff's method for a sum of x^k/k! that begins or ends at d.

    Term by term, it is at most (x/y)^d times the sum of y^k/k!, which is below exp(y).
    """
    k = hidden_variable()
    for symbol in state.symbols("sum"):
        term, (low, high) = term_at(symbol, alone(k)), symbol.arguments[2:]
        if not (rate := _rate(term * applied("factorial", alone(k)), alone(k))):
            continue
        d = low if low.variables else high
        exponents = (s.arguments[0] for s in state.symbols("exp"))
        for y in [d, *(y for y in exponents if len(y.powers) > 1 and not has_functions(y))]:
            with suppress(*SETBACKS):
                tilt = algebra.log(y, state.branch.positive)
                ready = search.with_domain(state, tilt)
                ready = with_lemma(search, ready, "exponential series", s=tilt, c=low, d=high)
                gap = term * algebra.exp((tilt - rate) * (alone(k) - d)) - term
                return by_abstraction(
                    search, summed(search, ready, gap, k, (low, high), NONNEGATIVE)
                )
    raise Stuck


def by_neighbours(search: Search, state: State) -> Proof:
    """Write binomial coefficients whose arguments differ by constants in terms of one of them."""
    start, seen = state, set[Symbol]()
    for _ in range(_MAX_REWRITES):
        if not (
            simpler := _at_an_edge(search, state, seen) or _with_fewer_neighbours(search, state)
        ):
            break
        state = simpler
    if state is start:
        raise Stuck
    return search.reduced(state)


def _rewritten(search: Search, state: State, symbol: Symbol, lemma: str) -> State:
    state = with_lemma(search, state, lemma, n=symbol.arguments[0], k=symbol.arguments[1])
    return state.do({"rule": "substitute", "fact": state.last, "variable": str(symbol)})


def _at_an_edge(search: Search, state: State, seen: set[Symbol]) -> State | None:
    """Replace a binomial coefficient that is past the end of its row, or a constant short of it."""
    for symbol in state.symbols("binomial"):
        n, k = symbol.arguments
        if symbol not in seen:
            seen.add(symbol)
            with suppress(*SETBACKS):
                if search.having(state, k - n, POSITIVE):
                    return _rewritten(search, state, symbol, "binomial outside")
                if not (n - k).variables:
                    return _rewritten(search, state, symbol, "binomial")
    return None


def _with_fewer_neighbours(search: Search, state: State) -> State | None:
    """Bring them into one row by Pascal's rule, and then together by absorption."""
    pairs = []
    for a, b in permutations(state.symbols("binomial"), 2):
        rows, places = ((p - q).rational for p, q in zip(a.arguments, b.arguments, strict=True))
        if rows is not None and places is not None and max(abs(rows), abs(places)) <= _MAX_SHIFT:
            pairs.append((rows, places, a, b))
    if not pairs:
        return None
    rows, _, a, b = max(pairs)
    if rows:
        return _rewritten(search, state, a, "pascal")
    (n, high), low = a.arguments, b.arguments[1]
    for symbol, k, slope in ((a, high, high), (b, low + 1, low - n)):
        for side in (1, -1):
            if known := search.having(state, slope * side, POSITIVE):
                state = with_lemma(search, known[0], "absorption", n=n, k=k)
                rest = (state.branch.facts[-1].poly - slope * alone(symbol)) * algebra.inverse(
                    slope
                )
                step = combination(
                    [Summand((state.last,), ONE * side)], alone(symbol) + rest, [known[1]]
                )
                state = state.retiring([state.last]).do(step)
                return state.do({"rule": "substitute", "fact": state.last, "variable": str(symbol)})
    if state.has_tried(by_neighbours, a):
        return None
    return with_lemma(search, state.marked(by_neighbours, a), "absorption", n=n, k=high)


def by_creative_telescoping(search: Search, state: State) -> Proof:
    """Use the combinations of sums that telescope. In an induction, that is Zeilberger's method."""
    marked = state.marked(by_creative_telescoping)
    if (related := _with_relations(search, marked)) is marked:
        raise Stuck
    return search.reduced(related.within(Scope.ABSTRACTION))


def by_binomial_theorem(search: Search, state: State) -> Proof:
    """Relate each sum along a row of Pascal's triangle to the sum over that whole row."""
    start = state = state.marked(by_creative_telescoping)
    rows = dict[tuple[Poly, Poly | None], None]()
    for body, index, _, _ in (symbol.arguments for symbol in state.symbols("sum")):
        growth = algebra.term(algebra.exponential_part(min(body.terms)))
        for symbol, exponent in body.powers:
            is_row = symbol.kind == "binomial" and exponent == 1 and symbol.arguments[1] == index
            if is_row and index.variables.isdisjoint(symbol.arguments[0].variables):
                rows[symbol.arguments[0], _rate(growth, index)] = None
    for n, rate in rows:
        state = with_lemma(search, state, "binomial sum", n=n, s=rate) if rate else state
    ready, state = state, with_split_ranges(search, _with_relations(search, state))
    if ready is start or state is ready:
        raise Stuck
    return search.reduced(state.within(Scope.ABSTRACTION))


def _with_relations(search: Search, state: State) -> State:
    k, groups = hidden_variable(), list[list[Symbol]]()
    for symbol in state.symbols("sum")[:_MAX_RELATED_SUMS]:
        if any(s.kind in ("binomial", "factorial") for s, _ in symbol.arguments[0].powers):
            group = next((group for group in groups if _are_alike(group[0], symbol, k)), None)
            if group is None:
                groups.append(group := [])
            group.append(symbol)
    for group in groups:
        members = list(dict.fromkeys((term_at(s, alone(k)), s.arguments[2]) for s in group))
        start, end = (max((s.arguments[i] for s in group), key=_offset) for i in (2, 3))
        m = hidden_variable()
        with suppress(*SETBACKS):
            for factors, antidifference in telescoping([term for term, _ in members], k):
                sums = (summation(term, k, low, alone(m)) for term, low in members)
                value = total(map(mul, factors, sums)) - substitute(antidifference, {k: alone(m)})
                state = with_invariant(search, state, value, m, (start, end))
    return state


def _offset(poly: Poly) -> Rational:
    return poly.terms.get((), 0)


def _are_alike(a: Symbol, b: Symbol, k: Symbol) -> bool:
    """Whether the limits of two sums differ by constants, and their terms by a rational factor."""
    gaps = ((p - q).rational for p, q in zip(a.arguments[2:], b.arguments[2:], strict=True))
    is_near = all(gap is not None and abs(gap) <= _MAX_SHIFT for gap in gaps)
    return is_near and _quotient(term_at(a, alone(k)), term_at(b, alone(k)), k) is not None


def _quotient(term: Poly, other: Poly, k: Symbol) -> Poly | None:
    """The quotient of two products of powers, if it is a rational function of k."""
    exponents: dict[Poly, int] = defaultdict(int)  # Of linear factors.
    factorials: dict[Poly, int] = defaultdict(int)  # Those of u + c are u! times such factors.
    quotient = ONE
    for poly, side in ((term, 1), (other, -1)):
        if len(poly.terms) != 1:
            return None
        quotient *= Fraction(*poly.terms.values()) ** side
        for symbol, exponent in poly.powers:
            if symbol.kind not in ("binomial", "factorial"):
                quotient *= alone(symbol, exponent * side)
                continue
            n, *chosen = symbol.arguments
            for argument, sign in [(n, 1), *((part, -1) for j in chosen for part in (j, n - j))]:
                shape, shift = without_constant(argument)
                power = int(exponent) * side * sign
                factorials[shape] += power
                for j in range(min(int(shift), 0) + 1, max(int(shift), 0) + 1):
                    exponents[shape + j] += power if shift > 0 else -power
    moving = (s for s, _ in quotient.all_powers() if k in s.variables)
    if any(factorials.values()) or any(s.kind not in ("variable", "denominator") for s in moving):
        return None
    return prod((factor**e for factor, e in exponents.items()), start=quotient)


def telescoping(terms: Sequence[Poly], k: Symbol) -> Iterator[tuple[list[Poly], Poly]]:
    """Factors c that lack k, and a G for which the sum of c*term is G(k) - G(k - 1).

    This is Gosper's problem with parameters. G is sought among the terms times polynomials in k.
    """
    degrees = [max(int(dict(term.powers).get(k, 0)), 0) for term in terms]
    cores = dict.fromkeys(term * alone(k, -d) for term, d in zip(terms, degrees, strict=True))
    guesses = [core * alone(k, d) for d in range(max(degrees) + 3) for core in cores]

    def relative(poly: Poly) -> Poly:
        parts = [_quotient(Poly([item]), terms[0], k) for item in poly.terms.items()]
        if None in parts:
            raise Stuck
        return total(filter(None, parts))

    columns = [relative(substitute(g, {k: alone(k) - 1}) - g) for g in guesses]
    for vector in dependencies([*columns, *map(relative, terms)], k):
        if factors := [factor for factor in vector[len(guesses) :] if factor.terms]:
            scale = 1 / min(map(algebra.content, factors))
            small = [coefficient * scale for coefficient in vector]
            yield small[len(guesses) :], total(map(mul, small, guesses))
