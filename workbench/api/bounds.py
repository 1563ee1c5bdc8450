"""Between which numbers of bits does the capacity lie?"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from itertools import groupby
from numbers import Integral
from pathlib import Path
from typing import Any, Unpack

from threshcap.api.shared.arguments import as_layered
from threshcap.api.shared.keywords import public
from threshcap.api.shared.network_kind import NetworkKind
from threshcap.api.shared.options import BoundsOptions
from threshcap.api.shared.point_questions import layered_question
from threshcap.api.shared.results import Result
from threshcap.api.shared.settings import Settings
from threshcap.models import capacity_formula
from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import OutOfTime
from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.proofs.certificate import certify, points_json
from threshcap.proofs.checker.bounds.cube import PUBLISHED
from threshcap.proofs.checker.bounds.judge import MAX_LAYERS, MAX_WIDTH, Capacity, End
from threshcap.proofs.checker.bounds.points import MAX_RANK
from threshcap.solver.bounds.proposals import Proposal, on_cube, on_points
from threshcap.text.input_summary import InputSummary
from threshcap.text.notation import Side, outward, outward_float, outward_text, shape_text
from threshcap.text.tables import TextTable

__all__ = ["Argument", "BoundsResult", "bounds", "draw_bounds", "layered_widths"]

# Ends are reported as floats, and plans are scored in them.
_MOST_DIGITS = 290


@dataclass(frozen=True)
class Argument:
    """One proof of one end. It is `cited` if a published count feeds it."""

    side: Side
    bits: float
    rule: str
    description: str
    cited: bool

    def __str__(self) -> str:
        return self.description + (", with cited counts (OEIS A000609)" if self.cited else "")


@dataclass(frozen=True, kw_only=True, repr=False)
class BoundsResult(Result):
    """The answer of `bounds`: the capacity is at least `lower` and at most `upper` bits.

    `arguments` lists all that were tried. The basis is "cited" if a published count feeds either
    end, and "certified" otherwise; the checker has accepted both ends in either case.
    """

    architecture: tuple[int, ...]
    degree: int
    input: InputSummary | None
    lower_argument: Argument
    upper_argument: Argument
    arguments: tuple[Argument, ...]
    lemmas: tuple[str, ...]

    @property
    def lower(self) -> float:
        return self.lower_argument.bits

    @property
    def upper(self) -> float:
        return self.upper_argument.bits

    @property
    def estimate(self) -> int:
        """The cubic formula of Theorem 3.1. It is about degree 1 on the cube, and is no bound."""
        return capacity_formula.estimate(self.architecture)

    @property
    def hypothesis_holds(self) -> bool:
        """Whether n_j > 18 log2(L n_k) for all j < k, as Theorem 3.1 assumes."""
        return capacity_formula.hypothesis_fault(self.architecture) is None

    @property
    def bottlenecks(self) -> tuple[int, ...]:
        """The hidden layers that are narrower than all before them, the inputs being layer 1."""
        return tuple(capacity_formula.bottlenecks(self.architecture))

    @property
    def connections(self) -> int:
        """The number of connections. Biases and higher monomials do not count."""
        return capacity_formula.connections(self.architecture)

    @property
    def bits_per_weight(self) -> tuple[float, float]:
        lower, upper = (Fraction(end) / self.connections for end in (self.lower, self.upper))
        return outward_float(lower, "lower"), outward_float(upper, "upper")

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "input": self.input and self.input.to_json(),
            "architecture": list(self.architecture),
            "degree": self.degree,
            "lower": self.lower,
            "upper": self.upper,
            "estimate": str(self.estimate),
            "hypothesis_holds": self.hypothesis_holds,
            "terms": [
                {"layer": layer, "width": width, "term": str(term), "share": share}
                for layer, width, term, share in _layers(self.architecture)
            ],
            "bottlenecks": list(self.bottlenecks),
            "connections": str(self.connections),
            "bits_per_weight": dict(zip(("lower", "upper"), self.bits_per_weight, strict=True)),
            "lower_argument": asdict(self.lower_argument),
            "upper_argument": asdict(self.upper_argument),
            "arguments": list(map(asdict, self.arguments)),
            "lemmas": list(self.lemmas),
        }

    def __repr__(self) -> str:
        return f"BoundsResult(lower={self.lower}, upper={self.upper}, estimate={self.estimate})"

    def __str__(self) -> str:
        place = "these points" if self.input else f"the {self.architecture[0]}-cube"
        fault = capacity_formula.hypothesis_fault(self.architecture)
        units, weight, scope = "", "weight", ", for the cube" if self.input else ""
        if self.degree > 1:
            units, weight = f" of degree {self.degree}", "connection"
            scope = ", for degree 1 on the cube" if self.input else ", for degree 1"
        lines = [str(self.input)] if self.input else []
        lines += [
            f"{shape_text(self.architecture)}{units} on {place}: "
            f"{_interval(self.lower, self.upper)} bits ({self.basis})",
            f"  lower: {self.lower_argument}",
            f"  upper: {self.upper_argument}",
            f"  upper / lower: {self.upper / self.lower:.2f}",
            f"  bits per {weight}: {_interval(*self.bits_per_weight)}"
            f" ({plural(self.connections, weight)})",
            *([f"  not every argument was tried: {self.reason}"] if self.reason else []),
            f"formula of Theorem 3.1{scope}: {self.estimate:,}",
            f"  its hypothesis fails: {fault}" if fault else "  its hypothesis holds",
            "",
            str(_layer_table(self.architecture)),
        ]
        if self.input:
            rows = [(a.side, outward_text(a.bits, a.side), str(a)) for a in self.arguments]
            lines += ["", str(TextTable(("end", "bits", "argument"), rows))]
        return "\n".join(lines)


def _interval(lower: float, upper: float) -> str:
    return f"{outward_text(lower, 'lower')} to {outward_text(upper, 'upper')}"


def _layers(widths: tuple[int, ...]) -> list[tuple[int, int, int, float]]:
    terms, total = capacity_formula.terms(widths), capacity_formula.estimate(widths)
    return [(k, widths[k - 1], term, term / total) for k, term in enumerate(terms, 2)]


def _layer_table(widths: tuple[int, ...]) -> TextTable:
    notes = dict.fromkeys(capacity_formula.bottlenecks(widths), "bottleneck") | {
        len(widths): "outputs"
    }
    rows = [
        (str(layer), f"{width:,}", f"{term:,}", f"{share:.1%}", notes.get(layer, ""))
        for layer, width, term, share in _layers(widths)
    ]
    inputs = ("1", f"{widths[0]:,}", "", "", "inputs")
    return TextTable(("layer", "width", "term", "share", "note"), [inputs, *rows])


@public
def bounds(arch: Any = None, *, on: Any = None, **options: Unpack[BoundsOptions]) -> BoundsResult:
    """Enclose the capacity, log2 of the number of functions, in a proved interval.

    Args:
        arch: Widths, as "784-256-10" or (784, 256, 10), or a layered graph.
            Default: one neuron on the points `on`.
        on: A table's path, "-", or rows of coordinates. Default: the cube {0, 1}^inputs.
        time_limit: Seconds by the clock, after which no further argument is begun.
        export: Where to write the table of layers: .csv, .md or .tex.

    Raises:
        InputError: If the question cannot be read or is out of reach.

    >>> bounds("2-4-1")
    BoundsResult(lower=4.0, upper=4.0, estimate=24)
    >>> bounds("3-1", degree=3).lower
    8.0
    """
    asked: object = options.get("degree", 1)
    if isinstance(asked, bool) or not isinstance(asked, Integral):
        raise InputError(f"--degree must be an integer, not {quoted(asked)}")
    settings = Settings.of(options, (arch, on))
    degree, deadline, files = settings.network.unit.degree, settings.deadline, settings.files
    # The degree is an argument of the bounds, which take the widths of plain units.
    plain = replace(settings, network=NetworkKind())
    architecture, points, summary = layered_question(
        arch, on, plain, lambda architecture, _: _check_size(as_layered(architecture)), "784-256-10"
    )
    widths = (architecture.inputs, *architecture.layer_widths)
    # The arguments about points need them listed, even if they happen to be the cube.
    listed = {"cube": widths[0]} if points is None else points_json(replace(points, is_cube=False))
    capacity = Capacity(list(widths), listed, degree)
    proposals = (
        on_cube(widths, degree) if points is None else on_points(widths, degree, points, MAX_RANK)
    )

    tried: list[tuple[End, Proposal]] = []
    reason = None
    try:
        for proposal in proposals:
            end = capacity.end(proposal.step)
            if end.bits > 10**_MOST_DIGITS:
                raise InputError(f"the upper end is past the limit of 10^{_MOST_DIGITS} bits")
            tried.append((end, proposal))
            if len(tried) >= 2:
                deadline.check()
    except OutOfTime as timeout:
        reason = str(timeout)
    tried.sort(key=lambda pair: _strength(pair[0]))
    # Several plans may serve one argument. Only its best is reported.
    strongest: dict[str, tuple[End, Proposal]] = {}
    for end, proposal in tried:
        strongest.setdefault(proposal.description, (end, proposal))
    best = [next(group) for _, group in groupby(tried, lambda pair: pair[0].side)]

    units = {"degree": degree} if degree > 1 else {}
    claim = {"kind": "bounds", "architecture": list(widths), **units, "points": listed}
    ends = {end.side: str(outward(end.bits, end.side)) for end, _ in best}
    lemmas = certify(
        claim | ends, [proposal.step for _, proposal in best], files.cert, lambda: None
    )
    if files.export:
        _layer_table(widths).write(files.export)
    result = BoundsResult(
        verdict="yes",
        basis="cited" if PUBLISHED in lemmas else "certified",
        reason=reason,
        architecture=widths,
        degree=degree,
        input=summary,
        lower_argument=_argument(*best[0]),
        upper_argument=_argument(*best[1]),
        arguments=tuple(_argument(*pair) for pair in strongest.values()),
        lemmas=lemmas,
    )
    if files.plot:
        place = "the given points" if summary else f"the {widths[0]}-cube"
        kind = f" with units of degree {degree}" * (degree > 1)
        draw_bounds(files.plot, f"Capacity on {place}{kind}", [result])
    return result


def draw_bounds(path: Path, title: str, results: Sequence[BoundsResult]) -> None:
    from threshcap.pictures.capacity_intervals import Interval, draw_intervals

    intervals = [
        Interval(
            shape_text(own.architecture),
            own.lower,
            own.upper,
            own.estimate if own.degree == 1 and own.input is None else None,
            own.basis == "cited",
        )
        for own in results
    ]
    draw_intervals(path, title, intervals)


def _strength(end: End) -> tuple[str, Fraction, bool]:
    """Lower ends first, each side's best first, and of two equals the one that cites nothing."""
    bits = outward(end.bits, end.side)
    return end.side, -bits if end.side == "lower" else bits, PUBLISHED in end.lemmas


def _argument(end: End, proposal: Proposal) -> Argument:
    bits, rule = outward_float(end.bits, end.side), proposal.step["rule"]
    return Argument(end.side, bits, rule, proposal.description, PUBLISHED in end.lemmas)


def layered_widths(arch: Any) -> tuple[int, ...]:
    """The widths of an architecture that `bounds` can take."""
    _check_size(architecture := as_layered(arch))
    return architecture.inputs, *architecture.layer_widths


def _check_size(architecture: Architecture) -> None:
    widths = architecture.plain_widths
    if widths is None:
        raise InputError(f"bounds need plain units, which {architecture} has not")
    if len(widths) > MAX_LAYERS:
        raise InputError(f"the architecture is past the limit of {MAX_LAYERS:,} layers")
    if max(widths) > MAX_WIDTH:
        raise InputError("a layer is past the limit of 10^18 units")
