"""The judge of claims that an inequality holds wherever some assumptions do, or that it fails.

Soundness: if it concludes, some point meets the assumptions. For a yes the statement is defined and
true at every such point, and for a no it is defined and false at that one.

Trusted lemmas: those that the tables of rules name, and the `LEMMAS` of `discrete_rules`. A report
lists the ones that its proof used.
"""

from collections.abc import Mapping

from ..fields import Invalid, Record, array, record, require
from .branch import Branch
from .claim import Claim, comparisons
from .obligations import Goal, goals
from .points import ClaimAtPoint
from .rules import apply, rule_named
from .syntax import parse_formulas


class Inequality:
    """`proved` holds the earlier claims of which the proof may use instances."""

    def __init__(self, claim: Record, proved: Mapping[str, Claim] | None = None) -> None:
        self.claim, self._proved = Claim(claim), {} if proved is None else proved
        require(claim.get("verdict") in ("yes", "no"), "the verdict must be yes or no")
        self.is_true = claim["verdict"] == "yes"
        self._has_point, self._has_goals = False, not self.is_true
        self._open: list[Branch] = []
        self.lemmas: set[str] = set()
        self.statement = f"{'' if self.is_true else 'it is false that '}{self.claim}"

    @property
    def branch(self) -> Branch | None:
        """The open branch to which the next step applies."""
        return self._open[-1] if self._open else None

    def take(self, step: Record) -> None:
        if step["rule"] in ("point", "goals"):
            opened = self._of_point(step) if step["rule"] == "point" else self._of_statement(step)
            self._open += (goal.branch for goal in reversed(opened))
        elif self._open:
            self._open += reversed(apply(self._open.pop(), step))
            if trusted := rule_named(step["rule"]).trusted:
                self.lemmas.add(trusted)
            if step["rule"] == "lemma":
                from .discrete_rules import LEMMAS

                self.lemmas.add(LEMMAS[step["name"]].title)
        else:
            raise Invalid("there is no open goal")

    def _of_point(self, step: Record) -> list[Goal]:
        point = ClaimAtPoint(self.claim, record(step, "the step", {"rule", "values"}).get("values"))
        require(point.meets_assumptions(), "the point does not meet the assumptions")
        truth = point.truth()
        require(truth in (None, self.is_true), "the point does not bear out the verdict")
        self._has_point = True
        return point.goals + (point.refutation() if truth is None and not self.is_true else [])

    def _of_statement(self, step: Record) -> list[Goal]:
        require(not self._has_goals, "the goals are set once, and only for a yes")
        record(step, "the step", {"rule", "invariant", "bases", "via"})
        texts, entries = (array(step.get(key, []), key) for key in ("bases", "via"))
        bases = [formula for text in texts for formula in parse_formulas(text)]
        via = []
        if entries:
            from .steps import read_step

            via = [read_step(self.claim, entry, self._proved) for entry in entries]
        self._has_goals = True
        return list(goals(self.claim, comparisons(step.get("invariant", [])), bases, via))

    def conclude(self) -> None:
        require(self._has_goals and not self._open, "a goal is left open")
        require(self._has_point, "no point that meets the assumptions is given")
