"""Truth tables for units that read the same sources, and the lemmas that they share."""

from collections.abc import Sequence

from threshcap.models.base.numbers import number_text
from threshcap.models.units import UnitSpec
from threshcap.solver.sat.formula import Formula

__all__ = ["Lemma", "Tables", "Vector"]

Vector = tuple[int, ...]

# Vectors whose signed multiples sum to zero. No unit has w.v >= 0 at all those with a positive
# multiplier and w.v < 0 at all the others.
Lemma = Sequence[tuple[Vector, int]]


class Tables:
    """For each unit and vector v, a variable that means (w, b).v >= 0. Made on demand."""

    def __init__(
        self, formula: Formula, spec: UnitSpec, nodes: list[int], shared: "Tables | None"
    ) -> None:
        """Units with the same weights are tables of one node each, with `shared` variables."""
        self.spec = spec
        self.nodes = nodes
        self._formula = formula
        self._first_variable: dict[Vector, int] = shared._first_variable if shared else {}

    def variables(self, vector: Vector) -> range:
        """One variable for each of `nodes`."""
        first = self._first_variable.get(vector)
        if first is None:
            first = self._first_variable[vector] = len(self._formula.meanings)
            text = list(map(number_text, vector))
            for node in self.nodes:
                self._formula.variable({"means": "side", "node": node, "vector": text})
        return range(first, first + len(self.nodes))

    def forbid(self, sides: Sequence[tuple[Vector, bool]]) -> None:
        """None of the finitely many weights puts these vectors on these sides."""
        for unit in range(len(self.nodes)):
            clause = [self.variables(v)[unit] * (-1 if fires else 1) for v, fires in sides]
            self._formula.add(clause, {"rule": "threshold"})

    def learn(self, lemma: Lemma, balanced: bool = True) -> None:
        """Forbid the lemma's pattern in every unit; and its opposite, if its sum is exactly 0."""
        columns = [
            [-variable for variable in self.variables(v)] if factor > 0 else self.variables(v)
            for v, factor in lemma
        ]
        multipliers = [number_text(abs(factor)) for _, factor in lemma]
        reason = {"rule": "threshold", "multipliers": multipliers}
        for clause in zip(*columns, strict=True):
            # Without a bias w.v can be stuck at 0, so a pattern needs a strict inequality.
            if self.spec.kind.has_bias or max(clause) > 0:
                self._formula.add(list(clause), reason)
            if balanced and (self.spec.kind.has_bias or min(clause) < 0):
                self._formula.add([-literal for literal in clause], reason)
