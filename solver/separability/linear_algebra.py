"""Exact linear algebra: independent columns modulo a prime, and null vectors.

A call of FLINT cannot be interrupted, so a large system is solved one p-adic digit at a time
(Dixon, 1982).
"""

from flint import fmpz, fmpz_mat, nmod_mat

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Integers, magnitude

__all__ = ["independent_columns", "null_vectors"]

_MAX_DIRECT_WORK = 3 * 10**8  # Columns to the fourth power times bits: a tenth of a second or so.
_PRIME = 2**61 - 1  # Also the checker's, so that it finds the same columns independent.


def independent_columns(entries: Integers, exactly: bool = False) -> list[int]:
    """Return the columns that no earlier ones span, modulo a prime unless `exactly`.

    Either way they are independent over the rationals, but the prime may miss some.

    >>> import numpy as np
    >>> independent_columns(np.array([[1, 2, 0], [2, 4, 1]]))
    [0, 2]
    """
    matrix = fmpz_mat(entries.tolist())
    echelon, *_, rank = matrix.rref() if exactly else nmod_mat(matrix, _PRIME).rref()
    pivots, column = [], 0
    for row in range(rank):
        while not echelon[row, column]:
            column += 1
        pivots.append(column)
    return pivots


def null_vectors(entries: Integers, deadline: Deadline) -> list[list[int]]:
    """Return a basis of the null space. For a large matrix it is empty unless that is a line."""
    size, bits = entries.shape[1], magnitude(entries).bit_length()
    matrix = fmpz_mat(entries.tolist())
    if size < 3 or size**4 * bits * (1 + bits // 500) <= _MAX_DIRECT_WORK:
        basis, nullity = matrix.nullspace()
        return [list(map(int, vector)) for vector in basis.transpose().tolist()[:nullity]]
    equations = independent_columns(entries[:, :-1].T)
    if len(equations) < size - 1:
        return []
    vector = _by_lifting(entries[equations], deadline)
    return [] if any((matrix * fmpz_mat(size, 1, vector)).entries()) else [list(map(int, vector))]


def _by_lifting(entries: Integers, deadline: Deadline) -> list[fmpz]:
    """Solve n equations in n + 1 unknowns. The first n columns are independent modulo `_PRIME`."""
    square, residual = fmpz_mat(entries[:, :-1].tolist()), -fmpz_mat(entries[:, -1:].tolist())
    # Hadamard's bound on the numerators and the denominator of the solution.
    squares = (sum(x * x for x in row) for row in entries.tolist())
    bound = fmpz(2) ** (sum(total.bit_length() for total in squares) // 2 + 1)
    deadline.check()
    inverse = nmod_mat(square, _PRIME).inv()
    solution, modulus, enough = fmpz_mat(len(entries), 1), fmpz(1), 2 * bound**2
    while modulus <= enough:
        deadline.check()
        digits = fmpz_mat([[int(x)] for x in (inverse * nmod_mat(residual, _PRIME)).entries()])
        residual = (residual - square * digits) / _PRIME
        solution += digits * modulus
        modulus *= _PRIME
    denominator = fmpz(1)
    for entry in solution.entries():
        denominator *= _denominator(entry * denominator % modulus, modulus, bound, deadline)
    half = modulus // 2
    return [*((x * denominator + half) % modulus - half for x in solution.entries()), denominator]


def _denominator(residue: fmpz, modulus: fmpz, bound: fmpz, deadline: Deadline) -> fmpz:
    """Return the denominator of the fraction with this residue whose terms are within the bound."""
    previous, previous_factor, factor = modulus, fmpz(0), fmpz(1)
    while residue > bound:
        deadline.check()
        quotient, remainder = divmod(previous, residue)
        previous, residue = residue, remainder
        previous_factor, factor = factor, previous_factor - quotient * factor
    return abs(factor)
