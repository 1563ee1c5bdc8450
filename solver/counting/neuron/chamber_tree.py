"""Enumerating the chambers of a hyperplane arrangement, by a tree of exact linear programs.

Each chamber is one way in which weights can divide some vectors. A *decision* +p or -p puts the
p-th vector, counted from 1, on the firing or the silent side.

This simplex method is separate from the others. It solves many small problems, each one constraint
away from the last, where `separability/exact_simplex.py` solves one large one. And it is plain
Python on unbounded integers, so that it can test the compiled `cube_kernel.py`.

The planes w.x = 0, for x in {-1, 1}^m, cut it. In the variables u_i = w_i - w_(i+1) >= 0,
w.x is u times the prefix sums of x.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import factorial, gcd, prod
from operator import mul
from typing import NamedTuple, Self

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, Integers
from threshcap.models.points import PointSet
from threshcap.models.units import UnitKind
from threshcap.solver.counting.base.domain import table_of

__all__ = ["ChamberTree", "Leaf", "Node", "SortedCone", "threshold_classes"]

Vector = Sequence[int]


class Constraint(NamedTuple):
    """The inequality vector . w >= bound.

    `decision` is the one that demands it, or 0 for the sign of a weight. `rank` is its place in the
    order of Bland's rule.
    """

    rank: int
    decision: int
    vector: Vector
    bound: int


class Leaf(NamedTuple):
    """The end of a branch: `weights` that meet all its decisions, or a `witness` that none do.

    `path` holds the decisions made since the search last backtracked, and `table` the vectors that
    fire. A witness is Farkas's: a multiplier for each of some decisions, which sum to a
    contradiction.
    """

    path: list[int]
    table: int
    weights: list[int] | None = None
    witness: dict[int, int] | None = None


class _Tableau(NamedTuple):
    """A vertex that meets the constraints so far, and the edges that leave it.

    Along `edges[j]`, the constraint `tight[j]` slackens and the other tight ones stay tight. Where
    `tight[j]` is None, the edge may be followed either way. Entries are minors of the constraints,
    over a common positive denominator.
    """

    vertex: Vector
    edges: list[Vector]
    tight: list[Constraint | None]
    denominator: int


class Node(NamedTuple):
    """A vertex, the constraints that it meets, and tables of the open and the firing vectors."""

    tableau: _Tableau
    held: tuple[Constraint, ...]
    unsettled: int
    table: int


@dataclass(frozen=True)
class ChamberTree:
    """The search tree that decides the side of each of the `vectors` in turn.

    The first `nonnegative` weights are at least 0. If `strict`, no vector may have the sum 0.
    `implied[decision]` holds two tables: the vectors that it settles, and those that it fires.
    """

    vectors: Sequence[Vector]
    nonnegative: int = 0
    strict: bool = False
    implied: Mapping[int, tuple[int, int]] = field(default_factory=dict)

    @classmethod
    def of(cls, points: PointSet, kind: UnitKind) -> Self:
        """The tree for a unit on these points. Its variables are the weights, then any bias."""
        rows = kind.lift(points.rows)
        nonnegative = (rows.shape[1] - 1) * (kind.restriction == "nonnegative")
        return cls((rows if kind.has_bias else rows[:, :-1]).tolist(), nonnegative)

    def root(self) -> Node:
        """The node at which nothing is decided."""
        size = len(self.vectors[0]) if self.vectors else self.nonnegative
        axes: list[Vector] = [[int(i == j) for j in range(size)] for i in range(size)]
        signs = tuple(Constraint(k - size, 0, axes[k], 0) for k in range(self.nonnegative))
        tableau = _Tableau([0] * size, axes, [*signs, *[None] * (size - len(signs))], 1)
        return Node(tableau, signs, (1 << len(self.vectors)) - 1, 0)

    def children(self, node: Node, index: int) -> list[Node]:
        """The nodes for the sides that vector `index` can take, the silent one first.

        Decide vectors in increasing order. One that has no choice adds no constraint.
        """
        tableau, held, unsettled, table = node
        if not unsettled >> index & 1:
            return [node]
        likely = (
            index + 1 if sum(map(mul, self.vectors[index], tableau.vertex)) >= 0 else -index - 1
        )
        nodes = {}
        for decision in -likely, likely:
            constraint, settled, fired = self._effect(decision)
            outcome = _restore(tableau, (*held, constraint))
            if isinstance(outcome, dict):
                _, settled, fired = self._effect(-decision)
                return [Node(tableau, held, unsettled & ~settled, table | fired)]
            nodes[decision] = Node(
                outcome, (*held, constraint), unsettled & ~settled, table | fired
            )
        return [nodes[-index - 1], nodes[index + 1]]

    def branches(self, deadline: Deadline, start: Sequence[int] = ()) -> Iterator[Leaf]:
        """Yield the leaf of each branch below the decisions in `start`, depth first.

        After each leaf, the search reverses the latest decision that it has not yet tried both
        ways.
        """
        effects = {d: self._effect(d) for p in range(len(self.vectors)) for d in (p + 1, -p - 1)}
        pending = [(*self.root(), start)]
        path: list[int] = []
        while pending:
            deadline.check()
            tableau, held, unsettled, table, decisions = pending.pop()
            outcome: _Tableau | dict[int, int] = tableau
            for decision in decisions:
                constraint, settled, fired = effects[decision]
                held, unsettled, table = (*held, constraint), unsettled & ~settled, table | fired
                outcome = outcome if isinstance(outcome, dict) else _restore(outcome, held)
            if isinstance(outcome, dict):
                yield Leaf(path, table, witness=outcome)
                path = []
                continue
            tableau = outcome
            if not unsettled:
                divisor = gcd(*tableau.vertex) or 1
                yield Leaf(path, table, weights=[x // divisor for x in tableau.vertex])
                path = []
                continue
            point = (unsettled & -unsettled).bit_length()
            path.append(point)
            pending += [(tableau, held, unsettled, table, [side]) for side in (-point, point)]

    def _effect(self, decision: int) -> tuple[Constraint, int, int]:
        """A decision's constraint, the vectors that it settles, and those that it fires."""
        point, fires = abs(decision) - 1, decision > 0
        vector = self.vectors[point] if fires else [-x for x in self.vectors[point]]
        constraint = Constraint(point, decision, vector, int(self.strict or not fires))
        return constraint, *self.implied.get(decision, (1 << point, fires << point))


def _restore(tableau: _Tableau, held: Sequence[Constraint]) -> _Tableau | dict[int, int]:
    """Pivot until the last constraint of `held` is met too, and return the new tableau.

    If the constraints conflict, return the multipliers of a witness instead. This is the dual
    simplex method with no objective, under Bland's rule, which cannot cycle.
    """
    suspects = held[-1:]
    while True:
        vertex, edges, tight, denominator = tableau
        for violated in suspects:
            slack = sum(map(mul, violated.vector, vertex)) - violated.bound * denominator
            if slack < 0:
                break
        else:
            return tableau
        slopes = [sum(map(mul, violated.vector, edge)) for edge in edges]
        ways = [
            (-len(edges) - 1 if bound is None else bound.rank, j)
            for j, (bound, slope) in enumerate(zip(tight, slopes, strict=True))
            if slope > 0 or (slope and bound is None)
        ]
        if not ways:
            terms = {c.decision: -s for c, s in zip(tight, slopes, strict=True) if c and s}
            terms[violated.decision] = denominator
            terms.pop(0, None)
            divisor = gcd(*terms.values())
            return {decision: factor // divisor for decision, factor in terms.items()}
        tableau = _pivot(tableau, violated, slack, slopes, min(ways)[1])
        suspects = held


def _pivot(
    tableau: _Tableau, entering: Constraint, slack: int, slopes: list[int], column: int
) -> _Tableau:
    """Make `entering` tight in place of `column`, by Bareiss's step: every division is exact."""
    vertex, edges, tight, denominator = tableau
    pivot = abs(slopes[column])
    edge = edges[column] if slopes[column] > 0 else [-x for x in edges[column]]
    *edges, vertex = (
        [(x * pivot - y * slope) // denominator for x, y in zip(vector, edge, strict=True)]
        if slope or pivot != denominator
        else vector
        for vector, slope in zip([*edges, vertex], [*slopes, slack], strict=True)
    )
    edges[column] = edge
    return _Tableau(vertex, edges, [*tight[:column], entering, *tight[column + 1 :]], pivot)


@dataclass(frozen=True)
class SortedCone:
    """The `points` with x_1 = 1 whose planes cut the cone, and the sum of those that do not.

    `effects[p, s]` holds two sets of points: those that putting p on side s settles, and those
    that it makes positive.
    """

    points: Integers
    settled_sum: Integers
    effects: Bits

    @classmethod
    def of(cls, m: int) -> Self:
        half = np.array([(1, *signs) for signs in product((1, -1), repeat=m - 1)])
        is_open = half.cumsum(axis=1).min(axis=1) < 0
        points = half[is_open]
        # Branch first on the points that decide most whichever way they go.
        reach = _effects(points)[:, :, 0].sum(axis=2).prod(axis=1)
        points = points[np.argsort(-reach, kind="stable")]
        return cls(points, half[~is_open].sum(axis=0), _effects(points))

    def tree(self) -> ChamberTree:
        """Return the cone's chambers as a tree of exact linear programs."""
        implied = {
            (point + 1) * sign: (table_of(settled), table_of(positive))
            for point, sides in enumerate(self.effects)
            for sign, (settled, positive) in zip((-1, 1), sides, strict=True)
        }
        return ChamberTree(
            self.points.cumsum(axis=1).tolist(), len(self.settled_sum), True, implied
        )


def threshold_classes(inputs: int, deadline: Deadline) -> Iterator[tuple[int, int, bool]]:
    """Yield each NPN class of threshold functions: a table, its size, and whether it is self-dual.

    A chamber of the cone gives a class for each distinct Chow parameter, as any of its weights may
    be the bias. The table is increasing, has sorted weights, and fires on at most half the points.
    """
    m, signs = inputs + 1, 2 * PointSet.cube(inputs).rows - 1
    for leaf in SortedCone.of(m).tree().branches(deadline):
        if leaf.weights is not None:
            # A small step into the cone's interior removes all ties.
            weights = np.cumsum(m * m * np.array(leaf.weights[::-1]) + 1)[::-1]
            chow = (np.sign(signs @ weights) @ signs).tolist()
            runs = {value: chow.count(value) for value in chow}
            orbit = (factorial(m) << m) // (prod(map(factorial, runs.values())) << runs.get(0, 0))
            for value, run in runs.items():
                bias = chow.index(value)
                fires = signs[:, :-1] @ np.delete(weights, bias) > weights[bias]
                yield table_of(fires), orbit * run // m, value == 0


def _effects(points: Integers) -> Bits:
    """Return `SortedCone.effects`: what follows from each decision by dominance."""
    sums = points.cumsum(axis=1)
    # At [p, q]: whether, all over the cone, w.q >= w.p; and w.q >= -w.p.
    above, mirrored = (np.all(sums >= sign * sums[:, None], axis=2) for sign in (1, -1))
    return np.array([[above.T | mirrored, mirrored], [above, above]]).transpose(2, 0, 1, 3)
