"""Claims about the least width of one hidden layer: a network, and refutations below it."""

from .fields import Invalid, Record, integer, record, require
from .question import Question
from .realizability.judge import QUESTION_FIELDS, Realizability

PADDING = "padding (a network stays possible when a hidden unit is added)"

_CLAIM_FIELDS = {"kind", "verdict", "width", *QUESTION_FIELDS}


class Width:
    """`architecture` has the least width; where no width can work, it has width 1."""

    def __init__(self, claim: Record) -> None:
        record(claim, "the claim", _CLAIM_FIELDS)
        self._claim = claim
        self._question = question = Question(claim)
        self._width = len(question.units) - len(question.outputs)
        require(claim["architecture"] == self._shape(self._width), "not one hidden layer")
        self._verdict = claim.get("verdict")
        require(self._verdict in ("yes", "no"), "the verdict must be yes or no")
        least = self._width if self._verdict == "yes" else None
        require(claim.get("width") == least and type(claim.get("width")) is type(least), "no width")
        self.lemmas: set[str] = set()
        self._judge: Realizability | None = None
        self._settled: set[int] = set()
        task, layer = question.task, f"one hidden layer{question.kind_text}"
        self.statement = f"no network with {layer} gives {task}"
        if self._verdict == "yes":
            self.statement = f"the least width of {layer} that gives {task} is {self._width}"

    def take(self, step: Record) -> None:
        if step["rule"] == "width":
            self._close_part()
            width = integer(step.get("width"), "the width", range(1, self._width + 1))
            require(width not in self._settled, "the width is given twice")
            self._settled.add(width)
            verdict = self._verdict if width == self._width else "no"
            asked = {key: self._claim[key] for key in QUESTION_FIELDS & self._claim.keys()}
            self._judge = Realizability(
                asked | {"architecture": self._shape(width), "verdict": verdict}
            )
        else:
            if self._judge is None:
                raise Invalid("a width must come first")
            # Above hidden units, a witness is one point with both labels, whatever the width.
            require(
                self._verdict == "yes" or step["rule"] == "witness", "that covers one width only"
            )
            self._judge.take(step)

    def conclude(self) -> None:
        self._close_part()
        require(self._width in self._settled, "no evidence for the width itself")
        unit = self._question.units[self._question.inputs]
        can_idle = unit.has_bias or not unit.values or 0 in unit.values
        if "readout" in self._claim:  # AND and OR take a copy of a unit, and majority a constant.
            can_idle = unit.has_bias or self._claim["readout"] != "majority"
        if self._verdict == "yes" and len(self._settled) < self._width:
            require(can_idle, "units that cannot idle need a refutation of each smaller width")
            require(self._width - 1 in self._settled, "no refutation of one unit less")
            self.lemmas.add(PADDING)

    def _shape(self, width: int) -> list[int]:
        return [self._question.inputs, width, len(self._question.outputs)]

    def _close_part(self) -> None:
        if self._judge is not None:
            self._judge.conclude()
            self.lemmas |= self._judge.lemmas
