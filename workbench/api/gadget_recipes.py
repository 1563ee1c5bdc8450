"""The gadgets by name: what each takes, and how its arguments become a construction."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial
from random import Random
from typing import Any, NamedTuple

from threshcap.api.gadget_operands import Functions, as_bits, as_size
from threshcap.api.questions import as_architecture
from threshcap.models.base.errors import InputError, quoted, type_name
from threshcap.models.formats.read import Reading, read_points
from threshcap.models.gadgets import gates
from threshcap.models.gadgets.enrichment import Recipe, enrichment
from threshcap.models.gadgets.gadget import Gadget
from threshcap.models.gadgets.lift import lifting
from threshcap.models.gadgets.multiplexing import multiplexer
from threshcap.models.gadgets.piecewise import RealInterval, piecewise
from threshcap.models.gadgets.stack import Selector, random_modules, stack
from threshcap.models.gadgets.strong_stack import strong_stack
from threshcap.models.graphs.builder import check_shape, random_unit
from threshcap.proofs.answers.gadgets import enriched_set

__all__ = ["Choices", "build"]


@dataclass(frozen=True)
class Choices:
    """The options that shape a gadget. `reading` also holds the deadline of the building."""

    seed: int
    on: Any
    recipe: Recipe | None
    short_selector: bool
    reading: Reading


def build(name: str, arguments: Sequence[Any], choices: Choices) -> Gadget:
    """Build the gadget of this name, or refuse arguments that do not suit it."""
    if not isinstance(name, str) or name not in _GADGETS:
        near = get_close_matches(str(name)[:40].lower(), _GADGETS, n=1)
        advice = f"did you mean {near[0]}?" if near else f"choose from {', '.join(_GADGETS)}"
        raise InputError(f"there is no gadget {quoted(name)}; {advice}")
    for option, owners, is_given in (
        ("on", ["lift", "enrich-set"], choices.on is not None),
        ("recipe", ["enrich"], choices.recipe is not None),
        ("short-selector", ["stack"], choices.short_selector),
    ):
        if is_given and name not in owners:
            raise InputError(f"--{option} applies only to the gadget {' or '.join(owners)}")
    make, usage, example = _GADGETS[name]
    words = usage.split()
    least = sum(not word.startswith("[") for word in words)
    if len(arguments) < least or (len(arguments) > len(words) and "..." not in usage):
        raise InputError(f"{name} takes {usage}, as in: threshcap gadget {name} {example}")
    return make(choices, *arguments)


def _named(gadget: Gadget, functions: Functions) -> Gadget:
    """Give the data inputs the user's names, and keep the gadget's other inputs apart from them."""
    given = iter(functions.names)
    names = []
    for name in gadget.input_names:
        if functions.names and name.startswith("x"):
            name = next(given)
        else:
            while name in functions.names:
                name += "_"
        names.append(name)
    notes = (*gadget.notes, *dict.fromkeys(functions.notes))
    return replace(gadget, input_names=tuple(names), notes=notes)


def _gate(name: str, _: Choices, inputs: Any = 2) -> Gadget:
    return gates.gate(name, as_size(inputs))


def _bitwise(is_negated: bool, _: Choices, inputs: Any = 1) -> Gadget:
    return gates.bitwise(as_size(inputs), is_negated)


def _equal(_: Choices, bits: Any) -> Gadget:
    return gates.equality(as_bits(bits))


def _exponential(_: Choices, inputs: Any) -> Gadget:
    return gates.exponential(as_size(inputs))


def _clause(choices: Choices, source: Any, bits: Any) -> Gadget:
    code, functions = as_bits(bits), Functions([source], choices.reading.deadline)
    network, *others = functions.networks()
    if others:
        raise InputError(f"clause takes a function with one output, not {len(others) + 1}")
    return _named(gates.clause(network, code), functions)


def _multiplex(choices: Choices, *sources: Any) -> Gadget:
    functions = Functions(sources, choices.reading.deadline)
    points = functions.points()
    return _named(multiplexer(functions.units(), points), functions)


def _lift(choices: Choices, *sources: Any) -> Gadget:
    functions, points = Functions(sources, choices.reading.deadline), None
    if choices.on is not None:
        table, notes = read_points(choices.on, choices.reading)
        points = list(map(table.point, range(len(table))))
        functions.notes += [f"--on: {note}." for note in notes]
    fibre = functions.points()
    return _named(lifting(functions.clones(), points, fibre), functions)


def _enrich(choices: Choices, inputs: Any, width: Any) -> Gadget:
    return enrichment(as_size(inputs), as_size(width), choices.recipe)


def _enrich_set(choices: Choices, width: Any) -> Gadget:
    if choices.on is None:
        raise InputError("enrich-set needs its points, as in: gadget enrich-set 8 --on points.csv")
    size = as_size(width)
    points, notes = read_points(choices.on, choices.reading)
    gadget = enriched_set(points, size, choices.seed, choices.reading.deadline)
    return replace(gadget, notes=(*gadget.notes, *(f"--on: {note}." for note in notes)))


def _piecewise(_: Choices, *intervals: Any) -> Gadget:
    for text in intervals:
        if not isinstance(text, str):
            raise InputError(f'an interval is text such as "[0,1)", not {type_name(text)}')
    return piecewise(list(map(RealInterval.parse, intervals)))


def _widths(arch: Any) -> tuple[int, ...]:
    widths = as_architecture(arch).widths
    if widths is None:
        raise InputError("a stack needs widths such as 8-8-8-1, not a graph")
    return widths


def _stack(choices: Choices, *sources: Any) -> Gadget:
    selector: Selector = "short" if choices.short_selector else "full"
    first = sources[0]
    if len(sources) == 1 and isinstance(first, str) and re.fullmatch(r"[0-9]+[-,][-,0-9]*", first):
        widths = _widths(first)
        return _seeded(
            stack(random_modules(widths, Random(choices.seed)), selector, widths), choices
        )
    functions = Functions(sources, choices.reading.deadline, may_read_fewer=True)
    return _named(stack(functions.networks(), selector), functions)


def _strong_stack(choices: Choices, arch: Any) -> Gadget:
    from threshcap.solver.bounds.plan_search import best_plan

    widths = _widths(arch)
    check_shape(widths)
    choose = partial(random_unit, random=Random(choices.seed))
    return _seeded(strong_stack(best_plan(widths, 1, choices.reading.deadline), choose), choices)


def _seeded(gadget: Gadget, choices: Choices) -> Gadget:
    note = f"Any functions would do; these are drawn at random, with --seed {choices.seed}."
    return replace(gadget, notes=(*gadget.notes, note))


class _Entry(NamedTuple):
    make: Callable[..., Gadget]
    usage: str
    example: str


_GADGETS = {
    **{name: _Entry(partial(_gate, name), "[N]", "3") for name in gates.GATES},
    "not": _Entry(partial(_bitwise, True), "[N]", "3"),
    "identity": _Entry(partial(_bitwise, False), "[N]", "3"),
    "equal": _Entry(_equal, "BITS", "1,0,1"),
    "clause": _Entry(_clause, "FUNCTION BITS", "0xe8 1,0"),
    "exponential": _Entry(_exponential, "K", "3"),
    "lift": _Entry(_lift, "FUNCTION...", "0x80 0xe8 0xfe"),
    "multiplex": _Entry(_multiplex, "FUNCTION...", "0xe8 0x80 0xfe"),
    "enrich": _Entry(_enrich, "N M", "12 48"),
    "enrich-set": _Entry(_enrich_set, "M", "8 --on points.csv"),
    "stack": _Entry(_stack, "A|FUNCTION...", "4-3-3-3-3"),
    "strong-stack": _Entry(_strong_stack, "A", "16-16-16-1"),
    "piecewise": _Entry(_piecewise, "INTERVAL...", '"[0,1)" "{2}"'),
}
