"""The fewest misclassified rows: implicit hitting sets for neurons, and SAT for networks.

A conflict is a set of rows that no neuron fits. Every answer gives up a row of each conflict.
"""

from math import floor

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, Floats, Indices, Integers
from threshcap.models.evidence import Refutation
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.models.units import Unit
from threshcap.solver.minimize.bracket import Bracket
from threshcap.solver.runtime.time_slices import Search, finish, race
from threshcap.solver.sat.search import tolerant_search
from threshcap.solver.separability.cp_sat import Program
from threshcap.solver.separability.fit_network import idle_network, wrong_rows
from threshcap.solver.separability.integer_weights import Exhausted
from threshcap.solver.separability.scaling import scale_columns
from threshcap.solver.separability.separate import separate

__all__ = ["ErrorBracket"]

_NEWTON_STEPS = 15
_GREEDY_ROUNDS = 10


class ErrorBracket(Bracket):
    """Bounds on the fewest wrong rows, and the best network found.

    A row counts as one error if any of its outputs is wrong. Repeated rows count each time.
    """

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
        self._offer(neurons.fit_greedily(neurons.margins < 0, conflicts))
        self._pack_conflicts(neurons, conflicts)
        while self.lower != self.upper:
            for _ in range(_GREEDY_ROUNDS):
                self._offer(neurons.fit_greedily(neurons.greedy_hitting_set(conflicts), conflicts))
            self._take_back(neurons, conflicts)
            if self.lower != self.upper:
                dropped = self._cheapest_hits(neurons.costs, conflicts)
                self._offer(neurons.fit_greedily(dropped, conflicts))

    def _pack_conflicts(self, neurons: "_Neurons", conflicts: list[list[int]]) -> None:
        """Conflicts that share no row give a bound at once."""
        left, packed = neurons.costs.copy(), 0
        while not isinstance(outcome := neurons.fit(left > 0), Network):
            conflicts.append(outcome)
            amount = int(left[outcome].min())
            left[outcome] -= amount
            packed += amount
            self.lower = max(self.lower, packed)

    def _take_back(self, neurons: "_Neurons", conflicts: list[list[int]]) -> None:
        """Try each row that the best network gives up, the likeliest first."""
        for row in np.argsort(-neurons.margins, kind="stable").tolist():
            kept = ~np.isin(neurons.rows + 1, self.given_up)
            if self.lower != self.upper and not kept[row]:
                kept[row] = True
                if isinstance(outcome := neurons.fit(kept), Network):
                    self._offer(outcome)
                else:
                    conflicts.append(outcome)

    def _cheapest_hits(self, costs: Indices, conflicts: list[list[int]]) -> Bits:
        program = Program()
        drops = [program.model.new_bool_var("") for _ in costs]
        for conflict in conflicts:
            program.model.add_bool_or([drops[row] for row in conflict])
        program.model.minimize(program.dot(drops, costs.tolist()))
        found: list[list[int]] = []
        try:
            is_complete = program.solve(self._deadline, lambda of: found.append([*map(of, drops)]))
        finally:
            self.lower = max(self.lower, floor(program.bound))
        assert is_complete, "CP-SAT stopped early"
        self.lower = max(self.lower, int(costs @ found[-1]))
        return np.array(found[-1], dtype=bool)


class _Neurons:
    """Works on the distinct labelled rows; `rows` has the first of each, and `costs` how many."""

    def __init__(
        self, architecture: Architecture, data: LabelledPoints, deadline: Deadline
    ) -> None:
        self._architecture, self._deadline = architecture, deadline
        keys = np.column_stack([data.points.first_equal_rows, data.labels])
        _, kept, self.costs = np.unique(keys, axis=0, return_index=True, return_counts=True)
        self.rows, self._labels = kept, data.labels[kept].T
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

    def fit_greedily(self, dropped: Bits, conflicts: list[list[int]]) -> Network:
        """Also drop the least likely row of each conflict that remains, and note the conflict."""
        while not isinstance(outcome := self.fit(~dropped), Network):
            conflicts.append(outcome)
            dropped[min(outcome, key=self.margins.__getitem__)] = True
        return outcome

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
