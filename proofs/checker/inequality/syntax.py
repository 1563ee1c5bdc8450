"""The grammar of claims. Text becomes a tree as it stands: nothing is evaluated or simplified."""

import re
from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import product
from math import prod
from typing import Any, NamedTuple

from ..fields import Invalid, rational, require, within_limit

MAX_DEPTH = 40
MAX_DECIMAL_EXPONENT = 1000
MAX_CASES = 64

RELATIONS = ("<", "<=", "=", "!=", ">=", ">")
# The least and the greatest number of arguments.
FUNCTIONS = {
    **dict.fromkeys(("abs", "ceil", "exp", "floor", "ln", "log10", "log2", "sqrt"), (1, 1)),
    **dict.fromkeys(("max", "min"), (1, MAX_DEPTH)),
    "log": (1, 2),
}
# A fold combines the values of a term over a range of its index, as in sum(term, k, from, to).
FOLDS = ("sum", "prod", "greatest", "least")
# These are functions only before a parenthesis. Anywhere else they are variables.
CALLS = {
    **dict.fromkeys(FOLDS, (4, 4)),
    **dict.fromkeys(("cosh", "factorial", "sinh", "tanh"), (1, 1)),
    "binomial": (2, 2),
    "pi": (0, 0),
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
    """`head` is "number", "name", "∞", "+", "*", "^", "negate", "invert", "entry" or a function.

    The parts of the entry x[i] are a tree with the head "sequence", and the index.
    """

    head: str
    text: str
    parts: tuple["Tree", ...] = ()

    def walk(self) -> Iterator["Tree"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def names(self) -> Iterator[str]:
        """The variables, without the index that a fold binds."""
        if self.head == "name":
            yield self.text
        elif self.head in FOLDS:
            term, index, low, high = self.parts
            yield from (name for name in term.names() if name != index.text)
            yield from (*low.names(), *high.names())
        else:
            yield from (name for part in self.parts for name in part.names())


class Comparison(NamedTuple):
    """With "for" and a `range`, it holds for all integers that meet that chain's `guards`."""

    left: Tree
    relation: str
    right: Tree
    guards: tuple["Comparison", ...] = ()
    range: str = ""

    def names(self) -> set[str]:
        return {*self.left.names(), *self.right.names()}.union(*map(Comparison.names, self.guards))

    def at(self, values: Mapping[str, str]) -> str:
        """The text, with values in place of some names."""
        texts = (self.left.text, self.right.text, self.range)
        left, right, limits = (substituted(text, values) if values else text for text in texts)
        return f"{left} {self.relation} {right}" + f" for {limits}" * bool(limits)

    def __str__(self) -> str:
        return self.at({})


class Formula(NamedTuple):
    """A disjunction: all the comparisons of at least one alternative hold. Most have just one."""

    alternatives: tuple[tuple[Comparison, ...], ...]

    @property
    def comparisons(self) -> list[Comparison]:
        return [part for alternative in self.alternatives for part in alternative]

    def at(self, values: Mapping[str, str]) -> str:
        texts = (" and ".join(part.at(values) for part in parts) for parts in self.alternatives)
        pairs = zip(texts, self.alternatives, strict=True)
        return " or ".join(f"({text})" if parts[1:] else text for text, parts in pairs)

    def __str__(self) -> str:
        return self.at({})


def cases_of(formulas: list[Formula]) -> list[tuple[Comparison, ...]]:
    """Each way to meet all the formulas: their disjunctive normal form."""
    options = [formula.alternatives for formula in formulas]
    within_limit(prod(map(len, options)), MAX_CASES, "cases of 'or'")
    return [sum(choice, ()) for choice in product(*options)]


def parse_expression(text: Any) -> Tree:
    parser = _Parser(text)
    tree = parser.sum()
    parser.expect("")
    return tree


def parse_formulas(text: Any) -> list[Formula]:
    """Chains such as `0 < x <= 1`, joined by "and", by "or" and, most loosely, by commas."""
    parser = _Parser(text)
    formulas = parser.formulas()
    parser.expect("")
    return formulas


def parse_comparisons(text: Any) -> list[Comparison]:
    """Formulas without "or"."""
    cases = cases_of(parse_formulas(text))
    require(len(cases) == 1, "'or' cannot be used here")
    return list(cases[0])


def substituted(text: str, values: Mapping[str, str]) -> str:
    """The text with each name replaced by its value. A name before "(" is a function."""

    def replaced(token: re.Match[str]) -> str:
        name = token["name"]
        if name not in values or text[token.end() :].lstrip().startswith("("):
            return token[0]
        value = values[name]
        return token[0].replace(name, value if value.isidentifier() else f"({value})")

    return _TOKEN.sub(replaced, text)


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
        is_factor = (token.lastgroup != "mark" or word == "(") and word not in ("or", "for", "if")
        advice = "; write * for a product" if is_factor else ""
        if word == "!":
            advice = "; write factorial(n) for n!"
        place = token.end() - len(word) + 1
        return Invalid(f"expected {wanted} at character {place}, not {word[:20]!r}{advice}")

    def formulas(self) -> list[Formula]:
        formulas = self._disjunction()
        while self.accept(","):
            formulas += self._disjunction()
        return formulas

    def _disjunction(self) -> list[Formula]:
        options = [self._conjunction()]
        while self.accept("or"):
            options.append(self._conjunction())
        if len(options) == 1:
            return options[0]
        return [Formula(tuple(case for option in options for case in cases_of(option)))]

    def _conjunction(self) -> list[Formula]:
        formulas = self._group()
        while self.accept("and"):
            formulas += self._group()
        return formulas

    def _group(self) -> list[Formula]:
        """A chain, or formulas in parentheses."""
        place, depth = self._place + 1, int(self.next == "(")
        while depth and self._word(place) not in ("", *RELATIONS):
            depth += {"(": 1, ")": -1}.get(self._word(place), 0)
            place += 1
        if not (depth and self._word(place)):
            chain = self._chain()
            if self.accept("for"):
                start, guards = self._place, tuple(self._chain())
                text = self._tree("for", start).text
                chain = [part._replace(guards=guards, range=text) for part in chain]
            return [Formula(((part,),)) for part in chain]
        self._depth += 1
        within_limit(self._depth, MAX_DEPTH, "levels of nesting")
        self.expect("(")
        formulas = self.formulas()
        self.expect(")")
        self._depth -= 1
        return formulas

    def _chain(self) -> list[Comparison]:
        """Such as `0 < x <= 1`. `x, y > 0` bounds both variables."""
        lefts, chain = [self.sum()], list[Comparison]()
        while lefts[-1].head in ("name", "entry") and self.accept(","):
            lefts.append(self.sum())
        if self.next not in RELATIONS or (lefts[1:] and lefts[-1].head not in ("name", "entry")):
            raise self.surprise("a comparison such as >=")
        while relation := self.accept(*RELATIONS):
            right = self.sum()
            chain += [Comparison(left, relation, right) for left in lefts]
            lefts = [right]
        return chain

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
        if self.accept("∞"):
            return Tree(word, word)
        kind = self._tokens[start].lastgroup if word not in ("", "and") else "mark"
        if kind == "mark":
            raise self.surprise("a number, a variable or '('")
        self._place += 1
        if kind == "number":
            return Tree("number", word)
        if word in FUNCTIONS or (word in CALLS and self.next == "("):
            return self._call(word, start)
        shown, known = repr(word[:20]), ", ".join(sorted(FUNCTIONS | CALLS))
        # Python's \w takes superscripts, which would make x² a variable.
        require(word.isidentifier(), f"{shown} is not a name; write ^ for a power")
        require(self.next != "(", f"{shown} is not among the functions {known}")
        if not self.accept("["):
            return Tree("name", word)
        index = self.sum()
        self.expect("]")
        return self._tree("entry", start, Tree("sequence", word), index)

    def _call(self, function: str, start: int) -> Tree:
        self.expect("(")
        parts = [] if function == "pi" else [self.sum()]
        while parts and self.accept(","):
            parts.append(self.sum())
        self.expect(")")
        if function in FOLDS:
            is_fold = len(parts) == 4 and parts[1].head == "name"
            require(is_fold, f"write {function}(term, k, from, to)")
        least, most = (FUNCTIONS | CALLS)[function]
        require(len(parts) <= most, f"{function} has too many arguments")
        require(len(parts) >= least, f"{function} has too few arguments")
        return self._tree(function, start, *parts)
