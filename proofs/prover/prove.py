"""Deciding a claim: the search for a proof and for a counterexample, at rising levels of effort."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, Literal, NamedTuple

import flint

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError
from threshcap.models.evidence import Step
from threshcap.proofs.checker.heartbeat import paced
from threshcap.proofs.checker.inequality.algebra import ONE, Poly, Symbol, Undecided, Undefined
from threshcap.proofs.checker.inequality.branch import Branch
from threshcap.proofs.checker.inequality.claim import Claim, comparisons, flattened
from threshcap.proofs.checker.inequality.expansion import Reader
from threshcap.proofs.checker.inequality.facts import Fact, sign
from threshcap.proofs.checker.inequality.functions import substitute
from threshcap.proofs.checker.inequality.obligations import (
    Context,
    Goal,
    Via,
    assumed,
    goals,
    starting_branch,
    with_steps,
)
from threshcap.proofs.checker.inequality.sequences import (
    has_series,
    integer_places,
    sides_of,
    trees_in,
)
from threshcap.proofs.checker.inequality.syntax import FOLDS, Comparison, Formula, Tree
from threshcap.proofs.prover.base.exact import BITS, written
from threshcap.proofs.prover.base.search import Values
from threshcap.proofs.prover.base.state import SETBACKS, Proof, State
from threshcap.proofs.prover.bases import bases_for
from threshcap.proofs.prover.explain import plain, point_text, proof_lines, pruned, subgoal_text
from threshcap.proofs.prover.sampling import PointSearch
from threshcap.proofs.prover.strategy import LEVELS, Refuter
from threshcap.proofs.prover.unrolling import Sequences, unrollings
from threshcap.proofs.prover.witnesses import Witnesses

__all__ = ["Decision", "GivenStep", "decide"]


# The length of the long sequences that are tried, at each level after the first.
_LENGTHS = {1: 48, 2: 150}


class Decision(NamedTuple):
    """A verdict, with the steps of its certificate and the lines of its proof.

    `point` meets the assumptions, and for a no it is the counterexample. In `marked_lines` each
    formula stands between dollar signs. `notes` name the user's steps that failed.
    `identities` holds each step `combine` of the proof, with the branch that it applies to.
    """

    verdict: Literal["yes", "no", "unknown"]
    point: dict[str, Any] | None = None
    steps: Sequence[Step] = ()
    marked_lines: Sequence[str] = ()
    reason: str | None = None
    notes: Sequence[str] = ()
    identities: Sequence[tuple[Branch, Step]] = ()

    @property
    def lines(self) -> list[str]:
        return list(map(plain, self.marked_lines))


class GivenStep(NamedTuple):
    """A step from the user: as it was typed, as a certificate lists it, and as that is read."""

    text: str
    entry: str | Mapping[str, Any]
    via: Via


class _Proved(NamedTuple):
    """The fields of the step `goals`, and a proof for each goal that it opens."""

    fields: dict[str, list[Any]]
    proofs: list[tuple[Goal, Proof]]
    via: Sequence[GivenStep] = ()


class _Found(Exception):
    """Ends a search that has its point."""


def decide(
    claim: Claim,
    hints: Sequence[str],
    deadline: Deadline,
    search: type[Refuter] = Refuter,
    via: Sequence[GivenStep] = (),
) -> Decision:
    """Prove or refute a claim. `hints` are the user's invariants, for an induction.

    `search` may have more tactics than the usual one. The steps `via` are proved first, and those
    that fail are left out.
    """
    with flint.ctx.workprec(BITS), paced(deadline.check):
        return _Prover(claim, deadline, search, via).answer(hints)


class _Prover:
    def __init__(
        self, claim: Claim, deadline: Deadline, search: type[Refuter], via: Sequence[GivenStep]
    ) -> None:
        self._claim, self._deadline, self._kind_of_search, self._via = claim, deadline, search, via
        self._is_discrete = any(map(integer_places, claim.trees)) or bool(claim.general)
        self._found = Witnesses(claim, deadline)
        self._refuters: dict[object, Refuter] = {}
        self._sequences = Sequences(claim, deadline)
        self._obstacle = ""
        self._bases: list[Formula] | None = None
        self._failed_steps: dict[str, str] = {}
        self._false_steps: set[str] = set()

    def answer(self, hints: Sequence[str]) -> Decision:
        try:
            answer = self._answer(hints)
        except Unfinished as reason:
            texts = filter(None, [str(reason), self._obstacle])
            answer = self._no() or Decision("unknown", reason="; so far, ".join(texts))
        notes = list(self._failed_steps.values())
        if answer.reason:
            answer = answer._replace(reason="; ".join(dict.fromkeys([answer.reason, *notes])))
        return answer._replace(notes=notes)

    def _no(self) -> Decision | None:
        found = self._found.counterexample
        return found and Decision("no", *found)

    def _answer(self, hints: Sequence[str]) -> Decision:
        with suppress(Undecided, Undefined):  # What is past a limit is refused before any search.
            list(goals(self._claim, comparisons(hints)))
        for level in LEVELS:
            self._found.level = level
            if self._is_discrete:
                self._explore_finite_cases(level)
            self._find_example(level)
            found = self._by_induction(hints, level) if self._claim.terms else self._directly(level)
            if answer := self._no():
                return answer
            if found and (example := self._found.example):
                fields = {key: entries for key, entries in found.fields.items() if entries}
                steps = [*example.steps, {"rule": "goals"} | fields]
                proofs = [(goal, pruned(proof)) for goal, proof in found.proofs]
                moves = [move for _, proof in proofs for move in proof.all_moves()]
                steps += [move.step for move in moves]
                sums = [(m.before.branch, m.step) for m in moves if m.step["rule"] == "combine"]
                via = [(step.entry, step.via) for step in found.via]
                lines = proof_lines(found.fields.get("invariant", []), proofs, via)
                return Decision("yes", example.point, steps, lines, identities=sums)
            if found:
                self._obstacle = (
                    "the claim follows, but no point that meets the assumptions was found"
                )
        return Decision(
            "unknown", reason=self._obstacle or "neither a proof nor a counterexample was found"
        )

    def _refuter(self, length: int, ends: tuple[bool, ...]) -> Refuter:
        """A search that stops at a point where the claim's truth is one of `ends`."""

        def offer(values: Values) -> None:
            if not self._is_discrete and self._found.judge(values, length) in ends:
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
                if self._found.judge(point(values)) in ends:
                    raise _Found

            with suppress(_Found):
                Refuter(self._deadline, offer).explore(
                    state, int(level > 1 and len(state.variables) < 6)
                )

        # Sequences that end in a constant seldom have a finite sum, or meet a recurrence.
        is_recurrent = not self._found.example and any(p.guards for p in self._claim.general)
        if is_recurrent or has_series(flattened(self._claim.conclusions + self._claim.assumptions)):
            self._try_closed_forms(level)
        if level and not has_series(self._claim.wanted):
            for values in self._plain_samples(level, 1):
                self._found.try_long_sequences(values, _LENGTHS[level])
        for unrolled in unrollings(self._claim, level):
            if self._found.example is None:
                explore(unrolled.allowed, unrolled.point, (True, False))
            for state in unrolled.failing:
                if self._found.counterexample:
                    return
                explore(state, unrolled.point, (False,))
        if not self._found.example:
            self._try_closed_forms(level)

    def _try_closed_forms(self, level: int) -> None:
        for values in self._plain_samples(level, 2 + 4 * level):
            self._found.try_closed_forms(values)

    def _plain_samples(self, level: int, count: int) -> Iterator[Values]:
        """Values for the variables beside the sequences, if there are sequences."""
        for case in self._claim.cases if self._claim.sequences else ():
            given = [part for part in case if not any(map(integer_places, trees_in([part])))]
            yield from islice(self._samples(given, level), count)

    def _allowed(self, given: Sequence[Comparison]) -> State:
        """The branch of the points that meet these assumptions, but for those with a range."""
        facts = (
            Fact(poly, signs) for poly, signs, guards in assumed(Context(given))[0] if not guards
        )
        return State(Branch(tuple(facts), self._claim.integers), None)

    def _find_example(self, level: int) -> None:
        if self._found.example or self._found.counterexample:
            return
        try:
            cases = [self._claim.on_each] if self._claim.terms else self._claim.cases
            states = [self._allowed([*case, *self._claim.general]) for case in cases]
        except Undefined as error:
            raise InputError(f"the assumptions cannot be met: {error}") from None
        if self._claim.general:  # Their instances may conflict too.
            contexts = (Context([*case, *self._claim.general]) for case in cases)
            states = [State(starting_branch(self._claim, context), None) for context in contexts]
        if self._claim.terms:
            is_empty = bool(Refuter(self._deadline).attempt(states[0], level))
            for length in range(1, 5):
                with suppress(*SETBACKS):
                    if self._found.example is None and not is_empty:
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
        if self._is_discrete and self._found.counterexample:
            return None
        claim = self._claim
        try:
            if self._bases is None:
                wider = with_steps(claim, [step.via for step in self._via])
                self._bases = bases_for(claim, wider, self._deadline)
            via = self._proved_steps(self._bases, level)
            wanted = list(goals(claim, (), self._bases, [step.via for step in via]))
        except (Undecided, Undefined) as error:
            self._obstacle = f"no counterexample was found, and no proof was tried: {error}"
            self._sample(level)
            return None
        proofs, squares = [], _squares_in(claim.wanted)
        for goal in wanted:
            if self._found.counterexample and not goal.is_about_domain:
                break
            if goal.via is not None:
                proof = self._step_proof(via[goal.via], goal, level)
            elif not (proof := self._goal_proof(goal, squares, level)) and goal.is_about_domain:
                self._sample(level)
            if proof:
                proofs.append((goal, proof))
        fields: dict[str, list[Any]] = {
            "bases": list(map(str, self._bases)),
            "via": [step.entry for step in via],
        }
        return _Proved(fields, proofs, via) if len(proofs) == len(wanted) else None

    def _proved_steps(self, bases: list[Formula], level: int) -> list[GivenStep]:
        """The user's steps for which proofs are found, each with the help of those before it."""
        proved = list[GivenStep]()
        for step in (step for step in self._via if step.text not in self._false_steps):
            self._failed_steps[step.text] = f"the step {step.text} could not be proved"
            try:
                every = goals(self._claim, (), bases, [s.via for s in (*proved, step)])
                wanted = [goal for goal in every if goal.via == len(proved)]
            except (Undecided, Undefined) as error:
                self._failed_steps[step.text] = f"the step {step.text} cannot be used: {error}"
                continue
            if all(self._step_proof(step, goal, level) for goal in wanted):
                proved.append(step)
                del self._failed_steps[step.text]
        return proved

    def _step_proof(self, step: GivenStep, goal: Goal, level: int) -> Proof | None:
        """A point of this branch refutes only the step."""

        def offer(values: Values) -> None:
            point = {x: values.get(x, ONE) for x in sorted(goal.branch.variables)}
            is_plain = not self._is_discrete and all(map(str.isidentifier, point))
            if is_plain and _is_in(goal.branch, point):
                place = point_text({x: written(v, x, as_root=True) for x, v in point.items()})
                fault = "is undefined" if goal.is_about_domain else "is false"
                if not isinstance(step.entry, str):
                    fault = f"needs {goal.text}, which {fault}"
                self._failed_steps[step.text] = f"the step {step.text} {fault}" + (
                    f" at {place}" if place else ""
                )
                self._false_steps.add(step.text)
                raise _Found

        refuter = self._refuters.setdefault(goal.branch, Refuter(self._deadline, offer))
        with suppress(_Found):
            if proof := refuter.attempt(
                _state(goal, _squares_in(flattened(step.via.needs))), level
            ):
                return proof
            left = subgoal_text(goal, refuter.unproved)
            self._failed_steps[step.text] = f"in the step {step.text}, {left}".replace(
                f"in the step {step.text}, {step.text}", f"the step {step.text}"
            )
        return None

    def _goal_proof(self, goal: Goal, squares: tuple[Poly, ...], level: int) -> Proof | None:
        """If no proof is found, even in time, the obstacle says which subgoal was left."""
        ends, proof = () if goal.is_about_domain else (False,), None
        unproved = self._refuter(0, ends).unproved
        unproved.clear()
        try:
            proof = self._search(_state(goal, squares), level, 0, ends)
        finally:
            if proof is None and (unproved or not level):
                self._obstacle = subgoal_text(
                    goal, list(filter(_seems_true, sorted(unproved, key=_size)[:8]))
                )
        return proof

    def _samples(self, given: Sequence[Comparison], level: int) -> Iterator[Values]:
        variables = list(map(Symbol, self._claim.parameters))
        return PointSearch(self._allowed(given), self._deadline, variables).samples(level)

    def _sample(self, level: int) -> None:
        """Try points that meet the assumptions, whatever the claim is."""
        for case in () if self._is_discrete else self._claim.cases:
            for values in self._samples(case, level):
                with suppress(*SETBACKS):
                    self._found.judge(values)

    def _by_induction(self, hints: Sequence[str], level: int) -> _Proved | None:
        found = self._found
        for length in ((2, 3, 5, 8), (4, 13, 30, 120), (1200,))[level]:
            for values in self._sequences.samples(length, min(24, 4 + 1000 // length)):
                with suppress(*SETBACKS):
                    if found.counterexample is None:
                        found.judge(values, length)
        refuter = self._refuters.setdefault(None, Refuter(self._deadline, lambda _: None))
        for invariant in self._invariants(hints, level) if found.counterexample is None else ():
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
                    if found.counterexample is None:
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


def _size(state: State) -> int:
    return sum(len(str(fact.poly)) for fact in state.live.values())


def _seems_true(state: State) -> bool:
    """Whether sampling finds no point in the branch of a subgoal."""
    brief = Deadline().with_budget(0.02, "")  # The search's own time may be up.
    with paced(brief.check), suppress(Unfinished, *SETBACKS):
        return next(PointSearch(state, brief).points(0), None) is None
    return True


def _is_in(branch: Branch, point: Values) -> bool:
    with suppress(*SETBACKS):
        is_whole = all(branch.is_integer(point[x]) for x in point if x in branch.integers)
        return is_whole and all(sign(substitute(p, point)) in signs for p, signs in branch.facts)
    return False


def _state(goal: Goal, squares: tuple[Poly, ...] = ()) -> State:
    return State(goal.branch, len(goal.branch.facts) - 1, squares=squares)


def _squares_in(wanted: Sequence[Comparison]) -> tuple[Poly, ...]:
    """The expressions that the text squares, as hints for a sum of squares."""

    def squares(tree: Tree) -> Iterator[Poly]:
        if tree.head == "^" and tree.parts[1].text in map(str, range(2, 40, 2)):
            with suppress(*SETBACKS):
                yield Reader().value(tree.parts[0]) ** (int(tree.parts[1].text) // 2)
        for part in () if tree.head in FOLDS else tree.parts:
            yield from squares(part)

    return tuple(square for side in sides_of(wanted) for square in squares(side))
