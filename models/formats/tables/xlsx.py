"""Excel workbooks, through openpyxl."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any
from xml.etree.ElementTree import iterparse

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, import_extra, quoted
from threshcap.models.base.numbers import is_number
from threshcap.models.formats.files import PacedBytes, check_members, reporting_damage
from threshcap.models.formats.table import Table, check_table_size, listed
from threshcap.models.formats.tables.cells import Grid, check_comments, is_comment
from threshcap.models.formats.tables.find_header import table_of

__all__ = ["read_xlsx"]

_DIGITS_SHOWN = 15
_STEPS_PER_CELL = 10
_ON = ("1", "true")


@dataclass
class _Markup:
    """What a sheet's values do not show. Rows count from 1, and columns from 0."""

    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: list[range] = field(default_factory=list)
    uncomputed: set[tuple[int, int]] = field(default_factory=set)


def read_xlsx(content: bytes, name: str | None, header: bool | None, deadline: Deadline) -> Table:
    """Read the sheet of this name, or else the one that holds a table, like a text table."""
    openpyxl = import_extra("openpyxl", "tables", "reading a workbook")
    notes: list[str] = []
    with reporting_damage(".xlsx"), zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_members(archive.infolist())
        book = openpyxl.load_workbook(PacedBytes(content, deadline), read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        sheet = _data_sheet(sheets, deadline) if name is None else _named(book.worksheets, name)
        if others := [other.title for other in sheets if other is not sheet]:
            notes.append(f"the sheet {quoted(sheet.title)}; not used: {listed(others)}")
        rows = {number: list(values) for number, values in _filled_rows(sheet, deadline)}
        is_stale = re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml"))
        # No public call gives a sheet's XML, so pyproject.toml bounds openpyxl's version.
        markup = _markup(archive.read(sheet._worksheet_path), bool(is_stale), deadline)
    if any(_has_hidden_digits(value) for values in rows.values() for value in values):
        notes.append(f"numbers are read as saved, some with more than {_DIGITS_SHOWN} digits")
    for number, column in markup.uncomputed:  # They would pass for empty cells.
        values = rows.setdefault(number, [])
        values += [None] * (column + 1 - len(values))
        values[column] = values[column] or 0
    lines = _as_text(rows)
    comments = {n: lines.pop(n) for n in list(lines) if is_comment("\t".join(lines[n]))}
    check_comments(comments, list(lines.values()), notes)
    table = table_of(Grid.of(lines.items(), notes, deadline), "\t", header, notes)
    last = max(k for cells in lines.values() for k, cell in enumerate(cells) if cell.strip())
    _apply(markup, table, last + 1 - table.width)
    return table


def _apply(markup: _Markup, table: Table, first: int) -> None:
    """Refuse what the user may not see. `first` is the sheet's column of the table's first."""
    numbers = set(table.numbers)
    if hidden := numbers & markup.hidden_rows:
        raise InputError(
            f"line {min(hidden)} is hidden or filtered out; show it to use it, or delete it"
        )
    for column in range(table.width):
        if any(first + column in span for span in markup.hidden_columns):
            table.doubts[column] = (
                f"{table.column_text(column)} is hidden; name it in --label or --columns to use "
                "it, or in --ignore to leave it out"
            )
    for column in {column - first for number, column in markup.uncomputed if number in numbers}:
        if column >= 0:
            table.faults[column] = (
                f"{table.column_text(column)}: its formulas have no saved values; open the "
                "workbook in a spreadsheet, recalculate it, and save it"
            )


def _markup(xml: bytes, is_stale: bool, deadline: Deadline) -> _Markup:
    """Find hidden cells and formulas that were never computed, which openpyxl's stream leaves out.

    A program that cannot compute saves no value, or saves 0 and marks the workbook as stale.
    """
    place = import_extra("openpyxl.utils", "tables", "reading a workbook").coordinate_to_tuple
    markup, zeros, computed = _Markup(), defaultdict[int, list[int]](list), set[int]()
    if not re.search(rb"""hidden=["'][1t]|<(\w+:)?f[ >/]""", xml):
        return markup
    number = 0
    for _, element in iterparse(PacedBytes(xml, deadline)):
        tag, is_hidden = element.tag.rpartition("}")[2], element.get("hidden") in _ON
        if tag == "col" and is_hidden:
            markup.hidden_columns.append(
                range(int(element.attrib["min"]) - 1, int(element.attrib["max"]))
            )
        elif tag == "row":
            number, column = int(element.get("r", number + 1)), -1
            markup.hidden_rows.update([number] if is_hidden else [])
            for cell in element:
                column = place(cell.get("r"))[1] - 1 if cell.get("r") else column + 1
                if cell.find("{*}f") is None:
                    continue
                saved = cell.findtext("{*}v")
                if not saved and cell.get("t") not in ("str", "inlineStr"):
                    markup.uncomputed.add((number, column))
                elif is_stale and saved == "0":
                    zeros[column].append(number)
                else:
                    computed.add(column)
            element.clear()
    markup.uncomputed |= {(n, column) for column in zeros.keys() - computed for n in zeros[column]}
    return markup


def _named(sheets: list[Any], name: str) -> Any:
    titles = [sheet.title for sheet in sheets]
    if name not in titles:
        raise InputError(f"--sheet {quoted(name)}: the sheets are {listed(titles)}")
    return sheets[titles.index(name)]


def _data_sheet(sheets: list[Any], deadline: Deadline) -> Any:
    """The sheet that holds a table, beside any that hold only remarks. Two tables are refused."""
    if len(sheets) == 1:
        return sheets[0]
    data_rows = [
        len(list(islice((row for _, row in _filled_rows(sheet, deadline) if _is_data(row)), 2)))
        for sheet in sheets
    ]
    found = [sheet for sheet, rows in zip(sheets, data_rows, strict=True) if rows == max(data_rows)]
    if not any(data_rows):
        found = [sheet for sheet in sheets if next(_filled_rows(sheet, deadline), None)] or sheets[
            :1
        ]
    if len(found) > 1:
        titles = listed([sheet.title for sheet in found])
        raise InputError(f"the sheets {titles} may each hold the table; choose one with --sheet")
    return found[0]


def _is_data(row: tuple[Any, ...]) -> bool:
    """Whether a row has a number, or more cells than a remark and its heading."""
    values = [value for value in row if value is not None]
    return len(values) > 2 or any(
        isinstance(value, bool) or is_number(str(value).replace(",", ".")) for value in values
    )


def _as_text(rows: dict[int, list[Any]]) -> dict[int, list[str]]:
    """Return the rows as text, padded to one length.

    A float is written as the shortest decimal that gives it, which is the one that was typed.
    """
    width = max(map(len, rows.values()), default=0)
    check_table_size(len(rows) * width, width)
    return {
        number: ["" if value is None else str(value) for value in row] + [""] * (width - len(row))
        for number, row in sorted(rows.items())
    }


def _filled_rows(sheet: Any, deadline: Deadline) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """Yield the number and the values of each row that holds any."""
    sheet.reset_dimensions()  # Some programs save wrong ones, which would cut the table short.
    seen = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        seen += len(values) + 1
        check_table_size(seen, 0)
        deadline.spend(_STEPS_PER_CELL * len(values) + 1)
        if any(value is not None for value in values):
            yield number, values


def _has_hidden_digits(value: object) -> bool:
    return isinstance(value, float) and float(f"{value:.{_DIGITS_SHOWN}g}") != value
