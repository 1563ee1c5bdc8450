"""From the truth tables that a search proposes to a network with exact, small weights."""

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.deadline import Deadline
from threshcap.models.matrices import Bits
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.models.units import Unit
from threshcap.solver.separability.decide import separate

__all__ = ["fit_network", "wrong_rows"]

# Simpler hidden units often let the units above them be simpler in turn.
_EXTRA_PASSES = 2
_SMALL_ENOUGH_TO_TIDY = 1000


def wrong_rows(architecture: Architecture, data: LabelledPoints, activations: Bits) -> Bits:
    outputs = activations[:, [node - architecture.inputs for node in architecture.output_nodes]]
    return np.asarray(((outputs != data.labels) & (data.labels != DONT_CARE)).any(axis=1))


def fit_network(
    architecture: Architecture, data: LabelledPoints, proposed: Bits, deadline: Deadline
) -> Network | None:
    """A network that computes `data`, given each unit's proposed value on each row."""
    network = _refit(architecture, data, proposed, deadline)
    for _ in range(_EXTRA_PASSES if proposed.size <= _SMALL_ENOUGH_TO_TIDY else 0):
        if network is not None:
            network = _refit(architecture, data, network.activations(data.points), deadline)
    return network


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
