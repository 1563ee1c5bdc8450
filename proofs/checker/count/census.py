"""Claims about how many functions of the cube have each least width of one hidden layer.

Soundness: if `conclude` returns, every class was listed once with its true least width, and the
claim adds them up. It trusts negation, composition, deletion and restriction, nearest units, and
the lemmas of any inner proofs of widths. docs/spec/count.md proves them.
"""

from collections import Counter

from ..fields import Record, integer, record, require
from ..question import Question
from ..width import Width
from .arrangement import RESTRICTION
from .composition import COMPOSITION
from .covers import NEAREST, ClassList, CoverSearch
from .tables import Tally, UnitLists, cube_symmetries
from .tree import NEGATION


class Census:
    """Checks how many functions of the cube, and NPN classes, have each least width."""

    def __init__(self, claim: Record) -> None:
        self._claim = record(claim, "the claim", {"kind", "inputs", "hidden", "widths"})
        self._inputs = inputs = integer(claim.get("inputs"), "inputs", range(1, 2**63))
        self._list = ClassList(cube_symmetries(inputs))
        self._asked = {key: claim[key] for key in claim.keys() & {"hidden"}}
        self._asked["points"] = {"cube": inputs}
        question = Question(self._asked | {"architecture": [inputs, 1, 1]}, labelled=False)
        self._units = UnitLists(question)
        self._covers = CoverSearch(self._units)
        self._judge: Width | None = None
        self._tallies: dict[int, Tally] = {}
        self.lemmas = {NEGATION, COMPOSITION}
        self.statement = (
            f"the functions of {inputs} inputs have the claim's numbers of functions and"
            f" NPN classes at each least width of one hidden layer{question.kind_text}"
        )

    def take(self, step: Record) -> None:
        if step["rule"] not in ("cover", "least width"):
            (self._judge or self._units).take(step)
            return
        self._close_proof()
        table, tally = self._list.add(step)
        if step["rule"] == "cover":
            require("hidden" not in self._asked, "a cover has threshold units")
            width = self._covers.width(step, table)
            require(not self._covers.exists(table, width - 1), "the class has a narrower cover")
            self.lemmas |= {RESTRICTION, NEAREST}
        else:
            width = integer(step.get("width"), "the width")
            labels = [f"{table:0{2**self._inputs}b}"[::-1]]
            claim = {"architecture": [self._inputs, width, 1], "labels": labels, "width": width}
            self._judge = Width(self._asked | claim | {"verdict": "yes"})
        self._tallies.setdefault(width, Counter()).update(tally)

    def conclude(self) -> None:
        self._close_proof()
        self._list.conclude()
        widths = {
            str(width): {"functions": str(tally["functions"]), "classes": str(tally["npn"])}
            for width, tally in self._tallies.items()
        }
        require(self._claim.get("widths") == widths, "the evidence counts otherwise")

    def _close_proof(self) -> None:
        if self._judge is not None:
            self._judge.conclude()
            self.lemmas |= self._judge.lemmas
        self._judge = None
