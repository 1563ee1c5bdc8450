"""Logic gates, the equality test, clauses and the exponential map (Section 4)."""

from collections.abc import Sequence

from threshcap.models.gadgets.gadget import (
    Expected,
    Gadget,
    Guarantee,
    Promise,
    binary,
    condition,
)
from threshcap.models.graphs.builder import (
    MAX_NODES,
    AffineForm,
    Builder,
    check_shape,
)
from threshcap.models.network import Network
from threshcap.models.points import numbered

__all__ = ["GATES", "bitwise", "clause", "equality", "exponential", "gate"]

# The bit that all the inputs must show for the gate to give its rarer value, and that value.
GATES = {"and": (1, 1), "or": (0, 0), "nand": (1, 0), "nor": (0, 1)}


def gate(name: str, inputs: int) -> Gadget:
    """Build an AND, OR, NAND or NOR gate as one unit."""
    builder = Builder(inputs)
    sign, bias = {"and": (1, -inputs), "or": (1, -1), "nand": (-1, inputs - 1), "nor": (-1, 0)}[
        name
    ]
    builder.add(AffineForm(dict.fromkeys(range(inputs), sign), bias), name)
    bit, value = GATES[name]
    case = Guarantee(0, condition(range(inputs), [bit] * inputs), value, otherwise=1 - value)
    promise = Promise(f"the output is {value} exactly when every input is {bit}", (case,))
    return Gadget("Section 4.1", builder.network(), (inputs, 1), promise, numbered("x", inputs))


def bitwise(inputs: int, is_negated: bool) -> Gadget:
    """Build the identity map, or NOT on each input."""
    check_shape([inputs, inputs])
    builder = Builder(inputs)
    for source in range(inputs):
        if is_negated:
            builder.add(AffineForm({source: -1}), "not")
        else:
            builder.copy([source])
    cases = tuple(Guarantee(k, ((k, int(not is_negated)),), 1, otherwise=0) for k in range(inputs))
    promise = Promise(f"each output {'negates' if is_negated else 'equals'} its input", cases)
    section = "Section 4.1" if is_negated else "Section 4.2"
    return Gadget(section, builder.network(), (inputs, inputs), promise, numbered("x", inputs))


def equality(bits: Sequence[int]) -> Gadget:
    """Build the unit that fires exactly on these bits (Lemma 4.1)."""
    inputs = range(len(bits))
    builder = Builder(len(bits))
    builder.indicator(inputs, bits)
    statement = f"the output is 1 exactly when the inputs are {_listed(bits)}"
    promise = Promise(statement, (Guarantee(0, condition(inputs, bits), 1, otherwise=0),))
    return Gadget("Lemma 4.1", builder.network(), (len(bits), 1), promise, numbered("x", len(bits)))


def clause(function: Network, bits: Sequence[int]) -> Gadget:
    """Build "f(x) and s = bits" for a layered f with one output. The inputs are x, then s."""
    inputs = function.widths[0]
    data, selector = range(inputs), range(inputs, inputs + len(bits))
    builder = Builder(inputs + len(bits))
    *hidden, (output_unit,) = function.layers
    values, carried = list(data), list(selector)
    for layer in hidden:
        values, carried = builder.place(layer, values), builder.copy(carried, "selector")
        builder.next_layer()
    builder.add(AffineForm.of(output_unit, values).when(carried, bits), "clause")
    case = Guarantee(0, condition(selector, bits), Expected(data, (function,)), otherwise=0)
    statement = f"the output is the function where the selector is {_listed(bits)}, and 0 elsewhere"
    return Gadget(
        "Lemma 4.3" if hidden else "Lemma 4.2",
        builder.network(),
        (*(width + len(bits) for width in function.widths[:-1]), 1),
        Promise(statement, (case,)),
        numbered("x", inputs) + numbered("s", len(bits)),
    )


def exponential(inputs: int) -> Gadget:
    """Build the one-hot code of the inputs: a unit for each of their values (Lemma 4.4)."""
    widths = inputs, 2 ** min(inputs, MAX_NODES.bit_length())
    check_shape(widths)
    builder = Builder(inputs)
    codes = [binary(value, inputs) for value in range(2**inputs)]
    for code in codes:
        builder.indicator(range(inputs), code)
    cases = (Guarantee(k, tuple(enumerate(code)), 1, otherwise=0) for k, code in enumerate(codes))
    statement = "output i, from 0, is 1 exactly when the inputs spell i, least significant first"
    promise = Promise(statement, tuple(cases))
    return Gadget("Lemma 4.4", builder.network(), widths, promise, numbered("x", inputs))


def _listed(bits: Sequence[int]) -> str:
    return ",".join(map(str, bits)) if len(bits) <= 16 else f"the {len(bits):,} given bits"
