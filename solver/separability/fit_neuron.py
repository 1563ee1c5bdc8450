"""Deciding one output that reads the inputs directly, with evidence in the user's rows."""

from math import gcd

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.evidence import Refutation, Term, Witness
from threshcap.models.points import LabelledPoints
from threshcap.models.units import Unit, UnitSpec
from threshcap.solver.separability.integer_weights import Exhausted
from threshcap.solver.separability.separate import separate

__all__ = ["contradiction", "fit_neuron"]


def contradiction(data: LabelledPoints, *outputs: int) -> Witness | None:
    """Return two equal points with opposite labels, which no architecture fits, or None."""
    for output in outputs:
        labels, first = data.labels[:, output], data.points.first_equal_rows
        for clash in np.intersect1d(first[labels == 1], first[labels == 0]):
            rows = [int(np.argmax((first == clash) & (labels == label))) for label in (0, 1)]
            return _witness(data, output, dict.fromkeys(rows, 1))
    return None


def fit_neuron(
    data: LabelledPoints, output: int, spec: UnitSpec, deadline: Deadline
) -> Unit | Witness | Refutation:
    """Return a unit that gives one output its labels, or evidence that none does."""
    if witness := contradiction(data, output):
        return witness
    rows = data.labelled_rows(output)
    points = data.points.rows if len(rows) == len(data.points) else data.points.rows[rows]
    features = spec.features(points, np.zeros((len(rows), 0), dtype=bool))
    outcome = separate(features, data.labels[rows, output] == 1, spec.kind, deadline)
    if isinstance(outcome, Unit):
        return outcome
    if isinstance(outcome, Exhausted):
        step = {"rule": "witness", "output": output, "rows": (rows[outcome.rows] + 1).tolist()}
        return Refutation(lambda: iter([step]))
    # A homogeneous row is its point times its last entry; the witness speaks of the points.
    multipliers = {int(rows[k]): factor * int(features[k, -1]) for k, factor in outcome.items()}
    return _witness(data, output, multipliers)


def _witness(data: LabelledPoints, output: int, multipliers: dict[int, int]) -> Witness:
    divisor = gcd(*multipliers.values())
    sides: tuple[list[Term], list[Term]] = [], []
    for row in sorted(multipliers, key=data.points.point):
        term = Term(row + 1, multipliers[row] // divisor, data.points.point(row))
        sides[int(data.labels[row, output])].append(term)
    return Witness(output, positive=tuple(sides[1]), negative=tuple(sides[0]))
