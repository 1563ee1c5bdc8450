"""How many functions can this architecture compute?"""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from threshcap.api.arguments import as_architecture, check_inputs
from threshcap.api.results import Result
from threshcap.models.deadline import Deadline, OutOfTime
from threshcap.models.errors import InputError, quoted
from threshcap.models.formats.sources import Reading, read_points
from threshcap.models.numbers import number_text
from threshcap.models.points import PointSet
from threshcap.text.inputs import InputSummary
from threshcap.text.progress import Progress

__all__ = ["CountResult", "count"]

MAX_OUTPUTS = 10_000


@dataclass(frozen=True, kw_only=True, repr=False)
class CountResult(Result):
    """The answer of `count`: the verdict is yes once it is done, and `count` is None until then."""

    architecture: tuple[int, ...]
    input: InputSummary | None
    count: int | None = None

    @property
    def bits(self) -> float | None:
        """The capacity: log2 of the count."""
        return None if self.count is None else math.log2(self.count)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "input": self.input and self.input.to_json(),
            "architecture": list(self.architecture),
            "count": self.count and number_text(self.count),
            "bits": self.bits,
        }

    def __repr__(self) -> str:
        count = self.count and number_text(self.count)
        return f"CountResult(verdict={self.verdict!r}, count={count}, bits={self.bits})"

    def __str__(self) -> str:
        lines = [str(self.input)] if self.input else []
        if self.count is None:
            return "\n".join([*lines, f"unknown: {self.reason}"])
        shape = "-".join(map(str, self.architecture))
        place = "these points" if self.input else f"the {self.architecture[0]}-cube"
        lines.append(
            f"{shape} computes {number_text(self.count)} functions on {place} ({self.basis})"
        )
        return "\n".join([*lines, f"capacity: {self.bits:.6f} bits"])


def count(
    arch: Any = None,
    *,
    on: Any = None,
    label: str | int | Sequence[str | int] | None = None,
    header: bool | None = None,
    time_limit: float | None = None,
    jobs: int | None = None,
    progress: bool = True,
) -> CountResult:
    """Count the functions that one layer of threshold units computes, exactly.

    The capacity of Baldi and Vershynin is log2 of this number.

    Args:
        arch: Inputs and outputs, as "5-3" or (5, 3). Default: one neuron on the points `on`.
        on: A table's path, "-", or rows of coordinates. Default: the cube {0, 1}^inputs.
        label: Columns of `on` to leave out, by name or by position from 1.
        header: Whether a table's first line names its columns. Default: tell from its text.
        time_limit: Seconds by the clock, after which the verdict is unknown.
        jobs: How many threads to use. Default: one for each core.
        progress: Whether to report compiling and long runs on standard error.

    Raises:
        InputError: If the question cannot be read or is out of reach.

    >>> count("3-1").count, count(on=[[0], [1], [2]]).count
    (104, 6)
    """
    deadline = Deadline(time_limit)
    if jobs is not None and not (isinstance(jobs, Integral) and jobs >= 1):
        raise InputError(f"--jobs must be 1 or more, not {quoted(jobs)}")
    reading = Reading(label=label, header=header)
    if on is None:
        reading.refuse("the cube; give the points with --on", "label", "header")
        points, summary = None, None
    else:
        points, notes = read_points(on, reading)
        summary = InputSummary.of_points(points, notes)
    inputs, outputs = widths = _one_layer(arch, points)

    from threshcap.solver.counting.compiling import on_compile
    from threshcap.solver.counting.cube import count_cube
    from threshcap.solver.counting.neuron import count_on_points
    from threshcap.solver.counting.shards import Workers

    try:
        deadline.check()
        with Progress("counting", progress) as shown, on_compile(shown.compiling):
            workers = Workers(jobs or _cores(), deadline, shown.update)
            each = (
                count_cube(inputs, workers) if points is None else count_on_points(points, workers)
            )
    except OutOfTime as reason:
        return CountResult(
            verdict="unknown", basis=None, reason=str(reason), architecture=widths, input=summary
        )
    # The units of one layer choose their functions independently (Lemma 2.5(5)).
    return CountResult(
        verdict="yes", basis="computed", architecture=widths, input=summary, count=each**outputs
    )


def _one_layer(arch: Any, points: PointSet | None) -> tuple[int, int]:
    if arch is None:
        if points is None:
            raise InputError("give an architecture such as 4-1, or points with --on")
        return points.dimension, 1
    architecture = as_architecture(arch)
    if architecture.widths is None or len(architecture.widths) > 2:
        raise InputError(f"count takes one layer of units, such as 5-3; {architecture} is not that")
    if points is not None:
        check_inputs(architecture, points.dimension)
    if architecture.widths[1] > MAX_OUTPUTS:
        raise InputError(f"{architecture} is past the limit of {MAX_OUTPUTS:,} outputs")
    return architecture.inputs, architecture.widths[1]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
