"""The judge of claims that an inequality holds wherever some assumptions do, or that it fails."""

from typing import Any

from ..fields import Invalid, Record, record, require
from .expansion import real_number
from .obligations import Claim, Point, comparisons
from .rules import Branch

_LEMMAS = {
    "largest": "among variables that a symmetry exchanges, any one may be taken as the largest",
    "line": "Sturm's theorem, the mean value theorem and l'Hôpital's rule",
    "tangent": "exp(u) >= 1 + u for all real u",
}


class Inequality:
    def __init__(self, claim: Record) -> None:
        self._claim = Claim(claim)
        require(claim.get("verdict") in ("yes", "no"), "the verdict must be yes or no")
        self._is_true = claim["verdict"] == "yes"
        self._has_point = False
        self._open: list[Branch] | None = None if self._is_true else []
        self.lemmas: set[str] = set()
        self.statement = f"{'' if self._is_true else 'it is false that '}{self._claim}"

    def take(self, step: Record) -> None:
        if step["rule"] == "point":
            values = record(step, "the step", {"rule", "values"}).get("values")
            holds = self._claim.holds_at(read_point(values))
            require(holds is not None, "the point does not meet the assumptions")
            require(holds == self._is_true, "the point does not bear out the verdict")
            self._has_point = True
        elif step["rule"] == "goals":
            require(self._open is None, "the goals are set once, and only for a yes")
            invariant = comparisons(
                record(step, "the step", {"rule", "invariant"}).get("invariant", [])
            )
            self._open = [goal.branch for goal in self._claim.goals(invariant)][::-1]
        elif self._open:
            self._open += reversed(self._open.pop().apply(step))
            if step["rule"] in _LEMMAS:
                self.lemmas.add(_LEMMAS[step["rule"]])
        else:
            raise Invalid("there is no open goal")

    def conclude(self) -> None:
        require(self._open == [], "a goal is left open")
        require(self._has_point, "no point that meets the assumptions is given")


def read_point(values: Any) -> Point:
    require(type(values) is dict, "the values must be an object")
    return {
        name: list(map(real_number, value)) if type(value) is list else real_number(value)
        for name, value in values.items()
    }
