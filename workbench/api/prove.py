"""Does this inequality hold wherever these assumptions do?"""

from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from threshcap.api.keywords import public
from threshcap.api.options import Destination, ProveOptions
from threshcap.api.prove_arguments import (
    ClaimTexts,
    Induction,
    blaming,
    other_readings,
    single_indices,
)
from threshcap.api.prove_result import ProveResult
from threshcap.api.settings import Settings
from threshcap.models.base.atomic_files import write_file
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError
from threshcap.proofs.answers.certify import certify
from threshcap.proofs.checker.fields import Unreadable
from threshcap.proofs.checker.heartbeat import paced
from threshcap.proofs.checker.inequality.claim import Claim, comparisons
from threshcap.proofs.prover.explain import statement_line
from threshcap.proofs.prover.prove import decide
from threshcap.text.lemma_documents import DOCUMENT_FORMATS

__all__ = ["Induction", "ProveResult", "prove"]

DEFAULT_SECONDS = 20


@public
def prove(claim: Any = None, **options: Unpack[ProveOptions]) -> ProveResult:
    """Decide whether a comparison holds for all real values that meet the assumptions.

    The checker accepts the proof or the counterexample before it is returned.

    Args:
        claim: Text such as "x^2 + 1 >= 2*x", or a sympy relation. Several must all hold.
        assume: Text such as "x, y > 0, x + y = 1", a sympy relation, or a list of them. The signs
            and integrality declared for sympy symbols are assumed too.
        integer: The variables that range over the integers: "n, m", or a list.
        time_limit: Seconds by the clock, after which the verdict is unknown. Default: 20 seconds
            of processor time for each claim.

    Raises:
        InputError: If the claim cannot be read, is past a limit or is undefined at an allowed
            point, or if the assumptions contradict each other.

    >>> prove("4*(n+m)^3 >= 27*n^2*m", assume="n, m >= 0").verdict
    'yes'
    >>> prove("(4*x - 3)^2 > 0").counterexample
    {'x': '3/4'}
    """
    assume, integer, induction = options["assume"], options["integer"], options["induction"]
    file = options["file"]
    settings = Settings.of(options, [file], "document")
    files = settings.files
    if file is None:
        if claim is None:
            raise InputError("give a claim, or --file with a file of claims")
        record, hints = ClaimTexts().record(claim, assume, integer, induction)
        result = _answer(record, hints, settings.deadline, files.cert)
    elif claim is not None or induction is not None or ClaimTexts().comparisons("--assume", assume):
        raise InputError("with --file, each claim and its assumptions stand in the file")
    elif files.cert:
        raise InputError("a certificate holds one claim, so --cert cannot go with --file")
    else:
        result = _answer_file(file, integer, settings.deadline)
    if files.export:
        document = DOCUMENT_FORMATS[files.format](result._passages())
        write_file(files.destination(files.export, result), document)
    return result


def _answer_file(file: Destination, integer: Any, deadline: Deadline) -> ProveResult:
    """Each claim gets its share of the time. Those that ran out then share what is left."""
    from threshcap.api.prove_file import read_claims

    waiting, answers = read_claims(file, integer), {}
    for _ in range(2):
        claims, waiting = waiting, []
        for place, claim in enumerate(claims):
            share = Deadline(deadline.remaining / (len(claims) - place))
            with claim.blamed():
                answer = _answer(claim.record, [], share, None)
            if answer.verdict == "unknown" and not share.remaining:
                _, joint, subgoal = str(answer.reason).partition("; ")
                answer = replace(answer, reason=f"its share of the time ran out{joint}{subgoal}")
                waiting.append(claim)
            answers[claim.name] = replace(answer, name=claim.name)
        if not deadline.remaining:
            break
    return ProveResult._of_file(list(answers.values()))


def _answer(
    record: dict[str, Any], hints: list[str], deadline: Deadline, cert: Path | None
) -> ProveResult:
    with blaming("the claim"):
        question = Claim(record)
        question.check_invariant(comparisons(hints))
    result = ProveResult(
        verdict="unknown", basis=None, statement=str(question), _marked=(statement_line(question),)
    )
    try:
        deadline.check()
        with blaming("the claim", (Unreadable,)):
            answer = decide(question, hints, deadline.or_budget(DEFAULT_SECONDS))
        if answer.verdict == "unknown":
            result = replace(result, reason=answer.reason)
        else:
            with paced(deadline.check):
                decided = record | {"verdict": answer.verdict}
                support = certify(decided, answer.steps, cert, deadline)
            result = replace(
                result,
                verdict=answer.verdict,
                basis=support.basis,
                counterexample=answer.point if answer.verdict == "no" else None,
                proof=tuple(answer.lines),
                lemmas=support.lemmas,
                _marked=(*result._marked, *answer.marked_lines),
            )
    except Unfinished as reason:
        result = replace(result, reason=str(reason))
    # The other reading only adds comparisons: a yes stands with more assumed, a no with more asked.
    texts = [] if result.verdict == "yes" else record["assume"]
    if result.verdict != "no":
        texts = [record["statement"], *texts]
    notes = other_readings(texts) + (() if result.verdict == "yes" else single_indices(question))
    return replace(result, notes=notes)
