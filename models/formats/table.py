"""`Table`: the columns of a file, an array or a data frame, before they are read as points."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.numbers import is_number
from threshcap.models.base.python_values import FloatReading, cell_text

__all__ = [
    "MAX_COLUMNS",
    "Column",
    "Table",
    "check_table_size",
    "is_absent",
    "is_missing",
    "listed",
    "told_apart",
    "unquoted",
]

# The truth table of 20 inputs, written out, has 22 million cells.
MAX_CELLS = 25_000_000
MAX_COLUMNS = 100_000

# Cells of text, or an array of booleans, integers or floats.
Column = Sequence[str] | NDArray[Any]

_MISSING = re.compile(
    r"|[-+]?(nan|inf|infinity)|na|n/a|<na>|null|none|\?|#.*[a!?]|##+", re.IGNORECASE
)


@dataclass
class Table:
    """Columns of equal length, with their names and the origin of each row.

    `numbers` holds each row's number in its source, and `place` is the word that messages put
    before it: "line" or "row". `labels_apart` counts the last columns that were passed separately,
    as labels. `has_integer_names` marks a data frame whose columns are named 0, 1, 2 or the like.
    `ends_with_classes` marks a format whose last column is the class by convention.

    `separator` is None unless the cells were typed as text, and so may hold decimal commas.
    `matrix` is the array that the first columns are views of, if there is one.

    The rest goes by column. `declared` holds the values that the source declares, and `numeric` the
    columns that it declares to be numbers. `faults` says why a column cannot be read, which matters
    only if it is used. `doubts` says why it is used only if the user names it.
    """

    columns: list[Column]
    numbers: Sequence[int]
    header: list[str] | None = None
    class_names: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    place: str = "line"
    labels_apart: int = 0
    has_integer_names: bool = False
    ends_with_classes: bool = False
    separator: str | None = None
    declared: dict[int, tuple[str, ...]] = field(default_factory=dict)
    numeric: set[int] = field(default_factory=set)
    faults: dict[int, str] = field(default_factory=dict)
    floats: FloatReading | None = None
    matrix: NDArray[Any] | None = None
    deadline: Deadline = field(default_factory=Deadline)
    doubts: dict[int, str] = field(default_factory=dict)

    @property
    def width(self) -> int:
        return len(self.columns)

    def row_text(self, row: int) -> str:
        return f"{self.place} {self.numbers[row]}"

    def column_name(self, column: int) -> str:
        """A column's name or, failing that, its position."""
        return (self.header[column] if self.header else "") or str(column + 1)

    def column_text(self, column: int) -> str:
        name = self.header[column] if self.header else ""
        return f"column {quoted(name)}" if name else f"column {column + 1}"

    def option_text(self, column: int) -> str:
        """A column as an option names it on a command line."""
        name = self.column_name(column)
        return name if re.fullmatch(r"[A-Za-z][\w.]*", name, re.ASCII) else str(column + 1)

    def texts(self, column: int) -> Sequence[str]:
        cells = self.columns[column]
        if not isinstance(cells, np.ndarray):
            return cells
        values, codes = np.unique(cells, return_inverse=True)
        texts = [cell_text(value, self.floats) for value in values]
        return list(map(texts.__getitem__, codes.tolist()))

    def missing_values(self, column: int) -> set[str]:
        """The cells of a column of text that stand for no value. Among words, "none" is one."""
        cells = set(self.columns[column]).difference(self.declared.get(column, ()))
        missing = {cell for cell in cells if is_missing(cell) or cell == "-"}
        if column in self.declared or any(map(is_number, cells)) or missing == cells:
            return missing
        return {c for c in missing if c.lower() != "none" and not (c == "-" and "+" in cells)}

    def append(self, columns: Iterable[Column]) -> range:
        """Add columns that were made from others, and return their indices."""
        start = self.width
        self.columns += columns
        return range(start, self.width)

    def check_readable(self, columns: Iterable[int]) -> None:
        for column in sorted(self.faults.keys() & set(columns)):
            raise InputError(self.faults[column])

    def fault(self, row: int, column: int, problem: str) -> InputError:
        """The error for a cell, with its place, and with what to do if the cell holds no value."""
        cells = self.columns[column] if column < self.width else ()
        if len(cells) and (is_absent(cell := str(cells[row])) or cell == "-"):
            problem = problem if cell else "the cell is empty"
            problem += "; fill it in, delete the row, or pass --skip-incomplete"
        return InputError(f"{self.row_text(row)}, {self.column_text(column)}: {problem}")

    def identifier_doubt(self, column: int) -> str:
        return (
            f"{self.column_text(column)} seems only to identify the rows; leave it out with "
            f"--ignore {self.option_text(column)}, or name it among the coordinates in --columns"
        )


def check_table_size(cells: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"the table is past the limit of {MAX_COLUMNS:,} columns")
    if cells > MAX_CELLS:
        raise InputError(f"the table is past the limit of {MAX_CELLS:,} cells")


def is_missing(cell: str) -> bool:
    """Whether a cell stands where a number is lacking: it is absent, or infinite."""
    return _MISSING.fullmatch(cell) is not None


def is_absent(cell: str) -> bool:
    """Whether a cell is empty, or marks an unknown value as NaN, NA, ? and #N/A do."""
    return is_missing(cell) and not cell.lstrip("+-").lower().startswith("inf")


def unquoted(cell: str) -> str:
    """A cell without the spaces and the single quotes around it."""
    cell = cell.strip()
    return cell[1:-1].strip() if len(cell) > 1 and cell[0] == cell[-1] == "'" else cell


def listed(names: Sequence[str], most: int = 5) -> str:
    """The first few names, for a message."""
    shown = ", ".join(map(quoted, names[:most]))
    return f"{shown}, ..." if len(names) > most else shown


def told_apart(names: Sequence[str]) -> tuple[str, ...]:
    """Make names distinct by adding the position to any that repeats, and tidy their spaces.

    >>> told_apart(["a", "b  c", "a"])
    ('a_1', 'b c', 'a_3')
    """
    plain = [" ".join(name.split()) for name in names]
    uses = Counter(plain)
    return tuple(f"{n}_{k}" if n and uses[n] > 1 else n for k, n in enumerate(plain, 1))
