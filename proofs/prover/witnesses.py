"""Points that meet the assumptions: an example, and perhaps a counterexample.

With a series, or a range without end, a point needs proofs, and a sequence may need a rule.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, partial
from math import ceil, floor
from typing import Any, NamedTuple

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError
from threshcap.models.evidence import Step
from threshcap.proofs.checker.heartbeat import paced
from threshcap.proofs.checker.inequality import algebra
from threshcap.proofs.checker.inequality.algebra import (
    ONE,
    Poly,
    Symbol,
    Undecided,
    Undefined,
    alone,
    constant,
)
from threshcap.proofs.checker.inequality.branch import Branch, folds_in
from threshcap.proofs.checker.inequality.claim import Claim
from threshcap.proofs.checker.inequality.expansion import Reader, expression
from threshcap.proofs.checker.inequality.facts import domain
from threshcap.proofs.checker.inequality.functions import substitute, term_at
from threshcap.proofs.checker.inequality.obligations import Goal
from threshcap.proofs.checker.inequality.points import ClaimAtPoint
from threshcap.proofs.checker.inequality.sequences import has_series
from threshcap.proofs.prover.base.exact import approximate, ball_sign, evaluate, written
from threshcap.proofs.prover.base.search import Values
from threshcap.proofs.prover.base.state import SETBACKS, Proof, State
from threshcap.proofs.prover.explain import point_text
from threshcap.proofs.prover.strategy import Refuter
from threshcap.proofs.prover.unrolling import term_symbol

__all__ = ["ProvedPoint", "Witnesses", "smaller_counterexample"]

# Whole sequences to try where those from a few entries fail.
_CLOSED_FORMS = ("0", "0", "1", "2^(-i)", "2^(-i - 1)", "i", "-i", "2^i", "2^(1 - i)", "-2^(-i)")
# Sequences from x[1] on, for claims that fail only at some length.
_LONG_SEQUENCES = ("i^3", "1", "1/i", "2^i", "(-1)^i", "i", "2^(-i)")
# How many points may fail to be proved, at each level.
_FAILURES = (6, 20, 60)
_SECONDS_FOR_A_GOAL = (1.5, 3, 6)
_MAX_SHRUNK_VALUES = 16
_SECONDS_FOR_SHRINKING = 0.5


class ProvedPoint(NamedTuple):
    """The values of a step `point`, and that step with the proofs that it needs."""

    point: dict[str, Any]
    steps: list[Step]


class Witnesses:
    """Keeps the first `example` and the first `counterexample` among the points it is shown."""

    def __init__(self, claim: Claim, deadline: Deadline) -> None:
        self._claim, self._deadline = claim, deadline
        self.example: ProvedPoint | None = None
        self.counterexample: ProvedPoint | None = None
        self.level, self._failures = 0, set[tuple[Branch, int]]()

    @cached_property
    def _truncated(self) -> Claim:
        statement = re.sub(r",\s*+∞", ", 5", self._claim.record["statement"])
        return Claim({**self._claim.record, "statement": statement})

    def judge(self, values: Values, length: int = 0) -> bool | None:
        """Whether the claim seems to hold at a point, or None if that fails the assumptions."""
        point = self._written(values)
        point |= {str(k): written(v, "x", as_root=True) for k, v in values.items() if k[-1] == "]"}
        for name in self._claim.terms:
            terms = (values.get(term_symbol(name, k), ONE) for k in range(length))
            point[name] = [written(term, name, as_root=True) for term in terms]
        if not any(part.guards for part in self._claim.general):
            return self._judged(point)
        truths = []
        for candidate in (point, *self._continued(point, values)):
            with suppress(*SETBACKS):
                truths.append(self._judged(candidate))
                if truths[-1] is False:
                    return False
        return any(truths) or None

    def try_closed_forms(self, values: Values) -> None:
        if not self.example:
            self._failures.clear()  # These get their turn, however many other points failed.
        for rule in _CLOSED_FORMS:
            with suppress(*SETBACKS):
                self._judged(
                    self._written(values) | {f"{x}[i]": rule for x in self._claim.sequences}
                )

    def try_long_sequences(self, values: Values, length: int) -> None:
        """Give each integer this value. If the claim then fails, bisect for a smaller one."""
        claim = self._claim

        def point(rule: str, length: int) -> dict[str, Any]:
            first = str(substitute(expression(rule), {Symbol("i"): ONE}))
            entries = {
                f"{x}[{i}]": v for x in claim.sequences for i, v in ((1, first), ("i", rule))
            }
            lengths = {x: str(length) for x in claim.parameters if x in claim.integers}
            return self._written(values) | lengths | entries

        def fails(rule: str, length: int) -> bool:
            with suppress(*SETBACKS):
                evaluation = ClaimAtPoint(claim, point(rule, length))
                return evaluation.meets_assumptions() and evaluation.truth() is False
            return False

        for rule in _LONG_SEQUENCES:
            if not self.counterexample and fails(rule, length):
                least = bisect_left(range(length), True, key=partial(fails, rule))
                with suppress(*SETBACKS):
                    self._judged(point(rule, least))

    def _written(self, values: Values) -> dict[str, Any]:
        names = self._claim.parameters
        return {x: written(values.get(Symbol(x), ONE), x, as_root=True) for x in names}

    def _judged(self, point: dict[str, Any]) -> bool | None:
        if self.counterexample and self._claim.sequences:
            return False
        self._deadline.check()
        evaluation = ClaimAtPoint(self._claim, point)
        try:
            if not evaluation.meets_assumptions():
                return None
            truth = evaluation.truth()
            if truth is None:  # A first term may be undefined.
                with suppress(Undecided):
                    ClaimAtPoint(self._truncated, point).truth()
            refutation = evaluation.refutation() if truth is None else []
        except Undefined as error:
            if self._witness(point, evaluation.goals) is None:
                return None
            place = f" at {point_text(point)}, which the assumptions allow" if point else ""
            advice = "; Euler's number is exp(1)" if "e" in point else ""
            raise InputError(f"{error}{place}{advice}") from None
        if truth is False or (truth is None and _seem_provable(refutation)):
            found = self.counterexample or self._witness(point, evaluation.goals + refutation)
            self.counterexample = found
            if found or truth is False:
                return False if found else None
        self.example = self.example or self._witness(point, evaluation.goals)
        return True if self.example else None

    def _witness(self, point: dict[str, Any], goals: Sequence[Goal]) -> ProvedPoint | None:
        steps: list[Step] = [{"rule": "point", "values": point}]
        if goals and (len(self._failures) >= _FAILURES[self.level] or not _seem_provable(goals)):
            return None
        for goal in goals:
            if not (proof := self._proof(goal.branch)):
                return None
            steps += proof.steps()
        return ProvedPoint(point, steps)

    def _proof(self, branch: Branch) -> Proof | None:
        """A short search, since the next point may be easier."""
        if (branch, self.level) in self._failures:
            return None
        brief, proof = self._deadline.with_budget(_SECONDS_FOR_A_GOAL[self.level], ""), None
        with suppress(Unfinished), paced(brief.check):
            state = State(branch, len(branch.facts) - 1)
            proof = Refuter(brief, lambda _: None).attempt(state, min(self.level, 1))
        self._deadline.check()
        if not proof:
            self._failures.add((branch, self.level))
        return proof

    def _continued(self, point: dict[str, Any], values: Values) -> Iterator[dict[str, Any]]:
        """The point with rules that just meet the recurrences, after its first entries or all."""
        rules = self._rules(values)
        places = sorted({int(key.partition("[")[2][:-1]) for key in point if key[-1] == "]"})
        late = tuple(f"[{place}]" for place in places[max(self._claim.reach, 1) :])
        short = {key: value for key, value in point.items() if not key.endswith(late)}
        for k in range(max(map(len, rules.values()), default=0)):
            chosen = {f"{x}[i]": str(options[k % len(options)]) for x, options in rules.items()}
            yield from (start | chosen for start in [short, *[point] * bool(late)])

    def _rules(self, values: Values) -> dict[str, list[Poly]]:
        """For each sequence, values for x[i] that an assumption suggests, from earlier entries."""
        claim, i = self._claim, Symbol("i")
        rules: dict[str, tuple[int, list[Poly]]] = {}
        for part in claim.general:
            indices = part.names() & claim.indices
            if not part.guards or len(indices) > 1 or has_series([part]):
                continue
            known = {x: values.get(Symbol(x), ONE) for x in claim.parameters}
            with suppress(*SETBACKS):
                poly, signs = Reader(known | {min(indices): alone(i)}).fact(
                    part._replace(guards=())
                )
                entries = {s for s, _ in poly.all_powers() if s.kind == "entry"}
                shifts = {s: (s.arguments[1] - alone(i)).rational for s in sorted(entries)}
                for last in (
                    s for s in shifts if shifts[s] == max(c or 0 for c in shifts.values())
                ):
                    slope = algebra.divided(poly - substitute(poly, {last: Poly()}), ((last, 1),))
                    if last in dict(slope.all_powers()) or not slope.terms:
                        continue
                    root = -substitute(poly, {last: Poly()}) * algebra.inverse(slope)
                    root = substitute(root, {i: alone(i) - (shifts[last] or 0)})
                    near = [root * Fraction(1, 2), root + 1, root - 1] if -1 not in signs else []
                    name, rank = str(last.arguments[0])[:-2], len(entries) + (signs == {0}) * 9
                    if rank > rules.get(name, (0,))[0]:
                        rules[name] = rank, [root] if 0 in signs else near or [root + 1]
                    break
        return {name: options for name, (_, options) in rules.items()}


def smaller_counterexample(
    claim: Claim, point: dict[str, Any], deadline: Deadline
) -> dict[str, Any]:
    """Make each rational value in turn as short as it can be, while the claim still fails."""

    def fails(values: dict[str, Any]) -> bool:
        with suppress(*SETBACKS):
            evaluation = ClaimAtPoint(claim, values)
            is_allowed = evaluation.meets_assumptions() and not evaluation.goals
            return is_allowed and evaluation.truth() is False
        return False

    brief = deadline.with_budget(_SECONDS_FOR_SHRINKING, "")
    with suppress(Unfinished), paced(brief.check):
        for name in [*point, *point] if len(point) <= _MAX_SHRUNK_VALUES else ():
            if isinstance(point[name], str) and re.fullmatch(
                r"-?\d{1,300}(/\d{1,300})?", point[name]
            ):
                options = (point | {name: text} for text in _shorter(Fraction(point[name])))
                point = next(filter(fails, options), point)
    return point


def _shorter(value: Fraction) -> list[str]:
    """Numbers with fewer digits: small ones, and roundings of this one."""
    options = {Fraction(k, 2) for k in range(-4, 7)}
    magnitude = len(str(abs(value.numerator))) - len(str(value.denominator))
    for digits in range(-1, 8):
        unit = Fraction(10) ** (magnitude - digits)
        options |= {floor(value / unit) * unit, ceil(value / unit) * unit}

    def length(number: Fraction) -> int:
        parts = (abs(number.numerator), number.denominator)
        return sum(len(str(part).rstrip("0")) * 4 + len(str(part)) for part in parts)

    shorter = (number for number in options if length(number) < length(value))
    return list(map(str, sorted(shorter, key=lambda number: (length(number), abs(number)))))


def _seem_provable(goals: Sequence[Goal]) -> bool:
    """False if a series has a large late term, or if rough values meet all the facts of a goal."""
    for goal in goals:
        facts = goal.branch.facts
        for series in folds_in([facts[-1].poly], ("convergence",)):
            with suppress(*SETBACKS):
                late = term_at(series, constant(1000))
                if not late.variables and abs(approximate(late)) > Fraction(1, 20):
                    return False
        if all(poly.variables <= {algebra.INFINITY} and not domain(poly) for poly, _ in facts):
            with suppress(*SETBACKS):
                if all(ball_sign(evaluate(poly, {})) in signs for poly, signs in facts):
                    return False
    return True
