"""Questions of realizability that other commands ask along the way."""

from collections.abc import Iterable
from dataclasses import dataclass

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import Uncertified
from threshcap.models.evidence import Refutation, Step, Witness, steps_for
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.proofs.certificate import certify, realizability_claim

__all__ = ["Decider"]


@dataclass
class Decider:
    """`is_certified` ends if a no about finite sets of weights is beyond the checker."""

    deadline: Deadline
    is_certified: bool = True

    def decide(self, architecture: Architecture, data: LabelledPoints) -> Network | None:
        """A network, or None for a no. The checker has seen either."""
        outcome = self._outcome(architecture, data)
        self.check(architecture, data, outcome)
        return outcome if isinstance(outcome, Network) else None

    def settle(
        self, architecture: Architecture, data: LabelledPoints
    ) -> tuple[str, Iterable[Step]]:
        """The verdict and its steps, unchecked, to stand inside a larger certificate."""
        outcome = self._outcome(architecture, data)
        return _verdict(outcome), steps_for(outcome)

    def _outcome(
        self, architecture: Architecture, data: LabelledPoints
    ) -> Network | Witness | Refutation:
        from threshcap.solver.portfolio import decide_network

        outcome = decide_network(architecture, data, "auto", self.deadline)
        assert outcome is not None, "a complete search gave up"
        return outcome

    def check(
        self,
        architecture: Architecture,
        data: LabelledPoints,
        outcome: Network | Witness | Refutation,
    ) -> None:
        claim = realizability_claim(architecture, data, _verdict(outcome))
        try:
            certify(claim, steps_for(outcome), None, self.deadline.check)
        except Uncertified:
            if isinstance(outcome, Network) or not architecture.kind.values:
                raise
            self.is_certified = False


def _verdict(outcome: object) -> str:
    return "yes" if isinstance(outcome, Network) else "no"
