"""Deciding one hidden layer by a tree of shards: first the output's gate, then the units' sides."""

import hashlib
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from math import prod

import msgspec
import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Floats, Indices, Integers
from threshcap.models.evidence import Refutation, Step
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import PLAIN
from threshcap.solver.branching.output_gates import MAX_SOURCES, OutputGates
from threshcap.solver.branching.shard import Layer, ShardOutcome, search_shard
from threshcap.solver.runtime.stage import ShardTree
from threshcap.solver.runtime.time_slices import Entrant, Search, race, run_while
from threshcap.solver.runtime.workers import Workers
from threshcap.solver.sat.cadical import declarations, premises
from threshcap.solver.sat.conquer import Cube, ShardProofs
from threshcap.solver.sat.search import Sharding, resumes_first_version, sat_search
from threshcap.solver.separability.fit_network import fit_network
from threshcap.solver.separability.scaling import isotropic, scale_columns

__all__ = ["branching_beside_sat", "head_start", "suits_branching"]

_MAX_INPUTS, _MAX_CELLS = 100, 10**6
_DENSE_GRID = 8  # The grid through the points has at most so many places for each.
_FEW_VALUES = 8
_SAT_SHARE, _SAT_SHARE_IF_CLOSE, _LATE_SAT_SHARE = 0.1, 0.3, 0.05
_SAT_PATIENCE = 3  # Seconds.
_HEAD_START, _HEAD_START_PER_CELL = 0.06, 3e-6
_SLICES_BEFORE_WORKERS = 1000  # About a second, in which other processes could hardly start.
_COST_WITH_CHECKING = 1.5


def suits_branching(architecture: Architecture, data: LabelledPoints) -> bool:
    """Whether this search takes the question, and is likely to beat the SAT search.

    That wins where many points differ in few coordinates: on a line, a truth table or another grid.
    It also wins in the plane, at the most units.
    """
    widths, rows = architecture.widths or (), data.points.rows
    if len(widths) != 3 or widths[2] > 1 or architecture.has_relu or architecture.kind != PLAIN:
        return False
    if (
        widths[0] > _MAX_INPUTS
        or rows.size > _MAX_CELLS
        or widths[1] > MAX_SOURCES - (widths[0] < 3)
    ):
        return False
    return widths[0] > 1 and prod(_value_counts(rows)) > _DENSE_GRID * len(rows)


def _value_counts(rows: Integers) -> list[int]:
    return [len(np.unique(column)) for column in scale_columns(rows).values.T]


def head_start(data: LabelledPoints) -> float:
    """The seconds for which SAT runs alone, so that an easy question never waits for numba."""
    return _HEAD_START + _HEAD_START_PER_CELL * data.points.rows.size


def branching_beside_sat(
    architecture: Architecture,
    data: LabelledPoints,
    origins: Indices,
    deadline: Deadline,
    sharding: Sharding,
) -> Search[Network | Refutation]:
    """Race the two complete searches. The workers go to SAT only once branching has given up."""
    has_given_up = False

    def branching() -> Search[Network | Refutation]:
        nonlocal has_given_up
        search = branching_search(architecture, data, origins, deadline, sharding)
        outcome = yield from run_while(search, lambda: not resumes_first_version(sharding()))
        has_given_up = True
        return outcome

    def sat_workers() -> Workers | None:
        return sharding() if has_given_up or resumes_first_version(sharding()) else None

    is_close = architecture.inputs == 2 or max(_value_counts(data.points.rows)) <= _FEW_VALUES
    share = _SAT_SHARE_IF_CLOSE if is_close else _SAT_SHARE
    delay = head_start(data) / share

    def sat_share(seconds: float) -> float:
        """Where SAT wins, it does so soon."""
        return share if seconds < head_start(data) + _SAT_PATIENCE else min(share, _LATE_SAT_SHARE)

    sat = sat_search(architecture, data, origins, deadline, sat_workers)
    return race([Entrant(sat, sat_share), Entrant(branching(), delay=delay)])


def branching_search(
    architecture: Architecture,
    data: LabelledPoints,
    origins: Indices,
    deadline: Deadline,
    sharding: Sharding,
) -> Search[Network | Refutation]:
    """Find a network for distinct points, or refute it. Gives up where floats are too coarse."""
    order = np.argsort(data.labels[:, 0], kind="stable")
    rows, labels = data.points.rows[order], data.labels[order, 0] == 1
    cited = [data.pooled_from.get((row, 0), row) + 1 for row in origins[order].tolist()]
    points = _spread_evenly(rows, deadline)
    vectors = np.ascontiguousarray(np.where(labels[:, None], points, -points))
    layer = Layer(OutputGates(architecture), rows, vectors, labels, cited)
    progress = _Progress(layer)
    workers = None
    with closing(progress.explore(Workers(1, deadline))) as alone:
        for slices, _ in enumerate(alone):
            if slices >= _SLICES_BEFORE_WORKERS and (workers := sharding()):
                break
            yield
    if workers:
        if workers.checkpoint or workers.estimator:  # They need the tree from its roots.
            progress = _Progress(layer)
        yield from progress.explore(workers)
    if progress.weights:
        hidden = points[np.argsort(order)] @ np.array(progress.weights).T >= 0
        return fit_network(
            architecture, data, np.column_stack([hidden, data.labels == 1]), deadline
        )
    return None if progress.has_ended else Refutation(progress.steps)


def _spread_evenly(rows: Integers, deadline: Deadline) -> Floats:
    """The points in coordinates where margins mean alike in all directions, despite outliers."""
    values = scale_columns(rows, True, deadline).values
    centred = np.column_stack([values - np.median(values, axis=0), np.ones(len(values))])
    directions, _ = isotropic(centred, deadline)
    return np.asarray(directions * np.sqrt(directions.shape[1]))


class _Progress:
    """The shards' proofs so far. It `has_ended` early if a shard finds `weights` or gives up."""

    def __init__(self, layer: Layer) -> None:
        self.weights: list[list[float]] = []
        self.has_ended = False
        self._layer, self._proofs = layer, ShardProofs()
        self._waiting = dict.fromkeys(layer.gates.cases())
        self._variables: set[int] = set()

    def explore(self, workers: Workers) -> Generator[None, None, None]:
        """Run the shards that are still waiting, and those that they leave."""
        formula = self._layer.gates.formula
        digest = hashlib.sha256(msgspec.json.encode([formula.meanings, formula.clauses]))
        search = partial(search_shard, self._layer)
        tree = ShardTree(
            f"branching {digest.hexdigest()[:32]}", list(self._waiting), search, _children
        )
        if estimator := workers.estimator:
            workers.run(partial(estimator.sample_tree, tree, _COST_WITH_CHECKING))
        with closing(workers.explore(tree, self._add)) as exploring:
            for _ in exploring:
                if self.has_ended:
                    break
                yield

    def _add(self, cube: Cube, evidence: bytes) -> None:
        outcome = msgspec.json.decode(evidence, type=ShardOutcome)
        del self._waiting[cube]
        self._waiting |= dict.fromkeys(outcome.left)
        self._variables.update(outcome.variables)
        for part, steps in outcome.refuted:
            self._proofs.add(part, steps)
        self.weights = self.weights or outcome.weights
        self.has_ended |= not outcome.refuted and not outcome.left

    def steps(self) -> Iterator[Step]:
        formula = self._layer.gates.formula
        shared = range(1, len(formula.meanings))
        yield from declarations(formula, (), shared)
        yield from map(self._layer.declaration, sorted(self._variables.difference(shared)))
        yield from premises(formula, {k + 1: k for k in range(len(formula.clauses))})
        yield from self._proofs.steps()


def _children(cube: Cube, evidence: bytes) -> list[Cube]:
    return msgspec.json.decode(evidence, type=ShardOutcome).left
