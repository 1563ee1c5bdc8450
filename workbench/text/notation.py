"""Long architectures and truth tables as text."""

from collections.abc import Sequence
from itertools import groupby

__all__ = ["row_labels", "shape_text", "table_literal"]

_LONGEST_RUN = 8
_MOST_PARTS = 24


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
