"""Which columns of a table are coordinates and which are labels, by the user's options."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from threshcap.models.base.errors import InputError, as_text, plural, quoted
from threshcap.models.formats.table import Column, Table, listed, unquoted

__all__ = ["LABEL_NAMES", "Selection"]

LABEL_NAMES = ("class", "label", "target")

_RESPONSE_NAMES = ("y", "labels", "outcome", "response")  # Labels, if they have two values.
_FEWEST_ROWS_COUNTED = 20
_IDENTIFIER = re.compile(
    r"(?i:(?:.*[ _.-])?(?:id|u?uid)|id[ _.-](?:code|number|num|n[or])|index|idx|obs|n[or]\.?|#"
    r"|unnamed: 0|level_0|__index_level_0__|s[lr]?[ _.]*no\.?"
    r"|(?:row|serial|record)[ _.]?(?:names?|id|index|number|num|n[or]\.?)?)|.*[a-z]I[Dd]"
)
# These may name a measurement too, so they are doubted only if they count the rows.
_ROW_NOUN = re.compile(
    r"(?:case|entry|example|instance|item|observation|participant|patient|sample|subject)"
    r"[ _.]?(?:number|num|n[or]\.?|#)?|\.\.\.1",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Selection:
    """The options that choose columns and rows. A column is a name, or a position from 1.

    `categories` are those of a network that was fitted to such a table, by the column's name.
    """

    label: Sequence[str | int] = ()
    ignore: Sequence[str | int] = ()
    columns: Sequence[str | int] = ()
    skip_incomplete: bool = False
    one_hot: bool = False
    categories: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def apply(self, table: Table, with_labels: bool) -> tuple[list[int], list[int]]:
        """The indices of the coordinate columns, and of the label columns.

        The label is by default the last column that is not ignored. Without labels, `label` only
        leaves columns out.
        """
        labels = _find_columns(table, "--label", self.label)
        ignored = _find_columns(table, "--ignore", self.ignore)
        chosen = _find_columns(table, "--columns", self.columns)
        labels = labels or list(range(table.width - table.labels_apart, table.width))
        _check_apart(table, labels, ignored, "is both a label and ignored")
        _check_apart(table, chosen, ignored, "is both in --columns and ignored")
        named = {*labels, *chosen}
        rest = sorted(set(range(table.width)) - set(ignored))
        if with_labels and not labels:
            labels = rest[-1:]
        _check_apart(table, labels, chosen, "is both a label and in --columns; see --label")
        coordinates = chosen or sorted(set(rest) - set(labels))
        if not coordinates:
            have, others = plural(table.width, "column"), "the labels"
            if ignored:
                others = "the labels and the ignored" if labels else "the ignored"
            raise InputError(f"the table has {have}, which leaves no coordinates beside {others}")
        for column in sorted({*coordinates, *labels} - named):
            if doubt := table.doubts.get(column):
                raise InputError(doubt)
        if not chosen:
            if not named.intersection(labels):
                _check_no_labels(table, coordinates, labels)
            _check_no_identifier(table, coordinates, with_labels)
        if unused := sorted(set(range(table.width)) - {*coordinates, *labels}):
            names = listed([table.column_name(column) for column in unused])
            table.notes.append(f"{plural(len(unused), 'column')} left out: {names}")
        return coordinates, labels if with_labels else []


def _check_no_labels(table: Table, coordinates: list[int], labels: list[int]) -> None:
    """Refuse a coordinate that seems to hold the labels, where the user named no label column."""
    names = {k: table.column_name(k).lower() for k in (*coordinates, *labels)}
    if table.labels_apart or any(names[k] in (*LABEL_NAMES, *_RESPONSE_NAMES) for k in labels):
        return
    for column in coordinates:
        is_last = column == table.width - 1
        is_declared = is_last and table.ends_with_classes
        is_response = (
            names[column] in _RESPONSE_NAMES
            and (names[column] != "y" or {"x", "z"}.isdisjoint(names.values()))
            and len(set(table.columns[column])) == 2
        )
        if (is_declared or is_response or names[column] in LABEL_NAMES) and coordinates[1:]:
            other = f"--label {table.option_text(labels[0])}" if labels else "name it in --columns"
            raise InputError(
                f"{table.column_text(column)} may hold the labels; if so pass --label "
                f"{table.option_text(column)}, and if it is a coordinate, {other}"
            )


def _check_no_identifier(table: Table, coordinates: list[int], with_labels: bool) -> None:
    """Refuse a coordinate that seems to number the rows, which makes a sorted table separable."""
    may_count = with_labels and len(coordinates) > 1 and len(table.numbers) >= _FEWEST_ROWS_COUNTED
    for column in coordinates:
        cells, name = table.columns[column], table.header[column] if table.header else ""
        if not name or _ROW_NOUN.fullmatch(name) or (table.has_integer_names and name.isdigit()):
            is_identifier = may_count and _counts_rows(cells)
        else:
            is_named_so = _IDENTIFIER.fullmatch(name) is not None
            is_identifier = is_named_so and len(set(cells)) == len(cells) > 1
        if is_identifier:
            raise InputError(table.identifier_doubt(column))


def _counts_rows(cells: Column) -> bool:
    """Whether the cells are whole numbers that go up in steps of one."""
    if len(cells) < 2 or not all(re.fullmatch(r"[0-9]{1,15}(\.0*)?", str(c)) for c in cells[:2]):
        return False
    start = int(float(cells[0]))
    if isinstance(cells, np.ndarray):
        is_next = cells[1] == start + 1
        return is_next and np.array_equal(cells, np.arange(start, start + len(cells)))
    plain = (cell.removesuffix(".0").lstrip("0") or "0" for cell in cells)
    return all(cell == str(number) for number, cell in enumerate(plain, start))


def _check_apart(table: Table, some: list[int], others: list[int], complaint: str) -> None:
    if shared := set(some) & set(others):
        raise InputError(f"{table.column_text(min(shared))} {complaint}")


def _find_columns(table: Table, option: str, choices: Sequence[str | int]) -> list[int]:
    """The columns that an option names. Commas separate several, unless a name holds them."""
    columns = []
    for choice in choices:
        is_list = isinstance(choice, str) and "," in choice and not _named(table, choice)
        parts = str(choice).split(",") if is_list else [choice]
        columns += [_find_column(table, option, part) for part in parts]
    if len(set(columns)) < len(columns):
        raise InputError(f"{option} names the same column twice")
    return columns


def _named(table: Table, text: str) -> list[int]:
    """The columns of this name, in any letter case if none has it exactly."""
    header, text = table.header or [], text.strip()
    return (
        [k for k, name in enumerate(header) if name == text]
        or [k for k, name in enumerate(header) if name.casefold() == text.casefold()]
        or [k for k, name in enumerate(header) if name == unquoted(text)]
    )


def _find_column(table: Table, option: str, choice: str | int) -> int:
    text = as_text(choice).strip()
    named = _named(table, text) if isinstance(choice, str) or table.has_integer_names else []
    if re.fullmatch(r"[0-9]{1,9}", text) and 1 <= int(text) <= table.width:
        named = sorted({*named, int(text) - 1})
    if len(named) == 1:
        return named[0]
    if named:
        raise InputError(f"{option} {quoted(text)} could mean more than one column; rename one")
    names = f" or one of {listed(table.header, 8)}" if table.header else ""
    raise InputError(
        f"{option} {quoted(text)} is no column; give a position from 1 to {table.width}{names}"
    )
