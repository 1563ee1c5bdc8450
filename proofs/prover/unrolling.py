"""Unrolling: a claim about sums and sequences, at fixed integers, is a claim about a few reals.

That gives examples and counterexamples, and for an `Induction` it sifts the possible invariants.
"""

import random
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, islice, permutations, product
from math import inf
from typing import NamedTuple

from threshcap.models.base.deadline import Deadline
from threshcap.proofs.checker.heartbeat import beat
from threshcap.proofs.checker.inequality.algebra import (
    ONE,
    Poly,
    Symbol,
    Undefined,
    alone,
    constant,
)
from threshcap.proofs.checker.inequality.branch import Branch
from threshcap.proofs.checker.inequality.claim import Claim, comparisons
from threshcap.proofs.checker.inequality.expansion import Reader, entry_of
from threshcap.proofs.checker.inequality.facts import Fact, sign
from threshcap.proofs.checker.inequality.functions import substitute
from threshcap.proofs.checker.inequality.obligations import Context, assumed, formulas, stage
from threshcap.proofs.checker.inequality.sequences import has_series, integer_places, sides_of
from threshcap.proofs.checker.inequality.syntax import Comparison, Tree
from threshcap.proofs.prover.base.exact import ball_sign, evaluate
from threshcap.proofs.prover.base.search import Values
from threshcap.proofs.prover.base.state import SETBACKS, State, Stuck
from threshcap.proofs.prover.sampling import PointSearch
from threshcap.proofs.prover.strategy import Refuter

__all__ = ["Sequences", "term_symbol", "unrollings"]

# The values that an integer takes at each level, and how many assignments are tried.
_VALUES = (
    (1, 2, 3, 0, 4, -1, 8),
    (1, 2, 3, 0, 4, 5, 6, 7, -1, -2, 10, 12, 16, 25, 50, 100),
    (1, 2, 3, 9, 11, 13, 20, 32, 64, 200, 500, 1000, 3000),
)
_ASSIGNMENTS = (8, 60, 100)
_MAX_DISTINCT_ENTRIES = 6
_MAX_ENTRIES = 300


class Unrolled(NamedTuple):
    """The branches of a claim at fixed integers: the allowed points, and each way to fail."""

    fixed: Values
    entries: dict[str, Symbol]
    allowed: State
    failing: list[State]

    def point(self, values: Values) -> Values:
        """Add the integers and the entries to the values of the unrolled variables."""
        return (
            values
            | self.fixed
            | {Symbol(key): values.get(x, ONE) for key, x in self.entries.items()}
        )


def unrollings(claim: Claim, level: int) -> Iterator[Unrolled]:
    """The claim at assignments of its integers that the assumptions allow, small ones first."""
    places = [part for tree in claim.trees for part in integer_places(tree)]
    places += sides_of(guard for part in claim.general for guard in part.guards)
    names = sorted({name for part in places for name in part.names()} & {*claim.parameters})
    values = [*_VALUES[level], *_near_constants(claim)]
    ranks = islice(product(range(len(values)), repeat=len(names)), 20_000)
    choices = (
        dict(zip(names, (constant(values[r]) for r in ranking), strict=True))
        for ranking in sorted(ranks, key=sum)
    )
    count = 0
    for fixed, case in ((choice, case) for choice in choices for case in claim.cases):
        with suppress(*SETBACKS):
            if all(
                _holds(part, fixed)
                for part in case
                if part.names() <= fixed.keys() and "[" not in str(part) and not has_series([part])
            ):
                count += 1
                if count > _ASSIGNMENTS[level] * len(claim.cases):
                    return
                yield _unrolled(claim, case, fixed)


def _near_constants(claim: Claim) -> list[int]:
    """Integers at and just above the numbers in the assumptions, such as 100 in n >= 100."""
    sides = (side for part in claim.on_each for side in (part.left, part.right))
    numbers = {int(side.text) for side in sides if side.text.isdecimal() and len(side.text) < 6}
    return sorted({n + step for n in numbers if n > 3 for step in (0, 1, 2)})[:9]


def _holds(comparison: Comparison, values: dict[str, Poly]) -> bool:
    beat()
    poly, signs = Reader(values).fact(comparison)
    return sign(poly) in signs


def _unrolled(claim: Claim, case: tuple[Comparison, ...], fixed: dict[str, Poly]) -> Unrolled:
    finite = [part for part in (*case, *claim.general) if not has_series([part])]
    bounds = sides_of(guard for part in finite for guard in part.guards)
    ends = (Reader(fixed).value(bound).rational for bound in bounds)
    used = {int(end) for end in ends if end is not None}
    if used and any(part.guards[1:] for part in finite):  # A bounded range is met entry by entry.
        used.add(max(used) + claim.reach)

    def note(name: str, index: Poly) -> Poly:
        if index.rational is not None:
            used.add(int(index.rational))
        return alone(Symbol(f"{name}__"))

    for comparison in [*claim.wanted, *case] if claim.sequences else ():
        with suppress(Undefined):
            Reader(fixed, entry=note).fact(comparison)
    low, high = min(used, default=1), max(used, default=1)
    if high - low > _MAX_ENTRIES:
        raise Stuck

    def variable(name: str, place: int) -> Symbol:
        """A long sequence has one entry of its own, and all the others alike."""
        offset = min(max(place, low), high) - low
        return Symbol(f"{name}__{offset if high - low < _MAX_DISTINCT_ENTRIES else min(offset, 1)}")

    def entry(name: str, index: Poly) -> Poly:
        return alone(variable(name, int(index.rational or 0)))

    facts = list[Fact]()
    span = range(low - claim.reach, min(high, low + _MAX_DISTINCT_ENTRIES) + claim.reach + 1)
    is_long = high - low >= _MAX_DISTINCT_ENTRIES
    for part in finite:
        indices = sorted(part.names() & claim.indices)
        for places in product(span, repeat=len(indices)):
            values = fixed | dict(zip(indices, map(constant, places), strict=True))
            guards = Reader(values).guards(part)
            if not all(poly.variables or sign(poly) in signs for poly, signs in guards):
                continue
            if guards and _last_entry(part, values) > (low + 1 if is_long else high):
                continue  # A rule will give those entries.
            reader = Reader(values, entry=entry)
            result = reader.fact(part._replace(guards=()))
            facts += [*(condition.fact for condition in reader.conditions), result]
    allowed = Branch(tuple(dict.fromkeys(facts)), claim.integers)
    entries = {
        f"{name}[{i}]": variable(name, i) for name in claim.sequences for i in range(low, high + 1)
    }
    unrolled = Unrolled({Symbol(n): v for n, v in fixed.items()}, entries, State(allowed, None), [])
    if has_series(claim.wanted):
        return unrolled._replace(failing=[unrolled.allowed])
    reader = Reader(fixed, entry=entry)
    try:
        results = {part: reader.fact(part) for part in claim.wanted}
    except Undefined:  # Then any allowed point shows it.
        return unrolled._replace(failing=[unrolled.allowed])
    failures = [[condition.fact.negated()] for condition in reader.conditions[:4]]
    for formula in claim.conclusions:
        failures += [
            [results[part].negated() for part in picks] for picks in product(*formula.alternatives)
        ]
    branches = (allowed.adding(*negations) for negations in failures)
    failing = [State(branch, len(branch.facts) - 1) for branch in branches]
    if is_long and any(part.guards for part in finite):  # A rule may lead to a failure.
        failing.append(unrolled.allowed)
    return unrolled._replace(failing=failing)


def _last_entry(comparison: Comparison, values: dict[str, Poly]) -> float:
    places = [-inf]

    def note(name: str, index: Poly) -> Poly:
        places.append(float(index.rational or 0))
        return entry_of(name, index)

    Reader(values, entry=note).fact(comparison._replace(guards=()))
    return max(places)


def term_symbol(name: str, place: int) -> Symbol:
    return Symbol(f"{name}__{place}")


class Sequences:
    def __init__(self, claim: Claim, deadline: Deadline) -> None:
        self._claim, self._deadline = claim, deadline
        self._invariants: dict[bool, list[str]] = {}

    def _row(self, place: int) -> dict[str, Poly]:
        return {name: alone(term_symbol(name, place)) for name in self._claim.terms}

    def _allowed(self, length: int) -> Branch:
        each, facts = assumed(Context(self._claim.on_each))[0], list[Fact]()
        for place in range(length):
            renaming = {Symbol(name): value for name, value in self._row(place).items()}
            facts += [Fact(substitute(poly, renaming), signs) for poly, signs, _ in each]
        whole = {term_symbol(name, k) for name in self._claim.integers for k in range(length)}
        return Branch(tuple(facts), self._claim.integers | whole)

    def unrolled(self, length: int) -> list[State]:
        """The claim at one length: a state of the assumptions, then one for each way to fail."""
        claim, totals, conditions = self._claim, dict[str, Poly](), []
        for place in range(length):
            reader = Reader(self._row(place) | totals)
            trees = claim.step if place else claim.start
            totals = {name: reader.value(tree) for name, tree in trees.items()}
            conditions += reader.conditions
        reader, allowed = Reader(totals), self._allowed(length)
        facts = (*allowed.facts, *map(reader.fact, claim.on_totals))
        results = list(map(reader.fact, claim.wanted))
        failures = [condition.fact.negated() for condition in conditions + reader.conditions]
        failures += [result.negated() for result in results]
        failing = (
            State(replace(allowed, facts=(*facts, failure)), len(facts)) for failure in failures
        )
        return [State(replace(allowed, facts=facts), None), *failing]

    def samples(self, length: int, count: int) -> Iterator[Values]:
        """Allowed sequences with a few kinds of term: all alike, all but one, or mixed."""
        claim, chooser = self._claim, random.Random(length)
        names = [*map(Symbol, claim.parameters)]
        names += [term_symbol(name, k) for name in claim.terms for k in range(3)]
        points = PointSearch(State(self._allowed(3), None), self._deadline, names).samples(1)
        for number, point in enumerate(islice(points, count)):
            mixed = [chooser.randrange(3) for _ in range(length)]
            kinds = ([0] * length, [1] + [0] * (length - 1), mixed, mixed)[number % 4]
            yield point | {
                term_symbol(name, place): point[term_symbol(name, kind)]
                for name in claim.terms
                for place, kind in enumerate(kinds)
            }

    def simple_invariants(self, with_products: bool) -> list[str]:
        """Signs of accumulators, and comparisons between them, that together are inductive."""
        if with_products not in self._invariants:
            claim, kept = self._claim, self._plausible(self._candidates(with_products))
            kept = [text for text in kept if self._follows(text, [], claim.start)]
            while kept != (
                left := [
                    candidate for candidate in kept if self._follows(candidate, kept, claim.step)
                ]
            ):
                kept = left
            for text in reversed(left):
                if self._follows(
                    text, others := [candidate for candidate in kept if candidate != text], {}
                ):
                    kept = others
            self._invariants[with_products] = kept
        return self._invariants[with_products]

    def _candidates(self, with_products: bool) -> list[str]:
        totals = list(self._claim.start)
        names = totals + self._claim.parameters
        bounds = (">= 0", "> 0", ">= 1", "<= 1", "<= 0")
        texts = [f"{name} {bound}" for name in totals for bound in bounds]
        texts += [f"{a} <= {b}" for a, b in permutations(names, 2) if a in totals or b in totals]
        for size in (2, 3) if with_products else ():
            products = list(combinations(names, size))
            texts += [
                f"{a} <= {'*'.join(factors)}"
                for a in totals
                for factors in products
                if a not in factors
            ]
        return texts

    def _plausible(self, texts: list[str]) -> list[str]:
        """The candidates that hold on sample sequences. A product must also be tight on one."""
        facts = {text: Reader().fact(comparisons([text])[0]) for text in texts}
        loose = {text for text in texts if "*" in text}
        for point in self.samples(4, 40):
            values = {name: point[Symbol(name)] for name in self._claim.parameters}
            with suppress(*SETBACKS):
                for place in range(4):
                    row = {name: point[term_symbol(name, place)] for name in self._claim.terms}
                    reader, trees = (
                        Reader(values | row),
                        self._claim.step if place else self._claim.start,
                    )
                    values = values | {name: reader.value(tree) for name, tree in trees.items()}
                    balls = {Symbol(name): evaluate(value, {}) for name, value in values.items()}
                    signs = {
                        text: ball_sign(evaluate(fact.poly, balls)) for text, fact in facts.items()
                    }
                    facts = {
                        text: fact for text, fact in facts.items() if signs[text] in fact.signs
                    }
                    loose &= {
                        text for text in facts if signs[text] or len(set(values.values())) < 4
                    }
        return [text for text in facts if text not in loose]

    def _follows(self, text: str, given: list[str], updates: Mapping[str, Tree]) -> bool:
        claim = self._claim
        with suppress(*SETBACKS):
            goals = stage(
                claim,
                "",
                Context(claim.on_each + comparisons(given)),
                updates,
                formulas(comparisons([text])),
            )
            states = (
                State(goal.branch, len(goal.branch.facts) - 1, is_lemma=True) for goal in goals
            )
            return all(Refuter(self._deadline).attempt(state, 0) for state in states)
        return False
