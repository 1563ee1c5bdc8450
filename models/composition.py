"""Joining networks in series and side by side. Two layered networks give a layered one."""

from collections.abc import Sequence

from threshcap.models.architecture import Architecture, check_connections
from threshcap.models.errors import InputError, plural
from threshcap.models.network import Network, by_layer
from threshcap.models.padding import widened
from threshcap.models.units import Unit, UnitSpec

__all__ = ["in_series", "side_by_side"]


def in_series(first: Network, second: Network) -> Network:
    lower, upper = _wiring(first), _wiring(second)
    if len(lower.output_nodes) != upper.inputs:
        given, wanted = plural(len(lower.output_nodes), "output"), plural(upper.inputs, "input")
        raise InputError(f"the first network has {given}, but the second has {wanted}")
    if lower.plain_widths and upper.plain_widths:
        widths = lower.plain_widths + upper.plain_widths[1:]
        check_connections(0, widths)
        units, parts = first.units + second.units, _parts(first) + _parts(second)
        return Network(Architecture.layered(widths), units, parts=parts)
    return _joined(lower.inputs, first, second, lower.output_nodes, keeps_first_outputs=False)


def side_by_side(left: Network, right: Network, share_inputs: bool) -> Network:
    own, other = _wiring(left).inputs, _wiring(right).inputs
    if share_inputs and own != other:
        raise InputError(f"networks of {own} and {other} inputs cannot share them")
    inputs = own if share_inputs else own + other
    if left.architecture.plain_widths and right.architecture.plain_widths:
        depth = max(len(left.widths), len(right.widths))
        return _layered_beside(inputs, _deepened(left, depth), _deepened(right, depth))
    return _joined(inputs, left, right, range(inputs - other, inputs), keeps_first_outputs=True)


def _wiring(network: object) -> Architecture:
    if not isinstance(network, Network):
        raise InputError(f"expected a Network, not a {type(network).__name__}")
    if network.architecture.has_relu:
        raise InputError("networks with ReLU units cannot be composed")
    return network.architecture


def _parts(network: Network) -> tuple[str, ...]:
    return network.parts or ("",) * len(network.units)


def _deepened(network: Network, depth: int) -> Network:
    return widened(network, network.widths + network.widths[-1:] * (depth - len(network.widths)))


def _layered_beside(inputs: int, left: Network, right: Network) -> Network:
    widths = [inputs, *(a + b for a, b in zip(left.widths[1:], right.widths[1:], strict=True))]
    check_connections(0, widths)
    names = [by_layer(side.parts, side.widths) for side in (left, right)]
    layers = zip(widths, left.layers, right.layers, strict=False)
    units: list[Unit] = []
    for fan_in, own, other in layers:
        units += [Unit(u.weights + (0,) * (fan_in - len(u.weights)), u.bias) for u in own]
        units += [Unit((0,) * (fan_in - len(u.weights)) + u.weights, u.bias) for u in other]
    parts = tuple(part for own, other in zip(*names, strict=True) for part in own + other)
    return Network(Architecture.layered(widths), tuple(units), parts=parts)


def _joined(
    inputs: int, first: Network, second: Network, feed: Sequence[int], keeps_first_outputs: bool
) -> Network:
    """The units of `first`, then those of `second`, whose inputs are the nodes in `feed`."""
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
    """Sources are listed in increasing order, so new numbers can reorder the weights."""
    moved = [nodes[source] for source in spec.sources]
    sources = tuple(sorted(moved))
    monomials = spec.kind.monomials(len(sources))
    products = (tuple(sorted(moved[k] for k in monomial)) for monomial in monomials)
    weight_of = dict(zip(products, unit.weights, strict=True))
    weights = tuple(weight_of[tuple(sources[k] for k in monomial)] for monomial in monomials)
    return UnitSpec(sources, spec.kind), Unit(weights, unit.bias)
