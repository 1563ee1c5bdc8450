"""Each rule of proof, in words."""

from collections.abc import Container, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from threshcap.proofs.checker.inequality.algebra import ONE, Poly, Symbol, grouped, inverse
from threshcap.proofs.checker.inequality.discrete_rules import LEMMAS
from threshcap.proofs.checker.inequality.expansion import expression, real_number, singularities
from threshcap.proofs.checker.inequality.facts import Fact
from threshcap.proofs.checker.inequality.functions import pieces
from threshcap.proofs.checker.inequality.limits import derivative
from threshcap.proofs.checker.inequality.sign_proofs import Span, checked_sign
from threshcap.proofs.prover.base.state import Move
from threshcap.proofs.prover.explain.formulas import (
    fact_text,
    identity_text,
    indented,
    listed,
    product_text,
)

__all__ = ["case_heading", "step_lines", "unfolding"]

_SIGN_WORDS = {1: "positive", -1: "negative", 0: "zero"}


def _marked(number: Any, prefix: str = "") -> str:
    if isinstance(number, dict):
        return f"the root of ${number['polynomial']}$ in [{', '.join(number['interval'])}]"
    return f"${prefix}{number}$"


def _interval(low: str | None, high: str | None) -> str:
    return f"({low or '$-inf$'}, {high or '$inf$'})"


def _product(powers: list[tuple[Poly, int]]) -> str:
    texts = (grouped(poly) if e == 1 else f"{grouped(poly)}^{e}" for poly, e in powers)
    return (
        "*".join(texts).replace("(-1)*", "-", 1)
        if powers and powers[0][0] == -ONE
        else "*".join(texts) or "1"
    )


def line_lines(step: Mapping[str, Any], facts: Sequence[Fact]) -> Iterator[str]:
    x = Symbol(step["variable"])
    spans = Span(x, None, None).cut(list(map(real_number, step["cuts"])))
    names = [None, *map(_marked, step["cuts"]), None]
    for k, (span, reason) in enumerate(zip(spans, step["between"], strict=True)):
        if reason and facts[reason[0]].poly.powers != [(x, 1)]:  # A bound speaks for itself.
            yield from _why(
                facts[reason[0]].poly, span, reason[1], f"On {_interval(names[k], names[k + 1])}, "
            )
    for cut, index in zip(step["cuts"], step["at_cuts"], strict=True):
        if facts[index].poly.powers != [(x, 1)]:
            yield f"At {_marked(cut, f'{x} = ')}, {fact_text(facts[index])} is false."
    yield f"So no allowed ${x}$ is left."


def _why(poly: Poly, span: Span, why: Mapping[str, Any], opening: str = "") -> Iterator[str]:
    missing = [base for base in singularities(poly) if base.variables and base not in span.known]
    result = checked_sign(poly, span, why)
    for base, reason in zip(missing, why.get("domain", []), strict=True):
        span = span.knowing(base, checked_sign(base, span, reason))
    head = f"{opening}${poly}$ is {_SIGN_WORDS[result]}"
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
            ends = f"neither of its limits at the ends is {_SIGN_WORDS[-result]}"
            yield f"{head}: {ends}, and it is {shape}, since its second derivative"
            second = derivative(derivative(poly, span.x), span.x)
            yield from indented(_why(second, span, why["derivative"]))
        case "factors" if all(
            reason["by"] in ("terms", "sturm") for _, _, reason in why["factors"]
        ):
            powers = [(expression(text), e) for text, e, _ in reversed(why["factors"])]
            above, below = (
                _product([(base, e * s) for base, e in powers if e * s > 0]) for s in (1, -1)
            )
            yield f"{head}, as it is ${above}{f'/({below})' if below != '1' else ''}$."
        case "factors":
            yield f"{head}, by the signs of its factors:"
            for text, _, reason in why["factors"]:
                if (factor := expression(text)).variables:
                    yield from indented(_why(factor, span, reason))
                else:
                    yield f"  the constant ${factor}$."
        case "split":
            yield f"{head} at {', '.join(map(_marked, why['at']))}, and on each side:"
            for part, reason in zip(
                span.cut(list(map(real_number, why["at"]))), why["parts"], strict=True
            ):
                low, high = (None if end is None else f"${end}$" for end in (part.low, part.high))
                opening = f"on {_interval(low, high)}, "
                yield from indented(_why(poly, part, reason, opening))
        case rule:
            side = rule.split()[-1]
            start = _SIGN_WORDS[span.limit(poly, 1 if side == "left" else -1)]
            yield f"{head}: its limit at the {side} end is {start}, and its derivative"
            yield from indented(_why(derivative(poly, span.x), span, why["derivative"]))


def step_lines(move: Move, previous: Move | None, cited: Container[int]) -> Iterator[str]:
    """What a step does. Of the facts that it adds or changes, those `cited` later are shown."""
    step, facts = move.step, move.before.branch.facts
    after = move.after[-1].facts if move.after else facts
    added = listed(fact_text(after[i]) for i in range(len(facts), len(after)) if i in cited)
    match step["rule"]:
        case "combine" if move.after:
            yield from _deduction(move, previous, added)
        case "combine":
            yield identity_text(move)
        case "cases" if not move.after:
            yield "But this contradicts the bounds above."
        case "define" if step["as"] != step["variable"].replace("_", "[") + "]":  # x_i is x[i].
            yield f"Let ${step['variable']} = {step['as']}$."
        case "substitute" if not (previous and previous.step["rule"] == "lemma"):
            x, poly = expression(step["variable"]), facts[step["fact"]].poly
            if not (previous and previous.step.get("as") == step["variable"]):
                yield f"Substitute ${x} = {x - poly * Fraction(1, poly.terms[min(x.terms)])}$."
        case "round" if not added or len(facts[step["fact"]].poly.powers) > 1:
            stated = fact_text(facts[step["fact"]])
            yield f"In integers, {stated} {f'means {added}' if added else 'has no solution'}."
        case "floor":
            yield f"By the definition of floor, {added}."
        case "tangent":
            yield f"Since $exp(u) >= 1 + u$, {added}."
        case "monotone" if step["function"] == "log":
            yield f"Taking logarithms{_source(move, previous, step['fact'], ' in ')} gives {added}."
        case "monotone":
            yield f"Exponentiating{_source(move, previous, step['fact'], ' ')} gives {added}."
        case "expand":
            changed = [after[i] for i, fact in enumerate(facts) if fact != after[i] and i in cited]
            if texts := [fact_text(fact) for fact in changed if len(fact.poly.terms) > 1]:
                yield f"Expanding logarithms and powers gives {listed(texts)}."
        case "largest":
            yield f"By symmetry we may assume {added}."
        case "instance":
            yield f"By assumption, {added}."
        case "termwise":
            verb = "Multiplying" if "of" in step else "Summing"
            yield f"{verb} over ${step['index']}$ gives {added}."
        case "extreme" if "index" in step:
            yield f"Choose ${step['index']}$ in the range with {fact_text(after[-1])}."
        case "extreme":
            yield f"By definition, {added}."
        case "limit":
            yield f"Letting ${step['index']}$ grow gives {added}."
        case "converges":
            yield _comparison_test(move)
        case "induction":
            yield f"We use induction: take the least such ${step['variable']}$."
        case "lemma":
            yield f"By {LEMMAS[step['name']].title}, {added}."
        case "line":
            yield from line_lines(step, facts)


def _comparison_test(move: Move) -> str:
    step, n = move.step, move.step["index"]
    if "like" in step:
        times = f"${step['times']}$ times " * (step["times"] != "1")
        return f"Its terms are in the end at most {times}those of ${step['like']}$ in size."
    apart = f", but for the differences of ${step['telescope']}$," if "telescope" in step else ""
    return f"For large ${n}$, its term at ${n}${apart} is at most ${step['bound']}$ in size."


def _source(move: Move, previous: Move | None, index: int, preposition: str) -> str:
    """The fact that a step starts from, unless the line before has just stated it."""
    is_stated = previous is None or (
        previous.step["rule"] in ("combine", "monotone")
        and len(previous.after[-1].facts) == index + 1
    )
    if is_stated and (previous or index == move.before.last):
        return ""
    return f"{preposition}{fact_text(move.before.branch.facts[index])}"


def _deduction(move: Move, previous: Move | None, added: str) -> Iterator[str]:
    step, facts = move.step, move.before.branch.facts
    terms, over = step["terms"], step.get("over", [])
    used = [index for term in terms for index in term.get("facts", [])]
    if not used:
        result = move.after[-1].facts[-1].poly
        if len(result.terms) > 1:  # The sign of a single term needs no words.
            yield f"Note that {added}."
    elif any("square" in term for term in terms):
        yield f"As a sum of squares shows, {added}."
    elif previous and previous.step["rule"] == "mean value":
        yield from _mean_value(previous, added, is_tight=len(terms) == 1)
    elif len(terms) > 1 or (over and len(used) > 1):
        sources = (facts[index] for index in used + over if facts[index].poly.variables)
        yield f"From {listed(map(fact_text, sources))} follows {added}."
    elif over:
        scale = inverse(expression(terms[0].get("times", "1")))
        divisor = product_text({"facts": over}, facts, scale)
        yield f"Dividing{_source(move, previous, used[0], ' ')} by ${divisor}$ gives {added}."
    else:
        factor = product_text(terms[0] | {"facts": used[1:]}, facts)
        yield f"Multiplying{_source(move, previous, used[0], ' ')} by ${factor}$ gives {added}."


def _mean_value(move: Move, slopes: str, is_tight: bool) -> Iterator[str]:
    x, start, t = (f"${move.step[key]}$" for key in ("variable", "from", "point"))
    stated = fact_text(move.before.branch.facts[move.step["fact"]])
    state = "are equal" if is_tight else "compare the other way"
    yield f"The two sides of {stated} {state} at {x[:-1]} = {start[1:]}."
    place = f"at some {t} between {start} and {x}"
    yield f"So by the mean value theorem, their derivatives {place} satisfy {slopes}."


def unfolding(move: Move, place: int) -> str:
    """The equation that holds in one of the two cases of an `unfold` step."""
    symbol = expression(move.step["symbol"]).powers[0][0]
    return f"${symbol} = {pieces(symbol)[1 + place]}$"


def case_heading(move: Move, place: int) -> str:
    """What is supposed in one of the branches of a step."""
    step, supposed = move.step, fact_text(move.after[place].facts[-1])
    if step["rule"] == "unfold":
        return f"Case {supposed}, so that {unfolding(move, place)}:"
    if step["rule"] == "induction" and place == len(move.after) - 1:
        return f"Otherwise the claim holds at ${step['variable']} - 1$, that is, {supposed}:"
    return f"Case {supposed}:"
