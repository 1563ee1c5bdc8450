"""Networks with integer weights, evaluated exactly."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.errors import InputError
from threshcap.models.formats.arrays import exact_ratio
from threshcap.models.matrices import Bits
from threshcap.models.numbers import number_text
from threshcap.models.points import PointSet
from threshcap.models.units import Unit

__all__ = ["Network", "unit_json"]


def unit_json(unit: Unit) -> dict[str, Any]:
    return {"weights": list(map(number_text, unit.weights)), "bias": number_text(unit.bias)}


@dataclass(frozen=True)
class Network:
    """An architecture and one `Unit` for each of its units, in topological order.

    >>> conjunction = Network(Architecture.parse("2-1"), (Unit((1, 1), -2),))
    >>> conjunction([1, 1]), conjunction([1, "0.999"])
    ((1,), (0,))
    """

    architecture: Architecture
    units: tuple[Unit, ...]

    @property
    def layers(self) -> tuple[tuple[Unit, ...], ...]:
        """The units layer by layer. Only a layered architecture has layers."""
        if self.architecture.widths is None:
            raise ValueError("this network is not layered; use its `units`")
        units = iter(self.units)
        return tuple(tuple(islice(units, width)) for width in self.architecture.widths[1:])

    def __call__(self, point: Any) -> tuple[int, ...]:
        """The outputs at one point."""
        ratios = [exact_ratio(coordinate) for coordinate in point]
        inputs = self.architecture.inputs
        if len(ratios) != inputs:
            raise InputError(f"the network has {inputs} inputs; the point has {len(ratios)}")
        values = self.activations(PointSet.from_ratios([ratios]))[0]
        return tuple(int(values[node - inputs]) for node in self.architecture.output_nodes)

    def activations(self, points: PointSet) -> Bits:
        """The value of every unit (columns) at every point (rows)."""
        values = np.zeros((len(points), len(self.units)), dtype=bool)
        for index, (spec, unit) in enumerate(zip(self.architecture.units, self.units, strict=True)):
            values[:, index] = unit.fires(spec.features(points.rows, values))
        return values

    def to_json(self) -> dict[str, Any]:
        wiring = self.architecture.to_json()
        if isinstance(wiring, list):
            return {"layers": [list(map(unit_json, layer)) for layer in self.layers]}
        paired = zip(wiring["units"], self.units, strict=True)
        return {**wiring, "units": [spec | unit_json(unit) for spec, unit in paired]}
