"""The cubic capacity formula of Theorem 3.1, its hypothesis, and the sizes of layered networks."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

__all__ = ["bottlenecks", "connections", "estimate", "hypothesis_fault", "terms"]


def terms(widths: Sequence[int], smaller: Callable[[int, int], int] = min) -> list[int]:
    """Return each layer's term in the formula: min(n_1, ..., n_k) n_k n_(k+1).

    The widths may be sympy expressions, if `smaller` is `sympy.Min`.
    """
    steps = zip(accumulate(widths, smaller), pairwise(widths), strict=False)
    return [narrowest * below * above for narrowest, (below, above) in steps]


def estimate(widths: Sequence[int]) -> int:
    """Return the estimated capacity (11.1), the sum of the terms.

    >>> estimate((784, 256, 10))
    158007296
    """
    return sum(terms(widths))


def connections(widths: Sequence[int]) -> int:
    """Return the number of weights in fully connected layers, not counting biases."""
    return sum(below * above for below, above in pairwise(widths))


def bottlenecks(widths: Sequence[int]) -> list[int]:
    """Return the hidden layers that are narrower than all before them. The inputs are layer 1."""
    narrowest = pairwise(accumulate(widths[:-1], min))
    return [layer for layer, (before, now) in enumerate(narrowest, 2) if now < before]


def hypothesis_fault(widths: Sequence[int]) -> str | None:
    """Name the first layer that is too narrow for Theorem 3.1, or return None.

    The hypothesis is n_j > 18 log2(L n_k) for all j < k, and is tested exactly.
    """
    widest_from = list(accumulate(reversed(widths), max))[::-1]
    for layer, (width, widest) in enumerate(zip(widths, widest_from[1:], strict=False), 1):
        needed = ((len(widths) * widest) ** 18).bit_length()
        if width < needed:
            return f"layer {layer} has width {width:,} and would need {needed:,}"
    return None
