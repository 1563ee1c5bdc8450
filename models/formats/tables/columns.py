"""Reading a table's columns as points and labels."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from threshcap.models.base.errors import InputError, plural
from threshcap.models.base.matrices import Indices
from threshcap.models.formats.table import Table, check_table_size, is_absent, told_apart
from threshcap.models.formats.tables.coordinates import point_set
from threshcap.models.formats.tables.labels import Classes, read_labels
from threshcap.models.formats.tables.select_columns import Selection
from threshcap.models.formats.tables.text_columns import (
    bit_columns,
    categories_of,
    convert_decimal_commas,
    one_hot,
)
from threshcap.models.formats.truth_tables import check_function_size, labelled_cube
from threshcap.models.network import one_hot_names
from threshcap.models.points import DONT_CARE, MAX_CUBE_INPUTS, LabelledPoints, PointSet, numbered

__all__ = ["labelled_points", "truth_table", "unlabelled_points"]

_Categories = dict[str, tuple[str, ...]]

_ROWS_NAMED = 5
_FEWEST_INPUTS_SORTED = 14


def labelled_points(table: Table, selection: Selection, classes: Classes) -> LabelledPoints:
    """Read a table as labelled points, with an output for each label column, or for each class."""
    coordinates, columns = selection.apply(table, with_labels=True)
    defaults = ("y",) if len(columns) == 1 else numbered("y", len(columns), first=0)
    column_names = _names(table, columns, defaults)
    points, categories = _points(table, coordinates, columns, selection, classes)
    classes = classes if len(columns) == 1 else replace(classes, outputs=None, output_names=())
    outputs = [
        output
        for column, name in zip(columns, column_names, strict=True)
        for output in read_labels(table, column, name, classes)
    ]
    matrix = np.array([output.values for output in outputs]).T
    left_out = int((matrix == DONT_CARE).all(axis=1).sum()) if classes.negative else 0
    if left_out:
        table.notes.append(f"{plural(left_out, 'row')} in neither class left out")
    if (order := _cube_order(points)) is not None:
        numbers = order + 1 if points.row_numbers is None else points.row_numbers[order]
        points, matrix = PointSet(points.rows[order], points.names, True, numbers), matrix[order]
    return LabelledPoints(
        points,
        matrix,
        tuple(output.name for output in outputs),
        tuple(table.notes),
        left_out,
        classes={output.name: output.classes for output in outputs if output.classes},
        categories=categories,
    )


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
    table.check_readable([0])
    size = len(table.numbers)
    if size < 2 or size.bit_count() != 1:
        raise InputError(f"a truth table has 2, 4, 8, ... values, not {size}")
    table.notes.append("a truth table, with the all-zeros input first")
    outputs = read_labels(table, 0, _names(table, [0], ["y"])[0], classes)
    check_function_size(size.bit_length() - 1, len(outputs))
    matrix, names = np.array([each.values for each in outputs]).T, [each.name for each in outputs]
    data = labelled_cube(matrix, (), names, table.notes)
    return replace(data, classes={each.name: each.classes for each in outputs if each.classes})


def unlabelled_points(table: Table, selection: Selection) -> tuple[PointSet, tuple[str, ...]]:
    """Read a table as points, and give the notes on how it was read."""
    coordinates, _ = selection.apply(table, with_labels=False)
    points, _ = _points(table, coordinates, [], selection, Classes())
    return points, tuple(table.notes)


def _points(
    table: Table, columns: list[int], labels: list[int], selection: Selection, classes: Classes
) -> tuple[PointSet, _Categories]:
    """Read the coordinates. Rows that the user asked to skip leave the table too."""
    table.check_readable(columns + labels)
    names = dict(zip(columns, _names(table, columns, numbered("x", len(columns))), strict=True))
    kept = _drop_incomplete(table, columns, labels, classes) if selection.skip_incomplete else None
    convert_decimal_commas(table, columns + labels)
    is_named = bool(selection.columns)
    found = {
        column: selection.categories.get(name)
        or categories_of(table, column, selection.one_hot, is_named)
        for column, name in names.items()
    }
    values = {column: each for column, each in found.items() if each is not None}
    width = len(columns) + sum(len(each) - 1 for each in values.values() if len(each) > 2)
    check_table_size(width * len(table.numbers), width)
    parts = bit_columns(table, {k: name for k, name in names.items() if k not in values}, is_named)
    for column, each in values.items():
        made = one_hot_names(names[column], each), one_hot(table, column, each)
        parts[column] = dict(zip(*made, strict=True))
    if values:
        table.notes.append(f"{plural(len(values), 'column')} of categories as 0/1 coordinates")
    coordinates: list[int] = []
    coordinate_names: list[str] = []
    for column, name in names.items():
        coordinates += table.append(parts[column].values()) if column in parts else [column]
        coordinate_names += parts.get(column, [name])
    if table.header is None and not values:
        coordinate_names = list(numbered("x", len(coordinates)))
    advice = "; pass --one-hot for categories, --ignore to leave it out"
    advice += ", or --label if it holds the labels" if labels else ""
    points = point_set(table, coordinates, _distinct(coordinate_names, bool(values)), advice)
    points = points if kept is None else replace(points, row_numbers=kept)
    return points, {names[column]: each for column, each in values.items()}


def _distinct(names: list[str], has_categories: bool) -> tuple[str, ...]:
    """Tell names apart. Those of categories must stay, since they lead back to the columns."""
    if not has_categories:
        return told_apart(names)
    if len(set(names)) < len(names):
        raise InputError("a category's coordinate has the name of another column; rename one")
    return tuple(names)


def _drop_incomplete(
    table: Table, coordinates: list[int], labels: list[int], classes: Classes
) -> Indices | None:
    """Remove the rows that lack a value in these columns.

    Returns the numbers, from 1, that the other rows had among all, or None if none is removed.
    """
    is_complete = np.ones(len(table.numbers), dtype=bool)
    for column in coordinates + labels:
        cells = table.columns[column]
        table.deadline.spend(len(cells))
        if isinstance(cells, np.ndarray):
            is_complete &= ~np.isnan(cells)
            continue
        missing = (
            classes.lacking(table, column) if column in labels else table.missing_values(column)
        )
        absent = {cell for cell in missing if is_absent(cell) or cell == "-"}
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
        table.deadline.spend(len(cells))
        table.columns[column] = (
            cells[is_complete] if isinstance(cells, np.ndarray) else list(compress(cells, flags))
        )
    table.numbers, table.matrix = list(compress(table.numbers, flags)), None
    return np.flatnonzero(is_complete) + 1


def _names(table: Table, columns: list[int], defaults: Sequence[str]) -> tuple[str, ...]:
    if table.header is None:
        return tuple(defaults)
    header = told_apart(table.header)
    return tuple(header[k] or default for k, default in zip(columns, defaults, strict=True))
