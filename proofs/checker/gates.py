"""Claims about the fewest gates of any acyclic circuit: a circuit, and refutations below it.

Soundness: if `conclude` returns, every circuit of these gates and this depth that gives the labels
has at least `lower` gates, and some has at most `upper`. It trusts the lemmas of realizability, and
that a least circuit has a normal form. docs/spec/gates.md proves that, and the rules.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from math import inf
from typing import Any

from .fields import Invalid, Record, array, integer, record, require, within_limit
from .heartbeat import beating
from .question import Question, Vector
from .realizability.judge import Realizability
from .realizability.premises import Premises, Supposed
from .realizability.symmetry import Fact, Symmetries, Symmetry

LEAST = "least circuit (every gate of it is used, and one such has the greatest truth tables)"

MAX_GATES = 200  # In a refutation.

_CLAIM_FIELDS = {"kind", "architecture", "unit", "depth", "points", "labels", "lower", "upper"}


class Gates:
    """Every circuit has at least `lower` gates, and one has `upper`.

    `architecture` is the numbers of inputs and outputs. A `lower` of None says that none exists.
    """

    def __init__(self, claim: Record) -> None:
        self._claim = record(claim, "the claim", _CLAIM_FIELDS)
        array(claim.get("architecture"), "the architecture", 2)
        self._question = question = Question(claim)
        self._kind = replace(question.units[question.inputs], sources=())
        can_cut = not self._kind.values or 0 in self._kind.values
        require(self._kind.degree == 1 and self._kind.has_bias and can_cut, "not a kind of gate")
        self._depth, self._lower, self._upper = (
            inf if claim.get(key) is None else integer(claim[key], key, range(1, 2**63))
            for key in ("depth", "lower", "upper")
        )
        require(self._lower <= self._upper, "the bounds cross")
        self.lemmas: set[str] = set()
        self._judge: Realizability | None = None
        self._proved_lower: float = len(question.outputs)
        self._proved_upper = inf
        depth = f" of depth at most {self._depth}" if self._depth < inf else ""
        gives = f"gives {question.task}, with a gate of its own for each output"
        circuit = f"circuit{depth} of threshold gates{question.kind_text} that {gives}"
        size = f"{self._lower}" if self._lower == self._upper else f"at least {self._lower}"
        if self._lower < self._upper < inf:
            size += f" and at most {self._upper}"
        self.statement = f"the fewest gates in a {circuit}, is {size}"
        if self._lower == inf:
            self.statement = f"there is no {circuit}"

    def take(self, step: Record) -> None:
        if step["rule"] == "circuit":
            self._close_part()
            self._begin_circuit(step)
        elif step["rule"] in ("gates", "cascade"):
            self._close_part()
            self._begin_refutation(step)
        elif step["rule"] == "conflict":
            self._check_conflict(step)
        elif self._judge is None:
            raise Invalid("a circuit or a number of gates must come first")
        else:
            self._judge.take(step)

    def conclude(self) -> None:
        self._close_part()
        require(self._proved_upper <= self._upper, "no circuit of that size")
        # Going down from the outputs, each level has at most fan-in times the gates of the last.
        levels = range(int(min(self._depth, MAX_GATES + 1)))
        most = len(self._question.outputs) * sum(self._kind.fan_in**level for level in levels)
        is_beyond_all = self._proved_lower > most and self._depth <= MAX_GATES
        require(self._proved_lower >= self._lower or is_beyond_all, "a smaller size is not refuted")

    def _asked(self, architecture: object, verdict: str) -> Record:
        rows = {key: self._claim[key] for key in ("points", "labels")}
        return {"architecture": architecture, "verdict": verdict, **rows}

    def _begin_circuit(self, step: Record) -> None:
        claim = self._asked(step.get("architecture"), "yes")
        self._judge, circuit = _Evaluation(claim), Question({**claim, "points": []}, False)
        require(circuit.inputs == self._question.inputs, "the circuit has other inputs")
        depths = [0] * circuit.inputs
        for unit in circuit.units.values():
            require(replace(unit, sources=()) == self._kind, "a gate is of another kind")
            depths.append(1 + max(depths[source] for source in unit.sources))
        require(max(depths) <= self._depth, "the circuit is too deep")
        self._proved_upper = min(self._proved_upper, len(circuit.units))

    def _begin_refutation(self, step: Record) -> None:
        gates = integer(step.get("gates"), "the number of gates")
        require(gates == self._proved_lower, "sizes must go up by one from the number of outputs")
        within_limit(gates, MAX_GATES, "gates in a refutation")
        inputs, outputs = self._question.inputs, len(self._question.outputs)
        kind = self._claim.get("unit", {"degree": 1, "restriction": "real", "has_bias": True})
        nodes = range(inputs, inputs + gates)
        units = [{"sources": list(range(node)), **kind} for node in nodes]
        cascade = {"inputs": inputs, "units": units, "outputs": list(nodes[-outputs:])}
        claim = self._asked(cascade, "no")
        if step["rule"] == "cascade":  # The last gate of a least circuit is an output.
            require(outputs == 1, "several outputs need not be the last gates")
            self._judge = Realizability(claim)
        else:
            self._judge = _Refutation(claim, self._depth)
        self._proved_lower += 1

    def _check_conflict(self, step: Record) -> None:
        """Equal points get equal values; and without negative weights, higher points no lower."""
        question = self._question
        output = question.output(step.get("output"))
        one, zero = (question.row(row) for row in array(step.get("rows"), "rows", 2))
        require(question.label(output, one) > question.label(output, zero), "not a 1 and a 0")
        p, q = question.points[one], question.points[zero]
        is_below = all(x * q[-1] <= y * p[-1] for x, y in zip(p, q, strict=True))
        require(p == q or (is_below and self._kind.nonnegative), "the rows do not conflict")
        self._proved_lower = inf

    def _close_part(self) -> None:
        if self._judge is not None:
            self._judge.conclude()
            self.lemmas |= self._judge.lemmas


class _Evaluation(Realizability):
    """Evaluates a gate on all 0/1 points at once, in one integer with two bytes for each point."""

    @cached_property
    def _columns(self) -> list[bytes]:
        """Each input's values at all the points, or nothing unless they are all 0 or 1."""
        points = self._question.points
        if self._question.is_cube:
            runs = (2**k for k in range(self._question.inputs))
            return [(b"\0" * run + b"\1" * run) * (len(points) // run // 2) for run in runs]
        are_bits = all(map({0, 1}.issuperset, points))  # A point's scale is then 1.
        return list(map(bytes, zip(*points, strict=True)))[:-1] if are_bits else []

    def _values_of(self, node: int, parameters: Vector, scale: int) -> Sequence[Any]:
        """Each sum is above -2^15 and below 2^15, so with 2^15 added its top bit is the value."""
        if sum(map(abs, parameters)) >= 2**15 or not (columns := self._columns):
            return super()._values_of(node, parameters, scale)
        (*weights, bias), pairs = parameters, bytearray(b"\1\0" * len(columns[0]))
        total = (bias + 2**15) * int.from_bytes(pairs, "little")
        for source, weight in beating(
            zip(self._question.units[node].sources, weights, strict=True)
        ):
            pairs[::2] = columns[source] if source < len(columns) else self._values[source]
            total += weight * int.from_bytes(pairs, "little")
        return total.to_bytes(len(pairs), "little")[1::2].translate(b"\0" * 128 + b"\1" * 128)

    def _wrong_rows(self, output: int) -> list[int]:
        labels = self._question.labels[output].replace("0", "\0").replace("1", "\1").encode()
        is_equal = self._values.get(self._question.outputs[output]) == labels
        return [] if is_equal else super()._wrong_rows(output)


class _Refutation(Realizability):
    """No least circuit has the gates of this cascade, whichever of them are the outputs."""

    def __init__(self, claim: Record, depth: float) -> None:
        super().__init__(claim)
        self.lemmas.add(LEAST)
        self._premises = _CircuitPremises(self._question, self.lemmas, depth)

    def take(self, step: Record) -> None:
        require(step["rule"] != "witness", "a witness is about one wiring only")
        super().take(step)


class _CircuitSymmetries(Symmetries):
    """Any gate may be an output, so none is oriented, and the tables of all are compared."""

    @cached_property
    def anchors(self) -> dict[int, int]:
        return {}

    def _compared_nodes(self) -> list[int]:
        return list(self._question.units)

    def _has_sign_cells(self, node: int) -> bool:
        return False  # A swap moves a gate to a place with other sources.

    def _swap(self, step: Record, axes: tuple[int, ...]) -> Symmetry:
        first, later = map(self._question.node, array(step["swap"], "swap", 2))
        require(first < later, "swapped units must be in increasing order")
        wires = tuple(_wire(source, later) for source in range(first, later))
        return Symmetry([(first, later)], [(point, point) for point in self.demands], wires)


def _wire(source: int, node: int) -> Fact:
    return "nonzero", node, frozenset([source]), 1


class _CircuitPremises(Premises):
    def __init__(self, question: Question, lemmas: set[str], depth: float) -> None:
        super().__init__(question, lemmas)
        self._symmetries, self._depth_limit = _CircuitSymmetries(question), depth
        self._rules = {
            **{rule: self._rules[rule] for rule in ("link", "threshold", "fan_in", "order")},
            "label": self._selected_label,
            "selected": self._selected,
            "exclusive": self._exclusive,
            "used": self._used,
            "normal": self._normal,
            "depth": self._depth,
        }

    def _meaning(self, step: Record) -> Fact:
        if step.get("means") not in ("output", "deep"):
            return super()._meaning(step)
        node = self._question.node(step.get("node"))
        if step["means"] == "output":
            return "output", node, self._question.output(step.get("output"))
        return "deep", node, integer(step.get("depth"), "the depth")

    def _is_no_output(self, node: int, supposed: Supposed) -> bool:
        outputs = range(len(self._question.outputs))
        return all(supposed.get(("output", node, output)) is False for output in outputs)

    def _selected_label(self, step: Record, literals: list[int], supposed: Supposed) -> None:
        """The gate that is an output has its label."""
        question = self._question
        node, output = question.node(step.get("node")), question.output(step.get("output"))
        row = question.row(step.get("row"))
        require(supposed.get(("output", node, output)), "the gate need not be that output")
        value = supposed.get(self._fires(node, question.points[row]))
        require(value == (not question.label(output, row)), "not that row's label")

    def _selected(self, step: Record, literals: list[int], supposed: Supposed) -> None:
        """Some gate is the output."""
        output = self._question.output(step.get("output"))
        values = {supposed.get(("output", node, output)) for node in self._question.units}
        require(values == {False}, "a gate is left out")

    def _exclusive(self, step: Record, literals: list[int], supposed: Supposed) -> None:
        """An output is one gate, and a gate is at most one output."""
        chosen = [fact for fact, holds in supposed.items() if holds and fact[0] == "output"]
        nodes, outputs = {fact[1] for fact in chosen}, {fact[2] for fact in chosen}
        require(min(len(nodes), len(outputs)) < len(chosen), "the choices are compatible")

    def _used(self, step: Record, literals: list[int], supposed: Supposed) -> None:
        """A gate is an output, or a later gate has a nonzero weight on it."""
        node = self._question.node(step.get("node"))
        wires = (supposed.get(_wire(node, reader)) for reader in self._question.readers[node])
        is_unread = all(wire is False for wire in wires)
        require(is_unread and self._is_no_output(node, supposed), "the gate may be used")

    def _normal(self, step: Record, literals: list[int], supposed: Supposed) -> None:
        """If gates can be negated, each that is no output fires at the first labelled point."""
        node = self._question.node(step.get("node"))
        unit, first = self._question.units[node], next(iter(self._symmetries.demands), None)
        is_symmetric = unit.values[0] == -unit.values[-1] if unit.values else unit.is_free
        require(is_symmetric and self._is_no_output(node, supposed), "the gate cannot be negated")
        require(first and supposed.get(self._fires(node, first)) is False, "not the first point")

    def _depth(self, step: Record, literals: list[int], supposed: Supposed) -> None:
        """A gate is deeper than its sources, and no deeper than the limit."""
        source, node = (self._question.node(step.get(key)) for key in ("source", "node"))
        depth = integer(step.get("depth"), "the depth")
        is_deep = depth == 1 or supposed.get(("deep", source, depth))
        require(is_deep and supposed.get(_wire(source, node)), "no such path")
        is_denied = depth >= self._depth_limit or supposed.get(("deep", node, depth + 1)) is False
        require(is_denied, "that depth is allowed")
