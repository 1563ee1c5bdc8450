"""What is the least width of one hidden layer that computes these labels?"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

from threshcap.api.shared.keywords import public
from threshcap.api.shared.long_runs import JobResult
from threshcap.api.shared.network_kind import NetworkKind
from threshcap.api.shared.options import WidthOptions
from threshcap.api.shared.pictured import Pictured, Scene
from threshcap.api.shared.settings import Settings
from threshcap.api.shared.unlisted import names_of, on_inputs_read, warn_no_certificate
from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Unfinished
from threshcap.models.base.errors import InputError
from threshcap.models.circuit import Circuit
from threshcap.models.evidence import Refutation, Step, Witness, steps_for
from threshcap.models.formats.read import read_question
from threshcap.models.formats.truth_tables import can_list
from threshcap.models.network import Network, named_after
from threshcap.models.points import LabelledPoints
from threshcap.models.units import PLAIN
from threshcap.proofs.certificate import certify, realizability_claim
from threshcap.proofs.checked_search import Decider
from threshcap.text.abridging import abridged
from threshcap.text.equations import network_lines, witness_json, witness_lines
from threshcap.text.input_summary import InputSummary, shown_name

__all__ = ["WidthResult", "width"]

_MAX_LINES = 40


@dataclass(frozen=True, kw_only=True)
class WidthResult(JobResult, Pictured):
    """The answer of `width`: the least width is proved to lie from `lower` to `upper`.

    They are equal for a yes. `network` has the width `upper`; both are None until one is found.
    For a no, no width can work: the bounds are None, and `witnesses` may say why.
    """

    input: InputSummary
    lower: int | None = None
    upper: int | None = None
    network: Network | None = None
    witnesses: tuple[Witness, ...] = ()
    _narrowest: Architecture = field(repr=False)
    _has_skips: bool = field(default=False, repr=False)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "input": self.input.to_json(),
            **self._narrowest.layer_fields(),
            **({"skip": True} if self._has_skips else {}),
            "lower": self.lower,
            "upper": self.upper,
            "network": self.network and self.network.to_json(),
            "witnesses": list(map(witness_json, self.witnesses)),
        }

    def __str__(self) -> str:
        details = network_lines(self.network, self.input) if self.network else []
        if len(details) > _MAX_LINES:
            details = [f"--json or --export gives the network of width {self.upper}."]
        for witness in self.witnesses:
            name = shown_name(self.input.outputs[witness.output])
            details += witness_lines(witness, name, None, self.input._label_texts(name))
        return "\n  ".join([f"{self.input}\n{self._headline()}", *abridged(details)])

    def _headline(self) -> str:
        kind, readout = self._narrowest.kind, self._narrowest.readout
        layer = "one hidden layer of ReLU units" if self._narrowest.has_relu else "one hidden layer"
        if features := list(filter(None, ["skip connections" * self._has_skips, str(kind)])):
            layer += f" with {' and '.join(features)}"
        if readout:
            layer += f" under a fixed {readout.upper()} gate"
        if self.verdict == "yes":
            return f"yes: the least width of {layer} is {self.upper} ({self.basis})"
        if self.verdict == "no":
            return f"no: no width of {layer} computes it ({self.basis})"
        proved = f"from {self.lower} to {self.upper}" if self.upper else f"at least {self.lower}"
        return f"{self._status_lines()[0]}; the least width is {proved}"


@public
def width(data: Any, labels: Any = None, **options: Unpack[WidthOptions]) -> WidthResult:
    """Find the fewest units that one hidden layer needs: a network, and a refutation of one less.

    With `readout="and"`, that is the dimension of a voting rule.
    A width is at least 1, even for a constant. At the time limit the verdict is unknown, and the
    result holds the interval proved so far.

    Args:
        data, labels: The function or the labelled points, as for `realize`.

    >>> width("parity:3").upper
    3
    """
    settings = Settings.of(options, (data, labels), "network")
    question, files = read_question(data, labels, settings.reading), settings.files
    if isinstance(question, Circuit) and can_list(question.trimmed()[0]):
        question = on_inputs_read(question, settings.network.unit, settings.deadline)
    if isinstance(question, Circuit):
        result, question = _least_width_of_circuit(question, settings), names_of(question)
    else:
        result = _least_width(question, settings)
    files.write_network(result, result.network, question.points)
    scene = Scene(result._headline(), result.network, question, witnesses=result.witnesses)
    return files.draw(result, scene)


def _narrowest(inputs: int, outputs: int, kind: NetworkKind) -> Architecture:
    """Return the layers for width 1. Skip connections are left to the search."""
    layers = Architecture.layered((inputs, 1, outputs), kind.unit)
    kind.wired(layers)  # Refuses options that do not go together.
    return replace(kind, skip=False).wired(layers)


def _least_width(question: LabelledPoints, settings: Settings) -> WidthResult:
    from threshcap.solver.minimize.width import WidthBracket
    from threshcap.solver.separability.fit_neuron import contradiction

    path, deadline, job = settings.files.cert, settings.deadline, settings.job
    narrowest = _narrowest(question.points.dimension, question.outputs, settings.network)
    has_skips = bool(settings.network.skip) and not narrowest.readout  # A gate reads no input.
    if narrowest.has_relu:
        job.refuse_shards("--hidden relu")
    asked = {"command": "width", "skip": has_skips, **narrowest.fields()}
    decider = Decider(deadline, job.cores)
    bracket = WidthBracket(narrowest, question, deadline, decider.check, has_skips)
    summary = InputSummary.of_labelled(question)
    result = WidthResult(
        verdict="yes", basis="certified", input=summary, _narrowest=narrowest, _has_skips=has_skips
    )

    def write(least: int | None, parts: dict[int, Any]) -> None:
        layers = replace(narrowest, widths=(narrowest.inputs, least or 1, question.outputs))
        claim = realizability_claim(layers, question, "yes" if least else "no")
        claim |= {"skip": True} if has_skips else {}
        claim |= {"kind": "width", "width": least}
        certify(claim, _steps(parts), path, deadline.check, job.cores)

    try:
        if witness := contradiction(question, *range(question.outputs)):
            write(None, {1: witness})
            return replace(result, verdict="no", witnesses=(witness,))
        with job.searchers(asked, question) as workers:
            if not bracket.close(workers):
                return replace(result, verdict="no", basis="computed")
        if decider.uncertified:
            result = replace(result, basis="computed")
        elif path and bracket.network:
            least, network, proofs = bracket.lower, bracket.network, bracket.refutations
            below = {w: proofs[w] for w in proofs if w == least - 1 or not bracket.can_pad}
            write(least, {least: network, **below})
    except Unfinished as reason:
        result = job.stopped(replace(result, verdict="unknown", basis=None), reason)
    found = bracket.network and named_after(bracket.network, question)
    return replace(result, lower=bracket.lower, upper=bracket.upper, network=found)


def _least_width_of_circuit(circuit: Circuit, settings: Settings) -> WidthResult:
    from threshcap.solver.minimize.circuit_width import CircuitWidthBracket

    settings.job.refuse_shards("a function too large to list")
    narrowest = _narrowest(circuit.inputs, len(circuit.outputs), settings.network)
    if narrowest.kind != PLAIN or narrowest.has_relu or settings.network.skip:
        raise InputError(
            "on a function too large to list, width needs plain threshold units and no --skip"
        )
    deadline, summary = settings.deadline, InputSummary.of_circuit(circuit)
    bracket = CircuitWidthBracket(narrowest, circuit, deadline, Decider(deadline).check)
    result = WidthResult(verdict="yes", basis="computed", input=summary, _narrowest=narrowest)
    try:
        bracket.close()
        warn_no_certificate(settings.files)
    except Unfinished as reason:
        result = replace(result, verdict="unknown", basis=None, reason=str(reason))
    found = bracket.network and named_after(bracket.network, names_of(circuit))
    return replace(result, lower=bracket.lower, upper=bracket.upper, network=found)


def _steps(parts: dict[int, Network | Witness | Refutation]) -> Iterator[Step]:
    for hidden, outcome in parts.items():
        yield {"rule": "width", "width": hidden}
        yield from steps_for(outcome)
