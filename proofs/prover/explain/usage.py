"""What a proof uses: the facts that it cites, the splits that it can do without, and symmetry."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, zip_longest
from typing import Any

from threshcap.models.evidence import Step
from threshcap.proofs.checker.inequality.algebra import Poly, Symbol, alone
from threshcap.proofs.checker.inequality.branch import Branch
from threshcap.proofs.checker.inequality.expansion import expression
from threshcap.proofs.checker.inequality.facts import NONZERO, ZERO, domain
from threshcap.proofs.checker.inequality.functions import substitute
from threshcap.proofs.checker.inequality.rules import apply
from threshcap.proofs.prover.base.search import facts_on_signs
from threshcap.proofs.prover.base.state import SETBACKS, Move, Proof, Stuck

__all__ = ["cited", "mirror", "needed", "pruned"]

_MAX_MIRRORED_VARIABLES = 6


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
