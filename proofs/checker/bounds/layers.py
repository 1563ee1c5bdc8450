"""Lower bounds from stacking plans, and upper bounds from counting regions layer by layer.

This repeats the arithmetic of `models/stacking_plan.py`, so that the checker trusts none of it.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

from ..fields import Record, array, integer, require
from ..heartbeat import beat
from .cube import PUBLISHED_COUNTS
from .degree import free_function_below, monomial_count
from .logarithms import Ceiling, binomial_sum, least, log_binomial_above, log_factorial_below

STACK = "stacking (the free functions of a feasible plan can be read back one by one)"
REGIONS = "regions (Theorem 2.6 and Lemma 2.7 of Baldi and Vershynin)"
HIDDEN_SETS = "hidden layers as sets (order, negation, repeats and constants add no function)"

PLAN_FIELDS = {"first", "last", "carried", "selectors"}


def plan_below(widths: Sequence[int], step: Record, degree: int = 1) -> tuple[Fraction, set[str]]:
    """Check a plan, and return the bits that it proves on the cube, and the lemmas.

    The letters are those of docs/spec/bounds.md.
    """
    n = dict(enumerate(widths, 1))
    first = integer(step.get("first"), "the first active layer", range(2, len(n) + 1))
    last = integer(step.get("last"), "the last active layer", range(first, len(n) + 1))
    c = dict(enumerate(_sizes(step.get("carried"), "carried widths", last - 1), 1))
    s = dict(enumerate(_sizes(step.get("selectors"), "selector sizes", last - 1), 2))
    t = (last - first).bit_length()
    require(c[1] == n[1] - t, "the first carried width must be the inputs less the mode bits")
    require(all(a >= b for a, b in pairwise(c.values())), "carried widths cannot grow")

    bits, lemmas, indicators = Fraction(0), {STACK}, 0
    for j in range(2, last + 1):
        beat()
        require(s[j] == 0 or first - 1 <= j < len(n), f"layer {j} cannot have a selector")
        b = (c[1] if j == 2 else min(c[j - 1], c[j - 2] - s[j - 1])) - s[j]
        require(b >= 0, f"the selector of layer {j} needs more bits than there are")
        room = n[j] - (j > first) - (t + c[j] if j < last else 0)
        require(room >= 0, f"layer {j} is too narrow for what it carries")
        codes = 2 ** min(s[j], 64)  # No layer is as wide as 2^64.
        channels = min(widths[last:], default=n[last]) if j == last else 1
        units = min(room, channels * codes) if j >= first - 1 else 0
        if j >= first and units:
            each, needed = free_function_below(b, indicators, degree)
            bits += units * each
            lemmas.update(needed)
        indicators = min(units, codes - 1)
    return bits, lemmas


def _sizes(value: object, what: str, length: int) -> list[int]:
    return [integer(entry, f"one of the {what}") for entry in array(value, what, length)]


def rough_above(units: Iterable[tuple[int, int, int]], size: Ceiling) -> Fraction:
    """Bound a capacity quickly. Each entry is a number of units, their sources and their degree."""
    amount = dimensions = 0
    for copies, sources, degree in units:
        amount += copies
        dimensions += copies * monomial_count(sources, degree, False)
    return amount + dimensions * size.bits


@lru_cache(maxsize=8)
def layers_above(
    widths: tuple[int, ...],
    size: Ceiling,
    dimension: int,
    is_boolean: bool,
    may_cite: bool,
    degree: int = 1,
) -> Fraction:
    """Return an upper bound on the capacity on `size` points whose monomials span `dimension`."""
    *hidden, outputs = widths[1:]
    chosen, candidates = Fraction(0), []
    for width in hidden:
        beat()
        if size.at_most is not None:  # Each output is some table over the image so far.
            candidates.append(chosen + outputs * size.at_most)
        kept, choices = _hidden_layer(
            width, functions_above(size, dimension, is_boolean and may_cite)
        )
        if size.bits > min(kept, dimension):  # Otherwise there are regions enough for all.
            size = least(size, binomial_sum(Ceiling.of(kept), dimension))
        chosen, dimension, is_boolean = chosen + choices, monomial_count(kept, degree, True), True
    each = functions_above(size, dimension, is_boolean and may_cite)
    return min([*candidates, chosen + outputs * each.bits])


def functions_above(size: Ceiling, dimension: int, may_cite: bool) -> Ceiling:
    """Bound the number of one unit's functions, by Lemma 2.7 or the cube's published count."""
    if size.at_most == 1:
        return Ceiling.of(2)
    half = binomial_sum(size if size.at_most is None else Ceiling.of(size.at_most - 1), dimension)
    count = Ceiling(half.bits + 1, half.at_most and 2 * half.at_most)
    if may_cite and dimension < len(PUBLISHED_COUNTS):
        return least(count, Ceiling.of(PUBLISHED_COUNTS[dimension]))
    return count


def _hidden_layer(width: int, functions: Ceiling) -> tuple[int, Fraction]:
    """Return how many functions a layer holds up to negation, and the bits to choose them."""
    if functions.at_most is None:
        return width, width * (functions.bits - 1) - log_factorial_below(width)
    pairs = functions.at_most // 2 - 1
    kept = min(width, pairs)
    return kept, log_binomial_above(pairs, kept)
