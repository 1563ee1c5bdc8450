"""Running a statement's checks, and summing up what they found."""

from dataclasses import dataclass
from typing import Any

from threshcap.models.base.deadline import OutOfTime
from threshcap.proofs.paper.checks import Check, Finding, Status
from threshcap.proofs.paper.queries import Lab
from threshcap.proofs.paper.statement import Erratum, Part, Role, Statement

__all__ = ["PartReview", "Review", "review"]

_WEAKEST_FIRST: list[Status] = ["refuted", "unknown", "open", "cited", "checked", "proved"]


@dataclass(frozen=True)
class PartReview:
    """`status` is what the run found, and `expected` is what is on record."""

    role: Role
    text: str
    status: Status
    expected: Status
    given: str | None
    evidence: tuple[str, ...]
    counterexample: str | None

    @property
    def is_surprise(self) -> bool:
        return self.status not in (self.expected, "unknown")


@dataclass(frozen=True)
class Review:
    id: str
    claim: str
    parts: tuple[PartReview, ...]
    erratum: Erratum | None

    @property
    def status(self) -> Status:
        """That of its weakest claim. A known slip in a proof does not refute the statement."""
        if any(part.is_surprise and part.status == "refuted" for part in self.parts):
            return "refuted"
        if any(part.status == "unknown" for part in self.parts):
            return "unknown"
        claims = {part.status for part in self.parts if part.role == "claim"}
        weakest = min(claims, key=_WEAKEST_FIRST.index)
        return "checked" if weakest == "cited" and len(claims) > 1 else weakest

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
            "parts": [vars(part) | {"evidence": list(part.evidence)} for part in self.parts],
        }


def review(statement: Statement, lab: Lab) -> Review:
    parts = tuple(_part_review(part, lab) for part in statement.parts)
    return Review(statement.id, statement.claim, parts, statement.erratum)


def _part_review(part: Part, lab: Lab) -> PartReview:
    findings = [_finding(check, lab) for check in part.checks]
    weakest = min(findings, key=lambda finding: _WEAKEST_FIRST.index(finding.status))
    return PartReview(
        role=part.role,
        text=part.text,
        status=weakest.status,
        expected=part.expected,
        given=part.given or None,
        evidence=tuple(line for finding in findings for line in finding.evidence),
        counterexample=weakest.counterexample,
    )


def _finding(check: Check, lab: Lab) -> Finding:
    try:
        return check.run(lab)
    except (OutOfTime, TimeoutError) as reason:
        return Finding("unknown", (str(reason),))
