"""Deriving an optimum: propose cases, have them proved, and learn from each counterexample.

Each is proved for new variables in place of that point, which keeps its radicals out of the proof.
"""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import sympy

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError
from threshcap.models.evidence import Step
from threshcap.proofs.checker.extremum import Obligation, Problem
from threshcap.proofs.checker.fields import Unreadable
from threshcap.proofs.checker.inequality.claim import Claim
from threshcap.proofs.optima.ascent import climber
from threshcap.proofs.optima.program import Program
from threshcap.proofs.optima.proposal import NoProposal, Proposer
from threshcap.proofs.optima.samples import Samples
from threshcap.proofs.prover.prove import Decision, decide
from threshcap.proofs.symbolic.budget import attempt, budget, is_from_sympy, unbudgeted
from threshcap.proofs.symbolic.printing import written
from threshcap.proofs.symbolic.translation import read

__all__ = ["Underived", "derive"]

DEFAULT_SECONDS = 60
_SECONDS_PER_TRY = (1.5, 6, float("inf"))
_MAX_PROPOSALS = 25
_CALLS_FOR_LEMMAS = 2_000_000

Lemma = dict[str, Any]


class Derivation(NamedTuple):
    """The `domain`, `cases` and `cover` of a claim, and the proof of each of its obligations."""

    fields: dict[str, Any]
    proofs: Sequence[tuple[Obligation, Decision]]

    @property
    def steps(self) -> list[Step]:
        return [step for _, answer in self.proofs for step in ({"rule": "next"}, *answer.steps)]


class Underived(Exception):
    """No optimum was proved. The message says why."""


class _Failure(NamedTuple):
    obligation: Obligation
    answer: Decision


def derive(problem: Problem, deadline: Deadline) -> Derivation:
    """Raises `Underived` or `Unfinished`, or `InputError` if the problem is empty or undefined."""
    try:
        return _Deriver(problem, deadline).derivation()
    except NoProposal as reason:
        raise Underived(str(reason)) from None
    except Exception as error:
        if is_from_sympy(error):
            raise Underived("sympy could not work with this expression") from None
        raise


class _Deriver:
    def __init__(self, problem: Problem, deadline: Deadline) -> None:
        self._problem, self._deadline = problem, deadline.or_budget(DEFAULT_SECONDS)
        self._check = self._deadline.check
        self._proofs: dict[tuple[str, tuple[str, ...]], Decision] = {}

    def derivation(self) -> Derivation:
        problem, example = self._problem, self._example()
        with budget(self._check):
            program = Program(problem)
            samples = Samples(program, example)
            proposer = Proposer(program, samples, self._check)
            for _ in range(_MAX_PROPOSALS):
                fields = proposer.proposal()
                with unbudgeted():
                    failure = self._failure(program, fields)
                if failure is None:
                    obligations = problem.obligations(fields)
                    return Derivation(
                        fields, [(need, self._proofs[need[2:]]) for need in obligations]
                    )
                obligation, answer = failure
                if answer.verdict != "no" or answer.point is None:
                    break
                samples.add(answer.point, obligation.role in ("bound", "domain", "cover"))
        raise Underived(_doubt(obligation, answer))

    def _example(self) -> dict[str, Any]:
        """A point that meets the assumptions. The prover refuses an objective that is undefined."""
        problem = self._problem
        text = problem.objective.text
        defined = Obligation("definition", None, f"{text} = {text}", problem.assume)
        answer = decide(Claim(defined.claim), [], self._for_a_try(_SECONDS_PER_TRY[0]))
        if answer.point is None:
            possible = defined._replace(statement="0 = 0")
            answer = decide(Claim(possible.claim), [], self._deadline)
        if answer.point is None:
            self._check()
            raise Underived("no point that meets the assumptions was found")
        return answer.point

    def _failure(self, program: Program, fields: dict[str, Any]) -> _Failure | None:
        """Prove a proposal, and put into its cases the lemmas that were needed.

        All get a short try first, since what is false is usually refuted at once.
        """
        problem, cases = self._problem, fields["cases"]
        for seconds in _SECONDS_PER_TRY:
            doubt = None
            for need in list(problem.obligations(fields)):
                failure = self._first_failure([need], seconds)
                if failure and failure.answer.verdict == "no":
                    return failure
                case = cases[need.case] if failure and need.role == "bound" else None
                if not (case and self._add_lemmas(program, fields, case, seconds)):
                    doubt = doubt or failure
            if doubt is None:
                break
        return doubt

    def _add_lemmas(
        self, program: Program, fields: dict[str, Any], case: dict[str, Any], seconds: float
    ) -> bool:
        """Try to reach the bound of a case by way of lemmas, and return whether that worked."""
        options = attempt(lambda: list(lemma_sets(program, case)), self._check, _CALLS_FOR_LEMMAS)
        for lemmas in options or ():
            wanted = self._problem.obligations(
                fields | {"cases": [case | {"lemmas": lemmas}], "cover": 0}
            )
            if not self._first_failure(
                (need for need in wanted if need.role in ("lemma", "bound")), seconds
            ):
                case["lemmas"] = lemmas
                return True
        return False

    def _first_failure(self, obligations: Iterable[Obligation], seconds: float) -> _Failure | None:
        for need in obligations:
            if need[2:] not in self._proofs:
                answer = self._decided(need, self._for_a_try(seconds))
                if answer.verdict != "yes":
                    return _Failure(need, answer)
                self._proofs[need[2:]] = answer
        return None

    def _decided(self, obligation: Obligation, deadline: Deadline) -> Decision:
        try:
            return decide(Claim(obligation.claim), [], deadline, climber(self._problem.variables))
        except (InputError, Unreadable) as error:  # The fault is in our proposal.
            return Decision("unknown", reason=str(error))

    def _for_a_try(self, seconds: float) -> Deadline:
        # The process's time, since a try may spend most of its own in a solver's thread.
        return self._deadline.with_budget(seconds, "the try ran out of time", time.process_time)


def _doubt(obligation: Obligation, answer: Decision) -> str:
    if answer.verdict == "no":
        return "each optimum that sympy proposed was refuted"
    given = f" for {' and '.join(obligation.assume)}" if obligation.assume else ""
    return f"it remains to prove {obligation.statement}{given} ({answer.reason})"


def lemma_sets(program: Program, case: Mapping[str, Any]) -> Iterator[list[Lemma]]:
    """Yield lists of lemmas, from any one of which the bound of a case might follow."""
    objective = program.objective
    if "at" not in case or objective.has(sympy.Min, sympy.Max, sympy.Abs):
        return
    mark = "_" * max(map(len, program.symbols))  # So that no name is taken.
    twins = {x: sympy.Symbol(f"{x}{mark}", **x.assumptions0) for x in program.variables}
    at = {x: read(case["at"][x.name], program.symbols) for x in program.variables}

    def lemma(term: Any, bound: Any, *given: str) -> Lemma:
        used = [x for x in program.variables if bound.has(twins[x])]
        signs = [f"{twins[x]} > 0" for x in used if x.is_nonnegative and at[x] != 0]
        return {
            "let": {twins[x].name: case["at"][x.name] for x in used},
            "given": " and ".join([*signs, *given]),
            "shows": f"{written(term)} <= {written(bound)}",
        }

    slopes = [objective.diff(x) for x in program.variables]
    if all(sympy.simplify(slope.xreplace(at)) == 0 for slope in slopes):
        numerators = (sympy.together(slope.xreplace(twins)).as_numer_denom()[0] for slope in slopes)
        reached = {"shows": f"{written(objective.xreplace(at))} = {program.sign}*({case['value']})"}
        stationary = (f"{written(numerator)} = 0" for numerator in numerators if numerator != 0)
        yield [lemma(objective, objective.xreplace(twins), *stationary), reached]
    terms: dict[Any, Any] = {}
    for term in sympy.Add.make_args(objective):
        involved = frozenset(term.free_symbols & {*program.variables})
        terms[involved] = terms.get(involved, 0) + term
    if all(len(names) <= 1 for names in terms):
        curved = [(x, term) for names, term in terms.items() for x in names if term.diff(x).has(x)]
        yield [
            lemma(term, term.xreplace(twins) + term.diff(x).xreplace(twins) * (x - twins[x]))
            for x, term in curved
        ]
