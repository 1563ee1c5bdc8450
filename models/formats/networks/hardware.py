"""Writing a network as hardware: Verilog or BLIF.

A unit of few inputs is one `.names` block. Any other is a ripple-carry sum of its terms, whose
size grows with the bits of the weights and not exponentially with the fan-in.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count
from math import lcm

from threshcap.models.base.errors import InputError
from threshcap.models.base.numbers import number_text
from threshcap.models.network import Network, distinct_names, node_names
from threshcap.models.points import PointSet
from threshcap.models.sum_ranges import Polynomial, is_relu, largest_sums, polynomials

__all__ = ["blif_text", "verilog_text"]

_MAX_BITS = 8192
_LONGEST_NAME = 200
# No keyword of any Verilog has a capital, or only one letter.
_NO_KEYWORD = re.compile(r"[a-z][0-9_]*|[A-Z]\w*|h+[0-9][0-9_]*")

_MOST_COVERED_INPUTS = 10
_MAX_ADDERS = 1_000_000
_SUM = {2: ["10", "01"], 3: ["100", "010", "001", "111"]}
_CARRY = {2: ["11"], 3: ["11-", "1-1", "-11"]}

# Wires, and the cubes over them on which a block gives 1.
_Block = tuple[Sequence[str], Sequence[str]]


def verilog_text(network: Network, points: PointSet | None, module: str) -> str:
    """Write a network as a module of this name.

    The ports are bits, unless `points` need more. Then they hold multiples of one fraction.
    """
    architecture = network.architecture
    inputs, outputs = architecture.inputs, architecture.output_nodes
    scale, bits = _ports(points)
    sums = {node: _scaled(network, terms, scale) for node, terms in polynomials(network).items()}
    largest = largest_sums(network, sums, [2 ** (bits - 1)] * inputs)
    sizes = {node: max(int(size).bit_length() + 1, 2) for node, size in largest.items()}
    if max(bits, *sizes.values()) > _MAX_BITS:
        raise InputError(f"Verilog would need sums past the limit of {_MAX_BITS:,} bits")

    given = node_names(architecture, network.input_names, network.output_names)
    legal = distinct_names([*given, *(f"S{node}" for node in sums)], _legal)
    wires = list(map(_identifier, legal))
    # One unsigned operand would make a whole sum unsigned.
    operands = [
        wire
        if is_relu(network, node) or (node < inputs and bits > 1)
        else f"$signed({{1'b0, {wire}}})"
        for node, wire in enumerate(wires[: len(given)])
    ]
    port = "wire" if bits == 1 else f"wire signed [{bits - 1}:0]"
    title = module if module == "network" else _identifier(module)
    lines = [*_header(scale, bits), f"module {title} ("]
    for node in (*range(inputs), *outputs):
        direction = f"input {port}" if node < inputs else "output wire"
        name = json.dumps(given[node][:_LONGEST_NAME])
        note = "" if legal[node] == given[node] else f"  // {name}"
        lines.append(f"  {direction} {wires[node]}{',' * (node != outputs[-1])}{note}")
    lines.append(");")
    for (node, terms), total in zip(sums.items(), wires[len(given) :], strict=True):
        signed = f"wire signed [{sizes[node] - 1}:0]"
        lines.append(f"  {signed} {total} =")
        for factor, nodes in terms:
            number = f"{sizes[node]}'sd{number_text(abs(factor))}"
            product = " * ".join([number, *(operands[n] for n in nodes)])
            lines.append(f"    {'-' if factor < 0 else '+'} {product}")
        lines[-1] += ";"
        if is_relu(network, node):
            lines.append(f"  {signed} {wires[node]} = {total} >= 0 ? {total} : 0;")
        else:
            lines.append(
                f"  {'assign' if node in outputs else 'wire'} {wires[node]} = {total} >= 0;"
            )
    return "\n".join([*lines, "endmodule", ""])


def _ports(points: PointSet | None) -> tuple[int, int]:
    """Return the common denominator of the inputs, and the number of bits in a port."""
    if points is None or (points.rows.min() >= 0 and points.rows.max() <= 1):
        return 1, 1
    scale = 1
    for denominator in set(points.rows[:, -1].tolist()):
        if (scale := lcm(scale, denominator)).bit_length() > _MAX_BITS:
            raise InputError(f"Verilog would need ports past the limit of {_MAX_BITS:,} bits")
    largest = max(
        max(map(abs, row)) * (scale // denominator) for *row, denominator in points.rows.tolist()
    )
    return scale, max(largest.bit_length() + 1, 2)


def _scaled(network: Network, terms: Polynomial, scale: int) -> Polynomial:
    """Rescale a sum for inputs and ReLU units that carry `scale` times their true value."""
    inputs = network.architecture.inputs
    powers = [sum(n < inputs or is_relu(network, n) for n in nodes) for _, nodes in terms]
    top = max(*powers, network.architecture.has_relu)
    return [(f * scale ** (top - k), nodes) for (f, nodes), k in zip(terms, powers, strict=True)]


def _identifier(name: str) -> str:
    """Escape a name unless it cannot be a keyword. Verilog takes `\\a ` and `a` as one name."""
    return name if _NO_KEYWORD.fullmatch(name) else f"\\{name} "


def _legal(name: str) -> str:
    """Replace what an escaped identifier cannot hold, and what preprocessors would act on."""
    return re.sub(r'[^!-~]|[`"\\/*]', "_", name[:_LONGEST_NAME])


def _header(scale: int, bits: int) -> list[str]:
    lines = ["// A threshold network. It is exact for every value of its input ports."]
    if bits == 1:
        return [*lines, "// Each input is one bit."]
    step = number_text(*Fraction(1, scale).as_integer_ratio())
    return [*lines, f"// Each input is a signed integer of {bits} bits, counting steps of {step}."]


def blif_text(network: Network, points: PointSet | None, model: str) -> str:
    """Write a network as a model of this name. `points`, if given, must have 0/1 coordinates."""
    architecture = network.architecture
    if architecture.has_relu:
        raise InputError("BLIF holds threshold units only; write .v for ReLU units")
    if points is not None and (points.rows.min() < 0 or points.rows.max() > 1):
        raise InputError("the inputs of BLIF are bits, and these points are not; write .v")
    sums = polynomials(network)
    if sum(factor.bit_count() for terms in sums.values() for factor, _ in terms) > _MAX_ADDERS:
        raise InputError(f"BLIF would pass the limit of {_MAX_ADDERS:,} adders")
    given = node_names(architecture, network.input_names, network.output_names)
    names = distinct_names(given, lambda name: re.sub(r"[^!-~]|[#\\=]|^\.", "_", name[:200]))
    taken = set(names)
    spare_wires = (wire for number in count(1) if (wire := f"n{number}") not in taken)
    lines = ["# A threshold network on inputs that are bits."]
    for name, original in zip(names, given, strict=True):
        if name != original:
            lines.append(f"# {name} is {json.dumps(original[:200])}")
    lines.append(f".model {model}")
    lines.append(" ".join([".inputs", *names[: architecture.inputs]]))
    lines.append(" ".join([".outputs", *(names[node] for node in architecture.output_nodes)]))
    for node, terms in sums.items():
        read = {source for _, nodes in terms for source in nodes}
        if len(read) <= _MOST_COVERED_INPUTS:
            block = _cover(terms, sorted(read), names)
        else:
            block = _adders(terms, names, spare_wires, lines)
        lines += _block_lines(block, names[node])
    return "\n".join([*lines, ".end", ""])


def _block_lines(block: _Block, output: str) -> list[str]:
    wires, cubes = block
    if not cubes or cubes[0] == "-" * len(wires):
        return [f".names {output}", *(["1"] if cubes else [])]
    return [" ".join([".names", *wires, output]), *(f"{cube} 1" for cube in cubes)]


def _cover(terms: Polynomial, sources: Sequence[int], names: Sequence[str]) -> _Block:
    """Cover a unit's truth table with prime implicants, each grown from an uncovered row."""
    bits = [1 << place for place in range(len(sources))]
    bit_of = dict(zip(sources, bits, strict=True))
    masks = [(factor, sum({bit_of[node] for node in nodes})) for factor, nodes in terms]
    rows = range(1 << len(sources))
    ones = {row for row in rows if sum(f for f, mask in masks if row & mask == mask) >= 0}
    uncovered, cubes = set(ones), []
    for row in sorted(ones):
        if row in uncovered:
            covered, cube = {row}, ""
            for bit in bits:
                mirrored = {other ^ bit for other in covered}
                if mirrored <= ones:
                    covered |= mirrored
                    cube += "-"
                else:
                    cube += "1" if row & bit else "0"
            uncovered -= covered
            cubes.append(cube)
    return [names[source] for source in sources], cubes


def _adders(
    terms: Polynomial, names: Sequence[str], spare_wires: Iterator[str], lines: list[str]
) -> _Block:
    """Append adders for a unit's sum to `lines`, and return the block that tests its sign."""

    def wire(block: _Block) -> str:
        lines.extend(_block_lines(block, output := next(spare_wires)))
        return output

    # A negative term f*m is f + |f|*(1 - m), which leaves only positive addends.
    *products, (bias, _) = terms
    threshold = -bias - sum(min(factor, 0) for factor, _ in products)
    total = sum(abs(factor) for factor, _ in products)
    if not 0 < threshold <= total:
        return [], [""] if threshold <= 0 else []
    # With this offset the sum reaches the threshold exactly when bit `top` is set.
    top = total.bit_length()
    addends = [(2**top - threshold, wire(([], [""])))]
    for factor, nodes in products:
        read = [names[node] for node in dict.fromkeys(nodes)]
        size = len(read)
        some_zero = ["-" * k + "0" + "-" * (size - k - 1) for k in range(size)]
        addends.append((abs(factor), wire((read, ["1" * size] if factor > 0 else some_zero))))
    columns: defaultdict[int, list[str]] = defaultdict(list)

    def add_up(place: int, most: int) -> None:
        column = columns[place]
        while len(column) > most:
            added, column[:3] = column[:3], []
            if column or most == 2 or place == top:
                column.append(wire((added, _SUM[len(added)])))
            if place < top:
                columns[place + 1].append(wire((added, _CARRY[len(added)])))

    # Adding the terms one by one keeps decision diagrams of the wires small, unlike a tree.
    for factor, addend in addends:
        for place in range(top + 1):
            columns[place] += [addend] * (factor >> place & 1)
            add_up(place, 2)
    for place in range(top + 1):
        add_up(place, 1)
    return list(columns[top]), ["1"]
