"""Branch-and-bound proofs that separate neurons have the least weights, or the fewest errors.

Soundness: if `conclude` returns, the claim of realizability holds, the listed units attain `least`,
and no allowed units do better. It trusts only the lemmas of realizability.

Anything better would solve an integer program: variables in ranges, inequalities that it must meet,
and a cap on the sum of cost * |variable|. The proof splits the ranges until no case is left.
"""

from collections import Counter
from functools import partial

from .fields import Record, array, big_integer, big_integers, integer, require
from .realizability.branch_and_bound import Inequality, OpenCases, weight_demand
from .realizability.judge import Realizability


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
        if self._counts_errors:
            # Equal rows are wrong together, so they share a variable: 1 if they are wrong.
            rows = list(zip(question.points, *question.labels, strict=True))
            amounts = Counter(rows)
            numbers = {row: number for number, row in enumerate(amounts)}
            self._variable_of = [numbers[row] for row in rows]
            self._conflicts: list[Inequality] = []
            ranges, costs = [range(2)] * len(amounts), list(amounts.values())
            self._open(OpenCases(ranges, costs, self._least - 1, self._conflict, self._variable))
            measure = "the fewest rows that such a network gets wrong"
        else:
            self._output_of = {node: output for output, node in enumerate(question.outputs)}
            self._total = 0
            measure = "the least absolute sum of integer weights"
            if self._verdict == "no":
                measure += ", over the outputs that a neuron computes,"
        self.statement += f"; and {measure} is {claim['least']}"

    def take(self, step: Record) -> None:
        require(step["rule"] in ("unit", "witness", "split", "bound"), "unknown rule")
        super().take(step)
        if self._counts_errors and step["rule"] == "witness":
            wrong = set(map(self._variable, array(step.get("rows"), "rows")))
            self._conflicts.append(([(variable, 1) for variable in wrong], 1))
        elif not self._counts_errors and step["rule"] == "unit":
            self._open_weights(step)

    def conclude(self) -> None:
        super().conclude()
        attained = self._errors() if self._counts_errors else self._weight_sum()
        require(attained == self._least, "the units do not attain the least value")

    def _open_weights(self, step: Record) -> None:
        """Suppose that the output of this unit could do with a smaller sum."""
        output, unit = self._output_of[step["node"]], self._question.units[step["node"]]
        weights = big_integers(step["weights"], "weights", len(step["weights"]))
        cap = sum(map(abs, weights)) - 1
        self._total += cap + 1
        values = unit.values or range(0 if unit.nonnegative else -cap, cap + 1)
        demand = partial(weight_demand, self._question, output)
        self._open(OpenCases([values] * len(weights), [1] * len(weights), cap, demand))

    def _weight_sum(self) -> int:
        """Return the units' total, once each output has a unit that fits, or else a witness."""
        for node, output in self._output_of.items():
            is_compared = "yes" in (self._verdict, self._output_verdicts[output])
            if not is_compared and (node in self._values or output not in self._refuted_outputs):
                self._compare(output)
        return self._total

    def _errors(self) -> int:
        return len(set().union(*map(self._wrong_rows, range(len(self._question.outputs)))))

    def _variable(self, row: object) -> int:
        return self._variable_of[self._question.row(row)]

    def _conflict(self, *numbers: int) -> Inequality:
        (number,) = array(list(numbers), "a demand", 1)
        return self._conflicts[integer(number, "the conflict", range(len(self._conflicts)))]
