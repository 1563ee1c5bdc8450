"""Header detection: telling a text table's data from the lines above it.

From the top, a table may have titles, a header that names the columns, a line of units, and then
its rows. scikit-learn's files have one line of sizes and class names instead. The tests here look
at a sample of the lines. A table that they cannot settle is refused, with the option that does.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import filterfalse

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.formats.table import Table, is_missing, unquoted
from threshcap.models.formats.tables.cells import (
    Grid,
    GridLine,
    is_comment,
    is_numeric,
    matrix_rows,
    split_cells,
    starts_like_number,
)
from threshcap.models.formats.tables.columns import LABEL_NAMES
from threshcap.models.formats.tables.labels import TRUTH_WORDS
from threshcap.models.formats.tables.text_columns import has_decimal_comma

__all__ = ["read_table", "table_of"]

_SAMPLE = 50
_INDEX_NAME = re.compile(r"|#|Unnamed: 0(\.[0-9]+)*")
_SIZE_ADVICE = "pass --header to leave it out, or --no-header if it is data"
_HEADER_ADVICE = "pass --header if it names the columns, or --no-header if it is data"


def read_table(
    texts: list[str], header: bool | None, deadline: Deadline, may_state_size: bool = False
) -> Table:
    """Read lines of text as a table. If `header` is None, the text decides whether it has one.

    `may_state_size` is for 4ti2's matrices, whose first line gives the numbers of rows and columns.
    """
    notes: list[str] = []
    first = next((text.lstrip() for text in texts if text.strip() and not is_comment(text)), "")
    in_brackets = filterfalse(is_comment, texts) if first.startswith(("[", "{", "(")) else ()
    if rows := matrix_rows("\n".join(in_brackets)):
        return table_of(Grid.of(rows, notes, deadline), ",", bool(header), notes)
    grid, separator = split_cells(texts, notes, deadline)
    if may_state_size and header is None and _states_size(grid):
        notes.append(f"line {grid.numbers[0]} holds the size of the matrix, not data")
        grid, header = grid.without_first(), False
    return table_of(grid, separator, header, notes)


def table_of(grid: Grid, separator: str, header: bool | None, notes: list[str]) -> Table:
    """Find the header and the rows among lines of cells."""
    names = None
    if class_names := _class_names(grid):
        notes.append(f"line {grid.numbers[0]} holds sizes and class names, not data")
        grid = grid.without_first()
    else:
        if titles := _count_titles(grid, separator, header):
            _check_titles(grid, titles)
            notes.append(f"skipped {plural(titles, 'line')} of text above the table")
            grid = grid.without_first(titles)
        if header or (header is None and _starts_with_header(grid)):
            names, grid = grid.line(0).cells, grid.without_first()
            if _starts_with_units(grid.lines(0, _SAMPLE)):
                notes.append(f"line {grid.numbers[0]} holds units, not data")
                grid = grid.without_first()
    if not len(grid):
        raise InputError("holds a header but no rows")
    if names is None and header is None and _states_size(grid):
        advice = _SIZE_ADVICE if len(grid.line(-1).cells) == 2 else "delete it"
        raise InputError(f"line {grid.numbers[0]} may be the size of the table below it; {advice}")
    columns, numbers = grid.columns(), grid.numbers.tolist()
    if names is not None:
        _drop_index_columns(names, columns, notes)
        if len(names) != len(columns):
            have, width = plural(len(names), "name"), plural(len(columns), "cell")
            raise InputError(f"the header has {have}, but line {numbers[0]} has {width}")
    table = Table(list(columns), numbers, names, class_names, notes, separator=separator)
    table.ends_with_classes, table.deadline = bool(class_names), grid.deadline
    return table


def _is_name(cell: str) -> bool:
    """Whether a cell is a word. One that begins like a number is more likely a mistyped number."""
    return not (is_missing(cell) or starts_like_number(cell) or is_numeric(cell))


def _counts_from(start: int, cells: Sequence[str]) -> bool:
    return all(cell == str(number) for number, cell in enumerate(cells, start))


def _below(lines: list[GridLine], column: int) -> list[str]:
    """The first few cells of a column, under the first line."""
    return [cells[column] if column < len(cells) else "" for _, cells in lines[1:_SAMPLE]]


def _class_names(grid: Grid) -> list[str]:
    """The class names in a first line like scikit-learn's "150,4,setosa,...", if it is one."""
    first = grid.line(0).cells
    sizes, names = first[:2], list(filter(None, first[2:]))
    if sizes != [str(len(grid) - 1), str(len(grid.line(-1).cells) - 1)]:
        return []
    has_numbered_classes = all(map(str.isdigit, grid.without_first().last_cells()))
    return names if has_numbered_classes and all(map(_is_name, names)) else []


def _states_size(grid: Grid) -> bool:
    """Whether the first line holds just the numbers of the rows and the columns below it."""
    size = [str(len(grid) - 1), str(len(grid.line(-1).cells))]
    return len(grid) > 2 and grid.line(0).cells in (size, size[::-1])


def _check_titles(grid: Grid, titles: int) -> None:
    """Refuse to skip a line that is as wide as the table, and shares cells with its columns."""
    for index in range(titles):
        number, cells = grid.line(index)
        rest = grid.only(np.r_[index, titles + 1 : len(grid)])
        if len(cells) > 1 and all(cells) and 2 * sum(rest.recurrences()) >= len(cells):
            raise InputError(f"line {number} may be a title or a row; delete it, or complete it")


def _count_titles(grid: Grid, separator: str, header: bool | None) -> int:
    """The number of lines of text above the header, or above the data if there is no header."""
    width = _usual_width(grid.lines(len(grid) - _SAMPLE, len(grid)))
    top = grid.lines(0, _SAMPLE)
    first_row = next((k for k in range(len(top)) if _is_data(top[k:], width)), 0)
    if first_row == 0:
        return 0
    lacks_header = _is_title(top[first_row - 1 :], width, separator)
    if header is False and not lacks_header:
        return 0  # The user says that the line which looks like a header is data.
    if first_row > 1 and _has_subheader(grid.lines(first_row - 2, first_row + _SAMPLE), width):
        return first_row - 2
    return first_row if lacks_header else first_row - 1


def _usual_width(lines: list[GridLine]) -> int:
    """The commonest number of cells among the lines that begin with a number."""
    rows = [cells for _, cells in lines if is_numeric(cells[0])] or [lines[-1].cells]
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def _is_data(lines: list[GridLine], width: int) -> bool:
    """Whether the first line is a row of data, rather than a title or a header.

    A faulty row counts as data, so that it is reported and not skipped.
    """
    cells = lines[0].cells
    filled = list(filter(None, cells))
    has_numbers = any(map(is_numeric, filled))
    if is_numeric(filled[0]) or all(map(is_missing, filled)):
        return True
    if len(filled) < width and _has_other_separators(lines, width):
        return True
    if len(cells) == width and 2 * sum(_recurs(lines, k) for k in range(width)) > width:
        return True  # A row of categories.
    if not _is_name(filled[0]):  # A mistyped number, as in "1.5x,2,yes", or "2024 survey".
        return len(cells) == width and has_numbers
    begins_with_label = _recurs(lines, 0) and (has_numbers or len(filled) == 1)
    if begins_with_label:
        return True
    return len(filled) == width and has_numbers and not _is_prose(lines, filled[0])


def _has_other_separators(lines: list[GridLine], width: int) -> bool:
    """Whether the first line is a row with the wrong separators, such as "1;1;0" above commas."""
    pieces = re.findall(r"[^;|,\s]+", " ".join(lines[0].cells))
    words = [piece for piece in map(unquoted, pieces) if not is_numeric(piece)]
    if len(words) != 1 or len(pieces) < 2:
        return not words
    is_label = any(words[0] in cells for _, cells in lines[1:])
    return is_label or len(pieces) == width > 2


def _is_prose(lines: list[GridLine], first_word: str) -> bool:
    """Whether a first line of words and numbers is a remark, such as "Survey, spring, 2024".

    It is if it begins like "Rows:", or if a header follows it and the last row is unlike it.
    """
    header_follows = len(lines) > 1 and not any(map(is_numeric, lines[1].cells))
    first, last = ([is_numeric(cell) for cell in line.cells] for line in (lines[0], lines[-1]))
    return first_word.endswith(":") or (header_follows and first != last)


def _is_title(lines: list[GridLine], width: int, separator: str) -> bool:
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


def _has_subheader(lines: list[GridLine], width: int) -> bool:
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


def _starts_with_units(lines: list[GridLine]) -> bool:
    """Whether the first line holds units, which do not come again as values further down."""
    if len(lines) < 2 or not _holds_units(lines[0].cells):
        return False
    return not any(_recurs(lines, k) for k, cell in enumerate(lines[0].cells) if cell != "-")


def _holds_units(cells: list[str]) -> bool:
    """Whether these cells are units in brackets, as in "(kg),[cm],-"."""
    units = [cell for cell in cells if cell not in ("", "-")]
    return bool(units) and all(re.fullmatch(r"\(\D.*\)|\[\D.*\]", cell) for cell in units)


def _recurs(lines: list[GridLine], column: int) -> bool:
    """Whether the first line's cell in this column comes again in a row below it.

    A class or a category does, and a column's name does not, unless the whole header is repeated.
    """
    first, cell = lines[0].cells, lines[0].cells[column : column + 1]
    again = (cells for _, cells in lines[1:_SAMPLE] if cells[column : column + 1] == cell)
    return any(cell) and any(
        any(map(is_numeric, cells)) or (cells != first and len(cells) == len(first) and all(cells))
        for cells in again
    )


def _starts_with_header(grid: Grid) -> bool:
    """Whether the first line names the columns: it has no numbers, or only those of pandas."""
    lines = grid.lines(0, _SAMPLE)
    number, first = lines[0]
    if not any(map(is_numeric, first)):
        ends_in_class = first[-1].lower() != "y" and _recurs(lines, len(first) - 1)
        has_names = any(_names_numbers(lines, k) for k in range(len(first)))
        if len(lines) == 1 or (has_names and not ends_in_class):
            return True
        recurs = grid.recurrences()
        answers = {cell.lower() for cell in (first[-1], *_below(lines, len(first) - 1))}
        recurs[-1] |= answers <= TRUTH_WORDS and len({len(word) > 1 for word in answers}) == 1
        verdicts = {again for again, c in zip(recurs, first, strict=True) if again or _is_name(c)}
        if len(verdicts) > 1:
            raise InputError(f"line {number} has words that come again below it; {_HEADER_ADVICE}")
        if verdicts == {False} and any(map(_is_name, first[:-1] or first)):
            return True
    if len(lines) == 1:
        return False
    if first[0] == "" and _has_pandas_numbers(first[1:]) and _is_index(_below(lines, 0)):
        return True
    _check_first_row(grid)
    return False


def _names_numbers(lines: list[GridLine], column: int) -> bool:
    """Whether a word stands above a column of numbers, and not as a category such as "more"."""
    cell, below = lines[0].cells[column], _below(lines, column)
    is_numbers = 2 * sum(map(is_numeric, below)) > len(below)
    return is_numbers and _is_name(cell) and not _recurs(lines, column)


def _check_first_row(grid: Grid) -> None:
    """Refuse a first row that is as likely a header."""
    lines = grid.lines(0, _SAMPLE)
    number, first = lines[0]
    for column, cell in enumerate(first):
        is_word = _is_name(cell) and cell != "-" and all(map(is_numeric, _below(lines, column)))
        if is_word and not grid.recurrences()[column]:
            raise InputError(
                f"line {number} mixes numbers with the text {quoted(cell)}; {_HEADER_ADVICE}"
            )
    # A row of 0, 1, 2 is at home among small whole numbers, and 0, 1 among any.
    has_points = all("." in "".join(cells) for _, cells in lines[1:])
    cells = {cell for _, row in lines[1:] for cell in row}
    is_alien = (
        has_points and len(lines) > 5 if len(first) == 2 else has_points or not cells >= set(first)
    )
    if _has_pandas_numbers(first) and is_alien:
        raise InputError(f"line {number} counts 0, 1, ... as pandas does; {_HEADER_ADVICE}")
    if _has_lone_label(grid):
        raise InputError(
            f"line {number} ends in a word that is no class below it; {_HEADER_ADVICE}"
        )


def _has_lone_label(grid: Grid) -> bool:
    """Whether the first line ends in a word that is none of the classes below it."""
    label = grid.line(0).cells[-1].casefold()
    if not _is_name(label) or label == "-":
        return False
    classes = set(map(str.casefold, set(grid.without_first().last_cells())))
    return 1 < len(classes) <= len(grid) // 2 and label not in classes


def _has_pandas_numbers(cells: list[str]) -> bool:
    """Whether these are pandas's default names 0, 1, 2, ..., perhaps followed by "label"."""
    is_named = len(cells) > 2 and cells[-1].lower() in LABEL_NAMES
    return len(cells) > 1 and _counts_from(0, cells[:-1] if is_named else cells)


def _is_index(cells: list[str]) -> bool:
    """Whether these cells could label rows: three or more whole numbers, all different."""
    return all(map(str.isdigit, cells)) and len(set(cells)) == len(cells) > 2


def _drop_index_columns(names: list[str], columns: list[Sequence[str]], notes: list[str]) -> None:
    """Remove the unnamed first columns, in which pandas and R write the labels of the rows."""
    lacks_a_name = len(names) == len(columns) - 1 and len(columns[0]) > 2
    if lacks_a_name and (_counts_from(0, columns[0]) or _counts_from(1, columns[0])):
        names.insert(0, "")
    while len(names) == len(columns) > 1 and _INDEX_NAME.fullmatch(names[0]):
        if any(is_numeric(cell) and not cell.isdigit() for cell in columns[0]):
            raise InputError(
                "the first column has no name, but holds other numbers than an index does; "
                "name it, or delete it"
            )
        notes.append("the unnamed first column is an index, and is left out")
        del names[0], columns[0]
