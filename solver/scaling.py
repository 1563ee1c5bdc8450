"""A well-scaled floating-point view of exact points, for the searches that only propose."""

from dataclasses import dataclass

import numpy as np

from threshcap.models.matrices import Floats, Integers, magnitude

__all__ = ["Scaled", "scale_columns"]

_FLOAT_SAFE = 2**31


@dataclass(frozen=True)
class Scaled:
    """Column j of `values` is coordinate j, less any offset, over 2**exponents[j]."""

    values: Floats
    exponents: list[int]

    def exact_direction(self, weights: Floats) -> list[int]:
        """Integers that point, in the original coordinates, where `weights` do in these."""
        ratios = [float(weight).as_integer_ratio() for weight in weights]
        shifts = [
            exponent + bottom.bit_length()
            for exponent, (_, bottom) in zip(self.exponents, ratios, strict=True)
        ]
        widest = max(shifts)
        return [top << widest - shift for (top, _), shift in zip(ratios, shifts, strict=True)]


def scale_columns(rows: Integers, translate: bool = True) -> Scaled:
    """Bring homogeneous rows into [-1, 1], with the first at the origin if `translate`.

    The subtraction is exact, so points that differ by 1 at 1e30 stay apart.
    """
    if magnitude(rows) >= _FLOAT_SAFE:
        rows = rows.astype(object)
    tops, bottoms = rows[:, :-1], rows[:, -1:]
    if translate:
        tops, bottoms = tops * bottoms[0] - tops[0] * bottoms, bottoms * bottoms[0]
    coarse = np.zeros(tops.shape[1], dtype=np.int64)
    if rows.dtype == object:
        # Quotients such as 1e400 must shrink before they can become floats.
        bits = np.frompyfunc(int.bit_length, 1, 1)
        sizes = np.asarray(bits(tops) - bits(bottoms), dtype=np.int64)
        coarse = sizes.max(axis=0, where=tops != 0, initial=sizes.min())
        tops = tops << np.maximum(-coarse, 0).astype(object)
        bottoms = bottoms << np.maximum(coarse, 0).astype(object)
    values = np.asarray(tops / bottoms, dtype=np.float64)
    mantissas, fine = np.frexp(np.abs(values).max(axis=0))
    fine -= mantissas == 0.5
    return Scaled(np.ldexp(values, -fine), (coarse + fine).tolist())
