"""Shortest paths and path counts in a binary decision diagram, in exact integers."""

from collections.abc import Sequence

import numpy as np
from oxidd.bdd import BDDFunction

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Bits, Indices

__all__ = ["Diagram"]

_FALSE, _TRUE = 0, 1
_MOST_ROWS = 256


class Diagram:
    """A set of rows, as the paths from the root to the terminal 1.

    `order` gives the input that each level tests. A path leaves the inputs that it skips free.
    """

    def __init__(self, function: BDDFunction, order: Sequence[int], deadline: Deadline) -> None:
        self._inputs, self._deadline = len(order), deadline
        nodes = [function.manager.false(), function.manager.true()]
        numbers = {node: number for number, node in enumerate(nodes)}

        def number_of(node: BDDFunction) -> int:
            if (number := numbers.setdefault(node, len(nodes))) == len(nodes):
                nodes.append(node)
            return number

        self._root = number_of(function)
        self._tested = [-1, -1]
        children = [(_FALSE, _FALSE), (_TRUE, _TRUE)]
        by_level: dict[int, list[int]] = {}
        for number, node in enumerate(nodes):  # The list grows meanwhile.
            deadline.check()
            if branches := node.cofactors():
                level = node.node_level() or 0
                by_level.setdefault(level, []).append(number)
                self._tested.append(order[level])
                children.append((number_of(branches[1]), number_of(branches[0])))
        self._children: Indices = np.array(children)
        self._levels = [(order[level], np.array(by_level[level])) for level in sorted(by_level)]

    def chow_parameters(self) -> list[int]:
        """For each input, how many more of the rows have a 1 there than a 0."""
        below, above = np.zeros((2, len(self._children)), dtype=object)
        below[_TRUE] = above[self._root] = 1 << self._inputs
        for _, nodes in reversed(self._levels):
            self._deadline.check()
            below[nodes] = below[self._children[nodes]].sum(axis=1) >> 1
        parameters = [0] * self._inputs
        for tested, nodes in self._levels:
            self._deadline.check()
            low, high = self._children[nodes].T
            parameters[tested] = above[nodes] @ (below[high] - below[low]) >> self._inputs + 1
            for children in (low, high):
                np.add.at(above, children, above[nodes] >> 1)
        return parameters

    def lightest_rows(self, weights: Sequence[int]) -> Bits:
        """Return a row with the least weighted sum first, if the set has any.

        Then come the lightest rows that take each branch of each level, if they are not too many.
        """
        # A bit costs what it weighs more than the other bit, so a skipped input costs nothing.
        lighter_bits = np.array([weight < 0 for weight in weights])
        if self._root in (_FALSE, _TRUE):
            return np.tile(lighter_bits, (int(self._root == _TRUE), 1))
        never = sum(map(abs, weights)) + 1
        kind = np.int64 if never < 2**60 else object
        costs = np.array([(max(0, -weight), max(0, weight)) for weight in weights], dtype=kind)
        below, above = np.full((2, len(self._children)), never, dtype=kind)
        below[_TRUE] = above[self._root] = 0
        next_bit, parent, parent_bit = np.zeros((3, len(self._children)), dtype=np.intp)
        for tested, nodes in reversed(self._levels):
            self._deadline.check()
            onwards = below[self._children[nodes]] + costs[tested]
            below[nodes], next_bit[nodes] = onwards.min(axis=1), onwards.argmin(axis=1)
        branches = []
        for tested, nodes in self._levels:
            self._deadline.check()
            for bit, children in enumerate(self._children[nodes].T):
                so_far = above[nodes] + costs[tested, bit : bit + 1]
                np.minimum.at(above, children, so_far)
                is_best = so_far == above[children]
                parent[children[is_best]], parent_bit[children[is_best]] = nodes[is_best], bit
                totals = so_far + below[children]
                if totals.min() < never:
                    branches.append((totals.min(), int(nodes[totals.argmin()]), bit))
        branches = sorted(branches)[:: 1 + len(branches) // _MOST_ROWS]
        rows = np.tile(lighter_bits, (len(branches), 1))
        for row, (_, start, bit) in zip(rows, branches, strict=True):
            self._deadline.check()
            row[self._tested[start]], node = bit, self._children[start, bit]
            while node != _TRUE:
                row[self._tested[node]] = next_bit[node]
                node = self._children[node, next_bit[node]]
            node = start
            while node != self._root:
                row[self._tested[parent[node]]] = parent_bit[node]
                node = parent[node]
        return rows
