"""The prover's search, with the tactics that suit the bound of an optimum."""

from collections.abc import Callable, Collection, Iterator
from functools import partial

from threshcap.proofs.optima.ascent import Ascent
from threshcap.proofs.optima.raising import by_raising
from threshcap.proofs.prover.base.state import Proof, State
from threshcap.proofs.prover.strategy import Refuter
from threshcap.proofs.prover.tactics import rewriting

__all__ = ["climber"]

_QUICK_TACTICS = 2  # The prover's first ones are often enough.


def climber(variables: Collection[str]) -> type[Refuter]:
    """A search that is told which names are variables. It leaves the parameters in place."""

    class Climber(Refuter):
        def refute(self, state: State) -> Proof:
            for index, x, slope in rewriting.solvable(state):
                if x in variables and slope.rational is not None:
                    return self.refute(rewriting.substituted(state, index, x))
            return super().refute(state)

        def _tactics(self, written: State, state: State) -> Iterator[Callable[[], Proof]]:
            for place, tactic in enumerate(super()._tactics(written, state)):
                if place == _QUICK_TACTICS and state.denial:
                    yield partial(by_raising, self, state)
                    moving = [x for x in state.variables if x in variables]
                    yield from (partial(Ascent(self, x, moving == [x]).of, state) for x in moving)
                yield tactic

    return Climber
