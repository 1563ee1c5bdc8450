"""Evidence for a verdict as plain data: Farkas witnesses, SAT refutations and search trees.

A search hands these to the checker. Nothing here is trusted.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import starmap
from math import gcd
from typing import Any, NamedTuple, Self

from threshcap.models.base.errors import Uncertified
from threshcap.models.base.numbers import number_text
from threshcap.models.network import Network, unit_json
from threshcap.models.units import Unit

__all__ = ["Bound", "Refutation", "Split", "Step", "Term", "Witness", "steps_for", "unit_step"]

# One line of a certificate; docs/spec/certificates.md lists the rules.
Step = Mapping[str, Any]


@dataclass(frozen=True)
class Term:
    """One of the user's rows, numbered from 1, with its weight in a witness."""

    row: int
    multiplier: int
    point: tuple[Fraction, ...]


@dataclass(frozen=True)
class Witness:
    """A Farkas witness: rows whose labels for one output no single neuron can give.

    The weighted sum of the rows labelled 1 equals that of the rows labelled 0, and so do the
    totals of the multipliers. Yet w.x + b would be at least 0 on one sum and below 0 on the other.
    """

    output: int
    positive: tuple[Term, ...]
    negative: tuple[Term, ...]

    def renumbered(self, number: Callable[[int], int]) -> "Witness":
        """The same witness, with the new number of each row."""
        sides = self.positive, self.negative
        positive, negative = ([replace(t, row=number(t.row)) for t in side] for side in sides)
        return Witness(self.output, tuple(positive), tuple(negative))


@dataclass(frozen=True)
class Refutation:
    """A proof that no network exists: justified clauses, then a derivation of the empty clause.

    `steps` yields its lines on demand, since they may be many. It is None if an exact solver said
    no without a proof.
    """

    steps: Callable[[], Iterator[Step]] | None


class Split(NamedTuple):
    """A branch of branch and bound: first sign * variable >= limit, and then the other values."""

    variable: int
    sign: int
    limit: int

    def cases(self, ranges: list[range]) -> list[list[range]]:
        """Return the variables' ranges in the first case, and in the second."""
        values, lowest_above = (
            ranges[self.variable],
            self.limit if self.sign > 0 else 1 - self.limit,
        )
        below = max(0, -((values.start - lowest_above) // values.step))
        parts = (values[below:], values[:below])[:: self.sign]
        return [[*ranges[: self.variable], part, *ranges[self.variable + 1 :]] for part in parts]

    def step(self) -> Step:
        return {"rule": "split", **self._asdict(), "limit": number_text(self.limit)}


class Bound(NamedTuple):
    """A leaf of branch and bound: multipliers for demands, and a `scale` for the cap on the cost.

    A demand is named by the rows that it compares, or by the number of a conflict.
    """

    multipliers: dict[tuple[int, ...], int]
    scale: int

    @classmethod
    def in_lowest_terms(cls, multipliers: dict[tuple[int, ...], int], scale: int) -> Self:
        divisor = gcd(scale, *multipliers.values())
        return cls({name: m // divisor for name, m in multipliers.items()}, scale // divisor)

    def renumbered(self, number: Callable[[int], int]) -> Self:
        renamed = {tuple(map(number, name)): m for name, m in self.multipliers.items()}
        return type(self)(renamed, self.scale)

    def step(self) -> Step:
        return {
            "rule": "bound",
            "demands": list(map(list, self.multipliers)),
            "multipliers": list(map(number_text, self.multipliers.values())),
            "scale": number_text(self.scale),
        }


def steps_for(outcome: Network | Witness | Refutation) -> Iterable[Step]:
    """Return the lines of a certificate for the outcome of a search."""
    if isinstance(outcome, Network):
        return starmap(unit_step, enumerate(outcome.units, outcome.architecture.inputs))
    if isinstance(outcome, Witness):
        return [_witness_step(outcome)]
    if outcome.steps is None:
        raise Uncertified("the solver that answered gives no proofs")
    return outcome.steps()


def unit_step(node: int, unit: Unit) -> Step:
    """Return the line of a certificate that gives one unit's weights."""
    return {"rule": "unit", "node": node, **unit_json(unit)}


def _witness_step(witness: Witness) -> Step:
    terms = witness.positive + witness.negative
    return {
        "rule": "witness",
        "output": witness.output,
        "rows": [term.row for term in terms],
        "multipliers": [number_text(term.multiplier) for term in terms],
    }
