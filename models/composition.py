"""Joining networks in series and side by side, and padding one into a larger shape."""

from collections.abc import Sequence
from dataclasses import replace

from threshcap.models.architecture import Architecture, check_connections
from threshcap.models.base.errors import InputError, plural, type_name
from threshcap.models.base.python_values import check_flag
from threshcap.models.network import Network, by_layer
from threshcap.models.units import Unit, UnitSpec

__all__ = ["fits_inside", "in_series", "padded", "side_by_side", "widened"]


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
