"""The answer of `verify`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from threshcap.api.shared.results import Result

__all__ = ["VerifyResult"]


@dataclass(frozen=True, kw_only=True)
class VerifyResult(Result):
    """The answer of `verify`. Its verdict is yes for a valid certificate, even of a claim of no.

    `statement` is the claim in words, and `lemmas` the general facts that were taken on trust.
    `notes` say how the input of `against` was read. For a network, yes means that it gives
    every label, and the `reason` of a no is a row at which it does not.
    """

    claim: Mapping[str, Any] | None = field(default=None, repr=False)
    statement: str | None = None
    lemmas: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    _subject: str = field(default="certificate", repr=False)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "claim": self.claim and dict(self.claim),
            "statement": self.statement,
            "lemmas": list(self.lemmas),
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        return "\n".join([self._outcome(), *(f"  Input: {note}" for note in self.notes)])

    def _outcome(self) -> str:
        if self.verdict == "unknown":
            return f"unknown: {self.reason}"
        if self.verdict == "no":
            claimed = [f"  It claims that {self.statement}."] if self.statement else []
            return "\n".join([f"no: {self.reason}", *claimed])
        if self._subject == "network":
            return f"yes: {self.statement} ({self.basis})"
        lines = ["yes: the certificate is valid", f"  It proves that {self.statement}."]
        return "\n".join(lines + [f"  Trusted lemma: {lemma}." for lemma in self.lemmas])
