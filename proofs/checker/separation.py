"""Claims of weak separation: a hyperplane has no labelled row on its wrong side, and one off it.

Soundness: if the steps are accepted, the rows `on_plane` are exactly the labelled rows that lie on
every hyperplane with no row on its wrong side. The `unit` is such a hyperplane, and has all other
rows off it. The `witness` has a weighted sum of their signed margins that is 0 whatever the
weights, so if none is negative, all are 0. No lemma is trusted.
"""

from math import lcm
from operator import mul

from .fields import Record, array, big_integer, big_integers, record, require
from .heartbeat import beating
from .question import Question

_CLAIM_FIELDS = {"kind", "architecture", "points", "labels", "verdict", "on_plane"}


class Separation:
    def __init__(self, claim: Record) -> None:
        question = Question(record(claim, "the claim", _CLAIM_FIELDS))
        require(claim["architecture"] == [question.inputs, 1], "the claim is about one neuron")
        listed = [question.row(row) for row in array(claim.get("on_plane"), "on_plane")]
        self._on_plane = {row: 1 if question.label(0, row) else -1 for row in listed}
        require(len(self._on_plane) == len(listed), "a row is listed twice")
        self._question, self.lemmas = question, set[str]()
        is_yes = len(listed) < len(question.points) - question.labels[0].count("-")
        require(claim.get("verdict") == ("yes" if is_yes else "no"), "on_plane denies the verdict")
        self._needed = set(["unit"] * is_yes + ["witness"] * bool(listed))
        self.statement = f"the labelled classes of {question.place} are " + (
            "weakly separated: some hyperplane has no row on its wrong side and a row off it, and "
            f"the number of rows that lie on every such hyperplane is {len(listed)}"
            if is_yes
            else "not even weakly separated: a hyperplane with no row on its wrong side holds all"
        )

    def take(self, step: Record) -> None:
        require(step["rule"] in self._needed, "that step is unknown, needless or repeated")
        self._needed.remove(step["rule"])
        (self._check_plane if step["rule"] == "unit" else self._check_witness)(step)

    def conclude(self) -> None:
        require(not self._needed, "the unit or the witness is missing")

    def _check_plane(self, step: Record) -> None:
        question = self._question
        weights = big_integers(step.get("weights"), "weights", question.inputs)
        plane = (*weights, big_integer(step.get("bias"), "biases"))
        for row, label in enumerate(beating(question.labels[0])):
            total = sum(map(mul, plane, question.points[row]))
            margin = total if label == "1" else -total
            is_right = margin == 0 if row in self._on_plane else margin > 0
            require(label == "-" or is_right, f"the hyperplane misplaces row {row + 1}")

    def _check_witness(self, step: Record) -> None:
        vectors = [self._question.points[row] for row in self._on_plane]
        multipliers = big_integers(step.get("multipliers"), "multipliers", len(vectors))
        require(min(multipliers) > 0, "multipliers must be positive")
        common = lcm(*{vector[-1] for vector in vectors})
        terms = zip(multipliers, self._on_plane.values(), vectors, strict=True)
        factors = [sign * m * (common // vector[-1]) for m, sign, vector in terms]
        sums = (sum(map(mul, factors, column)) for column in beating(zip(*vectors, strict=True)))
        require(not any(sums), "the weighted sums differ")
