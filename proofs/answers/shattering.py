"""The VC dimension and the growth function."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Unfinished
from threshcap.models.base.errors import OutOfReach, Uncertified, out_of_reach
from threshcap.models.points import PointSet
from threshcap.proofs.answers.answer import CITED, COMPUTED, Answer, Support, weakest
from threshcap.proofs.answers.certify import certify
from threshcap.proofs.answers.claims import shattering_claim
from threshcap.proofs.answers.decide import decide, settle
from threshcap.proofs.answers.job import Job
from threshcap.solver.counting.base.domain import Domain
from threshcap.solver.counting.base.limits import QUICK
from threshcap.solver.counting.networks.methods import FunctionCounter
from threshcap.solver.shattering import search
from threshcap.solver.shattering.constructions import Lower, Space
from threshcap.solver.shattering.upper_bounds import Upper

__all__ = ["VcDimension", "vc_dimension"]

# Up to these sizes a shattered set is checked even if no certificate was asked for.
_CHECKED_BY_CONSTRUCTION = 100
_CHECKED_BY_LABELLING = 8


@dataclass(frozen=True)
class VcDimension:
    """The two ends, what the lower one rests on, and any growth function."""

    lower: Lower
    upper: Upper
    lower_support: Support
    growth: tuple[int, ...] | None


def vc_dimension(
    architecture: Architecture,
    points: PointSet | None,
    is_real: bool,
    wants_growth: bool,
    job: Job,
    cert: Path | None,
) -> Answer[VcDimension]:
    """Without `points`, they are taken from the cube, or from all of real space."""
    space: Space = Domain.distinct(points).points if points else "real" if is_real else "cube"
    interval = search.VcInterval(architecture, space)

    def so_far() -> str:
        return f"the VC dimension is from {interval.lower.size:,} to {interval.upper.size:,}"

    growth = checked = reason = None
    try:
        with job.workers({}, "searching", so_far) as workers:
            counter = FunctionCounter(
                architecture, workers, partial(decide, deadline=job.deadline), QUICK
            )
            if wants_growth:
                with out_of_reach("--growth"):
                    growth = tuple(search.growth(counter, space))
            interval.narrow(replace(counter, workers=workers.quiet))
            with out_of_reach("--cert", "; without it the interval still holds"):
                checked = _check_lower(interval.lower, counter, cert)
    except Unfinished as timeout:
        if wants_growth or cert or not interval.is_exact:
            reason = timeout
    support = checked or (CITED if interval.lower.is_cited else COMPUTED)
    found = VcDimension(interval.lower, interval.upper, support, growth)
    if reason:
        return Answer.unknown(found, reason)
    # The checker never sees the upper end, which needs no argument only if no point is left.
    is_all_shattered = interval.is_exact and interval.upper.is_every_point
    return (support if is_all_shattered else weakest([support, COMPUTED])).of("yes", found)


def _check_lower(lower: Lower, counter: FunctionCounter, cert: Path | None) -> Support | None:
    """Have the shattered set checked, if a certificate is asked for or that is quick."""
    if not cert and lower.size > (
        _CHECKED_BY_CONSTRUCTION if lower.step else _CHECKED_BY_LABELLING
    ):
        return None
    deadline = counter.workers.deadline
    try:
        points, steps = search.evidence(lower, counter, partial(settle, deadline=deadline))
        return certify(shattering_claim(counter.architecture, points), steps, cert, deadline)
    except (OutOfReach, Uncertified):
        if cert:
            raise
        return None
