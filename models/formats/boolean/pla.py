"""Espresso's PLA format: each output's on-set, off-set and don't-care set as lists of cubes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.base.matrices import Bits
from threshcap.models.circuit import Circuit, CircuitBuilder, check_inputs, negated
from threshcap.models.circuit_simulation import Simulator
from threshcap.models.formats.files import statements
from threshcap.models.formats.table import check_table_size, told_apart
from threshcap.models.formats.truth_tables import check_outputs, output_names
from threshcap.models.points import DONT_CARE, MAX_CUBE_INPUTS, LabelledPoints, PointSet, numbered

__all__ = ["KEYWORDS", "read_pla"]

KEYWORDS = (".i", ".o", ".p", ".ilb", ".ob", ".type", ".mv")

_ON, _OFF, _FREE = 1, 2, 4
# Each letter of the type gives one output character a meaning.
_MEANINGS = {"f": ("1", _ON), "r": ("0", _OFF), "d": ("-", _FREE)}
_UNLISTED = {"f": 0, "fd": 0, "fr": DONT_CARE, "fdr": DONT_CARE, "r": 1, "dr": 1}
_LABEL_WORDS = {0: "0", 1: "1", DONT_CARE: "don't-cares"}
_PLAIN = str.maketrans("234", "-~1", "| \t\N{NO-BREAK SPACE}")
_STRAY = re.compile("[^01~-]")

# For each row and output, the set that the row puts its points in: _ON, _OFF, _FREE or 0.
Marks = NDArray[np.uint8]


@dataclass
class _Pla:
    sizes: dict[str, int] = field(default_factory=dict)
    words: dict[str, list[str]] = field(default_factory=dict)
    rows: list[str] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    titles: int = 0
    has_ended: bool = False

    @property
    def is_in_row(self) -> bool:
        return bool(self.rows) and len(self.rows[-1]) < self.sizes[".i"] + self.sizes[".o"]

    def add_keyword(self, keyword: str, words: list[str]) -> None:
        if keyword in (".e", ".end"):
            self.has_ended = True
        elif keyword == ".mv":
            raise InputError("multiple-valued variables (.mv) cannot be read")
        elif keyword not in KEYWORDS:
            raise InputError(f"the keyword {quoted(keyword)} cannot be read")
        elif keyword in (".ilb", ".ob"):
            self.words.setdefault(keyword, []).extend(words)
        elif keyword in self.sizes or keyword in self.words:
            raise InputError(f"a second {keyword}")
        elif keyword == ".type":
            if len(words) != 1 or words[0] not in _UNLISTED:
                raise InputError(f".type must be one of {', '.join(_UNLISTED)}")
            self.words[keyword] = words
        else:
            if not re.fullmatch("[0-9]{1,18}", " ".join(words)):
                raise InputError(f"{keyword} takes one number, not {quoted(' '.join(words))}")
            self.sizes[keyword] = int(words[0])
            if ".i" in self.sizes:
                check_inputs(self.sizes[".i"])
                check_outputs(self.sizes[".i"], self.sizes.get(".o", 1))

    def add_row(self, number: int, text: str) -> None:
        if ".i" not in self.sizes or ".o" not in self.sizes:
            raise InputError(f".i and .o must come before {quoted(text)}")
        inputs, outputs = self.sizes[".i"], self.sizes[".o"]
        row = text.translate(_PLAIN)
        if stray := _STRAY.search(row):
            raise InputError(f"{quoted(stray[0])} is none of 0 1 - ~")
        if self.is_in_row:  # Long rows wrap among their outputs.
            row, number = self.rows.pop() + row, self.numbers.pop()
        if not inputs <= len(row) <= inputs + outputs:
            raise InputError(self.misfit(number))
        if "~" in row[:inputs]:
            raise InputError("an input is 0, 1 or -, not ~")
        self.rows.append(row)
        self.numbers.append(number)

    def misfit(self, number: int) -> str:
        inputs, outputs = plural(self.sizes[".i"], "input"), plural(self.sizes[".o"], "output")
        return f"the row that begins on line {number} does not have {inputs} and {outputs}"


def read_pla(lines: list[str], deadline: Deadline) -> Circuit | LabelledPoints:
    """Read a PLA of any of the types f, fd, fr, fdr, r and dr.

    One that has too many inputs to list, and gives only single points, is read as those points.

    >>> read_pla([".i 2", ".o 1", "1- 1", "01 1"], Deadline()).gates
    (Cover(sources=(2, 4), cubes=('1-', '01')),)
    """
    pla = _parse(lines, deadline)
    inputs, outputs, (kind,) = pla.sizes[".i"], pla.sizes[".o"], pla.words.get(".type", ["fd"])
    meaning = np.zeros(128, dtype=np.uint8)
    for character, mark in map(_MEANINGS.__getitem__, kind):
        meaning[ord(character)] = mark
    characters = np.frombuffer("".join(row[inputs:] for row in pla.rows).encode(), dtype=np.uint8)
    marks = meaning[characters].reshape(-1, outputs)
    notes = [f"a PLA of type {kind}: unlisted points are {_LABEL_WORDS[_UNLISTED[kind]]}"]
    if pla.titles:
        notes.append(f"skipped {plural(pla.titles, 'line')} of text above the PLA")
    input_names = told_apart(_names(pla, ".ilb", numbered("x", inputs), notes))
    input_names = input_names or numbered("x", inputs)
    names = told_apart(_names(pla, ".ob", numbered("y", outputs, first=0), notes))
    names = names or output_names(input_names, outputs)
    cubes, is_partial = [row[:inputs] for row in pla.rows], _UNLISTED[kind] == DONT_CARE
    if is_partial:
        _check_consistent(pla, cubes, marks, deadline)
    if is_partial and inputs > MAX_CUBE_INPUTS and cubes and not any("-" in c for c in cubes):
        return LabelledPoints(*_points(cubes, marks, input_names), names, tuple(notes))
    builder = CircuitBuilder(input_names)
    literals, free = [], []
    for column in marks.T:
        deadline.spend(30 + len(cubes) // 3)
        on, off, either = (_cover(builder, cubes, column == mark) for mark in (_ON, _OFF, _FREE))
        literals.append(on if "f" in kind else negated(off))
        if is_partial:
            either = builder.any_of([either, builder.all_of([negated(on), negated(off)])])
        free.append(either)
    return replace(builder.circuit(literals, names, free), notes=tuple(notes))


def _cover(builder: CircuitBuilder, cubes: list[str], chosen: Bits) -> int:
    return builder.cover(builder.inputs, list(compress(cubes, chosen.tolist())))


def _characters(cubes: Sequence[str]) -> NDArray[np.uint8]:
    return np.frombuffer("".join(cubes).encode(), dtype=np.uint8).reshape(len(cubes), -1)


def _points(
    cubes: list[str], marks: Marks, names: tuple[str, ...]
) -> tuple[PointSet, NDArray[np.int8]]:
    """The rows as points, and their labels. Equal points pool their marks."""
    check_table_size(len(cubes) * len(names), len(names))
    rows = np.ones((len(cubes), len(names) + 1), dtype=np.int64)
    rows[:, :-1] = _characters(cubes) == ord("1")
    points, pooled = PointSet(rows, names), np.zeros_like(marks)
    np.bitwise_or.at(pooled, points.first_equal_rows, marks)
    label_of = np.full(2 * _FREE, DONT_CARE, dtype=np.int8)
    label_of[[_ON, _OFF]] = 1, 0
    return points, label_of[pooled[points.first_equal_rows]]


def _names(pla: _Pla, keyword: str, defaults: Sequence[str], notes: list[str]) -> list[str]:
    """The names that a keyword gives. If they are too few, the last columns get their defaults."""
    given = pla.words.get(keyword, [])
    if not 0 < len(given) < len(defaults):
        return given
    notes.append(f"{keyword} names only the first {len(given):,} of {len(defaults):,} columns")
    return [*given, *defaults[len(given) :]]


def _parse(lines: list[str], deadline: Deadline) -> _Pla:
    pla = _Pla()
    for number, text in statements(lines, deadline):
        try:
            if pla.has_ended:
                raise InputError("the file goes on after .e")
            if text.startswith("."):
                keyword, *words = text.split()
                pla.add_keyword(keyword, words)
            elif not pla.sizes and not pla.words and _STRAY.search(text.translate(_PLAIN)):
                pla.titles += 1
            else:
                pla.add_row(number, text)
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    if ".i" not in pla.sizes or ".o" not in pla.sizes:
        raise InputError("a PLA needs .i and .o, its numbers of inputs and of outputs")
    if pla.is_in_row:
        raise InputError(pla.misfit(pla.numbers[-1]))
    for keyword, size in ((".ilb", ".i"), (".ob", ".o")):
        if keyword in pla.words and len(pla.words[keyword]) > pla.sizes[size]:
            names = plural(len(pla.words[keyword]), "name")
            raise InputError(f"{keyword} has {names}, but {size} is {pla.sizes[size]}")
    if pla.sizes.get(".p", len(pla.rows)) != len(pla.rows):
        raise InputError(
            f".p is {pla.sizes['.p']}, but the file has {plural(len(pla.rows), 'row')}; "
            "if it is complete, correct or delete .p"
        )
    return pla


def _check_consistent(pla: _Pla, cubes: list[str], marks: Marks, deadline: Deadline) -> None:
    """Refuse a point that is in both the on-set and the off-set of an output."""
    shared_point = _shared_by_listing if pla.sizes[".i"] <= MAX_CUBE_INPUTS else _shared_by_pairs
    for output, column in enumerate(marks.T):
        deadline.spend(10 + len(cubes) // 5)
        on, off = (list(compress(cubes, (column == mark).tolist())) for mark in (_ON, _OFF))
        if on and off and (digits := shared_point(on, off, deadline)):
            holds = re.compile("".join(f"[{digit}-]" for digit in digits))
            rows = zip(cubes, pla.numbers, column.tolist(), strict=True)
            line_of = {mark: number for cube, number, mark in rows if holds.match(cube)}
            lines = f"1 on line {line_of[_ON]} and 0 on line {line_of[_OFF]}"
            raise InputError(f"output {output} at {digits} is {lines}")


def _shared_by_listing(first: list[str], second: list[str], deadline: Deadline) -> str | None:
    """A point that two covers share, if there is one."""
    builder = CircuitBuilder(numbered("x", inputs := len(first[0])))
    both = builder.all_of(builder.cover(builder.inputs, cubes) for cubes in (first, second))
    shared = Simulator(builder.circuit([both], ["both"]), deadline.spend).labels_on_cube()
    return f"{shared.argmax():0{inputs}b}"[::-1] if shared.any() else None


def _shared_by_pairs(first: list[str], second: list[str], deadline: Deadline) -> str | None:
    """The same, by intersecting each cube that is no single point with those of the other cover."""
    if equal := set(first) & set(second):
        return min(equal).replace("-", "0")
    for cubes, others in ((first, second), (second, first)):
        zeros, ones = (np.packbits(_characters(others) == ord(bit), axis=1) for bit in "01")
        for cube in (cube for cube in cubes if "-" in cube):
            deadline.spend(20 + zeros.size // 100)
            cube_zeros, cube_ones = (np.packbits(_characters([cube]) == ord(bit)) for bit in "01")
            meets = ~(zeros & cube_ones | ones & cube_zeros).any(axis=1)
            if meets.any():
                pairs = zip(cube, others[meets.argmax()], strict=True)
                return "".join("1" if "1" in pair else "0" for pair in pairs)
    return None
