"""Depth-first search over the chambers of tableaux that fit one block. Nearly all time goes here.

Whether a pivot ends feasible looks random to a processor, and each pivot waits for the last. So
a step has no jumps, and several *walkers*, each with a tableau and a stack of its own, take turns.

A feasible node counts the chamber of its test point. Any other chamber of the node differs from
that one in a last open row, and belongs to the child that turns this row and keeps those after it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshcap.models.base.matrices import Integers
from threshcap.solver.counting.base.simd import (
    Cells,
    Vector,
    aligned_zeros,
    load,
    popcounts,
    read,
    store,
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
from threshcap.solver.runtime.compiling import (
    choose,
    inlined,
    leading_zeros,
    trailing_zeros,
)

__all__ = ["FACETS", "NO_CHAMBER", "WALKERS", "Walkers", "assign", "new_walkers", "run"]

WALKERS = 4
FACETS = 16  # The lanes of a vector of int32: one for each facet of the cone, and some to spare.

NO_CHAMBER = 2**COLUMNS  # The tally's last entry takes the steps that found nothing.

_IDLE = -1
_DEPTH = LANES + 1  # A child has fewer open rows than its parent.
_BEST_COLUMNS = (LABELS + 1) * LANES
_FRAME = _BEST_COLUMNS + LANES
_SUPPORT, _MINUS, _TARGET, _FACET_TEST = 0, FACETS, 2 * FACETS, 3 * FACETS

_NODE = np.dtype(
    [
        ("open", np.int64),  # the mask of the rows whose side is still to choose
        ("bound", np.int64),  # of the constraints
        ("violated", np.int64),  # of the constraints that the test point does not meet
        ("wanted", np.int64),  # of those that must be positive, and other rows that are so now
        ("denominator", np.int64),
        ("pivots", np.int64),  # since the last feasible node
        ("previous", np.int64),  # the node to go on with when this one is done
    ]
)


class Walkers(NamedTuple):
    """The walkers' stacks, and the chambers that they have counted."""

    cells: Cells  # a tableau for each node
    nodes: NDArray[Any]
    current: Integers  # each walker's current node
    facet_tests: Cells
    untallied: Integers  # the facets that each walker's last chamber meets
    tally: Integers  # chambers, by the mask of the facets that they meet
    patience: int  # pivots in a row before Bland's rule takes over


def new_walkers(patience: int) -> Walkers:
    """Return idle walkers with an empty tally."""
    return Walkers(
        cells=aligned_zeros(WALKERS * _DEPTH * _FRAME, np.int16),
        nodes=np.zeros(WALKERS * _DEPTH, dtype=_NODE),
        current=np.full(WALKERS, _IDLE, dtype=np.int64),
        facet_tests=aligned_zeros(WALKERS * _FACET_TEST, np.int32),
        untallied=np.full(WALKERS, NO_CHAMBER, dtype=np.int64),
        tally=np.zeros(NO_CHAMBER + 1, dtype=np.int64),
        patience=patience,
    )


@inlined
def assign(
    walkers: Walkers,
    walker: int,
    cells: Cells,
    base: int,
    stride: int,
    denominator: int,
    gaps: Vector,
    gap_steps: Cells,
) -> None:
    """Give an idle walker the first block of a feasible tableau, whose rows all have both signs."""
    root, test = walker * _DEPTH, walker * _FACET_TEST
    for j in range(COLUMNS):
        store(walkers.cells, root * _FRAME + j * LANES, load(cells, base + j * stride))
    found = signs(cells, base, stride)
    store(walkers.cells, root * _FRAME + _BEST_COLUMNS, found.best_columns)
    labels = load(cells, base + LABELS * stride)
    node = walkers.nodes[root]
    node.open, node.bound, node.denominator = labels > 0, labels < 0, denominator
    node.wanted = found.above
    node.pivots, node.violated, node.previous = 0, 0, _IDLE
    walkers.current[walker] = root if node.open else _IDLE

    # A positive row adds -1, 0 or 1 to each gap, so a gap at a leaf is a count of bits.
    support = minus = gaps * 0
    rows = node.open
    while rows:
        row, rows = trailing_zeros(rows), rows & rows - 1
        steps = load(gap_steps, read(cells, base + LABELS * stride + row) * FACETS)
        support, minus = support | (steps & 1) << row, minus | (steps >> 1 & 1) << row
    store(walkers.facet_tests, test + _SUPPORT, support)
    store(walkers.facet_tests, test + _MINUS, minus)
    store(walkers.facet_tests, test + _TARGET, popcounts(minus) - gaps)
    walkers.untallied[walker] = _facets_met(walkers, walker, found.above)


@inlined
def run(walkers: Walkers, first: int, count: int) -> int:
    """Let `count` walkers from `first` on take turns, and return the first that is idle."""
    while True:
        for walker in range(first, first + count):
            here = read(walkers.current, walker)
            walkers.tally[np.uintp(read(walkers.untallied, walker))] += 1
            if here < 0:
                walkers.untallied[walker] = NO_CHAMBER
                return walker
            walkers.current[np.uintp(walker)] = _step(walkers, walker, here)


@inlined
def _step(walkers: Walkers, walker: int, here: int) -> int:
    """Pivot once, on a violated constraint or else an open row. Return the next node."""
    cells, node = walkers.cells, walkers.nodes[here]
    violated, denominator, pivots = node.violated, node.denominator, node.pivots
    row = 63 - leading_zeros(choose(violated, violated, node.open))
    lane = 1 << row
    still_open, bound = node.open & ~lane, node.bound | lane
    wanted = node.wanted ^ node.open & lane
    siblings = choose(violated, 0, still_open)
    child = here + (siblings != 0)
    assert 0 <= child < (walker + 1) * _DEPTH, "a walker's stack is full"
    source, target = here * _FRAME, child * _FRAME

    if pivots < walkers.patience and can_divide_by(denominator):
        column, sign = read(cells, source + _BEST_COLUMNS + row), 2 * (wanted >> row & 1) - 1
        denominator = pivot(
            cells, source, target, LANES, source + row, lane, column, sign, denominator
        )
        found = signs(cells, target, LANES)
        # The siblings lie across the last column, so the same pivot settles rows for them too.
        siblings &= found.mixed_if_mirrored
    else:
        for j in range(COLUMNS):
            store(cells, target + j * LANES, load(cells, source + j * LANES))
        unbound = load(cells, target) * 0
        labels = where(bound & wanted, POSITIVE, where(bound, NEGATIVE, unbound))
        store(cells, target + LABELS * LANES, labels)
        denominator = restore_by_bland(cells, target, LANES, LANES, denominator)
        found = signs(cells, target, LANES)
    store(cells, target + _BEST_COLUMNS, found.best_columns)
    previous = choose(siblings, here, node.previous)
    node.open, node.bound = siblings, bound

    violated = (wanted ^ found.above) & bound
    mixed = found.rising & found.falling
    node = walkers.nodes[child]
    node.open, node.bound, node.violated = still_open & mixed, bound, violated
    node.wanted = found.above ^ violated
    node.denominator, node.previous = denominator, previous
    node.pivots = choose(violated, pivots + 1, 0)
    # The tally waits for the next turn: a store to an address not yet known can stall all loads.
    facets = _facets_met(walkers, walker, found.above)
    walkers.untallied[np.uintp(walker)] = choose(violated, NO_CHAMBER, facets)
    is_alive = choose(violated & ~mixed, 0, violated | still_open & mixed)
    return choose(is_alive, child, previous)


@inlined
def _facets_met(walkers: Walkers, walker: int, positive: int) -> int:
    """Return the mask of the facets that a chamber meets, given its positive rows."""
    tests, test = walkers.facet_tests, walker * _FACET_TEST
    raising = (load(tests, test + _MINUS) ^ positive) & load(tests, test + _SUPPORT)
    return popcounts(raising) == load(tests, test + _TARGET)
