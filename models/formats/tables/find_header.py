"""Which lines of a table are data: titles, headers, metadata and index columns."""

import re
from collections import Counter
from collections.abc import Sequence

from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.base.numbers import is_number
from threshcap.models.formats.table import Table, is_missing
from threshcap.models.formats.tables.split_cells import Line, split_cells, starts_like_number

__all__ = ["read_table"]

_SAMPLE = 50
_DECIMAL_COMMA = re.compile(r"[-+\N{MINUS SIGN}]?[0-9]*,[0-9]+([eE][-+]?[0-9]+)?")
_THOUSANDS = re.compile(r"[-+\N{MINUS SIGN}]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_INDEX_NAME = re.compile(r"|#|Unnamed: 0(\.[0-9]+)*")
_LABEL_NAMES = ("class", "label", "target")
_HEADER_ADVICE = "pass --header if it names the columns, or --no-header if it is data"


def read_table(texts: list[str], header: bool | None) -> Table:
    """Find the data. With `header` None, a first line of names is recognised by its text."""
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
    _convert_decimal_commas(columns, numbers, separator, notes)
    return Table(list(columns), numbers, names, class_names, notes)


def _is_numeric(cell: str) -> bool:
    return (
        is_number(cell) or cell.lower() in ("true", "false") or bool(_DECIMAL_COMMA.fullmatch(cell))
    )


def _is_name(cell: str) -> bool:
    """A cell that begins like a number is more likely a mistyped number than a name."""
    return not (is_missing(cell) or starts_like_number(cell) or _is_numeric(cell))


def _counts_from(start: int, cells: Sequence[str]) -> bool:
    return all(cell == str(number) for number, cell in enumerate(cells, start))


def _below(lines: list[Line], column: int) -> list[str]:
    """A sample of the cells under the first line."""
    return [cells[column] if column < len(cells) else "" for _, cells in lines[1:_SAMPLE]]


def _drop_empty_margins(lines: list[Line]) -> None:
    """Spreadsheets pad rows with separators, and Markdown frames them with bars."""
    start, end = min(len(cells) for _, cells in lines), 0
    for _, cells in lines:
        start = next((k for k in range(start) if cells[k]), start)
        end = next((k for k in range(len(cells), end, -1) if cells[k - 1]), end)
    for _, cells in lines:
        del cells[end:], cells[:start]


def _take_metadata(lines: list[Line], notes: list[str]) -> list[str]:
    """scikit-learn's first line: the numbers of rows and of features, then the class names."""
    sizes, names = lines[0].cells[:2], list(filter(None, lines[0].cells[2:]))
    if not names or sizes != [str(len(lines) - 1), str(len(lines[-1].cells) - 1)]:
        return []
    if not all(map(_is_name, names)) or not all(row.cells[-1].isdigit() for row in lines[1:]):
        return []
    notes.append(f"line {lines.pop(0).number} holds sizes and class names, not data")
    return names


def _take_titles(lines: list[Line], separator: str, header: bool | None, notes: list[str]) -> None:
    """Leave out the lines of text above the header, or above the data if there is none."""
    top = lines[:_SAMPLE]
    rows = [cells for _, cells in lines[-_SAMPLE:] if _is_numeric(cells[0])] or [lines[-1].cells]
    width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    first_row = next((k for k in range(len(top)) if _is_row(top[k:], width)), None)
    if not first_row:
        return
    is_title = _is_title(top[first_row - 1 :], width, separator)
    titles = first_row if is_title else first_row - 1
    if first_row > 1 and _is_header_above(lines[first_row - 2 : first_row + _SAMPLE], width):
        titles = first_row - 2
    if titles and (header is not False or is_title):
        notes.append(f"skipped {plural(titles, 'line')} of text above the table")
        del lines[:titles]


def _is_title(lines: list[Line], width: int, separator: str) -> bool:
    """Whether the first line, which stands right above the data, cannot be its header."""
    number, cells = lines[0]
    if separator == " ":  # Every word is a cell. A header may lack the name of the index.
        is_indexed = len(cells) == width - 1 and _is_index(_below(lines, 0))
        return len(cells) != width and not is_indexed
    is_one_word = len(cells) == 1 and len(cells[0].split()) == 1 and separator == ","
    if (
        is_one_word
        and width == 2
        and all(_DECIMAL_COMMA.fullmatch(",".join(c)) for _, c in lines[1:])
    ):
        raise InputError(
            f"line {number} may be a title above two columns, or the name of one with decimal "
            "commas; delete the title, or write decimal points"
        )
    return width > 1 and bool(cells[0]) and not any(cells[1:])


def _is_index(cells: list[str]) -> bool:
    return all(map(str.isdigit, cells)) and len(set(cells)) == len(cells) > 2


def _is_row(lines: list[Line], width: int) -> bool:
    """Whether the first line is data, even broken data, rather than a title or a header."""
    cells = lines[0].cells
    filled = list(filter(None, cells))
    if _is_numeric(filled[0]) or all(map(is_missing, filled)):
        return True
    has_numbers = any(map(_is_numeric, filled))
    if not _is_name(filled[0]):
        return len(cells) == width and has_numbers
    if (has_numbers or len(filled) == 1) and _recurs(lines, 0):
        return True  # It begins with its label.
    precedes_names = len(lines) > 1 and not any(map(_is_numeric, lines[1].cells))
    is_like_last = list(map(_is_numeric, cells)) == list(map(_is_numeric, lines[-1].cells))
    is_prose = (precedes_names and not is_like_last) or filled[0].endswith(":")
    return len(filled) == width and has_numbers and not is_prose


def _is_header_above(lines: list[Line], width: int) -> bool:
    """Of two lines of text, whether the upper names the columns, and the lower does not."""
    upper, lower = lines[0].cells, lines[1].cells
    if width == 1 or len(upper) != width or len(set(upper[1:]) - {""}) != width - 1:
        return False
    is_like_data = any(_recurs(lines[1:], column) for column in range(width))
    return (
        len(lower) != width
        or is_like_data
        or _holds_units(lower)
        or not all(map(_is_name, lower[1:]))
    )


def _holds_units(cells: list[str]) -> bool:
    """Each cell is in brackets, as (kg) is, or says that its column has no unit."""
    units = [cell for cell in cells if cell not in ("", "-")]
    return bool(units) and all(re.fullmatch(r"\(\D.*\)|\[\D.*\]", cell) for cell in units)


def _recurs(lines: list[Line], column: int) -> bool:
    """Whether a cell of the first line comes again in the rows of numbers below it."""
    cell = lines[0].cells[column : column + 1]
    again = (cells for _, cells in lines[1:_SAMPLE] if cells[column : column + 1] == cell)
    return any(cell) and any(any(map(_is_numeric, cells)) for cells in again)


def _take_units(lines: list[Line], notes: list[str]) -> None:
    if len(lines) < 2 or not _holds_units(lines[0].cells):
        return
    if not any(_recurs(lines, k) for k, cell in enumerate(lines[0].cells) if cell != "-"):
        notes.append(f"line {lines.pop(0).number} holds units, not data")


def _starts_with_header(lines: list[Line], notes: list[str]) -> bool:
    """Compare the first line with the rest in the columns that hold numbers."""
    number, first = lines[0]
    names = (k for k, cell in enumerate(first[:-1] or first) if _is_name(cell))
    if not any(map(_is_numeric, first)) and not all(_recurs(lines, k) for k in names):
        return True
    if len(lines) == 1:
        return False
    if first[0] == "" and _has_pandas_numbers(first[1:]) and _is_index(_below(lines, 0)):
        return True
    for column, cell in enumerate(first):
        if _is_name(cell) and cell != "-" and all(map(_is_numeric, _below(lines, column))):
            raise InputError(
                f"line {number} mixes numbers with the text {quoted(cell)}; {_HEADER_ADVICE}"
            )
    is_numbered = len(first) > 2 and _has_pandas_numbers(first)
    if is_numbered and all("." in "".join(cells) for _, cells in lines[1:_SAMPLE]):
        raise InputError(f"line {number} counts 0, 1, ... as pandas does; {_HEADER_ADVICE}")
    classes = {cells[-1].casefold() for _, cells in lines[1:]} if _is_name(first[-1]) else set()
    if is_numbered or (len(classes) > 1 and first[-1].casefold() not in {*classes, "-"}):
        notes.append(f"line {number} is read as data; pass --header if it names the columns")
    return False


def _has_pandas_numbers(cells: list[str]) -> bool:
    """Unnamed columns, which pandas numbers from 0, and perhaps a named one after them."""
    is_named = len(cells) > 2 and _is_name(cells[-1]) and cells[-1].lower() in _LABEL_NAMES
    return len(cells) > 1 and _counts_from(0, cells[:-1] if is_named else cells)


def _check_widths(lines: list[Line]) -> None:
    first, width = lines[0].number, len(lines[0].cells)
    for number, cells in lines:
        if len(cells) != width:
            have = plural(len(cells), "cell")
            raise InputError(f"line {number} has {have}, but line {first} has {width}")


def _drop_index_columns(names: list[str], columns: list[Sequence[str]], notes: list[str]) -> None:
    """pandas and R write row labels in a first column that has no name."""
    if len(names) == len(columns) - 1 and len(columns[0]) > 2:
        is_counter = _counts_from(0, columns[0]) or _counts_from(1, columns[0])
        names[:0] = [""] * is_counter
    while len(names) == len(columns) > 1 and _INDEX_NAME.fullmatch(names[0]):
        if any(_is_numeric(cell) and not cell.isdigit() for cell in columns[0]):
            raise InputError(
                "the first column has no name, but holds other numbers than an index does; "
                "name it, or delete it"
            )
        notes.append("the unnamed first column is an index, and is left out")
        del names[0], columns[0]


def _convert_decimal_commas(
    columns: list[Sequence[str]], numbers: Sequence[int], separator: str, notes: list[str]
) -> None:
    holding = [k for k, column in enumerate(columns) if "," in "".join(column)]
    commas = [cell for k in holding for cell in columns[k] if _DECIMAL_COMMA.fullmatch(cell)]
    pointed = (cell for column in columns for cell in column if "." in cell and is_number(cell))
    if not commas:
        if separator == ";" and _THOUSANDS.fullmatch(next(pointed, "")):
            notes += ["points in numbers are decimal marks"] * all(
                map(_THOUSANDS.fullmatch, pointed)
            )
        return
    if any(pointed) or (separator != ";" and all(map(_THOUSANDS.fullmatch, commas))):
        row = min(columns[k].index(commas[0]) for k in holding if commas[0] in columns[k])
        raise InputError(
            f"line {numbers[row]}: the comma in {quoted(commas[0])} may mark decimals or "
            "thousands; write all numbers with a decimal point and no grouping"
        )
    notes.append("commas in numbers are decimal marks")
    for k in holding:
        columns[k] = [c.replace(",", ".") if _DECIMAL_COMMA.fullmatch(c) else c for c in columns[k]]
