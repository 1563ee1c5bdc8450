"""Networks that are built without a search: slabs, covers and decision lists.

A list that only ever cuts off zeros is an AND of its units, and one that cuts off ones is an OR.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product, zip_longest

import numpy as np

from threshcap.models.architecture import MAX_CONNECTIONS, Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, Indices, exact_product, magnitude
from threshcap.models.composition import fits_inside, padded
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints, PointSet
from threshcap.models.units import PLAIN, Unit, UnitSpec
from threshcap.solver.runtime.time_slices import Search
from threshcap.solver.separability.fit_network import fit_network
from threshcap.solver.separability.rounding import Rounder
from threshcap.solver.separability.scaling import scale_columns
from threshcap.solver.separability.separate import separate

__all__ = [
    "direct_search",
    "one_neuron",
    "peeled_network",
    "prime_cover",
    "sawtooth_search",
    "sweep_directions",
    "two_level_network",
]

_SAMPLE_ROWS = 2000

Fit = Callable[[LabelledPoints], Search[Unit]]

_MAX_FAILURES = 6  # In a row, before a unit is taken to be as good as it will get.
_LABELS_CUT_OFF = {None: (0, 1), "and": (0,), "or": (1,), "majority": (0,)}


def direct_search(
    widths: tuple[int, ...], data: LabelledPoints, deadline: Deadline
) -> Search[Network]:
    """Construct a network of these widths for distinct points, if a simple one fits inside."""
    inputs, outputs = widths[0], widths[-1]
    if fits_inside((inputs, outputs), widths):
        neurons = []
        for output in range(outputs):
            neuron = one_neuron(data, output, deadline)
            if neuron is None:
                break
            neurons.append(neuron)
            yield
        else:
            return padded([neurons], widths)
    for direction in sweep_directions(inputs):
        layers = _sweep(data, direction, widths[1])
        if layers and fits_inside((inputs, len(layers[0]), outputs), widths):
            return padded(
                [[_smaller(unit, data, deadline) for unit in layers[0]], layers[1]], widths
            )
        yield
    return None


def sweep_directions(inputs: int) -> list[list[int]]:
    """The first suits symmetric functions. The last almost surely tells all points apart."""
    generator = np.random.default_rng(0)
    random = [generator.integers(1, 4**bits, inputs).tolist() for bits in (1, 2, 3, 5, 8, 30)]
    return [[1] * inputs, *np.eye(min(inputs, 50), inputs, dtype=int).tolist(), *random]


def sawtooth_search(
    architecture: Architecture, data: LabelledPoints, deadline: Deadline
) -> Search[Network]:
    """Construct a network for distinct points on a line, if one hidden layer is also skipped.

    The output's sum rises with the input, and a hidden unit pulls it down at each change of label
    from 1 to 0; or the other way round. That is Minnick's circuit for symmetric functions.
    """
    *hidden, output = architecture.units
    reads_all = output == UnitSpec(tuple(range(len(hidden) + 1)))
    if (architecture.inputs, data.outputs) != (1, 1) or set(hidden) != {UnitSpec((0,))}:
        return None
    order = np.array(sorted(range(len(data.points)), key=data.points.point))
    for change in (-1, 1) if reads_all else ():
        cuts = np.flatnonzero(np.diff(data.labels[order, 0]) == change)
        if len(cuts) <= len(hidden):
            values = np.zeros((len(order), len(architecture.units)), dtype=bool)
            values[order, : len(cuts)] = np.arange(len(order))[:, None] > cuts
            values[:, -1] = data.labels[:, 0] == 1
            return fit_network(architecture, data, values, deadline)
        yield
    return None


def one_neuron(data: LabelledPoints, output: int, deadline: Deadline) -> Unit | None:
    """One unit that computes the output. A sample of many rows often shows that there is none."""
    rows = data.labelled_rows(output)
    sample = np.random.default_rng(0).permutation(rows)[:_SAMPLE_ROWS]
    for part in [sample, rows] if len(sample) < len(rows) else [rows]:
        unit = separate(data.points.rows[part], data.labels[part, output] == 1, PLAIN, deadline)
        if not isinstance(unit, Unit):
            return None
        neuron = unit
    return neuron


def _smaller(unit: Unit, data: LabelledPoints, deadline: Deadline) -> Unit:
    """A unit with the same values on the points, and smaller weights if rounding finds them."""
    if max(map(abs, unit.weights)) == 1:
        return unit
    rows = data.points.rows
    return Rounder(rows, unit.fires(rows), PLAIN, deadline).smallest(unit.weights) or unit


def _sweep(data: LabelledPoints, direction: list[int], width: int) -> list[list[Unit]] | None:
    """Build two layers: a hidden unit at each change of label along `direction`, then sums.

    Returns None if points with different labels lie level, or `width` units are too few.
    """
    rows = data.points.rows
    # Stretched by q**2, distinct heights have distinct floors.
    weights = tuple(entry * magnitude(rows[:, -1]) ** 2 for entry in direction)
    heights = exact_product(rows, (*weights, 0)) // rows[:, -1]
    levels, level_of = np.unique(heights, return_inverse=True)
    changes = []
    for labels in data.labels.T:
        lit, dark = (np.bincount(level_of[labels == bit], None, len(levels)) > 0 for bit in (1, 0))
        if (lit & dark).any():
            return None
        marked = np.flatnonzero(lit | dark)
        steps = np.zeros(len(levels), dtype=int)
        steps[marked] = np.diff(lit[marked].astype(int), prepend=0)
        changes.append(steps)
    cuts = [level for level in np.flatnonzero(np.any(changes, axis=0)).tolist() if level]
    if not 0 < len(cuts) <= width:
        return None
    hidden = [Unit(weights, -int(levels[cut])) for cut in cuts]
    return [hidden, [Unit(tuple(steps[cuts].tolist()), int(steps[0]) - 1) for steps in changes]]


def prime_cover(points: Bits, wanted: Bits, may_negate: bool) -> Iterator[list[tuple[int, bool]]]:
    """Yield conjunctions, as inputs and their values, that cover the wanted rows and no other."""
    uncovered, others = points[wanted], points[~wanted]
    while len(uncovered) and len(others):
        point = uncovered[np.argmin(uncovered.sum(axis=1))]
        is_kept = point | may_negate
        differences = (others != point) & is_kept
        distances = differences.sum(axis=1)
        for column in np.flatnonzero(is_kept):
            if (distances > differences[:, column]).all():
                is_kept[column] = False
                distances -= differences[:, column]
        yield [(column, bool(point[column])) for column in np.flatnonzero(is_kept).tolist()]
        uncovered = uncovered[(uncovered != point)[:, is_kept].any(axis=1)]


def two_level_network(data: LabelledPoints, widest: int) -> Search[Network]:
    """Give each output a unit for each implicant of its ones, or of its zeros if those are fewer.

    The points are distinct and 0/1. Gives up if that takes more than `widest` hidden units.
    """
    points, inputs = data.points.rows[:, :-1] == 1, data.points.dimension
    hidden: dict[Unit, None] = {}
    chosen: list[tuple[int, set[Unit]]] = []
    for output, labels in enumerate(data.labels.T):
        rows = data.labelled_rows(output)
        covers = (prime_cover(points[rows], labels[rows] == label, True) for label in (0, 1))
        found: list[list[Unit]] = [[], []]
        for terms in zip_longest(*covers):
            for units, term in zip(found, terms, strict=True):
                units += [_conjunction(term, inputs)] if term else []
            if None in terms:
                break
            if len(found[0]) > widest:
                return None
            yield
        # A constant has no implicants, and is then the negation of an empty OR, or that OR.
        label = int(len(found[1]) <= len(found[0]) if found[0] else not labels[rows].any())
        hidden |= dict.fromkeys(found[label])
        chosen.append((label, set(found[label])))
    if not 0 < len(hidden) <= widest:
        return None
    outputs = [
        Unit(tuple((2 * label - 1) * (unit in implicants) for unit in hidden), -label)
        for label, implicants in chosen
    ]
    return padded([list(hidden), outputs], (inputs, len(hidden), len(outputs)))


def _conjunction(literals: list[tuple[int, bool]], inputs: int) -> Unit:
    signs = {column: 1 if value else -1 for column, value in literals}
    weights = tuple(signs.get(column, 0) for column in range(inputs))
    return Unit(weights, -weights.count(1))


def peeled_network(
    narrowest: Architecture, data: LabelledPoints, fit: Fit, deadline: Deadline, widest: float
) -> Search[Network | LabelledPoints]:
    """Build a network like `narrowest`, but of up to `widest` units, for distinct points.

    `fit` finds one hidden unit with given labels, and gives up only if there is none. Under an AND
    or an OR, some labels that one unit must have may prove impossible: those are then returned.
    """
    peeler, readout = _Peeler(narrowest, data, fit), narrowest.readout
    hidden: list[Unit] = []
    for output in range(data.outputs):
        rows = data.labelled_rows(output)
        labels = _LABELS_CUT_OFF[readout]
        while _is_unsettled(data.labels[rows, output].tolist(), readout):
            if len(hidden) >= widest:
                return None
            best: tuple[Unit, Indices] | None = None
            for label, order in product(labels, (1, -1)):
                candidates, others = peeler.split(rows, output, label)
                found = yield from peeler.cut_off(candidates[::order], others, label)
                if found and (best is None or len(found[1]) > len(best[1])):
                    best = found
            if best is None:
                return (
                    peeler.question(candidates[:1], others, label)
                    if readout in ("and", "or")
                    else None
                )
            hidden.append(best[0])
            rows = np.setdiff1d(rows, best[1])
    return _with_outputs(narrowest, hidden, data, deadline) if hidden else None


def _is_unsettled(labels: list[int], readout: str | None) -> bool:
    """Whether rows with these labels need another unit, which no constant can stand for."""
    return _LABELS_CUT_OFF[readout][0] in labels if readout else len(set(labels)) > 1


class _Peeler:
    def __init__(self, narrowest: Architecture, data: LabelledPoints, fit: Fit) -> None:
        self._data, self._fit = data, fit
        self._features = narrowest.kind.lift(data.points.rows)
        self._scaled = scale_columns(data.points.rows).values

    def split(self, rows: Indices, output: int, label: int) -> tuple[Indices, Indices]:
        """The rows with the label, those nearest to the others' mean first; and the others."""
        has_label = self._data.labels[rows, output] == label
        candidates, others = rows[has_label], rows[~has_label]
        mean = self._scaled[others].sum(axis=0) / max(1, len(others))
        distances = np.square(self._scaled[candidates] - mean).sum(axis=1)
        return candidates[np.argsort(distances, kind="stable")], others

    def question(self, candidates: Indices, others: Indices, label: int) -> LabelledPoints:
        """Return the rows `candidates` with `label`, and the `others` with its opposite."""
        points = self._data.points
        labels = np.array([[label]] * len(candidates) + [[1 - label]] * len(others), dtype=np.int8)
        rows = points.rows[np.concatenate([candidates, others])]
        return LabelledPoints(PointSet(rows, points.names), labels, ("y",))

    def cut_off(
        self, candidates: Indices, others: Indices, label: int
    ) -> Search[tuple[Unit, Indices]]:
        """A unit that tells many of the rows `candidates` from all the others, and those rows."""
        unit, failures = None, 0
        is_cut_off = np.zeros(len(candidates), dtype=bool)
        for place in range(len(candidates)):
            if failures == _MAX_FAILURES:
                break
            if is_cut_off[place]:
                continue
            asked = np.append(candidates[is_cut_off], candidates[place])
            wider = yield from self._fit(self.question(asked, others, label))
            failures = 0 if wider else failures + 1
            if wider:
                unit, is_cut_off = wider, wider.fires(self._features[candidates]) == label
        return None if unit is None else (unit, candidates[is_cut_off])


def _with_outputs(
    narrowest: Architecture, hidden: list[Unit], data: LabelledPoints, deadline: Deadline
) -> Network | None:
    """Put output units on the hidden ones, if their kind allows any that fit."""
    kind, inputs = narrowest.kind, narrowest.inputs
    if narrowest.readout == "majority":  # With one idle unit fewer than these, it is their AND.
        never = separate(
            kind.lift(data.points.rows), np.zeros(len(data.points), bool), kind, deadline
        )
        if not isinstance(never, Unit):
            return None
        hidden = hidden + [never] * (len(hidden) - 1)
    weights = (
        kind.weight_count(inputs) * len(hidden) + kind.weight_count(len(hidden)) * data.outputs
    )
    if weights > MAX_CONNECTIONS:
        return None
    architecture = replace(narrowest, widths=(inputs, len(hidden), data.outputs))
    spec, features = architecture.units[-1], kind.lift(data.points.rows)
    if gate := spec.kind.fixed_unit(len(hidden)):
        return Network(architecture, (*hidden, gate))
    shown = spec.features(data.points.rows, np.column_stack([u.fires(features) for u in hidden]))
    outputs = []
    for output in range(data.outputs):
        rows = data.labelled_rows(output)
        unit = separate(shown[rows], data.labels[rows, output] == 1, kind, deadline)
        if not isinstance(unit, Unit) or not kind.admits(unit):
            return None
        outputs.append(unit)
    return Network(architecture, (*hidden, *outputs))
