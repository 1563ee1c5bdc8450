"""Can this architecture compute these labels?"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, starmap
from typing import Any, Literal, get_args

from threshcap.api.arguments import Destination, as_architecture, check_inputs, output_path
from threshcap.api.results import Result, Verdict
from threshcap.models.architecture import Architecture
from threshcap.models.deadline import Deadline, OutOfTime
from threshcap.models.errors import InputError, plural, quoted
from threshcap.models.evidence import Step, Witness, steps_for, unit_step
from threshcap.models.formats.sources import Reading, read_labelled
from threshcap.models.network import Network, unit_json
from threshcap.models.points import LabelledPoints
from threshcap.models.units import Unit
from threshcap.proofs.certificate import certify, realizability_claim
from threshcap.text.equations import network_lines, neuron_line, witness_json, witness_lines
from threshcap.text.inputs import InputSummary, shown_name

__all__ = ["RealizeResult", "realize"]

Engine = Literal["auto", "sat", "milp"]


@dataclass(frozen=True, kw_only=True)
class RealizeResult(Result):
    """The answer of `realize`.

    A yes has a `network`. A no has `witnesses`, unless it took a SAT refutation, which may rest
    on the general `lemmas` named. Without hidden units each output is its own question:
    `outputs` then holds their verdicts, and `neurons` a unit for each yes.
    """

    input: InputSummary
    network: Network | None = None
    outputs: tuple[Verdict, ...] | None = None
    neurons: tuple[Unit | None, ...] | None = None
    witnesses: tuple[Witness, ...] = ()
    lemmas: tuple[str, ...] = ()
    _architecture: Architecture = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "input": self.input.to_json(),
            **self._architecture.fields(),
            "network": self.network and self.network.to_json(),
            "outputs": self.outputs and list(self.outputs),
            "neurons": self.neurons and [unit and unit_json(unit) for unit in self.neurons],
            "witnesses": list(map(witness_json, self.witnesses)),
            "lemmas": list(self.lemmas),
        }

    def __str__(self) -> str:
        return "\n".join([str(self.input), self._headline(), *self._details()])

    def _headline(self) -> str:
        if self.verdict == "unknown":
            return f"unknown: {self.reason}"
        if self.outputs is None:
            some = "a" if self.verdict == "yes" else "no"
            sentence = f"{some} network with the architecture {self._architecture} computes it"
        elif len(self.outputs) == 1:
            sentence = f"{'one' if self.verdict == 'yes' else 'no'} neuron computes it"
        else:
            sentence = (
                f"{self.outputs.count('yes')} of the {len(self.outputs)} outputs fit a neuron"
            )
        return f"{self.verdict}: {sentence} ({self.basis})"

    def _details(self) -> list[str]:
        architecture, summary = self._architecture, self.input
        lines = []
        if self.neurons is None and self.network:
            lines = network_lines(self.network, summary)
        elif self.verdict == "no" and not self.witnesses:
            lines = ["The checker accepted a refutation that covers all weights, however large."]
        witness_of = {witness.output: witness for witness in self.witnesses}
        for output, node in enumerate(architecture.output_nodes):
            name = shown_name(summary.outputs[output])
            if output in witness_of:
                lines += witness_lines(witness_of[output], name, architecture.spec(node))
            elif self.neurons and (unit := self.neurons[output]):
                lines.append(neuron_line(unit, architecture.spec(node), name, summary))
            elif self.neurons:
                lines.append(f"{name} is unknown: {self.reason}")
        return [f"  {line}" for line in lines]


def realize(
    data: Any,
    labels: Any = None,
    *,
    arch: Any = None,
    output: int | None = None,
    label: str | int | Sequence[str | int] | None = None,
    positive: object = None,
    negative: object = None,
    header: bool | None = None,
    engine: Engine = "auto",
    time_limit: float | None = None,
    cert: Destination = None,
) -> RealizeResult:
    """Decide whether some weights make an architecture give the points their labels.

    A unit fires when w.x + b >= 0, and weights are unbounded. The checker accepts the evidence
    for a yes or a no before it is returned.

    Args:
        data: A path, "-", a literal such as "0xe8" or "a & ~b", rows that end in their label,
            or a flat truth table. A float counts as its exact binary value; write "0.1" for 1/10.
        labels: A label, or a row of them, for each point in `data`. None is a don't-care.
        arch: Text such as "4-3-1", widths, or a networkx DiGraph. Default: a neuron per output.
        output: Ask about this output alone, counted from 0.
        label: The label columns of a table, by name or by position from 1. Default: the last.
        positive: The class to call 1.
        negative: The class to call 0; rows of other classes are then left out.
        header: Whether a table's first line names its columns. Default: tell from its text.
        engine: For hidden units, "sat" is complete, "milp" can only find, and "auto" runs both
            beside gradient descent.
        time_limit: Seconds by the clock, after which the verdict is unknown.
        cert: Where to write the certificate, gzipped if the name ends in ".gz".

    Raises:
        InputError: If the question cannot be read or is past a limit.

    >>> realize("0xf8").network.units
    (Unit(weights=(1, 1, 2), bias=-2),)
    >>> realize([[0], [1], [2]], [0, 1, 0]).witnesses[0].positive
    (Term(row=2, multiplier=2, point=(Fraction(1, 1),)),)
    """
    deadline = Deadline(time_limit)
    if engine not in get_args(Engine):
        raise InputError(f"--engine {quoted(engine)}: choose auto, sat or milp")
    architecture = None if arch is None else as_architecture(arch)
    path = output_path("cert", cert, data)
    question = read_labelled(data, labels, Reading(label, positive, negative, header, output))
    architecture = _matched(architecture, question)
    summary = InputSummary.of_labelled(question)
    unknown = RealizeResult(
        verdict="unknown", basis=None, input=summary, _architecture=architecture
    )
    try:
        if architecture.has_hidden_units:
            result, steps = _ask_network(unknown, architecture, question, engine, deadline)
        else:
            undecided: tuple[Verdict, ...] = ("unknown",)
            unknown = replace(unknown, outputs=undecided * question.outputs)
            result, steps = _ask_neurons(unknown, architecture, question, deadline)
            # These few steps are checked even if another output used up the time.
            deadline = Deadline()
        if result.verdict == "unknown":
            return result
        claim = realizability_claim(architecture, question, result.verdict, result.outputs)
        lemmas = certify(claim, steps, path, deadline.check)
    except OutOfTime as reason:
        return replace(unknown, reason=str(reason))
    return replace(result, basis="certified", lemmas=lemmas)


def _matched(architecture: Architecture | None, question: LabelledPoints) -> Architecture:
    if architecture is None:
        return Architecture.layered([question.points.dimension, question.outputs])
    check_inputs(architecture, question.points.dimension)
    if len(architecture.output_nodes) != question.outputs:
        wanted = plural(len(architecture.output_nodes), "output")
        raise InputError(
            f"the architecture {architecture} has {wanted}, but the input has {question.outputs}"
        )
    return architecture


def _ask_neurons(
    unknown: RealizeResult, architecture: Architecture, question: LabelledPoints, deadline: Deadline
) -> tuple[RealizeResult, Iterable[Step]]:
    from threshcap.solver.neurons import fit_neuron

    nodes = architecture.output_nodes
    units: dict[int, Unit] = {}
    witnesses: dict[int, Witness] = {}
    reason = None
    try:
        for output, node in enumerate(nodes):
            deadline.check()
            outcome = fit_neuron(question, output, architecture.spec(node), deadline)
            if isinstance(outcome, Unit):
                units[node] = outcome
            else:
                witnesses[node] = outcome
    except OutOfTime as error:
        if not witnesses:  # One no settles the question, whatever the other outputs are.
            raise
        reason = str(error)
    result = replace(
        unknown,
        verdict="no" if witnesses else "yes",
        reason=reason,
        network=None
        if witnesses
        else Network(architecture, tuple(map(units.__getitem__, sorted(units)))),
        outputs=tuple(
            "yes" if n in units else "no" if n in witnesses else "unknown" for n in nodes
        ),
        neurons=tuple(map(units.get, nodes)),
        witnesses=tuple(witnesses.values()),
    )
    return result, chain(starmap(unit_step, units.items()), *map(steps_for, witnesses.values()))


def _ask_network(
    unknown: RealizeResult,
    architecture: Architecture,
    question: LabelledPoints,
    engine: str,
    deadline: Deadline,
) -> tuple[RealizeResult, Iterable[Step]]:
    from threshcap.solver.networks import decide_network

    outcome = decide_network(architecture, question, engine, deadline)
    if isinstance(outcome, Network):
        return replace(unknown, verdict="yes", network=outcome), steps_for(outcome)
    if outcome is not None:
        witnesses = (outcome,) if isinstance(outcome, Witness) else ()
        return replace(unknown, verdict="no", witnesses=witnesses), steps_for(outcome)
    reason = (
        "the MILP engine found no network, and cannot prove that there is none; try --engine auto"
    )
    return replace(unknown, reason=reason), []
