"""Deletion and restriction: the kernel's tables, its shards, and Knuth's estimate of its tree."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from math import comb
from random import Random
from typing import Self

import numpy as np
from flint import fmpz_mat, nmod_mat

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Indices, Integers
from threshcap.solver.counting.arrangements.decomposition import norm_bits
from threshcap.solver.counting.arrangements.restrictions_kernel import walk
from threshcap.solver.runtime.stage import Stage

__all__ = ["SMALL_PRIME", "Restrictions", "UnluckyPrime"]

# The planes restricted to, and then the range of planes to go on from.
Shard = tuple[tuple[int, ...], int, int]

SMALL_PRIME = 2**18  # Below this, a table of reciprocals pays.
_SHARDS = 2000
_LEAST_SHARD_WORK = 10**6
_PROBE_WORK = 20_000
_PROBES = 300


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
