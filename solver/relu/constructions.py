"""ReLU networks that need no search: a unit for each output, or a zigzag along one direction."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from math import floor
from typing import NamedTuple, Self

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import exact_product
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import Unit
from threshcap.solver.heuristics.constructions import one_neuron, sweep_directions
from threshcap.solver.runtime.time_slices import Search

__all__ = ["ReluFunction", "direct_relu_search", "side_by_side"]

_MAX_CHANGES = 2000  # The weights of a zigzag can gain some digits at each change of label.


class ReluFunction(NamedTuple):
    """One output: its weight on each of its hidden units, and its bias."""

    weights: dict[Unit, int]
    bias: int

    @classmethod
    def of_forms(cls, forms: Sequence[Sequence[int]], signs: Sequence[int], bias: int) -> Self:
        """The bias, plus max(0, u) for each form u of sign 1 and min(0, u) for each other."""
        weights: dict[Unit, int] = {}
        for (*slopes, offset), sign in zip(forms, signs, strict=True):
            if any(slopes) or sign * offset > 0:
                unit = Unit(tuple(sign * slope for slope in slopes), sign * offset)
                weights[unit] = weights.get(unit, 0) + sign
        return cls(weights, bias)


def side_by_side(architecture: Architecture, functions: Sequence[ReluFunction]) -> Network | None:
    """The network with these outputs, or None if their hidden units are too many."""
    hidden = list(dict.fromkeys(unit for function in functions for unit in function.weights))
    if (spare := architecture.layer_widths[0] - len(hidden)) < 0:
        return None
    outputs = (
        Unit((*(weights.get(unit, 0) for unit in hidden), *[0] * spare), bias)
        for weights, bias in functions
    )
    idle = Unit((0,) * architecture.inputs, 0)
    return Network(architecture, (*hidden, *[idle] * spare, *outputs))


def direct_relu_search(
    architecture: Architecture, data: LabelledPoints, deadline: Deadline
) -> Search[Network]:
    """Construct a network for distinct points, if a simple one fits inside the architecture."""
    simple: list[ReluFunction | None] = []
    for output in range(data.outputs):
        neuron = one_neuron(data, output, deadline)
        simple.append(_as_relu(neuron) if neuron else None)
        yield
    for direction in sweep_directions(architecture.inputs):
        for known in simple, [None] * data.outputs:  # Zigzags alone may share more units.
            functions = []
            for output, function in enumerate(known):
                if fitting := function or _zigzag(data, output, direction, deadline):
                    functions.append(fitting)
                yield
            if len(functions) == data.outputs and (found := side_by_side(architecture, functions)):
                return found
    return None


def _as_relu(neuron: Unit) -> ReluFunction:
    """A neuron fires just where min(0, w.x + b) >= 0."""
    bias, scale = neuron.bias.as_integer_ratio()
    return ReluFunction.of_forms([[*(weight * scale for weight in neuron.weights), bias]], [-1], 0)


def _zigzag(
    data: LabelledPoints, output: int, direction: list[int], deadline: Deadline
) -> ReluFunction | None:
    """Build a broken line along `direction`, which turns just before each change of label.

    Returns None if points with different labels lie level, or the changes are too many.
    """
    kept = data.labelled_rows(output)
    rows, labels = data.points.rows[kept], (data.labels[kept, output] == 1).tolist()
    sums = exact_product(rows, (*direction, 0)).tolist()
    label_at: dict[Fraction, bool] = {}
    for total, scale, label in set(zip(sums, rows[:, -1].tolist(), labels, strict=True)):
        deadline.check()
        if label_at.setdefault(Fraction(total, scale), label) != label:
            return None
    levels = sorted(label_at)
    changes = [(a, b) for a, b in pairwise(levels) if label_at[a] != label_at[b]]
    if len(changes) > _MAX_CHANGES:
        return None
    bias = 0 if not levels or label_at[levels[0]] else -1
    weights, slope, offset = {}, 0, bias
    for turn, level in changes:
        deadline.check()
        numerator, denominator = turn.as_integer_ratio()
        # The least weight in size that takes the line across 0 by the next level.
        crossing = (slope * level + offset) / (level * denominator - numerator)
        weight = -floor(crossing) - (not label_at[level])
        weights[Unit(tuple(denominator * entry for entry in direction), -numerator)] = weight
        slope, offset = slope + weight * denominator, offset - weight * numerator
    return ReluFunction(weights, bias)
