"""What every tactic can ask of the search: to split into cases, and to prove a small lemma."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from threshcap.models.base.deadline import Deadline
from threshcap.models.evidence import Step
from threshcap.proofs.checker.inequality.algebra import Poly, Symbol, base_of, denominator
from threshcap.proofs.checker.inequality.branch import without_constant
from threshcap.proofs.checker.inequality.facts import (
    ANY,
    NONZERO,
    POSITIVE,
    Signs,
    domain,
    evident_signs,
)
from threshcap.proofs.checker.inequality.functions import DISCRETE
from threshcap.proofs.prover.base.state import (
    RELATION,
    SETBACKS,
    Proof,
    State,
    Stuck,
    Summand,
    combination,
)

__all__ = [
    "NO_MORE_GUESSES",
    "Offer",
    "Search",
    "Values",
    "cases",
    "facts_on_signs",
    "has_functions",
]

Values = dict[Symbol, Poly]
Offer = Callable[[Values], None]

NO_MORE_GUESSES = 100

_MAX_DEPTH = 24
# How many subgoals an attempt may open, at each level.
_REDUCTIONS = (120, 400, 2000)


def cases(poly: Poly, *relations: str) -> Step:
    return {"rule": "cases", "on": str(poly), "relations": list(relations)}


def has_functions(poly: Poly) -> bool:
    return any(s.kind in ("exp", "log") and s.variables for s, _ in poly.powers)


def facts_on_signs(state: State, poly: Poly) -> list[int]:
    """The facts from which `Branch.signs_of` may have drawn the sign of an expression."""
    parts = (poly, -poly, *(base_of(symbol) for symbol, _ in poly.all_powers()))
    shapes = {without_constant(part)[0] for part in parts}
    facts = enumerate(state.branch.facts)
    return [index for index, fact in facts if without_constant(fact.poly)[0] in shapes]


class Search(ABC):
    """A depth-first search for the refutation of a branch.

    `offer` is given each point that seems to be in the branch, and may raise to end the search.
    """

    def __init__(self, deadline: Deadline, offer: Offer | None = None) -> None:
        self.deadline, self.offer = deadline, offer
        self.level = self.depth = 0
        self.unproved: list[State] = []  # Subgoals that seem true, and that no tactic closed.
        self._proofs: dict[State, Proof] = {}
        self._failures: set[tuple[State, int]] = set()
        self._reductions_left = _REDUCTIONS[0]
        self._helper = self
        if offer is not None:
            self._helper = type(self)(deadline)
            self._helper.unproved = self.unproved

    @abstractmethod
    def refute(self, state: State) -> Proof:
        """Prove that no point meets the facts, or raise `Stuck`."""

    def attempt(self, state: State, level: int) -> Proof | None:
        """Refute a state at a level of effort, or return None."""
        self.level, self._helper._reductions_left = level, _REDUCTIONS[level]
        with suppress(*SETBACKS):
            return self.case(state)
        return None

    def case(self, state: State) -> Proof:
        """Refute a state, and remember the proof for when the search returns at a higher level."""
        if state not in self._proofs:
            if self.depth > _MAX_DEPTH:
                raise Stuck
            self.depth += 1
            try:
                self._proofs[state] = self.refute(state)
            finally:
                self.depth -= 1
        return self._proofs[state]

    def reduced(self, state: State, level: int | None = None) -> Proof:
        """Refute a subgoal, or raise `Stuck`. Its points refute nothing, so none is offered."""
        helper, subgoal = self._helper, replace(state, moves=())
        level = self.level if level is None else level
        if (subgoal, level) in helper._failures or helper._reductions_left <= 0:
            raise Stuck
        helper._reductions_left -= state.guesses < NO_MORE_GUESSES
        outer, helper.level = helper.level, level
        try:
            proof = helper.case(subgoal)
        except SETBACKS:
            if helper._reductions_left > 0:
                helper._failures.add((subgoal, level))
            raise
        finally:
            helper.level = outer
        return proof._replace(moves=state.moves + proof.moves)

    def fork(self, state: State, step: Step, superseding: int | None = None) -> Proof:
        """Apply a step that splits into cases, and refute each.

        Later cases are searched even if an earlier one is stuck: they may hold a counterexample.
        """
        move, proofs = state.move(step), []
        for case in state.inside(move):
            with suppress(*SETBACKS):
                inner = case if superseding is None else case.superseding(superseding)
                proofs.append(self.case(inner))
                continue
            if self.offer is None:
                break
        if len(proofs) < len(move.after):
            raise Stuck
        return Proof((*state.moves, move), tuple(proofs))

    def having(self, state: State, poly: Poly, signs: Signs) -> tuple[State, int] | None:
        """Add the fact that an expression has these signs, if a quick proof is found.

        Returns the new state and the number of the fact. The proof uses neither the goal nor facts
        with denominators, exp or log.
        """
        if (index := state.find(poly, signs)) is not None:
            return state, index
        if evident_signs(poly) <= signs:
            return state.do(combination([Summand((), poly)], poly)), state.last + 1
        if state.branch.signs_of(poly) <= signs:
            return state.do(
                cases(poly, RELATION[signs]), facts_on_signs(state, poly)
            ), state.last + 1
        if state.is_lemma or not state.branch.signs_of(poly) & signs:
            return None
        move = state.move(cases(poly, RELATION[ANY - signs], RELATION[signs]))
        inner = state.inside(move)[0]
        unfit = {
            index
            for index, (fact_poly, _) in enumerate(state.branch.facts)
            if index == state.goal
            or denominator(fact_poly)
            or has_functions(fact_poly)
            or any(symbol.kind in DISCRETE for symbol, _ in fact_poly.all_powers())
        }
        inner = replace(inner, goal=inner.last, retired=inner.retired | unfit, is_lemma=True)
        lemma = type(self)(self.deadline).attempt(inner, 0)
        return lemma and (state.after(move, lemma), state.last + 1)

    def showing(self, state: State, poly: Poly, signs: Signs) -> tuple[State, int] | None:
        """Like `having`, but with every fact except the goal, and more tactics."""
        if (index := state.find(poly, signs)) is not None:
            return state, index
        possible = state.branch.signs_of(poly)
        if possible <= signs or not possible & signs or state.is_lemma:
            return self.having(state, poly, signs)
        move = state.move(cases(poly, RELATION[ANY - signs], RELATION[signs]))
        inner = replace(state.inside(move)[0].aiming_at(state.last + 1), guesses=NO_MORE_GUESSES)
        count = len(self.unproved)
        try:
            return state.after(move, self.reduced(inner, 0)), state.last + 1
        except SETBACKS:
            del self.unproved[count:]
            return None

    def signed(self, state: State, poly: Poly) -> tuple[State, int, int] | None:
        """Add the fact that an expression times 1 or -1 is positive; return its number and that."""
        for side in (1, -1):
            if (index := state.find(poly * side, POSITIVE)) is not None:
                return state, index, side
        for side in (1, -1):
            if known := self.showing(state, poly * side, POSITIVE):
                return *known, side
        return None

    def with_domain(self, state: State, poly: Poly) -> State:
        """Add the facts that make an expression defined, or raise `Stuck`."""
        for base, signs in domain(poly):
            if not state.branch.signs_of(base) <= signs:
                known = self.signed(state, base) if signs == NONZERO else None
                if not (found := known or self.showing(state, base, signs)):
                    raise Stuck
                state = found[0]
        return state
