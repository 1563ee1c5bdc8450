"""Searching for a network or a refutation, and having the checker confirm what was found."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Self

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import Uncertified
from threshcap.models.evidence import Refutation, Step, Witness, steps_for, unit_step
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import Unit
from threshcap.proofs.answers.answer import Support, Verdict
from threshcap.proofs.answers.certify import certify
from threshcap.proofs.answers.claims import realizability_claim

if TYPE_CHECKING:
    from threshcap.solver.runtime.time_slices import Search
    from threshcap.solver.runtime.workers import Workers
    from threshcap.solver.separability.weight_problem import WeightProblem

__all__ = ["Finding", "check", "decide", "search", "settle"]

_MILP_GAVE_UP = (
    "MILP found no network within its bounds on weights, which proves nothing; try --engine auto"
)


@dataclass(frozen=True)
class Finding:
    """What a search found: a `network`, `refutations`, or neither and the `reason` why.

    Where each output is a question of its own, `outputs` holds their verdicts, and `neurons` a unit
    for each yes. One no settles the whole question, whatever the other outputs are.
    """

    architecture: Architecture
    network: Network | None = None
    refutations: tuple[Witness | Refutation, ...] = ()
    outputs: tuple[Verdict, ...] | None = None
    neurons: tuple[Unit | None, ...] | None = None
    reason: str | None = None

    @classmethod
    def undecided(cls, architecture: Architecture, reason: object) -> Self:
        unknown: tuple[Verdict, ...] = ("unknown",)
        outputs = (
            unknown * len(architecture.output_nodes) if architecture.is_separate_neurons else None
        )
        return cls(architecture, outputs=outputs, reason=str(reason))

    @classmethod
    def of(cls, architecture: Architecture, outcome: Network | Witness | Refutation | None) -> Self:
        """The outcome of one search for the whole network. None means that it gave up."""
        if outcome is None:
            return cls(architecture, reason=_MILP_GAVE_UP)
        if isinstance(outcome, Network):
            return cls(architecture, outcome)
        return cls(architecture, refutations=(outcome,))

    @classmethod
    def by_output(
        cls,
        architecture: Architecture,
        outcomes: Mapping[int, Unit | Witness | Refutation],
        reason: str | None,
    ) -> Self:
        """The outcomes for separate neurons, by their outputs' positions. Any may be missing."""
        found = [outcomes.get(output) for output in range(len(architecture.output_nodes))]
        outputs: tuple[Verdict, ...] = tuple(
            "unknown" if each is None else "yes" if isinstance(each, Unit) else "no"
            for each in found
        )
        refutations = tuple(each for each in found if isinstance(each, Witness | Refutation))
        finding = cls(architecture, None, refutations, outputs, reason=reason)
        return finding.with_neurons(each if isinstance(each, Unit) else None for each in found)

    def with_neurons(self, neurons: Iterable[Unit | None]) -> Self:
        """The same verdicts with these units, which form a network if no output lacks one."""
        finding = replace(self, neurons=tuple(neurons))
        units = finding.units_by_node
        if len(units) < len(self.architecture.output_nodes):
            return finding
        network = Network(self.architecture, tuple(units[node] for node in sorted(units)))
        return replace(finding, network=network)

    @property
    def verdict(self) -> Verdict:
        return "no" if self.refutations else "yes" if self.network else "unknown"

    @property
    def units_by_node(self) -> dict[int, Unit]:
        """The neurons that fit their outputs."""
        pairs = zip(self.architecture.output_nodes, self.neurons or (), strict=False)
        return {node: unit for node, unit in pairs if unit}

    @property
    def witnesses(self) -> tuple[Witness, ...]:
        return tuple(proof for proof in self.refutations if isinstance(proof, Witness))

    def refuting_steps(self) -> Iterator[Step]:
        return chain.from_iterable(map(steps_for, self.refutations))

    def steps(self) -> Iterable[Step]:
        """The lines of its certificate."""
        if self.network:
            return steps_for(self.network)
        units = (unit_step(node, unit) for node, unit in self.units_by_node.items())
        return chain(units, self.refuting_steps())


def search(
    architecture: Architecture,
    data: LabelledPoints,
    deadline: Deadline,
    engine: str = "auto",
    workers: "Workers | None" = None,
    every_output: bool = False,
    start: Network | None = None,
) -> Finding:
    """Search, in shards if there are `workers`. Raises `Unfinished` at the deadline.

    Separate neurons are fitted up to the first no, unless `every_output` is wanted. A `start`
    that computes the labels is the answer, and any other is where the descent begins.
    """
    if start and start.architecture == architecture:
        from threshcap.solver.heuristics.exact_weights import simplified

        if network := simplified(start, data, deadline):
            if not architecture.is_separate_neurons:
                return Finding(architecture, network)
            units = (
                network.units[node - architecture.inputs] for node in architecture.output_nodes
            )
            return Finding.by_output(architecture, dict(enumerate(units)), None)
    if not architecture.is_separate_neurons:
        from threshcap.solver.portfolio import decide_network

        outcome = decide_network(architecture, data, engine, deadline, lambda: workers, start)
        return Finding.of(architecture, outcome)
    from threshcap.solver.separability.many_functions import fit_neurons

    outcomes: dict[int, Unit | Witness | Refutation] = {}
    reason = None
    try:
        for output, found in enumerate(fit_neurons(architecture, data, deadline, _descend)):
            outcomes[output] = found
            if not every_output and not isinstance(found, Unit):
                break
    except Unfinished as timeout:
        if all(isinstance(found, Unit) for found in outcomes.values()):
            raise
        reason = str(timeout)
    return Finding.by_output(architecture, outcomes, reason)


def _descend(problem: "WeightProblem") -> "Search[Sequence[int]]":
    from threshcap.solver.heuristics.gradient_descent import neuron_weights  # Seldom needed.

    return neuron_weights(problem)


def check(
    finding: Finding,
    data: LabelledPoints,
    deadline: Deadline,
    path: Path | None = None,
    jobs: int = 1,
) -> Support:
    """Have the checker confirm a yes or a no, and write the certificate to `path`.

    A no about finite sets of weights may be past the checker's limits. It then rests on our exact
    search alone, and its support says why.
    """
    architecture, verdict = finding.architecture, finding.verdict
    try:
        return certify(
            lambda: realizability_claim(
                architecture, data, verdict, finding.outputs, as_text=False
            ),
            finding.steps(),
            path,
            deadline,
            jobs,
        )
    except Uncertified as reason:
        if verdict == "yes" or not any(spec.kind.values for spec in architecture.units):
            raise
        return Support("computed", reason=str(reason))


def decide(architecture: Architecture, data: LabelledPoints, deadline: Deadline) -> Network | None:
    """Return a checked network, or None for a checked no."""
    finding = _complete_search(architecture, data, deadline)
    check(finding, data, deadline)
    return finding.network


def settle(
    architecture: Architecture, data: LabelledPoints, deadline: Deadline
) -> tuple[str, Iterable[Step]]:
    """Return the verdict and its steps unchecked, to stand inside a larger certificate."""
    finding = _complete_search(architecture, data, deadline)
    return finding.verdict, finding.steps() if finding.network else finding.refuting_steps()


def _complete_search(
    architecture: Architecture, data: LabelledPoints, deadline: Deadline
) -> Finding:
    finding = search(architecture, data, deadline)
    assert finding.verdict != "unknown", "a complete search gave up"
    return finding
