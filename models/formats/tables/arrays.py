"""Sequences, NumPy arrays and data frames, turned into the same tables that files give."""

import io
import sys
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from math import prod
from numbers import Integral, Real
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, import_extra, quoted, type_name
from threshcap.models.base.python_values import FloatReading, cell_text, is_sequence
from threshcap.models.formats.files import check_bytes, check_members, reporting_damage
from threshcap.models.formats.table import Column, Table, check_table_size, listed

__all__ = [
    "Categorical",
    "NamedColumns",
    "array_table",
    "name_text",
    "named_columns",
    "named_table",
    "read_npy",
    "read_npz",
    "read_parquet",
]

_EMPTY = "there are no points, or their rows are empty"

_POINT_NAMES = ("x", "points", "data", "features", "inputs", "arr_0")
_LABEL_NAMES = ("y", "labels", "label", "target", "targets", "outputs", "arr_1")


class Categorical(NamedTuple):
    """A column that declares its values. A code is a position among them, or -1 for none."""

    codes: NDArray[Any]
    values: Sequence[Any]


class NamedColumns(NamedTuple):
    """Columns of Python or NumPy values, and the array that they are views of, if there is one."""

    names: list[Any]
    columns: list[Any]
    height: int
    matrix: NDArray[Any] | None = None


def array_table(points: Any, labels: Any, floats: FloatReading | None, deadline: Deadline) -> Table:
    """Make a table of rows, with any `labels` as its last columns. A flat list is one column."""
    given = named_columns(points, deadline)
    inputs = len(given.columns)
    if labels is not None:
        more = named_columns(labels, deadline)
        if more.height != given.height:
            raise InputError(f"there are {given.height} points but {more.height} labels")
        if _is_pandas(points) and _is_pandas(labels) and not points.index.equals(labels.index):
            raise InputError(
                "the points and the labels have different indexes; align them, "
                "or pass labels.to_numpy() to pair them by position"
            )
        given = given._replace(names=given.names + more.names, columns=given.columns + more.columns)
    table = named_table(given, floats, deadline)
    table.labels_apart = table.width - inputs
    return table


def named_table(given: NamedColumns, floats: FloatReading | None, deadline: Deadline) -> Table:
    """Make a table, in which each column is an array if that holds it exactly, or else text."""
    header = [name_text(name) for name in given.names]
    table = Table([], range(1, given.height + 1), header if any(header) else None, place="row")
    table.floats, table.matrix, table.deadline = floats, given.matrix, deadline
    table.has_integer_names = any(isinstance(name, Integral) for name in given.names)
    for column, values in enumerate(given.columns):
        try:
            table.columns.append(_column(table, column, values))
        except InputError as error:
            table.columns.append(())
            table.faults[column] = str(error)
    return table


def _is_pandas(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame | pandas.Series)


def name_text(name: object) -> str:
    parts = name if isinstance(name, tuple) else [name]
    return " ".join(str(part) for part in parts if part is not None).strip()


def named_columns(block: Any, deadline: Deadline, is_limited: bool = True) -> NamedColumns:
    """Split rows, an array or a frame into its columns, within the limits on a table's size.

    Each column keeps its own type, since one array for all would round large integers to floats.
    """

    def check_shape(height: int, width: int) -> None:
        if not height or not width:
            raise InputError(_EMPTY)
        if is_limited:
            check_table_size(height * width, width)

    if not is_sequence(block):
        raise InputError(f"expected a path, a literal or rows, not {type_name(block)}")
    if hasattr(block, "toarray"):
        raise InputError("a sparse matrix cannot be read; pass its toarray()")
    if _is_pandas(block):
        frame = block.to_frame(block.name) if block.ndim == 1 else block
        check_shape(*frame.shape)
        names, (dtype, *others) = list(frame.columns), set(frame.dtypes)
        if not others and isinstance(dtype, np.dtype) and dtype.kind in "biuf":
            return _of_matrix(frame.to_numpy())._replace(names=names)
        return NamedColumns(names, [_of_series(series) for _, series in frame.items()], len(frame))
    if (arrow := sys.modules.get("pyarrow")) and isinstance(block, arrow.Table | arrow.RecordBatch):
        check_shape(block.num_rows, block.num_columns)
        return arrow_columns(arrow.table(block), block.schema, deadline)
    if hasattr(block, "__array__"):
        # The frames of Polars, and NumPy's records, give each column by its name.
        fields = getattr(block, "columns", None)
        if isinstance(fields, list) and fields:
            check_shape(len(block), len(fields))
            return NamedColumns(fields, [np.asarray(block[name]) for name in fields], len(block))
        block = block if np.ma.isMaskedArray(block) else np.asarray(block)
        if not 1 <= block.ndim <= 2 or (block.dtype.names and block.ndim == 2):
            raise InputError(f"expected rows and columns, not an array of shape {block.shape}")
        if fields := block.dtype.names:
            check_shape(len(block), len(fields))
            return NamedColumns(list(fields), [block[field] for field in fields], len(block))
        check_shape(len(block), 1 if block.ndim == 1 else block.shape[1])
        if block.ndim == 2 or block.dtype != object:
            return _of_matrix(block.reshape(len(block), -1))
    try:
        width = _width(next(iter(block), None))
        check_shape(len(block), width)
        cells = _as_array(_cells(block, width, deadline))
    except OverflowError:
        raise InputError("there are more rows or columns than can be counted") from None
    if isinstance(cells, np.ndarray):
        return _of_matrix(cells.reshape(-1, width))
    return NamedColumns([None] * width, [cells[k::width] for k in range(width)], len(block))


def _of_matrix(matrix: NDArray[Any]) -> NamedColumns:
    matrix = matrix.view(np.int8) if matrix.dtype == bool else matrix
    is_plain = type(matrix) is np.ndarray and matrix.dtype.kind in "iuf" and matrix.itemsize <= 8
    columns = list(matrix.T)
    return NamedColumns([None] * len(columns), columns, len(matrix), matrix if is_plain else None)


def _of_series(series: Any) -> Any:
    if series.dtype.name == "category":
        return Categorical(series.cat.codes.to_numpy(), list(series.cat.categories.to_numpy()))
    if isinstance(series.dtype, np.dtype):
        return series.to_numpy()
    plain = getattr(series.dtype, "numpy_dtype", np.dtype(object))
    if plain.kind == "f":
        return series.to_numpy(plain, na_value=np.nan)
    return series.to_numpy(plain if plain.kind in "biu" and not series.hasnans else object)


def arrow_columns(frame: Any, schema: Any, deadline: Deadline) -> NamedColumns:
    """The columns of an Arrow table, but for pandas's index. `schema` declares categories."""
    arrow, notes = sys.modules["pyarrow"], frame.schema.pandas_metadata or {}
    declared = {field.name for field in schema if arrow.types.is_dictionary(field.type)}
    # Parquet keeps categories of numbers as plain numbers, and only pandas's notes declare them.
    declared |= {c["name"] for c in notes.get("columns", ()) if c["pandas_type"] == "categorical"}
    given = NamedColumns([], [], frame.num_rows)
    for name, column in zip(frame.column_names, frame.columns, strict=True):
        deadline.spend(len(column))
        if name not in notes.get("index_columns", ()):
            given.names.append(name)
            given.columns.append(_of_arrow(arrow, column, name in declared))
    return given


def _of_arrow(arrow: Any, column: Any, is_declared: bool) -> Any:
    """A column as a NumPy array if that is exact, or else as a list. A null is a missing value."""
    if arrow.types.is_dictionary(column.type):
        joined = column.unify_dictionaries().combine_chunks()
        codes, words = joined.indices.fill_null(-1).to_numpy(), joined.dictionary.to_pylist()
        if is_declared:
            return Categorical(codes, words)
        return np.array([*words, ""], dtype=object)[codes].tolist()
    is_whole = arrow.types.is_integer(column.type) or arrow.types.is_boolean(column.type)
    if is_declared and (is_whole or arrow.types.is_floating(column.type)):
        values = column.drop_null().unique().sort()
        codes = import_module("pyarrow.compute").index_in(column, values).fill_null(-1).to_numpy()
        return Categorical(codes, list(values.to_numpy(zero_copy_only=False)))
    if arrow.types.is_floating(column.type) or (is_whole and not column.null_count):
        return column.to_numpy()
    return [np.nan if value is None else value for value in column.to_pylist()]


def _width(row: Any) -> int:
    return len(row) if is_sequence(row) else 1


def _cells(rows: Any, width: int, deadline: Deadline) -> list[Any]:
    """The values of rows of this width, one after the other."""
    if not any(map(is_sequence, dict(zip(map(type, rows), rows, strict=True)).values())):
        return list(rows)
    cells: list[Any] = []
    for number, row in enumerate(rows, 1):
        deadline.spend(width)
        is_row = type(row) in (list, tuple) or is_sequence(row)
        if (len(row) if is_row else 1) != width:
            raise InputError(f"row {number} differs in length from row 1")
        cells.extend(row if is_row else [row])
    if len(cells) != width * len(rows):
        raise InputError("the rows do not hold as many values as their lengths say")
    return cells


def _column(table: Table, column: int, values: Any) -> Column:
    if isinstance(values, Categorical):
        is_plain = all(isinstance(each, Real | str | bytes | np.bool_) for each in values.values)
        # pandas.cut makes intervals, which go by how they print.
        texts = _texts(table, column, values.values if is_plain else list(map(str, values.values)))
        table.declared[column] = tuple(dict.fromkeys(texts))
        cells: list[str] = np.array([*texts, ""], dtype=object)[values.codes].tolist()
        return cells
    if not isinstance(values, np.ndarray):
        values = _as_array(values)
    elif values.dtype.kind not in "biufOSUT" or values.ndim != 1:
        where = table.column_text(column)
        raise InputError(f"{where} holds {quoted(values.dtype)}, not real numbers or text")
    elif np.ma.is_masked(values):
        values = [None if value is np.ma.masked else value for value in values]
    elif values.dtype.kind in "OSUT":
        values = _as_array(values.tolist())
    if isinstance(values, np.ndarray) and values.itemsize <= 8:
        return np.asarray(values, dtype=np.int8 if values.dtype.kind == "b" else None)
    return _texts(table, column, values)


def _as_array(values: Sequence[Any]) -> Any:
    """An array of the values if one holds them all exactly, or else the values."""
    types = set(map(type, values))
    with suppress(OverflowError):
        if types <= {int, bool, np.int64}:
            return np.array(values, dtype=np.int64)
        if types <= {float, np.float64} or types == {np.float32}:
            return np.array(values)
        if types <= {float, np.float64, int, bool}:
            array = np.array(values, dtype=np.float64)
            return values if (np.abs(array) >= 2**53).any() else array
    return values


def _texts(table: Table, column: int, values: Sequence[Any]) -> list[str]:
    table.deadline.spend(len(values))
    types = set(map(type, values))
    if types == {str}:
        return list(map(str.strip, values))
    if not any(issubclass(kind, str | bytes) for kind in types):
        table.numeric.add(column)
    elif type(None) in types and "+" in values:  # Here "-" is a value, and None is still none.
        values = ["" if value is None else value for value in values]
    texts: list[str] = []
    for value in values:
        table.deadline.spend(3)
        try:
            texts.append(cell_text(value, table.floats))
        except InputError as error:
            raise table.fault(len(texts), column, str(error)) from None
    return texts


def read_npy(content: bytes, floats: FloatReading | None, deadline: Deadline) -> Table:
    with reporting_damage(".npy"):
        array = _load(io.BytesIO(content))
    return array_table(array, None, floats, deadline)


def read_npz(
    content: bytes, with_labels: bool, floats: FloatReading | None, deadline: Deadline
) -> Table:
    """Read an archive. A single array is the table; of several, names tell points from labels."""
    with reporting_damage(".npz"), zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
        chosen = _chosen(list(members), with_labels)
        check_members([members[name] for name in chosen])
        arrays = []
        for name in chosen:
            with archive.open(members[name]) as stream:
                arrays.append(_load(stream))
    table = array_table(arrays[0], arrays[1] if len(arrays) > 1 else None, floats, deadline)
    if len(members) > 1:
        roles = zip(("points", "labels"), chosen, strict=False)
        used = ", ".join(f"{role} from the array {quoted(name)}" for role, name in roles)
        unused = [name for name in members if name not in chosen]
        table.notes.append(used + (f"; not used: {listed(unused)}" if unused else ""))
    return table


def _chosen(names: list[str], with_labels: bool) -> list[str]:
    if len(names) == 1:
        return names
    points = [name for name in names if name.lower() in _POINT_NAMES]
    labels = [name for name in names if name.lower() in _LABEL_NAMES]
    if len(names) == 2 and len(points + labels) == 1:
        other = [name for name in names if name not in points + labels]
        points, labels = points or other, labels or other
    if len(points) != 1 or (with_labels and len(labels) != 1) or "arr_2" in names:
        held = f"the arrays {listed(names)}" if names else "no arrays"
        raise InputError(f"holds {held}; save the points as X and the labels as y")
    return points + labels if with_labels else points


def _load(stream: IO[bytes]) -> NDArray[Any]:
    is_first_version = npy.read_magic(stream) == (1, 0)
    start = stream.tell()
    if not is_first_version:
        check_bytes(int.from_bytes(stream.read(4), "little"), 2**20)
        stream.seek(start)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        raise InputError("holds an object array, which is a pickle; save numbers or text instead")
    check_table_size(prod(shape), 0)
    check_bytes(prod(shape) * dtype.itemsize)
    stream.seek(0)
    array: NDArray[Any] = npy.read_array(stream, allow_pickle=False)
    if stream.read(1):
        raise InputError("holds more than one array; save the points and the labels with savez")
    if not array.ndim:
        raise InputError("holds a single value, not rows")
    return array


def read_parquet(content: bytes, floats: FloatReading | None, deadline: Deadline) -> Table:
    """Read a file as the data frame that it holds. A null is a missing value."""
    arrow = import_extra("pyarrow", "tables", "reading Parquet")
    parquet = import_extra("pyarrow.parquet", "tables", "reading Parquet")
    with reporting_damage(".parquet"):
        metadata = parquet.read_metadata(arrow.BufferReader(content))
        groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
        chunks = (group.column(k) for group in groups for k in range(group.num_columns))
        check_table_size(sum(chunk.num_values for chunk in chunks), metadata.num_columns)
        check_bytes(sum(group.total_byte_size for group in groups))
        # Text stays in its dictionary, since one long value can stand in every row.
        paths = [metadata.schema.column(k).path for k in range(metadata.num_columns)]
        file = parquet.ParquetFile(arrow.BufferReader(content), read_dictionary=paths)
        frame = file.read(use_threads=False)
        given = arrow_columns(frame, metadata.schema.to_arrow_schema(), deadline)
        if not given.columns or not given.height:
            raise InputError("holds no rows")
    table = named_table(given, floats, deadline)
    if left_out := [name for name in frame.column_names if name not in given.names]:
        table.notes.append(f"the index {listed(left_out)} is left out")
    return table
