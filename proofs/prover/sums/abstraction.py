"""Abstraction: state what is known of each sum, entry and factorial, and make it a variable."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, permutations, product
from math import prod

from threshcap.proofs.checker.inequality.algebra import ONE, Poly, Symbol, alone
from threshcap.proofs.checker.inequality.branch import folds_in
from threshcap.proofs.checker.inequality.facts import (
    ANY,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Fact,
)
from threshcap.proofs.checker.inequality.functions import (
    DISCRETE,
    EXTREMES,
    applied,
    hidden_variable,
    substitute,
    summation,
    term_at,
)
from threshcap.proofs.prover.base.search import NO_MORE_GUESSES, Search, cases, facts_on_signs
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
from threshcap.proofs.prover.tactics import rewriting

__all__ = [
    "assumed_terms",
    "by_abstraction",
    "by_empty_range",
    "by_last_terms",
    "by_next_entries",
    "by_parameters",
    "by_ranges",
    "entries_in",
    "recurrence_order",
    "summed",
    "with_lemma",
    "with_signs",
    "without_sums",
]

_MAX_INSTANCES = 24
_TOTALS = ("sum", "prod", "series")
_NAMES = {
    "binomial": ("C",),
    "factorial": ("F", "G", "H"),
    "greatest": ("M",),
    "least": ("m",),
    "prod": ("P", "Q"),
}


def by_abstraction(search: Search, state: State) -> Proof:
    state = _with_extremes(search, with_signs(search, state, state.symbols("sum", "prod")))
    state = _with_instances(search, state)
    for symbol in state.symbols("factorial"):
        state = state.do(combination([Summand((), alone(symbol))], alone(symbol)))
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
        return _NAMES.get(symbol.kind, ("S", "T", "U", "V"))
    name, index = str(symbol.arguments[0]).removesuffix("[]"), str(symbol.arguments[1])
    return (f"{name}_{index}",) if index.isalnum() else ("u", "v", "w")


def without_sums(state: State) -> State:
    """Retire the goal and every fact with a sum, for a lemma that needs neither."""
    about_sums = [index for index, fact in state.live.items() if folds_in([fact.poly], _TOTALS)]
    return state.retiring(about_sums + ([] if state.goal is None else [state.goal]))


def with_lemma(search: Search, state: State, name: str, **values: Poly) -> State:
    """Add the conclusions of one of the checker's named lemmas, or raise `Stuck`."""
    step = {"rule": "lemma", "name": name, "at": {key: str(value) for key, value in values.items()}}
    move, proofs = state.move(step), []
    for premise in state.inside(move)[:-1]:
        discrete = {
            i
            for s in premise.symbols(*DISCRETE)
            for i, f in premise.live.items()
            if s in dict(f.poly.all_powers())
        }
        inner = premise.retiring(discrete - {premise.last}).aiming_at(premise.last)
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
    kind: str = "sum",
) -> State:
    """Add the fact that a sum has these signs because each of its terms does, or raise `Stuck`."""
    k = state.new_variable("i", "k", "j")
    step = {"rule": "termwise", "term": str(substitute(term, {index: alone(k)})), "index": str(k)}
    step |= {} if kind == "sum" else {"of": kind}
    move = state.move(
        step | {"from": str(limits[0]), "to": str(limits[1]), "relation": RELATION[signs]}
    )
    proofs, plain = list[Proof](), without_sums(state).within(Scope.ABSTRACTION)
    for denied in reversed(plain.inside(move)[:-1]):  # That the sum is not empty is the easier.
        inner = replace(
            denied, goal=denied.last, guesses=NO_MORE_GUESSES if is_quick else denied.guesses
        )
        proofs.insert(0, search.reduced(inner, 0 if is_quick else None))
    return state.after(move, *proofs)


def with_signs(search: Search, state: State, symbols: list[Symbol]) -> State:
    """Add the signs of sums that their terms show, and the sums of the assumptions on entries."""
    k, count = hidden_variable(), len(search.unproved)
    for symbol in symbols:
        if state.find(alone(symbol), POSITIVE) is None and not state.has_tried(with_signs, symbol):
            state = state.marked(with_signs, symbol)
            term, limits = term_at(symbol, alone(k)), symbol.arguments[2:]
            options = ((1, POSITIVE), (1, NONNEGATIVE), (-1, NONNEGATIVE))
            for side, signs in options[: 2 if symbol.kind == "prod" else 3]:
                with suppress(*SETBACKS):
                    state = summed(search, state, term * side, k, limits, signs, True, symbol.kind)
                    break
    for limits in dict.fromkeys(symbol.arguments[2:] for symbol in symbols):
        terms = assumed_terms(state, k)
        factors = (*combinations(terms[:6], 2), *combinations(terms[:4], 3))
        for term in (*terms, *(prod(chosen, start=ONE) for chosen in factors)):
            whole = summation(term, k, limits[0], limits[1])
            is_new = len(whole.terms) > 1 and not state.has_tried(summed, whole)
            if is_new and set(sums_in([whole])) <= set(symbols):
                with suppress(*SETBACKS):
                    state = state.marked(summed, whole)
                    state = summed(search, state, term, k, limits, NONNEGATIVE, is_quick=True)
    del search.unproved[count:]
    return state


def _indices(poly: Poly) -> list[Symbol]:
    return sorted(x for x in poly.variables if x.startswith("#"))


def assumed_terms(state: State, k: Symbol) -> list[Poly]:
    """What the assumptions on every index make nonnegative at k."""
    terms = []
    for poly, signs, _ in state.branch.general:
        if len(indices := _indices(poly)) == 1 and signs != NONZERO:
            term = substitute(poly, {indices[0]: alone(k)})
            terms += [term, -term] if signs == ZERO else [term]
    return terms


def _with_extremes(search: Search, state: State) -> State:
    """Name an index at which each greatest or least is attained, and compare other terms."""
    symbols = [s for s in state.symbols(*EXTREMES) if not state.has_tried(_with_extremes, s)]
    for symbol in symbols:
        step = {
            "rule": "extreme",
            "symbol": str(symbol),
            "index": str(state.new_variable("j", "l", "p")),
        }
        state = state.marked(_with_extremes, symbol).do(step)
    entries = set(state.symbols("entry"))
    attained = [alone(Symbol(m.step["index"])) for m in state.moves if "index" in m.step]
    for symbol in symbols:
        k, (low, high) = hidden_variable(), symbol.arguments[2:]
        places = _places(term_at(symbol, alone(k)), k, entries)
        for place in dict.fromkeys(places or [low, high, *attained[-len(symbols) :]]):
            bounds = [Fact(place - low, NONNEGATIVE), Fact(high - place, NONNEGATIVE)]
            with suppress(*SETBACKS):
                bounding = {"rule": "extreme", "symbol": str(symbol), "at": [str(place)]}
                state = _meeting(search, state, bounds).do(bounding)
    return state


def _meeting(search: Search, state: State, needs: Iterable[Fact]) -> State:
    """Make some facts plain, or raise `Stuck`."""
    for poly, signs in needs:
        if not state.branch.signs_of(poly) <= signs:
            if not (known := search.having(state, poly, signs)):
                raise Stuck
            state = known[0]
    return state


def _instances(state: State) -> list[tuple[dict[Symbol, Poly], list[Fact]]]:
    """Indices at which an assumption is about entries that the facts have, with its guards there.

    A recurrence is also followed back from an entry such as x[3].
    """
    entries, found = set(state.symbols("entry")), list[tuple[dict[Symbol, Poly], list[Fact]]]()
    for _ in range(_MAX_INSTANCES):
        count = len(entries)
        for general in state.branch.general:
            poly, indices = general.poly, sorted(x for x in general.variables if x.startswith("#"))
            others = [alone(x) for x in state.variables if x in state.branch.integers]
            options = [_places(poly, x, entries) if entries_in(poly) else others for x in indices]
            for choice in product(*options):
                place = dict(zip(indices, choice, strict=True))
                with suppress(*SETBACKS):
                    guards = [Fact(substitute(p, place), signs) for p, signs in general.guards]
                    if not all(state.branch.signs_of(p) & signs for p, signs in guards):
                        continue
                    new = entries_in(substitute(poly, place))
                    if guards and all(_is_before(entry, entries) for entry in new - entries):
                        entries |= new
                    if new <= entries and (place, guards) not in found:
                        found.append((place, guards))
        if len(entries) == count:
            break
    return sorted(found, key=lambda pair: sum(value.rational or 0 for value in pair[0].values()))


def _is_before(entry: Symbol, entries: set[Symbol]) -> bool:
    place, places = entry.arguments[1].rational, (other.arguments[1].rational for other in entries)
    return place is not None and any(other is not None and place < other for other in places)


def _with_instances(search: Search, state: State) -> State:
    entries, made = set(state.symbols("entry")), []
    for place, guards in _instances(state)[: _MAX_INSTANCES * 2]:
        with suppress(*SETBACKS):
            ready = _meeting(search, state, guards)
            if ready is state and place in made:
                continue
            at = {index[1:]: str(value) for index, value in place.items()}
            uses = (i for poly, _ in guards for i in facts_on_signs(ready, poly))
            state = ready.do({"rule": "instance", "at": at}, uses)
            made.append(place)
            state = state.retiring(
                i
                for i in range(ready.last + 1, state.last + 1)
                if not all(
                    entry in entries or (guards and _is_before(entry, entries))
                    for entry in entries_in(state.branch.facts[i].poly)
                )
            )
    return state


def by_ranges(search: Search, state: State) -> Proof:
    """Split on whether an entry is within the range of an assumption."""
    for _, guards in _instances(state):
        for poly, signs in guards:
            if not state.has_tried(by_ranges, poly) and not search.having(state, poly, signs):
                move = state.move(cases(poly, RELATION[signs], RELATION[ANY - signs]))
                proofs = map(search.reduced, state.marked(by_ranges, poly).inside(move))
                return Proof((*state.moves, move), tuple(proofs))
    raise Stuck


def entries_in(poly: Poly) -> set[Symbol]:
    return {symbol for symbol, _ in poly.all_powers() if symbol.kind == "entry"}


def _places(poly: Poly, index: Symbol, entries: set[Symbol]) -> list[Poly]:
    """The values of an index at which one of the expression's entries is among `entries`."""
    found = (
        wanted.arguments[1] - entry.arguments[1] + alone(index)
        for entry in sorted(entries_in(poly))
        for wanted in sorted(entries)
        if index in entry.variables and entry.arguments[0] == wanted.arguments[0]
    )
    return list(dict.fromkeys(found))


def by_empty_range(search: Search, state: State) -> Proof:
    """Set apart the case that a sum has no terms, if the facts allow it."""
    for low, high in dict.fromkeys(symbol.arguments[2:] for symbol in state.symbols("sum", "prod")):
        is_new = not state.has_tried(by_empty_range, high - low)
        if is_new and not search.having(state, high - low, NONNEGATIVE):
            move = state.move(cases(high - low, "<", ">="))
            proofs = map(search.reduced, state.marked(by_empty_range, high - low).inside(move))
            return Proof((*state.moves, move), tuple(proofs))
    raise Stuck


def by_last_terms(search: Search, state: State) -> Proof:
    """Take out of a sum its last term, if the facts have all the entries of that."""
    entries = set(state.symbols("entry"))
    for symbol in state.symbols("sum"):
        if set() < entries_in(term_at(symbol, symbol.arguments[-1])) <= entries:
            shorter = state.marked(by_last_terms).within(Scope.ABSTRACTION)
            return search.fork(shorter, {"rule": "unfold", "symbol": str(symbol)})
    raise Stuck


def by_next_entries(search: Search, state: State) -> Proof:
    """Follow a recurrence one step on: from 0 <= x[2] <= x[1] - x[1]^2 follows x[1] <= 1."""
    if not recurrence_order(state):
        raise Stuck
    for name, place in (entry.arguments for entry in state.symbols("entry")):
        following = applied("entry", name, place + 1)
        state = state.do(combination([Summand(square=following)], following**2))
    return by_abstraction(search, state)


def by_parameters(search: Search, state: State) -> Proof:
    """Replace a real parameter of the goal by the sum that an assumption equates it with."""
    wanted = (
        state.negated_goal.poly.variables - state.branch.integers
        if state.negated_goal
        else frozenset()
    )
    general = {x for fact in state.branch.general for x in fact.variables}
    for index, x, slope in rewriting.solvable(state):
        is_sum = index != state.goal and sums_in([state.live[index].poly])
        if is_sum and x in wanted - general and slope.rational is not None:
            return search.reduced(rewriting.substituted(state, index, x))
    raise Stuck


def recurrence_order(state: State) -> int:
    """The greatest distance between two entries of one assumption."""
    gaps = (
        (a.arguments[1] - b.arguments[1]).rational
        for general in state.branch.general
        for a, b in permutations(entries_in(general.poly), 2)
    )
    return int(max(filter(None, gaps), default=0))
