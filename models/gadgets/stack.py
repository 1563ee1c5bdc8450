"""Stacking (Lemma 10.2): modules of three layers, each one above the last, share one output."""

from collections.abc import Sequence
from itertools import accumulate
from random import Random
from typing import Literal

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import InputError
from threshcap.models.composition import fits_inside, widened
from threshcap.models.gadgets.gadget import Expected, Gadget, Guarantee, Promise, binary, condition
from threshcap.models.graphs.builder import AffineForm, Builder, any_of, check_shape, random_unit
from threshcap.models.network import Network
from threshcap.models.points import numbered

__all__ = ["Selector", "random_modules", "stack"]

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
