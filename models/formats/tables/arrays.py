"""Sequences, NumPy arrays and pandas objects, turned into the same tables that files give."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np

from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.python_values import cell_text, is_sequence
from threshcap.models.formats.table import Column, Table, check_table_size

__all__ = ["array_table"]

_EMPTY = "there are no points, or their rows are empty"


def array_table(points: Any, labels: Any = None) -> Table:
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
    header = [_name_text(name) for name in names]
    table = Table([], range(1, height + 1), header if any(header) else None, place="row")
    table.labels_apart = len(columns) - inputs
    table.has_integer_names = any(isinstance(name, Integral) for name in names)
    for values in columns:
        table.columns.append(_column(values, table))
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
        raise InputError(f"expected a path, a literal or rows, not a {type(block).__name__}")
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
            if width(row) != first:
                raise InputError(f"row {number} differs in length from row 1")
    except OverflowError:
        raise InputError("there are more rows or columns than can be counted") from None
    return list(zip(*(row if is_sequence(row) else [row] for row in rows), strict=True))


def _column(values: Any, table: Table) -> Column:
    """Convert the table's next column: to an array if that holds it exactly, or else to text."""
    where = table.column_text(table.width)
    if isinstance(values, np.ndarray):
        kind = values.dtype.kind
        if kind not in "biufOSUT" or values.ndim != 1:
            raise InputError(f"{where} holds {quoted(values.dtype)}, not real numbers or text")
        if kind in "biuf" and values.itemsize <= 8 and not np.ma.is_masked(values):
            return np.asarray(values, dtype=np.int8 if kind == "b" else None)
        values = values.tolist()
        if kind == "S":
            values = [value and value.decode(errors="backslashreplace") for value in values]
    types = set(map(type, values))
    if types <= {float, np.float64}:
        return np.array(values, dtype=np.float64)
    if types <= {int, bool, np.int64}:
        with suppress(OverflowError):
            return np.array(values, dtype=np.int64)
    return _texts(values, where)


def _texts(values: Sequence[Any], where: str) -> list[str]:
    texts: list[str] = []
    try:
        for value in values:
            texts.append(cell_text(value))
    except InputError as error:
        raise InputError(f"row {len(texts) + 1}, {where}: {error}") from None
    return texts
