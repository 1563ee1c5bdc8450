"""Equivalence checking by SAT: a miter of the network and its promise, for each fixed setting."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from threshcap.models.base.deadline import Deadline
from threshcap.models.gadgets.gadget import Case, Condition, Formula, Promise
from threshcap.models.network import Network
from threshcap.solver.sat.circuit import TRUE, Circuit

__all__ = ["Prover"]

# For each unit of each layer: its sources with their nonzero weights, and its bias.
_Sparse = list[list[tuple[list[tuple[int, int]], int]]]


class Prover:
    """Compiles a network and its promise to one circuit, and asks SAT where they differ."""

    def __init__(self, network: Network, promise: Promise, deadline: Deadline) -> None:
        self._network, self._decoder, self._deadline = network, promise.decoder, deadline
        self._sparse: dict[int, _Sparse] = {}

    def counterexample(self, fixed: Condition, cases: Sequence[Case]) -> list[int] | None:
        """Return input bits at which one of the cases fails, or None if all hold."""
        circuit = Circuit(self._network.architecture.inputs)
        values = dict(fixed)
        outputs = self._outputs(circuit, self._network, circuit.inputs, values)
        if self._decoder is not None:
            outputs += self._outputs(circuit, self._decoder, outputs, {})
        for case in cases:
            wanted = self._wanted(circuit, case, values)
            if bits := circuit.difference(outputs[case.output], wanted, self._deadline):
                return bits
        return None

    def _wanted(self, circuit: Circuit, case: Case, values: Mapping[int, int | Fraction]) -> int:
        """Return the literal for the value that a case promises."""
        if isinstance(case.expected, Formula):
            reads = case.expected.reads
            literals = [circuit.inputs[source] for source in reads]
            known = {k: values[source] for k, source in enumerate(reads) if source in values}
            for stage in case.expected.stages:
                literals, known = self._outputs(circuit, stage, literals, known), {}
            (wanted,) = literals
        else:
            wanted = TRUE if case.expected else -TRUE
        if case.otherwise is None:
            return wanted
        holds = [circuit.inputs[source] * (1 if bit else -1) for source, bit in case.when]
        sign = -1 if case.otherwise else 1
        return sign * circuit.all_of([*holds, sign * wanted])

    def _outputs(
        self,
        circuit: Circuit,
        network: Network,
        literals: list[int],
        known: Mapping[int, int | Fraction],
    ) -> list[int]:
        """Return the literals of a layered network's outputs. `known` inputs may be fractions."""
        for layer in self._layers(network):
            above = []
            for terms, bias in layer:
                self._deadline.check()
                offset = sum(w * known[k] for k, w in terms if k in known) if known else 0
                free = [(literals[k], w) for k, w in terms if k not in known]
                above.append(circuit.threshold(free, bias + offset))
            literals, known = above, {}
        return literals

    def _layers(self, network: Network) -> _Sparse:
        if id(network) not in self._sparse:
            self._sparse[id(network)] = [
                [
                    ([(k, w) for k, w in enumerate(weights) if w], bias)
                    for *weights, bias in (unit.parameters for unit in layer)
                ]
                for layer in network.layers
            ]
        return self._sparse[id(network)]
