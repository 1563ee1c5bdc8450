"""From the truth tables that a search proposes to a network with exact, small weights."""

from collections.abc import Sequence

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, Integers
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.models.units import Unit
from threshcap.solver.separability.separate import separate

__all__ = ["demands", "fit_network", "idle_network", "wrong_rows"]

# Simpler hidden units often let the units above them be simpler in turn.
_EXTRA_PASSES = 2
_SMALL_ENOUGH_TO_TIDY = 1000


def wrong_rows(architecture: Architecture, data: LabelledPoints, activations: Bits) -> Bits:
    """Mark the rows on which some output differs from its label."""
    outputs = activations[:, [node - architecture.inputs for node in architecture.output_nodes]]
    return np.asarray(((outputs != data.labels) & (data.labels != DONT_CARE)).any(axis=1))


def demands(
    architecture: Architecture, data: LabelledPoints, values: Bits, group: Sequence[int]
) -> tuple[Integers, Bits]:
    """Return the feature rows of units that share weights, and whether each row must fire.

    `values[row, k]` is the wanted value of unit k. An output's don't-care rows are left out.
    """
    rows, fires, outputs = [], [], list(architecture.output_nodes)
    for node in group:
        kept = data.labelled_rows(outputs.index(node)) if node in outputs else slice(None)
        rows.append(architecture.spec(node).features(data.points.rows, values)[kept])
        fires.append(values[kept, node - architecture.inputs])
    return np.vstack(rows), np.concatenate(fires)


def idle_network(architecture: Architecture) -> Network:
    """Return a network whose biases are 0, and whose weights are as near to 0 as allowed."""
    units = []
    for spec in architecture.units:
        values = spec.kind.values or range(1)
        weight = 0 if 0 in values else min(values[-1], values[0], key=abs)
        units.append(Unit((weight,) * spec.kind.weight_count(len(spec.sources)), 0))
    return Network(architecture, tuple(units))


def fit_network(
    architecture: Architecture, data: LabelledPoints, proposed: Bits, deadline: Deadline
) -> Network | None:
    """Return a network that computes `data` from each unit's proposed values, or None."""
    if architecture.has_shared_weights:
        return _fit_groups(architecture, data, proposed, deadline)
    network = _refit(architecture, data, proposed, deadline)
    for _ in range(_EXTRA_PASSES if proposed.size <= _SMALL_ENOUGH_TO_TIDY else 0):
        if network is not None:
            network = _refit(architecture, data, network.activations(data.points), deadline)
    return network


def _fit_groups(
    architecture: Architecture, data: LabelledPoints, proposed: Bits, deadline: Deadline
) -> Network | None:
    """Fit each group of units that share weights to exactly its proposed values."""
    units: dict[int, Unit] = {}
    for group in architecture.weight_groups:
        rows, fires = demands(architecture, data, proposed, group)
        unit = separate(rows, fires, architecture.spec(group[0]).kind, deadline)
        if not isinstance(unit, Unit):
            return None
        units |= dict.fromkeys(group, unit)
    return Network(architecture, tuple(units[node] for node in sorted(units)))


def _refit(
    architecture: Architecture, data: LabelledPoints, proposed: Bits, deadline: Deadline
) -> Network | None:
    """Fit units from the top down, each only on the rows where its value decides an output.

    That keeps weights small and leaves needless units at zero.
    """
    inputs, points = architecture.inputs, data.points.rows
    values = proposed.copy()
    output_of = {node - inputs: output for output, node in enumerate(architecture.output_nodes)}
    fitted: dict[int, Unit] = {}

    def with_unit_at(index: int, value: Bits | bool) -> Bits:
        """Return all units' values after one is forced, and the fitted ones above it follow."""
        trial = values.copy()
        trial[:, index] = value
        for later in sorted(fitted):
            deadline.check()
            spec = architecture.units[later]
            if spec.sources[-1] >= inputs + index:
                trial[:, later] = fitted[later].fires(spec.features(points, trial))
        return trial

    for index in sorted(range(len(architecture.units)), key=lambda k: (k not in output_of, -k)):
        spec = architecture.units[index]
        if index in output_of:
            labels = data.labels[:, output_of[index]]
            matters, wanted = labels != DONT_CARE, labels == 1
        else:
            wanted, if_on = (
                wrong_rows(architecture, data, with_unit_at(index, on)) for on in (False, True)
            )
            matters = wanted != if_on
        features = spec.features(points, values)
        unit = separate(features[matters], wanted[matters], spec.kind, deadline)
        if not isinstance(unit, Unit):
            return None
        values = with_unit_at(index, unit.fires(features))
        fitted[index] = unit
    network = Network(architecture, tuple(fitted[index] for index in sorted(fitted)))
    is_right = not wrong_rows(architecture, data, network.activations(data.points)).any()
    return network if is_right else None
