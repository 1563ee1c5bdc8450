"""The answer of `realize`, as an object, as JSON and as text."""

from dataclasses import dataclass, field, replace
from typing import Any

from threshcap.api.lean import LeanResult
from threshcap.api.results import JobResult, Pictured, Scene, announce, architecture_json
from threshcap.api.settings import Settings
from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import InputError, plural
from threshcap.models.base.numbers import number_text
from threshcap.models.circuit import Circuit
from threshcap.models.evidence import Witness
from threshcap.models.network import Network, named_after, unit_json
from threshcap.models.points import LabelledPoints
from threshcap.models.units import PLAIN, Unit
from threshcap.proofs.answers.answer import Answer, Basis, Verdict
from threshcap.proofs.answers.job import Job
from threshcap.proofs.answers.realizability import Realization, separate_weakly
from threshcap.text.equations import (
    network_lines,
    neuron_line,
    plane_line,
    trade_lines,
    witness_json,
    witness_lines,
)
from threshcap.text.input_summary import InputSummary, shown_name
from threshcap.text.notation import abridged

__all__ = ["RealizeResult", "realize_result", "realize_weakly"]

_ROWS_SHOWN = 40
_MAX_OUTPUTS_IN_FULL = 100
_FIRST_OUTPUTS = 8
_BY_EQUIVALENCE = "An exact test of equivalence covers all the points; the checker has not seen it."

_PLANE_ROWS_SHOWN = 20


@dataclass(frozen=True, kw_only=True)
class RealizeResult(JobResult, Pictured, LeanResult):
    """The answer of `realize`.

    A yes has a `network`. A no has `witnesses`, unless it took a search, whose refutation may
    rest on the general `lemmas` named. Without hidden units each output is its own question:
    `outputs` then holds their verdicts, and `neurons` a unit for each yes.

    With `minimize`, `optimal` says whether the network is proved best, and `reason` why not. For
    errors even a no has a network. It is wrong on the rows `given_up`, and every network is wrong
    on at least `lower`. `optimum_basis` is "certified" if the checker accepted a proof of the
    optimum, and "computed" if it rests on an exact search.

    With `weak`, the network is a hyperplane with no row on its wrong side. `on_plane` lists the
    rows that lie on every such hyperplane: none if the separation is complete, and all for a no.
    """

    input: InputSummary | None = None
    network: Network | None = None
    outputs: tuple[Verdict, ...] | None = None
    neurons: tuple[Unit | None, ...] | None = None
    witnesses: tuple[Witness, ...] = ()
    lemmas: tuple[str, ...] = ()
    optimal: bool | None = None
    optimum_basis: Basis | None = None
    given_up: tuple[int, ...] | None = None
    lower: int | None = None
    on_plane: tuple[int, ...] | None = None
    _architecture: Architecture | None = field(default=None, repr=False)

    @property
    def errors(self) -> int | None:
        """How many rows are given up."""
        return None if self.given_up is None else len(self.given_up)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "input": self.input and self.input.to_json(),
            **architecture_json(self._architecture),
            "network": self.network and self.network.to_json(),
            "weight_sum": self.network and number_text(self.network.weight_sum),
            "outputs": self.outputs and list(self.outputs),
            "neurons": self.neurons and [unit and unit_json(unit) for unit in self.neurons],
            "witnesses": list(map(witness_json, self.witnesses)),
            "lemmas": list(self.lemmas),
            "optimal": self.optimal,
            "optimum_basis": self.optimum_basis,
            "errors": self.errors,
            "given_up": None if self.given_up is None else list(self.given_up),
            "lower": self.lower,
            "on_plane": None if self.on_plane is None else list(self.on_plane),
        }

    def __str__(self) -> str:
        summary, architecture = self.input, self._architecture
        if summary is None or architecture is None:
            return super().__str__()
        details = [f"  {line}" for line in abridged(self._details(architecture, summary))]
        if not summary.is_listed and (self.network or any(self.neurons or ())):
            details.append(f"  {_BY_EQUIVALENCE}")
        headline = self._headline(architecture)
        return "\n".join(
            [str(summary), headline, *details, *self._optimum(summary), *self._lean_lines()]
        )

    def _headline(self, architecture: Architecture) -> str:
        if self.verdict == "unknown":
            return self._status_lines()[0]
        kind = architecture.kind
        neuron = "neuron" if kind == PLAIN else f"neuron with {kind}"
        if self.outputs is None or not architecture.widths:
            some = "a" if self.verdict == "yes" else "no"
            shape = str(architecture)
            link = "with the architecture" if shape[0].isdigit() else "on"
            sentence = f"{some} network {link} {shape} computes it"
        elif len(self.outputs) == 1:
            sentence = f"{'one' if self.verdict == 'yes' else 'no'} {neuron} computes it"
        else:
            fitting = self.outputs.count("yes")
            sentence = f"{fitting} of the {len(self.outputs)} outputs fit a {neuron}"
        return f"{self.verdict}: {sentence} ({self.basis})"

    def _details(self, architecture: Architecture, summary: InputSummary) -> list[str]:
        lines = []
        if self.neurons is None and self.network and self.verdict == "yes":
            lines = network_lines(self.network, summary)
        elif self.basis == "computed" and self.verdict == "no":
            lines = ["An exact search found no weights; the checker has not confirmed that."]
        elif self.verdict == "no" and not self.witnesses:
            is_finite = any(spec.kind.values for spec in architecture.units)
            covered = "all the allowed weights" if is_finite else "all weights, however large"
            lines = [f"The checker accepted a refutation that covers {covered}."]
        witness_of = {witness.output: witness for witness in self.witnesses}
        shows_trades = architecture.plain_widths and (
            summary.is_voting_rule or not summary.is_listed
        )
        nodes = architecture.output_nodes
        is_long = self.outputs is not None and len(nodes) > _MAX_OUTPUTS_IN_FULL
        for output, node in enumerate(nodes[:_FIRST_OUTPUTS] if is_long else nodes):
            name, spec = shown_name(summary.outputs[output]), architecture.spec(node)
            if output in witness_of and shows_trades:
                lines += trade_lines(witness_of[output], name, summary)
            elif output in witness_of:
                lines += witness_lines(witness_of[output], name, spec, summary.label_texts(name))
            elif self.neurons and (unit := self.neurons[output]):
                lines.append(neuron_line(unit, spec, name, summary))
            elif self.neurons and self.outputs and len(self.outputs) > 1:
                is_refuted = self.outputs[output] == "no"
                lines.append(
                    f"{name} " + ("fits none" if is_refuted else f"is unknown: {self.reason}")
                )
        if is_long:
            more = plural(len(nodes) - _FIRST_OUTPUTS, "more output")
            lines.append(f"... and {more}; --json has them all.")
        return lines

    def _optimum(self, summary: InputSummary) -> list[str]:
        if self.optimal is None:
            return []
        status = "proved least" if self.optimal else f"best found, not proved least: {self.reason}"
        if self.given_up is not None:
            status += "" if self.optimal else f"; at least {self.lower}"
            lines = [f"errors: {self.errors} ({status})"]
        elif self.network:
            lines = [f"sum of absolute weights: {number_text(self.network.weight_sum)} ({status})"]
        else:
            total = sum(abs(w) for unit in self.neurons or () if unit for w in unit.weights)
            lines = [
                f"sum of absolute weights of the outputs that fit: {number_text(total)} ({status})"
            ]
        if self.optimum_basis == "computed":
            seen = "saw only the verdict" if summary.is_listed else "has not seen it"
            lines.append(f"  An exact search showed that; the checker {seen}.")
        if self.given_up and self.network:
            rows = ", ".join(map(str, self.given_up[:_ROWS_SHOWN]))
            more = ", ..." * (len(self.given_up) > _ROWS_SHOWN)
            lines.append(f"  {plural(len(self.given_up), 'row')} given up: {rows}{more}")
            lines += [f"  {line}" for line in abridged(network_lines(self.network, summary))]
        return lines


def realize_result(
    answer: Answer[Realization], data: LabelledPoints, summary: InputSummary, job: Job
) -> RealizeResult:
    """Wrap an answer, with the names and the row numbers of the user's input."""
    finding, minimum, user_row = (
        answer.evidence.finding,
        answer.evidence.minimum,
        data.points.user_row,
    )
    network = (minimum and minimum.network) or finding.network
    given_up = minimum.given_up if minimum else None
    result = RealizeResult(
        **answer.headline,
        **job.cost,
        input=summary,
        network=network and named_after(network, data),
        outputs=finding.outputs,
        neurons=finding.neurons,
        witnesses=tuple(witness.renumbered(user_row) for witness in finding.witnesses),
        lemmas=answer.lemmas,
        optimal=minimum.basis is not None if minimum else None,
        optimum_basis=minimum.basis if minimum else None,
        given_up=given_up and tuple(sorted(map(user_row, given_up))),
        lower=minimum.lower if minimum else None,
        _architecture=finding.architecture,
    )
    title = result._headline(finding.architecture)
    if result.errors:  # A picture must not pass a best effort off as a solution.
        title += f"; the network drawn has {plural(result.errors, 'error')}"
    neurons = finding.neurons or ()
    scene = Scene(title, result.network, data, finding.architecture, neurons, finding.witnesses)
    return replace(result, _scene=scene)


@dataclass(frozen=True, kw_only=True)
class _WeakResult(RealizeResult):
    def _headline(self, architecture: Architecture) -> str:
        if self.verdict == "unknown":
            return self._status_lines()[0]
        extent = "quasi-completely" if self.on_plane else "completely"
        finding = f"are {extent} separated" if self.network else "are not even weakly separated"
        return f"{self.verdict}: the classes {finding} ({self.basis})"

    def _details(self, architecture: Architecture, summary: InputSummary) -> list[str]:
        if self.on_plane is None:
            return []
        if self.network is None:
            return ["Every hyperplane has a row on its wrong side, or else holds all the rows."]
        line = plane_line(self.network.units[0], architecture.units[0], summary)
        if not self.on_plane:
            return [line, "No row lies on that hyperplane."]
        rows = ", ".join(map(str, self.on_plane[:_PLANE_ROWS_SHOWN]))
        more = ", ..." * (len(self.on_plane) > _PLANE_ROWS_SHOWN)
        return [
            line,
            f"On every such hyperplane: {plural(len(self.on_plane), 'row')} ({rows}{more})",
        ]


def realize_weakly(
    data: LabelledPoints | Circuit,
    architecture: Architecture,
    summary: InputSummary,
    settings: Settings,
) -> RealizeResult:
    job, files = settings.job, settings.files
    if isinstance(data, Circuit):
        raise InputError("--weak needs listed points, and this function is too large to list")
    if data.outputs > 1:
        raise InputError(f"--weak takes one output, not {data.outputs}; choose it with --output")
    if architecture.plain_widths != (data.points.dimension, 1):
        raise InputError(f"--weak is about one plain neuron, not {architecture}")
    if files.export:
        raise InputError("--weak takes no --export: its hyperplane need not compute the labels")
    job.refuse_shards("--weak")
    announce(summary)

    answer = separate_weakly(data, job, files.cert)

    found = answer.evidence
    plane = found.plane if found else None
    result = _WeakResult(
        **answer.headline,
        **job.cost,
        input=summary,
        network=named_after(Network(architecture, (plane,)), data) if plane else None,
        on_plane=tuple(sorted(map(data.points.user_row, found.multipliers))) if found else None,
        _architecture=architecture,
    )
    # As a network in the plane, it would mark the rows on its line as errors.
    network = None if data.points.dimension == 2 else result.network
    scene = Scene(result._headline(architecture), network, data, architecture, (plane,))
    result = replace(result, _scene=scene)
    files.draw(result)
    return result
