"""The fewest threshold gates of any acyclic circuit."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Unfinished
from threshcap.models.base.errors import OutOfReach, Uncertified, plural
from threshcap.models.evidence import Refutation, Step, steps_for
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import UnitKind
from threshcap.proofs.answers.answer import Answer, Support, weakest
from threshcap.proofs.answers.certify import certify
from threshcap.proofs.answers.claims import gates_claim
from threshcap.proofs.answers.job import Job
from threshcap.proofs.answers.width import LeastSize

__all__ = ["ConflictingRows", "Synthesis", "fewest_gates"]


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
        supports.append(check_claim(lower, upper, _steps(circuit, refutations), path))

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
            support = check_claim(None, None, _steps(None, bracket.refutations), cert)
            usable = f"Outputs can use at most {plural(bracket.lower - 1, 'gate')} at that depth"
            return support.of("no", Synthesis(LeastSize()), f"{usable}, and those are refuted")
        if cert:
            check_bounds(bracket.network, bracket.refutations, cert)
    except (Unfinished, OutOfReach, Uncertified) as reason:
        with suppress(Unfinished, Uncertified):
            bracket.check_best()
        return Answer.unknown(Synthesis(LeastSize.within(bracket)), reason)
    return weakest(supports).of("yes", Synthesis(LeastSize.within(bracket)))


def _steps(circuit: Network | None, refutations: Sequence[Refutation]) -> Iterator[Step]:
    if circuit:
        yield {"rule": "circuit", "architecture": circuit.architecture.to_json()}
        yield from steps_for(circuit)
    for refutation in refutations:
        yield from steps_for(refutation)
