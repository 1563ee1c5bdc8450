"""The dual simplex method with backjumping, which splits the sorted cone into shards.

A *decision* 2*p + s puts point p on side s of the plane: its form, negated if s is 0, is at least
1. Checkpoints name shards by number, so every choice made here is part of their format: the
objective, the ties, which side comes first, and how far a conflict reaches back.
"""

import numpy as np

from threshcap.models.base.matrices import Bits, Integers
from threshcap.solver.runtime.compiling import inlined, kernel, popcount, trailing_zeros

__all__ = ["implied_bitsets", "split_cone"]

_PIVOTS_BEFORE_BLAND = 30
_FEASIBLE = -2


def implied_bitsets(effects: Bits) -> Integers:
    """Return, for each decision, the points that it leaves open, in 64-bit words."""
    points = len(effects)
    flags = np.zeros((2 * points, points // 64 * 64 + 64), dtype=bool)
    flags[:, :points] = ~effects[:, :, 0].reshape(2 * points, points)
    return np.packbits(flags, axis=1, bitorder="little").view("<i8").astype(np.int64)


def split_cone(
    forms: Integers, implied: Integers, start: Integers, most_open: int, stop: Integers
) -> Integers:
    """Extend feasible decisions in every way, until at most `most_open` points are open.

    Returns a row of decisions for each way, padded with -1.
    """
    points, m = forms.shape
    # Constraint i < m is u_i >= 0, and constraint m + d is decision d. The last entry is the bound.
    constraints = np.zeros((m + 2 * points, m + 1), dtype=np.int64)
    constraints[:m, :m], constraints[m:, m] = np.eye(m), 1
    constraints[m::2, :m], constraints[m + 1 :: 2, :m] = -forms, forms
    size = _walk(constraints, implied, start, most_open, np.zeros((0, points), np.int16), stop)
    shards = np.full((size, points), -1, dtype=np.int16)
    _walk(constraints, implied, start, most_open, shards, stop)
    return shards[:, : (shards >= 0).any(axis=0).sum()].copy()


@kernel
def _walk(
    constraints: Integers,
    implied: Integers,
    start: Integers,
    most_open: int,
    shards: Integers,
    stop: Integers,
) -> int:
    """Return the number of shards, and write them while there is room.

    A tableau has a row for each variable, one for the objective and one for the pivot row. Its
    columns are the slacks of the `tight` constraints, and then the vertex. Every level decides a
    new point, so one level for each point is enough.
    """
    m, levels = constraints.shape[1] - 1, len(implied) // 2 + 2
    tableaux = np.zeros((levels, m + 2, m + 1), dtype=np.int64)
    denominators = np.ones(levels, dtype=np.int64)
    tight = np.zeros((levels, m), dtype=np.int64)  # i for u_i, and m + k for `path[k]`
    open_points = np.zeros((levels, implied.shape[1]), dtype=np.int64)
    path = np.zeros(levels, dtype=np.int64)
    has_sibling = np.zeros(levels, dtype=np.bool_)
    for i in range(m):
        tableaux[0, i, i], tableaux[0, m, i], tight[0, i] = 1, i + 1, i
    for point in range(levels - 2):
        open_points[0, point >> 6] |= 1 << (point & 63)

    level = found = 0
    queued = start[0] if len(start) else -1
    while not stop[0]:
        decision, is_certain = queued, True
        if queued < 0:
            point, number = _first_and_number(open_points[level])
            if number > most_open:
                # The vertex shows that its own side is feasible, so try the other side.
                height = _express(constraints[m + 2 * point + 1], tableaux[level], m)
                decision, is_certain = 2 * point + (height < 0), False
            else:
                for k in range(level if found < len(shards) else 0):
                    shards[found, k] = path[k]
                found += 1
        if decision < 0:
            level -= 1
            while level >= 0 and not has_sibling[level]:
                level -= 1
            if level < 0:
                break
            decision = path[level] ^ 1
        path[level], has_sibling[level] = decision, not is_certain
        _narrow(open_points[level], implied[decision], open_points[level + 1])
        blame = _reoptimise(constraints, path, tableaux, denominators, tight, level)
        if blame == _FEASIBLE:
            level += 1
        else:
            assert not is_certain, "a branch that is known to be feasible was found infeasible"
            # The other side is forced from the last decision in the conflict onwards.
            for above in range(blame + 1, level + 1):
                _narrow(open_points[above], implied[decision ^ 1], open_points[above])
        queued = start[level] if level < len(start) else -1
    return found


@inlined
def _first_and_number(words: Integers) -> tuple[int, int]:
    """Return the first member of a bitset, or -1, and the number of its members."""
    first, number = -1, 0
    for k in range(len(words) - 1, -1, -1):
        if words[k]:
            first, number = 64 * k + trailing_zeros(words[k]), number + popcount(words[k])
    return first, number


@inlined
def _narrow(words: Integers, allowed: Integers, result: Integers) -> None:
    for k in range(len(words)):
        result[k] = words[k] & allowed[k]


@inlined
def _express(constraint: Integers, tableau: Integers, column: int) -> int:
    """Return a constraint's left side along one column of the tableau."""
    total = 0
    for i in range(len(constraint) - 1):
        total += constraint[i] * tableau[i, column]
    return total


@inlined
def _reoptimise(
    constraints: Integers,
    path: Integers,
    tableaux: Integers,
    denominators: Integers,
    all_tight: Integers,
    level: int,
) -> int:
    """Add `path[level]` to this level's tableau, to make that of the next level.

    Returns _FEASIBLE, or else the last earlier level whose decision is in the conflict, or -1.
    """
    m, tableau, tight = all_tight.shape[1], tableaux[level + 1], all_tight[level + 1]
    for i in range(m + 1):
        for j in range(m + 1):
            tableau[i, j] = tableaux[level, i, j]
    for j in range(m):
        tight[j] = all_tight[level, j]
    denominator, pivots, row = denominators[level], 0, tableau[m + 1]
    while True:
        violated, least = -1, 0
        for k in range(m + level + 1):
            constraint = constraints[k if k < m else m + path[k - m]]
            slack = _express(constraint, tableau, m) - constraint[m] * denominator
            if slack < least and (violated < 0 or pivots <= _PIVOTS_BEFORE_BLAND):
                violated, least = k, slack
        if violated < 0:
            denominators[level + 1] = denominator
            return _FEASIBLE
        constraint = constraints[violated if violated < m else m + path[violated - m]]
        for j in range(m):
            row[j] = _express(constraint, tableau, j)
        row[m] = least
        column = _ratio_test(row, tableau[m], tight)
        if column < 0:
            blame = violated if violated < m + level else 0
            for j in range(m):
                if row[j] != 0 and tight[j] < m + level:
                    blame = max(blame, tight[j])
            return max(blame - m, -1)
        # Bareiss's step. The entries are small minors, far below 2**31.
        for i in range(m + 1):
            for j in range(m + 1):
                if j != column:
                    product = tableau[i, j] * row[column] - tableau[i, column] * row[j]
                    tableau[i, j] = product // denominator
        tight[column], denominator, pivots = violated, row[column], pivots + 1


@inlined
def _ratio_test(row: Integers, costs: Integers, tight: Integers) -> int:
    """Return the column that keeps the costs nonnegative; on a tie, the earliest constraint's."""
    best = -1
    for j in range(len(tight)):
        if row[j] > 0 and (
            best < 0 or (costs[j] * row[best], tight[j]) < (costs[best] * row[j], tight[best])
        ):
            best = j
    return best
