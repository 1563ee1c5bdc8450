"""`paper`: machine checks of the statements of Baldi and Vershynin."""

from dataclasses import dataclass, field
from textwrap import fill
from typing import Any, Unpack

import threshcap
from threshcap.api.keywords import public
from threshcap.api.options import PaperOptions
from threshcap.api.results import Result
from threshcap.api.settings import Settings
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, quoted
from threshcap.proofs.answers.answer import Basis, Verdict
from threshcap.proofs.paper import sections
from threshcap.proofs.paper.checks import Lab
from threshcap.proofs.paper.statement import Review, Reviewer
from threshcap.text.paper_report import CAUTION, NOTATION, full_text, overview, review_table, tally
from threshcap.text.tables import TextTable

__all__ = ["PaperResult", "paper"]


@dataclass(frozen=True, kw_only=True, repr=False)
class PaperResult(Result):
    """The answer of `paper`: yes if every check ended as recorded, errata included.

    Each of the `statements` has an `id`, a `status`, and `parts` with their own evidence.
    """

    statements: tuple[Review, ...]
    _in_full: bool = field(default=False, compare=False)

    def to_json(self) -> dict[str, Any]:
        statements = [statement.to_json() for statement in self.statements]
        return super().to_json() | {"statements": statements, "caution": CAUTION}

    def __repr__(self) -> str:
        return f"PaperResult(verdict={self.verdict!r}, {tally(self.statements)})"

    def __str__(self) -> str:
        shown = [full_text(s) for s in self.statements if self._in_full or s.as_recorded is False]
        table = [] if self._in_full else [overview(self.statements)]
        notes = [NOTATION, CAUTION] if _has_errata(self.statements) else [NOTATION]
        outcome = self.reason or "every check ended as recorded"
        last = f"{self.verdict}: {outcome} ({tally(self.statements)})"
        return "\n\n".join([*table, *shown, fill(" ".join(notes), 100), last])


@public
def paper(*ids: Any, **options: Unpack[PaperOptions]) -> PaperResult:
    """Check statements of "The capacity of feedforward neural networks".

    Args:
        ids: The paper's numbers as text, such as "11.3", "2.5(3)" or "App. a", or one list of
            them. "2.5" names all its items, and "11" a section. Default: every statement.
        time_limit: Seconds by the clock, after which the remaining statements are unknown.

    Raises:
        InputError: If an id names no statement.

    >>> [(statement.id, statement.status) for statement in paper("11.2", "11.3").statements]
    [('11.2', 'proved'), ('11.3', 'refuted')]
    """
    settings = Settings.of(options)
    lab = _lab(settings.deadline)
    if len(ids) == 1 and isinstance(ids[0], list | tuple):
        ids = tuple(ids[0])
    for name in ids:
        if not isinstance(name, str):  # As numbers, 2.1 and 2.10 would be the same.
            raise InputError(f'give each id as text, such as "11.3", not {quoted(name)}')
    chosen = sections.select(ids) if ids else sections.STATEMENTS
    reviewer = Reviewer(sections.STATEMENTS, lab)
    reviews = tuple(reviewer.review(statement.id) for statement in chosen)
    verdict, reason = _outcome(reviews)
    result = PaperResult(
        verdict=verdict,
        basis=None if verdict == "unknown" else _basis(reviews),
        reason=reason,
        statements=reviews,
        _in_full=bool(ids),
    )
    if settings.files.export:
        table = review_table(reviews)
        caution = ("", "", "errata: from a scan of July 4, 2022", "the journal version may differ")
        rows = [*table.rows, caution] if _has_errata(reviews) else table.rows
        settings.files.write_table(result, TextTable(table.header, rows))
    return result


def _has_errata(reviews: tuple[Review, ...]) -> bool:
    return any(r.erratum or any(part.counterexample for part in r.parts) for r in reviews)


def _basis(reviews: tuple[Review, ...]) -> Basis:
    return "cited" if all(r.status in ("cited", "open") for r in reviews) else "computed"


def _outcome(reviews: tuple[Review, ...]) -> tuple[Verdict, str | None]:
    if surprises := [r.id for r in reviews if r.as_recorded is False]:
        return "no", f"not as recorded: {', '.join(surprises)}"
    for undecided in (r for r in reviews if r.as_recorded is None):
        return "unknown", f"{undecided.id} is the first statement left undecided"
    return "yes", None


def _lab(deadline: Deadline) -> Lab:
    """Return a `Lab` that answers by the public functions, which the checks may not import."""

    def ask(name: str, *arguments: Any, **options: Any) -> Any:
        deadline.check()
        if deadline.is_set:
            options["time_limit"] = deadline.remaining
        if name in ("count", "functions", "regions"):
            options["jobs"] = 1  # Each is too small to share out.
        if options.get("induction"):
            options["induction"] = threshcap.Induction(**options["induction"])
        answer = getattr(threshcap, name)(*arguments, **options)
        return list(answer) if name == "functions" else answer

    return Lab(ask, deadline)
