"""Between which numbers of bits does the capacity lie?"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import groupby
from pathlib import Path
from typing import Any, Unpack

from threshcap.api.bounds_result import Argument, BoundsResult
from threshcap.api.shared.keywords import public
from threshcap.api.shared.options import BoundsOptions
from threshcap.api.shared.point_questions import point_question
from threshcap.api.shared.quick_count import quick_count
from threshcap.api.shared.settings import Settings
from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError, Uncertified, quoted
from threshcap.models.base.python_values import is_integer
from threshcap.models.points import PointSet
from threshcap.proofs.certificate import certify, points_json
from threshcap.proofs.checker import Unreadable
from threshcap.proofs.checker.bounds.capacity import MAX_LAYERS, MAX_WIDTH, End
from threshcap.proofs.checker.bounds.cube import PUBLISHED
from threshcap.proofs.checker.bounds.judge import capacity_of
from threshcap.proofs.checker.bounds.logarithms import log_above, log_below
from threshcap.proofs.checker.bounds.points import MAX_RANK
from threshcap.proofs.checker.heartbeat import paced
from threshcap.solver.bounds.proposals import OUTPUTS, ROUGH, Proposal, on_cube, on_points
from threshcap.solver.bounds.wirings import CONSTANTS, on_wiring
from threshcap.text.input_summary import InputSummary
from threshcap.text.notation import Side, outward, outward_float

__all__ = ["BoundsQuestion", "BoundsResult", "bounds", "check_size", "counted", "enclose"]

# Ends are reported as floats, and plans are scored in them.
_MOST_DIGITS = 290
_CLOSED = 1e-5  # An interval this narrow is as good as a count.


@public
def bounds(arch: Any = None, *, on: Any = None, **options: Unpack[BoundsOptions]) -> BoundsResult:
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
    if not is_integer(asked := options.get("degree", 1)):
        raise InputError(f"--degree must be an integer, not {quoted(asked)}")
    settings = Settings.of(options, (arch, on))
    deadline, kind = settings.deadline, settings.network
    # Skip connections are not listed one by one, so that they too may have any size.
    unlisted = replace(settings, network=replace(kind, skip=False))
    architecture, points, summary = point_question(arch, on, unlisted, check_size, "784-256-10")
    if kind.skip and architecture.widths is None:
        raise InputError("--skip needs widths; a graph has its own connections")
    if kind.skip and architecture.has_relu:
        raise InputError("--hidden relu does not support --skip")
    question = BoundsQuestion(architecture, bool(kind.skip), points, summary)
    result = enclose(question, deadline, settings.files.cert)
    if not settings.files.cert:
        result = counted(result, question, deadline)
    if settings.files.export:
        result._table().write(settings.files.export)
    return settings.files.draw(result)


def check_size(architecture: Architecture, _is_on_cube: bool = True) -> None:
    """Refuse an architecture that `bounds` cannot take."""
    if len(architecture.widths or ()) > MAX_LAYERS:
        raise InputError(f"the architecture is past the limit of {MAX_LAYERS:,} layers")
    if max(architecture.widths or [0]) > MAX_WIDTH:
        raise InputError("a layer is past the limit of 10^18 units")


@dataclass(frozen=True)
class BoundsQuestion:
    """An architecture, whether its layers have skip connections, and its points if any."""

    architecture: Architecture
    has_skips: bool = False
    points: PointSet | None = None
    summary: InputSummary | None = None

    @property
    def plain_widths(self) -> tuple[int, ...] | None:
        """The widths, if these are full layers of units with unrestricted weights."""
        return None if self.has_skips else self.architecture.unrestricted_widths

    def claim(self) -> dict[str, Any]:
        """Return the claim of a certificate, without its ends."""
        architecture, points = self.architecture, self.points
        fields = architecture.fields() | ({"skip": True} if self.has_skips else {})
        if self.plain_widths:
            degree = architecture.kind.degree
            fields = {"architecture": fields["architecture"]}
            fields |= {"degree": degree} if degree > 1 else {}
        if points is None:
            return {"kind": "bounds", **fields, "points": {"cube": architecture.inputs}}
        # The arguments about points need them listed, even if they happen to be the cube.
        return {"kind": "bounds", **fields, "points": points_json(replace(points, is_cube=False))}

    def proposals(self, deadline: Deadline) -> Iterator[Proposal]:
        widths, degree = self.plain_widths, self.architecture.kind.degree
        if widths is None:
            return on_wiring(self.architecture, self.has_skips, self.points, MAX_RANK, deadline)
        if self.points is None:
            return on_cube(widths, degree, deadline)
        return on_points(widths, degree, self.points, MAX_RANK, deadline)


def enclose(question: BoundsQuestion, deadline: Deadline, cert: Path | None = None) -> BoundsResult:
    """Have the checker evaluate each argument, and certify the best for each end."""
    claim = question.claim()
    tried, reason = _weigh(question, claim, deadline)
    tried.sort(key=lambda pair: _strength(pair[0]))
    # Several plans may serve one argument. Only its best is reported.
    strongest: dict[tuple[str, str], tuple[End, Proposal]] = {}
    for end, proposal in tried:
        strongest.setdefault((end.side, proposal.description), (end, proposal))
    best = [next(group) for _, group in groupby(tried, lambda pair: pair[0].side)]
    ends = {end.side: str(outward(end.bits, end.side)) for end, _ in best}
    lemmas = certify(claim | ends, [proposal.step for _, proposal in best], cert, lambda: None)
    architecture = question.architecture
    kinds = [architecture.kind] if architecture.widths else [u.kind for u in architecture.units]
    return BoundsResult(
        verdict="yes",
        basis="cited" if PUBLISHED in lemmas else "certified",
        reason=reason,
        architecture=architecture.widths or (),
        degree=max(kind.degree for kind in kinds),
        input=question.summary,
        lower_argument=_argument(*best[0]),
        upper_argument=_argument(*best[1]),
        arguments=tuple(_argument(*pair) for pair in strongest.values()),
        lemmas=lemmas,
        _wiring=architecture,
        _has_skips=question.has_skips,
    )


def counted(result: BoundsResult, question: BoundsQuestion, deadline: Deadline) -> BoundsResult:
    """Return the result with an exact count as both its ends, if it is quick to make."""
    if result.upper - result.lower < _CLOSED:
        return result
    try:
        count = quick_count(question.architecture, question.has_skips, question.points, deadline)
    except Unfinished as timeout:
        return replace(result, reason=str(timeout))
    if count is None:
        return result
    ends: dict[Side, Fraction] = {"lower": log_below(count), "upper": log_above(count)}
    lower, upper = (
        Argument(side, outward_float(bits, side), "count", "an exact count", cited=False)
        for side, bits in ends.items()
    )
    assert result.lower <= upper.bits, "the count is below the interval"
    assert lower.bits <= result.upper, "the count is above the interval"
    return replace(
        result,
        basis="computed",
        count=count,
        lower_argument=lower,
        upper_argument=upper,
        arguments=tuple(sorted((lower, upper, *result.arguments), key=lambda own: own.side)),
        lemmas=(),
    )


def _weigh(
    question: BoundsQuestion, claim: dict[str, Any], deadline: Deadline
) -> tuple[list[tuple[End, Proposal]], str | None]:
    """Return what each argument proves, with at least one for each end, and why any is missing."""
    try:
        capacity = capacity_of(claim)
    except Unreadable as error:
        raise Uncertified(f"the architecture is {error}") from None
    tried: list[tuple[End, Proposal]] = []

    def weigh(proposal: Proposal) -> None:
        end = capacity.end(proposal.step)
        if end.bits > 10**_MOST_DIGITS:
            raise InputError(f"the upper end is past the limit of 10^{_MOST_DIGITS} bits")
        tried.append((end, proposal))

    reason = None
    try:
        with paced(deadline.with_grace().check):
            for proposal in question.proposals(deadline.with_grace()):
                weigh(proposal)
                if len(tried) >= 2:
                    deadline.check()
    except Unfinished:
        reason = deadline.reason()
    sides = {end.side for end, _ in tried}
    if "lower" not in sides:
        weigh(OUTPUTS if question.plain_widths else CONSTANTS)
    if "upper" not in sides:
        weigh(ROUGH)
    return tried, reason


def _strength(end: End) -> tuple[str, Fraction, bool]:
    """Sort by side, then by strength, and of two equals put first the one that cites nothing."""
    bits = outward(end.bits, end.side)
    return end.side, -bits if end.side == "lower" else bits, PUBLISHED in end.lemmas


def _argument(end: End, proposal: Proposal) -> Argument:
    bits, rule = outward_float(end.bits, end.side), proposal.step["rule"]
    return Argument(end.side, bits, rule, proposal.description, PUBLISHED in end.lemmas)
