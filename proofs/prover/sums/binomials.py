"""Binomial coefficients and factorials, by the binomial theorem and Stirling's formula."""

from collections.abc import Iterator
from contextlib import suppress

from threshcap.proofs.checker.inequality import algebra
from threshcap.proofs.checker.inequality.algebra import ONE, Poly, Symbol, alone, constant
from threshcap.proofs.checker.inequality.facts import NONNEGATIVE
from threshcap.proofs.checker.inequality.functions import applied
from threshcap.proofs.prover.base.monte_carlo import slope_in
from threshcap.proofs.prover.base.search import Search, cases
from threshcap.proofs.prover.base.state import SETBACKS, Proof, Scope, State, Stuck
from threshcap.proofs.prover.sums.abstraction import by_abstraction, with_lemma

__all__ = ["by_factorials", "by_known_series", "by_power_bound", "by_stirling"]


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
    state = with_lemma(search, state, lemma, n=symbol.arguments[0], k=symbol.arguments[1])
    return search.reduced(
        state.do({"rule": "substitute", "fact": state.last, "variable": str(symbol)})
    )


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
    for name, values in _uses(state):
        with suppress(*SETBACKS):
            own = state
            if "r" in values:  # The lemma takes the logarithm of the tilt.
                values["r"] = algebra.log(values["r"], state.branch.positive)
                own = search.with_domain(state, values["r"])
            return by_abstraction(search, with_lemma(search, own, name, **values))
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
