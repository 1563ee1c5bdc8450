"""A well-scaled floating-point view of exact points, for the searches that only propose."""

from dataclasses import dataclass

import numpy as np

from threshcap.models.base.matrices import Floats, Integers, magnitude

__all__ = ["Scaled", "isotropic", "scale_columns"]

_FLOAT_SAFE = 2**400
_TOLERATED_CANCELLATION = 2**10
_WHITENINGS = 4


@dataclass(frozen=True)
class Scaled:
    """Column j of `values` is coordinate j, less any offset, over 2**exponents[j]."""

    values: Floats
    exponents: list[int]

    def exact_direction(self, weights: Floats) -> list[int]:
        """Convert weights on the scaled columns to integer weights on the original ones."""
        ratios = [float(weight).as_integer_ratio() for weight in weights]
        shifts = [
            exponent + bottom.bit_length()
            for exponent, (_, bottom) in zip(self.exponents, ratios, strict=True)
        ]
        widest = max(shifts)
        return [top << widest - shift for (top, _), shift in zip(ratios, shifts, strict=True)]


def scale_columns(rows: Integers, translate: bool = True) -> Scaled:
    """Bring homogeneous rows into [-1, 1], with the first at the origin if `translate`."""
    if magnitude(rows) >= _FLOAT_SAFE:
        return _scale_exactly(rows, translate)
    floats = rows.astype(np.float64)
    values = floats[:, :-1] / floats[:, -1:]
    if translate:
        origin, values = values[0], values - values[0]
        is_lossy = np.abs(origin) > _TOLERATED_CANCELLATION * np.abs(values).max(axis=0)
        if is_lossy.any():
            return _scale_exactly(rows, translate)
    return _to_unit_range(values, 0)


def _scale_exactly(rows: Integers, translate: bool) -> Scaled:
    """Subtract and shift before rounding, so that 1e400 fits and 1e30 + 1 differs from 1e30."""
    tops, bottoms = rows[:, :-1].astype(object), rows[:, -1:].astype(object)
    if translate:
        tops, bottoms = tops * bottoms[0] - tops[0] * bottoms, bottoms * bottoms[0]
    bits = np.frompyfunc(int.bit_length, 1, 1)
    sizes = np.asarray(bits(tops) - bits(bottoms), dtype=np.int64)
    exponents = sizes.max(axis=0, where=tops != 0, initial=sizes.min()) * (tops != 0).any(axis=0)
    tops = tops << np.maximum(-exponents, 0).astype(object)
    bottoms = bottoms << np.maximum(exponents, 0).astype(object)
    return _to_unit_range(np.asarray(tops / bottoms, dtype=np.float64), exponents)


def _to_unit_range(values: Floats, exponents: Integers | int) -> Scaled:
    mantissas, more = np.frexp(np.abs(values).max(axis=0))
    more -= mantissas == 0.5
    return Scaled(np.ldexp(values, -more), (exponents + more).tolist())


def isotropic(vectors: Floats) -> tuple[Floats, Floats]:
    """Apply Forster's transform, which tames outliers and correlated columns.

    Returns unit vectors that point evenly in all directions, and the basis that gives them: they
    are the rows of `vectors @ basis`, rescaled.
    """
    typical = [np.median(column[column > 0]) if column.any() else 1 for column in np.abs(vectors).T]
    basis = np.diag(1 / np.maximum(typical, 1e-100))

    def directions() -> Floats:
        moved = vectors @ basis
        return np.asarray(moved / np.linalg.norm(moved, axis=1, keepdims=True).clip(1e-100))

    for _ in range(_WHITENINGS):
        _, spreads, axes = np.linalg.svd(directions(), full_matrices=False)
        kept = spreads > 1e-13 * spreads[0]
        basis = basis @ (axes[kept].T / spreads[kept])
    return directions(), basis
