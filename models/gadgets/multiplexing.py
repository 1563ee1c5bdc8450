"""Multiplexing (Lemma 8.3): selector bits choose which unit gives the output."""

from collections.abc import Sequence
from math import ceil

from threshcap.models.gadgets.gadget import (
    Expected,
    Gadget,
    Guarantee,
    Point,
    Promise,
    binary,
    condition,
    on_data,
)
from threshcap.models.graphs.builder import (
    AffineForm,
    Builder,
    any_of,
    distance,
    neuron,
)
from threshcap.models.points import numbered
from threshcap.models.units import Unit

__all__ = ["multiplexer"]


def multiplexer(units: Sequence[Unit], points: Sequence[Point] = ()) -> Gadget:
    """Build the network whose selector value i gives the i-th unit.

    Its inputs are the data, then the selector bits, least significant first. The data range over
    `points`, or else over the cube.
    """
    radius = max([1, *(ceil(abs(x)) for point in points for x in point)])
    inputs, size = len(units[0].weights), (len(units) - 1).bit_length()
    data, selector = range(inputs), range(inputs, inputs + size)
    builder = Builder(inputs + size)
    cases = []
    for value, unit in enumerate(units):
        form, misses = AffineForm.of(unit, data), distance(selector, binary(value, size))
        builder.add(form.plus(-radius * form.reach, misses), "clause")
    builder.next_layer()
    builder.add(any_of(range(len(units))), "or")
    for value in range(2**size):
        expected = Expected(data, (neuron(units[value]),)) if value < len(units) else 0
        cases.append(Guarantee(0, condition(selector, binary(value, size)), expected))
    statement = "selector value i, from 0, gives the i-th function"
    if len(units) < 2**size:
        statement += ", and any other value gives 0"
    return Gadget(
        "Lemma 8.3",
        builder.network(),
        (inputs + size, len(units), 1),
        Promise(statement, on_data(cases, data, points)),
        numbered("x", inputs) + numbered("s", size),
    )
