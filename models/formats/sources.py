"""One way in for every input: a path, standard input, a literal, a sequence or an array."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from threshcap.models.errors import InputError, file_name
from threshcap.models.formats.arrays import array_table, cell_text, is_sequence
from threshcap.models.formats.cells import MAX_BYTES
from threshcap.models.formats.columns import labelled_points, unlabelled_points
from threshcap.models.formats.labels import Classes, read_labels
from threshcap.models.formats.layout import Table, read_table
from threshcap.models.formats.literals import looks_like_literal, read_literal
from threshcap.models.matrices import integer_array
from threshcap.models.points import LabelledPoints, PointSet

__all__ = ["Reading", "read_labelled", "read_points"]

_OTHER_FORMATS = {".blif", ".gz", ".npy", ".npz", ".onnx", ".pla", ".truth", ".xls", ".xlsx"}


@dataclass(frozen=True)
class Reading:
    """The options that say how to read an input. Each is None when the user gave none."""

    label: str | int | Sequence[str | int] | None = None
    positive: object = None
    negative: object = None
    header: bool | None = None
    output: int | None = None

    @property
    def label_columns(self) -> list[Any]:
        if self.label is None:
            return []
        return list(self.label) if is_sequence(self.label) else [self.label]  # type: ignore[arg-type]

    @property
    def classes(self) -> Classes:
        choices = (self.positive, self.negative)
        return Classes(*(None if choice is None else cell_text(choice) for choice in choices))

    def refuse(self, reason: str, *options: str) -> None:
        for option in options:
            if getattr(self, option) is not None:
                raise InputError(f"--{option} does not apply to {reason}")


def read_labelled(source: Any, labels: Any, reading: Reading) -> LabelledPoints:
    """Read points with their labels. `labels` is None unless they come apart from the points."""
    if not isinstance(source, str | os.PathLike):
        data = _read_rows(source, labels, reading)
    elif labels is not None:
        raise InputError("labels go with a sequence of points; an architecture goes in arch=")
    elif isinstance(source, str) and looks_like_literal(source) and not os.path.isfile(source):
        reading.refuse("a literal", "label", "positive", "negative", "header")
        data = read_literal(source)
    else:
        with _table_in(source, reading) as table:
            data = labelled_points(table, reading.label_columns, reading.classes)
    return data if reading.output is None else data.only_output(reading.output)


def read_points(source: Any, reading: Reading) -> tuple[PointSet, tuple[str, ...]]:
    """Read points without labels, and notes on how they were understood."""
    if not isinstance(source, str | os.PathLike):
        reading.refuse("a sequence", "header")
        return unlabelled_points(array_table(source), reading.label_columns), ()
    with _table_in(source, reading) as table:
        return unlabelled_points(table, reading.label_columns), tuple(table.notes)


def _read_rows(rows: Any, labels: Any, reading: Reading) -> LabelledPoints:
    reading.refuse("a sequence", "header")
    table = array_table(rows)
    if labels is not None:
        reading.refuse("points whose labels are given apart", "label")
        inputs, table = table.width, array_table(rows, labels)
        return labelled_points(table, range(inputs + 1, table.width + 1), reading.classes)
    if table.width > 1:
        return labelled_points(table, reading.label_columns, reading.classes)
    reading.refuse("a truth table", "label")
    if len(table.rows) < 2 or len(table.rows).bit_count() != 1:
        raise InputError(f"a truth table has 2, 4, 8, ... values, not {len(table.rows)}")
    return LabelledPoints.from_truth_table(integer_array(read_labels(table, 0, reading.classes)[0]))


@contextmanager
def _table_in(source: str | os.PathLike[str], reading: Reading) -> Iterator[Table]:
    """Read a table, and put the file's name in front of any complaint about it."""
    path = os.fspath(source)
    name = "standard input" if source == "-" else file_name(path)
    try:
        suffix = os.path.splitext(path)[1].lower()
        if source == "-":
            content = sys.stdin.buffer.read(MAX_BYTES + 1)
        else:
            with open(path, "rb") as file:
                content = file.read(MAX_BYTES + 1)
        if suffix in _OTHER_FORMATS:
            raise InputError(f"{suffix} files cannot be read; give a table of text, such as CSV")
        yield read_table(content, reading.header)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
