"""What a search hands to the checker. Nothing here is trusted."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

__all__ = ["Refutation", "Step", "Term", "Witness"]

# One line of a certificate; docs/certificates.md lists the rules.
Step = Mapping[str, Any]


@dataclass(frozen=True)
class Term:
    """One of the user's rows, numbered from 1, with its weight in a witness."""

    row: int
    multiplier: int
    point: tuple[Fraction, ...]


@dataclass(frozen=True)
class Witness:
    """Rows that no neuron can label as one output asks.

    The weighted sum of the rows labelled 1 equals that of the rows labelled 0, and so do the
    totals of the multipliers. Yet w.x + b would be at least 0 on one sum and below 0 on the other.
    """

    output: int
    positive: tuple[Term, ...]
    negative: tuple[Term, ...]


@dataclass(frozen=True)
class Refutation:
    """Justified clauses and the derivation of the empty clause. Large, so read once, lazily."""

    steps: Iterator[Step]
