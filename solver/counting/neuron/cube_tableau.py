"""Fraction-free simplex tableaux (Bareiss, Edmonds) in int16, stored by columns.

The columns are linear forms that must be positive. A row gives another form in terms of them,
over a common positive denominator. The *test point* is where all columns are 1. Entry (row, j)
is `cells[base + row + j * stride]`, so that a vector holds one column of a *block* of 32 rows.
docs/spec/cube.md proves that all entries fit, and that the divisions are exact.
"""

from typing import NamedTuple

import numpy as np

from threshcap.solver.counting.base.simd import (
    Cells,
    Vector,
    larger,
    load,
    read,
    smaller,
    store,
    where,
)
from threshcap.solver.runtime.compiling import inlined, kernel

__all__ = [
    "COLUMNS",
    "ENTRY_LIMIT",
    "LABELS",
    "LANES",
    "NEGATIVE",
    "POSITIVE",
    "Signs",
    "can_divide_by",
    "pivot",
    "restore_by_bland",
    "signs",
]

LANES = 32
COLUMNS = 11  # A smaller cube leaves some of them zero.

# One more column labels the rows: the side that a constraint must take, 0 for a row of zeros that
# fills a block, or the number of a point whose side is open, counted from 1.
LABELS = COLUMNS
POSITIVE, NEGATIVE = -1, -2

_SPARE_BITS = 6
ENTRY_LIMIT = 2 ** (15 - _SPARE_BITS)  # Every entry is smaller than this in size.


def _reciprocal(denominator: int) -> int:
    """Return 2**_SPARE_BITS / denominator modulo 2**16, or 0 if there is no such number."""
    twos = (denominator & -denominator).bit_length() - 1
    if not 0 <= twos <= _SPARE_BITS:
        return 0
    return (pow(denominator >> twos, -1, 2**16) << _SPARE_BITS - twos) % 2**16


_RECIPROCALS = np.array([_reciprocal(d) for d in range(ENTRY_LIMIT)], dtype=np.int32)


class Signs(NamedTuple):
    """Masks of the rows of a block, and for each row the column that best turns its sign."""

    rising: int  # has a positive entry
    falling: int  # has a negative entry
    above: int  # is positive at the test point
    mixed_if_mirrored: int  # would have entries of both signs if the last column were negated
    best_columns: Vector
    balance: Vector  # the largest positive or the largest negative entry, whichever is smaller


@inlined
def signs(cells: Cells, block: int, stride: int) -> Signs:
    """Read the signs of a block. A row that is 0 at the test point takes its last nonzero entry's.

    That amounts to moving the test point a little, so that it lies on no plane.
    """
    total = last_nonzero = load(cells, block)
    highest = lowest = total << _SPARE_BITS
    for j in range(1, COLUMNS - 1):
        entries = load(cells, block + j * stride)
        total = total + entries
        last_nonzero = where(entries == 0, last_nonzero, entries)
        tagged = entries << _SPARE_BITS | j  # So an extreme entry brings its column along.
        highest, lowest = larger(highest, tagged), smaller(lowest, tagged)
    last = load(cells, block + (COLUMNS - 1) * stride)
    rising, falling = highest > COLUMNS, lowest < 0
    total = total + last
    last_nonzero = where(last == 0, last_nonzero, last)
    above = where(total == 0, last_nonzero, total) > 0
    tagged = last << _SPARE_BITS | COLUMNS - 1
    highest, lowest = larger(highest, tagged), smaller(lowest, tagged)
    best = where(above, lowest, highest) & 2**_SPARE_BITS - 1
    balance = smaller(highest >> _SPARE_BITS, (lowest >> _SPARE_BITS) * -1)
    up, down = last > 0, last < 0
    return Signs(
        rising | up, falling | down, above, (rising | down) & (falling | up), best, balance
    )


@inlined
def can_divide_by(denominator: int) -> bool:
    """Tell whether `pivot` is exact for this denominator. Multiples of 128 need wider integers."""
    return read(_RECIPROCALS, denominator) != 0


@inlined
def pivot(
    cells: Cells,
    source: int,
    target: int,
    stride: int,
    row: int,
    lane: int,
    column: int,
    sign: int,
    denominator: int,
) -> int:
    """Pivot the block at `source` into `target`, and return the new denominator.

    The pivot row starts at `cells[row]`, and its entry in `column` has the given `sign`. `lane` is
    its mask in this block, or 0. The row times `sign` becomes the last column, and the column that
    leaves, times `sign`, takes the row's place. In place, the row's own block must go last.
    """
    reciprocal = read(_RECIPROCALS, denominator)
    new_denominator = sign * read(cells, row + column * stride)
    leaving = load(cells, source + column * stride)
    factors = leaving * (sign * reciprocal)
    factors = where(lane, factors + 2**_SPARE_BITS, factors)  # That is denominator * reciprocal.
    moving_down = -1 << column  # The columns after the one that leaves, by their new places.
    for j in range(COLUMNS - 1):
        offset = j * stride + (moving_down >> j & 1) * stride
        kept = load(cells, source + offset) * (new_denominator * reciprocal)
        entries = kept - factors * read(cells, row + offset)
        store(cells, target + j * stride, entries >> _SPARE_BITS)
    store(cells, target + (COLUMNS - 1) * stride, where(lane, sign * denominator, leaving))
    return new_denominator


@kernel
def restore_by_bland(cells: Cells, base: int, stride: int, rows: int, denominator: int) -> int:
    """Pivot until the test point meets all constraints, or one has no entry of its own sign.

    Returns the new denominator. This is slow but always works: it divides in 64 bits, and follows
    Bland's rule for the system in which every constraint is at least 1, so it cannot cycle.
    """
    tableau = cells[base : base + (LABELS + 1) * stride].reshape(LABELS + 1, stride)
    row_ranks, column_ranks = np.arange(rows), np.arange(rows, rows + COLUMNS)
    while True:
        row = column = -1
        for i in range(rows):
            sign = 1 if tableau[LABELS, i] == POSITIVE else -1
            is_short = tableau[LABELS, i] < 0 and sign * tableau[:COLUMNS, i].sum() < denominator
            if is_short and (row < 0 or row_ranks[i] < row_ranks[row]):
                row = i
        if row < 0:
            return denominator
        sign = 1 if tableau[LABELS, row] == POSITIVE else -1
        for j in range(COLUMNS):
            if sign * tableau[j, row] > 0 and (
                column < 0 or column_ranks[j] < column_ranks[column]
            ):
                column = j
        if column < 0:
            return denominator
        new_denominator = sign * tableau[column, row]
        for j in range(COLUMNS):
            if j == column:
                continue
            slope = sign * tableau[j, row]
            for i in range(rows):
                entry = (
                    new_denominator * tableau[j, i] - slope * tableau[column, i]
                ) // denominator
                assert abs(entry) < ENTRY_LIMIT, "an entry of the tableau passed its proven bound"
                tableau[j, i] = entry
            tableau[j, row] = -sign * slope
        tableau[column, row], denominator = sign * denominator, new_denominator
        row_ranks[row], column_ranks[column] = column_ranks[column], row_ranks[row]
