"""The one separability routine: floating point proposes, exact arithmetic decides."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, Floats, Integers
from threshcap.models.units import Unit, UnitKind
from threshcap.solver.separability.farkas import (
    Dependency,
    dependency_among,
    equal_sums,
    reduced,
)
from threshcap.solver.separability.integer_weights import Exhausted, Finder, fit_integers
from threshcap.solver.separability.linear_algebra import solve_exactly
from threshcap.solver.separability.proposals import WeightProposal, hinge_proposals, maximise_margin
from threshcap.solver.separability.rounding import Rounder
from threshcap.solver.separability.scaling import ROWS_TO_WHITEN, Scaled, isotropic, scale_columns

__all__ = ["separate"]

_ROWS_TO_PAIR = 256
_WIDTHS_FOR_SIGNS_FIRST = range(16, 100)
_MANY_COLUMNS, _MANY_VALUES = 50, 200_000
_MEASURED_COLUMNS, _VERY_MANY_COLUMNS = 32, 300
_DENSE_PROGRAM = 20_000  # Nonzero entries.
# One call of LAPACK cannot be interrupted, so its multiplications are limited.
_MAX_MULTIPLICATIONS = 10**10
_SVD_COST = 10


def separate(
    rows: Integers, fires: Bits, kind: UnitKind, deadline: Deadline, finder: Finder | None = None
) -> Unit | Dependency | Exhausted:
    """Return a unit with small integer weights that fires on just the marked rows, or evidence.

    `rows` are homogeneous and already lifted by the unit's feature map. The evidence is a Farkas
    dependency, of at most one row more than the unit has parameters; or, where only a finite set
    of weights fails, the rows on which that set was exhausted.
    """
    found = None
    size, width = rows.shape
    if kind.restriction == "sign" and width in _WIDTHS_FOR_SIGNS_FIRST and 0 < size < 2 * width:
        # Real weights nearly always fit so few rows. Where they fail, a tree ends at one split.
        found = fit_integers(rows, fires, kind, deadline, finder)
        if isinstance(found, Unit) or any(islice(found.tree or (), 3, None)):
            return found
    outcome = _separate_by_reals(rows, fires, kind.relaxed, deadline)
    if isinstance(outcome, Unit) and not kind.allows(outcome.weights):
        return found or fit_integers(rows, fires, kind, deadline, finder)
    return outcome


def _separate_by_reals(
    rows: Integers, fires: Bits, kind: UnitKind, deadline: Deadline
) -> Unit | Dependency:
    if fires.all() or (kind.has_bias and not fires.any()):
        return Unit((0,) * (rows.shape[1] - 1), 0 if fires.all() else -1)
    kept = _useful_columns(rows, kind, deadline)
    if kind.degree > 1 or len(kept) < rows.shape[1] - 1:
        outcome = _separate_by_reals(rows[:, [*kept, -1]], fires, replace(kind, degree=1), deadline)
        if isinstance(outcome, Unit):
            weights = dict(zip(kept, outcome.weights, strict=True))
            return Unit(tuple(weights.get(k, 0) for k in range(rows.shape[1] - 1)), outcome.bias)
        return outcome
    outcome = _decide(rows, fires, kind, deadline)
    if isinstance(outcome, Unit) or len(outcome) < 4 or sum(outcome.values()) == 4:
        return outcome
    # The shortest kind of witness also makes the strongest clause.
    first = np.concatenate([np.flatnonzero(side)[:_ROWS_TO_PAIR] for side in (fires, ~fires)])
    pairs = equal_sums(rows[first], fires[first], terms=2)
    return reduced({int(first[k]): factor for k, factor in pairs.items()}) if pairs else outcome


def _useful_columns(rows: Integers, kind: UnitKind, deadline: Deadline) -> list[int]:
    """Leave out a wide table's empty columns, and repeated monomials: on 0/1 values x*x is x."""
    if kind.degree == 1:
        width = rows.shape[1] - 1
        used = np.flatnonzero(rows[:, :-1].any(axis=0)) if width > _MANY_COLUMNS else range(width)
        return list(map(int, used)) or [0]
    first_with: dict[tuple[int, ...], int] = {}
    for k, column in enumerate(rows.T[:-1]):
        deadline.check()
        first_with.setdefault(tuple(column.tolist()), k)
    return list(first_with.values())


def _decide(rows: Integers, fires: Bits, kind: UnitKind, deadline: Deadline) -> Unit | Dependency:
    """Check GLOP's proposals exactly, and fall back on the exact simplex method."""
    scaled = scale_columns(rows, kind.has_bias, deadline)
    rounder = Rounder(rows, fires, kind, deadline)
    for proposal in _proposals(scaled.values, fires, kind, deadline):
        if proposal.weights is None:
            if dependency := dependency_among(proposal.critical, rows, fires, kind, deadline):
                return dependency
        elif unit := _round(proposal.weights, scaled, fires, rounder):
            return unit
    outcome = solve_exactly(rows, fires, kind, proposal.critical, deadline)
    if isinstance(outcome, dict):
        return reduced(outcome)
    unit = rounder.smallest(outcome)
    assert unit is not None, "the exact simplex method returned weights that fail"
    return unit


def _proposals(
    values: Floats, fires: Bits, kind: UnitKind, deadline: Deadline
) -> Iterator[WeightProposal]:
    """Yield a proposal in the user's axes, for simple weights; then one in isotropic axes.

    With many weights, and few or dense rows, Newton's method is far quicker, and comes first.
    """
    size, dimension = values.shape
    is_wide = dimension >= max(size, _VERY_MANY_COLUMNS)
    is_dense = np.count_nonzero(values[: 4 * dimension]) > _DENSE_PROGRAM
    # Measurements have no simple weights for the program to find.
    is_few_measurements = size <= 4 * dimension and len(set(values[:, 0].tolist())) == size
    least_columns = _MEASURED_COLUMNS if is_few_measurements else _MANY_COLUMNS
    if (
        kind.restriction == "real"
        and dimension >= least_columns
        and (is_wide or is_dense or is_few_measurements)
        and min(size, dimension) ** 3 <= 3 * _MAX_MULTIPLICATIONS
    ):
        with suppress(np.linalg.LinAlgError):
            yield from hinge_proposals(values, fires, kind.has_bias, deadline)
    yield maximise_margin(values, fires, kind, deadline)
    if not kind.has_bias:  # No bias can make room for the rows that lay on that plane.
        opposed = np.where(fires[:, None], -values, values)
        yield maximise_margin(opposed, np.zeros_like(fires), kind, deadline)
    if (
        kind.is_free
        and _SVD_COST * min(size, ROWS_TO_WHITEN) * dimension**2 <= _MAX_MULTIPLICATIONS
    ):
        vectors, basis = isotropic(np.column_stack([values, np.ones(size)]), deadline)
        opposed = np.where(fires[:, None], -vectors, vectors)
        proposal = maximise_margin(
            opposed, np.zeros_like(fires), UnitKind(has_bias=False), deadline
        )
        weights = None if proposal.weights is None else (basis @ proposal.weights)[:-1]
        yield WeightProposal(weights, proposal.critical)


def _round(weights: Floats, scaled: Scaled, fires: Bits, rounder: Rounder) -> Unit | None:
    """Return an exactly checked unit near the proposed weights, or None.

    On 0/1 points the program's own vertex is nearly always integral, so that is tried first.
    On a large, wide table each exact trial is slow, so floating point chooses how far to round.
    """
    if not np.isfinite(weights).all():
        return None
    is_integral = not any(scaled.exponents) and np.abs(weights - weights.round()).max() < 1e-4
    vertex = rounder.unit([round(weight) for weight in weights.tolist()]) if is_integral else None
    is_large = len(weights) >= _MANY_COLUMNS and scaled.values.size > _MANY_VALUES and fires.any()
    if not vertex and is_large and (short := scaled.short_direction(weights, fires)):
        vertex = rounder.unit(short)
    return vertex or rounder.smallest(scaled.exact_direction(weights))
