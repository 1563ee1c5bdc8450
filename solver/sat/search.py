"""The SAT searches for a network: which rows are encoded, and with which symmetries broken."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace

import numpy as np
from pysat.card import CardEnc, EncType

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Indices
from threshcap.models.evidence import Refutation
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints, PointSet
from threshcap.solver.runtime.time_slices import Search
from threshcap.solver.sat.cuts import add_cuts
from threshcap.solver.sat.encoding import Encoding
from threshcap.solver.sat.input_symmetries import find_input_maps
from threshcap.solver.sat.lazy_solver import LazySolver
from threshcap.solver.sat.symmetry_breaking import order_tables, orient_units
from threshcap.solver.separability.fit_network import wrong_rows

__all__ = ["sat_search", "solve_on_growing_rows", "tolerant_search"]

_FIRST_ROWS = 64
_FIRST_BOOLEAN_ROWS = 256


def sat_search(
    architecture: Architecture, data: LabelledPoints, origins: Indices, deadline: Deadline
) -> Search[Network | Refutation]:
    """Find a network for distinct labelled points, or refute the architecture.

    `origins` are the points' rows in the user's input. A large input starts with a part of its
    rows, since refuting a part refutes the whole. Rows that the part's network gets wrong are added
    until there are none.
    """
    input_maps = find_input_maps(architecture, data)

    def encode(part: LabelledPoints, part_origins: Indices) -> Generator[None, None, Encoding]:
        encoding = Encoding(architecture, part, part_origins)
        orient_units(encoding)
        yield from encoding.build()
        yield from add_cuts(encoding)
        order_tables(encoding, input_maps, origins.tolist())
        return encoding

    return (yield from solve_on_growing_rows(encode, data, origins, deadline))


def solve_on_growing_rows(
    encode: Callable[[LabelledPoints, Indices], Generator[None, None, Encoding]],
    data: LabelledPoints,
    origins: Indices,
    deadline: Deadline,
) -> Search[Network | Refutation]:
    """Solve the encoding of some rows, and add rows that its network gets wrong until none is."""
    rows = _first_rows(data)
    generator = np.random.default_rng(0)
    while True:
        points = PointSet(data.points.rows[rows], data.points.names)
        part = replace(data, points=points, labels=data.labels[rows])
        encoding = yield from encode(part, origins[rows])
        outcome = yield from _solve(encoding, deadline)
        if not isinstance(outcome, Network):
            return outcome
        activations = outcome.activations(data.points)
        wrong = np.flatnonzero(wrong_rows(outcome.architecture, data, activations))
        if not len(wrong):
            return outcome
        rows = np.union1d(rows, generator.permutation(wrong)[: len(rows) // 4])


def _first_rows(data: LabelledPoints) -> Indices:
    """The rows to start with: a subcube of a truth table, and otherwise evenly spread ones."""
    size = len(data.points)
    if data.points.rows.min() >= 0 and data.points.rows.max() <= 1:
        return np.arange(min(size, _FIRST_BOOLEAN_ROWS))
    return np.unique(np.linspace(0, size - 1, min(size, _FIRST_ROWS)).round().astype(np.intp))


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
    formula, excuses = encoding.formula, []
    places = np.searchsorted(origins, data.points.first_equal_rows).tolist()
    for place, labels in zip(places, data.labels.tolist(), strict=True):
        excuses.append(formula.variable({}))
        for node, label in zip(architecture.output_nodes, labels, strict=True):
            if label != DONT_CARE:
                formula.add([excuses[-1], encoding.fires[node][place] * (2 * label - 1)], {})
    at_most = CardEnc.atmost(
        excuses, errors, len(formula.meanings) - 1, encoding=EncType.kmtotalizer
    )
    formula.meanings += [{}] * (at_most.nv + 1 - len(formula.meanings))
    for clause in at_most.clauses:
        formula.add(clause, {})
    outcome = yield from _solve(encoding, deadline)
    return outcome if isinstance(outcome, Network) else Refutation(None)


def _solve(encoding: Encoding, deadline: Deadline) -> Search[Network | Refutation]:
    """Solve and learn until all units' values in a model have weights, or no model is left."""
    with closing(LazySolver(encoding, deadline)) as solver:
        return solver.network() if (yield from solver.solve()) else solver.refutation()
