"""The SAT searches for a network: which rows are encoded, and with which symmetries broken."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import warn
from threshcap.models.base.matrices import Indices
from threshcap.models.evidence import Refutation
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints, PointSet
from threshcap.solver.runtime.time_slices import Search, run_while
from threshcap.solver.runtime.workers import Workers
from threshcap.solver.sat.conquer import conquer
from threshcap.solver.sat.cuts import add_cuts, nearest_opposites
from threshcap.solver.sat.encoding import Encoding
from threshcap.solver.sat.input_symmetries import find_input_maps
from threshcap.solver.sat.lazy_solver import LazySolver
from threshcap.solver.sat.symmetry_breaking import (
    by_influence,
    can_order_by_signs,
    is_truth_table,
    leading_unit,
    order_tables,
    orient_units,
)
from threshcap.solver.separability.fit_network import wrong_rows

__all__ = [
    "Sharding",
    "no_sharding",
    "resumes_first_version",
    "sat_search",
    "solve_on_growing_rows",
    "tolerant_search",
]

_FIRST_ROWS = 64
_FIRST_BOOLEAN_ROWS = 256
_SAMPLED_ROWS = 500
_COMPARED_ROWS = 4  # Lex-leader clauses reach only as far as the rows run on from the first.

# The conflicts after which a formula is split. With a checkpoint or a cluster, shards are expected.
_CONFLICTS_BEFORE_SHARDS, _CONFLICTS_BEFORE_SAVED_SHARDS = 25_000, 4000
_PATIENCE_ON_ONE_CORE = 4  # There, shards only bound the memory that a proof takes.
_MAX_SHARDED_CLAUSES = 500_000  # Every shard loads them anew.

# Gives the workers for a search's shards, or None while the search has to stay in one piece.
Sharding = Callable[[], Workers | None]

# Encodes some rows with their origins, given whether that is for shards, and the version below.
Encoder = Callable[[LabelledPoints, Indices, bool, int], Generator[None, None, Encoding]]

# Saved shards belong to their formula, so a checkpoint names the version of the encoding. Version 1
# starts from evenly spread rows, and never orders units by the signs of their weights.
_PREFIX_OF_VERSION = {1: "", 2: "sat "}


def no_sharding() -> None:
    return None


def sat_search(
    architecture: Architecture,
    data: LabelledPoints,
    origins: Indices,
    deadline: Deadline,
    sharding: Sharding = no_sharding,
) -> Search[Network | Refutation]:
    """Find a network for distinct labelled points, or refute the architecture.

    `origins` are the points' rows in the user's input. A large input starts with a part of its
    rows, since refuting a part refutes the whole. Rows that the part's network gets wrong are added
    until there are none.
    """
    input_maps = find_input_maps(architecture, data)

    def encode(
        part: LabelledPoints, part_origins: Indices, is_for_shards: bool, version: int
    ) -> Generator[None, None, Encoding]:
        axes = by_influence(part) if version > 1 and can_order_by_signs(architecture, data) else []
        encoding = Encoding(architecture, part, part_origins, axes=axes)
        orient_units(encoding)
        yield from encoding.build()
        yield from add_cuts(encoding)
        encoding.leading = leading_unit(encoding) if is_for_shards or axes else None
        order_tables(encoding, input_maps, origins.tolist())
        return encoding

    return (yield from solve_on_growing_rows(encode, data, origins, deadline, sharding))


def solve_on_growing_rows(
    encode: Encoder, data: LabelledPoints, origins: Indices, deadline: Deadline, sharding: Sharding
) -> Search[Network | Refutation]:
    """Solve the encoding of some rows, and add rows that its network gets wrong until none is."""

    def is_current() -> bool:
        return not resumes_first_version(sharding())

    search = partial(_grow_rows, encode, data, origins, deadline, sharding)
    outcome = yield from run_while(search(version=2), is_current)
    return (yield from search(version=1)) if outcome is None else outcome


def resumes_first_version(workers: Workers | None) -> bool:
    """Whether the workers' checkpoint holds shards of the first version of the encoding."""
    return bool(workers and workers.checkpoint and "tree" in workers.checkpoint.methods)


def _grow_rows(
    encode: Encoder,
    data: LabelledPoints,
    origins: Indices,
    deadline: Deadline,
    sharding: Sharding,
    version: int,
) -> Search[Network | Refutation]:
    rows = _first_rows(data, version)
    generator = np.random.default_rng(0)
    while True:
        part = _part(data, rows)
        encoding = yield from encode(part, origins[rows], False, version)
        outcome = yield from _solve(encoding, deadline, sharding)
        if isinstance(outcome, Workers):
            encoding = yield from encode(part, origins[rows], True, version)
            outcome = yield from conquer(encoding, outcome, _PREFIX_OF_VERSION[version])
        if not isinstance(outcome, Network):
            return outcome
        activations = outcome.activations(data.points)
        wrong = np.flatnonzero(wrong_rows(outcome.architecture, data, activations))
        if not len(wrong):
            return outcome
        rows = np.union1d(rows, generator.permutation(wrong)[: len(rows) // 4])


def _first_rows(data: LabelledPoints, version: int) -> Indices:
    """The rows to start with: a subcube of a truth table, or those nearest to the other class."""
    size = len(data.points)
    is_boolean = data.points.rows.min() >= 0 and data.points.rows.max() <= 1
    if is_boolean or (version > 1 and is_truth_table(data)):
        return np.arange(min(size, _FIRST_BOOLEAN_ROWS))
    if version == 1 or size <= _FIRST_ROWS:
        return _spread(size, _FIRST_ROWS)
    sample = _spread(size, _SAMPLED_ROWS)
    pairs = nearest_opposites(_part(data, sample), list(range(data.outputs)), _SAMPLED_ROWS)
    nearest = sample[[row for pair, _ in pairs for row in pair]]
    rows = dict.fromkeys(chain(range(_COMPARED_ROWS), nearest, sample))
    return np.sort(list(rows)[:_FIRST_ROWS])


def _spread(size: int, amount: int) -> Indices:
    return np.unique(np.linspace(0, size - 1, min(size, amount)).round().astype(np.intp))


def _part(data: LabelledPoints, rows: Indices) -> LabelledPoints:
    points = PointSet(data.points.rows[rows], data.points.names)
    return replace(data, points=points, labels=data.labels[rows])


def tolerant_search(
    architecture: Architecture, data: LabelledPoints, errors: int, deadline: Deadline
) -> Search[Network | Refutation]:
    """Find a network that gets at most `errors` rows wrong, or say without proof that none does.

    The rows may contradict each other.
    """
    distinct, origins = data.distinct()
    encoding = Encoding(architecture, distinct, origins, binds_labels=False)
    orient_units(encoding)
    yield from encoding.build()
    # A map of the inputs keeps the number of errors only if no row is repeated.
    has_repeats = len(origins) < (data.labels != DONT_CARE).any(axis=1).sum()
    maps = [] if has_repeats else find_input_maps(architecture, distinct)
    order_tables(encoding, maps, encoding.origins)
    formula, is_wrong = encoding.formula, []
    places = np.searchsorted(origins, data.points.first_equal_rows).tolist()
    for place, labels in zip(places, data.labels.tolist(), strict=True):
        is_wrong.append(formula.variable({}))
        for node, label in zip(architecture.output_nodes, labels, strict=True):
            if label != DONT_CARE:
                formula.add([is_wrong[-1], encoding.fires[node][place] * (2 * label - 1)], {})
    formula.at_most(is_wrong, errors)
    outcome = yield from _solve(encoding, deadline, no_sharding)
    return outcome if isinstance(outcome, Network) else Refutation(None)


def _solve(
    encoding: Encoding, deadline: Deadline, sharding: Sharding
) -> Search[Network | Refutation | Workers]:
    """Solve and learn until all units' values in a model have weights, or no model is left.

    If the formula turns out to be hard, return the workers that are to solve it in shards.
    """
    can_split = len(encoding.formula.clauses) <= _MAX_SHARDED_CLAUSES

    def stays_whole() -> bool:
        if (workers := sharding()) is None:
            return True
        limit = _CONFLICTS_BEFORE_SHARDS
        if workers.checkpoint or workers.client:
            limit = _CONFLICTS_BEFORE_SAVED_SHARDS
        elif workers.jobs == 1 and not workers.estimator:
            limit *= _PATIENCE_ON_ONE_CORE
        return solver.cadical.conflicts < limit

    with closing(LazySolver(encoding, deadline)) as solver:
        if (is_found := (yield from run_while(solver.solve(), stays_whole))) is None:
            if can_split:
                return sharding()
            _note_too_large(sharding())
            is_found = yield from solver.solve()
        return solver.network() if is_found else solver.refutation()


def _note_too_large(workers: Workers | None) -> None:
    """Tell a user who counts on shards that there will be none."""
    fault = f"a formula of over {_MAX_SHARDED_CLAUSES:,} clauses is not split into shards"
    if workers and workers.estimator:
        raise Unfinished(f"{fault}, so its cost cannot be estimated")
    if workers and (workers.checkpoint or workers.client):
        warn(UserWarning(f"{fault}; it is solved here, on one core, and nothing is saved"))
