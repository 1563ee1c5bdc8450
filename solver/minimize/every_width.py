"""Showing that no width of one hidden layer works, where the units are not universal.

The layer may hold any number of copies of each function of one unit. So the labels are out of
reach if an output cannot give them even when it reads all those functions.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, islice, pairwise, product
from typing import Self

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import OutOfReach
from threshcap.models.base.matrices import Bits, Indices, Integers, integer_array
from threshcap.models.base.numbers import number_text
from threshcap.models.evidence import Step
from threshcap.models.points import DONT_CARE, LabelledPoints, PointSet
from threshcap.models.units import UnitKind
from threshcap.solver.runtime.time_slices import Search
from threshcap.solver.separability.farkas import Dependency
from threshcap.solver.separability.separate import separate
from threshcap.solver.separability.weight_problem import on_one_scale

__all__ = ["Obstacle", "rule_out_every_width"]

_MAX_FEATURES = 20_000
_CONE = UnitKind(restriction="nonnegative", has_bias=False)


@dataclass(frozen=True)
class Obstacle:
    """Labels that no width gives: at each of some points, one output's.

    Under an AND or an OR, one unit would need them all. Otherwise no weight can raise the sum of
    their margins times the `multipliers`.
    """

    points: PointSet
    outputs: list[int]
    multipliers: list[int] | None = None

    @classmethod
    def of_unit(cls, points: PointSet) -> Self:
        return cls(points, [0] * len(points))

    def steps(
        self,
        kind: UnitKind,
        data: LabelledPoints,
        settle: Callable[[Architecture, LabelledPoints], tuple[str, Iterable[Step]]],
        deadline: Deadline,
    ) -> Iterator[Step]:
        """The evidence about all the `data`. `settle` gives the steps that refute one unit."""
        points = list(map(tuple, data.points.rows.tolist()))
        numbers = {(points[r], k): int(r) for k in {*self.outputs} for r in data.labelled_rows(k)}
        rows = [
            numbers[tuple(x), k]
            for x, k in zip(self.points.rows.tolist(), self.outputs, strict=True)
        ]
        step = {"rule": "every width", "rows": [row + 1 for row in rows], "outputs": self.outputs}
        if self.multipliers is None:
            impossible = ["".join(map(str, data.labels[rows, 0].tolist()))]
            yield step
        else:
            impossible = self._impossible_prefixes(kind, deadline)
            yield step | {"multipliers": list(map(number_text, self.multipliers))}
        neuron = Architecture.layered((self.points.dimension, 1), kind)
        for labels in impossible:
            first = PointSet(self.points.rows[: len(labels)], self.points.names)
            column = np.array([[int(label)] for label in labels], dtype=np.int8)
            yield {"rule": "no such unit", "labels": labels}
            yield from settle(neuron, LabelledPoints(first, column, ("y",)))[1]

    def _impossible_prefixes(self, kind: UnitKind, deadline: Deadline) -> list[str]:
        """The shortest labels of the first few points that no hidden unit gives."""
        from threshcap.solver.counting.base.domain import Domain
        from threshcap.solver.counting.neuron.listing import unit_tables

        domain, size = Domain.distinct(self.points), len(self.points)
        labels = (
            f"{domain.on_rows(t):0{size}b}"[::-1] for t in unit_tables(domain, kind, deadline)
        )
        possible = {text[:end] for text in labels for end in range(size + 1)}
        return sorted(
            {text + bit for text in possible if len(text) < size for bit in "01"} - possible
        )


def rule_out_every_width(
    narrowest: Architecture, data: LabelledPoints, deadline: Deadline
) -> Search[Obstacle]:
    """Find why no width gives the distinct points their labels, or give up."""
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
        return _under_gate(narrowest.readout, hidden[0], data, deadline)
    copied, skips = hidden[-1].astype(np.int64), np.zeros((domain.size, 0), dtype=np.int64)
    if narrowest.has_skips:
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
        if found := _refute_outputs(kind, skips, copied, data.labels[:, outputs], deadline):
            columns, rows = np.nonzero(data.labels[:, outputs].T != DONT_CARE)
            return _obstacle(data.points, rows, np.array(outputs)[columns], found)
    return None


def _refute_outputs(
    kind: UnitKind, skips: Integers, copied: Integers, labels: Integers, deadline: Deadline
) -> Dependency | None:
    """Why outputs cannot give the labels, if each feature is `copied` any real number of times.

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
    return _refute_cone(
        np.vstack([features[rows], *equal]),
        np.append(labels.T.ravel()[rows] == 1, np.ones(len(equal), dtype=bool)),
        np.array([copies >= skips.shape[1], *once[:1]], dtype=np.int64),
        deadline,
    )


def _under_gate(
    gate: str, hidden: Bits, data: LabelledPoints, deadline: Deadline
) -> Obstacle | None:
    """Why no fixed gate of some of the columns, with repeats, gives the labels."""
    rows = data.labelled_rows(0)
    hidden, fires = hidden[rows], data.labels[rows, 0] == 1
    if gate == "majority":  # It is silent where the silent units are at least as many.
        some_unit = np.ones((1, hidden.shape[1]), dtype=np.int64)
        found = _refute_cone(np.where(hidden, -1, 1), ~fires, some_unit, deadline)
        return _obstacle(data.points, rows, np.zeros_like(rows), found) if found else None
    if gate == "and":
        hidden, fires = ~hidden, ~fires
    usable = hidden[:, ~hidden[~fires].any(axis=0)]
    unreached = rows[fires & ~usable.any(axis=1)]
    if usable.shape[1] and not len(unreached):
        return None
    needed = np.append(rows[~fires], unreached[:1])
    return Obstacle.of_unit(PointSet(data.points.rows[needed], data.points.names))


def _refute_cone(
    features: Integers, fires: Bits, positive: Integers, deadline: Deadline
) -> Dependency | None:
    """Why no w >= 0 has w.x >= 0 on just the marked rows, and w.p > 0 for each `positive`."""
    rows = np.vstack([features, -positive])
    rows = integer_array(np.column_stack([rows, np.ones(len(rows), dtype=np.int64)]))
    fires = np.append(fires, np.zeros(len(positive), dtype=bool))
    outcome = separate(rows, fires, _CONE, deadline)
    return outcome if isinstance(outcome, dict) else None


def _obstacle(points: PointSet, rows: Indices, outputs: Indices, found: Dependency) -> Obstacle:
    """The labels in a dependency, whose first inequalities are about these rows and outputs."""
    used = [k for k in found if k < len(rows)]
    chosen = PointSet(points.rows[rows[used]], points.names)
    return Obstacle(chosen, outputs[used].tolist(), [abs(found[k]) for k in used])
