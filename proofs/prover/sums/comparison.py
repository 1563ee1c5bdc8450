"""Comparing sums term by term: directly, and by Jensen's inequality."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice

from threshcap.proofs.checker.inequality import algebra
from threshcap.proofs.checker.inequality.algebra import ONE, Poly, Symbol, alone, total
from threshcap.proofs.checker.inequality.facts import NONNEGATIVE, NONZERO, POSITIVE, ZERO
from threshcap.proofs.checker.inequality.functions import (
    EXTREMES,
    hidden_variable,
    substitute,
    summation,
    term_at,
)
from threshcap.proofs.checker.inequality.limits import derivative
from threshcap.proofs.prover.base.search import Search, cases
from threshcap.proofs.prover.base.state import SETBACKS, Proof, State, Stuck, sums_in
from threshcap.proofs.prover.sums.abstraction import (
    assumed_terms,
    by_abstraction,
    summed,
    with_signs,
)

__all__ = [
    "by_averaging",
    "by_bounds_on_entries",
    "by_equal_totals",
    "by_jensen",
    "by_terms",
    "by_terms_either_way",
]

Limits = tuple[Poly, ...]


def _as_one_sum(poly: Poly, k: Symbol) -> tuple[Poly, Limits, Poly]:
    """An expression that is linear in sums with one range, as a term, that range and a rest."""
    terms, rest, ranges = [], [], set()
    for monomial, c in poly.terms.items():
        sums = [power for power in monomial if sums_in([alone(power[0])])]
        factor = algebra.term(tuple(power for power in monomial if power not in sums)) * c
        if len(sums) == 1 and sums[0][0].kind == "sum" and sums[0][1] == 1:
            terms.append(term_at(sums[0][0], alone(k)) * factor)
            ranges.add(sums[0][0].arguments[2:])
        else:
            rest.append(algebra.term(monomial) * c)
    if len(ranges) != 1:
        raise Stuck
    return total(terms), ranges.pop(), total(rest)


def by_terms(search: Search, state: State) -> Proof:
    """Share out what the goal has beside its sums among their terms, and bound each term."""
    if not state.negated_goal:
        raise Stuck
    k = hidden_variable()
    term, limits, rest = _as_one_sum(-state.negated_goal.poly, k)
    if sums_in([rest]):
        raise Stuck
    shares = [*_distributions(state, k, limits), algebra.inverse(limits[1] - limits[0] + 1)]
    for shared in dict.fromkeys([*(term + rest * share for share in shares), term]):
        for signs in (POSITIVE, NONNEGATIVE) if 0 in state.negated_goal.signs else (NONNEGATIVE,):
            with suppress(*SETBACKS):
                defined = search.with_domain(state, shared - term)
                return by_abstraction(search, summed(search, defined, shared, k, limits, signs))
    raise Stuck


def _distributions(state: State, k: Symbol, limits: Limits) -> list[Poly]:
    """Terms that the facts make add up to 1 over a range: first their mean, then each."""
    found = []
    for poly, signs in state.live.values():
        with suppress(Stuck):
            term, ends, rest = _as_one_sum(poly, k)
            if signs == ZERO and ends == limits and rest.rational:
                found.append(term * (-1 / rest.rational))
    return [total(found) * Fraction(1, len(found)), *found] if found else []


def by_bounds_on_entries(search: Search, state: State) -> Proof:
    """In a sum of w(k)*x[k], replace x[k] by the bounds assumed for it."""
    k, start = hidden_variable(), state
    for symbol in sums_in([state.negated_goal.poly] if state.negated_goal else []):
        term, limits = term_at(symbol, alone(k)), symbol.arguments[2:]
        entries = _entries(term, k)
        weight = term * algebra.inverse(alone(entries[0])) if entries else ONE
        if weight != ONE and not _entries(weight, k):
            for bound in assumed_terms(state, k):
                if _entries(bound, k) == entries and len(bound.terms) > 1:
                    with suppress(*SETBACKS):
                        weighted = bound * weight
                        state = summed(
                            search, state, weighted, k, limits, NONNEGATIVE, is_quick=True
                        )
    if state is start:
        raise Stuck
    return search.reduced(state.marked(by_bounds_on_entries))


def _entries(poly: Poly, k: Symbol) -> list[Symbol]:
    return [s for s in dict(poly.all_powers()) if s.kind == "entry" and k in s.variables]


def by_jensen(search: Search, state: State) -> Proof:
    """Bound a sum of w*f(x) by the tangent of f at the mean of x, weighted by w."""
    k = hidden_variable()
    for term, limits in islice(_terms(state, k), 4):
        entries = _entries(term, k)
        weights = [alone(s) for s, e in algebra.common_factor(term) if s in entries and e == 1]
        for weight in [ONE, *weights]:
            with suppress(*SETBACKS):
                return _by_tangent(search, state, term * algebra.inverse(weight), weight, k, limits)
    raise Stuck


def _terms(state: State, k: Symbol) -> Iterator[tuple[Poly, Limits]]:
    """The terms of the goal's sums: all together, and then each, the longest first."""
    poly = state.negated_goal.poly if state.negated_goal else ONE
    symbols = sorted(sums_in([poly]), key=len, reverse=True)
    if len(symbols) > 1:
        with suppress(Stuck):
            term, limits, rest = _as_one_sum(poly, k)
            if not sums_in([rest]):
                yield term, limits
    yield from ((term_at(symbol, alone(k)), symbol.arguments[2:]) for symbol in symbols)


def by_equal_totals(search: Search, state: State) -> Proof:
    """For sequences with given totals, such as distributions, use the tangent where all agree."""
    k = hidden_variable()
    term, limits, _ = _as_one_sum(-state.negated_goal.poly if state.negated_goal else ONE, k)
    entries = _entries(term, k)
    given = sums_in(poly for poly, signs in state.live.values() if signs == ZERO)
    totals = sums_in(summation(alone(entry), k, limits[0], limits[1]) for entry in entries)
    if len(entries) < 2 or not {*totals} <= {*given}:
        raise Stuck
    gap = term - _Shape(term, k).tangent([ONE] * len(entries))
    return by_abstraction(search, summed(search, state, gap, k, limits, NONNEGATIVE))


class _Shape:
    """A term as a function of its entries. Raises `Stuck` if it is linear or has the index too."""

    def __init__(self, term: Poly, k: Symbol) -> None:
        self.entries = _entries(term, k)
        self._marks = [hidden_variable() for _ in self.entries]
        shape = substitute(term, dict(zip(self.entries, map(alone, self._marks), strict=True)))
        self._parts = [shape, *(derivative(shape, x) for x in self._marks)]
        is_linear = all(slope.variables.isdisjoint(self._marks) for slope in self._parts[1:])
        if is_linear or k in shape.variables:
            raise Stuck

    def at(self, point: list[Poly]) -> list[Poly]:
        """The value and the partial derivatives."""
        values = dict(zip(self._marks, point, strict=True))
        return [substitute(part, values) for part in self._parts]

    def tangent(self, point: list[Poly]) -> Poly:
        value, *slopes = self.at(point)
        rows = zip(slopes, self.entries, point, strict=True)
        return value + total(slope * (alone(entry) - centre) for slope, entry, centre in rows)


def _by_tangent(
    search: Search, state: State, function: Poly, weight: Poly, k: Symbol, limits: Limits
) -> Proof:
    shape = _Shape(function, k)
    if alone(shape.entries[0]) == weight:
        raise Stuck
    mass, *moments = (
        summation(summand, k, limits[0], limits[1])
        for summand in [weight, *(weight * alone(e) for e in shape.entries)]
    )
    mass = limits[1] - limits[0] + 1 if weight == ONE else mass
    state = with_signs(search, state, sums_in([mass, *moments]))
    state, means = search.with_domain(state, algebra.inverse(mass)), []
    for entry, moment in zip(shape.entries, moments, strict=True):
        mean = state.new_variable(f"{str(entry.arguments[0]).removesuffix('[]')}_mean")
        state = state.defining(mean, moment * algebra.inverse(mass))
        means.append(alone(mean))
    gap = (function - shape.tangent(means)) * weight
    for part in shape.at(means):
        state = search.with_domain(state, part)
    for side in (1, -1):
        with suppress(*SETBACKS):
            return by_abstraction(search, summed(search, state, gap * side, k, limits, NONNEGATIVE))
    raise Stuck


def by_terms_either_way(search: Search, state: State) -> Proof:
    """An equation between sums is two inequalities."""
    if state.goal is None or not state.negated_goal or state.negated_goal.signs != NONZERO:
        return by_terms(search, state)
    move = state.move(cases(state.negated_goal.poly, "<", ">"))
    proofs = (by_terms(search, half.superseding(state.goal)) for half in state.inside(move))
    return Proof((*state.moves, move), tuple(proofs))


def by_averaging(search: Search, state: State) -> Proof:
    """The least of some terms is at most their mean, and the greatest at least that."""
    k, state = hidden_variable(), state.marked(by_averaging)
    for symbol in state.symbols(*EXTREMES) if not state.symbols("sum") else ():
        gap = (term_at(symbol, alone(k)) - alone(symbol)) * (1 if symbol.kind == "least" else -1)
        return search.reduced(summed(search, state, gap, k, symbol.arguments[2:], NONNEGATIVE))
    raise Stuck
