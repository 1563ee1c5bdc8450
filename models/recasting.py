"""Recasting a user's network in the architecture of a question, for a search to start from."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import InputError, plural
from threshcap.models.base.matrices import magnitude
from threshcap.models.composition import padded
from threshcap.models.network import Network, unit_terms
from threshcap.models.points import LabelledPoints
from threshcap.models.units import Unit, UnitKind, UnitSpec

__all__ = ["Misfit", "as_circuit", "recast"]


class Misfit(InputError):
    """The network cannot be written in that architecture. The message says why."""


def recast(network: Network, architecture: Architecture, data: LabelledPoints) -> Network:
    """Return the network with the architecture's wiring and kinds, and the data's order of columns.

    Narrower layers are padded, and wider ones keep their width. An output that mostly disagrees
    with its labels is negated, as when a model's classes are in the other order.
    """
    network = _with_better_signs(_in_data_order(network, data), data)
    wanted = architecture.widths or architecture.skip_widths
    if wanted and network.architecture.plain_widths and len(network.widths) < len(wanted):
        copies = network.widths[-1:] * (len(wanted) - len(network.widths))
        network = padded(network.layers, network.widths + copies)
    given = network.architecture
    if given.has_relu != architecture.has_relu:
        raise Misfit(f"its hidden units need --hidden {'relu' if given.has_relu else 'threshold'}")
    nodes = list(range(given.inputs + len(given.units)))
    widths = given.widths or given.skip_widths
    if wanted and len(wanted) == 3 and not widths:
        widths = given.inputs, len(given.units) - data.outputs, data.outputs
    if wanted and widths and len(widths) == len(wanted):
        larger = tuple(map(max, widths, wanted))
        architecture = architecture.with_widths(larger)
        starts = accumulate(larger, initial=0)
        nodes = [
            first + k for first, width in zip(starts, widths, strict=False) for k in range(width)
        ]
    elif len(given.units) != len(architecture.units):
        raise Misfit(f"it is {given}, which has other layers than {architecture}")
    if [nodes[node] for node in given.output_nodes] != list(architecture.output_nodes):
        raise Misfit(f"it has other outputs than {architecture}")
    units = {
        nodes[node]: _rewired(unit, spec, nodes, architecture.spec(nodes[node]))
        for node, (unit, spec) in enumerate(
            zip(network.units, given.units, strict=True), given.inputs
        )
    }
    _add_spare_units(units, architecture, magnitude(data.points.rows))
    for group in architecture.weight_groups:
        kind = architecture.spec(group[0]).kind
        if not kind.admits(units[group[0]]):
            raise Misfit(f"not all its units have {kind}")
        if len({units[node] for node in group}) > 1:
            raise Misfit("it does not share the weights that the graph shares")
    return Network(architecture, tuple(units[node] for node in sorted(units)))


def as_circuit(network: Network, kind: UnitKind, data: LabelledPoints) -> Network:
    """Return the network in the data's order of columns, if it gives the labels with such gates."""
    network = _with_better_signs(_in_data_order(network, data), data)
    given = network.architecture
    if given.has_relu or any(spec.kind.degree > 1 for spec in given.units):
        raise Misfit("not all its units are threshold gates")
    if not all(map(kind.admits, network.units)):
        raise Misfit(f"not all its gates have {kind}")
    values = network.activations(data.points)[:, [k - given.inputs for k in given.output_nodes]]
    if wrong := int((values == 1 - data.labels).any(axis=1).sum()):
        raise Misfit(f"it gets {plural(wrong, 'row')} wrong")
    return network


def _in_data_order(network: Network, data: LabelledPoints) -> Network:
    """Put its inputs and outputs in the order of columns of those names."""
    network, architecture = network.without_ties(data.points), network.architecture
    inputs, units = architecture.inputs, list(network.units)
    nodes = [*_places(network.input_names, data.points.names), *range(inputs, inputs + len(units))]
    if architecture.widths:
        units = [
            _rewired(unit, spec, nodes, spec)
            for unit, spec in zip(units, architecture.units, strict=True)
        ]
        for place, unit in zip(
            _places(network.output_names, data.output_names), units[-data.outputs :], strict=True
        ):
            units[place - data.outputs] = unit
        return Network(architecture, tuple(units))
    specs = [
        UnitSpec(tuple(sorted(nodes[k] for k in spec.sources)), spec.kind)
        for spec in architecture.units
    ]
    units = list(map(_rewired, units, architecture.units, [nodes] * len(units), specs))
    places = _places(network.output_names, data.output_names)
    outputs = [node for _, node in sorted(zip(places, architecture.output_nodes, strict=True))]
    return Network(Architecture.listed(inputs, specs, outputs), tuple(units))


def _places(names: Sequence[str], columns: Sequence[str]) -> list[int]:
    """Each name's column, if the names are just those of the columns; or else the same order."""
    places = {name: place for place, name in enumerate(columns)}
    is_permuted = len(places) == len(columns) and sorted(names) == sorted(columns)
    return [places[name] for name in names] if is_permuted else list(range(len(columns)))


def _with_better_signs(network: Network, data: LabelledPoints) -> Network:
    architecture, units = network.architecture, list(network.units)
    values = network.activations(data.points)
    for labels, node in zip(data.labels.T, architecture.output_nodes, strict=True):
        index = node - architecture.inputs
        is_backwards = (labels == 1 - values[:, index]).sum() > 4 * (
            labels == values[:, index]
        ).sum()
        if is_backwards and architecture.units[index].kind.is_free:
            # A negative sum is at most -1 over this, so the negation keeps ties on their side.
            scale = int(data.points.rows[:, -1].max()) ** architecture.units[index].kind.degree
            *weights, bias = (-scale * value for value in units[index].parameters)
            units[index] = Unit(tuple(weights), bias - 1)
    return replace(network, units=tuple(units))


def _rewired(unit: Unit, spec: UnitSpec, nodes: Sequence[int], target: UnitSpec) -> Unit:
    """The unit as one of `target`, where its sources are now `nodes[source]`. A gate stays fixed.

    New sources get the allowed weight nearest to 0.
    """
    if gate := target.kind.fixed_unit(len(target.sources)):
        return gate
    moved = [nodes[source] for source in spec.sources]
    if tuple(moved) == target.sources and spec.kind.degree == target.kind.degree:
        return unit
    terms = {
        tuple(sorted(nodes[k] for k in read)): weight for weight, read in unit_terms(unit, spec)
    }
    idle, known = target.kind.idle_weight, set(moved)
    weights = []
    for monomial in target.kind.monomials(len(target.sources)):
        read = tuple(target.sources[k] for k in monomial)
        weights.append(terms.pop(read, 0 if known.issuperset(read) else idle))
    if terms:
        raise Misfit("it has a connection or a product that the architecture lacks")
    return Unit(tuple(weights), unit.bias)


def _add_spare_units(units: dict[int, Unit], architecture: Architecture, largest: int) -> None:
    """Fill up the layers with units that are 0 on inputs up to `largest`, or 1 for a readout."""
    last = architecture.units[-1]
    present = sum(source in units for source in last.sources)
    gates = [last.kind.fixed_unit(count) for count in (present, len(last.sources))]
    to_fire = int(gates[0].bias - gates[1].bias) if gates[0] and gates[1] else 0
    for node in reversed(range(architecture.inputs, architecture.inputs + len(architecture.units))):
        if node not in units:
            spec = architecture.spec(node)
            weights = (spec.kind.idle_weight,) * spec.kind.weight_count(len(spec.sources))
            size = 1 + sum(map(abs, weights)) * largest**spec.kind.degree
            units[node] = Unit(weights, spec.kind.has_bias * (size if to_fire > 0 else -size))
            to_fire -= 1
