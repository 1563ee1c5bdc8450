"""Stacking (Lemma 10.2): modules of three layers, each one above the last, share one output.

One unit is a free function in one mode, and a one-hot feature for the layer above in the next.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from random import Random
from typing import Literal

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import InputError, plural
from threshcap.models.composition import fits_inside, widened
from threshcap.models.gadgets.gadget import Expected, Gadget, Guarantee, Promise, binary, condition
from threshcap.models.graphs.builder import (
    AffineForm,
    Builder,
    any_of,
    check_shape,
    distance,
    neuron,
    random_unit,
)
from threshcap.models.network import Network
from threshcap.models.points import numbered
from threshcap.models.stacking_plan import Plan
from threshcap.models.units import Unit

__all__ = ["Selector", "random_modules", "stack", "strong_stack"]

# "short" drops the selector's high bits on the way up (Section 10.4), and carries a flag that
# says that they were all 0. "unflagged" leaves the flag out, as printed, and breaks the promise.
Selector = Literal["full", "short", "unflagged"]


def random_modules(widths: Sequence[int], random: Random) -> list[Network]:
    """Draw the modules of the stack for the widths n_1, ..., n_L, with random weights."""
    if len(widths) < 4:
        raise InputError("a stack needs four or more widths, as in 4-3-3-3-3")
    check_shape(widths[:-1])
    modules = []
    for k, inputs in enumerate(accumulate(widths[:-3], min)):
        shape = Architecture.layered([inputs, *widths[k + 1 : k + 3], 1])
        units = tuple(random_unit(len(spec.sources), random) for spec in shape.units)
        modules.append(Network(shape, units))
    return modules


def stack(
    functions: Sequence[Network], selector: Selector = "full", nominal: Sequence[int] = ()
) -> Gadget:
    """Build the network whose selector chooses one of the functions.

    Each function has one output and at most two hidden layers, and reads the first inputs.
    `nominal` holds the lemma's n_1, ..., n_L, by default the least that hold the modules.
    """
    modules = [widened(f, (*f.widths, 1, 1)[:4]) for f in functions]
    count, size = len(modules), (len(modules) - 1).bit_length()
    codes = range(count) if selector == "full" else range(count)[::-1]
    # How many data bits layer k must show, for the modules from k on.
    needed = list(accumulate((module.widths[0] for module in reversed(modules)), max))[::-1]
    needed += [0] * 4
    inputs = needed[0]
    builder = Builder(inputs + size)
    data, bits = list(range(inputs)), list(range(inputs, inputs + size))
    flag: list[int] = []
    results: list[int] = []
    values: dict[int, list[int]] = {}

    for layer in range(1, count + 3):
        if layer <= count:
            values[layer - 1] = data[: modules[layer - 1].widths[0]]
        data = builder.copy(data[: needed[layer]])
        results = [builder.add(any_of(results), "or")] if results else []
        for k in list(values):
            units = modules[k].layers[layer - k - 1]
            if layer - k < 3:
                values[k] = builder.place(units, values[k])
            else:
                code = (*binary(codes[k], len(bits)), *[1] * len(flag))
                form = AffineForm.of(units[0], values.pop(k)).when(bits + flag, code)
                results.append(builder.add(form, "clause"))
        if layer < count + 2:
            # The clauses still to come are those of the modules from layer - 2 on.
            kept = size if selector == "full" else max(codes[max(layer - 2, 0)].bit_length(), 1)
            if selector == "short" and (flag or bits[kept:]):
                were_zero = AffineForm({}).when(
                    flag + bits[kept:], [1] * len(flag) + [0] * len(bits[kept:])
                )
                flag = [builder.add(were_zero, "flag")]
            bits = builder.copy(bits[:kept], "selector")
        builder.next_layer()
    builder.add(any_of(results), "or")
    network = builder.network()

    chosen = {
        code: Expected(range(f.widths[0]), (f,)) for code, f in zip(codes, functions, strict=True)
    }
    cases = (
        Guarantee(
            0, condition(range(inputs, inputs + size), binary(code, size)), chosen.get(code, 0)
        )
        for code in range(2**size)
    )
    value = "i" if selector == "full" else f"{count - 1} - i"
    statement = f"selector value {value} gives module i, from 0"
    if count < 2**size:
        statement += ", and any other value gives 0"
    nominal = nominal or _least_widths(modules, needed)
    narrowest = accumulate(nominal, min)
    budget = [least + 2 * n + 3 * size + 2 for least, n in zip(narrowest, nominal, strict=True)]
    return Gadget(
        "Lemma 10.2" if selector == "full" else "Lemma 10.2 and Section 10.4",
        network,
        (*budget, 1),
        Promise(statement, tuple(cases)),
        numbered("x", inputs) + numbered("s", size),
        (_sixfold_note(network, nominal),),
    )


def _least_widths(modules: Sequence[Network], needed: Sequence[int]) -> list[int]:
    widths = [max(bits, 1) for bits in needed[: len(modules) + 3]]
    for k, module in enumerate(modules):
        for layer, width in enumerate(module.widths, k):
            widths[layer] = max(widths[layer], width)
    return widths


def _sixfold_note(network: Network, nominal: Sequence[int]) -> str:
    fits = fits_inside(network.widths, [*(6 * n for n in nominal), 1])
    outcome = "are within" if fits else "pass"
    return (
        f"The budget is the count in step 3 of the proof. The widths {outcome} the lemma's 6 n_k."
    )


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
