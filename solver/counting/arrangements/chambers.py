"""Counting the chambers of a central hyperplane arrangement with integer normals of any size."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from math import comb, isqrt, prod

import numpy as np
from flint import fmpz

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import OutOfReach
from threshcap.solver.counting.arrangements.automorphisms import symmetry_table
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
from threshcap.solver.counting.arrangements.flats import MAX_ORBITS, count_by_flats
from threshcap.solver.counting.arrangements.restrictions import (
    SMALL_PRIME,
    Restrictions,
    UnluckyPrime,
)
from threshcap.solver.counting.arrangements.restrictions_kernel import PRIME_BITS, walk
from threshcap.solver.counting.base.limits import is_one_off
from threshcap.solver.runtime.compiling import is_sooner_uncompiled
from threshcap.solver.runtime.processes import call_apart
from threshcap.solver.runtime.workers import Workers

__all__ = ["count_chambers", "count_chambers_up_to", "distinct_planes", "most_chambers"]

_LONG_WORK = 10**12  # Some hours of one core.
_MAX_WORK = 10**17
_MAX_PLANES_FOR_SYMMETRY = 1024
_FEWEST_SYMMETRIES = 100
_MAX_TABLE = 2**27
_QUICK_ELIMINATION = 3 * 10**6  # Operations on words that take a fraction of a second.
_OF_A_TWO_SUM = "piece "  # Starts the names of the stages, if the count uses a 2-sum.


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
