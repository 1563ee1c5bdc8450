"""The answer of `prove`, for one claim or a file of them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from threshcap.api.results import Result
from threshcap.models.base.errors import plural
from threshcap.proofs.answers.answer import Verdict
from threshcap.proofs.prover.explain import point_text
from threshcap.text.lemma_documents import DOCUMENT_FORMATS, Passage
from threshcap.text.tables import TextTable

__all__ = ["ProveResult"]

_MAX_SHOWN_LINES = 200
_MAX_SHOWN_WIDTH = 2000
_OUTCOMES: dict[Verdict, str] = {"yes": "proved", "no": "false", "unknown": "unknown"}


@dataclass(frozen=True, kw_only=True)
class ProveResult(Result):
    """The answer of `prove`.

    `statement` is the claim as it was understood. A yes has the lines of a `proof`, which may rest
    on the general `lemmas` named. A no has a `counterexample`, with exact values as in JSON.
    `notes` warn of another sensible reading of the text, which might have another answer.

    The answer for a file is yes if all its `claims` hold, and no if one is false. Each of those is
    such an answer too, with its `name`.
    """

    statement: str
    counterexample: Mapping[str, Any] | None = None
    proof: tuple[str, ...] = field(default=(), repr=False)
    lemmas: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    name: str | None = None
    claims: tuple["ProveResult", ...] = field(default=(), repr=False)
    # The statement and the proof again, with each formula between dollar signs.
    _marked: tuple[str, ...] = field(default=(), repr=False, compare=False)

    @classmethod
    def _of_file(cls, claims: Sequence["ProveResult"]) -> Self:
        tally = Counter(own.verdict for own in claims)
        verdict: Verdict = "no" if tally["no"] else "unknown" if tally["unknown"] else "yes"
        counts = ", ".join(
            f"{tally[key]:,} {word}" for key, word in _OUTCOMES.items() if tally[key]
        )
        summary = f"of {plural(len(claims), 'claim')}, {counts}"
        return cls(
            verdict=verdict,
            basis=next(own.basis for own in claims if own.verdict == verdict),
            reason=summary if verdict == "unknown" else None,
            statement=summary,
            lemmas=tuple(sorted({lemma for own in claims for lemma in own.lemmas})),
            notes=tuple(note for own in claims for note in own.notes),
            claims=tuple(claims),
        )

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "statement": self.statement,
            "counterexample": self.counterexample and dict(self.counterexample),
            "proof": list(self.proof),
            "lemmas": list(self.lemmas),
            "notes": list(self.notes),
        }
        if self.claims:
            fields["claims"] = [{"name": own.name} | own.to_json() for own in self.claims]
        return super().to_json() | fields

    def __str__(self) -> str:
        if self.claims:
            return self._table()
        if self.verdict == "unknown":
            return f"unknown: {self.reason}"
        if self.verdict == "no":
            head = f"no: it is false that {self.statement} ({self.basis})"
            return "\n  ".join([head, *self._failure()])
        shown = [
            line if len(line) <= _MAX_SHOWN_WIDTH else f"{line[:_MAX_SHOWN_WIDTH]}..."
            for line in self.proof[:_MAX_SHOWN_LINES]
        ]
        if shown != list(self.proof):
            shown.append("The proof is cut short here; --json has all of it.")
        return "\n  ".join([f"yes: {self.statement} ({self.basis})", *shown])

    def _repr_markdown_(self) -> str:
        """What Jupyter shows: the statements and proofs as mathematics."""
        return DOCUMENT_FORMATS[".md"](self._passages())

    def _repr_html_(self) -> None:  # type: ignore[override]
        """Jupyter would prefer this to Markdown."""

    def _failure(self, mark: str = "") -> list[str]:
        """Why the verdict is not yes."""
        if self.verdict == "unknown":
            return [f"It is neither proved nor refuted: {self.reason}."]
        point = self.counterexample
        lines = [f"It fails at {point_text(point, mark)}."] if point else []
        if {"e", "pi"} & {*(point or ())}:
            lines.append("Every name is a variable here; Euler's number is exp(1), and pi is pi().")
        return lines

    def _table(self) -> str:
        rows = [(str(own.name), own.verdict, own.statement) for own in self.claims]
        failures = [
            f"{own.name}: {' '.join(lines)}"
            for own in self.claims
            if own.verdict != "yes" and (lines := own._failure())
        ]
        last = f"{self.verdict}: {self.statement}" + (f" ({self.basis})" if self.basis else "")
        table = TextTable(("name", "verdict", "statement"), rows)
        return "\n\n".join([str(table), *failures, last])

    def _passages(self) -> list[Passage]:
        """What `export` writes."""
        if self.claims:
            return [passage for own in self.claims for passage in own._passages()]
        statement, *proof = self._marked
        lines = proof if self.verdict == "yes" else self._failure("$")
        return [Passage(self.name, self.verdict, statement, lines or ["By exact evaluation."])]
