"""The gadgets by name: what each takes, and how its arguments become a construction."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from fractions import Fraction
from functools import partial
from numbers import Integral
from random import Random
from typing import Any, NamedTuple

import numpy as np

from threshcap.api.questions import as_architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, plural, quoted, type_name
from threshcap.models.base.python_values import is_sequence
from threshcap.models.formats.read import Reading, read_labelled, read_points
from threshcap.models.formats.truth_tables import natural_order
from threshcap.models.gadgets import elementary
from threshcap.models.gadgets.elementary import RealInterval, piecewise
from threshcap.models.gadgets.enrichment import Recipe, enrichment
from threshcap.models.gadgets.gadget import MAX_CASES, Gadget, Point
from threshcap.models.gadgets.multiplexing import lifting, multiplexer
from threshcap.models.gadgets.stack import Selector, random_modules, stack, strong_stack
from threshcap.models.graphs.builder import check_shape, neuron, random_unit
from threshcap.models.network import Network, unit_json
from threshcap.models.points import LabelledPoints, numbered
from threshcap.models.units import Unit
from threshcap.proofs.answers.gadgets import enriched_set

__all__ = ["Choices", "Functions", "build"]


def as_size(value: Any) -> int:
    if isinstance(value, str) and re.fullmatch(r"[0-9]{1,18}", value.strip()):
        value = int(value)
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise InputError(f"{quoted(value)} is not a size: give a whole number of up to 18 digits")
    if int(value) < 1:
        raise InputError("a size must be at least 1")
    return int(value)


def as_bits(value: Any) -> tuple[int, ...]:
    """Read "1,0,1", "101" or a sequence, the first input's bit first."""
    listed = list(re.sub(r"[,\s]", "", value)) if isinstance(value, str) else value
    is_bits = is_sequence(listed) and all(np.ndim(b) == 0 and b in (0, 1, "0", "1") for b in listed)
    if not is_bits or not len(listed):
        raise InputError(f"{quoted(value)} is not a list of bits such as 1,0,1")
    return tuple(map(int, listed))


@dataclass(frozen=True)
class _Function:
    """One function, as a table or a network. `names` is empty unless the user named its inputs."""

    label: str
    content: LabelledPoints | Network
    names: tuple[str, ...] = ()

    @property
    def inputs(self) -> int:
        content = self.content
        return content.widths[0] if isinstance(content, Network) else content.points.dimension

    @property
    def is_boolean(self) -> bool:
        if isinstance(self.content, Network) or self.content.points.is_cube:
            return True
        return bool(np.isin(self.content.points.rows, (0, 1)).all())


class Functions:
    """Functions of the same inputs. Named inputs are matched by name, others by position.

    `names` are those of the inputs, if any function gave names; `notes` say how tables were read.
    """

    def __init__(
        self, sources: Sequence[Any], deadline: Deadline, *, may_read_fewer: bool = False
    ) -> None:
        self._deadline = deadline
        self.notes: list[str] = []
        self._functions = [f for k, source in enumerate(sources, 1) for f in self._read(source, k)]
        self.names = _merged([f.names for f in self._functions if f.names])
        inputs = len(self.names) or self._functions[0].inputs
        for function in self._functions:
            is_allowed = function.inputs == inputs or (may_read_fewer and not self.names)
            if not function.names and not is_allowed:
                size = plural(function.inputs, "input")
                raise InputError(f"{function.label} has {size}, but the others have {inputs}")

    def points(self) -> Sequence[Point]:
        """Return the points of all the tables, or none if they lie in the cube."""
        if all(function.is_boolean for function in self._functions):
            return []
        found: set[tuple[Fraction, ...]] = set()
        for function in self._functions:
            table, names = function.content, function.names
            if isinstance(table, Network) or set(names or self.names) != set(self.names):
                raise InputError(f"{function.label} must be a table with the others' columns")
            if len(table.points) > MAX_CASES:
                raise InputError(f"{function.label} is past the limit of {MAX_CASES:,} points")
            order = [names.index(name) for name in self.names] if names else range(function.inputs)
            rows = map(table.points.point, range(len(table.points)))
            found.update(tuple(row[k] for k in order) for row in rows)
        self.notes.append(f"The promise is about the tables' {plural(len(found), 'point')} alone.")
        return sorted(found)

    def networks(self) -> list[Network]:
        """Return each function as a network on bits with one output. A table must fit a neuron."""
        for function in self._functions:
            if not function.is_boolean:
                raise InputError(f"{function.label} has points other than 0 and 1; give bits here")
        return self._networks()

    def units(self) -> list[Unit]:
        networks = self._networks()
        for function, network in zip(self._functions, networks, strict=True):
            if len(network.widths) > 2:
                raise InputError(f"{function.label} has hidden units; this gadget takes neurons")
        return [network.units[0] for network in networks]

    def clones(self) -> list[Unit]:
        """Return units that differ only in bias, fitted together if all functions are tables."""
        if any(isinstance(function.content, Network) for function in self._functions):
            return self.units()
        if units := self._fitted(self._functions):
            return units
        self._networks()  # Names a function that no weights fit, even on its own.
        raise InputError("no one vector of weights gives all these functions by a change of bias")

    def _networks(self) -> list[Network]:
        networks = []
        for function in self._functions:
            if isinstance(function.content, Network):
                networks.append(function.content)
            elif units := self._fitted([function]):
                networks.append(neuron(units[0]))
            else:
                raise InputError(
                    f"{function.label} is no threshold function; `threshcap realize` shows why"
                )
        return networks

    def _fitted(self, functions: Sequence[_Function]) -> list[Unit] | None:
        from threshcap.solver.gadgets.shared_weights import fit_clones

        tables = []
        for function in functions:
            table = function.content
            assert isinstance(table, LabelledPoints)
            names = function.names or self.names or table.points.names
            tables.append((table, [(self.names or names).index(name) for name in names]))
        return fit_clones(tables, len(self.names) or functions[0].inputs, self._deadline)

    def _read(self, source: Any, position: int) -> list[_Function]:
        is_text = isinstance(source, str | os.PathLike)
        label = quoted(os.fspath(source)) if is_text else f"function {position}"
        if isinstance(source, Unit):
            source = {"layers": [[unit_json(source)]]}
        if isinstance(source, dict) or (is_text and os.fspath(source).lower().endswith(".json")):
            source = Network.load(source)
        if isinstance(source, Network):
            return [_Function(label, network) for network in _single_outputs(source, label)]
        table = read_labelled(source, None, Reading(deadline=self._deadline))
        points = table.points
        self.notes += [f"{label}: {note}." for note in table.notes]
        is_named = points.names != numbered("x", points.dimension) or (
            isinstance(source, str) and points.is_cube and re.search(r"\bx1\b", source)
        )
        names = points.names if is_named else ()
        if len(set(names)) < len(names):
            raise InputError(f"{label} names two of its columns alike")
        return [_Function(label, table.only_output(k), names) for k in range(table.outputs)]


def _single_outputs(network: Network, label: str) -> list[Network]:
    """Split a network of one layer into its units. Any other must have one output."""
    if network.architecture.plain_widths is None:
        raise InputError(f"{label} is not a layered network of plain units")
    scaled = (unit.parameters for unit in network.units)
    network = replace(network, units=tuple(Unit(row[:-1], row[-1]) for row in scaled))
    if len(network.widths) == 2:
        return list(map(neuron, network.units))
    if network.widths[-1] > 1:
        raise InputError(f"{label} has hidden units and {network.widths[-1]} outputs; give it one")
    return [network]


def _merged(lists: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    """Return the order that all the lists share, or else all their names in natural order."""
    if len(set(lists)) == 1:
        return lists[0]
    return tuple(sorted({name for names in lists for name in names}, key=natural_order))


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
    return elementary.gate(name, as_size(inputs))


def _bitwise(is_negated: bool, _: Choices, inputs: Any = 1) -> Gadget:
    return elementary.bitwise(as_size(inputs), is_negated)


def _equal(_: Choices, bits: Any) -> Gadget:
    return elementary.equality(as_bits(bits))


def _exponential(_: Choices, inputs: Any) -> Gadget:
    return elementary.exponential(as_size(inputs))


def _clause(choices: Choices, source: Any, bits: Any) -> Gadget:
    code, functions = as_bits(bits), Functions([source], choices.reading.deadline)
    network, *others = functions.networks()
    if others:
        raise InputError(f"clause takes a function with one output, not {len(others) + 1}")
    return _named(elementary.clause(network, code), functions)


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
    **{name: _Entry(partial(_gate, name), "[N]", "3") for name in elementary.GATES},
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
