"""Columns of text that are not plain numbers: categories, bit strings and decimal commas."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.matrices import Integers
from threshcap.models.base.numbers import is_number
from threshcap.models.formats.table import Column, Table, check_table_size, listed
from threshcap.models.formats.tables.labels import TRUTH_WORDS
from threshcap.models.points import numbered

__all__ = ["bit_columns", "categories_of", "convert_decimal_commas", "has_decimal_comma", "one_hot"]

_FEWEST_ROWS_IDENTIFIED = 20
_DECIMAL_COMMA = re.compile(r"[-+\N{MINUS SIGN}]?[0-9]*,[0-9]+([eE][-+]?[0-9]+)?")
_THOUSANDS = re.compile(r"[-+\N{MINUS SIGN}]?[1-9][0-9]{0,2}[.,][0-9]{3}")
# Amounts such as $1,250 and 12% are faulty numbers, not categories.
_DECORATION = re.compile(r"[$€£%,.'()\s]")


def one_hot(table: Table, column: int, values: Sequence[str]) -> list[Integers]:
    """Return the coordinates that `one_hot_names` names. Any other value is refused."""
    cells = table.texts(column)
    table.deadline.spend(len(cells))
    code_of = {value: code for code, value in enumerate(values)}
    try:
        codes = np.fromiter(map(code_of.__getitem__, cells), dtype=np.int32)
    except KeyError as error:
        (cell,) = error.args
        problem = f"{quoted(cell)} is none of the values {listed(values)}"
        raise table.fault(cells.index(cell), column, problem) from None
    kept = range(len(values) == 2, len(values))
    return [(codes == code).view(np.int8) for code in kept]


def categories_of(
    table: Table, column: int, is_asked: bool, is_named: bool
) -> tuple[str, ...] | None:
    """The values of a column of categories in order, or None if it holds numbers.

    Without `is_asked`, only a declaration makes categories. `is_named` means by `--columns`.
    """
    if (declared := table.declared.get(column)) is not None:
        return None if len(declared) <= 2 and _are_numbers(declared) else declared
    cells = table.columns[column]
    if not is_asked or isinstance(cells, np.ndarray) or column in table.numeric:
        return None
    table.deadline.spend(len(cells))
    uses = Counter(cells)
    values = sorted(uses.keys() - table.missing_values(column))
    if _are_numbers(values) or all(is_number(_DECORATION.sub("", value)) for value in values):
        return None
    if numbers := set(filter(is_number, values)):
        # 2, 4 and "more" are categories, but a stray word among measurements is a fault.
        is_stray = any(uses[value] == 1 for value in values if value not in numbers)
        if is_stray or not all(map(str.isdigit, numbers)):
            return None
    if len(uses) == len(cells) >= _FEWEST_ROWS_IDENTIFIED and not is_named:
        raise InputError(table.identifier_doubt(column))
    _check_spellings(table, column, values)
    return tuple(values)


def _check_spellings(table: Table, column: int, values: Sequence[str]) -> None:
    """Refuse two values that are nearly the same word. Short codes such as Aa and AA are not."""
    first: dict[str, str] = {}
    for value in values:
        word = " ".join(unicodedata.normalize("NFKC", value).casefold().split()).rstrip(".")
        if first.setdefault(word, value) != value and (len(word) > 2 or word in TRUTH_WORDS):
            raise InputError(
                f"{table.column_text(column)}: {listed([first[word], value])} may be one value or "
                "two; spell them alike, or rename one"
            )


def _are_numbers(values: Sequence[str]) -> bool:
    return all(map(is_number, values)) or {*map(str.lower, values)} <= {"true", "false"}


def bit_columns(
    table: Table, coordinates: dict[int, str], is_named: bool
) -> dict[int, dict[str, Integers]]:
    """Find the columns of bit strings, and give each digit's name and values, from the left.

    The strings have one length, and some begin with 0, as no number does. Where such digits may
    be either bits or numbers the table is refused, unless `--columns` named them as numbers.
    """
    texts = {k: cells for k in coordinates if _holds_bits(cells := table.columns[k])}
    texts = {k: cells for k, cells in texts.items() if k not in table.numeric}
    lengths = {k: set(map(len, cells)) for k, cells in texts.items()}
    padded = [k for k, cells in texts.items() if any(c[0] == "0" != c for c in set(cells))]
    packed = [k for k in padded if len(lengths[k]) == 1]
    if all(lengths[k] == {2} and "00" not in texts[k] for k in packed):
        packed = []  # As likely the months 01, 10 and 11.
    for column, cells in texts.items():
        is_even = len(lengths[column]) == 1 and len(set(cells)) > 1
        may_be_bits = column in padded or (is_even and bool(packed or len(coordinates) == 1))
        if may_be_bits and column not in packed and not is_named:
            raise InputError(
                f"{table.column_text(column)} may hold numbers or strings of bits; name it in "
                "--columns for numbers, or give each bit a column"
            )
    width = len(coordinates) + sum(max(lengths[k]) - 1 for k in packed)
    check_table_size(width * len(table.numbers), width)
    found = {}
    for column in packed:
        table.notes.append(f"{table.column_text(column)} holds bits, each digit a coordinate")
        digits = np.frombuffer("".join(texts[column]).encode(), dtype=np.int8) - ord("0")
        bits = digits.reshape(len(table.numbers), -1).T
        found[column] = dict(zip(numbered(coordinates[column], len(bits)), bits, strict=True))
    return found


def _holds_bits(cells: Column) -> bool:
    """Whether the cells hold only zeros and ones, and some hold several."""
    if isinstance(cells, np.ndarray) or cells[0].strip("01"):
        return False
    digits = "".join(cells)
    return len(digits) > len(cells) and all(cells) and bool(re.fullmatch("[01]*+", digits))


def has_decimal_comma(cell: str) -> bool:
    return _DECIMAL_COMMA.fullmatch(cell) is not None


def convert_decimal_commas(table: Table, used: list[int]) -> None:
    """Replace decimal commas by points in these columns. Refuse commas that may group thousands."""
    if table.separator is None:
        return
    columns: dict[int, Any] = {k: table.columns[k] for k in sorted(used)}
    holding = _holding(",", columns)
    commas = _cells(has_decimal_comma, holding)
    first_comma = next(commas, None)
    if first_comma is None and table.separator != ";":
        return
    points = _cells(lambda cell: "." in cell and is_number(cell), _holding(".", columns))
    first_point = next(points, None)
    if first_comma is None:
        # Where semicolons separate cells, 1.250 is often meant as 1250, so say how it was read.
        if first_point and all(map(_THOUSANDS.fullmatch, chain([first_point], points))):
            _check_not_grouped(table, _holding(".", columns))
            table.notes.append("points in numbers are decimal marks")
        return
    may_group = all(map(_THOUSANDS.fullmatch, chain([first_comma], commas)))
    if first_point or (may_group and table.separator != ";"):
        row = min(cells.index(first_comma) for cells in holding.values() if first_comma in cells)
        raise InputError(
            f"{table.row_text(row)}: the comma in {quoted(first_comma)} may mark decimals or "
            "thousands; write all numbers with a decimal point and no grouping"
        )
    if may_group:
        _check_not_grouped(table, holding)
    table.notes.append("commas in numbers are decimal marks")
    for k, cells in holding.items():
        table.deadline.spend(len(cells))
        pointed = {c: c.replace(",", ".") if has_decimal_comma(c) else c for c in set(cells)}
        table.columns[k] = list(map(pointed.__getitem__, cells))


def _check_not_grouped(table: Table, columns: dict[int, Sequence[str]]) -> None:
    """Refuse a column of numbers such as 1.250 and 700, whose order depends on the mark."""
    for column, cells in columns.items():
        marked = next(filter(_THOUSANDS.fullmatch, cells), None)
        if marked and any(cell.isdigit() and len(cell) in (2, 3) for cell in cells):
            problem = f"the mark in {quoted(marked)} may stand before decimals or thousands"
            advice = f"write {marked}0 for decimals, or leave the mark out"
            raise table.fault(cells.index(marked), column, f"{problem}; {advice}")


def _holding(mark: str, columns: dict[int, Sequence[str]]) -> dict[int, Sequence[str]]:
    return {k: cells for k, cells in columns.items() if mark in "".join(cells)}


def _cells(is_wanted: Callable[[str], bool], columns: dict[int, Sequence[str]]) -> Iterator[str]:
    for cells in columns.values():
        yield from filter(is_wanted, cells)
