"""Short forms: of long architectures, truth tables and long answers."""

from collections.abc import Iterable, Sequence
from itertools import groupby

__all__ = ["abridged", "row_labels", "shape_text", "table_literal"]

_LONGEST_RUN = 8
_MOST_PARTS = 24

_REST = "--json gives the whole answer"
_MAX_LINE_LENGTH = 1200
_MAX_LENGTH = 10_000
_KEPT_AT_EACH_END = 90


def shape_text(widths: Sequence[int]) -> str:
    """Write widths, with a long run of equal ones, or a very long list, cut short.

    >>> shape_text((784, *[1] * 50, 10))
    '784-(50 layers of 1)-10'
    """
    runs = ((width, len(list(run))) for width, run in groupby(widths))
    parts: list[str] = []
    for width, length in runs:
        is_long = length > _LONGEST_RUN
        parts += [f"({length:,} layers of {width})"] if is_long else [str(width)] * length
    if len(parts) > _MOST_PARTS:
        return f"{'-'.join(parts[:4])}-...-{'-'.join(parts[-2:])} ({len(widths):,} layers)"
    return "-".join(parts)


def table_literal(table: int, inputs: int) -> str:
    """Write a truth table as a literal that `realize` reads.

    >>> table_literal(8, 3), table_literal(1, 1)
    ('0x08', '0b01')
    """
    return f"0b{table:02b}" if inputs == 1 else f"0x{table:0{2**inputs // 4}x}"


def row_labels(table: int, rows: int) -> str:
    return f"{table:0{rows}b}"[::-1]


def abridged(lines: Iterable[str], max_lines: int = 80) -> list[str]:
    """Shorten long lines in the middle, leave out the last of many, and say so.

    >>> abridged(["short", "9" * 5000])[2]
    '(shortened; --json gives the whole answer)'
    """
    shown: list[str] = []
    length, is_shortened, rest = 0, False, iter(lines)
    for line in rest:
        if len(shown) == max_lines or length > _MAX_LENGTH:
            return [*shown, f"({1 + sum(1 for _ in rest):,} more lines; {_REST})"]
        if len(line) > _MAX_LINE_LENGTH:
            gap = f" [{len(line) - 2 * _KEPT_AT_EACH_END:,} characters] "
            line, is_shortened = line[:_KEPT_AT_EACH_END] + gap + line[-_KEPT_AT_EACH_END:], True
        shown.append(line)
        length += len(line)
    return [*shown, f"(shortened; {_REST})"] if is_shortened else shown
