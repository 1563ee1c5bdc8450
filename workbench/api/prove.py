"""Does this inequality hold wherever these assumptions do?"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

from threshcap.api.prove_arguments import ClaimTexts, Induction, blaming, other_readings
from threshcap.api.shared.keywords import public
from threshcap.api.shared.options import ProveOptions
from threshcap.api.shared.results import Result
from threshcap.api.shared.settings import Settings
from threshcap.models.base.deadline import OutOfTime
from threshcap.proofs.certificate import certify
from threshcap.proofs.checker.fields import Unreadable
from threshcap.proofs.checker.heartbeat import paced
from threshcap.proofs.checker.inequality.claim import Claim, comparisons
from threshcap.proofs.prover.base.effort import Effort
from threshcap.proofs.prover.explain import point_text
from threshcap.proofs.prover.prove import decide

__all__ = ["Induction", "ProveResult", "prove"]

_MAX_SHOWN_LINES = 200
_MAX_SHOWN_WIDTH = 2000


@dataclass(frozen=True, kw_only=True)
class ProveResult(Result):
    """The answer of `prove`.

    `statement` is the claim as it was understood. A yes has the lines of a `proof`, which may rest
    on the general `lemmas` named. A no has a `counterexample`, with exact values as in JSON.
    `notes` warn of another sensible reading of the text, which might have another answer.
    """

    statement: str
    counterexample: Mapping[str, Any] | None = None
    proof: tuple[str, ...] = field(default=(), repr=False)
    lemmas: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "statement": self.statement,
            "counterexample": self.counterexample and dict(self.counterexample),
            "proof": list(self.proof),
            "lemmas": list(self.lemmas),
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        if self.verdict == "unknown":
            return f"unknown: {self.reason}"
        if self.verdict == "no":
            lines = [f"no: it is false that {self.statement} ({self.basis})"]
            if self.counterexample:
                lines.append(f"  It fails at {point_text(self.counterexample)}.")
            if {"e", "pi"} & {*(self.counterexample or ())}:
                lines.append("  Every name is a variable here; Euler's number is exp(1).")
            return "\n".join(lines)
        shown = [
            line if len(line) <= _MAX_SHOWN_WIDTH else f"{line[:_MAX_SHOWN_WIDTH]}..."
            for line in self.proof[:_MAX_SHOWN_LINES]
        ]
        if shown != list(self.proof):
            shown.append("The proof is cut short here; --json has all of it.")
        return "\n  ".join([f"yes: {self.statement} ({self.basis})", *shown])


@public
def prove(
    claim: Any,
    *,
    assume: Any = (),
    integer: Any = (),
    induction: Induction | None = None,
    **options: Unpack[ProveOptions],
) -> ProveResult:
    """Decide whether a comparison holds for all real values that meet the assumptions.

    The checker accepts the proof or the counterexample before it is returned.

    Args:
        claim: Text such as "x^2 + 1 >= 2*x", or a sympy relation. Several must all hold.
        assume: Text such as "x, y > 0, x + y = 1", a sympy relation, or a list of them. The signs
            and integrality declared for sympy symbols are assumed too.
        integer: The variables that range over the integers: "n, m", or a list.
        induction: Makes the claim one about the accumulators of every sequence.
        time_limit: Seconds by the clock, after which the verdict is unknown. Default: 20 seconds
            of processor time.

    Raises:
        InputError: If the claim cannot be read, is past a limit or is undefined at an allowed
            point, or if the assumptions contradict each other.

    >>> prove("4*(n+m)^3 >= 27*n^2*m", assume="n, m >= 0").verdict
    'yes'
    >>> prove("(4*x - 3)^2 > 0").counterexample
    {'x': '3/4'}
    """
    settings = Settings.of(options)
    record, hints = ClaimTexts().record(claim, assume, integer, induction)
    result = _answer(record, hints, settings)
    # The other reading only adds comparisons: a yes stands with more assumed, a no with more asked.
    texts = [] if result.verdict == "yes" else record["assume"]
    if result.verdict != "no":
        texts = [record["statement"], *texts]
    return replace(result, notes=other_readings(texts))


def _answer(record: dict[str, Any], hints: list[str], settings: Settings) -> ProveResult:
    deadline = settings.deadline
    with blaming("the claim"):
        question = Claim(record)
        question.check_invariant(comparisons(hints))
    unknown = ProveResult(verdict="unknown", basis=None, statement=str(question))
    try:
        deadline.check()
        with blaming("the claim", (Unreadable,)):
            answer = decide(question, hints, Effort(deadline))
        if answer.verdict == "unknown":
            return replace(unknown, reason=answer.reason)
        with paced(deadline.check):
            decided = record | {"verdict": answer.verdict}
            lemmas = certify(decided, answer.steps, settings.files.cert, deadline.check)
    except OutOfTime as reason:
        return replace(unknown, reason=str(reason))
    return ProveResult(
        verdict=answer.verdict,
        basis="certified",
        statement=str(question),
        counterexample=answer.point if answer.verdict == "no" else None,
        proof=tuple(answer.lines),
        lemmas=lemmas,
    )
