"""The outline of a proof: its goals, lemmas and cases, without the steps that nothing uses."""

from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest

from threshcap.proofs.checker.inequality.algebra import is_zero
from threshcap.proofs.checker.inequality.expansion import expression
from threshcap.proofs.checker.inequality.facts import evident_signs
from threshcap.proofs.checker.inequality.obligations import Goal
from threshcap.proofs.prover.base.state import Move, Proof, State
from threshcap.proofs.prover.explain.formulas import fact_text, indented, listed, plain
from threshcap.proofs.prover.explain.steps import case_heading, step_lines, unfolding

__all__ = ["proof_lines", "subgoal_text"]

_STAGES = {"start": "After the first term", "step": "After one more term", "end": "At the end"}
_ROUTINE_RULES = (
    "cases",
    "combine",
    "define",
    "instance",
    "lemma",
    "round",
    "substitute",
    "termwise",
)
_MAX_SUBGOAL_LENGTH = 400


def proof_lines(
    invariant: Sequence[str], proofs: Sequence[tuple[Goal, Proof]], via: object = ()
) -> list[str]:
    lines = []
    if invariant:
        kept = ", ".join(f"${text}$" for text in invariant)
        lines.append(f"By induction on the length, with the invariant {kept}.")
    shown = [own for own in proofs if not (_is_side_condition(own[0]) and _is_routine(own[1]))]
    for goal, proof in shown:
        wanted = f"${goal.text}$ is defined" if goal.is_about_domain else f"${goal.text}$"
        denial = listed(map(fact_text, goal.branch.facts[-goal.denials :]))
        opening = f"{_STAGES[goal.stage]}, " if invariant else ""
        if goal.case:
            opening += f"If {listed(f'${own}$' for own in goal.case)}, then "
        if remark := _remark(goal, proof):
            lines.append(f"{opening}{wanted}: {remark}.")
        elif len(shown) == 1 and not opening and not _is_side_condition(goal):
            lines += [f"Suppose not, so that {denial}.", *_lines(proof)]
        else:
            lines += [f"{opening}{wanted}. For suppose that {denial}.", *indented(_lines(proof))]
    return lines or ["It is among the assumptions."]


def subgoal_text(goal: Goal, unproved: Sequence[State]) -> str:
    """The goal that has no proof, and the simplest subgoal to which the search had reduced it."""
    wanted = f"{goal.text} could not be proved"
    if goal.is_about_domain:
        wanted = f"{goal.text} could not be shown to be defined at every allowed point"
    if goal.case:
        wanted += f" where {listed(map(str, goal.case))}"
    texts = [
        _subgoal(state)
        for state in unproved
        if state.denial and state.denial != goal.branch.facts[-1]
    ]
    short = [text for text in texts if len(text) <= _MAX_SUBGOAL_LENGTH]
    return f"{wanted}; the subgoal left was {min(short, key=len)}" if short else wanted


def _subgoal(state: State) -> str:
    denial = state.live[state.goal or 0]
    variables = denial.poly.variables
    given = [
        fact_text(own)
        for own in state.live.values()
        if own != denial and own.poly.variables <= variables
    ]
    given += [f"{x} {meaning}" for x, meaning in state.names if x in variables]
    return plain(fact_text(denial.negated()) + (f" with {', '.join(given)}" if given else ""))


def _is_side_condition(goal: Goal) -> bool:
    return goal.is_about_domain or goal.stage == "base"


def _is_routine(proof: Proof) -> bool:
    """Whether a paper would leave the proof out: it only adds and multiplies known signs."""
    moves = [move for move, _ in _needed(proof)]
    if len(moves) == 1 and moves[0].step["rule"] == "line":
        return all("derivative" not in line for line in _lines(proof))
    identities = [move.step["terms"] for move in moves if move.step["rule"] == "combine"]
    return (
        not proof.cases
        and all(move.step["rule"] in _ROUTINE_RULES for move in moves)
        and all(_is_routine(lemma) for move in moves for lemma in move.lemmas)
        and len(identities) < 4
        and not any("square" in term for terms in identities for term in terms)
        and all(len(terms) < 8 for terms in identities)
    )


def _remark(goal: Goal, proof: Proof) -> str | None:
    """A few words that replace the proof of a trivial goal, or None."""
    denial = goal.branch.facts[-1]
    if len(proof.moves) > 1 or proof.cases or goal.denials > 1:
        return None
    if is_zero(denial.poly):
        return "the two sides are equal once expanded"
    if not denial.poly.variables:
        return "by exact evaluation"
    if evident_signs(denial.poly) & denial.signs:
        return None
    return f"term by term, {fact_text(denial.negated())}"


def _cited(proof: Proof) -> frozenset[int]:
    """The facts that a proof rests on."""
    first, later = _needed(proof)[0]
    return later | _cited_by(first)


def _cited_by(move: Move) -> set[int]:
    step, facts = move.step, move.before.branch.facts
    cited = {index for term in step.get("terms", []) for index in term.get("facts", [])}
    cited |= {*step.get("over", []), *step.get("at_cuts", []), step.get("fact", -1), *move.uses}
    cited |= {reason[0] for reason in step.get("between", []) if reason}
    if step["rule"] == "induction":
        cited |= {*step["keep"]}
    if step["rule"] == "cases":
        on = expression(step["on"])
        cited |= {index for index, own in enumerate(facts) if own.poly == on}
    return cited | {index for lemma in move.lemmas for index in _cited(lemma) if index < len(facts)}


def _needed(proof: Proof) -> list[tuple[Move, frozenset[int]]]:
    """The moves that add or change a fact which is cited later, each with the facts so cited."""
    cited = frozenset(index for case in proof.cases for index in _cited(case))
    needed: list[tuple[Move, frozenset[int]]] = []
    for move in reversed(proof.moves):
        if needed and move.step["rule"] != "largest":
            pairs = enumerate(zip_longest(move.before.branch.facts, move.after[-1].facts))
            if not any(old != new and index in cited for index, (old, new) in pairs):
                continue
        if needed and move.step["rule"] == "largest" and max(cited) <= move.before.last:
            continue
        needed.insert(0, (move, cited))
        cited |= _cited_by(move)
    return needed


def _lines(proof: Proof) -> Iterator[str]:
    needed, previous, lines = _needed(proof), None, list[str]()
    for (move, cited), following in zip_longest(needed, needed[1:]):
        # The line that substitutes an equation states it.
        is_solved = following and following[0].step["rule"] == "substitute"
        if not (
            is_solved
            and move.step["rule"] in ("cases", "combine")
            and following[0].step["fact"] > move.before.last
            and all(map(_is_routine, move.lemmas))
        ):
            lines += [*_lemma_lines(move), *step_lines(move, previous, cited)]
        previous = move
    for is_definition, run in groupby(lines, key=lambda line: line.startswith("Let ")):
        if is_definition:
            yield f"Let {listed(line[4:-1] for line in run)}."
        else:
            yield from run
    yield from _case_lines(proof)


def _case_lines(proof: Proof) -> Iterator[str]:
    """The cases of a proof. Of an induction or a last term, those plainly empty are left out."""
    move, cases = proof.moves[-1], list(enumerate(proof.cases))
    is_recursion = move.step["rule"] == "induction" or move.step.get("symbol", "").startswith(
        ("sum", "factorial")
    )
    if is_recursion:
        cases = [
            own for own in cases if move.before.goal in _cited(own[1]) or not _is_routine(own[1])
        ] or cases
    for place, case in cases:
        if len(cases) == 1 and move.step["rule"] == "unfold":
            yield f"Write {unfolding(move, place)}."
            yield from _lines(case)
        else:
            yield case_heading(move, place)
            yield from indented(_lines(case))


def _lemma_lines(move: Move) -> Iterator[str]:
    """The proofs of the branches that a step closes on its way, unless they are routine."""
    step = move.step
    for branch, lemma in zip(move.after, move.lemmas, strict=False):
        denial = branch.facts[-1]
        claimed = fact_text(
            move.after[-1].facts[-1] if step["rule"] == "cases" else denial.negated()
        )
        opening = "We have"
        is_term = step["rule"] == "termwise" and branch is move.after[0]
        if is_term:
            opening = f"For each ${step['index']}$ from ${step['from']}$ to ${step['to']}$ we have"
        if not _is_routine(lemma):
            yield f"{opening} {claimed}. For suppose that {fact_text(denial)}."
            yield from indented(_lines(lemma))
        elif is_term:
            yield f"{opening} {claimed}."
        elif step["rule"] == "cases" and len(denial.poly.terms) > 1:
            yield f"Clearly {claimed}."
