"""A statement of the paper as data, and its review, in which premises cap each status."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from threshcap.models.base.deadline import Unfinished
from threshcap.proofs.paper.checks import Check, CheckOutcome, Lab, NoCheck, Status

__all__ = [
    "Erratum",
    "Part",
    "PartReview",
    "Review",
    "Reviewer",
    "Statement",
    "checked",
    "cited",
    "correction",
    "proved",
    "refuted",
    "slip",
    "step",
    "support",
    "unsettled",
]

# A claim is asserted by the statement, and a step by its proof or the text around it. A
# correction replaces something false. Support is further evidence, or a remark of ours.
Role = Literal["claim", "step", "correction", "support"]

_WEAKEST_FIRST: list[Status] = ["refuted", "unknown", "open", "cited", "checked", "proved"]


@dataclass(frozen=True)
class Part:
    """One assertion, with its checks and the status that they are `expected` to find.

    `given` has the ids of its premises: the statements that lead from the checks to the `text`.
    The part's status is never stronger than theirs.
    """

    text: str
    checks: tuple[Check, ...]
    expected: Status
    role: Role = "claim"
    given: tuple[str, ...] = ()


@dataclass(frozen=True)
class Erratum:
    """What is wrong in the paper. `only_at` names the trivial case, if nothing else fails."""

    kind: Literal[
        "error",
        "missing hypothesis",
        "convention",
        "error in a proof",
        "gap in a proof",
        "misprint",
        "side remark",
    ]
    text: str
    only_at: str | None = None


class Statement:
    """A row of the table. `claim` is its headline, which must carry all its hypotheses.

    `section` is needed only if the id does not show it.
    """

    def __init__(
        self, id: str, claim: str, *parts: Part, erratum: Erratum | None = None, section: str = ""
    ) -> None:
        self.id, self.claim, self.parts = id, claim, parts
        self.erratum, self.section = erratum, section

    def restated(self, id: str) -> "Statement":
        """Return the same claims under another id, without the steps of their proof."""
        claims = (part for part in self.parts if part.role == "claim")
        return Statement(id, f"{self.claim} (as {self.id})", *claims)


def proved(text: str, *checks: Check, given: tuple[str, ...] = ()) -> Part:
    """Make a claim whose checks are proofs for all sizes."""
    return Part(text, checks, "proved", given=given)


def checked(text: str, *checks: Check, given: tuple[str, ...] = ()) -> Part:
    """Make a claim that some check shows only in finitely many cases."""
    return Part(text, checks, "checked", given=given)


def refuted(text: str, check: Check, given: tuple[str, ...] = ()) -> Part:
    """Make a claim that is false as printed."""
    return Part(text, (check,), "refuted", given=given)


def cited(text: str, reason: str) -> Part:
    """Make a claim that rests on a publication alone."""
    return Part(text, (NoCheck("cited", reason),), "cited")


def unsettled(text: str, reason: str) -> Part:
    """Make a claim that is a question, a conjecture, or too loose to check."""
    return Part(text, (NoCheck("open", reason),), "open")


def step(part: Part) -> Part:
    return replace(part, role="step")


def slip(text: str, check: Check) -> Part:
    """Make a false step, which does not change the statement's status."""
    return step(refuted(text, check))


def correction(part: Part) -> Part:
    return replace(part, role="correction")


def support(part: Part) -> Part:
    return replace(part, role="support")


def _weakest(statuses: Iterable[Status]) -> Status:
    return min(statuses, key=_WEAKEST_FIRST.index)


def _capped(found: Status, premises: Iterable[Status]) -> Status:
    """Return the status of a part whose own checks had the status `found`.

    Nothing follows from a false premise, and a refutation needs premises that stand.
    """
    cap = _weakest(["proved", *("open" if one == "refuted" else one for one in premises)])
    if found == "refuted":
        return cap if cap in ("unknown", "open") else found
    return _weakest([found, cap])


@dataclass(frozen=True)
class PartReview:
    """What a run found for one part of a statement.

    `own_status` is what its own checks found. `status` is that, capped by the statuses of its
    `premises`, which `given` names in words. `expected` is the status on record.
    """

    role: Role
    text: str
    status: Status
    expected: Status
    given: str | None
    evidence: tuple[str, ...]
    counterexample: str | None
    own_status: Status
    premises: tuple[tuple[str, Status], ...]

    @property
    def is_surprise(self) -> bool:
        return self.status not in (self.expected, "unknown")


@dataclass(frozen=True)
class Review:
    """What a run found for one statement. `claim` is the statement, with its hypotheses."""

    id: str
    claim: str
    parts: tuple[PartReview, ...]
    erratum: Erratum | None

    @property
    def status(self) -> Status:
        """The status of its weakest claim. A known slip in a proof does not refute it."""
        if any(part.is_surprise and part.status == "refuted" for part in self.parts):
            return "refuted"
        if any(part.status == "unknown" for part in self.parts):
            return "unknown"
        return _weakest(part.status for part in self.parts if part.role == "claim")

    @property
    def as_recorded(self) -> bool | None:
        """Whether every part ended as on record; None if that is not known."""
        if any(part.is_surprise for part in self.parts):
            return False
        return None if self.status == "unknown" else True

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "status": self.status,
            "claim": self.claim,
            "as_recorded": self.as_recorded,
            "erratum": self.erratum and dict(vars(self.erratum)),
            "parts": [
                vars(part) | {"evidence": list(part.evidence), "premises": dict(part.premises)}
                for part in self.parts
            ],
        }


class Reviewer:
    """Reviews statements, and first their premises. Each check runs once."""

    def __init__(self, statements: Iterable[Statement], lab: Lab) -> None:
        self._statements = {statement.id: statement for statement in statements}
        self._lab = lab
        self._reviews: dict[str, Review] = {}
        self._findings: dict[int, CheckOutcome] = {}

    def review(self, name: str) -> Review:
        if name not in self._reviews:
            statement = self._statements[name]
            parts = tuple(map(self._part_review, statement.parts))
            self._reviews[name] = Review(name, statement.claim, parts, statement.erratum)
        return self._reviews[name]

    def _part_review(self, part: Part) -> PartReview:
        findings = list(map(self._finding, part.checks))
        found = min(findings, key=lambda finding: _WEAKEST_FIRST.index(finding.status))
        premises = {name: self.review(name).status for name in part.given}
        # A cap must not hide that the part's own checks have changed.
        is_as_recorded = found.status in (part.expected, "unknown")
        return PartReview(
            role=part.role,
            text=part.text,
            status=_capped(found.status, premises.values()),
            expected=self._on_record(part) if is_as_recorded else part.expected,
            given=" and ".join(part.given) or None,
            evidence=tuple(line for finding in findings for line in finding.evidence),
            counterexample=found.counterexample,
            own_status=found.status,
            premises=tuple(premises.items()),
        )

    def _on_record(self, part: Part) -> Status:
        """Return the status that the part has if every check ends as expected."""
        premises = (self._statements[name].parts for name in part.given)
        claims = (part for parts in premises for part in parts if part.role == "claim")
        return _capped(part.expected, map(self._on_record, claims))

    def _finding(self, check: Check) -> CheckOutcome:
        if id(check) not in self._findings:
            try:
                self._findings[id(check)] = check.run(self._lab)
            except (Unfinished, TimeoutError) as reason:
                self._findings[id(check)] = CheckOutcome("unknown", (str(reason),))
        return self._findings[id(check)]
