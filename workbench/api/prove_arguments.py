"""Reading the arguments of `prove`, from text or sympy, into the claim of a certificate."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from typing import TYPE_CHECKING, Any

from threshcap.models.base.errors import InputError, caution, quoted
from threshcap.models.base.numbers import number_text
from threshcap.proofs.checker.fields import Invalid, Unreadable
from threshcap.proofs.checker.inequality.claim import Claim
from threshcap.proofs.checker.inequality.sequences import integer_places, trees_in
from threshcap.proofs.checker.inequality.syntax import (
    Comparison,
    Tree,
    parse_expression,
    parse_formulas,
)

if TYPE_CHECKING:
    from threshcap.proofs.symbolic.from_sympy import Translation

__all__ = [
    "ClaimTexts",
    "Induction",
    "blaming",
    "other_readings",
    "single_indices",
    "variable_names",
]

MAX_CHARACTERS = 20_000
MAX_TEXTS = 1_000

# As in "a <= x, y <= b": a bound, names with commas between them, and a bound on the other side.
_SHARED_BOUNDS = re.compile(
    r"(?:(?P<up><=?|≤)|>=?|≥)\s*(?P<names>(?:[^\W\d]\w*\s*,\s*)+[^\W\d]\w*)\s*(?(up)[<≤]|[>≥])"
)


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


def other_readings(texts: Iterable[str]) -> tuple[str, ...]:
    """Warn where a comma may have been meant to share two bounds, and return the notes."""
    notes = []
    for match in (found for text in texts for found in _SHARED_BOUNDS.finditer(text)):
        first, *others = names = match["names"].replace(",", " ").split()
        if first not in others:
            notes.append(
                f"the comma after {first} in {quoted(match.string)} is read as 'and'; to put each "
                f"of {', '.join(names)} between both bounds, write a chain for each"
            )
    return tuple(map(caution, notes[:3]))


def single_indices(claim: Claim) -> tuple[str, ...]:
    """Warn where an assumption on x[t] may have been meant for every t, and return the notes."""
    entries = (tree for tree in trees_in(claim.on_each) if tree.head == "entry")
    names = {name for tree in entries for name in tree.names()} & {*claim.parameters}
    return tuple(
        caution(
            f"{name} also stands in the claim or outside brackets, so the assumptions are about "
            f"one {name}, not about every {name}"
        )
        for name in sorted(names)[:3]
    )


def _comparisons_in(texts: list[str]) -> list[Comparison]:
    return [part for text in texts for own in parse_formulas(text) for part in own.comparisons]


def variable_names(texts: list[str]) -> set[str]:
    return {name for own in _comparisons_in(texts) for name in own.names()}


def _implied_integers(texts: list[str]) -> list[str]:
    """The variables in limits, indices, factorials and binomials, unless a floor rounds them."""

    def names(tree: Tree) -> Iterator[str]:
        if tree.head == "name":
            yield tree.text
        elif tree.head in ("+", "*", "^", "negate", "abs", "max", "min", "binomial"):
            yield from (name for part in tree.parts for name in names(part))

    found = set[str]()
    for tree in trees_in(_comparisons_in(texts)):
        has_variable_bottom = tree.head == "binomial" and any(tree.parts[1].names())
        places = tree.parts if has_variable_bottom else integer_places(tree)
        found |= {name for part in places for name in names(part)}
    return sorted(found & variable_names(texts))


@contextmanager
def blaming(
    place: str, errors: tuple[type[Exception], ...] = (Invalid, Unreadable)
) -> Iterator[None]:
    """Turn the checker's errors about a part of the input into an `InputError`."""
    try:
        yield
    except errors as error:
        message = str(error).replace("the checker's limit", "the limit")
        raise InputError(f"{place}: {message}") from None
    except RecursionError:
        raise InputError(f"{place} is nested too deeply") from None


class ClaimTexts:
    """Turns the arguments into the texts of a certificate's claim."""

    def __init__(self, assume_place: str = "--assume") -> None:
        self._assume_place = assume_place
        self._sympy: Translation | None = None

    @property
    def declared(self) -> "Translation | None":
        """What the sympy symbols read so far were declared to be."""
        return self._sympy

    def record(
        self, claim: Any, assume: Any, integer: Any, induction: Induction | None
    ) -> tuple[dict[str, Any], list[str]]:
        """Return the claim, without a verdict, and the user's invariants."""
        claims = self.comparisons("the claim", claim)
        has_or = any(own.alternatives[1:] for text in claims for own in parse_formulas(text))
        statement = " and ".join(f"({text})" if has_or and claims[1:] else text for text in claims)
        if not statement:
            raise InputError("the claim is empty")
        record: dict[str, Any] = {"kind": "inequality", "statement": statement}
        assumptions, hints = self.comparisons(self._assume_place, assume), []
        if induction is not None:
            if not isinstance(induction, Induction):
                raise InputError("induction must be a threshcap.Induction")
            record["induction"] = {
                "terms": self.names("terms", induction.terms),
                "start": self._values("start", induction.start),
                "step": self._values("step", induction.step),
            }
            hints = self.comparisons("the invariant", induction.invariant)
        integers = self.names("--integer", integer)
        integers += _implied_integers([*claims, *assumptions])
        if self._sympy:
            assumptions += self._sympy.assumptions
            integers += self._sympy.integers
        return record | {"assume": assumptions, "integer": sorted(set(integers))}, hints

    def text(self, place: str, value: Any) -> str:
        if isinstance(value, bool):
            raise InputError(f"{place} is already {value}; for sympy write Eq(a, b), not a == b")
        if isinstance(value, int | Fraction):
            value = number_text(*value.as_integer_ratio())
        elif hasattr(value, "free_symbols"):
            from threshcap.proofs.symbolic.from_sympy import Translation

            self._sympy = self._sympy or Translation()
            value = self._sympy.text(value)
        if not isinstance(value, str):
            raise InputError(f"{place} must be text or from sympy, not {type(value).__name__}")
        if len(value) > MAX_CHARACTERS:
            raise InputError(f"{place} is past the limit of {MAX_CHARACTERS:,} characters")
        return value

    def _each(self, place: str, value: Any) -> list[str]:
        items = [] if value is None else [value]
        if not isinstance(value, str | bytes | Mapping):
            with suppress(TypeError):  # One expression, not several.
                items = list(islice(value, MAX_TEXTS + 1))
        if len(items) > MAX_TEXTS:
            raise InputError(f"{place} is past the limit of {MAX_TEXTS:,} entries")
        texts = [text for item in items if (text := self.text(place, item)).strip()]
        if sum(map(len, texts)) > MAX_CHARACTERS:
            raise InputError(f"{place} is past the limit of {MAX_CHARACTERS:,} characters")
        return texts

    def comparisons(self, place: str, value: Any) -> list[str]:
        texts = self._each(place, value)
        for text in texts:
            with blaming(f"{place} {quoted(text)}"):
                parse_formulas(text)
        return texts

    def names(self, place: str, value: Any) -> list[str]:
        names = [
            name for text in self._each(place, value) for name in text.replace(",", " ").split()
        ]
        for name in names:
            if not name.isidentifier():
                raise InputError(f"{place}: {quoted(name)} is not the name of a variable")
        return names

    def _values(self, place: str, values: Any) -> dict[str, str]:
        if not isinstance(values, Mapping):
            raise InputError(f"{place} must be a dict from accumulators to expressions")
        texts = {self.text(place, name): self.text(place, own) for name, own in values.items()}
        for name, text in texts.items():
            with blaming(f"the {place} of {quoted(name)}"):
                parse_expression(text)
        return texts
