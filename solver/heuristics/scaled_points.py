"""Labelled points as well-conditioned floats, under scalings that a unit's weights can undo."""

from typing import NamedTuple

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Floats, Integers
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.models.units import UnitKind
from threshcap.solver.separability.scaling import scale_columns

__all__ = ["InputTerms", "ScaledPoints"]

_MAX_WHITENED = 300
_MAX_EXPONENT = 20
_RIDGE = 1e-3


class InputTerms(NamedTuple):
    """Monomials of the inputs in `values[1:]`, by monomial and row. `values[0]` is the bias's 1.

    At a point with the exact monomials x, they are `((x - origin) / 2**exponents - mean) @ basis`.
    `origin` is a homogeneous row. A `basis` with one dimension is a diagonal.
    """

    values: Floats
    origin: Integers
    exponents: Integers
    mean: Floats
    basis: Floats


class ScaledPoints:
    """The labels as `signs`, by output and row, and the terms that networks of any width share."""

    def __init__(self, data: LabelledPoints, deadline: Deadline) -> None:
        self.data, self.deadline = data, deadline
        self.signs = np.where(data.labels == DONT_CARE, 0, 2 * data.labels - 1).T.astype(np.float32)
        self._terms: dict[object, InputTerms] = {}

    def terms(self, inputs: tuple[int, ...], kind: UnitKind, scaling: str) -> InputTerms:
        """Return the monomials of these inputs.

        The scaling "white" mixes the columns, "each" scales each, and "same" keeps their ratios.
        "tied" also moves all alike, and "bits" treats them just as the values of units are treated.
        """
        if (key := (inputs, kind, scaling)) not in self._terms:
            self._terms[key] = self._scaled(inputs, kind, scaling)
        return self._terms[key]

    def _scaled(self, inputs: tuple[int, ...], kind: UnitKind, scaling: str) -> InputTerms:
        points = self.data.points.rows
        ones = np.ones((1, len(points)), dtype=np.float32)
        if not inputs:
            return InputTerms(ones, np.ones(1, int), np.zeros(0, int), np.zeros(0), np.zeros(0))
        rows = kind.lift(points[:, [*inputs, -1]])
        moves = kind.has_bias and scaling not in ("tied", "bits")
        scaled = scale_columns(rows, moves, self.deadline)
        columns, exponents = scaled.values, np.array(scaled.exponents)
        mean = columns.mean(axis=0) * kind.has_bias
        if scaling in ("white", "each"):
            spread = np.sqrt(np.square(columns - mean).mean(axis=0))
            basis = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
        else:
            sizes = _column_sizes(exponents)
            basis = 2 * sizes
            if scaling == "bits":
                mean = 0.5 * kind.has_bias / sizes
            elif scaling == "tied":  # Other layers may share the weights, so all inputs count.
                whole = scale_columns(points, False, self.deadline)
                coordinates = whole.values * _column_sizes(np.array(whole.exponents))
                mean = coordinates.mean() * kind.has_bias / sizes
                basis = basis if kind.values else sizes / (coordinates.std() or 1)
        values = ((columns - mean) * basis).astype(np.float32)
        if scaling == "white" and len(basis) <= _MAX_WHITENED:
            variances, axes = np.linalg.eigh((values.T @ values).astype(float) / len(values))
            axes /= np.sqrt(variances.clip(0) + _RIDGE)
            values, basis = values @ axes.astype(np.float32), basis[:, None] * axes
        origin = rows[0] if moves else np.array([0] * len(mean) + [1])
        values = np.ascontiguousarray(np.vstack([ones, values.T]))
        return InputTerms(values, origin, exponents, mean, basis)


def _column_sizes(exponents: Integers) -> Floats:
    """The powers of 2, all moved alike if the largest is too far from 1 for float32."""
    excess = exponents.max() - exponents.max().clip(-_MAX_EXPONENT, _MAX_EXPONENT)
    return np.asarray(np.exp2((exponents - excess).clip(-100)))
