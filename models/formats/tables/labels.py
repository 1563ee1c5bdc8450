"""Turning a column of classes into outputs of 0, 1 and don't-care."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.matrices import Indices
from threshcap.models.base.numbers import is_number, parse_ratio
from threshcap.models.base.python_values import cell_text
from threshcap.models.formats.table import (
    Table,
    check_table_size,
    is_absent,
    is_missing,
    listed,
    unquoted,
)
from threshcap.models.points import DONT_CARE, ClassNames

__all__ = ["TRUTH_WORDS", "Classes", "read_labels"]

# What a label means, whatever its letter case, or the way in which a number is written.
_Meaning = Fraction | str

_TRUE = {Fraction(1), "true", "t", "yes", "y", "on", "positive", "pos"}
_FALSE = {Fraction(0), "false", "f", "no", "n", "off", "negative", "neg"}
TRUTH_WORDS = _TRUE | _FALSE
_YES, _NO = _TRUE | {"+"}, _FALSE | {"-", Fraction(-1)}


@dataclass(frozen=True)
class Classes:
    """The classes that the user chose to call 1 and 0. Without `negative`, all others are 0.

    With `each`, every class gets an output. So it does if there are three or more, and as many as
    the `outputs` of the network. `of_model` are a trained model's classes for 0 and 1, and
    `output_names` such as "tree=ash" those of a network with an output for each.
    """

    positive: Sequence[str] = ()
    negative: Sequence[str] = ()
    each: bool = False
    outputs: int | None = None
    of_model: Sequence[str] = ()
    output_names: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.negative and not self.positive:
            raise InputError("--negative needs --positive")
        if self.each and self.positive:
            raise InputError(
                "--each-class gives every class an output, so --positive does not apply"
            )

    @property
    def of_outputs(self) -> list[str]:
        """The class of each output, if they are named after the classes of one column."""
        parts = [name.partition("=") for name in self.output_names]
        is_each = len({column for column, _, _ in parts}) == 1 < len(parts)
        return [one for _, _, one in parts] if is_each else []

    def lacking(self, table: Table, column: int) -> set[str]:
        """The cells that hold no label. "None" can be a class, once the user has chosen any."""
        known = {*table.declared.get(column, ()), *self.positive, *self.negative, *self.of_model}
        known.update(self.of_outputs)
        missing = set(filter(is_missing, set(table.columns[column]) - known))
        return {c for c in missing if c.lower() != "none" or not (self.positive or self.each)}


class LabelledOutput(NamedTuple):
    """An output's labels. `classes` is None where they speak for themselves, as no and yes do."""

    name: str
    values: NDArray[np.int8]
    classes: ClassNames | None = None


def read_labels(table: Table, column: int, name: str, classes: Classes) -> list[LabelledOutput]:
    """Read a column of classes as one output of this name, or as one for each class."""
    labels = _LabelColumn(table, column, classes)
    found, where = labels.classes, table.column_text(column)
    if classes.of_outputs and not classes.positive and name not in classes.output_names:
        table.notes.append(f"labels from {where}, an output for each of the network's classes")
        return [
            LabelledOutput(output, labels.values(set(found) - {*one}, one))
            for output, one in zip(
                classes.output_names, labels.known_as(classes.of_outputs), strict=True
            )
        ]
    if classes.each or (not classes.positive and classes.outputs == len(found) > 2):
        check_table_size(len(found) * len(table.numbers), len(found))
        labels.check_told_apart(found, ())
        table.notes.append(f"labels from {where}, an output for each class")
        return [
            LabelledOutput(f"{name}={labels.name(one)}", labels.values(set(found) - {one}, [one]))
            for one in found
        ]
    ones, zeros = (
        labels.chosen(classes.positive, "--positive"),
        labels.chosen(classes.negative, "--negative"),
    )
    if set(ones) & set(zeros):
        raise InputError("--positive and --negative name the same class")
    if ones:
        labels.check_told_apart(ones + zeros, ones + zeros)
    else:
        ones = labels.of_model(classes.of_model) if classes.of_model else labels.usual_positive()
    zeros = zeros or sorted(set(labels.present) - set(ones))
    note = f"labels from {where}" + (f", positive: {labels.text(ones)}" if ones else "")
    if classes.negative or len(labels.present) > 2:  # A misspelt positive would be among the rest.
        note += f", negative: {labels.text(zeros) or 'none'}"
    table.notes.append(note)
    is_plain = {*map(_meaning, ones)} <= _TRUE and {*map(_meaning, zeros)} <= _FALSE
    names = tuple(map(labels.name, zeros)), tuple(map(labels.name, ones))
    shown = None if is_plain and not table.class_names else names
    return [LabelledOutput(name, labels.values(zeros, ones), shown)]


class _LabelColumn:
    """The classes of a column, each under its first spelling, in declared order or else sorted.

    Declared classes are taken as they are written. Other labels are one class if they are equal
    numbers, or the same word for yes or no.
    """

    def __init__(self, table: Table, column: int, options: Classes) -> None:
        self._table, self._where = table, table.column_text(column)
        self._cells, self._codes = _distinct_cells(table, column)
        self._is_declared = column in table.declared
        self._class_of = {cell: cell for cell in table.declared.get(column, ())}
        is_text = not isinstance(table.columns[column], np.ndarray)
        lacking = (
            options.lacking(table, column) if is_text else set(filter(is_missing, self._cells))
        )
        for cell in (cell for cell in self._cells if cell in lacking):
            problem = f"{quoted(cell)} is no label" if cell else "the label is empty"
            skip = ", or pass --skip-incomplete" if is_absent(cell) else ""
            raise self._fault(cell, f"{problem}; write - for a don't-care{skip}")
        if not self._is_declared:
            self._group(options)
        self.classes = list(dict.fromkeys(self._class_of.values()))
        self.present = list(
            dict.fromkeys(self._class_of[c] for c in self._cells if c in self._class_of)
        )
        if not self._is_declared:
            are_numbers = all(map(is_number, self.classes))
            self.classes.sort(key=_meaning if are_numbers else None)

    def _group(self, options: Classes) -> None:
        meanings: dict[str, _Meaning] = {}
        for cell in self._cells:
            self._table.deadline.spend(20)
            try:
                meanings[cell] = _meaning(cell)
            except InputError as error:
                raise self._fault(cell, str(error)) from None
        is_signed = any(cell and not cell.strip("+") for cell in meanings)
        if (
            "-" in meanings
            and not is_signed
            and "-" not in (*options.positive, *options.negative, *options.of_model)
        ):
            del meanings["-"]
            others = set(meanings.values())
            if len(others) == 1 and not others <= TRUTH_WORDS | _NO and not options.negative:
                other = quoted(next(iter(meanings)))
                raise InputError(
                    f"{self._where}: beside {other}, - may be a class or "
                    f"a don't-care; pass --positive {other} --negative -, or delete those rows"
                )
        # Letter case cannot matter where it would leave no question of two classes to ask.
        is_pair = len(set(meanings.values())) == 2 and not options.positive and not options.each
        first: dict[_Meaning, str] = {}
        for cell, meaning in meanings.items():
            is_plain = is_pair or isinstance(meaning, Fraction) or meaning in TRUTH_WORDS
            self._class_of[cell] = first.setdefault(meaning if is_plain else _tidy(cell), cell)

    def _first_row(self, cell: str) -> str:
        return self._table.row_text(int(np.argmax(self._codes == self._cells.index(cell))))

    def _fault(self, cell: str, problem: str) -> InputError:
        return InputError(f"{self._first_row(cell)}, {self._where}: {problem}")

    @property
    def _holds(self) -> str:
        return f"{self._where} holds only {listed(sorted(self.classes))}"

    def values(self, zeros: Sequence[str] | set[str], ones: Sequence[str]) -> NDArray[np.int8]:
        label_of = dict.fromkeys(zeros, 0) | dict.fromkeys(ones, 1)
        self._table.deadline.spend(len(self._cells) + len(self._codes) // 100)
        classes = (self._class_of.get(cell, cell) for cell in self._cells)
        return np.array([label_of.get(one, DONT_CARE) for one in classes], np.int8)[self._codes]

    def name(self, one: str) -> str:
        """The name of a class, which a scikit-learn file gives apart from its number."""
        names = self._table.class_names
        return names[int(one)] if names and one in map(str, range(len(names))) else one

    def text(self, some: Sequence[str]) -> str:
        if len(some) == 1 and self.name(some[0]) != some[0]:
            return f"{quoted(some[0])} ({quoted(self.name(some[0]))})"
        return listed(some)

    def _matches(self, choice: str) -> list[str]:
        """The classes that are written just so or, failing that, mean the same."""
        texts = choice.strip(), unquoted(choice)
        exact = [self._class_of[text] for text in texts if text in self._class_of]
        meanings = set(map(_meaning, texts))
        return exact[:1] or [
            c for c in self.classes if meanings & {_meaning(c), _meaning(self.name(c))}
        ]

    def chosen(self, choices: Sequence[str], option: str) -> list[str]:
        """The classes that an option names, each once."""
        found: list[str] = []
        for choice in choices:
            matches = self._matches(choice)
            if len(matches) != 1:
                advice = f"; repeat {option} for several classes" if "," in choice else ""
                raise InputError(f"{option} {quoted(choice)}: {self._holds}{advice}")
            found += matches
        return list(dict.fromkeys(found))

    def check_told_apart(self, used: Sequence[str], named: Sequence[str]) -> None:
        """Refuse classes that differ only in letter case, unless the user named them all."""
        spellings = defaultdict[_Meaning, list[str]](list)
        for one in () if self._is_declared else self.classes:
            spellings[_meaning(one)].append(one)
        for alike in spellings.values():
            if len(alike) > 1 and set(alike) & set(used) and set(alike) - set(named):
                advice = "name each with --positive or --negative" if named else "rename some"
                raise InputError(
                    f"{self._where}: {listed(alike)} may be one class or "
                    f"several; spell them alike, or {advice}"
                )

    def of_model(self, names: Sequence[str]) -> list[str]:
        """The class that a trained model calls 1. A label that it does not know is refused."""
        if tuple(names) == ("0", "1") and {*map(_meaning, self.present)} <= TRUTH_WORDS:
            return [one for one in self.present if _meaning(one) in _TRUE]
        return self.known_as(names, "; say which is its 1 with --positive")[1]

    def known_as(self, names: Sequence[str], advice: str = "") -> list[list[str]]:
        """For each of a model's classes, the one that it is here, if any. Others are refused."""
        found = [self._matches(name)[:1] for name in names]
        for other in (one for one in self.present if [one] not in found):
            known = f"the model's classes are {listed(names)}, not {quoted(other)}"
            raise self._fault(other, known + advice)
        return found

    def usual_positive(self) -> list[str]:
        """The class that means yes or, failing that, the larger number or the later name."""
        if len(self.present) > 2:
            raise InputError(
                f"{self._first_row(self.present[2])}: {self._where} has {len(self.present)} "
                "classes "
                f"({listed(sorted(self.present))}); choose one with --positive, all with "
                "--each-class, or another column with --label"
            )
        pair = (
            self.classes
            if len(self.classes) == 2
            else [c for c in self.classes if c in self.present]
        )
        meanings = set(map(_meaning, pair))
        if len(pair) < 2:
            if not meanings <= _YES and not meanings <= _NO:
                raise InputError(
                    f"{self._holds}; pass it as --positive, or choose a --label column"
                )
            return [] if meanings <= _NO else pair
        if all(map(is_number, pair)):
            return [max(pair, key=_meaning)]
        if meanings <= _YES or meanings <= _NO:
            raise InputError(f"{self._holds}, which mean the same; choose one with --positive")
        order = pair if self._is_declared else sorted(pair, key=lambda one: str(_meaning(one)))
        return [max(reversed(order), key=lambda c: (_meaning(c) in _YES, _meaning(c) not in _NO))]


def _distinct_cells(table: Table, column: int) -> tuple[list[str], Indices]:
    """A column's different cells in order of appearance, and which of them each row holds."""
    cells = table.columns[column]
    table.deadline.spend(len(cells))
    if not isinstance(cells, np.ndarray):
        code_of = defaultdict[str, int](count().__next__)
        codes = np.fromiter(map(code_of.__getitem__, cells), dtype=np.intp)
        return list(code_of), codes
    # Two values are the rule, and need no sorting.
    cells = np.ascontiguousarray(cells)
    differs = cells != cells[0]
    if ((cells == cells[differs.argmax()]) | ~differs).all():
        firsts, codes = np.unique([0, differs.argmax()]), differs.astype(np.intp)
    else:
        _, places, codes = np.unique(cells, return_index=True, return_inverse=True)
        firsts, codes = np.sort(places), places.argsort().argsort()[codes]
    table.deadline.spend(10 * len(firsts))
    return [cell_text(value, table.floats) for value in cells[firsts]], codes


def _tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", " ".join(cell.split()))


def _meaning(cell: str) -> _Meaning:
    return Fraction(*parse_ratio(cell)) if is_number(cell) else _tidy(cell.casefold())
