"""The greatest or least value of an expression, in cases of its parameters."""

from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError
from threshcap.proofs.answers.answer import Answer
from threshcap.proofs.answers.certify import certify
from threshcap.proofs.answers.inequalities import confirmed_by_sympy, is_excluded, require_proved
from threshcap.proofs.checker.extremum import Problem
from threshcap.proofs.checker.fields import Unreadable
from threshcap.proofs.checker.inequality.claim import Claim
from threshcap.proofs.optima.derive import Underived, derive
from threshcap.proofs.reading.questions import StatedProblem
from threshcap.proofs.reading.texts import blaming

__all__ = ["MAX_VARIABLES", "Optimized", "checked_problem", "optimized"]

MAX_VARIABLES = 8
MAX_PARAMETERS = 12


class Optimized(NamedTuple):
    """The `cases`, `domain` and `roots` of the certificate's claim."""

    cases: tuple[dict[str, Any], ...] = ()
    domain: str = ""
    sympy_identities: int = 0
    roots: Mapping[str, Any] = MappingProxyType({})


def checked_problem(stated: StatedProblem) -> Problem:
    with blaming("the problem"):
        problem = Problem(stated.record)
    if len(problem.variables) > MAX_VARIABLES or len(problem.parameters) > MAX_PARAMETERS:
        limits = f"{MAX_VARIABLES} variables and {MAX_PARAMETERS} parameters"
        raise InputError(f"the problem is past the limit of {limits}")
    return problem


def optimized(stated: StatedProblem, cert: Path | None, deadline: Deadline) -> Answer[Optimized]:
    """The verdict is yes if the optimum is attained in every case."""
    problem = checked_problem(stated)
    try:
        deadline.check()
        require_proved(stated.provisos, deadline)
        with blaming("the problem", (Unreadable,)):
            derivation = derive(problem, deadline)
        cases = tuple(derivation.fields["cases"])
        missing = [case for case in cases if "at" not in case]
        for doubt in stated.doubts_of_a_no if missing else ():
            # The answer stands if an optimum is missing under the other reading too.
            whens = ([*problem.assume, *filter(None, [case["when"]])] for case in missing)
            is_ruled_out = is_excluded(problem.assume, [], doubt, deadline)
            if not is_ruled_out and all(is_excluded(when, [], doubt, deadline) for when in whens):
                raise InputError(doubt.advice)
        proofs = ((Claim(need.claim), decision) for need, decision in derivation.proofs)
        count = confirmed_by_sympy(proofs, deadline)
        support = certify(stated.record | derivation.fields, derivation.steps, cert, deadline)
    except (Unfinished, Underived) as reason:
        advice = (doubt.advice for doubt in stated.doubts_of_a_no[:1])
        return Answer.unknown(Optimized(), "; note that ".join([str(reason), *advice]))
    faults = sorted({"unbounded" if case["value"] is None else "not attained" for case in missing})
    extent = " for some values of the parameters" * (len(missing) < len(cases))
    why = f"the optimum is {' or '.join(faults)}{extent}" if missing else None
    found = Optimized(cases, derivation.fields["domain"], count, derivation.fields.get("roots", {}))
    return support.of("no" if missing else "yes", found, why)
