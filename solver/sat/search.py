"""The SAT search: solve, test each unit's table for separability, learn, and solve again."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.deadline import Deadline
from threshcap.models.evidence import Refutation
from threshcap.models.matrices import Bits, Indices, integer_array
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints, PointSet
from threshcap.models.units import Unit
from threshcap.solver.fitting import fit_network, wrong_rows
from threshcap.solver.running import Search
from threshcap.solver.sat.cadical import Cadical
from threshcap.solver.sat.cuts import add_cuts
from threshcap.solver.sat.encoding import Encoding
from threshcap.solver.sat.input_maps import find_input_maps
from threshcap.solver.sat.proof import read_refutation
from threshcap.solver.sat.symmetry import order_tables, orient_units
from threshcap.solver.sat.tables import Tables
from threshcap.solver.separability.decide import separate

__all__ = ["sat_search"]

_FIRST_ROWS = 64
_FIRST_BOOLEAN_ROWS = 256
_CLAUSES_PER_SLICE = 20_000


def sat_search(
    architecture: Architecture, data: LabelledPoints, origins: Indices, deadline: Deadline
) -> Search[Network | Refutation]:
    """Decide distinct labelled points, whose rows in the user's input are `origins`.

    A large input starts with a part of its rows, since refuting a part refutes the whole. Rows
    that the part's network gets wrong are added until there are none.
    """
    input_maps = find_input_maps(architecture, data)
    rows = _first_rows(data)
    generator = np.random.default_rng(0)
    while True:
        points = PointSet(data.points.rows[rows], data.points.names)
        part = replace(data, points=points, labels=data.labels[rows])
        encoding = Encoding(architecture, part, origins[rows])
        orient_units(encoding)
        yield from encoding.build()
        yield from add_cuts(encoding)
        order_tables(encoding, input_maps, origins.tolist())
        outcome = yield from _solve(encoding, deadline)
        if not isinstance(outcome, Network):
            return outcome
        wrong = np.flatnonzero(wrong_rows(architecture, data, outcome.activations(data.points)))
        if not len(wrong):
            return outcome
        rows = np.union1d(rows, generator.permutation(wrong)[: len(rows) // 4])


def _first_rows(data: LabelledPoints) -> Indices:
    """In a truth table the first rows are a subcube; elsewhere they may all be of one class."""
    size = len(data.points)
    if data.points.rows.min() >= 0 and data.points.rows.max() <= 1:
        return np.arange(min(size, _FIRST_BOOLEAN_ROWS))
    return np.unique(np.linspace(0, size - 1, min(size, _FIRST_ROWS)).round().astype(np.intp))


def _solve(encoding: Encoding, deadline: Deadline) -> Search[Network | Refutation]:
    clauses, loaded = encoding.formula.clauses, 0
    fires = np.array([encoding.fires[node] for node in sorted(encoding.fires)]).T
    separable: set[object] = set()
    with closing(Cadical()) as solver:
        while True:
            yield
            solver.add(clauses[loaded : loaded + _CLAUSES_PER_SLICE])
            loaded = min(len(clauses), loaded + _CLAUSES_PER_SLICE)
            if loaded < len(clauses) or (satisfiable := solver.solve_slice()) is None:
                continue
            if not satisfiable:
                return read_refutation(encoding.formula, solver.proof(), deadline)
            activations = np.isin(fires, solver.model())
            for tables in encoding.groups:
                yield from _learn(encoding, tables, activations, separable, deadline)
                if loaded < len(clauses):
                    break  # The layers above rest on values that cannot occur.
            if loaded == len(clauses):
                network = fit_network(encoding.architecture, encoding.data, activations, deadline)
                assert network is not None, "separable tables did not give a network"
                return network


def _learn(
    encoding: Encoding,
    tables: Tables,
    activations: Bits,
    separable: set[object],
    deadline: Deadline,
) -> Iterator[None]:
    """Add a lemma for each unit whose values in the model are no threshold function."""
    inputs, kind = encoding.architecture.inputs, tables.spec.kind
    vectors = encoding.vectors(tables, activations)
    patterns = activations[:, [node - inputs for node in encoding.hidden_sources(tables)]]
    labels = dict(zip(encoding.architecture.output_nodes, encoding.data.labels.T, strict=True))
    for node in tables.nodes:
        values = activations[:, node - inputs].tolist()
        row_of = {
            entry: row
            for row, entry in enumerate(zip(vectors, values, strict=True))
            if node not in labels or labels[node][row] != DONT_CARE
        }
        key = (kind, frozenset(row_of))
        if key in separable or not row_of:
            continue
        rows = list(row_of.values())
        features = integer_array([vectors[row] for row in rows])
        outcome = separate(features, activations[rows, node - inputs], kind, deadline)
        if isinstance(outcome, Unit):
            separable.add(key)
            continue
        terms = [(rows[k], factor if values[rows[k]] else -factor) for k, factor in outcome.items()]
        tables.learn([(vectors[row], factor) for row, factor in terms], kind.restriction == "real")
        for row, _ in terms:
            encoding.link(tables, row, patterns[row].tolist(), vectors[row])
        yield
