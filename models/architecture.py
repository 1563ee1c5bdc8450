"""Architectures: the wiring of a network, without its weights."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

from threshcap.models.base.errors import InputError, as_text, plural, quoted, type_name
from threshcap.models.base.python_values import is_integer
from threshcap.models.units import PLAIN, UnitKind, UnitSpec

if TYPE_CHECKING:
    import networkx as nx

__all__ = ["MAX_CONNECTIONS", "Architecture", "check_connections"]

MAX_CONNECTIONS = 2_000_000


@dataclass(frozen=True)
class Architecture:
    """An acyclic wiring of threshold units.

    Nodes are numbered in topological order, the inputs first. A layered architecture stores only
    its `widths` and one `kind`, and builds its units and its graph on demand. Any other is
    "listed" unit by unit, and its `widths` are None. With `has_relu`, the hidden units give
    max(0, w.x + b). With a `readout`, the one output unit is that fixed gate of the layer below,
    and `kind` is that of the other units. Layers with skip connections are not full layers, so
    their `widths` are None too, and `skip_widths` holds them.
    """

    inputs: int
    widths: tuple[int, ...] | None = None
    kind: UnitKind = PLAIN
    has_relu: bool = False
    _listed_units: tuple[UnitSpec, ...] = ()
    _listed_outputs: tuple[int, ...] = ()
    readout: str | None = field(default=None, kw_only=True)
    skip_widths: tuple[int, ...] | None = field(default=None, kw_only=True)

    @classmethod
    def layered(cls, widths: Iterable[int], kind: UnitKind = PLAIN) -> Architecture:
        """Return fully connected layers of these widths, inputs first."""
        if not isinstance(widths, Iterable) or isinstance(widths, Set | Mapping | bytes):
            raise InputError(f"expected widths in order, such as 4-3-1, not {type_name(widths)}")
        given = tuple(widths)
        if len(given) < 2 or not all(is_integer(width) and width > 0 for width in given):
            shown = quoted("-".join(map(as_text, given)))
            raise InputError(f"architecture {shown}: give two or more positive widths, as in 4-3-1")
        return cls(int(given[0]), tuple(map(int, given)), kind)

    @classmethod
    def listed(cls, inputs: int, units: Iterable[UnitSpec], outputs: Iterable[int]) -> Architecture:
        """Return the wiring of these units, given in topological order, and output nodes."""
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
        groups = re.findall(r",([0-9]{3})(?![0-9])", text)  # These might be thousands.
        has_dashes = len(parts) > text.count(",") + 1
        if any(has_dashes or group.startswith("0") for group in groups):
            raise InputError(
                f"architecture {quoted(text)}: a comma may separate layers or thousands here; "
                "put - between all layers and no comma in a width, as in 784-1024-10"
            )
        return cls.layered(map(int, parts))

    @property
    def has_skips(self) -> bool:
        return self.skip_widths is not None

    def with_skips(self) -> Architecture:
        """Return the same layers with skip connections: each reads all earlier ones."""
        assert self.widths is not None, "the architecture is not layered"
        return replace(self, widths=None, skip_widths=self.widths)

    def without_skips(self) -> Architecture:
        return replace(self, widths=self.skip_widths, skip_widths=None) if self.has_skips else self

    def with_widths(self, widths: tuple[int, ...]) -> Architecture:
        """Return layers of these widths, with the same kinds and any skip connections."""
        return replace(self, skip_widths=widths) if self.has_skips else replace(self, widths=widths)

    def with_hidden_width(self, width: int) -> Architecture:
        """Return the same inputs, outputs and kinds, with one hidden layer of this width."""
        return self.with_widths((self.inputs, width, len(self.output_nodes)))

    def with_readout(self, gate: str) -> Architecture:
        """Return the same wiring, with its one output unit fixed to be this gate of its sources."""
        kind, outputs = PLAIN.updated({"gate": gate}), self.output_nodes
        if len(outputs) > 1:
            raise InputError(f"a readout is one output unit, but there are {len(outputs)} outputs")
        if (self.widths or self.has_skips) and self.without_skips().has_hidden_units:
            return replace(self, readout=gate)
        units, index = list(self.units), outputs[0] - self.inputs
        if units[index].sources[0] < self.inputs:
            raise InputError("a readout is a gate of hidden units alone, as in --arch 4-2-1")
        if [outputs[0]] not in self.weight_groups:
            raise InputError("a readout cannot share its weights")
        units[index] = UnitSpec(units[index].sources, kind)
        return replace(self, readout=gate, _listed_units=tuple(units))

    def __str__(self) -> str:
        joint = ", with " if self.has_skips else " with "
        return self._shape + joint + ", and ".join(self.features) if self.features else self._shape

    @property
    def features(self) -> list[str]:
        """How its units differ from plain threshold units, in words."""
        extras = ["ReLU hidden units"] if self.has_relu else []
        if self.kind != PLAIN:
            extras.append(str(self.kind))
        if self.readout:
            extras.append(f"the readout {self.readout.upper()}")
        return extras

    @property
    def _shape(self) -> str:
        if self.widths is not None:
            return "-".join(map(str, self.widths))
        if self.has_skips:
            return f"{self.without_skips()._shape} with skip connections"
        return f"a graph of {plural(self.inputs, 'input')} and {plural(len(self.units), 'unit')}"

    @cached_property
    def units(self) -> tuple[UnitSpec, ...]:
        """The sources and the kind of each unit. Unit k is node `inputs + k`."""
        if (widths := self.widths or self.skip_widths) is None:
            return self._listed_units
        layers = [range(start, end) for start, end in pairwise(accumulate(widths, initial=0))]
        sources = [range(0 if self.has_skips else each.start, each.stop) for each in layers[:-1]]
        weights = (self.kind.weight_count(each.stop - each.start) for each in sources)
        check_connections(sum(a * b for a, b in zip(weights, widths[1:], strict=True)))
        units: list[UnitSpec] = []
        for nodes, width in zip(sources, widths[1:], strict=True):
            units += [UnitSpec(tuple(nodes), self.kind)] * width
        if self.readout:
            units[-1] = UnitSpec(tuple(layers[-2]), UnitKind(gate=self.readout))
        return tuple(units)

    @property
    def output_nodes(self) -> range | tuple[int, ...]:
        if (widths := self.widths or self.skip_widths) is None:
            return self._listed_outputs
        return range(sum(widths[:-1]), sum(widths))

    @property
    def has_hidden_units(self) -> bool:
        """Whether some unit is no output, or feeds another unit."""
        if self.widths:
            return len(self.widths) > 2
        feeds = any(unit.sources[-1] >= self.inputs for unit in self.units)
        return feeds or len(self.units) > len(self.output_nodes)

    @property
    def has_side_conditions(self) -> bool:
        """Whether some unit is a fixed gate, or has more sources than its fan-in lets it use."""
        if self.widths is None:
            return any(unit.is_sparse or unit.kind.gate for unit in self.units)
        widest = max(self.widths[:-1])
        return bool(self.readout) or (self.kind.fan_in or widest) < widest

    @property
    def layer_widths(self) -> tuple[int, ...]:
        """The widths of the layers after the inputs."""
        assert self.widths is not None, "the architecture is not layered"
        return self.widths[1:]

    @property
    def plain_widths(self) -> tuple[int, ...] | None:
        """The widths if it is layered and has only plain threshold units, or else None."""
        return self.unrestricted_widths if self.kind == PLAIN else None

    @property
    def unrestricted_widths(self) -> tuple[int, ...] | None:
        """The same, but the units may have any one degree."""
        is_uniform = not self.has_relu and not self.readout
        return self.widths if is_uniform and self.kind == UnitKind(self.kind.degree) else None

    @cached_property
    def weight_groups(self) -> list[list[int]]:
        """The units' nodes, grouped by shared weights. An unshared unit is a group of one."""
        groups: dict[int, list[int]] = {}
        for node, unit in enumerate(self.units, self.inputs):
            groups.setdefault(node if unit.shares is None else unit.shares, []).append(node)
        return list(groups.values())

    @property
    def has_shared_weights(self) -> bool:
        return len(self.weight_groups) < len(self.units)

    @property
    def is_separate_neurons(self) -> bool:
        """Whether each output is decided alone, by one test of separability."""
        return not (self.has_hidden_units or self.has_shared_weights or self.has_side_conditions)

    def spec(self, node: int) -> UnitSpec:
        """Return the sources and the kind of the unit at this node."""
        return self.units[node - self.inputs]

    @cached_property
    def graph(self) -> nx.DiGraph[int]:
        """The wiring as a graph, with the units' kinds as attributes. It is cached: copy it."""
        import networkx as nx

        graph: nx.DiGraph[int] = nx.DiGraph()
        graph.add_nodes_from(range(self.inputs))
        for node, unit in enumerate(self.units, self.inputs):
            graph.add_node(node, **unit.kind.to_json())
            graph.add_edges_from((source, node) for source in unit.sources)
        return graph

    def fields(self) -> dict[str, Any]:
        """Return the JSON fields that describe the architecture in results and claims."""
        return {"architecture": self.to_json(), **self.layer_fields()}

    def layer_fields(self) -> dict[str, Any]:
        """Return the JSON fields that say how a layered architecture differs from plain layers."""
        fields = self.kind.fields() if self.widths else {}
        if self.has_relu:
            fields["hidden"] = "relu"
        if self.widths and self.readout:
            fields["readout"] = self.readout
        return fields

    def skip_fields(self) -> dict[str, Any]:
        """Return the JSON field that stands for skip connections where they are not listed."""
        return {"skip": True} if self.has_skips else {}

    def to_json(self) -> list[int] | dict[str, Any]:
        """Return the widths if it is layered, or else its inputs, units and outputs."""
        if self.widths is not None:
            return list(self.widths)
        units = [unit.to_json() for unit in self.units]
        return {"inputs": self.inputs, "units": units, "outputs": list(self.output_nodes)}


def check_connections(amount: int, widths: Sequence[int] = ()) -> None:
    """Refuse a network that is too large: `amount` connections plus those of layers of `widths`."""
    if amount + sum(below * above for below, above in pairwise(widths)) > MAX_CONNECTIONS:
        raise InputError(f"the network would pass the limit of {MAX_CONNECTIONS:,} connections")
