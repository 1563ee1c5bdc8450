"""Gradient descent on a smoothed network, from many random starts at once.

The smoothing sharpens as a run goes on, and rows that stay wrong gain weight in the loss. Once
the true thresholds get every row right, the units' truth tables go to the exact fit.
"""

from dataclasses import dataclass
from itertools import cycle

import networkx as nx
import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, Floats
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.solver.runtime.time_slices import Search
from threshcap.solver.separability.fit_network import fit_network
from threshcap.solver.separability.scaling import scale_columns

__all__ = ["descent_search"]

_MAX_STARTS = 32
_VALUES_PER_STEP = 30_000
_MAX_VALUES = 20_000_000
_STEPS_PER_CHECK = 10
_RATE = 0.03
_EXTRA_EMPHASIS = 2
# Each run's steps, its final sharpness, and the slope that is left to a saturated unit.
_SCHEDULES = (
    (900, 20, 0.02),
    (900, 8, 0.1),
    (3000, 20, 0.02),
    (900, 20, 0.005),
    (3000, 8, 0.1),
    (9000, 100, 0.01),
)


def descent_search(
    architecture: Architecture, data: LabelledPoints, deadline: Deadline
) -> Search[Network]:
    """Search until a network is found. Gives up only if the question is too large to begin."""
    rows, units = len(data.points), len(architecture.units)
    if rows * (architecture.inputs + units) > _MAX_VALUES:
        return None
    generator = np.random.default_rng(0)
    starts = min(_MAX_STARTS, 1 + _VALUES_PER_STEP // (rows * units))
    points = _standardised(scale_columns(data.points.rows).values)
    for steps, final_sharpness, leak in cycle(_SCHEDULES):
        run = _Run(architecture, points, data, starts, generator)
        for step in range(1, steps + 1):
            run.descend(step, final_sharpness ** (step / steps), leak)
            if step % _STEPS_PER_CHECK == 0 and (activations := run.check()) is not None:
                if network := fit_network(architecture, data, activations, deadline):
                    return network
                break
            yield
    return None


def _standardised(points: Floats) -> Floats:
    """The points transposed, and each coordinate scaled to mean 0 and variance 1."""
    centred = points - points.mean(axis=0)
    spread = centred.std(axis=0)
    return np.asarray((centred / np.where(spread > 0, spread, 1)).T, dtype=np.float32)


@dataclass
class _Level:
    """Units that are evaluated together. Their last source, node -1, is the constant 1."""

    nodes: list[int]
    sources: list[int]
    wired: Floats
    weights: Floats
    mean: Floats
    variance: Floats


class _Run:
    """One descent from several random starts at once.

    Arrays are indexed by start, node and row. Units take the values -1 and 1.
    """

    def __init__(
        self,
        architecture: Architecture,
        points: Floats,
        data: LabelledPoints,
        starts: int,
        generator: np.random.Generator,
    ) -> None:
        graph = architecture.graph
        self._inputs = architecture.inputs
        self._outputs = list(architecture.output_nodes)
        signs = np.where(data.labels == DONT_CARE, 0, 2 * data.labels - 1)
        self._targets = signs.T.astype(np.float32)
        self._emphasis = np.tile(np.abs(self._targets), (starts, 1, 1))
        self._values = np.ones((starts, len(graph) + 1, points.shape[1]), dtype=np.float32)
        self._values[:, : self._inputs] = points
        self._is_hidden = np.ones((len(graph) + 1, 1), dtype=bool)
        self._is_hidden[self._outputs] = False
        self._levels = []
        for generation in list(nx.topological_generations(graph))[1:]:
            nodes = sorted(generation)
            sources = sorted({source for node in nodes for source in graph.predecessors(node)})
            edges = [[graph.has_edge(source, node) for source in sources] + [1] for node in nodes]
            wired = np.array(edges, dtype=np.float32)
            noise = generator.standard_normal((starts, *wired.shape), dtype=np.float32)
            weights = noise * wired / np.sqrt(wired.sum(axis=1, keepdims=True))
            zeros = np.zeros_like(weights)
            self._levels.append(_Level(nodes, [*sources, -1], wired, weights, zeros, zeros.copy()))

    def descend(self, step: int, sharpness: float, leak: float) -> None:
        """One step of Adam on the logistic loss."""
        values, shown = self._values, []
        for level in self._levels:
            shown.append(values[:, level.sources])
            values[:, level.nodes] = np.tanh((sharpness * level.weights) @ shown[-1])
        slopes = np.zeros_like(values)
        slopes[:, self._outputs] = (values[:, self._outputs] - self._targets) * self._emphasis
        for level, read in zip(reversed(self._levels), reversed(shown), strict=True):
            slope = slopes[:, level.nodes]
            slope *= 1 + (leak - values[:, level.nodes] ** 2) * self._is_hidden[level.nodes]
            if level is not self._levels[0]:
                slopes[:, level.sources] += level.weights.transpose(0, 2, 1) @ slope
            gradient = slope @ read.transpose(0, 2, 1) * level.wired
            level.mean += 0.1 * (gradient - level.mean)
            level.variance += 0.1 * (gradient**2 - level.variance)
            level.weights -= _RATE * level.mean / (np.sqrt(level.variance / (1 - 0.9**step)) + 1e-8)

    def check(self) -> Bits | None:
        """Return the units' values of a start that gets every row right with true thresholds.

        If there is none, return None. Rows that are wrong gain weight in the loss.
        """
        values = self._values
        for level in self._levels:
            values[:, level.nodes] = np.copysign(1, level.weights @ values[:, level.sources])
        wrong = values[:, self._outputs] * self._targets < 0
        self._emphasis += _EXTRA_EMPHASIS * wrong
        faultless = np.flatnonzero(~wrong.any(axis=(1, 2)))
        return values[faultless[0], self._inputs : -1].T > 0 if len(faultless) else None
