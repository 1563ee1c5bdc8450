"""Farkas's lemma: no unit fits exactly when weighted sums of the two classes coincide.

This module finds such sums, with exact multipliers.
"""

import numpy as np
from flint import fmpz

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, Indices, Integers
from threshcap.models.units import UnitKind
from threshcap.solver.separability.linear_algebra import null_vectors

__all__ = ["Dependency", "dependency_among", "equal_sums", "reduced"]

# Rows and their positive multipliers. Counted positively where the unit fires and negatively
# elsewhere, the homogeneous rows sum to zero (to at most zero where weights are nonnegative).
Dependency = dict[int, int]


def reduced(dependency: Dependency) -> Dependency:
    """Return the dependency in row order, with its multipliers in lowest terms."""
    divisor = fmpz(0)  # Python's own gcd and division take quadratic time.
    for factor in dependency.values():
        divisor = divisor.gcd(factor)
    return {row: int(dependency[row] // divisor) for row in sorted(dependency)}


def dependency_among(
    support: list[int], rows: Integers, fires: Bits, kind: UnitKind, deadline: Deadline
) -> Dependency | None:
    """Return a dependency from the exact null space of the rows in `support`, or None."""
    if not support:
        return None
    signed = rows[support] * np.where(fires[support], 1, -1)[:, None]
    for vector in null_vectors((signed if kind.has_bias else signed[:, :-1]).T, deadline):
        terms = {row: value for row, value in zip(support, vector, strict=True) if value}
        if len({value > 0 for value in terms.values()}) == 1 and not fires[list(terms)].all():
            return reduced({row: abs(value) for row, value in terms.items()})
    return None


def equal_sums(rows: Integers, fires: Bits, terms: int) -> Dependency | None:
    """Return `terms` rows of each class with the same sum, such as p + q = r + s, or None.

    A row may be taken more than once. The work grows as the number of rows to the power `terms`.
    """
    # A random linear form that wraps around hashes the sums; a match is then confirmed.
    form = np.random.default_rng(0).integers(2**64, size=rows.shape[1], dtype=np.uint64)
    hashes = (rows % 2**64 if rows.dtype == object else rows).astype(np.uint64) @ form
    sides = np.flatnonzero(fires), np.flatnonzero(~fires)
    choices = [side[_multisets(len(side), terms)] for side in sides]
    sums = [hashes[chosen].sum(axis=1) for chosen in choices]
    _, left, right = np.intersect1d(*sums, return_indices=True)
    if not len(left):
        return None
    first = left.argmin()
    positive, negative = choices[0][left[first]].tolist(), choices[1][right[first]].tolist()
    if (
        rows[positive].astype(object).sum(axis=0) != rows[negative].astype(object).sum(axis=0)
    ).any():
        return None
    return reduced({row: (positive + negative).count(row) for row in positive + negative})


def _multisets(amount: int, terms: int) -> Indices:
    """List the nondecreasing sequences of `terms` numbers below `amount`, in order."""
    listed = np.arange(amount)[:, None]
    for _ in range(terms - 1):
        earlier, last = np.nonzero(listed[:, -1:] <= np.arange(amount))
        listed = np.column_stack([listed[earlier], last])
    return listed
