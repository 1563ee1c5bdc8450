"""AIGER and-inverter graphs, as text (.aag) and in binary (.aig).

A literal is twice a variable, plus 1 if it is negated. Variable 0 is the constant 0.
"""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from operator import xor

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.circuit import Circuit, CircuitBuilder, check_inputs
from threshcap.models.formats.boolean.netlists import Definition, Netlist
from threshcap.models.formats.files import text_lines
from threshcap.models.formats.table import told_apart
from threshcap.models.formats.truth_tables import check_outputs, output_names
from threshcap.models.points import numbered

__all__ = ["read_aag", "read_aig"]

_HEADER = re.compile(r"a[ai]g((?:\s+[0-9]{1,18}){5,9})")
_SYMBOL = re.compile(r"([io])([0-9]{1,18})\s+(.+)")
_MAX_NUMBER_BITS = 63

Lines = Iterator[tuple[int, str]]


def read_aag(lines: list[str], deadline: Deadline) -> Circuit:
    """Read the text form, whose gates may come in any order.

    >>> read_aag(["aag 3 2 0 1 1", "2", "4", "7", "6 2 5", "i1 b"], Deadline()).input_names
    ('x1', 'b')
    """
    rest = _numbered(lines, deadline)
    largest, inputs, outputs, gates = _header(next(rest, (1, ""))[1])
    netlist = Netlist(deadline)
    for line, (literal,) in _literals(rest, inputs, 1, largest, "input"):
        netlist.add_inputs([_defined(line, literal)])
    roots = [literal for _, (literal,) in _literals(rest, outputs, 1, largest, "output")]
    for line, (literal, *sources) in _literals(rest, gates, 3, largest, "gate"):
        netlist.define(_defined(line, literal), _conjunction(line, sources))
    netlist.define("0", Definition(1, (), CircuitBuilder.any_of))
    netlist.outputs = [str(literal & ~1) for literal in roots]
    input_names, names = _symbols(rest, inputs, outputs)
    builder = CircuitBuilder(input_names)
    signs = [literal & 1 for literal in roots]
    return builder.circuit(list(map(xor, netlist.build(builder), signs)), names)


def read_aig(content: bytes, deadline: Deadline) -> Circuit:
    """Read the binary form, in which a gate is the two differences from its own literal down."""
    stream = io.BytesIO(content)
    rest = _numbered((line.decode("latin-1") for line in stream), deadline)
    largest, inputs, outputs, gates = _header(next(rest)[1])
    if largest != inputs + gates:
        raise InputError("the header's first number must be that of the inputs and gates together")
    roots = [literal for _, (literal,) in _literals(rest, outputs, 1, largest, "output")]
    pairs = []
    for gate in range(2 * inputs + 2, 2 * largest + 2, 2):
        deadline.spend(3)
        first = gate - _binary_number(stream)
        second = first - _binary_number(stream)
        if second < 0 or first == gate:
            raise InputError(f"the gate {gate} is damaged: it must read earlier literals")
        pairs.append((first, second))
    # A comment may hold any bytes, and ABC's do.
    symbols = re.split(rb"(?m)^c", stream.read(), maxsplit=1)[0]
    input_names, names = _symbols(_numbered(text_lines(symbols), deadline), inputs, outputs)
    builder = CircuitBuilder(input_names)
    literals = [0, *builder.inputs]
    for pair in pairs:
        deadline.spend(10)
        literals.append(builder.all_of(literals[source >> 1] ^ source & 1 for source in pair))
    return builder.circuit([literals[root >> 1] ^ root & 1 for root in roots], names)


def _numbered(lines: Iterable[str], deadline: Deadline) -> Lines:
    for number, line in enumerate(lines, 1):
        deadline.spend(5)
        if text := line.strip():
            yield number, text


def _header(text: str) -> tuple[int, int, int, int]:
    """The largest variable, and the numbers of inputs, outputs and gates."""
    if (match := _HEADER.fullmatch(text)) is None:
        raise InputError(f"expected an AIGER header such as aag 3 2 0 1 1, found {quoted(text)}")
    largest, inputs, latches, outputs, gates, *properties = map(int, match[1].split())
    if latches:
        raise InputError("it has latches, and only combinational circuits can be read")
    if any(properties):
        raise InputError("it has properties for model checking; write them as outputs")
    check_inputs(inputs)
    check_outputs(inputs, outputs)
    return largest, inputs, outputs, gates


def _literals(
    lines: Lines, amount: int, width: int, largest: int, noun: str
) -> Iterator[tuple[int, list[int]]]:
    """Yield the number and the `width` literals of each of the next `amount` lines."""
    found = 0
    for number, text in islice(lines, amount):
        words = text.split()
        if len(words) != width or not all(re.fullmatch("[0-9]{1,19}", word) for word in words):
            wanted = f"{plural(width, 'literal')} for the next {noun}"
            raise InputError(f"line {number}: expected {wanted}, found {quoted(text)}")
        if max(literals := list(map(int, words))) >> 1 > largest:
            raise InputError(f"line {number}: {max(literals)} is past the header's last variable")
        found += 1
        yield number, literals
    if found < amount:
        raise InputError(f"the file ends after {found:,} of its {plural(amount, noun)}")


def _defined(line: int, literal: int) -> str:
    if literal & 1 or not literal:
        raise InputError(f"line {line}: an input or a gate needs a positive even literal")
    return str(literal)


def _conjunction(line: int, sources: Sequence[int]) -> Definition:
    names = [str(literal & ~1) for literal in sources]
    return Definition(line, names, partial(_with_signs, [literal & 1 for literal in sources]))


def _with_signs(signs: list[int], builder: CircuitBuilder, sources: list[int]) -> int:
    return builder.all_of(map(xor, sources, signs))


def _binary_number(stream: io.BytesIO) -> int:
    """Read seven bits a byte, lowest first, until a byte lacks its top bit."""
    value = 0
    for shift in range(0, _MAX_NUMBER_BITS, 7):
        if not (byte := stream.read(1)):
            break
        value |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return value
    raise InputError("the gates are cut short or damaged")


def _symbols(lines: Lines, inputs: int, outputs: int) -> tuple[Sequence[str], Sequence[str]]:
    """The names of the inputs and of the outputs. The line "c" ends them."""
    given: dict[str, dict[int, str]] = {"i": {}, "o": {}}
    for _, text in lines:
        if text.split()[0] == "c":
            break
        match = _SYMBOL.fullmatch(text)
        if match is None or int(match[2]) >= (inputs if match[1] == "i" else outputs):
            raise InputError(f"after the gates, {quoted(text)} names no input or output")
        given[match[1]][int(match[2])] = match[3]
    names = told_apart([given["i"].get(k, name) for k, name in enumerate(numbered("x", inputs))])
    defaults = enumerate(output_names(names, outputs))
    return names, told_apart([given["o"].get(k, name) for k, name in defaults])
