"""The fewest rows to give up, so that an architecture gets all the others right."""

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.deadline import Deadline
from threshcap.models.evidence import Refutation
from threshcap.models.matrices import Bits, Floats, Indices, Integers
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.models.units import Unit
from threshcap.solver.bracket import Bracket
from threshcap.solver.fitting import idle_network, wrong_rows
from threshcap.solver.running import Search, finish, race
from threshcap.solver.sat.search import tolerant_search
from threshcap.solver.scaling import scale_columns
from threshcap.solver.separability.decide import separate
from threshcap.solver.separability.integers import Exhausted
from threshcap.solver.separability.programs import Program

__all__ = ["ErrorBracket"]

_NEWTON_STEPS = 15
_GREEDY_ROUNDS = 10


class ErrorBracket(Bracket):
    """A row counts as one error if any of its outputs is wrong. Repeated rows count each time."""

    def __init__(
        self, architecture: Architecture, data: LabelledPoints, lower: int, deadline: Deadline
    ) -> None:
        super().__init__(lower)
        self.given_up: list[int] = []
        self._architecture, self._data, self._deadline = architecture, data, deadline
        self._offer(idle_network(architecture))

    def close(self) -> None:
        if self._architecture.is_separate_neurons:
            self._hit_conflicts()
        else:
            finish(race(self._entrants(descent_share=1)), self._deadline)

    def _offer(self, network: Network) -> None:
        wrong = wrong_rows(self._architecture, self._data, network.activations(self._data.points))
        if self.upper is None or wrong.sum() < self.upper:
            self.network, self.upper = network, int(wrong.sum())
            self.given_up = (np.flatnonzero(wrong) + 1).tolist()

    def _search(self, k: int) -> Search[Network | Refutation]:
        return tolerant_search(self._architecture, self._data, k, self._deadline)

    def _record(self, outcome: Network | Refutation, k: int) -> None:
        if isinstance(outcome, Network):
            self._offer(outcome)
            assert len(self.given_up) <= k, "the network has more errors than were allowed"
        else:
            self.lower = k + 1

    def _hit_conflicts(self) -> None:
        """Each conflict loses a row, so the cheapest set that hits those known is a lower bound."""
        neurons = _Neurons(self._architecture, self._data, self._deadline)
        conflicts: list[list[int]] = []
        dropped = neurons.margins < 0
        while self.lower != self.upper:
            for _ in range(_GREEDY_ROUNDS):
                while not isinstance(outcome := neurons.fit(~dropped), Network):
                    conflicts.append(outcome)
                    dropped[min(outcome, key=neurons.margins.__getitem__)] = True
                self._offer(outcome)
                if self.lower == self.upper:
                    return
                dropped = neurons.greedy_hitting_set(conflicts)
            dropped = _cheapest_hitting_set(conflicts, neurons.costs, self._deadline)
            self.lower = max(self.lower, int(neurons.costs[dropped].sum()))
            if isinstance(outcome := neurons.fit(~dropped), Network):
                self._offer(outcome)


class _Neurons:
    """Works on the distinct labelled rows; `costs` says how often each occurs."""

    def __init__(
        self, architecture: Architecture, data: LabelledPoints, deadline: Deadline
    ) -> None:
        self._architecture, self._deadline = architecture, deadline
        keys = np.column_stack([data.points.first_equal_rows, data.labels])
        _, kept, self.costs = np.unique(keys, axis=0, return_index=True, return_counts=True)
        self._labels = data.labels[kept].T
        none = np.zeros((len(kept), 0), dtype=bool)
        specs = map(architecture.spec, architecture.output_nodes)
        self._features = [spec.features(data.points.rows[kept], none) for spec in specs]
        self.margins = np.min(list(map(_margins, self._features, self._labels)), axis=0)
        self._generator = np.random.default_rng(0)

    def fit(self, kept: Bits) -> Network | list[int]:
        """A network for the kept rows, or some of them that conflict."""
        units = {}
        nodes = self._architecture.output_nodes
        for node, features, labels in zip(nodes, self._features, self._labels, strict=True):
            self._deadline.check()
            rows, kind = (
                np.flatnonzero(kept & (labels != DONT_CARE)),
                self._architecture.spec(node).kind,
            )
            outcome = separate(features[rows], labels[rows] == 1, kind, self._deadline)
            if not isinstance(outcome, Unit):
                conflict = outcome.rows if isinstance(outcome, Exhausted) else list(outcome)
                return [int(rows[row]) for row in conflict]
            units[node] = outcome
        return Network(self._architecture, tuple(units[node] for node in sorted(units)))

    def greedy_hitting_set(self, conflicts: list[list[int]]) -> Bits:
        """Chance in the choices brings new conflicts to light."""
        dropped = np.zeros(len(self.costs), dtype=bool)
        while conflicts:
            hits = np.bincount(np.concatenate(conflicts), minlength=len(dropped)) / self.costs
            row = int(np.argmax(hits * self._generator.uniform(0.6, 1, len(hits))))
            dropped[row], conflicts = True, [other for other in conflicts if row not in other]
        return dropped


def _margins(features: Integers, labels: Integers) -> Floats:
    """How well logistic regression likes each row: a guess at which to give up."""
    points = np.column_stack([scale_columns(features).values, np.ones(len(features))])
    signs = np.where(labels == DONT_CARE, 0, 2.0 * labels - 1)
    signed, weights = points * signs[:, None], np.zeros(points.shape[1])
    for _ in range(_NEWTON_STEPS):
        doubt = 0.5 - 0.5 * np.tanh(signed @ weights / 2)
        curvature = (signed.T * doubt * (1 - doubt)) @ signed + 1e-3 * np.eye(len(weights))
        weights += np.linalg.solve(curvature, doubt @ signed - 1e-3 * weights)
    return np.where(labels == DONT_CARE, np.inf, signed @ weights)


def _cheapest_hitting_set(conflicts: list[list[int]], costs: Indices, deadline: Deadline) -> Bits:
    program = Program()
    drops = [program.model.new_bool_var("") for _ in costs]
    for conflict in conflicts:
        program.model.add_bool_or([drops[row] for row in conflict])
    program.model.minimize(program.dot(drops, costs.tolist()))
    found: list[list[int]] = []
    is_complete = program.solve(deadline, lambda value: found.append(list(map(value, drops))))
    assert is_complete, "CP-SAT stopped early"
    return np.array(found[-1], dtype=bool)
