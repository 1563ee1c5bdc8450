"""Joining networks in series and side by side, and padding one into a larger shape."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from threshcap.models.architecture import Architecture, check_connections
from threshcap.models.base.errors import InputError, plural, type_name
from threshcap.models.base.matrices import magnitude
from threshcap.models.base.python_values import check_flag
from threshcap.models.network import Network, by_layer, unit_terms
from threshcap.models.points import LabelledPoints
from threshcap.models.units import Unit, UnitKind, UnitSpec

__all__ = [
    "Misfit",
    "as_circuit",
    "fits_inside",
    "in_series",
    "padded",
    "recast",
    "side_by_side",
    "widened",
]


def in_series(first: Network, second: Network) -> Network:
    """Return the network in which `second` reads the outputs of `first`."""
    lower, upper = _wiring(first), _wiring(second)
    if len(lower.output_nodes) != upper.inputs:
        given, wanted = plural(len(lower.output_nodes), "output"), plural(upper.inputs, "input")
        raise InputError(f"the first network has {given}, but the second has {wanted}")
    if lower.plain_widths and upper.plain_widths:
        widths = lower.plain_widths + upper.plain_widths[1:]
        check_connections(0, widths)
        units, parts = first.units + second.units, _parts(first) + _parts(second)
        return _reading_as(first, Network(Architecture.layered(widths), units, parts=parts))
    joined = _joined(lower.inputs, first, second, lower.output_nodes, keeps_first_outputs=False)
    return _reading_as(first, joined)


def side_by_side(left: Network, right: Network, share_inputs: bool) -> Network:
    """Return the network that has the outputs of `left`, and then those of `right`."""
    check_flag("share_inputs", share_inputs)
    left_inputs, right_inputs = _wiring(left).inputs, _wiring(right).inputs
    if share_inputs and left_inputs != right_inputs:
        raise InputError(f"networks of {left_inputs} and {right_inputs} inputs cannot share them")
    names, others = left.input_names, right.input_names
    if share_inputs and names != others and sorted(names) == sorted(others):
        raise InputError("the networks name their inputs in different orders, so cannot share them")
    inputs = left_inputs if share_inputs else left_inputs + right_inputs
    if left.architecture.plain_widths and right.architecture.plain_widths:
        depth = max(len(left.widths), len(right.widths))
        joined = _layered_beside(inputs, _deepened(left, depth), _deepened(right, depth))
    else:
        feed = range(inputs - right_inputs, inputs)
        joined = _joined(inputs, left, right, feed, keeps_first_outputs=True)
    return _reading_as(left, joined)


def _reading_as(source: Network, network: Network) -> Network:
    """Keep the names of inputs that are just the source's, so that it takes the same frames."""
    if network.architecture.inputs != source.architecture.inputs:
        return network
    return replace(network, input_names=source.input_names, categories=source.categories)


def _wiring(network: object) -> Architecture:
    """Return the architecture of an operand, and refuse one that cannot be composed."""
    if not isinstance(network, Network):
        raise InputError(f"expected a Network, not {type_name(network)}")
    if network.is_strict:
        advice = "its without_ties() can, and agrees with it at integer points"
        raise InputError(f"a strict network cannot be composed; {advice}")
    if network.architecture.has_relu:
        raise InputError("networks with ReLU units cannot be composed")
    return network.architecture


def _parts(network: Network) -> tuple[str, ...]:
    return network.parts or ("",) * len(network.units)


def _deepened(network: Network, depth: int) -> Network:
    """Add layers that copy the outputs, until there are `depth` layers with the inputs."""
    return widened(network, network.widths + network.widths[-1:] * (depth - len(network.widths)))


def _layered_beside(inputs: int, left: Network, right: Network) -> Network:
    widths = [inputs, *(a + b for a, b in zip(left.widths[1:], right.widths[1:], strict=True))]
    check_connections(0, widths)
    names = [by_layer(side.parts, side.widths) for side in (left, right)]
    layers = zip(widths, left.layers, right.layers, strict=False)
    units: list[Unit] = []
    for fan_in, first, second in layers:
        units += [Unit(u.weights + (0,) * (fan_in - len(u.weights)), u.bias) for u in first]
        units += [Unit((0,) * (fan_in - len(u.weights)) + u.weights, u.bias) for u in second]
    parts = tuple(part for first, second in zip(*names, strict=True) for part in first + second)
    return Network(Architecture.layered(widths), tuple(units), parts=parts)


def _joined(
    inputs: int, first: Network, second: Network, feed: Sequence[int], keeps_first_outputs: bool
) -> Network:
    """List the units of `first` and then of `second`, which reads the nodes in `feed`."""
    wired: list[tuple[UnitSpec, Unit]] = []
    outputs: list[int] = []
    for network, sources in (first, range(first.architecture.inputs)), (second, feed):
        start = inputs + len(wired)
        nodes = [*sources, *range(start, start + len(network.units))]
        pairs = zip(network.architecture.units, network.units, strict=True)
        wired += [_renumbered(spec, unit, nodes) for spec, unit in pairs]
        outputs = outputs if keeps_first_outputs else []
        outputs += [nodes[node] for node in network.architecture.output_nodes]
    specs, units = zip(*wired, strict=True)
    architecture = Architecture.listed(inputs, specs, outputs)
    return Network(architecture, units, parts=_parts(first) + _parts(second))


def _renumbered(spec: UnitSpec, unit: Unit, nodes: Sequence[int]) -> tuple[UnitSpec, Unit]:
    """Move a unit onto the sources `nodes[source]`, sorting them and its weights again."""
    moved = [nodes[source] for source in spec.sources]
    sources = tuple(sorted(moved))
    monomials = spec.kind.monomials(len(sources))
    products = (tuple(sorted(moved[k] for k in monomial)) for monomial in monomials)
    weight_of = dict(zip(products, unit.weights, strict=True))
    weights = tuple(weight_of[tuple(sources[k] for k in monomial)] for monomial in monomials)
    return UnitSpec(sources, spec.kind), Unit(weights, unit.bias)


def fits_inside(small: Sequence[int], large: Sequence[int]) -> bool:
    """Whether `small` fits in `large` layer by layer, with room to copy its outputs to the top."""
    needed = [*small, *[small[-1]] * (len(large) - len(small))]
    return len(needed) == len(large) and all(a <= b for a, b in zip(needed, large, strict=True))


def padded(layers: Sequence[Sequence[Unit]], widths: Sequence[int]) -> Network:
    """Return a network of these widths that computes what `layers` do.

    Spare units stay 0, and extra layers copy. The layers must fit.
    """
    outputs = len(layers[-1])
    copies = [Unit(tuple(int(j == k) for j in range(outputs)), -1) for k in range(outputs)]
    stack = [*layers, *[copies] * (len(widths) - 1 - len(layers))]
    units = []
    for layer, fan_in, width in zip(stack, widths[:-1], widths[1:], strict=True):
        units += [Unit(u.weights + (0,) * (fan_in - len(u.weights)), u.bias) for u in layer]
        units += [Unit((0,) * fan_in, -1)] * (width - len(layer))
    return Network(Architecture.layered(widths), tuple(units))


def widened(network: Network, widths: str | Sequence[int]) -> Network:
    """Pad a network to a user's widths, or refuse if it does not fit. Units keep their parts."""
    target = Architecture.parse(widths) if isinstance(widths, str) else Architecture.layered(widths)
    assert target.widths is not None
    if not _wiring(network).plain_widths:
        raise InputError(f"only plain layers can be padded, not {network.architecture}")
    if not fits_inside(network.widths, target.widths):
        raise InputError(f"a network of the shape {network.architecture} does not fit in {target}")
    check_connections(0, target.widths)
    named = list(by_layer(network.parts or [""] * len(network.units), network.widths))
    named += [("copy",) * network.widths[-1]] * (len(target.widths) - len(network.widths))
    parts: list[str] = []
    for layer, width in zip(named, target.widths[1:], strict=True):
        parts += [*layer, *["spare"] * (width - len(layer))]
    result = replace(padded(network.layers, target.widths), parts=tuple(parts))
    if target.widths[-1] == network.widths[-1]:
        result = replace(result, output_names=network.output_names, classes=network.classes)
    return _reading_as(network, result)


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
