"""Architectures: the wiring of a network, without its weights."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import accumulate, chain, pairwise
from numbers import Integral
from typing import TYPE_CHECKING, Any

from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.units import PLAIN, UnitKind, UnitSpec

if TYPE_CHECKING:
    import networkx as nx

__all__ = ["MAX_CONNECTIONS", "Architecture", "check_connections"]

MAX_CONNECTIONS = 2_000_000


@dataclass(frozen=True)
class Architecture:
    """An acyclic wiring of threshold units.

    Nodes are numbered in topological order, the inputs first. A layered architecture holds only
    its `widths` and one `kind`, and builds its units and its graph when they are asked for.
    If it `has_relu`, its one hidden layer gives max(0, w.x + b).
    """

    inputs: int
    widths: tuple[int, ...] | None = None
    kind: UnitKind = PLAIN
    has_relu: bool = False
    _listed_units: tuple[UnitSpec, ...] = ()
    _listed_outputs: tuple[int, ...] = ()
    _title: str = field(default="", compare=False)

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
        if not all(re.fullmatch(r"[0-9]{1,40}", part) for part in parts):
            raise InputError(f"architecture {quoted(text)}: expected widths such as 4-3-1")
        return cls.layered(map(int, parts))

    def with_skips(self) -> Architecture:
        """Each layer also reads all earlier ones."""
        ends = list(accumulate((self.inputs, *self.layer_widths)))
        check_connections(sum(start * (end - start) for start, end in pairwise(ends)))
        specs = [[UnitSpec(tuple(range(a)), self.kind)] * (b - a) for a, b in pairwise(ends)]
        listed = self.listed(self.inputs, chain.from_iterable(specs), self.output_nodes)
        return replace(listed, kind=self.kind, _title=f"{self._shape} with skip connections")

    def __str__(self) -> str:
        extras = ["ReLU hidden units"] * self.has_relu + [str(self.kind)] * (self.kind != PLAIN)
        return self._shape + "".join(f"{',' * bool(self._title)} with {text}" for text in extras)

    @property
    def _shape(self) -> str:
        if self.widths is not None:
            return "-".join(map(str, self.widths))
        sizes = f"{plural(self.inputs, 'input')} and {plural(len(self.units), 'unit')}"
        return self._title or f"a graph of {sizes}"

    @cached_property
    def units(self) -> tuple[UnitSpec, ...]:
        """Unit k is node `inputs + k`."""
        if self.widths is None:
            return self._listed_units
        check_connections(sum(self.kind.weight_count(a) * b for a, b in pairwise(self.widths)))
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

    @property
    def plain_widths(self) -> tuple[int, ...] | None:
        """The widths, if it is layered and all its units are the paper's."""
        return self.widths if self.kind == PLAIN and not self.has_relu else None

    @cached_property
    def weight_groups(self) -> list[list[int]]:
        """The units, in groups that have the same weights."""
        groups: dict[int, list[int]] = {}
        for node, unit in enumerate(self.units, self.inputs):
            groups.setdefault(node if unit.shares is None else unit.shares, []).append(node)
        return list(groups.values())

    @property
    def has_shared_weights(self) -> bool:
        return len(self.weight_groups) < len(self.units)

    @property
    def is_separate_neurons(self) -> bool:
        """Whether each output is a question of its own."""
        return not self.has_hidden_units and not self.has_shared_weights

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
        return {"architecture": self.to_json(), **self.layer_fields()}

    def layer_fields(self) -> dict[str, Any]:
        """What widths alone leave unsaid."""
        kind = self.kind.fields() if self.widths else {}
        return {**kind, **({"hidden": "relu"} if self.has_relu else {})}

    def to_json(self) -> list[int] | dict[str, Any]:
        if self.widths is not None:
            return list(self.widths)
        units = [unit.to_json() for unit in self.units]
        return {"inputs": self.inputs, "units": units, "outputs": list(self.output_nodes)}


def check_connections(amount: int, widths: Sequence[int] = ()) -> None:
    """Refuse this many connections, beside those of these layers, before any weight is made."""
    if amount + sum(below * above for below, above in pairwise(widths)) > MAX_CONNECTIONS:
        raise InputError(f"the network would pass the limit of {MAX_CONNECTIONS:,} connections")
