"""BLIF (Berkeley Logic Interchange Format): flat combinational netlists."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.circuit import FALSE, Circuit, CircuitBuilder, negated
from threshcap.models.formats.boolean.netlist import Definition, Netlist
from threshcap.models.formats.table import told_apart
from threshcap.models.formats.text_files import statements

__all__ = ["KEYWORDS", "read_blif"]

KEYWORDS = (".model", ".inputs", ".outputs", ".names")

_ANNOTATION = re.compile(
    r"\.(area|delay|wire|wire_load_slope|attr|cname|param"
    r"|(default_)?(input_arrival|input_drive|output_required|output_load|max_input_load))"
)
_REFUSED = {
    **dict.fromkeys((".latch", ".mlatch", ".clock"), "only combinational circuits can be read"),
    **dict.fromkeys((".subckt", ".gate", ".search", ".model"), "flatten it to one model of .names"),
}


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
