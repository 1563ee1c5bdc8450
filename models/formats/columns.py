"""Choosing a table's coordinate and label columns, and reading them."""

import re
from collections.abc import Sequence

import numpy as np

from threshcap.models.errors import InputError, plural, quoted
from threshcap.models.formats.labels import Classes, read_labels
from threshcap.models.formats.layout import Table
from threshcap.models.numbers import Ratio, parse_ratio
from threshcap.models.points import DONT_CARE, LabelledPoints, PointSet, numbered

__all__ = ["labelled_points", "unlabelled_points"]

MAX_CELLS = 5_000_000


def labelled_points(table: Table, label: Sequence[str | int], classes: Classes) -> LabelledPoints:
    """One output for each `label` column, or for the last column if none is chosen."""
    columns = _label_columns(table, label) or [table.width - 1]
    points = _points(table, columns, "; if this column holds the labels, pass it as --label")
    labels, notes = zip(*(read_labels(table, column, classes) for column in columns), strict=True)
    defaults = ("y",) if len(columns) == 1 else numbered("y", len(columns), first=0)
    names = _names(table, columns, defaults)
    matrix = np.array(labels, dtype=np.int8).T
    left_out = 0 if classes.negative is None else int((matrix == DONT_CARE).all(axis=1).sum())
    if left_out:
        notes += (f"{plural(left_out, 'row')} in neither class left out",)
    return LabelledPoints(points, matrix, names, (*table.notes, *notes), left_out)


def unlabelled_points(table: Table, label: Sequence[str | int]) -> PointSet:
    """Every column is a coordinate, but for the `label` columns."""
    return _points(table, _label_columns(table, label), "; --label leaves a column out")


def _label_columns(table: Table, choices: Sequence[str | int]) -> list[int]:
    columns = [_find_column(table, choice) for choice in choices]
    if len(set(columns)) < len(columns):
        raise InputError("--label names the same column twice")
    return columns


def _find_column(table: Table, choice: str | int) -> int:
    header, text = table.header or [], str(choice).strip()
    named = [k for k, name in enumerate(header) if name == text] or [
        k for k, name in enumerate(header) if name.casefold() == text.casefold()
    ]
    is_position = re.fullmatch(r"[0-9]{1,9}", text) and 1 <= int(text) <= table.width
    if is_position and (not isinstance(choice, str) or named in ([], [int(text) - 1])):
        return int(text) - 1
    if len(named) == 1 and not is_position and isinstance(choice, str):
        return named[0]
    if named and isinstance(choice, str):
        raise InputError(f"--label {quoted(text)} could mean more than one column; rename one")
    names = ", ".join(map(quoted, header[:8])) + ", ..." * (len(header) > 8)
    options = f"a position from 1 to {table.width}" + (f" or one of {names}" if header else "")
    raise InputError(f"--label {quoted(text)} is no column; give {options}")


def _names(table: Table, columns: list[int], defaults: Sequence[str]) -> tuple[str, ...]:
    """The header's names, on one line each and told apart where they repeat."""
    if table.header is None:
        return tuple(defaults)
    header = [" ".join(name.split()) for name in table.header]
    repeated = {name for name in header if header.count(name) > 1}
    return tuple(
        (f"{header[column]}_{column + 1}" if header[column] in repeated else header[column])
        or default
        for column, default in zip(columns, defaults, strict=True)
    )


def _points(table: Table, left_out: list[int], advice: str) -> PointSet:
    columns = [column for column in range(table.width) if column not in left_out]
    if not columns:
        have = plural(table.width, "column")
        raise InputError(f"the table has {have}, which leaves no coordinates beside the labels")
    if len(table.rows) * table.width > MAX_CELLS:
        raise InputError(f"the table is past the limit of {MAX_CELLS:,} cells")

    def coordinates(number: int, cells: list[str]) -> list[Ratio]:
        point = []
        for column in columns:
            try:
                point.append(parse_ratio(cells[column]))
            except InputError as error:
                problem = str(error) if cells[column] else "the cell is empty"
                is_text = all(row.cells[column][:1].isalpha() for row in table.rows[:20])
                where = f"{table.place} {number}, {table.column_text(column)}"
                raise InputError(f"{where}: {problem}{advice if is_text else ''}") from None
        return point

    names = _names(table, columns, numbered("x", len(columns)))
    return PointSet.from_ratios((coordinates(*row) for row in table.rows), names)
