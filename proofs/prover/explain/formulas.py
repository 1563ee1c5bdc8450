"""Numbers, facts, identities and whole claims as text."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any

from threshcap.proofs.checker.inequality.algebra import ONE, Poly, grouped, inverse
from threshcap.proofs.checker.inequality.claim import Claim
from threshcap.proofs.checker.inequality.expansion import expression
from threshcap.proofs.checker.inequality.facts import ZERO, Fact, evident_signs
from threshcap.proofs.checker.inequality.obligations import formulas
from threshcap.proofs.checker.inequality.syntax import Formula
from threshcap.proofs.prover.base.state import RELATION, Move

__all__ = [
    "fact_text",
    "identity_text",
    "indented",
    "listed",
    "number_text",
    "plain",
    "point_text",
    "product_text",
    "statement_line",
]

_MAX_SHOWN_VALUES = 40


def plain(line: str) -> str:
    return line.replace("$", "")


def indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def listed(texts: Iterable[str]) -> str:
    """Such as "a, b and c"."""
    *first, last = list(dict.fromkeys(texts)) or [""]
    return f"{', '.join(first)} and {last}" if first else last


def point_text(point: Mapping[str, Any], mark: str = "") -> str:
    """The values of the variables, each formula between two of `mark`."""
    texts = [
        f"{mark}{name}{mark} = {number_text(value, mark)}"
        if isinstance(value, dict)
        else f"{mark}{name} = {number_text(value)}{mark}" + _extent(name, point)
        for name, value in point.items()
    ]
    if len(texts) > _MAX_SHOWN_VALUES:
        texts[_MAX_SHOWN_VALUES - 2 : -1] = ["..."]
    return ", ".join(texts)


def _extent(name: str, point: Mapping[str, Any]) -> str:
    """Where the rule for a sequence applies."""
    if not name.endswith("[i]"):
        return ""
    is_listed = any(key != name and key.startswith(name[:-2]) for key in point)
    return " for all later i" if is_listed else " for all i"


def number_text(value: Any, mark: str = "") -> str:
    if isinstance(value, list):
        if len(value) > 8 and all(term == value[0] for term in value):
            return f"({number_text(value[0])}, {len(value)} times)"
        return f"({', '.join(map(number_text, value))})"
    if isinstance(value, dict):
        return f"the root of {mark}{value['polynomial']}{mark} in [{', '.join(value['interval'])}]"
    return str(value)


def fact_text(fact: Fact) -> str:
    """A fact as a formula, with no negative term on either side."""
    left = Poly(item for item in fact.poly.terms.items() if item[1] > 0)
    relation = RELATION.get(fact.signs, "?")
    if not left.variables and fact.poly.variables:
        return f"${left - fact.poly} {relation.replace('>', '<')} {left}$"
    return f"${left} {relation} {left - fact.poly}$"


def identity_text(move: Move) -> str:
    """A closing identity in words: the denied claim equals terms that are not negative."""
    facts, goal, terms = move.before.branch.facts, move.before.goal, move.step["terms"]
    cited = list(dict.fromkeys(index for term in terms for index in term.get("facts", [])))
    if len(cited) == 1 and all(len(term.get("facts", [])) < 2 for term in terms):
        poly, signs = facts[cited[0]]
        if not poly.variables:
            return f"But this leaves {fact_text(facts[cited[0]])}, which is false."
        if len(terms) == 1:
            return f"But the two sides of {fact_text(facts[cited[0]])} are equal."
        if not evident_signs(poly) & signs:
            return f"But {fact_text(facts[cited[0]])} is false."
    if len(terms) == len(cited) == 2 and all(
        len(term.get("facts", [])) == 1
        and "square" not in term
        and not expression(term.get("times", "1")).variables
        for term in terms
    ):
        return f"But {fact_text(facts[max(cited)])} contradicts {fact_text(facts[min(cited)])}."
    left = [term for term in terms if term.get("facts", []).count(goal) == 1]
    if not left or goal is None or facts[goal].signs == ZERO:
        whole = " + ".join(product_text(term, facts) for term in terms).replace("+ -", "- ")
        return f"But $0 = {whole}$, where no term is negative and one is positive."
    rest = [term | {"facts": [i for i in term["facts"] if i != goal]} for term in left]
    scale = ONE
    if len(rest) == 1 and not rest[0]["facts"] and "square" not in rest[0]:
        scale, multiplier = inverse(expression(rest[0].get("times", "1"))), ""
    else:
        multiplier = f"({' + '.join(product_text(term, facts) for term in rest)})*"
    right = " + ".join(product_text(term, facts, scale) for term in terms if term not in left)
    denied = _bracketed(-facts[goal].poly) if multiplier else -facts[goal].poly
    bound = "positive" if 0 in facts[goal].signs else "not negative"
    return f"But ${multiplier}{denied} = {right.replace('+ -', '- ') or 0}$, which is {bound}."


def _bracketed(poly: Poly) -> str:
    return str(poly) if len(poly.terms) == 1 and "-" not in str(poly) else f"({poly})"


def product_text(term: Mapping[str, Any], facts: Sequence[Fact], scale: Poly = ONE) -> str:
    powers = Counter(facts[index].poly for index in term.get("facts", []))
    powers[expression(term.get("square", "1"))] += 2
    times = expression(term.get("times", "1")) * scale
    factors = [
        _bracketed(poly) if count == 1 else f"{grouped(poly)}^{count}"
        for poly, count in powers.items()
        if poly != ONE
    ]
    if times != ONE or not factors:
        factors.insert(0, str(times) if len(times.terms) == 1 else f"({times})")
    return (
        "*".join(factors).removeprefix("1*").replace("-1*", "-", 1)
        if times == -ONE
        else "*".join(factors)
    )


def statement_line(claim: Claim) -> str:
    """What `str(claim)` says, with the hypotheses first and each formula between dollar signs."""
    if claim.terms:
        return f"We have {claim}."
    reals = [name for name in claim.parameters if name not in claim.integers]
    wholes = [name for name in claim.parameters if name in claim.integers]
    kinds = (("real", reals), ("integers", wholes), ("real sequences", claim.sequences))
    scope = listed(f"all {kind} {_names(names)}" for kind, names in kinds if names)
    general = [formula for formula in claim.assumptions if formula.comparisons[0] in claim.general]
    others = [formula for formula in claim.assumptions if formula not in general]
    given = [_joined(others)] if others else []
    for limits, run in groupby(general, lambda formula: formula.comparisons[0].range):
        parts = [formula.comparisons[0] for formula in run]
        indices = sorted({name for part in parts for name in part.names()} & claim.indices)
        text = _joined(formulas(part._replace(guards=(), range="") for part in parts))
        given.append(
            f"{text} for every integer {_names(indices)}" + f" with ${limits}$" * bool(limits)
        )
    conclusion = f"have {_joined(claim.conclusions)}."
    if not scope:
        return f"If {given[0]}, we {conclusion}" if given else f"We {conclusion}"
    return f"For {scope}{' with ' * bool(given)}{', and '.join(given)} we {conclusion}"


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"${name}$" for name in names)


def _joined(parts: list[Formula]) -> str:
    return f"${' and '.join(f'({formula})' for formula in parts)}$"
