"""Branch and bound: no integers within some ranges meet all the demands, and a cap on their cost.

A demand is a linear inequality, and the cost is the sum of cost * |variable|. The proof splits the
ranges into cases, and rules each out by a weighted sum of the demands and the cap.
"""

from collections.abc import Callable
from functools import lru_cache
from math import gcd

from ..fields import Invalid, Record, array, big_integer, big_integers, integer, integers, require
from ..heartbeat import beat
from ..question import Question

# The sum of coefficient * variable, over these (variable, coefficient), is at least the number.
Inequality = tuple[list[tuple[int, int]], int]


class OpenCases:
    """The cases that are still `open`, the next one last.

    `demand` gives the inequality that some numbers name, and `variable` the one that a split names.
    """

    def __init__(
        self,
        ranges: list[range],
        costs: list[int],
        cap: int,
        demand: Callable[..., Inequality],
        variable: Callable[[object], int] | None = None,
    ) -> None:
        self.open, self._costs, self._cap = [ranges], costs, cap
        self._demand = lru_cache(2**14)(demand)
        self._variable = variable or (lambda k: integer(k, "the variable", range(len(ranges))))

    def split(self, step: Record) -> None:
        """Replace a case by two: first sign * variable >= limit, and then the rest."""
        ranges, variable = self.open.pop(), self._variable(step.get("variable"))
        sign = integer(step.get("sign"), "the sign", (-1, 1))
        limit = big_integer(step.get("limit"), "limits")
        values, lowest_above = ranges[variable], limit if sign > 0 else 1 - limit
        below = max(0, -((values.start - lowest_above) // values.step))
        for part in (values[:below], values[below:])[::sign]:
            self.open.append([*ranges[:variable], part, *ranges[variable + 1 :]])

    def bound(self, step: Record) -> None:
        """Rule a case out: no values in it meet this weighted sum of the demands and the cap."""
        ranges, demands = self.open.pop(), array(step.get("demands"), "demands")
        multipliers = big_integers(step.get("multipliers"), "multipliers", len(demands))
        scale = big_integer(step.get("scale"), "scales")
        require(min(scale, *multipliers, 0) == 0, "a multiplier is negative")
        sums, excess = [0] * len(ranges), -scale * self._cap
        for demand, multiplier in zip(demands, multipliers, strict=True):
            beat()
            terms, least = self._demand(*integers(demand, "a demand"))
            excess += multiplier * least
            for variable, coefficient in terms:
                sums[variable] += multiplier * coefficient
        for values, cost, total in zip(ranges, self._costs, sums, strict=True):
            if not values:
                return
            # The term is linear on each side of 0, so it is least at an end or at 0.
            price, low, high = scale * cost, values[0], values[-1]
            least = min(price * abs(low) - total * low, price * abs(high) - total * high)
            excess += 0 if least > 0 and 0 in values else least
        require(excess > 0, "the multipliers do not rule the case out")


def weight_demand(question: Question, output: int, *numbers: int) -> Inequality:
    """Return what an output's integer weights must meet to label a row, or two opposed rows."""
    unit, rows = question.units[question.outputs[output]], list(map(question.row, numbers))
    sides = {question.label(output, k): question.features(unit, question.points[k]) for k in rows}
    if len(rows) == len(sides) == 2:
        (*on, on_scale), (*off, off_scale) = sides[True], sides[False]
        vector, least = [a * off_scale - b * on_scale for a, b in zip(on, off, strict=True)], 1
    elif len(rows) == 1 and not unit.has_bias:
        ((fires, row),) = sides.items()
        vector, least = (list(row[:-1]), 0) if fires else ([-x for x in row[:-1]], 1)
    else:
        raise Invalid("a demand is two rows with different labels, or one if there is no bias")
    divisor = gcd(*vector)
    return [(k, x // divisor) for k, x in enumerate(vector) if x], least
