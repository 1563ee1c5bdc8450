"""Relaxations: the upper bounds that branch and bound prunes with, one for each kind of question.

docs/spec/optimality.md proves them.
"""

from typing import NamedTuple, Protocol

__all__ = ["MostByNodes", "Subproblem", "rules_for"]


class Subproblem(NamedTuple):
    """The choices that remain once the first widths are fixed.

    Attributes:
        below: The last width chosen, or 0 if there is none.
        narrowest: The least width chosen.
        left: The budget that remains.
        free: How many widths are still to choose.
        outputs: The fixed width that follows them, or 0 if there is none.
        low, high: The range of the next width.
        floor, cap: The range of the least width of all, not counting fixed outputs.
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
    """How one kind of budget is spent, and how one objective is bounded."""

    def cost(self, below: int, width: int) -> int:
        """Return what a layer of `width` units on one of `below` takes from the budget."""

    def last_width(self, below: int, left: int, outputs: int) -> tuple[int, int]:
        """Return the greatest width of the last free layer, and the budget then unspent."""

    def tightened(self, subproblem: Subproblem) -> Subproblem:
        """Narrow the ranges, dropping widths that are infeasible or dominated."""

    def upper_bound(self, subproblem: Subproblem) -> int:
        """Bound what the remaining layers add to the formula, negated when minimising."""


def rules_for(counts_nodes: bool, minimize: bool) -> Rules:
    if minimize:
        return LeastByNodes() if counts_nodes else LeastByConnections()
    return MostByNodes() if counts_nodes else MostByConnections()


class _Nodes:
    def cost(self, below: int, width: int) -> int:
        return width

    def last_width(self, below: int, left: int, outputs: int) -> tuple[int, int]:
        return left, 0

    def tightened(self, subproblem: Subproblem) -> Subproblem:
        high = min(subproblem.high, subproblem.left - (subproblem.free - 1) * subproblem.floor)
        low, cap = (
            max(subproblem.low, subproblem.floor),
            min(subproblem.cap, subproblem.narrowest, high),
        )
        cap = min(cap, (subproblem.left - low) // (subproblem.free - 1))
        return subproblem._replace(low=low, high=high, cap=cap)


class _Connections:
    def cost(self, below: int, width: int) -> int:
        return below * width

    def last_width(self, below: int, left: int, outputs: int) -> tuple[int, int]:
        return divmod(left, below + outputs)

    def tightened(self, subproblem: Subproblem) -> Subproblem:
        below, narrowest, left, free, outputs, low, high, *_ = subproblem
        high = min(high, (left - (free - 2) - outputs) // (below + 1))
        if free == 3 and 0 < below == outputs and narrowest == 1:
            high = min(high, 1)  # Only the sum of this width and the last free one matters.
        if free == 2 and low < high:
            last = {(left - below * width) // (width + outputs) for width in (low, high)}
            if len(last) == 1:  # All but the widest would leave room to widen this layer.
                low = high
        return subproblem._replace(low=low, high=high)


class LeastByNodes(_Nodes):
    def upper_bound(self, subproblem: Subproblem) -> int:
        below, narrowest, left, free, outputs, low, high, *_ = subproblem
        weight, first = min(narrowest, low), narrowest * below * low
        if free == 2:
            last = left - high
            return -(first + weight * low * last + min(weight, last) * last * outputs)
        # Layers of a and b units have at least a + b - 1 connections.
        spare = left - low - (free - 1)
        rest = free - 2 + (outputs + 2 * spare if outputs else spare)
        return -(first + weight * low + rest)


class LeastByConnections(_Connections):
    def upper_bound(self, subproblem: Subproblem) -> int:
        below, narrowest, left, _, _, low, *_ = subproblem
        return -(left + (narrowest - 1) * below * low + (min(narrowest, low) - 1) * low)


class MostByConnections(_Connections):
    def upper_bound(self, subproblem: Subproblem) -> int:
        below, narrowest, left, free, outputs, low, high, *_ = subproblem
        weight, hidden = min(narrowest, high), free - (not outputs)
        gain = weight * left + (narrowest - weight) * below * high
        loss = _forced_loss(low, min(narrowest, low), left - below * low, hidden - 1, outputs)
        if not below:
            return gain - loss
        overall = narrowest * left - _forced_loss(below, narrowest, left, hidden, outputs)
        return min(gain - loss, overall)


def _forced_loss(below: int, weight: int, left: int, hidden: int, outputs: int) -> int:
    """Return a lower bound on how far the gain falls short of `weight` for each connection.

    It is 0 if the budget can keep every hidden layer `weight` units wide.
    """
    outputs = max(outputs, 1)
    if not hidden or weight * (below + (hidden - 1) * weight + outputs) <= left:
        return 0
    # With k wide layers and then only single units, the cost is linear in k.
    spare = left - weight * (below + 1) - (hidden - 2) - outputs
    wide = min(hidden - 1, max(0, 1 + spare // max(1, weight**2 - 1)))
    return (weight - 1) * (hidden - wide - 1 + outputs)


class MostByNodes(_Nodes):
    def upper_bound(self, subproblem: Subproblem) -> int:
        """Fix each minimum in the formula at its greatest value, and maximise what remains.

        Some maximum has all spare nodes in two adjacent layers, so only such pairs are tried.
        """
        below, narrowest, left, free, outputs, low, high, floor, cap = subproblem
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


def _best_split(first: int, second: int, cross: int, total: int, most: int) -> int:
    """The maximum of first x + second y + cross x y, over integers x + y = total, x in 0..most."""
    nearest = (first - second + cross * (total + 1)) // (2 * cross)
    x = max(0, min(most, nearest))
    return first * x + (second + cross * x) * (total - x)
