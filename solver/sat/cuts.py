"""Redundant clauses from vertex cuts: rows with different labels differ at every cut.

The tables imply this, but slowly. Stated outright, it speeds up deep networks and layers that are
too wide to tabulate. Under an output whose weights are all positive, the direction is known too.
"""

from collections.abc import Iterator

import networkx as nx
import numpy as np

from threshcap.models.points import LabelledPoints
from threshcap.solver.sat.encoding import Encoding
from threshcap.solver.separability.scaling import scale_columns

__all__ = ["add_cuts", "nearest_opposites"]

_MAX_DIFFERENCES = 30_000
_PAIRS_PER_ROW = 8
_MAX_ROWS = 2000
_FEWEST_FALLING = 4  # With fewer sources, the tables are as quick.


def add_cuts(encoding: Encoding) -> Iterator[None]:
    """Add clauses for each set of hidden sources that cuts an output off from the inputs."""
    architecture = encoding.architecture
    for tables in encoding.groups:
        cut = encoding.hidden_sources(tables)
        is_last = tables.nodes[0] in architecture.output_nodes
        if is_last and encoding.is_tabulated(tables) and not encoding.axes:
            yield from _add_falls(encoding, tables.nodes[0])
        if not cut or (is_last and (tables.spec.kind.gate or encoding.is_tabulated(tables))):
            continue
        without_cut = nx.restricted_view(architecture.graph, cut, [])
        outputs = [
            output
            for output, node in enumerate(architecture.output_nodes)
            if node not in cut
            and min(nx.ancestors(without_cut, node), default=node) >= architecture.inputs
        ]
        limit = min(_PAIRS_PER_ROW * len(encoding.origins), _MAX_DIFFERENCES // len(cut))
        for pair, output in nearest_opposites(encoding.data, outputs, limit):
            _tell_apart(encoding, cut, pair, output)
            yield


def _add_falls(encoding: Encoding, node: int) -> Iterator[None]:
    """Where an output with positive weights falls from a row to its neighbour, so does a source."""
    formula, data = encoding.formula, encoding.data
    sources = encoding.tables_of[node].spec.sources
    if encoding.oriented.get(node) != set(sources) or len(sources) < _FEWEST_FALLING:
        return
    output = encoding.architecture.output_nodes.index(node)
    labels, rows = data.labels[:_MAX_ROWS, output], data.points.rows[:_MAX_ROWS]
    ones, zeros = np.flatnonzero(labels == 1), np.flatnonzero(labels == 0)
    if rows.min() < 0 or rows.max() > 1:
        return
    bits = rows.astype(np.float32)
    distances = bits[ones] @ (1 - bits[zeros]).T + (1 - bits[ones]) @ bits[zeros].T
    reason = {"rule": "fall"}
    for i, j in np.argwhere(distances == 1)[: _MAX_DIFFERENCES // len(sources)].tolist():
        cited = [encoding.cited(row, output) for row in (ones[i], zeros[j])]
        falls = [formula.variable({"means": "falls", "node": s, "rows": cited}) for s in sources]
        formula.add(falls, {"rule": "slope", "output": output, "rows": cited})
        for source, variable in zip(sources, falls, strict=True):
            high, low = encoding.fires[source][ones[i]], encoding.fires[source][zeros[j]]
            for clause in [-variable, high], [-variable, -low], [variable, -high, low]:
                formula.add(clause, reason)
    yield


def nearest_opposites(
    data: LabelledPoints, outputs: list[int], limit: int
) -> list[tuple[tuple[int, int], int]]:
    """The `limit` nearest pairs of rows that an output labels differently, with that output."""
    labels = data.labels[:_MAX_ROWS]
    opposed_by = np.full((len(labels), len(labels)), -1)
    for output in outputs:
        opposed_by[labels[:, output, None] + labels[:, output] == 1] = output
    firsts, seconds = np.nonzero(np.triu(opposed_by >= 0))
    points = scale_columns(data.points.rows[:_MAX_ROWS]).values
    products = points @ points.T
    distances = (
        products[firsts, firsts] + products[seconds, seconds] - 2 * products[firsts, seconds]
    )
    nearest = np.argsort(distances, kind="stable")[:limit]
    pairs = zip(firsts[nearest].tolist(), seconds[nearest].tolist(), strict=True)
    return [(pair, int(opposed_by[pair])) for pair in pairs]


def _tell_apart(encoding: Encoding, cut: list[int], pair: tuple[int, int], output: int) -> None:
    """Add clauses that make some unit of the cut differ between the two rows."""
    formula, rows = encoding.formula, [encoding.cited(row, output) for row in pair]
    differs = [formula.variable({"means": "differs", "node": node, "rows": rows}) for node in cut]
    formula.add(differs, {"rule": "cut", "output": output, "rows": rows})
    reason = {"rule": "differ"}
    for node, variable in zip(cut, differs, strict=True):
        first, second = (encoding.fires[node][row] for row in pair)
        formula.add([-variable, first, second], reason)
        formula.add([-variable, -first, -second], reason)
