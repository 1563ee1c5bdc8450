"""Proof by contradiction: which tactic is tried when, to show that a branch has no point.

A branch is simplified, searched for a counterexample, split into cases until it is smooth and
free of denominators, and then handed to each tactic in turn. A tactic raises `Stuck` if it fails.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from math import floor

from threshcap.proofs.checker.inequality.algebra import (
    ONE,
    Poly,
    Symbol,
    alone,
    denominator,
    is_polynomial,
)
from threshcap.proofs.checker.inequality.facts import NONZERO
from threshcap.proofs.checker.inequality.functions import DISCRETE, PIECEWISE, substitute
from threshcap.proofs.checker.inequality.sign_proofs import is_analytic
from threshcap.proofs.prover.base.monte_carlo import has_points
from threshcap.proofs.prover.base.real_numbers import approximate
from threshcap.proofs.prover.base.search import (
    NO_MORE_GUESSES,
    Search,
    Values,
    cases,
    has_functions,
)
from threshcap.proofs.prover.base.setbacks import SETBACKS, Stuck
from threshcap.proofs.prover.base.state import Proof, State
from threshcap.proofs.prover.counterexamples.sampling import Hunt
from threshcap.proofs.prover.sum_of_squares.identities import REACHES
from threshcap.proofs.prover.sums.methods import by_discrete_methods
from threshcap.proofs.prover.tactics import rewriting
from threshcap.proofs.prover.tactics.by_identity import by_identity
from threshcap.proofs.prover.tactics.change_of_variables import (
    by_change_of_variables,
    by_naming_logarithms,
    by_naming_powers,
)
from threshcap.proofs.prover.tactics.denominators import by_division, without_denominators
from threshcap.proofs.prover.tactics.elimination import by_projection
from threshcap.proofs.prover.tactics.exp_and_log import (
    by_halving_tangent,
    by_means,
    by_tangents,
    functions_bounded,
)
from threshcap.proofs.prover.tactics.jensen import by_tangents_of_roots
from threshcap.proofs.prover.tactics.logarithms import by_logarithm_of_a_sum, in_normal_form
from threshcap.proofs.prover.tactics.mean_value import by_monotonicity
from threshcap.proofs.prover.tactics.radicals import by_squaring
from threshcap.proofs.prover.tactics.residues import by_residues, by_small_floors
from threshcap.proofs.prover.univariate.cover import Line

__all__ = ["LEVELS", "Refuter"]

# The search is run at each level in turn, so that no hard case starves an easy one.
LEVELS = range(len(REACHES))

# Identities of the first degree, and those that need no search at all.
_LINEAR = REACHES[0]._replace(degrees=1)
_EVIDENT = REACHES[0]._replace(degrees=0)
_SIGN_ATTEMPTS = 40
_MAX_OFFERS = 30
# How many moves that may lose something can follow each other, at each level.
_GUESSES = (4, 5, 6)


class Refuter(Search):
    """The search with all its tactics."""

    def refute(self, state: State) -> Proof:
        """Prove that no point meets the facts, or raise `Stuck`. Points found are offered."""
        while True:
            self.deadline.check()
            if proof := rewriting.contradiction(state):
                return proof
            if state.symbols(*DISCRETE):
                if self.offer is not None:
                    return self.reduced(state)
                return by_discrete_methods(self, state)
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

    def _refute_piecewise(self, state: State, symbol: Symbol) -> Proof:
        """Split on an abs, min or max, unless the linear facts already conflict."""
        if proof := self._by_linear_facts(state):
            return proof
        if self._is_first_branch and (proof := self._hunt(state)):
            return proof
        return self.fork(state, {"rule": "unfold", "symbol": str(symbol)})

    def _refute_smooth(self, state: State) -> Proof:
        if proof := self._in_one_variable(state):
            return proof
        if not self._is_first_branch and (proof := self._by_linear_facts(state)):
            return proof
        if proof := self._hunt(state):
            return proof
        if state.goal in state.live and state.live[state.goal].signs == NONZERO:
            return self._by_either_sign(state, state.goal)
        cleared = without_denominators(self, state)
        if isinstance(cleared, Proof):
            return cleared
        # Clearing can make an equation solvable, or cancel a variable. Then start again, once.
        lost_a_variable = len(_goal_variables(cleared)) < len(_goal_variables(state))
        if (lost_a_variable or rewriting.simplified(cleared)) and "restart" not in state.tried:
            return self.refute(cleared.marked("restart"))
        for tactic in self._tactics(state, cleared):
            with suppress(*SETBACKS):
                return tactic()
        if not state.is_lemma and state.denial:
            self.unproved.append(state)
        raise Stuck

    @property
    def _is_first_branch(self) -> bool:
        return self.depth <= 1

    def _tactics(self, written: State, state: State) -> Iterator[Callable[[], Proof]]:
        """The tactics, the cheapest first. `state` is the one `written`, without denominators."""
        if not state.is_lemma:
            yield partial(by_residues, self, state)
        yield partial(by_identity, self, state, REACHES[0])
        if state.is_lemma:
            return
        ordered = rewriting.ordered(state)
        if ordered:
            yield partial(by_identity, self, ordered, REACHES[0])
        may_guess = state.guesses < _GUESSES[self.level]
        yield partial(by_naming_powers, self, state)
        if may_guess:
            yield partial(by_tangents_of_roots, self, written)
        if state.symbols("exp", "log"):
            yield partial(self._by_normal_form, written)
            yield partial(by_naming_logarithms, self, written)
        yield partial(by_squaring, self, state)
        is_transcendental = any(has_functions(poly) for poly, _ in state.live.values())
        if is_transcendental:
            yield partial(by_halving_tangent, self, state)
            yield partial(by_means, self, state)
            yield partial(by_projection, self, state)
        if may_guess and state.symbols("exp", "log", "radicand"):
            yield partial(by_change_of_variables, self, written)
        if is_transcendental:
            state = functions_bounded(self, state)
            yield partial(by_identity, self, state, REACHES[0])
            if may_guess:
                yield partial(by_logarithm_of_a_sum, self, written)
                yield partial(by_monotonicity, self, written)
            if by_tangents not in state.tried and state.guesses < NO_MORE_GUESSES:
                yield partial(by_tangents, self, state)
        elif (
            may_guess
            and not ordered
            and (denominator(written.denial.poly) if written.denial else ())
        ):
            yield partial(by_monotonicity, self, written)
        if self.level > 0 and not state.symbols("exp", "log") and state.symbols("radicand"):
            yield partial(self._by_normal_form, written)
        if self.level > 0:
            yield partial(by_identity, self, state, REACHES[self.level])
            if ordered:
                yield partial(by_identity, self, ordered, REACHES[self.level])
        if self.level == 1:
            yield partial(by_projection, self, state)
        yield partial(by_division, self, ordered or state)
        yield partial(by_small_floors, self, state)
        for index, (poly, signs) in state.live.items():
            if signs == NONZERO and state.branch.is_whole(poly):
                yield partial(self._by_either_sign, state, index)
                break

    def _by_normal_form(self, state: State) -> Proof:
        """Take logs, expand them and cancel factors, and start again."""
        if ("normal", state.denial) in state.tried or not (normal := in_normal_form(self, state)):
            raise Stuck
        return self.reduced(normal.marked(("normal", normal.denial)))

    def _by_linear_facts(self, state: State) -> Proof | None:
        """Refute the linear facts alone, by Farkas's lemma."""
        facts = enumerate(state.branch.facts)
        others = {index for index, own in facts if not rewriting.is_linear(own.poly)}
        goal = None if state.goal in others else state.goal
        linear = replace(state, goal=goal, retired=state.retired | others)
        with suppress(*SETBACKS):
            return by_identity(self, linear, _LINEAR, may_split=False)
        return None

    def _by_either_sign(self, state: State, index: int) -> Proof:
        """Split a fact p != 0 into the cases p < 0 and p > 0."""
        return self.fork(state, cases(state.live[index].poly, "<", ">"), superseding=index)

    def _in_one_variable(self, state: State) -> Proof | None:
        """If the goal has one variable, refute the facts that have no other, by their signs."""
        variables = _goal_variables(state)
        facts = {i: own for i, own in state.live.items() if own.poly.variables == variables}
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
        if state.denial and _has_variable_power(state.denial.poly) and not state.is_lemma:
            with suppress(*SETBACKS):
                return self._by_normal_form(state)
        with suppress(*SETBACKS):
            return state.close(line.refutation(_SIGN_ATTEMPTS * 5**self.level))
        plain = {i: own for i, own in facts.items() if i == state.goal or is_polynomial(own.poly)}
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

    def _hunt(self, state: State) -> Proof | None:
        """Offer the points found in the branch. With integers, go on to branch and bound."""
        if self.offer is None:
            return None
        self._offer_points(state)
        if state.branch.integers.isdisjoint(state.variables):
            return None
        return self._by_branch_and_bound(state)

    def _offer_points(self, state: State) -> None:
        for values in islice(Hunt(state, self.deadline).points(self.level), _MAX_OFFERS):
            self._offer_point(state, values)

    def _by_branch_and_bound(self, state: State) -> Proof | None:
        """Cut off a real point of the branch, by rounding a bound or splitting at an integer."""
        relaxed = replace(state, branch=replace(state.branch, integers=frozenset()))
        point = next(Hunt(relaxed, self.deadline).points(self.level), None)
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
        s.variables and (s.kind != "variable" or e % 1) for own in exponents for s, e in own.powers
    )


def _goal_variables(state: State) -> frozenset[Symbol]:
    """The variables of the goal, or of all the facts if there is none."""
    if state.goal in state.live:
        return state.live[state.goal].poly.variables
    return frozenset(state.variables)
