"""Logistic regression by Newton's method: a guess at which rows are hard to fit."""

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Floats, Integers
from threshcap.models.points import DONT_CARE
from threshcap.solver.separability.scaling import scale_columns

__all__ = ["logistic_margins"]

_NEWTON_STEPS = 15
_RIDGE = 1e-3
_ROWS_FITTED = 20_000
_MAX_COLUMNS = 1500


def logistic_margins(rows: Integers, labels: Integers, deadline: Deadline) -> Floats:
    """Return each homogeneous row's margin: negative if it is misclassified, inf if unlabelled."""
    points = np.column_stack([scale_columns(rows, deadline=deadline).values, np.ones(len(rows))])
    signs = np.where(labels == DONT_CARE, 0, 2.0 * labels - 1)
    signed = points[:, -_MAX_COLUMNS:] * signs[:, None]
    sample, weights = signed, np.zeros(signed.shape[1])
    if len(rows) > _ROWS_FITTED:
        sample = signed[np.random.default_rng(0).integers(len(rows), size=_ROWS_FITTED)]
    for _ in range(_NEWTON_STEPS):
        deadline.check()
        doubt = 0.5 - 0.5 * np.tanh(sample @ weights / 2)
        curvature = (sample.T * doubt * (1 - doubt)) @ sample + _RIDGE * np.eye(len(weights))
        weights += np.linalg.solve(curvature, doubt @ sample - _RIDGE * weights)
    return np.where(labels == DONT_CARE, np.inf, signed @ weights)
