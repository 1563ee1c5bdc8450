"""Splitting lines of text into a grid of cells."""

import csv
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress, count, islice, repeat
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, plural
from threshcap.models.base.matrices import Indices
from threshcap.models.base.numbers import is_number
from threshcap.models.formats.table import MAX_COLUMNS, check_table_size, unquoted
from threshcap.models.formats.tables.text_columns import has_decimal_comma

__all__ = [
    "Grid",
    "GridLine",
    "check_comments",
    "is_comment",
    "is_numeric",
    "matrix_rows",
    "split_cells",
    "starts_like_number",
]

_CELLS_PER_BLOCK = 2**13
_WORDS_REMEMBERED = 2**17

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
_QUOTED_CELL = re.compile(r'(^|[\s,;|])"(?:[^"]|"")*+"(?![^\s,;|])')
_BRACKETED_ROW = re.compile(r"[\[{(](\s*+[-+.\d][-+./\deE,\s]*+)[\]})]")
_NUMBER_START = re.compile(r"[-+\N{MINUS SIGN}]?[.,]?\d")


class GridLine(NamedTuple):
    number: int
    cells: list[str]


@dataclass(frozen=True)
class Grid:
    """Lines of text cells, in dictionary encoding: a list for each line takes far more memory.

    Line k has the number `numbers[k]` in its file, and holds `words[codes[starts[k]:ends[k]]]`.
    """

    words: NDArray[Any]
    codes: NDArray[np.int32]
    numbers: Indices
    starts: Indices
    ends: Indices
    deadline: Deadline

    @classmethod
    def of(
        cls, lines: Iterable[tuple[int, Sequence[str]]], notes: list[str], deadline: Deadline
    ) -> Self:
        """Collect numbered lines, without the spaces and single quotes around each cell.

        Empty rows go, and so do the empty columns that spreadsheets and Markdown put at the sides.
        """
        words: list[str] = []
        numbers: list[int] = []
        widths: list[int] = []
        codes = array("i")
        code_of = defaultdict[str, int](count().__next__)
        for block in _blocks(iter(lines)):
            block_numbers, rows = zip(*block, strict=True)
            numbers += block_numbers
            widths += map(len, rows)
            cells = list(chain.from_iterable(rows))
            check_table_size(len(codes) + len(cells), max(widths[-len(rows) :]))
            deadline.spend(len(cells))
            if len(code_of) > _WORDS_REMEMBERED:
                code_of.clear()
            known = len(code_of)
            codes.fromlist(list(map(code_of.__getitem__, cells)))
            new = list(islice(reversed(code_of), len(code_of) - known))
            words += map(unquoted, reversed(new))
        edges = np.cumsum([0, *widths])
        flat = np.array(words, dtype=object), np.asarray(codes, dtype=np.int32)
        return cls(*flat, np.array(numbers), edges[:-1], edges[1:], deadline)._trimmed(notes)

    def __len__(self) -> int:
        return len(self.numbers)

    def line(self, index: int) -> GridLine:
        cells = self.words[self.codes[self.starts[index] : self.ends[index]]]
        return GridLine(int(self.numbers[index]), cells.tolist())

    def lines(self, start: int, stop: int) -> list[GridLine]:
        return [self.line(index) for index in range(max(start, 0), min(stop, len(self)))]

    def only(self, rows: Any) -> Self:
        """The lines that a slice or a mask selects."""
        return replace(
            self, numbers=self.numbers[rows], starts=self.starts[rows], ends=self.ends[rows]
        )

    def without_first(self, lines: int = 1) -> Self:
        return self.only(slice(lines, None))

    def last_cells(self) -> list[str]:
        return list(self.words[self.codes[self.ends - 1]])

    def recurrences(self) -> list[bool]:
        """For each cell of the first line, whether it comes again in its column."""
        below = self.starts[1:][(self.ends - self.starts)[1:] == len(first := self.line(0).cells)]
        self.deadline.spend(len(self) * len(first) // 10)
        return [
            bool(cell and (self.words[self.codes[below + k]] == cell).any())
            for k, cell in enumerate(first)
        ]

    def columns(self) -> list[Sequence[str]]:
        """The cells by column. Lines of unequal length are refused."""
        widths = self.ends - self.starts
        for row in np.flatnonzero(widths != widths[0])[:1]:
            raise InputError(
                f"line {self.numbers[row]} has {plural(widths[row], 'cell')}, "
                f"but line {self.numbers[0]} has {widths[0]}"
            )
        columns = []
        for column in range(widths[0]):
            self.deadline.spend(len(self))
            columns.append(self.words[self.codes[self.starts + column]].tolist())
        return columns

    def _trimmed(self, notes: list[str]) -> Self:
        filled = self.words.astype(bool)[self.codes].tobytes()
        starts, ends = self.starts.tolist(), self.ends.tolist()
        first, last = (
            np.fromiter(map(search, repeat(1), starts, ends), dtype=np.intp)
            for search in (filled.find, filled.rfind)
        )
        is_used = first >= 0
        if not is_used.any():
            raise InputError("holds no rows")
        if blanks := len(self) - int(is_used.sum()):
            notes.append(f"skipped {plural(blanks, 'row')} of empty cells")
        left, right = (first - self.starts)[is_used].min(), (last - self.starts)[is_used].max()
        narrowed = np.minimum(self.ends, self.starts + right + 1)
        return replace(self, starts=self.starts + left, ends=narrowed).only(is_used)


def _blocks(
    lines: Iterator[tuple[int, Sequence[str]]],
) -> Iterator[list[tuple[int, Sequence[str]]]]:
    """Group lines into blocks of roughly `_CELLS_PER_BLOCK` cells."""
    size = 1
    while block := list(islice(lines, size)):
        yield block
        size = min(2 * size, 1 + _CELLS_PER_BLOCK // (len(block[-1][1]) + 1))


def starts_like_number(text: str) -> bool:
    return _NUMBER_START.match(text) is not None


def is_numeric(cell: str) -> bool:
    return is_number(cell) or cell.lower() in ("true", "false") or has_decimal_comma(cell)


def is_comment(text: str) -> bool:
    return _COMMENT.match(text) is not None


def split_cells(texts: list[str], notes: list[str], deadline: Deadline) -> tuple[Grid, str]:
    """Split lines into cells, without blank lines and comments. Give the separator too."""
    texts, comments = texts.copy(), {}
    for index in [k for k, text in enumerate(texts) if "#" in text or "---" in text]:
        deadline.spend(1)
        if is_comment(texts[index]):
            comments[index + 1], texts[index] = texts[index], ""
        elif _RULE.fullmatch(texts[index]):
            texts[index] = ""
    has_quotes = any('"' in text for text in texts)
    if declared := re.fullmatch(r"sep=([;\t|,])", texts[0]):
        texts[0], separator = "", declared[1]
    else:
        # A quoted cell may hold line ends, and any separator.
        plain = _QUOTED_CELL.sub(r'\1""', "\n".join(texts)).split("\n") if has_quotes else texts
        last = islice(filter(str.strip, reversed(plain)), _SAMPLE)
        separator = _find_separator(list(last)[::-1])
    _check_size(texts, separator, deadline)
    mark = None if separator == " " else separator
    numbers, filled = compress(count(1), map(str.strip, texts)), filter(str.strip, texts)
    rows = map(_split_at_spaces, filled) if has_quotes else map(str.split, filled, repeat(mark))
    is_csv = has_quotes and mark is not None
    lines = _split_quoted(texts, separator) if is_csv else zip(numbers, rows, strict=True)
    if comments:
        last = islice(filter(str.strip, reversed(texts)), _SAMPLE)
        sample = [_loose_cells(text, mark) for text in last][::-1]
        check_comments({n: _loose_cells(text, mark) for n, text in comments.items()}, sample, notes)
    return Grid.of(lines, notes, deadline), separator


def _loose_cells(text: str, mark: str | None) -> list[str]:
    return [cell.strip(' "') for cell in text.split(mark)]


def check_comments(
    comments: Mapping[int, Sequence[str]], rows: Sequence[Sequence[str]], notes: list[str]
) -> None:
    """Refuse a line that begins with # if it is as likely one of the `rows`, with a tag like #2."""
    last = rows[-1] if rows else []
    pattern, labels = list(map(is_numeric, last)), {row[-1] for row in rows[-_SAMPLE:] if row}
    for number, cells in comments.items():
        is_row = list(map(is_numeric, cells)) == pattern and (any(pattern) or cells[-1] in labels)
        is_below_header = len(rows) < 2 and len(cells) == len(last) and any(map(is_numeric, cells))
        if (is_row or is_below_header) and len(cells) > 1 and cells[0] != "#":
            raise InputError(
                f"line {number} begins with # as a comment does, but is a full row; "
                "delete the line, or its #"
            )
    if comments:
        notes.append(f"skipped {plural(len(comments), 'comment line')}")


def matrix_rows(text: str) -> list[tuple[int, list[str]]] | None:
    """The numbered rows of a matrix in brackets, as Python, NumPy, Sage and Mathematica print it.

    >>> matrix_rows("[[1, 0], [0, 1/2]]"), matrix_rows("[ 1 -1]\\n[ 0  1]")
    ([(1, ['1', '0']), (2, ['0', '1/2'])], [(1, ['1', '-1']), (2, ['0', '1'])])
    """
    pieces = _BRACKETED_ROW.split(text)
    if len(pieces) < 2 or not all(re.fullmatch(r"[][{}(),\s]*+", gap) for gap in pieces[::2]):
        return None
    rows = (row.strip().removesuffix(",") for row in pieces[1::2])
    return [
        (k, [cell.strip() for cell in row.split("," if "," in row else None)])
        for k, row in enumerate(rows, 1)
    ]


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


def _check_size(texts: list[str], separator: str, deadline: Deadline) -> None:
    """Refuse a table that is plainly too large, before its cells take up memory."""
    deadline.spend(len(texts))
    for text in (text for text in texts if len(text) >= MAX_COLUMNS):
        deadline.spend(MAX_COLUMNS)
        check_table_size(0, len(text.split(separator.strip(" ") or None, MAX_COLUMNS)))
    if separator != " ":
        check_table_size(sum(map(str.count, texts, repeat(separator))), 0)


def _split_at_spaces(text: str) -> list[str]:
    return [bare or inner for inner, bare in _SPACED_CELL.findall(text)]


def _split_quoted(texts: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the cells of each line that is not blank, by the rules of CSV."""
    reader = csv.reader((text + "\n" for text in texts), delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            # A cell may span lines, but a stray quote would swallow whole rows.
            if reader.line_num > start:
                marks = [text.count(separator) for text in texts[start - 1 : reader.line_num]]
                is_open = reader.line_num == len(texts) and cells[-1].endswith("\n")
                if is_open or sum(each >= max(len(cells) - 1, 1) for each in marks) > 1:
                    raise InputError(f"line {start}: a quote is not closed")
            if texts[start - 1].strip():
                yield start, cells
            start = reader.line_num + 1
    except csv.Error:
        raise InputError(f"line {start}: a quote is not closed, or a cell is too long") from None
