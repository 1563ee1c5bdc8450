"""Individualisation and refinement, to find the linear maps that permute an arrangement's planes.

Such a map keeps the form that the normals' own covariance defines, so it keeps their Gram matrix
in that form, and is fixed by where it sends a basis. The search follows the Gram matrix modulo a
prime, which loses no map; each map that it finds is confirmed exactly.
"""

import numpy as np
from flint import fmpz_mat, nmod_mat

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Indices, Integers
from threshcap.solver.separability.linear_algebra import independent_columns

__all__ = ["symmetry_table"]

_PRIME = 2**31 - 1
_MIXER = 0x2545F4914F6CDD1D
_MAX_NODES = 20_000


class _GivenUp(Exception):
    """The search is given up, and the subgroup found so far is used."""


def symmetry_table(normals: list[list[int]], most: int, deadline: Deadline) -> Integers:
    """Return a group of at most `most` symmetries. Column g lists where the g-th sends each plane.

    The normals must be primitive, and no two parallel.
    """
    size = len(normals)
    table = np.arange(size, dtype=np.uint16)[:, None]
    try:
        search = _AutomorphismSearch(normals, deadline)
        generators: list[Indices] = []
        # Up a chain of subgroups, each of which fixes one normal of the basis fewer.
        for depth in reversed(range(len(search.basis))):
            cosets = search.cosets(depth, generators)
            if depth == 0:  # Negating all the normals moves no plane.
                cosets = {image % size: element for image, element in cosets.items()}
            if len(cosets) * table.shape[1] > most:
                break
            moves = [(element[:size] % size).astype(np.uint16) for element in cosets.values()]
            table = np.hstack([move[table] for move in moves])
    except (ZeroDivisionError, _GivenUp):
        pass
    return table


class _AutomorphismSearch:
    """A backtracking search for symmetries of n normals. Index n + j is normal j negated."""

    def __init__(self, normals: list[list[int]], deadline: Deadline) -> None:
        self._deadline, self._nodes = deadline, 0
        exact = np.array(normals, dtype=object)
        self.basis = independent_columns(exact.T, exactly=True)
        self._signed = np.vstack([exact, -exact])[:, independent_columns(exact, exactly=True)]
        residues = (self._signed % _PRIME).astype(np.int64)
        matrix = nmod_mat(residues.tolist(), _PRIME)
        duals = ((matrix.transpose() * matrix).inv() * matrix.transpose()).tolist()
        self._gram = np.zeros((len(residues), len(residues)), dtype=np.int64)
        for column, dual in zip(residues.T, duals, strict=True):
            self._gram += np.outer(column, list(map(int, dual))) % _PRIME
        self._gram %= _PRIME
        # What tells the normals apart once so many of the basis are pinned.
        self._marks = [self._gram.diagonal()]
        for pinned in self.basis:
            self._marks.append(self._refined(self._marks[-1], pinned))

    def cosets(self, depth: int, generators: list[Indices]) -> dict[int, Indices]:
        """Return a map to each image of basis normal `depth`, which fixes those before it."""
        point, marks = self.basis[depth], self._marks[depth]
        found = {point: np.arange(len(marks))}
        for image in np.flatnonzero(marks == marks[point]).tolist():
            if image in found or (element := self._extend(depth, marks, image)) is None:
                continue
            generators.append(element)
            for known in (reached := list(found)):  # The list grows until it is the orbit.
                for generator in generators:
                    if (further := int(generator[known])) not in found:
                        found[further] = generator[found[known]]
                        reached.append(further)
        return found

    def _refined(self, marks: Integers, pinned: int) -> Integers:
        mixed: Integers = (marks ^ marks >> 29) * _MIXER + self._gram[pinned]
        return mixed

    def _extend(self, depth: int, marks: Integers, image: int) -> Indices | None:
        self._deadline.check()
        self._nodes += 1
        if self._nodes > _MAX_NODES:
            raise _GivenUp
        marks, wanted = self._refined(marks, image), self._marks[depth + 1]
        if not np.array_equal(np.sort(marks), np.sort(wanted)):
            return None
        if depth + 1 == len(self.basis):
            return self._confirmed(marks, wanted)
        for following in np.flatnonzero(marks == wanted[self.basis[depth + 1]]).tolist():
            if (element := self._extend(depth + 1, marks, following)) is not None:
                return element
        return None

    def _confirmed(self, marks: Integers, wanted: Integers) -> Indices:
        element = np.empty(len(marks), dtype=np.intp)
        element[np.argsort(wanted)] = np.argsort(marks)
        side_by_side = np.hstack([self._signed, self._signed[element]])
        if fmpz_mat(side_by_side.tolist()).rank() != len(self.basis):
            raise _GivenUp  # The prime misled, so the search may be incomplete.
        return element
