"""From the bytes of a table to rows of text cells: encodings, separators and comments."""

import codecs
import csv
import re
from collections import Counter
from typing import NamedTuple

from threshcap.models.errors import InputError

__all__ = ["MAX_BYTES", "Line", "split_cells"]

MAX_BYTES = 2**27

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# The comma is late because it may be a decimal mark; a space stands for any white space.
_SEPARATORS = (";", "\t", "|", ",", " ")
_SPACED_CELL = re.compile(r'"((?:[^"]|"")*)"(?!\S)|(\S+)')


class Line(NamedTuple):
    number: int
    cells: list[str]


def split_cells(content: bytes) -> tuple[list[Line], str]:
    """The lines that hold anything, split into stripped cells, and the separator found."""
    if len(content) > MAX_BYTES:
        raise InputError(f"larger than the limit of {MAX_BYTES >> 20} MiB")
    texts = re.split(r"\r\n|\r|\n", _decode(content).rstrip("\x1a"))
    # A spreadsheet's errors, such as #N/A, begin like comments but stand in rows of data.
    texts = ["" if re.match(r"\s*#(?!N/A|[A-Z/0]+[!?])", text) else text for text in texts]
    if declared := re.fullmatch(r"sep=([;\t|,])", texts[0]):
        texts[0], separator = "", declared[1]
    else:
        separator = _find_separator([text.strip() for text in texts if text.strip()])
    lines = _split_at_spaces(texts) if separator == " " else _split_at(separator, texts)
    lines = [line for line in lines if any(line.cells)]
    if not lines:
        raise InputError("holds no rows")
    return lines, separator


def _decode(content: bytes) -> str:
    encoding = next((name for mark, name in _MARKS if content.startswith(mark)), "utf-8-sig")
    if encoding == "utf-8-sig" and content[:2].count(0) == 1:
        encoding = "utf-16-be" if content[0] == 0 else "utf-16-le"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        if encoding != "utf-8-sig":
            raise InputError(f"is not valid {encoding.upper()} text") from None
        text = content.decode("cp1252", errors="replace")
    if "\0" in text:
        raise InputError("is a binary file, not a table of text; save it as CSV")
    return text


def _find_separator(texts: list[str]) -> str:
    """The first separator that most of the last lines hold. Titles stand only at the top."""
    sample = [re.sub(r'"[^"]*"', "", text) for text in texts[-50:]]
    seen = Counter(mark for text in sample for mark in _SEPARATORS if mark in text)
    return next((mark for mark in _SEPARATORS if 2 * seen[mark] > len(sample)), ",")


def _split_at_spaces(texts: list[str]) -> list[Line]:
    return [
        Line(number, [bare or inner for inner, bare in _SPACED_CELL.findall(text)])
        for number, text in enumerate(texts, 1)
    ]


def _split_at(separator: str, texts: list[str]) -> list[Line]:
    reader = csv.reader((text + "\n" for text in texts), delimiter=separator, skipinitialspace=True)
    lines: list[Line] = []
    start = 1
    try:
        for cells in reader:
            # Only a header's names may span lines; in data, a stray quote would swallow rows.
            if reader.line_num > start and any(line.cells for line in lines):
                raise InputError(f"line {start}: a quote is not closed")
            lines.append(Line(start, [cell.strip() for cell in cells]))
            start = reader.line_num + 1
    except csv.Error:
        raise InputError(f"line {start}: a quote is not closed, or a cell is too long") from None
    return lines
