"""A whole network as one integer program: for finite sets of weights, and for the least weights."""

from collections.abc import Callable, Iterator
from itertools import count
from math import lcm
from typing import Any

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline, OutOfTime
from threshcap.models.base.matrices import magnitude
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.models.units import Unit
from threshcap.solver.runtime.time_slices import Search, finish
from threshcap.solver.separability.cp_sat import MAX_BITS, Program, largest_weight
from threshcap.solver.separability.fit_network import demands
from threshcap.solver.separability.integer_weights import fit_integers, with_bias

__all__ = ["integer_search", "least_weights"]

_MAX_TERMS = 200_000
_MAX_WEIGHT_BITS = 30
_FIRST_SECONDS = 0.5


def integer_search(
    architecture: Architecture, data: LabelledPoints, deadline: Deadline
) -> Search[Network]:
    """Search for a network with finite sets of weights. Giving up proves nothing."""
    model = _Model(architecture, data, None)
    if (yield from model.build()):
        for attempt in count():
            if model.solve(deadline, _FIRST_SECONDS * 2**attempt, attempt):
                return model.network()
            yield
    return None


def least_weights(
    network: Network, data: LabelledPoints, deadline: Deadline
) -> tuple[Network, str | None]:
    """A network with the least absolute sum of integer weights; or the best found, and why."""
    architecture, (distinct, _) = network.architecture, data.distinct()
    too_large = "the numbers are too large for the integer program"
    if network.weight_sum >> _MAX_WEIGHT_BITS:
        return network, too_large
    model = _Model(architecture, distinct, network.weight_sum - 1)
    units = list(network.units)
    try:
        if architecture.is_separate_neurons:
            values = network.activations(distinct.points)
            for (node,) in architecture.weight_groups:
                index = node - architecture.inputs
                if cap := sum(map(abs, units[index].weights)):
                    rows, fires = demands(architecture, distinct, values, [node])
                    unit = fit_integers(
                        rows, fires, architecture.spec(node).kind, deadline, cap - 1
                    )
                    units[index] = unit if isinstance(unit, Unit) else units[index]
        elif network.weight_sum:
            if not finish(model.build(), deadline):
                return network, too_large
            is_complete = model.solve(deadline)
            assert is_complete, "CP-SAT stopped early"
        reason = None
    except OutOfTime as timeout:
        reason = str(timeout)
    return model.network() or Network(architecture, tuple(units)), reason


class _Model:
    def __init__(self, architecture: Architecture, data: LabelledPoints, cap: int | None) -> None:
        self._architecture, self._data, self._cap = architecture, data, cap
        self._program = Program(cap)
        self._weights: list[list[Any]] = []
        self._fires: list[list[Any]] = []
        self._solution: list[list[list[int]]] = []

    def build(self) -> Search[bool]:
        """Gives up if the program would be too large, or its numbers."""
        architecture, program, size = self._architecture, self._program, len(self._data.points)
        weight_counts = [spec.kind.weight_count(len(spec.sources)) for spec in architecture.units]
        if sum(weight_counts) * size > _MAX_TERMS:
            return None
        labels = dict(zip(architecture.output_nodes, self._data.labels.T.tolist(), strict=True))
        self._fires = [[program.model.new_bool_var("") for _ in range(size)] for _ in weight_counts]
        all_on = np.ones((size, len(weight_counts)), dtype=bool)
        for group in architecture.weight_groups:
            kind = architecture.spec(group[0]).kind
            features = [
                architecture.spec(n).features(self._data.points.rows, all_on) for n in group
            ]
            scale = lcm(*np.vstack(features)[:, -1].tolist())
            factors = [f[:, :-1].astype(object) * scale // f[:, -1:] for f in features]
            reach = max(map(magnitude, factors)) * largest_weight(kind, self._cap)
            reach *= factors[0].shape[1]
            if reach >> MAX_BITS:
                return None
            self._weights.append(program.weights(factors[0].shape[1], kind))
            threshold = program.threshold(reach, kind)
            for node, rows in zip(group, factors, strict=True):
                for row, own in enumerate(rows.tolist()):
                    height = program.dot(list(self._gated(node, row)), own)
                    fires = self._fires[node - architecture.inputs][row]
                    program.model.add(height >= threshold).only_enforce_if(fires)
                    program.model.add(height < threshold).only_enforce_if(~fires)
                    if node in labels and labels[node][row] != DONT_CARE:
                        program.model.add(fires == labels[node][row])
                    yield
        return True

    def _gated(self, node: int, row: int) -> Iterator[Any]:
        """Each of the latest weights, or 0 if a hidden unit in its monomial is off."""
        model, inputs, spec = (
            self._program.model,
            self._architecture.inputs,
            self._architecture.spec(node),
        )
        reach = largest_weight(spec.kind, self._cap)
        monomials = spec.kind.monomials(len(spec.sources))
        for weight, monomial in zip(self._weights[-1], monomials, strict=True):
            hidden = {spec.sources[k] for k in monomial if spec.sources[k] >= inputs}
            gates = [self._fires[source - inputs][row] for source in sorted(hidden)]
            product = model.new_int_var(-reach, reach, "") if gates else weight
            for gate in gates:
                model.add(product == 0).only_enforce_if(~gate)
            if gates:
                model.add(product == weight).only_enforce_if(gates)
            yield product

    def solve(self, deadline: Deadline, seconds: float | None = None, seed: int = 0) -> bool:
        def keep(value: Callable[[Any], int]) -> None:
            parts = self._weights, self._fires
            self._solution = [[list(map(value, row)) for row in part] for part in parts]

        return self._program.solve(deadline, keep, seconds, seed)

    def network(self) -> Network | None:
        if not self._solution:
            return None
        architecture, (weights, fires) = self._architecture, self._solution
        values = np.array(fires, dtype=bool).T
        units: dict[int, Unit] = {}
        for group, own in zip(architecture.weight_groups, weights, strict=True):
            rows, wanted = demands(architecture, self._data, values, group)
            unit = with_bias(rows, wanted, own, architecture.spec(group[0]).kind)
            assert unit is not None, "the integer program's solution is wrong"
            units |= dict.fromkeys(group, unit)
        return Network(architecture, tuple(units[node] for node in sorted(units)))
