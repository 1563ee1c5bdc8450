"""The linear programs of branch and bound on one unit's weights, in floating point.

The dual simplex method runs on many nodes at once, so that NumPy does the work. Its multipliers
count only once they are rounded to integers and still close the node, by more than any rounding
error (Neumaier and Shcherbina, 2004).
"""

from collections.abc import Callable
from functools import cache, partial
from math import gcd
from typing import Any, NamedTuple

import numpy as np

from threshcap.models.base.matrices import Floats, Indices, Integers, magnitude
from threshcap.models.evidence import Bound
from threshcap.solver.separability.weight_problem import WeightProblem

__all__ = ["FloatRelaxation", "Nodes"]

_FIRST_ROWS = 400
_TOTAL = 2**28  # Of a leaf's multipliers.
_TOLERANCE = 1e-9
_ROUNDING_ERROR = 1e-11
_CLEARLY_CLOSED = 1e-5
_PIVOTS_PER_VARIABLE = 20


class Nodes(NamedTuple):
    """Nodes, one in each row: the weights' ranges, the tight constraints, and their multipliers."""

    low: Floats
    high: Floats
    basis: Indices
    duals: Floats
    objective: Floats

    def take(self, chosen: Indices) -> "Nodes":
        fields: list[Any] = [field[chosen] for field in self]
        return Nodes(*fields)


class FloatRelaxation:
    """Minimises the worst shortfall of a row; with a cap, the absolute sum and a penalty on that.

    The variables are the weights, the bias and the shortfall. If the absolute sum counts, a weight
    that may be negative is the difference of two. The constraints are the variables' lower bounds,
    their upper bounds, and then the rows that have mattered so far. `points` are on one scale.
    """

    def __init__(self, problem: WeightProblem, points: Integers, values: range) -> None:
        self._problem, self._size = problem, points.shape[1]
        self._points, self._unit = points, magnitude(points) or 1
        self._step, self._reach = values.step, max(-values[0], values[-1])
        self._is_split = problem.cap is not None and values[0] < 0
        signs = np.where(problem.fires, 1.0, -1.0)[:, None]
        signed = np.asarray(points / self._unit, dtype=float) * signs
        parts = [signed, -signed] if self._is_split else [signed]
        self._rows = np.hstack([*parts, signs * problem.kind.has_bias, np.ones_like(signs)])
        self._gaps = ~problem.fires * (1 / self._unit)
        self.variables = self._rows.shape[1]
        self._costs = np.zeros(self.variables)
        self._costs[-1] = 1
        if problem.cap is not None:
            self._costs[:-2], self._costs[-1] = 1, 16 * (problem.cap + 1) * self._unit
        self._matrix = np.vstack([np.eye(self.variables), -np.eye(self.variables)])
        self._working = np.zeros(0, dtype=np.intp)
        self._work_on(np.arange(0, len(points), 1 + len(points) // _FIRST_ROWS))
        self._divisor = cache(self._divisor_of)

    def root(self, values: range) -> Nodes:
        low, high = (np.full((1, self._size), float(end)) for end in (values[0], values[-1]))
        basis = np.arange(self.variables)[None]
        return self.solve(low, high, basis, np.eye(self.variables)[None])

    def inverses(self, nodes: Nodes) -> Floats:
        self._problem.deadline.spend(300 + len(nodes.basis) * (30 + self.variables**3 // 4000))
        return np.linalg.inv(self._matrix[nodes.basis])

    def vertices(self, nodes: Nodes, inverses: Floats) -> Floats:
        sides = np.take_along_axis(self._right_sides(nodes.low, nodes.high), nodes.basis, axis=1)
        return np.asarray((inverses @ sides[:, :, None])[:, :, 0])

    def weights(self, variables: Floats) -> Floats:
        """Return the weights at these values of the variables, which are along axis 1."""
        size = self._size
        return variables[:, :size] - variables[:, size:-2] if self._is_split else variables[:, :-2]

    def best_fitting(self, weights: Floats) -> list[int] | None:
        """Return those of the weights with the least absolute sum that seem to fit, if any do."""
        fires = self._problem.fires[self._working]
        margins = weights @ self._rows[self._working, : self._size].T - self._gaps[self._working]
        on, off = (margins.min(axis=1, where=side, initial=np.inf) for side in (fires, ~fires))
        fits = (on + off if self._problem.kind.has_bias else np.minimum(on, off)) > -_TOLERANCE
        sizes = np.where(fits & weights.any(axis=1), np.abs(weights).sum(axis=1), np.inf)
        is_better = sizes.min() < (np.inf if self._problem.cap is None else self._problem.cap + 0.5)
        return list(map(round, weights[sizes.argmin()].tolist())) if is_better else None

    def add_violated(self, vertex: Floats) -> bool:
        """Work on the rows that a vertex misses most, and say if there were any."""
        if len(self._working) == len(self._rows):
            return False
        slack = self._rows @ vertex - self._gaps
        slack[self._working] = 0
        violated = np.flatnonzero(slack < -_TOLERANCE)
        self._work_on(violated[np.argsort(slack[violated], kind="stable")[: self._size]])
        return len(violated) > 0

    def _work_on(self, rows: Indices) -> None:
        self._working = np.concatenate([self._working, rows])
        self._matrix = np.vstack([self._matrix, self._rows[rows]])
        self._prices = 1 / np.linalg.norm(self._matrix, axis=1)

    def _right_sides(self, low: Floats, high: Floats) -> Floats:
        if self._is_split:
            low, high = np.hstack([low, -high]).clip(0), np.hstack([high, -low]).clip(0)
        size, far = self.variables, 2.0 * self._reach * self._size + 2
        sides = np.full((len(low), len(self._matrix)), -far)
        sides[:, : size - 2], sides[:, size : 2 * size - 2] = low, -high
        sides[:, 2 * size :] = self._gaps[self._working]
        if self._problem.cap is not None:
            sides[:, size - 1] = 0
        return sides

    def solve(self, low: Floats, high: Floats, basis: Indices, inverses: Floats) -> Nodes:
        """Pivot from dual feasible bases, until each node is optimal or clearly closed."""
        matrix, sides, basis = self._matrix, self._right_sides(low, high), basis.copy()
        tight = np.take_along_axis(sides, basis, axis=1)
        vertices, duals = (inverses @ tight[:, :, None])[:, :, 0], (self._costs @ inverses).clip(0)
        solved = Nodes(low, high, basis, duals.copy(), np.zeros(len(low)))
        cutoff = (self._problem.cap or 0) + _CLEARLY_CLOSED
        active = each = np.arange(len(low))
        for pivots_left in range(_PIVOTS_PER_VARIABLE * self.variables, -1, -1):
            self._problem.deadline.spend(40 + (inverses.size + sides.size) // 500)
            shortfalls = sides - vertices @ matrix.T
            entering = (shortfalls * self._prices).argmax(axis=1)
            shortfall, objective = shortfalls[each, entering], vertices @ self._costs
            row = (matrix[entering][:, None] @ inverses)[:, 0]
            ratios = (duals + _TOLERANCE) / np.maximum(row, 1e-100)
            leaving = ratios.argmin(axis=1)
            pivot = row[each, leaving]
            goes_on = (shortfall > _TOLERANCE) & (objective < cutoff) & (pivot > _TOLERANCE)
            if not (pivots_left and goes_on.all()):
                solved.duals[active], solved.objective[active] = duals, objective
                if not (pivots_left and goes_on.any()):
                    break
                state = active, sides, vertices, duals, inverses, row, entering, leaving, shortfall
                active, sides, vertices, duals, inverses, row, entering, leaving, shortfall = (
                    part[goes_on] for part in state
                )
                each, pivot = each[: len(active)], pivot[goes_on]
            column = inverses[each, :, leaving] / pivot[:, None]
            row[each, leaving] -= 1
            vertices += shortfall[:, None] * column
            duals -= (duals[each, leaving] / pivot)[:, None] * row
            np.maximum(duals, 0, out=duals)
            inverses -= np.einsum("ki,kj->kij", column, row)
            basis[active, leaving] = entering
        return solved

    def branching_gains(self, nodes: Nodes, inverses: Floats, above: Floats) -> Floats:
        """Score each weight by what one pivot gains in both of its branches (Driebeek, 1966).

        `above` is how far each weight lies above an allowed value.
        """
        slopes = self.weights(inverses) / (nodes.duals[:, None] + 1e-4)
        up, down = slopes.max(axis=2).clip(_TOLERANCE), (-slopes.min(axis=2)).clip(_TOLERANCE)
        return np.asarray(above * (self._step - above) / (up * down))

    def leaves(self, nodes: Nodes) -> dict[int, Callable[[], Bound]]:
        """Return the places of the nodes that rounded multipliers close, and their proofs.

        A proof is written out only on demand: it is large, and a solution makes it needless.
        """
        problem, cap, size = self._problem, self._problem.cap, self._size
        places = np.flatnonzero(nodes.objective > (cap or 0))
        if not len(places):
            return {}
        low, high, basis, duals, _ = nodes.take(places)
        shares = np.zeros((len(places), len(self._matrix)))
        np.put_along_axis(shares, basis, duals, axis=1)
        shares, fires = shares[:, 2 * self.variables :], problem.fires[self._working]
        # Each class gets the same total, so that the bias cancels.
        classes = [fires, ~fires] if problem.kind.has_bias else [np.ones_like(fires)]
        multipliers, totals = np.zeros_like(shares), np.ones((len(places), 1))
        for members in classes:
            sums = shares[:, members].cumsum(axis=1)
            totals = sums[:, -1:].clip(_TOLERANCE)
            multipliers[:, members] = np.diff(np.rint(sums / totals * _TOTAL), prepend=0)
        scales = np.rint(_TOTAL * self._unit / totals) * (cap is not None)
        cost, slopes = scales / self._unit, multipliers @ self._rows[self._working, :size]
        corners = [cost * np.abs(x) - slopes * x for x in (low, high, np.clip(0, low, high))]
        excess = multipliers @ self._gaps[self._working] - cost[:, 0] * (cap or 0)
        excess += np.minimum.reduce(corners).sum(axis=1)
        error = _ROUNDING_ERROR * (_TOTAL + cost[:, 0]) * (self._reach * size + (cap or 0) + 1)
        is_balanced = multipliers.sum(axis=1) == _TOTAL * len(classes)
        is_closed, whole = (excess > error) & is_balanced, multipliers.astype(np.int32)
        problem.blamed.update(self._working[whole[is_closed].any(axis=0)].tolist())
        leaves: dict[int, Callable[[], Bound]] = {}
        for k in np.flatnonzero(is_closed).tolist():
            (used,) = whole[k].nonzero()
            proof = self._working[used], whole[k, used], int(scales[k, 0])
            leaves[int(places[k])] = partial(self._bound, *proof)
        return leaves

    def _bound(self, rows: Indices, multipliers: Integers, scale: int) -> Bound:
        """Turn multipliers of rows into those of demands, pairing the rows as they come."""
        terms = list(zip(rows.tolist(), multipliers.tolist(), strict=True))
        if not self._problem.kind.has_bias:
            return Bound({(row,): m * self._divisor(row) for row, m in terms}, scale)
        fires = self._problem.fires[rows].tolist()
        off = [term for term, is_on in zip(terms, fires, strict=True) if not is_on]
        demands: dict[tuple[int, ...], int] = {}
        other = left = 0
        for (row, wanted), is_on in zip(terms, fires, strict=True):
            while is_on and wanted:
                if not left:
                    other, left = off.pop()
                amount = min(wanted, left)
                demands[row, other] = amount * self._divisor(row, other)
                wanted, left = wanted - amount, left - amount
        return Bound(demands, scale)

    def _divisor_of(self, row: int, other: int | None = None) -> int:
        """Return the factor that a demand loses when it is put in lowest terms."""
        vector = self._points[row] - (0 if other is None else self._points[other])
        return gcd(*vector.tolist()) or 1
