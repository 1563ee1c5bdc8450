"""Netlists in text: the signals that formats share, `.bench` and BLIF."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.circuit import FALSE, Circuit, CircuitBuilder, check_inputs, negated
from threshcap.models.formats.files import statements
from threshcap.models.formats.table import told_apart

__all__ = ["KEYWORDS", "Definition", "Netlist", "read_bench", "read_blif"]

_MAX_LUT_INPUTS = 16

_NAME = r"[^\s(),=]++"
_PORT = re.compile(rf"(INPUT|OUTPUT)\s*\(\s*({_NAME})\s*\)", re.IGNORECASE)
_GATE = re.compile(rf"({_NAME})\s*=\s*(\w++)\s*+(?:0[xX]([0-9a-fA-F]++)\s*+)?(?:\(([^()]*)\))?")
_PLAIN: dict[str, Callable[[CircuitBuilder, list[int]], int]] = {
    "AND": CircuitBuilder.all_of,
    "OR": CircuitBuilder.any_of,
    "XOR": CircuitBuilder.parity,
    "BUF": CircuitBuilder.all_of,
    "BUFF": CircuitBuilder.all_of,
    "MUX": lambda builder, sources: builder.cover(sources, ["11-", "0-1"]),
    "VDD": CircuitBuilder.all_of,
    "GND": CircuitBuilder.any_of,
}
_NEGATED = {"NAND": "AND", "NOR": "OR", "XNOR": "XOR", "NOT": "BUF"}
_FAN_IN = {"BUF": 1, "BUFF": 1, "NOT": 1, "MUX": 3, "VDD": 0, "GND": 0}

KEYWORDS = (".model", ".inputs", ".outputs", ".names")

_ANNOTATION = re.compile(
    r"\.(area|delay|wire|wire_load_slope|attr|cname|param"
    r"|(default_)?(input_arrival|input_drive|output_required|output_load|max_input_load))"
)
_REFUSED = {
    **dict.fromkeys((".latch", ".mlatch", ".clock"), "only combinational circuits can be read"),
    **dict.fromkeys((".subckt", ".gate", ".search", ".model"), "flatten it to one model of .names"),
}


class Definition(NamedTuple):
    """A signal's line in the file, its sources, and how to build it from their literals."""

    line: int
    sources: Sequence[str]
    build: Callable[[CircuitBuilder, list[int]], int]


@dataclass
class Netlist:
    deadline: Deadline
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    signals: dict[str, Definition] = field(default_factory=dict)
    _input_set: set[str] = field(default_factory=set)

    def add_inputs(self, names: Sequence[str]) -> None:
        check_inputs(len(self.inputs) + len(names) or 1)
        for name in names:
            if name in self._input_set:
                raise InputError(f"the input {quoted(name)} is listed twice")
            self._input_set.add(name)
        self.inputs += names

    def define(self, name: str, definition: Definition) -> None:
        if earlier := self.signals.get(name):
            raise InputError(f"{quoted(name)} is already defined on line {earlier.line}")
        self.signals[name] = definition

    def build(self, builder: CircuitBuilder) -> list[int]:
        """Add the gates that the outputs depend on, and return the outputs' literals."""
        literals = dict(zip(self.inputs, builder.inputs, strict=True))
        for name in self._needed():
            _, sources, build = self.signals[name]
            self.deadline.spend(10 + len(sources))
            literals[name] = build(builder, [literals[source] for source in sources])
        return [literals[name] for name in self.outputs]

    def _needed(self) -> list[str]:
        """The signals that the outputs depend on, each after its sources."""
        signals, inputs = self.signals, set(self.inputs)
        for name in self.inputs:
            if name in signals:
                line = signals[name].line
                raise InputError(f"line {line}: the input {quoted(name)} is redefined")
        sorter: TopologicalSorter[str] = TopologicalSorter()
        seen: set[str] = set()
        pending = [(name, "the output") for name in self.outputs]
        while pending:
            name, use = pending.pop()
            if name in seen or name in inputs:
                continue
            if name not in signals:
                raise InputError(f"{use} {quoted(name)} is never defined")
            line, sources, _ = signals[name]
            self.deadline.spend(5 + len(sources))
            seen.add(name)
            sorter.add(name, *sources)
            pending += [(source, f"line {line}: the signal") for source in sources]
        try:
            return [name for name in sorter.static_order() if name in seen]
        except CycleError as error:
            name = error.args[1][0]
            line = signals[name].line
            raise InputError(f"line {line}: {quoted(name)} depends on itself") from None


def read_bench(lines: list[str], deadline: Deadline) -> Circuit:
    """Read a combinational netlist.

    >>> read_bench(["INPUT(a)", "INPUT(b)", "OUTPUT(f)", "f = NAND(a, b)"], Deadline()).gates
    (Cover(sources=(2, 4), cubes=('11',)),)
    """
    netlist = Netlist(deadline)
    for number, text in statements(lines, deadline):
        try:
            if port := _PORT.fullmatch(text):
                if port[1].upper() == "INPUT":
                    netlist.add_inputs([port[2]])
                else:
                    netlist.outputs.append(port[2])
            elif gate := _GATE.fullmatch(text):
                name, kind, table, listed = gate.groups("")
                sources = [part.strip() for part in listed.split(",")] if listed.strip() else []
                netlist.define(name, _definition(number, kind.upper(), table, sources))
            else:
                wanted = "INPUT(a), OUTPUT(f) or a gate such as f = AND(a, b)"
                raise InputError(f"expected {wanted}, found {quoted(text)}")
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    if not netlist.inputs or not netlist.outputs:
        raise InputError("a .bench netlist needs INPUT and OUTPUT lines")
    builder = CircuitBuilder(netlist.inputs)
    return builder.circuit(netlist.build(builder), told_apart(netlist.outputs))


def _definition(line: int, kind: str, table: str, sources: list[str]) -> Definition:
    if kind.startswith("DFF"):
        raise InputError(f"{kind} is not supported here: only combinational circuits can be read")
    if (kind == "LUT") != bool(table):
        raise InputError("a look-up table is written as in f = LUT 0x8 (a, b)")
    if table:
        return Definition(line, sources, partial(_look_up_table, _rows(table, len(sources))))
    if kind not in _PLAIN and kind not in _NEGATED:
        known = ", ".join([*_PLAIN, *_NEGATED, "LUT"])
        raise InputError(f"the gate {quoted(kind)} is none of {known}")
    if len(sources) != _FAN_IN.get(kind, len(sources) or 1):
        raise InputError(f"{kind} cannot have {plural(len(sources), 'source')}")
    if kind in _PLAIN:
        return Definition(line, sources, _PLAIN[kind])
    return Definition(line, sources, lambda *given: negated(_PLAIN[_NEGATED[kind]](*given)))


def _rows(table: str, width: int) -> list[str]:
    """The rows at which a hexadecimal truth table is 1, with the first source on the left."""
    if not 1 <= width <= _MAX_LUT_INPUTS:
        raise InputError(f"a look-up table needs 1 to {_MAX_LUT_INPUTS} sources, not {width:,}")
    if (bits := int(table, 16)) >> 2**width:
        raise InputError(f"the table has too many bits for {plural(width, 'source')}")
    return [f"{row:0{width}b}"[::-1] for row in range(2**width) if bits >> row & 1]


def _look_up_table(rows: list[str], builder: CircuitBuilder, sources: list[int]) -> int:
    return builder.cover(sources, rows)


@dataclass
class _NamesBlock:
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

    def build(self, builder: CircuitBuilder, sources: list[int]) -> int:
        literal = builder.cover(sources, self.cubes)
        return literal if self.value == "1" else negated(literal)


def read_blif(lines: list[str], deadline: Deadline) -> Circuit:
    """Read one model, and its external don't-cares if it has any.

    >>> read_blif([".inputs a b", ".outputs nand", ".names a b nand", "11 0"], Deadline()).gates
    (Cover(sources=(2, 4), cubes=('11',)),)
    """
    model, dont_cares = _parse(lines, deadline)
    if not model.inputs or not model.outputs:
        raise InputError("a BLIF model needs .inputs and .outputs")
    inputs, outputs = model.inputs, model.outputs
    if stray := {*dont_cares.inputs} - {*inputs} or {*dont_cares.outputs} - {*outputs}:
        raise InputError(f".exdc names {quoted(min(stray))}, which the model does not")
    builder = CircuitBuilder(inputs)
    literals = model.build(builder)
    dont_cares.inputs = inputs
    dont_cares.outputs = dont_cares.outputs or [n for n in outputs if n in dont_cares.signals]
    free = dict(zip(dont_cares.outputs, dont_cares.build(builder), strict=True))
    return builder.circuit(literals, told_apart(outputs), [free.get(n, FALSE) for n in outputs])


def _joined(lines: list[str], deadline: Deadline) -> Iterator[tuple[int, list[str]]]:
    """Yield each statement's line number and words. A backslash continues a line."""
    start = 0
    words: list[str] = []
    for number, text in statements(lines, deadline):
        start = start if words else number
        words += text.removesuffix("\\").split()
        if not text.endswith("\\"):
            yield start, words
            words = []
    if words:
        raise InputError(f"line {start}: the file ends after a backslash")


def _parse(lines: list[str], deadline: Deadline) -> tuple[Netlist, Netlist]:
    model = current = Netlist(deadline)
    dont_cares = Netlist(deadline)
    gate, has_ended = None, False
    for position, (number, words) in enumerate(_joined(lines, deadline)):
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
                current.add_inputs(names)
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


def _add_gate(model: Netlist, number: int, names: list[str]) -> _NamesBlock:
    if not names:
        raise InputError(".names needs a signal to define")
    gate = _NamesBlock(names[:-1])

    def refuse_unknown(*_: object) -> int:
        raise InputError(
            f"line {number}: an output depends on $undef, which is an unknown value and not 0; "
            "fix it in Yosys with setundef -zero or -one"
        )

    build = refuse_unknown if names == ["$undef"] else gate.build
    model.define(names[-1], Definition(number, gate.sources, build))
    return gate


def _add_wire(model: Netlist, number: int, names: list[str]) -> None:
    """Extended BLIF's `.conn a b` makes the signal b a copy of a."""
    if len(names) != 2:
        raise InputError(".conn takes two signals: a source, and then its copy")
    _add_gate(model, number, names).add_row(["1", "1"])
