"""From the truth tables that a search proposes to a network with exact, small weights."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, Integers
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.models.units import Unit, UnitSpec
from threshcap.solver.separability.separate import separate
from threshcap.solver.separability.weight_problem import on_one_scale, with_bias

__all__ = ["demands", "fit_network", "idle_network", "weight_factors", "with_biases", "wrong_rows"]

# Simpler hidden units often let the units above them be simpler in turn.
_EXTRA_PASSES = 2
_SMALL_ENOUGH_TO_TIDY = 1000


def wrong_rows(architecture: Architecture, data: LabelledPoints, activations: Bits) -> Bits:
    """Mark the rows on which some output differs from its label."""
    outputs = activations[:, [node - architecture.inputs for node in architecture.output_nodes]]
    return np.asarray(((outputs != data.labels) & (data.labels != DONT_CARE)).any(axis=1))


def _final_outputs(architecture: Architecture) -> dict[int, int]:
    """Map each output node that no unit reads to its place among the outputs."""
    read = {source for spec in architecture.units for source in spec.sources}
    return {node: k for k, node in enumerate(architecture.output_nodes) if node not in read}


def _fit_unit(spec: UnitSpec, rows: Integers, fires: Bits, deadline: Deadline) -> Unit | None:
    """Return the unit's fixed gate, or else weights that fit the rows, if there are any."""
    unit = spec.kind.fixed_unit(len(spec.sources)) or separate(rows, fires, spec.kind, deadline)
    return unit if isinstance(unit, Unit) else None


def demands(
    architecture: Architecture, data: LabelledPoints, values: Bits, group: Sequence[int]
) -> tuple[Integers, Bits]:
    """Return the feature rows of units that share weights, and whether each row must fire.

    `values[row, k]` is the wanted value of unit k. An output's don't-care rows are left out,
    unless another unit reads it.
    """
    rows, fires, outputs = [], [], _final_outputs(architecture)
    for node in group:
        kept = data.labelled_rows(outputs[node]) if node in outputs else slice(None)
        rows.append(architecture.spec(node).features(data.points.rows, values)[kept])
        fires.append(values[kept, node - architecture.inputs])
    return np.vstack(rows), np.concatenate(fires)


def weight_factors(
    architecture: Architecture, data: LabelledPoints, group: Sequence[int]
) -> Iterator[tuple[int, int, list[tuple[int, list[int]]]]]:
    """Yield each node of a group and each row, with what each weight multiplies there.

    That is an integer factor, on one scale for the group, if some hidden units all fire.
    """
    all_on = np.ones((len(data.points), len(architecture.units)), dtype=bool)
    specs = list(map(architecture.spec, group))
    features = np.vstack([spec.features(data.points.rows, all_on) for spec in specs])
    factors = iter(on_one_scale(features).tolist())
    for node, spec in zip(group, specs, strict=True):
        gates = [
            sorted({spec.sources[k] for k in monomial if spec.sources[k] >= architecture.inputs})
            for monomial in spec.kind.monomials(len(spec.sources))
        ]
        for row in range(len(data.points)):
            yield node, row, list(zip(next(factors), gates, strict=True))


def with_biases(
    architecture: Architecture,
    data: LabelledPoints,
    weights: Sequence[Sequence[int]],
    values: Bits,
    deadline: Deadline,
) -> Network | None:
    """Add biases to each group's `weights` that give the units their `values`, or return None."""
    units: dict[int, Unit] = {}
    for group, shared in zip(architecture.weight_groups, weights, strict=True):
        rows, fires = demands(architecture, data, values, group)
        unit = with_bias(rows, fires, shared, architecture.spec(group[0]).kind, deadline)
        if unit is None:
            return None
        units |= dict.fromkeys(group, unit)
    network = Network(architecture, tuple(units[node] for node in sorted(units)))
    is_wrong = wrong_rows(architecture, data, network.activations(data.points)).any()
    return None if is_wrong else network


def idle_network(architecture: Architecture) -> Network:
    """Return a network whose biases are 0, and whose weights are as near to 0 as allowed."""
    units = []
    for spec in architecture.units:
        idle = Unit((spec.kind.idle_weight,) * spec.kind.weight_count(len(spec.sources)), 0)
        units.append(spec.kind.fixed_unit(len(spec.sources)) or idle)
    return Network(architecture, tuple(units))


def fit_network(
    architecture: Architecture, data: LabelledPoints, proposed: Bits, deadline: Deadline
) -> Network | None:
    """Return a network that computes `data` from each unit's proposed values, or None."""
    if architecture.has_shared_weights:
        return _fit_groups(architecture, data, proposed, deadline)
    if proposed.size > _SMALL_ENOUGH_TO_TIDY:
        return _refit(architecture, data, proposed, partial(_fit_unit, deadline=deadline), deadline)
    known: dict[object, Unit | None] = {}

    def fit(spec: UnitSpec, rows: Integers, fires: Bits) -> Unit | None:
        """Later passes mostly ask the same again."""
        if (key := (spec, tuple(rows.ravel().tolist()), fires.tobytes())) not in known:
            known[key] = _fit_unit(spec, rows, fires, deadline)
        return known[key]

    network = _refit(architecture, data, proposed, fit, deadline)
    for _ in range(_EXTRA_PASSES):
        if network is not None:
            network = _refit(architecture, data, network.activations(data.points), fit, deadline)
    return network


def _fit_groups(
    architecture: Architecture, data: LabelledPoints, proposed: Bits, deadline: Deadline
) -> Network | None:
    """Fit each group of units that share weights to exactly its proposed values."""
    units: dict[int, Unit] = {}
    for group in architecture.weight_groups:
        rows, fires = demands(architecture, data, proposed, group)
        unit = _fit_unit(architecture.spec(group[0]), rows, fires, deadline)
        if unit is None:
            return None
        units |= dict.fromkeys(group, unit)
    return Network(architecture, tuple(units[node] for node in sorted(units)))


def _refit(
    architecture: Architecture,
    data: LabelledPoints,
    proposed: Bits,
    fit: Callable[[UnitSpec, Integers, Bits], Unit | None],
    deadline: Deadline,
) -> Network | None:
    """Fit units from the outputs back, each only on the rows where its value decides an output.

    That keeps weights small and leaves needless units at zero.
    """
    inputs, points = architecture.inputs, data.points.rows
    values = proposed.copy()
    output_of = {node - inputs: output for node, output in _final_outputs(architecture).items()}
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
        unit = fit(spec, features[matters], wanted[matters])
        if unit is None:
            return None
        values = with_unit_at(index, unit.fires(features))
        fitted[index] = unit
    network = Network(architecture, tuple(fitted[index] for index in sorted(fitted)))
    is_right = not wrong_rows(architecture, data, network.activations(data.points)).any()
    return network if is_right else None
