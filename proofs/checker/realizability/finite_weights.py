"""Branch and bound over a finite set of weights, where no Farkas witness refutes them."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product

from ..fields import require, within_limit
from ..question import Unit, Vector

MAX_STEPS = 3_000_000


def exhaust(unit: Unit, terms: Sequence[tuple[Vector, bool]]) -> None:
    """Check that no allowed weights give w.v >= 0 for the terms marked True, and only those."""
    require(unit.values, "the weights are not from a finite set")
    within_limit(len(terms) ** 2 * unit.weight_count, MAX_STEPS, "steps in a search of weights")
    on, off = ([vector for vector, fires in terms if fires is side] for side in (True, False))
    # Each demand is c.w >= least, in integers. A bias exists if every firing point lies higher.
    demands = [(v[:-1], 0) for v in on] + [(tuple(-x for x in v[:-1]), 1) for v in off]
    if unit.has_bias:
        require(all(vector[-1] > 0 for vector, _ in terms), "not the vector of a point")
        demands = [
            (tuple(a * q[-1] - b * p[-1] for a, b in zip(p[:-1], q[:-1], strict=True)), 1)
            for p, q in product(on, off)
        ]
    columns = [column for column in zip(*(c for c, _ in demands), strict=True) if any(column)]
    # How far each demand is exceeded, if every weight not yet chosen did its best for it.
    best = [[max(c * unit.values[0], c * unit.values[-1]) for c in column] for column in columns]
    spare = [sum(column[k] for column in best) - least for k, (_, least) in enumerate(demands)]
    if min(spare, default=0) < 0:
        return
    # One long integer holds all the spares, each in its own bytes and with a guard bit above it. A
    # weight takes away less than the guard, which so stays set exactly while the demand can be met.
    reach = max((abs(c) for column in columns for c in column), default=0)
    size = max([*spare, reach * (unit.values[-1] - unit.values[0])]).bit_length() // 8 + 1

    def packed(numbers: Iterable[int]) -> int:
        return int.from_bytes(b"".join(x.to_bytes(size, "little") for x in numbers), "little")

    @cache
    def losses(k: int) -> list[int]:
        within_limit(len(unit.values) * len(demands), MAX_STEPS, "steps in a search of weights")
        pairs = list(zip(columns[k], best[k], strict=True))
        return [packed(most - c * w for c, most in pairs) for w in unit.values]

    guards = packed([1 << 8 * size - 1] * len(demands))
    pending, steps = [(0, [guards + packed(spare)])], 0
    while pending:
        chosen, block = pending.pop()
        require(chosen < len(columns), "some allowed weights fit")
        steps += len(block) * len(unit.values) * (len(demands) + 49)
        within_limit(steps // 50, MAX_STEPS, "steps in a search of weights")
        after = (spares - loss for loss in losses(chosen) for spares in block)
        kept = [spares for spares in after if spares & guards == guards]
        pending += [(chosen + 1, kept[k : k + 256]) for k in range(0, len(kept), 256)]
