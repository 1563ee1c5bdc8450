"""The arguments of `prove`, `maximize` and `minimize` as the claims of certificates."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from threshcap.models.base.errors import InputError, quoted
from threshcap.proofs.checker.inequality.claim import Claim, comparisons
from threshcap.proofs.checker.inequality.obligations import Via, with_steps
from threshcap.proofs.checker.inequality.sequences import (
    general_indices,
    integer_places,
    sides_of,
    trees_in,
)
from threshcap.proofs.checker.inequality.syntax import (
    Formula,
    Tree,
    parse_expression,
    parse_formulas,
)
from threshcap.proofs.reading import doubts
from threshcap.proofs.reading.doubts import Doubt
from threshcap.proofs.reading.texts import (
    ClaimTexts,
    Definitions,
    blaming,
    comparisons_in,
    fresh_name,
    words_in,
)

__all__ = [
    "Induction",
    "StatedClaim",
    "StatedProblem",
    "read_claim",
    "read_definitions",
    "read_problem",
    "without_integers",
]

# At the end of a text, or as the whole of it.
_INTEGERS = re.compile(r"\bintegers?(?:\s*+:|\s)([\w\s,]++)$", re.IGNORECASE)
_CONNECTIVE = re.compile(r"(?:[,;]|\b(?:and|if|for))$", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Induction:
    """Accumulators, such as sums, over a sequence of any length from 1 up.

    Args:
        terms: The name of a term, or names such as "a, b" for sequences side by side.
        start: Each accumulator's value after the first term.
        step: Its value after a later term, from that term and the accumulators' previous values.
        invariant: Comparisons that hold after every term, for when the claim alone is too weak
            to carry the induction. They are proved, not assumed.
    """

    terms: Any
    start: Mapping[Any, Any]
    step: Mapping[Any, Any]
    invariant: Any = ()


@dataclass(frozen=True)
class StatedClaim:
    """A `claim`, with what else its author gave, and the doubts about its reading.

    `via` maps each step as it was typed to its entry in a certificate. The other readings assume
    more, if they are `doubts_of_a_no`, or else claim more. Each of the `provisos` is a claim that
    must be proved first, with the message for when it is not.
    """

    claim: Claim
    invariant: Sequence[str] = ()
    via: Mapping[str, Any] = field(default_factory=dict)
    doubts_of_a_no: Sequence[Doubt] = ()
    doubts_of_a_yes: Sequence[Doubt] = ()
    provisos: Sequence[tuple[dict[str, Any], str]] = ()
    name: str = ""
    place: str = ""

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Give an `InputError` in the block the place of this claim in its file."""
        with blaming(self.place, (InputError,) if self.place else ()):
            yield


@dataclass(frozen=True)
class StatedProblem:
    """The start of a claim of the kind `extremum`, with the user's own sympy `symbols`."""

    record: dict[str, Any]
    symbols: Mapping[str, Any]
    doubts_of_a_no: Sequence[Doubt] = ()
    provisos: Sequence[tuple[dict[str, Any], str]] = ()


def read_definitions(let: Any) -> Definitions:
    definitions = Definitions()
    for text in ClaimTexts().raw("--let", let):
        definitions.add(text)
    return definitions


def without_integers(text: str) -> tuple[str, list[str]]:
    """The text without a closing `integer n, m`, and those names."""
    if not (match := _INTEGERS.search(text)):
        return text, []
    rest = _CONNECTIVE.sub("", text[: match.start()].rstrip()).strip()
    return rest, ClaimTexts().names("integer", match[1])


def read_claim(
    claim: Any,
    assume: Any = (),
    integer: Any = (),
    induction: Any = None,
    via: Any = (),
    definitions: Definitions | None = None,
    assume_place: str = "--assume",
    integer_if_used: Sequence[str] = (),
) -> StatedClaim:
    """Each argument is text, from sympy, or a list of those."""
    texts = ClaimTexts(definitions)
    wanted, given = texts.raw("the claim", claim), texts.raw(assume_place, assume)
    typed, integers = texts.raw("--via", via), set(texts.names("--integer", integer))
    integers |= {name for text in given for name in without_integers(text)[1]}
    given = [rest for text in given if (rest := without_integers(text)[0])]
    wanted, given = (
        texts.comparisons("the claim", wanted),
        texts.comparisons(assume_place, given, True),
    )
    if not wanted:
        raise InputError("the claim is empty")
    if any(part.guards for part in comparisons_in(wanted)):
        raise InputError("the claim holds for all values already; give its range as an assumption")
    has_or = any(formula.alternatives[1:] for text in wanted for formula in parse_formulas(text))
    statement = " and ".join(f"({text})" if has_or and wanted[1:] else text for text in wanted)
    record, invariant = _with_induction(
        {"kind": "inequality", "statement": statement}, texts, induction
    )
    of_a_no, of_a_yes = (list(doubts.shared_bounds(part)) for part in (given, wanted))
    given = _with_indices_apart(given, wanted)
    parts = comparisons_in([*wanted, *given])
    symbols = set(texts.declared.symbols if texts.declared else ())
    if texts.declared:
        given += texts.declared.assumptions
        integers |= {*texts.declared.integers}
    doubts.refuse_lookalikes(list(trees_in(parts)), symbols)
    integers |= doubts.implied_integers(parts, integers | {*integer_if_used}, symbols)
    with blaming("the claim"):
        stated = Claim(record | {"assume": given, "integer": sorted(integers)})
        stated.check_invariant(comparisons(invariant))
    steps = {" ".join(text.split()): _read_step(stated, texts, text) for text in typed}
    if steps and stated.terms:
        raise InputError("an Induction takes an invariant, and no steps")
    reals = {*stated.parameters} - symbols - stated.integers
    of_a_no += [*doubts.constant_doubts(stated.trees, reals), *doubts.index_doubts(stated)]
    of_a_no += doubts.subscript_doubts(stated)
    provisos = [*_ranges_in_order(stated, texts.from_sympy), *doubts.odd_roots(given)]
    return StatedClaim(stated, invariant, steps, of_a_no, of_a_yes, provisos)


def _with_induction(
    record: dict[str, Any], texts: ClaimTexts, induction: Any
) -> tuple[dict[str, Any], list[str]]:
    if induction is None:
        return record, []
    if not isinstance(induction, Induction):
        raise InputError("induction must be a threshcap.Induction")
    fields: dict[str, Any] = {"terms": texts.names("terms", induction.terms)}
    for key, values in (("start", induction.start), ("step", induction.step)):
        if not isinstance(values, Mapping):
            raise InputError(f"{key} must be a dict from accumulators to expressions")
        fields[key] = {
            texts.expression(key, x): texts.expression(f"the {key} of {quoted(x)}:", v)
            for x, v in values.items()
        }
    invariant = texts.comparisons("the invariant", texts.raw("the invariant", induction.invariant))
    return record | {"induction": fields}, invariant


def _read_step(claim: Claim, texts: ClaimTexts, text: str) -> str:
    (step,) = _with_indices_apart(texts.comparisons("the step", [text]), [], {*claim.parameters})
    with blaming(f"the step {quoted(text)}"):
        doubts.refuse_lookalikes(list(trees_in(comparisons_in([step]))), {*claim.parameters})
        with_steps(claim, [Via(parse_formulas(step), [])])
    return step


def _with_indices_apart(
    given: list[str], wanted: list[str], fixed: set[str] | None = None
) -> list[str]:
    """Rename the index of a "for" where the statement has a variable of that name too."""
    parts, stated = comparisons_in(given), comparisons_in(wanted)
    indices = general_indices(stated, parts) - (fixed or set())
    shadowed = (fixed or set()).union(*(part.names() for part in stated))
    fresh = fresh_name(words_in(*given, *wanted) | shadowed)

    def apart(formula: Formula) -> str:
        part = formula.comparisons[0]
        bounded = {name for guard in part.guards for name in guard.names()}
        shared = bounded & part._replace(guards=()).names()
        entries = (tree for tree in trees_in([part]) if tree.head == "entry")
        in_brackets = {name for tree in entries for name in tree.names()}
        if len(shared & indices) > 1 and (loose := sorted(shared & indices - in_brackets)):
            raise InputError(
                f"in {quoted(str(part))}, {loose[0]} may be an index or a fixed number; if it is "
                f"fixed, add an assumption such as {loose[0]} >= 1"
            )
        if shared and shared.isdisjoint(indices):
            alone = shared & {side.text for side in sides_of(part.guards)}
            if len(alone) != 1 or not alone <= shadowed:
                raise InputError(
                    f"{min(alone or shared)} is an index in {quoted(str(part))}, but also stands "
                    "outside it; each comparison needs its own 'for', with one chain as its range"
                )
            return formula.at({min(alone): fresh})
        return str(formula)

    def of_text(text: str) -> str:
        formulas = parse_formulas(text)
        new = list(map(apart, formulas))
        if new == list(map(str, formulas)):
            return text
        return ", ".join(
            f"({t})" if f.alternatives[1:] else t for t, f in zip(new, formulas, strict=True)
        )

    return list(map(of_text, given))


def _ranges_in_order(claim: Claim, from_sympy: list[str]) -> Iterator[tuple[dict[str, Any], str]]:
    """sympy negates a sum whose limits are the wrong way round, so there must be none."""
    plain = [
        str(formula)
        for formula in claim.assumptions
        if not any(part.guards for part in formula.comparisons)
        and not any(map(integer_places, trees_in(formula.comparisons)))
    ]

    def needs(tree: Tree, scope: list[str]) -> Iterator[tuple[dict[str, Any], str]]:
        if tree.head in ("sum", "prod"):
            index, low, high = (part.text for part in tree.parts[1:])
            if high != "∞" and any(tree.text in text for text in from_sympy):
                bound = f"{high} >= ({low}) - 1"
                names = {
                    name
                    for part in comparisons_in([bound, *plain, *scope])
                    for name in part.names()
                }
                integers = sorted(names & (claim.integers | claim.bound))
                record = {"kind": "inequality", "statement": bound, "assume": plain + scope}
                message = (
                    f"sympy inverts a range from {low} to {high} that runs backwards, but here it "
                    f"is empty; assume that {high} >= {low} - 1, or give the claim as text"
                )
                yield record | {"integer": integers}, message
            scope = [
                *scope,
                f"{low} <= {index} < {high}" if high == "∞" else f"{low} <= {index} <= {high}",
            ]
        for part in tree.parts:
            yield from needs(part, scope)

    for side in sides_of([*claim.wanted, *claim.on_each]):
        yield from needs(side, [])


def read_problem(seek: str, expression: Any, over: Any, assume: Any) -> StatedProblem:
    texts = ClaimTexts()
    objective = texts.expression("the expression", expression)
    variables = list(dict.fromkeys(texts.names("--over", over)))
    if not variables:
        raise InputError("--over must name a variable")
    given = texts.comparisons("--assume", texts.raw("--assume", assume), is_assumed=True)
    parts = comparisons_in(given)
    if any(part.right.head == "∞" for part in parts):
        given = [f"({f})" for text in given for f in parse_formulas(text) if "∞" not in str(f)]
    trees = [*parse_expression(objective).walk(), *trees_in(parts)]
    trees += [Tree("name", name) for name in variables]
    symbols = texts.declared.symbols if texts.declared else {}
    doubts.refuse_lookalikes(trees, {*symbols, *variables})
    parameters = {tree.text for tree in trees if tree.head == "name"} - {*variables}
    of_a_no = list(doubts.constant_doubts(trees, parameters - {*symbols}))
    for doubt in doubts.shared_bounds(given):
        if parameters.isdisjoint(doubt.names):  # The optimum is over another region.
            raise InputError(doubt.advice)
        of_a_no.append(doubt)
    if texts.declared:
        if whole := sorted({*texts.declared.integers} & {*variables}):
            raise InputError(f"{whole[0]} is declared an integer, but optima are over real values")
        given += texts.declared.assumptions
    record = {"kind": "extremum", "seek": seek, "expression": objective, "over": variables}
    return StatedProblem(
        record | {"assume": given}, symbols, of_a_no, list(doubts.odd_roots(given))
    )
