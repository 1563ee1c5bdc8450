"""All the statements in the paper's order, and looking them up by id."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from threshcap.models.base.errors import InputError, quoted
from threshcap.proofs.paper.sections import (
    s01_03_main_results,
    s02_basics,
    s04_05_maps_and_upper_bounds,
    s06_07_sets,
    s08_09_enrichment,
    s10_deep_networks,
    s11_12_extremal_and_real,
    s13_other_models,
)
from threshcap.proofs.paper.statement import Statement

__all__ = ["STATEMENTS", "select"]

_SECTIONS = (
    s02_basics,
    s01_03_main_results,
    s04_05_maps_and_upper_bounds,
    s06_07_sets,
    s08_09_enrichment,
    s10_deep_networks,
    s11_12_extremal_and_real,
    s13_other_models,
)
STATEMENTS: tuple[Statement, ...] = (
    *s01_03_main_results.INTRODUCTION,
    *(statement for section in _SECTIONS for statement in section.STATEMENTS),
)

_SPELLINGS = {
    r"\s+": "",
    r"^(theorem|lemma|corollary|proposition|remark|example)": "",
    r"^(section|sec\.?|s)(?=\d)": "§",
    r"^app(endix)?\.?": "app",
}


def select(ids: Sequence[str]) -> list[Statement]:
    """Return the statements named, each once. An id that the shell split in two is rejoined."""
    chosen: list[Statement] = []
    words = [word for text in ids for word in text.split(",")]
    while words:
        pair = _named(" ".join(words[:2])) if len(words) > 1 else []
        is_split = bool(pair) and any(re.match(r"\s*[a-zA-Z]", word) for word in words[:2])
        found = pair if is_split else _named(words[0])
        if not found:
            raise InputError(f"no statement is called {quoted(words[0])}; {_advice(words[0])}")
        chosen += found
        del words[: 1 + is_split]
    return list(dict.fromkeys(chosen))


def _key(text: str) -> str:
    text = text.lower()
    for pattern, spelling in _SPELLINGS.items():
        text = re.sub(pattern, spelling, text)
    return text


def _named(text: str) -> list[Statement]:
    """Return the statement with this id, or else its items, or else those of this section."""
    key = _key(text)
    whole, section = re.escape(key), re.escape(key.removeprefix("§"))
    if key.removeprefix("§").isdecimal():
        readings = [whole, rf"(§|after|\()?{section}(\D.*)?"]
    else:
        readings = [whole, rf"{whole}\(\d\)", f"§{whole}", f"§?{whole}[a-e]"]
    for pattern in readings:
        if found := [one for one in STATEMENTS if _is_named(one, pattern)]:
            return found
    return []


def _is_named(statement: Statement, pattern: str) -> bool:
    names = [_key(statement.id)]
    if statement.section:
        names.append(f"§{statement.section} note")
    return any(re.fullmatch(pattern, name) for name in names)


def _advice(text: str) -> str:
    ids = {_key(statement.id): statement.id for statement in STATEMENTS}
    near = [ids[key] for key in get_close_matches(_key(text[:40]), ids, n=4, cutoff=0.5)]
    return f"did you mean {', '.join(near)}?" if near else "ids look like 11.3, 2.5(3) or App. a"
