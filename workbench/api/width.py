"""What is the least width of one hidden layer that computes these labels?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from threshcap.api.shared.arguments import Destination, output_path, unit_kind
from threshcap.api.shared.results import Result
from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline, OutOfTime
from threshcap.models.evidence import Refutation, Step, Witness, steps_for
from threshcap.models.formats.read import Reading, read_labelled
from threshcap.models.network import Network, named_after
from threshcap.models.points import LabelledPoints
from threshcap.models.units import UnitKind
from threshcap.proofs.certificate import certify, realizability_claim
from threshcap.proofs.checked_search import Decider
from threshcap.text.equations import network_lines, witness_json, witness_lines
from threshcap.text.input_summary import InputSummary, shown_name

__all__ = ["WidthResult", "width"]


@dataclass(frozen=True, kw_only=True)
class WidthResult(Result):
    """The answer of `width`: the least width is proved to lie from `lower` to `upper`.

    They are equal for a yes. `network` has the width `upper`; both are None until one is found.
    For a no, no width can work: the bounds are None, and `witnesses` may say why.
    """

    input: InputSummary
    lower: int | None = None
    upper: int | None = None
    network: Network | None = None
    witnesses: tuple[Witness, ...] = ()
    _kind: UnitKind = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "input": self.input.to_json(),
            **self._kind.fields(),
            "lower": self.lower,
            "upper": self.upper,
            "network": self.network and self.network.to_json(),
            "witnesses": list(map(witness_json, self.witnesses)),
        }

    def __str__(self) -> str:
        details = network_lines(self.network, self.input) if self.network else []
        for witness in self.witnesses:
            details += witness_lines(witness, shown_name(self.input.outputs[witness.output]))
        return "\n  ".join([f"{self.input}\n{self._headline()}", *details])

    def _headline(self) -> str:
        layer = "one hidden layer" + (f" with {self._kind}" if str(self._kind) else "")
        if self.verdict == "yes":
            return f"yes: the least width of {layer} is {self.upper} ({self.basis})"
        if self.verdict == "no":
            return f"no: no width of {layer} computes it ({self.basis})"
        proved = f"from {self.lower} to {self.upper}" if self.upper else f"at least {self.lower}"
        return f"unknown: {self.reason}; the least width is {proved}"


def width(
    data: Any,
    labels: Any = None,
    *,
    degree: int = 1,
    weights: str = "real",
    bias: bool = True,
    output: int | None = None,
    label: str | int | Sequence[str | int] | None = None,
    positive: object = None,
    negative: object = None,
    header: bool | None = None,
    time_limit: float | None = None,
    cert: Destination = None,
    export: Destination = None,
    plot: Destination = None,
) -> WidthResult:
    """Find the fewest units that one hidden layer needs: a network, and a refutation of one less.

    A width is at least 1, even for a constant. The arguments are those of `realize`, but
    `export` writes only networks. At the time limit the verdict is unknown, and the result holds
    the interval proved so far.

    >>> width("parity:3").upper
    3
    """
    deadline, path = Deadline(time_limit), output_path("cert", cert, data)
    files = None
    if export is not None or plot is not None:
        from threshcap.api.shared.output_files import Files

        files = Files.checked(export, plot, path, (data, labels))
    question = read_labelled(data, labels, Reading(label, positive, negative, header, output))
    result = _narrowest(question, unit_kind(degree, weights, bias), path, deadline)
    if files:
        files.write_network(result, result.network, question.points)
        files.draw(result, result._headline(), result.network, question, witnesses=result.witnesses)
    return result


def _narrowest(
    question: LabelledPoints, kind: UnitKind, path: Path | None, deadline: Deadline
) -> WidthResult:
    from threshcap.solver.minimize.width import WidthBracket
    from threshcap.solver.separability.fit_neuron import contradiction

    decider = Decider(deadline)
    bracket = WidthBracket(question, kind, deadline, lambda a, o: decider.check(a, question, o))
    result = WidthResult(
        verdict="yes", basis="certified", input=InputSummary.of_labelled(question), _kind=kind
    )

    def write(architecture: Architecture, least: int | None, parts: dict[int, Any]) -> None:
        claim = realizability_claim(architecture, question, "yes" if least else "no")
        certify(claim | {"kind": "width", "width": least}, _steps(parts), path, deadline.check)

    try:
        if witness := contradiction(question, *range(question.outputs)):
            write(bracket.architecture(1), None, {1: witness})
            return replace(result, verdict="no", witnesses=(witness,))
        if not bracket.close():
            return replace(result, verdict="no", basis="computed")
        if not decider.is_certified:
            result = replace(result, basis="computed")
        elif path and bracket.network:
            least, network, proofs = bracket.lower, bracket.network, bracket.refutations
            below = {w: proofs[w] for w in proofs if w == least - 1 or not kind.can_idle}
            write(network.architecture, least, {least: network, **below})
    except OutOfTime as reason:
        result = replace(result, verdict="unknown", basis=None, reason=str(reason))
    found = bracket.network and named_after(bracket.network, question)
    return replace(result, lower=bracket.lower, upper=bracket.upper, network=found)


def _steps(parts: dict[int, Network | Witness | Refutation]) -> Iterator[Step]:
    for hidden, outcome in parts.items():
        yield {"rule": "width", "width": hidden}
        yield from steps_for(outcome)
