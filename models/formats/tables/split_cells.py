"""Delimited text (CSV and its kin): finding the separator, and splitting lines into cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import compress, count, islice, repeat

from threshcap.models.base.errors import InputError, plural
from threshcap.models.formats.pacing import spend
from threshcap.models.formats.table import MAX_COLUMNS, check_table_size
from threshcap.models.formats.tables.grid import Grid

__all__ = ["split_cells", "starts_like_number"]

_SAMPLE = 50
# The comma is late because it may be a decimal mark; a space stands for any white space.
_SEPARATORS = (";", "\t", "|", ",", " ")
_SPACED_CELL = re.compile(r'"((?:[^"]|"")*+)"(?!\S)|(\S+)')
_SPACED_DECIMAL_COMMAS = re.compile(
    r"(?:(?:[-+]?\d++,\d++(?:[eE][-+]?\d++)?|[^\s,]++)(?:\s++|$))++"
)
# A spreadsheet's errors (#N/A, ####) and a column called # begin like comments, but are cells.
_COMMENT = re.compile(r"\s*+#(?!N/A|[A-Z/0]+[!?]|#*+(?:[,;|]|\t.*\t))")
_RULE = re.compile(r"(?=.*---)[-|:+\s]++")
_NUMBER_START = re.compile(r"[-+\N{MINUS SIGN}]?[.,]?\d")


def starts_like_number(text: str) -> bool:
    return _NUMBER_START.match(text) is not None


def split_cells(texts: list[str], notes: list[str]) -> tuple[Grid, str]:
    """Split lines into cells, without blank lines and comments. Give the separator too."""
    texts = _without_decoration(texts, notes)
    if declared := re.fullmatch(r"sep=([;\t|,])", texts[0]):
        texts[0], separator = "", declared[1]
    else:
        last = islice(filter(str.strip, reversed(texts)), _SAMPLE)
        separator = _find_separator(list(last)[::-1])
    _check_size(texts, separator)
    has_quotes = any('"' in text for text in texts)
    if has_quotes and separator != " ":
        return Grid.of(_split_quoted(texts, separator), notes), separator
    numbers, filled = compress(count(1), map(str.strip, texts)), filter(str.strip, texts)
    if has_quotes:
        rows = map(_split_at_spaces, filled)
    else:
        rows = map(str.split, filled, repeat(None if separator == " " else separator))
    return Grid.of(zip(numbers, rows, strict=True), notes), separator


def _without_decoration(texts: list[str], notes: list[str]) -> list[str]:
    """The lines, with # comments and Markdown's rules made blank."""
    plain, comments = texts.copy(), 0
    for index in [k for k, text in enumerate(texts) if "#" in text or "---" in text]:
        spend(1)
        if _COMMENT.match(texts[index]):
            plain[index], comments = "", comments + 1
        elif _RULE.fullmatch(texts[index]):
            plain[index] = ""
    if comments:
        notes.append(f"skipped {plural(comments, 'comment line')}")
    return plain


def _find_separator(texts: list[str]) -> str:
    """The first of `_SEPARATORS` that most of the last lines hold, since titles stand on top."""
    last = [text[:10_000].strip() for text in texts]
    rows = list(filter(starts_like_number, last))
    if not last or not starts_like_number(last[-1]):
        rows = last
    sample = [re.sub(r'"[^"]*"', "", text) for text in rows]
    seen = Counter(mark for text in sample for mark in _SEPARATORS if mark in text)
    common = [mark for mark in _SEPARATORS if 2 * seen[mark] > len(sample)]
    if common == [",", " "] and all(map(_SPACED_DECIMAL_COMMAS.fullmatch, last)):
        return " "
    return common[0] if common else ","


def _check_size(texts: list[str], separator: str) -> None:
    """Refuse a table that is plainly too large, before its cells take up memory."""
    spend(len(texts))
    for text in (text for text in texts if len(text) >= MAX_COLUMNS):
        spend(MAX_COLUMNS)
        check_table_size(0, len(text.split(separator.strip(" ") or None, MAX_COLUMNS)))
    if separator != " ":
        check_table_size(sum(map(str.count, texts, repeat(separator))), 0)


def _split_at_spaces(text: str) -> list[str]:
    return [bare or inner for inner, bare in _SPACED_CELL.findall(text)]


def _split_quoted(texts: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the cells of each line that is not blank, by the rules of CSV."""
    reader = csv.reader((text + "\n" for text in texts), delimiter=separator, skipinitialspace=True)
    start, opening = 1, []
    try:
        for rows, cells in enumerate(reader):
            if rows <= _SAMPLE:
                opening += cells
            # Only a header's names may span lines; in data, a stray quote would swallow rows.
            if reader.line_num > start:
                pieces = (piece for cell in opening for piece in re.split(f"[\n{separator}]", cell))
                if rows > _SAMPLE or any(starts_like_number(piece.strip()) for piece in pieces):
                    raise InputError(f"line {start}: a quote is not closed")
            if texts[start - 1].strip():
                yield start, cells
            start = reader.line_num + 1
    except csv.Error:
        raise InputError(f"line {start}: a quote is not closed, or a cell is too long") from None
