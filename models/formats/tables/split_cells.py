"""Delimited text (CSV and its kin): finding the separator, and splitting lines into cells."""

import csv
import re
from collections import Counter
from typing import NamedTuple

from threshcap.models.base.errors import InputError, plural
from threshcap.models.formats.table import MAX_COLUMNS, check_table_size

__all__ = ["Line", "split_cells", "starts_like_number"]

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


class Line(NamedTuple):
    number: int
    cells: list[str]


def starts_like_number(text: str) -> bool:
    return _NUMBER_START.match(text) is not None


def split_cells(texts: list[str], notes: list[str]) -> tuple[list[Line], str]:
    """Split lines into stripped cells, without blank lines and comments. Give the separator too."""
    if comments := sum(1 for text in texts if _COMMENT.match(text)):
        notes.append(f"skipped {plural(comments, 'comment line')}")
    texts = ["" if _is_decoration(text) else text for text in texts]
    if declared := re.fullmatch(r"sep=([;\t|,])", texts[0]):
        texts[0], separator = "", declared[1]
    else:
        separator = _find_separator([text for text in texts if text.strip()])
    _check_size(texts, separator)
    lines = _split_at_spaces(texts) if separator == " " else _split_at(separator, texts)
    if blanks := sum(1 for n, cells in lines if not any(cells) and texts[n - 1].strip()):
        notes.append(f"skipped {plural(blanks, 'row')} of empty cells")
    lines = [line for line in lines if any(line.cells)]
    if not lines:
        raise InputError("holds no rows")
    return lines, separator


def _is_decoration(text: str) -> bool:
    return bool(("#" in text and _COMMENT.match(text)) or ("---" in text and _RULE.fullmatch(text)))


def _find_separator(texts: list[str]) -> str:
    """The first of `_SEPARATORS` that most of the last lines hold, since titles stand on top."""
    last = [text[:10_000].strip() for text in texts[-50:]]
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
    """Refuse a table with too many cells, before they take up memory."""
    if separator == " ":
        widths = [len(text.split(maxsplit=MAX_COLUMNS)) for text in texts]
    else:
        widths = [text.count(separator) + 1 for text in texts if text]
    check_table_size(sum(widths), max(widths, default=0))


def _split_at_spaces(texts: list[str]) -> list[Line]:
    def cells(text: str) -> list[str]:
        if '"' not in text:
            return text.split()
        return [bare or inner.strip() for inner, bare in _SPACED_CELL.findall(text)]

    return [Line(number, cells(text)) for number, text in enumerate(texts, 1)]


def _split_at(separator: str, texts: list[str]) -> list[Line]:
    if not any('"' in text for text in texts):
        rows = (list(map(str.strip, text.split(separator))) for text in texts)
        return [Line(number, cells) for number, cells in enumerate(rows, 1)]
    reader = csv.reader((text + "\n" for text in texts), delimiter=separator, skipinitialspace=True)
    lines: list[Line] = []
    start = 1
    try:
        for cells in reader:
            # Only a header's names may span lines; in data, a stray quote would swallow rows.
            if reader.line_num > start:
                seen = [*(cell for line in lines for cell in line.cells), *cells]
                pieces = (piece for cell in seen for piece in re.split(f"[\n{separator}]", cell))
                if any(starts_like_number(piece.strip()) for piece in pieces) or len(lines) > 50:
                    raise InputError(f"line {start}: a quote is not closed")
            lines.append(Line(start, list(map(str.strip, cells))))
            start = reader.line_num + 1
    except csv.Error:
        raise InputError(f"line {start}: a quote is not closed, or a cell is too long") from None
    return lines
