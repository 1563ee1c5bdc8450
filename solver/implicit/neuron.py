"""Counterexample-guided search for one neuron that computes an output of a circuit.

A yes holds on every row, by an exact test of equivalence. A no is a few rows that no neuron fits.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from math import gcd
from random import Random

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.matrices import Bits, Floats, Integers
from threshcap.models.circuit import Circuit, Threshold
from threshcap.models.evidence import Refutation, Step, Term, Witness, steps_for
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints, PointSet
from threshcap.models.units import PLAIN, Unit, UnitKind, UnitSpec
from threshcap.solver.implicit.diagrams import DecisionDiagram, on_and_off_sets
from threshcap.solver.implicit.equivalence import MANY_INPUTS, OutOfEffort, wrong_rows
from threshcap.solver.implicit.players import Ties, in_given_order
from threshcap.solver.implicit.rows import Sampler, distinct, homogeneous, spread
from threshcap.solver.separability.farkas import shortened
from threshcap.solver.separability.fit_neuron import fit_neuron, input_features
from threshcap.solver.separability.integer_weights import Exhausted
from threshcap.solver.separability.proposals import maximise_margin
from threshcap.solver.separability.separate import separate
from threshcap.solver.separability.weight_problem import with_bias

__all__ = ["MOST_LISTED_INPUTS", "NeuronSearch", "OutputNeurons"]

MOST_LISTED_INPUTS = 10

_TRADE_ROWS = 4
_TIE_BREAKS = 8
_FIRST_TRADE_ROUNDS, _LAST_TRADE_ROUNDS = 2, 8
# Past this, floating point cannot propose weights, and the exact simplex method is slow.
_WIDE_RANGE = 2**20
_FEW_CLASSES = 20
_MULTIPLES = 100_000
_HEAVY = 10_000
_FIRST_TURN = 1.0
_TURN_IS_OVER = "the search was cut short"

# A neuron, or rows that no neuron fits.
Outcome = Unit | Bits
# It improves a unit on some rows, and says why if the result may not be least there.
Minimiser = Callable[[LabelledPoints, UnitSpec, Unit, Deadline], tuple[Unit, str | None]]


class NeuronSearch:
    """Decides a circuit's one output, on the inputs that it reads if a weight may be 0."""

    def __init__(self, circuit: Circuit, kind: UnitKind, deadline: Deadline) -> None:
        self._all_inputs, self._kind, self._deadline = circuit.inputs, kind, deadline
        self._circuit, self._read = circuit, list(range(circuit.inputs))
        if kind.allows([0]):
            self._circuit, self._read = circuit.trimmed()
        self._sampler = Sampler(self._circuit, deadline)
        self._rows = np.zeros((0, self._circuit.inputs), dtype=bool)
        self._fires = np.zeros(0, dtype=bool)
        self._is_listed = self._circuit.inputs <= MOST_LISTED_INPUTS
        if self._is_listed:
            self._add(PointSet.cube(self._circuit.inputs).rows[:, :-1] == 1)

    def attempt(self) -> Outcome | None:
        """Try what is quick: list a small output, read off a weighted vote, or find a trade."""
        if self._is_listed:
            return self._widened(self._fit())
        if unit := self._own_gate():
            return self._widened(unit)
        self._add(self._sampler.boundary_rows())
        trade = self._trade(self._rows, _FIRST_TRADE_ROUNDS)
        return None if trade is None else self._widened(trade)

    def decide(self) -> Outcome:
        """Search to the end, once `attempt` has failed."""
        outcome = self._as_count() or self._with_ties()
        if outcome is None:
            outcome = self._refined(self._fit)
        if not isinstance(outcome, Unit) and len(outcome) > _TRADE_ROWS:
            trade = self._trade(outcome, _LAST_TRADE_ROUNDS)
            outcome = outcome if trade is None else trade
        return self._widened(outcome)

    def lighter_units(self, unit: Unit, minimise: Minimiser) -> Iterator[tuple[Unit, str | None]]:
        """Yield ever lighter units that are right on all rows, each with why it may not be least.

        A unit that is least on some rows, and right on all, is least on all. The minimiser gets
        turns of growing length, since its best so far may show that rows are missing.
        """
        spec, seconds = UnitSpec(tuple(range(self._circuit.inputs)), self._kind), _FIRST_TURN
        best = Unit(tuple(unit.weights[k] for k in self._weight_places), unit.bias)
        if not self._is_listed:
            self._add(self._sampler.boundary_rows(), *self._tightest_rows(best))
        kind = self._kind
        if _size(best) > _HEAVY and kind.degree == 1 and not kind.values and self._diagrams:
            for rounded in self._rounded_multiples(self._lightest_real_weights()):
                if _size(rounded) >= _size(best):
                    break
                if not self._finds_fault(rounded):
                    yield self._widened_unit(best := self._in_order(rounded)), _TURN_IS_OVER
                    break
        reason: str | None = _TURN_IS_OVER
        while reason == _TURN_IS_OVER:
            turn = self._deadline.with_budget(seconds, _TURN_IS_OVER, time.process_time)
            found, reason = minimise(self._sampler.labelled(self._rows), spec, best, turn)
            if found != best and self._finds_fault(found):
                reason = _TURN_IS_OVER
            else:
                yield self._widened_unit(best := self._in_order(found)), reason
                seconds *= 3

    def _lightest_real_weights(self) -> Floats | None:
        """Solve the linear relaxation by generating rows, which also serve the exact search."""
        while True:
            rows, known = self._rows.astype(float), len(self._rows)
            weights = maximise_margin(rows, self._fires, self._kind, self._deadline).weights
            if weights is not None:
                self._add(*self._extreme_rows([round(1000 * weight) for weight in weights]))
            if len(self._rows) == known:
                return weights

    def _rounded_multiples(self, weights: Floats | None) -> Iterator[Unit]:
        """Yield ever larger multiples of the weights that, once rounded, fit the rows so far."""
        if weights is None:
            return
        for scales in np.geomspace(1, 2 * len(weights), _MULTIPLES).reshape(-1, 200, 1):
            self._deadline.check()
            trials = np.rint(scales * weights)
            sums = trials @ self._rows.T
            lowest = sums.min(axis=1, where=self._fires, initial=np.inf)
            for trial in trials[lowest > sums.max(axis=1, where=~self._fires, initial=-np.inf)]:
                rows, whole = homogeneous(self._rows), list(map(int, trial))
                if unit := with_bias(rows, self._fires, whole, self._kind, self._deadline):
                    yield unit

    def _in_order(self, unit: Unit) -> Unit:
        if self._kind.degree > 1 or self._circuit.free[0] or not self._diagrams:
            return unit
        return in_given_order(unit, self._diagrams[0].chow_parameters(), self._circuit)

    def _tightest_rows(self, unit: Unit) -> Iterator[Bits]:
        """Yield varied rows nearest to a unit's threshold, which give linear bounds their force."""
        if self._kind.degree == 1 and self._diagrams:
            random, inputs = Random(0), self._circuit.inputs
            for _ in range(_TIE_BREAKS):
                nudged = [200 * inputs * w + random.randint(-99, 99) for w in unit.weights]
                yield from self._extreme_rows(nudged)

    def _refined(self, fit: Callable[[], Outcome]) -> Outcome:
        """Fit the rows, add some that the unit gets wrong, and repeat."""
        while isinstance(outcome := fit(), Unit) and self._finds_fault(outcome):
            pass
        return outcome

    def _finds_fault(self, unit: Unit) -> bool:
        """Whether the unit is wrong anywhere. If so, the rows now include such a place."""
        if self._is_listed:
            return False
        if self._kind.degree == 1 and self._diagrams:
            # It is right if it fires on the lightest row labelled 1, and not on the heaviest 0.
            on, off = self._extreme_rows(unit.weights)
            if unit.fires(homogeneous(on)).all() and not unit.fires(homogeneous(off)).any():
                return False
            self._add(on, off)
            return True
        network = Network(Architecture.layered([self._circuit.inputs, 1], self._kind), (unit,))
        wrong = wrong_rows(self._circuit, network, self._deadline, bool(self._diagrams))
        self._add(wrong)
        return len(wrong) > 0

    def _as_count(self) -> Unit | None:
        """Try equal weights on many inputs, which may need no decision diagram."""
        inputs, rows = self._circuit.inputs, homogeneous(self._rows)
        if inputs <= MANY_INPUTS or self._kind.degree > 1:
            return None
        for sign in (1, -1):
            unit = with_bias(rows, self._fires, [sign] * inputs, self._kind, self._deadline)
            if unit and self._kind.admits(unit) and len(set(self._fires)) == 2:
                network = Network(Architecture.layered([inputs, 1], self._kind), (unit,))
                return None if len(wrong_rows(self._circuit, network, self._deadline)) else unit
        return None

    def _with_ties(self) -> Outcome | None:
        """Search with tied weights, which is far quicker. Return None if that settles nothing."""
        kind = self._kind.relaxed
        if kind.degree > 1 or not kind.has_bias or not self._diagrams:
            return None
        chow = self._diagrams[0].chow_parameters()
        if not any(chow) or not kind.allows(chow):
            return None
        ties = Ties(chow)
        self._add(*self._extreme_rows(chow))
        outcome = self._by_chow(chow) or self._refined(lambda: self._fit_tied(ties))
        if isinstance(outcome, Unit):
            return outcome if self._kind.admits(outcome) else None
        self._add(outcome)
        labels = self._sampler.labels(outcome)[:, 0]
        is_labelled = labels != DONT_CARE
        untied = self._separated(outcome[is_labelled], labels[is_labelled] == 1)
        return None if isinstance(untied, Unit) else untied

    def _by_chow(self, chow: list[int]) -> Unit | None:
        """Try Chow parameters of a wide range as the weights, which they are for a comparator."""
        divisor = gcd(*chow)
        weights = tuple(value // divisor for value in chow)
        sizes = sorted(set(map(abs, weights)) - {0})
        # Few classes are quick to fit, and need far fewer bits than their Chow parameters have.
        if len(sizes) <= _FEW_CLASSES or sizes[-1] < _WIDE_RANGE * sizes[0]:
            return None
        lightest = self._extreme_rows(weights)[0][0]
        unit = Unit(weights, -sum(w for w, bit in zip(weights, lightest, strict=True) if bit))
        return None if self._finds_fault(unit) else unit

    def _fit_tied(self, ties: Ties) -> Outcome:
        """Fit the counts. The rows of a failure are no witness if the ties were wrong."""
        labelled = np.unique(np.column_stack([ties.counts(self._rows), self._fires]), axis=0)
        counts, fires, kind = labelled[:, :-1], labelled[:, -1] == 1, self._kind.relaxed
        outcome = separate(counts, fires, kind, self._deadline)
        if isinstance(outcome, Unit):
            return ties.unit(outcome)
        assert not isinstance(outcome, Exhausted)
        dependency = shortened(outcome, counts, fires, kind, self._deadline)
        return ties.witness_rows(dependency, counts, fires)

    def _fit(self) -> Outcome:
        return self._separated(self._rows, self._fires)

    def _separated(self, rows: Bits, fires: Bits) -> Outcome:
        spec = UnitSpec(tuple(range(self._circuit.inputs)), self._kind)
        features: Integers = input_features(homogeneous(rows), spec, self._deadline)
        outcome = separate(features, fires, self._kind, self._deadline)
        if isinstance(outcome, Unit):
            return outcome
        if isinstance(outcome, Exhausted):
            return rows[outcome.rows]
        return rows[list(shortened(outcome, features, fires, self._kind, self._deadline))]

    def _own_gate(self) -> Unit | None:
        """The output itself, if it is a threshold gate of the inputs, and of an allowed kind."""
        circuit = self._circuit
        gate = circuit.gate(circuit.outputs[0] >> 1)
        if not isinstance(gate, Threshold) or max(gate.sources) >> 1 > circuit.inputs:
            return None
        weights, bias = [0] * self._kind.weight_count(circuit.inputs), -gate.quota
        for source, weight in zip(gate.sources, gate.weights, strict=True):
            weights[(source >> 1) - 1] = -weight if source & 1 else weight
            bias += weight * (source & 1)
        if circuit.outputs[0] & 1:
            weights, bias = [-weight for weight in weights], -bias - 1
        unit = Unit(tuple(weights), bias)
        return unit if self._kind.admits(unit) else None

    def _trade(self, starts: Bits, rounds: int) -> Bits | None:
        if self._kind.degree > 1:
            return None
        trades = self._sampler.trades(starts, rounds)
        return trades[0] if len(trades) else None

    @cached_property
    def _diagrams(self) -> tuple[DecisionDiagram, DecisionDiagram] | None:
        return on_and_off_sets(self._circuit, self._deadline)

    def _extreme_rows(self, weights: tuple[int, ...] | list[int]) -> tuple[Bits, Bits]:
        """The lightest rows labelled 1, and the heaviest rows labelled 0."""
        assert self._diagrams is not None
        on, off = self._diagrams
        return on.lightest_rows(weights), off.lightest_rows([-weight for weight in weights])

    def _add(self, *blocks: Bits) -> None:
        rows = distinct(self._rows, *blocks)
        labels = self._sampler.labels(rows)[:, 0]
        self._rows, self._fires = rows[labels != DONT_CARE], labels[labels != DONT_CARE] == 1

    @cached_property
    def _weight_places(self) -> list[int]:
        """For each weight of a unit on the inputs read, its place among those on all inputs."""
        if self._kind.degree == 1:
            return self._read
        place = {monomial: k for k, monomial in enumerate(self._kind.monomials(self._all_inputs))}
        monomials = self._kind.monomials(len(self._read))
        return [place[tuple(self._read[k] for k in monomial)] for monomial in monomials]

    def _widened(self, outcome: Outcome) -> Outcome:
        """Put an outcome on all the inputs, with 0 for those that are not read."""
        if isinstance(outcome, Unit):
            return self._widened_unit(outcome)
        return spread(outcome, self._read, self._all_inputs)

    def _widened_unit(self, unit: Unit) -> Unit:
        weights = [0] * self._kind.weight_count(self._all_inputs)
        for place, weight in zip(self._weight_places, unit.weights, strict=True):
            weights[place] = weight
        return Unit(tuple(weights), unit.bias)


def _size(unit: Unit) -> int:
    return sum(map(abs, unit.weights))


class OutputNeurons:
    """By output, the `units` that fit and the evidence for those `refuted`.

    An output that is in neither is unknown, and `reason` says why.
    """

    def __init__(self, circuit: Circuit, kind: UnitKind, deadline: Deadline) -> None:
        self._circuit, self._kind, self._deadline = circuit, kind, deadline
        self.units: dict[int, Unit] = {}
        self.refuted: dict[int, Witness | Refutation] = {}
        self.reason: str | None = None
        self._shown: dict[int, LabelledPoints] = {}

    def decide(self) -> None:
        """Settle the easy outputs first, so that a hard one cannot take their time."""
        hard: list[tuple[int, NeuronSearch]] = []
        try:
            for output in range(len(self._circuit.outputs)):
                search = NeuronSearch(self._circuit.with_output(output), self._kind, self._deadline)
                if (outcome := search.attempt()) is None:
                    hard.insert(0, (output, search))
                else:
                    self._record(output, outcome)
            while hard:
                output, search = hard.pop()
                try:
                    self._record(output, search.decide())
                except OutOfEffort as reason:
                    self.reason = str(reason)
        except Unfinished as reason:
            self.reason = str(reason)

    def rows(self) -> LabelledPoints:
        """Return the rows that the evidence cites. Each has a label only for its own output."""
        rows = np.vstack([data.points.rows for data in self._shown.values()])
        labels = np.full((len(rows), len(self._circuit.outputs)), DONT_CARE, dtype=np.int8)
        owners = [output for output, data in self._shown.items() for _ in data.labels]
        labels[np.arange(len(rows)), owners] = np.vstack(
            [data.labels for data in self._shown.values()]
        )[:, 0]
        points = PointSet(rows, self._circuit.input_names)
        return LabelledPoints(points, labels, self._circuit.output_names)

    def _record(self, output: int, outcome: Unit | Bits) -> None:
        if isinstance(outcome, Unit):
            self.units[output] = outcome
            return
        sampler = Sampler(self._circuit.with_output(output), self._deadline)
        if self._kind == PLAIN:
            outcome = sampler.thinned(outcome)
            outcome = sampler.tidied(outcome) if self._circuit.is_voting_rule else outcome
        data = sampler.labelled(outcome)
        spec = UnitSpec(tuple(range(self._circuit.inputs)), self._kind)
        evidence = fit_neuron(data, 0, spec, self._deadline)
        assert not isinstance(evidence, Unit), "a neuron fits the rows that were to refute it"
        earlier = sum(len(shown.points) for shown in self._shown.values())
        self.refuted[output], self._shown[output] = _moved(evidence, output, earlier), data


def _moved(evidence: Witness | Refutation, output: int, earlier: int) -> Witness | Refutation:
    """Evidence on one output's own rows, once `earlier` rows stand before them."""

    def side(terms: tuple[Term, ...]) -> tuple[Term, ...]:
        return tuple(replace(term, row=term.row + earlier) for term in terms)

    if isinstance(evidence, Witness):
        return Witness(output, side(evidence.positive), side(evidence.negative))

    def moved(step: Step) -> Step:
        if step["rule"] == "bound":
            return {**step, "demands": [[row + earlier for row in d] for d in step["demands"]]}
        if "rows" in step:
            step = {**step, "rows": [row + earlier for row in step["rows"]]}
        return {**step, "output": output} if step["rule"] == "witness" else step

    return Refutation(lambda: map(moved, steps_for(evidence)))
