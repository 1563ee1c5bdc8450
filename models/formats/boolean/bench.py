"""ISCAS .bench netlists, with the look-up tables and constants that ABC writes."""

import re
from collections.abc import Callable
from functools import partial

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.circuit import Circuit, CircuitBuilder, negated
from threshcap.models.formats.boolean.netlist import Definition, Netlist
from threshcap.models.formats.table import told_apart
from threshcap.models.formats.text_files import statements

__all__ = ["read_bench"]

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
