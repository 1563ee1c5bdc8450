"""Induction over sequences: finding invariants, and sequences that refute a claim."""

import random
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, islice, permutations

from threshcap.models.base.deadline import Deadline
from threshcap.proofs.checker.inequality.algebra import Poly, Symbol, alone
from threshcap.proofs.checker.inequality.branch import Branch
from threshcap.proofs.checker.inequality.claim import Claim, comparisons
from threshcap.proofs.checker.inequality.expansion import Reader
from threshcap.proofs.checker.inequality.facts import Fact
from threshcap.proofs.checker.inequality.functions import substitute
from threshcap.proofs.checker.inequality.obligations import Context, assumed, formulas, stage
from threshcap.proofs.checker.inequality.syntax import Tree
from threshcap.proofs.prover.base.exact import ball_sign, evaluate
from threshcap.proofs.prover.base.search import Values
from threshcap.proofs.prover.base.state import SETBACKS, State
from threshcap.proofs.prover.sampling import PointSearch
from threshcap.proofs.prover.strategy import Refuter

__all__ = ["Sequences", "term_symbol"]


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
