"""Evidence for a verdict as plain data: Farkas witnesses and SAT refutations.

A search hands these to the checker. Nothing here is trusted.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import starmap
from typing import Any

from threshcap.models.base.errors import Uncertified
from threshcap.models.base.numbers import number_text
from threshcap.models.network import Network, unit_json
from threshcap.models.units import Unit

__all__ = ["Refutation", "Step", "Term", "Witness", "steps_for", "unit_step"]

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


@dataclass(frozen=True)
class Refutation:
    """A proof that no network exists: justified clauses, then a derivation of the empty clause.

    `steps` yields its lines on demand, since they may be many. It is None if an exact solver said
    no without a proof.
    """

    steps: Callable[[], Iterator[Step]] | None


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
