"""The walk over the chambers that meet the cone w_1 >= ... >= w_m >= 0.

The variables are u_i = w_i - w_(i+1) >= 0. A *decision* 2*p + s puts point p on side s of the
plane: `constraints[decision] . u >= 1`. Each level of the walk holds one decision and a
fraction-free simplex tableau for all the decisions down to it.

Tableau entries are integers held in float64; `cube.py` checks the bound that keeps them exact.
Every level decides a new point, so buffers with one level for each point cannot overflow.
"""

import numpy as np

from threshcap.models.base.matrices import Floats, Integers
from threshcap.solver.counting.base.compiling import inlined, kernel, popcount, trailing_zeros
from threshcap.solver.counting.base.simd import LANES, combine, mix, signs

__all__ = ["walk"]

_OPEN, _POSITIVE = 0, 1
_PIVOTS_BEFORE_BLAND = 30
_FEASIBLE = -2

# A tableau has a row for each variable, and these. Its columns are the m tight constraints'
# slacks, zeros up to the last, and there the vertex.
_OBJECTIVE, _PIVOT_ROW, _ROWS = LANES - 1, LANES, LANES + 1
_VERTEX = LANES - 1


@kernel
def walk(
    constraints: Floats,
    implied: Integers,
    chow_masks: Integers,
    chow_base: Integers,
    start: Integers,
    split_at: int,
    frontier: Integers,
    tally: Integers,
    stop: Integers,
) -> int:
    """Count the chambers that agree with the decisions in `start`, in `tally[walls]`.

    `implied[decision]` is two bitsets: the points that it leaves open, and those that it makes
    positive. A node with at most `split_at` open points is not entered; its decisions become a
    row of `frontier` while there is room. Returns the number of such nodes.
    """
    m, levels, words = len(chow_base), len(constraints) // 2 + 2, implied.shape[2]
    tableaux = np.zeros((levels * _ROWS, LANES))
    denominators = np.ones(levels)
    tight = np.zeros((levels, LANES), dtype=np.int64)
    holder = np.zeros(levels, dtype=np.int64)  # A level that needs no pivot borrows a tableau.
    # The decisions' constraints again, a lane for each level, to test many at once.
    by_level = np.zeros(((levels // LANES + 1) * LANES, LANES))
    scratch = np.zeros((2, LANES))
    known = np.zeros((levels, 2, words), dtype=np.int64)
    path = np.zeros(levels, dtype=np.int64)
    has_sibling = np.zeros(levels, dtype=np.bool_)
    for i in range(m):
        tableaux[i, i], tableaux[_OBJECTIVE, i], tight[0, i] = 1, i + 1, i
    for point in range(levels - 2):
        known[0, _OPEN, point >> 6] |= 1 << (point & 63)

    level = found = 0
    queued = start[0] if len(start) else -1
    while not stop[0]:
        decision, is_certain = queued, True
        if queued < 0:
            point = _first_open(known, level)
            if split_at >= 0 and _count_open(known, level) <= split_at:
                if found < len(frontier):
                    for k in range(level):
                        frontier[found, k] = path[k]
                found += 1
            elif point < 0:
                tally[_walls(known, level, chow_masks, chow_base)] += 1
            else:
                # The vertex shows that its own side is feasible, so try the other side.
                _express(constraints, 2 * point + 1, tableaux, holder[level], m)
                height = tableaux[holder[level] * _ROWS + _PIVOT_ROW, _VERTEX]
                decision, is_certain = 2 * point + (height < 0), False
        if decision < 0:
            level -= 1
            while level >= 0 and not has_sibling[level]:
                level -= 1
            if level < 0:
                break
            decision = path[level] ^ 1
        path[level], has_sibling[level] = decision, not is_certain
        _decide(known, level, level + 1, implied, decision)
        blame = _FEASIBLE
        if not is_certain or level < len(start) or _first_open(known, level + 1) >= 0:
            for i in range(m):
                by_level[level // LANES * LANES + i, level % LANES] = constraints[decision, i]
            blame = _reoptimise(
                constraints,
                path,
                by_level,
                tableaux,
                denominators,
                tight,
                holder,
                scratch,
                level,
                m,
            )
        if blame == _FEASIBLE:
            level += 1
        elif is_certain:
            return -1
        else:
            # The other side is forced from the last decision in the conflict onwards.
            for above in range(blame + 1, level + 1):
                _decide(known, above, above, implied, decision ^ 1)
        queued = start[level] if level < len(start) else -1
    return found


@inlined
def _first_open(known: Integers, level: int) -> int:
    for word in range(known.shape[2]):
        if known[level, _OPEN, word]:
            return 64 * word + trailing_zeros(known[level, _OPEN, word])
    return -1


@inlined
def _count_open(known: Integers, level: int) -> int:
    total = 0
    for word in range(known.shape[2]):
        total += popcount(known[level, _OPEN, word])
    return total


@inlined
def _decide(known: Integers, source: int, target: int, implied: Integers, decision: int) -> None:
    for word in range(known.shape[2]):
        known[target, _OPEN, word] = known[source, _OPEN, word] & implied[decision, _OPEN, word]
        gained = implied[decision, _POSITIVE, word]
        known[target, _POSITIVE, word] = known[source, _POSITIVE, word] | gained


@inlined
def _walls(known: Integers, level: int, chow_masks: Integers, chow_base: Integers) -> int:
    """Bit i is set if the chamber meets u_i = 0, which is when two Chow parameters are equal."""
    positives = walls = following = 0
    for word in range(known.shape[2]):
        positives += popcount(known[level, _POSITIVE, word])
    for i in range(len(chow_base) - 1, -1, -1):
        chow = chow_base[i] - 2 * positives
        for word in range(known.shape[2]):
            chow += 4 * popcount(known[level, _POSITIVE, word] & chow_masks[i, word])
        walls |= (chow == following) << i
        following = chow
    return walls


@inlined
def _express(constraints: Floats, decision: int, tableaux: Floats, slot: int, m: int) -> None:
    """Write a decision's left side in terms of the tight slacks, into the pivot row."""
    mix(tableaux, slot * _ROWS + _PIVOT_ROW, constraints, decision, tableaux, slot * _ROWS, m)


@inlined
def _reoptimise(
    constraints: Floats,
    path: Integers,
    by_level: Floats,
    tableaux: Floats,
    denominators: Floats,
    tight: Integers,
    holder: Integers,
    scratch: Floats,
    level: int,
    m: int,
) -> int:
    """Add `path[level]` by the dual simplex method, for the next level.

    Returns _FEASIBLE, or the last earlier level whose decision is in the conflict, or -1.
    Constraint i < m is u_i >= 0, and constraint m + k is `path[k]`.
    """
    slot, violated, pivots = holder[level], m + level, 0
    while violated >= 0:
        row = slot * _ROWS + _PIVOT_ROW
        if violated < m:
            combine(tableaux, row, slot * _ROWS + violated, 1.0, row, 0.0, 1.0)
        else:
            _express(constraints, path[violated - m], tableaux, slot, m)
            tableaux[row, _VERTEX] -= denominators[slot]
        if tableaux[row, _VERTEX] >= 0:
            break
        column = _ratio_test(tableaux, slot, tight)
        if column < 0:
            blame = violated if violated < m + level else 0
            for j in range(m):
                if tableaux[row, j] != 0 and tight[slot, j] < m + level:
                    blame = max(blame, tight[slot, j])
            return max(blame - m, -1)
        _pivot(tableaux, denominators, slot, level + 1, column, m)
        for j in range(LANES):
            tight[level + 1, j] = tight[slot, j]
        slot, pivots = level + 1, pivots + 1
        tight[slot, column] = violated
        use_bland = pivots > _PIVOTS_BEFORE_BLAND
        violated = _most_violated(
            by_level, tableaux, denominators[slot], scratch, slot, m, use_bland
        )
    holder[level + 1] = slot
    return _FEASIBLE


@inlined
def _ratio_test(tableaux: Floats, slot: int, tight: Integers) -> int:
    """The column that keeps the reduced costs nonnegative; on a tie, the earliest constraint's."""
    row, costs, best = slot * _ROWS + _PIVOT_ROW, slot * _ROWS + _OBJECTIVE, -1
    rising = signs(tableaux, row, 0.0, 1.0)
    while rising:
        j, rising = trailing_zeros(rising), rising & rising - 1
        if best < 0:
            best = j
            continue
        own, other = (
            tableaux[costs, j] * tableaux[row, best],
            tableaux[costs, best] * tableaux[row, j],
        )
        is_better = (own < other) | (own == other) & (tight[slot, j] < tight[slot, best])
        best = j if is_better else best
    return best


@inlined
def _pivot(
    tableaux: Floats, denominators: Floats, source: int, target: int, column: int, m: int
) -> None:
    """Bareiss's step: every quotient is an integer, so rounding a near product gives it exactly."""
    row, denominator = source * _ROWS + _PIVOT_ROW, denominators[source]
    pivot, reciprocal = tableaux[row, column], 1 / denominator
    tableaux[row, column] -= denominator  # This leaves the pivot column as it is.
    for k in range(m + 1):
        i = k if k < m else _OBJECTIVE
        factor = tableaux[source * _ROWS + i, column]
        combine(tableaux, target * _ROWS + i, source * _ROWS + i, pivot, row, -factor, reciprocal)
    denominators[target] = pivot


@inlined
def _most_violated(
    by_level: Floats,
    tableaux: Floats,
    scale: float,
    scratch: Floats,
    level: int,
    m: int,
    first: bool,
) -> int:
    """Or the `first` that is violated: that is Bland's rule, which cannot cycle. -1 if none is."""
    worst, least = -1, 0.0
    for i in range(m):
        scratch[0, i] = slack = tableaux[level * _ROWS + i, _VERTEX]
        if slack < least and not (first and worst >= 0):
            worst, least = i, slack
    for block in range(0, level, LANES):
        mix(scratch, 1, scratch, 0, by_level, block, m)
        short = signs(scratch, 1, scale, -1.0) & (1 << min(LANES, level - block)) - 1
        while short and not (first and worst >= 0):
            k, short = trailing_zeros(short), short & short - 1
            if scratch[1, k] - scale < least:
                worst, least = m + block + k, scratch[1, k] - scale
    return worst
