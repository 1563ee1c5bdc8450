"""The grammar of claims. Text becomes a tree as it stands: nothing is evaluated or simplified."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from ..fields import Invalid, rational, require, within_limit

MAX_DEPTH = 40
MAX_DECIMAL_EXPONENT = 1000

RELATIONS = ("<", "<=", "=", "!=", ">=", ">")
# The least and the greatest number of arguments.
FUNCTIONS = {
    **dict.fromkeys(("abs", "ceil", "exp", "floor", "ln", "log10", "log2", "sqrt"), (1, 1)),
    **dict.fromkeys(("max", "min"), (1, MAX_DEPTH)),
    "log": (1, 2),
}

_TOKEN = re.compile(
    r"\s*+(?:(?P<number>(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?)"
    r"|(?P<name>[^\W\d]\w*+)|(?P<mark>\*\*|[<>=!]=|\S))"
)
_SPELLINGS = {
    "**": "^",
    "==": "=",
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "·": "*",
    "\N{MINUS SIGN}": "-",
    "Abs": "abs",
    "Max": "max",
    "Min": "min",
    "ceiling": "ceil",
}


class Tree(NamedTuple):
    """`head` is "number", "name", "+", "*", "^", "negate", "invert" or a function."""

    head: str
    text: str
    parts: tuple["Tree", ...] = ()

    def names(self) -> Iterator[str]:
        if self.head == "name":
            yield self.text
        for part in self.parts:
            yield from part.names()


class Comparison(NamedTuple):
    left: Tree
    relation: str
    right: Tree

    def names(self) -> set[str]:
        return {*self.left.names(), *self.right.names()}

    def __str__(self) -> str:
        return f"{self.left.text} {self.relation} {self.right.text}"


def parse_expression(text: Any) -> Tree:
    parser = _Parser(text)
    tree = parser.sum()
    parser.expect("")
    return tree


def parse_comparisons(text: Any) -> list[Comparison]:
    """Chains such as `0 < x <= 1`, joined by commas or "and". `x, y > 0` bounds both variables."""
    parser = _Parser(text)
    comparisons: list[Comparison] = []
    while True:
        lefts = [parser.sum()]
        while lefts[-1].head == "name" and parser.accept(","):
            lefts.append(parser.sum())
        if parser.next not in RELATIONS or (len(lefts) > 1 and lefts[-1].head != "name"):
            raise parser.surprise("a comparison such as >=")
        while relation := parser.accept(*RELATIONS):
            right = parser.sum()
            comparisons += [Comparison(left, relation, right) for left in lefts]
            lefts = [right]
        # In `0 < x, y < 1` some read two bounds and some four.
        is_bound = not any(comparisons[-1].left.names()) and right.head == "name"
        is_single = len(comparisons) < 2 or comparisons[-2].right is not comparisons[-1].left
        if (
            is_bound
            and is_single
            and parser.at_bound_on_another(right.text, comparisons[-1].relation)
        ):
            raise Invalid("0 < x, y < 1 is ambiguous: write a chain for each, or join with 'and'")
        if not parser.accept(",", "and"):
            parser.expect("")
            return comparisons


def number(text: str) -> Fraction:
    mantissa, _, exponent = text.lower().partition("e")
    whole, _, decimals = mantissa.partition(".")
    shift = rational(exponent.lstrip("+") or "0")[0]
    within_limit(abs(shift), MAX_DECIMAL_EXPONENT, "for the exponent of a decimal")
    return rational(whole + decimals)[0] * Fraction(10) ** (shift - len(decimals))


class _Parser:
    def __init__(self, text: Any) -> None:
        require(type(text) is str, "an expression must be text")
        self._text: str = text.rstrip()
        self._tokens = list(_TOKEN.finditer(self._text))
        self._place = self._depth = 0

    @property
    def next(self) -> str:
        return self._word(self._place)

    def _word(self, place: int) -> str:
        word = self._tokens[place].group().lstrip() if place < len(self._tokens) else ""
        return _SPELLINGS.get(word, word)

    def at_bound_on_another(self, name: str, relation: str) -> bool:
        comma, other, mark = (self._word(self._place + k) for k in range(3))
        marks = (",", ">", ">=") if relation.startswith(">") else (",", "<", "<=")
        return comma == "," and other.isidentifier() and other != name and mark in marks

    def accept(self, *words: str) -> str | None:
        word = self.next
        if word not in words:
            return None
        self._place += 1
        return word

    def expect(self, word: str) -> None:
        if self.accept(word) is None:
            raise self.surprise(repr(word) if word else "an operator")

    def surprise(self, wanted: str) -> Invalid:
        if not self.next:
            return Invalid(f"expected {wanted} at the end")
        token = self._tokens[self._place]
        word = token.group().lstrip()
        is_factor = (token.lastgroup != "mark" or word == "(") and word != "or"
        advice = "; write * for a product" if is_factor else ""
        place = token.end() - len(word) + 1
        return Invalid(f"expected {wanted} at character {place}, not {word[:20]!r}{advice}")

    def _tree(self, head: str, start: int, *parts: Tree) -> Tree:
        text = self._text[self._tokens[start].start() : self._tokens[self._place - 1].end()]
        return Tree(head, " ".join(text.split()), parts)

    def sum(self) -> Tree:
        start, parts = self._place, [self._product()]
        while mark := self.accept("+", "-"):
            part = self._product()
            parts.append(part if mark == "+" else Tree("negate", part.text, (part,)))
        return self._tree("+", start, *parts) if parts[1:] else parts[0]

    def _product(self) -> Tree:
        start, parts = self._place, [self._signed()]
        while mark := self.accept("*", "/"):
            part = self._signed()
            parts.append(part if mark == "*" else Tree("invert", f"1/{part.text}", (part,)))
        return self._tree("*", start, *parts) if parts[1:] else parts[0]

    def _signed(self) -> Tree:
        start = self._place
        self._depth += 1
        within_limit(self._depth, MAX_DEPTH, "levels of nesting")
        if mark := self.accept("+", "-"):
            tree = self._tree("+" if mark == "+" else "negate", start, self._signed())
        else:
            tree = self._atom()
            if self.accept("^"):
                tree = self._tree("^", start, tree, self._signed())
        self._depth -= 1
        return tree

    def _atom(self) -> Tree:
        start, word = self._place, self.next
        if self.accept("("):
            inner = self.sum()
            self.expect(")")
            return self._tree("+", start, inner)
        kind = self._tokens[start].lastgroup if word not in ("", "and") else "mark"
        if kind == "mark":
            raise self.surprise("a number, a variable or '('")
        self._place += 1
        if word not in FUNCTIONS:
            shown = repr(word[:20])
            if kind == "name":
                # Python's \w takes superscripts, which would make x² a variable.
                require(word.isidentifier(), f"{shown} is not a name; write ^ for a power")
                known = ", ".join(sorted(FUNCTIONS))
                require(self.next != "(", f"{shown} is not among the functions {known}")
            return Tree(str(kind), word)
        self.expect("(")
        parts = [self.sum()]
        while self.accept(","):
            parts.append(self.sum())
        self.expect(")")
        least, most = FUNCTIONS[word]
        require(least <= len(parts) <= most, f"{word} has too many arguments")
        return self._tree(word, start, *parts)
