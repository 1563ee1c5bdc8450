"""All the ways in which weights can divide some vectors, as a tree of exact linear programs.

A *decision* +p or -p puts the p-th vector, counted from 1, on the firing or the silent side.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import gcd
from operator import mul
from typing import NamedTuple, Self

from threshcap.models.base.deadline import Deadline
from threshcap.models.points import PointSet
from threshcap.models.units import UnitKind

__all__ = ["Branch", "Tree"]

Vector = Sequence[int]


class Constraint(NamedTuple):
    """vector . w >= bound. `decision` is 0 for the sign of a weight; `rank` orders them all."""

    rank: int
    decision: int
    vector: Vector
    bound: int


class Branch(NamedTuple):
    """The decisions made since the last turn, and either weights or a witness against them."""

    path: list[int]
    table: int
    weights: list[int] | None = None
    witness: dict[int, int] | None = None


class _Tableau(NamedTuple):
    """Along `edges[j]` only `tight[j]` slackens; where that is None, either way is open.

    Entries are minors of the constraints, over a common positive denominator.
    """

    vertex: Vector
    edges: list[Vector]
    tight: list[Constraint | None]
    denominator: int


@dataclass(frozen=True)
class Tree:
    """The first `nonnegative` weights are at least 0. If `strict`, no vector may tie.

    `implied[decision]` holds two tables: the vectors that it settles, and those that it fires.
    """

    vectors: Sequence[Vector]
    nonnegative: int = 0
    strict: bool = False
    implied: Mapping[int, tuple[int, int]] = field(default_factory=dict)

    @classmethod
    def of(cls, points: PointSet, kind: UnitKind) -> Self:
        """The weights, and then any bias, of a unit on these points."""
        rows = kind.lift(points.rows)
        nonnegative = (rows.shape[1] - 1) * (kind.restriction == "nonnegative")
        return cls((rows if kind.has_bias else rows[:, :-1]).tolist(), nonnegative)

    def branches(self, deadline: Deadline, start: Sequence[int] = ()) -> Iterator[Branch]:
        """Depth first, below the decisions in `start`. Each path's last turn is undone next."""
        size = len(self.vectors[0]) if self.vectors else self.nonnegative
        axes: list[Vector] = [[int(i == j) for j in range(size)] for i in range(size)]
        signs = tuple(Constraint(k - size, 0, axes[k], 0) for k in range(self.nonnegative))
        root = _Tableau([0] * size, axes, [*signs, *[None] * (size - len(signs))], 1)
        effects = {d: self._effect(d) for p in range(len(self.vectors)) for d in (p + 1, -p - 1)}
        pending = [(root, signs, (1 << len(self.vectors)) - 1, 0, start)]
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
                yield Branch(path, table, witness=outcome)
                path = []
                continue
            tableau = outcome
            if not unsettled:
                divisor = gcd(*tableau.vertex) or 1
                yield Branch(path, table, weights=[x // divisor for x in tableau.vertex])
                path = []
                continue
            point = (unsettled & -unsettled).bit_length()
            path.append(point)
            pending += [(tableau, held, unsettled, table, [side]) for side in (-point, point)]

    def _effect(self, decision: int) -> tuple[Constraint, int, int]:
        point, fires = abs(decision) - 1, decision > 0
        vector = self.vectors[point] if fires else [-x for x in self.vectors[point]]
        constraint = Constraint(point, decision, vector, int(self.strict or not fires))
        return constraint, *self.implied.get(decision, (1 << point, fires << point))


def _restore(tableau: _Tableau, held: Sequence[Constraint]) -> _Tableau | dict[int, int]:
    """Meet the last constraint too, or give the multipliers of decisions that conflict.

    This is the dual simplex method with no objective, under Bland's rule, which cannot cycle.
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
            (-len(edges) - 1 if own is None else own.rank, j)
            for j, (own, slope) in enumerate(zip(tight, slopes, strict=True))
            if slope > 0 or (slope and own is None)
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
    """Bareiss's step: every division is exact."""
    vertex, edges, tight, denominator = tableau
    pivot = abs(slopes[column])
    edge = edges[column] if slopes[column] > 0 else [-x for x in edges[column]]
    *edges, vertex = (
        [(x * pivot - y * slope) // denominator for x, y in zip(own, edge, strict=True)]
        if slope or pivot != denominator
        else own
        for own, slope in zip([*edges, vertex], [*slopes, slack], strict=True)
    )
    edges[column] = edge
    return _Tableau(vertex, edges, [*tight[:column], entering, *tight[column + 1 :]], pivot)
