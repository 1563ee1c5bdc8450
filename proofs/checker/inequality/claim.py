"""A claim as its author wrote it, and its restatement in words."""

from itertools import pairwise, starmap
from math import prod
from typing import Any

from ..fields import Record, array, record, require, within_limit
from .sequences import (
    bound_names,
    check_names,
    check_range,
    general_indices,
    integer_places,
    reach,
    trees_in,
)
from .syntax import (
    MAX_CASES,
    Comparison,
    Formula,
    Tree,
    cases_of,
    parse_comparisons,
    parse_expression,
    parse_formulas,
)


class Claim:
    """The `conclusions` hold wherever the `assumptions` do.

    The assumptions are the `general` comparisons, which hold for all integers `indices`, and those
    of at least one of the `cases`. An induction has `terms`, and accumulators with a `start` and a
    `step`; then `on_each` holds for each term, and `on_totals` at the end.
    """

    def __init__(self, claim: Record) -> None:
        fields = {"kind", "verdict", "statement", "assume", "integer", "induction"}
        self.record = record(claim, "the claim", fields)
        self.conclusions = parse_formulas(claim.get("statement"))
        texts = array(claim.get("assume", []), "a list of comparisons")
        self.assumptions = [formula for text in texts for formula in parse_formulas(text)]
        self.integers = frozenset(_names(claim.get("integer", [])))
        self.terms: list[str] = []
        self.start: dict[str, Tree] = {}
        self.step: dict[str, Tree] = {}
        self.wanted, given = flattened(self.conclusions), flattened(self.assumptions)
        self.trees = list(trees_in(self.wanted + given))
        if "induction" in claim:
            self._read_induction(claim["induction"])
        self.indices = general_indices(self.wanted, given)
        names = {name for part in self.wanted + given for name in part.names()}
        names |= {n for tree in (*self.start.values(), *self.step.values()) for n in tree.names()}
        self.parameters = sorted(names - {*self.terms, *self.start, *self.indices})
        self.sequences = sorted({tree.text for tree in self.trees if tree.head == "sequence"})
        self.bound = bound_names(self.trees)
        check_names(self.trees, set(self.parameters), self.integers | self.indices)
        for name in sorted(self.integers - self.indices - self.bound):
            require(name in self.parameters + self.terms, f"the integer {name} is not a variable")
        require(not any(part.guards for part in self.wanted), "'for' belongs in an assumption")
        self._sort_assumptions(given)
        for formula in self.conclusions:
            within_limit(prod(map(len, formula.alternatives)), MAX_CASES, "cases of 'or'")

    def _sort_assumptions(self, given: list[Comparison]) -> None:
        self.general = [part for part in given if part.names() & self.indices]
        self.reach = reach(self.general, self.indices)
        for part in given:
            if part.guards:
                require(not self.terms, "an Induction cannot have 'for'")
                check_range(part, self.indices)
        for formula in self.assumptions:
            is_general = any(part in self.general for part in formula.comparisons)
            fault = "an assumption on every index cannot have 'or'"
            require(not (is_general and formula.alternatives[1:]), fault)
        self.cases = cases_of([f for f in self.assumptions if f.comparisons[0] not in self.general])
        self.on_totals = [part for part in given if part.names() & self.start.keys()]
        self.on_each = [part for part in given if part not in self.on_totals]
        for part in self.wanted + self.on_totals:
            fault = f"{part} is about the whole sequence, so it cannot name a term"
            require(part.names().isdisjoint(self.terms), fault)

    def _read_induction(self, induction: Any) -> None:
        record(induction, "induction", {"terms", "start", "step"})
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
        updates = (
            part for tree in (*self.start.values(), *self.step.values()) for part in tree.walk()
        )
        has_or = any(formula.alternatives[1:] for formula in self.conclusions + self.assumptions)
        is_plain = not has_or and not any(map(integer_places, [*self.trees, *updates]))
        require(is_plain, "an Induction cannot have 'or', sum, x[i], binomial or factorial")

    def __str__(self) -> str:
        text = _joined(self.conclusions, " and ")
        reals = [name for name in self.parameters if name not in self.integers]
        wholes = [name for name in self.parameters if name in self.integers]
        kinds = (("real", reals), ("integer", wholes), ("real sequences", self.sequences))
        scopes = [f"all {kind} {', '.join(names)}" for kind, names in kinds if names]
        if self.terms:
            terms = (f"{'integer' if t in self.integers else 'real'} {t}" for t in self.terms)
            scopes.append(f"all nonempty sequences of {', '.join(terms)}")
        if scopes:
            text += f" for {' and '.join(scopes)}"
        if self.assumptions:
            is_unclear = any(starmap(_seem_to_share_bounds, pairwise(flattened(self.assumptions))))
            text += f" with {_joined(self.assumptions, ' and ' if is_unclear else ', ')}"
        if indices := ", ".join(sorted(self.indices)):
            is_ranged = all(part.guards for part in self.general)
            text += f" (integer {indices})" if is_ranged else f" for every integer {indices}"
        if self.terms:
            start, step = (
                ", ".join(f"{name} = {tree.text}" for name, tree in trees.items())
                for trees in (self.start, self.step)
            )
            text += f", where the first term sets {start} and each later one sets {step}"
        return text

    def check_invariant(self, invariant: list[Comparison]) -> None:
        require(self.terms or not invariant, "only an induction has an invariant")
        allowed = {*self.parameters, *self.start}
        fault = "an invariant can name only accumulators and parameters"
        is_plain = all(part.names() <= allowed and not part.guards for part in invariant)
        require(is_plain and not any(map(integer_places, trees_in(invariant))), fault)


def comparisons(texts: Any) -> list[Comparison]:
    return [
        part for text in array(texts, "a list of comparisons") for part in parse_comparisons(text)
    ]


def flattened(formulas: list[Formula]) -> list[Comparison]:
    return [part for formula in formulas for part in formula.comparisons]


def _joined(formulas: list[Formula], separator: str) -> str:
    return separator.join(
        f"({formula})" if formula.alternatives[1:] and formulas[1:] else str(formula)
        for formula in formulas
    )


def _seem_to_share_bounds(first: Comparison, second: Comparison) -> bool:
    """Whether a comma between the two could be misread, as in "a <= x, y <= b"."""
    are_names = {first.right.head, second.left.head} <= {"name", "entry"}
    return are_names and first.right != second.left and first.relation[0] == second.relation[0]


def _names(texts: Any) -> list[str]:
    trees = list(map(parse_expression, array(texts, "a list of names")))
    is_plain = all(
        t.head == "name" and t.text == text for t, text in zip(trees, texts, strict=True)
    )
    require(is_plain and len(set(texts)) == len(texts), "expected names of variables, each once")
    return [tree.text for tree in trees]
