"""Checking a gadget's promise: on every input, by SAT, or on a sample, which proves nothing."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from math import lcm
from typing import Literal

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError
from threshcap.models.base.matrices import Bits, Integers, integer_array
from threshcap.models.circuit import FALSE, TRUE, CircuitBuilder
from threshcap.models.gadgets.gadget import Condition, Expected, Guarantee, Promise
from threshcap.models.network import Network
from threshcap.models.points import PointSet
from threshcap.solver.sat.miter import TooHard, satisfying_row

__all__ = ["Method", "PromiseCheck", "check_promise"]

Method = Literal["exhaustive", "sat", "sampling"]

# What the automatic choice will spend: values of nodes computed, and weights handed to SAT.
_ENUMERATION_EFFORT = 10**8
_SAT_EFFORT = 2 * 10**7
_CONNECTIONS_PER_VALUE = 50

_MAX_POINTS = 2**32
_VALUES_PER_BATCH = 2**22
_SAMPLES = 4096
_SAMPLED_SETTINGS = 256
# For each unit of each layer: its sources with their nonzero weights, and its bias.
_Sparse = list[list[tuple[list[tuple[int, int]], int]]]


@dataclass(frozen=True)
class PromiseCheck:
    """How a promise was checked, on how many `points`, and an input that breaks it, if any.

    Sampling that finds no counterexample decides nothing.
    """

    method: Method
    points: int | None
    counterexample: tuple[Fraction, ...] | None = None


def check_promise(
    network: Network,
    promise: Promise,
    deadline: Deadline,
    method: Method | None = None,
    seed: int = 0,
) -> PromiseCheck:
    """Look for an input on which the network breaks its promise.

    Uses the first method that is feasible, unless one is given. SAT falls back on sampling.
    """
    if promise.injective_on is not None:
        return _check_injective(network, promise.injective_on)
    settings: defaultdict[Condition, list[Guarantee]] = defaultdict(list)
    for case in promise.cases:
        settings[case.when if case.otherwise is None else ()].append(case)
    inputs = network.architecture.inputs
    total = sum(2 ** (inputs - len(fixed)) for fixed in settings)
    method = method or _feasible(network, total, len(settings))
    trial = _Trial(network, promise, deadline)
    if method == "exhaustive":
        if total > _MAX_POINTS:
            raise InputError("--check exhaustive: past the limit of 2^32 inputs; try --check sat")
        return trial.run(method, trial.every_input(settings))
    if method == "sat":
        prover = _Miter(network, promise, deadline)
        try:
            for fixed, cases in settings.items():
                if bits := prover.counterexample(fixed, cases):
                    replayed = trial.run(method, iter([(fixed, cases, np.array([bits]))]))
                    assert replayed.counterexample, "SAT's counterexample keeps the promise"
                    return PromiseCheck(method, None, replayed.counterexample)
            return PromiseCheck(method, None)
        except TooHard:
            pass
    return trial.run("sampling", trial.sample(settings, np.random.default_rng(seed)))


def _check_injective(network: Network, points: PointSet) -> PromiseCheck:
    """Look for a point whose outputs are those of an earlier one."""
    seen: set[bytes] = set()
    for row, code in enumerate(np.packbits(_through(network, points), axis=1)):
        if code.tobytes() in seen:
            return PromiseCheck("exhaustive", row + 1, points.point(row))
        seen.add(code.tobytes())
    return PromiseCheck("exhaustive", len(points))


def _feasible(network: Network, points: int, settings: int) -> Method:
    """Choose the strongest method whose estimated cost is within its budget."""
    connections = sum(below * above for below, above in pairwise(network.widths))
    effort = points * (sum(network.widths) + connections // _CONNECTIONS_PER_VALUE)
    if effort <= _ENUMERATION_EFFORT:
        return "exhaustive"
    weights = sum(len(unit.weights) - unit.weights.count(0) for unit in network.units)
    return "sat" if settings * weights <= _SAT_EFFORT else "sampling"


# The fixed inputs, the cases that they serve, and rows of bits for all the inputs.
_Batch = tuple[Condition, Sequence[Guarantee], Integers]


class _Trial:
    """Runs the network on batches of points, and compares with what the cases expect."""

    def __init__(self, network: Network, promise: Promise, deadline: Deadline) -> None:
        self._network, self._decoder, self._deadline = network, promise.decoder, deadline
        self._inputs = network.architecture.inputs
        self._batch_size = 1 + _VALUES_PER_BATCH // sum(network.widths)

    def every_input(self, settings: dict[Condition, list[Guarantee]]) -> Iterator[_Batch]:
        """Yield all values of the free inputs, for each setting of the fixed ones."""
        for fixed, cases in settings.items():
            free = sorted(set(range(self._inputs)) - dict(fixed).keys())
            for start in range(0, 2 ** len(free), self._batch_size):
                numbers = np.arange(start, min(start + self._batch_size, 2 ** len(free)))
                bits = np.zeros((len(numbers), self._inputs), dtype=np.int64)
                bits[:, free] = numbers[:, None] >> np.arange(len(free)) & 1
                yield fixed, cases, bits

    def sample(
        self, settings: dict[Condition, list[Guarantee]], random: np.random.Generator
    ) -> Iterator[_Batch]:
        """Yield random values of the free inputs, for some settings of the fixed ones."""
        listed = list(settings.items())
        chosen = random.permutation(len(listed))[:_SAMPLED_SETTINGS]
        for fixed, cases in (listed[index] for index in chosen):
            size = min(_SAMPLES // len(chosen), self._batch_size)
            bits = random.integers(2, size=(size, self._inputs))
            # Random points would hardly ever meet a long condition, or just miss it.
            for row, index in zip(bits, random.integers(len(cases), size=size), strict=True):
                if not fixed and cases[index].when:
                    sources, values = zip(*cases[index].when, strict=True)
                    row[list(sources)] = values
                    row[sources[random.integers(len(sources))]] ^= random.integers(2)
            yield fixed, cases, bits

    def run(self, method: Method, batches: Iterator[_Batch]) -> PromiseCheck:
        tried = 0
        for fixed, cases, bits in batches:
            points = _points(fixed, bits)
            tried += len(points)
            outputs = _through(self._network, points)
            if self._decoder is not None:
                outputs = np.hstack([outputs, _through(self._decoder, _points((), outputs))])
            outputs = np.asfortranarray(outputs)
            for case in cases:
                self._deadline.check()
                is_wrong = outputs[:, case.output] != _expected(case, points)
                if is_wrong.any():
                    return PromiseCheck(method, tried, points.point(int(is_wrong.argmax())))
        return PromiseCheck(method, tried)


def _points(fixed: Condition, bits: Integers) -> PointSet:
    """Return the rows of `bits` as points, with the fixed inputs set to their values."""
    scale = lcm(*(value.denominator for _, value in fixed))
    constants = integer_array([*(int(value * scale) for _, value in fixed), scale])
    rows = np.zeros((len(bits), bits.shape[1] + 1), dtype=constants.dtype, order="F")
    rows[:, :-1] = bits.astype(constants.dtype) * scale
    rows[:, [*(source for source, _ in fixed), -1]] = constants
    return PointSet(rows, ())


def _through(network: Network, points: PointSet) -> Bits:
    """Return the outputs of a layered network at the points."""
    return network.activations(points)[:, -network.widths[-1] :]


def _expected(case: Guarantee, points: PointSet) -> Bits:
    """Return the value that a case promises at each point."""
    values = np.full(len(points), case.expected == 1)
    if isinstance(case.expected, Expected):
        first, *later = case.expected.stages
        outputs = _through(first, PointSet(points.rows[:, [*case.expected.reads, -1]], ()))
        for stage in later:
            outputs = _through(stage, _points((), outputs))
        values = outputs[:, 0]
    if case.otherwise is None:
        return values
    sources, bits = [source for source, _ in case.when], [bit for _, bit in case.when]
    holds = (points.rows[:, sources] == bits).all(axis=1)
    return np.where(holds, values, bool(case.otherwise))


class _Miter:
    """Compiles a network and its promise to one circuit, and asks SAT where they differ."""

    def __init__(self, network: Network, promise: Promise, deadline: Deadline) -> None:
        self._network, self._decoder, self._deadline = network, promise.decoder, deadline
        self._sparse: dict[int, _Sparse] = {}

    def counterexample(self, fixed: Condition, cases: Sequence[Guarantee]) -> list[int] | None:
        """Return input bits at which one of the cases fails, or None if all hold."""
        circuit = CircuitBuilder([""] * self._network.architecture.inputs, is_limited=False)
        values = dict(fixed)
        outputs = self._outputs(circuit, self._network, circuit.inputs, values)
        if self._decoder is not None:
            outputs += self._outputs(circuit, self._decoder, outputs, {})
        for case in cases:
            wanted = self._wanted(circuit, case, values)
            if outputs[case.output] != wanted:
                miter = circuit.circuit([circuit.parity([outputs[case.output], wanted])], [""])
                if bits := satisfying_row(miter, self._deadline):
                    return bits
        return None

    def _wanted(
        self, circuit: CircuitBuilder, case: Guarantee, values: Mapping[int, int | Fraction]
    ) -> int:
        """Return the literal for the value that a case promises."""
        if isinstance(case.expected, Expected):
            reads = case.expected.reads
            literals = [circuit.inputs[source] for source in reads]
            known = {k: values[source] for k, source in enumerate(reads) if source in values}
            for stage in case.expected.stages:
                literals, known = self._outputs(circuit, stage, literals, known), {}
            (wanted,) = literals
        else:
            wanted = TRUE if case.expected else FALSE
        if case.otherwise is None:
            return wanted
        holds = [circuit.inputs[source] ^ (not bit) for source, bit in case.when]
        is_negated = bool(case.otherwise)
        return circuit.conjunction([*holds, wanted ^ is_negated]) ^ is_negated

    def _outputs(
        self,
        circuit: CircuitBuilder,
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
                above.append(circuit.factored(free, -bias - offset))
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
