"""How many functions can this architecture compute?"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

from threshcap.api.count_sample import MAX_SAMPLED_CELLS, Sample, sample_capacity
from threshcap.api.shared.keywords import public
from threshcap.api.shared.long_runs import JobResult, points_digest
from threshcap.api.shared.options import CountOptions
from threshcap.api.shared.output_files import warn_not_written
from threshcap.api.shared.point_questions import out_of_reach, point_question
from threshcap.api.shared.settings import Settings
from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Unfinished
from threshcap.models.base.errors import InputError
from threshcap.models.base.numbers import number_text
from threshcap.models.points import PointSet
from threshcap.proofs.certificate import certify, count_claim
from threshcap.proofs.checked_search import Decider
from threshcap.text.input_summary import InputSummary
from threshcap.text.tables import TextTable

__all__ = ["CountResult", "count"]


@dataclass(frozen=True, kw_only=True, repr=False)
class CountResult(JobResult):
    """The answer of `count`: the verdict is yes once it is done, and `count` is None until then.

    `architecture` holds the widths, or is None for any other wiring. With `sample`, `count`
    stays None, and the capacity is from `bits_low` to `bits_high`, with 95% confidence.
    """

    architecture: tuple[int, ...] | None
    input: InputSummary | None
    count: int | None = None
    _architecture: Architecture
    _sample: Sample | None = None

    @property
    def bits(self) -> float | None:
        """The capacity: log2 of the count, or its estimate."""
        if self._sample:
            return self._sample.bits
        return None if self.count is None else math.log2(self.count)

    @property
    def bits_low(self) -> float | None:
        return self._sample.low if self._sample else None

    @property
    def bits_high(self) -> float | None:
        return self._sample.high if self._sample else None

    def to_json(self) -> dict[str, Any]:
        sampled: dict[str, Any] = {}
        if sample := self._sample:
            sampled = {"bits_low": sample.low, "bits_high": sample.high}
            sampled |= {"seed": str(sample.seed), "population": sample.population}
        return super().to_json() | {
            "input": self.input and self.input.to_json(),
            **self._architecture.fields(),
            "count": self.count and number_text(self.count),
            "bits": self.bits,
            **sampled,
        }

    def __repr__(self) -> str:
        count = self.count and number_text(self.count)
        return f"CountResult(verdict={self.verdict!r}, count={count}, bits={self.bits})"

    def __str__(self) -> str:
        lines = [str(self.input)] if self.input else []
        shape = self._architecture
        place = "these points" if self.input else f"the {shape.inputs}-cube"
        if sample := self._sample:
            lines += [
                f"{shape} has a capacity of about {sample.bits:.3f} bits on {place} (sampled)",
                f"95% interval: {sample.low:.3f} to {sample.high:.3f} bits "
                f"(seed {sample.seed}, population {sample.population})",
            ]
        if self.count is None:
            return "\n".join([*lines, *self._status_lines()])
        functions = number_text(self.count) + (" functions" if self.count > 1 else " function")
        lines.append(f"{shape} computes {functions} on {place} ({self.basis})")
        return "\n".join([*lines, f"capacity: {self.bits:.6f} bits", *self._status_lines()])


@public
def count(
    arch: Any = None,
    *,
    on: Any = None,
    sample: bool = False,
    seed: int | None = None,
    population: int | None = None,
    **options: Unpack[CountOptions],
) -> CountResult:
    """Count the functions that an architecture computes, exactly.

    The capacity of Baldi and Vershynin is log2 of this number.

    Args:
        arch: Widths, as "4-2-1" or (4, 2, 1), or a graph, as for `realize`.
            Default: one neuron on the points `on`.
        on: A table's path, "-", or rows of coordinates. Default: the cube {0, 1}^inputs.
        sample: Estimate the capacity instead, with a 95% interval.
        seed: Fixes the sample. Default: 0.
        population: How many labellings a sample keeps; more give a narrower interval.
            Default: 512 for one neuron with real weights, and otherwise 32.
        cert: Where to write evidence that nothing was missed or counted twice. It reaches less
            far than the count itself.

    Raises:
        InputError: If the question cannot be read or is out of reach.

    >>> count("3-1").count, count(on=[[0], [1], [2]]).count
    (104, 6)
    """
    settings = Settings.of(options, (arch, on))
    job, path = settings.job, settings.files.cert
    architecture, given, summary = point_question(arch, on, settings)
    points = given or PointSet.cube(architecture.inputs)
    result = CountResult(
        verdict="unknown",
        basis=None,
        architecture=architecture.widths,
        input=summary,
        _architecture=architecture,
    )
    if path and (job.estimate or sample):
        raise InputError(
            f"--{'sample' if sample else 'estimate'} writes no certificate; leave out --cert"
        )
    if not sample and (seed is not None or population is not None):
        raise InputError("--seed and --population need --sample")
    listed = "cube" if points.is_cube else points_digest(points)
    question = {"command": "count", **architecture.fields(), "points": listed}
    try:
        if sample:
            found = sample_capacity(architecture, points, seed, population, job, question)
            result = job.finished(result, basis="sampled", _sample=found)
        else:
            total = _count_exactly(architecture, points, settings, question)
            result = job.finished(result, basis="certified" if path else "computed", count=total)
    except Unfinished as reason:
        result = job.stopped(result, reason)
    if settings.files.export:
        _export(result, len(set(points.first_equal_rows.tolist())), settings.files.export)
    return result


def _count_exactly(
    architecture: Architecture, points: PointSet, settings: Settings, question: Mapping[str, Any]
) -> int:
    """Return the count, and write its certificate if one was asked for."""
    from threshcap.solver.counting.base.domain import Domain
    from threshcap.solver.counting.networks.any_wiring import Counter
    from threshcap.solver.counting.networks.certificate_steps import check_reach, count_steps

    deadline, path = settings.deadline, settings.files.cert
    decider = Decider(deadline)
    can_sample = len(points) * len(architecture.output_nodes) <= MAX_SAMPLED_CELLS
    advice = "; --sample estimates its capacity" if can_sample else ""
    with out_of_reach(architecture, first_advice=advice), settings.job.workers(question) as workers:
        if path:
            check_reach(Domain.distinct(points), architecture, workers.quiet)
        counter = Counter(architecture, workers, decider.decide)
        total = counter.count(counter.domain(points))
        if path:
            local = replace(workers.quiet, on_progress=workers.on_progress)
            steps = count_steps(
                Domain.distinct(points), replace(counter, workers=local), decider.settle
            )
            certify(count_claim(architecture, points, total), steps, path, deadline.check)
    return total


def _export(result: CountResult, points: int, path: Path) -> None:
    """Write the answer as a table of one row."""
    if result.bits is None:
        warn_not_written(path, "there is no count")
        return
    cells = {"architecture": str(result._architecture), "points": str(points)}
    if result.count is not None:
        cells["count"] = number_text(result.count)
    cells |= {"bits": f"{result.bits:.6f}", "basis": str(result.basis)}
    if sample := result._sample:
        cells |= {
            "95% low": str(sample.low),
            "95% high": str(sample.high),
            "seed": str(sample.seed),
        }
    TextTable(list(cells), [list(cells.values())]).write(path)
