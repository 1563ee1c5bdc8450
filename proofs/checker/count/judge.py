"""Claims that an architecture computes exactly so many functions on some points.

Soundness: if `conclude` returns, that is their number for all allowed weights, and so is any number
of classes. It trusts the lemmas that its evidence names: negation, sorted weights, deletion and
restriction, composition, nearest units, classes, and those of realizability. docs/spec/count.md
proves the first six.
"""

from collections import Counter
from typing import Any, Protocol

from ..fields import Record, big_integer, record, require
from ..heartbeat import beating
from ..question import Question
from .arrangement import RESTRICTION, count_regions
from .classes import FunctionClasses
from .composition import COMPOSITION, composed_classes, count_tuples
from .covers import NEAREST, ClassList, CoverSearch
from .tables import Tally, UnitLists
from .tree import NEGATION, CubeTree, SetTree

_COUNT_FIELDS = {"kind", "architecture", "unit", "hidden", "readout", "points", "count", "classes"}


class _Evidence(Protocol):
    def take(self, step: Record) -> None: ...

    def tally(self) -> Tally: ...


class Count:
    """Checks a count by the evidence that its first step calls for."""

    def __init__(self, claim: Record) -> None:
        self._claim = record(claim, "the claim", _COUNT_FIELDS)
        self._question = question = Question(claim, labelled=False)
        require(question.points, "there must be a point")
        self._count = big_integer(claim.get("count"), "the count")
        classes = record(claim.get("classes", {}), "classes", {"np", "npn"})
        require(not classes or (question.is_cube and len(question.outputs) == 1), "no such classes")
        self._classes = {key: big_integer(text, "classes") for key, text in classes.items()}
        self.lemmas: set[str] = set()
        self._evidence: _Evidence | None = None
        self._factors = 1  # The units of a single layer choose their functions independently.
        self.statement = (
            f"a {question.name} computes exactly {claim['count']} functions on {question.place}"
        ) + "".join(f", in {text} {key.upper()} classes" for key, text in classes.items())

    def take(self, step: Record) -> None:
        if self._evidence is None and step["rule"] == "method":
            self._evidence = self._by_method(step.get("name"))
        else:
            self._evidence = self._evidence or self._by_shape()
            self._evidence.take(step)

    def conclude(self) -> None:
        tally = (self._evidence or self._by_shape()).tally()
        total = tally["functions"]
        is_in_range = (total.bit_length() - 1) * self._factors < self._count.bit_length()
        is_right = is_in_range and total**self._factors == self._count
        require(
            is_right and self._classes.items() <= tally.items(), "the evidence counts otherwise"
        )

    def _by_shape(self) -> _Evidence:
        """Without a method: a tree for one layer of plain units, and otherwise class by class."""
        claim, question = self._claim, self._question
        shape, is_plain = (
            claim["architecture"],
            claim.keys().isdisjoint({"unit", "hidden", "readout"}),
        )
        if type(shape) is not list or len(shape) > 2 or not is_plain:
            asked = {key: claim[key] for key in claim.keys() - {"classes"}}
            return FunctionClasses(asked, question, self.lemmas)
        self._factors = len(question.outputs)
        if question.is_cube:
            return CubeTree(question.inputs, self.lemmas)
        return SetTree(list(dict.fromkeys(question.points)), self.lemmas)

    def _by_method(self, name: Any) -> _Evidence:
        question, shape = self._question, self._claim["architecture"]
        unit = question.units[question.inputs]
        is_layered = type(shape) is list and self._claim.keys().isdisjoint({"hidden", "readout"})
        is_free = unit.is_free and "fan_in" not in self._claim.get("unit", {})
        require(is_layered and is_free, "a method needs full layers of free threshold units")
        hidden, outputs = shape[1:-1], shape[-1]
        self.lemmas.add(RESTRICTION)
        if name == "restriction" and not hidden:
            self._factors = outputs
            return _Restriction(question)
        self.lemmas |= {NEGATION, COMPOSITION}
        if name == "composition" and hidden:
            return _Composition(UnitLists(question), hidden, outputs)
        is_shallow = len(hidden) == outputs == unit.degree == 1
        require(name == "covers" and is_shallow, "that method does not apply")
        self.lemmas.add(NEAREST)
        return _Covering(UnitLists(question), hidden[0])


class _Restriction:
    """One free unit has a function for each region that the points cut among its weights."""

    def __init__(self, question: Question) -> None:
        self._question = question

    def take(self, step: Record) -> None:
        require(False, "that method takes no steps")

    def tally(self) -> Tally:
        question = self._question
        unit = question.units[question.inputs]
        vectors = [question.features(unit, point) for point in beating(question.points)]
        return Counter(functions=count_regions(vectors))


class _Composition:
    def __init__(self, units: UnitLists, hidden: list[int], outputs: int) -> None:
        self._units, self._hidden, self._outputs = units, hidden, outputs

    def take(self, step: Record) -> None:
        self._units.take(step)

    def tally(self) -> Tally:
        if self._outputs > 1:
            return Counter(functions=count_tuples(self._units, self._hidden, self._outputs))
        tally: Tally = Counter()
        for table in composed_classes(self._units, self._hidden):
            tally.update(self._units.first.symmetries.measure(table)[0])
        return tally


class _Covering:
    def __init__(self, units: UnitLists, width: int) -> None:
        self._units, self._width, self._covers = units, width, CoverSearch(units)
        self._list = ClassList(units.first.symmetries)
        self._tally: Tally = Counter()

    def take(self, step: Record) -> None:
        if step["rule"] == "cover":
            table, tally = self._list.add(step)
            require(self._covers.width(step, table) <= self._width, "the cover is too wide")
            self._tally.update(tally)
        elif step["rule"] == "no cover":
            table, _ = self._list.add(step)
            require(not self._covers.exists(table, self._width), "the class has a cover")
        else:
            self._units.take(step)

    def tally(self) -> Tally:
        self._list.conclude()
        return self._tally
