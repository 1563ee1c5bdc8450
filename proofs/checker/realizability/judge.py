"""Claims that an architecture can, or cannot, give some points their labels.

Soundness: if `conclude` returns, then for a yes some allowed weights give every label, and for a no
none do. The same holds for each output alone whose verdict the claim gives.

A yes trusts no lemma. A no is a Farkas witness, an exhaustive search of finite weights, or a
resolution proof from premises that hold for some network if there is any. It may trust generic
weights, zero weights, orientation and ordering, and reports those it used.
docs/spec/certificates.md proves them, and docs/spec/relu.md those about ReLU units.
"""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from itertools import repeat
from math import lcm
from operator import mul
from typing import TYPE_CHECKING, Any

from ..fields import Invalid, Record, array, big_integers, integers, rational, record, require
from ..heartbeat import beating
from ..question import Question, Unit, Vector, Vectors
from .finite_weights import exhaust
from .premises import Premises
from .resolution import ClauseDatabase
from .witness import refute

if TYPE_CHECKING:
    from .branch_and_bound import OpenCases

QUESTION_FIELDS = {"architecture", "unit", "readout", "points", "labels"}
_CLAIM_FIELDS = {"kind", "hidden", "verdict", "outputs", *QUESTION_FIELDS}


class Realizability:
    """Checks a yes by evaluating its units, and a no by its witness or its refutation."""

    def __init__(self, claim: Record) -> None:
        self._question = question = Question(record(claim, "the claim", _CLAIM_FIELDS))
        self._verdict = claim.get("verdict")
        require(self._verdict in ("yes", "no"), "the verdict must be yes or no")
        count = len(question.outputs)
        self._output_verdicts = array(claim.get("outputs", ["unknown"] * count), "outputs", count)
        known = all(verdict in ("yes", "no", "unknown") for verdict in self._output_verdicts)
        require(known, "an output's verdict must be yes, no or unknown")
        self.lemmas: set[str] = set()
        self._premises = Premises(question, self.lemmas)
        if question.has_relu:
            from .relu import ReluPremises

            self._premises = ReluPremises(question, self.lemmas)
        self._clauses = ClauseDatabase()
        self._values: dict[int, Sequence[Any]] = {}
        self._shared: dict[int, tuple[Vector, int]] = {}
        self._features: tuple[Unit | None, Sequence[Vector]] = None, []
        self._sums: tuple[Vector | None, list[tuple[int, int]]] = None, []
        self._refuted_outputs: set[int] = set()
        self._cases: OpenCases | None = None
        which = "some" if self._verdict == "yes" else "no"
        self.statement = f"{which} {question.name} gives {question.task}"
        if count > 1 and "outputs" in claim:
            verdicts = self._output_verdicts
            if count > 20:
                verdicts = [f"{amount} {verdict}" for verdict, amount in Counter(verdicts).items()]
            self.statement += f"; each output alone: {', '.join(verdicts)}"

    def take(self, step: Record) -> None:
        match step["rule"]:
            case "unit":
                self._evaluate(step)
            case "witness" if step.keys() == {"rule", "output"}:
                self._open_finite_weights(self._question.output(step["output"]))
            case "split" | "bound":
                if not (self._cases and self._cases.open):
                    raise Invalid("no case is open")
                (self._cases.split if step["rule"] == "split" else self._cases.bound)(step)
            case "witness":
                self._check_witness(step)
            case "symmetry":
                self._premises.declare_symmetry(step)
            case "shard":
                self._check_shard(step)
            case _:
                self._reason(step, self._clauses, [])

    def conclude(self) -> None:
        self._open(None)
        for output, verdict in enumerate(self._output_verdicts):
            if "yes" in (verdict, self._verdict):
                self._compare(output)
            require(
                verdict != "no" or output in self._refuted_outputs, f"output {output}: no witness"
            )
        is_refuted = self._refuted_outputs or self._clauses.has_empty_clause
        require(self._verdict == "yes" or is_refuted, "no witness, and no complete refutation")

    def _open(self, cases: "OpenCases | None") -> None:
        require(not (self._cases and self._cases.open), "a case is left open")
        self._cases = cases

    def _open_finite_weights(self, output: int) -> None:
        """Suppose that allowed weights give an output its labels. No case may be left open."""
        from .branch_and_bound import OpenCases, weight_demand

        question = self._question
        unit = question.units[node := question.outputs[output]]
        require(unit.values and not question.hidden_sources(node), "not a neuron of finite weights")
        size, demand = unit.weight_count, partial(weight_demand, question, output)
        self._open(OpenCases([unit.values] * size, [0] * size, 0, demand))
        self._refuted_outputs.add(output)

    def _reason(self, step: Record, clauses: ClauseDatabase, cube: list[int]) -> None:
        """Take a step that declares a variable or adds a clause, supposing that `cube` holds."""
        if step["rule"] == "variable":
            self._premises.declare_variable(step)
            return
        literals = integers(step.get("literals"), "literals")
        if step["rule"] == "derive":
            clauses.check_implied(literals, step.get("hints"))
        elif step["rule"] == "assume":
            require(set(literals) & set(cube), "the shard does not assume that")
        else:
            self._premises.admit(step, literals)
        clauses.add(step.get("clause"), literals)
        clauses.forget(step.get("forget", []))

    def _check_shard(self, step: Record) -> None:
        """Refute a cube. The variables and clauses that the shard's steps add end with it."""
        cube, facts = integers(step.get("assume"), "assume"), self._premises.facts
        require(not self._question.has_relu, "shards speak only of threshold units")
        require(all(abs(literal) in facts for literal in cube), "undeclared variable")
        if step["steps"] is not None:
            clauses, self._premises.facts = self._clauses.copy(), facts.copy()
            for inner_step in step["steps"]:
                self._reason(inner_step, clauses, cube)
            require(clauses.has_empty_clause, "the shard is not refuted")
            self._premises.facts = facts
        self._clauses.rule_out(cube)

    def _evaluate(self, step: Record) -> None:
        question = self._question
        node = question.node(step.get("node"))
        unit, sources = question.units[node], question.hidden_sources(node)
        require(node not in self._values, "the unit is given twice")
        require(all(source in self._values for source in sources), "a source has no weights yet")
        weights = big_integers(step.get("weights"), "weights", unit.weight_count)
        bias, scale = rational(step.get("bias"))
        require(not unit.nonnegative or min(weights) >= 0, "a weight is negative")
        require(
            not unit.values or all(w in unit.values for w in weights), "a weight is not allowed"
        )
        require(unit.has_bias or bias == 0, "this unit has no bias")
        require(sum(map(bool, weights)) <= unit.fan_in, "too many weights are nonzero")
        require(unit.quota is None or bias == -unit.quota * scale, "not the fixed gate's bias")
        parameters = (*(weight * scale for weight in weights), bias)
        shared = self._shared.setdefault(question.shares.get(node, node), (parameters, scale))
        require(shared == (parameters, scale), "shared weights differ")
        self._values[node] = self._values_of(node, parameters, scale)

    def _values_of(self, node: int, parameters: Vector, scale: int) -> Sequence[Any]:
        question, bias = self._question, parameters[-1]
        unit, sources = question.units[node], question.hidden_sources(node)
        if self._features[0] != unit:  # The units of a layer share their features.
            self._features = unit, self._features_of(unit, [self._values[s] for s in sources])
            self._sums = None, []
        vectors = self._features[1]
        if self._sums[0] != parameters[:-1]:  # Neighbours often differ only in their bias.
            self._sums = parameters[:-1], self._weighted_sums(parameters[:-1], vectors)
        pairs = self._sums[1]
        if question.has_relu and node not in question.outputs:
            return [Fraction(max(0, s + bias * q), q * scale) for s, q in pairs]
        return [total + bias * q >= 0 for total, q in pairs]

    def _weighted_sums(self, slopes: Vector, vectors: Sequence[Vector]) -> list[tuple[int, int]]:
        """Each vector's sum without the bias, and its entry for the bias."""
        if vectors is not self._question.points or not self._question.is_cube:
            paced = vectors if isinstance(vectors, Vectors) else beating(vectors)
            return [(sum(map(mul, slopes, vector)), vector[-1]) for vector in paced]
        sums = [0]
        for slope in slopes:  # Each input doubles the cube.
            sums += [total + slope for total in sums]
        return list(zip(sums, repeat(1)))

    def _features_of(self, unit: Unit, hidden: list[Sequence[Any]]) -> Sequence[Any]:
        """The unit's vector at each point, given the values of its hidden sources."""
        question = self._question
        if unit.degree == 1 and len(hidden) == len(unit.sources):
            return list(zip(*hidden, repeat(1)))
        if unit.degree == 1 and unit.sources == tuple(range(question.inputs)):
            return question.points
        rows = zip(question.points, *hidden, strict=True)
        return [question.features(unit, row[0], row[1:]) for row in beating(rows)]

    def _compare(self, output: int) -> None:
        if wrong := self._wrong_rows(output):
            raise Invalid(f"the network gets output {output} wrong at row {wrong[0]}")

    def _wrong_rows(self, output: int) -> list[int]:
        node = self._question.outputs[output]
        require(node in self._values, f"output {output} has no weights")
        pairs = enumerate(zip(self._values[node], self._question.labels[output], strict=True), 1)
        return [row for row, (value, label) in pairs if label == ("0" if value else "1")]

    def _check_witness(self, step: Record) -> None:
        question = self._question
        output = question.output(step.get("output"))
        node = question.outputs[output]
        rows = [question.row(row) for row in array(step.get("rows"), "rows")]
        labels = [question.label(output, row) for row in rows]
        unit, points = question.units[node], [question.points[row] for row in rows]
        if question.hidden_sources(node):
            clash = len(set(points)) == 1 and sorted(labels) == [False, True]
            is_even = step.get("multipliers") == ["1", "1"]
            require(
                clash and is_even, "above hidden units, a witness is one point with both labels"
            )
        else:
            vectors = [question.features(unit, point) for point in points]
            if "multipliers" in step:
                multipliers = big_integers(step["multipliers"], "multipliers", len(rows))
                common = lcm(*(vector[-1] for vector in vectors))
                factors = [m * (common // v[-1]) for m, v in zip(multipliers, vectors, strict=True)]
                self.lemmas |= refute(unit, list(zip(vectors, labels, factors, strict=True)))
            else:
                exhaust(unit, list(zip(vectors, labels, strict=True)))
        self._refuted_outputs.add(output)
