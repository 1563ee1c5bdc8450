"""Sampling and bisection, to find where a function of one variable changes sign."""

from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise

from threshcap.proofs.checker.inequality.algebra import Poly, Symbol
from threshcap.proofs.checker.inequality.sign_proofs import Span
from threshcap.proofs.prover.base.real_numbers import (
    approximate,
    ball,
    ball_sign,
    evaluate,
    guesses,
)
from threshcap.proofs.prover.base.setbacks import SETBACKS

__all__ = ["crossings", "exact_zero", "grid", "narrowed", "sampled_sign"]

_NEAR = [Fraction(1, 2**k) for k in (5, 6, 8, 11, 15, 20, 30, 45, 70, 110, 160)]
_FAR = [
    *(Fraction(k, 4) for k in (1, 2, 3, 4, 6, 8, 10, 12, 16, 20, 24)),
    *(Fraction(2**k) for k in (*range(3, 12), *range(12, 60, 3), 70, 90, 120, 200, 400, 900)),
    *(Fraction(2**k) for k in (2000, 6000, 16_000)),
]


def grid(span: Span) -> list[Fraction]:
    """Points on every scale, crowded at the ends."""
    low, high = (None if end is None else approximate(end) for end in (span.low, span.high))
    steps = _NEAR + _FAR
    points = {Fraction(0), *_FAR, *(-step for step in _FAR)}
    if low is not None:
        points |= {low + step for step in steps}
    if high is not None:
        points |= {high - step for step in steps}
    if low is not None and high is not None:
        shares = [*(Fraction(k, 16) for k in range(1, 16)), *_NEAR, *(1 - near for near in _NEAR)]
        points |= {low + (high - low) * share for share in shares}
    return sorted(p for p in points if (low is None or p > low) and (high is None or p < high))


def _sign(poly: Poly, x: Symbol, point: Fraction) -> int:
    return ball_sign(evaluate(poly, {x: ball(point)}))


def sampled_sign(poly: Poly, x: Symbol, points: Iterable[Fraction]) -> int | None:
    seen = 0
    for point in points:
        own = _sign(poly, x, point)
        if own * seen < 0:
            return None
        seen = seen or own
    return seen


def crossings(poly: Poly, x: Symbol, points: Iterable[Fraction]) -> list[tuple[Fraction, Fraction]]:
    signed = [(point, own) for point in points if (own := _sign(poly, x, point))]
    return [(a, b) for (a, left), (b, right) in pairwise(signed) if left != right]


def narrowed(poly: Poly, x: Symbol, low: Fraction, high: Fraction) -> tuple[Fraction, Fraction]:
    """Close in on a change of sign, to about 300 bits."""
    left = _sign(poly, x, low)
    while 0 < 16 * low < high:
        middle = low * 2 ** (int(high / low).bit_length() // 2)
        low, high = (middle, high) if _sign(poly, x, middle) == left else (low, middle)
    for _ in range(300):
        middle = (2 * low + high) / 3 if not _sign(poly, x, (low + high) / 2) else (low + high) / 2
        if not (own := _sign(poly, x, middle)):
            break
        low, high = (middle, high) if own == left else (low, middle)
    return low, high


def exact_zero(poly: Poly, span: Span, low: Fraction, high: Fraction) -> Poly | None:
    with suppress(*SETBACKS):
        for guess in guesses(low, high):
            is_small = not ball_sign(evaluate(poly, {span.x: evaluate(guess, {})}))
            if is_small and span.sign_at(poly, guess) == 0:
                return guess
    return None
