"""Reading a table's columns as points and labels."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from threshcap.models.base.errors import InputError, caution, plural
from threshcap.models.base.matrices import Indices
from threshcap.models.formats.pacing import spend
from threshcap.models.formats.table import Table, is_absent, told_apart
from threshcap.models.formats.tables.coordinates import point_set
from threshcap.models.formats.tables.decimal_commas import convert_decimal_commas
from threshcap.models.formats.tables.labels import Classes, read_labels
from threshcap.models.formats.tables.packed_bits import packed_columns
from threshcap.models.formats.tables.row_counters import doubt_row_counters
from threshcap.models.formats.tables.select_columns import Selection
from threshcap.models.formats.truth_tables import check_function_size, labelled_cube
from threshcap.models.points import DONT_CARE, MAX_CUBE_INPUTS, LabelledPoints, PointSet, numbered

__all__ = ["labelled_points", "truth_table", "unlabelled_points"]

_ROWS_NAMED = 5
_FEWEST_INPUTS_SORTED = 14


def labelled_points(table: Table, selection: Selection, classes: Classes) -> LabelledPoints:
    """Read a table as labelled points, with an output for each label column."""
    coordinates, columns = selection.apply(table, with_labels=True)
    advice = "; leave the column out with --ignore, or pass it as --label if it holds the labels"
    points = _points(table, coordinates, columns, selection, classes, advice)
    labels = [read_labels(table, column, classes) for column in columns]
    table.notes += [each.note for each in labels]
    defaults = ("y",) if len(columns) == 1 else numbered("y", len(columns), first=0)
    names = _names(table, columns, defaults)
    matrix = np.array([each.values for each in labels]).T
    left_out = int((matrix == DONT_CARE).all(axis=1).sum()) if classes.negative else 0
    if left_out:
        table.notes.append(f"{plural(left_out, 'row')} in neither class left out")
    named = {name: each.names for name, each in zip(names, labels, strict=True) if each.names}
    if (order := _cube_order(points)) is not None:
        numbers = order + 1 if points.row_numbers is None else points.row_numbers[order]
        points, matrix = PointSet(points.rows[order], points.names, True, numbers), matrix[order]
    return LabelledPoints(points, matrix, names, _notes(table), left_out, classes=named)


def _cube_order(points: PointSet) -> Indices | None:
    """The order of rows that makes a large truth table the Boolean cube, if it is not yet.

    No certificate lists the cube's points, which saves most of the time and memory.
    """
    inputs = points.dimension
    if points.is_cube or not _FEWEST_INPUTS_SORTED <= inputs <= MAX_CUBE_INPUTS:
        return None
    if len(points) != 2**inputs or (rows := points.rows).min() < 0 or rows.max() > 1:
        return None
    order = np.full(len(rows), -1)
    order[rows[:, :-1] @ (1 << np.arange(inputs))] = np.arange(len(rows))
    return order if order.min() >= 0 else None


def truth_table(table: Table, classes: Classes) -> LabelledPoints:
    """Read a single column as a truth table: entry i is the value at i, written in binary."""
    _check_readable(table, [0])
    size = len(table.numbers)
    if size < 2 or size.bit_count() != 1:
        raise InputError(f"a truth table has 2, 4, 8, ... values, not {size}")
    check_function_size(size.bit_length() - 1, 1)
    values, note, names = read_labels(table, 0, classes)
    notes = ["a truth table, with the all-zeros input first", note]
    data = labelled_cube(values.reshape(-1, 1), (), table.header or (), notes)
    return replace(data, classes={data.output_names[0]: names} if names else {})


def unlabelled_points(table: Table, selection: Selection) -> tuple[PointSet, tuple[str, ...]]:
    """Read a table as points, and give the notes on how it was read."""
    coordinates, _ = selection.apply(table, with_labels=False)
    advice = "; leave the column out with --ignore"
    return _points(table, coordinates, [], selection, Classes(), advice), _notes(table)


def _points(
    table: Table,
    coordinates: list[int],
    labels: list[int],
    selection: Selection,
    classes: Classes,
    advice: str,
) -> PointSet:
    """Read the coordinates. Rows that the user asked to skip leave the table too."""
    _check_readable(table, coordinates + labels)
    if not selection.columns:
        doubt_row_counters(table, coordinates)
    kept = (
        _drop_incomplete(table, coordinates, labels, classes) if selection.skip_incomplete else None
    )
    convert_decimal_commas(table, coordinates + labels)
    packed = packed_columns(table, coordinates)
    points = point_set(table, coordinates, packed, _input_names(table, coordinates, packed), advice)
    return points if kept is None else replace(points, row_numbers=kept)


def _check_readable(table: Table, columns: list[int]) -> None:
    for column in sorted(table.faults.keys() & set(columns)):
        raise InputError(table.faults[column])


def _drop_incomplete(
    table: Table, coordinates: list[int], labels: list[int], classes: Classes
) -> Indices | None:
    """Remove the rows that lack a value in these columns.

    Returns the numbers, from 1, that the other rows had among all, or None if none is removed.
    """
    is_complete = np.ones(len(table.numbers), dtype=bool)
    for column in coordinates + labels:
        cells = table.columns[column]
        spend(len(cells))
        if isinstance(cells, np.ndarray):
            is_complete &= ~np.isnan(cells)
            continue
        absent = set(filter(is_absent, set(cells)))
        absent = set(filter(classes.is_lacking, absent)) if column in labels else absent | {"-"}
        is_complete &= ~np.fromiter(map(absent.__contains__, cells), dtype=bool)
    if not is_complete.any():
        raise InputError("every row lacks a value; leave out an empty column with --ignore")
    skipped = np.flatnonzero(~is_complete)
    note = f"skipped {plural(len(skipped), 'row')} with a missing value"
    if not len(skipped):
        table.notes.append(note)
        return None
    places = ", ".join(table.row_text(row) for row in skipped[:_ROWS_NAMED])
    table.notes.append(f"{note}: {places}" + (", ..." if len(skipped) > _ROWS_NAMED else ""))
    flags = is_complete.tolist()
    for column in coordinates + labels:
        cells = table.columns[column]
        spend(len(cells))
        table.columns[column] = (
            cells[is_complete] if isinstance(cells, np.ndarray) else list(compress(cells, flags))
        )
    table.numbers, table.matrix = list(compress(table.numbers, flags)), None
    return np.flatnonzero(is_complete) + 1


def _notes(table: Table) -> tuple[str, ...]:
    """The notes on a table that has been read. Its doubts are issued as warnings."""
    return (*table.notes, *map(caution, table.doubts))


def _names(table: Table, columns: list[int], defaults: Sequence[str]) -> tuple[str, ...]:
    if table.header is None:
        return tuple(defaults)
    header = told_apart(table.header)
    return tuple(header[k] or default for k, default in zip(columns, defaults, strict=True))


def _input_names(table: Table, columns: list[int], packed: dict[int, int]) -> tuple[str, ...]:
    """A name for each coordinate. The bits of a column called a are a1, a2, ..."""
    if table.header is None:
        return numbered("x", sum(packed.get(column, 1) for column in columns))
    names: list[str] = []
    for column, name in zip(
        columns, _names(table, columns, numbered("x", len(columns))), strict=True
    ):
        names += numbered(name, packed[column]) if column in packed else [name]
    return told_apart(names)
