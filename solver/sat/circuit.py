"""Equivalence checking by a SAT miter, for networks with known weights on Boolean inputs.

Gates are simplified as they are made, and equal gates share a variable (structural hashing). Two
copies of one wide unit would be very hard for a SAT solver to match, and this way it never has to.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from fractions import Fraction
from itertools import accumulate, count
from math import ceil, gcd
from typing import NamedTuple

from threshcap.models.base.deadline import Deadline
from threshcap.solver.sat.cadical import Cadical

__all__ = ["TRUE", "Circuit", "TooHard"]

TRUE = 1

_MAX_DIAGRAM_NODES = 300_000
_MAX_SLICES = 100


class TooHard(Exception):
    """The SAT problem is past the effort allowed."""


class _Gate(NamedTuple):
    """True when the weights of the true literals reach the quota. Weights are positive."""

    terms: frozenset[tuple[int, int]]
    quota: int

    @property
    def is_conjunction(self) -> bool:
        return self.quota == len(self.terms) and all(weight == 1 for _, weight in self.terms)


class Circuit:
    """Threshold gates over some inputs, each named by a literal: a variable or its negative."""

    def __init__(self, inputs: int) -> None:
        self._numbers = count(TRUE + 1)
        self.inputs = [next(self._numbers) for _ in range(inputs)]
        self._variables: dict[_Gate, int] = {}
        self._gates: dict[int, _Gate] = {}

    def threshold(self, terms: Iterable[tuple[int, int]], bias: int | Fraction) -> int:
        """The literal for: bias + the sum of weight * literal >= 0."""
        merged: defaultdict[int, int] = defaultdict(int)
        quota = ceil(-bias)
        for literal, weight in terms:
            if literal > 0:
                merged[literal] += weight
            else:
                merged[-literal] -= weight
                quota -= weight
        quota -= merged.pop(TRUE, 0)
        quota -= sum(weight for weight in merged.values() if weight < 0)
        slack = sum(map(abs, merged.values())) - quota
        if quota <= 0 or slack < 0:
            return TRUE if quota <= 0 else -TRUE
        weights = {v if w > 0 else -v: abs(w) for v, w in merged.items() if w}
        required = [literal for literal, weight in weights.items() if weight > slack]
        quota -= sum(map(weights.pop, required))
        if quota <= 0:
            return self.all_of(required)
        if min(weights.values()) >= quota:
            return self.all_of([*required, -self.all_of(-literal for literal in weights)])
        divisor = gcd(*weights.values())
        reduced = frozenset((literal, weight // divisor) for literal, weight in weights.items())
        return self.all_of([*required, self._variable(_Gate(reduced, -(-quota // divisor)))])

    def all_of(self, literals: Iterable[int]) -> int:
        """The literal for the conjunction of `literals`."""
        given = set(literals) - {TRUE}
        if len(given) == 1:
            return given.pop()
        members: set[int] = set()
        for literal in given:
            gate = self._gates.get(literal)
            members.update(dict(gate.terms) if gate and gate.is_conjunction else [literal])
        if -TRUE in members or any(-literal in members for literal in members):
            return -TRUE
        terms = frozenset((literal, 1) for literal in members)
        return self._variable(_Gate(terms, len(terms))) if terms else TRUE

    def difference(self, first: int, second: int, deadline: Deadline) -> list[int] | None:
        """Input bits at which two literals differ, or None if there are none."""
        if first == second:
            return None
        with closing(Cadical()) as solver:
            solver.add([[TRUE], [first, second], [-first, -second]])
            solver.add(self._definitions([first, second], deadline))
            for _ in range(_MAX_SLICES):
                deadline.check()
                if (is_satisfiable := solver.solve_slice()) is not None:
                    model = set(solver.model()) if is_satisfiable else None
                    return None if model is None else [int(v in model) for v in self.inputs]
        raise TooHard

    def _variable(self, gate: _Gate) -> int:
        if gate not in self._variables:
            self._variables[gate] = variable = next(self._numbers)
            self._gates[variable] = gate
        return self._variables[gate]

    def _definitions(self, roots: Sequence[int], deadline: Deadline) -> Iterator[list[int]]:
        """Clauses for the gates that the roots depend on."""
        seen = set(map(abs, roots))
        pending = list(seen)
        fresh = iter(range(first := next(self._numbers), first + _MAX_DIAGRAM_NODES))
        self._numbers = count(first)  # The diagrams' variables live only in this one problem.
        while pending:
            deadline.check()
            variable = pending.pop()
            if (gate := self._gates.get(variable)) is None:
                continue
            sources = {abs(literal) for literal, _ in gate.terms} - seen
            seen |= sources
            pending += sources
            if gate.is_conjunction:
                yield from ([-variable, literal] for literal, _ in gate.terms)
                yield [variable, *(-literal for literal, _ in gate.terms)]
            else:
                yield from _diagram(variable, gate, fresh)


def _diagram(root: int, gate: _Gate, fresh: Iterator[int]) -> Iterator[list[int]]:
    """Yield the clauses of a gate's binary decision diagram, whose top node is `root`.

    A node says that the remaining terms reach the remaining quota.
    """
    terms = sorted(gate.terms, key=lambda term: -term[1])
    remaining = list(accumulate((weight for _, weight in reversed(terms[1:])), initial=0))
    level = {gate.quota: root}
    for literal, weight in terms:
        below: dict[int, int] = {}
        reach = remaining.pop()
        for quota, node in level.items():
            for left in (quota, quota - weight):
                if 0 < left <= reach and left not in below:
                    below[left] = next(fresh, 0)
                    if not below[left]:
                        raise TooHard
            low, high = (
                TRUE if left <= 0 else below.get(left, -TRUE) for left in (quota, quota - weight)
            )
            yield from ([-node, high], [-node, literal, low], [node, -low], [node, -literal, -high])
        level = below
