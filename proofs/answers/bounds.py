"""Proved bounds on a capacity, at any size."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError, Uncertified
from threshcap.models.base.numbers import Side, outward, outward_float
from threshcap.models.points import PointSet
from threshcap.proofs.answers.answer import Answer, Support, weakest
from threshcap.proofs.answers.certify import certify
from threshcap.proofs.answers.claims import bounds_claim
from threshcap.proofs.answers.counts import quick_count
from threshcap.proofs.checker import Unreadable
from threshcap.proofs.checker.bounds.capacity import MAX_LAYERS, MAX_WIDTH, End
from threshcap.proofs.checker.bounds.cube import PUBLISHED
from threshcap.proofs.checker.bounds.judge import capacity_of
from threshcap.proofs.checker.bounds.layers import layers_above
from threshcap.proofs.checker.bounds.logarithms import (
    Ceiling,
    binomial_sum,
    exact_binomial_sum,
    log_above,
    log_below,
)
from threshcap.proofs.checker.bounds.points import MAX_RANK
from threshcap.proofs.checker.heartbeat import paced
from threshcap.solver.bounds.proposals import OUTPUTS, ROUGH, Proposal, on_cube, on_points
from threshcap.solver.bounds.wirings import CONSTANTS, on_wiring

__all__ = ["Argument", "Enclosure", "RealRegions", "check_size", "compare", "enclose"]

# Ends are reported as floats, and plans are scored in them.
_MOST_DIGITS = 290
_CLOSED = 1e-5  # An interval this narrow is as good as a count.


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


@dataclass(frozen=True)
class Enclosure:
    """The best argument for each end, all `arguments` that were tried, and any exact `count`."""

    architecture: Architecture
    support: Support
    lower: Argument
    upper: Argument
    arguments: tuple[Argument, ...]
    count: int | None = None

    def exceeds(self, other: "Enclosure") -> bool:
        """Whether it provably has more capacity. Counts can differ by less than their ends show."""
        if self.count and other.count:
            return self.count > other.count
        return self.lower.bits > other.upper.bits


class RealRegions(NamedTuple):
    """What Propositions 12.2 and 12.3 give for plain layers on real inputs."""

    regions: int | None = None
    region_bits: float | None = None
    labelling_bits: float | None = None


def check_size(architecture: Architecture) -> None:
    """Refuse an architecture that the checker cannot bound."""
    widths = architecture.without_skips().widths or ()
    if len(widths) > MAX_LAYERS:
        raise InputError(f"the architecture is past the limit of {MAX_LAYERS:,} layers")
    if max(widths, default=0) > MAX_WIDTH:
        raise InputError("a layer is past the limit of 10^18 units")


def enclose(
    architecture: Architecture, points: PointSet | None, deadline: Deadline, cert: Path | None
) -> Answer[Enclosure]:
    """Bound the capacity on the points, or on the cube. Even at the deadline, that is a yes."""
    answer = _by_arguments(architecture, points, deadline, cert)
    return answer if cert else _by_counting(answer, points, deadline)


def compare(
    architectures: list[Architecture], deadline: Deadline
) -> Answer[list[tuple[Answer[Enclosure], RealRegions]]]:
    """Bound each on its own cube. All get their arguments before any is counted."""
    enclosed = [_by_arguments(each, None, deadline, None) for each in architectures]
    answers = [_by_counting(answer, None, deadline) for answer in enclosed]
    regions = [_real_regions(each, deadline.with_grace()) for each in architectures]
    support = weakest(answer.evidence.support for answer in answers)
    return support.of("yes", list(zip(answers, regions, strict=True)), deadline.reason())


def _by_arguments(
    architecture: Architecture, points: PointSet | None, deadline: Deadline, cert: Path | None
) -> Answer[Enclosure]:
    """Have the checker evaluate each argument, and certify the best for each end."""
    claim = bounds_claim(architecture, points)
    tried, reason = _weigh(architecture, points, claim, deadline)
    tried.sort(key=lambda pair: _strength(pair[0]))
    # Several plans may serve one argument. Only its best is reported.
    strongest: dict[tuple[str, str], tuple[End, Proposal]] = {}
    for end, proposal in tried:
        strongest.setdefault((end.side, proposal.description), (end, proposal))
    best = [next(group) for _, group in groupby(tried, lambda pair: pair[0].side)]
    ends = {end.side: str(outward(end.bits, end.side)) for end, _ in best}
    support = certify(claim | ends, [proposal.step for _, proposal in best], cert, Deadline())
    if PUBLISHED in support.lemmas:
        support = Support("cited", support.lemmas)
    lower, upper = (_argument(*pair) for pair in best)
    arguments = tuple(_argument(*pair) for pair in strongest.values())
    return support.of("yes", Enclosure(architecture, support, lower, upper, arguments), reason)


def _by_counting(
    answer: Answer[Enclosure], points: PointSet | None, deadline: Deadline
) -> Answer[Enclosure]:
    """Return the answer with an exact count as both its ends, if that is quick to make."""
    known = answer.evidence
    if known.upper.bits - known.lower.bits < _CLOSED:
        return answer
    try:
        counted = quick_count(known.architecture, points, deadline)
    except Unfinished as timeout:
        return replace(answer, reason=str(timeout))
    if counted is None:
        return answer
    count, support = counted
    ends: dict[Side, Fraction] = {"lower": log_below(count), "upper": log_above(count)}
    lower, upper = (
        Argument(side, outward_float(bits, side), "count", "an exact count", cited=False)
        for side, bits in ends.items()
    )
    assert known.lower.bits <= upper.bits, "the count is below the interval"
    assert lower.bits <= known.upper.bits, "the count is above the interval"
    arguments = tuple(sorted((lower, upper, *known.arguments), key=lambda each: each.side))
    exact = Enclosure(known.architecture, support, lower, upper, arguments, count)
    return support.of("yes", exact, answer.reason)


def _weigh(
    architecture: Architecture, points: PointSet | None, claim: dict[str, Any], deadline: Deadline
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

    reason, grace = None, deadline.with_grace()  # The grace is for one argument for each end.
    try:
        with paced(grace.check):
            for proposal in _proposals(architecture, points, grace):
                weigh(proposal)
                if len(tried) >= 2:
                    deadline.check()
    except Unfinished as timeout:
        reason = str(timeout)
    sides = {end.side for end, _ in tried}
    if "lower" not in sides:
        weigh(OUTPUTS if architecture.unrestricted_widths else CONSTANTS)
    if "upper" not in sides:
        weigh(ROUGH)
    return tried, reason


def _proposals(
    architecture: Architecture, points: PointSet | None, deadline: Deadline
) -> Iterator[Proposal]:
    widths, degree = architecture.unrestricted_widths, architecture.kind.degree
    if widths is None:
        return on_wiring(architecture, points, MAX_RANK, deadline)
    if points is None:
        return on_cube(widths, degree, deadline)
    return on_points(widths, degree, points, MAX_RANK, deadline)


def _strength(end: End) -> tuple[str, Fraction, bool]:
    """Sort by side, then by strength, and of two equals put first the one that cites nothing."""
    bits = outward(end.bits, end.side)
    return end.side, -bits if end.side == "lower" else bits, PUBLISHED in end.lemmas


def _argument(end: End, proposal: Proposal) -> Argument:
    bits, rule = outward_float(end.bits, end.side), proposal.step["rule"]
    return Argument(end.side, bits, rule, proposal.description, PUBLISHED in end.lemmas)


def _real_regions(architecture: Architecture, deadline: Deadline) -> RealRegions:
    if architecture.plain_widths is None or deadline.reason():
        return RealRegions()
    inputs, *later = architecture.plain_widths
    regions, labelling_bits = binomial_sum(Ceiling.of(later[0]), inputs), None
    if len(later) > 1:
        with suppress(Unfinished), paced(deadline.check):
            labellings = layers_above(tuple(later), regions, later[0], True, may_cite=False)
            labelling_bits = outward_float(labellings, "upper")
    exact = exact_binomial_sum(later[0], inputs)
    return RealRegions(exact, outward_float(regions.bits, "upper"), labelling_bits)
