"""Deletion and restriction modulo a prime, which counts the chambers of a central arrangement.

If the first k planes are independent, they cut 2**k chambers, and each later plane adds as many
as the planes before it cut on it. Level l of the walk holds such a restriction, l planes deep.

The walk only ever asks whether two normals are parallel. If they are not modulo the prime, they
are not at all. If they are, more primes confirm it, until their product passes Hadamard's bound.
"""

import numpy as np

from threshcap.models.base.matrices import Integers
from threshcap.solver.runtime.compiling import cross_modulo, inlined, kernel

__all__ = ["PRIME_BITS", "walk"]

PRIME_BITS = 61  # Where one small prime will not do, all lie between 2**61 and 2**62.

_ORIGIN, _LEAD, _SCALE = 0, 1, 2
_MIXER = 0x2545F4914F6CDD1D


@kernel
def walk(
    normals: Integers,
    moduli: Integers,
    residues: Integers,
    norm_bits: Integers,
    reciprocals: Integers,
    start: Integers,
    first: int,
    last: int,
    tally: Integers,
    stop: Integers,
) -> bool:
    """Restrict to the planes in `start`; add what planes `first` to `last - 1` contribute there.

    The count is the sum of `tally[k] * 2**k`. `moduli` holds primes and their inverses modulo
    2**64: row 0 for `normals`, row 1 + k for `residues[k]`. A normal's squared length is below
    2**norm_bits. A small prime comes with the `reciprocals` of -prime to prime - 1. Returns False
    if the first prime proves unlucky, which spoils the tally.
    """
    size, rank = normals.shape
    prime, inverse = moduli[0, 0], moduli[0, 1]
    vectors = np.empty((rank - 1, size, rank), dtype=np.int64)
    about = np.empty((rank - 1, 3, size), dtype=np.int64)
    slots = np.empty(8 * size, dtype=np.int64)
    plane, end = np.zeros(rank, dtype=np.int64), np.zeros(rank, dtype=np.int64)
    scratch = np.empty((rank, residues.shape[2] + 1), dtype=np.int64)
    seen = np.zeros(len(reciprocals) // 2 + 2, dtype=np.int64)
    for j in range(size):
        about[0, _ORIGIN, j] = j
        for k in range(rank):
            vectors[0, j, k] = normals[j, k]

    level = 0
    while not stop[0]:
        dimension = rank - level
        _normalise(vectors, about, level, size, dimension, prime, inverse)
        size = _drop_parallel(
            vectors, about, level, size, plane, slots, moduli, residues, norm_bits, scratch
        )
        if size < 0:
            return False
        free = size if dimension == 2 else _independent_prefix(about, level, size)
        low, high = free, size
        if level < len(start):
            low, high = max(free, start[level]), min(size, start[level] + 1)
        elif level == len(start):
            low, high = max(free, first), min(size, last)
        if level > len(start) or (level == len(start) and first == 0):
            if dimension == 2:
                tally[1] += size
            else:
                tally[free] += 1
        plane[level], end[level] = low, high
        while True:
            while plane[level] >= end[level]:
                level -= 1
                if level < 0:
                    return True
                plane[level] += 1
            size = plane[level]
            _restrict(vectors, about, level, size, prime, inverse)
            if rank - level != 4 or level < len(start) or not len(reciprocals) or stop[0]:
                break
            slopes = _count_slopes(vectors, level + 1, size, reciprocals, seen, prime, inverse)
            tally[1] += 1 + slopes
            plane[level] += 1
        level += 1
    return True


@inlined
def _restrict(
    vectors: Integers, about: Integers, level: int, plane: int, prime: int, inverse: int
) -> None:
    """Put the normals before `plane`, less its lead coordinate, on the next level."""
    lead, dimension = about[level, _LEAD, plane], vectors.shape[2] - level
    pivot = vectors[level, plane, lead]
    for j in range(plane):
        about[level + 1, _ORIGIN, j] = about[level, _ORIGIN, j]
        factor = vectors[level, j, lead]
        for k in range(dimension - 1):
            source = k + (k >= lead)
            entry, other = vectors[level, j, source], vectors[level, plane, source]
            vectors[level + 1, j, k] = cross_modulo(entry, pivot, other, factor, prime, inverse)


@inlined
def _count_slopes(
    vectors: Integers,
    level: int,
    size: int,
    reciprocals: Integers,
    seen: Integers,
    prime: int,
    inverse: int,
) -> int:
    """Return half of what the planes add in dimension 3: two levels at once, for a small prime.

    A plane adds the distinct slopes that the planes before it have on it. `seen` holds when each
    slope last occurred, by a counter that is kept in its last entry.
    """
    total = kept = 0
    for plane in range(size):
        lead = 2 if vectors[level, plane, 2] else int(vectors[level, plane, 1] != 0)
        a, b = int(lead == 0), 2 - int(lead == 2)
        pivot, at_a = vectors[level, plane, lead], vectors[level, plane, a]
        at_b, now, distinct = vectors[level, plane, b], seen[-1] + 1, 0
        seen[-1] = now
        for row in vectors[level, :kept]:
            factor = row[np.uint64(lead)]  # Unsigned, to spare the test for a negative index.
            x = row[np.uint64(a)] * pivot - at_a * factor
            y = cross_modulo(row[np.uint64(b)] * pivot - at_b * factor, 1, 0, 0, prime, inverse)
            slope = cross_modulo(x * reciprocals[np.uint64(y + prime)], 1, 0, 0, prime, inverse)
            if y | slope == 0:
                break  # The plane is parallel to an earlier one.
            slot = np.uint64((slope + (prime & slope >> 63)) * (y != 0) + prime * (y == 0))
            distinct += seen[slot] != now
            seen[slot] = now
        else:
            for k in range(3):
                vectors[level, kept, k] = vectors[level, plane, k]
            total, kept = total + distinct, kept + 1
    return total


@inlined
def _normalise(
    vectors: Integers,
    about: Integers,
    level: int,
    size: int,
    dimension: int,
    prime: int,
    inverse: int,
) -> None:
    """Make parallel normals equal: scale each by the others' leads, which needs no inverse.

    A lead is the last nonzero entry. There is one, as the level above had no parallel normals.
    """
    before = after = 1
    for j in range(size):
        lead = dimension - 1
        while vectors[level, j, lead] == 0:
            lead -= 1
        about[level, _LEAD, j], about[level, _SCALE, j] = lead, before
        before = cross_modulo(before, vectors[level, j, lead], 0, 0, prime, inverse)
    for j in range(size - 1, -1, -1):
        lead = about[level, _LEAD, j]
        scale = cross_modulo(about[level, _SCALE, j], after, 0, 0, prime, inverse)
        after = cross_modulo(after, vectors[level, j, lead], 0, 0, prime, inverse)
        for k in range(lead + 1):
            entry = cross_modulo(vectors[level, j, k], scale, 0, 0, prime, inverse)
            vectors[level, j, k] = entry + (prime & entry >> 63)


@inlined
def _drop_parallel(
    vectors: Integers,
    about: Integers,
    level: int,
    size: int,
    plane: Integers,
    slots: Integers,
    moduli: Integers,
    residues: Integers,
    norm_bits: Integers,
    scratch: Integers,
) -> int:
    """Keep the first of each set of equal normals. Returns how many, or -1 if a prime misled."""
    dimension, bits = vectors.shape[2] - level, 2
    while 1 << bits < 4 * size:
        bits += 1
    mask = (1 << bits) - 1
    for slot in range(mask + 1):
        slots[slot] = -1
    kept = 0
    for j in range(size):
        digest = 0
        for k in range(dimension):
            vectors[level, kept, k] = vectors[level, j, k]
            digest = (digest + vectors[level, j, k]) * _MIXER
        about[level, _ORIGIN, kept] = about[level, _ORIGIN, j]
        about[level, _LEAD, kept] = about[level, _LEAD, j]
        slot = digest >> 64 - bits & mask
        while slots[slot] >= 0 and not _are_equal(vectors, level, slots[slot], kept):
            slot = slot + 1 & mask
        if slots[slot] < 0:
            slots[slot] = kept
            kept += 1
        elif len(residues):
            for k in range(level):
                scratch[k, -1] = about[k, _ORIGIN, plane[k]]
            scratch[level, -1] = about[level, _ORIGIN, slots[slot]]
            scratch[level + 1, -1] = about[level, _ORIGIN, kept]
            if not _are_dependent(level + 2, moduli, residues, norm_bits, scratch):
                return -1
    return kept


@inlined
def _are_equal(vectors: Integers, level: int, a: int, b: int) -> bool:
    difference = 0
    for k in range(vectors.shape[2] - level):
        difference |= vectors[level, a, k] ^ vectors[level, b, k]
    return difference == 0


@inlined
def _independent_prefix(about: Integers, level: int, size: int) -> int:
    """Count the first normals whose leads stand ever further right, and so are independent."""
    free = 1
    while free < size and about[level, _LEAD, free] > about[level, _LEAD, free - 1]:
        free += 1
    return free


@inlined
def _are_dependent(
    count: int, moduli: Integers, residues: Integers, norm_bits: Integers, scratch: Integers
) -> bool:
    """Confirm a dependency modulo the first prime, among the normals in `scratch[:count, -1]`."""
    width, bits = residues.shape[2], 0
    for row in range(count):
        bits += norm_bits[scratch[row, -1]]
    for extra in range(min(len(residues), bits // (2 * PRIME_BITS))):
        prime, inverse = moduli[extra + 1, 0], moduli[extra + 1, 1]
        for row in range(count):
            for k in range(width):
                scratch[row, k] = residues[extra, scratch[row, -1], k]
        for row in range(count):
            lead = 0
            while lead < width and scratch[row, lead] == 0:
                lead += 1
            if lead == width:
                break
            for lower in range(row + 1, count):
                pivot, factor = scratch[row, lead], scratch[lower, lead]
                for k in range(width if factor else 0):
                    entry, other = scratch[lower, k], scratch[row, k]
                    scratch[lower, k] = cross_modulo(entry, pivot, other, factor, prime, inverse)
        else:
            return False
    return True
