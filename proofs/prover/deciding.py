"""From a claim to its answer: a proof with a point that meets the assumptions, or a counterexample."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import flint

from threshcap.models.errors import InputError
from threshcap.models.evidence import Step
from threshcap.proofs.checker.inequality import read_point
from threshcap.proofs.checker.reals.algebra import ONE, Symbol, Undecided, Undefined
from threshcap.proofs.checker.reals.branches import Branch
from threshcap.proofs.checker.reals.claims import Claim, Goal, assumed, comparisons
from threshcap.proofs.prover.effort import SETBACKS, Effort
from threshcap.proofs.prover.numerics import BITS, written
from threshcap.proofs.prover.points import Hunt, Values
from threshcap.proofs.prover.sequences import long_sequences, simple_invariants, unrolled
from threshcap.proofs.prover.state import Proof, State
from threshcap.proofs.prover.tactics import LEVELS, Refuter
from threshcap.proofs.prover.wording import point_text, proof_lines

__all__ = ["Answer", "decide"]


class Answer(NamedTuple):
    """`point` meets the assumptions, and for a no it is the counterexample."""

    verdict: Literal["yes", "no", "unknown"]
    point: dict[str, Any] | None = None
    steps: Sequence[Step] = ()
    lines: Sequence[str] = ()
    reason: str | None = None


class _Found(Exception):
    """Ends a search that has its point."""


def decide(claim: Claim, hints: Sequence[str], effort: Effort) -> Answer:
    """`hints` are the user's invariants, for an induction."""
    with flint.ctx.workprec(BITS):
        return _Decision(claim, effort).answer(hints)


class _Decision:
    def __init__(self, claim: Claim, effort: Effort) -> None:
        self._claim, self._effort = claim, effort
        self._example: dict[str, Any] | None = None
        self._counterexample: dict[str, Any] | None = None
        self._refuters: dict[object, Refuter] = {}
        self._obstacle = "neither a proof nor a counterexample was found"

    def answer(self, hints: Sequence[str]) -> Answer:
        for level in LEVELS:
            self._find_example(level)
            if self._claim.terms:
                found = self._by_induction(hints, level)
            else:
                found = self._directly(level)
            if self._counterexample is not None:
                step = {"rule": "point", "values": self._counterexample}
                return Answer("no", self._counterexample, [step])
            if found and self._example is not None:
                invariant, proofs = found
                steps: list[Step] = [{"rule": "point", "values": self._example}]
                steps.append({"rule": "goals"} | ({"invariant": invariant} if invariant else {}))
                steps += [step for _, proof in proofs for step in proof.steps()]
                return Answer("yes", self._example, steps, proof_lines(invariant, proofs))
            if found:
                self._obstacle = (
                    "the claim follows, but no point that meets the assumptions was found"
                )
        return Answer("unknown", reason=self._obstacle)

    def _judge(self, values: Values, length: int) -> bool | None:
        def value(symbol: str, name: str) -> Any:
            return written(values.get(Symbol(symbol), ONE), name, as_root=True)

        point = {name: value(name, name) for name in self._claim.parameters}
        for name in self._claim.terms:
            point[name] = [value(f"{name}_{k}_", name) for k in range(length)]
        self._effort.check()
        try:
            holds = self._claim.holds_at(read_point(point))
        except Undefined as error:
            place = f" at {point_text(point)}, which the assumptions allow" if point else ""
            raise InputError(f"{error}{place}") from None
        if holds and self._example is None:
            self._example = point
        if holds is False and self._counterexample is None:
            self._counterexample = point
        return holds

    def _search(
        self, state: State, level: int, length: int, ends: tuple[bool, ...]
    ) -> Proof | None:
        """Refute the state, or stop at a point where the claim's truth is one of `ends`."""

        def offer(values: Values) -> None:
            if self._judge(values, length) in ends:
                raise _Found

        refuter = self._refuters.setdefault((length, ends), Refuter(self._effort, offer))
        with suppress(_Found):
            with suppress(*SETBACKS):
                if not state.variables:
                    offer({})
            return refuter.attempt(state, level)
        return None

    def _find_example(self, level: int) -> None:
        if self._example is not None or self._counterexample is not None:
            return
        try:
            facts, _ = assumed(self._claim.on_each)
        except Undefined as error:
            raise InputError(f"the assumptions cannot be met: {error}") from None
        state = State(Branch(tuple(facts), self._claim.integers), None)
        if self._claim.terms:
            is_empty = Refuter(self._effort, None).attempt(state, level)
            for length in range(1, 5):
                with suppress(*SETBACKS):
                    if self._example is None and not is_empty:
                        self._search(unrolled(self._claim, length)[0], 0, length, (True, False))
        else:
            is_empty = self._search(state, level, 0, (True, False))
        if is_empty:
            raise InputError("the assumptions contradict each other: no point meets them all")

    def _directly(self, level: int) -> tuple[list[str], list[tuple[Goal, Proof]]] | None:
        """A point where the claim is undefined is looked for even if a counterexample is known."""
        try:
            goals = list(self._claim.goals())
        except (Undecided, Undefined) as error:
            self._obstacle = f"no counterexample was found, and no proof was tried: {error}"
            self._sample(level)
            return None
        proofs = []
        for goal in goals:
            if self._counterexample is not None and not goal.is_about_domain:
                break
            ends = () if goal.is_about_domain else (False,)
            if proof := self._search(_state(goal), level, 0, ends):
                proofs.append((goal, proof))
            elif goal.is_about_domain:
                self._obstacle = (
                    f"{goal.text} could not be shown to be defined at every allowed point"
                )
                self._sample(level)
        return ([], proofs) if len(proofs) == len(goals) else None

    def _sample(self, level: int) -> None:
        """Try points that meet the assumptions, whatever the claim is."""
        facts, _ = assumed(self._claim.assumptions)
        state = State(Branch(tuple(facts), self._claim.integers), None)
        hunt = Hunt(state, self._effort, list(map(Symbol, self._claim.parameters)))
        for values in hunt.samples(level):
            with suppress(*SETBACKS):
                self._judge(values, 0)

    def _by_induction(
        self, hints: Sequence[str], level: int
    ) -> tuple[list[str], list[tuple[Goal, Proof]]] | None:
        claim = self._claim
        if self._counterexample is not None:
            return None
        refuter = self._refuters.setdefault("induction", Refuter(self._effort, lambda _: None))

        def prove(goal: Goal) -> Proof | None:
            return refuter.attempt(_state(goal), level)

        with suppress(*SETBACKS):
            for invariant in self._invariants(hints):
                proofs = []
                for goal in claim.goals(comparisons(invariant)):
                    if not (proof := prove(goal)):
                        self._obstacle = (
                            f"no counterexample was found, and the induction's {goal.stage} did not "
                            f"give {goal.text}; a stronger invariant may help"
                        )
                        break
                    proofs.append((goal, proof))
                else:
                    return invariant, proofs
        for length in range(1, 4 + level):
            with suppress(*SETBACKS):
                for state in unrolled(claim, length)[1:]:
                    if self._counterexample is None:
                        self._search(state, min(level, 1), length, (False,))
        for values, length in long_sequences(claim, self._example, level):
            with suppress(*SETBACKS):
                if self._counterexample is None:
                    self._judge(values, length)
        return None

    def _invariants(self, hints: Sequence[str]) -> Iterator[list[str]]:
        """With as few additions as will do. The claim itself is one, unless it has a premise."""
        wanted = list(map(str, self._claim.conclusions))
        yield list(hints) or wanted
        simple = simple_invariants(self._claim, self._effort)
        choices = [[*simple, *hints]] if hints else []
        for choice in [*choices, [*simple, *hints, *wanted]]:
            yield list(dict.fromkeys(choice))


def _state(goal: Goal) -> State:
    return State(goal.branch, len(goal.branch.facts) - 1)
