"""Fitting a gadget's tables with units that share their weights and differ only in the bias."""

from collections.abc import Sequence

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError
from threshcap.models.base.matrices import Bits, Integers
from threshcap.models.points import LabelledPoints
from threshcap.models.units import Unit, UnitKind
from threshcap.solver.separability.separate import separate

__all__ = ["fit_clones"]

_MAX_ENTRIES = 10**8

# A table with one output, and which of the gadget's inputs each coordinate is.
Placed = tuple[LabelledPoints, Sequence[int]]


def fit_clones(tables: Sequence[Placed], inputs: int, deadline: Deadline) -> list[Unit] | None:
    """Return a unit for each table, all with the same weights; or None if there are none.

    This is one separability problem: a coordinate for each later table shifts the first's bias.
    """
    shifts = len(tables) - 1
    read = sorted({source for _, sources in tables for source in sources})
    size = sum(len(table.points) << len(read) - len(sources) for table, sources in tables)
    if size * (len(read) + shifts) > _MAX_ENTRIES:
        raise InputError(f"the tables together are past the limit of {_MAX_ENTRIES:,} entries")
    blocks, labels = zip(*(_spread(*placed, read) for placed in tables), strict=True)
    owners = np.repeat(np.arange(len(tables)), list(map(len, blocks)))
    rows = np.vstack(blocks)
    features = np.hstack([(owners[:, None] == np.arange(1, shifts + 1)) * rows[:, -1:], rows])
    fires = np.concatenate(labels)
    unit = separate(features, fires, UnitKind(), deadline)
    if not isinstance(unit, Unit):
        return None
    assert np.array_equal(unit.fires(features), fires), "the fitted weights miss a label"
    weight_of = dict(zip(read, unit.weights[shifts:], strict=True))
    weights = tuple(weight_of.get(source, 0) for source in range(inputs))
    return [Unit(weights, unit.bias + shift) for shift in (0, *unit.weights[:shifts])]


def _spread(
    table: LabelledPoints, sources: Sequence[int], read: list[int]
) -> tuple[Integers, Bits]:
    """Return a table's labelled rows over all the inputs in `read`, and their labels.

    Each row is repeated for every value of the inputs that the table ignores.
    """
    kept = table.labelled_rows(0)
    ignored = sorted(set(read) - set(sources))
    values = np.arange(2 ** len(ignored)).repeat(len(kept))
    origins = np.tile(kept, 2 ** len(ignored))
    rows = np.ones((len(origins), len(read) + 1), dtype=table.points.rows.dtype)
    rows[:, [*np.searchsorted(read, sources), -1]] = table.points.rows[origins]
    rows[:, np.searchsorted(read, ignored)] = values[:, None] >> np.arange(len(ignored)) & 1
    return rows, table.labels[origins, 0] == 1
