"""The fewest misclassified rows: implicit hitting sets for neurons, and SAT for networks.

A conflict is a set of rows that no neuron fits. Every answer gives up a row of each conflict.

GLOP solves each node's linear program. Its dual values count only after they are rounded to
integers and the bound is recomputed exactly (Neumaier and Shcherbina, 2004).
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.matrices import Bits, Indices
from threshcap.models.evidence import Bound, Refutation, Split, Step, Witness, steps_for
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.models.units import Unit
from threshcap.solver.heuristics.gradient_descent import fewer_errors
from threshcap.solver.minimize.bracket import Bracket
from threshcap.solver.portfolio import is_decidable, network_search, within_default_effort
from threshcap.solver.relu.search import tolerant_piece_search
from threshcap.solver.runtime.time_slices import Entrant, Search, finish, race
from threshcap.solver.sat.search import tolerant_search
from threshcap.solver.separability.cp_sat import CpSatProgram
from threshcap.solver.separability.fit_network import idle_network, wrong_rows
from threshcap.solver.separability.fit_neuron import contradiction, evidence_on, input_features
from threshcap.solver.separability.integer_weights import Exhausted
from threshcap.solver.separability.proposals import WARM_STARTS, glop, is_solved, logistic_margins
from threshcap.solver.separability.separate import separate

__all__ = ["ErrorBracket"]

_SCALE = 2**20

_GREEDY_ROUNDS = 10
_ROWS_TO_DESCEND = 250
_BRIEF_SLICES = 300


def propose_hitting_set(
    costs: Indices, sets: Sequence[list[int]], deadline: Deadline
) -> Bits | None:
    """Return the rows that CP-SAT takes for the cheapest hitting set, if it offers any."""
    program = CpSatProgram()
    taken = [program.model.new_bool_var("") for _ in costs]
    for rows in sets:
        deadline.check()
        program.model.add_bool_or([taken[row] for row in rows])
    program.model.minimize(program.dot(taken, costs.tolist()))
    found: list[list[int]] = []
    program.propose(taken, found.append, deadline)
    return np.array(found[-1], dtype=bool) if found else None


class HittingSets:
    """Lower bounds on the cost of rows that meet each of the `sets`.

    In a proof, variable r is 1 if row r is taken, and the demand (k,) is that set k is met.
    """

    def __init__(self, costs: Indices, sets: Sequence[list[int]], deadline: Deadline) -> None:
        self._costs, self._sets, self._deadline = costs, list(sets), deadline
        self._solver = solver = glop(WARM_STARTS)
        self._rows = sorted({row for rows in sets for row in rows})
        self._taken = {row: solver.NumVar(0, 1, "") for row in self._rows}
        for row, variable in self._taken.items():
            solver.Objective().SetCoefficient(variable, int(costs[row]))
        self._constraints = [solver.Constraint(1, solver.infinity()) for _ in sets]
        for rows, constraint in zip(sets, self._constraints, strict=True):
            deadline.check()
            for row in rows:
                constraint.SetCoefficient(self._taken[row], 1)
        self._members = np.array([row for rows in sets for row in rows], dtype=np.intp)
        self._owners = np.repeat(np.arange(len(sets)), list(map(len, sets)))

    def linear_bound(self) -> tuple[int, list[Split | Bound]]:
        """Return the bound of the linear program alone, and its proof."""
        least, bound, _ = self._relax([range(2)] * len(self._costs))
        return least, [bound]

    def prove(self, least: int) -> list[Split | Bound] | Bits:
        """Return a proof that every hitting set costs at least `least`, or one that costs less."""
        tree: list[Split | Bound] = []
        pending = [[range(2)] * len(self._costs)]
        while pending:
            self._deadline.check()
            ranges = pending.pop()
            is_open = np.array([values[-1] for values in ranges])
            room = np.bincount(self._owners, is_open[self._members], len(self._sets))
            if not room.all():
                tree.append(Bound({(int(room.argmin()),): 1}, scale=0))
                continue
            cost, bound, shares = self._relax(ranges)
            if cost >= least:
                tree.append(bound)
                continue
            taken = np.zeros(len(ranges), dtype=bool)
            taken[[row for row in self._rows if shares.get(row, ranges[row][0]) > 0.5]] = True
            hits = np.bincount(self._owners, taken[self._members], len(self._sets))
            if hits.all() and self._costs[taken].sum() < least:
                return taken
            split = Split(
                max(shares, key=lambda row: shares[row] * (1.001 - shares[row]) ** 0.5), 1, 1
            )
            tree.append(split)
            pending += reversed(split.cases(ranges))
        return tree

    def _relax(self, ranges: list[range]) -> tuple[int, Bound, dict[int, float]]:
        """Return a node's exact bound, its multipliers, and GLOP's values for the open rows."""
        for row, variable in self._taken.items():
            variable.SetBounds(ranges[row][0], ranges[row][-1])
        shares = {row: 0.0 for row in self._rows if len(ranges[row]) == 2}
        duals = np.zeros(len(self._sets))
        if is_solved(self._solver, len(self._members), self._deadline):
            duals = np.array([constraint.dual_value() for constraint in self._constraints])
            shares = {row: min(1, max(0, self._taken[row].solution_value())) for row in shares}
        multipliers = np.rint(duals.clip(0, self._costs.sum()) * _SCALE).astype(np.int64)
        spare = self._costs * _SCALE
        np.subtract.at(spare, self._members, multipliers[self._owners])
        total = sum(multipliers.tolist()) + sum(
            min(slope * values[0], slope * values[-1])
            for slope, values in zip(spare.tolist(), ranges, strict=True)
        )
        used: dict[tuple[int, ...], int] = {
            (k,): m for k, m in enumerate(multipliers.tolist()) if m
        }
        return -(-total // _SCALE), Bound.in_lowest_terms(used, _SCALE), shares


class ErrorBracket(Bracket):
    """Bounds on the fewest wrong rows, and the best network found.

    A row counts as one error if any of its outputs is wrong. Repeated rows count each time.
    """

    def __init__(
        self,
        architecture: Architecture,
        data: LabelledPoints,
        deadline: Deadline,
        start: Network | None = None,
    ) -> None:
        super().__init__(lower=0)
        self.given_up: list[int] = []
        self._architecture, self._data, self._deadline = architecture, data, deadline
        self._neurons: _Neurons | None = None
        self._tree: list[Split | Bound] = []
        self._offer(idle_network(architecture))
        if start and start.architecture == architecture:
            self._offer(start)
        self._better_networks = fewer_errors(architecture, data, deadline, start)

    def decide(self) -> Network | Witness | Refutation | None:
        """Decide whether a network has no errors. That may not end, so lower `upper` too."""
        architecture, data, deadline = self._architecture, self._data, self._deadline
        if witness := contradiction(data, *range(data.outputs)):
            return witness
        if self.upper == 0:
            return self.network
        entrants: list[Entrant[Any]] = [Entrant(self._descent(), delay=0.02)]
        exact = network_search(architecture, data, "auto", deadline, without={"descent"})
        try:
            return finish(race([Entrant(exact), *entrants]), deadline)
        except Unfinished:  # For ReLU units, the exact searches may give up long before the limit.
            if network := finish(self._descent(), deadline):
                return network
            raise

    def close(self) -> None:
        """Search until the bounds meet."""
        if self._architecture.is_separate_neurons:
            self._hit_conflicts()
        elif is_decidable(self._architecture):
            entrants: list[Entrant[Any]] = [
                Entrant(self._climb()),
                Entrant(self._descent(), delay=0.02),
            ]
            finish(race(entrants), self._deadline)
        elif not finish(self._descent(), self._deadline):
            raise Unfinished("for ReLU units, the fewest errors are proved only for one output")

    def _descent(self) -> Search[Network]:
        """Lower `upper` by gradient descent, and return the network if it meets `lower`."""

        def search() -> Search[Network]:
            for network in self._better_networks:
                if network:
                    self._offer(network)
                if self.lower == self.upper:
                    return self.network
                yield
            return None

        return within_default_effort(search(), self._architecture, self._data, self._deadline)

    def _descend_briefly(self) -> None:
        """On many rows, a moment of descent finds a better neuron than many linear programs do."""
        if len(self._data.points) >= _ROWS_TO_DESCEND:
            for _ in islice(self._descent(), _BRIEF_SLICES):
                self._deadline.check()

    def _offer(self, network: Network) -> None:
        wrong = wrong_rows(self._architecture, self._data, network.activations(self._data.points))
        if self.upper is None or wrong.sum() < self.upper:
            self.network, self.upper = network, int(wrong.sum())
            self.given_up = (np.flatnonzero(wrong) + 1).tolist()

    def _search(self, k: int) -> Search[Network | Refutation]:
        search = tolerant_piece_search if self._architecture.has_relu else tolerant_search
        return search(self._architecture, self._data, k, self._deadline)

    def _record(self, outcome: Network | Refutation, k: int) -> None:
        if isinstance(outcome, Network):
            self._offer(outcome)
            assert len(self.given_up) <= k, "the network has more errors than were allowed"
        else:
            self.lower = k + 1

    def proof(self) -> Iterator[Step]:
        """Yield the steps that prove `lower`, for separate neurons: conflicts, then a tree."""
        assert self._neurons is not None, "no conflicts were sought"
        leaves = [node for node in self._tree if isinstance(node, Bound)]
        used = sorted({k for leaf in leaves for (k,) in leaf.multipliers})
        for k in used:
            yield from steps_for(self._neurons.evidence(k))
        numbers = {k: number for number, k in enumerate(used)}
        for node in self._tree:
            if isinstance(node, Split):
                yield node._replace(variable=int(self._neurons.rows[node.variable]) + 1).step()
            else:
                yield node.renumbered(numbers.__getitem__).step()

    def _hit_conflicts(self) -> None:
        """Alternate between the cheapest rows that hit all known conflicts, and new conflicts."""
        neurons = self._neurons = _Neurons(self._architecture, self._data, self._deadline)
        self._descend_briefly()
        self._offer(neurons.fit_greedily(neurons.margins < 0))
        self._pack_conflicts(neurons)
        while self.lower != self.upper:
            for _ in range(_GREEDY_ROUNDS):
                self._offer(neurons.fit_greedily(neurons.greedy_hitting_set()))
            self._descend_briefly()
            self._take_back(neurons)
            if (dropped := self._cheapest_hits(neurons)) is not None:
                self._offer(neurons.fit_greedily(dropped))

    def _raise_lower(self, lower: int, tree: list[Split | Bound]) -> None:
        if lower >= self.lower:
            self.lower, self._tree = lower, tree

    def _pack_conflicts(self, neurons: "_Neurons") -> None:
        """Raise the lower bound with conflicts that share no row, which each cost an error."""
        left, packed = neurons.costs.copy(), dict[tuple[int, ...], int]()
        while not isinstance(conflict := neurons.fit(left > 0), Network):
            amount = packed[len(neurons.conflicts) - 1,] = int(left[conflict].min())
            left[conflict] -= amount
            self._raise_lower(sum(packed.values()), [Bound(dict(packed), scale=1)])

    def _take_back(self, neurons: "_Neurons") -> None:
        """Try to fit each row that the best network gives up, the likeliest first."""
        order = np.argsort(-neurons.margins, kind="stable")
        for row in order[np.isin(neurons.rows[order] + 1, self.given_up)].tolist():
            self._deadline.check()
            kept = ~np.isin(neurons.rows + 1, self.given_up)
            if self.lower != self.upper and not kept[row]:
                kept[row] = True
                if isinstance(outcome := neurons.fit(kept), Network):
                    self._offer(outcome)

    def _cheapest_hits(self, neurons: "_Neurons") -> Bits | None:
        """Raise the lower bound to the least cost of hitting the known conflicts.

        Returns rows of that cost, or None once the bounds meet.
        """
        assert self.upper is not None
        costs, conflicts = neurons.costs, neurons.conflicts
        sets = HittingSets(costs, conflicts, self._deadline)
        self._raise_lower(*sets.linear_bound())
        if self.lower == self.upper:
            return None
        dropped = propose_hitting_set(costs, conflicts, self._deadline)
        if dropped is None or not all(dropped[rows].any() for rows in conflicts):
            dropped = np.ones(len(costs), dtype=bool)
        while self.lower < min(self.upper, costs[dropped].sum()):
            outcome = sets.prove(self.lower + 1)
            if isinstance(outcome, list):
                self._raise_lower(self.lower + 1, outcome)
            else:
                dropped = outcome
        return None if self.lower == self.upper else dropped


class _Neurons:
    """Fits the outputs to subsets of the distinct labelled rows, and collects their conflicts.

    `rows` has the first occurrence of each distinct row, and `costs` its number of occurrences.
    """

    def __init__(
        self, architecture: Architecture, data: LabelledPoints, deadline: Deadline
    ) -> None:
        self._architecture, self._data, self._deadline = architecture, data, deadline
        keys = np.column_stack([data.points.first_equal_rows, data.labels])
        _, kept, self.costs = np.unique(keys, axis=0, return_index=True, return_counts=True)
        self.rows, self._labels = kept, data.labels[kept].T
        specs = map(architecture.spec, architecture.output_nodes)
        self._features = [input_features(data.points.rows[kept], spec, deadline) for spec in specs]
        pairs = zip(self._features, self._labels, strict=True)
        self.margins = np.min([logistic_margins(*pair, deadline) for pair in pairs], axis=0)
        self.conflicts: list[list[int]] = []
        self._reasons: list[tuple[int, list[int] | None]] = []  # The output, and any multipliers.
        self._generator = np.random.default_rng(0)

    def fit(self, kept: Bits) -> Network | list[int]:
        """Return a network for the kept rows; or a conflict among them, which is also noted."""
        units = {}
        for output, node in enumerate(self._architecture.output_nodes):
            self._deadline.check()
            features, labels = self._features[output], self._labels[output]
            rows, kind = (
                np.flatnonzero(kept & (labels != DONT_CARE)),
                self._architecture.spec(node).kind,
            )
            outcome = separate(features[rows], labels[rows] == 1, kind, self._deadline)
            if not isinstance(outcome, Unit):
                blamed = outcome.rows if isinstance(outcome, Exhausted) else list(outcome)
                self.conflicts.append(rows[blamed].tolist())
                self._reasons.append(
                    (output, None if isinstance(outcome, Exhausted) else list(outcome.values()))
                )
                return self.conflicts[-1]
            units[node] = outcome
        return Network(self._architecture, tuple(units[node] for node in sorted(units)))

    def evidence(self, number: int) -> Witness | Refutation:
        """Return the proof that no neuron fits one of the `conflicts`."""
        rows, (output, multipliers) = self.conflicts[number], self._reasons[number]
        return evidence_on(
            self._data, output, self.rows[rows], self._features[output][rows], multipliers
        )

    def fit_greedily(self, dropped: Bits) -> Network:
        """Fit the rows that are not dropped, dropping the least likely row of each conflict too."""
        while not isinstance(outcome := self.fit(~dropped), Network):
            dropped[min(outcome, key=self.margins.__getitem__)] = True
        return outcome

    def greedy_hitting_set(self) -> Bits:
        """Return rows that hit every conflict. They are partly random, to uncover new conflicts."""
        dropped, conflicts = np.zeros(len(self.costs), dtype=bool), self.conflicts
        while conflicts:
            self._deadline.check()
            hits = np.bincount(np.concatenate(conflicts), minlength=len(dropped)) / self.costs
            row = int(np.argmax(hits * self._generator.uniform(0.6, 1, len(hits))))
            dropped[row], conflicts = True, [other for other in conflicts if row not in other]
        return dropped
