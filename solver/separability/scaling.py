"""A well-scaled floating-point view of exact points, for the searches that only propose."""

from dataclasses import dataclass

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, Floats, Integers, in_blocks, magnitude

__all__ = ["ROWS_TO_WHITEN", "Scaled", "isotropic", "scale_columns"]

_FLOAT_SAFE = 2**400
_TOLERATED_CANCELLATION = 2**10
_WHITENINGS = 4
ROWS_TO_WHITEN = 20_000


@dataclass(frozen=True)
class Scaled:
    """Column j of `values` is coordinate j, less any offset, over 2**exponents[j]."""

    values: Floats
    exponents: list[int]

    def exact_direction(self, weights: Floats) -> list[int]:
        """Convert weights on the scaled columns to integer weights on the original ones."""
        ratios = [float(weight).as_integer_ratio() for weight in weights]
        shifts = [
            exponent + denominator.bit_length()
            for exponent, (_, denominator) in zip(self.exponents, ratios, strict=True)
        ]
        widest = max(shifts)
        return [
            numerator << widest - shift
            for (numerator, _), shift in zip(ratios, shifts, strict=True)
        ]

    def short_direction(self, weights: Floats, fires: Bits) -> list[int] | None:
        """Round the weights to the fewest bits that seem to leave the classes 1 apart, or None."""
        with np.errstate(all="ignore"):
            original = np.ldexp(weights, np.negative(self.exponents))
            candidates = np.rint(np.outer(2.0 ** np.arange(32), original / np.abs(original).max()))
            heights = self.values @ np.ldexp(candidates, self.exponents).T
            fits = heights[fires].min(axis=0) - heights[~fires].max(axis=0) >= 1
        return list(map(int, candidates[fits.argmax()])) if fits.any() else None


def scale_columns(
    rows: Integers, translate: bool = True, deadline: Deadline | None = None
) -> Scaled:
    """Bring homogeneous rows into [-1, 1], with the first at the origin if `translate`."""
    deadline = deadline or Deadline()
    if in_blocks(lambda block: np.array([magnitude(block) >= _FLOAT_SAFE]), rows, deadline).any():
        return _scale_exactly(rows, translate, deadline)
    origin = _as_floats(rows[0]) if translate else 0.0
    values = in_blocks(lambda block: _as_floats(block) - origin, rows, deadline)
    reach = _column_sizes(values)
    if (np.abs(origin) > _TOLERATED_CANCELLATION * reach).any():
        return _scale_exactly(rows, translate, deadline)
    deadline.check()
    return _to_unit_range(values, reach, 0)


def _as_floats(rows: Integers) -> Floats:
    floats = rows.astype(np.float64)
    return np.asarray(floats[..., :-1] / floats[..., -1:])


def _column_sizes(values: Floats) -> Floats:
    return np.asarray(np.maximum(values.max(axis=0), -values.min(axis=0)))


def _scale_exactly(rows: Integers, translate: bool, deadline: Deadline) -> Scaled:
    """Subtract and shift before rounding, so that 1e400 fits and 1e30 + 1 differs from 1e30."""
    origin, bits = rows[0].astype(object), np.frompyfunc(int.bit_length, 1, 1)

    def mantissas_and_exponents(block: Integers) -> Floats:
        numerators, denominators = block[:, :-1].astype(object), block[:, -1:].astype(object)
        if translate:
            numerators, denominators = (
                numerators * origin[-1] - origin[:-1] * denominators,
                denominators * origin[-1],
            )
        sizes = np.asarray(bits(numerators) - bits(denominators), dtype=np.int64)
        numerators = numerators << np.maximum(-sizes, 0).astype(object)
        denominators = denominators << np.maximum(sizes, 0).astype(object)
        return np.stack([np.asarray(numerators / denominators, dtype=np.float64), sizes], axis=-1)

    parts = in_blocks(mantissas_and_exponents, rows, deadline, width=rows.shape[1])
    mantissas, sizes = parts[..., 0], parts[..., 1].astype(np.int64)
    exponents = sizes.max(axis=0, where=mantissas != 0, initial=sizes.min()) * mantissas.any(axis=0)
    deadline.check()
    values = np.ldexp(mantissas, sizes - exponents)
    return _to_unit_range(values, _column_sizes(values), exponents)


def _to_unit_range(values: Floats, reach: Floats, exponents: Integers | int) -> Scaled:
    mantissas, more = np.frexp(reach)
    more -= mantissas == 0.5
    return Scaled(np.ldexp(values, -more, out=values), (exponents + more).tolist())


def isotropic(vectors: Floats, deadline: Deadline) -> tuple[Floats, Floats]:
    """Apply Forster's transform, which tames outliers and correlated columns.

    Returns unit vectors that point evenly in all directions, and the basis that gives them: they
    are the rows of `vectors @ basis`, rescaled.
    """
    sample = vectors[:: 1 + len(vectors) // ROWS_TO_WHITEN]
    typical = [np.median(column[column > 0]) if column.any() else 1 for column in np.abs(sample).T]
    basis = np.diag(1 / np.maximum(typical, 1e-100))

    def directions(rows: Floats) -> Floats:
        moved = rows @ basis
        return np.asarray(moved / np.linalg.norm(moved, axis=1, keepdims=True).clip(1e-100))

    for _ in range(_WHITENINGS):
        deadline.check()
        _, spreads, axes = np.linalg.svd(directions(sample), full_matrices=False)
        kept = spreads > 1e-13 * spreads[0]
        basis = basis @ (axes[kept].T / spreads[kept])
    return in_blocks(directions, vectors, deadline), basis
