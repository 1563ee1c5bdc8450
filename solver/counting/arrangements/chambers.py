"""Counting the chambers of a central hyperplane arrangement with integer normals of any size."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice
from math import comb, isqrt, prod
from random import Random
from typing import Self

import numpy as np
from flint import fmpz, fmpz_mat, nmod_mat

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import OutOfReach
from threshcap.models.base.matrices import Indices, Integers
from threshcap.solver.counting.arrangements.decomposition import (
    SHORT_WORK,
    Factor,
    Normals,
    Subarrangement,
    TwoSum,
    check_size,
    count_plainly,
    decompose,
    distinct_planes,
    norm_bits,
)
from threshcap.solver.counting.arrangements.flats import MAX_ORBITS, count_by_flats, symmetry_table
from threshcap.solver.counting.arrangements.restrictions_kernel import PRIME_BITS, walk
from threshcap.solver.counting.base.limits import is_one_off
from threshcap.solver.runtime.compiling import is_sooner_uncompiled
from threshcap.solver.runtime.processes import call_apart
from threshcap.solver.runtime.stage import Stage
from threshcap.solver.runtime.workers import Workers

__all__ = [
    "Restrictions",
    "count_chambers",
    "count_chambers_up_to",
    "distinct_planes",
    "most_chambers",
]

# The planes restricted to, and then the range of planes to go on from.
Shard = tuple[tuple[int, ...], int, int]

SMALL_PRIME = 2**18  # Below this, a table of reciprocals pays.
_SHARDS = 2000
_LEAST_SHARD_WORK = 10**6
_PROBE_WORK = 20_000
_PROBES = 300

_LONG_WORK = 10**12  # Some hours of one core.
_MAX_WORK = 10**17
_MAX_PLANES_FOR_SYMMETRY = 1024
_FEWEST_SYMMETRIES = 100
_MAX_TABLE = 2**27
_QUICK_ELIMINATION = 3 * 10**6  # Operations on words that take a fraction of a second.
_OF_A_TWO_SUM = "piece "  # Starts the names of the stages, if the count uses a 2-sum.


class UnluckyPrime(Exception):
    """The prime divides a minor that is not zero."""


@dataclass(frozen=True)
class Restrictions:
    """An arrangement modulo primes, for the kernel. Its plane k is the given plane `order[k]`."""

    order: Indices
    normals: Integers
    moduli: Integers
    residues: Integers
    bits: Integers
    reciprocals: Integers

    @classmethod
    def of(cls, normals: list[list[int]], rank: int, primes: list[int], deadline: Deadline) -> Self:
        """Reduce the normals. The first prime leads the walk, and the others confirm its zeros."""
        echelon, rank_modulo = nmod_mat(fmpz_mat(normals).transpose(), primes[0]).rref()
        if rank_modulo < rank:
            raise UnluckyPrime
        deadline.check()
        reduced = np.array([list(map(int, row)) for row in echelon.tolist()[:rank]], dtype=np.int64)
        # With a basis first, the kernel sees the longest independent prefix.
        basis = (reduced != 0).argmax(axis=1)
        order = np.concatenate([basis, np.setdiff1d(np.arange(len(normals)), basis)])
        exact = np.array(normals, dtype=object)[order]
        residues = np.zeros((len(primes) - 1, *exact.shape), dtype=np.int64)
        for index, prime in enumerate(primes[1:]):
            deadline.check()
            residues[index] = exact % prime
        moduli = np.array([[prime, pow(prime, -1, 2**64)] for prime in primes], dtype=np.uint64)
        bits = np.array(norm_bits(exact.tolist()), dtype=np.int64)
        small = range(primes[0] if primes[0] < SMALL_PRIME else 0)
        reciprocals = np.array([pow(k or 1, -1, primes[0]) for k in small] * 2, dtype=np.int32)
        return cls(
            order, reduced.T[order].copy(), moduli.view(np.int64), residues, bits, reciprocals
        )

    @property
    def prime(self) -> int:
        """The prime, if it is too large to divide any minor and so needs no others; else 0."""
        return 0 if len(self.residues) else int(self.moduli[0, 0])

    def stage(self, work: int) -> Stage:
        """Return the count as shards, given its estimated `work`."""
        size, rank = self.normals.shape
        target = max(_LEAST_SHARD_WORK, comb(size, rank - 1) // _SHARDS)
        shards = list(_shards((), size, rank, target))
        flat = [number for start, *ends in shards for number in (len(start), *start, *ends)]
        sample = self._seconds if work > 300 * _LEAST_SHARD_WORK else None
        run = partial(self._count, shards)
        return Stage("restrictions", len(shards), run, (self.normals, flat), sample)

    def work(self, hopeless: int, stop: Integers) -> int:
        """Estimate by random probes how many planes the walk will meet at its last level.

        The probing ends early once the estimate is sure to be above `hopeless`.
        """
        generator, total, probes = Random(0), 0, 0
        while probes < _PROBES and total // _PROBES <= hopeless and not stop[0]:
            shard, scale = self._probe(generator)
            total, probes = total + scale * int(self._tally(shard, stop).sum()), probes + 1
        return total // max(probes, 1)

    def _count(self, shards: list[Shard], index: int, stop: Integers) -> list[int]:
        tally = self._tally(shards[index], stop).tolist()
        return [sum(amount << power for power, amount in enumerate(tally))]

    def _seconds(self, generator: Random, stop: Integers) -> float:
        """Guess the CPU seconds of the whole walk from one probe, less the way down to it."""
        (start, first, last), scale = self._probe(generator)
        times = [time.thread_time()]
        for shard in (start, first, last), (start, 1, 1):
            is_empty = not self._tally(shard, stop).any()
            times.append(time.thread_time())
            if is_empty and len(times) == 2:
                return 0
        return scale * max(0, 2 * times[1] - times[0] - times[2])

    def _probe(self, generator: Random) -> tuple[Shard, int]:
        """Draw a small subtree as if the planes were in general position; return 1/chance too."""
        size, rank = self.normals.shape
        start: list[int] = []
        for plane in sorted(generator.sample(range(size), rank - 1), reverse=True):
            left = rank - 1 - len(start)
            if left == 1 or comb(start[-1] if start else size, left) <= _PROBE_WORK:
                break
            start.append(plane)
        last = start[-1] if start else size
        return (tuple(start), 0, last), comb(size, rank - 1) // comb(last, rank - 1 - len(start))

    def _tally(self, shard: Shard, stop: Integers) -> Integers:
        start, first, last = shard
        tally = np.zeros(self.normals.shape[1] + 1, dtype=np.int64)
        tables = self.normals, self.moduli, self.residues, self.bits, self.reciprocals
        if not walk(*tables, np.array(start, dtype=np.int64), first, last, tally, stop):
            raise UnluckyPrime
        return tally


def _shards(start: tuple[int, ...], size: int, dimension: int, target: int) -> Iterator[Shard]:
    """Yield runs of planes with about `target` work each, were the planes in general position.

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


def count_chambers(normals: Normals, workers: Workers) -> int:
    """Count the chambers that the planes cut. No normal may be zero."""
    # A checkpoint that was begun on the undivided arrangement goes on in that way.
    saved = workers.checkpoint.methods if workers.checkpoint else set()
    is_undivided = saved and saved <= {"restrictions", "flats"}
    if _elimination_cost(normals) <= _QUICK_ELIMINATION:
        factors = decompose(normals, not is_undivided, workers.deadline)
    else:
        work = partial(decompose, normals, not is_undivided, Deadline())
        factors = call_apart(work, workers.deadline)
    prefix = _OF_A_TWO_SUM if any(isinstance(factor, TwoSum) for factor in factors) else ""

    @cache
    def count(factor: Factor) -> int:
        workers.deadline.check()
        if isinstance(factor, Subarrangement):
            is_one_of_many = prefix and factor.most_work < SHORT_WORK
            return _count_piece(factor, prefix, workers.quiet if is_one_of_many else workers)
        with_basepoint = 2 * prod(prod(map(count, part)) // 2 for part in factor.parts)
        if factor.on_added_basepoint is None:
            return with_basepoint
        return with_basepoint - prod(map(count, factor.on_added_basepoint))

    return prod(map(count, factors))


def count_chambers_up_to(limit: int, normals: Normals, workers: Workers) -> int | None:
    """The number of chambers, or None if it is over `limit`.

    It gives up early, by counting growing subsets: more planes never cut fewer chambers.
    """
    order = np.random.default_rng(0).permutation(len(normals)).tolist()
    size = min(len(normals), max(1, limit.bit_length()))
    if most_chambers(normals) <= limit:
        size = len(normals)
    while True:
        count = count_chambers([normals[k] for k in order[:size]], workers.quiet)
        if count > limit or size == len(normals):
            return count if count <= limit else None
        size = min(len(normals), size + 1 + size // 8)


def most_chambers(normals: Normals, rank: int | None = None) -> int:
    """Theorem 2.6's bound, which planes in general position attain."""
    return 2 * sum(
        comb(len(normals) - 1, k) for k in range(min(rank or len(normals[0]), len(normals)))
    )


def _elimination_cost(normals: Normals) -> int:
    """Estimate the operations on words in an exact elimination, which cannot be interrupted."""
    rank = min(len(normals), len(normals[0]))
    bits = max(max(max(normal), -min(normal)) for normal in normals).bit_length()
    words = 1 + rank * bits // 64
    return len(normals) * len(normals[0]) * (20 + rank * words * isqrt(words) // 4)


def _primes(start: int = 0x3381_D5C7_9A2B_64F1) -> Iterator[int]:
    """Yield primes, by default from near 2**61 * 1.6: far from the round numbers of real data."""
    return (n for n in range(start, 2**62, 2) if fmpz(n).is_prime())


def _count_piece(piece: Subarrangement, prefix: str, workers: Workers) -> int:
    """Count modulo enough primes to pass Hadamard's bound, with new ones if the first misleads."""
    small, rank = piece.small, piece.rank
    if rank == 1:
        return 2
    if is_one_off(workers) and is_sooner_uncompiled(walk, 2 * most_chambers(small, rank)):
        return count_plainly(small, workers.deadline)
    extra = sum(sorted(norm_bits(small))[-rank:]) // (2 * PRIME_BITS)
    check_size(extra * len(small) * len(small[0]))
    hadamard = isqrt(prod(sorted(sum(x * x for x in normal) for normal in small)[-rank:]))
    is_long = piece.most_work > 100 * hadamard
    primes = _primes(hadamard + 2 | 1) if hadamard < SMALL_PRIME and is_long else _primes()
    while True:
        try:
            moduli = list(islice(primes, 1 + extra))
            restrictions = Restrictions.of(small, rank, moduli, workers.deadline)
            return _count_by_best_method(piece, restrictions, prefix, workers)
        except UnluckyPrime:
            continue


def _count_by_best_method(
    piece: Subarrangement, restrictions: Restrictions, prefix: str, workers: Workers
) -> int:
    """Count by orbits of flats if there are enough symmetries, or else by restrictions."""
    size, rank = restrictions.normals.shape
    is_short = piece.most_work < SHORT_WORK
    work = 0 if is_short else workers.run(partial(restrictions.work, _MAX_WORK))
    fits_a_word = 2 * size**2 * sum(comb(size - 1, k) for k in range(rank)) < 2**63
    is_suited = fits_a_word and restrictions.prime and size <= _MAX_PLANES_FOR_SYMMETRY
    if is_suited and work > SHORT_WORK and rank > 3:
        ordered = [piece.given[k] for k in restrictions.order]
        table = symmetry_table(ordered, min(_MAX_TABLE, work // 4) // size, workers.deadline)
        if table.shape[1] >= max(_FEWEST_SYMMETRIES, work // MAX_ORBITS):
            normals, prime = restrictions.normals, restrictions.prime
            return count_by_flats(normals, prime, table, workers, f"{prefix}flats")
    if work > (_MAX_WORK if workers.expects_a_long_run else _LONG_WORK):
        advice = "" if work > _MAX_WORK else "; try --estimate, and --checkpoint to run it"
        raise OutOfReach(f"it would take about 10^{len(str(work)) - 1} steps{advice}")
    stage = replace(restrictions.stage(work), name=f"{prefix}restrictions")
    return sum(count for (count,) in workers.all(stage))
