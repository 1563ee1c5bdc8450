"""The one separability routine: floating point proposes, exact arithmetic decides."""

import numpy as np

from threshcap.models.deadline import Deadline
from threshcap.models.matrices import Bits, Floats, Integers
from threshcap.models.units import Unit, UnitKind
from threshcap.solver.scaling import Scaled, scale_columns
from threshcap.solver.separability.dependencies import (
    Dependency,
    dependency_among,
    equal_pair_sums,
    reduced,
)
from threshcap.solver.separability.margin import maximise_margin
from threshcap.solver.separability.rounding import Rounder
from threshcap.solver.separability.simplex import solve_exactly

__all__ = ["separate"]


def separate(rows: Integers, fires: Bits, kind: UnitKind, deadline: Deadline) -> Unit | Dependency:
    """Small integer weights that fire on exactly the marked rows, or proof that none exist.

    `rows` are homogeneous and already lifted by the unit's feature map. A dependency has at
    most one row more than the unit has parameters.
    """
    if fires.all() or (kind.has_bias and not fires.any()):
        return Unit((0,) * (rows.shape[1] - 1), 0 if fires.all() else -1)
    scaled = scale_columns(rows, translate=kind.has_bias)
    proposal = maximise_margin(scaled.values, fires, kind, deadline)
    critical = proposal.critical
    rounder = Rounder(rows, fires, kind, critical, deadline)
    if proposal.weights is not None:
        weights = proposal.weights if kind.restriction == "real" else proposal.weights.clip(0)
        if unit := _round(weights, scaled, rounder):
            return unit
    dependency = dependency_among(critical, rows, fires, kind) if proposal.weights is None else None
    if dependency is None:
        outcome = solve_exactly(rows, fires, kind, critical, deadline)
        if isinstance(outcome, list):
            unit = rounder.smallest(outcome)
            assert unit is not None, "the exact simplex method returned weights that fail"
            return unit
        dependency = reduced(outcome)
    is_short = len(dependency) < 4 or sum(dependency.values()) == 4
    return dependency if is_short else equal_pair_sums(rows, fires) or dependency


def _round(weights: Floats, scaled: Scaled, rounder: Rounder) -> Unit | None:
    """On 0/1 points the program's own vertex is nearly always integral, and then it is least."""
    is_integral = not any(scaled.exponents) and np.abs(weights - weights.round()).max() < 1e-4
    vertex = rounder.unit([round(weight) for weight in weights.tolist()]) if is_integral else None
    return vertex or rounder.smallest(scaled.exact_direction(weights))
