"""Depth-first search with forward checking, for a cover of a target of up to 32 bits.

Each choice of a unit filters the candidates for all later units. Where the gate is increasing in a
unit, a table is no candidate if changing it at one point gives a unit's table that is nearer to the
target: the nearer one serves too.
"""

import numpy as np

from threshcap.models.base.matrices import Integers
from threshcap.solver.runtime.compiling import inlined, kernel, popcount, trailing_zeros

__all__ = ["GAVE_UP", "REFUTED", "cover"]

REFUTED, GAVE_UP = -1, -2
_FOUND = 0


@kernel
def cover(
    tables: Integers,
    flippable: Integers,
    forbidden: Integers,
    tied: Integers,
    increasing: Integers,
    targets: Integers,
    full: int,
    budget: int,
    outcomes: Integers,
    stop: Integers,
) -> int:
    """Try the gates, all of one width, on each target. Returns the number of steps taken.

    A row of `outcomes` becomes the gate's index and its units' tables, or begins with REFUTED, or
    with GAVE_UP if a gate took more than `budget` steps. `forbidden[gate, depth, unit, value]` is a
    set of cells on which the unit cannot have that value. Bit 0 of a cell's number is the target's
    value there, and its higher bits are those of the `depth` units chosen so far.
    """
    width = tied.shape[1]
    # Level 0 holds all tables and the nearest ones; level 1 + d, each unit's candidates at depth d.
    lists = np.empty((width + 1, max(2, width), len(tables) + 1), dtype=np.int64)
    sizes = np.zeros((width + 1, max(2, width)), dtype=np.int64)
    cells = np.zeros((width, 1 << width), dtype=np.int64)
    places, steps = np.zeros(width, dtype=np.int64), np.zeros(1, dtype=np.int64)
    for index in range(len(tables)):
        lists[0, 0, index] = tables[index]
    sizes[0, 0] = len(tables)
    short_tables, short_flippable = tables.astype(np.uint32), flippable.astype(np.uint32)
    places_by_errors = np.zeros(34, dtype=np.int64)
    flags = np.zeros(len(tables) // 8 + 1, dtype=np.int64)
    for row in range(len(targets)):
        cells[0, 0], cells[0, 1] = targets[row] ^ full, targets[row]
        sizes[0, 1] = _nearest(short_tables, short_flippable, targets[row], flags, lists[1, 0])
        _sort_by_errors(lists[1, 0, : sizes[0, 1]], targets[row], places_by_errors, lists[0, 1])
        steps[0] += len(tables) // 4
        outcomes[row, 0] = REFUTED
        for gate in range(len(tied)):
            if stop[0]:
                return 0
            limit = steps[0] + budget
            outcome = _search(
                forbidden[gate],
                tied[gate],
                increasing[gate],
                lists,
                sizes,
                cells,
                places,
                steps,
                limit,
            )
            if outcome == _FOUND:
                outcomes[row, 0] = gate
                for unit in range(width):
                    outcomes[row, 1 + unit] = lists[1 + unit, unit, places[unit]]
                break
            outcomes[row, 0] = min(outcomes[row, 0], outcome)
    return int(steps[0])


@inlined
def _nearest(
    tables: Integers, flippable: Integers, target: int, flags: Integers, found: Integers
) -> int:
    """Write to `found` the tables that no change at one point brings nearer to the target.

    Returns how many. It takes two passes, so that the first vectorises.
    """
    each, short, kept = flags.view(np.uint8), np.uint32(target), 0
    for index in range(len(tables)):
        each[index] = np.uint32((tables[index] ^ short) & flippable[index]) == 0
    for word in range(len(flags)):
        hits = flags[word]
        while hits:
            found[kept] = tables[8 * word + trailing_zeros(hits) // 8]
            hits, kept = hits & hits - 1, kept + 1
    return kept


@inlined
def _sort_by_errors(tables: Integers, target: int, places: Integers, result: Integers) -> None:
    """Write the tables to `result`, those that differ least from the target first.

    Covers mostly begin with such a table. This is a counting sort, with `places` as its counters.
    """
    places[:] = 0
    for table in tables:
        places[popcount(table ^ target) + 1] += 1
    for errors in range(1, len(places)):
        places[errors] += places[errors - 1]
    for table in tables:
        errors = popcount(table ^ target)
        result[places[errors]] = table
        places[errors] += 1


@inlined
def _search(
    forbidden: Integers,
    tied: Integers,
    increasing: Integers,
    lists: Integers,
    sizes: Integers,
    cells: Integers,
    places: Integers,
    steps: Integers,
    limit: int,
) -> int:
    """Search for one gate's units. Returns _FOUND, REFUTED, or GAVE_UP after `limit` steps.

    On success, `places[unit]` is each unit's index in its list of candidates.
    """
    depth = 0
    while steps[0] < limit:
        if _narrow(forbidden, tied, increasing, lists, sizes, cells, places, steps, depth):
            places[depth] = 0
            if depth == len(tied) - 1:
                return _FOUND
        else:
            depth -= 1
            while depth >= 0 and places[depth] == sizes[1 + depth, depth] - 1:
                depth -= 1
            if depth < 0:
                return REFUTED
            places[depth] += 1
        table = lists[1 + depth, depth, places[depth]]
        for cell in range(2 << depth):
            cells[depth + 1, cell] = cells[depth, cell] & ~table
            cells[depth + 1, cell + (2 << depth)] = cells[depth, cell] & table
        depth += 1
    return GAVE_UP


@inlined
def _narrow(
    forbidden: Integers,
    tied: Integers,
    increasing: Integers,
    lists: Integers,
    sizes: Integers,
    cells: Integers,
    places: Integers,
    steps: Integers,
    depth: int,
) -> bool:
    """Filter the candidates of the units from `depth` on. Returns False if one has none left.

    A run of tied units shares the list of its first, and takes its tables in increasing order.
    """
    for unit in range(depth, len(tied)):
        if unit > depth and tied[unit]:
            continue
        source, start = unit, 0
        if depth == 0:
            source = increasing[unit]
        elif tied[unit]:
            source, start = depth - 1, places[depth - 1]
        never_off = _points_in(forbidden[depth, unit, 0], cells, depth)
        constrained = never_off | _points_in(forbidden[depth, unit, 1], cells, depth)
        kept = 0
        for index in range(start, sizes[depth, source]):
            table = lists[1 + depth, unit, kept] = lists[depth, source, index]
            kept += table & constrained == never_off
        steps[0] += 20 + sizes[depth, source] - start
        sizes[1 + depth, unit] = kept
        if kept == 0:
            return False
    return True


@inlined
def _points_in(numbers: int, cells: Integers, depth: int) -> int:
    """The union of the cells whose numbers are the set bits of `numbers`."""
    points = 0
    while numbers:
        points |= cells[depth, trailing_zeros(numbers)]
        numbers &= numbers - 1
    return points
