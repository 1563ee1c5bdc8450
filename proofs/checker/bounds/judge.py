"""The claim that a capacity lies in an interval. Each step is an argument for one end.

Soundness: if `conclude` returns, log2 of the number of functions computed on the points is
from `lower` to `upper`. Every argument is a trusted lemma, named in `lemmas`, whose hypotheses are
checked here and whose value is rounded outwards. docs/spec/bounds.md proves or cites each.
"""

from fractions import Fraction
from math import ceil, floor

from ..fields import Record, rational, record, require, within_limit
from .capacity import Capacity
from .wiring import Wired

_WIRING_FIELDS = {"unit", "skip", "readout", "hidden"}
_CLAIM_FIELDS = {"kind", "architecture", "degree", "points", "lower", "upper", *_WIRING_FIELDS}


def capacity_of(claim: Record) -> Capacity | Wired:
    """Return the object that weighs arguments about a claim's architecture and points."""
    shape = claim.get("architecture")
    if type(shape) is dict or _WIRING_FIELDS & claim.keys():
        return Wired(claim)
    return Capacity(shape, claim.get("points"), claim.get("degree", 1))


class Bounds:
    """The judge of a claim of bounds: it needs one argument that reaches each end."""

    def __init__(self, claim: Record) -> None:
        self._capacity = capacity_of(record(claim, "the claim", _CLAIM_FIELDS))
        self._unproved = {side: Fraction(*rational(claim.get(side))) for side in ("lower", "upper")}
        within_limit(
            int(max(map(abs, self._unproved.values()))).bit_length(), 1000, "bits in an end"
        )
        subject = f"{self._capacity.name} on {self._capacity.place}"
        lower = _decimal(floor(self._unproved["lower"] * 10**6))
        upper = _decimal(ceil(self._unproved["upper"] * 10**6))
        self.statement = f"the capacity of {subject} is between {lower} and {upper} bits"
        self.lemmas: set[str] = set()

    def take(self, step: Record) -> None:
        side, bits, lemmas = self._capacity.end(step)
        require(side in self._unproved, f"the {side} end already has its argument")
        claimed = self._unproved.pop(side)
        is_proved = claimed <= bits if side == "lower" else claimed >= bits
        require(is_proved, f"the argument does not reach the {side} end")
        self.lemmas |= lemmas

    def conclude(self) -> None:
        require(not self._unproved, "an end has no argument")


def _decimal(millionths: int) -> str:
    whole, part = divmod(abs(millionths), 10**6)
    sign = "-" if millionths < 0 else ""
    return f"{sign}{whole}.{part:06}".rstrip("0").rstrip(".")
