"""Proof by contradiction: the search that shows that a branch has no point.

A branch is simplified, searched for a counterexample, split into cases until it is smooth and
free of denominators, and then handed to each of the tactics in `table.py`.
A tactic raises `Stuck` if it fails.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from math import floor
from typing import ClassVar

from threshcap.proofs.checker.inequality.algebra import (
    ONE,
    Poly,
    Symbol,
    alone,
    is_polynomial,
)
from threshcap.proofs.checker.inequality.facts import NONZERO
from threshcap.proofs.checker.inequality.functions import DISCRETE, PIECEWISE, substitute
from threshcap.proofs.checker.inequality.sign_proofs import is_analytic
from threshcap.proofs.prover.base.exact import approximate
from threshcap.proofs.prover.base.monte_carlo import has_points
from threshcap.proofs.prover.base.search import (
    Search,
    Values,
    cases,
)
from threshcap.proofs.prover.base.state import SETBACKS, Proof, State, Stuck
from threshcap.proofs.prover.sampling import PointSearch
from threshcap.proofs.prover.sum_of_squares.identities import REACHES
from threshcap.proofs.prover.sums.recurrences import (
    to_unfold,
)
from threshcap.proofs.prover.sums.series import by_convergence, by_limits
from threshcap.proofs.prover.table import DISCRETE_TACTICS, POWER_TACTICS, TACTICS, Forms, Tactic
from threshcap.proofs.prover.tactics import rewriting
from threshcap.proofs.prover.tactics.algebraic import (
    by_either_sign,
    by_identity,
    without_denominators,
)
from threshcap.proofs.prover.univariate import Line

__all__ = ["LEVELS", "Refuter"]

# The search is run at each level in turn, so that no hard case starves an easy one.
LEVELS = range(len(REACHES))

# Identities of the first degree, and those that need no search at all.
_LINEAR = REACHES[0]._replace(degrees=1)
_EVIDENT = REACHES[0]._replace(degrees=0)
_SIGN_ATTEMPTS = 40
_MAX_OFFERS = 30


class Refuter(Search):
    """The search with all its tactics. Another table switches some off, or adds more."""

    tactics: ClassVar[Sequence[Tactic]] = TACTICS
    power_tactics: ClassVar[Sequence[Tactic]] = POWER_TACTICS
    discrete_tactics: ClassVar[Sequence[Tactic]] = DISCRETE_TACTICS

    def refute(self, state: State) -> Proof:
        """Prove that no point meets the facts, or raise `Stuck`. Points found are offered."""
        while True:
            self.deadline.check()
            if proof := rewriting.contradiction(state):
                return proof
            if state.symbols(*DISCRETE):
                if self.offer is not None:
                    return self.reduced(state)
                return self._refute_discrete(state)
            if not (simpler := rewriting.simplified(state)):
                break
            state = simpler
        is_subgoal = self.offer is None and not state.is_lemma
        if is_subgoal and has_points(list(state.live.values()), state.branch.integers):
            raise Stuck
        if piecewise := state.symbols(*PIECEWISE):
            return self._refute_piecewise(state, piecewise[0])
        return self._refute_smooth(state)

    def explore(self, state: State, level: int) -> None:
        """Offer the points found in a branch, with no attempt at a proof."""
        self.level = level
        with suppress(*SETBACKS):
            while not rewriting.contradiction(state):
                if not (simpler := rewriting.simplified(state)):
                    if state.variables:
                        self._offer_points(state)
                    else:
                        self._offer_point(state, {})
                    break
                state = simpler

    def _by_first(self, tactics: Sequence[Tactic], forms: Forms) -> Proof | None:
        for tactic in tactics:
            if tactic.is_quick or not forms.written.is_lemma:
                with suppress(*SETBACKS):
                    if state := tactic.takes(forms):
                        return tactic.run(self, state)
        return None

    def _refute_discrete(self, state: State) -> Proof:
        if proof := rewriting.out_of_bounds(state):
            return proof
        moves = (
            rewriting.rounded,
            rewriting.equated,
            rewriting.integer_solved,
            rewriting.sums_cancelled,
        )
        if simpler := next(filter(None, (move(state) for move in moves)), None):
            return self.refute(simpler)
        if state.symbols("convergence"):
            return by_convergence(self, state)
        if state.symbols("series") and not state.has_tried(by_limits):
            with suppress(*SETBACKS):
                return by_limits(self, state.marked(by_limits))
        if symbol := to_unfold(state):
            return self.fork(state.marked(to_unfold), {"rule": "unfold", "symbol": str(symbol)})
        untried = [tactic for tactic in self.discrete_tactics if not state.has_tried(tactic.run)]
        if proof := self._by_first(untried, Forms(self, state, state)):
            return proof
        raise Stuck

    def _refute_piecewise(self, state: State, symbol: Symbol) -> Proof:
        """Split on an abs, min or max, unless the linear facts already conflict."""
        if proof := self._by_linear_facts(state):
            return proof
        if self._is_first_branch and (proof := self._sample_and_branch(state)):
            return proof
        return self.fork(state, {"rule": "unfold", "symbol": str(symbol)})

    def _refute_smooth(self, state: State) -> Proof:
        if proof := self._in_one_variable(state):
            return proof
        if not self._is_first_branch and (proof := self._by_linear_facts(state)):
            return proof
        if proof := self._sample_and_branch(state):
            return proof
        if state.goal in state.live and state.live[state.goal].signs == NONZERO:
            return by_either_sign(self, state, state.goal)
        cleared = without_denominators(self, state)
        if isinstance(cleared, Proof):
            return cleared
        # Clearing can make an equation solvable, or cancel a variable. Then start again, once.
        lost_a_variable = len(_goal_variables(cleared)) < len(_goal_variables(state))
        if (lost_a_variable or rewriting.simplified(cleared)) and not state.has_tried(
            without_denominators
        ):
            return self.refute(cleared.marked(without_denominators))
        if proof := self._by_first(self.tactics, Forms(self, state, cleared)):
            return proof
        if not state.is_lemma and state.negated_goal:
            self.unproved.append(state)
        raise Stuck

    @property
    def _is_first_branch(self) -> bool:
        return self.depth <= 1

    def _by_linear_facts(self, state: State) -> Proof | None:
        """Refute the linear facts alone, by Farkas's lemma."""
        facts = enumerate(state.branch.facts)
        others = {index for index, fact in facts if not rewriting.is_linear(fact.poly)}
        goal = None if state.goal in others else state.goal
        linear = replace(state, goal=goal, retired=state.retired | others)
        with suppress(*SETBACKS):
            return by_identity(self, linear, _LINEAR, may_split=False)
        return None

    def _in_one_variable(self, state: State) -> Proof | None:
        """If the goal has one variable, refute the facts that have no other, by their signs."""
        variables = _goal_variables(state)
        facts = {i: fact for i, fact in state.live.items() if fact.poly.variables == variables}
        if len(variables) != 1 or not all(is_analytic(poly) for poly, _ in facts.values()):
            return None
        (x,) = variables
        is_integer = x in state.branch.integers
        line = Line(facts, x, is_integer, self.deadline)
        if self.offer and len(state.variables) == 1:
            with suppress(*SETBACKS):
                for value in line.points():
                    self._offer_point(state, {x: value})
        if all(is_polynomial(poly) for poly, _ in facts.values()):
            with suppress(*SETBACKS):  # An identity is easier to read.
                return by_identity(self, state, _EVIDENT, may_split=False)
        has_power = state.negated_goal and _has_variable_power(state.negated_goal.poly)
        if has_power and (proof := self._by_first(self.power_tactics, Forms(self, state, state))):
            return proof
        with suppress(*SETBACKS):
            return state.close(line.refutation(_SIGN_ATTEMPTS * 5**self.level))
        plain = {
            i: fact for i, fact in facts.items() if i == state.goal or is_polynomial(fact.poly)
        }
        if plain != facts:  # The zeros of the other facts may only be in the way.
            with suppress(*SETBACKS):
                line = Line(plain, x, is_integer, self.deadline)
                return state.close(line.refutation(_SIGN_ATTEMPTS))
        return None

    def _offer_point(self, state: State, values: Values) -> None:
        """Offer a point, with values restored for the variables that were eliminated."""
        with suppress(*SETBACKS):
            values = dict(values)
            for x, value in reversed(state.solved):
                values |= {y: ONE for y in value.variables if y not in values}
                values[x] = substitute(value, values)
            if self.offer:
                self.offer(values)

    def _sample_and_branch(self, state: State) -> Proof | None:
        """Offer the points found in the branch. With integers, go on to branch and bound."""
        if self.offer is None:
            return None
        self._offer_points(state)
        if state.branch.integers.isdisjoint(state.variables):
            return None
        return self._by_branch_and_bound(state)

    def _offer_points(self, state: State) -> None:
        for values in islice(PointSearch(state, self.deadline).points(self.level), _MAX_OFFERS):
            self._offer_point(state, values)

    def _by_branch_and_bound(self, state: State) -> Proof | None:
        """Cut off a real point of the branch, by rounding a bound or splitting at an integer."""
        relaxed = replace(state, branch=replace(state.branch, integers=frozenset()))
        point = next(PointSearch(relaxed, self.deadline).points(self.level), None)
        if point is None:
            return None
        if tighter := rewriting.rounded(state, is_eager=True):
            with suppress(*SETBACKS):
                return self.refute(tighter)
        for x, value in point.items():
            place = approximate(value)
            if x in state.branch.integers and place % 1 and self.depth <= 4 + 4 * self.level:
                return self.fork(state, cases(alone(x) - floor(place), "<=", ">"))
        return None


def _has_variable_power(poly: Poly) -> bool:
    """Whether an exponent is more than a polynomial in the variables, as in x^x or 2^sqrt(x)."""
    exponents = (symbol.arguments[0] for symbol, _ in poly.powers if symbol.kind == "exp")
    return any(
        s.variables and (s.kind != "variable" or e % 1)
        for exponent in exponents
        for s, e in exponent.powers
    )


def _goal_variables(state: State) -> frozenset[Symbol]:
    """The variables of the goal, or of all the facts if there is none."""
    if state.goal in state.live:
        return state.live[state.goal].poly.variables
    return frozenset(state.variables)
