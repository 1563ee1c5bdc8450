"""Evaluating a claim exactly at a point."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

from ..fields import require, within_limit
from ..heartbeat import beat
from .algebra import Poly, Undecided, Undefined, constant
from .claim import Claim
from .expansion import Reader, real_number
from .functions import MAX_LENGTH, applied
from .interval_arithmetic import sign
from .syntax import Comparison

# A value for each variable and for entries such as "x[1]", and a list for an induction's term.
Point = Mapping[str, Poly | Sequence[Poly]]


def read_point(values: Any) -> Point:
    require(type(values) is dict, "the values must be an object")
    return {
        name: list(map(real_number, value)) if type(value) is list else real_number(value)
        for name, value in values.items()
    }


class _Entries:
    """The sequences of a point. An entry not listed equals the last one before, or the first."""

    def __init__(self, values: Mapping[str, Poly]) -> None:
        self._values = values
        self.places: dict[str, list[int]] = {}
        for key in values:
            if key.endswith("]"):
                name, place = key.partition("[")[0], self._place(key)
                require(key == f"{name}[{place}]", "an entry must be named like x[1]")
                self.places.setdefault(name, []).append(place)
        for places in self.places.values():
            places.sort()

    @staticmethod
    def _place(key: str) -> int:
        text = key.partition("[")[2][:-1]
        require(text.removeprefix("-").isdecimal() and len(text) < 20, "an entry needs an index")
        return int(text)

    def __call__(self, name: str, index: Poly) -> Poly:
        places, place = self.places[name], index.rational
        if place is None:
            raise Undecided("an index could not be found")
        return self._values[f"{name}[{places[max(bisect_right(places, place) - 1, 0)]}]"]


def holds_at(claim: Claim, point: Point) -> bool | None:
    """Whether the claim holds at a point, or None if the point fails the assumptions.

    Raises `Undefined` if the claim has no value there.
    """
    fixed = {name: value for name, value in point.items() if isinstance(value, Poly)}
    lists = {name: value for name, value in point.items() if not isinstance(value, Poly)}
    entries = _Entries(fixed)
    names = {name for name in point if not name.endswith("]")}
    is_complete = names == {*claim.parameters, *claim.terms}
    require(
        is_complete and sorted(entries.places) == claim.sequences, "each variable needs one value"
    )
    lengths = set(map(len, lists.values())) or {1}
    is_even = lists.keys() == set(claim.terms) and len(lengths) == 1 and 0 not in lengths
    require(is_even, "the terms, and only they, need lists of values, of one length")
    within_limit(max(lengths), MAX_LENGTH, "terms in a sequence")
    fixed = {name: fixed[name] for name in claim.parameters}
    rows = [fixed | {name: own[k] for name, own in lists.items()} for k in range(max(lengths))]
    if any(sign(row[n] - applied("floor", row[n])) for row in rows for n in claim.integers & names):
        return None
    if claim.terms:
        if not all(_are_met(claim.on_each, Reader(row)) for row in rows):
            return None
        totals: dict[str, Poly] = {}
        for k, row in enumerate(rows):
            reader = Reader(row | totals)
            totals = {
                n: reader.value(tree) for n, tree in (claim.step if k else claim.start).items()
            }
        fixed |= totals
    cases = [claim.on_totals] if claim.terms else claim.cases
    if not any(_are_met(case, Reader(fixed, entry=entries)) for case in cases):
        return None
    if not all(_holds_for_every_index(own, claim, fixed, entries) for own in claim.general):
        return None
    truths = {own: _is_true(own, Reader(fixed, entry=entries)) for own in claim.wanted}
    return all(
        any(all(map(truths.__getitem__, alternative)) for alternative in own.alternatives)
        for own in claim.conclusions
    )


def _holds_for_every_index(
    comparison: Comparison, claim: Claim, values: dict[str, Poly], entries: _Entries
) -> bool:
    """Beyond the listed entries the sequences are constant, so finitely many indices will do."""
    names = sorted(comparison.names() & claim.indices)
    listed = [place for places in entries.places.values() for place in places]
    low, high = min(listed) - claim.reach, max(listed) + claim.reach
    within_limit((high - low + 1) ** len(names), 2 * MAX_LENGTH, "instances of an assumption")
    for places in product(map(constant, range(low, high + 1)), repeat=len(names)):
        reader = Reader(values | dict(zip(names, places, strict=True)), entry=entries)
        if not _are_met([comparison], reader):
            return False
    return True


def _is_true(comparison: Comparison, reader: Reader) -> bool:
    beat()
    poly, signs = reader.fact(comparison)
    return sign(poly) in signs


def _are_met(given: Iterable[Comparison], reader: Reader) -> bool:
    try:
        return all(_is_true(own, reader) for own in given)
    except Undefined:
        return False
