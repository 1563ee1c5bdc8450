"""The big-M formulation of a network with real weights, solved by SCIP in floating point.

Weights are bounded and need a margin, so a solution is only a proposal and infeasibility says
nothing. `integer_model.py` is separate because its weights are the very integers asked for, and
`lp_file.py` because it writes exact coefficients for other solvers.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import numpy as np
from ortools.linear_solver import pywraplp

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.solver.runtime.time_slices import Search, run_in_threads
from threshcap.solver.separability.fit_network import fit_network
from threshcap.solver.separability.scaling import scale_columns

__all__ = ["MAX_TERMS", "MixedProgram", "milp_search", "try_margins"]

MAX_TERMS = 300_000

# Weights lie in [-1, 1]. A wide margin is found sooner; a narrow one admits more networks.
_MARGINS = (2**-4, 2**-7, 2**-10)
_FIRST_SECONDS = 0.5


def milp_search(
    architecture: Architecture, data: LabelledPoints, deadline: Deadline
) -> Search[Network]:
    """Search for a network of plain units. Gives up if SCIP finds none, or on a large model."""
    if architecture.graph.number_of_edges() * len(data.points) > MAX_TERMS:
        return None
    return (yield from try_margins(lambda: _Model(architecture, data), deadline))


def try_margins(new_model: Callable[[], "MixedProgram"], deadline: Deadline) -> Search[Network]:
    """Solve the model at each margin in turn, with ever more time, until SCIP gives up on all."""
    margins = list(_MARGINS)
    for attempt in count():
        margin, model = margins.pop(0), new_model()
        yield from model.build(margin)
        status = model.solve(_FIRST_SECONDS * 1.5**attempt, attempt, deadline)
        if status in (pywraplp.Solver.OPTIMAL, pywraplp.Solver.FEASIBLE):
            if network := model.network(deadline):
                return network
        elif status == pywraplp.Solver.NOT_SOLVED:
            margins.append(margin)
        if not margins:
            break
    return None


class MixedProgram(ABC):
    """A SCIP model of a network on scaled points. A subclass states the constraints."""

    def __init__(self, architecture: Architecture, data: LabelledPoints) -> None:
        self._architecture, self._data = architecture, data
        self._points = scale_columns(data.points.rows).values.tolist()
        self._labels = dict(zip(architecture.output_nodes, data.labels.T.tolist(), strict=True))
        self._solver = pywraplp.Solver.CreateSolver("SCIP")

    @abstractmethod
    def build(self, margin: float) -> Iterator[None]:
        """State the problem, pausing now and then."""

    @abstractmethod
    def network(self, deadline: Deadline) -> Network | None:
        """Fit exact weights to the activations in SCIP's solution. None if there are none."""

    def _product(self, weight: Any, bit: Any) -> Any:
        """Add a variable equal to `weight * bit`, by McCormick's four inequalities."""
        low, high = weight.lb(), weight.ub()
        product = self._solver.NumVar(low, high, "")
        self._constrain(-math.inf, 0, (product, 1), (bit, -high))
        self._constrain(0, math.inf, (product, 1), (bit, -low))
        self._constrain(-high, math.inf, (product, 1), (weight, -1), (bit, -high))
        self._constrain(-math.inf, -low, (product, 1), (weight, -1), (bit, -low))
        return product

    def _constrain(self, low: float, high: float, *terms: tuple[Any, float]) -> None:
        constraint = self._solver.Constraint(low, high)
        for variable, factor in terms:
            constraint.SetCoefficient(variable, factor)

    def solve(self, seconds: float, seed: int, deadline: Deadline) -> int:
        """Run SCIP for at most `seconds`, and return its status."""
        solver = self._solver
        solver.SetSolverSpecificParametersAsString(
            f"misc/catchctrlc = FALSE\nrandomization/randomseedshift = {seed}\n"
            "separating/maxrounds = 0\nseparating/maxroundsroot = 0\n"
        )
        solver.SetTimeLimit(int(1000 * seconds))
        return int(run_in_threads(solver.Solve, solver.InterruptSolve, deadline))


class _Model(MixedProgram):
    """Threshold units: a binary for each unit and row, tied to the weighted sum by big-M."""

    def __init__(self, architecture: Architecture, data: LabelledPoints) -> None:
        super().__init__(architecture, data)
        self._fires: dict[int, list[Any]] = {}

    def build(self, margin: float) -> Iterator[None]:
        solver, graph = self._solver, self._architecture.graph
        inputs = self._architecture.inputs
        for node in list(graph)[inputs:]:
            sources = sorted(graph.predecessors(node))
            # Negating a hidden unit costs nothing, so its first reader may take it positively.
            weights = {
                source: solver.NumVar(-(source < inputs or min(graph[source]) != node), 1, "")
                for source in sources
            }
            bias = solver.NumVar(-len(sources) - 1, len(sources) + 1, "")
            self._fires[node] = []
            for row, point in enumerate(self._points):
                label = self._labels[node][row] if node in self._labels else DONT_CARE
                fires = solver.IntVar(int(label == 1), int(label != 0), "")
                self._fires[node].append(fires)
                terms = [
                    (weight, point[source])
                    if source < inputs
                    else (self._product(weight, self._fires[source][row]), 1)
                    for source, weight in weights.items()
                ]
                big = sum(abs(factor) for _, factor in terms) + len(sources) + 1 + margin
                self._constrain(margin - big, -margin, (bias, 1), (fires, -big), *terms)
                yield

    def network(self, deadline: Deadline) -> Network | None:
        values = [[bit.solution_value() > 0.5 for bit in bits] for bits in self._fires.values()]
        return fit_network(self._architecture, self._data, np.array(values).T, deadline)
