"""Which functions does this architecture compute, and which does it miss?"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Unpack

from threshcap.api.shared.keywords import public
from threshcap.api.shared.options import FunctionsOptions
from threshcap.api.shared.point_questions import out_of_reach, point_question
from threshcap.api.shared.reading_checks import caution_about_floats
from threshcap.api.shared.settings import Settings
from threshcap.models.base.deadline import Unfinished
from threshcap.models.base.errors import caution
from threshcap.models.formats.tables.floats import BINARY_FLOATS_NOTE
from threshcap.models.points import PointSet
from threshcap.proofs.checked_search import Decider

__all__ = ["functions", "functions_and_points"]


@public
def functions(
    arch: Any = None, *, on: Any = None, missing: bool = False, **options: Unpack[FunctionsOptions]
) -> Iterator[tuple[int, ...]]:
    """Go through the functions that an architecture computes, lazily and each once.

    A function is one truth table for each output: an integer whose bit i is the value at point i
    of the cube, or at row i + 1 of `on`. A network's classes are found first, as by `count`.

    Args:
        missing: Give instead the functions that it cannot compute.
        time_limit: Seconds by the clock, after which `TimeoutError` is raised.

    `arch` and `on` are those of `count`.

    >>> [hex(table) for (table,) in functions("3-2-1", missing=True)]
    ['0x69', '0x96']
    """
    return functions_and_points(arch, on, missing, Settings.of(options))[0]


def functions_and_points(
    arch: Any, on: Any, missing: bool, settings: Settings
) -> tuple[Iterator[tuple[int, ...]], PointSet]:
    """Return what `functions` does, and the points, which the command needs to print tables."""
    from threshcap.solver.counting.networks.any_wiring import Counter
    from threshcap.solver.counting.networks.direct import Everything

    with _timing_out():
        architecture, given, summary = point_question(arch, on, settings)
    if summary and BINARY_FLOATS_NOTE in summary.notes:
        caution_about_floats(is_certain=False)
    if given and given.row_numbers is not None:  # A list has no notes to say so.
        caution(f"incomplete rows are skipped; the labels are those of the other {len(given):,}")
    points = given or PointSet.cube(architecture.inputs)
    deadline = settings.deadline
    with _timing_out(), out_of_reach(architecture), settings.job.workers({}) as workers:
        counter = Counter(architecture, workers, Decider(deadline).decide)
        domain = counter.domain(points)
        family = counter.family(domain)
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
    """Raise `TimeoutError` at the time limit, so that the list does not seem complete."""
    try:
        yield
    except Unfinished as reason:
        raise TimeoutError(str(reason)) from None
