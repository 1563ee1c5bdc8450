"""Farkas's lemma: no unit fits exactly when weighted sums of the two classes coincide.

This module finds such sums, with exact multipliers.
"""

from math import gcd

import numpy as np
from flint import fmpz_mat

from threshcap.models.base.matrices import Bits, Integers
from threshcap.models.units import UnitKind

__all__ = ["Dependency", "dependency_among", "equal_pair_sums", "reduced"]

# Rows and their positive multipliers. Counted positively where the unit fires and negatively
# elsewhere, the homogeneous rows sum to zero (to at most zero where weights are nonnegative).
Dependency = dict[int, int]

_ROWS_TO_PAIR = 256


def reduced(dependency: Dependency) -> Dependency:
    """Return the dependency in row order, with its multipliers in lowest terms."""
    divisor = gcd(*dependency.values())
    return {row: dependency[row] // divisor for row in sorted(dependency)}


def dependency_among(
    support: list[int], rows: Integers, fires: Bits, kind: UnitKind
) -> Dependency | None:
    """Return a dependency from the exact null space of the rows in `support`, or None."""
    if not support:
        return None
    signed = rows[support] * np.where(fires[support], 1, -1)[:, None]
    basis, nullity = fmpz_mat((signed if kind.has_bias else signed[:, :-1]).T.tolist()).nullspace()
    for column in range(nullity):
        terms = {row: int(basis[k, column]) for k, row in enumerate(support) if basis[k, column]}
        if len({value > 0 for value in terms.values()}) == 1 and not fires[list(terms)].all():
            return reduced({row: abs(value) for row, value in terms.items()})
    return None


def equal_pair_sums(rows: Integers, fires: Bits) -> Dependency | None:
    """Return rows with p + q = r + s across the classes, the witness that is easiest to read.

    Only the first rows of each class are searched, so None proves nothing.
    """
    sides = [np.flatnonzero(fires)[:_ROWS_TO_PAIR], np.flatnonzero(~fires)[:_ROWS_TO_PAIR]]
    # A random linear form that wraps around hashes the sums; a match is then confirmed.
    form = np.random.default_rng(0).integers(2**64, size=rows.shape[1], dtype=np.uint64)
    hashes = [(rows[side].astype(object) % 2**64).astype(np.uint64) @ form for side in sides]
    sums = [np.add.outer(values, values) for values in hashes]
    _, left, right = np.intersect1d(*sums, return_indices=True)
    if not len(left):
        return None
    first = left.argmin()
    positive = sides[0][list(divmod(left[first], len(sides[0])))].tolist()
    negative = sides[1][list(divmod(right[first], len(sides[1])))].tolist()
    if (rows[positive].sum(axis=0) != rows[negative].sum(axis=0)).any():
        return None
    return reduced({row: (positive + negative).count(row) for row in positive + negative})
