"""Claims that an architecture with one output gives every labelling to some points.

Soundness: if `conclude` returns, each labelling of the points is computed by allowed weights.
A construction trusts the lemma on paths, and one of faces, sweep and axes; docs/spec/shattering.md
proves them. A list of classes trusts the lemmas of a count.
"""

from dataclasses import replace
from operator import mul

from .count.classes import FunctionClasses
from .fields import Record, array, big_integers, record, require
from .question import Question, Unit, Vector

FACES = "faces (a unit labels independent points on its hyperplane at will, by a small tilt)"
SWEEP = "sweep (k units on parallel hyperplanes, and one above them, shatter any k + 1 points)"
AXES = "axes (one weight decides the label of the point on its axis)"

_PRIME = 2**61 - 1


class Shattering:
    """Checks one construction, or else a network for each class of labellings."""

    def __init__(self, claim: Record) -> None:
        record(claim, "the claim", {"kind", "architecture", "unit", "hidden", "readout", "points"})
        self._claim = claim
        self._question = question = Question(claim, labelled=False)
        require(len(question.outputs) == 1, "there must be one output")
        size = len(question.points)
        require(0 < size == len(set(question.points)), "the points must be distinct")
        self.lemmas: set[str] = set()
        self._classes: FunctionClasses | None = None
        self._is_constructed = False
        self.statement = (
            f"a {question.name} shatters {question.place}, so its VC dimension is at least {size}"
        )

    def take(self, step: Record) -> None:
        require(not self._is_constructed, "a construction is the only step")
        rule = {"faces": self._faces, "sweep": self._sweep, "axes": self._axes}.get(step["rule"])
        if rule and self._classes is None:
            rule(step, *self._subnetwork(step))
            self._is_constructed = True
        else:
            self._classes = self._classes or FunctionClasses(
                self._claim, self._question, self.lemmas
            )
            self._classes.take(step)

    def conclude(self) -> None:
        if not self._is_constructed:
            total = self._classes.tally()["functions"] if self._classes else 0
            require(total == 2 ** len(self._question.points), "some labelling has no network")

    def _subnetwork(self, step: Record) -> tuple[list[Unit], Unit | None]:
        """Check that `units` read every input, and that `path` can carry a value to the output.

        Returns those units without their hidden sources, and the first unit of the path.
        """
        question, inputs = self._question, tuple(range(self._question.inputs))
        nodes = list(map(question.node, array(step.get("units"), "units")))
        path = list(map(question.node, array(step.get("path"), "the path")))
        used = {*nodes, *path}
        require(nodes and len(used) == len(nodes) + len(path), "the units must be distinct")
        unshared = question.units.keys() - {*question.shares, *question.shares.values()}
        is_plain = len(path) == 1 and self._claim.keys().isdisjoint({"unit", "readout"})
        require(used <= unshared and (is_plain or not question.has_relu), "shared, or unusual ReLU")
        require((path[-1:] or nodes) == question.outputs, "the path must end at the output")
        pinned: set[int] = set()
        for read, node in zip([nodes, *([node] for node in path)], path, strict=False):
            self._check_link(read, question.units[node], unshared - used, pinned)
        units = [question.units[node] for node in nodes]
        for unit in units:
            require(unit.sources[: len(inputs)] == inputs, "a unit does not read every input")
            can_ignore = unit.sources == inputs or not unit.values or 0 in unit.values
            require(can_ignore and unit.quota is None, "a unit cannot choose its weights")
        fan_in = min(unit.fan_in for unit in units)
        require(not any(any(x[fan_in:-1]) for x in question.points), "the points pass the fan-in")
        combiner = question.units[path[0]] if path else None
        return [replace(unit, sources=inputs) for unit in units], combiner

    def _check_link(self, read: list[int], unit: Unit, unused: set[int], pinned: set[int]) -> None:
        """Check that a unit of the path can join the units `read`, whatever else it reads.

        A bias absorbs any constant sources, but a fixed gate needs particular values from them. So
        it adds them to those `pinned`, which no later gate may need.
        """
        require(set(read) <= set(unit.sources), "the path is not connected")
        require(unit.has_bias and unit.values != range(1), "a unit of the path cannot copy")
        most = unit.fan_in
        if unit.values and not (0 in unit.values and 1 in unit.values):
            others = set(unit.sources).difference(read)
            for source in others:
                idle = self._question.units[source] if source in unused else None
                require(idle and idle.has_bias and not idle.quota, "a source cannot be constant")
            most = 1
            if unit.quota:
                require(pinned.isdisjoint(others), "two fixed gates need one source to be constant")
                pinned |= others
                most = max(unit.quota, len(unit.sources) - unit.quota + 1)
        require(len(read) <= most, "a unit of the path cannot join so many")

    def _faces(self, step: Record, units: list[Unit], combiner: Unit | None) -> None:
        question = self._question
        faces = [
            record(f, "a face", {"rows", "plane"})
            for f in array(step.get("faces"), "faces", len(units))
        ]
        blocks = [set(map(question.row, array(face.get("rows"), "rows"))) for face in faces]
        spare = set(range(len(question.points))).difference(*blocks)
        require(len(spare) <= bool(combiner and combiner.is_free), "too many points are on no face")
        require(len(units) == 1 or all(unit.is_free for unit in units), "the units are not free")
        for unit, face, block in zip(units, faces, blocks, strict=True):
            require(not unit.values and not unit.nonnegative, "a face needs real weights")
            plane = big_integers(face.get("plane"), "the plane", unit.weight_count + 1)
            require(unit.has_bias or plane[-1] == 0, "this unit has no bias")
            vectors = [question.features(unit, point) for point in question.points]
            for row, vector in enumerate(vectors):
                height = sum(map(mul, plane, vector))
                is_right = (
                    height == 0 if row in block else height != 0 if row in spare else height < 0
                )
                require(is_right, f"row {row + 1} is on the wrong side of a plane")
            on_face = [vectors[row] if unit.has_bias else vectors[row][:-1] for row in block]
            require(_are_independent(on_face), "the points of a face are not independent")
        self.lemmas.add(FACES)

    def _sweep(self, step: Record, units: list[Unit], combiner: Unit | None) -> None:
        require(
            all(unit and unit.is_free for unit in (combiner, *units)), "a sweep needs free units"
        )
        require(len(self._question.points) <= len(units) + 1, "too many points for these units")
        self.lemmas.add(SWEEP)

    def _axes(self, step: Record, units: list[Unit], combiner: Unit | None) -> None:
        require(len(units) == 1, "the axes take one unit")
        unit, points = units[0], self._question.points
        entries = [[(k, x, point[-1]) for k, x in enumerate(point[:-1]) if x] for point in points]
        steps = {entry[1:] for nonzero in entries for entry in nonzero}
        is_on_axes = max(map(len, entries)) == 1 and steps in ({(1, 1)}, {(-1, 1)})
        require(is_on_axes, "the points must be unit vectors, or their opposites, or the origin")
        weights = unit.values or range(0 if unit.nonnegative else -1, 2)
        low, high = sorted(weight * min(steps)[0] for weight in (weights[0], weights[-1]))
        if all(entries):
            require(low < high and (unit.has_bias or low < 0 <= high), "the weights cannot do it")
        else:
            require(unit.has_bias and low < 0 < high, "the weights cannot label the origin too")
        self.lemmas.add(AXES)


def _are_independent(vectors: list[Vector]) -> bool:
    """Gaussian elimination modulo a prime. What is independent there is so over the rationals."""
    basis: dict[int, list[int]] = {}  # Each vector has 1 at its key, and 0 at the earlier keys.
    for vector in vectors:
        rest = [x % _PRIME for x in vector]
        for column, other in basis.items():
            if factor := rest[column]:
                rest = [(x - factor * y) % _PRIME for x, y in zip(rest, other, strict=True)]
        column = next((k for k, x in enumerate(rest) if x), -1)
        if column < 0:
            return False
        inverse = pow(rest[column], -1, _PRIME)
        basis[column] = [x * inverse % _PRIME for x in rest]
    return True
