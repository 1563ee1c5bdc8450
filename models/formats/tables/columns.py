"""Choosing a table's coordinate and label columns, and reading them."""

import re
from collections.abc import Sequence

import numpy as np

from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.formats.table import Table, told_apart
from threshcap.models.formats.tables.coordinates import point_set
from threshcap.models.formats.tables.labels import Classes, read_labels
from threshcap.models.formats.truth_tables import check_function_size, labelled_cube
from threshcap.models.points import DONT_CARE, LabelledPoints, PointSet, numbered

__all__ = ["labelled_points", "truth_table", "unlabelled_points"]


def labelled_points(table: Table, label: Sequence[str | int], classes: Classes) -> LabelledPoints:
    """Read a table as labelled points. Each `label` column is an output; by default, the last."""
    last = range(table.width - (table.labels_apart or 1), table.width)
    columns = _label_columns(table, label) or list(last)
    points = _points(
        table, columns, "; pass the column as --label if it holds the labels, or else delete it"
    )
    labels, notes = zip(*(read_labels(table, column, classes) for column in columns), strict=True)
    defaults = ("y",) if len(columns) == 1 else numbered("y", len(columns), first=0)
    names = _names(table, columns, defaults)
    matrix = np.array(labels, dtype=np.int8).T
    left_out = 0 if classes.negative is None else int((matrix == DONT_CARE).all(axis=1).sum())
    if left_out:
        notes += (f"{plural(left_out, 'row')} in neither class left out",)
    return LabelledPoints(points, matrix, names, (*table.notes, *notes), left_out)


def truth_table(table: Table, classes: Classes) -> LabelledPoints:
    """Read a single column as a truth table: entry i is the value at i, written in binary."""
    size = len(table.numbers)
    if size < 2 or size.bit_count() != 1:
        raise InputError(f"a truth table has 2, 4, 8, ... values, not {size}")
    check_function_size(size.bit_length() - 1, 1)
    labels, note = read_labels(table, 0, classes)
    notes = ["a truth table, with the all-zeros input first", note]
    return labelled_cube(np.array(labels).reshape(-1, 1), (), table.header or (), notes)


def unlabelled_points(table: Table, label: Sequence[str | int]) -> PointSet:
    """Read a table as points, leaving out the `label` columns."""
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
    may_be_name = isinstance(choice, str) or table.has_integer_names
    if is_position and (not may_be_name or named in ([], [int(text) - 1])):
        return int(text) - 1
    if len(named) == 1 and not is_position and may_be_name:
        return named[0]
    if named and may_be_name:
        raise InputError(f"--label {quoted(text)} could mean more than one column; rename one")
    names = ", ".join(map(quoted, header[:8])) + ", ..." * (len(header) > 8)
    options = f"a position from 1 to {table.width}" + (f" or one of {names}" if header else "")
    raise InputError(f"--label {quoted(text)} is no column; give {options}")


def _names(table: Table, columns: list[int], defaults: Sequence[str]) -> tuple[str, ...]:
    if table.header is None:
        return tuple(defaults)
    header = told_apart(table.header)
    return tuple(header[k] or default for k, default in zip(columns, defaults, strict=True))


def _points(table: Table, left_out: list[int], advice: str) -> PointSet:
    columns = sorted(set(range(table.width)) - set(left_out))
    if not columns:
        have = plural(table.width, "column")
        raise InputError(f"the table has {have}, which leaves no coordinates beside the labels")
    return point_set(table, columns, _names(table, columns, numbered("x", len(columns))), advice)
