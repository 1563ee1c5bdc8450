"""How many points can this architecture label in every way?"""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Unpack

from threshcap.api.files import warn_not_written
from threshcap.api.keywords import public
from threshcap.api.options import VcdimOptions
from threshcap.api.questions import point_question
from threshcap.api.results import Result, announce, architecture_json
from threshcap.api.settings import Settings
from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import InputError, plural
from threshcap.models.base.numbers import number_text
from threshcap.models.points import PointSet
from threshcap.proofs.answers.answer import Basis
from threshcap.proofs.answers.shattering import vc_dimension
from threshcap.text.input_summary import InputSummary
from threshcap.text.tables import TextTable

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

    architecture: tuple[int, ...] | None = None
    input: InputSummary | None = None
    real: bool = False
    lower: int | None = None
    upper: int | None = None
    lower_argument: str | None = None
    upper_argument: str | None = None
    lower_basis: Basis | None = None
    shattered: tuple[tuple[Fraction, ...], ...] | None = None
    rows: tuple[int, ...] | None = None
    growth: tuple[int, ...] | None = None
    _architecture: Architecture | None = field(default=None, compare=False)

    @property
    def exact(self) -> bool:
        """Whether the two ends meet."""
        return self.lower is not None and self.lower == self.upper

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "input": self.input and self.input.to_json(),
            **architecture_json(self._architecture),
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
        if self._architecture is None:
            return super().__str__()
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
                (f"{m:,}", f"{most:,}", f"{most / 2**m:.1%}")
                for m, most in enumerate(self.growth, 1)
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
        if len(self.shattered) <= _POINTS_SHOWN:
            if self.rows:
                return [f"shattered rows: {', '.join(map(str, self.rows))}"]
            points = [f"  ({', '.join(point)})" for point in self._coordinates()]
            if max(map(len, points)) <= _LONGEST_POINT_SHOWN:
                return ["shattered points:", *points]
        return [f"--json and --export list the {plural(len(self.shattered), 'shattered point')}"]


@public
def vcdim(arch: Any = None, **options: Unpack[VcdimOptions]) -> VcdimResult:
    """Find the VC dimension: the most points to which an architecture gives every labelling.

    It is exact where the search reaches, and otherwise a proved interval.

    Args:
        arch: As for `count`, with one output. Default: one neuron on the points `on`.
        on: A table's path, "-", or rows of coordinates. Default: the cube {0, 1}^inputs.
        growth: Also find the growth function. It takes up to 20 points, or one neuron with `real`.
        cert: Where to write evidence for the lower end.
        export: Where to write the shattered points: .csv, .md or .tex.

    Raises:
        InputError: If the question cannot be read, or `growth` or `cert` is out of reach.

    >>> vcdim("3-2-1"), vcdim("10-1", real=True).upper
    (VcdimResult(verdict='yes', lower=7, upper=7), 11)
    """
    on, real = options["on"], options["real"]
    settings = Settings.of(options, (arch, on))
    files, kind = settings.files, settings.network
    if real and (on is not None or kind.steps is not None):
        raise InputError("--real takes all real points, so neither --on nor the bits of --steps")
    architecture, given, summary = point_question(
        arch, on, kind, settings.reading, _check_question, "3-2-1"
    )
    announce(summary)

    answer = vc_dimension(architecture, given, real, options["growth"], settings.job, files.cert)

    lower, upper = answer.evidence.lower, answer.evidence.upper
    result = VcdimResult(
        **answer.headline,
        architecture=architecture.widths,
        input=summary,
        real=real,
        lower=lower.size,
        upper=upper.size,
        lower_argument=lower.reason,
        upper_argument=upper.reason,
        lower_basis=answer.evidence.lower_support.basis,
        shattered=_listed(lower.size, lower.points),
        rows=None if given is None or lower.points is None else _rows_of(lower.points, given),
        growth=answer.evidence.growth,
        _architecture=architecture,
    )
    if files.export and lower.points is not None:
        files.write_table(result, TextTable((given or lower.points).names, result._coordinates()))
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
