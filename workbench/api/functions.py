"""Which functions does this architecture compute, and which does it miss?"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from threshcap.api.shared.arguments import unit_kind
from threshcap.api.shared.long_runs import Job
from threshcap.api.shared.point_questions import layered_question, out_of_reach
from threshcap.models.base.deadline import Deadline, OutOfTime
from threshcap.models.formats.read import Reading
from threshcap.models.points import PointSet
from threshcap.models.units import UnitKind
from threshcap.proofs.checked_search import Decider

__all__ = ["functions", "functions_and_points"]


def functions(
    arch: Any = None,
    *,
    on: Any = None,
    missing: bool = False,
    degree: int = 1,
    weights: str = "real",
    bias: bool = True,
    label: str | int | Sequence[str | int] | None = None,
    header: bool | None = None,
    time_limit: float | None = None,
    jobs: int | None = None,
    progress: bool = True,
) -> Iterator[tuple[int, ...]]:
    """Go through the functions that an architecture computes, lazily and each once.

    A function is one truth table for each output: an integer whose bit i is the value at point i
    of the cube, or at row i + 1 of `on`. A network's classes are found first, as by `count`.

    Args:
        missing: Give instead the functions that it cannot compute.
        time_limit: Seconds by the clock, after which `TimeoutError` is raised.

    The other arguments are those of `count`.

    >>> [hex(table) for (table,) in functions("3-2-1", missing=True)]
    ['0x69', '0x96']
    """
    kind, reading = unit_kind(degree, weights, bias), Reading(label, header=header)
    return functions_and_points(arch, on, missing, kind, reading, time_limit, jobs, progress)[0]


def functions_and_points(
    arch: Any,
    on: Any,
    missing: bool,
    kind: UnitKind,
    reading: Reading,
    time_limit: float | None,
    jobs: int | None,
    progress: bool,
) -> tuple[Iterator[tuple[int, ...]], PointSet]:
    from threshcap.solver.counting.base.domain import Domain
    from threshcap.solver.counting.networks.count import Enumerator
    from threshcap.solver.counting.networks.direct import Everything

    architecture, points, _ = layered_question(arch, on, kind, reading)
    domain, deadline = Domain.simplest(points, architecture.kind), Deadline(time_limit)
    with (
        _timing_out(),
        out_of_reach(architecture),
        Job(deadline, jobs, progress).workers({}) as workers,
    ):
        enumerator = Enumerator(architecture.kind, workers, Decider(deadline).decide)
        family = enumerator.family(domain, architecture.layer_widths)
    everything = Everything(domain, len(architecture.output_nodes))
    candidates = family if not missing else () if family == everything else everything

    def listed() -> Iterator[tuple[int, ...]]:
        with _timing_out():
            for function in candidates:
                deadline.check()
                if not missing or function not in family:
                    yield tuple(map(domain.on_rows, function))

    return listed(), points


@contextmanager
def _timing_out() -> Iterator[None]:
    """An iterator has no verdict, and must not seem to have ended."""
    try:
        yield
    except OutOfTime as reason:
        raise TimeoutError(str(reason)) from None
