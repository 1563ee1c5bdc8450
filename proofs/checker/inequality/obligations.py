"""Proof obligations: the branches that must be refuted for a claim to hold."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product
from typing import NamedTuple

from ..fields import require, within_limit
from .algebra import Symbol, Undecided, alone, is_polynomial
from .branch import Branch
from .claim import Claim, flattened
from .expansion import Reader
from .facts import NONNEGATIVE, POSITIVE, SIGNS, Fact, GeneralFact
from .functions import substitute
from .sequences import integer_places, trees_in
from .syntax import Comparison, Formula, Tree, cases_of

MAX_BASES = 8
MAX_STEPS = 64


class Goal(NamedTuple):
    """A branch to refute. Its last `negations` facts deny `text`, or deny that it is defined.

    `via` is the position of the intermediate step to which it belongs, if there is one.
    """

    branch: Branch
    stage: str
    text: str
    is_about_domain: bool
    negations: int = 1
    case: tuple[Comparison, ...] = ()
    via: int | None = None


class Context(NamedTuple):
    """What is assumed: what is `given`, and the signs of the `bases` that guide the reading."""

    given: Sequence[Comparison]
    bases: Sequence[Comparison] = ()


class Via(NamedTuple):
    """An intermediate step: once what it `needs` is proved, what it `gives` may be assumed."""

    needs: list[Formula]
    gives: list[Formula]


def goals(
    claim: Claim,
    invariant: Sequence[Comparison] = (),
    bases: Sequence[Formula] = (),
    via: Sequence[Via] = (),
) -> Iterator[Goal]:
    """`bases` compare an expression with 0. Each is proved first, and then splits the goals."""
    claim.check_invariant(list(invariant))
    within_limit(len(bases), MAX_BASES, "bases")
    within_limit(len(via), MAX_STEPS, "steps")
    for base in bases:
        parts = base.comparisons
        is_bound = len(parts) == len(base.alternatives) <= 3 and all(
            part.right.text == "0" and not part.guards and part.names() <= {*claim.parameters}
            for part in parts
        )
        is_plain = not any(map(integer_places, trees_in(parts)))
        require(is_bound and is_plain, "a base must compare a plain expression with 0")
    if claim.terms:
        kept = formulas(invariant)
        yield from stage(claim, "start", Context(claim.on_each), claim.start, kept)
        yield from stage(claim, "step", Context([*claim.on_each, *invariant]), claim.step, kept)
    wider = with_steps(claim, via)

    def of_case(context: Context, case: tuple[Comparison, ...], place: int) -> Iterator[Goal]:
        """The goals from a place on, in the list of the bases, the steps and the statement."""
        step = place - len(bases)
        name = "base" if step < 0 else "via" if step < len(via) else "end"
        wanted = (
            [bases[place]] if step < 0 else via[step].needs if via[step:] else claim.conclusions
        )
        for goal in stage(wider, name, context, {}, wanted):
            yield goal._replace(case=case, via=step if name == "via" else None)
        if name != "end":
            options = _signs_of(bases[place]) if step < 0 else cases_of(via[step].gives)
            field = "bases" if step < 0 else "given"
            for option in options:
                inner = context._replace(**{field: [*getattr(context, field), *option]})
                yield from of_case(inner, case + _peculiar(option, options), place + 1)

    for case in claim.cases:
        context = Context([*case, *claim.general, *invariant])
        yield from of_case(context, _peculiar(case, claim.cases), 0)


def with_steps(claim: Claim, via: Sequence[Via]) -> Claim:
    """The claim with the steps among its assumptions, where each name must keep its role."""
    if not via:
        return claim
    texts = [str(formula) for step in via for formula in step.needs + step.gives]
    wider = Claim({**claim.record, "assume": [*claim.record.get("assume", []), *texts]})
    new = sorted({*wider.parameters} ^ {*claim.parameters})
    require(not new, f"{min(new, default='')} is in a step, but is no variable of the claim")
    return wider


def _signs_of(base: Formula) -> list[tuple[Comparison, ...]]:
    """The cases of a base. On its own, b >= 0 is short for b > 0 or b = 0."""
    first, *others = base.comparisons
    if first.relation == ">=" and not others:
        return [(first._replace(relation=relation),) for relation in (">", "=")]
    return list(base.alternatives)


def _peculiar(
    case: tuple[Comparison, ...], cases: list[tuple[Comparison, ...]]
) -> tuple[Comparison, ...]:
    return tuple(part for part in case if not all(part in other for other in cases))


def formulas(comparisons: Iterable[Comparison]) -> list[Formula]:
    return [Formula(((part,),)) for part in comparisons]


def stage(
    claim: Claim, name: str, context: Context, updates: Mapping[str, Tree], wanted: list[Formula]
) -> Iterator[Goal]:
    """Goals which show that, after the updates, what is wanted is defined and true."""
    _, positive, known = assumed(context)
    before = Reader(positive=positive)
    after = Reader({name: before.value(tree) for name, tree in updates.items()}, positive, known)
    after.conditions += before.conditions
    yield from goals_in(starting_branch(claim, context), name, after, wanted)


def starting_branch(claim: Claim, context: Context) -> Branch:
    """The points that meet the assumptions. General indices get names that no text can use."""
    marked = {Symbol(index): alone(Symbol(f"#{index}")) for index in claim.indices}
    facts, general = [], []
    for fact in assumed(context)[0]:
        if fact.guards or not fact.variables.isdisjoint(claim.indices):
            guards = tuple(Fact(substitute(poly, marked), signs) for poly, signs in fact.guards)
            general.append(GeneralFact(substitute(fact.poly, marked), fact.signs, guards))
        else:
            facts.append(Fact(fact.poly, fact.signs))
    return Branch(tuple(facts), claim.integers | claim.bound | claim.indices, tuple(general))


def goals_in(branch: Branch, name: str, reader: Reader, wanted: list[Formula]) -> Iterator[Goal]:
    """A goal for each condition of what is wanted, and then for each way in which it can fail."""
    results = {part: reader.fact(part) for part in flattened(wanted)}
    conditions = list(reader.conditions)
    for place, (need, source, _, scope) in enumerate(conditions):
        earlier = [c.fact for c in conditions[:place] if c.scope and {*c.scope} <= {*scope}]
        if need not in (*branch.facts, *earlier):
            yield Goal(branch.adding(*scope, *earlier, need.negated()), name, source, True)
            branch = branch if scope else branch.adding(need)
    for formula in wanted:
        for picks in product(*formula.alternatives):  # It fails if a part of each alternative does.
            if not any(results[part] in branch.facts for part in picks):
                guards = (guard for part in picks for guard in reader.guards(part))
                denied = branch.adding(*guards, *(results[part].negated() for part in picks))
                yield Goal(denied, name, " or ".join(map(str, picks)), False, len(picks))


def assumed(context: Context) -> tuple[list[GeneralFact], set[Symbol], set[Fact]]:
    """The facts that hold in a context, the variables that are positive, and the facts on bases."""
    readable, positive = [], set[Symbol]()
    for comparison in (*context.bases, *context.given):
        with suppress(Undecided):
            reader = Reader()
            fact = reader.fact(comparison)
            readable.append(comparison)
            if not reader.conditions and not comparison.guards and _shows_positive(fact):
                positive |= fact.poly.variables
    facts, known = [], set[Fact]()
    for comparison in readable:
        reader = Reader(positive=positive, known=known)
        guards, result = reader.guards(comparison), reader.fact(comparison)
        if all(condition.is_necessary for condition in reader.conditions):
            needs = [c.fact for c in reader.conditions if c.scope == guards]
            facts += [GeneralFact(*fact, guards) for fact in (*needs, result)]
            if comparison in context.bases:
                known.add(Fact(reader.value(comparison.left), SIGNS[comparison.relation]))
    return list(dict.fromkeys(facts)), positive, known


def _shows_positive(fact: Fact) -> bool:
    """Whether it is a bound such as x > 0 or 2*x >= 1."""
    poly, signs = fact
    if not is_polynomial(poly) or [exponent for _, exponent in poly.powers] != [1]:
        return False
    offset, slope = poly.terms.get((), 0), poly.terms[(poly.powers[0],)]
    return slope > 0 and (offset <= 0 if signs == POSITIVE else signs == NONNEGATIVE and offset < 0)
