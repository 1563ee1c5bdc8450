"""Can this architecture compute these labels?"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, Unpack, get_args

from threshcap.api.realize_optimum import is_accepted, with_fewest_errors, with_least_weights
from threshcap.api.realize_result import RealizeResult
from threshcap.api.shared.arguments import check_choice, read_wiring
from threshcap.api.shared.keywords import public
from threshcap.api.shared.network_kind import NetworkKind
from threshcap.api.shared.options import RealizeOptions
from threshcap.api.shared.output_files import Files
from threshcap.api.shared.pictured import Scene
from threshcap.api.shared.results import Verdict
from threshcap.api.shared.settings import Settings
from threshcap.api.shared.unlisted import names_of, on_inputs_read
from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError, plural
from threshcap.models.circuit import Circuit
from threshcap.models.evidence import Refutation, Step, Witness, steps_for, unit_step
from threshcap.models.formats.read import read_question
from threshcap.models.graphs.matching import Wiring
from threshcap.models.network import Network, named_after
from threshcap.models.points import LabelledPoints
from threshcap.models.units import Unit
from threshcap.proofs.checked_search import Decider
from threshcap.proofs.checker.heartbeat import paced
from threshcap.text.input_summary import InputSummary

if TYPE_CHECKING:
    from threshcap.solver.runtime.workers import Workers

__all__ = ["realize"]

Engine = Literal["auto", "sat", "milp"]
Goal = Literal["weights", "errors"]
Evidence = Callable[[], Iterable[Step]]


@public
def realize(
    data: Any,
    labels: Any = None,
    *,
    arch: Any = None,
    minimize: Goal | None = None,
    engine: Engine = "auto",
    **options: Unpack[RealizeOptions],
) -> RealizeResult:
    """Decide whether some weights make an architecture give the points their labels.

    A unit fires when w.x + b >= 0, and weights are unbounded. The checker accepts the evidence
    for a yes or a no before it is returned. A formula, voting rule or netlist of over 20 inputs
    is never listed: its no is certified on a few rows, and its yes is computed, by an exact test of
    equivalence.

    Args:
        data: A path, "-", a literal such as "0xe8" or "a & ~b", rows that end in their label,
            a flat truth table, a data frame, a sympy formula or a Boolean callable. A float
            counts as its exact binary value; write "0.1" for 1/10.
        labels: A label, or a row of them, for each point in `data`. None is a don't-care.
        arch: Text such as "4-3-1", widths, a networkx DiGraph or a .graphml file.
            Default: a neuron per output.
        minimize: "weights" for the least sum of absolute integer weights, or "errors" for the
            fewest rows to give up. The verdict stays that of the exact question.
        engine: For hidden units, "sat" is complete. "milp" only finds; where it finds nothing
            for a finite set of weights, "sat" decides. "auto" runs both beside gradient descent.
        plot: Where to draw the network, and the points if they lie in a plane: .png, .svg, .pdf.

    Raises:
        InputError: If the question cannot be read or is past a limit.

    >>> realize("0xf8").network.units
    (Unit(weights=(1, 1, 2), bias=-2),)
    >>> realize([[0], [1], [2]], [0, 1, 0]).witnesses[0].positive
    (Term(row=2, multiplier=2, point=(Fraction(1, 1),)),)
    """
    settings = Settings.of(options, (data, labels, arch), "network or encoding")
    check_choice("engine", engine, get_args(Engine))
    check_choice("minimize", minimize or "weights", get_args(Goal))
    question = read_question(data, labels, settings.reading)
    if isinstance(question, Circuit) and _needs_table(question, arch, minimize, settings):
        question = on_inputs_read(question, settings.network.unit, settings.deadline)
    if isinstance(question, Circuit):
        from threshcap.api.realize_circuit import realize_circuit

        settings.job.refuse_shards("a function too large to list")
        names = names_of(question)
        architecture, notes, _ = _matched(arch, settings.network, names)
        circuit = replace(question, notes=question.notes + notes)
        result = realize_circuit(circuit, architecture, engine, bool(minimize), settings)
        return _written(result, names, settings.files)
    return _realize_listed(question, arch, minimize, engine, settings)


def _needs_table(circuit: Circuit, arch: Any, minimize: Goal | None, settings: Settings) -> bool:
    """Whether the options work only on a table, or the architecture has just the inputs read."""
    kind = settings.network
    if minimize == "errors" or settings.files.encoding or kind.hidden == "relu":
        return True
    if arch is None:
        return False
    architecture = read_wiring(arch, kind.unit, steps=kind.steps).architecture
    is_trimmed = circuit.inputs > architecture.inputs == circuit.trimmed()[0].inputs
    return architecture.has_relu or is_trimmed


def _realize_listed(
    question: LabelledPoints, arch: Any, minimize: Goal | None, engine: str, settings: Settings
) -> RealizeResult:
    deadline, files = settings.deadline, settings.files
    architecture, notes, _ = _matched(arch, settings.network, question)
    question = replace(question, notes=question.notes + notes)
    if architecture.has_relu and minimize:
        _check_relu_goal(architecture, minimize)
    if architecture.has_relu or minimize:
        settings.job.refuse_shards("--minimize" if minimize else "--hidden relu")
    if engine == "milp":
        settings.job.refuse_shards("--engine milp")
    if files.encoding:
        from threshcap.api.realize_encodings import check_encodable, write_encoding

        settings.job.refuse_shards(f"--export {files.encoding.suffix}")
        check_encodable(files.encoding, architecture, question)
    undecided: tuple[Verdict, ...] = ("unknown",)
    result = RealizeResult(
        verdict="unknown",
        basis=None,
        input=InputSummary.of_labelled(question),
        outputs=undecided * question.outputs if architecture.is_separate_neurons else None,
        _architecture=architecture,
    )
    evidence: Evidence = list
    try:
        result, evidence = _decide(result, question, engine, minimize == "weights", settings)
    except Unfinished as reason:
        result = settings.job.stopped(result, reason)
    if architecture.has_side_conditions and not architecture.has_hidden_units:
        result = replace(result, outputs=_own_verdicts(result, question, deadline))
    if files.encoding:  # Before the search for the fewest errors can use up the time.
        write_encoding(files.encoding, result, question, evidence, deadline)
    if minimize == "errors":
        result = with_fewest_errors(result, question, settings)
    return _written(result, question, files)


def _check_relu_goal(architecture: Architecture, minimize: Goal) -> None:
    from threshcap.solver.relu.search import MAX_PARAMETERS

    width, outputs = architecture.layer_widths
    if minimize == "weights" or outputs > 1 or width * (architecture.inputs + 1) > MAX_PARAMETERS:
        raise InputError(
            "with --hidden relu, --minimize takes only errors, for one output and at most "
            f"{MAX_PARAMETERS:,} hidden weights and biases"
        )


def _written(result: RealizeResult, question: LabelledPoints, files: Files) -> RealizeResult:
    """Name the network, and write the export and the picture."""
    result = replace(result, network=result.network and named_after(result.network, question))
    files.write_network(result, result.network, question.points)
    scene = Scene(
        result._title(),
        result.network,
        question,
        architecture=result._architecture,
        neurons=result.neurons or (),
        witnesses=result.witnesses,
    )
    return files.draw(result, scene)


def _own_verdicts(
    result: RealizeResult, question: LabelledPoints, deadline: Deadline
) -> tuple[Verdict, ...] | None:
    """The verdict of each neuron of a layer whose limit on fan-in made it one question."""
    architecture = result._architecture
    if architecture.widths is None:
        return None
    if result.verdict != "no" or question.outputs == 1:
        return (result.verdict,) * question.outputs
    neuron = Architecture.layered([architecture.inputs, 1], architecture.kind)
    verdicts: list[Verdict] = ["unknown"] * question.outputs
    with suppress(Unfinished):
        for output in range(question.outputs):
            network = Decider(deadline).decide(neuron, question.only_output(output))
            verdicts[output] = "yes" if network else "no"
    return tuple(verdicts)


def _matched(arch: Any, kind: NetworkKind, question: LabelledPoints) -> Wiring:
    """Read the architecture, and refuse one whose inputs or outputs are not the question's."""
    if arch is None:
        arch = question.points.dimension, question.outputs
    wiring = kind.wiring(arch, question.points, question.output_names)
    if (outputs := len(wiring.architecture.output_nodes)) != question.outputs:
        raise InputError(
            f"the architecture {wiring.architecture} has {plural(outputs, 'output')}, "
            f"but the input has {question.outputs}"
        )
    return wiring


def _decide(
    unknown: RealizeResult,
    question: LabelledPoints,
    engine: str,
    wants_least_weights: bool,
    settings: Settings,
) -> tuple[RealizeResult, Evidence]:
    """Search, and have the answer checked. Also return the evidence for a no, for `export`."""
    architecture, deadline = unknown._architecture, settings.deadline
    with settings.job.searchers(
        {"command": "realize", **architecture.fields()}, question
    ) as workers:
        if architecture.is_separate_neurons:
            result, evidence = _ask_neurons(unknown, question, deadline)
        else:
            usable = None if settings.files.encoding else workers  # LRAT has no shards.
            result, evidence = _ask_network(unknown, question, engine, deadline, usable)
    if result.verdict == "unknown":
        return result, evidence
    if wants_least_weights and (result.network or any(result.neurons or ())):
        return _with_least_weights(result, evidence, question, settings), evidence
    return _checked(result, evidence, question, settings), evidence


def _checked(
    result: RealizeResult, refuted: Evidence, question: LabelledPoints, settings: Settings
) -> RealizeResult:
    """Have the result's units and the evidence for its no checked, and add the basis."""
    architecture = result._architecture

    def steps() -> Iterable[Step]:
        if result.network:
            return steps_for(result.network)
        neurons = zip(architecture.output_nodes, result.neurons or (), strict=False)
        return chain((unit_step(node, unit) for node, unit in neurons if unit), refuted())

    decider = Decider(settings.deadline.with_grace(), settings.job.cores)
    with paced(decider.deadline.check):  # Even writing out the claim is slow on a large table.
        lemmas = decider.certify(
            architecture, question, result.verdict, steps, result.outputs, settings.files.cert
        )
    if decider.uncertified:
        return replace(result, basis="computed", reason=decider.uncertified)
    return replace(result, basis="certified", lemmas=lemmas)


def _with_least_weights(
    result: RealizeResult, refuted: Evidence, question: LabelledPoints, settings: Settings
) -> RealizeResult:
    """Lower the weights, and have the outcome checked."""
    first = None
    if settings.deadline.is_set and not question.points.is_cube:
        # A large table is slow to check, and the search may leave no time for it.
        first = _checked(result, refuted, question, settings)
    best, proof = with_least_weights(result, question, refuted(), settings.deadline)
    try:
        if proof and is_accepted(proof, best, question, settings):
            return replace(best, basis="certified", optimum_basis="certified")
        return _checked(best, refuted, question, settings)
    except Unfinished as reason:
        if first is None:
            raise
        return replace(first, optimal=False, reason=str(reason))


def _ask_neurons(
    unknown: RealizeResult, question: LabelledPoints, deadline: Deadline
) -> tuple[RealizeResult, Evidence]:
    from threshcap.solver.separability.many_functions import fit_neurons

    architecture = unknown._architecture
    nodes = architecture.output_nodes
    units: dict[int, Unit] = {}
    refuted: dict[int, Witness | Refutation] = {}
    reason = None
    try:
        for node, outcome in zip(nodes, fit_neurons(architecture, question, deadline), strict=True):
            if isinstance(outcome, Unit):
                units[node] = outcome
            else:
                refuted[node] = outcome
    except Unfinished as error:
        if not refuted:  # One no settles the question, whatever the other outputs are.
            raise
        reason = str(error)
    verdicts: dict[int, Verdict] = {**dict.fromkeys(units, "yes"), **dict.fromkeys(refuted, "no")}
    result = replace(
        unknown,
        verdict="no" if refuted else "yes",
        reason=reason,
        network=None if refuted else Network(architecture, tuple(units[n] for n in sorted(units))),
        outputs=tuple(verdicts.get(node, "unknown") for node in nodes),
        neurons=tuple(map(units.get, nodes)),
        witnesses=tuple(proof for proof in refuted.values() if isinstance(proof, Witness)),
    )
    return result, lambda: chain.from_iterable(map(steps_for, refuted.values()))


def _ask_network(
    unknown: RealizeResult,
    question: LabelledPoints,
    engine: str,
    deadline: Deadline,
    workers: "Workers | None",
) -> tuple[RealizeResult, Evidence]:
    from threshcap.solver.portfolio import decide_network

    outcome = decide_network(unknown._architecture, question, engine, deadline, lambda: workers)
    if outcome is None:
        reason = "MILP found no network within its bounds on weights, which proves nothing"
        return replace(unknown, reason=f"{reason}; try --engine auto"), list
    if isinstance(outcome, Network):
        return replace(unknown, verdict="yes", network=outcome), list
    witnesses = (outcome,) if isinstance(outcome, Witness) else ()
    return replace(unknown, verdict="no", witnesses=witnesses), partial(steps_for, outcome)
