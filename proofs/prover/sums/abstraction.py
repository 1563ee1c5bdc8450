"""Abstraction: state what is known of each sum, entry and factorial, and make it a variable."""

from contextlib import suppress
from dataclasses import replace
from itertools import combinations, product
from math import prod

from threshcap.proofs.checker.inequality.algebra import ONE, Poly, Symbol, alone
from threshcap.proofs.checker.inequality.branch import series_in
from threshcap.proofs.checker.inequality.facts import NONNEGATIVE, NONZERO, POSITIVE, ZERO
from threshcap.proofs.checker.inequality.functions import (
    DISCRETE,
    hidden_variable,
    series,
    substitute,
    term_at,
)
from threshcap.proofs.prover.base.search import NO_MORE_GUESSES, Search
from threshcap.proofs.prover.base.setbacks import SETBACKS, Stuck
from threshcap.proofs.prover.base.state import RELATION, Proof, State, Term, combination

__all__ = ["assumed_terms", "by_abstraction", "summed", "with_lemma", "with_signs", "without_sums"]

_MAX_INSTANCES = 24


def by_abstraction(search: Search, state: State) -> Proof:
    state = _with_instances(with_signs(search, state, state.symbols("series")))
    for symbol in state.symbols("factorial"):
        state = state.do(combination([Term((), alone(symbol))], alone(symbol)))
    for symbol in state.symbols("binomial"):
        with suppress(*SETBACKS):
            n, k = symbol.arguments
            state = with_lemma(search, state, "binomial sign", n=n, k=k)
    while symbols := state.symbols(*DISCRETE):
        symbol = symbols[-1]  # The outermost.
        state = state.defining(state.new_variable(*_names_for(symbol)), alone(symbol))
        state = state.do({"rule": "substitute", "fact": state.last, "variable": str(symbol)})
        if symbol in state.symbols(*DISCRETE):
            raise Stuck
    return search.reduced(state)


def _names_for(symbol: Symbol) -> tuple[str, ...]:
    if symbol.kind != "entry":
        return {"series": ("S", "T", "U", "V"), "factorial": ("F", "G", "H")}.get(
            symbol.kind, ("C",)
        )
    name, index = str(symbol.arguments[0]).removesuffix("[]"), str(symbol.arguments[1])
    return (f"{name}_{index}",) if index.isalnum() else ("u", "v", "w")


def without_sums(state: State) -> State:
    """Retire the goal and every fact with a sum, for a lemma that needs neither."""
    about_sums = [index for index, own in state.live.items() if series_in([own.poly])]
    return state.retiring(about_sums + ([] if state.goal is None else [state.goal]))


def with_lemma(search: Search, state: State, name: str, **values: Poly) -> State:
    """Add the conclusions of one of the checker's named lemmas, or raise `Stuck`."""
    step = {"rule": "lemma", "name": name, "at": {key: str(own) for key, own in values.items()}}
    move, proofs = state.move(step), []
    for own in state.inside(move)[:-1]:
        discrete = {
            i
            for s in own.symbols(*DISCRETE)
            for i, f in own.live.items()
            if s in dict(f.poly.all_powers())
        }
        inner = own.retiring(discrete - {own.last}).aiming_at(own.last)
        proofs.append(search.reduced(replace(inner, guesses=NO_MORE_GUESSES), 0))
    return state.after(move, *proofs)


def summed(
    search: Search,
    state: State,
    term: Poly,
    index: Symbol,
    limits: tuple[Poly, ...],
    signs: frozenset[int],
    is_quick: bool = False,
) -> State:
    """Add the fact that a sum has these signs because each of its terms does, or raise `Stuck`."""
    k = state.new_variable("i", "k", "j")
    step = {"rule": "termwise", "term": str(substitute(term, {index: alone(k)})), "index": str(k)}
    move = state.move(
        step | {"from": str(limits[0]), "to": str(limits[1]), "relation": RELATION[signs]}
    )
    proofs, plain = list[Proof](), without_sums(state).marked("abstraction only")
    for own in reversed(plain.inside(move)[:-1]):  # That the sum is not empty is the easier.
        inner = replace(own, goal=own.last, guesses=NO_MORE_GUESSES if is_quick else own.guesses)
        proofs.insert(0, search.reduced(inner, 0 if is_quick else None))
    return state.after(move, *proofs)


def with_signs(search: Search, state: State, symbols: list[Symbol]) -> State:
    """Add the signs of sums that their terms show, and the sums of the assumptions on entries."""
    k, count = hidden_variable(), len(search.unproved)
    for symbol in symbols:
        if state.find(alone(symbol), POSITIVE) is None and ("signed", symbol) not in state.tried:
            state = state.marked(("signed", symbol))
            term, limits = term_at(symbol, alone(k)), symbol.arguments[2:]
            for side, signs in ((1, POSITIVE), (1, NONNEGATIVE), (-1, NONNEGATIVE)):
                with suppress(*SETBACKS):
                    state = summed(search, state, term * side, k, limits, signs, is_quick=True)
                    break
    for limits in dict.fromkeys(symbol.arguments[2:] for symbol in symbols):
        terms = assumed_terms(state, k)
        factors = (*combinations(terms[:6], 2), *combinations(terms[:4], 3))
        for term in (*terms, *(prod(own, start=ONE) for own in factors)):
            whole = series(term, k, limits[0], limits[1])
            is_new = len(whole.terms) > 1 and ("summed", whole) not in state.tried
            if is_new and set(series_in([whole])) <= set(symbols):
                with suppress(*SETBACKS):
                    state = state.marked(("summed", whole))
                    state = summed(search, state, term, k, limits, NONNEGATIVE, is_quick=True)
    del search.unproved[count:]
    return state


def _indices(poly: Poly) -> list[Symbol]:
    return sorted(x for x in poly.variables if x.startswith("#"))


def assumed_terms(state: State, k: Symbol) -> list[Poly]:
    """What the assumptions on every index make nonnegative at k."""
    terms = []
    for poly, signs in state.branch.general:
        if len(indices := _indices(poly)) == 1 and signs != NONZERO:
            term = substitute(poly, {indices[0]: alone(k)})
            terms += [term, -term] if signs == ZERO else [term]
    return terms


def _with_instances(state: State) -> State:
    """Add each assumption on every index, where it is about entries that the facts have."""
    entries, places = set(state.symbols("entry")), list[dict[Symbol, Poly]]()
    for poly, _ in state.branch.general:
        options = [_places(poly, index, entries) for index in _indices(poly)]
        for choice in product(*options):
            place = dict(zip(_indices(poly), choice, strict=True))
            if _entries(substitute(poly, place)) <= entries and place not in places:
                places.append(place)
    for place in places[:_MAX_INSTANCES]:
        with suppress(*SETBACKS):
            at, count = {index[1:]: str(value) for index, value in place.items()}, state.last + 1
            state = state.do({"rule": "instance", "at": at})
            added = range(count, state.last + 1)
            state = state.retiring(
                i for i in added if not _entries(state.branch.facts[i].poly) <= entries
            )
    return state


def _entries(poly: Poly) -> set[Symbol]:
    return {symbol for symbol, _ in poly.all_powers() if symbol.kind == "entry"}


def _places(poly: Poly, index: Symbol, entries: set[Symbol]) -> list[Poly]:
    """The values of an index at which one of the expression's entries is among `entries`."""
    found = (
        wanted.arguments[1] - own.arguments[1] + alone(index)
        for own in sorted(_entries(poly))
        for wanted in sorted(entries)
        if index in own.variables and own.arguments[0] == wanted.arguments[0]
    )
    return list(dict.fromkeys(found))
