"""NumPy's files and Parquet, read without unpickling and without trusting their sizes."""

import io
import zipfile
from math import prod
from typing import IO, Any

from numpy.lib import format as npy
from numpy.typing import NDArray

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.extras import import_extra
from threshcap.models.base.python_values import FloatReading
from threshcap.models.formats.binary_files import check_members, reporting_damage
from threshcap.models.formats.table import Table, check_table_size, listed
from threshcap.models.formats.tables.arrays import array_table, arrow_columns, named_table
from threshcap.models.formats.text_files import check_bytes

__all__ = ["read_npy", "read_npz", "read_parquet"]

_POINT_NAMES = ("x", "points", "data", "features", "inputs", "arr_0")
_LABEL_NAMES = ("y", "labels", "label", "target", "targets", "outputs", "arr_1")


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
