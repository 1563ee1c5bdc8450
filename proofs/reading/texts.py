"""Text or sympy as text in the checker's grammar: definitions are expanded, and `oo` becomes ∞."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.numbers import number_text
from threshcap.proofs.checker.fields import Invalid, Unreadable
from threshcap.proofs.checker.inequality.claim import flattened
from threshcap.proofs.checker.inequality.sequences import bound_names
from threshcap.proofs.checker.inequality.syntax import (
    CALLS,
    FUNCTIONS,
    Comparison,
    Formula,
    Tree,
    parse_expression,
    parse_formulas,
    substituted,
)

if TYPE_CHECKING:
    from threshcap.proofs.symbolic.translation import Translation

__all__ = [
    "ClaimTexts",
    "Definitions",
    "blaming",
    "comparisons_in",
    "fresh_name",
    "is_infinity",
    "split_arguments",
    "words_in",
]

MAX_CHARACTERS = 20_000
MAX_TEXTS = 1_000

_WORD = re.compile(r"(?<![\w.])[^\W\d]\w*+")
_DEFINITION = re.compile(r"\s*+(?:let\s++)?(\w++)\s*+(?:\(([^()]*+)\))?\s*+:?=(?!=)(.*)", re.DOTALL)
_LOOSE_NUMBER = re.compile(r"(?<![\w\])])(\s*+)\((\d++)\)")
_OPEN_ENDS = re.compile(r"(?:[<≤]=?\s*+|[>≥]=?\s*+-\s*+)∞$|^(?:-\s*+∞\s*+[<≤]|∞\s*+[>≥])=?")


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


def comparisons_in(texts: Iterable[str]) -> list[Comparison]:
    return flattened([formula for text in texts for formula in parse_formulas(text)])


def words_in(*texts: str) -> set[str]:
    return {word for text in texts for word in _WORD.findall(text)}


def is_infinity(word: str) -> bool:
    return word.lower() in ("oo", "inf", "infty", "infinity")


def fresh_name(taken: set[str]) -> str:
    """A name for an index."""
    names = (f"{letter}{mark or ''}" for mark in range(len(taken) + 1) for letter in "ijkl")
    return next(name for name in names if name not in taken)


def split_arguments(text: str, start: int) -> tuple[list[str], int]:
    """The arguments in the parenthesis at `start`, and the place after it."""
    arguments, depth = [""], 0
    for place in range(start + 1, len(text)):
        depth += (text[place] in "([") - (text[place] in ")]")
        if depth < 0:
            return [argument.strip() for argument in arguments], place + 1
        if text[place] == "," and not depth:
            arguments.append("")
        else:
            arguments[-1] += text[place]
    raise InputError(f"{quoted(text)} lacks a ')'")


class _Definition(NamedTuple):
    parameters: list[str]
    body: Tree


class Definitions:
    """What `let` has defined. Each use is replaced by the body, in parentheses."""

    def __init__(self) -> None:
        self._known: dict[str, _Definition] = {}

    def add(self, text: str) -> None:
        """Read `f(x, y) = ...` or `c = ...`."""
        match = _DEFINITION.fullmatch(text)
        name, listed, body = match.groups() if match else ("", "", "")
        parameters = [word.strip() for word in listed.split(",")] if listed else []
        is_named = all(
            word.isidentifier() and not is_infinity(word) for word in (name, *parameters)
        )
        if not is_named or len({name, *parameters}) <= len(parameters):
            raise InputError(f"{quoted(text)} is no definition; write c = ... or f(x, y) = ...")
        if name in (*FUNCTIONS, "and", "or", "for", "if") or (parameters and name in CALLS):
            raise InputError(f"{name} has a meaning already, and cannot be defined")
        used = words_in(body) - {*parameters}
        for other in sorted(used & self._known.keys()):
            free = {*self._known[other].body.names()} - {*self._known[other].parameters}
            if shared := sorted(free & {*parameters}):
                raise InputError(
                    f"{other} has the variable {shared[0]}, and so has {name} a parameter; make it "
                    f"a parameter of {other} too if they are the same, and else rename it"
                )
        with blaming(f"the definition of {name}"):
            tree = parse_expression(self.expanded(body, words_in(text), hidden=parameters))
        if name in tree.names():
            raise InputError(f"{name} is defined by itself; state a recurrence with x[i] and 'for'")
        if shared := sorted(bound_names(tree.walk()) & {*parameters}):
            raise InputError(f"{shared[0]} is both a parameter of {name} and the index of a sum")
        self._known[name] = _Definition(parameters, tree)

    def expanded(self, text: str, taken: set[str], hidden: Iterable[str] = ()) -> str:
        """`taken` holds the names which the indices of the bodies must avoid."""
        result, place = "", 0
        while match := _WORD.search(text, place):
            result, name, place = result + text[place : match.start()], match[0], match.end()
            is_call = text[place:].lstrip().startswith("(")
            definition = None if name in hidden else self._known.get(name)
            if definition is None or (is_call and not definition.parameters):
                result += "∞" if is_infinity(name) and not is_call else name
                continue
            arguments = list[str]()
            if is_call:
                arguments, place = split_arguments(text, text.index("(", place))
            if len(arguments) != len(definition.parameters) or "" in arguments:
                raise InputError(f"write {name}({', '.join(definition.parameters)})")
            result += _applied(
                definition, [self.expanded(a, taken, hidden) for a in arguments], taken
            )
            if len(result) > MAX_CHARACTERS:
                raise InputError(
                    f"expanded, a text is past the limit of {MAX_CHARACTERS:,} characters"
                )
        return result + text[place:]


def _applied(definition: _Definition, arguments: list[str], taken: set[str]) -> str:
    for place, argument in enumerate(arguments):
        with blaming(f"the argument {quoted(argument)}"):
            tree = parse_expression(argument)
        arguments[place] = (tree.parts[0] if tree.head == "+" and not tree.parts[1:] else tree).text
    values, body = dict(zip(definition.parameters, arguments, strict=True)), definition.body
    taken = taken | words_in(*arguments)
    for index in sorted(bound_names(body.walk()) & taken):
        values[index] = fresh_name(taken | words_in(body.text, *values.values()))
    text = _LOOSE_NUMBER.sub(r"\1\2", substituted(body.text, values))
    return f"({text})" if body.head in ("+", "*", "^", "negate") else text


class ClaimTexts:
    """Turns arguments into texts. `from_sympy` lists those that were not typed."""

    def __init__(self, definitions: Definitions | None = None, taken: Iterable[str] = ()) -> None:
        self._definitions, self._taken = definitions or Definitions(), set(taken)
        self.declared: Translation | None = None  # What sympy's symbols were declared to be.
        self.from_sympy: list[str] = []

    def raw(self, place: str, value: Any) -> list[str]:
        """The texts of one argument or several, as they stand."""
        items = [] if value is None else [value]
        if not isinstance(value, str | bytes | Mapping):
            with suppress(TypeError):  # One expression, not several.
                items = list(islice(value, MAX_TEXTS + 1))
        if len(items) > MAX_TEXTS:
            raise InputError(f"{place} is past the limit of {MAX_TEXTS:,} entries")
        texts = [text for item in items if (text := self._text(place, item)).strip()]
        if sum(map(len, texts)) > MAX_CHARACTERS:
            raise InputError(f"{place} is past the limit of {MAX_CHARACTERS:,} characters")
        self._taken |= words_in(*texts)
        return texts

    def _text(self, place: str, value: Any) -> str:
        if isinstance(value, bool):
            raise InputError(f"{place} is already {value}; for sympy write Eq(a, b), not a == b")
        if isinstance(value, int | Fraction):
            value = number_text(*value.as_integer_ratio())
        elif hasattr(value, "free_symbols"):
            from threshcap.proofs.symbolic.translation import Translation

            self.declared = self.declared or Translation()
            self.from_sympy.append(value := self.declared.text(value))
            if name := next(filter(is_infinity, self.declared.symbols), None):
                raise InputError(f"a symbol cannot be named {name}; for infinity use sympy.oo")
        if not isinstance(value, str):
            raise InputError(f"{place} must be text or from sympy, not {type(value).__name__}")
        if len(value) > MAX_CHARACTERS:
            raise InputError(f"{place} is past the limit of {MAX_CHARACTERS:,} characters")
        return value

    def _expanded(self, text: str) -> str:
        text = self._definitions.expanded(text, self._taken)
        text = re.sub(r"(^|[,<>=≤≥])(\s*+)\+\s*+∞", r"\1\2∞", text)
        return re.sub(r"\bfor\s++(?:all|each|every)\s++(?=\w)", "for ", text)

    def expression(self, place: str, value: Any) -> str:
        text = self._expanded(self._text(place, value))
        with blaming(f"{place} {quoted(text)}"):
            _check_finite(parse_expression(text))
        return text

    def comparisons(self, place: str, texts: Iterable[str], is_assumed: bool = False) -> list[str]:
        """If they are assumed, a bound such as x < ∞ is left out."""
        found = []
        for text in texts:
            with blaming(f"{place} {quoted(text)}"):
                formulas = parse_formulas(expanded := self._expanded(text))
                finite = [_without_open_ends(formula, is_assumed) for formula in formulas]
                kept = [f"({f})" if f.alternatives[1:] else str(f) for f in finite if f.comparisons]
                found.append(expanded if finite == formulas else ", ".join(kept))
        return list(filter(None, found))

    def names(self, place: str, value: Any) -> list[str]:
        names = [name for text in self.raw(place, value) for name in text.replace(",", " ").split()]
        for name in names:
            if not name.isidentifier() or is_infinity(name):
                raise InputError(f"{place}: {quoted(name)} is not the name of a variable")
        return names


def _check_finite(tree: Tree) -> None:
    if tree.head == "∞":
        raise Invalid("infinity can only be the upper limit of a sum, or a bound as in x < oo")
    for part in tree.parts[:3] if tree.head == "sum" and tree.parts[3].head == "∞" else tree.parts:
        _check_finite(part)


def _without_open_ends(formula: Formula, is_assumed: bool) -> Formula:
    """The checker knows one comparison with infinity: `x < ∞`, which says that x is defined."""

    def finite(part: Comparison) -> Iterator[Comparison]:
        if "∞" in part.range:
            limits = _OPEN_ENDS.sub("", part.range).strip()
            limits = f"{limits} = {limits}" if limits.isidentifier() else limits
            part = part._replace(range=limits, guards=tuple(comparisons_in([limits])))
        low, high = (part.right, part.left) if part.relation[0] == ">" else (part.left, part.right)
        is_open_below = low.head == "negate" and low.parts[0].head == "∞"
        if part.relation not in ("=", "!=") and (high.head == "∞" or is_open_below):
            side = high if is_open_below else low
            is_empty = side.head in ("name", "entry") or "=" in part.relation
            _check_finite(side)
            if is_empty and is_assumed and len(formula.alternatives) == 1:
                return
            part = part._replace(left=side, relation="<", right=Tree("∞", "∞"))
        else:
            _check_finite(Tree("+", "", (low, high)))
        for guard in part.guards:
            _check_finite(Tree("+", "", (guard.left, guard.right)))
        yield part

    options = formula.alternatives
    return Formula(tuple(tuple(new for part in parts for new in finite(part)) for parts in options))
