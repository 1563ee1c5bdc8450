"""The least width of one hidden layer, and the fewest gates of any acyclic circuit."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Unfinished
from threshcap.models.base.errors import InputError, OutOfReach, Uncertified, plural
from threshcap.models.circuit import Circuit
from threshcap.models.evidence import Refutation, Step, Witness, steps_for
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import PLAIN, UnitKind
from threshcap.proofs.answers.answer import COMPUTED, Answer, Support, weakest
from threshcap.proofs.answers.certify import certify
from threshcap.proofs.answers.claims import gates_claim, width_claim
from threshcap.proofs.answers.decide import Finding, check, settle
from threshcap.proofs.answers.job import Job

if TYPE_CHECKING:
    from threshcap.solver.minimize.bracket import Bracket

__all__ = ["ConflictingRows", "LeastSize", "fewest_gates", "least_width", "least_width_of_circuit"]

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


class ConflictingRows(NamedTuple):
    """A row labelled 1 and a row labelled 0, from 1, that no circuit gives those labels."""

    output: int
    one: int
    zero: int


class Synthesis(NamedTuple):
    size: LeastSize
    conflict: ConflictingRows | None = None


def fewest_gates(
    data: LabelledPoints,
    kind: UnitKind,
    depth: int | None,
    job: Job,
    cert: Path | None,
    start: Network | None = None,
) -> Answer[Synthesis]:
    """Bounds are checked as they are found, since a time limit or Ctrl-C leaves little time to.

    A `start` gives the labels with gates of this kind.
    """
    from threshcap.solver.minimize.gates import GateBracket, conflicting_rows

    neurons = Architecture.layered([data.points.dimension, data.outputs], kind)
    supports: list[Support] = []

    def check_claim(
        lower: int | None, upper: int | None, steps: Iterable[Step], path: Path | None
    ) -> Support:
        claim = gates_claim(neurons, data, depth, lower, upper)
        return certify(claim, steps, path, job.deadline.with_grace(), job.cores)

    def check_bounds(
        circuit: Network | None, refutations: Sequence[Refutation], path: Path | None = None
    ) -> None:
        lower, upper = data.outputs + len(refutations), len(circuit.units) if circuit else None
        supports.append(check_claim(lower, upper, _gate_steps(circuit, refutations), path))

    def so_far() -> str:
        return f"the smallest circuit has {LeastSize.within(bracket)} gates"

    bracket = GateBracket(data, kind, depth, job.deadline, check_bounds)
    asked = {"kind": "gates", **neurons.fields(), "depth": depth}
    try:
        if start:
            bracket.begin_from(start)
        if rows := conflicting_rows(data, kind, job.deadline):
            conflict = ConflictingRows(*rows)
            step = {"rule": "conflict", "output": conflict.output, "rows": list(conflict[1:])}
            return check_claim(None, None, [step], cert).of("no", Synthesis(LeastSize(), conflict))
        with job.searchers(asked, data, so_far) as workers:
            exists = bracket.close(workers)
        if not exists:
            support = check_claim(None, None, _gate_steps(None, bracket.refutations), cert)
            usable = f"Outputs can use at most {plural(bracket.lower - 1, 'gate')} at that depth"
            return support.of("no", Synthesis(LeastSize()), f"{usable}, and those are refuted")
        if cert:
            check_bounds(bracket.network, bracket.refutations, cert)
    except (Unfinished, OutOfReach, Uncertified) as reason:
        with suppress(Unfinished, Uncertified):
            bracket.check_best()
        return Answer.unknown(Synthesis(LeastSize.within(bracket)), reason)
    return weakest(supports).of("yes", Synthesis(LeastSize.within(bracket)))


def _gate_steps(circuit: Network | None, refutations: Sequence[Refutation]) -> Iterator[Step]:
    if circuit:
        yield {"rule": "circuit", "architecture": circuit.architecture.to_json()}
        yield from steps_for(circuit)
    for refutation in refutations:
        yield from steps_for(refutation)
