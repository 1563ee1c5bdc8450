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
from threshcap.models.units import Unit, UnitKind
from threshcap.solver.runtime.time_slices import Entrant, Search, race, run_in_threads
from threshcap.solver.separability.fit_network import fit_network
from threshcap.solver.separability.scaling import scale_columns
from threshcap.solver.separability.separate import separate

__all__ = ["milp_search", "relu_search"]

_MAX_TERMS = 300_000

# Weights lie in [-1, 1]. A wide margin is found sooner; a narrow one admits more networks.
_MARGINS = (2**-4, 2**-7, 2**-10)
_FIRST_SECONDS = 0.5


def milp_search(
    architecture: Architecture, data: LabelledPoints, deadline: Deadline
) -> Search[Network]:
    """Search for a network of plain units. Gives up if SCIP finds none, or on a large model."""
    if architecture.graph.number_of_edges() * len(data.points) > _MAX_TERMS:
        return None
    return (yield from _try_margins(lambda: _ThresholdModel(architecture, data), deadline))


def _try_margins(new_model: Callable[[], "_MixedProgram"], deadline: Deadline) -> Search[Network]:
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


class _MixedProgram(ABC):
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


class _ThresholdModel(_MixedProgram):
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


def relu_search(
    architecture: Architecture, data: LabelledPoints, deadline: Deadline
) -> Search[Network]:
    """Search for a ReLU network at several widths side by side.

    Narrow layers are quicker to search, and the spare units can stay at zero. SCIP proposes where
    each unit is active, and output weights of -1, 0 or 1. With those fixed the question is linear.
    """
    full = architecture.layer_widths[0]
    widths = sorted({min(full, width) for width in (1, 2, 3, 4, 6, 8, 12, 16, 32)} | {full})
    per_unit = (architecture.inputs + 4 * data.outputs) * len(data.points)

    def search(width: int) -> Search[Network]:
        return _try_margins(lambda: _ReluModel(architecture, data, width), deadline)

    entrants = [Entrant(search(w), delay=0.05 * w) for w in widths if w * per_unit <= _MAX_TERMS]
    return race(entrants)


class _ReluModel(_MixedProgram):
    def __init__(self, architecture: Architecture, data: LabelledPoints, width: int) -> None:
        super().__init__(architecture, data)
        self._width = width
        self._active: list[list[Any]] = []
        self._signs: list[list[tuple[Any, Any]]] = []

    def build(self, margin: float) -> Iterator[None]:
        solver, points = self._solver, [[*point, 1.0] for point in self._points]
        reach = [sum(map(abs, point)) for point in points]
        values = []
        for _ in range(self._width):
            weights = [solver.NumVar(-1, 1, "") for _ in points[0]]
            self._active.append([solver.BoolVar("") for _ in points])
            values.append([solver.NumVar(0, big, "") for big in reach])
            for point, big, value, active in zip(
                points, reach, values[-1], self._active[-1], strict=True
            ):
                excess = [(value, 1), *((w, -x) for w, x in zip(weights, point, strict=True))]
                self._constrain(0, np.inf, *excess)
                self._constrain(-np.inf, big, (active, big), *excess)
                self._constrain(-np.inf, 0, (value, 1), (active, -big))
                yield
        for labels in self._labels.values():
            self._signs.append([(solver.BoolVar(""), solver.BoolVar("")) for _ in values])
            bias = solver.NumVar(-np.inf, np.inf, "")
            for row, label in enumerate(labels):
                terms = [
                    (self._product(unit_values[row], bit), sign)
                    for unit_values, bits in zip(values, self._signs[-1], strict=True)
                    for bit, sign in zip(bits, (1, -1), strict=True)
                ]
                if label != DONT_CARE:
                    self._constrain(
                        *((0, np.inf) if label else (-np.inf, -margin)), (bias, 1), *terms
                    )
                yield
        # The first output reads its positive units first.
        for (before, _), (after, _) in zip(self._signs[0], self._signs[0][1:], strict=False):
            self._constrain(0, 1, (before, 1), (after, -1))

    def network(self, deadline: Deadline) -> Network | None:
        """Solve exactly for weights with SCIP's activations and signs. None if there are none.

        The unknowns are each hidden unit's weights and bias, and then the outputs' biases.
        """
        rows, outputs, width = self._data.points.rows, self._data.outputs, self._width
        active = np.array([[round(bit.solution_value()) for bit in unit] for unit in self._active])
        signs = np.array(
            [
                [round(a.solution_value() - b.solution_value()) for a, b in pairs]
                for pairs in self._signs
            ]
        )

        def inequalities(factors: Any, output: int | None = None) -> Any:
            hidden = [rows * column[:, None] for column in np.broadcast_to(factors, active.shape)]
            biases = [rows[:, -1] * (k == output) for k in range(outputs)]
            return np.column_stack([*hidden, *biases, np.ones(len(rows), dtype=np.int64)])

        system = [
            inequalities((2 * active - 1) * unit[:, None]) for unit in np.eye(width, dtype=int)
        ]
        fires = [np.ones(width * len(rows), dtype=bool)]
        for output in range(outputs):
            kept = self._data.labelled_rows(output)
            system.append(inequalities(active * signs[output][:, None], output)[kept])
            fires.append(self._data.labels[kept, output] == 1)
        found = separate(
            np.vstack(system), np.concatenate(fires), UnitKind(has_bias=False), deadline
        )
        if not isinstance(found, Unit):
            return None
        size, spare = rows.shape[1], self._architecture.layer_widths[0] - width
        parts = [found.weights[k * size : (k + 1) * size] for k in range(width)]
        hidden = [Unit(part[:-1], part[-1]) for part in parts + [(0,) * size] * spare]
        biases = found.weights[width * size :]
        readers = (
            Unit((*weights, *[0] * spare), b)
            for weights, b in zip(signs.tolist(), biases, strict=True)
        )
        return Network(self._architecture, (*hidden, *readers))
