"""Direct constructions: a neuron for each output, or a sweep along one direction."""

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import exact_product, magnitude
from threshcap.models.composition import fits_inside, padded
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import Unit, UnitKind, UnitSpec
from threshcap.solver.runtime.time_slices import Search
from threshcap.solver.separability.fit_neuron import fit_neuron
from threshcap.solver.separability.rounding import Rounder

__all__ = ["direct_search"]


def direct_search(
    widths: tuple[int, ...], data: LabelledPoints, deadline: Deadline
) -> Search[Network]:
    """Construct a network of these widths for distinct points, if a simple one fits inside."""
    inputs, outputs = widths[0], widths[-1]
    if fits_inside((inputs, outputs), widths):
        neurons = []
        for output in range(outputs):
            neuron = fit_neuron(data, output, UnitSpec(tuple(range(inputs))), deadline)
            if not isinstance(neuron, Unit):
                break
            neurons.append(neuron)
            yield
        else:
            return padded([neurons], widths)
    generator = np.random.default_rng(0)
    # The first direction suits symmetric functions. The last almost surely tells all points apart.
    directions = [[1] * inputs, *np.eye(inputs, dtype=int)[:50].tolist()]
    directions += [generator.integers(1, 4**bits, inputs).tolist() for bits in (1, 2, 3, 5, 8, 30)]
    for direction in directions:
        layers = _sweep(data, direction, widths[1])
        if layers and fits_inside((inputs, len(layers[0]), outputs), widths):
            return padded(
                [[_smaller(unit, data, deadline) for unit in layers[0]], layers[1]], widths
            )
        deadline.check()
    return None


def _smaller(unit: Unit, data: LabelledPoints, deadline: Deadline) -> Unit:
    """A unit with the same values on the points, and smaller weights if rounding finds them."""
    if max(map(abs, unit.weights)) == 1:
        return unit
    rows = data.points.rows
    return Rounder(rows, unit.fires(rows), UnitKind(), deadline).smallest(unit.weights) or unit


def _sweep(data: LabelledPoints, direction: list[int], width: int) -> list[list[Unit]] | None:
    """Build two layers: a hidden unit at each change of label along `direction`, then sums.

    Returns None if points with different labels lie level, or `width` units are too few.
    """
    rows = data.points.rows
    # Stretched by q**2, distinct heights have distinct floors.
    weights = tuple(entry * magnitude(rows[:, -1]) ** 2 for entry in direction)
    heights = exact_product(rows, (*weights, 0)) // rows[:, -1]
    levels, level_of = np.unique(heights, return_inverse=True)
    changes = []
    for labels in data.labels.T:
        lit, dark = (np.isin(np.arange(len(levels)), level_of[labels == bit]) for bit in (1, 0))
        if (lit & dark).any():
            return None
        marked = np.flatnonzero(lit | dark)
        steps = np.zeros(len(levels), dtype=int)
        steps[marked] = np.diff(lit[marked].astype(int), prepend=0)
        changes.append(steps)
    cuts = [level for level in np.flatnonzero(np.any(changes, axis=0)).tolist() if level]
    if not 0 < len(cuts) <= width:
        return None
    hidden = [Unit(weights, -int(levels[cut])) for cut in cuts]
    return [hidden, [Unit(tuple(steps[cuts].tolist()), int(steps[0]) - 1) for steps in changes]]
