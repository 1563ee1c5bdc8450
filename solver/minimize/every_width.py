"""Showing that no width of one hidden layer works, where the units are not universal.

The layer may hold any number of copies of each function of one unit. So the labels are out of
reach if an output cannot give them even when it reads all those functions.
"""

from itertools import combinations, islice, pairwise, product

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import OutOfReach
from threshcap.models.base.matrices import Bits, Integers, integer_array
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.models.units import Unit, UnitKind
from threshcap.solver.runtime.time_slices import Search
from threshcap.solver.separability.separate import separate
from threshcap.solver.separability.weight_problem import on_one_scale

__all__ = ["rule_out_every_width"]

_MAX_FEATURES = 20_000
_CONE = UnitKind(restriction="nonnegative", has_bias=False)


def rule_out_every_width(
    narrowest: Architecture, data: LabelledPoints, has_skips: bool, deadline: Deadline
) -> Search[bool]:
    """Return False if no width gives the distinct points their labels, and otherwise give up."""
    from threshcap.solver.counting.base.domain import Domain
    from threshcap.solver.counting.neuron.listing import unit_tables

    kind, domain, tables = narrowest.kind, Domain.distinct(data.points), set()
    try:
        for table in islice(unit_tables(domain, kind, deadline), _MAX_FEATURES + 1):
            tables.add(table)
            yield
    except OutOfReach:
        return None
    products = [tables]  # Entry k holds the products of up to k + 1 hidden units.
    for _ in range(0 if narrowest.readout else kind.degree - 1):
        products.append(set())
        for table in products[-2]:
            if len(products[-1]) <= _MAX_FEATURES:
                products[-1] |= {table & other for other in tables}
            yield
    if len(products[-1]) > _MAX_FEATURES:
        return None
    hidden = [np.column_stack(list(map(domain.values, sorted(each)))) for each in products]
    if narrowest.readout:
        rows = data.labelled_rows(0)
        fits = _gate_fits(narrowest.readout, hidden[0][rows], data.labels[rows, 0] == 1, deadline)
        return None if fits else False
    copied, skips = hidden[-1].astype(np.int64), np.zeros((domain.size, 0), dtype=np.int64)
    if has_skips:
        skips = on_one_scale(kind.lift(data.points.rows))
        degrees = enumerate(map(len, kind.monomials(narrowest.inputs)))
        mixed = [(k, hidden[-1 - degree]) for k, degree in degrees if degree < kind.degree]
        if sum(units.shape[1] for _, units in mixed) > _MAX_FEATURES:
            return None
        copied = np.hstack([copied, *(skips[:, [k]] * units for k, units in mixed)])
    # Outputs that cannot ignore a unit constrain each other, so they are taken in pairs.
    values = kind.values or range(2)
    together = 1 if values[0] <= 0 <= values[-1] else min(2, data.outputs)
    for outputs in combinations(range(data.outputs), together):
        yield
        if not _outputs_fit(kind, skips, copied, data.labels[:, outputs], deadline):
            return False
    return None


def _outputs_fit(
    kind: UnitKind, skips: Integers, copied: Integers, labels: Integers, deadline: Deadline
) -> bool:
    """Whether outputs can give the labels, if each feature is `copied` any real number of times.

    The weights on all copies add up to a mixture of the least and the greatest allowed weight.
    So the unknowns are the numbers of copies with each of those, for each output.
    """
    values = kind.values or range(-(kind.restriction == "real"), 2)
    ends = np.array(list(product({values[0], values[-1]}, repeat=labels.shape[1])), dtype=object).T
    features = np.kron(ends, np.hstack([skips, copied]))
    copies = np.tile(np.arange(skips.shape[1] + copied.shape[1]), ends.shape[1])
    if kind.has_bias:
        ones = np.ones((len(labels), 1), dtype=np.int64)
        biases = np.kron(np.eye(labels.shape[1], dtype=np.int64), ones)
        features = np.hstack([features, biases, -biases])
        copies = np.append(copies, [-1] * 2 * labels.shape[1])
    # There is a hidden unit. Each skip connection stands once, up to a common positive factor.
    once = [(copies == k).astype(np.int64) for k in range(skips.shape[1]) if kind.values]
    equal = [row for a, b in pairwise(once) for row in (a - b, b - a)]
    rows = labels.T.ravel() != DONT_CARE
    return _cone_fits(
        np.vstack([features[rows], *equal]),
        np.append(labels.T.ravel()[rows] == 1, np.ones(len(equal), dtype=bool)),
        np.array([copies >= skips.shape[1], *once[:1]], dtype=np.int64),
        deadline,
    )


def _gate_fits(gate: str, hidden: Bits, fires: Bits, deadline: Deadline) -> bool:
    """Whether a fixed gate of some of the columns, with repeats, fires on just the marked rows."""
    if gate == "majority":  # It is silent where the silent units are at least as many.
        some_unit = np.ones((1, hidden.shape[1]), dtype=np.int64)
        return _cone_fits(np.where(hidden, -1, 1), ~fires, some_unit, deadline)
    if gate == "and":
        hidden, fires = ~hidden, ~fires
    usable = hidden[:, ~hidden[~fires].any(axis=0)]
    return bool(usable.shape[1]) and bool(usable[fires].any(axis=1).all())


def _cone_fits(features: Integers, fires: Bits, positive: Integers, deadline: Deadline) -> bool:
    """Whether some w >= 0 has w.x >= 0 on just the marked rows, and w.p > 0 for each `positive`."""
    rows = np.vstack([features, -positive])
    rows = integer_array(np.column_stack([rows, np.ones(len(rows), dtype=np.int64)]))
    fires = np.append(fires, np.zeros(len(positive), dtype=bool))
    return isinstance(separate(rows, fires, _CONE, deadline), Unit)
