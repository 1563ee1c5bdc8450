"""The chambers of a central arrangement with integer normals of any size."""

from collections.abc import Iterator
from itertools import islice
from math import comb, gcd, isqrt, prod

import networkx as nx
from flint import fmpz, fmpz_mat

from threshcap.models.base.errors import OutOfReach
from threshcap.solver.counting.arrangements.automorphisms import symmetry_table
from threshcap.solver.counting.arrangements.flats import MAX_ORBITS, count_by_flats
from threshcap.solver.counting.arrangements.restrictions import (
    SMALL_PRIME,
    Restrictions,
    UnluckyPrime,
    norm_bits,
)
from threshcap.solver.counting.arrangements.restrictions_kernel import PRIME_BITS
from threshcap.solver.runtime.workers import Workers

__all__ = ["count_chambers", "distinct_planes"]

Normals = list[list[int]]

_MAX_WORDS = 2**26
_SHORT_WORK = 3 * 10**6
_LONG_WORK = 10**12  # Some hours of one core.
_MAX_WORK = 10**17
_MAX_PLANES_FOR_SYMMETRY = 1024
_FEWEST_SYMMETRIES = 100
_MAX_TABLE = 2**27


def distinct_planes(normals: Normals) -> Normals:
    """Primitive normals, one for each plane. None may be zero."""
    planes = {}
    for normal in normals:
        divisor = gcd(*normal) * (1 if next(filter(None, normal)) > 0 else -1)
        plane = [entry // divisor for entry in normal]
        planes[tuple(plane)] = plane
    return list(planes.values())


def count_chambers(normals: Normals, workers: Workers) -> int:
    """No normal may be zero. Parts that span independent subspaces are counted apart."""
    normals = distinct_planes(normals)
    _check_size(len(normals) * min(len(normals), len(normals[0])) ** 2)
    echelon, _, rank = fmpz_mat(normals).transpose().rref()
    in_basis = [list(map(int, row[:rank])) for row in echelon.transpose().tolist()]
    axes = [[axis for axis, entry in enumerate(row) if entry] for row in in_basis]
    joined = nx.utils.UnionFind(range(rank))
    for support in axes:
        joined.union(*support)
    counts = []
    for part in sorted(map(sorted, joined.to_sets())):
        members = [k for k, support in enumerate(axes) if joined[support[0]] == joined[part[0]]]
        # Coordinates in a basis undo any huge affine map, but are larger on generic points.
        views = [normals[k] for k in members], [[in_basis[k][j] for j in part] for k in members]
        smaller = min(map(_without_common_factors, views), key=lambda view: max(norm_bits(view)))
        counts.append(
            2 if len(part) == 1 else _count_connected(views[0], smaller, len(part), workers)
        )
    return prod(counts)


def _check_size(words: int) -> None:
    if words > _MAX_WORDS:
        raise OutOfReach("there are too many points, dimensions or digits")


def _without_common_factors(normals: Normals) -> Normals:
    for _ in range(4):  # Columns, rows, columns, rows.
        lines = [(line, gcd(*line) or 1) for line in zip(*normals, strict=True)]
        normals = [[entry // divisor for entry in line] for line, divisor in lines]
    return normals


def _primes(start: int = 0x3381_D5C7_9A2B_64F1) -> Iterator[int]:
    """By default from near 2**61 * 1.6, far from the round numbers that coordinates are near."""
    return (n for n in range(start, 2**62, 2) if fmpz(n).is_prime())


def _count_connected(given: Normals, small: Normals, rank: int, workers: Workers) -> int:
    """Both lists hold the same planes. Rescaling has made one small, and may hide symmetries."""
    extra = sum(sorted(norm_bits(small))[-rank:]) // (2 * PRIME_BITS)
    _check_size(extra * len(small) * len(small[0]))
    hadamard = isqrt(prod(sorted(sum(x * x for x in normal) for normal in small)[-rank:]))
    is_long = comb(len(small), rank - 1) > 100 * hadamard
    primes = _primes(hadamard + 2 | 1) if hadamard < SMALL_PRIME and is_long else _primes()
    while True:
        try:
            restrictions = Restrictions.of(small, rank, list(islice(primes, 1 + extra)))
            return _count(given, restrictions, workers)
        except UnluckyPrime:
            continue


def _count(given: Normals, restrictions: Restrictions, workers: Workers) -> int:
    size, rank = restrictions.normals.shape
    work = 0 if comb(size, rank - 1) < _SHORT_WORK else workers.run(restrictions.work)
    fits_a_word = 2 * size**2 * sum(comb(size - 1, k) for k in range(rank)) < 2**63
    is_suited = fits_a_word and restrictions.prime and size <= _MAX_PLANES_FOR_SYMMETRY
    if is_suited and work > _SHORT_WORK and rank > 3:
        ordered = [given[k] for k in restrictions.order]
        table = symmetry_table(ordered, min(_MAX_TABLE, work // 4) // size, workers.deadline)
        if table.shape[1] >= max(_FEWEST_SYMMETRIES, work // MAX_ORBITS):
            return count_by_flats(restrictions.normals, restrictions.prime, table, workers)
    if work > (_MAX_WORK if workers.expects_a_long_run else _LONG_WORK):
        advice = "" if work > _MAX_WORK else "; try --estimate, and --checkpoint to run it"
        raise OutOfReach(f"it would take about 10^{len(str(work)) - 1} steps{advice}")
    return sum(count for (count,) in workers.all(restrictions.stage(work)))
