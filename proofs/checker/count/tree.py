"""Counting one unit's functions by a tree of choices: +p fires point p, from 1, and -p does not.

Every choice leaves its opposite pending, and a branch ends only in weights or in a witness. So
when nothing is pending, each function stands at exactly one leaf.
"""

from abc import ABC, abstractmethod
from collections import Counter
from itertools import accumulate, groupby
from math import factorial, prod
from operator import ge, mul

from ..fields import Record, array, big_integers, integers, require, within_limit
from ..question import Unit, Vector
from ..realizability.witness import refute

NEGATION = "negation (a unit with a bias can compute the negation of its function)"
SORTING = "sorted weights (each class of threshold functions has one member with sorted weights)"

MAX_CUBE_INPUTS = 9


class _Tree(ABC):
    """Checks that the steps form a complete tree, and adds up its leaves.

    A *table* is a set of points, as the bits of an integer.
    """

    def __init__(self, vectors: list[Vector], unit: Unit, root: tuple[int, ...]) -> None:
        self._vectors = vectors
        self._unit = unit
        self._pending = [root]
        self._tally = Counter[str]()

    def take(self, step: Record) -> None:
        require(self._pending, "the tree is already complete")
        choices = self._pending.pop()
        for choice in integers(step.get("path"), "the path"):
            require(0 < abs(choice) <= len(self._vectors), "no such point")
            require(choice not in choices and -choice not in choices, "a point is chosen twice")
            self._pending.append((*choices, -choice))
            choices = (*choices, choice)
        if step["rule"] == "leaf":
            self._tally.update(self._leaf(choices, step))
            return
        require(step["rule"] == "dead end", "unknown rule")
        sides = integers(step.get("sides"), "sides")
        require(set(sides) <= set(choices), "the witness uses a choice that was not made")
        multipliers = big_integers(step.get("multipliers"), "multipliers", len(sides))
        refute(self._unit, [(*self._term(s), m) for s, m in zip(sides, multipliers, strict=True)])

    def tally(self) -> Counter[str]:
        """What the leaves add up to. Call it after the last step."""
        require(not self._pending, "a branch of the tree is missing")
        return self._tally

    def _height(self, weights: Vector, choice: int) -> int:
        """The weighted sum at the point that a choice is about."""
        return sum(map(mul, weights, self._vectors[abs(choice) - 1]))

    @abstractmethod
    def _term(self, choice: int) -> tuple[Vector, bool]:
        """The inequality that a choice demands: a vector, and whether the unit fires on it."""

    @abstractmethod
    def _leaf(self, choices: tuple[int, ...], step: Record) -> dict[str, int]:
        """Check a leaf, and return how many functions, and any classes, it stands for."""


class SetTree(_Tree):
    """The tree on any distinct points. It covers the functions that are 1 at the first point."""

    def __init__(self, points: list[Vector], lemmas: set[str]) -> None:
        within_limit(len(points), 1000, "points in a tree")
        super().__init__(points, Unit(tuple(range(len(points[0]) - 1))), root=(1,))
        lemmas.add(NEGATION)

    def _term(self, choice: int) -> tuple[Vector, bool]:
        return self._vectors[abs(choice) - 1], choice > 0

    def _leaf(self, choices: tuple[int, ...], step: Record) -> dict[str, int]:
        require(len(choices) == len(self._vectors), "a point is left open")
        weights = big_integers(step.get("weights"), "weights", len(self._vectors[0]))
        require(all((self._height(weights, c) >= 0) == (c > 0) for c in choices), "wrong weights")
        return {"functions": 2}


class CubeTree(_Tree):
    """The tree on the cube. It covers one function of each orbit, and adds the orbits' sizes.

    Those have sorted weights w_0 >= ... >= w_n >= 0 on inputs of -1 and 1, and no ties. With u_i =
    w_i - w_(i+1) >= 0 as the weights, a point's vector is its prefix sums.
    """

    def __init__(self, inputs: int, lemmas: set[str]) -> None:
        within_limit(inputs, MAX_CUBE_INPUTS, "inputs in a tree")
        points = [[1, *(2 * (x >> k & 1) - 1 for k in range(inputs))] for x in range(2**inputs)]
        vectors = [(*accumulate(point), 0) for point in points]
        super().__init__(vectors, Unit(tuple(range(inputs + 1)), 1, True, False), root=())
        self._where_on = [_table([point[k] > 0 for point in points]) for k in range(inputs + 1)]
        # What each choice settles, firing and silent; and under 0, what the cone alone does.
        floors = {0: [0] * len(vectors[0])}
        for p, vector in enumerate(vectors, 1):
            floors |= {p: list(vector), -p: [-x for x in vector]}
        self._implied = {
            choice: [
                _table([all(map(ge, floors[sign * p], floor)) for p in range(1, len(points) + 1)])
                for sign in (1, -1)
            ]
            for choice, floor in floors.items()
        }
        lemmas.add(SORTING)

    def _term(self, choice: int) -> tuple[Vector, bool]:
        vector = self._vectors[abs(choice) - 1]
        return vector if choice < 0 else tuple(-x for x in vector), False

    def _leaf(self, choices: tuple[int, ...], step: Record) -> dict[str, int]:
        size = len(self._where_on)
        weights = big_integers(array(step.get("weights"), "weights"), "weights", size)
        is_right = all(self._height(weights, choice) * choice > 0 for choice in choices)
        require(min(weights) >= 0 and is_right, "wrong weights")
        firing, silent = self._implied[0]
        for choice in choices:
            firing, silent = firing | self._implied[choice][0], silent | self._implied[choice][1]
        require(firing ^ silent == self._where_on[0], "a point is left open")
        # Variables with equal Chow parameters can be exchanged, and those with 0 also negated.
        chow = [2 * (~(firing ^ on) & self._where_on[0]).bit_count() for on in self._where_on]
        fixing = prod(factorial(len(list(run))) for _, run in groupby(chow))
        zeros, npn = chow.count(len(self._vectors)), len(set(chow))
        functions = (factorial(size) << size) // (fixing << zeros)
        return {"functions": functions, "npn": npn, "np": 2 * npn - bool(zeros)}


def _table(flags: list[bool]) -> int:
    return sum(flag << point for point, flag in enumerate(flags))
