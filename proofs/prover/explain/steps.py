"""Each rule of proof, in words."""

from collections.abc import Container, Iterator
from fractions import Fraction

from threshcap.proofs.checker.inequality.algebra import inverse
from threshcap.proofs.checker.inequality.discrete_rules import LEMMAS
from threshcap.proofs.checker.inequality.expansion import expression
from threshcap.proofs.checker.inequality.functions import pieces
from threshcap.proofs.prover.base.state import Move
from threshcap.proofs.prover.explain.formulas import fact_text, identity_text, listed, product_text
from threshcap.proofs.prover.explain.signs import line_lines

__all__ = ["case_heading", "step_lines", "unfolding"]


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
