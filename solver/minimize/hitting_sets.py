"""Minimum hitting sets: CP-SAT proposes one, and branch and bound proves a lower bound.

GLOP solves each node's linear program. Its dual values count only after they are rounded to
integers and the bound is recomputed exactly (Neumaier and Shcherbina, 2004).
"""

from collections.abc import Sequence

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, Indices
from threshcap.models.evidence import Bound, Split
from threshcap.solver.separability.cp_sat import CpSatProgram
from threshcap.solver.separability.linear_programs import WARM_STARTS, glop, is_solved

__all__ = ["HittingSets", "propose_hitting_set"]

_SCALE = 2**20


def propose_hitting_set(
    costs: Indices, sets: Sequence[list[int]], deadline: Deadline
) -> Bits | None:
    """Return the rows that CP-SAT takes for the cheapest hitting set, if it offers any."""
    program = CpSatProgram()
    taken = [program.model.new_bool_var("") for _ in costs]
    for rows in sets:
        deadline.check()
        program.model.add_bool_or([taken[row] for row in rows])
    program.model.minimize(program.dot(taken, costs.tolist()))
    found: list[list[int]] = []
    program.propose(taken, found.append, deadline)
    return np.array(found[-1], dtype=bool) if found else None


class HittingSets:
    """Lower bounds on the cost of rows that meet each of the `sets`.

    In a proof, variable r is 1 if row r is taken, and the demand (k,) is that set k is met.
    """

    def __init__(self, costs: Indices, sets: Sequence[list[int]], deadline: Deadline) -> None:
        self._costs, self._sets, self._deadline = costs, list(sets), deadline
        self._solver = solver = glop(WARM_STARTS)
        self._rows = sorted({row for rows in sets for row in rows})
        self._taken = {row: solver.NumVar(0, 1, "") for row in self._rows}
        for row, variable in self._taken.items():
            solver.Objective().SetCoefficient(variable, int(costs[row]))
        self._constraints = [solver.Constraint(1, solver.infinity()) for _ in sets]
        for rows, constraint in zip(sets, self._constraints, strict=True):
            deadline.check()
            for row in rows:
                constraint.SetCoefficient(self._taken[row], 1)
        self._members = np.array([row for rows in sets for row in rows], dtype=np.intp)
        self._owners = np.repeat(np.arange(len(sets)), list(map(len, sets)))

    def linear_bound(self) -> tuple[int, list[Split | Bound]]:
        """Return the bound of the linear program alone, and its proof."""
        least, bound, _ = self._relax([range(2)] * len(self._costs))
        return least, [bound]

    def prove(self, least: int) -> list[Split | Bound] | Bits:
        """Return a proof that every hitting set costs at least `least`, or one that costs less."""
        tree: list[Split | Bound] = []
        pending = [[range(2)] * len(self._costs)]
        while pending:
            self._deadline.check()
            ranges = pending.pop()
            is_open = np.array([values[-1] for values in ranges])
            room = np.bincount(self._owners, is_open[self._members], len(self._sets))
            if not room.all():
                tree.append(Bound({(int(room.argmin()),): 1}, scale=0))
                continue
            cost, bound, shares = self._relax(ranges)
            if cost >= least:
                tree.append(bound)
                continue
            taken = np.zeros(len(ranges), dtype=bool)
            taken[[row for row in self._rows if shares.get(row, ranges[row][0]) > 0.5]] = True
            hits = np.bincount(self._owners, taken[self._members], len(self._sets))
            if hits.all() and self._costs[taken].sum() < least:
                return taken
            split = Split(
                max(shares, key=lambda row: shares[row] * (1.001 - shares[row]) ** 0.5), 1, 1
            )
            tree.append(split)
            pending += reversed(split.cases(ranges))
        return tree

    def _relax(self, ranges: list[range]) -> tuple[int, Bound, dict[int, float]]:
        """Return a node's exact bound, its multipliers, and GLOP's values for the open rows."""
        for row, variable in self._taken.items():
            variable.SetBounds(ranges[row][0], ranges[row][-1])
        shares = {row: 0.0 for row in self._rows if len(ranges[row]) == 2}
        duals = np.zeros(len(self._sets))
        if is_solved(self._solver, len(self._members), self._deadline):
            duals = np.array([constraint.dual_value() for constraint in self._constraints])
            shares = {row: min(1, max(0, self._taken[row].solution_value())) for row in shares}
        multipliers = np.rint(duals.clip(0, self._costs.sum()) * _SCALE).astype(np.int64)
        spare = self._costs * _SCALE
        np.subtract.at(spare, self._members, multipliers[self._owners])
        total = sum(multipliers.tolist()) + sum(
            min(slope * values[0], slope * values[-1])
            for slope, values in zip(spare.tolist(), ranges, strict=True)
        )
        used: dict[tuple[int, ...], int] = {
            (k,): m for k, m in enumerate(multipliers.tolist()) if m
        }
        return -(-total // _SCALE), Bound.in_lowest_terms(used, _SCALE), shares
