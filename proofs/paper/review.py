"""Running the checks of statements, and capping each status by those of its premises."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from threshcap.models.base.deadline import Unfinished
from threshcap.proofs.paper.checks import Check, Finding, Status
from threshcap.proofs.paper.queries import Lab
from threshcap.proofs.paper.statement import Erratum, Part, Role, Statement

__all__ = ["PartReview", "Review", "Reviewer"]

_WEAKEST_FIRST: list[Status] = ["refuted", "unknown", "open", "cited", "checked", "proved"]


def _weakest(statuses: Iterable[Status]) -> Status:
    return min(statuses, key=_WEAKEST_FIRST.index)


def _capped(own: Status, premises: Iterable[Status]) -> Status:
    """Return the status of a part whose own checks found `own`.

    Nothing follows from a false premise, and a refutation needs premises that stand.
    """
    cap = _weakest(["proved", *("open" if one == "refuted" else one for one in premises)])
    if own == "refuted":
        return cap if cap in ("unknown", "open") else own
    return _weakest([own, cap])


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
        self._findings: dict[int, Finding] = {}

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
        claims = (own for parts in premises for own in parts if own.role == "claim")
        return _capped(part.expected, map(self._on_record, claims))

    def _finding(self, check: Check) -> Finding:
        if id(check) not in self._findings:
            try:
                self._findings[id(check)] = check.run(self._lab)
            except (Unfinished, TimeoutError) as reason:
                self._findings[id(check)] = Finding("unknown", (str(reason),))
        return self._findings[id(check)]
