"""Selecting one of several functions: the lift of Lemma 6.3, and the multiplexer of Lemma 8.3."""

from collections.abc import Sequence
from fractions import Fraction
from math import ceil, lcm

from flint import fmpq, fmpq_mat

from threshcap.models.base.errors import InputError, plural
from threshcap.models.gadgets.gadget import (
    Expected,
    Gadget,
    Guarantee,
    Point,
    Promise,
    binary,
    condition,
    on_data,
)
from threshcap.models.graphs.builder import (
    AffineForm,
    Builder,
    any_of,
    check_shape,
    distance,
    neuron,
)
from threshcap.models.points import numbered
from threshcap.models.units import Unit

__all__ = ["lifting", "multiplexer"]

MAX_COORDINATES = 250_000


def lifting(
    units: Sequence[Unit], points: Sequence[Point] | None = None, fibre: Sequence[Point] = ()
) -> Gadget:
    """Build one unit F with F(u_i, x) = f_i(x). The `points` u_i default to the unit vectors.

    That holds for every real x. The promise speaks of x in `fibre`, or else in the cube.
    """
    direction, count = units[0].weights, len(units)
    size = count if points is None else len(points[0])
    check_shape([size + len(direction), 1])
    if any(unit.weights != direction for unit in units):
        raise InputError("lifting needs units that have the same weights and differ only in bias")
    if count * size > MAX_COORDINATES:
        raise InputError(f"the points u would pass the limit of {MAX_COORDINATES:,} coordinates")
    if points is None:
        points = [[Fraction(i == j) for j in range(count)] for i in range(count)]
    if len(points) != count:
        given = f"{plural(count, 'function')} and {plural(len(points), 'point')}"
        raise InputError(f"lifting needs one point for each function, not {given}")
    solution = _solve(points, [unit.parameters[-1] for unit in units])
    scale = lcm(*(value.denominator for value in solution))
    *weights, bias = (int(value * scale) for value in solution)
    builder = Builder(size + len(direction))
    builder.add(AffineForm(dict(enumerate(weights + [scale * w for w in direction])), bias), "lift")
    data = range(size, size + len(direction))
    cases = (
        Guarantee(0, condition(range(size), point), Expected(data, (neuron(unit),)))
        for point, unit in zip(points, units, strict=True)
    )
    return Gadget(
        "Lemma 6.3",
        builder.network(),
        (size + len(direction), 1),
        Promise(
            "where u is the i-th point, the output is the i-th function",
            on_data(list(cases), data, fibre),
        ),
        numbered("u", size) + numbered("x", len(direction)),
    )


def _solve(points: Sequence[Point], values: Sequence[int]) -> list[Fraction]:
    """Solve for weights and a bias that give each point its value. Remark 6.6 allows the bias."""
    rows = [
        [*(fmpq(x.numerator, x.denominator) for x in point), fmpq(1), fmpq(value)]
        for point, value in zip(points, values, strict=True)
    ]
    reduced, rank = fmpq_mat(rows).rref()
    unknowns = len(rows[0]) - 1
    solution = [Fraction(0)] * unknowns
    pivots = [next(k for k in range(unknowns + 1) if reduced[row, k]) for row in range(rank)]
    if rank < len(rows) or unknowns in pivots:
        raise InputError("lifting needs points that are affinely independent, and these are not")
    for row, pivot in enumerate(pivots):
        solution[pivot] = Fraction(int(reduced[row, unknowns].p), int(reduced[row, unknowns].q))
    return solution


def multiplexer(units: Sequence[Unit], points: Sequence[Point] = ()) -> Gadget:
    """Build the network whose selector value i gives the i-th unit.

    Its inputs are the data, then the selector bits, least significant first. The data range over
    `points`, or else over the cube.
    """
    radius = max([1, *(ceil(abs(x)) for point in points for x in point)])
    inputs, size = len(units[0].weights), (len(units) - 1).bit_length()
    data, selector = range(inputs), range(inputs, inputs + size)
    builder = Builder(inputs + size)
    cases = []
    for value, unit in enumerate(units):
        form, misses = AffineForm.of(unit, data), distance(selector, binary(value, size))
        builder.add(form.plus(-radius * form.reach, misses), "clause")
    builder.next_layer()
    builder.add(any_of(range(len(units))), "or")
    for value in range(2**size):
        expected = Expected(data, (neuron(units[value]),)) if value < len(units) else 0
        cases.append(Guarantee(0, condition(selector, binary(value, size)), expected))
    statement = "selector value i, from 0, gives the i-th function"
    if len(units) < 2**size:
        statement += ", and any other value gives 0"
    return Gadget(
        "Lemma 8.3",
        builder.network(),
        (inputs + size, len(units), 1),
        Promise(statement, on_data(cases, data, points)),
        numbered("x", inputs) + numbered("s", size),
    )
