"""Claims about sequences of any length: easy invariants, and sequences that might refute them."""

import random
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import permutations
from typing import Any

from threshcap.proofs.checker.reals.algebra import Poly, Symbol, alone, constant
from threshcap.proofs.checker.reals.branches import Branch
from threshcap.proofs.checker.reals.claims import Claim, assumed, comparisons
from threshcap.proofs.checker.reals.facts import Fact
from threshcap.proofs.checker.reals.meaning import Reader, real_number, substitute
from threshcap.proofs.prover.effort import SETBACKS, Effort
from threshcap.proofs.prover.points import Values
from threshcap.proofs.prover.state import State
from threshcap.proofs.prover.tactics import Refuter

__all__ = ["long_sequences", "simple_invariants", "unrolled"]


def unrolled(claim: Claim, length: int) -> list[State]:
    """For one length: the assumptions alone, then with each way in which the claim could fail."""
    each, facts = assumed(claim.on_each)[0], list[Fact]()
    totals: dict[str, Poly] = {}
    conditions = []
    for k in range(length):
        row = {name: alone(Symbol(f"{name}_{k}_")) for name in claim.terms}
        renaming = {Symbol(name): value for name, value in row.items()}
        facts += [Fact(substitute(poly, renaming), signs) for poly, signs in each]
        reader = Reader(row | totals)
        totals = {n: reader.value(tree) for n, tree in (claim.step if k else claim.start).items()}
        conditions += reader.conditions
    reader = Reader(totals)
    facts += map(reader.fact, claim.on_totals)
    results = list(map(reader.fact, claim.conclusions))
    failures = [own.fact for own in conditions + reader.conditions] + results
    whole = {f"{name}_{k}_" for name in claim.integers for k in range(length)} | claim.integers
    states = [State(Branch(tuple(facts), frozenset(whole)), None)]
    return states + [
        State(Branch((*facts, own.negated()), frozenset(whole)), len(facts)) for own in failures
    ]


def long_sequences(
    claim: Claim, example: dict[str, Any] | None, level: int
) -> Iterator[tuple[Values, int]]:
    """Constant sequences, and random ones of small numbers."""
    chooser = random.Random(level)
    fixed = {Symbol(n): real_number(example[n]) for n in claim.parameters} if example else {}
    firsts = [real_number(example[name][0]) for name in claim.terms] if example else []
    pool = firsts + [constant(Fraction(text)) for text in ("1", "2", "1/2", "0", "-1", "10")]
    for length in ((5, 8, 13), (20, 50), (300, 2000))[level]:
        for choices in [*([value] for value in pool), pool[:2], pool[:4], pool]:
            terms = (Symbol(f"{name}_{k}_") for name in claim.terms for k in range(length))
            yield fixed | {term: chooser.choice(choices) for term in terms}, length


@lru_cache(maxsize=1)
def simple_invariants(claim: Claim, effort: Effort) -> list[str]:
    """Signs of accumulators, and comparisons between them, that together are inductive."""
    names = list(claim.start)
    kept = [
        f"{name} {bound}" for name in names for bound in (">= 0", "> 0", ">= 1", "<= 1", "<= 0")
    ]
    kept += [
        f"{a} <= {b}" for a, b in permutations([*names, *claim.parameters], 2) if {a, b} & {*names}
    ]

    def holds(text: str, given: list[str], updates: Any) -> bool:
        with suppress(*SETBACKS):
            goals = claim.stage(
                "", claim.on_each + comparisons(given), updates, comparisons([text])
            )
            states = (State(goal.branch, len(goal.branch.facts) - 1) for goal in goals)
            return all(Refuter(effort, None).attempt(own.marked("lemma"), 0) for own in states)
        return False

    kept = [text for text in kept if holds(text, [], claim.start)]
    while len(survivors := [text for text in kept if holds(text, kept, claim.step)]) < len(kept):
        kept = survivors
    for text in reversed(survivors):
        if holds(text, others := [own for own in kept if own != text], {}):
            kept = others
    return kept
