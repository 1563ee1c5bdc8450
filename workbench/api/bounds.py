"""Between which numbers of bits does the capacity lie?"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Unpack

from threshcap.api.keywords import public
from threshcap.api.options import BoundsOptions
from threshcap.api.questions import point_question
from threshcap.api.results import Pictured, announce
from threshcap.api.settings import Settings
from threshcap.models import capacity_formula
from threshcap.models.base.numbers import number_text
from threshcap.proofs.answers.answer import Answer
from threshcap.proofs.answers.bounds import Argument, Enclosure, check_size, enclose
from threshcap.text.enclosures import EnclosureReport
from threshcap.text.input_summary import InputSummary

if TYPE_CHECKING:
    from threshcap.pictures.canvas import Picture

__all__ = ["BoundsResult", "bounds", "bounds_picture", "bounds_result"]


@dataclass(frozen=True, kw_only=True, repr=False)
class BoundsResult(Pictured):
    """The answer of `bounds`: the capacity is at least `lower` and at most `upper` bits.

    `arguments` lists all that were tried. The basis is "cited" if a published count feeds either
    end, and "certified" otherwise; the checker has accepted both ends in either case. But if an
    exact `count` of the functions gave them, the basis is that of the count.
    `architecture` holds the widths, and is empty for a graph that is not full layers.
    """

    architecture: tuple[int, ...] = ()
    degree: int | None = None
    input: InputSummary | None = None
    lower_argument: Argument | None = None
    upper_argument: Argument | None = None
    arguments: tuple[Argument, ...] = ()
    lemmas: tuple[str, ...] = ()
    count: int | None = None
    _report: EnclosureReport | None = field(default=None, compare=False)

    @property
    def lower(self) -> float | None:
        return self.lower_argument.bits if self.lower_argument else None

    @property
    def upper(self) -> float | None:
        return self.upper_argument.bits if self.upper_argument else None

    @property
    def estimate(self) -> int | None:
        """The cubic formula of Theorem 3.1 for the widths, or None for a graph.

        It is about plain layers on the cube, and is no bound.
        """
        return capacity_formula.estimate(self.architecture) if self.architecture else None

    @property
    def hypothesis_holds(self) -> bool:
        """Whether there are widths with n_j > 18 log2(L n_k) for all j < k, as in Theorem 3.1."""
        return bool(self.architecture) and not capacity_formula.hypothesis_fault(self.architecture)

    @property
    def bottlenecks(self) -> tuple[int, ...]:
        """The hidden layers that are narrower than all before them, the inputs being layer 1."""
        return tuple(capacity_formula.bottlenecks(self.architecture))

    @property
    def connections(self) -> int | None:
        """The number of connections. Shared ones count once; biases and products do not count."""
        return self._report.connections if self._report else None

    @property
    def bits_per_weight(self) -> tuple[float, float] | None:
        return self._report.bits_per_weight if self._report else None

    def to_json(self) -> dict[str, Any]:
        if (report := self._report) is None:
            return super().to_json() | dict.fromkeys(("architecture", "lower", "upper", "count"))
        enclosure, architecture = report.enclosure, report.enclosure.architecture
        layers = architecture.without_skips().fields() | architecture.skip_fields()
        return super().to_json() | {
            "input": self.input and self.input.to_json(),
            **({"architecture": list(self.architecture)} if report.is_plain else layers),
            "degree": self.degree,
            "lower": self.lower,
            "upper": self.upper,
            "count": self.count and number_text(self.count),
            "estimate": self.estimate and str(self.estimate),
            "hypothesis_holds": self.hypothesis_holds,
            "terms": [
                {"layer": layer, "width": width, "term": str(term), "share": share}
                for layer, width, term, share in report.terms()
            ],
            "bottlenecks": list(self.bottlenecks),
            "connections": str(self.connections),
            "bits_per_weight": dict(zip(("lower", "upper"), report.bits_per_weight, strict=True)),
            "lower_argument": asdict(enclosure.lower),
            "upper_argument": asdict(enclosure.upper),
            "arguments": list(map(asdict, self.arguments)),
            "lemmas": list(self.lemmas),
        }

    def __repr__(self) -> str:
        return f"BoundsResult(lower={self.lower}, upper={self.upper}, estimate={self.estimate})"

    def __str__(self) -> str:
        if self._report is None:
            return super().__str__()
        return "\n".join(
            [*([str(self.input)] if self.input else []), *self._report.lines(self.reason)]
        )

    def _picture(self) -> "Picture | None":
        return (
            bounds_picture(f"Capacity on {self._report.place}", [self._report])
            if self._report
            else None
        )


@public
def bounds(arch: Any = None, **options: Unpack[BoundsOptions]) -> BoundsResult:
    """Enclose the capacity, log2 of the number of functions, in a proved interval.

    Where an exact count takes seconds, it gives both ends, unless a certificate is asked for.

    Args:
        arch: Widths, as "784-256-10" or (784, 256, 10), a networkx DiGraph or a .graphml file.
            Default: one neuron on the points `on`.
        on: A table's path, "-", or rows of coordinates. Default: the cube {0, 1}^inputs.
        time_limit: Seconds by the clock, after which the best interval so far is given.
        export: Where to write the table of layers, or else of arguments: .csv, .md or .tex.

    Raises:
        InputError: If the question cannot be read or is out of reach.

    >>> bounds("2-4-1")
    BoundsResult(lower=4.0, upper=4.0, estimate=24)
    >>> bounds("3-1", degree=3).lower
    8.0
    """
    on = options["on"]
    settings = Settings.of(options, (arch, on))
    files, kind = settings.files, settings.network
    architecture, points, summary = point_question(
        arch, on, kind, settings.reading, lambda each, _: check_size(each), "784-256-10"
    )
    announce(summary)

    answer = enclose(architecture, points, settings.deadline, files.cert)

    result = bounds_result(answer, summary)
    if files.export:
        files.write_table(result, EnclosureReport(answer.evidence).table())
    files.draw(result)
    return result


def bounds_result(answer: Answer[Enclosure], summary: InputSummary | None = None) -> BoundsResult:
    enclosure = answer.evidence
    report = EnclosureReport(enclosure, is_on_points=summary is not None)
    return BoundsResult(
        **answer.headline,
        architecture=report.widths,
        degree=report.degree,
        input=summary,
        lower_argument=enclosure.lower,
        upper_argument=enclosure.upper,
        arguments=enclosure.arguments,
        lemmas=answer.lemmas,
        count=enclosure.count,
        _report=report,
    )


def bounds_picture(title: str, reports: Sequence[EnclosureReport]) -> "Picture":
    from threshcap.pictures.charts import IntervalRow, intervals_picture

    def row(report: EnclosureReport) -> IntervalRow:
        enclosure = report.enclosure
        has_formula = report.is_plain and report.degree == 1 and not report.is_on_points
        estimate = capacity_formula.estimate(report.widths) if has_formula else None
        is_cited = enclosure.support.basis == "cited"
        return IntervalRow(
            report.name, enclosure.lower.bits, enclosure.upper.bits, estimate, is_cited
        )

    return intervals_picture(title, list(map(row, reports)))
