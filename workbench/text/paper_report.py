"""The reviews of the paper's statements as a table, in full, and as the page of errata."""

import re
from collections import Counter
from collections.abc import Sequence
from textwrap import fill

from threshcap.proofs.paper.statement import PartReview, Review
from threshcap.text.tables import TextTable

__all__ = ["CAUTION", "NOTATION", "errata_page", "full_text", "overview", "review_table", "tally"]

CAUTION = (
    "The text examined is a scanned copy dated July 4, 2022, so a slip may be the scan's. It was "
    "not compared with the journal version (Neural Networks, 2019, "
    "doi:10.1016/j.neunet.2019.04.009), where these points may be fixed."
)
NOTATION = (
    "T counts functions, C = log T, and F is the formula of Theorem 3.1. L counts layers, N nodes "
    "and W connections. H^n is the cube, S is a finite set, and log has base 2. To have the order "
    "of something is to lie within absolute constant factors of it, and ~ means that the ratio "
    "tends to 1."
)

_ROLES = {"claim": "Claim", "step": "Step", "correction": "Correction", "support": "Also"}

_ERRORS = "Errors"
_HYPOTHESES = "Missing hypotheses"
_TRIVIAL = "False only at a trivial point"
_MISPRINTS = "Misprints and conventions"
_SLIPS = "Slips that leave the statement standing"
_GRAVEST_FIRST = (_ERRORS, _HYPOTHESES, _TRIVIAL, _MISPRINTS, _SLIPS)


def _group(review: Review) -> str | None:
    """Return the heading under which a statement's erratum belongs, if it has one."""
    if review.erratum is None or not review.as_recorded:
        return None
    if review.status != "refuted":
        return _SLIPS
    if review.erratum.only_at:
        return _TRIVIAL
    return {"error": _ERRORS, "missing hypothesis": _HYPOTHESES}.get(
        review.erratum.kind, _MISPRINTS
    )


def _exception(review: Review) -> str:
    """Return words such as "only at |S| = 1" if the statement fails nowhere else."""
    is_trivial = review.erratum and _group(review) == _TRIVIAL
    return f"only at {review.erratum.only_at}" if review.erratum and is_trivial else ""


def _wrapped(text: str, first: str = "", later: str = "") -> str:
    return fill(
        text,
        100,
        initial_indent=first,
        subsequent_indent=later,
        break_on_hyphens=False,
        break_long_words=False,
    )


def _notes(review: Review) -> list[str]:
    """Return what the status alone does not tell: mixed claims, premises and errata."""
    if review.as_recorded is False:
        return ["NOT AS RECORDED"]
    if review.status == "unknown":
        return []
    if review.status == "refuted":
        fixes = dict.fromkeys(part.status for part in review.parts if part.role == "correction")
        kinds = [review.erratum.kind] if review.erratum else []
        return [*kinds, f"correction {' and '.join(fixes)}"]
    claims = [part for part in review.parts if part.role == "claim"]
    statuses = Counter(part.status for part in claims)
    notes = []
    if len(statuses) > 1:
        notes.append(", ".join(f"{number} {status}" for status, number in statuses.items()))
    if premises := dict.fromkeys(name for part in claims for name, _ in part.premises):
        is_algebra = all(part.own_status == "proved" for part in claims)
        notes.append(f"{'proved given' if is_algebra else 'given'} {', '.join(premises)}")
    if review.erratum:
        is_shown = review.status in ("proved", "checked")
        notes.append("stands despite a slip" if is_shown else "a slip in the text")
    return notes


def review_table(reviews: Sequence[Review]) -> TextTable:
    """Return a row for each statement, to export."""
    rows = [
        (
            review.id,
            review.status,
            review.claim,
            "; ".join(filter(None, [_exception(review), *_notes(review)])),
        )
        for review in reviews
    ]
    return TextTable(("id", "status", "claim", "notes"), rows)


def overview(reviews: Sequence[Review]) -> str:
    """Return a line for each statement, and then the refuted ones by the kind of their fault."""
    rows = []
    for review in reviews:
        text = ": ".join(filter(None, [_exception(review), review.claim]))
        notes = "; ".join(_notes(review))
        rows.append((review.id, review.status, f"{text}  [{notes}]" if notes else text))
    table = str(TextTable(("id", "status", "claim  [notes]"), rows))
    groups = [
        _wrapped(f"{title}: {', '.join(ids)}", later="  ")
        for title in _GRAVEST_FIRST[:-1]
        if (ids := [review.id for review in reviews if _group(review) == title])
    ]
    return "\n\n".join(filter(None, [table, "\n".join(groups)]))


def tally(reviews: Sequence[Review]) -> str:
    counts = Counter(
        "false only at a trivial point" if _exception(review) else review.status
        for review in reviews
    )
    return ", ".join(f"{number} {status}" for status, number in counts.most_common())


def _heading(part: PartReview) -> str:
    words = [str(part.status)]
    if part.premises and part.status != "unknown":
        premises = " and ".join(f"{name} [{status}]" for name, status in part.premises)
        is_capped = part.own_status != part.status
        words.append(f"{part.own_status} given {premises}" if is_capped else f"given {premises}")
    if part.is_surprise:
        words.append(f"BUT RECORDED AS {part.expected}")
    return f"{_ROLES[part.role]} ({', '.join(words)}): {part.text}"


def full_text(review: Review) -> str:
    """Return one statement with all its parts and their evidence."""
    status = f"{review.status} {_exception(review)}".rstrip()
    lines = [f"{review.id} {status}: {review.claim}"]
    for part in review.parts:
        lines.append(_wrapped(_heading(part), "  ", "      "))
        lines += [f"    {line}" for line in part.evidence]
    if review.erratum:
        lines.append(
            _wrapped(f"Erratum ({review.erratum.kind}): {review.erratum.text}", "  ", "    ")
        )
    return "\n".join(lines)


def errata_page(reviews: Sequence[Review]) -> str:
    """Return docs/results/errata.md."""
    blocks = [
        "# Errata",
        "<!-- Written by `make errata`. Edit proofs/paper/ instead. -->",
        _wrapped(
            "These are the slips that [`threshcap paper`](../guide/paper.md) records in Baldi and "
            'Vershynin, "The capacity of feedforward neural networks". '
            "Most are small, and **the main result, Theorem 3.1, survives them all**. Every "
            "counterexample below is computed. "
            "An entry without one is a matter of reading. "
            "A correction is *proved* for all sizes, or *checked* if it or a premise was only "
            "tried on small cases."
        ),
        _wrapped(CAUTION),
        _wrapped(NOTATION),
    ]
    for title in _GRAVEST_FIRST:
        blocks.append(f"## {title}")
        for review in reviews:
            if review.erratum and _group(review) == title:
                blocks.append(f"### {review.id}: {_exception(review) or review.erratum.kind}")
                blocks.append(_paragraph(review.erratum.text))
                if shown := [p for p in review.parts if p.counterexample or p.role == "correction"]:
                    blocks.append("\n".join(map(_bullet, shown)))
    return "\n\n".join(blocks) + "\n"


def _bullet(part: PartReview) -> str:
    line = _paragraph(_heading(part) + ".", "- ", "  ")
    return line + (f"\n  Found: `{part.counterexample}`." if part.counterexample else "")


def _paragraph(text: str, first: str = "", later: str = "") -> str:
    """Wrap text as Markdown, never before a sign that would start a list or a quotation."""
    glued = re.sub(r" (?=[-+>]=? )", "\0", text).replace("*", r"\*")
    return _wrapped(glued, first, later).replace("\0", " ")
