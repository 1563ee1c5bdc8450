"""Warning of a coordinate that only numbers or identifies the rows."""

import re

import numpy as np

from threshcap.models.formats.table import Column, Table

__all__ = ["doubt_row_counters"]

_FEWEST_ROWS = 3
_IDENTIFIER = re.compile(r"(?i:(?:.*[ _.-])?id|index|idx|row[ _.]?(?:names?)?)|.*[a-z]I[Dd]")


def doubt_row_counters(table: Table, coordinates: list[int]) -> None:
    """Add a doubt about the first such coordinate. It makes a sorted table separable."""
    is_bare_array = table.header is None and table.place == "row"
    if len(coordinates) < 2 or len(table.numbers) < _FEWEST_ROWS or is_bare_array:
        return
    for column in coordinates:
        cells, name = table.columns[column], table.column_name(column)
        is_identifier = _IDENTIFIER.fullmatch(name) is not None
        if _counts_rows(cells, from_any_start=is_identifier or column == 0):
            problem = "only counts the rows"
        elif is_identifier and len(set(cells)) == len(cells):
            problem = "seems only to identify the rows"
        else:
            continue
        shown = name if re.fullmatch(r"[A-Za-z][\w.]*", name, re.ASCII) else column + 1
        table.doubts.append(
            f"{table.column_text(column)} {problem}, but is read as a coordinate; "
            f"--ignore {shown} leaves it out"
        )
        return


def _counts_rows(cells: Column, from_any_start: bool) -> bool:
    """Whether the cells go up in steps of one, from 0 or 1 unless any start will do."""
    first = re.fullmatch(r"([0-9]{1,15})(?:\.0*)?", str(cells[0]))
    if first is None or (int(first[1]) > 1 and not from_any_start):
        return False
    start = int(first[1])
    if isinstance(cells, np.ndarray):
        return np.array_equal(cells, np.arange(start, start + len(cells)))
    plain = (cell.removesuffix(".0").lstrip("0") or "0" for cell in cells)
    return all(cell == str(number) for number, cell in enumerate(plain, start))
