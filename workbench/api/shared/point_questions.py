"""What the counting commands share: their points and their refusals."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from threshcap.api.shared.arguments import as_layered, check_inputs
from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import InputError, OutOfReach
from threshcap.models.formats.read import Reading, read_points
from threshcap.models.points import PointSet
from threshcap.models.units import UnitKind
from threshcap.text.input_summary import InputSummary

__all__ = ["layered_question", "out_of_reach"]

_MAX_OUTPUTS = 10_000
_MAX_CUBE_INPUTS = 16
_SEE_BOUNDS = "; `threshcap bounds` gives a rigorous interval at any size"


@contextmanager
def out_of_reach(subject: object, advice: str = _SEE_BOUNDS) -> Iterator[None]:
    try:
        yield
    except OutOfReach as reason:
        if isinstance(subject, Architecture) and not subject.kind.is_free:
            advice = ""  # `bounds` knows only free units.
        raise InputError(f"{subject} is out of reach: {reason}{advice}") from None


def layered_question(
    arch: Any, on: Any, kind: UnitKind, reading: Reading
) -> tuple[Architecture, PointSet, InputSummary | None]:
    """The architecture, its points, and how those were understood if they are not the cube."""
    architecture = None if arch is None else as_layered(arch, kind)
    with out_of_reach(architecture):
        if architecture and len(architecture.output_nodes) > _MAX_OUTPUTS:
            raise OutOfReach(f"it has over {_MAX_OUTPUTS:,} outputs")
        if architecture and on is None and architecture.inputs > _MAX_CUBE_INPUTS:
            raise OutOfReach(f"its cube has 2^{architecture.inputs} points")
    if on is None:
        if architecture is None:
            raise InputError("give an architecture such as 4-1, or points with --on")
        reading.refuse("the cube; give the points with --on", "label", "header")
        return architecture, PointSet.cube(architecture.inputs), None
    points, notes = read_points(on, reading)
    architecture = architecture or Architecture.layered([points.dimension, 1], kind)
    check_inputs(architecture, points.dimension)
    return architecture, points, InputSummary.of_points(points, notes)
