"""Moves that bring a branch nearer to plain polynomial facts. Each returns None if it has none."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from math import ceil, floor

from threshcap.proofs.checker.inequality import algebra
from threshcap.proofs.checker.inequality.algebra import ONE, Poly, Symbol, alone
from threshcap.proofs.checker.inequality.facts import (
    ANY,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    evident_signs,
)
from threshcap.proofs.checker.inequality.rules import is_symmetric
from threshcap.proofs.prover.base.exact import approximate
from threshcap.proofs.prover.base.monte_carlo import slope_in
from threshcap.proofs.prover.base.search import cases, facts_on_signs
from threshcap.proofs.prover.base.state import Proof, State, Summand, combination, sums_in
from threshcap.proofs.prover.sum_of_squares.identities import ring_of

__all__ = [
    "contradiction",
    "equated",
    "integer_solved",
    "is_linear",
    "ordered",
    "out_of_bounds",
    "rounded",
    "simplified",
    "solvable",
    "substituted",
    "sums_cancelled",
    "symbols_bounded",
]


def contradiction(state: State) -> Proof | None:
    """Close the branch if a fact is false term by term, or two facts plainly conflict."""
    for index, (poly, signs) in enumerate(state.branch.facts):
        is_zero = algebra.is_zero(poly)
        evident = ZERO if is_zero else evident_signs(poly)
        if not evident & signs:
            if signs == ZERO:
                return state.close(combination([Summand((index,), -ONE), Summand((), poly)]))
            return state.close(
                combination([Summand((index,)), *[Summand((), -poly)] * (not is_zero)])
            )
        if signs == POSITIVE and (other := state.find(-poly, NONNEGATIVE)) is not None:
            return state.close(combination([Summand((index,)), Summand((other,))]))
        if signs == ZERO:
            for scale in (1, -1):
                if (other := state.find(poly * scale, NONZERO)) is not None:
                    return state.close(
                        combination([Summand((index,), ONE * -scale), Summand((other,))])
                    )
            offset = poly.terms.get((), 0)
            if state.branch.is_whole(poly) and (offset / algebra.content(poly - offset)) % 1:
                return state.close({"rule": "round", "fact": index})
    if state.goal is not None and state.negated_goal and len(state.negated_goal.poly.terms) == 1:
        return out_of_bounds(state, state.goal)
    return None


def out_of_bounds(state: State, index: int = -1) -> Proof | None:
    """Close the branch if plain bounds exclude the signs of a fact, by default the newest."""
    poly = state.branch.facts[index].poly
    if state.branch.signs_of(poly):
        return None
    move = state.move(cases(poly))._replace(uses=tuple(facts_on_signs(state, poly)))
    return Proof((*state.moves, move))


def solvable(state: State) -> Iterator[tuple[int, Symbol, Poly]]:
    """Equations that are linear in a variable, with it and its coefficient. Reals come first."""
    options = [
        (index, x, slope)
        for index, (poly, signs) in state.live.items()
        if signs == ZERO
        for x in sorted(poly.variables, reverse=True)
        if (slope := slope_in(poly, x))
    ]

    def cost(option: tuple[int, Symbol, Poly]) -> tuple[bool, int, int]:
        index, x, slope = option
        if x in state.branch.integers:  # A slope of 1 gives x as a polynomial in integers.
            slope *= 1 / algebra.content(state.live[index].poly)
        return x in state.branch.integers, len(slope.terms), slope.bits

    yield from sorted(options, key=cost)


def substituted(state: State, index: int, x: Symbol) -> State:
    poly = state.branch.facts[index].poly
    value = alone(x) - poly * Fraction(1, poly.terms[((x, 1),)])
    state = state.do({"rule": "substitute", "fact": index, "variable": str(x)})
    return replace(state, solved=(*state.solved, (x, value)))


def simplified(state: State) -> State | None:
    """Solve an equation, round a bound on integers, or bound a floor."""
    for index, x, slope in solvable(state):
        if slope.rational is not None:
            return substituted(state, index, x)
        if not slope.variables:
            scale = algebra.inverse(slope)
            rest = (state.live[index].poly - slope * alone(x)) * scale
            state = state.do(combination([Summand((index,), scale)], alone(x) + rest))
            return substituted(state.superseding(index), state.last, x)
    moves = (rounded, equated, _base_vanished, _floors_bounded, _floor_solved)
    return next(filter(None, (move(state) for move in moves)), None)


def equated(state: State) -> State | None:
    """Turn p >= 0 and -c*p >= 0 into p = 0."""
    weak = {i: fact.poly for i, fact in state.live.items() if fact.signs == NONNEGATIVE}
    shapes = {_primitive(poly): index for index, poly in weak.items()}
    for index, poly in weak.items():
        if (other := shapes.get(-_primitive(poly))) is not None:
            move = state.move(cases(poly, ">", "="))._replace(uses=(index,))
            scale = ONE * (algebra.content(poly) / algebra.content(weak[other]))
            absurdity = combination([Summand((state.last + 1,)), Summand((other,), scale)])
            state = state.after(move, state.inside(move)[0].close(absurdity))
            return state.superseding(index).superseding(other)
    return None


def _base_vanished(state: State) -> State | None:
    """Turn a fact that makes a power 0, such as u^2 <= 0 or sqrt(u) = 0, into u = 0."""
    for index, (poly, signs) in state.live.items():
        if len(poly.terms) > 1 or signs & evident_signs(poly) != ZERO:
            continue
        powers = [power for power in poly.powers if 0 in evident_signs(alone(*power))]
        if len(powers) == 1 and powers[0][1] != 1:
            (symbol, exponent), even = powers[0], 2 * powers[0][1].denominator
            rest = algebra.divided(poly, tuple(powers)) ** even
            move = state.move(cases(algebra.base_of(symbol), "!=", "="))
            positive = Summand((state.last + 1,) * int(exponent * even), rest)
            absurdity = combination([Summand((index,), (-poly) ** (even - 1)), positive])
            return state.after(move, state.inside(move)[0].close(absurdity)).superseding(index)
    return None


def _primitive(poly: Poly) -> Poly:
    return poly * (1 / algebra.content(poly))


def _floor_solved(state: State) -> State | None:
    """Replace a floor that an equation shows to be a polynomial in integers."""
    for index, (poly, signs) in state.live.items():
        floors = [symbol for symbol, _ in poly.all_powers() if symbol.kind == "floor"]
        if signs == ZERO and len(floors) == 1 and state.branch.is_whole(poly):
            terms = [(m, abs(c)) for m, c in _primitive(poly).terms.items() if floors[0] in dict(m)]
            if terms == [(((floors[0], 1),), 1)]:
                return state.do({"rule": "substitute", "fact": index, "variable": str(floors[0])})
    return None


def is_linear(poly: Poly) -> bool:
    return algebra.is_polynomial(poly) and all(sum(e for _, e in m) <= 1 for m in poly.terms)


def rounded(state: State, is_eager: bool = False) -> State | None:
    """Tighten a bound on integers: a linear one, one on a floor, or with `is_eager` any."""
    for index, (poly, signs) in state.live.items():
        is_wanted = is_eager or all(sum(e for _, e in monomial) <= 1 for monomial in poly.terms)
        is_wanted |= any(symbol.kind == "floor" for symbol, _ in poly.powers)
        if is_wanted and state.branch.is_whole(poly) and signs & NONZERO == POSITIVE:
            offset = poly.terms.get((), 0)
            if signs == POSITIVE or (offset / algebra.content(poly - offset)) % 1:
                return state.do({"rule": "round", "fact": index}).superseding(index)
    return None


def _floors_bounded(state: State) -> State | None:
    for poly, _ in state.live.values():
        for symbol, _ in poly.all_powers():
            if symbol.kind == "floor" and not state.has_tried(_floors_bounded, symbol):
                return state.marked(_floors_bounded, symbol).do(
                    {"rule": "floor", "symbol": str(symbol)}
                )
    return None


def symbols_bounded(state: State) -> State:
    """State the signs of roots and exponentials, and enclose the irrational constants."""
    ring = ring_of(state)
    for symbol in ring.symbols:
        generator = ring.generator(symbol)
        bounds = [generator] if evident_signs(generator) != ANY else []
        if not symbol.variables:
            value = approximate(generator) * 10**4
            bounds = [
                generator - Fraction(ceil(value) - 1, 10**4),
                -generator + Fraction(floor(value) + 1, 10**4),
            ]
        for bound in bounds:
            if state.find(bound, evident_signs(bound)) is None:
                state = state.do(combination([Summand((), bound)], bound))
    return state


def ordered(state: State) -> State | None:
    """Assume the variables sorted, without loss of generality, if the facts are symmetric."""
    start = state
    for x in state.variables[:-1] if len(state.variables) <= 8 else []:
        kept = {i: fact for i, fact in state.live.items() if fact.signs != NONZERO}
        rest = [y for y in state.variables if y > x]
        swaps = ({x: y, y: x} for y in rest)
        found = [swap for swap in swaps if is_symmetric(state.branch, list(kept.values()), swap)]
        cycle = [x, *rest]
        turns = [dict(zip(cycle, cycle[k:] + cycle[:k], strict=True)) for k in range(1, len(cycle))]
        if len(found) < len(rest) and is_symmetric(state.branch, list(kept.values()), turns[0]):
            found = turns
        if found:
            permutations = [{str(a): str(b) for a, b in images.items()} for images in found]
            step = {"rule": "largest", "keep": list(kept), "variable": str(x)}
            state = state.do(step | {"permutations": permutations})
    return None if state is start else state


def integer_solved(state: State) -> State | None:
    """Substitute an integer's value, if it is a polynomial in integers, so that limits stay so."""
    general = {x for fact in state.branch.general if not fact.guards for x in fact.variables}
    for index, x, slope in solvable(state):
        is_whole = state.branch.is_integer(state.live[index].poly) and slope.rational in (1, -1)
        if is_whole and x not in general:
            return substituted(state, index, x)
    return None


def sums_cancelled(state: State) -> State | None:
    """Subtract from the negation of an identity an equation that has just the same sums."""
    if state.goal is None or not state.negated_goal or state.negated_goal.signs != NONZERO:
        return None
    for index, (poly, signs) in state.live.items():
        if (
            signs == ZERO
            and sums_in([poly])
            and not sums_in([rest := state.negated_goal.poly - poly])
        ):
            step = combination([Summand((state.goal,)), Summand((index,), -ONE)], rest)
            return state.do(step).superseding(state.goal).retiring([index])
    return None
