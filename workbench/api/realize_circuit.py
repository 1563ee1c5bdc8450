"""`realize` for a function that is too large to list."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

from threshcap.api.realize_result import RealizeResult
from threshcap.api.shared.results import Verdict
from threshcap.api.shared.settings import Settings
from threshcap.api.shared.unlisted import warn_no_certificate
from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError
from threshcap.models.circuit import Circuit
from threshcap.models.evidence import Refutation, Step, Witness, steps_for
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import Unit, UnitKind, UnitSpec
from threshcap.proofs.checked_search import Decider
from threshcap.solver.implicit.neuron import NeuronSearch
from threshcap.solver.implicit.outputs import OutputNeurons
from threshcap.solver.runtime.time_slices import finish
from threshcap.text.input_summary import InputSummary

__all__ = ["realize_circuit"]


def realize_circuit(
    circuit: Circuit, architecture: Architecture, engine: str, minimizes: bool, settings: Settings
) -> RealizeResult:
    """Decide an architecture, and have a no checked. `minimizes` asks for the least weights."""
    is_layer = architecture.is_separate_neurons and architecture.widths is not None
    if minimizes and not is_layer:
        raise InputError("on a function too large to list, --minimize needs a neuron per output")
    undecided: tuple[Verdict, ...] = ("unknown",)
    result = RealizeResult(
        verdict="unknown",
        basis=None,
        input=InputSummary.of_circuit(circuit),
        outputs=undecided * len(circuit.outputs) if is_layer else None,
        _architecture=architecture,
    )
    try:
        if is_layer:
            result = _ask_neurons(result, circuit, settings)
        else:
            result = _ask_network(result, circuit, engine, settings)
    except Unfinished as reason:
        return replace(result, reason=str(reason))
    if minimizes and result.verdict != "unknown" and any(result.neurons or ()):
        result = _with_least_weights(result, circuit, settings.deadline)
    if result.verdict == "yes":
        warn_no_certificate(settings.files)
    return result


def _ask_neurons(unknown: RealizeResult, circuit: Circuit, settings: Settings) -> RealizeResult:
    architecture, outputs = unknown._architecture, range(len(circuit.outputs))
    architecture.kind.check_lift(1, circuit.inputs)
    found = OutputNeurons(circuit, architecture.kind, settings.deadline)
    found.decide()
    refuted = dict(sorted(found.refuted.items()))
    verdicts: dict[int, Verdict] = {
        **dict.fromkeys(found.units, "yes"),
        **dict.fromkeys(refuted, "no"),
    }
    result = replace(
        unknown,
        reason=found.reason,
        outputs=tuple(verdicts.get(output, "unknown") for output in outputs),
        neurons=tuple(map(found.units.get, outputs)),
        witnesses=tuple(proof for proof in refuted.values() if isinstance(proof, Witness)),
    )
    if refuted:
        # A few rows cannot show a yes, so the claim leaves the other outputs open.
        claimed = ["no" if output in refuted else "unknown" for output in outputs]
        return _certified_no(result, found.rows(), refuted.values(), claimed, settings)
    if found.reason:
        return result
    network = Network(architecture, tuple(found.units[output] for output in outputs))
    return replace(result, verdict="yes", basis="computed", network=network)


def _ask_network(
    unknown: RealizeResult, circuit: Circuit, engine: str, settings: Settings
) -> RealizeResult:
    from threshcap.solver.implicit.networks import NetworkSearch

    architecture, deadline = unknown._architecture, settings.deadline
    search = NetworkSearch(circuit, engine, deadline)
    outcome = search.fitted_as_written(architecture) or finish(
        search.search(architecture), deadline
    )
    if outcome is None:
        reason = "MILP found no network within its bounds on weights, which proves nothing"
        return replace(unknown, reason=f"{reason}; try --engine auto")
    if isinstance(outcome, Network):
        return replace(unknown, verdict="yes", basis="computed", network=outcome)
    return _certified_no(unknown, outcome.rows, [outcome.refutation], None, settings)


def _certified_no(
    result: RealizeResult,
    rows: LabelledPoints,
    evidence: Iterable[Witness | Refutation],
    outputs: list[str] | None,
    settings: Settings,
) -> RealizeResult:
    def steps() -> Iterable[Step]:
        return chain.from_iterable(map(steps_for, evidence))

    decider = Decider(settings.deadline.with_grace())
    lemmas = decider.certify(result._architecture, rows, "no", steps, outputs, settings.files.cert)
    if decider.uncertified:
        return replace(result, verdict="no", basis="computed", reason=decider.uncertified)
    return replace(result, verdict="no", basis="certified", lemmas=lemmas)


def _with_least_weights(
    result: RealizeResult, circuit: Circuit, deadline: Deadline
) -> RealizeResult:
    neurons, reason = list(result.neurons or ()), result.reason
    try:
        for output, unit in enumerate(neurons):
            if unit:
                function, kind = circuit.with_output(output), result._architecture.kind
                neurons[output], doubt = _least_neuron(function, kind, unit, deadline)
                reason = reason or doubt
    except Unfinished as timeout:
        reason = str(timeout)
    network = result.network and replace(result.network, units=tuple(filter(None, neurons)))
    result = replace(result, network=network, neurons=tuple(neurons), reason=reason)
    return replace(result, optimal=not reason, optimum_basis=None if reason else "computed")


def _least_neuron(
    function: Circuit, kind: UnitKind, unit: Unit, deadline: Deadline
) -> tuple[Unit, str | None]:
    """The best unit found, and why if it is not proved least.

    A unit that is least on some rows, and right on all, is least on all.
    """
    from threshcap.solver.minimize.weights import least_neurons

    reason = None

    def least(rows: LabelledPoints, spec: UnitSpec, start: Unit) -> Unit:
        nonlocal reason
        neuron = Architecture.layered([len(spec.sources), 1], kind)
        (best,), _, reason = least_neurons(neuron, rows, [start], deadline)
        return best or start

    best = NeuronSearch(function, kind, deadline).improved(unit, least)
    return best, reason
