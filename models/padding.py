"""Running a small layered network inside a wider or deeper one."""

from collections.abc import Sequence

from threshcap.models.architecture import Architecture
from threshcap.models.network import Network
from threshcap.models.units import Unit

__all__ = ["fits_inside", "padded"]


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
