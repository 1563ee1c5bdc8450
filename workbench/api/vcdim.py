"""How many points can this architecture label in every way?"""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Unpack

from threshcap.api.shared.keywords import public
from threshcap.api.shared.options import VcdimOptions
from threshcap.api.shared.output_files import warn_not_written
from threshcap.api.shared.point_questions import out_of_reach, point_question
from threshcap.api.shared.results import Basis, Result
from threshcap.api.shared.settings import Settings
from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Unfinished
from threshcap.models.base.errors import InputError, plural
from threshcap.models.base.numbers import number_text
from threshcap.models.points import PointSet
from threshcap.proofs.certificate import certify, shattering_claim
from threshcap.proofs.checked_search import Decider
from threshcap.text.input_summary import InputSummary
from threshcap.text.tables import TextTable

if TYPE_CHECKING:
    from threshcap.solver.shattering.search import Interval

__all__ = ["VcdimResult", "vcdim"]

_MAX_LAYERS = 200
_MAX_WIDTH = 10**9
_POINTS_SHOWN = 20
_LONGEST_POINT_SHOWN = 80


@dataclass(frozen=True, kw_only=True, repr=False)
class VcdimResult(Result):
    """The answer of `vcdim`: the VC dimension is at least `lower` and at most `upper`.

    `shattered` holds `lower` points that get every labelling, or is None if they are too many to
    list. With `on`, `rows` are their rows, from 1. `lower_argument` and `upper_argument` say why
    each end holds. `lower_basis` is the basis of the lower end alone, which is all that a
    certificate proves. `growth[m - 1]` is the most labellings of any m points. After a time limit
    the verdict is unknown, and both ends still hold.
    """

    architecture: tuple[int, ...] | None
    input: InputSummary | None
    real: bool
    lower: int
    upper: int
    lower_argument: str
    upper_argument: str
    lower_basis: Basis
    shattered: tuple[tuple[Fraction, ...], ...] | None
    rows: tuple[int, ...] | None
    growth: tuple[int, ...] | None
    _architecture: Architecture = field(compare=False)

    @property
    def exact(self) -> bool:
        """Whether the two ends meet."""
        return self.lower == self.upper

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "input": self.input and self.input.to_json(),
            **self._architecture.fields(),
            "real": self.real,
            "lower": self.lower,
            "upper": self.upper,
            "exact": self.exact,
            "lower_argument": self.lower_argument,
            "upper_argument": self.upper_argument,
            "lower_basis": self.lower_basis,
            "shattered": None if self.shattered is None else self._coordinates(),
            "rows": None if self.rows is None else list(self.rows),
            "growth": self.growth and list(map(number_text, self.growth)),
        }

    def __repr__(self) -> str:
        return f"VcdimResult(verdict={self.verdict!r}, lower={self.lower}, upper={self.upper})"

    def __str__(self) -> str:
        inputs = self._architecture.inputs
        place = (
            f"R^{inputs}" if self.real else "these points" if self.input else f"the {inputs}-cube"
        )
        value = f"{self.lower:,}" if self.exact else f"{self.lower:,} to {self.upper:,}"
        answer = f"{self._architecture} has VC dimension {value} on {place}"
        lines = [str(self.input)] if self.input else []
        lines += [
            f"{answer} ({self.basis})" if self.basis else f"unknown: {self.reason}\n  {answer}",
            f"  lower: {self.lower_argument} ({self.lower_basis})",
            f"  upper: {self.upper_argument}",
            *self._shattered_lines(),
        ]
        if self.growth:
            rows = [
                (f"{m:,}", f"{own:,}", f"{own / 2**m:.1%}") for m, own in enumerate(self.growth, 1)
            ]
            lines += ["", str(TextTable(("points", "labellings", "share"), rows[:_POINTS_SHOWN]))]
            if len(rows) > _POINTS_SHOWN:
                lines.append("and more, under --json")
        return "\n".join(lines)

    def _coordinates(self) -> list[list[str]]:
        return [
            [number_text(*x.as_integer_ratio()) for x in point] for point in self.shattered or ()
        ]

    def _shattered_lines(self) -> list[str]:
        if not self.shattered:
            return []
        if self.lower <= _POINTS_SHOWN:
            if self.rows:
                return [f"shattered rows: {', '.join(map(str, self.rows))}"]
            points = [f"  ({', '.join(point)})" for point in self._coordinates()]
            if max(map(len, points)) <= _LONGEST_POINT_SHOWN:
                return ["shattered points:", *points]
        return [f"--json and --export list the {plural(self.lower, 'shattered point')}"]


@public
def vcdim(
    arch: Any = None,
    *,
    on: Any = None,
    real: bool = False,
    growth: bool = False,
    **options: Unpack[VcdimOptions],
) -> VcdimResult:
    """Find the VC dimension: the most points to which an architecture gives every labelling.

    It is exact where the search reaches, and otherwise a proved interval.

    Args:
        arch: As for `count`, with one output. Default: one neuron on the points `on`.
        on: A table's path, "-", or rows of coordinates. Default: the cube {0, 1}^inputs.
        real: Take the points from all of real space.
        growth: Also find the growth function. It takes up to 20 points, or one neuron with `real`.
        cert: Where to write evidence for the lower end.
        export: Where to write the shattered points: .csv, .md or .tex.

    Raises:
        InputError: If the question cannot be read, or `growth` or `cert` is out of reach.

    >>> vcdim("3-2-1"), vcdim("10-1", real=True).upper
    (VcdimResult(verdict='yes', lower=7, upper=7), 11)
    """
    from threshcap.solver.counting.base.domain import Domain
    from threshcap.solver.counting.base.limits import QUICK
    from threshcap.solver.counting.networks.any_wiring import Counter
    from threshcap.solver.shattering import search
    from threshcap.solver.shattering.ends import Space

    settings = Settings.of(options, (arch, on))
    if not isinstance(real, bool) or not isinstance(growth, bool):
        raise InputError("real and growth are True or False")
    if real and (on is not None or settings.network.steps is not None):
        raise InputError("--real takes all real points, so neither --on nor the bits of --steps")
    architecture, given, summary = point_question(arch, on, settings, _check_question, "3-2-1")
    space: Space = Domain.distinct(given).points if given else "real" if real else "cube"
    files, decider = settings.files, Decider(settings.deadline)
    interval = search.Interval(architecture, space)
    counts, reason = None, None
    try:
        with settings.job.workers({}) as workers:
            counter = Counter(architecture, workers, decider.decide, QUICK)
            if growth:
                with out_of_reach("--growth", ""):
                    counts = tuple(search.growth(counter, space))
            interval.narrow(replace(counter, workers=workers.quiet))
            if files.cert:
                with out_of_reach("--cert", "; without it the interval still holds"):
                    points, steps = search.evidence(interval.lower, counter, decider.settle)
                claim = shattering_claim(architecture, points)
                certify(claim, steps, files.cert, settings.deadline.check)
    except Unfinished as timeout:
        if growth or files.cert or not interval.is_exact:
            reason = str(timeout)
    lower, points_found = interval.lower, interval.lower.points
    lower_basis: Basis = "cited" if lower.is_cited else "computed"
    if files.cert and reason is None:
        lower_basis = "certified"
    result = VcdimResult(
        verdict="unknown" if reason else "yes",
        basis=None if reason else _basis(interval, lower_basis),
        reason=reason,
        architecture=architecture.widths,
        input=summary,
        real=real,
        lower=lower.size,
        upper=interval.upper.size,
        lower_argument=lower.reason,
        upper_argument=interval.upper.reason,
        lower_basis=lower_basis,
        shattered=_listed(lower.size, points_found),
        rows=None if given is None or points_found is None else _rows_of(points_found, given),
        growth=counts,
        _architecture=architecture,
    )
    if files.export and points_found is not None:
        TextTable((given or points_found).names, result._coordinates()).write(files.export)
    elif files.export:
        warn_not_written(files.export, f"there is no list of {lower.size:,} shattered points")
    return result


def _check_question(architecture: Architecture, is_on_cube: bool) -> None:
    widths = architecture.widths or ()
    if len(widths) > _MAX_LAYERS or max(widths, default=0) > _MAX_WIDTH:
        raise InputError(f"vcdim takes up to {_MAX_LAYERS} layers of up to {_MAX_WIDTH:,} units")
    if (outputs := len(architecture.output_nodes)) > 1:
        raise InputError(
            f"the VC dimension is that of one output, but {architecture} has {outputs:,} outputs"
        )


def _basis(interval: "Interval", lower_basis: Basis) -> Basis:
    """Return the weaker basis of the two bounds. The upper one is never certified."""
    is_all_shattered = interval.is_exact and interval.upper.is_every_point
    return "computed" if lower_basis == "certified" and not is_all_shattered else lower_basis


def _listed(size: int, points: PointSet | None) -> tuple[tuple[Fraction, ...], ...] | None:
    if points is None:
        return None if size else ()
    return tuple(map(points.point, range(size)))


def _rows_of(points: PointSet, given: PointSet) -> tuple[int, ...]:
    """The first row of the user's table, from 1, that holds each of the points."""
    first: dict[tuple[int, ...], int] = {}
    for number, row in enumerate(given.rows.tolist(), 1):
        first.setdefault(tuple(row), number)
    return tuple(given.user_row(first[tuple(row)]) for row in points.rows.tolist())
