"""Deciding realizability, and having the checker confirm the outcome."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import Uncertified
from threshcap.models.evidence import Refutation, Step, Witness, steps_for
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import Unit
from threshcap.proofs.certificate import certify, realizability_claim

__all__ = ["Decider"]

Outcome = Network | Witness | Refutation


@dataclass
class Decider:
    """Decides questions of realizability, and has each answer checked.

    A no about finite sets of weights may be past the checker's limits. It then rests on our exact
    search alone, and `uncertified` says why.
    """

    deadline: Deadline
    jobs: int = 1  # The cores that check a refutation's shards.
    uncertified: str | None = None

    def decide(self, architecture: Architecture, data: LabelledPoints) -> Network | None:
        """Return a checked network, or None for a checked no."""
        outcome = self._search(architecture, data)
        self.check(architecture, data, outcome)
        return outcome if isinstance(outcome, Network) else None

    def settle(
        self, architecture: Architecture, data: LabelledPoints
    ) -> tuple[str, Iterable[Step]]:
        """Return the verdict and its steps unchecked, to stand inside a larger certificate."""
        outcome = self._search(architecture, data)
        return _verdict(outcome), steps_for(outcome)

    def check(self, architecture: Architecture, data: LabelledPoints, outcome: Outcome) -> None:
        """Have the checker confirm the outcome of a search."""
        self.certify(architecture, data, _verdict(outcome), partial(steps_for, outcome))

    def certify(
        self,
        architecture: Architecture,
        data: LabelledPoints,
        verdict: str,
        steps: Callable[[], Iterable[Step]],
        outputs: Sequence[str] | None = None,
        path: Path | None = None,
    ) -> tuple[str, ...]:
        """Have the steps checked, write them to `path`, and return the lemmas taken on trust."""
        claim = realizability_claim(architecture, data, verdict, outputs)
        try:
            return certify(claim, steps(), path, self.deadline.check, self.jobs)
        except Uncertified as reason:
            if verdict == "yes" or not any(spec.kind.values for spec in architecture.units):
                raise
            self.uncertified = str(reason)
            return ()

    def _search(self, architecture: Architecture, data: LabelledPoints) -> Outcome:
        if architecture.is_separate_neurons:
            return self._fit_neurons(architecture, data)
        from threshcap.solver.portfolio import decide_network

        outcome = decide_network(architecture, data, "auto", self.deadline)
        assert outcome is not None, "a complete search gave up"
        return outcome

    def _fit_neurons(self, architecture: Architecture, data: LabelledPoints) -> Outcome:
        from threshcap.solver.separability.fit_neuron import fit_neuron

        units = {}
        for output, node in enumerate(architecture.output_nodes):
            outcome = fit_neuron(data, output, architecture.spec(node), self.deadline)
            if not isinstance(outcome, Unit):
                return outcome
            units[node] = outcome
        return Network(architecture, tuple(units[node] for node in sorted(units)))


def _verdict(outcome: Outcome) -> str:
    return "yes" if isinstance(outcome, Network) else "no"
