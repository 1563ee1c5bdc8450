"""Bounds for units with restricted weights, without a bias, or with a limit on their fan-in.

docs/spec/bounds.md proves them, under "Other kinds of unit".
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache

from ..heartbeat import beat
from ..question import Unit
from .degree import monomial_count, polynomial_below
from .layers import functions_above
from .logarithms import (
    Ceiling,
    least,
    log_above,
    log_below,
    log_binomial_above,
    log_binomial_below,
)

GATING = "gating (selector inputs let one unit at a time reach an output, where it is read back)"

_FEW_WEIGHTS = 256  # With more, the inputs that a code takes hardly matter.

Proved = tuple[Fraction, set[str]]


def has_zero(kind: Unit) -> bool:
    """Whether a unit can ignore a source."""
    return not kind.values or 0 in kind.values


def is_unrestricted(kind: Unit) -> bool:
    """Whether it has a bias and real weights of either sign. Its fan-in may still be limited."""
    return kind.has_bias and not kind.nonnegative and not kind.values


@lru_cache(maxsize=2**15)
def unit_above(kind: Unit, sources: int, patterns: Ceiling, are_bits: bool) -> Fraction:
    """Return an upper bound on log2 of a unit's functions on so many patterns of its sources."""
    if kind.quota is not None:
        return Fraction(0)
    if are_bits:
        patterns = least(patterns, Ceiling.power_of_two(sources))
    bits = functions_above(patterns, monomial_count(sources, kind.degree, are_bits), False).bits
    if kind.fan_in < sources:
        each = unit_above(kind, kind.fan_in, patterns, are_bits)
        bits = min(bits, log_binomial_above(sources, kind.fan_in) + each)
    if kind.values:
        weights = monomial_count(sources, kind.degree, False)
        cuts = patterns.bits + 1
        if are_bits:
            cuts = min(cuts, log_above(weights * max(-kind.values[0], kind.values[-1]) + 2))
        bits = min(bits, weights * log_above(len(kind.values)) + (cuts if kind.has_bias else 0))
    return bits


def gated_below(widths: Sequence[int], kind: Unit, layer: int, joined: int = 0) -> Proved:
    """Return a lower bound on the cube, from the units of one layer, which is numbered from 1.

    If `joined` is given, the output is a fixed OR of so many of that layer's units.
    """
    best: Proved = Fraction(0), set()
    can_ignore = has_zero(kind) or (layer == 2 and kind.degree == 1)
    if not can_ignore or (kind.nonnegative and not kind.has_bias):
        return best
    inputs, width, later = min(widths[: layer - 1]), joined or widths[layer - 1], widths[layer:]
    sizes = {base**power for base in (2, kind.fan_in) for power in range(width.bit_length() + 1)}
    for size in sorted({min(size, width) for size in sizes} if later else {1}):
        beat()
        units = min(width, size * _channels(size, later, kind)) if later else width
        for bits, lemmas in _gated_units(inputs, size, kind):
            if (total := (size if joined else units) * bits) > best[0]:
                best = total, {*lemmas, GATING}
    return best


def _channels(size: int, later: Sequence[int], kind: Unit) -> int:
    """Return how many trees of OR gates, each over `size` units, fit in the later layers."""
    if size > kind.fan_in and not kind.has_bias:
        return 0
    channels = later[-1] if has_zero(kind) else 1
    for width in later:
        size = -(-size // kind.fan_in)
        channels = min(channels, width // size)
    return channels if size == 1 else 0


def _gated_units(inputs: int, size: int, kind: Unit) -> Iterator[Proved]:
    """Yield the bits of each of `size` units that share an output, for each way to gate them."""
    selectors, values = (size - 1).bit_length(), kind.values
    if not values:
        used = 2 * selectors + (0 if kind.has_bias else 1)
        yield _real_unit(inputs - used, kind.fan_in - used, kind)
        if kind.has_bias and min(inputs, kind.fan_in) <= _FEW_WEIGHTS:
            bits, lemmas = _real_unit(inputs // size, kind.fan_in, kind)
            yield bits - 1, lemmas
        return
    if not kind.has_bias:
        reach = min(-values[0], values[-1])
        values = range(-reach, reach + 1, values.step)
    for shifts in range(len(values).bit_length()):
        levels = min(len(values), 2**shifts + 1)
        is_symmetric = levels % 2 == 1 or values.step == 2
        if levels >= 2 and (kind.has_bias or is_symmetric):
            used = 2 * (selectors + shifts) + (0 if kind.has_bias else abs(shifts - selectors - 1))
            yield _weight_vectors(inputs - used, kind.fan_in - used, levels), set()


def _real_unit(inputs: int, fan_in: int, kind: Unit) -> Proved:
    """Bound from below the functions of `inputs` bits that use at most `fan_in` real weights."""
    read = min(inputs, fan_in)
    if read < 0:
        return Fraction(0), set()
    bits, lemmas = polynomial_below(read, 1 if kind.nonnegative else kind.degree)
    if read < inputs:
        bits += log_binomial_below(inputs, read) - 2
    return bits - (read if kind.nonnegative else 0), set(lemmas)


def _weight_vectors(inputs: int, fan_in: int, levels: int) -> Fraction:
    """Bound from below the vectors over `levels` values that have at most `fan_in` nonzero."""
    if min(inputs, fan_in) < 0:
        return Fraction(0)
    if fan_in >= inputs:
        return inputs * log_below(levels)
    nonzero = min(fan_in, inputs * (levels - 1) // levels)
    return log_binomial_below(inputs, nonzero) + nonzero * log_below(levels - 1)
