"""Header detection: telling a text table's data from the lines above it.

From the top, a table may have titles, a header that names the columns, a line of units, and then
its rows. scikit-learn's files have one line of sizes and class names instead. The tests here look
at a sample of the lines. A table that they cannot settle is refused, with the option that does.
"""

import re
from collections import Counter
from collections.abc import Sequence

from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.base.numbers import is_number
from threshcap.models.formats.table import Table, is_missing
from threshcap.models.formats.tables.decimal_commas import convert_decimal_commas, has_decimal_comma
from threshcap.models.formats.tables.split_cells import Line, split_cells, starts_like_number

__all__ = ["read_table"]

_SAMPLE = 50
_INDEX_NAME = re.compile(r"|#|Unnamed: 0(\.[0-9]+)*")
_LABEL_NAMES = ("class", "label", "target")
_HEADER_ADVICE = "pass --header if it names the columns, or --no-header if it is data"


def read_table(texts: list[str], header: bool | None) -> Table:
    """Read lines of text as a table. If `header` is None, the text decides whether it has one."""
    notes: list[str] = []
    lines, separator = split_cells(texts, notes)
    _drop_empty_margins(lines)
    names = None
    if not (class_names := _take_metadata(lines, notes)):
        _take_titles(lines, separator, header, notes)
        if header or (header is None and _starts_with_header(lines, notes)):
            names = lines.pop(0).cells
            _take_units(lines, notes)
    if not lines:
        raise InputError("holds a header but no rows")
    numbers, rows = zip(*lines, strict=True)
    _check_widths(lines)
    columns: list[Sequence[str]] = list(zip(*rows, strict=True))
    if names is not None:
        _drop_index_columns(names, columns, notes)
        if len(names) != len(columns):
            have, width = plural(len(names), "name"), plural(len(columns), "cell")
            raise InputError(f"the header has {have}, but line {numbers[0]} has {width}")
    convert_decimal_commas(columns, numbers, separator, notes)
    return Table(list(columns), numbers, names, class_names, notes)


def _is_numeric(cell: str) -> bool:
    return is_number(cell) or cell.lower() in ("true", "false") or has_decimal_comma(cell)


def _is_name(cell: str) -> bool:
    """Whether a cell is a word. One that begins like a number is more likely a mistyped number."""
    return not (is_missing(cell) or starts_like_number(cell) or _is_numeric(cell))


def _counts_from(start: int, cells: Sequence[str]) -> bool:
    return all(cell == str(number) for number, cell in enumerate(cells, start))


def _below(lines: list[Line], column: int) -> list[str]:
    """The first few cells of a column, under the first line."""
    return [cells[column] if column < len(cells) else "" for _, cells in lines[1:_SAMPLE]]


def _drop_empty_margins(lines: list[Line]) -> None:
    """Remove the empty columns at either side, which spreadsheets and Markdown write."""
    start, end = min(len(cells) for _, cells in lines), 0
    for _, cells in lines:
        start = next((k for k in range(start) if cells[k]), start)
        end = next((k for k in range(len(cells), end, -1) if cells[k - 1]), end)
    for _, cells in lines:
        del cells[end:], cells[:start]


def _take_metadata(lines: list[Line], notes: list[str]) -> list[str]:
    """Remove a first line like scikit-learn's "150,4,setosa,...", and return its class names."""
    sizes, names = lines[0].cells[:2], list(filter(None, lines[0].cells[2:]))
    if not names or sizes != [str(len(lines) - 1), str(len(lines[-1].cells) - 1)]:
        return []
    if not all(map(_is_name, names)) or not all(row.cells[-1].isdigit() for row in lines[1:]):
        return []
    notes.append(f"line {lines.pop(0).number} holds sizes and class names, not data")
    return names


def _take_titles(lines: list[Line], separator: str, header: bool | None, notes: list[str]) -> None:
    """Remove the lines of text above the header, or above the data if there is no header."""
    width = _usual_width(lines)
    top = lines[:_SAMPLE]
    first_row = next((k for k in range(len(top)) if _is_data(top[k:], width)), 0)
    if first_row == 0:
        return
    lacks_header = _is_title(top[first_row - 1 :], width, separator)
    if header is False and not lacks_header:
        return  # The user says that the line which looks like a header is data.
    if first_row > 1 and _has_subheader(lines[first_row - 2 : first_row + _SAMPLE], width):
        titles = first_row - 2
    elif lacks_header:
        titles = first_row
    else:
        titles = first_row - 1
    if titles:
        notes.append(f"skipped {plural(titles, 'line')} of text above the table")
        del lines[:titles]


def _usual_width(lines: list[Line]) -> int:
    """The commonest number of cells among the last lines that begin with a number."""
    rows = [cells for _, cells in lines[-_SAMPLE:] if _is_numeric(cells[0])] or [lines[-1].cells]
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def _is_data(lines: list[Line], width: int) -> bool:
    """Whether the first line is a row of data, rather than a title or a header.

    A faulty row counts as data, so that it is reported and not skipped.
    """
    cells = lines[0].cells
    filled = list(filter(None, cells))
    has_numbers = any(map(_is_numeric, filled))
    if _is_numeric(filled[0]) or all(map(is_missing, filled)):
        return True
    if not _is_name(filled[0]):  # A mistyped number, as in "1.5x,2,yes", or "2024 survey".
        return len(cells) == width and has_numbers
    begins_with_label = _recurs(lines, 0) and (has_numbers or len(filled) == 1)
    if begins_with_label:
        return True
    return len(filled) == width and has_numbers and not _is_prose(lines, filled[0])


def _is_prose(lines: list[Line], first_word: str) -> bool:
    """Whether a first line of words and numbers is a remark, such as "Survey, spring, 2024".

    It is if it begins like "Rows:", or if a header follows it and the last row is unlike it.
    """
    header_follows = len(lines) > 1 and not any(map(_is_numeric, lines[1].cells))
    first, last = ([_is_numeric(cell) for cell in line.cells] for line in (lines[0], lines[-1]))
    return first_word.endswith(":") or (header_follows and first != last)


def _is_title(lines: list[Line], width: int, separator: str) -> bool:
    """Whether the first line, which stands right above the data, is a title and not a header.

    A title fills only the first cell. Where spaces separate cells, every word is a cell, and a
    title is told by its number of words.
    """
    number, cells = lines[0]
    if separator == " ":
        lacks_index_name = len(cells) == width - 1 and _is_index(_below(lines, 0))
        return len(cells) != width and not lacks_index_name
    is_one_word = len(cells) == 1 and len(cells[0].split()) == 1
    may_be_one_column = all(has_decimal_comma(",".join(row)) for _, row in lines[1:])
    if is_one_word and separator == "," and width == 2 and may_be_one_column:
        raise InputError(
            f"line {number} may be a title above two columns, or the name of one with decimal "
            "commas; delete the title, or write decimal points"
        )
    return width > 1 and bool(cells[0]) and not any(cells[1:])


def _has_subheader(lines: list[Line], width: int) -> bool:
    """Whether the first line is the header, although a second line of text follows it.

    The second then holds units, or is a faulty row of data. Otherwise the first is a title.
    """
    upper, lower = lines[0].cells, lines[1].cells
    has_distinct_names = len(set(upper[1:]) - {""}) == width - 1
    if width == 1 or len(upper) != width or not has_distinct_names:
        return False
    could_name_columns = len(lower) == width and all(map(_is_name, lower[1:]))
    shares_a_cell_with_data = any(_recurs(lines[1:], column) for column in range(width))
    return not could_name_columns or shares_a_cell_with_data or _holds_units(lower)


def _take_units(lines: list[Line], notes: list[str]) -> None:
    """Remove a first line of units, unless its cells come again as values further down."""
    if len(lines) < 2 or not _holds_units(lines[0].cells):
        return
    if not any(_recurs(lines, k) for k, cell in enumerate(lines[0].cells) if cell != "-"):
        notes.append(f"line {lines.pop(0).number} holds units, not data")


def _holds_units(cells: list[str]) -> bool:
    """Whether these cells are units in brackets, as in "(kg),[cm],-"."""
    units = [cell for cell in cells if cell not in ("", "-")]
    return bool(units) and all(re.fullmatch(r"\(\D.*\)|\[\D.*\]", cell) for cell in units)


def _recurs(lines: list[Line], column: int) -> bool:
    """Whether the first line's cell in this column comes again in a row of numbers below it.

    A class label does, and a column's name does not.
    """
    cell = lines[0].cells[column : column + 1]
    again = (cells for _, cells in lines[1:_SAMPLE] if cells[column : column + 1] == cell)
    return any(cell) and any(any(map(_is_numeric, cells)) for cells in again)


def _starts_with_header(lines: list[Line], notes: list[str]) -> bool:
    """Whether the first line names the columns: it has no numbers, or only those of pandas."""
    first = lines[0].cells
    named = [k for k, cell in enumerate(first[:-1] or first) if _is_name(cell)]
    if not any(map(_is_numeric, first)) and not all(_recurs(lines, k) for k in named):
        return True
    if len(lines) == 1:
        return False
    if first[0] == "" and _has_pandas_numbers(first[1:]) and _is_index(_below(lines, 0)):
        return True
    _check_first_row(lines, notes)
    return False


def _check_first_row(lines: list[Line], notes: list[str]) -> None:
    """Refuse a first row that is as likely a header, and add a note if it only might be one."""
    number, first = lines[0]
    for column, cell in enumerate(first):
        if _is_name(cell) and cell != "-" and all(map(_is_numeric, _below(lines, column))):
            raise InputError(
                f"line {number} mixes numbers with the text {quoted(cell)}; {_HEADER_ADVICE}"
            )
    is_numbered = len(first) > 2 and _has_pandas_numbers(first)
    if is_numbered and all("." in "".join(cells) for _, cells in lines[1:_SAMPLE]):
        raise InputError(f"line {number} counts 0, 1, ... as pandas does; {_HEADER_ADVICE}")
    if is_numbered or _has_lone_label(lines):
        notes.append(f"line {number} is read as data; pass --header if it names the columns")


def _has_lone_label(lines: list[Line]) -> bool:
    """Whether the first line ends in a word that is none of the classes below it."""
    label = lines[0].cells[-1].casefold()
    if not _is_name(label) or label == "-":
        return False
    classes = {cells[-1].casefold() for _, cells in lines[1:]}
    return len(classes) > 1 and label not in classes


def _has_pandas_numbers(cells: list[str]) -> bool:
    """Whether these are pandas's default names 0, 1, 2, ..., perhaps followed by "label"."""
    is_named = len(cells) > 2 and cells[-1].lower() in _LABEL_NAMES
    return len(cells) > 1 and _counts_from(0, cells[:-1] if is_named else cells)


def _is_index(cells: list[str]) -> bool:
    """Whether these cells could label rows: three or more whole numbers, all different."""
    return all(map(str.isdigit, cells)) and len(set(cells)) == len(cells) > 2


def _check_widths(lines: list[Line]) -> None:
    first, width = lines[0].number, len(lines[0].cells)
    for number, cells in lines:
        if len(cells) != width:
            have = plural(len(cells), "cell")
            raise InputError(f"line {number} has {have}, but line {first} has {width}")


def _drop_index_columns(names: list[str], columns: list[Sequence[str]], notes: list[str]) -> None:
    """Remove the unnamed first columns, in which pandas and R write the labels of the rows."""
    lacks_a_name = len(names) == len(columns) - 1 and len(columns[0]) > 2
    if lacks_a_name and (_counts_from(0, columns[0]) or _counts_from(1, columns[0])):
        names.insert(0, "")
    while len(names) == len(columns) > 1 and _INDEX_NAME.fullmatch(names[0]):
        if any(_is_numeric(cell) and not cell.isdigit() for cell in columns[0]):
            raise InputError(
                "the first column has no name, but holds other numbers than an index does; "
                "name it, or delete it"
            )
        notes.append("the unnamed first column is an index, and is left out")
        del names[0], columns[0]
