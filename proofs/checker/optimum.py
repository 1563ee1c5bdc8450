"""Branch-and-bound proofs that separate neurons have the least weights, or the fewest errors.

Anything better would solve an integer program: variables in ranges, inequalities that it must meet,
and a cap on the sum of cost * |variable|. The proof splits the ranges until no case is left.
"""

from collections import Counter
from functools import lru_cache
from math import gcd
from typing import Any

from .fields import Invalid, Record, array, big_integer, big_integers, integer, require
from .heartbeat import beat
from .question import Unit
from .realizability.judge import Realizability

# The sum of coefficient * variable, over these (variable, coefficient), is at least the number.
Inequality = tuple[list[tuple[int, int]], int]


class Optimum(Realizability):
    """Checks the claim of realizability, and that `least` is attained and cannot be beaten."""

    def __init__(self, claim: Record) -> None:
        super().__init__({k: v for k, v in claim.items() if k not in ("minimize", "least")})
        question = self._question
        is_separate = len(question.units) == len(question.outputs) and not question.shares
        reads_inputs = not any(map(question.hidden_sources, question.units))
        require(is_separate and reads_inputs, "the outputs must be separate neurons")
        require(claim.get("minimize") in ("weights", "errors"), "minimize weights or errors")
        self._counts_errors = claim["minimize"] == "errors"
        self._least = big_integer(claim.get("least"), "optima")
        self._cases: list[list[range]] = []  # Those still to be ruled out, the next one last.
        if self._counts_errors:
            # Equal rows are wrong together, so they share a variable: 1 if they are wrong.
            rows = list(zip(question.points, *question.labels, strict=True))
            amounts = Counter(rows)
            numbers = {row: number for number, row in enumerate(amounts)}
            self._variable_of = [numbers[row] for row in rows]
            self._conflicts: list[Inequality] = []
            self._open([range(2)] * len(amounts), list(amounts.values()), self._least - 1)
            measure = "the fewest rows that such a network gets wrong"
        else:
            self._output_of = {node: output for output, node in enumerate(question.outputs)}
            self._output = self._total = 0
            self._unit = Unit(())
            self._demand_of_rows = lru_cache(2**14)(self._demand_of)
            measure = "the least absolute sum of integer weights"
            if self._verdict == "no":
                measure += ", over the outputs that a neuron computes,"
        self.statement += f"; and {measure} is {claim['least']}"

    def take(self, step: Record) -> None:
        if step["rule"] in ("split", "bound"):
            require(self._cases, "no case is open")
            (self._split if step["rule"] == "split" else self._bound)(step, self._cases.pop())
            return
        require(step["rule"] in ("unit", "witness"), "unknown rule")
        super().take(step)
        if self._counts_errors and step["rule"] == "witness":
            wrong = {self._variable_of[row - 1] for row in step["rows"]}
            self._conflicts.append(([(variable, 1) for variable in wrong], 1))
        elif not self._counts_errors and step["rule"] == "unit":
            self._open_weights(step)

    def conclude(self) -> None:
        super().conclude()
        require(not self._cases, "a case is left open")
        attained = self._errors() if self._counts_errors else self._weight_sum()
        require(attained == self._least, "the units do not attain the least value")

    def _open(self, ranges: list[range], costs: list[int], cap: int) -> None:
        require(not self._cases, "a case is left open")
        self._cases, self._costs, self._cap = [ranges], costs, cap

    def _open_weights(self, step: Record) -> None:
        """Suppose that the output of this unit could do with a smaller sum."""
        self._output, unit = self._output_of[step["node"]], self._question.units[step["node"]]
        if unit is not self._unit:  # The units of a layer share their demands.
            self._unit = unit
            self._demand_of_rows.cache_clear()
        weights = big_integers(step["weights"], "weights", len(step["weights"]))
        cap = sum(map(abs, weights)) - 1
        self._total += cap + 1
        values = unit.values or range(0 if unit.nonnegative else -cap, cap + 1)
        self._open([values] * len(weights), [1] * len(weights), cap)

    def _weight_sum(self) -> int:
        """Return the units' total, once each output has a unit that fits, or else a witness."""
        for node, output in self._output_of.items():
            is_compared = "yes" in (self._verdict, self._own_verdicts[output])
            if not is_compared and (node in self._values or output not in self._refuted_outputs):
                self._compare(output)
        return self._total

    def _errors(self) -> int:
        return len(set().union(*map(self._wrong_rows, range(len(self._question.outputs)))))

    def _split(self, step: Record, ranges: list[range]) -> None:
        """Replace a case by two: first sign * variable >= limit, and then the rest."""
        if self._counts_errors:
            variable = self._variable_of[self._question.row(step.get("variable"))]
        else:
            variable = integer(step.get("variable"), "the variable", range(len(ranges)))
        sign = integer(step.get("sign"), "the sign", (-1, 1))
        limit = big_integer(step.get("limit"), "limits")
        values, lowest_above = ranges[variable], limit if sign > 0 else 1 - limit
        below = max(0, -((values.start - lowest_above) // values.step))
        for part in (values[:below], values[below:])[::sign]:
            self._cases.append([*ranges[:variable], part, *ranges[variable + 1 :]])

    def _bound(self, step: Record, ranges: list[range]) -> None:
        """Rule a case out: no values in it meet this weighted sum of the demands and the cap."""
        demands = array(step.get("demands"), "demands")
        multipliers = big_integers(step.get("multipliers"), "multipliers", len(demands))
        scale = big_integer(step.get("scale"), "scales")
        require(min(scale, *multipliers, 0) == 0, "a multiplier is negative")
        sums, excess = [0] * len(ranges), -scale * self._cap
        for demand, multiplier in zip(demands, multipliers, strict=True):
            beat()
            terms, least = self._demand(demand)
            excess += multiplier * least
            for variable, coefficient in terms:
                sums[variable] += multiplier * coefficient
        for values, cost, total in zip(ranges, self._costs, sums, strict=True):
            if not values:
                return
            # The term is linear on each side of 0, so it is least at an end or at 0.
            corners = (values[0], values[-1], 0) if 0 in values else (values[0], values[-1])
            excess += min([scale * cost * abs(x) - total * x for x in corners])
        require(excess > 0, "the multipliers do not rule the case out")

    def _demand(self, value: Any) -> Inequality:
        question, names = self._question, array(value, "a demand")
        if self._counts_errors:
            (number,) = array(names, "a demand", 1)
            return self._conflicts[integer(number, "the conflict", range(len(self._conflicts)))]
        rows = [(row, question.label(self._output, row)) for row in map(question.row, names)]
        return self._demand_of_rows(*rows)

    def _demand_of(self, *rows: tuple[int, bool]) -> Inequality:
        """Return what integer weights must meet to label a row, or two opposed rows."""
        question, unit = self._question, self._unit
        sides = {fires: question.features(unit, question.points[row]) for row, fires in rows}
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
