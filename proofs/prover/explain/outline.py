"""The outline of a proof: its goals, lemmas and cases, without the steps that nothing uses."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, groupby, zip_longest
from typing import Any

from threshcap.models.evidence import Step
from threshcap.proofs.checker.inequality.algebra import Poly, Symbol, alone, is_zero
from threshcap.proofs.checker.inequality.branch import Branch, folds_in
from threshcap.proofs.checker.inequality.expansion import expression
from threshcap.proofs.checker.inequality.facts import NONZERO, ZERO, domain, evident_signs
from threshcap.proofs.checker.inequality.functions import substitute
from threshcap.proofs.checker.inequality.obligations import Goal, Via
from threshcap.proofs.checker.inequality.rules import apply
from threshcap.proofs.checker.inequality.syntax import FOLDS
from threshcap.proofs.prover.base.search import facts_on_signs
from threshcap.proofs.prover.base.state import SETBACKS, Move, Proof, State, Stuck
from threshcap.proofs.prover.explain.formulas import fact_text, indented, listed, plain
from threshcap.proofs.prover.explain.steps import case_heading, step_lines, unfolding

__all__ = ["cited", "needed", "proof_lines", "pruned", "subgoal_text"]

_MAX_MIRRORED_VARIABLES = 6

_STAGES = {"start": "After the first term", "step": "After one more term", "end": "At the end"}
_ROUTINE_RULES = (
    "cases",
    "combine",
    "define",
    "extreme",
    "instance",
    "lemma",
    "round",
    "substitute",
    "termwise",
)
_MAX_SUBGOAL_LENGTH = 400


def cited(proof: Proof) -> frozenset[int]:
    """The facts that a proof rests on."""
    first, later = needed(proof)[0]
    return later | _cited_by(first)


def _cited_by(move: Move) -> set[int]:
    step, facts = move.step, move.before.branch.facts
    found = {index for term in step.get("terms", []) for index in term.get("facts", [])}
    found |= {*step.get("over", []), *step.get("at_cuts", []), step.get("fact", -1), *move.uses}
    found |= {reason[0] for reason in step.get("between", []) if reason}
    if step["rule"] == "induction":
        found |= {*step["keep"]}
    if step["rule"] == "cases":
        on = expression(step["on"])
        found |= {index for index, fact in enumerate(facts) if fact.poly == on}
    texts = [step[key] for key in ("as", "value", "term", "on") if key in step]
    texts += [step["at"]] if step["rule"] == "tangent" else []
    for need in (need for text in texts for need in domain(expression(text))):
        found |= {*facts_on_signs(move.before, need.poly)}  # They show that the text is defined.
    return found | {index for lemma in move.lemmas for index in cited(lemma) if index < len(facts)}


def needed(proof: Proof) -> list[tuple[Move, frozenset[int]]]:
    """The moves that add or change a fact which is cited later, each with the facts so cited."""
    later = frozenset(index for case in proof.cases for index in cited(case))
    moves: list[tuple[Move, frozenset[int]]] = []
    for move in reversed(proof.moves):
        if moves and move.step["rule"] != "largest" and later.isdisjoint(_changed(move, -1)):
            continue
        if moves and move.step["rule"] == "largest" and max(later) <= move.before.last:
            continue
        moves.insert(0, (move, later))
        later |= _cited_by(move)
    return moves


def _changed(move: Move, place: int) -> set[int]:
    pairs = enumerate(zip_longest(move.before.branch.facts, move.after[place].facts))
    return {index for index, (old, new) in pairs if old != new}


def pruned(proof: Proof) -> Proof:
    """Replace each split by one of its cases, if that one's proof works without the split."""
    moves = tuple(move._replace(lemmas=tuple(map(pruned, move.lemmas))) for move in proof.moves)
    *earlier, split = moves
    cases = tuple(map(pruned, proof.cases))
    if split.step["rule"] in ("cases", "unfold"):
        for place, case in sorted(enumerate(cases), key=lambda pair: len(pair[1].steps())):
            if split.step["rule"] == "cases" or cited(case).isdisjoint(_changed(split, place)):
                with suppress(*SETBACKS):
                    rest = _replayed(case, split.before.branch, {split.before.last + 1})
                    return rest._replace(moves=(*earlier, *rest.moves))
    return Proof(moves, cases)


def _replayed(proof: Proof, branch: Branch, gone: set[int]) -> Proof:
    """The proof in a branch that lacks some facts, without the moves that name those.

    Raises `Stuck` if it needs them, unless the checker's rules refuse it first.
    """

    def renumbered(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {name: renumbered(entry, name) for name, entry in value.items()}
        if key == "between":
            return [pair and [renumbered(pair[0]), pair[1]] for pair in value]
        if isinstance(value, list | tuple) and key != "factors":
            return [renumbered(entry) for entry in value if key != "keep" or entry not in gone]
        if type(value) is int and value in gone:
            raise Stuck
        return value - sum(index < value for index in gone) if type(value) is int else value

    def each(proofs: tuple[Proof, ...], branches: list[Branch]) -> tuple[Proof, ...]:
        return tuple(_replayed(p, b, gone) for p, b in zip(proofs, branches, strict=False))

    moves, after = [], [branch]
    for move in proof.moves:
        try:
            step: Step = renumbered(dict(move.step))
        except Stuck:
            if move is proof.moves[-1]:
                raise
            gone = gone | {*range(move.before.last + 1, len(move.after[-1].facts))}
            continue
        goal = None if move.before.goal in gone else renumbered(move.before.goal)
        before = replace(move.before, branch=after[-1], goal=goal)
        after = apply(before.branch, step)
        added = [len(new.facts) - len(before.branch.facts) for new in after]
        if added != [len(old.facts) - len(move.before.branch.facts) for old in move.after]:
            raise Stuck
        uses = tuple(renumbered(move.uses, "keep"))
        moves.append(Move(step, before, after, each(move.lemmas, after), uses))
    return Proof(tuple(moves), each(proof.cases, after))


def mirror(first: Branch, second: Branch) -> str | None:
    """How to turn a refutation of one branch into one of another, in words, if symmetry does."""
    variables = sorted(first.variables)
    if first.general or len(variables) > _MAX_MIRRORED_VARIABLES:
        return None
    for values, words in _symmetries(first, [x for x in variables if x.isidentifier()]):
        with suppress(*SETBACKS):
            images = ((substitute(poly, values), signs) for poly, signs in first.facts)
            if all(_is_stated(second, poly, signs) for poly, signs in images):
                return words
    return None


def _symmetries(branch: Branch, names: list[Symbol]) -> Iterator[tuple[dict[Symbol, Poly], str]]:
    for x, y in combinations(names, 2):
        if (x in branch.integers) == (y in branch.integers):
            yield {x: alone(y), y: alone(x)}, f"with ${x}$ and ${y}$ exchanged"
    for x in names:
        yield {x: -alone(x)}, f"with $-{x}$ for ${x}$"
    yield {x: -alone(x) for x in names}, "with every variable negated"


def _is_stated(branch: Branch, poly: Poly, signs: frozenset[int]) -> bool:
    forms = (poly, -poly) if signs in (ZERO, NONZERO) else (poly,)
    return any(fact.poly in forms and fact.signs <= signs for fact in branch.facts)


def proof_lines(
    invariant: Sequence[str],
    proofs: Sequence[tuple[Goal, Proof]],
    via: Sequence[tuple[str | Mapping[str, Any], Via]] = (),
) -> list[str]:
    """`via` has the entry and the reading of each intermediate step."""
    lines = []
    if invariant:
        kept = ", ".join(f"${text}$" for text in invariant)
        lines.append(f"By induction on the length, with the invariant {kept}.")
    shown = [(goal, proof) for goal, proof in proofs if not _is_left_out(goal, proof)]
    is_alone = len(shown) == 1 and not via

    def of_goals(step: int | None, is_base: bool = False) -> Iterator[str]:
        for goal, proof in shown:
            if goal.via == step and (goal.stage == "base") == is_base:
                stage = f"{_STAGES[goal.stage]}, " if invariant else ""
                yield from _goal_lines(goal, proof, stage, is_alone)

    lines += of_goals(None, is_base=True)
    for place, (entry, step) in enumerate(via):
        lines += of_goals(place)
        if not isinstance(entry, str):
            values = [f"${x} = {value}$" for x, value in entry["at"].items() if x != value]
            name = entry["lemma"].replace("$", "") + f" with {listed(values)}" * bool(values)
            lines.append(f"By {name}, {listed(f'${formula}$' for formula in step.gives)}.")
    return [*lines, *of_goals(None)] or ["It is among the assumptions."]


def _goal_lines(goal: Goal, proof: Proof, opening: str, is_alone: bool) -> list[str]:
    wanted = f"${goal.text}$ is defined" if goal.is_about_domain else f"${goal.text}$"
    negation = listed(map(fact_text, goal.branch.facts[-goal.negations :]))
    if goal.case:
        opening += f"If {listed(f'${part}$' for part in goal.case)}, then "
    if _is_about_convergence(goal):
        return [f"{opening}${goal.text}$ converges.", *indented(_lines(proof))]
    if remark := _remark(goal, proof):
        return [f"{opening}{wanted}: {remark}."]
    if is_alone and not opening and not _is_side_condition(goal):
        return [f"Suppose not, so that {negation}.", *_lines(proof)]
    return [f"{opening}{wanted}. For suppose that {negation}.", *indented(_lines(proof))]


def _is_about_convergence(goal: Goal) -> bool:
    return bool(folds_in([goal.branch.facts[-1].poly], ("convergence",)))


def _is_left_out(goal: Goal, proof: Proof) -> bool:
    """Whether a paper would not mention the goal, such as that 1/n is defined."""
    left, _, right = goal.text.partition(" = ")
    if (goal.via is not None and left == right) or goal.text.endswith("< ∞"):
        return not goal.is_about_domain
    rules = {move.step["rule"] for move in proof.all_moves()}
    is_about_exponent = "^" in goal.text and rules <= {"floor", "round", "cases", "combine"}
    return _is_side_condition(goal) and (
        _is_routine(proof) or ("floor" in rules and is_about_exponent)
    )


def subgoal_text(goal: Goal, unproved: Sequence[State]) -> str:
    """The goal that has no proof, and the simplest subgoal to which the search had reduced it."""
    wanted = f"{goal.text} could not be proved"
    if goal.is_about_domain:
        wanted = f"{goal.text} could not be shown to be defined at every allowed point"
    if _is_about_convergence(goal):
        wanted = f"{goal.text} could not be shown to converge"
    if goal.case:
        wanted += f" where {listed(map(str, goal.case))}"
    texts = [
        _subgoal(state)
        for state in unproved
        if state.negated_goal and state.negated_goal != goal.branch.facts[-1]
    ]
    short = [text for text in texts if len(text) <= _MAX_SUBGOAL_LENGTH]
    return f"{wanted}; the subgoal left was {min(short, key=len)}" if short else wanted


def _subgoal(state: State) -> str:
    """With every fact that is linked to it by variables, in a form that `prove` reads."""
    negation = state.live[state.goal or 0]
    variables, others = negation.poly.variables, [f for f in state.live.values() if f != negation]
    for _ in others:
        linked = [fact for fact in others if fact.poly.variables & variables]
        variables = variables.union(*(fact.poly.variables for fact in linked))
    given = [fact_text(fact) for fact in others if fact.poly.variables <= variables]
    given += [f"{x} {meaning}" for x, meaning in state.names if x in variables]
    if integers := sorted(variables & state.branch.integers):
        given.append(f"integer {', '.join(integers)}")
    return plain(fact_text(negation.negated()) + (f" with {', '.join(given)}" if given else ""))


def _is_side_condition(goal: Goal) -> bool:
    return goal.is_about_domain or goal.stage == "base"


def _is_routine(proof: Proof) -> bool:
    """Whether a paper would leave the proof out: it only adds and multiplies known signs."""
    moves = [move for move, _ in needed(proof)]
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
    negation = goal.branch.facts[-1]
    if len(proof.moves) > 1 or proof.cases or goal.negations > 1:
        return None
    if is_zero(negation.poly):
        return "the two sides are equal once expanded"
    if not negation.poly.variables:
        return "by exact evaluation"
    if evident_signs(negation.poly) & negation.signs:
        return None
    return f"term by term, {fact_text(negation.negated())}"


def _lines(proof: Proof) -> Iterator[str]:
    moves, previous, lines = needed(proof), None, list[str]()
    for (move, later), following in zip_longest(moves, moves[1:]):
        # The line that substitutes an equation states it.
        is_solved = following and following[0].step["rule"] == "substitute"
        if not (
            is_solved
            and move.step["rule"] in ("cases", "combine")
            and following[0].step["fact"] > move.before.last
            and all(_goes_without_saying(move, lemma) for lemma in move.lemmas)
        ):
            lines += [*_lemma_lines(move), *step_lines(move, previous, later)]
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
    unfolded = move.step.get("symbol", "").partition("(")[0]
    if move.step["rule"] == "induction" or unfolded in (*FOLDS, "factorial"):
        cases = [pair for pair in cases if not _goes_without_saying(move, pair[1])] or cases
    if move.step["rule"] == "converges":
        rules = {inner.step["rule"] for _, case in cases for inner in case.all_moves()}
        cases = [] if rules <= {*_ROUTINE_RULES, "unfold"} else cases
    for count, (place, case) in enumerate(cases):
        mirrors = (mirror(move.after[earlier], move.after[place]) for earlier, _ in cases[:count])
        lines = list(_lines(case))
        if len(cases) == 1 and move.step["rule"] == "unfold":
            yield from (f"Write {unfolding(move, place)}.", *lines)
        elif lines[1:] and (words := next(filter(None, mirrors), None)):
            yield f"{case_heading(move, place)} as before, {words}."
        else:
            yield from (case_heading(move, place), *indented(lines))


def _goes_without_saying(move: Move, proof: Proof) -> bool:
    """Whether a branch of a move is empty for a routine reason, whatever the claim says."""
    return move.before.goal not in cited(proof) and _is_routine(proof)


def _lemma_lines(move: Move) -> Iterator[str]:
    """The proofs of the branches that a step closes on its way, unless they are routine."""
    step = move.step
    for branch, lemma in zip(move.after, move.lemmas, strict=False):
        negation = branch.facts[-1]
        claimed = fact_text(
            move.after[-1].facts[-1] if step["rule"] == "cases" else negation.negated()
        )
        opening = "We have"
        is_term = step["rule"] == "termwise" and branch is move.after[0]
        if is_term:
            opening = f"For each ${step['index']}$ from ${step['from']}$ to ${step['to']}$ we have"
        if step["rule"] == "limit":
            opening = f"For all ${step['index']} >= {step['from'][0]}$ we have"
        if not _goes_without_saying(move, lemma):
            yield f"{opening} {claimed}. For suppose that {fact_text(negation)}."
            yield from indented(_lines(lemma))
        elif is_term or step["rule"] == "limit":
            yield f"{opening} {claimed}."
        elif step["rule"] == "cases" and len(negation.poly.terms) > 1:
            yield f"Clearly {claimed}."
