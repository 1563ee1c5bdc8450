"""Building a layered network from affine forms, a unit at a time."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Self

from threshcap.models.architecture import MAX_CONNECTIONS, Architecture, check_connections
from threshcap.models.base.errors import InputError
from threshcap.models.network import Network
from threshcap.models.units import Unit

__all__ = ["Builder", "Form", "any_of", "check_shape", "distance", "neuron", "random_unit"]

MAX_NODES = 100_000


@dataclass(frozen=True)
class Form:
    """An affine form in the layer below: a weight for some of its positions, and a bias."""

    weights: Mapping[int, int]
    bias: int = 0

    @classmethod
    def of(cls, unit: Unit, sources: Iterable[int]) -> Self:
        *weights, bias = unit.parameters
        return cls(dict(zip(sources, weights, strict=True)), bias)

    @property
    def reach(self) -> int:
        """More than the form's absolute value wherever its sources are 0 or 1."""
        return 1 + abs(self.bias) + sum(map(abs, self.weights.values()))

    def plus(self, factor: int, other: "Form") -> "Form":
        weights = Counter(self.weights)
        weights.update({source: factor * weight for source, weight in other.weights.items()})
        return Form(weights, self.bias + factor * other.bias)

    def when(self, sources: Iterable[int], bits: Iterable[int]) -> "Form":
        """Add a clause (Lemma 4.2): unchanged where the sources show the bits, else negative."""
        return self.plus(-self.reach, distance(sources, bits))


def distance(sources: Iterable[int], bits: Iterable[int]) -> Form:
    """The number of sources that differ from their bits."""
    pairs = list(zip(sources, bits, strict=True))
    return Form({source: 1 - 2 * bit for source, bit in pairs}, sum(bit for _, bit in pairs))


def any_of(sources: Iterable[int]) -> Form:
    return Form(dict.fromkeys(sources, 1), -1)


def neuron(unit: Unit) -> Network:
    return Network(Architecture.layered([len(unit.weights), 1]), (unit,))


def random_unit(fan_in: int, random: Random) -> Unit:
    """Small weights, and a plane that passes near the centre of the cube."""
    weights = tuple(random.choices((-3, -2, -1, 1, 2, 3), k=fan_in))
    return Unit(weights, -sum(weights) // 2 - random.randrange(2))


def check_shape(widths: Sequence[int]) -> None:
    if sum(widths) > MAX_NODES:
        raise InputError(f"the gadget would pass the limit of {MAX_NODES:,} nodes")
    check_connections(0, widths)


class Builder:
    """Units go into the top layer, and are known by their positions there."""

    def __init__(self, inputs: int) -> None:
        check_shape([inputs])
        self._widths = [inputs, 0]
        self._units: list[Unit] = []
        self._parts: list[str] = []
        self._connections = 0

    def add(self, form: Form, part: str) -> int:
        weights = [0] * self._widths[-2]
        for source, weight in form.weights.items():
            weights[source] = weight
        self._units.append(Unit(tuple(weights), form.bias))
        self._parts.append(part)
        self._widths[-1] += 1
        self._connections += len(weights)
        if self._connections > MAX_CONNECTIONS or len(self._units) > MAX_NODES:
            check_shape(self._widths)
        return self._widths[-1] - 1

    def copy(self, sources: Iterable[int], part: str = "copy") -> list[int]:
        return [self.add(any_of([source]), part) for source in sources]

    def indicator(self, sources: Iterable[int], bits: Iterable[int]) -> int:
        """The equality test of Lemma 4.1."""
        return self.add(Form({}).when(sources, bits), "indicator")

    def place(self, units: Iterable[Unit], sources: Sequence[int]) -> list[int]:
        """Add a layer of one of the user's networks."""
        return [self.add(Form.of(unit, sources), "function") for unit in units]

    def fill(self, width: int) -> None:
        while self._widths[-1] < width:
            self.add(any_of([]), "spare")

    def next_layer(self) -> None:
        self._widths.append(0)

    def network(self) -> Network:
        architecture = Architecture.layered(self._widths)
        return Network(architecture, tuple(self._units), parts=tuple(self._parts))
