"""Lazy clause generation for a ReLU layer under one output. It is complete.

SAT chooses the units' signs, and which helpers are active on each row. What remains is linear, and
a Farkas witness against it is a clause.
"""

from collections.abc import Container, Generator
from contextlib import closing

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Indices, exact_product, integer_array
from threshcap.models.evidence import Refutation
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints, PointSet
from threshcap.models.units import Unit
from threshcap.solver.relu.constructions import ReluFunction, side_by_side
from threshcap.solver.relu.encoding import HOMOGENEOUS, PieceEncoding, Units
from threshcap.solver.runtime.time_slices import Search
from threshcap.solver.sat.lazy_solver import TheorySolver
from threshcap.solver.separability.separate import separate

__all__ = ["MAX_PARAMETERS", "piece_search", "tolerant_piece_search"]

MAX_PARAMETERS = 2000  # The hidden units' weights and biases. Each variable names a vector so long.

_FIRST_ROWS = 8
_FIRST_BOOLEAN_ROWS = 64


def piece_search(
    architecture: Architecture,
    data: LabelledPoints,
    origins: Indices,
    deadline: Deadline,
) -> Search[Network | Refutation]:
    """Fit each output alone with all the hidden units, on distinct points.

    `origins` are the points' rows in the user's input. An output that fails refutes the
    architecture. It gives up if the outputs' units do not fit side by side, or are too many to
    search; so for one output it is complete, up to `MAX_PARAMETERS`.
    """
    if (width := architecture.layer_widths[0]) * (architecture.inputs + 1) > MAX_PARAMETERS:
        return None
    functions = []
    for output in range(data.outputs):
        rows = data.labelled_rows(output)
        holders = [data.pooled_from.get((row, output), row) for row in origins[rows].tolist()]
        encoding = _encoding(width, data, output, holders)
        if not len(rows):
            functions.append(ReluFunction({}, 0))
            continue
        yield from encoding.start(_first_rows(encoding.points))
        outcome = yield from _solve(encoding, deadline)
        if isinstance(outcome, Refutation):
            return outcome
        functions.append(outcome)
    return side_by_side(architecture, functions)


def tolerant_piece_search(
    architecture: Architecture, data: LabelledPoints, errors: int, deadline: Deadline
) -> Search[Network | Refutation]:
    """Give one output at most `errors` wrong rows, or say without proof that no network does."""
    rows = data.labelled_rows(0).tolist()
    encoding = _encoding(architecture.layer_widths[0], data, 0, rows)
    formula = encoding.formula
    encoding.given_up = {row: formula.variable({}) for row in range(len(rows))}
    formula.at_most(list(encoding.given_up.values()), errors)
    yield from encoding.start(_first_rows(encoding.points))
    outcome = yield from _solve(encoding, deadline)
    if isinstance(outcome, Refutation):
        return Refutation(None)
    return side_by_side(architecture, [outcome])


def _encoding(width: int, data: LabelledPoints, output: int, origins: list[int]) -> PieceEncoding:
    rows = data.labelled_rows(output)
    points = PointSet(data.points.rows[rows], data.points.names)
    return PieceEncoding(width, output, points, (data.labels[rows, output] == 1).tolist(), origins)


def _first_rows(points: PointSet) -> range:
    """The rows to start with: a subcube of a truth table, and otherwise a few spread ones."""
    if points.rows.min() >= 0 and points.rows.max() <= 1:
        return range(min(len(points), _FIRST_BOOLEAN_ROWS))
    return range(0, len(points), 1 + len(points) // _FIRST_ROWS)


def _solve(
    encoding: PieceEncoding, deadline: Deadline
) -> Generator[None, None, ReluFunction | Refutation]:
    """Solve and learn until a model's choices have parameters that fit, or no model is left."""
    with closing(_PieceSolver(encoding, deadline)) as solver:
        return solver.function if (yield from solver.solve()) else solver.refutation()


class _PieceSolver(TheorySolver):
    """Holds one more row whenever the `function` that fits a model gets others wrong."""

    function: ReluFunction

    def __init__(self, encoding: PieceEncoding, deadline: Deadline) -> None:
        super().__init__(encoding.formula, deadline)
        self._encoding, self._generator = encoding, np.random.default_rng(0)

    def _accepts_model(self) -> Generator[None, None, bool]:
        fitted = yield from _fit_held_rows(self._encoding, self.model, self._deadline)
        if fitted is None:
            return False
        self.function, wrong = fitted
        if wrong:
            self._encoding.hold(wrong[self._generator.integers(len(wrong))])
        return not wrong


def _fit_held_rows(
    encoding: PieceEncoding, model: Container[int], deadline: Deadline
) -> Search[tuple[ReluFunction, list[int]]]:
    """Find a function that makes the model's choices, and the rows that it still gets wrong.

    If there is none, learn a clause against the choices.
    """
    positives = sum(variable in model for variable in encoding.positive)
    signs = [1] * positives + [-1] * (encoding.width - positives)
    given_up = {row for row, variable in encoding.given_up.items() if variable in model}
    chosen: dict[int, Units] = {}
    for row in sorted(encoding.nonnegative.keys() - given_up):
        label, variables = encoding.labels[row], encoding.nonnegative[row]
        helpers = encoding.helpers(row, positives)
        chosen[row] = frozenset(unit for unit in helpers if (variables[unit] in model) == label)
        if not encoding.pieces(row, positives, chosen[row]):
            encoding.state_piece(row, positives, chosen[row])
    rows = encoding.points.rows
    while parameters := _solve_pieces(encoding, positives, chosen, deadline):
        *hidden, bias = parameters
        forms = np.array(hidden, dtype=object).reshape(encoding.width, -1).tolist()
        values = np.column_stack([exact_product(rows, form).astype(object) for form in forms])
        active = values * signs > 0
        sums = (values * active).sum(axis=1) + rows[:, -1].astype(object) * bias
        wrong = set(np.flatnonzero((sums >= 0) != encoding.labels).tolist()) - given_up
        if wrong.isdisjoint(chosen):
            return ReluFunction.of_forms(forms, signs, bias), sorted(wrong)
        for row in wrong.intersection(chosen):  # State the piece that the other units make worst.
            others = set(np.flatnonzero(active[row]).tolist()) - encoding.helpers(row, positives)
            encoding.state_piece(row, positives, chosen[row] | others)
        yield
    return None


def _solve_pieces(
    encoding: PieceEncoding, positives: int, chosen: dict[int, Units], deadline: Deadline
) -> tuple[int, ...] | None:
    """Return parameters that give the stated pieces their labels; or learn a clause against it."""
    sides = list(
        dict.fromkeys(
            (vector, encoding.labels[row])
            for row, units in chosen.items()
            for vector in encoding.pieces(row, positives, units).values()
        )
    )
    if not sides:
        return (0,) * (encoding.width * (encoding.points.dimension + 1) + 1)
    rows = integer_array([(*vector, vector[-1]) for vector, _ in sides])
    outcome = separate(rows, np.array([label for _, label in sides]), HOMOGENEOUS, deadline)
    if isinstance(outcome, Unit):
        return tuple(map(int, outcome.weights))
    assert isinstance(outcome, dict)
    encoding.sides.learn([(sides[k][0], m if sides[k][1] else -m) for k, m in outcome.items()])
    return None
