"""Decimal commas, as in 1,5, and telling them from the commas that group thousands."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.numbers import is_number
from threshcap.models.formats.table import Table

__all__ = ["convert_decimal_commas", "has_decimal_comma"]

_DECIMAL_COMMA = re.compile(r"[-+\N{MINUS SIGN}]?[0-9]*,[0-9]+([eE][-+]?[0-9]+)?")
_THOUSANDS = re.compile(r"[-+\N{MINUS SIGN}]?[1-9][0-9]{0,2}[.,][0-9]{3}")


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
