"""Which columns of a table are coordinates and which are labels, by the user's options."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from threshcap.models.base.errors import InputError, as_text, plural, quoted
from threshcap.models.formats.table import Table, listed, unquoted

__all__ = ["Selection"]


@dataclass(frozen=True)
class Selection:
    """The options that choose columns and rows. A column is a name, or a position from 1."""

    label: Sequence[str | int] = ()
    ignore: Sequence[str | int] = ()
    columns: Sequence[str | int] = ()
    skip_incomplete: bool = False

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
        if unused := sorted(set(range(table.width)) - {*coordinates, *labels}):
            names = listed([table.column_name(column) for column in unused])
            table.notes.append(f"{plural(len(unused), 'column')} left out: {names}")
        return coordinates, labels if with_labels else []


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
