"""Running a small layered network inside a wider or deeper one."""

from collections.abc import Sequence
from dataclasses import replace

from threshcap.models.architecture import Architecture, check_connections
from threshcap.models.errors import InputError
from threshcap.models.network import Network, by_layer
from threshcap.models.units import Unit

__all__ = ["fits_inside", "padded", "widened"]


def fits_inside(small: Sequence[int], large: Sequence[int]) -> bool:
    """Whether widths fit layer by layer, with room to copy the outputs up to the top."""
    needed = [*small, *[small[-1]] * (len(large) - len(small))]
    return len(needed) == len(large) and all(a <= b for a, b in zip(needed, large, strict=True))


def padded(layers: Sequence[Sequence[Unit]], widths: Sequence[int]) -> Network:
    """The same function with these widths: spare units stay off, and extra layers copy."""
    outputs = len(layers[-1])
    copies = [Unit(tuple(int(j == k) for j in range(outputs)), -1) for k in range(outputs)]
    stack = [*layers, *[copies] * (len(widths) - 1 - len(layers))]
    units = []
    for layer, fan_in, width in zip(stack, widths[:-1], widths[1:], strict=True):
        units += [Unit(u.weights + (0,) * (fan_in - len(u.weights)), u.bias) for u in layer]
        units += [Unit((0,) * fan_in, -1)] * (width - len(layer))
    return Network(Architecture.layered(widths), tuple(units))


def widened(network: Network, widths: str | Sequence[int]) -> Network:
    """`padded` for a user's widths, which may not fit. Each unit keeps its part."""
    target = Architecture.parse(widths) if isinstance(widths, str) else Architecture.layered(widths)
    assert target.widths is not None
    if not network.architecture.plain_widths:
        raise InputError(f"only plain layers can be padded, not {network.architecture}")
    if not fits_inside(network.widths, target.widths):
        raise InputError(f"a network of the shape {network.architecture} does not fit in {target}")
    check_connections(0, target.widths)
    named = list(by_layer(network.parts or [""] * len(network.units), network.widths))
    named += [("copy",) * network.widths[-1]] * (len(target.widths) - len(network.widths))
    parts: list[str] = []
    for layer, width in zip(named, target.widths[1:], strict=True):
        parts += [*layer, *["spare"] * (width - len(layer))]
    return replace(padded(network.layers, target.widths), parts=tuple(parts))
