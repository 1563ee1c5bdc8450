"""Deciding a claim: the search for a proof and for a counterexample, at rising levels of effort."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import flint

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError
from threshcap.models.evidence import Step
from threshcap.proofs.checker.heartbeat import paced
from threshcap.proofs.checker.inequality.algebra import ONE, Poly, Symbol, Undecided, Undefined
from threshcap.proofs.checker.inequality.branch import Branch
from threshcap.proofs.checker.inequality.claim import Claim, comparisons
from threshcap.proofs.checker.inequality.expansion import Reader
from threshcap.proofs.checker.inequality.facts import POSITIVE, evident_signs
from threshcap.proofs.checker.inequality.obligations import (
    MAX_BASES,
    Context,
    Goal,
    assumed,
    formulas,
    goals,
    stage,
)
from threshcap.proofs.checker.inequality.points import holds_at, read_point
from threshcap.proofs.checker.inequality.sequences import integer_places
from threshcap.proofs.checker.inequality.syntax import Comparison, Tree
from threshcap.proofs.prover.base.real_numbers import BITS, written
from threshcap.proofs.prover.base.search import Values
from threshcap.proofs.prover.base.setbacks import SETBACKS
from threshcap.proofs.prover.base.state import Proof, State
from threshcap.proofs.prover.counterexamples.finite_cases import unrollings
from threshcap.proofs.prover.counterexamples.sampling import Hunt
from threshcap.proofs.prover.explain import plain, point_text, proof_lines, subgoal_text
from threshcap.proofs.prover.induction import Sequences, term_symbol
from threshcap.proofs.prover.strategy import LEVELS, Refuter

__all__ = ["Answer", "decide"]


class Answer(NamedTuple):
    """A verdict, with the steps of its certificate and the lines of its proof.

    `point` meets the assumptions, and for a no it is the counterexample. In `marked_lines` each
    formula stands between dollar signs.
    """

    verdict: Literal["yes", "no", "unknown"]
    point: dict[str, Any] | None = None
    steps: Sequence[Step] = ()
    marked_lines: Sequence[str] = ()
    reason: str | None = None

    @property
    def lines(self) -> list[str]:
        return list(map(plain, self.marked_lines))


class _Proved(NamedTuple):
    """The fields of the step `goals`, and a proof for each goal that it opens."""

    fields: dict[str, list[str]]
    proofs: list[tuple[Goal, Proof]]


class _Found(Exception):
    """Ends a search that has its point."""


def decide(
    claim: Claim, hints: Sequence[str], deadline: Deadline, search: type[Refuter] = Refuter
) -> Answer:
    """Prove or refute a claim. `hints` are the user's invariants, for an induction.

    `search` may have more tactics than the usual one.
    """
    with flint.ctx.workprec(BITS), paced(deadline.check):
        return _Decision(claim, deadline, search).answer(hints)


class _Decision:
    def __init__(self, claim: Claim, deadline: Deadline, search: type[Refuter]) -> None:
        self._claim, self._deadline, self._kind_of_search = claim, deadline, search
        self._is_discrete = any(map(integer_places, claim.trees))
        self._example: dict[str, Any] | None = None
        self._counterexample: dict[str, Any] | None = None
        self._refuters: dict[object, Refuter] = {}
        self._sequences = Sequences(claim, deadline)
        self._obstacle = ""

    def answer(self, hints: Sequence[str]) -> Answer:
        try:
            return self._answer(hints)
        except Unfinished as reason:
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
            list(goals(self._claim, comparisons(hints)))
        for level in LEVELS:
            if self._is_discrete:
                self._explore_finite_cases(level)
            self._find_example(level)
            found = self._by_induction(hints, level) if self._claim.terms else self._directly(level)
            if self._counterexample is not None:
                return self._no()
            if found and self._example is not None:
                steps: list[Step] = [{"rule": "point", "values": self._example}]
                steps.append(
                    {"rule": "goals"} | {key: own for key, own in found.fields.items() if own}
                )
                steps += [step for _, proof in found.proofs for step in proof.steps()]
                lines = proof_lines(found.fields.get("invariant", []), found.proofs)
                return Answer("yes", self._example, steps, lines)
            if found:
                self._obstacle = (
                    "the claim follows, but no point that meets the assumptions was found"
                )
        return Answer(
            "unknown", reason=self._obstacle or "neither a proof nor a counterexample was found"
        )

    def _judge(self, values: Values, length: int = 0) -> bool | None:
        """Evaluate the claim at a point, and keep the first example and counterexample."""

        def value(symbol: Symbol, name: str) -> Any:
            return written(values.get(symbol, ONE), name, as_root=True)

        point = {name: value(Symbol(name), name) for name in self._claim.parameters}
        point |= {str(key): value(key, "x") for key in values if key.endswith("]")}
        for name in self._claim.terms:
            point[name] = [value(term_symbol(name, k), name) for k in range(length)]
        self._deadline.check()
        try:
            holds = holds_at(self._claim, read_point(point))
        except Undefined as error:
            place = f" at {point_text(point)}, which the assumptions allow" if point else ""
            advice = "; Euler's number is exp(1)" if "e" in point else ""
            raise InputError(f"{error}{place}{advice}") from None
        if holds and self._example is None:
            self._example = point
        if holds is False and self._counterexample is None:
            self._counterexample = point
        return holds

    def _refuter(self, length: int, ends: tuple[bool, ...]) -> Refuter:
        """A search that stops at a point where the claim's truth is one of `ends`."""

        def offer(values: Values) -> None:
            if not self._is_discrete and self._judge(values, length) in ends:
                raise _Found

        return self._refuters.setdefault(
            (length, ends), self._kind_of_search(self._deadline, offer)
        )

    def _search(
        self, state: State, level: int, length: int, ends: tuple[bool, ...]
    ) -> Proof | None:
        refuter = self._refuter(length, ends)
        with suppress(_Found):
            with suppress(*SETBACKS):
                if not state.variables and refuter.offer:
                    refuter.offer({})
            return refuter.attempt(state, level)
        return None

    def _explore_finite_cases(self, level: int) -> None:
        """Look for an example and a counterexample at small values of the integers."""

        def explore(
            state: State, point: Callable[[Values], Values], ends: tuple[bool, ...]
        ) -> None:
            def offer(values: Values) -> None:
                if self._judge(point(values)) in ends:
                    raise _Found

            with suppress(_Found):
                Refuter(self._deadline, offer).explore(
                    state, int(level > 1 and len(state.variables) < 6)
                )

        for unrolled in unrollings(self._claim, level):
            if self._example is None:
                explore(unrolled.allowed, unrolled.point, (True, False))
            for state in unrolled.failing:
                if self._counterexample is not None:
                    return
                explore(state, unrolled.point, (False,))

    def _allowed(self, given: Sequence[Comparison]) -> State:
        """The branch of the points that meet these assumptions."""
        return State(Branch(tuple(assumed(Context(given))[0]), self._claim.integers), None)

    def _find_example(self, level: int) -> None:
        if self._example is not None or self._counterexample is not None:
            return
        try:
            cases = [self._claim.on_each] if self._claim.terms else self._claim.cases
            states = [self._allowed([*case, *self._claim.general]) for case in cases]
        except Undefined as error:
            raise InputError(f"the assumptions cannot be met: {error}") from None
        if self._claim.terms:
            is_empty = bool(Refuter(self._deadline).attempt(states[0], level))
            for length in range(1, 5):
                with suppress(*SETBACKS):
                    if self._example is None and not is_empty:
                        state = self._sequences.unrolled(length)[0]
                        self._search(state, 0, length, (True, False))
        else:
            is_empty = all(self._search(state, level, 0, (True, False)) for state in states)
        if is_empty:
            raise InputError("the assumptions contradict each other: no point meets them all")

    def _directly(self, level: int) -> _Proved | None:
        """Prove each goal of a claim without an `Induction`, or return None.

        Points where the claim is undefined are looked for even if a counterexample is known.
        """
        if self._is_discrete and self._counterexample is not None:
            return None
        try:
            bases = self._bases()
            wanted = list(goals(self._claim, (), bases))
        except (Undecided, Undefined) as error:
            self._obstacle = f"no counterexample was found, and no proof was tried: {error}"
            self._sample(level)
            return None
        sides = [side for own in self._claim.wanted for side in (own.left, own.right)]
        proofs, squares = [], tuple(square for side in sides for square in _squares(side))
        for goal in wanted:
            if self._counterexample is not None and not goal.is_about_domain:
                break
            if proof := self._goal_proof(goal, squares, level):
                proofs.append((goal, proof))
            elif goal.is_about_domain:
                self._sample(level)
        return (
            _Proved({"bases": list(map(str, bases))}, proofs)
            if len(proofs) == len(wanted)
            else None
        )

    def _goal_proof(self, goal: Goal, squares: tuple[Poly, ...], level: int) -> Proof | None:
        """If no proof is found, even in time, the obstacle says which subgoal was left."""
        ends, proof = () if goal.is_about_domain else (False,), None
        unproved = self._refuter(0, ends).unproved
        unproved.clear()
        try:
            proof = self._search(_state(goal, squares), level, 0, ends)
        finally:
            if proof is None and (unproved or not level):
                self._obstacle = subgoal_text(goal, unproved)
        return proof

    def _bases(self) -> list[Comparison]:
        """Signs, quickly proved, for the bases of variable powers that are not plainly positive."""
        claim, found, zero = self._claim, list[Comparison](), Tree("number", "0")
        powers = [own for own in claim.trees if own.head == "^" and any(own.parts[1].names())]
        bases = {own.parts[0].text: own.parts[0] for own in reversed(powers)}
        for base in bases.values():
            names, inside = set(base.names()), list(base.walk())
            if not names or not names <= {*claim.parameters} or any(map(integer_places, inside)):
                continue
            contexts = [Context([*case, *claim.general], found) for case in claim.cases]
            positive = assumed(contexts[0])[1]
            if (
                len(contexts) == 1
                and evident_signs(Reader(positive=positive).value(base), positive) == POSITIVE
            ):
                continue
            for relation in (">", ">="):
                bound = Comparison(base, relation, zero)
                own = (
                    g
                    for c in contexts
                    for g in stage(
                        claim,
                        "",
                        c._replace(bases=[b for b in found if b.relation == ">"]),
                        {},
                        formulas([bound]),
                    )
                )
                if all(Refuter(self._deadline).attempt(_state(goal), 0) for goal in own):
                    found.append(bound)
                    break
        return found[:MAX_BASES]

    def _sample(self, level: int) -> None:
        """Try points that meet the assumptions, whatever the claim is."""
        for case in () if self._is_discrete else self._claim.cases:
            hunt = Hunt(
                self._allowed(case), self._deadline, list(map(Symbol, self._claim.parameters))
            )
            for values in hunt.samples(level):
                with suppress(*SETBACKS):
                    self._judge(values)

    def _by_induction(self, hints: Sequence[str], level: int) -> _Proved | None:
        for length in ((2, 3, 5, 8), (4, 13, 30, 120), (1200,))[level]:
            for values in self._sequences.samples(length, min(24, 4 + 1000 // length)):
                with suppress(*SETBACKS):
                    if self._counterexample is None:
                        self._judge(values, length)
        refuter = self._refuters.setdefault(None, Refuter(self._deadline, lambda _: None))
        for invariant in self._invariants(hints, level) if self._counterexample is None else ():
            with suppress(*SETBACKS):
                proofs = []
                for goal in goals(self._claim, comparisons(invariant)):
                    if not (proof := refuter.attempt(_state(goal), level)):
                        self._obstacle = (
                            f"no counterexample was found, and the induction's {goal.stage} did "
                            f"not give {goal.text}; a stronger invariant may help"
                        )
                        break
                    proofs.append((goal, proof))
                else:
                    return _Proved({"invariant": invariant}, proofs)
        for length in range(1, 4 + level):
            with suppress(*SETBACKS):
                for state in self._sequences.unrolled(length)[1:]:
                    if self._counterexample is None:
                        self._search(state, min(level, 1), length, (False,))
        return None

    def _invariants(self, hints: Sequence[str], level: int) -> Iterator[list[str]]:
        """Invariants to try for an induction, those that add least to the claim first."""
        wanted = list(map(str, self._claim.wanted))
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
        with suppress(*SETBACKS):
            yield Reader().value(tree.parts[0]) ** (int(tree.parts[1].text) // 2)
    for part in () if tree.head == "sum" else tree.parts:
        yield from _squares(part)
