"""Branch and bound (Land and Doig) on one unit's integer weights, with the exact simplex method.

The bias is eliminated: it exists exactly when each firing row lies above each other row. With
integer weights such a *demand* reads d.w >= 1, where d is the rows' difference in lowest terms.
Demands are added as they are violated, and every leaf ends in Farkas multipliers for them.
"""

from collections.abc import Hashable, Sequence
from copy import copy
from math import gcd
from operator import mul

from threshcap.models.base.matrices import Integers
from threshcap.models.evidence import Bound, Split
from threshcap.solver.runtime.time_slices import Search
from threshcap.solver.separability.exact_simplex import MAX_VARIABLES, Tableau
from threshcap.solver.separability.weight_problem import WeightProblem, nearest_rows, row_heights

__all__ = ["branch_and_bound"]

# A pair of rows, the firing one first; or, for a unit without a bias, one row.
_Demand = tuple[int, ...]

_CAP = "cap"
_FEW_ROWS = 256


def branch_and_bound(problem: WeightProblem) -> Search[list[Split | Bound]]:
    """Search depth first, offering each integer solution to the problem.

    Returns the tree in preorder, which proves that no weights beat `problem.best`. If any weights
    will do and some were found, there is nothing to prove, and the list is empty.
    Gives up if there are too many weights for the exact simplex method.
    """
    relaxation = _Relaxation(problem)
    if relaxation.variables > MAX_VARIABLES:
        return None
    tree: list[Split | Bound] = []
    pending = [(relaxation.ranges(), Tableau([1] * relaxation.variables))]
    while pending:
        ranges, tableau = pending[-1]
        if problem.is_solved:
            return []
        if node := (yield from relaxation.advance(ranges, tableau, is_root=not tree)):
            tree.append(node)
            pending.pop()
        if isinstance(node, Split):
            pending += [(case, copy(tableau)) for case in reversed(node.cases(ranges))]
        yield
    return tree


class _Relaxation:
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
        least = sum(0 if 0 in own else min(abs(own[0]), abs(own[-1])) for own in ranges)
        if cap is not None and least > cap:
            return Bound({}, scale=1)
        constraints = self._demands | self._limits(ranges)
        if conflict := (yield from tableau.satisfy(constraints, problem.deadline)):
            multipliers = {name: m for name, m in conflict.items() if isinstance(name, tuple)}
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
