"""The reviews of the paper's statements as a table, in full, and as the page of errata."""

import re
from collections import Counter
from collections.abc import Sequence
from textwrap import fill

from threshcap.proofs.paper.review import PartReview, Review
from threshcap.text.tables import TextTable

__all__ = ["CAUTION", "NOTATION", "errata_page", "full_text", "review_table", "tally"]

CAUTION = (
    "The text examined is a scanned copy dated July 4, 2022, so a slip may be the scan's. It was "
    "not compared with the journal version (Neural Networks, 2019, "
    "doi:10.1016/j.neunet.2019.04.009), where these points may be fixed."
)
NOTATION = (
    "T counts functions, C = log T, and F is the formula of Theorem 3.1. N counts nodes and W "
    "connections. H^n is the cube, and log has base 2."
)

_ROLES = {"claim": "Claim", "step": "Step", "correction": "Correction", "support": "Also"}


def _wrapped(text: str, first: str = "", later: str = "") -> str:
    return fill(
        text,
        100,
        initial_indent=first,
        subsequent_indent=later,
        break_on_hyphens=False,
        break_long_words=False,
    )


def _notes(review: Review) -> str:
    """What the status alone would hide."""
    if review.as_recorded is False:
        return "NOT AS RECORDED"
    if review.status == "unknown":
        return ""
    claims = [part for part in review.parts if part.role == "claim"]
    statuses = Counter(part.status for part in claims)
    notes = [", ".join(f"{n} {status}" for status, n in statuses.items())] * (len(statuses) > 1)
    if review.status == "refuted":
        fixes = dict.fromkeys(part.status for part in review.parts if part.role == "correction")
        notes.append(f"correction {' and '.join(fixes)}")
    elif any(part.status == "refuted" for part in review.parts):
        notes.append("stands despite a slip")
    if review.status == "proved":
        given = dict.fromkeys(x for part in claims if part.given for x in part.given.split(" and "))
        notes += [f"given {', '.join(given)}"] * bool(given)
    if review.status in ("cited", "open"):
        notes.append(
            "a conjecture or no exact claim" if review.status == "open" else "no finite check"
        )
    return "; ".join(notes)


def review_table(reviews: Sequence[Review]) -> TextTable:
    rows = [(review.id, review.status, review.claim, _notes(review)) for review in reviews]
    return TextTable(("id", "status", "claim", "notes"), rows)


def tally(reviews: Sequence[Review]) -> str:
    counts = Counter(review.status for review in reviews)
    return ", ".join(f"{number} {status}" for status, number in counts.most_common())


def _heading(part: PartReview) -> str:
    given = f", given {part.given}" if part.given and part.status != "unknown" else ""
    surprise = f", BUT RECORDED AS {part.expected}" if part.is_surprise else ""
    return f"{_ROLES[part.role]} ({part.status}{given}{surprise}): {part.text}"


def full_text(review: Review) -> str:
    lines = [f"{review.id} {review.status}: {review.claim}"]
    for part in review.parts:
        lines.append(_wrapped(_heading(part), "  ", "      "))
        lines += [f"    {line}" for line in part.evidence]
    if review.erratum:
        lines.append(
            _wrapped(f"Erratum ({review.erratum.kind}): {review.erratum.text}", "  ", "    ")
        )
    return "\n".join(lines)


def errata_page(reviews: Sequence[Review]) -> str:
    blocks = [
        "# Errata",
        "<!-- Written by `make errata`. Edit proofs/paper/ instead. -->",
        _wrapped(
            "These are the slips that [`threshcap paper`](../guide/paper.md) records in Baldi and "
            'Vershynin, "The capacity of feedforward neural networks". '
            "Most are small, and **the main result, Theorem 3.1, survives them all**. Every "
            "counterexample below is computed. "
            "An entry without one is a matter of reading. "
            "A correction is *proved* for all sizes, or *checked* on small cases."
        ),
        _wrapped(CAUTION),
        _wrapped(NOTATION),
    ]
    for is_false, title in (
        (True, "False as printed"),
        (False, "Slips that leave the statement standing"),
    ):
        blocks.append(f"## {title}")
        for review in reviews:
            if review.erratum and (review.status == "refuted") == is_false:
                blocks.append(f"### {review.id}: {review.erratum.kind}")
                blocks.append(_paragraph(review.erratum.text))
                shown = [p for p in review.parts if p.counterexample or p.role == "correction"]
                blocks += ["\n".join(map(_bullet, shown))] * bool(shown)
    return "\n\n".join(blocks) + "\n"


def _bullet(part: PartReview) -> str:
    line = _paragraph(_heading(part) + ".", "- ", "  ")
    return line + (f"\n  Found: `{part.counterexample}`." if part.counterexample else "")


def _paragraph(text: str, first: str = "", later: str = "") -> str:
    """A wrapped line that began with a sign would become a list or a quotation."""
    glued = re.sub(r" (?=[-+>]=? )", "\0", text).replace("*", r"\*")
    return _wrapped(glued, first, later).replace("\0", " ")
