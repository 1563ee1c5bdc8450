"""Does this inequality hold wherever these assumptions do?"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, Unpack

from threshcap.api.keywords import public
from threshcap.api.options import ProveOptions
from threshcap.api.results import Result, announce
from threshcap.api.settings import Settings
from threshcap.models.base.atomic_files import write_file
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, plural
from threshcap.proofs.answers.answer import Answer, Verdict
from threshcap.proofs.answers.inequalities import (
    OUT_OF_TIME,
    Settled,
    certify_file,
    settle_claim,
    settle_file,
)
from threshcap.proofs.prover.explain import point_text, statement_line
from threshcap.proofs.reading.questions import Induction, read_claim, read_definitions
from threshcap.proofs.reading.texts import ClaimTexts
from threshcap.text.lemma_documents import DOCUMENT_FORMATS, Passage
from threshcap.text.tables import TextTable

__all__ = ["Induction", "ProveResult", "prove"]

_MAX_SHOWN_LINES = 200
_MAX_SHOWN_WIDTH = 2000
_OUTCOMES: dict[Verdict, str] = {"yes": "proved", "no": "false", "unknown": "unknown"}


@dataclass(frozen=True, kw_only=True)
class ProveResult(Result):
    """The answer of `prove`.

    `statement` is the claim as it was understood. A yes has the lines of a `proof`, which may rest
    on the general `lemmas` named. A no has a `counterexample`, with exact values as in JSON.
    `sympy_identities` counts the identities of the proof that sympy confirmed on its own. `notes`
    name the steps that failed.

    The answer for a file is yes if all its `claims` hold, and no if one is false. Each of those is
    such an answer too, with its `name`.
    """

    statement: str = ""
    counterexample: Mapping[str, Any] | None = None
    proof: tuple[str, ...] = field(default=(), repr=False)
    lemmas: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    sympy_identities: int = 0
    name: str | None = None
    claims: tuple["ProveResult", ...] = field(default=(), repr=False)
    # The statement and the proof again, with each formula between dollar signs.
    _marked: tuple[str, ...] = field(default=(), repr=False, compare=False)
    _names: tuple[str, ...] = field(default=(), repr=False, compare=False)

    @classmethod
    def _of_claim(cls, answer: Answer[Settled]) -> Self:
        stated, decision, sympy_identities = answer.evidence
        claim = stated.claim
        return cls(
            **answer.headline,
            statement=str(claim),
            counterexample=decision.point if answer.verdict == "no" else None,
            proof=tuple(decision.lines),
            lemmas=answer.lemmas,
            notes=tuple(decision.notes),
            sympy_identities=sympy_identities,
            name=stated.name or None,
            _marked=(statement_line(claim), *decision.marked_lines),
            _names=(
                *claim.parameters,
                *claim.bound,
                *claim.indices,
                *(f"{x}[]" for x in claim.sequences),
            ),
        )

    @classmethod
    def _of_file(cls, claims: Sequence["ProveResult"], has_certificate: bool) -> Self:
        tally = Counter(claim.verdict for claim in claims)
        verdict: Verdict = "no" if tally["no"] else "unknown" if tally["unknown"] else "yes"
        counts = ", ".join(
            f"{tally[key]:,} {word}" for key, word in _OUTCOMES.items() if tally[key]
        )
        summary = f"of {plural(len(claims), 'claim')}, {counts}"
        notes = [f"{claim.name}: {note}" for claim in claims for note in claim.notes]
        left_out = [str(claim.name) for claim in claims if claim.verdict == "unknown"]
        if has_certificate and 0 < len(left_out) < len(claims):
            notes.append(f"the certificate leaves out {', '.join(left_out)}")
        return cls(
            verdict=verdict,
            basis=next(claim.basis for claim in claims if claim.verdict == verdict),
            reason=summary if verdict == "unknown" else None,
            statement=summary,
            lemmas=tuple(sorted({lemma for claim in claims for lemma in claim.lemmas})),
            notes=tuple(notes),
            sympy_identities=sum(claim.sympy_identities for claim in claims),
            claims=tuple(claims),
        )

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "statement": self.statement,
            "counterexample": self.counterexample and dict(self.counterexample),
            "proof": list(self.proof),
            "lemmas": list(self.lemmas),
            "notes": list(self.notes),
            "sympy_identities": self.sympy_identities,
        }
        if self.claims:
            fields["claims"] = [{"name": claim.name} | claim.to_json() for claim in self.claims]
        return super().to_json() | fields

    def __str__(self) -> str:
        if self.claims:
            return self._table()
        if self.verdict == "unknown":
            return f"unknown: {self.reason}"
        if self.verdict == "no":
            head = f"no: it is false that {self.statement} ({self.basis})"
            return "\n  ".join([head, *self._failure(), *self._remarks()])
        shown = [
            line if len(line) <= _MAX_SHOWN_WIDTH else f"{line[:_MAX_SHOWN_WIDTH]}..."
            for line in self.proof[:_MAX_SHOWN_LINES]
        ]
        if shown != list(self.proof):
            shown.append("The proof is cut short here; --json has all of it.")
        return "\n  ".join([f"yes: {self.statement} ({self.basis})", *shown, *self._remarks()])

    def _remarks(self) -> list[str]:
        lines = [f"Note: {note}." for note in self.notes]
        if count := self.sympy_identities:
            lines.append(f"sympy confirms {count:,} {'identity' if count == 1 else 'identities'}.")
        return lines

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
        return [f"It fails at {point_text(point, mark)}."] if point else []

    def _table(self) -> str:
        rows = [(str(claim.name), claim.verdict, claim.statement) for claim in self.claims]
        failures = [
            f"{claim.name}: {' '.join(lines)}"
            for claim in self.claims
            if claim.verdict != "yes" and (lines := claim._failure())
        ]
        last = f"{self.verdict}: {self.statement}" + (f" ({self.basis})" if self.basis else "")
        table = TextTable(("name", "verdict", "statement"), rows)
        return "\n\n".join([str(table), *failures, *self._remarks(), last])

    def _passages(self) -> list[Passage]:
        """What `export` writes."""
        if self.claims:
            return [passage for claim in self.claims for passage in claim._passages()]
        statement, *proof = self._marked or [""]
        lines = proof if self.verdict == "yes" else self._failure("$")
        return [
            Passage(
                self.name,
                self.verdict,
                statement,
                lines or ["The checker has refuted it."],
                self._names,
            )
        ]


@public
def prove(claim: Any = None, **options: Unpack[ProveOptions]) -> ProveResult:
    """Decide whether a comparison holds for all real values that meet the assumptions.

    The checker accepts the proof or the counterexample before it is returned.

    Args:
        claim: Text such as "x^2 + 1 >= 2*x", or a sympy relation. Several must all hold.
        assume: Text such as "x, y > 0, x + y = 1", a sympy relation, or a list of them. The signs
            and integrality declared for sympy symbols are assumed too.
        integer: The variables that range over the integers: "n, m", or a list.
        time_limit: Seconds by the clock, after which the verdict is unknown. Default: 20 seconds
            of processor time for each claim.

    Raises:
        InputError: If the claim cannot be read, is past a limit or is undefined at an allowed
            point, if the assumptions contradict each other, or if the text has a second sensible
            reading with another answer.

    >>> prove("4*(n+m)^3 >= 27*n^2*m", assume="n, m >= 0").verdict
    'yes'
    >>> prove("(4*x - 3)^2 > 0").counterexample
    {'x': '3/4'}
    """
    file, settings = options["file"], Settings.of(options, [options["file"]], "document")
    files, definitions = settings.files, read_definitions(options["let"])
    assume, integer, via = options["assume"], options["integer"], options["via"]
    late = list[ProveResult]()
    if file is None:
        if claim is None:
            raise InputError("give a claim, or --file with a file of claims")
        stated = read_claim(claim, assume, integer, options["induction"], via, definitions)
        announce()
        result = ProveResult._of_claim(settle_claim(stated, files.cert, settings.deadline))
    else:
        from threshcap.proofs.reading.lemma_files import read_claims

        given = ClaimTexts().raw("--assume", assume) + ClaimTexts().raw("--via", via)
        if claim is not None or options["induction"] is not None or given:
            raise InputError("with --file, each claim, its assumptions and steps stand in the file")
        claims = read_claims(file, integer, definitions)
        announce()
        answers = settle_file(claims, settings.deadline)
        result = ProveResult._of_file(list(map(ProveResult._of_claim, answers)), bool(files.cert))
        late = [part for part in result.claims if str(part.reason).startswith(OUT_OF_TIME)]
        if late:  # The shares may end before the whole time does.
            files = replace(files, deadline=Deadline(0))
        if files.cert and any(answer.basis for answer in answers):
            certify_file(answers, files.destination(files.cert, [*late, result][0]))
    if files.export:
        document = DOCUMENT_FORMATS[files.format](result._passages())
        write_file(files.destination(files.export, [*late, result][0]), document)
    return result
