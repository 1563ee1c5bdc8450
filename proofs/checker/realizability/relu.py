"""The premises about one layer of ReLU units under one of the outputs. See docs/spec/relu.md.

The output's sum is its bias plus, for each hidden unit j, max(0, u_j) if the unit is positive and
otherwise min(0, u_j). The *parameters* are the coefficients of each affine u_j, and then that bias.
"""

from collections.abc import Container

from ..fields import Record, array, big_integers, integer, integers, require
from ..question import Question, Unit, Vector
from .premises import Premises, Supposed
from .symmetry import Fact
from .witness import refute

RESCALING = "rescaling (a ReLU unit absorbs the size of one output's weight on it)"
SORTING = "sorting (the units of a layer can be put in any order)"


class ReluPremises(Premises):
    """None of the meanings and rules for threshold units applies here."""

    def __init__(self, question: Question, lemmas: set[str]) -> None:
        super().__init__(question, lemmas)
        self._rules = {"piece": self._piece, "threshold": self._linear, "order": self._sorted}
        self._hidden = range(len(question.units) - len(question.outputs))
        self._node: int | None = None  # The output that all the variables are about.
        self._compared: list[Vector] | None = None

    def declare_symmetry(self, step: Record) -> None:
        require(self._compared is None, "the units can be sorted in only one way")
        rows = map(self._question.row, array(step.get("rows"), "rows"))
        self._compared = [self._question.points[row] for row in rows]

    def _meaning(self, step: Record) -> Fact:
        question, means = self._question, step.get("means")
        if means == "agree":
            return "agree", self._unit(step), integer(step.get("length"), "the length")
        node = integer(step.get("node"), "the output's node", question.outputs)
        if self._node is None:
            self._check_layers(node)
        require(node == self._node, "the variables must be about one output")
        if means == "positive":
            return "positive", self._unit(step)
        require(means == "side", "any other meaning speaks only of threshold units")
        length = len(self._hidden) * (question.inputs + 1) + 1
        return "side", big_integers(step.get("vector"), "the vector", length)

    def _check_layers(self, node: int) -> None:
        question = self._question
        hidden = tuple(question.inputs + unit for unit in self._hidden)
        is_plain = question.units[question.inputs] == Unit(tuple(range(question.inputs)))
        require(is_plain and question.units[node] == Unit(hidden), "not one plain hidden layer")
        self._node = node
        self._lemmas.add(RESCALING)

    def _unit(self, step: Record) -> int:
        return integer(step.get("unit"), "the hidden unit", self._hidden)

    def _sum(self, point: Vector, units: Container[int], has_bias: bool = False) -> Fact:
        """The fact that these u_j, and perhaps the bias, add up to at least 0 at the point."""
        entries = [x if unit in units else 0 for unit in self._hidden for x in point]
        return "side", (*entries, point[-1] if has_bias else 0)

    def _piece(self, step: Record, literals: list[int], supposed: Supposed) -> None:
        """A piece that is at least the sum where the label is 1, or at most where 0, has it too."""
        question = self._question
        output, row = question.output(step.get("output")), question.row(step.get("row"))
        require(question.outputs[output] == self._node, "the variables are about another output")
        label, point = question.label(output, row), question.points[row]
        units = set(integers(step.get("units"), "units"))
        piece = supposed.get(self._sum(point, units, has_bias=True))
        require(piece == (not label), "the piece must be denied that row's label")
        for unit in self._hidden:
            if supposed.get(("positive", unit)) != (not label):
                is_nonnegative = supposed.get(self._sum(point, {unit}))
                require(is_nonnegative == ((unit in units) == label), "the piece is no bound")

    def _linear(self, step: Record, literals: list[int], supposed: Supposed) -> None:
        """No parameters are on these sides of these vectors."""
        facts = [self.facts[abs(literal)] for literal in literals]
        require(all(fact[0] == "side" for fact in facts), "not sides of the parameters")
        factors = big_integers(step.get("multipliers"), "multipliers", len(facts))
        terms = [((*f[1], 0), supposed[f], m) for f, m in zip(facts, factors, strict=True)]
        refute(Unit((), has_bias=False), terms)

    def _sorted(self, step: Record, literals: list[int], supposed: Supposed) -> None:
        """The first fact on which a unit differs from the next one holds for the earlier unit."""
        require(self._compared is not None, "no symmetry is declared")
        unit, points = self._unit(step), self._compared or []
        require(unit + 1 in self._hidden, "no unit follows")
        position = integer(step.get("position"), "the position", range(len(points) + 1))
        require(position == 0 or supposed.get(("agree", unit, position)), "may differ earlier")
        earlier, following = (
            supposed.get(self._sum(points[position - 1], {j}) if position else ("positive", j))
            for j in (unit, unit + 1)
        )
        differ = supposed.get(("agree", unit, position + 1)) is False
        objections = [earlier is False, following is True, differ]
        require(sum(objections) >= 2, "the clause does not follow from the ordering")
        self._lemmas.add(SORTING)
