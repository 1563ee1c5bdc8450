"""Branching on the points of the cube, until the rows that still matter fit one block.

Each level of the stack holds a tableau of `cube_tableau.py`. Its rows are the points whose side is
open, and the constraints that its columns do not imply. Walkers count the small tableaux.
"""

import numpy as np

from threshcap.models.base.matrices import Integers
from threshcap.solver.counting.base.simd import (
    Cells,
    Vector,
    aligned_zeros,
    largest,
    load,
    read,
    store,
    store_selected,
    where,
)
from threshcap.solver.counting.neuron.cube_tableau import (
    COLUMNS,
    LABELS,
    LANES,
    NEGATIVE,
    POSITIVE,
    can_divide_by,
    pivot,
    restore_by_bland,
    signs,
)
from threshcap.solver.counting.neuron.cube_walkers import (
    FACETS,
    NO_CHAMBER,
    WALKERS,
    Walkers,
    assign,
    new_walkers,
    run,
)
from threshcap.solver.runtime.compiling import (
    inlined,
    kernel,
    leading_zeros,
    popcount,
    trailing_zeros,
)

__all__ = ["tally_chambers"]

_PIVOTS_BEFORE_BLAND = 40
_FIRST_DENOMINATOR = 2  # The first columns are the forms 2 * u_i.


def tally_chambers(
    forms: Integers, gaps: Integers, gap_steps: Integers, decisions: Integers, stop: Integers
) -> Integers:
    """Count the chambers that agree with some decisions, by the mask of the facets that they meet.

    Point p is the form `forms[p] . u`, and decision 2*p + s makes it positive if s is 1, or else
    negative. A chamber meets facet i if `gaps[i]` and the `gap_steps[p, i]` of its positive points
    add up to 0.
    """
    points, m = forms.shape
    assert m <= COLUMNS <= FACETS, "the cube does not fit the tableau"
    # Every level decides a new point, and a spare block lets `_pack` write whole vectors.
    levels, stride = points + 1, (points // LANES + 2) * LANES
    cells = aligned_zeros(levels * (LABELS + 1) * stride, np.int16)
    root = cells.reshape(levels, LABELS + 1, stride)[0]
    root[:m, :points], root[LABELS, :points] = forms.T, np.arange(1, points + 1)
    decided, is_positive = decisions // 2, decisions % 2 == 1
    root[LABELS, decided] = np.where(is_positive, POSITIVE, NEGATIVE)

    steps_by_label = np.zeros((points + 1, FACETS), dtype=np.int32)
    steps_by_label[1:, :m] = gap_steps
    gaps_by_level = np.ones((levels, FACETS), dtype=np.int32)  # Spare lanes never reach 0.
    gaps_by_level[0, :m] = gaps + gap_steps[decided[is_positive]].sum(axis=0)
    walkers = new_walkers(_PIVOTS_BEFORE_BLAND)
    _search(cells, stride, points, gaps_by_level.ravel(), steps_by_label.ravel(), walkers, stop)
    return walkers.tally[:NO_CHAMBER]


@kernel
def _search(
    cells: Cells,
    stride: int,
    points: int,
    gaps: Cells,
    gap_steps: Cells,
    walkers: Walkers,
    stop: Integers,
) -> None:
    """Split the tableau at level 0, depth first, and hand its small parts to the walkers."""
    height, levels = (LABELS + 1) * stride, len(gaps) // FACETS
    # For each level: its number of rows, its denominator, and the row just decided.
    stack = np.empty((levels, 3), dtype=np.int64)
    stack[0] = points, _FIRST_DENOMINATOR, -1
    level = 0
    while level >= 0 and not stop[0]:
        base = level * height
        size, denominator, row = stack[level, 0], stack[level, 1], stack[level, 2]
        denominator = _restore(cells, base, stride, size, denominator, row, walkers.patience)
        if not denominator:
            level -= 1
            continue
        own_gaps = load(gaps, level * FACETS)
        size, own_gaps = _pack(cells, base, stride, size, own_gaps, gap_steps)
        row = _branching_row(cells, base, stride, size) if size > LANES else -1
        if row < 0:
            walker = run(walkers, 0, WALKERS)
            assign(walkers, walker, cells, base, stride, denominator, own_gaps, gap_steps)
            level -= 1
            continue

        assert level + 1 < levels, "the stack of tableaux is full"
        for block in range(base, base + size, LANES):
            for j in range(LABELS + 1):
                store(cells, block + height + j * stride, load(cells, block + j * stride))
        label = base + LABELS * stride + row
        store(gaps, level * FACETS, own_gaps)
        store(gaps, (level + 1) * FACETS, own_gaps + load(gap_steps, read(cells, label) * FACETS))
        cells[label], cells[label + height] = NEGATIVE, POSITIVE
        stack[level] = stack[level + 1] = size, denominator, row
        level += 1
    for walker in range(WALKERS):
        run(walkers, walker, 1)


@inlined
def _restore(
    cells: Cells, base: int, stride: int, size: int, denominator: int, row: int, patience: int
) -> int:
    """Pivot, first on `row` unless it is -1, until the test point meets every constraint.

    Returns the new denominator, or 0 if the constraints contradict each other.
    """
    while True:
        if row >= 0 and patience > 0 and can_divide_by(denominator):
            denominator = _pivot_on_largest(cells, base, stride, size, denominator, row)
        elif row >= 0:
            denominator = restore_by_bland(cells, base, stride, size, denominator)
        row, patience = -1, patience - 1
        for first in range(0, size, LANES):
            found = signs(cells, base + first, stride)
            labels = load(cells, base + first + LABELS * stride)
            violated = (labels < 0) & ((labels == POSITIVE) ^ found.above)
            if violated & ~(found.rising & found.falling):
                return 0
            if violated:
                row = first + 63 - leading_zeros(violated)
        if row < 0:
            return denominator


@inlined
def _pivot_on_largest(
    cells: Cells, base: int, stride: int, size: int, denominator: int, row: int
) -> int:
    """Pivot on a constraint's largest entry of its own sign, and return the new denominator.

    On a tie the oldest column leaves. The newer ones imply more of the rows, which can then go.
    """
    sign = 1 if read(cells, base + row + LABELS * stride) == POSITIVE else -1
    best = 0
    for j in range(COLUMNS):
        best = max(best, sign * read(cells, base + row + j * stride) * LANES + COLUMNS - j)
    column, home = COLUMNS - best % LANES, base + row - row % LANES
    for block in range(base, base + size, LANES):
        if block != home:
            pivot(cells, block, block, stride, base + row, 0, column, sign, denominator)
    return pivot(cells, home, home, stride, base + row, 1 << row % LANES, column, sign, denominator)


@inlined
def _pack(
    cells: Cells, base: int, stride: int, size: int, gaps: Vector, gap_steps: Cells
) -> tuple[int, Vector]:
    """Drop the rows of one sign from a feasible tableau. Return its new size and gaps."""
    kept = 0
    for block in range(base, base + size, LANES):
        found = signs(cells, block, stride)
        forced_positive = (load(cells, block + LABELS * stride) > 0) & ~found.falling
        while forced_positive:
            label = read(cells, block + LABELS * stride + trailing_zeros(forced_positive))
            gaps = gaps + load(gap_steps, label * FACETS)
            forced_positive &= forced_positive - 1
        mixed = found.rising & found.falling
        for j in range(LABELS + 1):
            store_selected(cells, base + kept + j * stride, load(cells, block + j * stride), mixed)
        kept += popcount(mixed)
    for j in range(LABELS + 1):
        store(cells, base + kept + j * stride, 0)
    return kept, gaps


@inlined
def _branching_row(cells: Cells, base: int, stride: int, size: int) -> int:
    """Return the open row that seems to cut the node most evenly, or -1 if none is open."""
    row, best = -1, 0
    for first in range(0, size, LANES):
        labels = load(cells, base + first + LABELS * stride)
        balance = where(labels < 1, 0, signs(cells, base + first, stride).balance)
        if largest(balance) > best:
            best = largest(balance)
            row = first + trailing_zeros(balance == best)
    return row
