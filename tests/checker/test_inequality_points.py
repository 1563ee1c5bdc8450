"""Soundness, by a point: whatever steps are taken, a counterexample stays in some open branch.

Truth comes from a naive evaluator in floating point, which shares only the parser with the checker.
"""

import math
from contextlib import suppress
from itertools import product
from random import Random

import pytest

from threshcap.proofs.checker.fields import Invalid, Unreadable
from threshcap.proofs.checker.inequality.algebra import Undefined
from threshcap.proofs.checker.inequality.claim import Claim, flattened
from threshcap.proofs.checker.inequality.facts import SIGNS
from threshcap.proofs.checker.inequality.obligations import Via, goals
from threshcap.proofs.checker.inequality.points import ClaimAtPoint
from threshcap.proofs.checker.inequality.rules import apply
from threshcap.proofs.checker.inequality.syntax import parse_expression, parse_formulas

# Many of these are undefined somewhere, or hide that when they are expanded.
SHAPES = [
    *("({} + {})", "({} - {})", "{}*{}", "{}/({})", "0*{}", "-{}", "abs({})", "max({}, {})"),
    *("log({})", "sqrt({})", "log(-exp({}))", "sqrt(-exp({}))", "floor({})", "({})^n", "(-1)^n*{}"),
]
BASES = ["x > 0 or x = 0 or x < 0", "n - 1 >= 0 or n - 1 < 0", "n >= 0 or n < 0", "-1 < 0"]
RANGES = ["1 <= i <= n", "0 <= i < n", "n <= i <= 2", "i = n"]
INTEGERS = range(-2, 5)
FOLDS = {"sum": sum, "prod": math.prod, "greatest": max, "least": min}
FUNCTIONS = {
    **{name: getattr(math, name) for name in ("exp", "floor", "log", "sqrt")},
    "abs": abs,
    "max": max,
    "min": min,
    "^": lambda a, b: math.pow(a, b) if b else a / a,
    "+": lambda *parts: sum(parts),
    "*": lambda *parts: math.prod(parts),
    "negate": lambda a: -a,
    "invert": lambda a: 1 / a,
}
NO_VALUE = (ValueError, ZeroDivisionError)


def value(tree, at):
    if not tree.parts:
        return float(tree.text) if tree.head == "number" else at[tree.text]
    if tree.head == "entry":
        return at[f"a[{min(max(int(value(tree.parts[1], at)), 0), 2)}]"]
    if tree.head in FOLDS:
        term, index, low, high = tree.parts
        places = range(int(value(low, at)), int(value(high, at)) + 1)
        result = FOLDS[tree.head](value(term, at | {index.text: k}) for k in places)
    else:
        result = FUNCTIONS[tree.head](*(value(part, at) for part in tree.parts))
    return round(result) if abs(result - round(result)) < 1e-11 else result


def is_met(facts, at):
    with suppress(*NO_VALUE):
        return all(((v := value(tree, at)) > 0) - (v < 0) in signs for tree, signs in facts)
    return False


def is_always_met(fact, guards, at, index):
    places = (at | {index: i} for i in INTEGERS)
    return all(is_met([fact], place) for place in places if is_met(guards, place))


def is_true(comparison, at):
    fact, *guards = (
        (parse_expression(f"{part.left.text} - ({part.right.text})"), SIGNS[part.relation])
        for part in (comparison, *comparison.guards)
    )
    return is_always_met(fact, guards, at, "i") if guards else is_met([fact], at)


def holds(branch, at):
    """Whether some integers for its other variables make every fact defined and true."""

    def read(poly, signs):
        return parse_expression(str(poly).replace("!", "h").replace("#", "g")), signs

    facts = [read(*fact) for fact in branch.facts]
    general = [(read(*fact), [read(*g) for g in guards]) for *fact, guards in branch.general]
    others = sorted({"n"}.union(*(tree.names() for tree, _ in facts)) - at.keys())
    choices = product(INTEGERS, repeat=len(others))
    return any(
        is_met(facts, point) and all(is_always_met(*fact, point, "gi") for fact in general)
        for point in (at | dict(zip(others, choice, strict=True)) for choice in choices)
    )


def text_of(random, depth, indices="", unbound="kj"):
    whole = random.choice(["n", "1", *indices * 2])
    if not depth:
        return random.choice(["x", "y", "n", "1", "2", f"a[{whole}]", f"a[{whole} - 1]", *indices])
    if unbound and random.random() < 0.4:
        k, fold = random.choice(unbound), random.choice(["sum", "sum", *FOLDS])
        low, high = random.choice([("1", "n"), ("0", whole), ("n + 2", "0"), (whole, "2")])
        term = text_of(random, depth - 1, indices + k, unbound.replace(k, ""))
        return f"{fold}({term}, {k}, {low}, {high})"
    parts = (text_of(random, random.randrange(depth), indices, unbound) for _ in range(2))
    return random.choice(SHAPES).format(*parts)


def comparison_of(random, is_ranged=False):
    relation = random.choice(list(SIGNS))
    if is_ranged:
        return f"{text_of(random, 2, 'i')} {relation} a[i] for {random.choice(RANGES)}"
    return f"{text_of(random, 3, '', random.choice(['kj', 'ij']))} {relation} 0"


def step_for(random, branch):
    symbols = [s for fact in branch.facts for s, _ in fact.poly.all_powers()]
    folds = [s for s in symbols if s.kind in FOLDS]
    symbol = str(random.choice(random.choice([symbols, folds]) or ["x"]))
    fact = random.randrange(len(branch.facts))
    text, limits = text_of(random, random.randrange(3)), {"from": "1", "to": "n"}
    m, places = random.choice("mik"), range(len(branch.facts))
    equation = random.choice([k for k in places if branch.facts[k].signs == {0}] or [0])
    return random.choice(
        [
            {"rule": "unfold", "symbol": symbol},
            {"rule": "substitute", "fact": equation, "variable": random.choice([symbol, *"xyn"])},
            {"rule": "cases", "on": text, "relations": random.sample(["<", "=", ">"], 2)},
            {"rule": "cases", "on": f"x - {text}", "relations": ["=", "!="]},
            {"rule": "monotone", "function": random.choice(["exp", "log"])}
            | {"fact": fact, "left": text},
            {"rule": "cases", "on": f"n - {random.choice('012')}", "relations": ["=", "!="]},
            {"rule": "expand"},
            {"rule": "tangent", "at": text},
            {"rule": "combine", "terms": [{"square": text}], "gives": f"({text})^2"},
            {"rule": "extreme", "symbol": symbol, "index": m, "at": []},
            {"rule": "extreme", "symbol": symbol, "at": [random.choice("1n0")]},
            {"rule": "termwise", "term": text_of(random, 2, m), "index": m, **limits}
            | {"relation": random.choice([">", ">="]), "of": random.choice(["sum", "prod"])},
            {"rule": "instance", "at": {"i": random.choice(["1", "n", "n - 1", m])}},
            {"rule": "induction", "variable": "n", "keep": [0, *random.sample(places, fact)]},
        ]
    )


def counterexample(random):
    """A claim, and a point that meets its assumptions, where it is false or undefined."""
    while True:
        at = {
            name: random.choice([-1, 0, 0.5, 1, 2]) for name in ["x", "y", "a[0]", "a[1]", "a[2]"]
        }
        at["n"] = random.randint(-1, 2)
        assume = ["n > -2", "x + a[1] < 9", f"y = {random.choice([at['y'], text_of(random, 1)])}"]
        assume.append(comparison_of(random, is_ranged=random.random() < 0.6))
        with suppress(Invalid, Unreadable, OverflowError):
            claim = Claim({"statement": comparison_of(random), "assume": assume, "integer": ["n"]})
            is_inside = all(is_true(part, at) for part in flattened(claim.assumptions))
            point = ClaimAtPoint(claim, {name: str(number) for name, number in at.items()})
            meets = point.meets_assumptions()
            assert meets == is_inside or point.goals, f"{claim} at {at}"
            if is_inside and not is_true(claim.wanted[0], at):
                with suppress(Undefined):
                    assert not point.truth(), f"{claim} at {at}"
                    value(claim.wanted[0].left, at)
                return claim, at
            assert not is_inside or point.truth(), f"{claim} at {at}"


@pytest.mark.parametrize("seed", range(3))
def test_a_counterexample_is_never_lost(seed):
    random, checked = Random(seed), 0
    for _ in range(60):
        claim, at = counterexample(random)
        with suppress(Invalid, Unreadable, OverflowError):
            bases = parse_formulas(random.choice(BASES)) * random.randrange(2)
            step = parse_formulas(comparison_of(random, is_ranged=True))
            via = [Via(step, step)] * random.randrange(2)
            branches, taken = [goal.branch for goal in goals(claim, (), bases, via)], [*via]
            for _ in range(12):
                branch = next((branch for branch in branches if holds(branch, at)), None)
                assert branch, f"{claim} at {at} after {taken}"
                with suppress(Invalid, Unreadable):
                    branches = apply(branch, step := step_for(random, branch))
                    if step["rule"] == "induction":
                        at.pop("n", None)
                    taken.append(step)
                    checked += 1
    assert checked > 50
