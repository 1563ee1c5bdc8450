"""A proof under construction. The checker's own rules make every move."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from itertools import chain, count
from typing import Any, NamedTuple

from threshcap.models.evidence import Step
from threshcap.proofs.checker.fields import Invalid, Unreadable
from threshcap.proofs.checker.inequality.algebra import ONE, Poly, Symbol
from threshcap.proofs.checker.inequality.branch import Branch, folds_in
from threshcap.proofs.checker.inequality.facts import NONZERO, POSITIVE, SIGNS, Fact, Signs
from threshcap.proofs.checker.inequality.rules import apply

__all__ = [
    "RELATION",
    "SETBACKS",
    "Move",
    "Proof",
    "Scope",
    "State",
    "Stuck",
    "Summand",
    "combination",
    "sums_in",
]

RELATION = {signs: relation for relation, signs in SIGNS.items()}


class Stuck(Exception):
    """A tactic found no proof."""


# The checker may refuse a move that floats proposed.
SETBACKS = (Stuck, Invalid, Unreadable)


def sums_in(polys: Iterable[Poly]) -> list[Symbol]:
    return folds_in(polys, ("sum",))


class Summand(NamedTuple):
    """times * square^2 * the product of some facts."""

    facts: tuple[int, ...] = ()
    times: Poly = ONE
    square: Poly = ONE


def combination(
    terms: Sequence[Summand], gives: Poly | None = None, over: Sequence[int] = ()
) -> Step:
    entries = [
        {key: str(poly) for key, poly in (("times", t.times), ("square", t.square)) if poly != ONE}
        | ({"facts": list(t.facts)} if t.facts else {})
        for t in terms
    ]
    step: dict[str, Any] = {"rule": "combine", "terms": entries}
    return step | ({"gives": str(gives)} if gives else {}) | ({"over": list(over)} if over else {})


class Move(NamedTuple):
    """A step, with the state before it and the branches after it.

    The `lemmas` close all the branches but the last, in which the proof goes on. `uses` numbers
    the facts that the step needs without naming them.
    """

    step: Step
    before: "State"
    after: Sequence[Branch]
    lemmas: tuple["Proof", ...] = ()
    uses: tuple[int, ...] = ()


class Proof(NamedTuple):
    """Moves, and a proof for each case that the last one leaves."""

    moves: tuple[Move, ...]
    cases: tuple["Proof", ...] = ()

    def all_moves(self) -> Iterator[Move]:
        """In the order of the certificate."""
        for move in self.moves:
            yield move
            for lemma in move.lemmas:
                yield from lemma.all_moves()
        for case in self.cases:
            yield from case.all_moves()

    def steps(self) -> list[Step]:
        return [move.step for move in self.all_moves()]


class Mark(NamedTuple):
    """Says that a tactic has been used: on some expressions, or else on the branch as a whole."""

    tactic: Callable[..., object]
    subject: tuple[object, ...]


class Scope(Enum):
    """Which of the tactics for sums, sequences and factorials a subgoal may use."""

    EVERYTHING = auto()
    ABSTRACTION = auto()  # For one term of a sum, or the step of an induction.
    STIRLING = auto()  # Binomial coefficients have been written as factorials for that formula.


@dataclass(frozen=True)
class State:
    """A branch, with what the search knows about it.

    `goal` numbers the fact that denies the claim. `retired` facts have been replaced by simpler
    ones, `solved` lists the variables eliminated, and `tried` keeps a tactic from repeating.
    The claim, as written, has the squares of `squares` in it. A lemma gets only the quick tactics.
    `guesses` counts the moves so far that may have lost something, and `names` says what each new
    variable stands for.
    """

    branch: Branch
    goal: int | None
    retired: frozenset[int] = frozenset()
    solved: tuple[tuple[Symbol, Poly], ...] = ()
    tried: frozenset[Mark] = frozenset()
    scope: Scope = Scope.EVERYTHING
    squares: tuple[Poly, ...] = ()
    is_lemma: bool = False
    guesses: int = 0
    names: tuple[tuple[Symbol, str], ...] = ()
    moves: tuple[Move, ...] = ()

    @cached_property
    def live(self) -> dict[int, Fact]:
        """The facts worth using, by number: not retired, not repeated and not constant."""
        first = {} if self.goal is None else {self.branch.facts[self.goal]: self.goal}
        for index, fact in enumerate(self.branch.facts):
            is_settled = fact.signs == POSITIVE and folds_in([fact.poly], ("convergence",))
            if index not in self.retired and not is_settled:
                first.setdefault(fact, index)
        return {i: fact for fact, i in first.items() if fact.poly.rational is None}

    @cached_property
    def variables(self) -> list[Symbol]:
        return sorted({x for poly, _ in self.live.values() for x in poly.variables})

    @property
    def last(self) -> int:
        return len(self.branch.facts) - 1

    def find(self, poly: Poly, signs: Signs) -> int | None:
        """The number of a fact that gives this very expression one of these signs."""
        facts = enumerate(self.branch.facts)
        return next((i for i, fact in facts if fact.signs <= signs and fact.poly == poly), None)

    def move(self, step: Step) -> Move:
        return Move(step, replace(self, moves=()), apply(self.branch, step))

    def after(self, move: Move, *lemmas: Proof) -> "State":
        """Go on in the last branch of a move, given a proof for each of the others."""
        move = move._replace(lemmas=lemmas)
        return replace(self, branch=move.after[-1], moves=(*self.moves, move))

    def do(self, step: Step, uses: Iterable[int] = ()) -> "State":
        return self.after(self.move(step)._replace(uses=tuple(uses)))

    def inside(self, move: Move) -> list["State"]:
        return [replace(self, branch=branch, moves=()) for branch in move.after]

    def close(self, step: Step) -> Proof:
        return Proof((*self.moves, self.move(step)))

    def superseding(self, index: int) -> "State":
        """Retire a fact in favour of the newest, which also takes over as the goal."""
        goal = self.last if index == self.goal else self.goal
        same = {
            i for i, fact in enumerate(self.branch.facts[:-1]) if fact == self.branch.facts[index]
        }
        return replace(self, goal=goal, retired=self.retired | same)

    def aiming_at(self, index: int) -> "State":
        """Make another fact the goal, and retire the present one."""
        return replace(self.retiring([] if self.goal is None else [self.goal]), goal=index)

    def retiring(self, indices: Iterable[int]) -> "State":
        """Stop using these facts, and any earlier copies of them."""
        facts = self.branch.facts
        same = {i for index in indices for i in range(index + 1) if facts[i] == facts[index]}
        goal = None if self.goal in same else self.goal
        return replace(self, goal=goal, retired=self.retired | same)

    @property
    def negated_goal(self) -> Fact | None:
        """The fact that denies the goal, if it is live."""
        return None if self.goal is None else self.live.get(self.goal)

    def negated_inequality(self) -> tuple[int, Poly]:
        """The index and the p of a negated goal p > 0 or p >= 0. Raises `Stuck` for any other."""
        negated = self.negated_goal
        if self.goal is None or not negated or negated.signs & NONZERO != POSITIVE:
            raise Stuck
        return self.goal, negated.poly

    def about(self, x: Symbol) -> list[int]:
        return [index for index, fact in self.live.items() if x in fact.poly.variables]

    def symbols(self, *kinds: str) -> list[Symbol]:
        """Those of these kinds that have variables and occur in live facts, innermost first."""
        found = (s for poly, _ in self.live.values() for s, _ in poly.all_powers())
        return list(dict.fromkeys(s for s in found if s.kind in kinds and s.variables))

    def new_variable(self, *wishes: str) -> Symbol:
        """The first of these names that has not been used, or else one with a number."""
        used = self.branch.variables | {x for x, _ in self.solved + self.names}
        used |= {Symbol(x.removesuffix("[]")) for x in used}
        numbered = (f"{wishes[0]}{number}" for number in count(1))
        return Symbol(next(name for name in chain(wishes, numbered) if name not in used))

    def defining(self, x: Symbol, value: Poly) -> "State":
        """Add the equation x - value = 0 for a new variable x."""
        state = self.do({"rule": "define", "variable": str(x), "as": str(value)})
        return replace(state, names=(*self.names, (x, f"= {value}")))

    def marked(self, tactic: Callable[..., object], *subject: object) -> "State":
        return replace(self, tried=self.tried | {Mark(tactic, subject)})

    def has_tried(self, tactic: Callable[..., object], *subject: object) -> bool:
        return Mark(tactic, subject) in self.tried

    def within(self, scope: Scope) -> "State":
        return replace(self, scope=scope)
