"""Choosing the reader for an input: a path, standard input, a literal or a Python object."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from threshcap.models.base.errors import InputError
from threshcap.models.base.python_values import cell_text, is_sequence
from threshcap.models.formats.boolean import blif, pla
from threshcap.models.formats.boolean.iwls import read_truth
from threshcap.models.formats.boolean.literals import looks_like_literal, read_literal
from threshcap.models.formats.boolean.python_objects import (
    is_symbolic,
    read_callable,
    read_symbolic,
)
from threshcap.models.formats.table import Table
from threshcap.models.formats.tables.arrays import array_table
from threshcap.models.formats.tables.columns import labelled_points, truth_table, unlabelled_points
from threshcap.models.formats.tables.find_header import read_table
from threshcap.models.formats.tables.labels import Classes
from threshcap.models.formats.tables.numpy_files import read_npy, read_npz
from threshcap.models.formats.text_files import content_of, statements, text_lines
from threshcap.models.points import LabelledPoints, PointSet

__all__ = ["Reading", "read_labelled", "read_points"]

_TABLE_OPTIONS = ("label", "positive", "negative", "header")
_FUNCTION_READERS = {".pla": pla.read_pla, ".blif": blif.read_blif, ".truth": read_truth}
_SIGNATURES = {b"\x93NUMPY": ".npy", b"PK\x03\x04": ".npz", b"\x1f\x8b": ".gz"}
_REFUSED = {
    ".gz": "is compressed; unpack it, or pipe it to standard input through gunzip",
    ".onnx": "an ONNX model holds no points; give it as the architecture",
    **dict.fromkeys((".ods", ".xls", ".xlsx"), "is a spreadsheet; save the table as CSV"),
}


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
    is_function = is_symbolic(source) or (callable(source) and not is_sequence(source))
    if not is_function and not isinstance(source, str | os.PathLike):
        reading.refuse("a sequence", "header")
        data = _labelled(array_table(source, labels), reading)
    elif labels is not None:
        raise InputError("labels go with a sequence of points; an architecture goes in arch=")
    elif is_function:
        reading.refuse("a function", *_TABLE_OPTIONS)
        data = read_symbolic(source) if is_symbolic(source) else read_callable(source)
    elif isinstance(source, str) and looks_like_literal(source) and not os.path.isfile(source):
        reading.refuse("a literal", *_TABLE_OPTIONS)
        data = read_literal(source)
    else:
        with content_of(source) as content:
            found = _read_content(content, source, reading, with_labels=True)
            data = _labelled(found, reading) if isinstance(found, Table) else found
    return data if reading.output is None else data.only_output(reading.output)


def read_points(source: Any, reading: Reading) -> tuple[PointSet, tuple[str, ...]]:
    """Read points without labels, and notes on how they were understood."""
    if not isinstance(source, str | os.PathLike):
        reading.refuse("a sequence", "header")
        return unlabelled_points(array_table(source), reading.label_columns), ()
    with content_of(source) as content:
        table = _read_content(content, source, reading, with_labels=False)
        assert isinstance(table, Table)
        return unlabelled_points(table, reading.label_columns), tuple(table.notes)


def _labelled(table: Table, reading: Reading) -> LabelledPoints:
    if table.labels_apart:
        reading.refuse("points whose labels are given apart", "label")
    elif table.width == 1 and table.place == "row":
        reading.refuse("a truth table", "label")
        return truth_table(table, reading.classes)
    return labelled_points(table, reading.label_columns, reading.classes)


def _read_content(
    content: bytes, source: str | os.PathLike[str], reading: Reading, with_labels: bool
) -> Table | LabelledPoints:
    """Read a file in the format that its suffix names or, failing that, its content shows."""
    kind = os.path.splitext(source)[1].lower()
    if kind not in _REFUSED:
        kind = next((k for mark, k in _SIGNATURES.items() if content.startswith(mark)), kind)
    if kind in _REFUSED:
        raise InputError(_REFUSED[kind])
    if kind in (".npy", ".npz"):
        reading.refuse("an array", "header")
        return read_npy(content) if kind == ".npy" else read_npz(content, with_labels)
    lines = text_lines(content)
    if kind not in (*_FUNCTION_READERS, ".csv", ".tsv"):
        kind = _text_format(lines, with_labels)
    if kind not in _FUNCTION_READERS:
        return read_table(lines, reading.header)
    if not with_labels:
        raise InputError(f"a {kind} file holds a Boolean function, not a table of points")
    reading.refuse(f"a {kind} file", *_TABLE_OPTIONS)
    return _FUNCTION_READERS[kind](lines)


def _text_format(lines: list[str], with_labels: bool) -> str:
    _, first = next(statements(lines), (0, "-"))
    keyword = first.split(maxsplit=1)[0]
    if keyword in pla.KEYWORDS:
        return ".pla"
    if keyword in blif.KEYWORDS:
        return ".blif"
    # As a table, a lone column of digits would be labels without points.
    return ".truth" if with_labels and re.fullmatch("(?=.*[01])[01-]{2,}+", first) else ".csv"
