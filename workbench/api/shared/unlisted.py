"""What commands share about a function that is too large to list."""

import numpy as np

from threshcap.api.shared.output_files import Files, warn_not_written
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError
from threshcap.models.circuit import Circuit
from threshcap.models.formats.pacing import time_limited
from threshcap.models.formats.truth_tables import listed
from threshcap.models.points import DONT_CARE, LabelledPoints, PointSet
from threshcap.models.units import UnitKind

__all__ = ["names_of", "on_inputs_read", "warn_no_certificate"]


def names_of(circuit: Circuit) -> LabelledPoints:
    """Return one 0/1 point without labels, for what needs only the function's names and sizes."""
    points = PointSet(np.ones((1, circuit.inputs + 1), dtype=np.int64), circuit.input_names)
    labels = np.full((1, len(circuit.outputs)), DONT_CARE, dtype=np.int8)
    return LabelledPoints(points, labels, circuit.output_names)


def on_inputs_read(circuit: Circuit, kind: UnitKind, deadline: Deadline) -> LabelledPoints:
    """List the function on the inputs that it reads, or refuse if they are too many."""
    with time_limited(deadline):
        data = listed(circuit)
    if not kind.allows([0]):
        raise InputError(f"with {kind}, the inputs that no output reads cannot be left out")
    return data


def warn_no_certificate(files: Files) -> None:
    if files.cert:
        reason = "a yes on a function too large to list has no certificate"
        warn_not_written(files.cert, f"{reason}, but verify --against checks its --export .json")
