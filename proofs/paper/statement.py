"""A statement of the paper as data: its parts, with their checks, premises and records."""

from dataclasses import dataclass, replace
from typing import Literal

from threshcap.proofs.paper.checks import Check, NoCheck, Status

__all__ = [
    "Erratum",
    "Part",
    "Role",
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
