"""Refuting a branch, or finding a point in it: which tactic comes when."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from math import floor

from threshcap.proofs.checker.inequality.algebra import ONE, Symbol, alone, is_polynomial
from threshcap.proofs.checker.inequality.expansion import PIECEWISE, substitute
from threshcap.proofs.checker.inequality.facts import NONZERO
from threshcap.proofs.checker.inequality.sign_proofs import is_analytic
from threshcap.proofs.prover.base.effort import SETBACKS, Stuck
from threshcap.proofs.prover.base.real_numbers import approximate
from threshcap.proofs.prover.base.search import Search, Values, cases, has_functions
from threshcap.proofs.prover.base.state import Proof, State
from threshcap.proofs.prover.counterexamples.sampling import Hunt
from threshcap.proofs.prover.sum_of_squares.identities import REACHES
from threshcap.proofs.prover.tactics import rewriting
from threshcap.proofs.prover.tactics.by_identity import by_identity
from threshcap.proofs.prover.tactics.denominators import by_division, without_denominators
from threshcap.proofs.prover.tactics.elimination import by_projection
from threshcap.proofs.prover.tactics.exp_and_log import by_tangents, functions_bounded
from threshcap.proofs.prover.tactics.radicals import by_squaring
from threshcap.proofs.prover.univariate.cover import Line

__all__ = ["LEVELS", "Refuter"]

# The search is run at each level in turn, so that no hard case starves an easy one.
LEVELS = range(len(REACHES))

_LINEAR = REACHES[0]._replace(degrees=1)
_EVIDENT = REACHES[0]._replace(degrees=0)


class Refuter(Search):
    def refute(self, state: State) -> Proof:
        while True:
            self.effort.check()
            if proof := rewriting.contradiction(state):
                return proof
            if not (simpler := rewriting.simplified(state)):
                break
            state = simpler
        symbols = (s for poly, _ in state.live.values() for s, _ in poly.all_powers())
        piecewise = next((s for s in symbols if s.kind in PIECEWISE), None)
        if not piecewise and (proof := self._on_line(state)):
            return proof
        if self.depth > 1 or piecewise:
            with suppress(*SETBACKS):
                return by_identity(self, _only_linear(state), _LINEAR, may_split=False)
        if (self.depth == 1 or not piecewise) and (proof := self._hunt(state)):
            return proof
        if piecewise:
            return self.fork(state, {"rule": "unfold", "symbol": str(piecewise)})
        if state.goal in state.live and state.live[state.goal].signs == NONZERO:
            return self._apart(state, state.goal)
        cleared = without_denominators(self, state)
        if isinstance(cleared, Proof):
            return cleared
        is_simpler = rewriting.simplified(cleared) or len(_focus(cleared)) < len(_focus(state))
        if is_simpler and Refuter not in state.tried:
            return self.refute(cleared.marked(Refuter))
        for tactic in self._tactics(cleared):
            with suppress(*SETBACKS):
                return tactic()
        raise Stuck

    def _tactics(self, state: State) -> Iterator[Callable[[], Proof]]:
        """For facts without denominators, the cheapest first."""
        yield partial(by_identity, self, state, REACHES[0])
        if state.is_lemma:
            return
        ordered = rewriting.ordered(state)
        if ordered:
            yield partial(by_identity, self, ordered, REACHES[0])
        yield partial(by_squaring, self, state)
        if any(has_functions(poly) for poly, _ in state.live.values()):
            yield partial(by_projection, self, state)
            state = functions_bounded(self, state)
            yield partial(by_identity, self, state, REACHES[0])
            if by_tangents not in state.tried:
                yield partial(by_tangents, self, state)
        for own in (state, ordered) if self.level else ():
            if own:
                yield partial(by_identity, self, own, REACHES[self.level])
        if self.level == 1:
            yield partial(by_projection, self, state)
        yield partial(by_division, self, ordered or state)
        unequal = [index for index, own in state.live.items() if own.signs == NONZERO]
        for index in [i for i in unequal if state.branch.is_whole(state.live[i].poly)][:1]:
            yield partial(self._apart, state, index)

    def _apart(self, state: State, index: int) -> Proof:
        return self.fork(state, cases(state.live[index].poly, "<", ">"), superseding=index)

    def _on_line(self, state: State) -> Proof | None:
        """If the goal has one variable, try the facts that have no other."""
        focus = _focus(state)
        facts = {i: own for i, own in state.live.items() if own.poly.variables == focus}
        if len(focus) != 1 or not all(is_analytic(poly) for poly, _ in facts.values()):
            return None
        x = min(focus)
        line = Line(facts, x, x in state.branch.integers, self.effort)
        with suppress(*SETBACKS):
            for value in line.points() if self.offer and len(state.variables) == 1 else ():
                self._report(state, {x: value})
        if all(is_polynomial(poly) for poly, _ in facts.values()):
            with suppress(*SETBACKS):  # An identity is easier to read.
                return by_identity(self, state, _EVIDENT, may_split=False)
        with suppress(*SETBACKS):
            return state.close(line.refutation(40 * 5**self.level))
        plain = {i: own for i, own in facts.items() if i == state.goal or is_polynomial(own.poly)}
        if plain != facts:  # The zeros of the other facts may only be in the way.
            with suppress(*SETBACKS):
                line = Line(plain, x, x in state.branch.integers, self.effort)
                return state.close(line.refutation(40))
        return None

    def _report(self, state: State, values: Values) -> None:
        with suppress(*SETBACKS):
            values = dict(values)
            for x, value in reversed(state.solved):
                values |= {y: ONE for y in value.variables if y not in values}
                values[x] = substitute(value, values)
            if self.offer:
                self.offer(values)

    def _hunt(self, state: State) -> Proof | None:
        """A point that fails only by not being whole shows where to split an integer's range."""
        if self.offer is None:
            return None
        for values in islice(Hunt(state, self.effort).points(self.level), 30):
            self._report(state, values)
        if state.branch.integers.isdisjoint(state.variables):
            return None
        relaxed = replace(state, branch=replace(state.branch, integers=frozenset()))
        for values in islice(Hunt(relaxed, self.effort).points(self.level), 1):
            if tighter := rewriting.rounded(state, is_eager=True):
                with suppress(*SETBACKS):
                    return self.refute(tighter)
            for x, value in values.items():
                place = approximate(value)
                if x in state.branch.integers and place % 1 and self.depth <= 4 + 4 * self.level:
                    return self.fork(state, cases(alone(x) - floor(place), "<=", ">"))
        return None


def _focus(state: State) -> frozenset[Symbol]:
    if state.goal in state.live:
        return state.live[state.goal].poly.variables
    return frozenset(state.variables)


def _only_linear(state: State) -> State:
    others = {i for i, own in enumerate(state.branch.facts) if not rewriting.is_linear(own.poly)}
    return replace(
        state, goal=None if state.goal in others else state.goal, retired=state.retired | others
    )
