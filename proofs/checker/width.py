"""Claims about the least width of one hidden layer: a network, and refutations below it.

Soundness: if `conclude` returns, then for a yes the claimed width gives the labels and no smaller
one does, and for a no, no width does. It trusts the lemmas of realizability, padding if some
smaller width has no refutation, and copies for `every width`. docs/spec/count.md proves those two.
"""

from typing import Any

from .every_width import EveryWidth
from .fields import Invalid, Record, integer, record, require
from .question import PLAIN, Question
from .realizability.judge import QUESTION_FIELDS, Realizability

PADDING = "padding (a network stays possible when a hidden unit is added)"

_CLAIM_FIELDS = {"kind", "verdict", "width", "skip", "hidden", *QUESTION_FIELDS}


class Width:
    """Checks that `architecture` has the least width. A claim that none works gives any width."""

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
        self._judge: Realizability | EveryWidth | None = None
        self._settled: set[int] = set()
        task, layer = question.task, f"one hidden layer{question.kind_text}"
        if "skip" in claim:
            is_alone = claim["skip"] is True and claim.keys().isdisjoint({"readout", "hidden"})
            require(is_alone, "skip must be true, with no readout and no ReLU units")
            layer += " with skip connections"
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
            self._judge = Realizability(self._asked(width) | {"verdict": verdict})
        elif step["rule"] == "every width" and self._verdict == "no" and self._judge is None:
            self._judge = EveryWidth(self._claim, self._question, step)
            self._settled.add(self._width)
        elif self._judge is None:
            raise Invalid("a width must come first")
        else:
            # Above hidden units, a witness is one point with both labels, whatever the width.
            is_general = step["rule"] == "witness" or isinstance(self._judge, EveryWidth)
            require(
                self._verdict == "yes" or is_general or self._is_widest,
                "that covers one width only",
            )
            self._judge.take(step)

    @property
    def _is_widest(self) -> bool:
        """Whether the outputs' fan-in lets them read no more hidden units than these."""
        question = self._question
        output = question.units[question.outputs[0]]
        can_ignore = 0 in (output.values or [0])
        return can_ignore and self._width >= len(question.outputs) * output.fan_in

    def conclude(self) -> None:
        self._close_part()
        require(self._width in self._settled, "no evidence for the width itself")
        unit = self._question.units[self._question.inputs]
        can_idle = unit.has_bias or not unit.values or 0 in unit.values
        if "readout" in self._claim:  # AND and OR take a copy of a unit, and majority a constant.
            can_idle = unit.has_bias or self._claim["readout"] != "majority"
        if self._verdict == "no" and self._is_widest:
            self.lemmas.add(PADDING)
        if self._verdict == "yes" and len(self._settled) < self._width:
            require(can_idle, "units that cannot idle need a refutation of each smaller width")
            require(self._width - 1 in self._settled, "no refutation of one unit less")
            self.lemmas.add(PADDING)

    def _asked(self, width: int) -> dict[str, Any]:
        """The question about this width. With skip connections it lists the units."""
        asked = {key: self._claim[key] for key in self._claim.keys() & {"hidden", *QUESTION_FIELDS}}
        if "skip" not in self._claim:
            return asked | {"architecture": self._shape(width)}
        kind, (inputs, _, outputs) = asked.pop("unit", PLAIN), self._shape(width)
        sizes = [inputs] * width + [inputs + width] * outputs
        units = [{"sources": list(range(size)), **kind} for size in sizes]
        nodes = list(range(inputs + width, inputs + len(sizes)))
        return asked | {"architecture": {"inputs": inputs, "units": units, "outputs": nodes}}

    def _shape(self, width: int) -> list[int]:
        return [self._question.inputs, width, len(self._question.outputs)]

    def _close_part(self) -> None:
        if self._judge is not None:
            self._judge.conclude()
            self.lemmas |= self._judge.lemmas
