"""A statement of the paper as data: its parts, their checks, and how each should end."""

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
    """`given` names the results that lead from the checks to the `text`, outside the machine."""

    text: str
    checks: tuple[Check, ...]
    expected: Status
    role: Role = "claim"
    given: str = ""


@dataclass(frozen=True)
class Erratum:
    kind: Literal[
        "error",
        "missing hypothesis",
        "convention",
        "error in a proof",
        "gap in a proof",
        "misprint",
    ]
    text: str


class Statement:
    def __init__(self, id: str, claim: str, *parts: Part, erratum: Erratum | None = None) -> None:
        self.id, self.claim, self.parts, self.erratum = id, claim, parts, erratum

    def restated(self, id: str) -> "Statement":
        return Statement(id, f"the same as {self.id}", *self.parts)


def proved(text: str, *checks: Check, given: str = "") -> Part:
    return Part(text, checks, "proved", given=given)


def checked(text: str, *checks: Check, given: str = "") -> Part:
    return Part(text, checks, "checked", given=given)


def refuted(text: str, check: Check, given: str = "") -> Part:
    return Part(text, (check,), "refuted", given=given)


def cited(text: str, reason: str) -> Part:
    return Part(text, (NoCheck("cited", reason),), "cited")


def unsettled(text: str, reason: str) -> Part:
    return Part(text, (NoCheck("open", reason),), "open")


def step(part: Part) -> Part:
    return replace(part, role="step")


def slip(text: str, check: Check) -> Part:
    """A false step, which leaves the statement standing."""
    return step(refuted(text, check))


def correction(part: Part) -> Part:
    return replace(part, role="correction")


def support(part: Part) -> Part:
    return replace(part, role="support")
