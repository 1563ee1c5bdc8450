"""`Grid`: the cells of a text table or a worksheet, before its header is known."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, islice, repeat
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, plural
from threshcap.models.base.matrices import Indices
from threshcap.models.formats.table import check_table_size, unquoted

__all__ = ["Grid", "GridLine"]

_CELLS_PER_BLOCK = 2**13
_WORDS_REMEMBERED = 2**17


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
