"""Claims that an architecture computes exactly so many functions on some points."""

from ..fields import Record, big_integers, record, require
from ..question import Question
from .classes import FunctionClasses
from .tree import CubeTree, SetTree


class Count:
    """Checks a count: by a tree for one layer of plain units, and otherwise class by class."""

    def __init__(self, claim: Record) -> None:
        record(
            claim,
            "the claim",
            {"kind", "architecture", "unit", "hidden", "readout", "points", "count"},
        )
        question = Question(claim, labelled=False)
        require(question.points, "there must be a point")
        (self._count,) = big_integers([claim.get("count")], "the count", 1)
        self.lemmas: set[str] = set()
        # The units of a single layer choose their functions independently.
        self._factors = len(question.outputs)
        self._evidence: FunctionClasses | CubeTree | SetTree
        shape, is_plain = (
            claim["architecture"],
            claim.keys().isdisjoint({"unit", "hidden", "readout"}),
        )
        if type(shape) is not list or len(shape) > 2 or not is_plain:
            self._evidence, self._factors = FunctionClasses(claim, question, self.lemmas), 1
        elif type(claim["points"]) is dict:
            self._evidence = CubeTree(question.inputs, self.lemmas)
        else:
            self._evidence = SetTree(list(dict.fromkeys(question.points)), self.lemmas)
        self.statement = (
            f"a {question.name} computes exactly {claim['count']} functions on {question.place}"
        )

    def take(self, step: Record) -> None:
        self._evidence.take(step)

    def conclude(self) -> None:
        total = self._evidence.total()
        is_in_range = (total.bit_length() - 1) * self._factors < self._count.bit_length()
        require(
            is_in_range and total**self._factors == self._count, "the evidence counts otherwise"
        )
