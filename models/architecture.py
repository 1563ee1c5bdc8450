"""Architectures: the wiring of a network, without its weights."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import pairwise
from numbers import Integral
from typing import TYPE_CHECKING, Any, get_args

from threshcap.models.errors import InputError, plural, quoted
from threshcap.models.units import PLAIN, Restriction, UnitKind, UnitSpec

if TYPE_CHECKING:
    import networkx as nx

__all__ = ["MAX_CONNECTIONS", "Architecture"]

MAX_CONNECTIONS = 2_000_000
MAX_DEGREE = 20


@dataclass(frozen=True)
class Architecture:
    """An acyclic wiring of threshold units.

    Nodes are numbered in topological order, the inputs first. A layered architecture holds only
    its `widths` and one `kind`, and builds its units and its graph when they are asked for.
    """

    inputs: int
    widths: tuple[int, ...] | None = None
    kind: UnitKind = PLAIN
    _listed_units: tuple[UnitSpec, ...] = ()
    _listed_outputs: tuple[int, ...] = ()

    @classmethod
    def layered(cls, widths: Iterable[int], kind: UnitKind = PLAIN) -> Architecture:
        given = tuple(widths)
        if len(given) < 2 or not all(isinstance(w, Integral) and w > 0 for w in given):
            shown = quoted("-".join(map(str, given)))
            raise InputError(f"architecture {shown}: give two or more positive widths, as in 4-3-1")
        return cls(int(given[0]), tuple(map(int, given)), kind)

    @classmethod
    def listed(cls, inputs: int, units: Iterable[UnitSpec], outputs: Iterable[int]) -> Architecture:
        return cls(inputs, _listed_units=tuple(units), _listed_outputs=tuple(outputs))

    @classmethod
    def parse(cls, text: str) -> Architecture:
        """Read widths, inputs first.

        >>> Architecture.parse("4,3,1") == Architecture.parse("4-3-1")
        True
        """
        parts = [part.strip() for part in re.split(r"[-,\N{EN DASH}]", text)]
        if not all(re.fullmatch(r"[0-9]{1,18}", part) for part in parts):
            raise InputError(f"architecture {quoted(text)}: expected widths such as 4-3-1")
        return cls.layered(map(int, parts))

    @classmethod
    def from_graph(cls, graph: nx.DiGraph[Any]) -> Architecture:
        """Take nodes that nothing feeds as the inputs, and nodes that feed nothing as outputs.

        Both keep the graph's order. The node attributes `degree`, `restriction` and `has_bias`
        set a unit's kind.
        """
        import networkx as nx

        if not graph.is_directed() or not nx.is_directed_acyclic_graph(graph):
            raise InputError("an architecture graph must be directed and have no cycle")
        inputs = [node for node in graph if graph.in_degree(node) == 0]
        place = {node: (graph.in_degree(node) > 0, index) for index, node in enumerate(graph)}
        order = list(nx.lexicographical_topological_sort(graph, key=place.__getitem__))
        number = {node: index for index, node in enumerate(order)}
        units = tuple(
            UnitSpec(
                tuple(sorted(number[source] for source in graph.predecessors(node))),
                _kind_of(node, graph.nodes[node]),
            )
            for node in order[len(inputs) :]
        )
        if not units:
            raise InputError("the architecture graph has no connections")
        sinks = (node for node in graph if graph.in_degree(node) and not graph.out_degree(node))
        return cls.listed(len(inputs), units, (number[node] for node in sinks))

    def __str__(self) -> str:
        if self.widths is not None:
            return "-".join(map(str, self.widths))
        return f"a graph of {plural(self.inputs, 'input')} and {plural(len(self.units), 'unit')}"

    @cached_property
    def units(self) -> tuple[UnitSpec, ...]:
        """Unit k is node `inputs + k`."""
        if self.widths is None:
            return self._listed_units
        if sum(below * above for below, above in pairwise(self.widths)) > MAX_CONNECTIONS:
            raise InputError(f"{self} is past the limit of {MAX_CONNECTIONS:,} connections")
        units: list[UnitSpec] = []
        start = 0
        for below, above in pairwise(self.widths):
            units += [UnitSpec(tuple(range(start, start + below)), self.kind)] * above
            start += below
        return tuple(units)

    @property
    def output_nodes(self) -> range | tuple[int, ...]:
        if self.widths is None:
            return self._listed_outputs
        return range(sum(self.widths[:-1]), sum(self.widths))

    @property
    def has_hidden_units(self) -> bool:
        return len(self.widths) > 2 if self.widths else len(self.units) > len(self.output_nodes)

    @property
    def layer_widths(self) -> tuple[int, ...]:
        assert self.widths is not None, "the architecture is not layered"
        return self.widths[1:]

    def spec(self, node: int) -> UnitSpec:
        return self.units[node - self.inputs]

    @cached_property
    def graph(self) -> nx.DiGraph[int]:
        """The wiring, with each unit's kind in its node's attributes. Do not change it."""
        import networkx as nx

        graph: nx.DiGraph[int] = nx.DiGraph()
        graph.add_nodes_from(range(self.inputs))
        for node, unit in enumerate(self.units, self.inputs):
            graph.add_node(node, **asdict(unit.kind))
            graph.add_edges_from((source, node) for source in unit.sources)
        return graph

    def fields(self) -> dict[str, Any]:
        """How results and claims name it."""
        kind = {} if self.kind == PLAIN else {"unit": asdict(self.kind)}
        return {"architecture": self.to_json(), **kind}

    def to_json(self) -> list[int] | dict[str, Any]:
        if self.widths is not None:
            return list(self.widths)
        units = [{"sources": list(unit.sources), **asdict(unit.kind)} for unit in self.units]
        return {"inputs": self.inputs, "units": units, "outputs": list(self.output_nodes)}


def _kind_of(node: object, attributes: dict[str, Any]) -> UnitKind:
    kind = UnitKind(**{key: attributes[key] for key in asdict(UnitKind()) if key in attributes})
    where = f"node {quoted(node)} of the architecture graph"
    if type(kind.degree) is not int or not 1 <= kind.degree <= MAX_DEGREE:
        raise InputError(f"{where}: degree must be an integer from 1 to {MAX_DEGREE}")
    if kind.restriction not in get_args(Restriction):
        raise InputError(f"{where}: restriction must be one of {', '.join(get_args(Restriction))}")
    if type(kind.has_bias) is not bool:
        raise InputError(f"{where}: has_bias must be True or False")
    return kind
