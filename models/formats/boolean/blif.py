"""BLIF (Berkeley Logic Interchange Format): flat netlists, read by bit-parallel simulation."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

import numpy as np

from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.formats.pacing import spend
from threshcap.models.formats.text_files import statements
from threshcap.models.formats.truth_tables import (
    check_function_size,
    covered,
    labelled_cube,
    unpacked,
    variable,
)
from threshcap.models.points import DONT_CARE, MAX_CUBE_INPUTS, LabelledPoints, check_cube_size

__all__ = ["KEYWORDS", "read_blif"]

KEYWORDS = (".model", ".inputs", ".outputs", ".names")

MAX_WORK = 2**38
MAX_LIVE_VALUES = 2**31

# Looking a gate up in its own truth table costs about as much, for each source, as 100 literals.
_LOOKUP_COST = 100
_ANNOTATION = re.compile(
    r"\.(area|delay|wire|wire_load_slope|attr|cname|param"
    r"|(default_)?(input_arrival|input_drive|output_required|output_load|max_input_load))"
)
_REFUSED = {
    **dict.fromkeys((".latch", ".mlatch", ".clock"), "only combinational circuits can be read"),
    **dict.fromkeys((".subckt", ".gate", ".search", ".model"), "flatten it to one model of .names"),
}


@dataclass
class _Gate:
    line: int
    sources: list[str]
    cubes: list[str] = field(default_factory=list)
    value: str = "1"

    def add_row(self, words: list[str]) -> None:
        cube, value = "".join(words[:-1]), words[-1]
        if len(cube) != len(self.sources) or cube.strip("01-") or value not in ("0", "1"):
            wanted = plural(len(self.sources), "character")
            raise InputError(f"expected {wanted} from 0 1 -, a space, and then 0 or 1")
        if self.cubes and value != self.value:
            raise InputError("the rows of one .names must all end in 1, or all in 0")
        self.cubes.append(cube)
        self.value = value

    @property
    def literals(self) -> int:
        return sum(len(cube) + 1 - cube.count("-") for cube in self.cubes)

    @property
    def is_looked_up(self) -> bool:
        width = len(self.sources)
        return 0 < width <= MAX_CUBE_INPUTS and self.literals > _LOOKUP_COST * width


@dataclass
class _Model:
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    gates: dict[str, _Gate] = field(default_factory=dict)


def read_blif(lines: list[str]) -> LabelledPoints:
    """Read one model, and its external don't-cares if it has any.

    >>> text = [".inputs a b", ".outputs nand", ".names a b nand", "11 0"]
    >>> read_blif(text).labels.ravel().tolist()
    [1, 1, 1, 0]
    """
    model, dont_cares = _parse(lines)
    if not model.inputs or not model.outputs:
        raise InputError("a BLIF model needs .inputs and .outputs")
    inputs, outputs = model.inputs, model.outputs
    check_function_size(len(inputs), len(outputs))
    if stray := {*dont_cares.inputs} - {*inputs} or {*dont_cares.outputs} - {*outputs}:
        raise InputError(f".exdc names {quoted(min(stray))}, which the model does not")
    values = _simulate(model.gates, inputs, outputs)
    free_outputs = dont_cares.outputs or [name for name in outputs if name in dont_cares.gates]
    free = _simulate(dont_cares.gates, inputs, free_outputs)
    labels = np.empty((2 ** len(inputs), len(outputs)), dtype=np.int8)
    for column, name in enumerate(outputs):
        labels[:, column] = unpacked(values[name], len(inputs))
        if name in free_outputs:
            labels[unpacked(free[name], len(inputs)) == 1, column] = DONT_CARE
    return labelled_cube(labels, inputs, outputs)


def _joined(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Yield each statement's line number and words. A backslash continues a line."""
    start = 0
    words: list[str] = []
    for number, text in statements(lines):
        start = start if words else number
        words += text.removesuffix("\\").split()
        if not text.endswith("\\"):
            yield start, words
            words = []
    if words:
        raise InputError(f"line {start}: the file ends after a backslash")


def _parse(lines: list[str]) -> tuple[_Model, _Model]:
    model = current = _Model()
    dont_cares = _Model()
    gate, has_ended = None, False
    for position, (number, words) in enumerate(_joined(lines)):
        keyword, *names = words
        try:
            if keyword == ".model" and position == 0:
                continue
            if keyword in _REFUSED:
                raise InputError(f"{keyword} is not supported here: {_REFUSED[keyword]}")
            if has_ended:
                raise InputError("the file goes on after .end")
            if not keyword.startswith("."):
                if gate is None:
                    raise InputError(f"{quoted(' '.join(words))} belongs to no .names")
                gate.add_row(words)
                continue
            gate = None
            if keyword == ".names":
                gate = _add_gate(current, number, names)
            elif keyword == ".conn":
                _add_wire(current, number, names)
            elif keyword == ".inputs":
                _add_inputs(current, names)
            elif keyword == ".outputs":
                current.outputs += names
            elif keyword == ".exdc":
                current = dont_cares
            elif keyword == ".end":
                has_ended = True
            elif not _ANNOTATION.fullmatch(keyword):
                raise InputError(f"the keyword {quoted(keyword)} cannot be read")
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    return model, dont_cares


def _add_gate(model: _Model, number: int, names: list[str]) -> _Gate:
    if not names:
        raise InputError(".names needs a signal to define")
    if earlier := model.gates.get(names[-1]):
        raise InputError(f"{quoted(names[-1])} is already defined on line {earlier.line}")
    return model.gates.setdefault(names[-1], _Gate(number, names[:-1]))


def _add_wire(model: _Model, number: int, names: list[str]) -> None:
    """Extended BLIF's `.conn a b` makes the signal b a copy of a."""
    if len(names) != 2:
        raise InputError(".conn takes two signals: a source, and then its copy")
    _add_gate(model, number, names).add_row(["1", "1"])


def _add_inputs(model: _Model, names: list[str]) -> None:
    model.inputs += names
    check_cube_size(len(model.inputs) or 1)
    if repeated := [name for name in names if model.inputs.count(name) > 1]:
        raise InputError(f"the input {quoted(repeated[0])} is listed twice")


def _needed(gates: dict[str, _Gate], inputs: list[str], outputs: list[str]) -> list[str]:
    """The gates that the outputs depend on, each after its sources."""
    for name in inputs:
        if name in gates:
            raise InputError(f"line {gates[name].line}: the input {quoted(name)} is redefined")
    sources: dict[str, list[str]] = {}
    pending = [(name, "the output") for name in outputs]
    while pending:
        name, use = pending.pop()
        if name in sources or name in inputs:
            continue
        if name not in gates:
            raise InputError(f"{use} {quoted(name)} is never defined")
        sources[name] = gates[name].sources
        pending += [(source, f"line {gates[name].line}: the signal") for source in sources[name]]
    try:
        return [name for name in TopologicalSorter(sources).static_order() if name in sources]
    except CycleError as error:
        name = error.args[1][0]
        raise InputError(f"line {gates[name].line}: {quoted(name)} depends on itself") from None


def _simulate(gates: dict[str, _Gate], inputs: list[str], outputs: list[str]) -> dict[str, int]:
    """The truth table of each output. Other signals are dropped after their last use."""
    order = _needed(gates, inputs, outputs)
    work = sum(_work(gates[name], len(inputs)) for name in order)
    if work > MAX_WORK:
        raise InputError(f"simulating it takes more steps than the limit of {MAX_WORK:,}")
    values = {name: variable(index, len(inputs)) for index, name in enumerate(inputs)}
    uses = Counter([*outputs, *(source for name in order for source in gates[name].sources)])
    for name in order:
        gate = gates[name]
        evaluate = _look_up if gate.is_looked_up else _sum_of_products
        table = evaluate(gate, [values[source] for source in gate.sources], len(inputs))
        values[name] = table if gate.value == "1" else ~table
        for source in gate.sources:
            uses[source] -= 1
            if not uses[source]:
                del values[source]
        if len(values) > (most := MAX_LIVE_VALUES >> len(inputs)):
            raise InputError(f"it needs more signals at once than the limit of {most:,}")
    return values


def _work(gate: _Gate, inputs: int) -> int:
    if not gate.is_looked_up:
        return gate.literals << inputs
    spelled_out = sum(1 << cube.count("-") for cube in gate.cubes)
    return _LOOKUP_COST * ((len(gate.sources) << inputs) + spelled_out)


def _sum_of_products(gate: _Gate, sources: list[int], inputs: int) -> int:
    total = 0
    for cube in gate.cubes:
        spend(len(cube) + (len(cube) << inputs) // 4096)
        term = -1
        for literal, source in zip(cube, sources, strict=True):
            if literal != "-":
                term &= source if literal == "1" else ~source
        total |= term
    return total


def _look_up(gate: _Gate, sources: list[int], inputs: int) -> int:
    """Evaluate a gate with many rows through its own truth table."""
    own = covered(gate.cubes, np.ones((len(gate.cubes), 1), dtype=np.uint8), len(sources))
    rows = np.zeros(2**inputs, dtype=np.uint32)
    for bit, source in enumerate(sources):
        spend(1 + len(rows) // 100)
        rows |= unpacked(source, inputs).astype(np.uint32) << np.uint32(bit)
    return int.from_bytes(np.packbits(own[rows, 0], bitorder="little").tobytes(), "little")
