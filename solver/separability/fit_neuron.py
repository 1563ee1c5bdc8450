"""Deciding one output that reads the inputs directly, with evidence in the user's rows."""

from itertools import chain
from operator import mul

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, Indices, Integers, in_blocks
from threshcap.models.evidence import Refutation, Term, Witness
from threshcap.models.network import Network
from threshcap.models.points import TALL, LabelledPoints
from threshcap.models.units import Unit, UnitKind, UnitSpec
from threshcap.solver.separability.farkas import reduced, shortened
from threshcap.solver.separability.integer_weights import Exhausted, Finder
from threshcap.solver.separability.separate import separate

__all__ = ["contradiction", "evidence_on", "fit_neuron", "input_features", "labelled_features"]

# Past this, matching equal rows is slow, and the linear program finds some witness anyway.
_MAX_VALUES_TO_MATCH = 2_000_000
_FEWEST_ROWS, _ROWS_PER_WEIGHT = 500, 10  # Of each class, in a sample.


def contradiction(data: LabelledPoints, *outputs: int) -> Witness | None:
    """Return two equal points with opposite labels, which no architecture fits, or None."""
    first = data.points.first_equal_rows
    if (first == np.arange(len(first))).all():
        return None
    for output in outputs:
        labels = data.labels[:, output]
        for clash in np.intersect1d(first[labels == 1], first[labels == 0]):
            rows = [int(np.argmax((first == clash) & (labels == label))) for label in (0, 1)]
            return _witness(data, output, dict.fromkeys(rows, 1))
    return None


def labelled_features(
    data: LabelledPoints, output: int, spec: UnitSpec, deadline: Deadline
) -> tuple[Indices, Integers, Bits]:
    """Return the rows that an output labels, the unit's features there, and where it fires."""
    rows = data.labelled_rows(output)
    points = data.points.rows_at(slice(None) if len(rows) == len(data.points) else rows, deadline)
    return rows, input_features(points, spec, deadline), data.labels[rows, output] == 1


def input_features(points: Integers, spec: UnitSpec, deadline: Deadline) -> Integers:
    """Return the features, at homogeneous points, of a unit that reads only inputs."""

    def features(block: Integers) -> Integers:
        return spec.features(block, np.zeros((len(block), 0), dtype=bool))

    if spec.kind.degree == 1:
        return features(points)
    spec.kind.check_lift(len(points), len(spec.sources))
    return in_blocks(features, points, deadline, spec.kind.weight_count(len(spec.sources)))


def fit_neuron(
    data: LabelledPoints,
    output: int,
    spec: UnitSpec,
    deadline: Deadline,
    finder: Finder | None = None,
) -> Unit | Witness | Refutation:
    """Return a unit that gives one output its labels, or evidence that none does."""
    points, kind = data.points, spec.kind
    is_small = len(points) * points.dimension <= _MAX_VALUES_TO_MATCH
    if is_small and (witness := contradiction(data, output)):
        return witness
    is_tall = len(points) > max(TALL, 20 * _ROWS_PER_WEIGHT * points.dimension)
    is_linear = kind.degree == 1 and not kind.values and len(spec.sources) == points.dimension
    if is_tall and is_linear and not points.is_cube:
        return _fit_by_samples(data, output, kind, deadline)
    rows, features, fires = labelled_features(data, output, spec, deadline)
    return _fit_rows(data, output, rows, features, fires, kind, deadline, finder)


def _fit_by_samples(
    data: LabelledPoints, output: int, kind: UnitKind, deadline: Deadline
) -> Unit | Witness | Refutation:
    """Fit a sample of the rows, add some that the unit gets wrong, and repeat (Clarkson, 1995)."""
    points, labels = data.points, data.labels[:, output]
    neuron = Architecture.layered([points.dimension, 1], kind)
    amount = max(_FEWEST_ROWS, _ROWS_PER_WEIGHT * points.dimension)
    rows, is_wrong = np.zeros(0, dtype=np.intp), np.ones(len(points), dtype=bool)
    while True:
        fresh = [np.flatnonzero(is_wrong & (labels == label)) for label in (0, 1)]
        rows = np.sort(np.concatenate([rows, *(new[:: 1 + len(new) // amount] for new in fresh)]))
        features = points.rows_at(rows, deadline)
        outcome = _fit_rows(data, output, rows, features, labels[rows] == 1, kind, deadline)
        if not isinstance(outcome, Unit):
            return outcome
        is_wrong = Network(neuron, (outcome,)).activations(points)[:, 0] == 1 - labels
        if not is_wrong.any():
            return outcome


def _fit_rows(
    data: LabelledPoints,
    output: int,
    rows: Indices,
    features: Integers,
    fires: Bits,
    kind: UnitKind,
    deadline: Deadline,
    finder: Finder | None = None,
) -> Unit | Witness | Refutation:
    outcome = separate(features, fires, kind, deadline, finder)
    if isinstance(outcome, Unit):
        return outcome
    if isinstance(outcome, Exhausted) and (tree := outcome.tree):
        opening = {"rule": "witness", "output": output}
        return Refutation(lambda: chain([opening], (node.step() for node in tree.on_rows(rows))))
    if isinstance(outcome, Exhausted):
        return evidence_on(data, output, rows[outcome.rows], features[outcome.rows], None)
    outcome = shortened(outcome, features, fires, kind, deadline)
    blamed = list(outcome)
    return evidence_on(data, output, rows[blamed], features[blamed], list(outcome.values()))


def evidence_on(
    data: LabelledPoints,
    output: int,
    rows: Indices,
    features: Integers,
    multipliers: list[int] | None,
) -> Witness | Refutation:
    """Turn rows that no unit fits into evidence. Without multipliers, all weights were tried."""
    if multipliers is None:
        step = {"rule": "witness", "output": output, "rows": (rows + 1).tolist()}
        return Refutation(lambda: iter([step]))
    # A homogeneous row is its point times its last entry; the witness speaks of the points.
    scaled = map(mul, multipliers, features[:, -1].tolist())
    return _witness(data, output, dict(zip(rows.tolist(), scaled, strict=True)))


def _witness(data: LabelledPoints, output: int, multipliers: dict[int, int]) -> Witness:
    multipliers = reduced(multipliers)
    sides: tuple[list[Term], list[Term]] = [], []
    terms = [Term(row + 1, factor, data.points.point(row)) for row, factor in multipliers.items()]
    for term in sorted(terms, key=lambda term: term.point):
        sides[int(data.labels[term.row - 1, output])].append(term)
    return Witness(output, positive=tuple(sides[1]), negative=tuple(sides[0]))
