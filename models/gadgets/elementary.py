"""The elementary gadgets: gates and clauses of Section 4, and intervals of one real input."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from math import inf

from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.base.numbers import parse_ratio
from threshcap.models.gadgets.gadget import (
    Expected,
    Gadget,
    Guarantee,
    Promise,
    binary,
    condition,
)
from threshcap.models.graphs.builder import (
    MAX_NODES,
    AffineForm,
    Builder,
    check_shape,
)
from threshcap.models.network import Network
from threshcap.models.points import numbered

__all__ = [
    "GATES",
    "RealInterval",
    "bitwise",
    "clause",
    "equality",
    "exponential",
    "gate",
    "piecewise",
]

# The bit that all the inputs must show for the gate to give its rarer value, and that value.
GATES = {"and": (1, 1), "or": (0, 0), "nand": (1, 0), "nor": (0, 1)}

MAX_INTERVALS = 1000

# A place between real numbers: just below a number (False), or just above it (True).
_Cut = tuple[Fraction | float, bool]

_INTERVAL = re.compile(r"([\[(])([^,]*),([^,]*)([\])])")
_INFINITIES = {"-inf": -inf, "inf": inf, "+inf": inf}


def gate(name: str, inputs: int) -> Gadget:
    """Build an AND, OR, NAND or NOR gate as one unit."""
    builder = Builder(inputs)
    sign, bias = {"and": (1, -inputs), "or": (1, -1), "nand": (-1, inputs - 1), "nor": (-1, 0)}[
        name
    ]
    builder.add(AffineForm(dict.fromkeys(range(inputs), sign), bias), name)
    bit, value = GATES[name]
    case = Guarantee(0, condition(range(inputs), [bit] * inputs), value, otherwise=1 - value)
    promise = Promise(f"the output is {value} exactly when every input is {bit}", (case,))
    return Gadget("Section 4.1", builder.network(), (inputs, 1), promise, numbered("x", inputs))


def bitwise(inputs: int, is_negated: bool) -> Gadget:
    """Build the identity map, or NOT on each input."""
    check_shape([inputs, inputs])
    builder = Builder(inputs)
    for source in range(inputs):
        if is_negated:
            builder.add(AffineForm({source: -1}), "not")
        else:
            builder.copy([source])
    cases = tuple(Guarantee(k, ((k, int(not is_negated)),), 1, otherwise=0) for k in range(inputs))
    promise = Promise(f"each output {'negates' if is_negated else 'equals'} its input", cases)
    section = "Section 4.1" if is_negated else "Section 4.2"
    return Gadget(section, builder.network(), (inputs, inputs), promise, numbered("x", inputs))


def equality(bits: Sequence[int]) -> Gadget:
    """Build the unit that fires exactly on these bits (Lemma 4.1)."""
    inputs = range(len(bits))
    builder = Builder(len(bits))
    builder.indicator(inputs, bits)
    statement = f"the output is 1 exactly when the inputs are {_listed(bits)}"
    promise = Promise(statement, (Guarantee(0, condition(inputs, bits), 1, otherwise=0),))
    return Gadget("Lemma 4.1", builder.network(), (len(bits), 1), promise, numbered("x", len(bits)))


def clause(function: Network, bits: Sequence[int]) -> Gadget:
    """Build "f(x) and s = bits" for a layered f with one output. The inputs are x, then s."""
    inputs = function.widths[0]
    data, selector = range(inputs), range(inputs, inputs + len(bits))
    builder = Builder(inputs + len(bits))
    *hidden, (output_unit,) = function.layers
    values, carried = list(data), list(selector)
    for layer in hidden:
        values, carried = builder.place(layer, values), builder.copy(carried, "selector")
        builder.next_layer()
    builder.add(AffineForm.of(output_unit, values).when(carried, bits), "clause")
    case = Guarantee(0, condition(selector, bits), Expected(data, (function,)), otherwise=0)
    statement = f"the output is the function where the selector is {_listed(bits)}, and 0 elsewhere"
    return Gadget(
        "Lemma 4.3" if hidden else "Lemma 4.2",
        builder.network(),
        (*(width + len(bits) for width in function.widths[:-1]), 1),
        Promise(statement, (case,)),
        numbered("x", inputs) + numbered("s", len(bits)),
    )


def exponential(inputs: int) -> Gadget:
    """Build the one-hot code of the inputs: a unit for each of their values (Lemma 4.4)."""
    widths = inputs, 2 ** min(inputs, MAX_NODES.bit_length())
    check_shape(widths)
    builder = Builder(inputs)
    codes = [binary(value, inputs) for value in range(2**inputs)]
    for code in codes:
        builder.indicator(range(inputs), code)
    cases = (Guarantee(k, tuple(enumerate(code)), 1, otherwise=0) for k, code in enumerate(codes))
    statement = "output i, from 0, is 1 exactly when the inputs spell i, least significant first"
    promise = Promise(statement, tuple(cases))
    return Gadget("Lemma 4.4", builder.network(), widths, promise, numbered("x", inputs))


def _listed(bits: Sequence[int]) -> str:
    return ",".join(map(str, bits)) if len(bits) <= 16 else f"the {len(bits):,} given bits"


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
