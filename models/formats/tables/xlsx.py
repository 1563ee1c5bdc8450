"""Excel workbooks, through openpyxl."""

import io
import zipfile
from collections.abc import Iterator
from typing import Any

from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.extras import import_extra
from threshcap.models.base.numbers import is_number
from threshcap.models.formats.binary_files import PacedBytes, check_members, reporting_damage
from threshcap.models.formats.pacing import spend
from threshcap.models.formats.table import Table, check_table_size, listed
from threshcap.models.formats.tables.find_header import table_of
from threshcap.models.formats.tables.grid import Grid

__all__ = ["read_xlsx"]

_Rows = dict[int, tuple[Any, ...]]

_DIGITS_SHOWN = 15
_STEPS_PER_CELL = 10


def read_xlsx(content: bytes, header: bool | None) -> Table:
    """Read the first visible worksheet that holds a number, as a text table is read."""
    openpyxl = import_extra("openpyxl", "tables", "reading a workbook")
    notes: list[str] = []
    with reporting_damage(".xlsx"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_members(archive.infolist())
        book = openpyxl.load_workbook(PacedBytes(content), read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        sheet = next(filter(_holds_a_number, sheets), None)
        if sheet is None:
            raise InputError("holds no rows of numbers in a visible sheet")
        if others := [other.title for other in sheets if other is not sheet]:
            notes.append(f"the sheet {quoted(sheet.title)}; not used: {listed(others)}")
        rows = dict(_filled_rows(sheet))
        if any(None in values for values in rows.values()):
            formulas = openpyxl.load_workbook(PacedBytes(content), read_only=True)
            _check_computed(formulas[sheet.title], rows)
    if any(_has_hidden_digits(value) for values in rows.values() for value in values):
        notes.append(f"numbers are read as saved, some with more than {_DIGITS_SHOWN} digits")
    return table_of(Grid.of(_as_text(rows), notes), "\t", header, notes)


def _holds_a_number(sheet: Any) -> bool:
    values = (value for _, row in _filled_rows(sheet) for value in row)
    return any(
        isinstance(value, bool) or is_number(str(value).replace(",", ".")) for value in values
    )


def _check_computed(with_formulas: Any, saved: _Rows) -> None:
    """Refuse a sheet whose formulas were never computed, since they would pass for empty cells."""
    results = [
        saved[number][column] if number in saved else None
        for number, row in _filled_rows(with_formulas)
        for column, value in enumerate(row)
        if isinstance(value, str) and value.startswith("=")
    ]
    if results and all(result is None for result in results):
        raise InputError("its formulas have no saved values; open it in a spreadsheet, and save it")


def _as_text(rows: _Rows) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows as text, padded to one length.

    A float is written as the shortest decimal that gives it, which is the one that was typed.
    """
    width = max(map(len, rows.values()))
    check_table_size(len(rows) * width, width)
    for number, values in rows.items():
        cells = ["" if value is None else str(value) for value in values]
        yield number, cells + [""] * (width - len(cells))


def _filled_rows(sheet: Any) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """Yield the number and the values of each row that holds any."""
    sheet.reset_dimensions()  # Some programs save wrong ones, which would cut the table short.
    seen = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        seen += len(values) + 1
        check_table_size(seen, 0)
        spend(_STEPS_PER_CELL * len(values) + 1)
        if any(value is not None for value in values):
            yield number, values


def _has_hidden_digits(value: object) -> bool:
    return isinstance(value, float) and float(f"{value:.{_DIGITS_SHOWN}g}") != value
