"""Truth tables: their limits, their names, and listing a circuit's."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, plural
from threshcap.models.circuit import Circuit
from threshcap.models.circuit_simulation import Simulator
from threshcap.models.formats.table import told_apart
from threshcap.models.points import (
    MAX_CUBE_INPUTS,
    LabelledPoints,
    PointSet,
    check_cube_size,
    numbered,
)

__all__ = [
    "can_list",
    "check_function_size",
    "check_outputs",
    "labelled_cube",
    "listed",
    "listed_if_small",
    "natural_order",
    "output_names",
]

MAX_OUTPUTS = 1_000_000
MAX_VALUES = 2**26
MAX_UNLISTED_OUTPUTS = 2000


def check_function_size(inputs: int, outputs: int) -> None:
    check_cube_size(inputs)
    _check_range(inputs, outputs, _most_listed(inputs))


def check_outputs(inputs: int, outputs: int) -> None:
    """Refuse a circuit with no outputs or with too many. It need not be small enough to list."""
    _check_range(inputs, outputs, max(_most_listed(inputs), MAX_UNLISTED_OUTPUTS))


def _most_listed(inputs: int) -> int:
    return min(MAX_OUTPUTS, MAX_VALUES >> inputs) if inputs <= MAX_CUBE_INPUTS else 0


def _check_range(inputs: int, outputs: int, most: int) -> None:
    if not 1 <= outputs <= most:
        function = f"a function of {plural(inputs, 'input')}"
        raise InputError(f"{function} needs 1 to {most:,} outputs, not {outputs:,}")


def output_names(inputs: Sequence[str], amount: int) -> tuple[str, ...]:
    """Return default names for outputs, which differ from those of the inputs."""
    stem = "f" if {"y", "y0"} & set(inputs) else "y"
    return (stem,) if amount == 1 else numbered(stem, amount, first=0)


def labelled_cube(
    labels: NDArray[Any],
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
    notes: Sequence[str] = (),
) -> LabelledPoints:
    """The function whose truth tables are the columns of `labels`."""
    points = PointSet.cube(len(labels).bit_length() - 1, told_apart(inputs))
    names = told_apart(outputs) or output_names(inputs, labels.shape[1])
    return LabelledPoints(points, labels.astype(np.int8), names, tuple(notes))


def can_list(circuit: Circuit) -> bool:
    return len(circuit.outputs) <= _most_listed(circuit.inputs)


def listed_if_small(circuit: Circuit, deadline: Deadline) -> LabelledPoints | Circuit:
    """Return the circuit's truth tables, or the circuit itself if they are too large."""
    check_outputs(circuit.inputs, len(circuit.outputs))
    if not can_list(circuit):
        return circuit
    points = PointSet.cube(circuit.inputs, circuit.input_names)
    labels = Simulator(circuit, deadline.spend).labels_on_cube()
    data = LabelledPoints(points, labels, circuit.output_names, circuit=circuit)
    return replace(data, notes=circuit.notes, is_voting_rule=circuit.is_voting_rule)


def listed(circuit: Circuit, deadline: Deadline) -> LabelledPoints:
    """Return a large circuit's truth tables on the inputs that it reads, if those are few."""
    trimmed, _ = circuit.trimmed()
    if trimmed.inputs > MAX_CUBE_INPUTS:
        advice = "; --output picks one output" if len(circuit.outputs) > 1 else ""
        raise InputError(
            f"this needs a truth table, of 1 to {MAX_CUBE_INPUTS} inputs, "
            f"but the function reads {trimmed.inputs:,}{advice}"
        )
    check_function_size(trimmed.inputs, len(trimmed.outputs))
    note = f"left out {plural(circuit.inputs - trimmed.inputs, 'input')} that no output reads"
    data = listed_if_small(replace(trimmed, notes=(*circuit.notes, note)), deadline)
    assert isinstance(data, LabelledPoints)
    return data


def natural_order(name: str) -> tuple[list[tuple[int, str]], str]:
    """The sort key that puts x2 before x10."""
    parts = re.split(r"([0-9]+)", name)
    digits = [part.lstrip("0") for part in parts]
    return [(len(digits[k]), digits[k]) if k % 2 else (0, p) for k, p in enumerate(parts)], name
