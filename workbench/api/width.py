"""What is the least width of one hidden layer that computes these labels?"""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Unpack

from threshcap.api.keywords import public
from threshcap.api.lean import LeanResult, check_statable, with_theorem
from threshcap.api.options import WidthOptions
from threshcap.api.questions import names_of, on_inputs_read, read_start
from threshcap.api.results import JobResult, Pictured, Scene, announce
from threshcap.api.settings import Settings
from threshcap.models.architecture import Architecture
from threshcap.models.circuit import Circuit
from threshcap.models.evidence import Witness
from threshcap.models.formats.read import read_question
from threshcap.models.formats.truth_tables import can_list
from threshcap.models.network import Network, named_after
from threshcap.proofs.answers.claims import width_claim
from threshcap.proofs.answers.least_sizes import LeastSize, least_width, least_width_of_circuit
from threshcap.text.equations import network_lines, witness_json, witness_lines
from threshcap.text.input_summary import InputSummary, shown_name
from threshcap.text.notation import abridged

__all__ = ["WidthResult", "width"]

_MAX_LINES = 40


@dataclass(frozen=True, kw_only=True)
class WidthResult(JobResult, Pictured, LeanResult):
    """The answer of `width`: the least width is proved to lie from `lower` to `upper`.

    They are equal for a yes. `network` has the width `upper`; both are None until one is found.
    For a no, no width can work: the bounds are None, and `witnesses` may say why.
    """

    input: InputSummary | None = None
    lower: int | None = None
    upper: int | None = None
    network: Network | None = None
    witnesses: tuple[Witness, ...] = ()
    _narrowest: Architecture | None = field(default=None, repr=False)

    def to_json(self) -> dict[str, Any]:
        layers = self._narrowest
        return super().to_json() | {
            "input": self.input and self.input.to_json(),
            **(layers.without_skips().layer_fields() | layers.skip_fields() if layers else {}),
            "lower": self.lower,
            "upper": self.upper,
            "network": self.network and self.network.to_json(),
            "witnesses": list(map(witness_json, self.witnesses)),
        }

    def __str__(self) -> str:
        if self.input is None or self._narrowest is None:
            return super().__str__()
        details = network_lines(self.network, self.input) if self.network else []
        if len(details) > _MAX_LINES:
            details = [f"--json or --export gives the network of width {self.upper}."]
        for witness in self.witnesses:
            name = shown_name(self.input.outputs[witness.output])
            details += witness_lines(witness, name, None, self.input.label_texts(name))
        text = "\n  ".join([f"{self.input}\n{self._headline(self._narrowest)}", *abridged(details)])
        return "\n".join([text, *self._lean_lines()])

    def _headline(self, narrowest: Architecture) -> str:
        kind, readout = narrowest.kind, narrowest.readout
        layer = "one hidden layer of ReLU units" if narrowest.has_relu else "one hidden layer"
        if features := list(filter(None, ["skip connections" * narrowest.has_skips, str(kind)])):
            layer += f" with {' and '.join(features)}"
        if readout:
            layer += f" under a fixed {readout.upper()} gate"
        if self.verdict == "yes":
            return f"yes: the least width of {layer} is {self.upper} ({self.basis})"
        if self.verdict == "no":
            return f"no: no width of {layer} computes it ({self.basis})"
        return f"{self._status_lines()[0]}; the least width is {LeastSize(self.lower, self.upper)}"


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
    settings = Settings.of(options, (data, labels, options["start"]), "network or theorem")
    job, files, kind = settings.job, settings.files, settings.network
    question = read_question(data, labels, settings.reading)
    if isinstance(question, Circuit) and can_list(question.trimmed()[0]):
        question = on_inputs_read(question, kind.unit, settings.deadline)
    rows = names_of(question) if isinstance(question, Circuit) else question
    narrowest = kind.wired(
        Architecture.layered((rows.points.dimension, 1, rows.outputs), kind.unit)
    )
    if narrowest.readout:  # A fixed gate reads no input.
        narrowest = narrowest.without_skips()
    if files.theorem:
        check_statable("width", options, WidthOptions, narrowest, question)
    start = read_start(options["start"], narrowest, question)
    announce(summary := InputSummary.of(question))

    if isinstance(question, Circuit):
        answer = least_width_of_circuit(narrowest, question, job)
        if answer.verdict == "yes":
            files.warn_no_certificate()
    else:
        answer = least_width(narrowest, question, job, files.cert, start)

    size = answer.evidence
    result = WidthResult(
        **answer.headline,
        **job.cost,
        input=summary,
        lower=size.lower,
        upper=size.upper,
        network=size.network and named_after(size.network, rows),
        witnesses=tuple(witness.renumbered(rows.points.user_row) for witness in size.witnesses),
        _narrowest=narrowest,
    )
    scene = Scene(result._headline(narrowest), result.network, rows, witnesses=size.witnesses)
    result = replace(result, _scene=scene)
    files.write_network(result, result.network, rows.points)
    files.draw(result)
    claim = partial(width_claim, narrowest, rows, size.upper)
    return with_theorem(result, files, claim, size.steps, summary.inputs, summary.outputs)
