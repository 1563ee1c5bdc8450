"""Branch and bound (Land and Doig) on one unit's integer weights.

The bias is eliminated: it exists exactly when each firing row lies above each other row. With
integer weights such a *demand* reads d.w >= 1, where d is the rows' difference in lowest terms.
Demands are added as they are violated, and every leaf ends in Farkas multipliers for them.
Floating point solves what nodes it can, and the exact simplex method the rest.
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from heapq import heappop, heappush
from itertools import count
from math import gcd
from operator import mul
from typing import Any

import numpy as np

from threshcap.models.base.matrices import Indices, Integers, magnitude
from threshcap.models.evidence import Bound, Split
from threshcap.solver.runtime.time_slices import Search
from threshcap.solver.separability.float_relaxation import FloatRelaxation, Nodes
from threshcap.solver.separability.linear_algebra import MAX_VARIABLES, Tableau
from threshcap.solver.separability.weight_problem import (
    WeightProblem,
    common_scale,
    nearest_rows,
    on_one_scale,
    row_heights,
)

__all__ = ["BranchingTree", "branch_and_bound"]

# A pair of rows, the firing one first; or, for a unit without a bias, one row.
_Demand = tuple[int, ...]

_CAP = "cap"
_FEW_ROWS = 256
_SIZES_FOR_FLOATS = range(9, 200)
_ENTRIES_AT_ONCE = 100_000
_TOLERANCE = 1e-6
_MAX_NODES = 2_000_000
_DEPTH_BONUS = 0.02


class BranchingTree:
    """A proof in preorder. A part is a node, a function that makes one, or a list of parts."""

    def __init__(self, parts: list[Any]) -> None:
        self._parts = parts

    def __iter__(self) -> Iterator[Split | Bound]:
        pending: list[Any] = [self._parts]
        while pending:
            if isinstance(part := pending.pop(), list):
                pending += reversed(part)
            else:
                yield part() if callable(part) else part

    def on_rows(self, rows: Indices) -> Iterator[Split | Bound]:
        """Yield the nodes as a certificate has them: row k is `rows[k]`, and counts from 1."""
        number = (rows + 1).tolist().__getitem__
        return (node.renumbered(number) if isinstance(node, Bound) else node for node in self)


def branch_and_bound(problem: WeightProblem) -> Search[BranchingTree]:
    """Search, offering each integer solution to the problem.

    Returns the tree, which proves that no weights beat `problem.best`. If any weights will do and
    some were found, the tree means nothing. Gives up if there are too many weights or nodes.
    """
    exact = _ExactRelaxation(problem)
    if exact.variables > MAX_VARIABLES:
        return None
    if (points := _points_for_floats(problem)) is not None:
        with suppress(np.linalg.LinAlgError):  # Rounding let a basis become singular.
            return (yield from _FloatSearch(problem, exact, points).run())
    return (yield from _exact_search(problem, exact, exact.ranges(), is_root=True))


def _points_for_floats(problem: WeightProblem) -> Integers | None:
    """Return the points on one scale, as short as can be, or None if floats are of no use."""
    if problem.rows.shape[1] - 1 not in _SIZES_FOR_FLOATS or not common_scale(problem.rows):
        return None
    if problem.cap is not None and problem.kind.restriction == "sign":  # All have the same sum.
        return None
    points = on_one_scale(problem.rows)
    if problem.kind.has_bias:
        if problem.fires.all() or not problem.fires.any():
            return None
        points = points - points[0]
    points = points // (np.gcd.reduce(points, axis=None) or 1)
    # Only the gap of 1 between the classes gives a bound on the absolute sum its force.
    size = magnitude(points) * (problem.cap or 1)
    return points if size < (2**500 if problem.cap is None else 2**24) else None


def _exact_search(
    problem: WeightProblem, relaxation: "_ExactRelaxation", root: list[range], is_root: bool = False
) -> Search[BranchingTree]:
    """Search these ranges depth first."""
    tree: list[Split | Bound] = []
    pending = [(root, Tableau([1] * relaxation.variables))]
    while pending and not problem.is_solved:
        ranges, tableau = pending[-1]
        if node := (yield from relaxation.advance(ranges, tableau, is_root and not tree)):
            tree.append(node)
            pending.pop()
        if isinstance(node, Split):
            pending += [(case, copy(tableau)) for case in reversed(node.cases(ranges))]
        yield
    return BranchingTree(tree)


class _FloatSearch:
    """Expands the most promising nodes, a batch at a time. Those in doubt go to the exact search.

    In the tree, a node is a list that holds its steps, and after a split its two children.
    """

    def __init__(self, problem: WeightProblem, exact: "_ExactRelaxation", points: Integers) -> None:
        self._problem, self._exact, self._values = problem, exact, exact.ranges()[0]
        self._relaxation = FloatRelaxation(problem, points, self._values)
        self._open: list[tuple[Any, ...]] = []
        self._numbers = count()

    def run(self) -> Search[BranchingTree]:
        root: list[Any] = []
        self._keep([root], self._relaxation.root(self._values))
        batch = 1 + _ENTRIES_AT_ONCE // self._relaxation.variables**2
        while self._open and not self._problem.is_solved:
            if next(self._numbers) > _MAX_NODES // 2:  # Only the open nodes were numbered.
                return None
            entries = [heappop(self._open)[2:] for _ in range(min(batch, len(self._open)))]
            places, *fields = zip(*entries, strict=True)
            yield from self._expand(*self._unclosed(places, Nodes(*map(np.array, fields))))
            yield
        return BranchingTree(root)

    def _unclosed(self, places: Sequence[list[Any]], nodes: Nodes) -> tuple[list[list[Any]], Nodes]:
        leaves = self._relaxation.leaves(nodes)
        for k, leaf in leaves.items():
            places[k].append(leaf)
        rest = [k for k in range(len(places)) if k not in leaves]
        return [places[k] for k in rest], nodes.take(np.array(rest, dtype=np.intp))

    def _keep(self, places: Sequence[list[Any]], nodes: Nodes) -> None:
        """Queue the open nodes: by their bounds, or the deepest first if any weights will do."""
        places, nodes = self._unclosed(places, nodes)
        keys = nodes.objective
        if self._problem.cap is None:
            freedom = np.log1p((nodes.high - nodes.low) / self._values.step).sum(axis=1)
            keys = keys + _DEPTH_BONUS * freedom
        for entry in zip(keys.tolist(), self._numbers, places, *nodes, strict=False):
            heappush(self._open, entry)

    def _expand(self, places: list[list[Any]], nodes: Nodes) -> Iterator[None]:
        """Split each node on a fractional weight. Solve it again if its rows or cap are stale."""
        if not places:
            return
        problem, relaxation, step = self._problem, self._relaxation, self._values.step
        inverses = relaxation.inverses(nodes)
        vertices = relaxation.vertices(nodes, inverses)
        weights = relaxation.weights(vertices).clip(nodes.low, nodes.high)
        above = (weights - nodes.low) % step
        is_fractional = np.minimum(above, step - above) > _TOLERANCE
        gains = np.where(is_fractional, relaxation.branching_gains(nodes, inverses, above), -1)
        nearest = weights - above + step * (above > step / 2)
        cap = problem.cap
        if (fitting := relaxation.best_fitting(nearest)) is not None:
            problem.offer(fitting)
        if problem.is_solved:
            return
        parents, children, sides = [], [], []
        columns = gains.argmax(axis=1).tolist()
        for k, (place, column) in enumerate(zip(places, columns, strict=True)):
            is_whole = not is_fractional[k, column]
            is_stale = (k == 0 or is_whole) and relaxation.add_violated(vertices[k])
            if is_stale or (is_whole and cap != problem.cap):
                parents.append(k)
                children.append(place)
            elif is_whole:
                ends = zip(nodes.low[k].tolist(), nodes.high[k].tolist(), strict=True)
                ranges = [range(int(low), int(high) + 1, step) for low, high in ends]
                place += (yield from _exact_search(problem, self._exact, ranges)) or ()
            else:
                below = round(weights[k, column] - above[k, column])
                place += [Split(column, -1, -below), [], []]
                sides.append((len(parents), column, below))
                parents += [k, k]
                children += place[1:]
        if parents:
            low, high = nodes.low[parents], nodes.high[parents]
            for child, column, below in sides:
                high[child, column], low[child + 1, column] = below, below + step
            solved = relaxation.solve(low, high, nodes.basis[parents], inverses[parents])
            self._keep(children, solved)


class _ExactRelaxation:
    """The linear program of a node: the least absolute sum of real weights within their ranges."""

    def __init__(self, problem: WeightProblem) -> None:
        self._problem = problem
        self._size = problem.rows.shape[1] - 1
        # A weight that may be negative is the difference of two nonnegative variables.
        self._is_signed = problem.kind.relaxed.restriction == "real"
        self.variables = self._size * (1 + self._is_signed)
        self._demands: dict[Hashable, list[int]] = {}
        self._root = self.ranges()
        if len(problem.rows) <= _FEW_ROWS:
            problem.working = list(range(len(problem.rows)))

    def ranges(self) -> list[range]:
        """Return the values that each weight may take."""
        cap = max(0, self._problem.cap or 0)
        values = self._problem.kind.values or range(-cap if self._is_signed else 0, cap + 1)
        return [values] * self._size

    def advance(
        self, ranges: list[range], tableau: Tableau, is_root: bool
    ) -> Search[Split | Bound]:
        """Solve the node once, and close or split it. None means that it must be solved again."""
        problem, cap = self._problem, self._problem.cap
        least = sum(0 if 0 in values else min(abs(values[0]), abs(values[-1])) for values in ranges)
        if cap is not None and least > cap:
            return Bound({}, scale=1)
        constraints = self._demands | self._limits(ranges)
        if conflict := (yield from tableau.satisfy(constraints, problem.deadline)):
            multipliers = {name: m for name, m in conflict.items() if isinstance(name, tuple)}
            problem.blamed.update(*multipliers)
            return Bound.in_lowest_terms(multipliers, conflict.get(_CAP, 0))
        *parts, scale = tableau.vertex()
        weights = parts[: self._size]
        if self._is_signed:
            weights = [up - down for up, down in zip(weights, parts[self._size :], strict=True)]
        if self._add_violated(weights, scale):
            return None
        split = _most_fractional(weights, scale, ranges)
        if split is None:
            problem.offer([weight // scale for weight in weights])
        elif is_root and len(problem.working) < len(problem.rows):
            problem.work_on(row_heights(problem.rows, weights, problem.deadline)[0], self._size)
            if self._add_violated(weights, scale):
                return None
        return split

    def _limits(self, ranges: list[range]) -> dict[Hashable, list[int]]:
        """Return the constraints for the cap, and for the ends of ranges that it does not imply."""
        problem, limits = self._problem, dict[Hashable, list[int]]()
        if problem.cap is not None:
            limits[_CAP] = [-1] * self.variables + [problem.cap]
        for column, values in enumerate(ranges):
            if problem.kind.values or values != self._root[column]:
                axis = [int(k == column) for k in range(self._size)]
                limits[f"low {column}"] = self._constraint(axis, values[0])
                limits[f"high {column}"] = self._constraint([-x for x in axis], -values[-1])
        return limits

    def _constraint(self, vector: Sequence[int], least: int) -> list[int]:
        """Write vector.w >= least in the tableau's variables."""
        return [*vector, *(-x for x in vector), -least] if self._is_signed else [*vector, -least]

    def _add_violated(self, weights: list[int], scale: int) -> bool:
        """Add demands of working rows that `weights / scale` violate, and say if there were any."""
        problem, known = self._problem, len(self._demands)
        rows, fires = problem.rows[problem.working], problem.fires[problem.working]
        heights, _ = row_heights(rows, weights, problem.deadline)
        on, off = (side.tolist() for side in nearest_rows(heights, fires, self._size))
        demands: list[_Demand] = [(row,) for row in on + off]
        if problem.kind.has_bias:
            demands = list(zip(on, off, strict=False))
        for demand in demands:
            vector, least = _inequality(rows[list(demand)], bool(fires[demand[0]]))
            if sum(map(mul, vector, weights)) < least * scale:
                name = tuple(problem.working[row] for row in demand)
                self._demands[name] = self._constraint(vector, least)
        return len(self._demands) > known


def _inequality(rows: Integers, first_fires: bool) -> tuple[list[int], int]:
    """Return d and r such that integer weights meet the demand of these rows iff d.w >= r."""
    if len(rows) == 2:
        (*on, on_scale), (*off, off_scale) = rows.tolist()
        vector, least = [a * off_scale - b * on_scale for a, b in zip(on, off, strict=True)], 1
    else:
        sign, least = (1, 0) if first_fires else (-1, 1)
        vector = [sign * x for x in rows[0, :-1].tolist()]
    divisor = gcd(*vector) or 1
    return [x // divisor for x in vector], least


def _most_fractional(weights: list[int], scale: int, ranges: list[range]) -> Split | None:
    """Split the weight that is farthest from an allowed value, with the nearer side first."""
    best, farthest = None, 0
    for column, (weight, values) in enumerate(zip(weights, ranges, strict=True)):
        place, excess = divmod(weight - values[0] * scale, values.step * scale)
        distance = min(excess, values.step * scale - excess)
        if distance > farthest:
            below, farthest = values[0] + place * values.step, distance
            is_lower = distance == excess
            best = Split(column, -1, -below) if is_lower else Split(column, 1, below + values.step)
    return best
