"""Farkas's lemma: no unit fits exactly when weighted sums of the two classes coincide.

This module finds such sums, with exact multipliers, and shortens them for people to read. For that
it looks for a *trade* (Taylor and Zwicker): k rows of each class with the same sum, for k up to 4.
Failing that, it pivots among the vertices of the linear program, towards small determinants.
"""

from collections.abc import Iterator
from contextlib import suppress
from math import lcm

import numpy as np
from flint import fmpz

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.matrices import Bits, Indices, Integers, magnitude
from threshcap.models.units import UnitKind
from threshcap.solver.separability.linear_algebra import null_vectors
from threshcap.solver.separability.proposals import logistic_margins
from threshcap.solver.separability.weight_problem import on_one_scale

__all__ = ["Dependency", "dependency_among", "equal_sums", "reduced", "shortened"]

# Rows and their positive multipliers. Counted positively where the unit fires and negatively
# elsewhere, the homogeneous rows sum to zero (to at most zero where weights are nonnegative).
Dependency = dict[int, int]

_ROWS_TO_TRADE = {2: 700, 3: 110, 4: 45}  # Of each class, for about 250,000 sums.
_BITS_TO_COINCIDE = 44  # There are about 2^36 pairs of sums.
_FEWEST_MEASUREMENTS = 40
_MAX_COLUMNS = 64
_MAX_ENTRY = 2**40
_MAX_BITS = 10_000  # Of all the multipliers. No search makes a longer witness fit to read.
_ROWS_TO_PIVOT = 200
_PIVOTS = 400
_TEMPERATURE = 0.5
_TOLERANCE = 1e-8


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


def shortened(
    dependency: Dependency, rows: Integers, fires: Bits, kind: UnitKind, deadline: Deadline
) -> Dependency:
    """Return the best dependency found, which is the given one if time or the size forbids."""
    best = dependency
    is_small = rows.shape[1] <= _MAX_COLUMNS and rows.dtype != object
    if is_small and 4 < _length(best, rows) <= _MAX_BITS and magnitude(rows) <= _MAX_ENTRY:
        with suppress(Unfinished):
            for other in _others(dependency, rows, fires, kind.relaxed, deadline):
                if len(other) <= rows.shape[1] + 1 and _length(other, rows) < _length(best, rows):
                    best = other
    return best


def _length(dependency: Dependency, rows: Integers) -> int:
    """Return the bits of all the multipliers as they are shown, so each row counts at least 1."""
    shown = reduced({row: factor * int(rows[row, -1]) for row, factor in dependency.items()})
    return sum(factor.bit_length() for factor in shown.values())


def _others(
    first: Dependency, rows: Integers, fires: Bits, kind: UnitKind, deadline: Deadline
) -> Iterator[Dependency]:
    # The margins of a witness's rows cancel, so they lie near a good boundary or beyond it.
    margins = logistic_margins(rows, fires.astype(np.int8), deadline)
    margins[list(first)] = -np.inf
    order = np.argsort(margins, kind="stable")

    def likeliest(amount: int) -> Indices:
        return np.concatenate([order[fires[order]][:amount], order[~fires[order]][:amount]])

    for terms, amount in _ROWS_TO_TRADE.items():
        deadline.check()
        near = likeliest(amount)
        # Rows with other denominators trade only on a common scale.
        points = on_one_scale(rows[near])
        if _is_too_fine_to_trade(points):
            break
        if trade := equal_sums(points, fires[near], terms):
            common = lcm(*rows[near[list(trade)], -1].tolist())
            yield reduced(
                {int(near[k]): m * common // int(rows[near[k], -1]) for k, m in trade.items()}
            )
            return
    if kind.is_free:
        near = likeliest(_ROWS_TO_PIVOT)
        start = np.flatnonzero(np.isin(near, list(first))).tolist()
        for support in _small_determinants(rows[near], fires[near], start, deadline):
            if other := dependency_among(near[support].tolist(), rows, fires, kind, deadline):
                yield other


def _is_too_fine_to_trade(points: Integers) -> bool:
    """Whether the points are measurements, whose sums take too many values ever to coincide."""
    if points.dtype == object:
        return False
    ordered = np.sort(points, axis=0)
    gaps = np.diff(ordered, axis=0)
    is_measured = 2 * np.count_nonzero(gaps, axis=0) > len(points)
    steps = (ordered[-1] - ordered[0])[is_measured] / np.gcd.reduce(gaps[:, is_measured])
    return len(points) > _FEWEST_MEASUREMENTS and bool(np.log2(steps).sum() > _BITS_TO_COINCIDE)


def _small_determinants(
    rows: Integers, fires: Bits, start: list[int], deadline: Deadline
) -> Iterator[list[int]]:
    """Walk the vertices of the polytope of witnesses in floating point, from the rows `start`.

    By Cramer's rule the multipliers total at most the basis's determinant, which a pivot multiplies
    by its entry. So small entries are chosen, and the rows of each record are yielded.
    """
    points = rows / rows[:, -1:] * np.where(fires, 1, -1)[:, None]
    tableau = np.zeros((rows.shape[1] + 1, len(rows) + 1))
    tableau[:-1, :-1], tableau[-1] = (
        points.T / np.abs(points).max(axis=0).clip(_TOLERANCE)[:, None],
        1,
    )
    basis = np.full(len(tableau), -1)

    def pivot(row: int, column: int) -> None:
        scaled = tableau[row] / tableau[row, column]
        tableau[:] -= np.outer(tableau[:, column], scaled)
        tableau[row], basis[row] = scaled, column

    for column in [*start, *range(len(rows))]:
        sizes = np.abs(tableau[:, column]) * (basis < 0)
        if sizes.max() > _TOLERANCE:
            pivot(int(sizes.argmax()), column)
    generator, columns = np.random.default_rng(0), np.arange(len(rows))
    log_determinant = record = 0.0
    for _ in range(_PIVOTS):
        deadline.check()
        entries = tableau[:, :-1].clip(_TOLERANCE)
        ratios = np.where(entries > _TOLERANCE, tableau[:, -1:] / entries, np.inf)
        leaving = ratios.argmin(axis=0)
        changes = np.log(entries[leaving, columns])
        changes[basis[basis >= 0]] = np.inf
        column = int((changes + generator.gumbel(0, _TEMPERATURE, len(rows))).argmin())
        if np.isinf(changes[column] + ratios[leaving[column], column]):
            return
        pivot(leaving[column], column)
        log_determinant += changes[column]
        if log_determinant < record - _TOLERANCE:
            record = log_determinant
            yield basis[(tableau[:, -1] > _TOLERANCE) & (basis >= 0)].tolist()
