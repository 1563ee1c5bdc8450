"""`Grid`: the cells of a text table or a worksheet, before its header is known."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, repeat
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from threshcap.models.base.errors import InputError, plural
from threshcap.models.base.matrices import Indices
from threshcap.models.formats.pacing import spend
from threshcap.models.formats.table import check_table_size, unquoted

__all__ = ["Grid", "Line"]


class Line(NamedTuple):
    number: int
    cells: list[str]


@dataclass(frozen=True)
class Grid:
    """Lines of text cells, stored end to end, since a list for each line takes far more memory.

    Line k has the number `numbers[k]` in its file, and holds `cells[starts[k]:ends[k]]`.
    """

    cells: NDArray[Any]
    numbers: Indices
    starts: Indices
    ends: Indices

    @classmethod
    def of(cls, lines: Iterable[tuple[int, Sequence[str]]], notes: list[str]) -> Self:
        """Collect numbered lines, without the spaces and single quotes around each cell.

        Empty rows go, and so do the empty columns that spreadsheets and Markdown put at the sides.
        """
        numbers: list[int] = []
        bounds = [0]
        # The cache also lets equal cells share one string.
        tidy: Callable[[str], str] = lru_cache(2**16)(unquoted)

        def tidied() -> Iterator[Iterable[str]]:
            for number, cells in lines:
                numbers.append(number)
                bounds.append(bounds[-1] + len(cells))
                check_table_size(bounds[-1], len(cells))
                spend(len(cells))
                yield map(tidy, cells)

        flat = np.fromiter(chain.from_iterable(tidied()), dtype=object)
        edges = np.array(bounds)
        return cls(flat, np.array(numbers), edges[:-1], edges[1:])._trimmed(notes)

    def __len__(self) -> int:
        return len(self.numbers)

    def line(self, index: int) -> Line:
        cells = self.cells[self.starts[index] : self.ends[index]]
        return Line(int(self.numbers[index]), cells.tolist())

    def lines(self, start: int, stop: int) -> list[Line]:
        return [self.line(index) for index in range(max(start, 0), min(stop, len(self)))]

    def only(self, rows: Any) -> Self:
        """The lines that a slice or a mask selects."""
        return type(self)(self.cells, self.numbers[rows], self.starts[rows], self.ends[rows])

    def without_first(self, lines: int = 1) -> Self:
        return self.only(slice(lines, None))

    def last_cells(self) -> list[str]:
        return list(self.cells[self.ends - 1])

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
            spend(len(self))
            columns.append(self.cells[self.starts + column].tolist())
        return columns

    def _trimmed(self, notes: list[str]) -> Self:
        filled = self.cells.astype(bool).tobytes()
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
