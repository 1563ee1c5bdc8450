"""Reading what a gadget is built from: sizes, bits, and functions that need weights."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Integral
from typing import Any

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.base.python_values import is_sequence
from threshcap.models.formats.read import Reading, read_labelled
from threshcap.models.formats.truth_tables import natural_order
from threshcap.models.gadgets.gadget import MAX_CASES, Point
from threshcap.models.graphs.builder import neuron
from threshcap.models.network import Network, unit_json
from threshcap.models.points import LabelledPoints, numbered
from threshcap.models.units import Unit

__all__ = ["Functions", "as_bits", "as_size"]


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
