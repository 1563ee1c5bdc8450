"""Building a layered network as a networkx graph, a unit at a time, from affine forms."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from random import Random
from typing import Self

import networkx as nx

from threshcap.models.architecture import MAX_CONNECTIONS, Architecture, check_connections
from threshcap.models.base.errors import InputError
from threshcap.models.graphs.convert import network_of
from threshcap.models.network import Network
from threshcap.models.units import Unit

__all__ = ["AffineForm", "Builder", "any_of", "check_shape", "distance", "neuron", "random_unit"]

MAX_NODES = 100_000
# An edge costs far more time and memory than a weight in a tuple. Past this many edges, a unit
# keeps its weights on its node.
_MOST_EDGES = 100_000


@dataclass(frozen=True)
class AffineForm:
    """An affine form in the layer below: a weight for some of its positions, and a bias."""

    weights: Mapping[int, int]
    bias: int = 0

    @classmethod
    def of(cls, unit: Unit, sources: Iterable[int]) -> Self:
        """Return a unit's weighted sum, with its weights on these positions."""
        *weights, bias = unit.parameters
        return cls(dict(zip(sources, weights, strict=True)), bias)

    @property
    def reach(self) -> int:
        """A strict bound on the form's absolute value wherever its sources are 0 or 1."""
        return 1 + abs(self.bias) + sum(map(abs, self.weights.values()))

    def plus(self, factor: int, other: "AffineForm") -> "AffineForm":
        """Return this form plus `factor` times the other."""
        weights = Counter(self.weights)
        weights.update({source: factor * weight for source, weight in other.weights.items()})
        return AffineForm(weights, self.bias + factor * other.bias)

    def when(self, sources: Iterable[int], bits: Iterable[int]) -> "AffineForm":
        """Add a clause (Lemma 4.2): make the form negative unless the sources equal the bits."""
        return self.plus(-self.reach, distance(sources, bits))


def distance(sources: Iterable[int], bits: Iterable[int]) -> AffineForm:
    """Return the form that counts the sources that differ from their bits: Hamming distance."""
    pairs = list(zip(sources, bits, strict=True))
    return AffineForm({source: 1 - 2 * bit for source, bit in pairs}, sum(bit for _, bit in pairs))


def any_of(sources: Iterable[int]) -> AffineForm:
    """Return the form of an OR gate. With no sources it never fires."""
    return AffineForm(dict.fromkeys(sources, 1), -1)


def neuron(unit: Unit) -> Network:
    """Return the network of one unit."""
    return Network(Architecture.layered([len(unit.weights), 1]), (unit,))


def random_unit(fan_in: int, random: Random) -> Unit:
    """Draw a unit with small weights, whose hyperplane passes near the centre of the cube."""
    weights = tuple(random.choices((-3, -2, -1, 1, 2, 3), k=fan_in))
    return Unit(weights, -sum(weights) // 2 - random.randrange(2))


def check_shape(widths: Sequence[int]) -> None:
    """Refuse a gadget of these widths if it has too many nodes or connections."""
    if sum(widths) > MAX_NODES:
        raise InputError(f"the gadget would pass the limit of {MAX_NODES:,} nodes")
    check_connections(0, widths)


class Builder:
    """A layered network under construction, held as a networkx `DiGraph`.

    Each node has a `layer`, a `part` and a `bias`, and each edge a nonzero `weight`. Units go into
    the top layer, and callers know them by their positions in it.
    """

    def __init__(self, inputs: int) -> None:
        check_shape([inputs])
        self._graph: nx.DiGraph[int] = nx.DiGraph()
        self._layers = [list(range(inputs)), []]
        self._graph.add_nodes_from(self._layers[0], layer=0, part="input", bias=0)
        self._connections = self._edges = 0

    def add(self, form: AffineForm, part: str) -> int:
        """Add the unit that fires where `form` is at least 0, and return its position."""
        node, below, top = len(self._graph), self._layers[-2], self._layers[-1]
        top.append(node)
        self._connections += len(below)
        if self._connections > MAX_CONNECTIONS or node - len(self._layers[0]) >= MAX_NODES:
            check_shape(list(map(len, self._layers)))
        self._graph.add_node(node, layer=len(self._layers) - 1, part=part, bias=form.bias)
        if self._edges + len(form.weights) <= _MOST_EDGES:
            edges = [(below[k], node, weight) for k, weight in form.weights.items() if weight]
            self._graph.add_weighted_edges_from(edges)
            self._edges += len(edges)
        else:
            weights = map(form.weights.get, range(len(below)), repeat(0))
            self._graph.nodes[node]["weights"] = tuple(weights)
        return len(top) - 1

    def copy(self, sources: Iterable[int], part: str = "copy") -> list[int]:
        """Add units that repeat these sources, and return their positions."""
        return [self.add(any_of([source]), part) for source in sources]

    def indicator(self, sources: Iterable[int], bits: Iterable[int]) -> int:
        """Add the unit that fires exactly where the sources equal the bits (Lemma 4.1)."""
        return self.add(AffineForm({}).when(sources, bits), "indicator")

    def place(self, units: Iterable[Unit], sources: Sequence[int]) -> list[int]:
        """Add a layer of given units that read these sources, and return their positions."""
        return [self.add(AffineForm.of(unit, sources), "function") for unit in units]

    def fill(self, width: int) -> None:
        """Add units that stay 0, until the top layer has this width."""
        while len(self._layers[-1]) < width:
            self.add(any_of([]), "spare")

    def next_layer(self) -> None:
        self._layers.append([])

    def network(self) -> Network:
        return network_of(self._graph)
