"""What every tactic can ask of the search: to split into cases, and to prove a small lemma."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from threshcap.models.evidence import Step
from threshcap.proofs.checker.inequality.algebra import Poly, Symbol, denominator
from threshcap.proofs.checker.inequality.facts import ANY, Signs, evident_signs
from threshcap.proofs.prover.base.effort import SETBACKS, Effort, Stuck
from threshcap.proofs.prover.base.state import RELATION, Proof, State, Term, combination

__all__ = ["Offer", "Search", "Values", "cases", "has_functions"]

Values = dict[Symbol, Poly]
Offer = Callable[[Values], None]

_MAX_DEPTH = 24


def cases(poly: Poly, *relations: str) -> Step:
    return {"rule": "cases", "on": str(poly), "relations": list(relations)}


def has_functions(poly: Poly) -> bool:
    return any(s.kind in ("exp", "log") and s.variables for s, _ in poly.powers)


class Search(ABC):
    """A depth-first search for the refutation of a branch.

    `offer` is given each point that seems to be in the branch, and may raise to end the search.
    """

    def __init__(self, effort: Effort, offer: Offer | None = None) -> None:
        self.effort, self.offer = effort, offer
        self.level = self.depth = 0
        self._proofs: dict[State, Proof] = {}

    @abstractmethod
    def refute(self, state: State) -> Proof:
        """Prove that no point meets the facts, or raise `Stuck`."""

    def attempt(self, state: State, level: int) -> Proof | None:
        """Refute a state at a level of effort, or return None."""
        self.level = level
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

    def fork(self, state: State, step: Step, superseding: int | None = None) -> Proof:
        """Apply a step that splits into cases, and refute each.

        Later cases are searched even if an earlier one is stuck: they may hold a counterexample.
        """
        move, proofs = state.move(step), []
        for case in state.inside(move):
            with suppress(*SETBACKS):
                own = case if superseding is None else case.superseding(superseding)
                proofs.append(self.case(own))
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
            return state.do(combination([Term((), poly)], poly)), state.last + 1
        if state.is_lemma or not evident_signs(poly) & signs:
            return None
        move = state.move(cases(poly, RELATION[ANY - signs], RELATION[signs]))
        inner = state.inside(move)[0]
        unfit = {
            index
            for index, (own, _) in enumerate(state.branch.facts)
            if index == state.goal or denominator(own) or has_functions(own)
        }
        inner = replace(inner, goal=inner.last, retired=inner.retired | unfit, is_lemma=True)
        lemma = type(self)(self.effort).attempt(inner, 0)
        return lemma and (state.after(move._replace(lemma=lemma)), state.last + 1)
