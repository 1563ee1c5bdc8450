"""Truth tables as text."""

__all__ = ["row_labels", "table_literal"]


def table_literal(table: int, inputs: int) -> str:
    """As `realize` reads it.

    >>> table_literal(8, 3), table_literal(1, 1)
    ('0x08', '0b01')
    """
    return f"0b{table:02b}" if inputs == 1 else f"0x{table:0{2**inputs // 4}x}"


def row_labels(table: int, rows: int) -> str:
    return f"{table:0{rows}b}"[::-1]
