"""Whether a claim holds wherever its assumptions do, for one claim or a file of them."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError
from threshcap.models.evidence import Step
from threshcap.proofs.answers.answer import Answer
from threshcap.proofs.answers.certify import EvidenceRejected, certify
from threshcap.proofs.checker.fields import Invalid, Unreadable
from threshcap.proofs.checker.inequality.claim import Claim
from threshcap.proofs.checker.inequality.obligations import with_steps
from threshcap.proofs.checker.inequality.steps import read_step
from threshcap.proofs.prover.prove import Decision, GivenStep, decide
from threshcap.proofs.prover.witnesses import smaller_counterexample
from threshcap.proofs.reading.doubts import Doubt, one_sided_reading
from threshcap.proofs.reading.questions import StatedClaim
from threshcap.proofs.reading.texts import blaming

__all__ = [
    "OUT_OF_TIME",
    "Settled",
    "certify_file",
    "confirmed_by_sympy",
    "is_excluded",
    "require_proved",
    "settle_claim",
    "settle_file",
]

DEFAULT_SECONDS = 20
OUT_OF_TIME = "its share of the time ran out"
_SECONDS_FOR_A_DOUBT = 4
_SECONDS_FOR_SYMPY = 3


class Settled(NamedTuple):
    """What the search found for a claim, and how many of its identities sympy confirmed."""

    stated: StatedClaim
    decision: Decision
    sympy_identities: int = 0

    @property
    def record(self) -> dict[str, Any]:
        return {**self.stated.claim.record, "verdict": self.decision.verdict}


def settle_claim(
    stated: StatedClaim,
    cert: Path | None,
    deadline: Deadline,
    earlier: Mapping[str, Settled] | None = None,
) -> Answer[Settled]:
    """Its steps may use those `earlier` claims that are proved.

    Raises `InputError` if the claim is undefined, or if another reading may have another answer.
    """
    earlier = earlier or {}
    try:
        deadline.check()
        with blaming("the claim", (Unreadable,)):
            decision = _decided(stated, earlier, deadline)
        if decision.verdict == "unknown":
            advice = (doubt.advice for doubt in stated.doubts_of_a_no[:1])
            reason = "; note that ".join([str(decision.reason), *advice])
            return Answer.unknown(Settled(stated, decision), reason)
        found = Settled(stated, decision, confirmed_by_sympy([(stated.claim, decision)], deadline))
        if needed := _lemmas_behind(found, earlier):
            support = certify(*_as_one([*needed, found], []), cert, deadline)
        else:
            support = certify(found.record, decision.steps, cert, deadline)
        return support.of(decision.verdict, found)
    except Unfinished as reason:
        return Answer.unknown(Settled(stated, Decision("unknown")), reason)


def _decided(stated: StatedClaim, earlier: Mapping[str, Settled], deadline: Deadline) -> Decision:
    require_proved(stated.provisos, deadline)
    proved = {name: s.stated.claim for name, s in earlier.items() if s.decision.verdict == "yes"}
    via, notes = list[GivenStep](), []
    for text, entry in stated.via.items():
        try:
            step = GivenStep(text, entry, read_step(stated.claim, entry, proved))
            with_steps(stated.claim, [known.via for known in (*via, step)])
            via.append(step)
        except Invalid as fault:
            notes.append(f"the step {text} cannot be used: {fault}")
    decision = decide(stated.claim, stated.invariant, deadline.or_budget(DEFAULT_SECONDS), via=via)
    if decision.verdict == "yes":
        _confirm_yes(stated, deadline)
    elif decision.verdict == "no":
        decision = _confirmed_no(stated, decision, deadline)
    reason = decision.reason and "; ".join([decision.reason, *notes])
    return decision._replace(reason=reason, notes=[*notes, *decision.notes])


def require_proved(provisos: Iterable[tuple[dict[str, Any], str]], deadline: Deadline) -> None:
    for record, message in provisos:
        if _glance(record, deadline).verdict != "yes":
            raise InputError(message)


def _glance(record: Mapping[str, Any], deadline: Deadline) -> Decision:
    """A short search. Nothing is certified: it can only lead to a refusal."""
    budget = deadline.with_budget(_SECONDS_FOR_A_DOUBT, "the time for another reading ran out")
    try:
        decision = decide(Claim(record), [], budget)
    except Invalid:
        decision = Decision("unknown")
    deadline.check()
    return decision


def _confirm_yes(stated: StatedClaim, deadline: Deadline) -> None:
    record = stated.claim.record
    for doubt in stated.doubts_of_a_yes:
        if _glance({**record, "statement": " and ".join(doubt.extra)}, deadline).verdict != "yes":
            raise InputError(doubt.advice)
    if reading := one_sided_reading(stated.claim):
        try:
            verdict = _glance({**record, "assume": reading[0]}, deadline).verdict
        except InputError:  # That reading makes no sense.
            return
        if verdict == "no":
            raise InputError(reading[1])


def _confirmed_no(stated: StatedClaim, decision: Decision, deadline: Deadline) -> Decision:
    """A no stands if it does with more assumed too, or if the assumptions exclude that."""
    claim, record = stated.claim, dict(stated.claim.record)
    for doubt in stated.doubts_of_a_no:
        if not doubt.extra:
            raise InputError(doubt.advice)
        if is_excluded(record["assume"], record["integer"], doubt, deadline):
            continue
        record["assume"] = [*record["assume"], *doubt.extra]
        try:
            rival = _glance(record, deadline)
        except InputError:
            rival = Decision("unknown")
        if rival.verdict != "no":
            raise InputError(doubt.advice)
        if len(rival.steps) == len(decision.steps) == 1 and not claim.sequences:
            decision = rival._replace(notes=decision.notes)  # Its point serves both readings.
    if (
        decision.point
        and len(decision.steps) == 1
        and not (stated.doubts_of_a_no and claim.sequences)
    ):
        point = smaller_counterexample(Claim(record), decision.point, deadline)
        decision = decision._replace(point=point, steps=[{"rule": "point", "values": point}])
    return decision


def is_excluded(
    assume: Sequence[str], integers: Sequence[str], doubt: Doubt, deadline: Deadline
) -> bool:
    """Whether the assumptions contradict the other reading."""
    statement = " and ".join(["0 = 0", *(f"{name} = {name}" for name in integers)])
    record = {"statement": statement, "assume": [*assume, *doubt.extra], "integer": list(integers)}
    try:
        _glance(record, deadline)
    except InputError:
        return True
    return False


def confirmed_by_sympy(decided: Iterable[tuple[Claim, Decision]], deadline: Deadline) -> int:
    """How many identities of these proofs sympy confirms. A disagreement is a bug of ours."""
    proved = [(claim, decision) for claim, decision in decided if decision.verdict == "yes"]
    if not proved:
        return 0
    from threshcap.proofs.symbolic.identities import opinions

    budget, count = deadline.with_budget(_SECONDS_FOR_SYMPY, "sympy's time ran out"), 0
    try:
        for claim, decision in proved:
            for place, holds in opinions(claim, decision.point, decision.identities, budget.check):
                if holds is False:
                    raise EvidenceRejected(f"sympy disagrees with the checker about {place}")
                count += bool(holds)
    except Unfinished:
        deadline.check()
    return count


def _lemmas_behind(found: Settled, earlier: Mapping[str, Settled]) -> list[Settled]:
    """The earlier claims on which a proof rests, in their order."""
    needed, names = [found], set[str]()
    for settled in needed:
        goals = (step for step in settled.decision.steps if step["rule"] == "goals")
        used = {via["lemma"] for step in goals for via in step.get("via", []) if type(via) is dict}
        needed += [earlier[name] for name in sorted(used - names)]
        names |= used
    return [settled for name, settled in earlier.items() if name in names]


def _as_one(claims: list[Settled], left_out: list[str]) -> tuple[dict[str, Any], list[Step]]:
    named = [[settled.stated.name, settled.record] for settled in claims]
    steps = [step for settled in claims for step in ({"rule": "next"}, *settled.decision.steps)]
    return {"kind": "lemmas", "claims": named, "left_out": left_out}, steps


def settle_file(claims: Sequence[StatedClaim], deadline: Deadline) -> list[Answer[Settled]]:
    """Each claim gets its share of the time. Those that ran out then share what is left."""
    waiting, answers = list(claims), dict[str, Answer[Settled]]()
    while waiting:
        is_last, current, waiting = bool(answers), waiting, []
        for place, stated in enumerate(current):
            if is_last and not deadline.remaining:
                break
            share = Deadline(deadline.remaining / (len(current) - place + len(waiting)))
            earlier = {name: answer.evidence for name, answer in answers.items()}
            with stated.blamed():
                answer = settle_claim(stated, None, share, earlier)
            if answer.verdict == "unknown":
                if not share.remaining:
                    _, separator, subgoal = str(answer.reason).partition("; ")
                    answer = replace(answer, reason=f"{OUT_OF_TIME}{separator}{subgoal}")
                is_held_up = not share.remaining or (waiting and stated.via)
                waiting += [stated] if is_held_up and not is_last else []
            answers[stated.name] = answer
    return list(answers.values())


def certify_file(answers: Sequence[Answer[Settled]], cert: Path) -> None:
    """Write one certificate for the claims that are settled, if any are."""
    decided = [answer.evidence for answer in answers if answer.verdict != "unknown"]
    left_out = [answer.evidence.stated.name for answer in answers if answer.verdict == "unknown"]
    if decided:
        with suppress(Unfinished):  # Each has passed in time already, so only Ctrl-C stops this.
            certify(*_as_one(decided, left_out), cert, Deadline())
