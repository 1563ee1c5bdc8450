"""Sequences, NumPy arrays and pandas objects, turned into the same tables that files give."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np

from threshcap.models.base.errors import InputError, quoted, type_name
from threshcap.models.base.python_values import FloatReading, cell_text, is_sequence
from threshcap.models.formats.pacing import spend
from threshcap.models.formats.table import Column, Table, check_table_size

__all__ = ["array_table", "named_table"]

_EMPTY = "there are no points, or their rows are empty"


def array_table(points: Any, labels: Any = None, floats: FloatReading | None = None) -> Table:
    """Make a table of rows, with any `labels` as its last columns. A flat list is one column."""
    names, columns = _named_columns(points)
    inputs, height = len(columns), len(columns[0])
    if labels is not None:
        label_names, label_columns = _named_columns(labels)
        if len(label_columns[0]) != height:
            raise InputError(f"there are {height} points but {len(label_columns[0])} labels")
        if _is_pandas(points) and _is_pandas(labels) and not points.index.equals(labels.index):
            raise InputError(
                "the points and the labels have different indexes; align them, "
                "or pass labels.to_numpy() to pair them by position"
            )
        names, columns = names + label_names, columns + label_columns
    table = named_table(names, columns, floats)
    table.labels_apart = len(columns) - inputs
    if type(points) is np.ndarray and points.ndim == 2:
        table.matrix = points
    return table


def named_table(names: list[Any], columns: list[Any], floats: FloatReading | None) -> Table:
    """Make a table of columns of Python or NumPy values, which have one length."""
    header = [_name_text(name) for name in names]
    rows = range(1, len(columns[0]) + 1)
    table = Table([], rows, header if any(header) else None, place="row", floats=floats)
    table.has_integer_names = any(isinstance(name, Integral) for name in names)
    for index, values in enumerate(columns):
        spend(len(values))
        try:
            table.columns.append(_column(values, table.column_text(index), floats))
        except InputError as error:
            table.columns.append(())
            table.faults[index] = str(error)
    return table


def _is_pandas(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame | pandas.Series)


def _name_text(name: object) -> str:
    parts = name if isinstance(name, tuple) else [name]
    return " ".join(str(part) for part in parts if part is not None).strip()


def _named_columns(block: Any) -> tuple[list[Any], list[Any]]:
    """Split rows, an array or a frame into the names of its columns and their values.

    Each column keeps its own type, since one array for all would round large integers to floats.
    """
    if not is_sequence(block):
        raise InputError(f"expected a path, a literal or rows, not {type_name(block)}")
    if hasattr(block, "toarray"):
        raise InputError("a sparse matrix cannot be read; pass its toarray()")
    if _is_pandas(block):
        _check_shape(len(block), 1 if block.ndim == 1 else block.shape[1])
        named = [(block.name, block)] if block.ndim == 1 else list(block.items())
        return [name for name, _ in named], [
            series.to_numpy(None if isinstance(series.dtype, np.dtype) else object)
            for _, series in named
        ]
    if hasattr(block, "__array__"):
        block = block if np.ma.isMaskedArray(block) else np.asarray(block)
        if not 1 <= block.ndim <= 2 or (block.dtype.names and block.ndim == 2):
            raise InputError(f"expected rows and columns, not an array of shape {block.shape}")
        if fields := block.dtype.names:
            _check_shape(len(block), len(fields))
            return list(fields), [block[field] for field in fields]
        _check_shape(len(block), 1 if block.ndim == 1 else block.shape[1])
        if block.ndim == 2 or block.dtype != object:
            columns = list(block.reshape(len(block), -1).T)
            return [None] * len(columns), columns
    columns = _transposed(block)
    return [None] * len(columns), columns


def _check_shape(height: int, width: int) -> None:
    if not height or not width:
        raise InputError(_EMPTY)
    check_table_size(height * width, width)


def _transposed(rows: Any) -> list[Any]:
    def width(row: Any) -> int:
        return len(row) if is_sequence(row) else 1

    try:
        first = width(next(iter(rows), None))
        _check_shape(len(rows), first)
        if not any(map(is_sequence, dict(zip(map(type, rows), rows, strict=True)).values())):
            return [list(rows)]
        for number, row in enumerate(rows, 1):
            spend(first)
            if width(row) != first:
                raise InputError(f"row {number} differs in length from row 1")
    except OverflowError:
        raise InputError("there are more rows or columns than can be counted") from None
    cells: list[Any] = []
    for row in rows:
        spend(first)
        cells.extend(row if is_sequence(row) else [row])
    if len(cells) != first * len(rows):
        raise InputError("the rows do not hold as many values as their lengths say")
    return [cells[column::first] for column in range(first)]


def _column(values: Any, where: str, floats: FloatReading | None) -> Column:
    """Convert a column to an array if that holds it exactly, or else to text."""
    if not isinstance(values, np.ndarray):
        values = _as_array(values)
    elif values.dtype.kind not in "biufOSUT" or values.ndim != 1:
        raise InputError(f"{where} holds {quoted(values.dtype)}, not real numbers or text")
    elif values.dtype.kind == "S":
        values = [value and value.decode(errors="backslashreplace") for value in values.tolist()]
    elif np.ma.is_masked(values):
        values = [None if value is np.ma.masked else value for value in values]
    elif values.dtype.kind in "OUT":
        values = _as_array(values.tolist())
    if isinstance(values, np.ndarray) and values.itemsize <= 8:
        return np.asarray(values, dtype=np.int8 if values.dtype.kind == "b" else None)
    return _texts(values, where, floats)


def _as_array(values: Sequence[Any]) -> Any:
    """An array of the values if all are floats or all are small integers, or else the values."""
    types = set(map(type, values))
    if types <= {float, np.float64}:
        return np.array(values, dtype=np.float64)
    if types <= {int, bool, np.int64}:
        with suppress(OverflowError):
            return np.array(values, dtype=np.int64)
    return values


def _texts(values: Sequence[Any], where: str, floats: FloatReading | None) -> list[str]:
    texts: list[str] = []
    try:
        for value in values:
            spend(3)
            texts.append(cell_text(value, floats))
    except InputError as error:
        raise InputError(f"row {len(texts) + 1}, {where}: {error}") from None
    return texts
