"""A verdict, what it rests on, and its evidence, as plain data."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, Literal, TypedDict, TypeVar

__all__ = ["CITED", "COMPUTED", "SAMPLED", "Answer", "Basis", "Support", "Verdict", "weakest"]

Verdict = Literal["yes", "no", "unknown"]
Basis = Literal["certified", "computed", "cited", "sampled"]
Evidence = TypeVar("Evidence")

_WEAKEST_FIRST = ("sampled", "cited", "computed")


class Headline(TypedDict):
    verdict: Verdict
    basis: Basis | None
    reason: str | None


@dataclass(frozen=True)
class Support:
    """What a verdict rests on.

    `lemmas` are the general facts that the checker took on trust. `reason` says why the checker
    has not seen the evidence, if it was past the checker's limits.
    """

    basis: Basis
    lemmas: tuple[str, ...] = ()
    reason: str | None = None

    def of(
        self, verdict: Literal["yes", "no"], evidence: Evidence, reason: str | None = None
    ) -> "Answer[Evidence]":
        return Answer(verdict, self.basis, evidence, self.reason or reason, self.lemmas)


COMPUTED, CITED, SAMPLED = Support("computed"), Support("cited"), Support("sampled")


@dataclass(frozen=True)
class Answer(Generic[Evidence]):
    """Made by `Support.of` or by `unknown`. An unknown's evidence is what was proved so far."""

    verdict: Verdict
    basis: Basis | None
    evidence: Evidence
    reason: str | None = None
    lemmas: tuple[str, ...] = ()

    @staticmethod
    def unknown(evidence: Evidence, reason: object) -> "Answer[Evidence]":
        return Answer("unknown", None, evidence, str(reason))

    @property
    def headline(self) -> Headline:
        """The fields that every public result begins with."""
        return {"verdict": self.verdict, "basis": self.basis, "reason": self.reason}


def weakest(supports: Iterable[Support]) -> Support:
    """What an answer rests on if it needs all of these. There must be at least one."""
    given = list(supports)
    doubtful = (support for basis in _WEAKEST_FIRST for support in given if support.basis == basis)
    least = next(doubtful, given[0])
    lemmas = sorted({lemma for support in given for lemma in support.lemmas})
    return Support(least.basis, tuple(lemmas), least.reason)
