"""Networks as combinational Verilog-2001, exact for every value that the ports can take."""

import json
import re
from fractions import Fraction
from math import lcm

from threshcap.models.base.errors import InputError
from threshcap.models.base.numbers import number_text
from threshcap.models.network import Network, distinct_names, node_names
from threshcap.models.points import PointSet
from threshcap.models.sum_ranges import Polynomial, is_relu, largest_sums, polynomials

__all__ = ["verilog_text"]

_MAX_BITS = 8192
_LONGEST_NAME = 200
# No keyword of any Verilog has a capital, or only one letter.
_NO_KEYWORD = re.compile(r"[a-z][0-9_]*|[A-Z]\w*|h+[0-9][0-9_]*")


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
