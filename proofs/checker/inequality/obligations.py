"""Proof obligations: the branches that must be refuted for a claim to hold."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from ..fields import require, within_limit
from .algebra import Symbol, Undecided, alone, is_polynomial
from .branch import Branch
from .claim import Claim
from .expansion import Reader
from .facts import NONNEGATIVE, POSITIVE, Fact
from .functions import substitute
from .sequences import integer_places, trees_in
from .syntax import Comparison, Formula, Tree

MAX_BASES = 8


class Goal(NamedTuple):
    """A branch to refute. Its last `denials` facts deny `text`, or deny that it is defined."""

    branch: Branch
    stage: str
    text: str
    is_about_domain: bool
    denials: int = 1
    case: tuple[Comparison, ...] = ()


class Context(NamedTuple):
    """What is assumed: what is `given`, and the signs of the `bases` of powers."""

    given: Sequence[Comparison]
    bases: Sequence[Comparison] = ()


def goals(
    claim: Claim, invariant: Sequence[Comparison] = (), bases: Sequence[Comparison] = ()
) -> Iterator[Goal]:
    """`bases` are bounds by 0, to be proved first so that powers with those bases can be read."""
    claim.check_invariant(list(invariant))
    within_limit(len(bases), MAX_BASES, "bases")
    for own in bases:
        is_bound = own.relation in (">", ">=") and own.right.text == "0"
        is_plain = not any(map(integer_places, trees_in([own]))) and own.names() <= {
            *claim.parameters
        }
        require(is_bound and is_plain, "a base must be a plain expression, > 0 or >= 0")
    if claim.terms:
        kept = formulas(invariant)
        yield from stage(claim, "start", Context(claim.on_each), claim.start, kept)
        yield from stage(claim, "step", Context([*claim.on_each, *invariant]), claim.step, kept)
    for case in claim.cases:
        shown = tuple(own for own in case if not all(own in other for other in claim.cases))
        yield from _final_goals(claim, Context([*case, *claim.general, *invariant]), bases, shown)


def formulas(comparisons: Iterable[Comparison]) -> list[Formula]:
    return [Formula(((own,),)) for own in comparisons]


def _final_goals(
    claim: Claim, context: Context, bases: Sequence[Comparison], case: tuple[Comparison, ...]
) -> Iterator[Goal]:
    for goal in stage(claim, "end", context, {}, formulas(bases[:1]) or claim.conclusions):
        yield goal._replace(case=case, stage="base" if bases else goal.stage)
    if bases:
        may_vanish = bases[0].relation == ">="
        for relation in (">", "=") if may_vanish else (">",):
            own = bases[0]._replace(relation=relation)
            inner = context._replace(bases=[*context.bases, own])
            yield from _final_goals(claim, inner, bases[1:], (*case, own) if may_vanish else case)


def stage(
    claim: Claim, name: str, context: Context, updates: Mapping[str, Tree], wanted: list[Formula]
) -> Iterator[Goal]:
    """Goals which show that, after the updates, what is wanted is defined and true."""
    everything, positive, known = assumed(context)
    facts = [own for own in everything if own.poly.variables.isdisjoint(claim.indices)]
    marked = {Symbol(index): alone(Symbol(f"#{index}")) for index in claim.indices}
    general = [Fact(substitute(p, marked), s) for p, s in everything if (p, s) not in facts]
    start = Branch((), claim.integers | claim.bound, tuple(general))
    before = Reader(positive=positive)
    after = Reader({own: before.value(tree) for own, tree in updates.items()}, positive, known)
    results = {own: after.fact(own) for formula in wanted for own in formula.comparisons}
    conditions = before.conditions + after.conditions
    for place, (need, source, _, scope) in enumerate(conditions):
        earlier = [c.fact for c in conditions[:place] if c.scope and {*c.scope} <= {*scope}]
        if need not in facts + earlier:
            yield Goal(start.adding(*facts, *scope, *earlier, need.negated()), name, source, True)
            if not scope:
                facts.append(need)
    for formula in wanted:
        for picks in product(*formula.alternatives):  # It fails if a part of each alternative does.
            if not any(results[own] in facts for own in picks):
                branch = start.adding(*facts, *(results[own].negated() for own in picks))
                yield Goal(branch, name, " or ".join(map(str, picks)), False, len(picks))


def assumed(context: Context) -> tuple[list[Fact], set[Symbol], set[Fact]]:
    """The facts that hold in a context, the variables that are positive, and the facts on bases."""
    readable, positive = [], set[Symbol]()
    for comparison in (*context.bases, *context.given):
        with suppress(Undecided):
            reader = Reader()
            poly, signs = reader.fact(comparison)
            readable.append(comparison)
            if not reader.conditions and is_polynomial(poly) and [e for _, e in poly.powers] == [1]:
                offset = poly.terms.get((), 0)
                is_lower_bound = (
                    signs in (POSITIVE, NONNEGATIVE) and poly.terms[(poly.powers[0],)] > 0
                )
                if is_lower_bound and (offset < 0 or (offset == 0 and signs == POSITIVE)):
                    positive |= poly.variables
    facts, known = [], set[Fact]()
    for comparison in readable:
        reader = Reader(positive=positive, known=known)
        result = reader.fact(comparison)
        if all(condition.is_necessary for condition in reader.conditions):
            facts += [*(own.fact for own in reader.conditions if not own.scope), result]
            if comparison in context.bases:
                known.add(result)
    return list(dict.fromkeys(facts)), positive, known
