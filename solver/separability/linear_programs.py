"""Linear programs in floating point, by GLOP: how to run it, and the margin. It only proposes."""

from dataclasses import dataclass

import numpy as np
from ortools.linear_solver import pywraplp

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, Floats, Indices
from threshcap.models.units import UnitKind
from threshcap.solver.runtime.time_slices import run_in_threads

__all__ = ["WARM_STARTS", "WeightProposal", "glop", "is_solved", "maximise_margin"]

# Without preprocessing GLOP starts each round from the last basis.
WARM_STARTS = "use_preprocessing:false use_dual_simplex:true"

_TOLERANCE = 1e-10
_SMALL_PROGRAM = 10_000


def glop(settings: str = "", iterations: int = -1) -> pywraplp.Solver:
    """Return an empty program. A limit on its `iterations` ends any cycling."""
    solver = pywraplp.Solver.CreateSolver("GLOP")
    solver.SetSolverSpecificParametersAsString(f"{settings} max_number_of_iterations:{iterations}")
    return solver


def is_solved(solver: pywraplp.Solver, entries: int, deadline: Deadline) -> bool:
    """Run GLOP, and say whether it reports an optimum. A large program can be interrupted."""
    if entries <= _SMALL_PROGRAM:
        return bool(solver.Solve() == solver.OPTIMAL)
    return bool(run_in_threads(solver.Solve, solver.InterruptSolve, deadline) == solver.OPTIMAL)


@dataclass(frozen=True)
class WeightProposal:
    """Weights that seem to separate with a gap of 1, or None if there seem to be none.

    `critical` lists the rows with a nonzero dual value: the support vectors, or a likely witness.
    """

    weights: Floats | None
    critical: list[int]


def maximise_margin(
    values: Floats, fires: Bits, kind: UnitKind, deadline: Deadline
) -> WeightProposal:
    """Maximise the gap between the classes over weights whose absolute values sum to 1.

    That norm gives few and small weights. Only a working set of rows enters the program; it
    grows by the rows that the last solution got wrong.
    """
    size, dimension = values.shape
    solver = glop(f"{WARM_STARTS} use_scaling:false", iterations=1000 + 200 * dimension)
    infinity = solver.infinity()
    ups = [solver.NumVar(0, 1, "") for _ in range(dimension)]
    downs = [solver.NumVar(0, int(kind.restriction == "real"), "") for _ in range(dimension)]
    reach = 4 * kind.has_bias
    bias, gap = solver.NumVar(-reach, reach, ""), solver.NumVar(0, 2, "")
    norm = solver.Constraint(0, 1)
    for part in ups + downs:
        norm.SetCoefficient(part, 1)
    solver.Objective().SetCoefficient(gap, 1)
    solver.Objective().SetMaximization()

    constraints = {}
    batch = 2 * dimension + 10
    fresh = np.arange(size) if size <= 2 * batch else _spread(fires, batch)
    while True:
        for row in fresh.tolist():
            deadline.check()
            bounds = (0, infinity) if fires[row] else (-infinity, 0)
            constraint = constraints[row] = solver.Constraint(*bounds)
            constraint.SetCoefficient(bias, 1)
            constraint.SetCoefficient(gap, float(not fires[row]))
            for up, down, value in zip(ups, downs, values[row].tolist(), strict=True):
                if value:
                    constraint.SetCoefficient(up, value)
                    constraint.SetCoefficient(down, -value)
        if not is_solved(solver, len(constraints) * dimension, deadline):
            return WeightProposal(None, list(constraints))
        margin = gap.solution_value()
        critical = [row for row, c in constraints.items() if abs(c.dual_value()) > _TOLERANCE]
        if margin < _TOLERANCE:
            return WeightProposal(None, critical)
        parts = np.array([max(0.0, part.solution_value()) for part in ups + downs])
        parts[dimension:] *= kind.restriction == "real"
        weights = (parts[:dimension] - parts[dimension:]) / margin
        sums = values @ weights + bias.solution_value() / margin
        slack = np.where(fires, sums, -1 - sums)
        slack[list(constraints)] = 0
        violated = np.flatnonzero(slack < -1e-6)
        fresh = violated[np.argsort(slack[violated], kind="stable")[:batch]]
        if not len(fresh):
            return WeightProposal(weights, critical)


def _spread(fires: Bits, amount: int) -> Indices:
    """Return about `amount` evenly spaced rows, half from each class."""
    classes = np.flatnonzero(fires), np.flatnonzero(~fires)
    return np.concatenate([rows[:: 1 + 2 * len(rows) // amount] for rows in classes])
