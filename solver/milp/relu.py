"""The big-M formulation of one ReLU layer under threshold outputs. It finds, and never refutes.

SCIP proposes where each unit is active, and output weights of -1, 0 or 1. With those fixed the
question is linear, and is solved exactly.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.models.units import Unit, UnitKind
from threshcap.solver.milp.big_m import MAX_TERMS, MixedProgram, try_margins
from threshcap.solver.runtime.time_slices import Entrant, Search, race
from threshcap.solver.separability.separate import separate

__all__ = ["relu_search"]


def relu_search(
    architecture: Architecture, data: LabelledPoints, deadline: Deadline
) -> Search[Network]:
    """Search for a ReLU network at several widths side by side.

    Narrow layers are quicker to search, and the spare units can stay at zero.
    """
    full = architecture.layer_widths[0]
    widths = sorted({min(full, width) for width in (1, 2, 3, 4, 6, 8, 12, 16, 32)} | {full})
    per_unit = (architecture.inputs + 4 * data.outputs) * len(data.points)

    def search(width: int) -> Search[Network]:
        return try_margins(lambda: _Model(architecture, data, width), deadline)

    entrants = [Entrant(search(w), delay=0.05 * w) for w in widths if w * per_unit <= MAX_TERMS]
    return race(entrants)


class _Model(MixedProgram):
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
                    (self._product(own[row], bit), sign)
                    for own, bits in zip(values, self._signs[-1], strict=True)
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
                [round(a.solution_value() - b.solution_value()) for a, b in own]
                for own in self._signs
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
        tops = (
            Unit((*own, *[0] * spare), b) for own, b in zip(signs.tolist(), biases, strict=True)
        )
        return Network(self._architecture, (*hidden, *tops))
