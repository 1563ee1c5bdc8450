"""Zaslavsky's theorem over orbits of flats, which counts chambers where symmetries are many.

A *flat* is the set of planes through some intersection of planes. The chambers number the sum of
|mu(F)| over all flats (Zaslavsky), and |F| |mu(F)| is the sum of |F - G| |mu(G)| over the flats G
just below F (Weisner, averaged over the planes of F). That rule needs no order of the planes, so
one flat can carry the *mass* of its whole orbit, the sum of |mu| over it.

Such a map keeps the form that the normals' own covariance defines, so it keeps their Gram matrix
in that form, and is fixed by where it sends a basis. The search follows the Gram matrix modulo a
prime, which loses no map; each map that it finds is confirmed exactly.
"""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from flint import fmpz_mat, nmod_mat

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import OutOfReach
from threshcap.models.base.matrices import Indices, Integers
from threshcap.solver.runtime.compiling import cross_modulo, inlined, kernel
from threshcap.solver.runtime.stage import Stage
from threshcap.solver.runtime.workers import Workers
from threshcap.solver.separability.linear_algebra import independent_columns

__all__ = ["MAX_ORBITS", "count_by_flats", "symmetry_table"]

_PRIME = 2**31 - 1
_MIXER = 0x2545F4914F6CDD1D
_MAX_NODES = 20_000

MAX_ORBITS = 30_000_000
_SHARD_WORK = 5 * 10**8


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


def count_by_flats(
    normals: Integers, prime: int, table: Integers, workers: Workers, name: str = "flats"
) -> int:
    """Count the chambers rank by rank, in stages of this `name`, given a group's `symmetry_table`.

    The normals must have full rank modulo a prime that divides no minor. The count times the square
    of the number of planes must fit in int64.
    """
    size, rank = normals.shape
    # A row is a flat, as a bitset, and then its mass.
    flats = np.array([[0] * (size // 64 + 1) + [1]])
    masses = [1]
    for _ in range(rank - 3):
        flats = _Level(normals, prime, table, flats).covers(workers, name)
        sizes = np.bitwise_count(flats[:, :-1].view(np.uint64)).sum(axis=1, dtype=np.int64)
        flats[:, -1], rest = np.divmod(flats[:, -1], sizes)
        assert not rest.any(), "an orbit of flats was split"
        masses.append(int(flats[:, -1].sum()))
    # So near the top, a large group costs more than it saves. The divisions wait for the sums.
    group = table if table.shape[1] < 100 * size else table[:, :1].copy()
    flats = _Level(normals, prime, group, flats).covers(workers, name)
    sums = _Level(normals, prime, table[:, :0].copy(), flats).covers(workers, name)
    highest = sum(Fraction(row[-1], row[0]) for row in sums.tolist())
    assert highest.denominator == 1, "an orbit of flats was split"
    # The masses' alternating sum is 0, so every other rank gives half the count.
    return 2 * (int(highest) + sum(masses[::-2]))


@dataclass(frozen=True)
class _Level:
    """The flats of one rank, one for each orbit."""

    normals: Integers
    prime: int
    table: Integers
    flats: Integers

    @property
    def _step(self) -> int:
        size = len(self.normals)
        return min(1 + _SHARD_WORK // (size * (self.table.shape[1] + 20 * size)), 2**20 // size)

    def covers(self, workers: Workers, name: str) -> Integers:
        """Return the orbits of the flats of the next rank, each with its mass times its size."""
        parts = [self.flats[:0]]

        def collect(_: int, rows: Integers) -> None:
            parts.append(rows.reshape(-1, self.flats.shape[1]))
            if sum(map(len, parts[1:])) > len(parts[0]) + 2**20:
                parts[:] = [_merged(np.concatenate(parts))]
                if len(parts[0]) > MAX_ORBITS:
                    raise OutOfReach(f"its flats fall into more than {MAX_ORBITS:,} orbits")

        shards = -(-len(self.flats) // self._step)
        basis = self.normals, self.flats, self.table.shape, self._step
        workers.each(Stage(name, shards, self.run, basis), collect)
        return _merged(np.concatenate(parts))

    def run(self, shard: int, stop: Integers) -> Integers:
        flats = self.flats[shard * self._step : (shard + 1) * self._step]
        found = np.zeros((len(flats) * len(self.normals), flats.shape[1]), dtype=np.int64)
        inverse = (pow(self.prime, -1, 2**64) + 2**63) % 2**64 - 2**63
        amount = _find_covers(self.normals, self.prime, inverse, self.table, flats, found, stop)
        return _merged(found[:amount]).ravel()


def _merged(rows: Integers) -> Integers:
    """Return one row for each flat, with the sum of its masses."""
    if not len(rows):
        return rows
    rows = rows[np.lexsort(rows.T[:-1])]
    is_first = np.ones(len(rows), dtype=bool)
    is_first[1:] = (rows[1:, :-1] != rows[:-1, :-1]).any(axis=1)
    merged: Integers = rows[is_first]
    merged[:, -1] = np.add.reduceat(rows[:, -1], np.flatnonzero(is_first))
    return merged


@kernel
def _find_covers(
    normals: Integers,
    prime: int,
    inverse: int,
    table: Integers,
    flats: Integers,
    found: Integers,
    stop: Integers,
) -> int:
    """Write a row for each flat just above one of `flats`, and return the number of rows.

    A row holds the representative of the flat's orbit, and the lower flat's mass times the planes
    added. With an empty table, the product of the two flats' sizes replaces the representative.
    """
    size, words = len(normals), flats.shape[1] - 1
    vectors, members = np.empty_like(normals), np.empty(size, dtype=np.int64)
    leads, image = np.empty(size, dtype=np.int64), np.empty(words, dtype=np.int64)
    scores = np.empty((2, table.shape[1]), dtype=np.uint32)
    amount = 0
    for row in range(len(flats)):
        inside = 0
        for j in range(size):
            if flats[row, j >> 6] >> (j & 63) & 1:
                members[inside] = j
                inside += 1
        _contract(normals, members[:inside], vectors, leads, prime, inverse)
        scores[0, :] = 0
        for j in members[:inside]:
            _add_scores(scores[0], table[j], scores[0])
        for first in range(size):
            if stop[0]:
                return 0
            if leads[first] < 0:
                continue
            total = _gather_parallel(vectors, leads, first, members, inside, prime, inverse)
            if table.shape[1]:
                _add_scores(scores[0], table[first], scores[1])
                for j in members[inside + 1 : total]:
                    _add_scores(scores[1], table[j], scores[1])
                _least_image(scores[1], table, members[:total], image, found[amount])
            else:
                found[amount, 0] = inside * total
            found[amount, words] = flats[row, words] * (total - inside)
            amount += 1
    return amount


@inlined
def _contract(
    normals: Integers, flat: Integers, vectors: Integers, leads: Integers, prime: int, inverse: int
) -> None:
    """Reduce the normals modulo the flat's span. A lead is the first nonzero entry, or -1."""
    size, rank = normals.shape
    for j in range(size):
        for k in range(rank):
            vectors[j, k] = normals[j, k]
    for member in flat:
        lead = _lead(vectors, member)
        for j in range(size if lead >= 0 else 0):
            pivot, factor = vectors[member, lead], vectors[j, lead]
            for k in range(rank if factor and j != member else 0):
                entry, other = vectors[j, k], vectors[member, k]
                vectors[j, k] = cross_modulo(entry, pivot, other, factor, prime, inverse)
        vectors[member, :] = 0
    for j in range(size):
        leads[j] = _lead(vectors, j)


@inlined
def _lead(vectors: Integers, j: int) -> int:
    for k in range(vectors.shape[1]):
        if vectors[j, k]:
            return k
    return -1


@inlined
def _gather_parallel(
    vectors: Integers,
    leads: Integers,
    first: int,
    members: Integers,
    total: int,
    prime: int,
    inverse: int,
) -> int:
    """Append to the first `total` members the planes parallel to `first`, and mark them done."""
    lead, rank = leads[first], vectors.shape[1]
    for j in range(first, len(leads)):
        if leads[j] == lead:
            k, a, b = rank - 1, vectors[first, lead], vectors[j, lead]
            while k > lead and not cross_modulo(
                vectors[j, k], a, vectors[first, k], b, prime, inverse
            ):
                k -= 1
            if k == lead:
                members[total], leads[j] = j, -1
                total += 1
    return total


@inlined
def _add_scores(before: Integers, images: Integers, after: Integers) -> None:
    """Add a plane to a flat's score under each symmetry: the sum of hashes of the images."""
    for g in range(len(images)):
        mixed = np.uint32(np.uint32(images[g] + 1) * np.uint32(0x9E3779B1))
        after[g] = before[g] + np.uint32(mixed ^ mixed >> np.uint32(15)) * np.uint32(0x85EBCA6B)


@inlined
def _least_image(
    scores: Integers, table: Integers, members: Integers, image: Integers, best: Integers
) -> None:
    """Write to `best` the flat's image with the least score, and of those the least bitset."""
    least = scores[0]
    for g in range(len(scores)):
        least = min(least, scores[g])
    is_first = True
    for block in range(0, len(scores), 256):
        part, ties = scores[block : block + 256], np.uint32(0)
        for g in range(len(part)):
            ties = np.uint32(ties + (part[g] == least))
        for g in range(len(part) if ties else 0):
            if part[g] == least:
                image[:] = 0
                for j in members:
                    plane = np.int64(table[j, block + g])
                    image[plane >> 6] |= 1 << (plane & 63)
                word = 0
                while word < len(image) - 1 and image[word] == best[word]:
                    word += 1
                for k in range(len(image) if is_first or image[word] < best[word] else 0):
                    best[k] = image[k]
                is_first = False
