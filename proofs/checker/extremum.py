"""The judge of claims about the maximum or minimum of an expression, in cases of its parameters.

Soundness: if it concludes, the cases cover all parameters for which the assumptions can be met, and
in each the optimum is as stated. The claim is reduced to inequalities, which the steps prove one
after another, so the trusted lemmas are those of the kind `inequality`.
"""

from collections.abc import Generator, Iterator, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from .fields import Record, array, integer, rational, record, require, within_limit
from .inequality import Inequality
from .inequality.claim import flattened
from .inequality.expansion import expression, real_number
from .inequality.sequences import integer_places, trees_in
from .inequality.syntax import (
    MAX_CASES,
    MAX_DEPTH,
    Comparison,
    Formula,
    Tree,
    parse_expression,
    parse_formulas,
    substituted,
)

_OPPOSITE = {"<": ">=", "<=": ">", "=": "!=", "!=": "=", ">=": "<", ">": "<="}


class Obligation(NamedTuple):
    """An inequality to prove, and the position of the case that needs it, if one does."""

    role: str
    case: int | None
    statement: str
    assume: tuple[str, ...]

    @property
    def claim(self) -> dict[str, Any]:
        return {"kind": "inequality", "statement": self.statement, "assume": list(self.assume)}


class Problem:
    """An `objective` in some `variables`. The other names are `parameters`.

    The assumptions that name a variable are the `constraints`, and the rest are `given`.
    """

    def __init__(self, claim: Record) -> None:
        require(claim.get("seek") in ("maximum", "minimum"), "seek must be maximum or minimum")
        self._claim = claim
        self.seek: str = claim["seek"]
        self.objective = parse_expression(claim.get("expression"))
        self.variables = [_name(text) for text in array(claim.get("over"), "over")]
        self.assume = tuple(array(claim.get("assume"), "assume"))
        formulas = [formula for text in self.assume for formula in parse_formulas(text)]
        sides = trees_in(_without_ranges(formulas))
        trees = [*map(_real, (*self.objective.walk(), *sides))]
        names = {tree.text for tree in trees if tree.head == "name"}
        require(len({*self.variables}) == len(self.variables) > 0, "name each variable once")
        for name in self.variables:
            require(name in names, f"{name} is in neither the expression nor the assumptions")
        self.parameters = sorted(names - {*self.variables})
        self.constraints = [formula for formula in formulas if _names(formula) & {*self.variables}]
        self.given = [formula for formula in formulas if formula not in self.constraints]

    def __str__(self) -> str:
        assumptions = _conjunction([*self.constraints, *self.given], {})
        text = f"{self.objective.text} over real {', '.join(self.variables)}"
        return f"{text} with {assumptions}" if assumptions else text

    def obligations(self, answer: Record) -> Iterator[Obligation]:
        """What must hold for the cases to be right, and to cover all that meets the assumptions."""
        if "roots" in answer:  # Each becomes a parameter, of which just its definition is given.
            assume = [*self.assume, *self.definitions(answer["roots"])]
            rest = {key: value for key, value in answer.items() if key != "roots"}
            yield from Problem({**self._claim, "assume": assume}).obligations(rest)
            return
        cases, needed = array(answer.get("cases"), "cases"), self._conditions(answer.get("domain"))
        require(cases, "there must be a case")
        within_limit(len(cases), MAX_CASES, "cases")
        fields = {"when", "value", "at", "path", "lemmas"}
        whens = [self._conditions(record(case, "a case", fields).get("when")) for case in cases]
        if needed:
            yield Obligation("domain", None, " and ".join(needed), self.assume)
        yield from self._of_cover(answer.get("cover"), whens, (*self.assume, *needed))
        for place, (case, when) in enumerate(zip(cases, whens, strict=True)):
            yield from self._of_case(place, case, (*needed, *when))

    def definitions(self, roots: Any) -> Iterator[str]:
        """For each of some new names, comparisons that exactly one real number meets."""
        require(type(roots) is dict, "roots must be an object")
        for name, root in roots.items():
            is_new = _name(name) not in (*self.variables, *self.parameters)
            require(is_new and type(root) is dict, "a root needs a new name and a polynomial")
            real_number(root)
            poly = expression(root["polynomial"])
            require(poly.variables == {name}, "a root's polynomial must be in its name")
            low, high = (Fraction(*rational(end)) for end in root["interval"])
            yield f"{poly} = 0 and {low} < {name} < {high}"

    def _of_cover(
        self, tree: Any, whens: list[list[str]], known: tuple[str, ...], depth: int = 0
    ) -> Iterator[Obligation]:
        """A decision tree: the number of a case, or a comparison and a tree for each outcome."""
        within_limit(depth, MAX_DEPTH, "levels in a cover")
        if type(tree) is not list:
            if when := whens[integer(tree, "the number of a case", range(len(whens)))]:
                yield Obligation("cover", None, " and ".join(when), known)
            return
        text, *branches = array(tree, "a comparison and two branches", 3)
        tests = flattened(self._formulas(text))
        require(len(tests) == 1, "a cover must split on one comparison")
        outcomes = str(tests[0]), str(tests[0]._replace(relation=_OPPOSITE[tests[0].relation]))
        yield Obligation("cover", None, " or ".join(outcomes), known)
        for outcome, branch in zip(outcomes, branches, strict=True):
            yield from self._of_cover(branch, whens, (*known, outcome), depth + 1)

    def _of_case(self, place: int, case: Record, when: tuple[str, ...]) -> Iterator[Obligation]:
        below, above, sign = ("<", ">", "") if self.seek == "maximum" else (">", "<", "-")
        known = (*map(str, self.given), *when)
        is_unbounded = "path" in case and case.get("value") is None
        value = "" if is_unbounded else self._expression(case.get("value"))
        if "path" not in case:
            at = self._point(case.get("at"))
            yield Obligation("attainment", place, self._meets(at, f"= {value}"), known)
        else:
            require("at" not in case, "a case has a point or a path, not both")
            path = record(case["path"], "a path", {"variable", "at", "from", "rate"})
            t = _name(path.get("variable"))
            require(t not in self.parameters, "the variable of a path cannot be a parameter")
            starts = ["1", *map(self._expression, array(path.get("from"), "from"))]
            rate = self._expression(path.get("rate"))
            constants = " and ".join([f"{rate} > 0", *(f"{text} = {text}" for text in starts[1:])])
            yield Obligation("constants", place, constants, known)
            goal = f"{sign}({rate})*{t}" if is_unbounded else f"{value} - {sign}({rate})/{t}"
            statement = self._meets(self._point(path.get("at"), t), f"{above}= {goal}")
            yield Obligation("path", place, statement, (*known, *(f"{t} >= {s}" for s in starts)))
        if not is_unbounded:
            bound = f"{self.objective.text} {below}{'' if 'path' in case else '='} {value}"
            known = (*self.assume, *when)
            shown: list[str] = []
            for lemma in array(case.get("lemmas", []), "lemmas"):
                shown.append((yield from self._of_lemma(place, lemma, known)))
            yield Obligation("bound", place, bound, (*known, *shown))

    def _of_lemma(
        self, place: int, lemma: Any, known: tuple[str, ...]
    ) -> Generator[Obligation, None, str]:
        """A lemma holds for all values of some new names, and is returned at particular ones."""
        let = record(lemma, "a lemma", {"let", "given", "shows"}).get("let", {})
        require(type(let) is dict, "let must be an object")
        values = {_name(name): self._expression(text) for name, text in let.items()}
        is_new = values.keys().isdisjoint([*self.variables, *self.parameters])
        require(is_new, "a lemma must let new names")
        given = self._formulas(lemma.get("given", ""), *self.variables, *values)
        shows = self._formulas(lemma.get("shows"), *self.variables, *values)
        yield Obligation("lemma", place, _conjunction(shows, {}), (*known, *map(str, given)))
        premises = [*(f"{text} = {text}" for text in values.values()), _conjunction(given, values)]
        if statement := " and ".join(filter(None, premises)):
            yield Obligation("lemma", place, statement, known)
        return _conjunction(shows, values)

    def _meets(self, at: Mapping[str, str], comparison: str) -> str:
        """That a point meets the constraints, and the objective there compares so."""
        reached = f"{substituted(self.objective.text, at)} {comparison}"
        return " and ".join(filter(None, [_conjunction(self.constraints, at), reached]))

    def _point(self, at: Any, *others: str) -> dict[str, str]:
        require(type(at) is dict and at.keys() == {*self.variables}, "each variable needs a value")
        return {name: self._expression(text, *others) for name, text in at.items()}

    def _expression(self, text: Any, *others: str) -> str:
        tree = parse_expression(text)
        is_free = {*tree.names()} <= {*self.parameters, *others}
        require(is_free, "a value or a condition can name only parameters")
        for part in tree.walk():
            _real(part)
        return tree.text

    def _conditions(self, text: Any) -> list[str]:
        formulas = self._formulas(text)
        require(
            not any(formula.alternatives[1:] for formula in formulas), "a case cannot have 'or'"
        )
        return list(map(str, formulas))

    def _formulas(self, text: Any, *others: str) -> list[Formula]:
        formulas = [] if text == "" else parse_formulas(text)
        for part in _without_ranges(formulas):
            self._expression(f"{part.left.text} - ({part.right.text})", *others)
        return formulas


class Extremum:
    def __init__(self, claim: Record) -> None:
        fields = {"kind", "seek", "expression", "over", "assume", "domain", "cases", "cover"}
        problem = Problem(record(claim, "the claim", fields | {"roots"}))
        self._waiting = list(problem.obligations(claim))
        self._current: Inequality | None = None
        self.lemmas: set[str] = set()
        outcomes = "; ".join(_outcome(problem.seek, case) for case in claim["cases"])
        self.statement = f"{problem} {outcomes}"
        for definition in problem.definitions(claim.get("roots", {})):
            self.statement += f", where {definition}"
        if domain := _plain(claim["domain"]):
            self.statement += f"; all this for {domain}, as the assumptions imply"

    def take(self, step: Record) -> None:
        if step["rule"] == "next":
            record(step, "the step", {"rule"})
            self._close()
            require(self._waiting, "there is no further inequality to prove")
            self._current = Inequality(self._waiting.pop(0).claim | {"verdict": "yes"})
        else:
            require(self._current, "the first step must be 'next'")
            assert self._current
            self._current.take(step)

    def conclude(self) -> None:
        self._close()
        require(not self._waiting, "an inequality is left unproved")

    def _close(self) -> None:
        if self._current:
            self._current.conclude()
            self.lemmas |= self._current.lemmas


def _outcome(seek: str, case: Record) -> str:
    side, limit = ("above", "supremum") if seek == "maximum" else ("below", "infimum")
    if "path" not in case:
        point = ", ".join(f"{name} = {_plain(text)}" for name, text in case["at"].items())
        text = f"has the {seek} {_plain(case['value'])} at {point}"
    elif case.get("value") is None:
        text = f"is unbounded {side}"
    else:
        text = f"has the {limit} {_plain(case['value'])}, which is not attained"
    return f"{text}, if {_plain(case['when'])}" if case["when"] else text


def _plain(text: str) -> str:
    return " ".join(text.split())


def _name(text: Any) -> str:
    tree = parse_expression(text)
    require(tree.head == "name" and tree.text == text, "expected the name of a variable")
    return tree.text


def _names(formula: Formula) -> set[str]:
    return {name for part in formula.comparisons for name in part.names()}


def _without_ranges(formulas: list[Formula]) -> list[Comparison]:
    parts = flattened(formulas)
    require(not any(part.guards for part in parts), "an optimum cannot have 'for'")
    return parts


def _real(tree: Tree) -> Tree:
    require(not integer_places(tree), "an optimum cannot have sum, x[i], binomial or factorial")
    return tree


def _conjunction(formulas: list[Formula], at: Mapping[str, str]) -> str:
    return " and ".join(f"({f.at(at)})" if f.alternatives[1:] else f.at(at) for f in formulas)
