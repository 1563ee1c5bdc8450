"""A threshold decision list, built greedily: each hidden unit cuts off rows of one label.

A list that only ever cuts off zeros is an AND of its units, and one that cuts off ones is an OR.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import product

import numpy as np

from threshcap.models.architecture import MAX_CONNECTIONS, Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Indices
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints, PointSet
from threshcap.models.units import Unit
from threshcap.solver.runtime.time_slices import Search
from threshcap.solver.separability.scaling import scale_columns
from threshcap.solver.separability.separate import separate

__all__ = ["peeled_network"]

Fit = Callable[[LabelledPoints], Search[Unit]]

_MAX_FAILURES = 6  # In a row, before a unit is taken to be as good as it will get.
_LABELS_CUT_OFF = {None: (0, 1), "and": (0,), "or": (1,), "majority": (0,)}


def peeled_network(
    narrowest: Architecture, data: LabelledPoints, fit: Fit, deadline: Deadline, widest: float
) -> Search[Network | LabelledPoints]:
    """Build a network like `narrowest`, but of up to `widest` units, for distinct points.

    `fit` finds one hidden unit with given labels, and gives up only if there is none. Under an AND
    or an OR, some labels that one unit must have may prove impossible: those are then returned.
    """
    peeler, readout = _Peeler(narrowest, data, fit), narrowest.readout
    hidden: list[Unit] = []
    for output in range(data.outputs):
        rows = data.labelled_rows(output)
        labels = _LABELS_CUT_OFF[readout]
        while _is_unsettled(data.labels[rows, output].tolist(), readout):
            if len(hidden) >= widest:
                return None
            best: tuple[Unit, Indices] | None = None
            for label, order in product(labels, (1, -1)):
                candidates, others = peeler.split(rows, output, label)
                found = yield from peeler.cut_off(candidates[::order], others, label)
                if found and (best is None or len(found[1]) > len(best[1])):
                    best = found
            if best is None:
                return (
                    peeler.question(candidates[:1], others, label)
                    if readout in ("and", "or")
                    else None
                )
            hidden.append(best[0])
            rows = np.setdiff1d(rows, best[1])
    return _with_outputs(narrowest, hidden, data, deadline) if hidden else None


def _is_unsettled(labels: list[int], readout: str | None) -> bool:
    """Whether rows with these labels need another unit, which no constant can stand for."""
    return _LABELS_CUT_OFF[readout][0] in labels if readout else len(set(labels)) > 1


class _Peeler:
    def __init__(self, narrowest: Architecture, data: LabelledPoints, fit: Fit) -> None:
        self._data, self._fit = data, fit
        self._features = narrowest.kind.lift(data.points.rows)
        self._scaled = scale_columns(data.points.rows).values

    def split(self, rows: Indices, output: int, label: int) -> tuple[Indices, Indices]:
        """The rows with the label, those nearest to the others' mean first; and the others."""
        has_label = self._data.labels[rows, output] == label
        candidates, others = rows[has_label], rows[~has_label]
        mean = self._scaled[others].sum(axis=0) / max(1, len(others))
        distances = np.square(self._scaled[candidates] - mean).sum(axis=1)
        return candidates[np.argsort(distances, kind="stable")], others

    def question(self, candidates: Indices, others: Indices, label: int) -> LabelledPoints:
        """Return the rows `candidates` with `label`, and the `others` with its opposite."""
        points = self._data.points
        labels = np.array([[label]] * len(candidates) + [[1 - label]] * len(others), dtype=np.int8)
        rows = points.rows[np.concatenate([candidates, others])]
        return LabelledPoints(PointSet(rows, points.names), labels, ("y",))

    def cut_off(
        self, candidates: Indices, others: Indices, label: int
    ) -> Search[tuple[Unit, Indices]]:
        """A unit that tells many of the rows `candidates` from all the others, and those rows."""
        unit, failures = None, 0
        is_cut_off = np.zeros(len(candidates), dtype=bool)
        for place in range(len(candidates)):
            if failures == _MAX_FAILURES:
                break
            if is_cut_off[place]:
                continue
            asked = np.append(candidates[is_cut_off], candidates[place])
            wider = yield from self._fit(self.question(asked, others, label))
            failures = 0 if wider else failures + 1
            if wider:
                unit, is_cut_off = wider, wider.fires(self._features[candidates]) == label
        return None if unit is None else (unit, candidates[is_cut_off])


def _with_outputs(
    narrowest: Architecture, hidden: list[Unit], data: LabelledPoints, deadline: Deadline
) -> Network | None:
    """Put output units on the hidden ones, if their kind allows any that fit."""
    kind, inputs = narrowest.kind, narrowest.inputs
    if narrowest.readout == "majority":  # With one idle unit fewer than these, it is their AND.
        never = separate(
            kind.lift(data.points.rows), np.zeros(len(data.points), bool), kind, deadline
        )
        if not isinstance(never, Unit):
            return None
        hidden = hidden + [never] * (len(hidden) - 1)
    weights = (
        kind.weight_count(inputs) * len(hidden) + kind.weight_count(len(hidden)) * data.outputs
    )
    if weights > MAX_CONNECTIONS:
        return None
    architecture = replace(narrowest, widths=(inputs, len(hidden), data.outputs))
    spec, features = architecture.units[-1], kind.lift(data.points.rows)
    if gate := spec.kind.fixed_unit(len(hidden)):
        return Network(architecture, (*hidden, gate))
    shown = spec.features(data.points.rows, np.column_stack([u.fires(features) for u in hidden]))
    outputs = []
    for output in range(data.outputs):
        rows = data.labelled_rows(output)
        unit = separate(shown[rows], data.labels[rows, output] == 1, kind, deadline)
        if not isinstance(unit, Unit) or not kind.admits(unit):
            return None
        outputs.append(unit)
    return Network(architecture, (*hidden, *outputs))
