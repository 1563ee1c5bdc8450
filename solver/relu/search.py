"""Lazy clause generation for a ReLU layer under one output. It is complete.

SAT chooses the units' signs, and which helpers are active on each row. What remains is linear, and
a Farkas witness against it is a clause.

A hidden unit absorbs the size of the output's weight on it. So unit j adds max(0, u_j) to the
output's sum if it is *positive*, and otherwise min(0, u_j), for an affine function u_j. A *piece*
is the output's bias plus the u_j of some set of units, and the sum is a maximum of minima of
pieces. Each piece at each point is linear in one vector of all the parameters.
docs/spec/relu.md proves the clauses.
"""

from collections.abc import Container, Generator, Iterator, Sequence
from contextlib import closing
from itertools import combinations, pairwise

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Indices, exact_product, integer_array
from threshcap.models.evidence import Refutation
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints, PointSet
from threshcap.models.units import Unit, UnitKind, UnitSpec
from threshcap.solver.relu.constructions import ReluFunction, side_by_side
from threshcap.solver.runtime.time_slices import Search
from threshcap.solver.sat.formula import Cnf, Tables, Vector
from threshcap.solver.sat.initial_lemmas import difference_lemmas
from threshcap.solver.sat.lazy_solver import TheorySolver
from threshcap.solver.separability.separate import separate

__all__ = ["MAX_PARAMETERS", "Units", "piece_search", "tolerant_piece_search"]

Units = frozenset[int]  # Hidden units, by their position in the layer.

HOMOGENEOUS = UnitKind(has_bias=False)  # The biases are among the parameters.

_MAX_DIFFERENCES = 1500
_MAX_STATED_PIECES = 4000
_LONGEST_COMPARISON = 32

MAX_PARAMETERS = 2000  # The hidden units' weights and biases. Each variable names a vector so long.

_FIRST_ROWS = 8
_FIRST_BOOLEAN_ROWS = 64


class PieceEncoding:
    """The clauses about one output above `width` units. Rows and pieces are added on demand.

    `origins` are the rows of the user's input that hold the labels.
    """

    def __init__(
        self, width: int, output: int, points: PointSet, labels: list[bool], origins: list[int]
    ) -> None:
        self.formula = Cnf()
        self.width, self.points, self.labels = width, points, labels
        self._output, self._origins = output, origins
        self._node = points.dimension + width + output
        self.sides = Tables(self.formula, UnitSpec((), HOMOGENEOUS), [self._node], None)
        self.positive = [
            self.formula.variable({"means": "positive", "node": self._node, "unit": unit})
            for unit in range(width)
        ]
        # For each row that is held, the variables that mean u_j >= 0 there.
        self.nonnegative: dict[int, list[int]] = {}
        # For each row that may be given up, the variable that means that it is.
        self.given_up: dict[int, int] = {}
        # The stated pieces, by row, number of positive units and the helpers in them.
        self._pieces: dict[tuple[int, int, Units], dict[Units, Vector]] = {}

    def hold(self, row: int) -> None:
        """Make the variables of a row."""
        vectors = (self._vector(self._point(row), {j}, False) for j in range(self.width))
        self.nonnegative[row] = [self.sides.variables(vector)[0] for vector in vectors]

    def helpers(self, row: int, positives: int) -> Units:
        """The units that move the sum towards the row's label, if the first so many are positive.

        Only for these does the search choose between 0 and u_j. For the others, both must do.
        """
        return frozenset(range(positives) if self.labels[row] else range(positives, self.width))

    def pieces(self, row: int, positives: int, chosen: Units) -> dict[Units, Vector]:
        """The stated pieces that need the row's label if just the `chosen` helpers are active."""
        return self._pieces.setdefault((row, positives, chosen), {})

    def state_piece(self, row: int, positives: int, units: Units) -> None:
        """Add the clause that says when the piece of these units must have the row's label."""
        helpers, sign = self.helpers(row, positives), 1 if self.labels[row] else -1
        vector = self._vector(self._point(row), units, True)
        self.pieces(row, positives, units & helpers)[units] = vector
        clause = [sign * self.sides.variables(vector)[0]]
        for unit, nonnegative in enumerate(self.nonnegative[row]):
            if unit not in helpers:
                clause.append(sign * self.positive[unit])
            else:
                clause.append(-sign * nonnegative if unit in units else sign * nonnegative)
        if row in self.given_up:
            clause.append(self.given_up[row])
        reason = {"rule": "piece", "output": self._output, "row": self._origins[row] + 1}
        self.formula.add(clause, reason | {"units": sorted(units)})

    def start(self, rows: Sequence[int]) -> Iterator[None]:
        """Hold the first rows, and state what the search would otherwise have to learn."""
        for row in rows:
            self.hold(row)
            yield
        self._order_units(rows[:_LONGEST_COMPARISON])
        sets = [frozenset({unit}) for unit in range(self.width)]
        if (self.width + 1) * len(rows) << self.width <= _MAX_STATED_PIECES:
            sizes = range(self.width + 1)
            sets = [frozenset(s) for size in sizes for s in combinations(range(self.width), size)]
            for units in sets:
                for row in rows:
                    for positives in sizes:
                        self.state_piece(row, positives, units)
                yield
        yield from self._state_lemmas(list(dict.fromkeys(map(self._point, rows))), sets)

    def _point(self, row: int) -> Vector:
        return tuple(self.points.rows[row].tolist())

    def _vector(self, point: Vector, units: Container[int], has_bias: bool) -> Vector:
        """What the parameters multiply in the sum of these u_j, with the output's bias or not."""
        blank = (0,) * len(point)
        vector: list[int] = []
        for unit in range(self.width):
            vector += point if unit in units else blank
        return (*vector, point[-1] * has_bias)

    def _state_lemmas(self, points: list[Vector], sets: list[Units]) -> Iterator[None]:
        """State that each piece and each u_j is affine, and that pieces are sums of one another."""
        lemmas = list(difference_lemmas(points, _MAX_DIFFERENCES))
        places = dict.fromkeys([*points, *(point for lemma in lemmas for point, _ in lemma)])
        forms = [(units, True) for units in sets if units]
        forms += [(frozenset({unit}), False) for unit in range(self.width)]
        for form in forms:
            vectors = {point: self._vector(point, *form) for point in places}
            for lemma in lemmas:
                self.sides.learn([(vectors[point], factor) for point, factor in lemma])
            yield
        for units in sets:
            for unit in units:
                for point in places:
                    whole, rest = (self._vector(point, s, True) for s in (units, units - {unit}))
                    if (part := self._vector(point, {unit}, False)) != whole:
                        self.sides.learn([(rest, 1), (part, 1), (whole, -1)])
                yield

    def _order_units(self, rows: Sequence[int]) -> None:
        """Sort the units by lex-leader clauses: by sign, and then by where u_j >= 0."""
        formula = self.formula
        formula.symmetries.append({"rows": [self._origins[row] + 1 for row in rows]})
        strings = zip(self.positive, *(self.nonnegative[row] for row in rows), strict=True)
        for unit, pair in enumerate(pairwise(strings)):
            formula.lex_leader(zip(*pair, strict=True), {"symmetry": 0, "unit": unit})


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
