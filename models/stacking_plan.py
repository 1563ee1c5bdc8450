"""Stacking plans (after Lemma 10.2): the layout behind the lower bound on a network's capacity.

A plan divides each layer into units that compute freely chosen threshold functions, and units
that carry inputs upwards or results to the outputs. docs/spec/bounds.md gives the wiring, and
proves how many functions it yields. The checker has its own copy, so that it trusts nothing here.
"""

from dataclasses import dataclass
from itertools import pairwise

__all__ = ["Plan", "capped_power"]


def capped_power(exponent: int, cap: int) -> int:
    """Return min(2^exponent, cap), without forming a huge power."""
    return cap if exponent >= cap.bit_length() else min(1 << exponent, cap)


@dataclass(frozen=True)
class Plan:
    """The division of each layer of a network among free functions, selectors and copies.

    Layers are numbered from 1, the inputs first. Those from `first` to `last` are active: they
    hold free functions.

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
        """The number t of input bits that choose which active layer the outputs show."""
        return (self.last - self.first).bit_length()

    @property
    def channels(self) -> int:
        """The number q of bits that can pass from the last active layer to the outputs."""
        return min(self.widths[self.last :], default=self.widths[-1])

    def width(self, layer: int) -> int:
        return self.widths[layer - 1]

    def carried_bits(self, layer: int) -> int:
        """Return c_j, the number of data bits that the layer holds, for j from 1 to last - 1."""
        return self.carried[layer - 1]

    def selector_bits(self, layer: int) -> int:
        """Return s_j, the number of bits that pick one working unit of the layer."""
        return self.selectors[layer - 2]

    def accumulators(self, layer: int) -> int:
        """Return e_j: 1 if the layer needs a unit to pass on an earlier layer's result, else 0."""
        return int(layer > self.first)

    def working_units(self, layer: int) -> int:
        """Return u_j, the number of units with free functions, or indicators in layer first - 1."""
        if layer < max(2, self.first - 1):
            return 0
        room = self.width(layer) - self.accumulators(layer)
        if layer < self.last:
            room -= self.mode_bits + self.carried_bits(layer)
            return capped_power(self.selector_bits(layer), room)
        return min(room, self.channels * capped_power(self.selector_bits(layer), room))

    def indicators(self, layer: int) -> int:
        """Return r_j, the number of working units that the next layer reads as a one-hot code."""
        units = self.working_units(layer)
        return capped_power(self.selector_bits(layer), units + 1) - 1 if units else 0

    def free_bits(self, layer: int) -> int:
        """Return b_j, the number of data bits that each free function of the layer reads."""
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
