"""Direct sums and 2-sums: splitting a central arrangement into pieces that are counted apart.

Parts that span independent subspaces multiply their counts. So do parts that share only one normal,
the *basepoint*: on either side of its plane the arrangement is a product. The basepoint need not be
one of the planes. Then it is added, and the chambers that it cuts in two are taken off again. Grids
of boxes and cross-polytopes are of these two kinds. docs/spec/arrangements.md has the proofs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import comb, gcd

import networkx as nx
import numpy as np
from flint import fmpz_mat

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import OutOfReach
from threshcap.models.base.matrices import Integers

__all__ = [
    "SHORT_WORK",
    "Factor",
    "Normals",
    "Subarrangement",
    "TwoSum",
    "check_size",
    "count_plainly",
    "decompose",
    "distinct_planes",
    "norm_bits",
]

Normals = list[list[int]]

SHORT_WORK = 3 * 10**6  # Steps of a plain count, below which no structure is worth seeking.

_MAX_WORDS = 2**26
_MAX_SPLITS = 1000
_MAX_DEPTH = 40
_PRIME = 2**31 - 1


@dataclass(frozen=True, eq=False)
class Subarrangement:
    """Planes that are counted together. `small` holds them rescaled, which may hide symmetries."""

    given: Normals
    small: Normals
    rank: int

    @property
    def most_work(self) -> int:
        """The steps that a plain count would take in general position."""
        return comb(len(self.given), self.rank - 1)


@dataclass(frozen=True, eq=False)
class TwoSum:
    """`parts` that each include the basepoint; and if it was added, the arrangement on it."""

    parts: list[list["Factor"]]
    on_added_basepoint: list["Factor"] | None


Factor = Subarrangement | TwoSum


def decompose(normals: Normals, seeks_basepoints: bool, deadline: Deadline) -> list[Factor]:
    """Return factors whose counts multiply to that of the arrangement. No normal may be zero."""
    return _Decomposer(_MAX_SPLITS if seeks_basepoints else 0, deadline).factors(normals, 0)


def count_plainly(normals: Normals, deadline: Deadline) -> int:
    """Count the chambers of a small arrangement by deletion and restriction, with no kernel."""

    def count(planes: Normals) -> int:
        deadline.spend(len(planes) ** 2)
        if len(planes) <= 2 or len(planes[0]) == 2:
            return 2 * len(planes)
        chambers, first_used = 1, len(planes[0])
        for k, plane in enumerate(planes):
            if any(plane[:first_used]):  # It is independent of those before.
                chambers, first_used = 2 * chambers, plane.index(next(filter(None, plane)))
            else:
                chambers += count(distinct_planes(_restricted(planes[:k], plane)))
        return chambers

    return count(distinct_planes([row[::-1] for row in _in_basis(normals)]))


def _in_basis(normals: Normals) -> Normals:
    """Return a common multiple of the normals' coordinates in the first basis among them."""
    echelon, _, rank = fmpz_mat(normals).transpose().rref()
    return [list(map(int, row[:rank])) for row in echelon.transpose().tolist()]


def distinct_planes(normals: Normals) -> Normals:
    """Return one primitive normal for each plane, in order of appearance. None may be zero."""
    planes = {}
    for normal in normals:
        divisor = gcd(*normal) * (1 if next(filter(None, normal)) > 0 else -1)
        plane = [entry // divisor for entry in normal]
        planes[tuple(plane)] = plane
    return list(planes.values())


def norm_bits(normals: Normals) -> list[int]:
    """Return the number of bits of each normal's squared length."""
    return [sum(entry * entry for entry in normal).bit_length() for normal in normals]


def check_size(words: int) -> None:
    """Refuse a table of more machine words than we are ready to work through."""
    if words > _MAX_WORDS:
        raise OutOfReach("there are too many points, dimensions or digits")


class _Decomposer:
    """Splits arrangements within a budget, and gives equal pieces one shared factor."""

    def __init__(self, splits: int, deadline: Deadline) -> None:
        self._splits, self._deadline = splits, deadline
        self._known: dict[tuple[tuple[int, ...], ...], Factor] = {}

    def factors(self, normals: Normals, depth: int) -> list[Factor]:
        self._deadline.check()
        normals = distinct_planes(normals)
        check_size(len(normals) * min(len(normals), len(normals[0])) ** 2)
        in_basis, found = _in_basis(normals), []
        for axes, members in _components(in_basis):
            given = [normals[k] for k in members]
            coordinates = [[in_basis[k][axis] for axis in axes] for k in members]
            found.append(self._factor(given, coordinates, depth))
        return found

    def _factor(self, given: Normals, in_basis: Normals, depth: int) -> Factor:
        """Return a connected arrangement as a 2-sum if that pays, or else as one piece."""
        # Coordinates in a basis undo any huge affine map, but are larger on generic points.
        views = _without_common_factors(given), _without_common_factors(in_basis)
        key = tuple(map(tuple, views[1]))
        if depth and key in self._known:
            return self._known[key]
        piece = Subarrangement(
            given, min(views, key=lambda view: max(norm_bits(view))), len(in_basis[0])
        )
        two_sum = None
        if piece.most_work >= SHORT_WORK and self._splits > 0 and depth < _MAX_DEPTH:
            two_sum = self._two_sum(given, in_basis, depth)
        self._known[key] = two_sum or piece
        return self._known[key]

    def _two_sum(self, given: Normals, in_basis: Normals, depth: int) -> TwoSum | None:
        basepoint = _propose_basepoint(in_basis, self._deadline)
        if basepoint is None:
            return None
        on_basepoint = _restricted(in_basis, basepoint)
        groups = [members for _, members in _components(on_basepoint)]
        if len(groups) < 2:  # The prime misled.
            return None
        self._splits -= 1
        basis = [
            given[next(k for k, row in enumerate(in_basis) if row[axis])]
            for axis in range(len(basepoint))
        ]
        normal = list(map(int, (fmpz_mat([basepoint]) * fmpz_mat(basis)).entries()))
        parts = [self.factors([normal, *(given[k] for k in group)], depth + 1) for group in groups]
        if not all(map(any, on_basepoint)):
            return TwoSum(parts, None)
        return TwoSum(parts, self.factors(_restricted(given, normal), depth + 1))


def _components(in_basis: Normals) -> list[tuple[list[int], list[int]]]:
    """Return the axes and the rows of each independent part. Rows of zeros belong to none."""
    supports = [[axis for axis, entry in enumerate(row) if entry] for row in in_basis]
    joined = nx.utils.UnionFind(range(len(in_basis[0])))
    for support in supports:
        joined.union(*support)
    members: dict[int, list[int]] = {}
    for k, support in enumerate(supports):
        if support:
            members.setdefault(joined[support[0]], []).append(k)
    return [(axes, members[joined[axes[0]]]) for axes in sorted(map(sorted, joined.to_sets()))]


def _restricted(normals: Normals, plane: list[int]) -> Normals:
    """Return the normals as they appear on a plane, with one coordinate fewer."""
    lead = next(axis for axis, entry in enumerate(plane) if entry)
    others = [axis for axis in range(len(plane)) if axis != lead]
    return [[row[k] * plane[lead] - plane[k] * row[lead] for k in others] for row in normals]


def _propose_basepoint(in_basis: Normals, deadline: Deadline) -> list[int] | None:
    """Return the basepoint of a fairly even 2-separation, found modulo a prime, or None if none is.

    The basepoint is some normal's part along the axes of one side. This is the closure method of
    Cunningham and Edmonds, from each entry that could link the two sides.
    """
    residues = (np.array(in_basis, dtype=object) % _PRIME).astype(np.int64)
    rank, uses = residues.shape[1], (residues != 0).astype(np.float32)
    basepoint, smaller_side = None, 0
    for row, axis in _linking_entries(residues):
        deadline.check()
        # An axis on this side draws in each normal that is not in proportion to `row` along it,
        # and such a normal draws in all its axes.
        minors = residues * residues[row, axis] - np.outer(residues[:, axis], residues[row])
        draws_in = (minors % _PRIME != 0).astype(np.float32).T @ uses > 0
        draws_in[axis] = draws_in[:, axis] = False
        if draws_in.sum() == (rank - 1) ** 2:
            continue
        graph = nx.from_numpy_array(draws_in, create_using=nx.DiGraph)
        graph.remove_node(axis)
        blocks = nx.condensation(graph)
        side: set[int] = set()
        for block in nx.topological_sort(blocks.reverse()):
            side |= blocks.nodes[block]["members"]
            if (size := min(len(side), rank - 1 - len(side))) > smaller_side:
                basepoint = [
                    x if k == axis or k in side else 0 for k, x in enumerate(in_basis[row])
                ]
                smaller_side = size
        if smaller_side >= rank // 3:
            break
    return basepoint


def _linking_entries(matrix: Integers) -> Iterator[tuple[int, int]]:
    """Yield the nonzero entries, as row and axis, that form a spanning tree of the axes.

    However the matrix is split into two sides, one of these entries links them.
    """
    parts = matrix.shape[1]
    joined = nx.utils.UnionFind(range(parts))
    for row, entries in enumerate(matrix):
        if parts == 1:
            return
        links = {joined[axis]: axis for axis in np.flatnonzero(entries).tolist()}
        if len(links) > 1:
            yield from ((row, axis) for axis in links.values())
            joined.union(*links)
            parts -= len(links) - 1


def _without_common_factors(normals: Normals) -> Normals:
    for _ in range(4):  # Columns, rows, columns, rows.
        lines = [(line, gcd(*line) or 1) for line in zip(*normals, strict=True)]
        normals = [[entry // divisor for entry in line] for line, divisor in lines]
    return normals
