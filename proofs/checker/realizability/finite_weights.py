"""Branch and bound over a finite set of weights, where no Farkas witness refutes them."""

from collections.abc import Sequence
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
    pending, steps = [(0, spare)], 0
    while pending:
        chosen, spare = pending.pop()
        if min(spare, default=0) >= 0:
            require(chosen < len(columns), "some allowed weights fit")
            steps += len(unit.values) * len(demands)
            within_limit(steps, MAX_STEPS, "steps in a search of weights")
            parts = list(zip(spare, columns[chosen], best[chosen], strict=True))
            pending += [(chosen + 1, [s + c * w - b for s, c, b in parts]) for w in unit.values]
