"""Realizability of a function that is too large to list.

A no is certified on a few rows. A yes is computed, by an exact test of equivalence.
"""

from dataclasses import replace
from pathlib import Path

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError
from threshcap.models.circuit import Circuit
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import Unit, UnitSpec
from threshcap.proofs.answers.answer import COMPUTED, Answer, Verdict
from threshcap.proofs.answers.decide import Finding, check
from threshcap.proofs.answers.job import Job
from threshcap.proofs.answers.realizability import Minimum, Realization, supported
from threshcap.solver.implicit.neuron import NeuronSearch, OutputNeurons
from threshcap.solver.runtime.time_slices import finish

__all__ = ["realize_circuit"]


def realize_circuit(
    architecture: Architecture,
    circuit: Circuit,
    job: Job,
    cert: Path | None,
    engine: str,
    wants_least_weights: bool,
) -> Answer[Realization]:
    job.refuse_shards("a function too large to list")
    is_layer = architecture.is_separate_neurons and architecture.widths is not None
    if wants_least_weights and not is_layer:
        raise InputError("on a function too large to list, --minimize needs a neuron per output")
    try:
        with job.watching(lambda: "no network or refutation yet"):
            if is_layer:
                finding, rows = _fit_neurons(architecture, circuit, job.deadline)
            else:
                finding, rows = _fit_network(architecture, circuit, engine, job.deadline)
        if finding.verdict == "unknown":
            return Answer.unknown(Realization(finding), finding.reason)
        support = COMPUTED
        if rows is not None:
            support = check(_refuted_part(finding), rows, job.deadline.with_grace(), cert)
    except Unfinished as reason:
        return Answer.unknown(Realization(Finding.undecided(architecture, reason)), reason)
    if not wants_least_weights or not finding.units_by_node:
        return supported(support, finding)
    with job.watching(lambda: "lowering the weights"):
        finding = _with_least_weights(finding, circuit, job.deadline)
    return supported(support, finding, Minimum(None if finding.reason else "computed"))


def _fit_neurons(
    architecture: Architecture, circuit: Circuit, deadline: Deadline
) -> tuple[Finding, LabelledPoints | None]:
    """What was found, and for a no the rows that its evidence cites."""
    architecture.kind.check_lift(1, circuit.inputs)
    found = OutputNeurons(circuit, architecture.kind, deadline)
    found.decide()
    finding = Finding.by_output(architecture, {**found.units, **found.refuted}, found.reason)
    return finding, found.rows() if found.refuted else None


def _fit_network(
    architecture: Architecture, circuit: Circuit, engine: str, deadline: Deadline
) -> tuple[Finding, LabelledPoints | None]:
    from threshcap.solver.implicit.networks import NetworkSearch

    search = NetworkSearch(circuit, engine, deadline)
    outcome = search.fitted_as_written(architecture) or finish(
        search.search(architecture), deadline
    )
    if outcome is None or isinstance(outcome, Network):
        return Finding.of(architecture, outcome), None
    return Finding.of(architecture, outcome.refutation), outcome.rows


def _refuted_part(finding: Finding) -> Finding:
    """A few rows cannot show a yes, so the claim leaves the outputs that fit open."""
    if finding.outputs is None:
        return finding
    outputs: list[Verdict] = ["no" if each == "no" else "unknown" for each in finding.outputs]
    return replace(finding, outputs=tuple(outputs), neurons=None)


def _with_least_weights(finding: Finding, circuit: Circuit, deadline: Deadline) -> Finding:
    from threshcap.solver.minimize.weights import least_neurons

    neurons, reason, kind = list(finding.neurons or ()), finding.reason, finding.architecture.kind

    def minimise(
        rows: LabelledPoints, spec: UnitSpec, start: Unit, turn: Deadline
    ) -> tuple[Unit, str | None]:
        neuron = Architecture.layered([len(spec.sources), 1], kind)
        (best,), _, doubt = least_neurons(neuron, rows, [start], turn)
        return best or start, doubt

    try:
        for output, unit in enumerate(neurons):
            if unit:
                search = NeuronSearch(circuit.with_output(output), kind, deadline)
                for found in search.lighter_units(unit, minimise):
                    neurons[output], doubt = found
                reason = reason or doubt
    except Unfinished as timeout:
        reason = str(timeout)
    return replace(finding.with_neurons(neurons), reason=reason)
