"""Espresso's PLA format: each output's on-set, off-set and don't-care set as lists of cubes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.formats.text_files import statements
from threshcap.models.formats.truth_tables import Bytes, check_function_size, covered, labelled_cube
from threshcap.models.points import DONT_CARE, LabelledPoints, numbered

__all__ = ["KEYWORDS", "read_pla"]

KEYWORDS = (".i", ".o", ".p", ".ilb", ".ob", ".type", ".mv")

_ON, _OFF, _FREE = 1, 2, 4
# Each letter of the type gives one output character a meaning.
_MEANINGS = {"f": ("1", _ON), "r": ("0", _OFF), "d": ("-", _FREE)}
_UNLISTED = {"f": 0, "fd": 0, "fr": DONT_CARE, "fdr": DONT_CARE, "r": 1, "dr": 1}
_LABEL_WORDS = {0: "0", 1: "1", DONT_CARE: "don't-cares"}
_PLAIN = str.maketrans("234", "-~1", "| \t\N{NO-BREAK SPACE}")
_STRAY = re.compile("[^01~-]")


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
                check_function_size(self.sizes[".i"], self.sizes.get(".o", 1))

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


def read_pla(lines: list[str]) -> LabelledPoints:
    """Read a PLA of any of the types f, fd, fr, fdr, r and dr.

    >>> read_pla([".i 2", ".o 1", "1- 1", "01 -"]).labels.ravel().tolist()
    [0, 1, -1, 1]
    """
    pla = _parse(lines)
    inputs, outputs, (kind,) = pla.sizes[".i"], pla.sizes[".o"], pla.words.get(".type", ["fd"])
    meaning = np.zeros(128, dtype=np.uint8)
    for character, mark in map(_MEANINGS.__getitem__, kind):
        meaning[ord(character)] = mark
    characters = np.frombuffer("".join(row[inputs:] for row in pla.rows).encode(), dtype=np.uint8)
    marks = meaning[characters].reshape(-1, outputs)
    sets = covered([row[:inputs] for row in pla.rows], marks, inputs)
    _check_consistent(pla, marks, sets)
    label_of = np.full(2 * _FREE, DONT_CARE, dtype=np.int8)
    label_of[[0, _ON, _OFF]] = _UNLISTED[kind], 1, 0
    notes = [f"a PLA of type {kind}: unlisted points are {_LABEL_WORDS[_UNLISTED[kind]]}"]
    if pla.titles:
        notes.append(f"skipped {plural(pla.titles, 'line')} of text above the PLA")
    input_names = _names(pla, ".ilb", numbered("x", inputs), notes)
    output_names = _names(pla, ".ob", numbered("y", outputs, first=0), notes)
    return labelled_cube(label_of[sets], input_names, output_names, notes)


def _names(pla: _Pla, keyword: str, defaults: Sequence[str], notes: list[str]) -> list[str]:
    """The names that a keyword gives. If they are too few, the last columns get their defaults."""
    given = pla.words.get(keyword, [])
    if not 0 < len(given) < len(defaults):
        return given
    notes.append(f"{keyword} names only the first {len(given):,} of {len(defaults):,} columns")
    return [*given, *defaults[len(given) :]]


def _parse(lines: list[str]) -> _Pla:
    pla = _Pla()
    for number, text in statements(lines):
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


def _check_consistent(pla: _Pla, marks: Bytes, sets: Bytes) -> None:
    clashes = sets & (_ON | _OFF) == _ON | _OFF
    if not clashes.any():
        return
    point, output = divmod(int(clashes.argmax()), sets.shape[1])
    digits = f"{point:0{pla.sizes['.i']}b}"[::-1]
    holds = re.compile("".join(f"[{digit}-]" for digit in digits))
    line_of = {
        int(mark): number
        for row, number, mark in zip(pla.rows, pla.numbers, marks[:, output], strict=True)
        if holds.match(row)
    }
    raise InputError(
        f"output {output} at {digits} is 1 on line {line_of[_ON]} and 0 on line {line_of[_OFF]}"
    )
