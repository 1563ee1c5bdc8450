"""What is the smallest circuit of threshold gates that computes this function?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Unpack

from threshcap.api.shared.keywords import public
from threshcap.api.shared.long_runs import Job, JobResult
from threshcap.api.shared.options import SynthesizeOptions
from threshcap.api.shared.pictured import Pictured, Scene
from threshcap.api.shared.settings import Settings
from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Unfinished
from threshcap.models.base.errors import InputError, OutOfReach, Uncertified, plural, quoted
from threshcap.models.base.python_values import is_integer
from threshcap.models.evidence import Refutation, Step, steps_for
from threshcap.models.formats.read import read_labelled
from threshcap.models.network import Network, named_after
from threshcap.models.points import LabelledPoints
from threshcap.models.units import PLAIN, UnitKind
from threshcap.proofs.certificate import certify, points_json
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

    input: InputSummary
    lower: int | None = None
    upper: int | None = None
    network: Network | None = None
    depth: int | None = None
    _kind: UnitKind = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "input": self.input.to_json(),
            **self._kind.fields(),
            "depth": self.depth,
            "lower": self.lower,
            "upper": self.upper,
            "network": self.network and self.network.to_json(),
        }

    def __str__(self) -> str:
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
        proved = f"from {self.lower} to {self.upper:,}" if self.upper else f"at least {self.lower}"
        return f"{self._status_lines()[0]}; the smallest {circuit} has {proved} gates"


@public
def synthesize(
    data: Any,
    labels: Any = None,
    *,
    depth: int | None = None,
    **options: Unpack[SynthesizeOptions],
) -> SynthesisResult:
    """Find the fewest threshold gates that compute a Boolean function, with any acyclic wiring.

    Each output is a gate of its own, and may feed other gates. A wire can always be left out, so
    0 joins any set of `weights`. At the time limit the verdict is unknown, and the result holds
    the best circuit so far and a proved lower bound.

    Args:
        data, labels: The function, or labelled 0/1 points, as for `realize`.
        depth: The most gates on any path from an input to an output.

    >>> synthesize("parity:4").upper, synthesize("majority:3", fan_in=2).upper
    (3, 4)
    """
    if depth is not None and not (is_integer(depth) and 1 <= depth < 2**63):
        raise InputError(f"--depth must be a positive integer, not {quoted(depth)}")
    weights = _with_zero(options.get("weights", "real"))
    settings = Settings.of({**options, "weights": weights}, (data, labels), "network")
    if settings.network.fan_in == 1:
        raise InputError("--fan-in 1 lets no gate combine two values; give 2 or more")
    question, files = read_labelled(data, labels, settings.reading), settings.files
    if question.points.rows.min() < 0 or question.points.rows.max() > 1:
        raise InputError("synthesize needs 0/1 inputs; for other points, use width or realize")
    question = replace(question, notes=(*question.notes, *_notes_on_copies(question)))
    result = _fewest_gates(question, depth and int(depth), settings)
    files.write_network(result, result.network, question.points)
    scene = Scene(result._headline(), result.network)
    return files.draw(result, scene)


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


def _fewest_gates(
    question: LabelledPoints, depth: int | None, settings: Settings
) -> SynthesisResult:
    from threshcap.solver.minimize.gates import GateBracket, conflicting_rows

    kind, path, deadline = settings.network.unit, settings.files.cert, settings.deadline
    certifier = _Certifier(question, kind, depth, settings.job)
    # A time-out leaves no time to check, so with a limit each bound is checked as it is found.
    check = certifier.bounds if deadline.is_set else lambda circuit, refutations: None
    bracket = GateBracket(question, kind, depth, deadline, check)
    summary = InputSummary.of_labelled(question)
    result = SynthesisResult(
        verdict="yes", basis="certified", input=summary, depth=depth, _kind=kind
    )
    try:
        if conflict := conflicting_rows(question, kind, deadline):
            return replace(result, verdict="no", reason=certifier.conflict(*conflict, path))
        with settings.job.searchers(certifier.asked, question) as workers:
            exists = bracket.close(workers)
        if not exists:
            certifier.no_circuit(bracket.refutations, path)
            reason = f"Outputs can use at most {plural(bracket.lower - 1, 'gate')} at that depth"
            return replace(result, verdict="no", reason=f"{reason}, and those are refuted")
        if path or not deadline.is_set:
            certifier.bounds(bracket.network, bracket.refutations, path)
    except (Unfinished, OutOfReach, Uncertified) as reason:
        if not deadline.is_set:
            certifier.bounds(bracket.network, bracket.refutations)
        result = settings.job.stopped(replace(result, verdict="unknown", basis=None), reason)
    found = bracket.network and named_after(bracket.network, question)
    return replace(result, lower=bracket.lower, upper=bracket.upper, network=found)


class _Certifier:
    """States claims of the kind `gates` about one question, and has them checked."""

    def __init__(
        self, question: LabelledPoints, kind: UnitKind, depth: int | None, job: Job
    ) -> None:
        self._question, self._job = question, job
        neurons = Architecture.layered([question.points.dimension, question.outputs], kind)
        self.asked = {"kind": "gates", **neurons.fields(), "depth": depth}

    def bounds(
        self, circuit: Network | None, refutations: Sequence[Refutation], path: Path | None = None
    ) -> None:
        lower = self._question.outputs + len(refutations)
        upper = len(circuit.units) if circuit else None
        self._certify(lower, upper, self._steps(circuit, refutations), path)

    def no_circuit(self, refutations: Sequence[Refutation], path: Path | None) -> None:
        self._certify(None, None, self._steps(None, refutations), path)

    def conflict(self, output: int, one: int, zero: int, path: Path | None) -> str:
        """Certify that two rows rule out every circuit, and return the reason in words."""
        step = {"rule": "conflict", "output": output, "rows": [one, zero]}
        self._certify(None, None, iter([step]), path)
        points, name = self._question.points, shown_name(self._question.output_names[output])
        labels = f"{name} is 1 at row {one} and 0 at row {zero}"
        if points.point(one - 1) == points.point(zero - 1):
            return f"{labels}, which are the same point"
        return f"{labels}, where no input is lower; that takes a negative weight"

    def _steps(self, circuit: Network | None, refutations: Sequence[Refutation]) -> Iterator[Step]:
        if circuit:
            yield {"rule": "circuit", "architecture": circuit.architecture.to_json()}
            yield from steps_for(circuit)
        for refutation in refutations:
            yield from steps_for(refutation)

    def _certify(
        self, lower: int | None, upper: int | None, steps: Iterator[Step], path: Path | None
    ) -> None:
        question = self._question
        rows = {"labels": question.label_strings(), "points": points_json(question.points)}
        claim = {**self.asked, "lower": lower, "upper": upper, **rows}
        certify(claim, steps, path, self._job.deadline.check, self._job.cores)
