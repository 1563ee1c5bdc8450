"""Deciding a claim: the search for a proof and for a counterexample, at rising levels of effort."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import flint

from threshcap.models.base.deadline import OutOfTime
from threshcap.models.base.errors import InputError
from threshcap.models.evidence import Step
from threshcap.proofs.checker.inequality.algebra import ONE, Poly, Symbol, Undecided, Undefined
from threshcap.proofs.checker.inequality.expansion import Reader
from threshcap.proofs.checker.inequality.heartbeat import paced
from threshcap.proofs.checker.inequality.judge import read_point
from threshcap.proofs.checker.inequality.obligations import Claim, Goal, assumed, comparisons
from threshcap.proofs.checker.inequality.rules import Branch
from threshcap.proofs.checker.inequality.syntax import Tree
from threshcap.proofs.prover.base.effort import SETBACKS, Effort
from threshcap.proofs.prover.base.real_numbers import BITS, written
from threshcap.proofs.prover.base.search import Values
from threshcap.proofs.prover.base.state import Proof, State
from threshcap.proofs.prover.counterexamples.sampling import Hunt
from threshcap.proofs.prover.explain import point_text, proof_lines
from threshcap.proofs.prover.induction import Sequences, term_symbol
from threshcap.proofs.prover.strategy import LEVELS, Refuter

__all__ = ["Answer", "decide"]


# An invariant, and a proof for each goal.
_Proved = tuple[list[str], list[tuple[Goal, Proof]]]


class Answer(NamedTuple):
    """A verdict, with the steps of its certificate and the lines of its proof.

    `point` meets the assumptions, and for a no it is the counterexample.
    """

    verdict: Literal["yes", "no", "unknown"]
    point: dict[str, Any] | None = None
    steps: Sequence[Step] = ()
    lines: Sequence[str] = ()
    reason: str | None = None


class _Found(Exception):
    """Ends a search that has its point."""


def decide(claim: Claim, hints: Sequence[str], effort: Effort) -> Answer:
    """Prove or refute a claim. `hints` are the user's invariants, for an induction."""
    with flint.ctx.workprec(BITS), paced(effort.check):
        return _Decision(claim, effort).answer(hints)


class _Decision:
    def __init__(self, claim: Claim, effort: Effort) -> None:
        self._claim, self._effort = claim, effort
        self._example: dict[str, Any] | None = None
        self._counterexample: dict[str, Any] | None = None
        self._refuters: dict[object, Refuter] = {}
        self._sequences = Sequences(claim, effort)
        self._obstacle = ""

    def answer(self, hints: Sequence[str]) -> Answer:
        try:
            return self._answer(hints)
        except OutOfTime as reason:
            if self._counterexample is not None:
                return self._no()
            return Answer(
                "unknown", reason="; so far, ".join(filter(None, [str(reason), self._obstacle]))
            )

    def _no(self) -> Answer:
        return Answer(
            "no", self._counterexample, [{"rule": "point", "values": self._counterexample}]
        )

    def _answer(self, hints: Sequence[str]) -> Answer:
        with suppress(Undecided, Undefined):  # What is past a limit is refused before any search.
            list(self._claim.goals(comparisons(hints)))
        for level in LEVELS:
            self._find_example(level)
            found = self._by_induction(hints, level) if self._claim.terms else self._directly(level)
            if self._counterexample is not None:
                return self._no()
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
        return Answer(
            "unknown", reason=self._obstacle or "neither a proof nor a counterexample was found"
        )

    def _judge(self, values: Values, length: int) -> bool | None:
        def value(symbol: Symbol, name: str) -> Any:
            return written(values.get(symbol, ONE), name, as_root=True)

        point = {name: value(Symbol(name), name) for name in self._claim.parameters}
        for name in self._claim.terms:
            point[name] = [value(term_symbol(name, k), name) for k in range(length)]
        self._effort.check()
        try:
            holds = self._claim.holds_at(read_point(point))
        except Undefined as error:
            place = f" at {point_text(point)}, which the assumptions allow" if point else ""
            advice = "; Euler's number is exp(1)" * ("e" in point)
            raise InputError(f"{error}{place}{advice}") from None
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
            is_empty = Refuter(self._effort).attempt(state, level)
            for length in range(1, 5):
                with suppress(*SETBACKS):
                    if self._example is None and not is_empty:
                        state = self._sequences.unrolled(length)[0]
                        self._search(state, 0, length, (True, False))
        else:
            is_empty = self._search(state, level, 0, (True, False))
        if is_empty:
            raise InputError("the assumptions contradict each other: no point meets them all")

    def _directly(self, level: int) -> _Proved | None:
        """Prove each goal of a claim without sequences, or return None.

        Points where the claim is undefined are looked for even if a counterexample is known.
        """
        try:
            goals = list(self._claim.goals())
        except (Undecided, Undefined) as error:
            self._obstacle = f"no counterexample was found, and no proof was tried: {error}"
            self._sample(level)
            return None
        sides = [side for own in self._claim.conclusions for side in (own.left, own.right)]
        proofs, squares = [], tuple(square for side in sides for square in _squares(side))
        for goal in goals:
            if self._counterexample is not None and not goal.is_about_domain:
                break
            ends = () if goal.is_about_domain else (False,)
            if proof := self._search(_state(goal, squares), level, 0, ends):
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

    def _by_induction(self, hints: Sequence[str], level: int) -> _Proved | None:
        for length in ((2, 3, 5, 8), (4, 13, 30, 120), (1200,))[level]:
            for values in self._sequences.samples(length, min(24, 4 + 1000 // length)):
                with suppress(*SETBACKS):
                    if self._counterexample is None:
                        self._judge(values, length)
        refuter = self._refuters.setdefault(None, Refuter(self._effort, lambda _: None))
        for invariant in self._invariants(hints, level) if self._counterexample is None else ():
            with suppress(*SETBACKS):
                proofs = []
                for goal in self._claim.goals(comparisons(invariant)):
                    if not (proof := refuter.attempt(_state(goal), level)):
                        self._obstacle = (
                            f"no counterexample was found, and the induction's {goal.stage} did "
                            f"not give {goal.text}; a stronger invariant may help"
                        )
                        break
                    proofs.append((goal, proof))
                else:
                    return invariant, proofs
        for length in range(1, 4 + level):
            with suppress(*SETBACKS):
                for state in self._sequences.unrolled(length)[1:]:
                    if self._counterexample is None:
                        self._search(state, min(level, 1), length, (False,))
        return None

    def _invariants(self, hints: Sequence[str], level: int) -> Iterator[list[str]]:
        """Invariants to try for an induction, those that add least to the claim first."""
        wanted = list(map(str, self._claim.conclusions))
        if not level:
            yield list(hints) or wanted
        for with_products in (False,) if hints else (False, True):
            simple = self._sequences.simple_invariants(with_products)
            if hints or with_products:
                yield list(dict.fromkeys([*simple, *hints]))
            if not with_products:
                yield list(dict.fromkeys([*simple, *hints, *wanted]))


def _state(goal: Goal, squares: tuple[Poly, ...] = ()) -> State:
    return State(goal.branch, len(goal.branch.facts) - 1, squares=squares)


def _squares(tree: Tree) -> Iterator[Poly]:
    """The expressions that the text squares, as hints for a sum of squares."""
    if tree.head == "^" and tree.parts[1].text in map(str, range(2, 40, 2)):
        yield Reader().value(tree.parts[0]) ** (int(tree.parts[1].text) // 2)
    for part in tree.parts:
        yield from _squares(part)
