"""Comparing sums term by term: directly, and by Jensen's inequality."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from threshcap.proofs.checker.inequality import algebra
from threshcap.proofs.checker.inequality.algebra import ONE, Poly, Symbol, alone, total
from threshcap.proofs.checker.inequality.branch import series_in
from threshcap.proofs.checker.inequality.facts import NONNEGATIVE, POSITIVE
from threshcap.proofs.checker.inequality.functions import (
    hidden_variable,
    series,
    substitute,
    term_at,
)
from threshcap.proofs.checker.inequality.limits import derivative
from threshcap.proofs.prover.base.effort import SETBACKS, Stuck
from threshcap.proofs.prover.base.search import Search
from threshcap.proofs.prover.base.state import Proof, State
from threshcap.proofs.prover.sums.abstraction import by_abstraction, summed, with_signs

__all__ = ["by_jensen", "by_terms"]

Limits = tuple[Poly, ...]


def _as_one_sum(poly: Poly, k: Symbol) -> tuple[Poly, Limits, Poly]:
    """An expression that is linear in sums with one range, as a term, that range and a rest."""
    terms, rest, ranges = [], [], set()
    for monomial, c in poly.terms.items():
        sums = [power for power in monomial if series_in([alone(power[0])])]
        factor = algebra.term(tuple(power for power in monomial if power not in sums)) * c
        if len(sums) == 1 and sums[0][0].kind == "series" and sums[0][1] == 1:
            terms.append(term_at(sums[0][0], alone(k)) * factor)
            ranges.add(sums[0][0].arguments[2:])
        else:
            rest.append(algebra.term(monomial) * c)
    if len(ranges) != 1:
        raise Stuck
    return total(terms), ranges.pop(), total(rest)


def by_terms(search: Search, state: State) -> Proof:
    """Share out what the goal has beside its sums among their terms, and bound each term."""
    if not state.denial:
        raise Stuck
    k = hidden_variable()
    term, limits, rest = _as_one_sum(-state.denial.poly, k)
    if series_in([rest]):
        raise Stuck
    share = rest * algebra.inverse(limits[1] - limits[0] + 1)
    for own in dict.fromkeys([term + share, term]):
        for signs in (POSITIVE, NONNEGATIVE) if 0 in state.denial.signs else (NONNEGATIVE,):
            with suppress(*SETBACKS):
                defined = search.with_domain(state, own - term)
                return by_abstraction(search, summed(search, defined, own, k, limits, signs))
    raise Stuck


def by_jensen(search: Search, state: State) -> Proof:
    """Bound a sum of w*f(x) by the tangent of f at the mean of x, weighted by w."""
    k = hidden_variable()
    for term, limits in islice(_terms(state, k), 4):
        entries = [s for s in dict(term.all_powers()) if s.kind == "entry" and k in s.variables]
        weights = [alone(s) for s, e in algebra.common_factor(term) if s in entries and e == 1]
        for weight in [ONE, *weights]:
            with suppress(*SETBACKS):
                return _by_tangent(search, state, term * algebra.inverse(weight), weight, k, limits)
    raise Stuck


def _terms(state: State, k: Symbol) -> Iterator[tuple[Poly, Limits]]:
    """The terms of the goal's sums: all together, and then each, the longest first."""
    poly = state.denial.poly if state.denial else ONE
    symbols = sorted(series_in([poly]), key=len, reverse=True)
    if len(symbols) > 1:
        with suppress(Stuck):
            term, limits, rest = _as_one_sum(poly, k)
            if not series_in([rest]):
                yield term, limits
    yield from ((term_at(own, alone(k)), own.arguments[2:]) for own in symbols)


def _by_tangent(
    search: Search, state: State, function: Poly, weight: Poly, k: Symbol, limits: Limits
) -> Proof:
    entries = [s for s in dict(function.all_powers()) if s.kind == "entry" and k in s.variables]
    marks = {entry: hidden_variable() for entry in entries}
    shape = substitute(function, {entry: alone(x) for entry, x in marks.items()})
    slopes = {entry: derivative(shape, x) for entry, x in marks.items()}
    is_linear = all(own.variables.isdisjoint(marks.values()) for own in slopes.values())
    if is_linear or k in shape.variables or alone(entries[0]) == weight:
        raise Stuck
    mass, *moments = (
        series(own, k, limits[0], limits[1])
        for own in [weight, *(weight * alone(e) for e in entries)]
    )
    mass = limits[1] - limits[0] + 1 if weight == ONE else mass
    state = with_signs(search, state, series_in([mass, *moments]))
    state, means = search.with_domain(state, algebra.inverse(mass)), {}
    for entry, moment in zip(entries, moments, strict=True):
        mean = state.new_variable(f"{str(entry.arguments[0]).removesuffix('[]')}_mean")
        state, means[marks[entry]] = (
            state.defining(mean, moment * algebra.inverse(mass)),
            alone(mean),
        )
    rises = (slopes[entry] * (alone(entry) - alone(x)) for entry, x in marks.items())
    gap = (function - substitute(shape + total(rises), means)) * weight
    for own in (shape, *slopes.values()):
        state = search.with_domain(state, substitute(own, means))
    for side in (1, -1):
        with suppress(*SETBACKS):
            return by_abstraction(search, summed(search, state, gap * side, k, limits, NONNEGATIVE))
    raise Stuck
