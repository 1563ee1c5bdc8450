"""Exact null vectors: by FLINT's elimination, or by Cramer's rule modulo many primes.

A call of FLINT cannot be interrupted, so a large matrix is solved a prime at a time, and the
Chinese remainder theorem joins the results.
"""

from collections.abc import Iterator

from flint import fmpz, fmpz_mat, nmod_mat

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Integers, magnitude

__all__ = ["null_vectors"]

_MAX_DIRECT_WORK = 3 * 10**8  # Columns to the fourth power times bits: a tenth of a second or so.
_LARGEST_PRIME = 2**62


def null_vectors(entries: Integers, deadline: Deadline) -> list[list[int]]:
    """Return a basis of the null space. For a large matrix it is empty unless that is a line."""
    size, bits = entries.shape[1], magnitude(entries).bit_length()
    matrix = fmpz_mat(entries.tolist())
    if size < 3 or size**4 * bits * (1 + bits // 500) <= _MAX_DIRECT_WORK:
        basis, nullity = matrix.nullspace()
        return [list(map(int, vector)) for vector in basis.transpose().tolist()[:nullity]]
    primes = _primes()
    echelon, rank = nmod_mat(entries[:, :-1].T.tolist(), next(primes)).rref()
    if rank < size - 1:
        return []
    independent = [next(k for k, x in enumerate(row) if x) for row in echelon.tolist()]
    vector = _by_cramer(entries[independent], primes, deadline)
    return [list(map(int, vector.entries()))] if not any((matrix * vector).entries()) else []


def _by_cramer(entries: Integers, primes: Iterator[int], deadline: Deadline) -> fmpz_mat:
    """Return the signed maximal minors of n equations in n + 1 unknowns, as a column."""
    square, last = fmpz_mat(entries[:, :-1].tolist()), fmpz_mat(entries[:, -1:].tolist())
    # Hadamard's bound on a minor, and a bit for its sign.
    bits = 1 + sum((magnitude(row) ** 2 * len(row)).bit_length() // 2 + 1 for row in entries)
    vector, modulus = fmpz_mat(len(entries) + 1, 1), fmpz(1)
    while modulus.bit_length() <= bits:
        deadline.check()
        reduced = nmod_mat(square, prime := next(primes))
        if determinant := reduced.det():
            solution = reduced.solve(nmod_mat(last, prime)) * determinant
            minors = nmod_mat(vector.nrows(), 1, [*solution.entries(), -determinant], prime)
            digits = (minors - nmod_mat(vector, prime)) * pow(int(modulus % prime), -1, prime)
            centred = [(int(x) + prime // 2) % prime - prime // 2 for x in digits.entries()]
            vector += fmpz_mat(vector.nrows(), 1, centred) * modulus
            modulus *= prime
    return vector


def _primes() -> Iterator[int]:
    return (n for n in range(_LARGEST_PRIME - 1, 0, -2) if fmpz(n).is_prime())
