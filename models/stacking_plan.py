"""Plans: how a layered network is shared out among freely chosen threshold functions.

docs/spec/bounds.md gives the wiring of a plan, and proves how many functions it yields.
"""

from dataclasses import dataclass
from itertools import pairwise

__all__ = ["Plan", "capped_power"]


def capped_power(exponent: int, cap: int) -> int:
    """min(2^exponent, cap), without forming a huge power."""
    return cap if exponent >= cap.bit_length() else min(1 << exponent, cap)


@dataclass(frozen=True)
class Plan:
    """Layers are numbered from 1, the inputs first. Those from `first` to `last` are active.

    `carried` lists c_1 to c_(last-1), the data bits that each layer holds. `selectors` lists s_2 to
    s_last, the bits that pick one unit of each layer. The derived quantities take a layer's number
    from 2 to `last`, and mean something only if the plan is feasible.

    >>> plan = Plan((64, 128, 128, 128, 1), 2, 4, carried=(62, 62, 55), selectors=(6, 7, 7))
    >>> plan.is_feasible, [(plan.working_units(j), plan.free_bits(j)) for j in plan.active_layers]
    (True, [(64, 56), (70, 49), (127, 48)])
    """

    widths: tuple[int, ...]
    first: int
    last: int
    carried: tuple[int, ...]
    selectors: tuple[int, ...]

    @property
    def active_layers(self) -> range:
        return range(self.first, self.last + 1)

    @property
    def mode_bits(self) -> int:
        """t: the input bits that say which active layer is being read."""
        return (self.last - self.first).bit_length()

    @property
    def channels(self) -> int:
        """q: how many bits can pass from the last active layer to the outputs."""
        return min(self.widths[self.last :], default=self.widths[-1])

    def width(self, layer: int) -> int:
        return self.widths[layer - 1]

    def carried_bits(self, layer: int) -> int:
        """c_j, for j from 1 to last - 1."""
        return self.carried[layer - 1]

    def selector_bits(self, layer: int) -> int:
        """s_j."""
        return self.selectors[layer - 2]

    def accumulators(self, layer: int) -> int:
        """e_j: one unit, if the layer passes on the result of an earlier active layer."""
        return int(layer > self.first)

    def working_units(self, layer: int) -> int:
        """u_j: the units that hold free functions, or mere indicators in layer first - 1."""
        if layer < max(2, self.first - 1):
            return 0
        room = self.width(layer) - self.accumulators(layer)
        if layer < self.last:
            room -= self.mode_bits + self.carried_bits(layer)
            return capped_power(self.selector_bits(layer), room)
        return min(room, self.channels * capped_power(self.selector_bits(layer), room))

    def indicators(self, layer: int) -> int:
        """r_j: the working units that the next layer reads as one-hot features. r_1 is 0."""
        units = self.working_units(layer)
        return capped_power(self.selector_bits(layer), units + 1) - 1 if units else 0

    def free_bits(self, layer: int) -> int:
        """b_j: the data bits that each free function of the layer reads."""
        readable = self.carried_bits(layer - 1)
        if layer > 2:
            readable = min(readable, self.carried_bits(layer - 2) - self.selector_bits(layer - 1))
        return readable - self.selector_bits(layer)

    @property
    def is_feasible(self) -> bool:
        return self.fault is None

    @property
    def fault(self) -> str | None:
        """The first condition that the plan fails, if any."""
        if not 2 <= self.first <= self.last <= len(self.widths):
            return f"the active layers must lie in order between 2 and {len(self.widths)}"
        if not len(self.carried) == len(self.selectors) == self.last - 1:
            return f"it needs {self.last - 1} carried widths and as many selector sizes"
        if min(self.carried + self.selectors) < 0:
            return "carried widths and selector sizes cannot be negative"
        if self.carried[0] != self.widths[0] - self.mode_bits:
            return "the first carried width must be the inputs less the mode bits"
        if any(before < after for before, after in pairwise(self.carried)):
            return "carried widths cannot grow"
        for layer in range(2, self.last + 1):
            if self.selector_bits(layer) and not self.first - 1 <= layer < len(self.widths):
                return f"layer {layer} cannot have a selector"
            if self.free_bits(layer) < 0:
                return f"the selector of layer {layer} needs more bits than there are"
        for layer in range(2, self.last):
            passed_on = self.mode_bits + self.carried_bits(layer) + self.accumulators(layer)
            if passed_on > self.width(layer):
                return f"layer {layer} is too narrow for what it carries"
        return None
