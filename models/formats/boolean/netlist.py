"""Netlists of named signals, whose gates come in any order: what BLIF, .bench and AIGER share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, quoted
from threshcap.models.circuit import CircuitBuilder, check_inputs

__all__ = ["Definition", "Netlist"]


class Definition(NamedTuple):
    """A signal's line in the file, its sources, and how to build it from their literals."""

    line: int
    sources: Sequence[str]
    build: Callable[[CircuitBuilder, list[int]], int]


@dataclass
class Netlist:
    deadline: Deadline
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    signals: dict[str, Definition] = field(default_factory=dict)
    _input_set: set[str] = field(default_factory=set)

    def add_inputs(self, names: Sequence[str]) -> None:
        check_inputs(len(self.inputs) + len(names) or 1)
        for name in names:
            if name in self._input_set:
                raise InputError(f"the input {quoted(name)} is listed twice")
            self._input_set.add(name)
        self.inputs += names

    def define(self, name: str, definition: Definition) -> None:
        if earlier := self.signals.get(name):
            raise InputError(f"{quoted(name)} is already defined on line {earlier.line}")
        self.signals[name] = definition

    def build(self, builder: CircuitBuilder) -> list[int]:
        """Add the gates that the outputs depend on, and return the outputs' literals."""
        literals = dict(zip(self.inputs, builder.inputs, strict=True))
        for name in self._needed():
            _, sources, build = self.signals[name]
            self.deadline.spend(10 + len(sources))
            literals[name] = build(builder, [literals[source] for source in sources])
        return [literals[name] for name in self.outputs]

    def _needed(self) -> list[str]:
        """The signals that the outputs depend on, each after its sources."""
        signals, inputs = self.signals, set(self.inputs)
        for name in self.inputs:
            if name in signals:
                line = signals[name].line
                raise InputError(f"line {line}: the input {quoted(name)} is redefined")
        sorter: TopologicalSorter[str] = TopologicalSorter()
        seen: set[str] = set()
        pending = [(name, "the output") for name in self.outputs]
        while pending:
            name, use = pending.pop()
            if name in seen or name in inputs:
                continue
            if name not in signals:
                raise InputError(f"{use} {quoted(name)} is never defined")
            line, sources, _ = signals[name]
            self.deadline.spend(5 + len(sources))
            seen.add(name)
            sorter.add(name, *sources)
            pending += [(source, f"line {line}: the signal") for source in sources]
        try:
            return [name for name in sorter.static_order() if name in seen]
        except CycleError as error:
            name = error.args[1][0]
            line = signals[name].line
            raise InputError(f"line {line}: {quoted(name)} depends on itself") from None
