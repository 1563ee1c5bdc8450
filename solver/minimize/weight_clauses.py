"""A network with a capped sum of integer weights, as clauses in the order encoding (Tamura 2009).

This is the exact search behind "proved least". Unlike `solver/sat/`, whose clauses hold no weights,
it has variables for the weights and for every partial sum, so it suits only small networks.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from itertools import count, pairwise
from math import lcm

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.evidence import Refutation
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.models.units import UnitKind
from threshcap.solver.runtime.time_slices import Search
from threshcap.solver.sat.cadical import Cadical
from threshcap.solver.separability.fit_network import weight_factors, with_biases

__all__ = ["capped_search"]

_TRUE = 1
_MAX_CLAUSES = 3_000_000
_MAX_TERMS = 200_000
_MAX_CAP = 300


def capped_search(
    architecture: Architecture, data: LabelledPoints, cap: int, deadline: Deadline
) -> Search[Network | Refutation]:
    """Decide whether weights of absolute sum at most `cap` fit distinct points.

    Gives up if there would be too many clauses. A refutation has no steps for the checker.
    """
    weights = sum(spec.kind.weight_count(len(spec.sources)) for spec in architecture.units)
    if cap > _MAX_CAP or weights * len(data.points) > _MAX_TERMS:
        return None
    with closing(Cadical()) as solver:
        encoding = _Encoding(architecture, data, cap, solver, deadline)
        try:
            yield from encoding.build()
        except _TooManyClauses:
            return None
        while (is_satisfiable := solver.solve_slice()) is None:
            yield
        return encoding.network(set(solver.model())) if is_satisfiable else Refutation(None)


class _TooManyClauses(Exception):
    """The encoding has passed its limit of clauses."""


class _Integer:
    """An integer variable, with a literal for "at least v" for each of its values v.

    `costs` gives each value the least absolute sum of weights that can produce it.
    """

    def __init__(self, costs: Mapping[int, int], literals: Iterable[int]) -> None:
        self.costs, self.values = costs, sorted(costs)
        self.literals = [_TRUE, *literals, -_TRUE]

    def at_least(self, value: int) -> int:
        return self.literals[bisect_left(self.values, value)]

    def at_most(self, value: int) -> int:
        return -self.at_least(value + 1)


class _Encoding:
    def __init__(
        self,
        architecture: Architecture,
        data: LabelledPoints,
        cap: int,
        solver: Cadical,
        deadline: Deadline,
    ) -> None:
        self._architecture, self._data, self._cap = architecture, data, cap
        self._solver, self._deadline = solver, deadline
        self._variables, self._clauses = count(_TRUE + 1), 0
        self._weights: dict[int, list[_Integer]] = {}
        self._fires = {
            node: [next(self._variables) for _ in range(len(data.points))]
            for node, _ in enumerate(architecture.units, architecture.inputs)
        }
        self._sums: dict[tuple[_Integer, _Integer, int], _Integer] = {}
        self._zero = _Integer({0: 0}, [])

    def build(self) -> Iterator[None]:
        """Hand the clauses to the solver, pausing after each row of each unit."""
        architecture = self._architecture
        self._add([[_TRUE]])
        for node, labels in zip(
            architecture.output_nodes, self._data.labels.T.tolist(), strict=True
        ):
            pairs = zip(self._fires[node], labels, strict=True)
            self._add(
                [[fires if label else -fires] for fires, label in pairs if label != DONT_CARE]
            )
        total = self._zero
        for group in architecture.weight_groups:
            spec = architecture.spec(group[0])
            allowed = range(
                -self._cap if spec.kind.restriction != "nonnegative" else 0, self._cap + 1
            )
            costs = {v: abs(v) for v in allowed if spec.kind.allows([v])}
            if spec.kind.gate:
                costs = {1: 1}
            if not costs:
                self._add([[-_TRUE]])
                return
            weights = [
                self._integer(costs) for _ in range(spec.kind.weight_count(len(spec.sources)))
            ]
            self._weights[group[0]] = weights
            for weight in weights:
                total = self._with_size(total, weight)
            if spec.is_sparse and spec.kind.fan_in:
                self._limit_nonzero(weights, spec.kind.fan_in)
            yield from self._add_units(group, weights, spec.kind)
        if not architecture.has_shared_weights:
            self._break_symmetries()

    def network(self, model: set[int]) -> Network:
        weights = [
            [max(v for v in weight.values if weight.at_least(v) in model) for weight in group]
            for group in self._weights.values()
        ]
        fires = np.array([[bit in model for bit in bits] for bits in self._fires.values()]).T
        network = with_biases(self._architecture, self._data, weights, fires, self._deadline)
        assert network is not None, "the model of the weights' clauses is no network"
        pairs = zip(self._architecture.units, network.units, strict=True)
        units = tuple(spec.kind.fixed_unit(len(spec.sources)) or unit for spec, unit in pairs)
        return Network(self._architecture, units)

    def _add(self, clauses: list[list[int]]) -> None:
        self._deadline.check()
        self._clauses += len(clauses)
        if self._clauses > _MAX_CLAUSES:
            raise _TooManyClauses
        self._solver.add(clauses)

    def _integer(self, costs: Mapping[int, int]) -> _Integer:
        literals = [next(self._variables) for _ in range(len(costs) - 1)]
        self._add([[lower, -higher] for lower, higher in pairwise(literals)])
        return _Integer(costs, literals)

    def _with_size(self, total: _Integer, weight: _Integer) -> _Integer:
        """Return a variable that is at least total + |weight|, and at most the cap."""
        more = self._integer(dict.fromkeys(range(self._cap + 1), 0))
        for value in weight.values:
            reached = weight.at_least(value) if value > 0 else weight.at_most(value)
            condition = [-reached] if value else []
            self._add(
                [
                    [*condition, -total.at_least(t), more.at_least(t + abs(value))]
                    for t in total.values
                ]
            )
        return more

    def _limit_nonzero(self, weights: list[_Integer], most: int) -> None:
        """Count the nonzero weights one by one, with no value for a count above `most`."""
        total = self._zero
        for weight in weights:
            more = self._integer(dict.fromkeys(range(most + 1), 0))
            for t in total.values:
                self._add([[-total.at_least(t), more.at_least(t)]])
                signs = weight.at_least(1), weight.at_most(-1)
                self._add([[-sign, -total.at_least(t), more.at_least(t + 1)] for sign in signs])
            total = more

    def _add_units(
        self, group: list[int], weights: list[_Integer], kind: UnitKind
    ) -> Iterator[None]:
        """Tie the value of each unit of a group, at each row, to its weighted sum."""
        sums = []
        for node, row, terms in weight_factors(self._architecture, self._data, group):
            total = self._zero
            for weight, (factor, gates) in zip(weights, terms, strict=True):
                if factor:
                    bits = [self._fires[gate][row] for gate in gates]
                    total = self._sum(total, self._gated(weight, bits) if bits else weight, factor)
            sums.append((self._fires[node][row], total))
            yield
        threshold = self._zero
        specs = list(map(self._architecture.spec, group))
        if gate := kind.fixed_unit(len(weights)):
            reads_inputs = any(spec.sources[0] < self._architecture.inputs for spec in specs)
            scale = lcm(*self._data.points.rows[:, -1].tolist()) if reads_inputs else 1
            threshold = _Integer({-int(gate.bias) * scale: 0}, [])
        elif kind.has_bias and sums:
            heights = {value for _, total in sums for value in total.values}
            threshold = self._integer(dict.fromkeys([*heights, max(heights) + 1], 0))
        for fires, total in sums:
            self._add([[-fires, -total.at_most(v), threshold.at_most(v)] for v in total.values])
            self._add([[fires, -total.at_least(v), -threshold.at_most(v)] for v in total.values])
            yield

    def _gated(self, weight: _Integer, bits: list[int]) -> _Integer:
        """Return a variable that equals the weight if all the bits are true, and else is 0."""
        product, unless = self._integer({**weight.costs, 0: 0}), [-bit for bit in bits]
        self._add([[bit, end] for bit in bits for end in (product.at_least(0), product.at_most(0))])
        self._add([[*unless, -weight.at_least(v), product.at_least(v)] for v in weight.values])
        self._add([[*unless, -weight.at_most(v), product.at_most(v)] for v in weight.values])
        return product

    def _sum(self, first: _Integer, second: _Integer, factor: int) -> _Integer:
        """Return a variable for first + factor * second, without values that cost over the cap."""
        if first is self._zero and factor == 1:
            return second
        if (key := (first, second, factor)) not in self._sums:
            if 2 * len(first.values) * len(second.values) > _MAX_CLAUSES // 4:
                raise _TooManyClauses
            pairs = [
                (a, b, a + factor * b, cost)
                for a, first_cost in first.costs.items()
                for b, second_cost in second.costs.items()
                if (cost := first_cost + second_cost) <= self._cap
            ]
            costs: dict[int, int] = {}
            for _, _, value, cost in pairs:
                costs[value] = min(cost, costs.get(value, cost))
            # With no pair at all the cap is already violated, and any value will do.
            total = self._sums[key] = self._integer(costs or {0: 0})
            high, low = (second.at_least, second.at_most)[:: 1 if factor > 0 else -1]
            self._add([[-first.at_least(a), -high(b), total.at_least(v)] for a, b, v, _ in pairs])
            self._add([[-first.at_most(a), -low(b), total.at_most(v)] for a, b, v, _ in pairs])
        return self._sums[key]

    def _break_symmetries(self) -> None:
        """Make a first reader's weights nonnegative on negatable units, and sorted on twins.

        Negating or exchanging hidden units, from the last to the first, brings this about. It
        changes only their own weights and their readers' weights on them, and keeps the sum.
        """
        architecture, graph = self._architecture, self._architecture.graph
        earlier: dict[object, _Integer] = {}
        for node in sorted(self._weights.keys() - set(architecture.output_nodes)):
            readers = sorted(graph.successors(node))
            kinds = [architecture.spec(unit).kind for unit in (node, *readers)]
            if not readers or any(kind.degree > 1 for kind in kinds[1:]):
                continue
            weight = self._weights[readers[0]][architecture.spec(readers[0]).sources.index(node)]
            if all(map(_absorbs_negation, kinds)):
                self._add([[weight.at_least(0)]])
            if twin := earlier.get(key := (architecture.spec(node), *readers)):
                self._add([[-weight.at_least(v), twin.at_least(v)] for v in weight.values])
            earlier[key] = weight


def _absorbs_negation(kind: UnitKind) -> bool:
    """Whether the unit has a bias, and may have -w wherever it may have w."""
    is_symmetric = kind.values[0] == -kind.values[-1] if kind.values else kind.restriction == "real"
    return kind.has_bias and is_symmetric and not kind.gate
