"""The least width of one hidden layer."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Unfinished
from threshcap.models.base.errors import InputError, Uncertified
from threshcap.models.circuit import Circuit
from threshcap.models.evidence import Refutation, Step, Witness, steps_for
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import PLAIN
from threshcap.proofs.answers.answer import COMPUTED, Answer, Support, weakest
from threshcap.proofs.answers.certify import certify
from threshcap.proofs.answers.claims import width_claim
from threshcap.proofs.answers.decide import Finding, check, settle
from threshcap.proofs.answers.job import Job

if TYPE_CHECKING:
    from threshcap.solver.minimize.bracket import Bracket

__all__ = ["LeastSize", "least_width", "least_width_of_circuit"]

Outcome = Network | Witness | Refutation

_ROWS_QUICK_TO_RECHECK = 32


@dataclass(frozen=True)
class LeastSize:
    """Proved bounds on a least size, and a `network` of the size `upper`.

    If no size works, the bounds are None, and `witnesses` may say why. Once a width is settled,
    `outcomes` holds the evidence for it, by width.
    """

    lower: int | None = None
    upper: int | None = None
    network: Network | None = None
    witnesses: tuple[Witness, ...] = ()
    outcomes: Mapping[int, Outcome] = field(default_factory=dict)

    @classmethod
    def within(cls, bracket: "Bracket") -> Self:
        return cls(bracket.lower, bracket.upper, bracket.network)

    def steps(self) -> Iterator[Step]:
        """The lines of a settled width's certificate."""
        for hidden, outcome in self.outcomes.items():
            yield {"rule": "width", "width": hidden}
            yield from steps_for(outcome)

    def __str__(self) -> str:
        return f"from {self.lower} to {self.upper:,}" if self.upper else f"at least {self.lower}"


def least_width(
    narrowest: Architecture,
    data: LabelledPoints,
    job: Job,
    cert: Path | None,
    start: Network | None = None,
) -> Answer[LeastSize]:
    """`narrowest` is the architecture of width 1. Each bound is checked as it is found."""
    from threshcap.solver.minimize.width import WidthBracket
    from threshcap.solver.separability.fit_neuron import contradiction

    if narrowest.has_relu:
        job.refuse_shards("--hidden relu")
    supports: list[Support] = []

    def check_bound(architecture: Architecture, rows: LabelledPoints, outcome: Outcome) -> None:
        supports.append(
            check(Finding.of(architecture, outcome), rows, job.deadline, None, job.cores)
        )

    def check_claim(size: LeastSize) -> Support:
        claim = partial(width_claim, narrowest, data, size.upper)
        return certify(claim, size.steps(), cert, job.deadline, job.cores)

    def check_no_width() -> Support:
        claim, widest = width_claim(narrowest, data, None), bracket.lower - 1
        if bracket.obstacle:
            settling = partial(settle, deadline=job.deadline)
            steps = bracket.obstacle.steps(narrowest.kind, data, settling, job.deadline)
        else:  # The outputs' fan-in lets them read no more units than were refuted.
            claim["architecture"] = layers.with_hidden_width(widest).to_json()
            steps = LeastSize(outcomes={widest: bracket.refutations[widest]}).steps()
        try:
            return certify(claim, steps, cert, job.deadline, job.cores)
        except Uncertified as reason:
            return Support("computed", reason=str(reason))

    layers = narrowest.without_skips()
    bracket = WidthBracket(narrowest, data, job.deadline, check_bound, start)
    asked = {"command": "width", "skip": narrowest.has_skips, **layers.fields()}
    try:
        if witness := contradiction(data, *range(data.outputs)):
            size = LeastSize(witnesses=(witness,), outcomes={1: witness})
            return check_claim(size).of("no", size)
        with job.searchers(asked, data, partial(_so_far, bracket)) as workers:
            if not bracket.close(workers):
                return check_no_width().of("no", LeastSize())
        support, is_quick = weakest(supports), len(data.points) <= _ROWS_QUICK_TO_RECHECK
        least, proofs, network = bracket.lower, bracket.refutations, bracket.network
        assert network is not None, "a closed bracket has a network"
        below = {k: proofs[k] for k in proofs if k == least - 1 or not bracket.can_pad}
        size = replace(LeastSize.within(bracket), outcomes={least: network, **below})
        if support.basis == "certified" and (cert or is_quick):
            support = check_claim(size)
    except Unfinished as reason:
        return Answer.unknown(LeastSize.within(bracket), reason)
    return support.of("yes", size)


def least_width_of_circuit(
    narrowest: Architecture, circuit: Circuit, job: Job
) -> Answer[LeastSize]:
    """The same for a function that is too large to list. Only its refutations are checked."""
    from threshcap.solver.minimize.circuit_width import CircuitWidthBracket

    job.refuse_shards("a function too large to list")
    if narrowest.kind != PLAIN or narrowest.has_relu or narrowest.has_skips:
        raise InputError(
            "on a function too large to list, width needs plain threshold units and no --skip"
        )

    def check_bound(architecture: Architecture, rows: LabelledPoints, outcome: Outcome) -> None:
        check(Finding.of(architecture, outcome), rows, job.deadline)

    bracket = CircuitWidthBracket(narrowest, circuit, job.deadline, check_bound)
    try:
        with job.watching(partial(_so_far, bracket)):
            bracket.close()
    except Unfinished as reason:
        return Answer.unknown(LeastSize.within(bracket), reason)
    return COMPUTED.of("yes", LeastSize.within(bracket))


def _so_far(bracket: "Bracket") -> str:
    return f"the least width is {LeastSize.within(bracket)}"
