"""What is the smallest circuit of threshold gates that computes this function?"""

from dataclasses import dataclass, field, replace
from typing import Any, Unpack

from threshcap.api.keywords import public
from threshcap.api.options import SynthesizeOptions
from threshcap.api.questions import read_start
from threshcap.api.results import JobResult, Pictured, Scene, announce
from threshcap.api.settings import Settings
from threshcap.models.base.errors import InputError, plural
from threshcap.models.formats.read import read_labelled
from threshcap.models.network import Network, named_after
from threshcap.models.points import LabelledPoints
from threshcap.models.units import PLAIN, UnitKind
from threshcap.proofs.answers.least_sizes import ConflictingRows, LeastSize, fewest_gates
from threshcap.text.equations import network_lines
from threshcap.text.input_summary import InputSummary, shown_name

__all__ = ["SynthesisResult", "synthesize"]

_MAX_LINES = 40


@dataclass(frozen=True, kw_only=True)
class SynthesisResult(JobResult, Pictured):
    """The answer of `synthesize`: the fewest gates are proved to be from `lower` to `upper`.

    They are equal for a yes. `network` is a checked circuit of `upper` gates; both are None until
    one is found. For a no, no circuit of any size exists: the bounds are None, and `reason` says
    why. `depth` is the limit that was asked for.
    """

    input: InputSummary | None = None
    lower: int | None = None
    upper: int | None = None
    network: Network | None = None
    depth: int | None = None
    _kind: UnitKind = field(default=PLAIN, repr=False)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "input": self.input and self.input.to_json(),
            **self._kind.fields(),
            "depth": self.depth,
            "lower": self.lower,
            "upper": self.upper,
            "network": self.network and self.network.to_json(),
        }

    def __str__(self) -> str:
        if self.input is None:
            return super().__str__()
        details = network_lines(self.network, self.input) if self.network else []
        if self.upper and self.upper > _MAX_LINES:
            details = [f"--json or --export gives the circuit of {self.upper:,} gates."]
        if self.verdict == "no":
            details = [f"{self.reason}."]
        return "\n  ".join([f"{self.input}\n{self._headline()}", *details])

    def _headline(self) -> str:
        limits = [str(self._kind)] if str(self._kind) else []
        if self.depth:
            limits.append(f"depth at most {self.depth}")
        circuit = f"circuit with {' and '.join(limits)}" if limits else "circuit"
        if self.verdict == "no":
            return f"no: no {circuit} computes it ({self.basis})"
        if self.verdict == "yes":
            return (
                f"yes: the smallest {circuit} has {plural(self.upper or 0, 'gate')} ({self.basis})"
            )
        proved = LeastSize(self.lower, self.upper)
        return f"{self._status_lines()[0]}; the smallest {circuit} has {proved} gates"


@public
def synthesize(
    data: Any, labels: Any = None, **options: Unpack[SynthesizeOptions]
) -> SynthesisResult:
    """Find the fewest threshold gates that compute a Boolean function, with any acyclic wiring.

    Each output is a gate of its own, and may feed other gates. A wire can always be left out, so
    0 joins any set of `weights`. At the time limit the verdict is unknown, and the result holds
    the best circuit so far and a proved lower bound.

    Args:
        data, labels: The function, or labelled 0/1 points, as for `realize`.

    >>> synthesize("parity:4").upper, synthesize("majority:3", fan_in=2).upper
    (3, 4)
    """
    weights = _with_zero(options["weights"])
    settings = Settings.of(
        {**options, "weights": weights}, (data, labels, options.get("start")), "network"
    )
    job, files, kind, depth = settings.job, settings.files, settings.network.unit, options["depth"]
    if kind.fan_in == 1:
        raise InputError("--fan-in 1 lets no gate combine two values; give 2 or more")
    question = read_labelled(data, labels, settings.reading)
    if question.points.rows.min() < 0 or question.points.rows.max() > 1:
        raise InputError("synthesize needs 0/1 inputs; for other points, use width or realize")
    question = replace(question, notes=(*question.notes, *_notes_on_copies(question)))
    start = read_start(options.get("start"), kind, question)
    announce(summary := InputSummary.of(question))

    answer = fewest_gates(question, kind, depth, job, files.cert, start)

    size, conflict = answer.evidence
    result = SynthesisResult(
        verdict=answer.verdict,
        basis=answer.basis,
        reason=_in_words(conflict, question) if conflict else answer.reason,
        **job.cost,
        input=summary,
        lower=size.lower,
        upper=size.upper,
        network=size.network and named_after(size.network, question),
        depth=depth,
        _kind=kind,
    )
    result = replace(result, _scene=Scene(result._headline(), result.network))
    files.write_network(result, result.network, question.points)
    files.draw(result)
    return result


def _with_zero(weights: str) -> str:
    """The set of weights together with 0, which stands for no wire."""
    values = PLAIN.updated({"restriction": weights}).values
    if values is None:
        return weights
    if 1 not in values:
        raise InputError(f"synthesize needs 1 among the weights, and {weights} lacks it")
    if 0 in values:
        return weights
    return "ternary" if values[0] < 0 else f"0..{values[-1]}"


def _notes_on_copies(question: LabelledPoints) -> list[str]:
    """Return notes on outputs that copy an input or an earlier output, yet take a gate."""
    columns = [*question.points.rows[:, :-1].T.astype("int8"), *question.labels.T]
    names = list(map(shown_name, [*question.points.names, *question.output_names]))
    first_of: dict[bytes, int] = {}
    for place, column in enumerate(columns):
        first = first_of.setdefault(column.tobytes(), place)
        if place >= question.points.dimension and first < place:
            return [f"{names[place]} equals {names[first]}, but each output counts as a gate"]
    return []


def _in_words(conflict: ConflictingRows, question: LabelledPoints) -> str:
    points, (output, one, zero) = question.points, conflict
    name = shown_name(question.output_names[output])
    labels = f"{name} is 1 at row {points.user_row(one)} and 0 at row {points.user_row(zero)}"
    if points.point(one - 1) == points.point(zero - 1):
        return f"{labels}, which are the same point"
    return f"{labels}, where no input is lower; that takes a negative weight"
