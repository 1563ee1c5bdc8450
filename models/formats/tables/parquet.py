"""Parquet files, through pyarrow."""

from typing import Any

from threshcap.models.base.errors import InputError
from threshcap.models.base.extras import import_extra
from threshcap.models.base.python_values import FloatReading
from threshcap.models.formats.binary_files import reporting_damage
from threshcap.models.formats.pacing import spend
from threshcap.models.formats.table import Table, check_table_size, listed
from threshcap.models.formats.tables.arrays import named_table
from threshcap.models.formats.text_files import check_bytes

__all__ = ["read_parquet"]


def read_parquet(content: bytes, floats: FloatReading | None) -> Table:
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
        index = (frame.schema.pandas_metadata or {}).get("index_columns", [])
        left_out = [name for name in frame.column_names if name in index]
        frame = frame.drop_columns(left_out)
        if not frame.num_columns or not frame.num_rows:
            raise InputError("holds no rows")
        columns = [_values(arrow, column) for column in frame.columns]
    table = named_table(frame.column_names, columns, floats)
    if left_out:
        table.notes.append(f"the index {listed(left_out)} is left out")
    return table


def _values(arrow: Any, column: Any) -> Any:
    """A column as a NumPy array if that is exact, or else as a list with "" for each null."""
    spend(len(column))
    is_whole = arrow.types.is_integer(column.type) or arrow.types.is_boolean(column.type)
    if arrow.types.is_floating(column.type) or (is_whole and not column.null_count):
        return column.to_numpy()
    values = []
    for chunk in column.chunks:
        if arrow.types.is_dictionary(chunk.type):
            words = chunk.dictionary.to_pylist()
            values += ["" if k is None else words[k] for k in chunk.indices.to_pylist()]
        else:
            values += ["" if value is None else value for value in chunk.to_pylist()]
    return values
