"""`Table`: the columns of a file, an array or a data frame, before they are read as points."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.python_values import FloatReading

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

    `separator` is None unless the cells were typed as text, and so may hold decimal commas.
    `faults` says why a column cannot be read, which matters only if it is used. `matrix` is the
    array that the first columns are views of, if there is one.
    `doubts` become warnings once the table has been read.
    """

    columns: list[Column]
    numbers: Sequence[int]
    header: list[str] | None = None
    class_names: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    place: str = "line"
    labels_apart: int = 0
    has_integer_names: bool = False
    separator: str | None = None
    faults: dict[int, str] = field(default_factory=dict)
    floats: FloatReading | None = None
    matrix: NDArray[Any] | None = None
    deadline: Deadline = field(default_factory=Deadline)
    doubts: list[str] = field(default_factory=list)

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
