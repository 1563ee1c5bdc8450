"""Direct constructions: a neuron for each output, or a sweep along one direction."""

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import exact_product, magnitude
from threshcap.models.composition import fits_inside, padded
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import PLAIN, Unit, UnitSpec
from threshcap.solver.runtime.time_slices import Search
from threshcap.solver.separability.fit_network import fit_network
from threshcap.solver.separability.rounding import Rounder
from threshcap.solver.separability.separate import separate

__all__ = ["direct_search", "one_neuron", "sawtooth_search", "sweep_directions"]

_SAMPLE_ROWS = 2000


def direct_search(
    widths: tuple[int, ...], data: LabelledPoints, deadline: Deadline
) -> Search[Network]:
    """Construct a network of these widths for distinct points, if a simple one fits inside."""
    inputs, outputs = widths[0], widths[-1]
    if fits_inside((inputs, outputs), widths):
        neurons = []
        for output in range(outputs):
            neuron = one_neuron(data, output, deadline)
            if neuron is None:
                break
            neurons.append(neuron)
            yield
        else:
            return padded([neurons], widths)
    for direction in sweep_directions(inputs):
        layers = _sweep(data, direction, widths[1])
        if layers and fits_inside((inputs, len(layers[0]), outputs), widths):
            return padded(
                [[_smaller(unit, data, deadline) for unit in layers[0]], layers[1]], widths
            )
        yield
    return None


def sweep_directions(inputs: int) -> list[list[int]]:
    """The first suits symmetric functions. The last almost surely tells all points apart."""
    generator = np.random.default_rng(0)
    random = [generator.integers(1, 4**bits, inputs).tolist() for bits in (1, 2, 3, 5, 8, 30)]
    return [[1] * inputs, *np.eye(min(inputs, 50), inputs, dtype=int).tolist(), *random]


def sawtooth_search(
    architecture: Architecture, data: LabelledPoints, deadline: Deadline
) -> Search[Network]:
    """Construct a network for distinct points on a line, if one hidden layer is also skipped.

    The output's sum rises with the input, and a hidden unit pulls it down at each change of label
    from 1 to 0; or the other way round. That is Minnick's circuit for symmetric functions.
    """
    *hidden, output = architecture.units
    reads_all = output == UnitSpec(tuple(range(len(hidden) + 1)))
    if (architecture.inputs, data.outputs) != (1, 1) or set(hidden) != {UnitSpec((0,))}:
        return None
    order = np.array(sorted(range(len(data.points)), key=data.points.point))
    for change in (-1, 1) if reads_all else ():
        cuts = np.flatnonzero(np.diff(data.labels[order, 0]) == change)
        if len(cuts) <= len(hidden):
            values = np.zeros((len(order), len(architecture.units)), dtype=bool)
            values[order, : len(cuts)] = np.arange(len(order))[:, None] > cuts
            values[:, -1] = data.labels[:, 0] == 1
            return fit_network(architecture, data, values, deadline)
        yield
    return None


def one_neuron(data: LabelledPoints, output: int, deadline: Deadline) -> Unit | None:
    """One unit that computes the output. A sample of many rows often shows that there is none."""
    rows = data.labelled_rows(output)
    sample = np.random.default_rng(0).permutation(rows)[:_SAMPLE_ROWS]
    for part in [sample, rows] if len(sample) < len(rows) else [rows]:
        unit = separate(data.points.rows[part], data.labels[part, output] == 1, PLAIN, deadline)
        if not isinstance(unit, Unit):
            return None
        neuron = unit
    return neuron


def _smaller(unit: Unit, data: LabelledPoints, deadline: Deadline) -> Unit:
    """A unit with the same values on the points, and smaller weights if rounding finds them."""
    if max(map(abs, unit.weights)) == 1:
        return unit
    rows = data.points.rows
    return Rounder(rows, unit.fires(rows), PLAIN, deadline).smallest(unit.weights) or unit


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
        lit, dark = (np.bincount(level_of[labels == bit], None, len(levels)) > 0 for bit in (1, 0))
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
