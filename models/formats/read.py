"""Choosing the reader for an input: a path, standard input, a literal or a Python object."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, get_args

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError, quoted, type_name
from threshcap.models.base.python_values import FloatReading, cell_text, is_integer, is_sequence
from threshcap.models.circuit import Circuit
from threshcap.models.formats.boolean.aiger import read_aag, read_aig
from threshcap.models.formats.boolean.literals import (
    are_table_literals,
    check_not_functions,
    check_not_hex,
    looks_like_literal,
    read_literal,
    read_table_literals,
    read_truth,
)
from threshcap.models.formats.boolean.netlists import read_bench, read_blif
from threshcap.models.formats.boolean.pla import read_pla
from threshcap.models.formats.boolean.python_objects import (
    is_symbolic,
    read_callable,
    read_symbolic,
)
from threshcap.models.formats.file_types import binary_format, text_format
from threshcap.models.formats.files import (
    DECOMPRESSORS,
    content_of,
    decompressed,
    statements,
    text_lines,
)
from threshcap.models.formats.table import Table
from threshcap.models.formats.tables.arrays import array_table, read_npy, read_npz, read_parquet
from threshcap.models.formats.tables.cells import matrix_rows
from threshcap.models.formats.tables.columns import (
    Selection,
    labelled_points,
    truth_table,
    unlabelled_points,
)
from threshcap.models.formats.tables.find_header import read_table
from threshcap.models.formats.tables.labels import Classes
from threshcap.models.formats.tables.learning_files import read_arff, read_libsvm
from threshcap.models.formats.tables.xlsx import read_xlsx
from threshcap.models.formats.truth_tables import can_list, listed, listed_if_small
from threshcap.models.points import LabelledPoints, PointSet

__all__ = ["Reading", "read_labelled", "read_points", "read_question", "while_reading"]

_SELECTING = ("label", "ignore", "columns", "skip_incomplete", "one_hot")
_FLAGS = ("skip_incomplete", "one_hot", "each_class")
_FUNCTION_READERS: dict[str, Callable[[list[str], Deadline], LabelledPoints | Circuit]] = {
    ".aag": read_aag,
    ".bench": read_bench,
    ".blif": read_blif,
    ".pla": read_pla,
    ".truth": read_truth,
    "formula": lambda lines, deadline: read_literal(
        " ".join(text for _, text in statements(lines, deadline)), deadline
    ),
}


@dataclass(frozen=True)
class Reading:
    """The options that say how to read an input. Each has its default when the user gave none.

    `label`, `ignore` and `columns` take one column or several, and `positive` and `negative` one
    class or several. Past the `deadline`, reading a large input raises `Unfinished`.

    The last four fields describe the network that the input is for: its number of `outputs` and,
    if it was fitted, its `categories`, its `model_classes` and its `output_names`.
    """

    label: Any = None
    positive: object = None
    negative: object = None
    header: bool | None = None
    sheet: str | None = None
    output: int | str | None = None
    ignore: Any = None
    columns: Any = None
    skip_incomplete: bool = False
    floats: FloatReading | None = None
    one_hot: bool = False
    each_class: bool = False
    deadline: Deadline = field(default_factory=Deadline)
    outputs: int | None = None
    categories: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    model_classes: tuple[str, ...] = ()
    output_names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.floats is not None and str(self.floats) not in get_args(FloatReading):
            raise InputError(f"floats must be binary or decimal, not {quoted(self.floats)}")
        if self.columns is not None and not _each(self.columns):
            raise InputError("columns is empty, which leaves no coordinates")
        for option in ("label", "ignore", "columns"):
            for column in _each(getattr(self, option)):
                if not isinstance(column, str) and not is_integer(column):
                    wanted = "a column's name or position"
                    raise InputError(f"{option} takes {wanted}, not {type_name(column)}")

    @property
    def selection(self) -> Selection:
        columns = (_each(self.label), _each(self.ignore), _each(self.columns))
        return Selection(*columns, bool(self.skip_incomplete), bool(self.one_hot), self.categories)

    @property
    def classes(self) -> Classes:
        sides = (_each(self.positive), _each(self.negative))
        if self.positive is not None and not sides[0]:
            raise InputError("positive is empty; it needs at least one class")
        positive, negative = ([cell_text(value, self.floats) for value in side] for side in sides)
        network = self.outputs, self.model_classes, self.output_names
        return Classes(positive, negative, bool(self.each_class), *network)

    def refuse(self, reason: str, *options: str) -> None:
        """Refuse any of these options that was given, for the input that `reason` names."""
        for option in options:
            value = getattr(self, option)
            is_given = bool(value) if option in _FLAGS else value is not None
            if is_given:
                raise InputError(f"--{option.replace('_', '-')} does not apply to {reason}")

    def refuse_table_options(self, reason: str) -> None:
        self.refuse(reason, *_SELECTING, "positive", "negative", "each_class", "header", "sheet")


def _each(option: Any) -> list[Any]:
    """The values of an option that takes none, one or several."""
    if isinstance(option, set | frozenset):
        return sorted(option, key=str)
    if is_sequence(option):
        return list(option)
    return [] if option is None else [option]


@contextmanager
def while_reading() -> Iterator[None]:
    """Say of a deadline that passes in this block that the input had not yet been read."""
    try:
        yield
    except Unfinished as reason:
        raise Unfinished(f"{reason} while reading the input") from None


def read_question(
    source: Any, labels: Any, reading: Reading, inputs: int | None = None
) -> LabelledPoints | Circuit:
    """Read points with their labels, or a function that is too large to list.

    `labels` is None unless they come apart from the points. A large function that reads just
    as many `inputs` as are wanted, and has others, is listed on those.
    """
    with while_reading():
        data = _read_labelled(source, labels, reading)
        if reading.output is not None:
            data = data.only_output(reading.output)
        data = listed_if_small(data, reading.deadline) if isinstance(data, Circuit) else data
        if isinstance(data, Circuit) and inputs and data.inputs > inputs:
            trimmed, _ = data.trimmed()
            if trimmed.inputs == inputs and can_list(trimmed):
                return listed(data, reading.deadline)
        return data


def read_labelled(source: Any, labels: Any, reading: Reading) -> LabelledPoints:
    """Read points with their labels. A large function is listed on the inputs that it reads."""
    data = read_question(source, labels, reading)
    with while_reading():
        return listed(data, reading.deadline) if isinstance(data, Circuit) else data


def read_points(source: Any, reading: Reading) -> tuple[PointSet, tuple[str, ...]]:
    """Read points without labels, and notes on how they were understood."""
    with while_reading():
        if not isinstance(source, str | os.PathLike):
            reading.refuse("a sequence", "header", "sheet")
            table = array_table(source, None, reading.floats, reading.deadline)
            return unlabelled_points(table, reading.selection)
        if _is_matrix_literal(source):
            return unlabelled_points(_literal_table(source, reading), reading.selection)
        with content_of(source, deadline=reading.deadline) as content:
            found = _read_content(content, source, reading, with_labels=False)
            assert isinstance(found, Table)
            return unlabelled_points(found, reading.selection)


def _is_matrix_literal(source: str | os.PathLike[str]) -> bool:
    return (
        isinstance(source, str)
        and not os.path.isfile(source)
        and bool(matrix_rows(source))
        and source.count("[") != 1
    )


def _literal_table(source: Any, reading: Reading) -> Table:
    reading.refuse("a literal", "sheet")
    return read_table(source.splitlines(), reading.header, reading.deadline)


def _read_labelled(source: Any, labels: Any, reading: Reading) -> LabelledPoints | Circuit:
    if labels is None and are_table_literals(source):
        reading.refuse_table_options("a list of truth tables")
        return read_table_literals(source, reading.deadline)
    if labels is None:
        check_not_functions(source)
    is_function = is_symbolic(source) or (callable(source) and not is_sequence(source))
    if not is_function and not isinstance(source, str | os.PathLike):
        reading.refuse("a sequence", "header", "sheet")
        return _labelled(array_table(source, labels, reading.floats, reading.deadline), reading)
    if labels is not None:
        raise InputError("labels go with a sequence of points; an architecture goes in arch=")
    if is_function:
        reading.refuse_table_options("a function")
        return (read_symbolic if is_symbolic(source) else read_callable)(source, reading.deadline)
    if _is_matrix_literal(source):
        return _labelled(_literal_table(source, reading), reading)
    if isinstance(source, str) and not os.path.isfile(source):
        if looks_like_literal(source):
            reading.refuse_table_options("a literal")
            return read_literal(source, reading.deadline)
        check_not_hex(source)
    with content_of(source, deadline=reading.deadline) as content:
        found = _read_content(content, source, reading, with_labels=True)
        return _labelled(found, reading) if isinstance(found, Table) else found


def _labelled(table: Table, reading: Reading) -> LabelledPoints:
    if table.labels_apart:
        reading.refuse("points whose labels are given apart", "label")
    elif table.width == 1 and table.place == "row":
        reading.refuse("a truth table", *_SELECTING)
        return truth_table(table, reading.classes)
    return labelled_points(table, reading.selection, reading.classes)


def _read_content(
    content: bytes, source: str | os.PathLike[str], reading: Reading, with_labels: bool
) -> Table | LabelledPoints | Circuit:
    """Unpack a file if it is compressed, and hand it to the reader for its format."""
    stem, suffix = os.path.splitext(os.fsdecode(source).lower())
    kind = binary_format(content, suffix)
    if suffix in DECOMPRESSORS:
        suffix = os.path.splitext(stem)[1]
    if kind in DECOMPRESSORS:
        content = decompressed(content, kind, reading.deadline)
        kind = binary_format(content, suffix)
    if kind != ".xlsx":
        reading.refuse("a file that is no workbook", "sheet")
    if kind is None:
        return _read_text(text_lines(content), suffix, reading, with_labels)
    if kind in DECOMPRESSORS:
        raise InputError("is compressed twice; unpack it")
    if kind == ".xlsx":
        return read_xlsx(content, reading.sheet, reading.header, reading.deadline)
    if kind == ".aig":
        _check_function_is_wanted(kind, reading, with_labels)
        return read_aig(content, reading.deadline)
    reading.refuse(f"a {kind} file", "header")
    if kind == ".parquet":
        return read_parquet(content, reading.floats, reading.deadline)
    if kind == ".npy":
        return read_npy(content, reading.floats, reading.deadline)
    return read_npz(content, with_labels, reading.floats, reading.deadline)


def _read_text(
    lines: list[str], suffix: str, reading: Reading, with_labels: bool
) -> Table | LabelledPoints | Circuit:
    kind = text_format(lines, suffix, with_labels)
    if kind == ".csv":
        return read_table(lines, reading.header, reading.deadline, may_state_size=suffix == ".mat")
    if kind not in _FUNCTION_READERS:
        reading.refuse(f"a {kind} file", "header")
        return (
            read_arff(lines, reading.deadline)
            if kind == ".arff"
            else read_libsvm(lines, with_labels, reading.deadline)
        )
    _check_function_is_wanted(kind, reading, with_labels)
    return _FUNCTION_READERS[kind](lines, reading.deadline)


def _check_function_is_wanted(kind: str, reading: Reading, with_labels: bool) -> None:
    if not with_labels:
        raise InputError(f"a {kind} file holds a Boolean function, not a table of points")
    reading.refuse_table_options(f"a {kind} file")
