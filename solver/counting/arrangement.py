"""The chambers of a central arrangement with integer normals of any size."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from math import comb, gcd, prod

import networkx as nx
import numpy as np
from flint import fmpz, fmpz_mat, nmod_mat

from threshcap.models.errors import OutOfReach
from threshcap.models.matrices import Integers
from threshcap.solver.counting.arrangement_kernel import PRIME_BITS, walk
from threshcap.solver.counting.shards import Workers

__all__ = ["count_chambers"]

Normals = list[list[int]]
Shard = tuple[tuple[int, ...], int, int]

_MAX_WORDS = 2**26
_SHARDS = 500
_LEAST_SHARD_WORK = 10**6


class _UnluckyPrime(Exception):
    """The prime divides a minor that is not zero."""


def count_chambers(normals: Normals, workers: Workers) -> int:
    """No normal may be zero. Parts that span independent subspaces are counted apart."""
    _check_size(len(normals) * min(len(normals), len(normals[0])) ** 2)
    echelon, _, rank = fmpz_mat(normals).transpose().rref()
    in_basis = [list(map(int, row[:rank])) for row in echelon.transpose().tolist()]
    axes = [[axis for axis, entry in enumerate(row) if entry] for row in in_basis]
    joined = nx.utils.UnionFind(range(rank))
    for support in axes:
        joined.union(*support)
    counts = []
    for part in map(sorted, joined.to_sets()):
        members = [k for k, support in enumerate(axes) if joined[support[0]] == joined[part[0]]]
        # Coordinates in a basis undo any huge affine map, but are larger on generic points.
        views = [normals[k] for k in members], [[in_basis[k][j] for j in part] for k in members]
        smaller = min(map(_without_common_factors, views), key=lambda view: max(_norm_bits(view)))
        counts.append(2 if len(part) == 1 else _count_connected(smaller, len(part), workers))
    return prod(counts)


def _check_size(words: int) -> None:
    if words > _MAX_WORDS:
        raise OutOfReach("there are too many points, dimensions or digits")


def _without_common_factors(normals: Normals) -> Normals:
    for _ in range(4):  # Columns, rows, columns, rows.
        lines = [(line, gcd(*line) or 1) for line in zip(*normals, strict=True)]
        normals = [[entry // divisor for entry in line] for line, divisor in lines]
    return normals


def _norm_bits(normals: Normals) -> list[int]:
    return [sum(entry * entry for entry in normal).bit_length() for normal in normals]


def _primes() -> Iterator[int]:
    """From just above 2**61 * 1.6, far from the round numbers that users' coordinates are near."""
    return (n for n in range(0x3381_D5C7_9A2B_64F1, 2**62, 2) if fmpz(n).is_prime())


def _count_connected(normals: Normals, rank: int, workers: Workers) -> int:
    bits = sum(sorted(_norm_bits(normals))[-rank:])
    extra = bits // (2 * PRIME_BITS)
    _check_size(extra * len(normals) * len(normals[0]))
    primes = _primes()
    while True:
        try:
            return _count_modulo(normals, rank, list(islice(primes, 1 + extra)), workers)
        except _UnluckyPrime:
            continue


def _count_modulo(normals: Normals, rank: int, primes: list[int], workers: Workers) -> int:
    echelon, rank_modulo = nmod_mat(fmpz_mat(normals).transpose(), primes[0]).rref()
    if rank_modulo < rank:
        raise _UnluckyPrime
    reduced = np.array([list(map(int, row)) for row in echelon.tolist()[:rank]], dtype=np.int64)
    # With a basis first, the kernel sees the longest independent prefix.
    basis = (reduced != 0).argmax(axis=1)
    order = np.concatenate([basis, np.setdiff1d(np.arange(len(normals)), basis)])
    exact = np.array(normals, dtype=object)[order]
    residues = np.zeros((len(primes) - 1, *exact.shape), dtype=np.int64)
    for index, prime in enumerate(primes[1:]):
        workers.deadline.check()
        residues[index] = exact % prime
    moduli = np.array([[prime, pow(prime, -1, 2**64)] for prime in primes], dtype=np.uint64)
    norm_bits = np.array(_norm_bits(exact.tolist()), dtype=np.int64)
    run = partial(walk, reduced.T[order].copy(), moduli.view(np.int64), residues, norm_bits)

    def count(shard: Shard, stop: Integers) -> int:
        start, first, last = shard
        tally = np.zeros(rank + 1, dtype=np.int64)
        if not run(np.array(start, dtype=np.int64), first, last, tally, stop):
            raise _UnluckyPrime
        return sum(amount << power for power, amount in enumerate(tally.tolist()))

    target = max(_LEAST_SHARD_WORK, comb(len(normals), rank - 1) // _SHARDS)
    return sum(workers.all(count, list(_shards((), len(normals), rank, target))))


def _shards(start: tuple[int, ...], size: int, dimension: int, target: int) -> Iterator[Shard]:
    """Runs of planes with about `target` work each, were the planes in general position.

    `size` may be too large, since parallel planes are dropped; runs past the end are empty.
    """
    first = work = 0
    for plane in range(1, size):
        cost = comb(plane, dimension - 2)
        if cost > target and dimension > 3:
            if first < plane:
                yield start, first, plane
            yield from _shards((*start, plane), plane, dimension - 1, target)
            first, work = plane + 1, 0
        elif (work := work + cost) > target:
            yield start, first, plane + 1
            first, work = plane + 1, 0
    if first < size:
        yield start, first, size
