"""Farkas's lemma: no weights exist if the required inequalities sum to a contradiction."""

from collections.abc import Sequence
from operator import mul

from ..fields import require
from ..heartbeat import beating
from ..question import Unit, Vector

GENERIC = "generic weights (a unit with a bias can be nudged off every tie)"


def refute(unit: Unit, terms: Sequence[tuple[Vector, bool, int]]) -> set[str]:
    """Check that no weights give w.v >= 0 for the terms marked True and w.v < 0 for the rest.

    Let z be the sum of multiplier * v, negated for the terms marked False. The inequalities give
    w.z >= 0, and w.z > 0 if one is strict; but z is such that w.z <= 0 for all allowed w.
    Returns the lemmas that this needs.
    """
    require(terms and all(factor > 0 for _, _, factor in terms), "multipliers must be positive")
    signed = [factor if fires else -factor for _, fires, factor in terms]
    columns = zip(*(vector for vector, _, _ in terms), strict=True)
    *weight_sums, bias_sum = (sum(map(mul, signed, column)) for column in beating(columns))
    cancel = all(total <= 0 if unit.nonnegative else total == 0 for total in weight_sums)
    require(cancel and (bias_sum == 0 or not unit.has_bias), "the weighted sums differ")
    if not all(fires for _, fires, _ in terms):
        return set()
    is_strict = unit.has_bias and not unit.values and any(any(v) for v, _, _ in terms)
    require(is_strict, "no inequality is strict")
    return {GENERIC}
