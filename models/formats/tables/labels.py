"""Turning a column of class names into 0, 1 and don't-care."""

import unicodedata
from collections.abc import Container, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.numbers import is_number, parse_ratio
from threshcap.models.base.python_values import FloatReading, cell_text
from threshcap.models.formats.pacing import spend
from threshcap.models.formats.table import Column, Table, is_absent, is_missing, listed, unquoted
from threshcap.models.points import DONT_CARE, ClassNames

__all__ = ["Classes", "read_labels"]

# Labels are equal when they differ only in letter case, or in how a number is written.
_Key = Fraction | str

_TRUE = {Fraction(1), "true", "t", "yes", "y", "on", "positive", "pos"}
_FALSE = {Fraction(0), Fraction(-1), "false", "f", "no", "n", "off", "negative", "neg"}


@dataclass(frozen=True)
class Classes:
    """The classes that the user chose to call 1 and 0. Without `negative`, all others are 0."""

    positive: Sequence[str] = ()
    negative: Sequence[str] = ()

    def is_lacking(self, cell: str) -> bool:
        """Whether a cell holds no label. "None" can be a class, once the user has chosen any."""
        return is_missing(cell) and not (cell.lower() == "none" and self.positive)


class Labels(NamedTuple):
    """A column's labels, a note on how they were read, and the classes behind 0 and 1.

    `names` is None where 0 and 1 speak for themselves, as for no and yes.
    """

    values: NDArray[np.int8]
    note: str
    names: ClassNames | None


def read_labels(table: Table, column: int, classes: Classes) -> Labels:
    """Read a column of classes as 0, 1 and don't-care."""
    cells, where = _texts(table.columns[column], table.floats), table.column_text(column)

    def fault(cell: str, problem: str) -> InputError:
        return InputError(f"{table.row_text(cells.index(cell))}, {where}: {problem}")

    key_of: dict[str, _Key] = {}
    for cell in dict.fromkeys(cells):
        spend(20)
        if classes.is_lacking(cell):
            problem = f"{quoted(cell)} is no label" if cell else "the label is empty"
            skip = ", or pass --skip-incomplete" if is_absent(cell) else ""
            raise fault(cell, f"{problem}; write - for a don't-care{skip}")
        try:
            key_of[cell] = _key(cell)
        except InputError as error:
            raise fault(cell, str(error)) from None
    spelling: dict[_Key, str] = {}
    for cell, key in key_of.items():
        spelling.setdefault(key, cell)
    has_dash = "-" in spelling
    if "-" not in (*classes.positive, *classes.negative):
        spelling.pop("-", None)
    holds = f"{where} holds only {listed(sorted(spelling.values()))}"
    positive = _chosen(classes.positive, "--positive", spelling, table, holds)
    negative = _chosen(classes.negative, "--negative", spelling, table, holds)
    if negative and not positive:
        raise InputError("--negative needs --positive")
    if set(positive) & set(negative):
        raise InputError("--positive and --negative name the same class")
    if not positive and len(spelling) > 2:
        third = cells.index(list(spelling.values())[2])
        raise InputError(
            f"{table.row_text(third)}: {where} has {len(spelling)} classes "
            f"({listed(sorted(spelling.values()))}); "
            "choose one with --positive, or another column with --label"
        )
    if not positive and "+" in spelling and has_dash:
        raise InputError(f"{where}: - is a don't-care unless you pass --positive + --negative -")
    if not positive and not spelling.keys() <= _FALSE - {Fraction(-1)}:
        usual = _usual_positive(set(spelling), holds)
        positive = [] if usual is None else [usual]
    negative = negative or sorted(spelling.keys() - set(positive), key=spelling.__getitem__)
    label_of_key = dict.fromkeys(negative, 0) | dict.fromkeys(positive, 1)
    label_of = {cell: label_of_key.get(key, DONT_CARE) for cell, key in key_of.items()}
    values = np.fromiter(map(label_of.__getitem__, cells), dtype=np.int8)

    zeros, ones = ([spelling[key] for key in keys] for keys in (negative, positive))
    note = f"labels from {where}"
    if ones:
        note += f", positive: {_classes_text(ones, table)}"
    if classes.negative or len(spelling) > 2:  # A misspelt positive would be among the rest.
        note += f", negative: {_classes_text(zeros, table) or 'none'}"
    is_plain = set(positive) <= _TRUE and set(negative) <= _FALSE - {Fraction(-1)}
    if is_plain and not table.class_names:
        return Labels(values, note, None)
    return Labels(values, note, (_class_names(zeros, table), _class_names(ones, table)))


def _texts(column: Column, floats: FloatReading | None) -> Sequence[str]:
    if not isinstance(column, np.ndarray):
        return column
    values, which = np.unique(column, return_inverse=True)
    texts = []
    for value in values:
        spend(10)
        texts.append(cell_text(value, floats))
    return [texts[index] for index in which.tolist()]


def _key(cell: str) -> _Key:
    if is_number(cell):
        return Fraction(*parse_ratio(cell))
    return unicodedata.normalize("NFC", " ".join(cell.casefold().split()))


def _chosen(
    choices: Sequence[str], option: str, present: Container[_Key], table: Table, holds: str
) -> list[_Key]:
    """The classes that an option names, each once. scikit-learn's may go by name or by number."""
    names = [name.casefold() for name in table.class_names]
    keys: list[_Key] = []
    for choice in choices:
        key = _key(choice.strip())
        if key not in present:
            key = _key(unquoted(choice))
        if isinstance(key, str) and key in names:
            key = Fraction(names.index(key))
        if key not in present:
            advice = f"; repeat {option} for several classes" if "," in choice else ""
            raise InputError(f"{option} {quoted(choice)}: {holds}{advice}")
        keys.append(key)
    return list(dict.fromkeys(keys))


def _class_names(cells: Sequence[str], table: Table) -> tuple[str, ...]:
    """The names of classes, which a scikit-learn file gives apart from their numbers."""
    names = {str(index): name for index, name in enumerate(table.class_names)}
    return tuple(names.get(cell, cell) for cell in cells)


def _classes_text(cells: Sequence[str], table: Table) -> str:
    if len(cells) == 1 and (name := _class_names(cells, table)[0]) != cells[0]:
        return f"{quoted(cells[0])} ({quoted(name)})"
    return listed(cells)


def _usual_positive(keys: set[_Key], description: str) -> _Key | None:
    """The positive class when the user chose none.

    It is the one that means yes or, failing that, the larger number or the later name.
    """
    if len(keys) == 1:
        if keys <= _FALSE:
            return None
        if not keys <= _TRUE:
            raise InputError(f"{description}; pass it as --positive, or choose a --label column")
    numbers = [key for key in keys if isinstance(key, Fraction)]
    if len(numbers) == len(keys):
        return max(numbers)
    if len(keys) == 2 and (keys <= _TRUE or keys <= _FALSE):
        raise InputError(f"{description}, which mean the same; choose one with --positive")
    return max(keys, key=lambda key: (key in _TRUE, key not in _FALSE, str(key)))
