"""A CNF in which every variable has a meaning and every clause a reason.

Its main variables are the entries of units' truth tables, and Farkas's lemma gives their clauses.
"""

from collections.abc import Container, Iterable, Sequence
from functools import lru_cache
from operator import neg

from pysat.card import CardEnc, EncType

from threshcap.models.base.numbers import number_text
from threshcap.models.evidence import Step
from threshcap.models.units import UnitSpec

__all__ = ["Cnf", "Lemma", "Tables", "Vector"]

Vector = tuple[int, ...]

# Vectors whose signed multiples sum to zero. No unit has w.v >= 0 at all those with a positive
# multiplier and w.v < 0 at all the others.
Lemma = Sequence[tuple[Vector, int]]

_COUNTING = {"rule": "fan_in"}


class Cnf:
    """Variables and clauses, each with the fields that a certificate will show for it."""

    def __init__(self) -> None:
        self.meanings: list[Step] = [{}]  # There is no variable 0.
        self.symmetries: list[Step] = []
        self.clauses: list[list[int]] = []
        self.reasons: list[Step] = []

    def variable(self, meaning: Step) -> int:
        """Make a variable and return its number."""
        self.meanings.append(meaning)
        return len(self.meanings) - 1

    def add(self, clause: list[int], reason: Step) -> None:
        self.clauses.append(clause)
        self.reasons.append(reason)

    def at_most(self, literals: list[int], limit: int) -> None:
        """Let at most `limit` of the literals hold. No proof can cite these clauses."""
        counter = CardEnc.atmost(
            literals, limit, len(self.meanings) - 1, encoding=EncType.kmtotalizer
        )
        self.meanings += [{}] * (counter.nv + 1 - len(self.meanings))
        for clause in counter.clauses:
            self.add(clause, {})

    def lex_leader(
        self, cells: Iterable[tuple[int, int]], names: Step, unless: Sequence[int] = ()
    ) -> None:
        """Make a string of variables at least its image, `unless` one of those literals holds.

        `cells` pairs each variable with its image, and `names` says which comparison this is.
        """
        escapes = list(unless)
        for position, (cell, image) in enumerate(cells):
            agree = self.variable({"means": "agree", **names, "length": position + 1})
            reason = {"rule": "order", **names, "position": position}
            for literals in [cell, -image], [cell, agree], [-image, agree]:
                self.add([*escapes, *literals], reason)
            escapes = [-agree]


@lru_cache(1000)
def _reason(*multipliers: int) -> Step:
    return {"rule": "threshold", "multipliers": list(map(number_text, multipliers))}


class Tables:
    """The truth tables of `nodes`, which are units with the same sources and kind.

    The entry of a unit at the vector v is a variable that means (w, b).v >= 0. Entries are made on
    demand, and a clause that is learned for one of the units is added for all.
    """

    def __init__(
        self,
        formula: Cnf,
        spec: UnitSpec,
        nodes: list[int],
        shared: "Tables | None",
        has_wires: bool = False,
    ) -> None:
        """Use the variables of the `shared` tables, if given: their one unit has these weights.

        If it `has_wires`, `wires[unit][k]` is a variable that means that weight k is nonzero.
        """
        self.spec = spec
        self.nodes = nodes
        self._formula = formula
        self._first_variable: dict[Vector, int] = shared._first_variable if shared else {}
        self.wires: list[list[int]] = shared.wires if shared else []
        if has_wires and not shared:
            self.wires = [_wire_variables(formula, node, spec) for node in nodes]

    def connected(self, unit: int, model: Container[int]) -> list[int]:
        """The positions of the weights that a model lets the `unit`-th of `nodes` use."""
        return [k for k, wire in enumerate(self.wires[unit]) if wire in model]

    def variables(self, vector: Vector) -> range:
        """The entry of each of `nodes` at `vector`."""
        first = self._first_variable.get(vector)
        if first is None:
            first = self._first_variable[vector] = len(self._formula.meanings)
            text = list(map(number_text, vector))
            for node in self.nodes:
                self._formula.variable({"means": "side", "node": node, "vector": text})
        return range(first, first + len(self.nodes))

    def forbid(self, sides: Sequence[tuple[Vector, bool]], unless: Sequence[int] = ()) -> None:
        """Forbid these entries together, which no weights of the finite set can give.

        They stay possible for a unit with a nonzero weight at one of the positions `unless`.
        """
        for unit in range(len(self.nodes)):
            clause = [self.variables(v)[unit] * (-1 if fires else 1) for v, fires in sides]
            clause += [self.wires[unit][k] for k in unless]
            self._formula.add(clause, {"rule": "threshold"})

    def learn(self, lemma: Lemma, balanced: bool = True, unless: Sequence[int] = ()) -> None:
        """Forbid the lemma's signs in every unit, and the opposite signs if it is `balanced`.

        A lemma is balanced if its sum is exactly 0. For nonnegative weights it may be negative.
        At the positions `unless` the sum may be anything, so a nonzero weight there is a way out.
        """
        columns = [
            map(neg, self.variables(v)) if factor > 0 else self.variables(v) for v, factor in lemma
        ]
        reason = _reason(*[abs(factor) for _, factor in lemma])
        has_bias, add = self.spec.kind.has_bias, self._formula.add
        for unit, clause in enumerate(zip(*columns, strict=True)):
            wires = [self.wires[unit][k] for k in unless] if unless else ()
            # Without a bias w.v can be stuck at 0, so a pattern needs a strict inequality.
            if has_bias or max(clause) > 0:
                add([*clause, *wires], reason)
            if balanced and (has_bias or min(clause) < 0):
                add([*map(neg, clause), *wires], reason)


def _wire_variables(formula: Cnf, node: int, spec: UnitSpec) -> list[int]:
    """Make a variable for each weight of a unit being nonzero, and let at most its fan-in hold.

    The count is Sinz's sequential counter, whose clauses the checker can follow.
    """

    def at_least(least: int, places: Sequence[int]) -> int:
        meaning = {"means": "nonzero", "node": node, "weights": list(places), "least": least}
        return formula.variable(meaning)

    wires = [at_least(1, [place]) for place in range(len(spec.sources))]
    limit = spec.kind.fan_in
    if limit is None or limit >= len(wires):
        return wires
    reached = wires[:1]  # reached[c] means that over c of the wires so far are nonzero.
    for place, wire in enumerate(wires[1:], 1):
        if len(reached) == limit:
            formula.add([-reached[-1], -wire], _COUNTING)
        counts = range(1, min(limit, place + 1) + 1)
        after = [at_least(count, range(place + 1)) for count in counts]
        formula.add([-wire, after[0]], _COUNTING)
        for before, same in zip(reached, after, strict=False):
            formula.add([-before, same], _COUNTING)
        for before, more in zip(reached, after[1:], strict=False):
            formula.add([-before, -wire, more], _COUNTING)
        reached = after
    return wires
