"""How many functions can this architecture compute?"""

import math
from dataclasses import dataclass, replace
from typing import Any, Unpack

from threshcap.api.shared.keywords import public
from threshcap.api.shared.long_runs import JobResult, points_digest
from threshcap.api.shared.options import CountOptions
from threshcap.api.shared.point_questions import layered_question, out_of_reach
from threshcap.api.shared.settings import Settings
from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import OutOfTime
from threshcap.models.base.errors import InputError
from threshcap.models.base.numbers import number_text
from threshcap.models.points import PointSet
from threshcap.models.units import UnitKind
from threshcap.proofs.certificate import certify, count_claim
from threshcap.proofs.checked_search import Decider
from threshcap.text.input_summary import InputSummary

__all__ = ["CountResult", "count"]


@dataclass(frozen=True, kw_only=True, repr=False)
class CountResult(JobResult):
    """The answer of `count`: the verdict is yes once it is done, and `count` is None until then."""

    architecture: tuple[int, ...]
    input: InputSummary | None
    count: int | None = None
    _kind: UnitKind

    @property
    def bits(self) -> float | None:
        """The capacity: log2 of the count."""
        return None if self.count is None else math.log2(self.count)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "input": self.input and self.input.to_json(),
            "architecture": list(self.architecture),
            **self._kind.fields(),
            "count": self.count and number_text(self.count),
            "bits": self.bits,
        }

    def __repr__(self) -> str:
        count = self.count and number_text(self.count)
        return f"CountResult(verdict={self.verdict!r}, count={count}, bits={self.bits})"

    def __str__(self) -> str:
        lines = [str(self.input)] if self.input else []
        if self.count is None:
            return "\n".join([*lines, *self._status_lines()])
        shape = Architecture.layered(self.architecture, self._kind)
        place = "these points" if self.input else f"the {self.architecture[0]}-cube"
        functions = number_text(self.count) + " function" + "s" * (self.count > 1)
        lines.append(f"{shape} computes {functions} on {place} ({self.basis})")
        return "\n".join([*lines, f"capacity: {self.bits:.6f} bits", *self._status_lines()])


@public
def count(arch: Any = None, *, on: Any = None, **options: Unpack[CountOptions]) -> CountResult:
    """Count the functions that a layered architecture computes, exactly.

    The capacity of Baldi and Vershynin is log2 of this number.

    Args:
        arch: Widths, as "4-2-1" or (4, 2, 1). Default: one neuron on the points `on`.
        on: A table's path, "-", or rows of coordinates. Default: the cube {0, 1}^inputs.
        cert: Where to write evidence that nothing was missed or counted twice. It reaches less
            far than the count itself.

    Raises:
        InputError: If the question cannot be read or is out of reach.

    >>> count("3-1").count, count(on=[[0], [1], [2]]).count
    (104, 6)
    """
    from threshcap.solver.counting.base.domain import Domain
    from threshcap.solver.counting.networks.certificate_steps import check_reach, count_steps
    from threshcap.solver.counting.networks.count import Enumerator

    settings = Settings.of(options, (arch, on))
    job, deadline, path = settings.job, settings.deadline, settings.files.cert
    architecture, given, summary = layered_question(arch, on, settings)
    points = given or PointSet.cube(architecture.inputs)
    kind, layers, decider = architecture.kind, architecture.layer_widths, Decider(deadline)
    result = CountResult(
        verdict="unknown",
        basis=None,
        architecture=(points.dimension, *layers),
        input=summary,
        _kind=kind,
    )
    if path and job.estimate:
        raise InputError("--estimate writes no certificate; leave out --cert")
    listed = "cube" if points.is_cube else points_digest(points)
    question = {"command": "count", **architecture.fields(), "points": listed}
    try:
        with out_of_reach(architecture), job.workers(question) as workers:
            if path:
                check_reach(Domain.distinct(points), architecture, workers.quiet)
            enumerator = Enumerator(kind, workers, decider.decide)
            total = enumerator.count(Domain.simplest(points, kind), layers)
            if path:
                domain, local = (
                    Domain.distinct(points),
                    replace(workers.quiet, on_progress=workers.on_progress),
                )
                steps = count_steps(domain, architecture, local, decider.decide, decider.settle)
                certify(count_claim(architecture, points, total), steps, path, deadline.check)
    except OutOfTime as reason:
        return job.stopped(result, reason)
    return job.finished(result, basis="certified" if path else "computed", count=total)
