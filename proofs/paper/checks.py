"""The kinds of check: proofs for all sizes, and exact comparisons in finitely many cases.

A check finds its own status, and is not told which one is expected.
"""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product
from math import ceil, floor
from typing import Any, Literal, NamedTuple, Protocol

from flint import arb

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import plural
from threshcap.models.gadgets.gadget import Gadget
from threshcap.proofs.paper.closed_forms import FORMS, WidthGoal
from threshcap.proofs.prover.explain import point_text
from threshcap.solver.gadgets.check import check_promise

__all__ = [
    "Cases",
    "Chain",
    "Check",
    "CheckOutcome",
    "DerivedOptimum",
    "Family",
    "ForAll",
    "Lab",
    "NoCheck",
    "Points",
    "Shape",
    "Status",
    "Sums",
]

Shape = tuple[int, ...]
Points = tuple[tuple[int, ...], ...]

Status = Literal["proved", "checked", "refuted", "cited", "open", "unknown"]

# Values with relations between them, as in (1, "<=", 2, "<", 3).
Chain = tuple[Any, ...]

# Each relation and its negation. Two balls that overlap satisfy neither.
_RELATIONS = {
    "<": (operator.lt, operator.ge),
    "<=": (operator.le, operator.gt),
    "=": (operator.eq, operator.ne),
    ">=": (operator.ge, operator.lt),
    ">": (operator.gt, operator.le),
}


class Lab:
    """Answers the questions of checks, and raises `Unfinished` for an unknown.

    `ask(name, *arguments, **options)` must call the public function of that name.
    """

    def __init__(self, ask: Callable[..., Any], deadline: Deadline) -> None:
        self.deadline = deadline
        self._ask = ask
        self._answers: dict[str, Any] = {}

    def _answer(self, name: str, *arguments: Any, **options: Any) -> Any:
        key = repr((name, arguments, options))
        if key not in self._answers:
            self._answers[key] = self._decided(name, *arguments, **options)
        return self._answers[key]

    def _decided(self, name: str, *arguments: Any, **options: Any) -> Any:
        answer = self._ask(name, *arguments, **options)
        if getattr(answer, "verdict", None) == "unknown":
            self.deadline.check()
            raise Unfinished(answer.reason)
        return answer

    def count(self, shape: Shape | None = None, on: Points | None = None, **kind: Any) -> int:
        """Return T, the number of functions. The default is one neuron, on the cube."""
        return int(self._answer("count", shape, on=on, **kind).count)

    def functions(self, shape: Shape, on: Points | None = None) -> list[tuple[int, ...]]:
        return list(self._answer("functions", shape, on=on))

    def regions(self, normals: Points, affine: bool = False) -> int:
        return int(self._answer("regions", normals, affine=affine).count)

    def bits(self, shape: Shape) -> tuple[int, int]:
        """Return integers that enclose the capacity.

        They rest on no published count, nor on Proposition 5.2, which they are used to test.
        """
        arguments = self._answer("bounds", shape).arguments
        usable = [
            argument for argument in arguments if not argument.cited and argument.rule != "formula"
        ]
        lower = max((option.bits for option in usable if option.side == "lower"), default=0)
        return floor(lower), ceil(min(option.bits for option in usable if option.side == "upper"))

    def prove(self, claim: str, **options: Any) -> Any:
        return self._decided("prove", claim, **options)

    def optimize(self, **letters: Any) -> Any:
        return self._answer("optimize", **letters)

    def keeps(self, gadget: Gadget) -> bool:
        """Return whether the gadget keeps its promise on every input, within its widths."""
        check = check_promise(gadget.network, gadget.promise, self.deadline, "exhaustive")
        widths = zip(gadget.network.widths, gadget.budget, strict=True)
        return check.counterexample is None and all(width <= most for width, most in widths)


class CheckOutcome(NamedTuple):
    status: Status
    evidence: tuple[str, ...]
    counterexample: str | None = None


class Check(Protocol):
    def run(self, lab: Lab) -> CheckOutcome:
        """Run the check. Raises `Unfinished` if it cannot decide."""


@dataclass(frozen=True)
class NoCheck:
    """Stands where no machine check applies, and says why."""

    status: Literal["cited", "open"]
    reason: str

    def run(self, lab: Lab) -> CheckOutcome:
        return CheckOutcome(self.status, (self.reason,))


@dataclass(frozen=True)
class Sums:
    """An induction over a sequence of terms x. Each accumulator has its start and its step."""

    accumulators: Mapping[str, tuple[str, str]]
    invariant: str = ""

    def having(self, invariant: str = "", **more: tuple[str, str]) -> "Sums":
        """Return a copy with this invariant, and with these accumulators too."""
        return replace(self, accumulators={**self.accumulators, **more}, invariant=invariant)

    def arguments(self) -> dict[str, Any]:
        start, step = ({name: pair[k] for name, pair in self.accumulators.items()} for k in (0, 1))
        return {"terms": "x", "start": start, "step": step, "invariant": self.invariant}


@dataclass(frozen=True)
class ForAll:
    """A claim for the prover to prove for all values that meet the assumptions.

    If `is_contrary`, the claim contradicts the paper's, so that a proof is a refutation. This is
    for statements with a hidden constant or a limit, which no single case can refute.
    """

    claim: str
    assume: str = ""
    sums: Sums | None = None
    integer: str = ""
    is_contrary: bool = False

    def run(self, lab: Lab) -> CheckOutcome:
        induction = self.sums and self.sums.arguments()
        result = lab.prove(
            self.claim, assume=self.assume, integer=self.integer, induction=induction
        )
        if result.verdict == "yes":
            evidence = (f"{result.statement} ({result.basis})", *(f"  {x}" for x in result.proof))
            if count := result.sympy_identities:
                noun = "one identity" if count == 1 else f"{count} identities"
                evidence += (f"  sympy confirms {noun}, by expanding anew.",)
            if self.is_contrary:
                return CheckOutcome("refuted", evidence, f"on the contrary, {result.statement}")
            return CheckOutcome("proved", evidence)
        place = f" at {point_text(result.counterexample)}" if result.counterexample else ""
        failure = f"{self.claim} fails{place}"
        if self.is_contrary:
            return CheckOutcome("open", (f"the argument against it is wrong: {failure}",))
        return CheckOutcome("refuted", (f"{failure} ({result.basis})",), failure)


@dataclass(frozen=True)
class DerivedOptimum:
    """sympy derives the optimum of F at a fixed depth, which must equal the stored closed forms."""

    goal: WidthGoal
    depth: int

    def run(self, lab: Lab) -> CheckOutcome:
        minimize, counts_nodes, has_inputs = self.goal
        budget = {"nodes": "N"} if counts_nodes else {"connections": "W"}
        inputs = "n1" if has_inputs else None
        result = lab.optimize(**budget, inputs=inputs, depth=self.depth, minimize=minimize)
        derived = result.to_json()
        heading, *cases = str(result).splitlines()
        evidence = [f"sympy derives {heading.removeprefix('yes: ')}", *cases]
        for form in FORMS[self.goal]:
            options = (
                " and ".join(filter(None, [case["when"], f"{case['value']} = {form.text}"]))
                for case in derived["cases"]
            )
            known = filter(None, [derived["domain"], form.when, "n1 > 0" * has_inputs])
            finding = ForAll(" or ".join(options), " and ".join(known)).run(lab)
            if finding.status != "proved":
                return finding._replace(evidence=(*evidence, *finding.evidence))
            where = f" for {form.when}" if form.when else ""
            evidence.append(f"  That equals the closed form {form.text}{where} (certified).")
        return CheckOutcome("proved", tuple(evidence))


@dataclass(frozen=True)
class Family:
    """A range of values that reports show by name, since they are too many to list."""

    name: str
    members: Sequence[Any]


class Cases:
    """An exact comparison, made for each choice of values from the `ranges`.

    `compare(lab, **values)` returns a chain that must hold, or None where the values do not meet
    the statement's hypothesis.
    """

    def __init__(
        self, compare: Callable[..., Chain | None], **ranges: Sequence[Any] | Family
    ) -> None:
        self.compare, self.ranges = compare, ranges

    def run(self, lab: Lab) -> CheckOutcome:
        cases = list(self._compared(lab))
        if not cases:
            raise ValueError("a check has no case that meets its hypothesis")
        failures = [case for case in cases if not _holds(case[1])]
        scope = "; ".join(f"{name} in {_listed(members)}" for name, members in self.ranges.items())
        if failures:
            values, chain = failures[0]
            failure = f"at {_setting(values)} it would need {_reading(chain)}"
            tally = f"fails in {len(failures):,} of {plural(len(cases), 'case')}: {scope}"
            return CheckOutcome("refuted", (tally, failure)[len(cases) == 1 :], failure)
        shown = cases if len(cases) <= 6 else cases[-1:]
        examples = (f"  at {_setting(values)}: {_reading(chain)}" for values, chain in shown)
        return CheckOutcome(
            "checked", (f"holds in {plural(len(cases), 'case')}: {scope}", *examples)
        )

    def _compared(self, lab: Lab) -> Iterator[tuple[dict[str, Any], Chain]]:
        ranges = (
            members.members if isinstance(members, Family) else members
            for members in self.ranges.values()
        )
        for choice in product(*ranges):
            lab.deadline.check()
            values = dict(zip(self.ranges, choice, strict=True))
            if (chain := self.compare(lab, **values)) is not None:
                yield values, chain


def _holds(chain: Chain) -> bool:
    for left, relation, right in zip(chain[:-1:2], chain[1::2], chain[2::2], strict=True):
        holds, fails = _RELATIONS[relation]
        if fails(left, right):
            return False
        if not holds(left, right):
            raise Unfinished(f"interval arithmetic cannot decide {_reading(chain)}")
    return True


def _text(value: Any) -> str:
    if isinstance(value, arb):
        return f"{float(value):.6g}"
    if isinstance(value, int | Fraction) and value > 10**18:
        return f"(a number of {int(value).bit_length()} bits)"
    if isinstance(value, tuple) and isinstance(value[0], tuple):
        return "{" + ", ".join(f"({','.join(map(str, point))})" for point in value) + "}"
    return "-".join(map(str, value)) if isinstance(value, tuple) else str(value)


def _reading(chain: Chain) -> str:
    return " ".join(map(_text, chain))


def _setting(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {_text(value)}" for name, value in values.items())


def _listed(values: Sequence[Any] | Family) -> str:
    if isinstance(values, Family):
        return values.name
    if isinstance(values, range):
        return f"{values[0]}..{values[-1]}"
    return ", ".join(map(_text, values))
