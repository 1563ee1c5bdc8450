"""What a budget leaves open once the first widths are chosen, and how good the rest can be.

Each `promise` is at least the gain of every way to go on: what the remaining layers add to the
formula, negated when minimising. docs/guide/optimizing.md proves them.
"""

from typing import NamedTuple, Protocol

__all__ = ["Branch", "MostByNodes", "rules_for"]


class Branch(NamedTuple):
    """The architectures that go on from a layer of width `below`, the least so far `narrowest`.

    `free` widths are still to choose, from a budget of `left`; the next is in `low..high`. Fixed
    `outputs` follow them, or else that is 0. Before the inputs, `below` is 0. The least width
    outside the outputs will be in `floor..cap`.
    """

    below: int
    narrowest: int
    left: int
    free: int
    outputs: int
    low: int
    high: int
    floor: int
    cap: int


class Rules(Protocol):
    def cost(self, below: int, width: int) -> int: ...

    def last_width(self, below: int, left: int, outputs: int) -> tuple[int, int]:
        """The most that the last free layer can have, and the budget that is then unspent."""

    def tightened(self, branch: Branch) -> Branch:
        """The branch, less widths that do not fit or that another width always beats."""

    def promise(self, branch: Branch) -> int: ...


def rules_for(counts_nodes: bool, minimize: bool) -> Rules:
    if minimize:
        return LeastByNodes() if counts_nodes else LeastByConnections()
    return MostByNodes() if counts_nodes else MostByConnections()


class _Nodes:
    def cost(self, below: int, width: int) -> int:
        return width

    def last_width(self, below: int, left: int, outputs: int) -> tuple[int, int]:
        return left, 0

    def tightened(self, branch: Branch) -> Branch:
        high = min(branch.high, branch.left - (branch.free - 1) * branch.floor)
        low, cap = max(branch.low, branch.floor), min(branch.cap, branch.narrowest, high)
        cap = min(cap, (branch.left - low) // (branch.free - 1))
        return branch._replace(low=low, high=high, cap=cap)


class _Connections:
    def cost(self, below: int, width: int) -> int:
        return below * width

    def last_width(self, below: int, left: int, outputs: int) -> tuple[int, int]:
        return divmod(left, below + outputs)

    def tightened(self, branch: Branch) -> Branch:
        below, narrowest, left, free, outputs, low, high, *_ = branch
        high = min(high, (left - (free - 2) - outputs) // (below + 1))
        if free == 3 and 0 < below == outputs and narrowest == 1:
            high = min(high, 1)  # Only the sum of this width and the last free one matters.
        if free == 2 and low < high:
            last = {(left - below * width) // (width + outputs) for width in (low, high)}
            if len(last) == 1:  # All but the widest would leave room to widen this layer.
                low = high
        return branch._replace(low=low, high=high)


class LeastByNodes(_Nodes):
    def promise(self, branch: Branch) -> int:
        below, narrowest, left, free, outputs, low, high, *_ = branch
        weight, first = min(narrowest, low), narrowest * below * low
        if free == 2:
            last = left - high
            return -(first + weight * low * last + min(weight, last) * last * outputs)
        # Layers of a and b units have at least a + b - 1 connections.
        spare = left - low - (free - 1)
        rest = free - 2 + (outputs + 2 * spare if outputs else spare)
        return -(first + weight * low + rest)


class LeastByConnections(_Connections):
    def promise(self, branch: Branch) -> int:
        below, narrowest, left, _, _, low, *_ = branch
        return -(left + (narrowest - 1) * below * low + (min(narrowest, low) - 1) * low)


class MostByConnections(_Connections):
    def promise(self, branch: Branch) -> int:
        below, narrowest, left, free, outputs, low, high, *_ = branch
        weight, hidden = min(narrowest, high), free - (not outputs)
        gain = weight * left + (narrowest - weight) * below * high
        loss = _forced_loss(low, min(narrowest, low), left - below * low, hidden - 1, outputs)
        if not below:
            return gain - loss
        overall = narrowest * left - _forced_loss(below, narrowest, left, hidden, outputs)
        return min(gain - loss, overall)


def _forced_loss(below: int, weight: int, left: int, hidden: int, outputs: int) -> int:
    """What is lost against `weight` a connection, if the hidden layers cannot all be that wide."""
    outputs = max(outputs, 1)
    if not hidden or weight * (below + (hidden - 1) * weight + outputs) <= left:
        return 0
    # With k wide layers and then only single units, the cost is linear in k.
    spare = left - weight * (below + 1) - (hidden - 2) - outputs
    wide = min(hidden - 1, max(0, 1 + spare // max(1, weight**2 - 1)))
    return (weight - 1) * (hidden - wide - 1 + outputs)


class MostByNodes(_Nodes):
    def promise(self, branch: Branch) -> int:
        """With the minima held at their most, the spare nodes belong in two adjacent layers."""
        below, narrowest, left, free, outputs, low, high, floor, cap = branch
        weight, later = min(narrowest, high), free - 1
        fixed = weight * floor**2 * (later - 1) + cap * floor * outputs
        direct = narrowest * below + weight * floor

        def slope(layer: int, width: int) -> int:
            """The gain of one more node in a later layer, while all those are at the floor."""
            above = cap * outputs if layer == later else weight * floor
            return weight * (width if layer == 1 else floor) + above

        spare = left - later * floor - low
        gains = [direct * low + _best_split(direct, slope(1, low), weight, spare, high - low)]
        for width in {low, high}:
            spare = left - later * floor - width
            gains += [
                direct * width
                + _best_split(slope(layer, width), slope(layer + 1, width), weight, spare, spare)
                for layer in {1, 2, later - 1}
                if 0 < layer < later
            ]
        return fixed + max(gains)


def _best_split(first: int, second: int, joint: int, total: int, most: int) -> int:
    """The maximum of first x + second y + joint x y, over integers x + y = total, x in 0..most."""
    nearest = (first - second + joint * (total + 1)) // (2 * joint)
    x = max(0, min(most, nearest))
    return first * x + (second + joint * x) * (total - x)
