"""The network of a stacking plan, which goes beyond Lemma 10.2.

One unit is a free function in one mode, and a one-hot feature for the layer above in the next.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from threshcap.models.base.errors import InputError, plural
from threshcap.models.gadgets.gadget import Expected, Gadget, Guarantee, Promise, binary, condition
from threshcap.models.graphs.builder import (
    AffineForm,
    Builder,
    any_of,
    check_shape,
    distance,
    neuron,
)
from threshcap.models.network import Network
from threshcap.models.points import numbered
from threshcap.models.stacking_plan import Plan
from threshcap.models.units import Unit

__all__ = ["strong_stack"]


@dataclass(frozen=True)
class _Layer:
    """The positions of a layer's mode bits, data bits, working units and accumulator, if any."""

    mode: Sequence[int]
    data: Sequence[int]
    working: Sequence[int] = ()
    accumulator: Sequence[int] = ()


def strong_stack(plan: Plan, choose: Callable[[int], Unit]) -> Gadget:
    """Build the network of a plan. Its inputs are the data bits, then the mode bits, lowest first.

    `choose(fan_in)` gives each free function, layer by layer. One of layer j has weights for its
    b_j free bits, and then for the first r_(j-1) working units below it.
    """
    if plan.fault:
        raise InputError(f"the plan is not feasible: {plan.fault}")
    check_shape(plan.widths)
    functions = {}
    for j in plan.active_layers:
        fan_in = plan.free_bits(j) + plan.indicators(j - 1)
        functions[j] = [choose(fan_in) for _ in range(plan.working_units(j))]
    network = _network(plan, functions)
    count = sum(map(len, functions.values()))
    statement = f"the outputs reveal {plural(count, 'free function')}, each in full"
    notes = [
        f"Layer {j}, in mode {j - plan.first}: {plural(len(units), 'function')} of "
        f"{plural(plan.free_bits(j), 'bit')} and {plural(plan.indicators(j - 1), 'indicator')}, "
        f"picked by {plural(plan.selector_bits(j), 'selector bit')}."
        for j, units in functions.items()
    ]
    return Gadget(
        "beyond Lemma 10.2",
        network,
        plan.widths,
        Promise(statement, _readings(plan, functions)),
        numbered("x", plan.carried[0]) + numbered("m", plan.mode_bits),
        tuple(notes),
    )


def _network(plan: Plan, functions: dict[int, list[Unit]]) -> Network:
    builder = Builder(plan.widths[0])
    below = _Layer(range(plan.carried[0], plan.widths[0]), range(plan.carried[0]))
    for j in range(2, plan.last + 1):
        if j > 2:
            builder.next_layer()
        units = functions.get(j)
        working = [
            builder.indicator(below.data[: plan.selector_bits(j)], binary(i, plan.selector_bits(j)))
            if units is None
            else builder.add(_working_form(plan, j, i, units[i], below), "clause")
            for i in range(plan.working_units(j))
        ]
        accumulator = []
        if plan.accumulators(j):
            accumulator.append(builder.add(_accumulator_form(plan, j - 1, below), "accumulator"))
        mode, data = [], []
        if j < plan.last:
            mode = builder.copy(below.mode, "selector")
            data = builder.copy(_passed_on(plan, j, below.data))
        builder.fill(plan.width(j))
        below = _Layer(mode, data, working, accumulator)

    channels: list[int] = []
    for j in range(plan.last + 1, len(plan.widths) + 1):
        builder.next_layer()
        channels = builder.copy(channels)
        if j == plan.last + 1:
            size = 2 ** plan.selector_bits(plan.last)
            groups = [list(below.working[g * size : (g + 1) * size]) for g in range(plan.channels)]
            groups[0] += below.accumulator
            channels = [builder.add(any_of(group), "or") for group in groups if group]
        builder.fill(plan.width(j))
    return builder.network()


def _passed_on(plan: Plan, layer: int, data: Sequence[int]) -> list[int]:
    """Return the data bits that a layer copies. Its selector moves to the end, out of the way."""
    size = plan.selector_bits(layer)
    return [*data[size:], *data[:size]][: plan.carried_bits(layer)]


def _mode(plan: Plan, layer: int) -> tuple[int, ...]:
    return binary(layer - plan.first, plan.mode_bits)


def _working_form(plan: Plan, layer: int, index: int, unit: Unit, below: _Layer) -> AffineForm:
    size = plan.selector_bits(layer)
    selector, code = below.data[:size], binary(index, size)
    free_bits = below.data[size : size + plan.free_bits(layer)]
    form = AffineForm.of(unit, [*free_bits, *below.working[: plan.indicators(layer - 1)]])
    if layer == plan.last:
        return form.when([*selector, *below.mode], code + _mode(plan, layer))
    # Neighbouring modes differ in their lowest bit. In the next one the unit is an indicator.
    is_next_mode = distance(below.mode[:1], _mode(plan, layer)[:1])
    return form.plus(form.reach, is_next_mode).plus(-2 * form.reach, distance(selector, code))


def _accumulator_form(plan: Plan, layer: int, below: _Layer) -> AffineForm:
    """Return the OR of the result so far and, in this layer's mode, its working units."""
    count = len(below.working)
    form = any_of(below.working).plus(-count, distance(below.mode, _mode(plan, layer)))
    return form.plus(plan.mode_bits * count + 1, AffineForm(dict.fromkeys(below.accumulator, 1)))


def _readings(plan: Plan, functions: dict[int, list[Unit]]) -> tuple[Guarantee, ...]:
    """Return a case for each free function: the inputs to fix, and the output that shows it."""
    cases = []
    mode = range(plan.carried[0], plan.widths[0])
    data = list(range(plan.carried[0]))
    earlier_selector: list[int] = []
    accumulated = plan.working_units(plan.last) if plan.last == len(plan.widths) else 0
    for j in range(2, plan.last + 1):
        size = plan.selector_bits(j)
        selector, free_bits = data[:size], data[size : size + plan.free_bits(j)]
        features = _features(len(free_bits), len(earlier_selector), plan.indicators(j - 1))
        for i, unit in enumerate(functions.get(j, ())):
            output = i >> size if j == plan.last else accumulated
            when = condition([*selector, *mode], binary(i, size) + _mode(plan, j))
            expected: Expected | int = int(unit.bias >= 0)
            if features is not None:
                expected = Expected(free_bits + earlier_selector, (features, neuron(unit)))
            cases.append(Guarantee(output, when, expected))
        if j < plan.last:
            data, earlier_selector = _passed_on(plan, j, data), selector
    return tuple(cases)


def _features(bits: int, selector_bits: int, indicators: int) -> Network | None:
    """Build what a free function reads: the free bits, then indicators of a selector's values."""
    if not bits + indicators:
        return None
    builder = Builder(bits + selector_bits)
    builder.copy(range(bits))
    for value in range(indicators):
        builder.indicator(range(bits, bits + selector_bits), binary(value, selector_bits))
    return builder.network()
