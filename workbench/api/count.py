"""How many functions can this architecture compute, and which?"""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, Unpack

from threshcap.api.files import warn_not_written
from threshcap.api.keywords import public
from threshcap.api.lean import LeanResult, check_statable, with_theorem
from threshcap.api.options import CountOptions, FunctionLinesOptions, FunctionsOptions, Symmetry
from threshcap.api.questions import SEE_BOUNDS, point_question
from threshcap.api.results import JobResult, announce, architecture_json
from threshcap.api.settings import Settings
from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Unfinished
from threshcap.models.base.errors import InputError, out_of_reach
from threshcap.models.base.numbers import number_text
from threshcap.models.points import PointSet
from threshcap.proofs.answers.answer import Answer
from threshcap.proofs.answers.claims import count_claim
from threshcap.proofs.answers.counts import FunctionCount, count_functions, list_functions
from threshcap.proofs.answers.sampling import MAX_SAMPLED_CELLS, SampledCapacity, sample_capacity
from threshcap.text.input_summary import InputSummary
from threshcap.text.notation import row_labels, table_literal
from threshcap.text.tables import TextTable

__all__ = ["CountResult", "count", "function_lines", "functions"]


@dataclass(frozen=True, kw_only=True, repr=False)
class CountResult(JobResult, LeanResult):
    """The answer of `count`: the verdict is yes once it is done, and `count` is None until then.

    `architecture` holds the widths, or is None for any other wiring. `classes` counts the classes
    under the `symmetry` asked for. With `sample`, `count` stays None, and the capacity is from
    `bits_low` to `bits_high`, with 95% confidence.
    """

    architecture: tuple[int, ...] | None = None
    input: InputSummary | None = None
    count: int | None = None
    classes: int | None = None
    symmetry: Symmetry | None = None
    _architecture: Architecture | None = None
    _sample: SampledCapacity | None = None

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
        classes = {"classes": self.classes and str(self.classes), "symmetry": self.symmetry}
        return super().to_json() | {
            "input": self.input and self.input.to_json(),
            **architecture_json(self._architecture),
            "count": self.count and number_text(self.count),
            **(classes if self.symmetry else {}),
            "bits": self.bits,
            **sampled,
        }

    def __repr__(self) -> str:
        count = self.count and number_text(self.count)
        return f"CountResult(verdict={self.verdict!r}, count={count}, bits={self.bits})"

    def __str__(self) -> str:
        if (shape := self._architecture) is None:
            return super().__str__()
        lines = [str(self.input)] if self.input else []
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
        if self.symmetry:
            place += (
                f", in {self.classes} {self.symmetry.upper()} class{'es' * (self.classes != 1)}"
            )
        lines.append(f"{shape} computes {functions} on {place} ({self.basis})")
        return "\n".join(
            [*lines, f"capacity: {self.bits:.6f} bits", *self._status_lines(), *self._lean_lines()]
        )

    def _table(self, points: int) -> TextTable:
        """The answer as a table of one row."""
        cells = {"architecture": str(self._architecture), "points": str(points)}
        if self.count is not None:
            cells["count"] = number_text(self.count)
        if self.symmetry:
            cells[f"{self.symmetry.upper()} classes"] = str(self.classes)
        cells |= {"bits": f"{self.bits:.6f}", "basis": str(self.basis)}
        if sample := self._sample:
            cells |= {
                "95% low": str(sample.low),
                "95% high": str(sample.high),
                "seed": str(sample.seed),
            }
        return TextTable(list(cells), [list(cells.values())])


@public
def count(arch: Any = None, **options: Unpack[CountOptions]) -> CountResult:
    """Count the functions that an architecture computes, exactly.

    The capacity of Baldi and Vershynin is log2 of this number.

    Args:
        arch: Widths, as "4-2-1" or (4, 2, 1), or a graph, as for `realize`.
            Default: one neuron on the points `on`.
        on: A table's path, "-", or rows of coordinates. Default: the cube {0, 1}^inputs.
        cert: Where to write evidence that nothing was missed or counted twice. It reaches less
            far than the count itself.

    Raises:
        InputError: If the question cannot be read or is out of reach.

    >>> count("3-1").count, count(on=[[0], [1], [2]]).count
    (104, 6)
    """
    on, sample, seed, population = (
        options["on"],
        options["sample"],
        options["seed"],
        options["population"],
    )
    settings = Settings.of(options, (arch, on), "table or theorem")
    job, files = settings.job, settings.files
    architecture, given, summary = point_question(arch, on, settings.network, settings.reading)
    points = given or PointSet.cube(architecture.inputs)
    if files.cert and (job.estimate or sample):
        raise InputError(
            f"--{'sample' if sample else 'estimate'} writes no certificate; leave out --cert"
        )
    if not sample and (seed is not None or population is not None):
        raise InputError("--seed and --population need --sample")
    if files.theorem:
        check_statable("count", options, CountOptions, architecture, points)
    if (symmetry := _symmetry(options)) and sample:
        raise InputError("--sample estimates no classes; leave out --classes")
    announce(summary)

    answer: Answer[Any]
    if sample:
        answer = sample_capacity(architecture, points, seed or 0, population, job)
    else:
        can_sample = len(points) * len(architecture.output_nodes) <= MAX_SAMPLED_CELLS
        advice = "; --sample estimates its capacity" * can_sample + SEE_BOUNDS
        with out_of_reach(architecture, advice):
            answer = count_functions(architecture, points, job, files.cert, symmetry)

    found = answer.evidence if isinstance(answer.evidence, FunctionCount) else None
    result = CountResult(
        **answer.headline,
        **job.cost,
        architecture=architecture.widths,
        input=summary,
        count=found.functions if found else None,
        classes=found.classes if found else None,
        symmetry=symmetry,
        _architecture=architecture,
        _sample=answer.evidence if isinstance(answer.evidence, SampledCapacity) else None,
    )
    if files.theorem:
        claim = partial(count_claim, architecture, points, result.count or 0)
        return with_theorem(result, files, claim, tuple, points.names)
    if files.export and result.bits is None:
        warn_not_written(files.export, "there is no count")
    elif files.export:
        files.write_table(result, result._table(len(set(points.first_equal_rows.tolist()))))
    return result


@public
def functions(arch: Any = None, **options: Unpack[FunctionsOptions]) -> Iterator[tuple[int, ...]]:
    """Go through the functions that an architecture computes, lazily and each once.

    A function is one truth table for each output: an integer whose bit i is the value at point i
    of the cube, or at row i + 1 of `on`, not counting any rows that `skip_incomplete` leaves out.
    A network's classes are found first, as by `count`. With `classes`, each item is instead one
    function's table and the size of its class.

    Args:
        time_limit: Seconds by the clock, after which `TimeoutError` is raised.

    `arch` and `on` are those of `count`.

    >>> [hex(table) for (table,) in functions("3-2-1", missing=True)]
    ['0x69', '0x96']
    """
    return _functions(arch, options)[0]


@public
def function_lines(
    arch: Any, as_json: bool, **options: Unpack[FunctionLinesOptions]
) -> Iterator[str]:
    """What the command `functions` prints."""
    found, points = _functions(arch, options)
    is_cube = options["on"] is None
    write, size = (table_literal, points.dimension) if is_cube else (row_labels, len(points))
    found = islice(found, options["limit"])
    if options["classes"]:
        classes = ({"table": write(table, size), "functions": str(n)} for table, n in found)
        return (json.dumps(each) if as_json else " ".join(each.values()) for each in classes)
    rows = ([write(table, size) for table in each] for each in found)
    return map(json.dumps if as_json else " ".join, rows)


def _functions(arch: Any, options: FunctionsOptions) -> tuple[Iterator[tuple[int, ...]], PointSet]:
    settings = Settings.of(options)
    with _timing_out():
        architecture, given, _ = point_question(
            arch, options["on"], settings.network, settings.reading
        )
        points = given or PointSet.cube(architecture.inputs)
        with out_of_reach(architecture, SEE_BOUNDS):
            found = list_functions(
                architecture, points, options["missing"], settings.job, _symmetry(options)
            )

    def listed() -> Iterator[tuple[int, ...]]:
        with _timing_out():
            yield from found

    return listed(), points


def _symmetry(options: CountOptions | FunctionsOptions) -> Symmetry | None:
    if options["classes"] and options["on"] is not None:
        raise InputError("--classes takes the symmetries of the cube; leave out --on")
    return options["classes"]


@contextmanager
def _timing_out() -> Iterator[None]:
    """Raise `TimeoutError` at the time limit, so that the list does not seem complete."""
    try:
        yield
    except Unfinished as reason:
        raise TimeoutError(str(reason)) from None
