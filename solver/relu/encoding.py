"""The max-min form of a ReLU layer under one output, as clauses on the signs of linear forms.

A hidden unit absorbs the size of the output's weight on it. So unit j adds max(0, u_j) to the
output's sum if it is *positive*, and otherwise min(0, u_j), for an affine function u_j. A *piece*
is the output's bias plus the u_j of some set of units, and the sum is a maximum of minima of
pieces. Each piece at each point is linear in one vector of all the parameters.
docs/spec/relu.md proves the clauses.
"""

from collections.abc import Container, Iterator, Sequence
from itertools import combinations, pairwise

from threshcap.models.points import PointSet
from threshcap.models.units import UnitKind, UnitSpec
from threshcap.solver.sat.formula import Cnf, Tables, Vector
from threshcap.solver.sat.initial_lemmas import difference_lemmas

__all__ = ["HOMOGENEOUS", "PieceEncoding", "Units"]

Units = frozenset[int]  # Hidden units, by their position in the layer.

HOMOGENEOUS = UnitKind(has_bias=False)  # The biases are among the parameters.

_MAX_DIFFERENCES = 1500
_MAX_STATED_PIECES = 4000
_LONGEST_COMPARISON = 32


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
