"""A proof under construction. The checker's own rules make every move."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from threshcap.models.evidence import Step
from threshcap.proofs.checker.inequality.algebra import ONE, Poly, Symbol
from threshcap.proofs.checker.inequality.facts import SIGNS, Fact, Signs
from threshcap.proofs.checker.inequality.rules import Branch

__all__ = ["RELATION", "Move", "Proof", "State", "Term", "combination"]

RELATION = {signs: relation for relation, signs in SIGNS.items()}


class Term(NamedTuple):
    """times * square^2 * the product of some facts."""

    facts: tuple[int, ...] = ()
    times: Poly = ONE
    square: Poly = ONE


def combination(terms: Sequence[Term], gives: Poly | None = None, over: Sequence[int] = ()) -> Step:
    entries = [
        {key: str(own) for key, own in (("times", t.times), ("square", t.square)) if own != ONE}
        | ({"facts": list(t.facts)} if t.facts else {})
        for t in terms
    ]
    step: dict[str, Any] = {"rule": "combine", "terms": entries}
    return step | ({"gives": str(gives)} if gives else {}) | ({"over": list(over)} if over else {})


class Move(NamedTuple):
    """A step, with the state before it and the branches after it.

    A `lemma` closes the first of two branches, and the proof goes on in the second.
    """

    step: Step
    before: "State"
    after: Sequence[Branch]
    lemma: "Proof | None" = None


class Proof(NamedTuple):
    """Moves, and a proof for each case that the last one leaves."""

    moves: tuple[Move, ...]
    cases: tuple["Proof", ...] = ()

    def steps(self) -> list[Step]:
        steps = []
        for move in self.moves:
            steps += [move.step, *(move.lemma.steps() if move.lemma else [])]
        return steps + [step for case in self.cases for step in case.steps()]


@dataclass(frozen=True)
class State:
    """A branch, with what the search knows about it.

    `goal` numbers the fact that denies the claim. `retired` facts have been replaced by simpler
    ones, `solved` lists the variables eliminated, and `tried` keeps a tactic from repeating.
    The claim, as written, has the squares of `squares` in it. A lemma gets only the quick tactics.
    """

    branch: Branch
    goal: int | None
    retired: frozenset[int] = frozenset()
    solved: tuple[tuple[Symbol, Poly], ...] = ()
    tried: frozenset[object] = frozenset()
    squares: tuple[Poly, ...] = ()
    is_lemma: bool = False
    moves: tuple[Move, ...] = ()

    @cached_property
    def live(self) -> dict[int, Fact]:
        """The facts worth using, by number: not retired, not repeated and not constant."""
        first = {} if self.goal is None else {self.branch.facts[self.goal]: self.goal}
        for index, own in enumerate(self.branch.facts):
            if index not in self.retired:
                first.setdefault(own, index)
        return {i: own for own, i in first.items() if own.poly.rational is None}

    @cached_property
    def variables(self) -> list[Symbol]:
        return sorted({x for poly, _ in self.live.values() for x in poly.variables})

    @property
    def last(self) -> int:
        return len(self.branch.facts) - 1

    def find(self, poly: Poly, signs: Signs) -> int | None:
        """The number of a fact that gives this very expression one of these signs."""
        facts = enumerate(self.branch.facts)
        return next((i for i, own in facts if own.signs <= signs and own.poly == poly), None)

    def move(self, step: Step) -> Move:
        return Move(step, replace(self, moves=()), self.branch.apply(step))

    def after(self, move: Move) -> "State":
        return replace(self, branch=move.after[-1], moves=(*self.moves, move))

    def do(self, step: Step) -> "State":
        return self.after(self.move(step))

    def inside(self, move: Move) -> list["State"]:
        return [replace(self, branch=branch, moves=()) for branch in move.after]

    def close(self, step: Step) -> Proof:
        return Proof((*self.moves, self.move(step)))

    def superseding(self, index: int) -> "State":
        """Retire a fact in favour of the newest, which also takes over as the goal."""
        goal = self.last if index == self.goal else self.goal
        same = {
            i for i, own in enumerate(self.branch.facts[:-1]) if own == self.branch.facts[index]
        }
        return replace(self, goal=goal, retired=self.retired | same)

    def marked(self, mark: object) -> "State":
        return replace(self, tried=self.tried | {mark})
