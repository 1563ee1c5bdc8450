"""Lower bounds on the number of threshold functions of n bits, by slicing and by counting flats."""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from math import ceil, comb, floor, isqrt

from ..heartbeat import beat
from .logarithms import log_above, log_below

PUBLISHED = "cited: the numbers of threshold functions of up to 9 inputs (OEIS A000609)"
SLICING = "slicing (the points off a hyperplane, plus 1, multiply the functions on it)"
FLATS = "flats (few points of the cube lie in the span of random ones)"

PUBLISHED_COUNTS = (
    *(2, 4, 14, 104, 1882, 94572, 15028134),
    *(8378070864, 17561539552946, 144130531453121108),
)

_LEADING_BITS = 7
_LEVEL_GROUPS = 48


@lru_cache(maxsize=2**15)
def cube_below(inputs: int) -> tuple[Fraction, tuple[str, ...]]:
    """Return a lower bound on the capacity of one neuron on the cube, and the lemmas it needs."""
    known = min(inputs, len(PUBLISHED_COUNTS) - 1)
    cited = log_below(PUBLISHED_COUNTS[known]) + _sliced(known, inputs)
    # Nearby sizes share one evaluation by flats.
    spare = max(0, inputs.bit_length() - _LEADING_BITS)
    anchor = inputs >> spare << spare
    options: list[tuple[Fraction, tuple[str, ...]]] = [
        (1 + _sliced(0, inputs), (SLICING,)),
        (cited, (PUBLISHED, SLICING)),
        (by_flats(anchor) + _sliced(anchor, inputs), (FLATS, SLICING)),
    ]
    return max(options, key=lambda option: option[0])


def slice_below(inputs: int) -> Fraction:
    """Return a lower bound on log2(2^inputs + 1), the bits that one more input adds by slicing."""
    return log_below(2**inputs + 1) if inputs < 48 else Fraction(inputs)


def _sliced(start: int, stop: int) -> Fraction:
    """Return the bits that slicing adds from `start` inputs to `stop`."""
    middle = max(start, min(stop, 48))
    by_powers = Fraction((stop - middle) * (stop + middle - 1), 2)
    return sum(map(slice_below, range(start, middle)), by_powers)


@lru_cache(maxsize=4096)
def by_flats(inputs: int) -> Fraction:
    """Return the lower bound of the lemma on flats.

    Each of n - 3 random points adds log2(2^n / the points expected in the span so far).
    """
    levels = max(0, inputs - 3)
    stops = sorted({levels * k // _LEVEL_GROUPS for k in range(_LEVEL_GROUPS + 1)})
    total = -Fraction(levels + 1, 10)  # The points are independent with probability over 2^(-1/10).
    for start, stop in pairwise(stops):
        beat()
        # Spans only grow, so the last level of a group stands for all.
        total += (stop - start) * (inputs - min(Fraction(stop - 1), span_above(inputs, stop)))
    return total


def span_above(inputs: int, level: int) -> Fraction:
    """Bound log2 of the number of cube points expected in the span of `level` random ones."""
    parts = [log_above(level), *(inputs + bits for bits in _circuits_above(inputs, level))]
    largest = max(parts)
    # The sum of the parts, each rounded up to a power of two, in 256ths of the largest.
    total = sum(1 << max(0, 8 - floor(largest - part)) for part in parts)
    return largest + log_above(total) - 8


def _circuits_above(inputs: int, level: int) -> Iterator[Fraction]:
    """Yield log2 of the chance that a further point depends on just m points, by blocks of m."""
    low = 3
    while low <= level:
        high = min(level, low + low // 3)
        rarity, placings = _block(inputs, low)
        # Chernoff's bound on the sum of binom(level, m) rarity^m over m <= high.
        tilt = min(rarity, Fraction(high, level - high)) if high < level else rarity
        numerator, denominator = tilt.as_integer_ratio()
        subsets = level * (log_above(numerator + denominator) - log_below(denominator))
        subsets -= high * (log_below(numerator) - log_above(denominator))
        rarity_bits = log_below(rarity.numerator) - log_above(rarity.denominator)
        yield placings + subsets - (inputs + 1 - high) * rarity_bits
        low = high + 1


@lru_cache(maxsize=256)
def _block(inputs: int, low: int) -> tuple[Fraction, Fraction]:
    """Return a lower bound on 2^k / binom(k, k/2) for k > low, and the bits to place pivots."""
    even = low + 1 + (low + 1) % 2  # An odd k has the ratio of k + 1.
    if even <= 64:
        rarity = Fraction(2**even, comb(even, even // 2))
    else:
        rarity = Fraction(isqrt(157 * even), 10)  # Wallis: the ratio exceeds sqrt(pi k / 2).
    flat = (ceil(rarity) - 1).bit_length()
    return rarity, 2 + log_above(comb(inputs - low + flat, flat - 1))
