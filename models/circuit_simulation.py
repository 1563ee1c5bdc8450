"""Bit-parallel simulation: a signal's values on many rows are the bits of one integer."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import xor

import numpy as np
from numpy.typing import NDArray

from threshcap.models.base.errors import InputError
from threshcap.models.base.matrices import Bits
from threshcap.models.circuit import Circuit, Cover, Gate, Parity, Scheduled, Threshold
from threshcap.models.points import DONT_CARE, MAX_CUBE_INPUTS

__all__ = ["Simulator", "gate_values"]

# It is told of the work done, in steps of about a microsecond, and may raise to stop it.
Spend = Callable[[int], object]

MAX_WORK = 2**41
MAX_LIVE_VALUES = 2**33

# Looking a cover up in its own truth table costs about as much, for each source, as 100 literals.
_LOOKUP_COST = 100
_BITS_PER_STEP = 4096
_BLOCK_INPUTS = 17
_AXIS: dict[str, int | slice] = {"0": 0, "1": 1, "-": slice(None)}


class Simulator:
    """Labels rows by a circuit. A label is 0, 1 or DONT_CARE, and each output has a column."""

    def __init__(self, circuit: Circuit, spend: Spend) -> None:
        self._circuit, self._spend = circuit, spend
        self._gates = circuit.schedule()

    def labels_at(self, rows: Bits) -> NDArray[np.int8]:
        """Return the labels at these rows of input bits."""
        packed = np.packbits(np.ascontiguousarray(rows.T), axis=1, bitorder="little")
        columns = [int.from_bytes(column.tobytes(), "little") for column in packed]
        return _Run(len(rows), self._spend).labels(self._circuit, self._gates, columns)

    def labels_on_cube(self) -> NDArray[np.int8]:
        """Return the labels at all the points, in the order of a truth table."""
        if self.work_on_cube() > MAX_WORK:
            raise InputError(f"simulating it takes more steps than the limit of {MAX_WORK:,}")
        run = _Run(2**self._circuit.inputs, self._spend)
        return run.labels(self._circuit, self._gates, _cube_columns(self._circuit.inputs))

    def work_on_cube(self) -> int:
        """Return about how many operations on bits it takes to label all the points."""
        run = _Run(2**self._circuit.inputs, self._spend)
        return sum(run.work(gate) for _, gate, _ in self._gates)

    def some_ones(self) -> Bits:
        """Sweep the cube block by block, and return the first block's rows with an output of 1."""
        inputs = self._circuit.inputs
        low = min(inputs, _BLOCK_INPUTS)
        run, columns, blocks = _Run(2**low, self._spend), _cube_columns(low), 2 ** (inputs - low)
        stride = int(blocks * 0.618) | 1  # Being odd, it visits every block, in a scattered order.
        for block in (step * stride % blocks for step in range(blocks)):
            fixed = [((1 << 2**low) - 1) * (block >> k & 1) for k in range(inputs - low)]
            labels = run.labels(self._circuit, self._gates, columns + fixed)
            if len(found := np.flatnonzero((labels == 1).any(axis=1))):
                rows: Bits = (found + (block << low))[:, None] >> np.arange(inputs) & 1 == 1
                return rows
        return np.zeros((0, inputs), dtype=bool)


def gate_values(gate: Gate, values: dict[int, int], size: int) -> int:
    """Return a gate's values on `size` rows, given those of its sources' nodes."""
    sources = [_value(values, source) for source in gate.sources]
    return _Run(size, lambda _: None).evaluate(gate, sources) & (1 << size) - 1


def _cube_columns(inputs: int) -> list[int]:
    columns: list[int] = []
    for size in (2**k for k in range(inputs)):  # Each input doubles the cube.
        columns = [column | column << size for column in columns] + [(1 << size) - 1 << size]
    return columns


class _Run:
    """Evaluates gates on `size` rows. Higher bits of a value mean nothing."""

    def __init__(self, size: int, spend: Spend) -> None:
        self._size, self._spend = size, spend
        self._steps = 1 + size // _BITS_PER_STEP
        self._last_lookup: tuple[tuple[int, ...], NDArray[np.uint32]] | None = None

    def labels(
        self, circuit: Circuit, gates: Sequence[Scheduled], columns: Sequence[int]
    ) -> NDArray[np.int8]:
        values = self._values(gates, columns)
        labels = np.empty((self._size, len(circuit.outputs)), dtype=np.int8)
        for k, (output, free) in enumerate(zip(circuit.outputs, circuit.free, strict=True)):
            self._spend(10 + self._size // 100)
            labels[:, k] = self._unpacked(_value(values, output))
            if free:
                labels[self._unpacked(_value(values, free)) == 1, k] = DONT_CARE
        return labels

    def _values(self, gates: Sequence[Scheduled], columns: Sequence[int]) -> dict[int, int]:
        """The values of the outputs' nodes. Other signals are dropped after their last use."""
        values = dict(enumerate([0, *columns]))
        ones, most = (1 << self._size) - 1, MAX_LIVE_VALUES // max(1, self._size)
        for node, gate, spent in gates:
            if type(gate) is Cover and len(gate.cubes) == 1:  # Most gates of a netlist are ANDs.
                self._spend(len(gate.sources) * self._steps)
                value = ones
                for source in gate.sources:
                    value &= values[source >> 1] ^ ones if source & 1 else values[source >> 1]
            else:
                value = self.evaluate(gate, [_value(values, s) for s in gate.sources])
            values[node] = value
            for source in spent:
                del values[source]
            if len(values) > most:
                raise InputError(f"it needs more signals at once than the limit of {most:,}")
        return values

    def work(self, gate: Gate) -> int:
        if isinstance(gate, Cover):
            return min(self._cover_costs(gate))
        if isinstance(gate, Threshold):
            return 5 * sum(weight.bit_count() for weight in gate.weights) * self._size
        return len(gate.sources) * self._size

    def _cover_costs(self, gate: Cover) -> tuple[int, int]:
        """The work of evaluating each product, and that of a look-up in the cover's own table."""
        width, dashes = len(gate.sources), [cube.count("-") for cube in gate.cubes]
        literals = (width + 1) * len(dashes) - sum(dashes)
        direct = literals * self._size
        if width > MAX_CUBE_INPUTS or literals <= _LOOKUP_COST * width:
            return direct, direct
        spelled_out = 2**width + sum(1 << amount for amount in dashes)
        return direct, _LOOKUP_COST * (width * self._size + spelled_out)

    def evaluate(self, gate: Gate, sources: list[int]) -> int:
        if isinstance(gate, Parity):
            self._spend(len(sources) * self._steps)
            return reduce(xor, sources, 0)
        if isinstance(gate, Threshold):
            return self._reaches_quota(gate, sources)
        direct, by_table = self._cover_costs(gate)
        if by_table < direct:
            return self._look_up(gate, sources)
        total = 0
        for cube in gate.cubes:
            self._spend(len(cube) * self._steps)
            term = -1
            for literal, source in zip(cube, sources, strict=True):
                if literal != "-":
                    term &= source if literal == "1" else ~source
            total |= term
        return total

    def _reaches_quota(self, gate: Threshold, sources: list[int]) -> int:
        """Add the weights to 2^places - quota with full adders, and return the last carry."""
        places = sum(gate.weights).bit_length()
        terms = [*zip(gate.weights, sources, strict=True), (2**places - gate.quota, -1)]
        carries: list[int] = []
        for place in range(places):
            column = carries + [source for weight, source in terms if weight >> place & 1]
            self._spend(len(terms) + 3 * len(column) * self._steps)
            carries = []
            while len(column) > 1:
                a, b, c = column.pop(), column.pop(), column.pop() if column else 0
                column.append(a ^ b ^ c)
                carries.append(a & b | c & (a ^ b))
        return reduce(xor, carries, 0)

    def _look_up(self, gate: Cover, sources: list[int]) -> int:
        table = np.zeros(2 ** len(sources), dtype=bool)
        by_source = table.reshape((2,) * len(sources))
        for cube in gate.cubes:
            if "-" in cube:
                by_source[tuple(map(_AXIS.__getitem__, reversed(cube)))] = True
            else:
                table[int(cube[::-1], 2)] = True
            self._spend(2 + (1 << cube.count("-")) // 100)
        # The covers of a PLA have the same sources.
        if self._last_lookup is None or self._last_lookup[0] != gate.sources:
            places = np.zeros(self._size, dtype=np.uint32)
            for bit, source in enumerate(sources):
                self._spend(1 + self._size // 100)
                places |= self._unpacked(source).astype(np.uint32) << np.uint32(bit)
            self._last_lookup = gate.sources, places
        packed = np.packbits(table[self._last_lookup[1]], bitorder="little")
        return int.from_bytes(packed.tobytes(), "little")

    def _unpacked(self, value: int) -> NDArray[np.uint8]:
        packed = (value & (1 << self._size) - 1).to_bytes((self._size + 7) // 8, "little")
        return np.unpackbits(np.frombuffer(packed, np.uint8), count=self._size, bitorder="little")


def _value(values: dict[int, int], literal: int) -> int:
    return ~values[literal >> 1] if literal & 1 else values[literal >> 1]
