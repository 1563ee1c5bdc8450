"""Sign analysis in one variable, in words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from threshcap.proofs.checker.inequality.algebra import ONE, Poly, Symbol, grouped
from threshcap.proofs.checker.inequality.expansion import expression, real_number, singularities
from threshcap.proofs.checker.inequality.facts import Fact
from threshcap.proofs.checker.inequality.limits import derivative
from threshcap.proofs.checker.inequality.sign_proofs import Span, checked_sign
from threshcap.proofs.prover.explain.formulas import fact_text, indented

__all__ = ["line_lines"]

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
