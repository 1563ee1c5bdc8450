"""Excel workbooks, through openpyxl."""

import io
import zipfile
from collections.abc import Iterator
from typing import Any

from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.extras import import_extra
from threshcap.models.formats.binary_files import PacedBytes, check_members, reporting_damage
from threshcap.models.formats.pacing import spend
from threshcap.models.formats.table import Table, check_table_size, listed
from threshcap.models.formats.tables.find_header import table_of
from threshcap.models.formats.tables.grid import Grid

__all__ = ["read_xlsx"]

_DIGITS_SHOWN = 15
_STEPS_PER_CELL = 10


def read_xlsx(content: bytes, header: bool | None) -> Table:
    """Read the first visible worksheet as a text table is read. A formula gives its saved value."""
    openpyxl = import_extra("openpyxl", "tables", "reading a workbook")
    notes: list[str] = []
    with reporting_damage(".xlsx"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_members(archive.infolist())
        book = openpyxl.load_workbook(PacedBytes(content), read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        if not sheets:
            raise InputError("has no visible worksheet")
        if others := [sheet.title for sheet in sheets[1:]]:
            notes.append(f"the sheet {quoted(sheets[0].title)}; not used: {listed(others)}")
        grid = Grid.of(_rows(sheets[0], notes), notes)
    return table_of(grid, "\t", header, notes)


def _rows(sheet: Any, notes: list[str]) -> list[tuple[int, list[str]]]:
    """The rows that hold anything, with their numbers, padded to one length."""
    rows = []
    width, has_hidden_digits = 0, False
    for number, values in _filled_rows(sheet):
        # A float is written as the shortest decimal that gives it, which is the one typed.
        rows.append((number, ["" if value is None else str(value) for value in values]))
        has_hidden_digits = has_hidden_digits or any(map(_has_hidden_digits, values))
        width = max(width, len(values))
        check_table_size(len(rows) * width, width)
    if has_hidden_digits:
        notes.append(f"numbers are read as saved, some with more than {_DIGITS_SHOWN} digits")
    for _, cells in rows:
        cells += [""] * (width - len(cells))
    return rows


def _filled_rows(sheet: Any) -> Iterator[tuple[int, tuple[Any, ...]]]:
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
