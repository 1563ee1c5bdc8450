"""Refuting a branch, or finding a point in it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from math import ceil, floor

from threshcap.models.evidence import Step
from threshcap.proofs.checker.reals import algebra
from threshcap.proofs.checker.reals.algebra import ONE, Poly, Symbol, alone, base_of, constant
from threshcap.proofs.checker.reals.facts import (
    ANY,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    Signs,
    evident_signs,
)
from threshcap.proofs.checker.reals.intervals import is_analytic
from threshcap.proofs.checker.reals.meaning import PIECEWISE, substitute
from threshcap.proofs.prover import rewriting
from threshcap.proofs.prover.effort import SETBACKS, Effort, Stuck
from threshcap.proofs.prover.identities import REACHES, identities
from threshcap.proofs.prover.line import Line
from threshcap.proofs.prover.numerics import approximate
from threshcap.proofs.prover.points import Hunt, Values
from threshcap.proofs.prover.polynomials import factored
from threshcap.proofs.prover.radicals import sides_to_square
from threshcap.proofs.prover.state import RELATION, Proof, State, Term, combination

__all__ = ["LEVELS", "Refuter"]

LEVELS = range(len(REACHES))

_MAX_MARKS = 60
_MAX_DEPTH = 24


def cases(poly: Poly, *relations: str) -> Step:
    return {"rule": "cases", "on": str(poly), "relations": list(relations)}


class Refuter:
    """`offer` is given each point that seems to be in the branch, and raises to end the search."""

    def __init__(self, effort: Effort, offer: Callable[[Values], None] | None) -> None:
        self._effort, self._offer = effort, offer
        self._level = self._depth = 0
        self._proofs: dict[State, Proof] = {}

    def attempt(self, state: State, level: int) -> Proof | None:
        self._level = level
        with suppress(*SETBACKS):
            return self._case(state)
        return None

    def _case(self, state: State) -> Proof:
        if state not in self._proofs:
            if self._depth > _MAX_DEPTH:
                raise Stuck
            self._depth += 1
            try:
                self._proofs[state] = self._refute(state)
            finally:
                self._depth -= 1
        return self._proofs[state]

    def _fork(
        self, state: State, step: Step, adjust: Callable[[State], State] = lambda own: own
    ) -> Proof:
        """Later cases are searched even if an earlier one is stuck: they may hold a point."""
        move = state.move(step)
        proofs = []
        for case in state.inside(move):
            with suppress(*SETBACKS):
                proofs.append(self._case(adjust(case)))
                continue
            if self._offer is None:
                break
        if len(proofs) < len(move.after):
            raise Stuck
        return Proof((*state.moves, move), tuple(proofs))

    def _having(self, state: State, poly: Poly, signs: Signs) -> tuple[State, int] | None:
        """Prove a small lemma from the facts without denominators, and return its number."""
        if (index := state.find(poly, signs)) is not None:
            return state, index
        if evident_signs(poly) <= signs:
            return state.do(combination([Term((), poly)], poly)), state.last + 1
        move = state.move(cases(poly, RELATION[ANY - signs], RELATION[signs]))
        inner = state.inside(move)[0]
        unfit = {
            index
            for index, (own, _) in enumerate(state.branch.facts)
            if index == state.goal or algebra.denominator(own) or _has_functions(own)
        }
        inner = replace(inner, goal=inner.last, retired=inner.retired | unfit).marked("lemma")
        lemma = Refuter(self._effort, None).attempt(inner, 0)
        return lemma and (state.after(move._replace(lemma=lemma)), state.last + 1)

    def _refute(self, state: State) -> Proof:
        while True:
            self._effort.check()
            if proof := rewriting.contradiction(state):
                return proof
            simpler = (
                rewriting.eliminated(state)
                or rewriting.rounded(state)
                or rewriting.floors_bounded(state)
            )
            if not simpler:
                break
            state = simpler
        symbols = [s for poly, _ in state.live.values() for s, _ in poly.all_powers()]
        piecewise = [s for s in symbols if s.kind in PIECEWISE]
        is_smooth = all(is_analytic(poly) for poly, _ in state.live.values())
        if is_smooth and (proof := self._on_line(state)):
            return proof
        if not piecewise or not self._depth > 1:
            if proof := self._hunt(state):
                return proof
        if piecewise:
            with suppress(*SETBACKS):
                return self._by_identity(_only_linear(state), 0, degrees=1)
            return self._fork(state, {"rule": "unfold", "symbol": str(piecewise[0])})
        if state.goal in state.live and state.live[state.goal].signs == NONZERO:
            return self._apart(state, state.goal)
        return self._polynomial(state)

    def _apart(self, state: State, index: int) -> Proof:
        step = cases(state.live[index].poly, "<", ">")
        return self._fork(state, step, lambda case: case.superseding(index))

    def _on_line(self, state: State) -> Proof | None:
        """If the goal has one variable, try the facts that have no other."""
        focus = (
            state.live[state.goal].poly.variables if state.goal in state.live else state.variables
        )
        is_alone = len(state.variables) == 1
        if len(focus) != 1:
            return None
        x = min(focus)
        facts = {i: own for i, own in state.live.items() if own.poly.variables == {x}}
        is_linear = all(own.poly.powers == [(x, 1)] for own in facts.values())
        line = Line(facts, x, x in state.branch.integers, self._effort)
        with suppress(*SETBACKS):
            for value in line.points() if is_alone and self._offer else ():
                self._report(state, {x: value})
        with suppress(*SETBACKS):  # An identity is easier to read.
            is_plain = all(algebra.is_polynomial(own.poly) for own in facts.values())
            if is_plain and (is_linear or is_alone):
                return self._by_identity(state, 0, degrees=1 if is_linear else 0)
        with suppress(*SETBACKS):
            return state.close(line.refutation(40 * 5**self._level))
        return None

    def _report(self, state: State, values: Values) -> None:
        with suppress(*SETBACKS):
            values = dict(values)
            for x, value in reversed(state.solved):
                values |= {y: ONE for y in value.variables if y not in values}
                values[x] = substitute(value, values)
            if self._offer:
                self._offer(values)

    def _hunt(self, state: State) -> Proof | None:
        """A point that fails only by not being whole shows where to split an integer's range."""
        if self._offer is None:
            return None
        for values in islice(Hunt(state, self._effort).points(self._level), 30):
            self._report(state, values)
        if not state.branch.integers or len(state.tried) > _MAX_MARKS:
            return None
        relaxed = replace(state, branch=replace(state.branch, integers=frozenset()))
        for values in islice(Hunt(relaxed, self._effort).points(self._level), 1):
            if tighter := rewriting.rounded(state, is_eager=True):
                with suppress(*SETBACKS):
                    return self._refute(tighter)
            for x, value in values.items():
                place = approximate(value)
                splits = sum(isinstance(mark, Fraction) for mark in state.tried)
                if x in state.branch.integers and place % 1 and splits < 4 + 3 * self._level:
                    step = cases(alone(x) - floor(place), "<=", ">")
                    return self._fork(state.marked(Fraction(splits)), step)
        return None

    def _polynomial(self, state: State) -> Proof:
        cleared = self._without_denominators(state)
        if isinstance(cleared, Proof):
            return cleared
        if rewriting.eliminated(cleared) and "divided" not in state.tried:
            return self._refute(cleared.marked("divided"))
        for attempt in self._attempts(cleared):
            with suppress(*SETBACKS):
                return attempt()
        raise Stuck

    def _attempts(self, state: State) -> Iterator[Callable[[], Proof]]:
        level, is_lemma = self._level, "lemma" in state.tried
        has_functions = any(_has_functions(poly) for poly, _ in state.live.values())
        if has_functions and not is_lemma:
            state = self._functions_bounded(state)
        yield lambda: self._by_identity(state, 0)
        if is_lemma:
            return
        if "ordered" not in state.tried and (ordered := rewriting.ordered(state)):
            yield lambda: self._by_identity(ordered, 0)
        else:
            ordered = None
        yield lambda: self._squared(state)
        if has_functions:
            points = rewriting.tangent_points(state)
            for chosen in [*([point] for point in points), points] if points else []:
                yield lambda: self._with_tangents(state, chosen)  # noqa: B023
        if level:
            yield lambda: self._by_identity(state, level)
            if ordered:
                yield lambda: self._by_identity(ordered, level)
        yield lambda: self._solved_by_division(ordered.marked("ordered") if ordered else state)
        for index, own in state.live.items() if level else ():
            if own.signs == NONZERO and state.branch.is_whole(own.poly):
                yield lambda: self._apart(state, index)  # noqa: B023
                return

    def _without_denominators(self, state: State) -> State | Proof:
        """Or, where a denominator's sign is open, the whole proof by cases."""
        for index, (poly, signs) in state.live.items():
            if not (below := algebra.denominator(poly)):
                continue
            facts, times = list[int](), ONE
            for symbol, exponent in below:
                base, power = base_of(symbol), ceil(-exponent)
                if symbol.kind == "exp":
                    times *= alone(symbol, -exponent)
                elif signs == ZERO or not base.variables:
                    times *= base**power * (-1 if evident_signs(base**power) == {-1} else 1)
                elif known := self._signed(state, base, power % 2 == 0 or signs == NONZERO):
                    state = known[0]
                    facts += [known[1]] * power
                else:
                    move = state.move(cases(base, "=", "!="))
                    impossible = [Term((state.last + 1,), -alone(symbol, -1)), Term()]
                    lemma = state.inside(move)[0].close(combination(impossible))
                    state = state.after(move._replace(lemma=lemma))
                    if power % 2:
                        return self._fork(state, cases(base, "<", ">"))
                    facts += [state.last] * power
            product = poly * times
            for factor in facts:
                product = _times_base(product, state.branch.facts[factor].poly)
            step = combination([Term((index, *facts), times)], product)
            return self._without_denominators(state.do(step).superseding(index))
        return state

    def _signed(self, state: State, poly: Poly, may_vary: bool) -> tuple[State, int] | None:
        for own, signs in ((poly, NONZERO if may_vary else POSITIVE), (-poly, POSITIVE)):
            if (index := state.find(own, signs)) is not None:
                return state, index
        if "lemma" in state.tried:
            raise Stuck
        return self._having(state, poly, POSITIVE) or self._having(state, -poly, POSITIVE)

    def _solved_by_division(self, state: State) -> Proof:
        for index, x, slope in rewriting.linear_in(state):
            if known := self._signed(state, slope, True):
                state, divisor = known
                poly = state.live[index].poly
                rest = (poly - slope * alone(x)) * algebra.inverse(slope)
                same = state.branch.facts[divisor].poly == slope
                step = combination(
                    [Term((index,), ONE if same else -ONE)], rest + alone(x), [divisor]
                )
                state = state.do(step).superseding(index)
                state = state.do({"rule": "substitute", "fact": state.last, "variable": str(x)})
                return self._refute(replace(state, solved=(*state.solved, (x, -rest))))
        raise Stuck

    def _squared(self, state: State) -> Proof:
        """From large - small >= 0 and small >= 0 follows large^2 - small^2 >= 0."""
        for index, (poly, signs) in state.live.items():
            if signs & NONZERO != POSITIVE or not (sides := sides_to_square(poly)):
                continue
            for large, small in (sides, (-sides[1], -sides[0])):
                if known := self._having(state, small, NONNEGATIVE):
                    state, bound = known
                    if not evident_signs(large) <= NONNEGATIVE:
                        state = state.do(combination([Term((index,)), Term((bound,))], large))
                    terms = [Term((index, index)), Term((index, bound), constant(2))]
                    step = combination(terms, large**2 - small**2)
                    return self._refute(state.do(step).superseding(index))
            for side in (sides[1], -sides[0]):
                if state.find(-side, POSITIVE) is None:
                    return self._fork(state, cases(side, ">=", "<"))
            # Both sides have the sign that makes the fact true, so it says nothing more.
            goal = state.find(-sides[1], POSITIVE) if index == state.goal else state.goal
            return self._refute(replace(state, goal=goal, retired=state.retired | {index}))
        raise Stuck

    def _functions_bounded(self, state: State) -> State:
        """Compare each exponential and logarithm with its value at a bound on its variables."""
        ends: dict[Symbol, list[Poly]] = {}
        for poly, signs in state.live.values():
            if (
                [e for _, e in poly.powers] == [1]
                and algebra.is_polynomial(poly)
                and signs != NONZERO
            ):
                x = poly.powers[0][0]
                ends.setdefault(x, []).append(alone(x) - poly * Fraction(1, poly.terms[((x, 1),)]))
        symbols = {
            s for p, _ in state.live.values() for s, _ in p.powers if s.kind in ("exp", "log")
        }
        for symbol in sorted(own for own in symbols if len(own.variables) == 1):
            for end in ends.get(x := min(symbol.variables), []):
                with suppress(*SETBACKS):
                    gap = alone(symbol) - substitute(alone(symbol), {x: end})
                    known = self._having(state, gap, NONNEGATIVE) or self._having(
                        state, -gap, NONNEGATIVE
                    )
                    state = known[0] if known else state
        return state

    def _with_tangents(self, state: State, points: Sequence[Poly]) -> Proof:
        for point in points:
            state = state.do({"rule": "tangent", "at": str(point)})
        cleared = self._without_denominators(state.marked("no tangents"))
        return (
            cleared
            if isinstance(cleared, Proof)
            else self._by_identity(cleared, min(self._level, 1), sdp=False)
        )

    def _by_identity(
        self, state: State, level: int, degrees: int | None = None, sdp: bool = True
    ) -> Proof:
        reach = REACHES[level]
        reach = reach._replace(
            degrees=reach.degrees if degrees is None else degrees, unknowns=reach.unknowns * sdp
        )
        state = rewriting.symbols_bounded(state)
        for terms in islice(identities(state, reach, self._effort), 2):
            with suppress(*SETBACKS):
                return self._strictly(state, terms, is_quick=degrees is not None)
        raise Stuck

    def _strictly(self, state: State, terms: list[Term], is_quick: bool) -> Proof:
        """The identity refutes once a term is positive. So refute the cases where a factor is 0."""

        def doubts(term: Term) -> list[Poly]:
            weak = [
                state.branch.facts[i].poly for i in term.facts if 0 in state.branch.facts[i].signs
            ]
            roots = (
                [factor for factor, _ in factored(term.square)[1]]
                if 0 in evident_signs(term.square)
                else []
            )
            return list(dict.fromkeys(weak + roots))

        def cost(term: Term) -> tuple[int, int]:
            own = [poly for poly in doubts(term) if state.find(poly, NONZERO) is None]
            return sum(len(poly.powers) for poly in own), sum(len(str(poly)) for poly in own)

        is_strict = state.goal is None or 0 not in state.branch.facts[state.goal].signs
        usable = [
            term
            for term in terms
            if all(state.branch.facts[i].signs != ZERO for i in term.facts)
            and (is_strict or state.goal not in term.facts)
        ]
        usable.sort(key=lambda own: len(own.square.terms))
        usable = [t for t in usable[:40] if state.tried.isdisjoint(doubts(t))]
        if not usable:
            raise Stuck
        chosen = min(usable, key=cost)
        facts, square = list(chosen.facts), chosen.square
        for poly in doubts(chosen):
            is_fact = any(state.branch.facts[i].poly == poly for i in chosen.facts)
            if is_quick:
                raise Stuck
            if state.find(poly, POSITIVE if is_fact else NONZERO) is None:
                move = state.move(cases(poly, "=", ">" if is_fact else "!="))
                lemma = self._case(state.inside(move)[0].marked(poly))
                state = state.after(move._replace(lemma=lemma))
            if (strict := state.find(poly, POSITIVE)) is not None:
                facts = [strict if state.branch.facts[i].poly == poly else i for i in facts]
        if 0 in evident_signs(square):
            square, factors = factored(square)
            for factor, exponent in factors:
                facts += [state.find(factor, NONZERO) or 0] * 2 * exponent
        strengthened = Term(tuple(facts), chosen.times, square)
        return state.close(combination([strengthened if t is chosen else t for t in terms]))


def _has_functions(poly: Poly) -> bool:
    return any(s.kind in ("exp", "log") and s.variables for s, _ in poly.powers)


def _only_linear(state: State) -> State:
    others = {
        index
        for index, (poly, _) in enumerate(state.branch.facts)
        if not algebra.is_polynomial(poly) or any(sum(e for _, e in m) > 1 for m in poly.terms)
    }
    goal = None if state.goal in others else state.goal
    return replace(state, goal=goal, retired=state.retired | others)


def _times_base(poly: Poly, factor: Poly) -> Poly:
    """Multiply so that a denominator cancels, which expanding the product would not do."""
    ((monomial, scale),) = algebra.inverse(factor).terms.items()
    return algebra.divided(poly, monomial) * (1 / Fraction(scale))
