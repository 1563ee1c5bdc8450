"""Case analysis on floors: by the residue of n in one such as floor(n/2), or by small values."""

from fractions import Fraction
from itertools import product

from threshcap.proofs.checker.inequality.algebra import Poly, Symbol, alone
from threshcap.proofs.checker.inequality.facts import ZERO
from threshcap.proofs.checker.inequality.functions import applied, substitute
from threshcap.proofs.prover.base.search import Search, cases
from threshcap.proofs.prover.base.setbacks import Stuck
from threshcap.proofs.prover.base.state import Proof, State

__all__ = ["by_residues", "by_small_floors"]

_MAX_MODULUS = 12
_MAX_FLOORS = 2


def by_residues(search: Search, state: State) -> Proof:
    """Write n = m*q + r, for the least m that makes the terms with q integers in some floor."""
    for symbol in state.symbols("floor"):
        argument = symbol.arguments[0]
        for n in sorted(argument.variables) if state.branch.is_whole(argument) else ():
            moduli = (m for m in range(1, _MAX_MODULUS + 1) if _clears(argument, n, m))
            if (modulus := next(moduli, 1)) > 1 and (n, modulus) not in state.tried:
                state = state.marked((n, modulus))
                q, quotient = (
                    state.new_variable("q", "p"),
                    applied("floor", alone(n) * Fraction(1, modulus)),
                )
                state = state.do({"rule": "floor", "symbol": str(quotient)}).defining(q, quotient)
                state = state.do(
                    {"rule": "substitute", "fact": state.last, "variable": str(quotient)}
                )
                return _by_remainder(search, state, alone(n) - alone(q) * modulus, modulus - 1)
    raise Stuck


def by_small_floors(search: Search, state: State) -> Proof:
    """Try the values 0, -1 and 1 of a floor one by one: there its real bounds say least."""
    for symbol, value in product(state.symbols("floor")[:_MAX_FLOORS], (0, -1, 1)):
        gap = alone(symbol) - value
        if (by_small_floors, gap) not in state.tried and state.branch.signs_of(gap) > ZERO:
            return search.fork(state.marked((by_small_floors, gap)), cases(gap, "<", "=", ">"))
    raise Stuck


def _clears(argument: Poly, n: Symbol, modulus: int) -> bool:
    """Whether adding the modulus to n changes the argument by an integer polynomial."""
    change = substitute(argument, {n: alone(n) + modulus}) - argument
    return all(c.denominator == 1 for c in change.terms.values())


def _by_remainder(search: Search, state: State, remainder: Poly, most: int) -> Proof:
    """A case for each value from `most` down to 0."""
    if not most:
        return search.reduced(state)
    move = state.move(cases(remainder - most, ">=", "<"))
    top, rest = state.inside(move)
    proofs = search.reduced(top), _by_remainder(search, rest, remainder, most - 1)
    return Proof((*state.moves, move), proofs)
