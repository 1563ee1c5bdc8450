"""The walk over the chambers that meet the cone w_1 >= ... >= w_m >= 0.

The variables are u_i = w_i - w_(i+1) >= 0. A *decision* 2*p + s puts point p on side s of the
plane: `constraints[decision] . u >= 1`. Each level of the walk holds one decision and a
fraction-free simplex tableau for all the decisions down to it.

Tableau entries are integers held in float64; `cube.py` checks the bound that keeps them exact.
Every level decides a new point, so buffers with one level for each point cannot overflow.
"""

import numpy as np

from threshcap.models.matrices import Floats, Integers
from threshcap.solver.counting.compiling import inlined, kernel, popcount, trailing_zeros

__all__ = ["walk"]

_OPEN, _POSITIVE = 0, 1
_PIVOTS_BEFORE_BLAND = 30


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
    m, levels, words = constraints.shape[1], len(constraints) // 2 + 2, implied.shape[2]
    # Rows: the variables, the objective, and the pivot row. The last column is the vertex.
    tableaux = np.zeros((levels, m + 2, m + 1))
    denominators = np.ones(levels)
    tight = np.zeros((levels, m), dtype=np.int64)
    known = np.zeros((levels, 2, words), dtype=np.int64)
    path = np.zeros(levels, dtype=np.int64)
    has_sibling = np.zeros(levels, dtype=np.bool_)
    for i in range(m):
        tableaux[0, i, i], tableaux[0, m, i], tight[0, i] = 1, i + 1, i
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
                height = _height(constraints, 2 * point + 1, tableaux, level)
                decision, is_certain = 2 * point + (height < 0), False
        if decision < 0:
            level -= 1
            while level >= 0 and not has_sibling[level]:
                level -= 1
            if level < 0:
                break
            decision = path[level] ^ 1
        path[level], has_sibling[level] = decision, not is_certain
        if _reoptimise(constraints, path, tableaux, denominators, tight, level):
            _decide(known, level, level + 1, implied, decision)
            level += 1
        elif is_certain:
            return -1
        else:
            _decide(known, level, level, implied, decision ^ 1)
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
def _height(constraints: Floats, decision: int, tableaux: Floats, level: int) -> float:
    """The constraint's left side at the vertex, times the denominator."""
    m, height = constraints.shape[1], 0.0
    for i in range(m):
        height += constraints[decision, i] * tableaux[level, i, m]
    return height


@inlined
def _reoptimise(
    constraints: Floats,
    path: Integers,
    tableaux: Floats,
    denominators: Floats,
    tight: Integers,
    level: int,
) -> bool:
    """Add `path[level]` by the dual simplex method, into the next level. False if infeasible.

    Constraint i < m is u_i >= 0, and constraint m + k is `path[k]`.
    """
    m, source, child = constraints.shape[1], level, level + 1
    for i in range(m):
        tight[child, i] = tight[level, i]
    denominators[child] = denominators[level]
    if _height(constraints, path[level], tableaux, level) >= denominators[level]:
        for i in range(m + 1):
            for j in range(m + 1):
                tableaux[child, i, j] = tableaux[level, i, j]
        return True
    violated, pivots = m + level, 0
    while violated >= 0:
        _express(constraints, path, violated, tableaux, source, denominators[child])
        column = _ratio_test(tableaux, source, tight, child)
        if column < 0:
            return False
        denominators[child] = _pivot(tableaux, source, child, column, denominators[child])
        tight[child, column] = violated
        source, pivots = child, pivots + 1
        use_bland = pivots > _PIVOTS_BEFORE_BLAND
        violated = _most_violated(
            constraints, path, tableaux, child, denominators[child], use_bland
        )
    return True


@inlined
def _express(
    constraints: Floats, path: Integers, index: int, tableaux: Floats, level: int, scale: float
) -> None:
    """Write a constraint's slack in terms of the tight ones, into the tableau's last row."""
    m = constraints.shape[1]
    if index < m:
        for j in range(m + 1):
            tableaux[level, m + 1, j] = tableaux[level, index, j]
        return
    decision = path[index - m]
    for j in range(m + 1):
        entry = 0.0
        for i in range(m):
            entry += constraints[decision, i] * tableaux[level, i, j]
        tableaux[level, m + 1, j] = entry
    tableaux[level, m + 1, m] -= scale


@inlined
def _ratio_test(tableaux: Floats, level: int, tight: Integers, child: int) -> int:
    """The column that keeps the reduced costs nonnegative; on a tie, the earliest constraint's."""
    m, best = tight.shape[1], -1
    for j in range(m):
        if tableaux[level, m + 1, j] > 0:
            if best < 0:
                best = j
                continue
            own = tableaux[level, m, j] * tableaux[level, m + 1, best]
            other = tableaux[level, m, best] * tableaux[level, m + 1, j]
            if own < other or (own == other and tight[child, j] < tight[child, best]):
                best = j
    return best


@inlined
def _pivot(tableaux: Floats, source: int, target: int, column: int, denominator: float) -> float:
    """Bareiss's step: every division is exact. Returns the new denominator."""
    m = tableaux.shape[2] - 1
    pivot: float = tableaux[source, m + 1, column]
    for i in range(m + 1):
        factor = tableaux[source, i, column]
        for j in range(m + 1):
            minor = tableaux[source, i, j] * pivot - factor * tableaux[source, m + 1, j]
            tableaux[target, i, j] = minor / denominator
        tableaux[target, i, column] = factor
    return pivot


@inlined
def _most_violated(
    constraints: Floats, path: Integers, tableaux: Floats, level: int, scale: float, first: bool
) -> int:
    """Or the `first` that is violated: that is Bland's rule, which cannot cycle. -1 if none is."""
    m, worst, least = constraints.shape[1], -1, 0.0
    for index in range(m + level):
        if index < m:
            slack = tableaux[level, index, m]
        else:
            slack = _height(constraints, path[index - m], tableaux, level) - scale
        if slack < least:
            worst, least = index, slack
            if first:
                break
    return worst
