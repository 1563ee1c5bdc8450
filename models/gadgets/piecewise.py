"""Piecewise-constant functions of one real input (Proposition 12.1)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from math import inf

from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.base.numbers import parse_ratio
from threshcap.models.gadgets.gadget import Gadget, Guarantee, Promise
from threshcap.models.graphs.builder import AffineForm, Builder

__all__ = ["RealInterval", "piecewise"]

MAX_INTERVALS = 1000

# A place between real numbers: just below a number (False), or just above it (True).
_Cut = tuple[Fraction | float, bool]

_INTERVAL = re.compile(r"([\[(])([^,]*),([^,]*)([\])])")
_INFINITIES = {"-inf": -inf, "inf": inf, "+inf": inf}


@dataclass(frozen=True, order=True)
class RealInterval:
    start: _Cut
    end: _Cut

    @classmethod
    def parse(cls, text: str) -> "RealInterval":
        """Read "[0, 1/2)", "(-inf, 3]" or the single point "{2}"."""
        text = text.strip()
        is_point = text.startswith("{") and text.endswith("}")
        match = _INTERVAL.fullmatch(f"[{text[1:-1]},{text[1:-1]}]" if is_point else text)
        try:
            if match is None:
                raise InputError("write an interval as [0,1), (2,inf) or {3}")
            low, high = (
                _INFINITIES.get(end.strip().lower()) or Fraction(*parse_ratio(end.strip()))
                for end in (match[2], match[3])
            )
            interval = cls((low, match[1] == "("), (high, match[4] == "]"))
            if interval.start >= interval.end or low == inf or high == -inf:
                raise InputError("the interval is empty")
        except InputError as error:
            raise InputError(f"{quoted(text)}: {error}") from None
        return interval

    def __contains__(self, x: Fraction) -> bool:
        return self.start <= (x, False) and (x, True) <= self.end


def piecewise(intervals: Sequence[RealInterval]) -> Gadget:
    """Build the function that is 1 on the intervals, with a unit for each change of value."""
    if len(intervals) > MAX_INTERVALS:
        raise InputError(f"past the limit of {MAX_INTERVALS:,} intervals")
    cuts: list[_Cut] = []
    for interval in sorted(intervals):
        if cuts and interval.start <= cuts[-1]:
            cuts[-1] = max(cuts[-1], interval.end)
        else:
            cuts += [interval.start, interval.end]
    builder = Builder(1)
    total = AffineForm({}, int(bool(cuts) and cuts[0][0] == -inf) - 1)
    places = []
    for index, (place, is_above) in enumerate(cuts):
        if isinstance(place, Fraction):
            # A unit fires on its threshold, so x > c is built as 1 - [x <= c].
            sign = -1 if is_above else 1
            step = builder.add(
                AffineForm({0: sign * place.denominator}, -sign * place.numerator), "step"
            )
            total = total.plus(-1 if index % 2 else 1, AffineForm({step: sign}, int(is_above)))
            places.append(place)
    builder.fill(1)
    builder.next_layer()
    builder.add(total, "sum")
    network = builder.network()

    # Neither the network nor the union changes between neighbouring marks.
    ends = (cut[0] for interval in intervals for cut in (interval.start, interval.end))
    thresholds = (Fraction(-u.bias, u.weights[0]) for u in network.layers[0] if u.weights[0])
    marks = sorted({*thresholds, *(x for x in ends if isinstance(x, Fraction))}) or [Fraction(0)]
    probes = [marks[0] - 1, *marks, *((a + b) / 2 for a, b in pairwise(marks)), marks[-1] + 1]
    cases = (Guarantee(0, ((0, x),), int(any(x in part for part in intervals))) for x in probes)
    notes = ["One point of each piece stands for all of it: no unit changes within a piece."]
    if isolated := len(places) - len(set(places)):
        points = plural(isolated, "isolated point")
        notes.append(f"The budget counts changes of value, and so counts {points} twice.")
    promise = Promise("for every real x, the output is 1 exactly on the intervals", tuple(cases))
    budget = 1, max(len(places), 1), 1
    return Gadget("Proposition 12.1", network, budget, promise, ("x",), tuple(notes))
