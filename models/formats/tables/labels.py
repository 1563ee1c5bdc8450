"""Turning a column of class names into 0, 1 and don't-care."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.numbers import is_number, parse_ratio
from threshcap.models.base.python_values import cell_text
from threshcap.models.formats.table import Column, Table, is_missing
from threshcap.models.points import DONT_CARE

__all__ = ["Classes", "read_labels"]

# Labels are equal when they differ only in letter case, or in how a number is written.
_Key = Fraction | str

_TRUE = {Fraction(1), "true", "t", "yes", "y", "on", "positive", "pos"}
_FALSE = {Fraction(0), Fraction(-1), "false", "f", "no", "n", "off", "negative", "neg"}


@dataclass(frozen=True)
class Classes:
    """The classes that the user chose to call 1 and 0. Without `negative`, all others are 0."""

    positive: str | None = None
    negative: str | None = None


def read_labels(table: Table, column: int, classes: Classes) -> tuple[list[int], str]:
    """The label of each row, and a note that says how they were read."""
    cells, where = _texts(table.columns[column]), table.column_text(column)
    key_of: dict[str, _Key] = {}
    for cell in dict.fromkeys(cells):
        try:
            key_of[cell] = _key(cell)
        except InputError as error:
            raise InputError(f"{table.row_text(cells.index(cell))}, {where}: {error}") from None
    chosen = [None if c is None else _chosen_key(c, table) for c in vars(classes).values()]
    positive, negative = chosen
    spelling = {key: cell for cell, key in reversed(key_of.items())}
    if "-" not in chosen:
        spelling.pop("-", None)

    def first_row(key: _Key) -> str:
        return table.row_text(cells.index(spelling[key]))

    for key, cell in spelling.items():
        if is_missing(cell) and not (cell.lower() == "none" and positive is not None):
            problem = f"{quoted(cell)} is no label" if cell else "the label is empty"
            raise InputError(f"{first_row(key)}, {where}: {problem}; write - for a don't-care")
    listed = _listed(spelling.values())
    for (option, given), wanted in zip(vars(classes).items(), chosen, strict=True):
        if wanted is not None and wanted not in spelling:
            raise InputError(f"--{option} {quoted(given)}: {where} holds only {listed}")
    if positive is None and negative is not None:
        raise InputError("--negative needs --positive")
    if positive is not None and positive == negative:
        raise InputError("--positive and --negative name the same class")
    if positive is None and len(spelling) > 2:
        third = [key for key in dict.fromkeys(key_of.values()) if key in spelling][2]
        raise InputError(
            f"{first_row(third)}: {where} has {len(spelling)} classes ({listed}); "
            "choose one with --positive, or another column with --label"
        )
    if positive is None and "+" in spelling and "-" in key_of:
        raise InputError(f"{where}: - is a don't-care unless you pass --positive + --negative -")
    if positive is None and not spelling.keys() <= _FALSE - {Fraction(-1)}:
        positive = _usual_positive(set(spelling), f"{where} holds only {listed}")

    def label(key: _Key) -> int:
        if key == positive:
            return 1
        return 0 if key in spelling and negative in (None, key) else DONT_CARE

    label_of = {cell: label(key) for cell, key in key_of.items()}
    note = f"labels from {where}"
    if positive is not None:
        note += f", positive: {_class_text(spelling[positive], table)}"
    if negative is not None:
        note += f", negative: {_class_text(spelling[negative], table)}"
    elif len(spelling) > 2:  # Show the rest, since a misspelt positive would be among them.
        note += f", negative: {_listed(c for key, c in spelling.items() if key != positive)}"
    return [label_of[cell] for cell in cells], note


def _texts(column: Column) -> Sequence[str]:
    if not isinstance(column, np.ndarray):
        return column
    values, which = np.unique(column, return_inverse=True)
    texts = list(map(cell_text, values.tolist()))
    return [texts[index] for index in which.tolist()]


def _listed(cells: Iterable[str]) -> str:
    ordered = sorted(cells)
    return ", ".join(map(quoted, ordered[:5])) + ", ..." * (len(ordered) > 5)


def _key(cell: str) -> _Key:
    if is_number(cell):
        return Fraction(*parse_ratio(cell))
    return unicodedata.normalize("NFC", " ".join(cell.casefold().split()))


def _chosen_key(choice: str, table: Table) -> _Key:
    names = [name.casefold() for name in table.class_names]
    key = _key(choice.strip())
    return Fraction(names.index(key)) if isinstance(key, str) and key in names else key


def _class_text(cell: str, table: Table) -> str:
    names = {str(index): name for index, name in enumerate(table.class_names)}
    return quoted(cell) + (f" ({quoted(names[cell])})" if cell in names else "")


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
