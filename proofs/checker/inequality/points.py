"""Evaluating a claim exactly at a point. What no finite evaluation settles is left as goals."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from ..fields import require, within_limit
from ..heartbeat import beat
from .algebra import Poly, Symbol, Undecided, Undefined, alone, constant
from .branch import Branch
from .claim import Claim
from .expansion import Reader, entry_of, real_number
from .facts import NONNEGATIVE, POSITIVE, ZERO, Fact, GeneralFact, sign
from .functions import MAX_LENGTH, applied
from .obligations import Goal, formulas, goals_in
from .sequences import has_series
from .syntax import FOLDS, Comparison, Tree, cases_of, parse_expression

_INDEX = alone(Symbol("#i"))


class _Sequence(NamedTuple):
    """The entries that are listed, and perhaps a `rule` for those after them.

    Any other entry equals the last one listed before it, or else the first.
    """

    places: list[int]
    values: list[Poly]
    rule: Tree | None


class _Sequences:
    """The sequences of a point, from keys such as "x[1]", and "x[i]" for a rule."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.by_name: dict[str, _Sequence] = {}
        listed: dict[str, dict[int, Poly]] = {key.partition("[")[0]: {} for key in given}
        for key, value in given.items():
            name, _, text = key[:-1].partition("[")
            if text != "i":
                is_plain = text.removeprefix("-").isdecimal() and len(text) < 20
                require(is_plain and text == str(int(text)), "an entry must be named like x[1]")
                listed[name][int(text)] = real_number(value)
        for name, entries in listed.items():
            rule = parse_expression(given[f"{name}[i]"]) if f"{name}[i]" in given else None
            places = sorted(entries)
            self.by_name[name] = _Sequence(places, [entries[place] for place in places], rule)
        self._computed = {name: list[Poly]() for name in listed}
        self._definitions = {
            name: self._definition(name, sequence.rule)
            for name, sequence in self.by_name.items()
            if sequence.rule
        }

    def _definition(self, name: str, rule: Tree) -> GeneralFact:
        """A rule may use earlier entries, so it defines each one in turn, where it is defined."""
        names, places = list(self.by_name), self.by_name[name].places

        def earlier(other: str, index: Poly) -> Poly:
            shift = (index - _INDEX).rational
            is_before = other in names and shift is not None and shift.denominator == 1
            is_before = is_before and (shift, names.index(other)) < (0, names.index(name))
            require(places and is_before, "a rule can use only earlier entries, after a first one")
            return entry_of(other, index)

        is_plain = {*rule.names()} <= {"i"} and all(t.head not in FOLDS for t in rule.walk())
        reader = Reader({"i": _INDEX}, entry=earlier)
        require(is_plain, "a rule can have no variable but i, and no sum")
        value = reader.value(rule)
        require(places or not reader.conditions, "a rule for all entries must be plainly defined")
        later = [Fact(_INDEX - place, POSITIVE) for place in places[-1:]]
        guards = (*later, *(condition.fact for condition in reader.conditions))
        return GeneralFact(entry_of(name, _INDEX) - value, ZERO, guards)

    def __call__(self, name: str, index: Poly) -> Poly:
        places, values, rule = self.by_name[name]
        if rule and not places:
            return Reader({"i": index}).value(rule)
        if index.variables:
            return entry_of(name, index) if rule or len({*values}) > 1 else values[0]
        if (place := index.rational) is None:
            raise Undecided("an index could not be found")
        if not rule or place <= places[-1]:
            return values[max(bisect_right(places, place) - 1, 0)]
        computed = self._computed[name]
        within_limit(int(place) - places[-1], MAX_LENGTH, "entries from a rule")
        while (k := places[-1] + len(computed) + 1) <= place:
            beat()
            computed.append(Reader({"i": constant(k)}, entry=self).value(rule))
        return computed[int(place) - places[-1] - 1]

    @property
    def has_rules(self) -> bool:
        return bool(self._definitions)

    def branch(self, integers: frozenset[str]) -> Branch:
        """What is known of the entries, for a proof."""
        general = []
        for name, (places, values, rule) in self.by_name.items():
            if rule and places:
                general.append(self._definitions[name])
            ends = [*places[1:], places[-1] + 1 if rule and places else None]
            for k, (place, value, end) in enumerate(zip(places, values, ends, strict=False)):
                guards = [Fact(_INDEX - place, NONNEGATIVE)] if k else []
                guards += [] if end is None else [Fact(-_INDEX + (end - 1), NONNEGATIVE)]
                general.append(GeneralFact(entry_of(name, _INDEX) - value, ZERO, tuple(guards)))
        return Branch((), integers, tuple(general))


class ClaimAtPoint:
    """A claim at a point, whose `values` are as in a certificate.

    A comparison with a series, or about all late entries of a sequence, counts as met once the
    `goals` that it leaves are proved.
    """

    def __init__(self, claim: Claim, values: Any) -> None:
        require(type(values) is dict, "the values must be an object")
        self._claim, self.goals = claim, list[Goal]()
        self._sequences = _Sequences({k: v for k, v in values.items() if k.endswith("]")})
        names = {name for name in values if not name.endswith("]")}
        is_complete = names == {*claim.parameters, *claim.terms}
        is_complete &= sorted(self._sequences.by_name) == claim.sequences
        require(is_complete, "each variable needs one value")
        lists = {name: values[name] for name in names if type(values[name]) is list}
        lengths = set(map(len, lists.values())) or {1}
        is_even = lists.keys() == set(claim.terms) and len(lengths) == 1 and 0 not in lengths
        require(is_even, "the terms, and only they, need lists of values, of one length")
        within_limit(max(lengths), MAX_LENGTH, "terms in a sequence")
        self._values = {name: self._number(name, values[name]) for name in claim.parameters}
        self._rows = [
            self._values | {name: self._number(name, terms[k]) for name, terms in lists.items()}
            for k in range(max(lengths))
        ]

    def _number(self, name: str, given: Any) -> Poly:
        """An integer gets its plain form, so that a sum up to it is evaluated term by term."""
        value = real_number(given)
        whole = applied("floor", value) if name in self._claim.integers else value
        return value if sign(value - whole) else whole

    def meets_assumptions(self) -> bool:
        claim = self._claim
        wholes = (row[name] for row in self._rows for name in claim.integers & row.keys())
        if any(sign(value - applied("floor", value)) for value in wholes):
            return False
        if claim.terms:
            if not all(self._are_met(claim.on_each, row) for row in self._rows):
                return False
            self._values |= self._totals()
        cases: Sequence[Sequence[Comparison]] = [claim.on_totals] if claim.terms else claim.cases
        is_in_a_case = any(self._are_met(case, self._values) for case in cases)
        return is_in_a_case and all(map(self._holds_for_every_index, claim.general))

    def truth(self) -> bool | None:
        """Whether the statement holds, or None if it has a series. May raise `Undefined`."""
        if has_series(self._claim.wanted):
            return None
        truths = {part: self._is_true(part, self._values) for part in self._claim.wanted}
        return all(
            any(all(map(truths.__getitem__, parts)) for parts in formula.alternatives)
            for formula in self._claim.conclusions
        )

    def refutation(self) -> list[Goal]:
        """Goals which show that the statement is defined here, and false."""
        reader, wanted = self._reader(self._values), self._claim.conclusions
        every = goals_in(self._start(), "point", reader, wanted)
        found = [goal for goal in every if goal.is_about_domain]
        for case in cases_of(wanted):
            branch = self._start().adding(*map(reader.fact, case))
            found.append(Goal(branch, "false", " and ".join(map(str, case)), False, len(case)))
        return found

    def _totals(self) -> dict[str, Poly]:
        totals: dict[str, Poly] = {}
        for k, row in enumerate(self._rows):
            reader, updates = Reader(row | totals), self._claim.step if k else self._claim.start
            totals = {name: reader.value(tree) for name, tree in updates.items()}
        return totals

    def _reader(self, values: Mapping[str, Poly]) -> Reader:
        return Reader(values, entry=self._sequences)

    def _start(self) -> Branch:
        return self._sequences.branch(frozenset(self._claim.bound | self._claim.indices))

    def _is_true(self, comparison: Comparison, values: Mapping[str, Poly]) -> bool:
        beat()
        poly, signs = self._reader(values).fact(comparison)
        return sign(poly) in signs

    def _are_met(self, given: Iterable[Comparison], values: Mapping[str, Poly]) -> bool:
        infinite = [part for part in given if has_series([part])]
        try:
            if not all(self._is_true(part, values) for part in given if part not in infinite):
                return False
            if infinite:
                self.goals += self._goals(self._start(), infinite, values)
        except Undefined:
            return False
        return True

    def _goals(
        self, branch: Branch, wanted: list[Comparison], values: Mapping[str, Poly]
    ) -> list[Goal]:
        return list(goals_in(branch, "point", self._reader(values), formulas(wanted)))

    def _holds_for_every_index(self, comparison: Comparison) -> bool:
        """Each index is near the listed entries, or else below or above them all.

        Out there only a range or a rule can make a difference, and then a proof is needed.
        """
        names = sorted(comparison.names() & self._claim.indices)
        listed = [k for sequence in self._sequences.by_name.values() for k in sequence.places]
        low = min(listed, default=0) - self._claim.reach
        high = max(listed, default=0) + self._claim.reach
        within_limit((high - low + 1) ** len(names), 2 * MAX_LENGTH, "instances of an assumption")
        beyond = bool(comparison.guards or self._sequences.has_rules)
        for places in product(range(low - beyond, high + beyond + 1), repeat=len(names)):
            values, far = dict(self._values), []
            for name, place in zip(names, places, strict=True):
                is_near = low <= place <= high
                values[name] = constant(place) if is_near else alone(Symbol(name))
                if not is_near:
                    side = 1 if place > high else -1
                    far.append(Fact((values[name] - place) * side, NONNEGATIVE))
            guards = self._reader(values).guards(comparison)
            outside = Branch((*far, *guards), frozenset())
            if not all(outside.signs_of(guard.poly) & guard.signs for guard in guards):
                continue
            if far:
                self.goals += self._goals(self._start().adding(*far), [comparison], values)
            elif not self._are_met([comparison._replace(guards=())], values):
                return False
        return True
