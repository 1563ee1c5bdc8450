"""Can this architecture give these points their labels? And with which least weights or errors?"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError, Uncertified, plural
from threshcap.models.evidence import Step, steps_for, unit_step
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.proofs.answers.answer import Answer, Basis, Support, Verdict
from threshcap.proofs.answers.certify import certify
from threshcap.proofs.answers.claims import optimum_claim, separation_claim
from threshcap.proofs.answers.decide import Finding, check, decide, search
from threshcap.proofs.answers.job import Job

if TYPE_CHECKING:
    from threshcap.solver.minimize.errors import ErrorBracket
    from threshcap.solver.separability.weak import WeakSeparation

__all__ = ["Minimum", "Realization", "realize", "separate_weakly", "supported"]


@dataclass(frozen=True)
class Minimum:
    """How far a minimization got. `basis` is None unless the best found is proved least.

    For errors, `network` is wrong on the rows `given_up`, and every network on at least `lower`.
    """

    basis: Basis | None
    network: Network | None = None
    given_up: tuple[int, ...] | None = None
    lower: int | None = None


@dataclass(frozen=True)
class Realization:
    finding: Finding
    minimum: Minimum | None = None


def realize(
    architecture: Architecture,
    data: LabelledPoints,
    job: Job,
    cert: Path | None,
    engine: str,
    goal: Literal["weights", "errors"] | None,
    may_shard: bool,
    start: Network | None = None,
) -> Answer[Realization]:
    """Decide the exact question, and then minimize the `goal`, if there is one."""
    _refuse_conflicts(architecture, job, engine, goal)
    asked = {"command": "realize", **architecture.fields()}

    def new_bracket() -> "ErrorBracket":
        from threshcap.solver.minimize.errors import ErrorBracket

        return ErrorBracket(architecture, data, job.deadline, start)

    lowers_errors = goal == "errors" and engine == "auto" and not architecture.is_separate_neurons
    bracket = new_bracket() if lowers_errors else None
    try:
        with job.searchers(asked, data, partial(_so_far, bracket)) as workers:
            if bracket:
                finding = Finding.of(architecture, bracket.decide())
            else:
                usable = workers if may_shard else None
                finding = search(architecture, data, job.deadline, engine, usable, True, start)
        if goal == "weights" and (finding.network or finding.units_by_node):
            answer = _with_least_weights(finding, data, job, cert)
        else:
            answer = _checked(finding, data, job, cert)
    except Unfinished as reason:
        answer = Answer.unknown(Realization(Finding.undecided(architecture, reason)), reason)
    if architecture.has_side_conditions and len(architecture.widths or ()) == 2:
        finding = answer.evidence.finding
        finding = replace(finding, outputs=_verdicts_by_output(finding, data, job.deadline))
        answer = replace(answer, evidence=replace(answer.evidence, finding=finding))
    if goal != "errors":
        return answer
    if network := answer.evidence.finding.network:
        minimum = Minimum(answer.basis, network, given_up=(), lower=0)
        return replace(answer, evidence=replace(answer.evidence, minimum=minimum))
    return _with_fewest_errors(answer, bracket or new_bracket(), data, job, cert)


def _so_far(bracket: "ErrorBracket | None") -> str:
    if bracket is None:
        return "no network or refutation yet"
    return f"{bracket.lower} to {plural(bracket.upper or 0, 'error')}"


def separate_weakly(
    data: LabelledPoints, job: Job, cert: Path | None
) -> "Answer[WeakSeparation | None]":
    """Is there a hyperplane with no row on its wrong side, and some row off it?"""
    from threshcap.solver.separability.weak import find_weak_separation

    try:
        with job.watching(lambda: "no hyperplane or witness yet"):
            found = find_weak_separation(data, job.deadline)
        verdict: Literal["yes", "no"] = "yes" if found.plane else "no"
        claim = partial(separation_claim, data, verdict, list(found.multipliers))
        return certify(claim, found.steps(), cert, job.deadline.with_grace()).of(verdict, found)
    except Unfinished as reason:
        return Answer.unknown(None, reason)


def supported(
    support: Support, finding: Finding, minimum: Minimum | None = None
) -> Answer[Realization]:
    """The answer for a finding that is a yes or a no."""
    verdict = finding.verdict
    assert verdict != "unknown", "nothing was found to support"
    return support.of(verdict, Realization(finding, minimum), finding.reason)


def _refuse_conflicts(architecture: Architecture, job: Job, engine: str, goal: str | None) -> None:
    if architecture.has_relu and goal == "weights":
        raise InputError("with --hidden relu, --minimize takes only errors")
    if architecture.has_relu or goal:
        job.refuse_shards("--minimize" if goal else "--hidden relu")
    if engine == "milp":
        job.refuse_shards("--engine milp")


def _checked(
    finding: Finding,
    data: LabelledPoints,
    job: Job,
    cert: Path | None,
    minimum: Minimum | None = None,
) -> Answer[Realization]:
    if finding.verdict == "unknown":
        return Answer.unknown(Realization(finding), finding.reason)
    support = check(finding, data, job.deadline.with_grace(), cert, job.cores)
    return supported(support, finding, minimum)


def _verdicts_by_output(
    finding: Finding, data: LabelledPoints, deadline: Deadline
) -> tuple[Verdict, ...]:
    """The verdict of each neuron of a layer whose limit on fan-in made it one question."""
    if finding.verdict != "no" or data.outputs == 1:
        return (finding.verdict,) * data.outputs
    neuron = Architecture.layered([finding.architecture.inputs, 1], finding.architecture.kind)
    verdicts: list[Verdict] = ["unknown"] * data.outputs
    with suppress(Unfinished):
        for output in range(data.outputs):
            verdicts[output] = "yes" if decide(neuron, data.only_output(output), deadline) else "no"
    return tuple(verdicts)


def _with_least_weights(
    finding: Finding, data: LabelledPoints, job: Job, cert: Path | None
) -> Answer[Realization]:
    """Lower the weights of the network, or of each neuron that fits, and have them checked."""
    # A large table is slow to check, and the search may leave no time for it.
    first = None if data.points.is_cube else _checked(finding, data, job, cert, Minimum(None))
    with job.watching(lambda: "lowering the weights"):
        best, proof = _lowered(finding, data, job.deadline)
    try:
        least = sum(abs(weight) for unit in best.units_by_node.values() for weight in unit.weights)
        if proof and (support := _optimum(best, data, "weights", least, proof, job, cert)):
            return supported(support, best, Minimum(support.basis))
        return _checked(best, data, job, cert, Minimum(None if best.reason else "computed"))
    except Unfinished as reason:
        if first is None:
            raise
        return replace(first, reason=str(reason))


def _lowered(
    finding: Finding, data: LabelledPoints, deadline: Deadline
) -> tuple[Finding, Iterator[Step] | None]:
    """The best weights, with a `reason` if they may not be least, and any proof that they are."""
    from threshcap.solver.minimize.weights import least_network, least_neurons

    if finding.neurons is None:
        assert finding.network is not None
        network, reason = least_network(finding.network, data, deadline)
        return replace(finding, network=network, reason=reason), None
    neurons, trees, reason = least_neurons(finding.architecture, data, finding.neurons, deadline)
    best = replace(finding.with_neurons(neurons), reason=reason or finding.reason)

    def steps() -> Iterator[Step]:
        nodes, units = finding.architecture.output_nodes, best.units_by_node
        for output, tree in trees.items():
            yield unit_step(nodes[output], units[nodes[output]])
            yield from (node.step() for node in tree)
        yield from finding.refuting_steps()

    return best, None if best.reason else steps()


def _with_fewest_errors(
    exact: Answer[Realization],
    bracket: "ErrorBracket",
    data: LabelledPoints,
    job: Job,
    cert: Path | None,
) -> Answer[Realization]:
    """Add the network with the fewest errors to a no, or an unknown, for the exact question."""
    finding = exact.evidence.finding
    architecture, is_refuted = finding.architecture, exact.verdict == "no"
    bracket.lower = int(is_refuted)
    reason, support = exact.reason, None
    try:
        if is_refuted:
            with job.watching(partial(_so_far, bracket)):
                bracket.close()
        if is_refuted and architecture.is_separate_neurons and bracket.network:
            steps = chain(steps_for(bracket.network), bracket.proof())
            # The network with the fewest errors may give up rows of an output that fits alone.
            whole = replace(finding, outputs=None)
            support = _optimum(whole, data, "errors", bracket.lower, steps, job, cert)
    except Unfinished as timeout:
        reason = str(timeout)
    basis = support.basis if support else "computed" if bracket.lower == bracket.upper else None
    minimum = Minimum(basis, bracket.network, tuple(bracket.given_up), bracket.lower)
    return replace(exact, evidence=Realization(finding, minimum), reason=reason)


def _optimum(
    finding: Finding,
    data: LabelledPoints,
    goal: str,
    least: int,
    steps: Iterable[Step],
    job: Job,
    cert: Path | None,
) -> Support | None:
    """Have an optimum checked and its certificate written. None if it is past the checker."""
    claim = partial(
        optimum_claim, finding.architecture, data, finding.verdict, finding.outputs, goal, least
    )
    with suppress(Uncertified):
        return certify(claim, steps, cert, job.deadline.with_grace())
    return None
