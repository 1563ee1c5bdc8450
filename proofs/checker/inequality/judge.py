"""The judge of claims that an inequality holds wherever some assumptions do, or that it fails."""

from ..fields import Invalid, Record, record, require
from .branch import Branch
from .claim import Claim, comparisons
from .discrete_rules import LEMMAS
from .obligations import goals
from .points import holds_at, read_point
from .rules import apply

# What each rule takes on trust.
_TRUSTED = {
    "largest": "among variables that a symmetry exchanges, any one may be taken as the largest",
    "line": "Sturm's theorem, the mean value theorem and l'Hôpital's rule",
    "mean value": "the mean value theorem",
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

    @property
    def branch(self) -> Branch | None:
        """The open branch to which the next step applies."""
        return self._open[-1] if self._open else None

    def take(self, step: Record) -> None:
        if step["rule"] == "point":
            values = record(step, "the step", {"rule", "values"}).get("values")
            holds = holds_at(self._claim, read_point(values))
            require(holds is not None, "the point does not meet the assumptions")
            require(holds == self._is_true, "the point does not bear out the verdict")
            self._has_point = True
        elif step["rule"] == "goals":
            require(self._open is None, "the goals are set once, and only for a yes")
            record(step, "the step", {"rule", "invariant", "bases"})
            invariant, bases = (comparisons(step.get(key, [])) for key in ("invariant", "bases"))
            self._open = [goal.branch for goal in goals(self._claim, invariant, bases)][::-1]
        elif self._open:
            self._open += reversed(apply(self._open.pop(), step))
            if step["rule"] in _TRUSTED:
                self.lemmas.add(_TRUSTED[step["rule"]])
            if step["rule"] == "lemma":
                self.lemmas.add(LEMMAS[step["name"]].title)
        else:
            raise Invalid("there is no open goal")

    def conclude(self) -> None:
        require(self._open == [], "a goal is left open")
        require(self._has_point, "no point that meets the assumptions is given")
