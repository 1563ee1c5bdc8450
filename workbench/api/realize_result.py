"""The answer of `realize`."""

from dataclasses import dataclass, field
from typing import Any

from threshcap.api.shared.long_runs import JobResult
from threshcap.api.shared.pictured import Pictured
from threshcap.api.shared.results import Basis, Verdict
from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import plural
from threshcap.models.base.numbers import number_text
from threshcap.models.evidence import Witness
from threshcap.models.network import Network, unit_json
from threshcap.models.units import PLAIN, Unit
from threshcap.text.abridging import abridged
from threshcap.text.coalitions import trade_lines
from threshcap.text.equations import network_lines, neuron_line, witness_json, witness_lines
from threshcap.text.input_summary import InputSummary, shown_name

__all__ = ["RealizeResult"]

_ROWS_SHOWN = 40
_MAX_OUTPUTS_IN_FULL = 100
_FIRST_OUTPUTS = 8
_BY_EQUIVALENCE = "An exact test of equivalence covers all the points; the checker has not seen it."


@dataclass(frozen=True, kw_only=True)
class RealizeResult(JobResult, Pictured):
    """The answer of `realize`.

    A yes has a `network`. A no has `witnesses`, unless it took a search, whose refutation may
    rest on the general `lemmas` named. Without hidden units each output is its own question:
    `outputs` then holds their verdicts, and `neurons` a unit for each yes.

    With `minimize`, `optimal` says whether the network is proved best, and `reason` why not. For
    errors even a no has a network. It is wrong on the rows `given_up`, and every network is wrong
    on at least `lower`. `optimum_basis` is "certified" if the checker accepted a proof of the
    optimum, and "computed" if it rests on an exact search.
    """

    input: InputSummary
    network: Network | None = None
    outputs: tuple[Verdict, ...] | None = None
    neurons: tuple[Unit | None, ...] | None = None
    witnesses: tuple[Witness, ...] = ()
    lemmas: tuple[str, ...] = ()
    optimal: bool | None = None
    optimum_basis: Basis | None = None
    given_up: tuple[int, ...] | None = None
    lower: int | None = None
    _architecture: Architecture = field(repr=False)

    @property
    def errors(self) -> int | None:
        """How many rows are given up."""
        return None if self.given_up is None else len(self.given_up)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "input": self.input.to_json(),
            **self._architecture.fields(),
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
        }

    def __str__(self) -> str:
        details = [f"  {line}" for line in abridged(self._details())]
        if not self.input._is_listed and (self.network or any(self.neurons or ())):
            details.append(f"  {_BY_EQUIVALENCE}")
        return "\n".join([str(self.input), self._headline(), *details, *self._optimum()])

    def _title(self) -> str:
        """The headline for a picture, which must not pass a best effort off as a solution."""
        errors = f"; the network drawn has {plural(self.errors or 0, 'error')}"
        return self._headline() + errors * bool(self.errors)

    def _headline(self) -> str:
        if self.verdict == "unknown":
            return self._status_lines()[0]
        kind = self._architecture.kind
        neuron = "neuron" if kind == PLAIN else f"neuron with {kind}"
        if self.outputs is None or not self._architecture.widths:
            some = "a" if self.verdict == "yes" else "no"
            shape = str(self._architecture)
            joint = "with the architecture" if shape[0].isdigit() else "on"
            sentence = f"{some} network {joint} {shape} computes it"
        elif len(self.outputs) == 1:
            sentence = f"{'one' if self.verdict == 'yes' else 'no'} {neuron} computes it"
        else:
            fitting = self.outputs.count("yes")
            sentence = f"{fitting} of the {len(self.outputs)} outputs fit a {neuron}"
        return f"{self.verdict}: {sentence} ({self.basis})"

    def _details(self) -> list[str]:
        architecture, summary = self._architecture, self.input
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
        nodes = architecture.output_nodes
        is_long = self.outputs is not None and len(nodes) > _MAX_OUTPUTS_IN_FULL
        for output, node in enumerate(nodes[:_FIRST_OUTPUTS] if is_long else nodes):
            name, spec = shown_name(summary.outputs[output]), architecture.spec(node)
            if output in witness_of and self._shows_trades:
                lines += trade_lines(witness_of[output], name, summary)
            elif output in witness_of:
                lines += witness_lines(witness_of[output], name, spec, summary._label_texts(name))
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

    @property
    def _shows_trades(self) -> bool:
        is_plain = self._architecture.plain_widths is not None
        return is_plain and (self.input._is_voting_rule or not self.input._is_listed)

    def _optimum(self) -> list[str]:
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
            seen = "saw only the verdict" if self.input._is_listed else "has not seen it"
            lines.append(f"  An exact search showed that; the checker {seen}.")
        if self.given_up and self.network:
            rows = ", ".join(map(str, self.given_up[:_ROWS_SHOWN]))
            more = ", ..." * (len(self.given_up) > _ROWS_SHOWN)
            lines.append(f"  {plural(len(self.given_up), 'row')} given up: {rows}{more}")
            lines += [f"  {line}" for line in abridged(network_lines(self.network, self.input))]
        return lines
