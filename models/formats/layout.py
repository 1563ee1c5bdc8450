"""Which lines of a table are data: titles, headers, metadata and index columns."""

import re
from collections import Counter
from dataclasses import dataclass, field

from threshcap.models.errors import InputError, plural, quoted
from threshcap.models.formats.cells import Line, split_cells
from threshcap.models.numbers import is_number

__all__ = ["Table", "is_missing", "read_table"]

_MISSING = re.compile(r"|[-+]?(nan|inf|infinity)|na|n/a|<na>|null|none|\?|#.*[a!?]", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"[-+\N{MINUS SIGN}]?[0-9]*,[0-9]+([eE][-+]?[0-9]+)?")
_THOUSANDS = re.compile(r"[-+\N{MINUS SIGN}]?[1-9][0-9]{0,2},[0-9]{3}")


@dataclass
class Table:
    """Rows of text cells, all of one length. `place` is what messages call a row's number."""

    rows: list[Line]
    header: list[str] | None = None
    class_names: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    place: str = "line"

    @property
    def width(self) -> int:
        return len(self.rows[0].cells)

    def column_text(self, column: int) -> str:
        name = self.header[column] if self.header else ""
        return f"column {quoted(name)}" if name else f"column {column + 1}"


def is_missing(cell: str) -> bool:
    return _MISSING.fullmatch(cell) is not None


def read_table(content: bytes, header: bool | None) -> Table:
    """Find the data. With `header` None, a first line of names is recognised by its text."""
    lines, separator = split_cells(content)
    table = Table(lines)
    if not _take_metadata(table):
        _drop_trailing_separators(lines)
        _take_titles(table)
        if header or (header is None and _starts_with_header(table.rows)):
            table.header = table.rows.pop(0).cells
    if not table.rows:
        raise InputError("holds a header but no rows")
    _check_widths(table)
    _drop_index_column(table)
    _convert_decimal_commas(table, separator)
    return table


def _is_numeric(cell: str) -> bool:
    return is_number(cell) or _DECIMAL_COMMA.fullmatch(cell) is not None


def _is_name(cell: str) -> bool:
    """A cell that begins like a number is more likely a mistyped number than a name."""
    return not is_missing(cell) and re.match(r"[-+\N{MINUS SIGN}]?[.,]?[0-9]", cell) is None


def _take_metadata(table: Table) -> bool:
    """scikit-learn's first line: the numbers of rows and of features, then the class names."""
    first, rest = table.rows[0].cells, table.rows[1:]
    if not rest or len(first) < 3 or first[:2] != [str(len(rest)), str(len(rest[0].cells) - 1)]:
        return False
    if not all(map(_is_name, first[2:])) or not all(row.cells[-1].isdigit() for row in rest):
        return False
    table.notes.append(f"line {table.rows[0].number} holds sizes and class names, not data")
    table.rows, table.class_names = rest, first[2:]
    return True


def _drop_trailing_separators(lines: list[Line]) -> None:
    filled = max(max(k for k, cell in enumerate(cells) if cell) for _, cells in lines) + 1
    for line in lines:
        del line.cells[filled:]


def _take_titles(table: Table) -> None:
    """Leave out leading lines that begin with text and are too short, or long, to be rows."""
    width = Counter(len(row.cells) for row in reversed(table.rows[-50:])).most_common(1)[0][0]
    titles = 0
    for line, following in zip(table.rows, table.rows[1:], strict=False):
        filled = [cell for cell in line.cells if cell]
        stands_alone = len(filled) == 1 and width > 1 and line.cells[0] != ""
        precedes_names = not any(map(_is_numeric, following.cells))
        is_prose = not any(map(_is_numeric, filled)) or len(filled) != width
        if not (_is_name(filled[0]) and (stands_alone or (precedes_names and is_prose))):
            break
        if width == 1 and _is_numeric(table.rows[0].cells[0]):
            break
        titles += 1
    if titles:
        table.notes.append(f"skipped {plural(titles, 'line')} of text above the table")
        del table.rows[:titles]


def _starts_with_header(rows: list[Line]) -> bool:
    """Compare the first line with the rest in the columns that hold numbers."""
    first, sample = rows[0].cells, rows[1:50]
    if not any(map(_is_numeric, first)) and any(map(_is_name, first[:-1] or first)):
        return True
    if first[0] == "" and first[1:] == [str(k) for k in range(len(first) - 1)] and len(first) > 2:
        return True
    named = [
        cell
        for column, cell in enumerate(first)
        if _is_name(cell)
        and cell != "-"
        and sample
        and all(column < len(cells) and _is_numeric(cells[column]) for _, cells in sample)
    ]
    if named:
        raise InputError(
            f"line {rows[0].number} mixes numbers with the text {quoted(named[0])}; "
            "pass --header if it names the columns, or --no-header if it is data"
        )
    return False


def _check_widths(table: Table) -> None:
    first = table.rows[0]
    for number, cells in table.rows:
        if len(cells) != table.width:
            have = plural(len(cells), "cell")
            raise InputError(f"line {number} has {have}, but line {first.number} has {table.width}")
    if table.header is not None and len(table.header) != table.width:
        names = plural(len(table.header), "name")
        raise InputError(f"the header has {names}, but line {first.number} has {table.width} cells")


def _drop_index_column(table: Table) -> None:
    """pandas and R write row labels in a first column that has no name."""
    if table.header and table.width > 1 and table.header[0] in ("", "Unnamed: 0"):
        table.notes.append("the unnamed first column is an index, and is left out")
        for cells in (table.header, *(row.cells for row in table.rows)):
            del cells[0]


def _convert_decimal_commas(table: Table, separator: str) -> None:
    found = [
        (row, column)
        for row in table.rows
        if "," in "".join(row.cells)
        for column, cell in enumerate(row.cells)
        if _DECIMAL_COMMA.fullmatch(cell)
    ]
    if not found:
        return
    has_points = any("." in cell and is_number(cell) for row in table.rows for cell in row.cells)
    may_be_thousands = all(_THOUSANDS.fullmatch(row.cells[column]) for row, column in found)
    if has_points or (may_be_thousands and separator != ";"):
        row, column = found[0]
        raise InputError(
            f"line {row.number}: the comma in {quoted(row.cells[column])} may mark decimals or "
            "thousands; write all numbers with a decimal point and no grouping"
        )
    table.notes.append("commas in numbers are decimal marks")
    for row, column in found:
        row.cells[column] = row.cells[column].replace(",", ".")
