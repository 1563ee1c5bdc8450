"""A neuron for each output of a circuit, with the evidence for each no on a few rows."""

from dataclasses import replace

import numpy as np

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.matrices import Bits
from threshcap.models.circuit import Circuit
from threshcap.models.evidence import Refutation, Step, Term, Witness, steps_for
from threshcap.models.points import DONT_CARE, LabelledPoints, PointSet
from threshcap.models.units import PLAIN, Unit, UnitKind, UnitSpec
from threshcap.solver.implicit.equivalence import OutOfEffort
from threshcap.solver.implicit.neuron import NeuronSearch
from threshcap.solver.implicit.rows import Sampler
from threshcap.solver.separability.fit_neuron import fit_neuron

__all__ = ["OutputNeurons"]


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
