"""Weights or witnesses that floating point proposes: by GLOP, or by Newton's method.

Logistic regression guesses which rows are hard to fit. The squared hinge loss, the sum of
max(0, 1 - margin)^2, proposes a unit with many weights (Han, 1980). If the classes separate, it
tends to 0. If not, the residuals at the minimum are Farkas multipliers, and Caratheodory's theorem
says that one row more than there are parameters will do.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from ortools.linear_solver import pywraplp

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, Floats, Indices, Integers
from threshcap.models.points import DONT_CARE
from threshcap.models.units import UnitKind
from threshcap.solver.runtime.time_slices import run_in_threads
from threshcap.solver.separability.scaling import scale_columns

__all__ = [
    "WARM_STARTS",
    "WeightProposal",
    "glop",
    "hinge_proposals",
    "is_solved",
    "logistic_margins",
    "maximise_margin",
]

# Without preprocessing GLOP starts each round from the last basis.
WARM_STARTS = "use_preprocessing:false use_dual_simplex:true"

_TOLERANCE = 1e-10
_SMALL_PROGRAM = 10_000

_RIDGES = (1e-2, 1e-4, 1e-6, 1e-8, 1e-11)  # Relative to the mean squared length of a row.
_NEWTON_STEPS = 30
_BISECTIONS = 30
_MULTIPLICATIONS_AT_ONCE = 4 * 10**9
_ROWS_AT_ONCE = 256
_PIVOT_TOLERANCE = 1e-9

_LOGISTIC_STEPS = 15
_LOGISTIC_RIDGE = 1e-3
_ROWS_FITTED = 20_000
_MAX_COLUMNS = 1500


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


def hinge_proposals(
    values: Floats, fires: Bits, has_bias: bool, deadline: Deadline
) -> Iterator[WeightProposal]:
    """Yield the first weights that seem to separate, or else the rows of a likely witness."""
    dimension = values.shape[1]
    if has_bias:
        values = np.column_stack([values - values.mean(axis=0), np.ones(len(values))])
    signed = values * np.where(fires, 1.0, -1.0)[:, None]
    mean_square = np.vdot(signed, signed) / len(signed) or 1.0
    weights, margins = np.zeros(signed.shape[1]), np.zeros(len(signed))
    for ridge in mean_square * np.array(_RIDGES):
        for _ in range(_NEWTON_STEPS):
            is_active = margins < 1
            step = _ridge_regression(signed[is_active], ridge, deadline) - weights
            changes = signed @ step
            length = _line_search(margins, changes, ridge * weights @ step, ridge * step @ step)
            weights += length * step
            margins += length * changes
            if (least := margins.min()) > 0.1:
                yield WeightProposal(weights[:dimension] / (2 * least), [])
                return
            if (is_active == (margins < 1)).all():
                break
    active = np.flatnonzero(margins < 1)
    # Only a row that does not fire makes a witness strict, so those rows keep their total.
    lifted = np.column_stack([signed[active], ~fires[active]])
    yield WeightProposal(None, active[_few_rows(lifted, 1 - margins[active], deadline)].tolist())


def _ridge_regression(rows: Floats, ridge: float, deadline: Deadline) -> Floats:
    """Return the w that minimises |rows @ w - 1|^2 + ridge * |w|^2, by the smaller system."""
    is_tall = len(rows) > rows.shape[1]
    tall = rows if is_tall else rows.T
    gram = ridge * np.eye(tall.shape[1])
    for block in np.array_split(tall, 1 + len(tall) * gram.size // _MULTIPLICATIONS_AT_ONCE):
        deadline.check()
        gram += block.T @ block
    target = rows.sum(axis=0) if is_tall else np.ones(len(rows))
    solution: Floats = np.linalg.solve(gram, target)
    return solution if is_tall else solution @ rows


def _line_search(margins: Floats, changes: Floats, slope: float, curvature: float) -> float:
    """Return how much of a step, up to all of it, minimises the loss. The rest is the ridge's."""
    low, high = 0.0, 1.0
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        descent = (1 - margins - middle * changes).clip(0) @ changes
        low, high = (middle, high) if descent > slope + middle * curvature else (low, middle)
    return high


def _few_rows(rows: Floats, multipliers: Floats, deadline: Deadline) -> list[int]:
    """Return independent rows of which this weighted sum is still a nonnegative combination.

    Each row in turn hands its multiplier to a basis, or takes the place of a row that runs out.
    """
    from scipy.linalg.blas import dger

    size = rows.shape[1]
    # Unit vectors, numbered -1, fill the places that no row has taken.
    basis, vectors, shares = np.full(size, -1), np.eye(size), np.zeros(size)
    order = np.argsort(-multipliers, kind="stable")
    for block in np.array_split(order, 1 + len(order) // _ROWS_AT_ONCE):
        deadline.check()
        tableau = np.asfortranarray(np.linalg.solve(vectors.T, rows[block].T))
        for done, row in enumerate(block.tolist(), 1):
            column, share = tableau[:, done - 1], multipliers[row]
            free = np.abs(column) * (basis < 0)
            place, moved = free.argmax(), 0.0
            if free[place] < _PIVOT_TOLERANCE * np.abs(column).max():
                falls = (column < -_PIVOT_TOLERANCE) & (basis >= 0)
                room = np.divide(shares, -column, out=np.full(size, np.inf), where=falls)
                place = room.argmin()
                moved = min(share, room[place])
                shares = (shares + moved * column).clip(0)
            if moved < share:
                basis[place], vectors[place], shares[place] = row, rows[row], share - moved
                if done < len(block):
                    pivot_row = tableau[place, done:] / column[place]
                    dger(-1.0, column, pivot_row, a=tableau[:, done:], overwrite_a=True)
                    tableau[place, done:] = pivot_row
    # With the largest share last, the other rows are independent, as `null_vectors` needs.
    return [row for row in basis[np.argsort(shares)].tolist() if row >= 0]


def logistic_margins(rows: Integers, labels: Integers, deadline: Deadline) -> Floats:
    """Return each homogeneous row's margin: negative if it is misclassified, inf if unlabelled."""
    points = np.column_stack([scale_columns(rows, deadline=deadline).values, np.ones(len(rows))])
    signs = np.where(labels == DONT_CARE, 0, 2.0 * labels - 1)
    signed = points[:, -_MAX_COLUMNS:] * signs[:, None]
    sample, weights = signed, np.zeros(signed.shape[1])
    if len(rows) > _ROWS_FITTED:
        sample = signed[np.random.default_rng(0).integers(len(rows), size=_ROWS_FITTED)]
    for _ in range(_LOGISTIC_STEPS):
        deadline.check()
        doubt = 0.5 - 0.5 * np.tanh(sample @ weights / 2)
        curvature = (sample.T * doubt * (1 - doubt)) @ sample + _LOGISTIC_RIDGE * np.eye(
            len(weights)
        )
        weights += np.linalg.solve(curvature, doubt @ sample - _LOGISTIC_RIDGE * weights)
    return np.where(labels == DONT_CARE, np.inf, signed @ weights)
