"""Tying the weights of interchangeable inputs, so that a search sees only the grid of their counts.

One neuron with real weights loses nothing by this, since its weights can be averaged. A network
may need unequal weights, so this search can find one but never refute one.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints, PointSet, numbered
from threshcap.models.units import Unit, UnitSpec
from threshcap.solver.runtime.time_slices import Search

__all__ = ["can_tie", "on_counts", "tied_search", "untied"]

_FEWEST_ROWS = 32  # Below this the search itself is as quick.


def tied_search(
    architecture: Architecture,
    data: LabelledPoints,
    search: Callable[[Architecture, LabelledPoints], Search[object]],
) -> Search[Network]:
    """Run `search` on the counts of interchangeable inputs of a whole truth table.

    Gives up if no two inputs are interchangeable, or the units cannot tie their weights.
    """
    inputs, rows = architecture.inputs, data.points.rows
    is_cube = len(rows) == 2**inputs >= _FEWEST_ROWS and rows.min() >= 0 and rows.max() <= 1
    if not is_cube or not can_tie(architecture):
        return None
    labels = np.empty_like(data.labels)
    labels[rows[:, :-1] @ (1 << np.arange(inputs))] = data.labels
    classes: list[list[int]] = []
    for column in range(inputs):
        members = next(
            (members for members in classes if _swap_keeps(labels, members[0], column)), None
        )
        if members is None:
            classes.append([column])
        else:
            members.append(column)
        yield
    if len(classes) == inputs:
        return None
    outcome = yield from search(on_counts(architecture, len(classes)), _grid(data, labels, classes))
    return untied(outcome, architecture, classes) if isinstance(outcome, Network) else None


def can_tie(architecture: Architecture) -> bool:
    """Whether each unit reads no input, or all of them with weights that may be equal."""
    inputs = tuple(range(architecture.inputs))
    return not architecture.has_shared_weights and all(
        spec.sources[0] >= len(inputs)
        or (
            spec.sources[: len(inputs)] == inputs
            and (spec.kind.degree, spec.kind.gate, spec.is_sparse) == (1, None, False)
        )
        for spec in set(architecture.units)
    )


def _swap_keeps(labels: np.ndarray, first: int, second: int) -> bool:
    """Whether exchanging an input with a later one keeps every label of a truth table."""
    shaped = labels.reshape(-1, 2, 2 ** (second - first - 1), 2, 2**first * labels.shape[1])
    return np.array_equal(shaped[:, 0, :, 1], shaped[:, 1, :, 0])


def _grid(data: LabelledPoints, labels: np.ndarray, classes: list[list[int]]) -> LabelledPoints:
    """A point for each way to count the ones in each class, with its labels."""
    counts = np.indices([len(members) + 1 for members in classes]).reshape(len(classes), -1)
    row_of = sum(
        np.cumsum([0, *(1 << column for column in members)])[count]
        for members, count in zip(classes, counts, strict=True)
    )
    rows = np.column_stack([*counts, np.ones(counts.shape[1], dtype=np.int64)])
    points = PointSet(rows, numbered("x", len(classes)))
    return LabelledPoints(points, labels[row_of], data.output_names)


def on_counts(architecture: Architecture, counts: int) -> Architecture:
    """The same units, reading so many counts in place of the inputs."""
    if architecture.widths:
        return replace(architecture, inputs=counts, widths=(counts, *architecture.layer_widths))
    fewer = architecture.inputs - counts
    units = [
        UnitSpec(tuple(source - fewer for source in spec.sources if source >= fewer), spec.kind)
        for spec in architecture.units
    ]
    return Architecture.listed(counts, units, (node - fewer for node in architecture.output_nodes))


def untied(network: Network, architecture: Architecture, classes: list[list[int]]) -> Network:
    """The network on the inputs themselves, each with the weight of its count."""
    class_of = {column: place for place, members in enumerate(classes) for column in members}
    units = list(network.units)
    for index, (spec, unit) in enumerate(zip(architecture.units, network.units, strict=True)):
        if spec.sources[0] < architecture.inputs:
            tied = (unit.weights[class_of[column]] for column in range(architecture.inputs))
            units[index] = Unit((*tied, *unit.weights[len(classes) :]), unit.bias)
    return Network(architecture, tuple(units))
