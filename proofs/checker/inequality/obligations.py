"""Proof obligations: what must be proved for a claim, and whether it holds at a point."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise, starmap
from typing import Any, NamedTuple

from ..fields import Record, array, record, require, within_limit
from .algebra import Poly, Symbol, Undecided, Undefined, is_polynomial
from .expansion import Reader, applied
from .facts import NONNEGATIVE, POSITIVE, Fact
from .interval_arithmetic import sign
from .rules import Branch
from .syntax import Comparison, Tree, parse_comparisons, parse_expression

MAX_LENGTH = 10_000

# A value for each variable, and a list of values for each term of a sequence.
Point = Mapping[str, Poly | Sequence[Poly]]


class Goal(NamedTuple):
    """A branch to refute. Its last fact denies `text`, or denies that it is defined."""

    branch: Branch
    stage: str
    text: str
    is_about_domain: bool


class Claim:
    def __init__(self, claim: Record) -> None:
        fields = {"kind", "verdict", "statement", "assume", "integer", "induction"}
        record(claim, "the claim", fields)
        self.conclusions = parse_comparisons(claim.get("statement"))
        self.assumptions = comparisons(claim.get("assume", []))
        self.integers = frozenset(_names(claim.get("integer", [])))
        self.terms: list[str] = []
        self.start: dict[str, Tree] = {}
        self.step: dict[str, Tree] = {}
        if "induction" in claim:
            self._read_induction(
                record(claim["induction"], "induction", {"terms", "start", "step"})
            )
        names = {name for own in self.conclusions + self.assumptions for name in own.names()}
        names |= {n for tree in (*self.start.values(), *self.step.values()) for n in tree.names()}
        self.parameters = sorted(names - {*self.terms, *self.start})
        for name in self.integers:
            require(name in self.parameters + self.terms, f"the integer {name} is not a variable")
        self.on_totals = [own for own in self.assumptions if own.names() & self.start.keys()]
        self.on_each = [own for own in self.assumptions if own not in self.on_totals]
        for own in self.conclusions + self.on_totals:
            fault = f"{own} is about the whole sequence, so it cannot name a term"
            require(own.names().isdisjoint(self.terms), fault)

    def _read_induction(self, induction: Record) -> None:
        self.terms = _names(induction.get("terms"))
        require(self.terms, "an induction needs a name for its terms")
        for key, trees in (("start", self.start), ("step", self.step)):
            require(type(induction.get(key)) is dict, f"{key} must give each accumulator a value")
            texts = induction[key]
            trees.update({name: parse_expression(texts[name]) for name in _names(list(texts))})
        require(
            self.start.keys() == self.step.keys(), "start and step must name the same accumulators"
        )
        require(self.start.keys().isdisjoint(self.terms), "a term cannot be an accumulator too")
        used = {name for tree in self.start.values() for name in tree.names()}
        require(used.isdisjoint(self.start), "a start value cannot use an accumulator")

    def __str__(self) -> str:
        text = " and ".join(map(str, self.conclusions))
        reals = [name for name in self.parameters if name not in self.integers]
        wholes = [name for name in self.parameters if name in self.integers]
        kinds = (("real", reals), ("integer", wholes))
        scopes = [f"all {kind} {', '.join(names)}" for kind, names in kinds if names]
        if self.terms:
            terms = (f"{'integer' if t in self.integers else 'real'} {t}" for t in self.terms)
            scopes.append(f"all nonempty sequences of {', '.join(terms)}")
        if scopes:
            text += f" for {' and '.join(scopes)}"
        if self.assumptions:
            is_unclear = any(starmap(_seem_to_share_bounds, pairwise(self.assumptions)))
            text += f" with {(' and ' if is_unclear else ', ').join(map(str, self.assumptions))}"
        if self.terms:
            start, step = (
                ", ".join(f"{name} = {tree.text}" for name, tree in trees.items())
                for trees in (self.start, self.step)
            )
            text += f", where the first term sets {start} and each later one sets {step}"
        return text

    def check_invariant(self, invariant: Sequence[Comparison]) -> None:
        require(self.terms or not invariant, "only an induction has an invariant")
        allowed = {*self.parameters, *self.start}
        fault = "an invariant can name only accumulators and parameters"
        require(all(own.names() <= allowed for own in invariant), fault)

    def goals(self, invariant: Sequence[Comparison] = ()) -> Iterator[Goal]:
        self.check_invariant(invariant)
        if self.terms:
            yield from self.stage("start", self.on_each, self.start, invariant)
            yield from self.stage("step", [*self.on_each, *invariant], self.step, invariant)
        yield from self.stage("end", [*self.assumptions, *invariant], {}, self.conclusions)

    def stage(
        self,
        name: str,
        given: Sequence[Comparison],
        updates: Mapping[str, Tree],
        wanted: Sequence[Comparison],
    ) -> Iterator[Goal]:
        """Goals which show that, after the updates, what is wanted is defined and true."""
        facts, positive = assumed(given)
        before = Reader(positive=positive)
        after = Reader({own: before.value(tree) for own, tree in updates.items()}, positive)
        results = [(after.fact(own), str(own), False) for own in wanted]
        conditions = [(own.fact, own.source, True) for own in before.conditions + after.conditions]
        for result, text, is_about_domain in conditions + results:
            if result not in facts:
                branch = Branch((*facts, result.negated()), self.integers)
                yield Goal(branch, name, text, is_about_domain)
                if is_about_domain:
                    facts.append(result)

    def holds_at(self, point: Point) -> bool | None:
        """Whether the claim holds at a point, or None if the point fails the assumptions.

        Raises `Undefined` if the claim has no value there.
        """
        require(point.keys() == {*self.parameters, *self.terms}, "each variable needs one value")
        fixed = {name: value for name, value in point.items() if isinstance(value, Poly)}
        lists = {name: value for name, value in point.items() if not isinstance(value, Poly)}
        lengths = set(map(len, lists.values())) or {1}
        is_even = lists.keys() == set(self.terms) and len(lengths) == 1 and 0 not in lengths
        require(is_even, "the terms, and only they, need lists of values, of one length")
        within_limit(max(lengths), MAX_LENGTH, "terms in a sequence")
        rows = [fixed | {name: own[k] for name, own in lists.items()} for k in range(max(lengths))]
        for row in rows:
            is_whole = all(not sign(row[n] - applied("floor", row[n])) for n in self.integers)
            if not (is_whole and _are_met(self.on_each, row)):
                return None
        totals: dict[str, Poly] = {}
        for k, row in enumerate(rows):
            reader = Reader(row | totals)
            totals = {n: reader.value(tree) for n, tree in (self.step if k else self.start).items()}
        if not _are_met(self.on_totals, fixed | totals):
            return None
        facts = list(map(Reader(fixed | totals).fact, self.conclusions))
        return all(sign(poly) in signs for poly, signs in facts)


def comparisons(texts: Any) -> list[Comparison]:
    return [
        own for text in array(texts, "a list of comparisons") for own in parse_comparisons(text)
    ]


def assumed(given: Iterable[Comparison]) -> tuple[list[Fact], set[Symbol]]:
    """Facts that hold wherever the comparisons do, and variables that they make positive."""
    readable, positive = [], set[Symbol]()
    for comparison in given:
        with suppress(Undecided):
            reader = Reader()
            poly, signs = reader.fact(comparison)
            readable.append(comparison)
            if not reader.conditions and is_polynomial(poly) and [e for _, e in poly.powers] == [1]:
                offset = poly.terms.get((), 0)
                is_lower_bound = (
                    signs in (POSITIVE, NONNEGATIVE) and poly.terms[(poly.powers[0],)] > 0
                )
                if is_lower_bound and (offset < 0 or (offset == 0 and signs == POSITIVE)):
                    positive |= poly.variables
    facts = []
    for comparison in readable:
        reader = Reader(positive=positive)
        result = reader.fact(comparison)
        if all(condition.is_necessary for condition in reader.conditions):
            facts += [*(condition.fact for condition in reader.conditions), result]
    return list(dict.fromkeys(facts)), positive


def _seem_to_share_bounds(first: Comparison, second: Comparison) -> bool:
    """Whether a comma between the two could be misread, as in "a <= x, y <= b"."""
    are_names = first.right.head == second.left.head == "name"
    return are_names and first.right != second.left and first.relation[0] == second.relation[0]


def _are_met(given: Iterable[Comparison], values: Mapping[str, Poly]) -> bool:
    try:
        return all(sign(poly) in signs for poly, signs in map(Reader(values).fact, given))
    except Undefined:
        return False


def _names(texts: Any) -> list[str]:
    trees = list(map(parse_expression, array(texts, "a list of names")))
    is_plain = all(
        t.head == "name" and t.text == text for t, text in zip(trees, texts, strict=True)
    )
    require(is_plain and len(set(texts)) == len(texts), "expected names of variables, each once")
    return [tree.text for tree in trees]
