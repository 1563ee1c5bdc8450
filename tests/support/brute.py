"""Brute force, sharing no code with the product. A function is the tuple of its values."""

from fractions import Fraction
from functools import cache
from itertools import combinations_with_replacement, pairwise, product
from math import lcm, prod
from typing import NamedTuple


class Kind(NamedTuple):
    degree: int = 1
    restriction: str = "real"
    has_bias: bool = True


PLAIN = Kind()


def cube(inputs):
    return [bits[::-1] for bits in product((0, 1), repeat=inputs)]


def is_feasible(rows):
    """Fourier-Motzkin elimination. Each row (v, strict) asks for w.v > 0, or for w.v >= 0.

    A sum of rows is redundant if a sum of only some of them also cancels the columns so far.
    """
    rows = [(_integral(vector), strict) for vector, strict in rows]
    sums = {frozenset([k]): vector for k, (vector, _) in enumerate(rows)}
    for column in range(len(rows[0][0]) if rows else 0):
        up, down = ([s for s in sums.items() if sign * s[1][column] > 0] for sign in (1, -1))
        sums = {used: v for used, v in sums.items() if v[column] == 0}
        for (s, p), (t, q) in sorted(product(up, down), key=lambda x: len(x[0][0] | x[1][0])):
            if not any(map((s | t).issuperset, sums)):
                sums[s | t] = [a * -q[column] + b * p[column] for a, b in zip(p, q, strict=True)]
    return not any(rows[k][1] for used in sums for k in used)


def _integral(vector):
    scale = lcm(*(Fraction(x).denominator for x in vector))
    return tuple(int(x * scale) for x in vector)


def features(point, kind):
    sizes = range(1, kind.degree + 1)
    terms = [prod(c) for size in sizes for c in combinations_with_replacement(point, size)]
    return (*terms, int(kind.has_bias))


def values(kind):
    if ".." in kind.restriction:
        low, high = map(int, kind.restriction.split(".."))
        return range(low, high + 1)
    return {"sign": (-1, 1), "ternary": (-1, 0, 1)}.get(kind.restriction)


def suits(weights, points, labels, has_bias):
    heights = [sum(w * x for w, x in zip(weights, point, strict=False)) for point in points]
    on, off = ([h for h, y in zip(heights, labels, strict=True) if y == bit] for bit in (1, 0))
    if has_bias:
        return all(a > b for a in on for b in off)
    return all(a >= 0 for a in on) and all(b < 0 for b in off)


def is_separable(points, labels, kind=PLAIN):
    vectors = [features(point, kind) for point in points]
    if values(kind):
        choices = product(values(kind), repeat=len(vectors[0]) - 1)
        return any(suits(weights, vectors, labels, kind.has_bias) for weights in choices)
    rows = [
        (vector, False) if label else ([-x for x in vector], True)
        for vector, label in zip(vectors, labels, strict=True)
    ]
    if kind.restriction == "nonnegative":
        size = len(vectors[0])
        rows += [([int(j == k) for j in range(size)], False) for k in range(size - 1)]
    return is_feasible(rows)


@cache
def _on_distinct(points, kind):
    found = [()]
    for size in range(1, len(points) + 1):
        longer = ((*labels, bit) for labels in found for bit in (0, 1))
        found = [labels for labels in longer if is_separable(points[:size], labels, kind)]
    return found


def unit_functions(points, kind=PLAIN):
    points = list(map(tuple, points))
    distinct = tuple(sorted(set(points)))
    places = list(map(distinct.index, points))
    return {tuple(labels[k] for k in places) for labels in _on_distinct(distinct, kind)}


def layered(widths, kind=PLAIN):
    """The units, as (sources, kind), and the output nodes."""
    units, layer = [], range(widths[0])
    for _, width in pairwise(widths):
        units += [(tuple(layer), kind)] * width
        layer = range(layer.stop, layer.stop + width)
    return tuple(units), tuple(layer)


@cache
def network_functions(units, outputs, points):
    """Every tuple of output functions. Only the nodes that are still to be read are kept."""
    inputs = len(points[0])
    states = {tuple(zip(*points, strict=True))}
    for index, (sources, kind) in enumerate(units):
        needed = {*outputs, *(source for later, _ in units[index + 1 :] for source in later)}
        states = {
            tuple(c if k in needed else None for k, c in enumerate((*state, column)))
            for state in states
            for column in unit_functions(zip(*(state[k] for k in sources), strict=True), kind)
        }
    assert all(len(state) == inputs + len(units) for state in states)
    return {tuple(state[node] for node in outputs) for state in states}


def layered_functions(widths, points=None, kind=PLAIN):
    points = cube(widths[0]) if points is None else points
    return network_functions(*layered(widths, kind), tuple(map(tuple, points)))


def fits(functions, labels):
    """Whether one of the functions agrees with `labels[output][row]`, where None is free."""
    return any(
        all(
            wanted in (None, value)
            for table, column in zip(function, labels, strict=True)
            for value, wanted in zip(table, column, strict=True)
        )
        for function in functions
    )


def evaluate(network, point):
    """The outputs of a network in its JSON form."""
    values = list(map(Fraction, point))
    if "layers" in network:
        for layer in network["layers"]:
            is_gate = "readout" in network and layer is network["layers"][-1]
            kind = {} if is_gate else network.get("unit", {})
            sums = [_sum(kind | unit, values) for unit in layer]
            is_relu = "hidden" in network and layer is not network["layers"][-1]
            values = [max(0, total) if is_relu else int(total >= 0) for total in sums]
        return tuple(values)
    for unit in network["units"]:
        values.append(int(_sum(unit, [values[source] for source in unit["sources"]]) >= 0))
    return tuple(values[node] for node in network["outputs"])


def _sum(unit, values):
    *terms, _ = features(values, Kind(unit.get("degree", 1)))
    total = sum(int(w) * x for w, x in zip(unit["weights"], terms, strict=True))
    return total + Fraction(unit["bias"])
