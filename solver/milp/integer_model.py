"""A whole network as one integer program, with indicator constraints, for CP-SAT.

Its variables are the integer weights themselves, so it serves finite sets of weights and the search
for the least weights. It only finds: long coordinates are rounded, and each solution is checked.
"""

from collections.abc import Iterator
from itertools import chain, count, islice
from typing import Any

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import magnitude
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.solver.runtime.time_slices import Search
from threshcap.solver.separability.cp_sat import MAX_WEIGHT, CpSatProgram, largest_weight, rounded
from threshcap.solver.separability.fit_network import weight_factors, with_biases

__all__ = ["integer_search"]

_MAX_TERMS = 200_000
_FIRST_SECONDS = 0.5


def integer_search(
    architecture: Architecture, data: LabelledPoints, deadline: Deadline, cap: int | None = None
) -> Search[Network]:
    """Search for a network on distinct points. Giving up proves nothing.

    Either every unit has a finite set of weights, or `cap` bounds their absolute sum, which is
    then made small.
    """
    weights = sum(spec.kind.weight_count(len(spec.sources)) for spec in architecture.units)
    if weights * len(data.points) > _MAX_TERMS or (cap or 0) > MAX_WEIGHT:
        return None
    model = _Model(architecture, data, cap)
    yield from model.build()
    for attempt in count():
        found: list[list[int]] = []
        seconds = _FIRST_SECONDS * 2**attempt
        wants_time = model.program.propose(
            model.variables, found.append, deadline, seconds, attempt
        )
        for values in reversed(found):
            if network := model.network(values, deadline):
                return network
        if not wants_time:
            break
        yield
    return None


class _Model:
    def __init__(self, architecture: Architecture, data: LabelledPoints, cap: int | None) -> None:
        self._architecture, self._data, self._cap = architecture, data, cap
        self.program = CpSatProgram(cap)
        self._weights: list[list[Any]] = []
        self._fires = {
            node: [self.program.model.new_bool_var("") for _ in range(len(data.points))]
            for node, _ in enumerate(architecture.units, architecture.inputs)
        }

    @property
    def variables(self) -> list[Any]:
        """The weights of each group, and then each unit's value at each row."""
        return list(chain(*self._weights, *self._fires.values()))

    def build(self) -> Iterator[None]:
        """State the problem, pausing after each row of each unit."""
        architecture, program = self._architecture, self.program
        labels = dict(zip(architecture.output_nodes, self._data.labels.T.tolist(), strict=True))
        for group in architecture.weight_groups:
            kind = architecture.spec(group[0]).kind
            sums = list(weight_factors(architecture, self._data, group))
            largest = largest_weight(kind, self._cap)
            exact = np.array([[factor for factor, _ in terms] for *_, terms in sums], dtype=object)
            factors = rounded(exact, largest)
            weights = program.weights(factors.shape[1], kind)
            self._weights.append(weights)
            threshold = program.threshold(magnitude(factors) * largest * len(weights), kind)
            for (node, row, terms), row_factors in zip(sums, factors.tolist(), strict=True):
                products = [
                    self._gated(weight, [self._fires[gate][row] for gate in gates], largest)
                    for weight, (_, gates) in zip(weights, terms, strict=True)
                ]
                height, fires = program.dot(products, row_factors), self._fires[node][row]
                program.model.add(height >= threshold).only_enforce_if(fires)
                program.model.add(height < threshold).only_enforce_if(~fires)
                if node in labels and labels[node][row] != DONT_CARE:
                    program.model.add(fires == labels[node][row])
                yield

    def _gated(self, weight: Any, bits: list[Any], largest: int) -> Any:
        """Return a variable that equals the weight if all the bits are 1, and else is 0."""
        if not bits:
            return weight
        model = self.program.model
        product = model.new_int_var(-largest, largest, "")
        for bit in bits:
            model.add(product == 0).only_enforce_if(~bit)
        model.add(product == weight).only_enforce_if(bits)
        return product

    def network(self, values: list[int], deadline: Deadline) -> Network | None:
        """Return the network of a solution, or None if it fails on the exact points."""
        remaining = iter(values)
        weights = [list(islice(remaining, len(group))) for group in self._weights]
        fires = np.array(list(remaining), dtype=bool).reshape(len(self._fires), -1).T
        return with_biases(self._architecture, self._data, weights, fires, deadline)
