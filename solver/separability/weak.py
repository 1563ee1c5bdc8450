"""Weak separation: a hyperplane with no row on its wrong side, and as few as possible on it.

By Goldman and Tucker's theorem each row either lies off some such hyperplane, or has a positive
multiplier in a Farkas witness, which holds it on all of them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import gcd

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Integers, exact_product, integer_array
from threshcap.models.base.numbers import number_text
from threshcap.models.evidence import Step
from threshcap.models.network import unit_json
from threshcap.models.points import LabelledPoints
from threshcap.models.units import PLAIN, Unit, UnitKind
from threshcap.solver.separability.farkas import Dependency, reduced
from threshcap.solver.separability.separate import separate
from threshcap.solver.separability.weight_problem import common_scale

__all__ = ["WeakSeparation", "find_weak_separation"]


@dataclass(frozen=True)
class WeakSeparation:
    """A hyperplane, if there is one, and the multiplier of each row on it. Rows count from 1."""

    plane: Unit | None
    multipliers: dict[int, int]

    def steps(self) -> Iterator[Step]:
        """Yield the lines of its certificate."""
        if self.plane:
            yield {"rule": "unit", **unit_json(self.plane)}
        if factors := self.multipliers.values():
            yield {"rule": "witness", "multipliers": list(map(number_text, factors))}


def find_weak_separation(data: LabelledPoints, deadline: Deadline) -> WeakSeparation:
    """Decide the labelled rows of the first output."""
    numbers = data.labelled_rows(0)
    rows, fires = data.points.rows_at(numbers, deadline), data.labels[numbers, 0] == 1
    signed = rows * np.where(fires, 1, -1)[:, None]
    plane, on_plane, multipliers = [0] * rows.shape[1], np.arange(len(rows)), {}
    if len(rows) and isinstance(unit := separate(rows, fires, PLAIN, deadline), Unit):
        plane = list(unit.parameters)
        on_plane = np.flatnonzero(exact_product(signed, plane) == 0)
        # Those rows all fire, so a little more bias clears them.
        plane = _tilted(plane, [0] * len(unit.weights) + [int(len(on_plane) > 0)], signed)
        on_plane = on_plane[:0]
    while len(on_plane):
        outcome = _plane_or_multipliers(signed[on_plane], deadline)
        if isinstance(outcome, dict):
            multipliers = {numbers.item(on_plane[k]) + 1: m for k, m in outcome.items()}
            break
        plane = _tilted(plane, outcome, signed)
        on_plane = on_plane[exact_product(signed[on_plane], outcome) == 0]
    return WeakSeparation(Unit(tuple(plane[:-1]), plane[-1]) if any(plane) else None, multipliers)


def _plane_or_multipliers(signed: Integers, deadline: Deadline) -> list[int] | Dependency:
    """Return weights with no negative margin and a positive one, or a multiplier for every point.

    Such weights give the mean of the rows a positive margin, so this is one more question for a
    unit without a bias. A dependency that includes the mean includes every row (Stiemke's lemma).
    """
    scales, common = np.abs(signed[:, -1]), common_scale(np.abs(signed[:, -1:]))
    shares = [common // scale if common else 1 for scale in scales.tolist()]
    rows = np.column_stack([signed, scales])
    mean = exact_product(rows.T, shares).tolist()
    rows = np.vstack([rows, integer_array([*(-total for total in mean[:-1]), mean[-1]])])
    fires = np.arange(len(rows)) < len(signed)
    outcome = separate(rows, fires, UnitKind(has_bias=False), deadline)
    if isinstance(outcome, Unit):
        return list(outcome.weights)
    assert isinstance(outcome, dict), "real weights were exhausted"
    # A homogeneous row is its point times its scale.
    parts = enumerate(zip(shares, scales.tolist(), strict=True))
    return reduced({k: (outcome[len(signed)] * s + outcome.get(k, 0)) * q for k, (s, q) in parts})


def _tilted(plane: list[int], change: list[int], signed: Integers) -> list[int]:
    """Add `change` to a multiple of the plane that keeps every positive margin positive."""
    margins, changes = exact_product(signed, plane), exact_product(signed, change)
    factor = 1 + int((-changes[margins > 0] // margins[margins > 0]).max(initial=0))
    tilted = [factor * weight + more for weight, more in zip(plane, change, strict=True)]
    divisor = gcd(*tilted) or 1
    return [weight // divisor for weight in tilted]
