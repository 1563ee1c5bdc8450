"""Questions about an architecture on the cube or on given points, and their refusals."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from threshcap.api.shared.arguments import as_architecture, in_layers, is_graph
from threshcap.api.shared.settings import Settings
from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import InputError, OutOfReach
from threshcap.models.formats.read import read_points
from threshcap.models.points import PointSet
from threshcap.text.input_summary import InputSummary

__all__ = ["out_of_reach", "point_question"]

_MAX_OUTPUTS = 10_000
_MAX_CUBE_INPUTS = 16
_SEE_BOUNDS = "; `threshcap bounds` gives a rigorous interval at any size"


@contextmanager
def out_of_reach(
    subject: object, advice: str = _SEE_BOUNDS, first_advice: str = ""
) -> Iterator[None]:
    """Turn `OutOfReach` into a refusal that names the subject and gives advice."""
    try:
        yield
    except OutOfReach as reason:
        raise InputError(f"{subject} is out of reach: {reason}{first_advice}{advice}") from None


def check_countable(architecture: Architecture, is_on_cube: bool) -> None:
    """Refuse an architecture whose cube or outputs are too many to list."""
    with out_of_reach(architecture):
        if architecture.has_relu and len(architecture.output_nodes) > 1:
            raise OutOfReach("the search for ReLU units is complete only for one output")
        if len(architecture.output_nodes) > _MAX_OUTPUTS:
            raise OutOfReach(f"it has over {_MAX_OUTPUTS:,} outputs")
        if is_on_cube and architecture.inputs > _MAX_CUBE_INPUTS:
            raise OutOfReach(f"its cube has 2^{architecture.inputs} points")


def point_question(
    arch: Any,
    on: Any,
    settings: Settings,
    check_size: Callable[[Architecture, bool], None] = check_countable,
    example: str = "4-1",
) -> tuple[Architecture, PointSet | None, InputSummary | None]:
    """Read an architecture of any wiring, the points `on`, and how those were understood.

    A graph of full layers comes back with widths. Without `on` the points are None: the cube may
    be far too large to list. `check_size` sees the architecture, and whether it is on the cube;
    for widths, it does so before any point is read.
    """
    kind, reading = settings.network, settings.reading
    if on is None:
        if arch is None:
            raise InputError(f"give an architecture such as {example}, or points with --on")
        check_size(architecture := in_layers(kind.wiring(arch).architecture), True)
        reading.refuse_table_options("the cube; give the points with --on")
        return architecture, None, None
    if arch is not None and not is_graph(arch):
        arch = as_architecture(arch, kind.unit)
        check_size(arch, False)
    points, notes = read_points(on, reading)
    wiring = kind.wiring((points.dimension, 1) if arch is None else arch, points)
    check_size(architecture := in_layers(wiring.architecture), False)
    return architecture, points, InputSummary.of_points(points, notes + wiring.notes)
