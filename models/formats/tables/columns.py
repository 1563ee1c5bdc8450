"""Reading a table's columns as points and labels."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from threshcap.models.base.errors import InputError, as_text, plural, quoted
from threshcap.models.base.matrices import Indices
from threshcap.models.formats.table import (
    Column,
    Table,
    check_table_size,
    is_absent,
    listed,
    told_apart,
    unquoted,
)
from threshcap.models.formats.tables.coordinates import point_set
from threshcap.models.formats.tables.labels import Classes, read_labels
from threshcap.models.formats.tables.text_columns import (
    bit_columns,
    categories_of,
    convert_decimal_commas,
    one_hot,
)
from threshcap.models.formats.truth_tables import check_function_size, labelled_cube
from threshcap.models.network import one_hot_names
from threshcap.models.points import DONT_CARE, MAX_CUBE_INPUTS, LabelledPoints, PointSet, numbered

__all__ = ["LABEL_NAMES", "Selection", "labelled_points", "truth_table", "unlabelled_points"]

LABEL_NAMES = ("class", "label", "target")

_RESPONSE_NAMES = ("y", "labels", "outcome", "response")  # Labels, if they have two values.
_FEWEST_ROWS_COUNTED = 20
_IDENTIFIER = re.compile(
    r"(?i:(?:.*[ _.-])?(?:id|u?uid)|id[ _.-](?:code|number|num|n[or])|index|idx|obs|n[or]\.?|#"
    r"|unnamed: 0|level_0|__index_level_0__|s[lr]?[ _.]*no\.?"
    r"|(?:row|serial|record)[ _.]?(?:names?|id|index|number|num|n[or]\.?)?)|.*[a-z]I[Dd]"
)
# These may name a measurement too, so they are doubted only if they count the rows.
_ROW_NOUN = re.compile(
    r"(?:case|entry|example|instance|item|observation|participant|patient|sample|subject)"
    r"[ _.]?(?:number|num|n[or]\.?|#)?|\.\.\.1",
    re.IGNORECASE,
)

_Categories = dict[str, tuple[str, ...]]

_ROWS_NAMED = 5
_FEWEST_INPUTS_SORTED = 14


@dataclass(frozen=True)
class Selection:
    """The options that choose columns and rows. A column is a name, or a position from 1.

    `categories` are those of a network that was fitted to such a table, by the column's name.
    """

    label: Sequence[str | int] = ()
    ignore: Sequence[str | int] = ()
    columns: Sequence[str | int] = ()
    skip_incomplete: bool = False
    one_hot: bool = False
    categories: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def apply(self, table: Table, with_labels: bool) -> tuple[list[int], list[int]]:
        """The indices of the coordinate columns, and of the label columns.

        The label is by default the last column that is not ignored. Without labels, `label` only
        leaves columns out.
        """
        labels = _find_columns(table, "--label", self.label)
        ignored = _find_columns(table, "--ignore", self.ignore)
        chosen = _find_columns(table, "--columns", self.columns)
        labels = labels or list(range(table.width - table.labels_apart, table.width))
        _check_apart(table, labels, ignored, "is both a label and ignored")
        _check_apart(table, chosen, ignored, "is both in --columns and ignored")
        named = {*labels, *chosen}
        rest = sorted(set(range(table.width)) - set(ignored))
        if with_labels and not labels:
            labels = rest[-1:]
        _check_apart(table, labels, chosen, "is both a label and in --columns; see --label")
        coordinates = chosen or sorted(set(rest) - set(labels))
        if not coordinates:
            have, others = plural(table.width, "column"), "the labels"
            if ignored:
                others = "the labels and the ignored" if labels else "the ignored"
            raise InputError(f"the table has {have}, which leaves no coordinates beside {others}")
        for column in sorted({*coordinates, *labels} - named):
            if doubt := table.doubts.get(column):
                raise InputError(doubt)
        if not chosen:
            if not named.intersection(labels):
                _check_no_labels(table, coordinates, labels)
            _check_no_identifier(table, coordinates, with_labels)
        if unused := sorted(set(range(table.width)) - {*coordinates, *labels}):
            names = listed([table.column_name(column) for column in unused])
            table.notes.append(f"{plural(len(unused), 'column')} left out: {names}")
        return coordinates, labels if with_labels else []


def _check_no_labels(table: Table, coordinates: list[int], labels: list[int]) -> None:
    """Refuse a coordinate that seems to hold the labels, where the user named no label column."""
    names = {k: table.column_name(k).lower() for k in (*coordinates, *labels)}
    if table.labels_apart or any(names[k] in (*LABEL_NAMES, *_RESPONSE_NAMES) for k in labels):
        return
    for column in coordinates:
        is_last = column == table.width - 1
        is_declared = is_last and table.ends_with_classes
        is_response = (
            names[column] in _RESPONSE_NAMES
            and (names[column] != "y" or {"x", "z"}.isdisjoint(names.values()))
            and len(set(table.columns[column])) == 2
        )
        if (is_declared or is_response or names[column] in LABEL_NAMES) and coordinates[1:]:
            other = f"--label {table.option_text(labels[0])}" if labels else "name it in --columns"
            raise InputError(
                f"{table.column_text(column)} may hold the labels; if so pass --label "
                f"{table.option_text(column)}, and if it is a coordinate, {other}"
            )


def _check_no_identifier(table: Table, coordinates: list[int], with_labels: bool) -> None:
    """Refuse a coordinate that seems to number the rows, which makes a sorted table separable."""
    may_count = with_labels and len(coordinates) > 1 and len(table.numbers) >= _FEWEST_ROWS_COUNTED
    for column in coordinates:
        cells, name = table.columns[column], table.header[column] if table.header else ""
        if not name or _ROW_NOUN.fullmatch(name) or (table.has_integer_names and name.isdigit()):
            is_identifier = may_count and _counts_rows(cells)
        else:
            is_named_so = _IDENTIFIER.fullmatch(name) is not None
            is_identifier = is_named_so and len(set(cells)) == len(cells) > 1
        if is_identifier:
            raise InputError(table.identifier_doubt(column))


def _counts_rows(cells: Column) -> bool:
    """Whether the cells are whole numbers that go up in steps of one."""
    if len(cells) < 2 or not all(re.fullmatch(r"[0-9]{1,15}(\.0*)?", str(c)) for c in cells[:2]):
        return False
    start = int(float(cells[0]))
    if isinstance(cells, np.ndarray):
        is_next = cells[1] == start + 1
        return is_next and np.array_equal(cells, np.arange(start, start + len(cells)))
    plain = (cell.removesuffix(".0").lstrip("0") or "0" for cell in cells)
    return all(cell == str(number) for number, cell in enumerate(plain, start))


def _check_apart(table: Table, some: list[int], others: list[int], complaint: str) -> None:
    if shared := set(some) & set(others):
        raise InputError(f"{table.column_text(min(shared))} {complaint}")


def _find_columns(table: Table, option: str, choices: Sequence[str | int]) -> list[int]:
    """The columns that an option names. Commas separate several, unless a name holds them."""
    columns = []
    for choice in choices:
        is_list = isinstance(choice, str) and "," in choice and not _named(table, choice)
        parts = str(choice).split(",") if is_list else [choice]
        columns += [_find_column(table, option, part) for part in parts]
    if len(set(columns)) < len(columns):
        raise InputError(f"{option} names the same column twice")
    return columns


def _named(table: Table, text: str) -> list[int]:
    """The columns of this name, in any letter case if none has it exactly."""
    header, text = table.header or [], text.strip()
    return (
        [k for k, name in enumerate(header) if name == text]
        or [k for k, name in enumerate(header) if name.casefold() == text.casefold()]
        or [k for k, name in enumerate(header) if name == unquoted(text)]
    )


def _find_column(table: Table, option: str, choice: str | int) -> int:
    text = as_text(choice).strip()
    named = _named(table, text) if isinstance(choice, str) or table.has_integer_names else []
    if re.fullmatch(r"[0-9]{1,9}", text) and 1 <= int(text) <= table.width:
        named = sorted({*named, int(text) - 1})
    if len(named) == 1:
        return named[0]
    if named:
        raise InputError(f"{option} {quoted(text)} could mean more than one column; rename one")
    names = f" or one of {listed(table.header, 8)}" if table.header else ""
    raise InputError(
        f"{option} {quoted(text)} is no column; give a position from 1 to {table.width}{names}"
    )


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
