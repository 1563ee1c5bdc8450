"""Soundness, by a point: whatever steps are taken, a counterexample stays in some open branch."""

from contextlib import suppress
from itertools import product
from random import Random

import pytest

from threshcap.proofs.checker.fields import Invalid, Unreadable
from threshcap.proofs.checker.inequality.algebra import Undefined, constant
from threshcap.proofs.checker.inequality.claim import Claim
from threshcap.proofs.checker.inequality.expansion import Reader, expression
from threshcap.proofs.checker.inequality.facts import sign
from threshcap.proofs.checker.inequality.obligations import goals
from threshcap.proofs.checker.inequality.points import ClaimAtPoint
from threshcap.proofs.checker.inequality.rules import apply
from threshcap.proofs.checker.inequality.syntax import parse_expression, parse_formulas

# Many of these are undefined somewhere, or hide that when they are expanded.
SHAPES = [
    *("({} + {})", "({} - {})", "{}*{}", "{}/({})", "0*{}", "-{}", "abs({})", "max({}, {})"),
    *("log({})", "sqrt({})", "log(-exp({}))", "sqrt(-exp({}))", "floor({})", "({})^n", "(-1)^n*{}"),
]
FOLDS = ["sum", "sum", "sum", "prod", "greatest", "least"]
BASES = ["x > 0 or x = 0 or x < 0", "n - 1 >= 0 or n - 1 < 0", "n >= 0 or n < 0", "-1 < 0"]


def text_of(random, depth, indices=""):
    if not depth:
        return random.choice(["x", "y", "n", "1", "2", *indices * 2])
    if len(indices) < 2 and random.random() < 0.35:
        k, fold = "kj"[len(indices)], random.choice(FOLDS)
        low, high = random.choice([("1", "n"), ("0", "n"), ("n + 2", "0"), ("1", indices or "2")])
        return f"{fold}({text_of(random, depth - 1, indices + k)}, {k}, {low}, {high})"
    parts = (text_of(random, random.randrange(depth), indices) for _ in range(2))
    return random.choice(SHAPES).format(*parts)


def step_for(random, branch):
    symbols = [s for fact in branch.facts for s, _ in fact.poly.all_powers()]
    symbol, fact = str(random.choice(symbols or ["x"])), random.randrange(len(branch.facts))
    text, limits = text_of(random, random.randrange(3)), {"from": "1", "to": "n"}
    return random.choice(
        [
            {"rule": "unfold", "symbol": symbol},
            {
                "rule": "substitute",
                "fact": fact,
                "variable": random.choice([symbol, "x", "y", "n"]),
            },
            {"rule": "cases", "on": text, "relations": random.sample(["<", "=", ">"], 2)},
            {"rule": "cases", "on": f"x - {text}", "relations": ["=", "!="]},
            {
                "rule": "monotone",
                "function": random.choice(["exp", "log"]),
                "fact": fact,
                "left": text,
            },
            {"rule": "expand"},
            {"rule": "tangent", "at": text},
            {"rule": "combine", "terms": [{"square": text}], "gives": f"({text})^2"},
            {"rule": "extreme", "symbol": symbol, "index": "m", "at": []},
            {"rule": "extreme", "symbol": symbol, "at": [random.choice("1n0")]},
            {"rule": "termwise", "term": text_of(random, 2, "m"), "index": "m", **limits}
            | {"relation": random.choice([">", ">="]), "of": random.choice(["sum", "prod"])},
        ]
    )


def holds(branch, values):
    """Whether some integers for its other variables make every fact defined and true."""
    trees = [parse_expression(str(poly).replace("!", "h")) for poly, _ in branch.facts]
    others = sorted({name for tree in trees for name in tree.names()} - values.keys())
    for choice in product(map(constant, range(-1, 4)), repeat=len(others)):
        reader = Reader(values | dict(zip(others, choice, strict=True)))
        pairs = zip(trees, branch.facts, strict=True)
        with suppress(Undefined):
            if all(sign(reader.value(tree)) in fact.signs for tree, fact in pairs):
                return True
    return False


def counterexample(random):
    """A claim, and a point that meets its assumptions, where it is false or undefined."""
    while True:
        given, wanted = (f"{text_of(random, 3)} {random.choice('<=>')} 0" for _ in range(2))
        point = {"n": random.choice(["-1", "0", "1", "2"])}
        point |= {name: random.choice(["-1", "0", "1/2", "1", "2"]) for name in "xy"}
        assume = [given, f"y = {random.choice([point['y'], text_of(random, 1)])}", "x + n < 9"]
        with suppress(Invalid, Unreadable):
            claim = Claim({"statement": wanted, "assume": assume, "integer": ["n"]})
            if (at_point := ClaimAtPoint(claim, point)).meets_assumptions():
                with suppress(Undefined):
                    if at_point.truth():
                        continue
                return claim, {name: expression(text) for name, text in point.items()}


@pytest.mark.parametrize("seed", range(3))
def test_a_counterexample_is_never_lost(seed):
    random, checked = Random(seed), 0
    for _ in range(60):
        claim, values = counterexample(random)
        with suppress(Invalid, Unreadable):
            bases = parse_formulas(random.choice(BASES)) * random.randrange(2)
            branches, taken = [goal.branch for goal in goals(claim, (), bases)], []
            for _ in range(12):
                branch = next((branch for branch in branches if holds(branch, values)), None)
                assert branch, f"{claim} at {[*map(str, values.values())]} after {taken}"
                with suppress(Invalid, Unreadable):
                    branches = apply(branch, step := step_for(random, branch))
                    taken.append(step)
                    checked += 1
    assert checked > 50
