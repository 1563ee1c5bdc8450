"""A quick search for a Farkas witness that is easier to read: fewer rows, smaller multipliers.

It looks for a *trade* (Taylor and Zwicker): k rows of each class with the same sum, for k up to 4.
Failing that, it pivots among the vertices of the linear program, towards small determinants.
"""

from collections.abc import Iterator
from contextlib import suppress
from math import lcm

import numpy as np

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.matrices import Bits, Indices, Integers, magnitude
from threshcap.models.units import UnitKind
from threshcap.solver.separability.farkas import Dependency, dependency_among, equal_sums, reduced
from threshcap.solver.separability.logistic import logistic_margins
from threshcap.solver.separability.weight_problem import on_one_scale

__all__ = ["shortened"]

_ROWS_TO_TRADE = {2: 700, 3: 110, 4: 45}  # Of each class, for about 250,000 sums.
_MAX_COLUMNS = 64
_MAX_ENTRY = 2**40
_ROWS_TO_PIVOT = 200
_PIVOTS = 400
_TEMPERATURE = 0.5
_TOLERANCE = 1e-8


def shortened(
    dependency: Dependency, rows: Integers, fires: Bits, kind: UnitKind, deadline: Deadline
) -> Dependency:
    """Return the best dependency found, which is the given one if time or the size forbids."""
    best = dependency
    is_small = rows.shape[1] <= _MAX_COLUMNS and rows.dtype != object
    if _length(best, rows) > 4 and is_small and magnitude(rows) <= _MAX_ENTRY:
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
