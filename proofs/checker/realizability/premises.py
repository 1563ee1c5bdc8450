"""The clauses that a refutation starts from. Each is checked against the question itself.

A variable means a fact about a supposed network. A clause is admitted if the facts that would
falsify it cannot all hold.
"""

from collections.abc import Callable
from functools import cache

from ..fields import Invalid, Record, array, big_integers, integer, integers, require
from ..question import Question, Vector
from .finite_weights import exhaust
from .symmetry import ORDERING, ORIENTATION, Fact, Symmetries, Symmetry
from .witness import refute

Supposed = dict[Fact, bool]

SPARSE = "zero weights (nudging a unit off its ties keeps the sides that its zero weights give)"


def _zero_weights(node: int, supposed: Supposed) -> set[int]:
    """The positions of the unit's weights that are supposed to be 0."""
    false_facts = (fact for fact, holds in supposed.items() if fact[0] == "nonzero" and not holds)
    return {place for fact in false_facts if fact[1] == node and fact[3] == 1 for place in fact[2]}


class Premises:
    def __init__(self, question: Question, lemmas: set[str]) -> None:
        self._question = question
        self._lemmas = lemmas
        self._symmetries = Symmetries(question)
        self._declared: dict[int, Symmetry] = {}
        self.facts: dict[int, Fact] = {}
        self._fires = cache(self._fact_that_fires)
        self._rules: dict[str, Callable[[Record, list[int], Supposed], None]] = {
            "label": self._label,
            "link": self._link,
            "differ": self._differ,
            "cut": self._cut,
            "fall": self._fall,
            "slope": self._slope,
            "threshold": self._threshold,
            "gate": self._gate,
            "fan_in": self._fan_in,
            "orient": self._orient,
            "order": self._order,
        }

    def declare_symmetry(self, step: Record) -> None:
        number = integer(step.get("symmetry"), "the symmetry's number")
        require(number not in self._declared, "the symmetry is declared twice")
        self._declared[number] = self._symmetries.read(step)

    def declare_variable(self, step: Record) -> None:
        variable = integer(step.get("variable"), "the variable", range(1, 2**63))
        require(variable not in self.facts, "the variable is declared twice")
        self.facts[variable] = self._meaning(step)

    def admit(self, step: Record, literals: list[int]) -> None:
        require(step["rule"] in self._rules, "unknown rule")
        require(all(abs(literal) in self.facts for literal in literals), "undeclared variable")
        supposed = {self.facts[abs(literal)]: literal < 0 for literal in literals}
        self._rules[step["rule"]](step, literals, supposed)

    def _meaning(self, step: Record) -> Fact:
        question, means = self._question, step.get("means")
        if means == "agree":
            number = integer(step.get("symmetry"), "the symmetry", self._declared)
            return "agree", number, integer(step.get("length"), "the length")
        node = question.node(step.get("node"))
        if means == "fires":
            return self._fires(node, question.points[question.row(step.get("row"))])
        if means == "side":
            length = question.units[node].weight_count + 1
            return self._side(node, big_integers(step.get("vector"), "the vector", length))
        if means == "nonzero":
            places = frozenset(integers(step.get("weights"), "weights"))
            least = integer(step.get("least"), "least", range(1, len(places) + 1))
            require(
                min(places) >= 0 and max(places) < question.units[node].weight_count,
                "no such weight",
            )
            return "nonzero", question.shares.get(node, node), places, least
        require(means in ("differs", "falls"), "unknown meaning")
        return means, node, *(question.points[row] for row in self._two_rows(step))

    def _two_rows(self, step: Record) -> list[int]:
        return [self._question.row(row) for row in array(step.get("rows"), "rows", 2)]

    def _fact_that_fires(self, node: int, point: Vector) -> Fact:
        if self._question.hidden_sources(node):
            return "fires", node, point
        return self._side(node, self._question.features(self._question.units[node], point))

    def _side(self, node: int, vector: Vector) -> Fact:
        return "side", self._question.shares.get(node, node), vector

    def _label(self, step: Record, literals: list[int], supposed: Supposed) -> None:
        """An output has its label."""
        question = self._question
        output, row = question.output(step.get("output")), question.row(step.get("row"))
        fact = self._fires(question.outputs[output], question.points[row])
        require(supposed.get(fact) == (not question.label(output, row)), "not that row's label")

    def _link(self, step: Record, literals: list[int], supposed: Supposed) -> None:
        """A unit's value at a point is its side of the vector that its sources show there."""
        question = self._question
        node, point = (
            question.node(step.get("node")),
            question.points[question.row(step.get("row"))],
        )
        if (fires := supposed.get(self._fires(node, point))) is None:
            raise Invalid("the clause does not mention the unit at that row")
        pattern = []
        for source in question.hidden_sources(node):
            value = supposed.get(self._fires(source, point))
            if value is None:
                # The weight is positive: giving the source the unit's value keeps that value.
                require(self._symmetries.anchors.get(source) == node, "a source is left out")
                self._lemmas.add(ORIENTATION)
            pattern.append(int(fires if value is None else value))
        entry = self._side(node, question.features(question.units[node], point, pattern))
        require(supposed.get(entry) == (not fires), "the table entry does not match the sources")

    def _differ(self, step: Record, literals: list[int], supposed: Supposed) -> None:
        """A unit that differs on two points does not have one value at both."""
        facts = [fact for fact, holds in supposed.items() if holds and fact[0] == "differs"]
        require(len(facts) == 1, "the clause must deny one difference")
        _, node, *points = facts[0]
        values = {supposed.get(self._fires(node, point)) for point in points}
        require(values in ({True}, {False}), "the clause must make the two values equal")

    def _cut(self, step: Record, literals: list[int], supposed: Supposed) -> None:
        """If an output differs on two points, so does a unit of any cut below it."""
        question = self._question
        output, rows = question.output(step.get("output")), self._two_rows(step)
        require(len({question.label(output, row) for row in rows}) == 2, "the labels are equal")
        points = [question.points[row] for row in rows]
        reached = {question.outputs[output]}
        for node, unit in reversed(question.units.items()):
            if node in reached and supposed.get(("differs", node, *points)) is not False:
                reached.update(unit.sources)
        require(min(reached) >= question.inputs, "a path from the inputs avoids the cut")

    def _fall(self, step: Record, literals: list[int], supposed: Supposed) -> None:
        """A unit falls between two points exactly if it fires at the first and not the second."""
        facts = [fact for fact in supposed if fact[0] == "falls"]
        require(len(facts) == 1, "the clause must mention one fall")
        high, low = (supposed.get(self._fires(facts[0][1], point)) for point in facts[0][2:])
        does, does_not = (high, low) == (True, False), high is False or low is True
        require(does_not if supposed[facts[0]] else does, "the values allow that")

    def _slope(self, step: Record, literals: list[int], supposed: Supposed) -> None:
        """Where an output with positive weights falls, so does one of its sources."""
        question = self._question
        output, rows = question.output(step.get("output")), self._two_rows(step)
        require([question.label(output, row) for row in rows] == [1, 0], "not a 1 and then a 0")
        node, points = question.outputs[output], [question.points[row] for row in rows]
        for source in question.units[node].sources:
            require(self._symmetries.anchors.get(source) == node, "a weight may be negative")
            require(supposed.get(("falls", source, *points)) is False, "a source is left out")
        self._lemmas.add(ORIENTATION)

    def _threshold(self, step: Record, literals: list[int], supposed: Supposed) -> None:
        """No weights put one unit on these sides of these vectors, if the named weights are 0."""
        mentioned = [self.facts[abs(literal)] for literal in literals]
        facts = [fact for fact in mentioned if fact[0] != "nonzero"]
        require(
            facts and all(f[:2] == ("side", facts[0][1]) for f in facts), "not one unit's sides"
        )
        unit, terms = self._question.units[facts[0][1]], [(f[2], supposed[f]) for f in facts]
        if len(facts) < len(mentioned):
            zero = _zero_weights(facts[0][1], supposed)
            terms = [(tuple(0 if k in zero else x for k, x in enumerate(v)), s) for v, s in terms]
            require(any(vector[-1] for vector, _ in terms), "zero weights allow ties on directions")
            self._lemmas.add(SPARSE)
        if "multipliers" in step:
            factors = big_integers(step["multipliers"], "multipliers", len(facts))
            self._lemmas |= refute(unit, [(*t, m) for t, m in zip(terms, factors, strict=True)])
        else:
            exhaust(unit, terms)

    def _gate(self, step: Record, literals: list[int], supposed: Supposed) -> None:
        """A fixed gate has the value that the named sources force, whatever the others are."""
        question = self._question
        node = question.node(step.get("node"))
        unit, point = question.units[node], question.points[question.row(step.get("row"))]
        fires = supposed.get(self._fires(node, point))
        if unit.quota is None or fires is None:
            raise Invalid("the clause does not mention a fixed gate at that row")
        sources = question.hidden_sources(node)
        pattern = [supposed.get(self._fires(source, point), fires) for source in sources]
        *values, scale = question.features(unit, point, pattern)
        require((sum(values) >= unit.quota * scale) != fires, "the gate can have that value")

    def _fan_in(self, step: Record, literals: list[int], supposed: Supposed) -> None:
        """Counts of nonzero weights on disjoint sets add up, and stay within the fan-in."""
        facts = [fact for fact in supposed if fact[0] == "nonzero"]
        require(len({fact[1] for fact in facts}) == 1, "not one unit's weights")
        places = [place for fact in facts if supposed[fact] for place in fact[2]]
        require(len(set(places)) == len(places), "a weight is counted twice")
        total = sum(fact[3] for fact in facts if supposed[fact])
        caps = [f[3] - 1 for f in facts if not supposed[f] and f[2].issuperset(places)]
        require(total > min([self._question.units[facts[0][1]].fan_in, *caps]), "the count fits")

    def _orient(self, step: Record, literals: list[int], supposed: Supposed) -> None:
        """The first reader of a unit that can be negated has a positive weight on it."""
        node = self._question.node(step.get("node"))
        require(node in self._symmetries.anchors, "that unit cannot be negated")
        reader = self._symmetries.anchors[node]
        axis = (*(int(source == node) for source in self._question.units[reader].sources), 0)
        require(supposed.get(("side", reader, axis)) is False, "not the first reader's weight")
        self._lemmas.add(ORIENTATION)

    def _order(self, step: Record, literals: list[int], supposed: Supposed) -> None:
        """Lex-leader: the first cell that differs from its image under a symmetry is a 1."""
        number = integer(step.get("symmetry"), "the symmetry", self._declared)
        symmetry = self._declared[number]
        position = integer(step.get("position"), "the position", range(len(symmetry)))
        applies = position == 0 and all(supposed.get(fact) is False for fact in symmetry.unless)
        require(applies or supposed.get(("agree", number, position)), "may differ earlier")
        cell, image = map(supposed.get, symmetry.cells(position, self._fires))
        # Unless they agree here too, the cell is 1 and image is 0.
        differ = supposed.get(("agree", number, position + 1)) is False
        objections = [cell is False, image is True, differ]
        require(sum(objections) >= 2, "the clause does not follow from the ordering")
        self._lemmas.add(ORDERING)
