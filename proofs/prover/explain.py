"""Proofs in words."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from threshcap.proofs.checker.inequality.algebra import (
    ONE,
    Poly,
    Symbol,
    alone,
    grouped,
    inverse,
    is_zero,
)
from threshcap.proofs.checker.inequality.expansion import (
    expression,
    pieces,
    real_number,
    singularities,
)
from threshcap.proofs.checker.inequality.facts import ZERO, Fact, evident_signs
from threshcap.proofs.checker.inequality.limits import derivative
from threshcap.proofs.checker.inequality.obligations import Goal
from threshcap.proofs.checker.inequality.sign_proofs import Span, checked_sign
from threshcap.proofs.prover.base.state import RELATION, Move, Proof

__all__ = ["point_text", "proof_lines"]

_STAGES = {"start": "After the first term", "step": "After one more term", "end": "At the end"}
_SIGN_WORDS = {1: "positive", -1: "negative", 0: "zero"}


def point_text(point: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {_number(value)}" for name, value in point.items())


def _number(value: Any) -> str:
    if isinstance(value, list):
        if len(value) > 8 and all(own == value[0] for own in value):
            return f"({_number(value[0])}, {len(value)} times)"
        return f"({', '.join(map(_number, value))})"
    if isinstance(value, dict):
        return f"the root of {value['polynomial']} in [{', '.join(value['interval'])}]"
    return str(value)


def proof_lines(invariant: Sequence[str], proofs: Sequence[tuple[Goal, Proof]]) -> list[str]:
    lines = [f"By induction on the length, with the invariant {', '.join(invariant)}."] * bool(
        invariant
    )
    for goal, proof in proofs:
        wanted = f"{goal.text} is defined" if goal.is_about_domain else goal.text
        denial = _fact(goal.branch.facts[-1])
        opening = f"{_STAGES[goal.stage]}, " if invariant else ""
        if remark := _remark(goal, proof):
            lines.append(f"{opening}{wanted}: {remark}.")
            continue
        if len(proofs) == 1 and not invariant:
            return [f"Suppose not, so that {denial}.", *_lines(proof)]
        lines.append(f"{opening}{wanted}. For suppose that {denial}.")
        lines += _indented(_lines(proof))
    return lines or ["It is among the assumptions."]


def _remark(goal: Goal, proof: Proof) -> str | None:
    """A few words that replace the proof of a trivial goal, or None."""
    poly, signs = goal.branch.facts[-1]
    if len(proof.moves) > 1 or proof.cases:
        return None
    if is_zero(poly):
        return "the two sides are equal once expanded"
    if not poly.variables:
        return "by exact evaluation"
    return (
        None
        if evident_signs(poly) & signs
        else f"term by term, {_fact(goal.branch.facts[-1].negated())}"
    )


def _indented(lines: Iterator[str] | Sequence[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _fact(own: Fact) -> str:
    left = Poly(item for item in own.poly.terms.items() if item[1] > 0)
    relation = RELATION.get(own.signs, "?")
    if not left.variables and own.poly.variables:
        return f"{left - own.poly} {relation.replace('>', '<')} {left}"
    return f"{left} {relation} {left - own.poly}"


def _cited(proof: Proof) -> tuple[set[int], list[Move]]:
    """The facts that a proof rests on, and its moves without those that add no such fact."""
    cited = {index for case in proof.cases for index in _cited(case)[0]}
    moves: list[Move] = []
    for move in reversed(proof.moves):
        step, count = move.step, len(move.before.branch.facts)
        added = range(count, len(move.after[-1].facts)) if move.after else range(0)
        if moves and added and cited.isdisjoint(added):
            continue
        moves.insert(0, move)
        cited |= {index for term in step.get("terms", []) for index in term.get("facts", [])}
        cited |= {*step.get("over", []), *step.get("at_cuts", []), step.get("fact", -1)}
        cited |= {reason[0] for reason in step.get("between", []) if reason}
        if step["rule"] == "cases":
            on = expression(step["on"])
            cited |= {i for i, own in enumerate(move.before.branch.facts) if own.poly == on}
        if move.lemma:
            cited |= {index for index in _cited(move.lemma)[0] if index < count}
    return cited, moves


def _lines(proof: Proof) -> Iterator[str]:
    for move in _cited(proof)[1]:
        yield from _move(move)
    for branch, case in zip(proof.moves[-1].after, proof.cases, strict=True):
        step, also = proof.moves[-1].step, ""
        if step["rule"] == "unfold":
            symbol = expression(step["symbol"]).powers[0][0]
            also = (
                f", so that {symbol} = {pieces(symbol)[1 + (branch is proof.moves[-1].after[1])]}"
            )
        yield f"Case {_fact(branch.facts[-1])}{also}:"
        yield from _indented(_lines(case))


def _move(move: Move) -> Iterator[str]:
    step, facts = move.step, move.before.branch.facts
    added = " and ".join(map(_fact, move.after[-1].facts[len(facts) :])) if move.after else ""
    match step["rule"]:
        case "cases" if move.lemma:
            if len(move.lemma.moves) == 1 and _is_plain_sum(move.lemma.moves[0].step):
                yield f"Clearly {added}."
            else:
                yield f"We have {added}. For suppose that {_fact(move.after[0].facts[-1])}."
                yield from _indented(_lines(move.lemma))
        case "combine" if added:
            used = [own for term in step["terms"] for own in term.get("facts", [])]
            sources = ", ".join(_fact(facts[i]) for i in dict.fromkeys(used + step.get("over", [])))
            times = step["terms"][0].get("times") if used else None
            yield (
                f"From {sources}{f', times {times}' if times else ''}: {added}."
                if used
                else f"Note that {added}."
            )
        case "combine":
            yield _identity(move)
        case "substitute":
            x, poly = Symbol(step["variable"]), facts[step["fact"]].poly
            yield f"Substitute {x} = {alone(x) - poly * inverse(ONE * poly.terms[((x, 1),)])}."
        case "round":
            own = _fact(facts[step["fact"]])
            yield f"In integers, {own} {f'means {added}' if added else 'has no solution'}."
        case "floor":
            yield f"By the definition of floor, {added}."
        case "tangent":
            yield f"Since exp(u) >= 1 + u, {added}."
        case "largest":
            yield f"By symmetry we may assume {added}."
        case "line":
            yield from _line(step, facts)


def _is_plain_sum(step: Mapping[str, Any]) -> bool:
    terms = step.get("terms", [{"square": ""}])
    return all("square" not in term and len(term.get("facts", [])) < 2 for term in terms)


def _identity(move: Move) -> str:
    """A closing identity in words: the denied claim equals terms that are not negative."""
    facts, goal, terms = move.before.branch.facts, move.before.goal, move.step["terms"]
    cited = list(dict.fromkeys(index for term in terms for index in term.get("facts", [])))
    if len(cited) == 1 and all(len(term.get("facts", [])) < 2 for term in terms):
        poly, signs = facts[cited[0]]
        if not poly.variables:
            return f"But this leaves {_fact(facts[cited[0]])}, which is false."
        if len(terms) == 1:
            return f"But the two sides of {_fact(facts[cited[0]])} are equal."
        if not evident_signs(poly) & signs:
            return f"But {_fact(facts[cited[0]])} is false."
    left = [term for term in terms if term.get("facts", []).count(goal) == 1]
    if not left or goal is None or facts[goal].signs == ZERO:
        whole = " + ".join(_product(term, facts) for term in terms).replace("+ -", "- ")
        return f"But 0 = {whole}, where no term is negative and one is positive."
    rest = [term | {"facts": [i for i in term["facts"] if i != goal]} for term in left]
    scale = ONE
    if len(rest) == 1 and not rest[0]["facts"] and "square" not in rest[0]:
        scale, multiplier = inverse(expression(rest[0].get("times", "1"))), ""
    else:
        multiplier = f"({' + '.join(_product(term, facts) for term in rest)})*"
    right = " + ".join(_product(term, facts, scale) for term in terms if term not in left)
    denied = _bracketed(-facts[goal].poly) if multiplier else -facts[goal].poly
    bound = "positive" if 0 in facts[goal].signs else "not negative"
    return f"But {multiplier}{denied} = {right.replace('+ -', '- ') or 0}, which is {bound}."


def _bracketed(poly: Poly) -> str:
    return str(poly) if len(poly.terms) == 1 and "-" not in str(poly) else f"({poly})"


def _product(term: Mapping[str, Any], facts: Sequence[Fact], scale: Poly = ONE) -> str:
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


def _line(step: Mapping[str, Any], facts: Sequence[Fact]) -> Iterator[str]:
    x = Symbol(step["variable"])
    spans = Span(x, None, None).cut(list(map(real_number, step["cuts"])))
    names = ["-inf", *map(_number, step["cuts"]), "inf"]
    for k, (span, reason) in enumerate(zip(spans, step["between"], strict=True)):
        if reason and facts[reason[0]].poly.powers != [(x, 1)]:  # A bound speaks for itself.
            yield from _why(
                facts[reason[0]].poly, span, reason[1], f"On ({names[k]}, {names[k + 1]}), "
            )
    for cut, index in zip(step["cuts"], step["at_cuts"], strict=True):
        if facts[index].poly.powers != [(x, 1)]:
            yield f"At {x} = {_number(cut)}, {_fact(facts[index])} is false."
    yield f"So no allowed {x} is left."


def _why(poly: Poly, span: Span, why: Mapping[str, Any], opening: str = "") -> Iterator[str]:
    missing = [base for base in singularities(poly) if base.variables and base not in span.known]
    result = checked_sign(poly, span, why)
    for base, own in zip(missing, why.get("domain", []), strict=True):
        span = span.knowing(base, checked_sign(base, span, own))
    head = f"{opening}{poly} is {_SIGN_WORDS[result]}"
    match why["by"]:
        case "terms":
            yield f"{head}."
        case "enclosure":
            yield f"{head}, by interval arithmetic."
        case "sturm":
            yield f"{head}: it has no root there" + (
                ", by Sturm's theorem." if len(poly.powers) > 1 else "."
            )
        case "curvature":
            shape = "concave" if result > 0 else "convex"
            yield f"{head}: it tends to 0 at both ends and is {shape}, since its second derivative"
            second = derivative(derivative(poly, span.x), span.x)
            yield from _indented(_why(second, span, why["derivative"]))
        case "factors":
            yield f"{head}, by the signs of its factors:"
            for text, _, own in why["factors"]:
                if (factor := expression(text)).variables:
                    yield from _indented(_why(factor, span, own))
                else:
                    yield f"  the constant {factor}."
        case "split":
            yield f"{head} at {', '.join(map(_number, why['at']))}, and on each side:"
            for part, own in zip(
                span.cut(list(map(real_number, why["at"]))), why["parts"], strict=True
            ):
                opening = f"on ({part.low or '-inf'}, {part.high or 'inf'}), "
                yield from _indented(_why(poly, part, own, opening))
        case rule:
            side = rule.split()[-1]
            start = _SIGN_WORDS[span.limit(poly, 1 if side == "left" else -1)]
            yield f"{head}: its limit at the {side} end is {start}, and its derivative"
            yield from _indented(_why(derivative(poly, span.x), span, why["derivative"]))
