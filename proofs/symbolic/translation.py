"""Translating between the checker's expressions and sympy's, without evaluating text.

sympy simplifies as it builds, so x/x becomes 1. The result has the right value wherever the text
is defined, but may be defined elsewhere too: use it to propose, and let the checker decide.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import sympy
from sympy.logic.boolalg import Boolean

from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.numbers import number_text
from threshcap.proofs.checker.fields import require, within_limit
from threshcap.proofs.checker.inequality.algebra import MAX_BITS
from threshcap.proofs.checker.inequality.functions import MAX_LENGTH
from threshcap.proofs.checker.inequality.syntax import (
    CALLS,
    FUNCTIONS,
    MAX_DEPTH,
    Comparison,
    Tree,
    number,
    parse_expression,
)

__all__ = ["Translation", "expression", "plainly_read", "read", "relation"]

Symbols = Mapping[str, Any]

_RELATIONS = {"==": "="}
_FUNCTIONS = {"ceiling": "ceil"}
# The bound that leaves out these signs.
_BOUNDS = {
    ("negative",): ">= 0",
    ("zero",): "!= 0",
    ("positive",): "<= 0",
    ("negative", "zero"): "> 0",
    ("negative", "positive"): "= 0",
    ("zero", "positive"): "< 0",
}
_UNREAD = ("even", "odd", "prime", "composite", "irrational", "imaginary", "transcendental")


def _power(base: Any, exponent: Any) -> Any:
    """Return a power, without letting sympy work out a huge one such as 9^9^9."""
    if exponent.is_Rational:
        sizes = [(abs(part.p) * part.q).bit_length() - 1 for part in base.atoms(sympy.Rational)]
        bits = int(abs(exponent) * max([0, *sizes]))
        within_limit(bits, MAX_BITS, "bits in a number")
    return sympy.Pow(base, exponent)


def _factorial(value: Any) -> Any:
    if value.is_Integer:
        within_limit(int(value), MAX_LENGTH, "in a factorial")
    return sympy.factorial(value)


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": sympy.Add,
    "*": sympy.Mul,
    "^": _power,
    "negate": lambda value: -value,
    "invert": lambda value: 1 / value,
    "abs": sympy.Abs,
    "binomial": sympy.binomial,
    "factorial": _factorial,
    "pi": lambda: sympy.pi,
    "ceil": sympy.ceiling,
    "exp": sympy.exp,
    "cosh": lambda value: (sympy.exp(value) + sympy.exp(-value)) / 2,
    "sinh": lambda value: (sympy.exp(value) - sympy.exp(-value)) / 2,
    "tanh": lambda value: 1 - 2 / (sympy.exp(2 * value) + 1),
    "floor": sympy.floor,
    "ln": sympy.log,
    "log": sympy.log,
    "log10": lambda value: sympy.log(value, 10),
    "log2": lambda value: sympy.log(value, 2),
    "max": sympy.Max,
    "min": sympy.Min,
    "sqrt": sympy.sqrt,
}


def expression(tree: Tree, symbols: Symbols | None = None) -> Any:
    """Return the tree as a sympy expression.

    A name stands for its entry in `symbols`, or else for a real symbol. Raises the checker's
    `Unreadable` for a power that is too large, and `Invalid` for a function unknown here.
    """
    if tree.head == "number":
        return sympy.Rational(*number(tree.text).as_integer_ratio())
    if tree.head == "name":
        return (symbols or {}).get(tree.text, sympy.Symbol(tree.text, real=True))
    if tree.head == "∞":
        return sympy.oo
    if tree.head == "entry":
        return sympy.Function(tree.parts[0].text, real=True)(expression(tree.parts[1], symbols))
    if tree.head in ("sum", "prod"):
        index = sympy.Symbol(tree.parts[1].text, integer=True)
        term = expression(tree.parts[0], {**(symbols or {}), index.name: index})
        fold = sympy.Sum if tree.head == "sum" else sympy.Product
        return fold(term, (index, *(expression(end, symbols) for end in tree.parts[2:])))
    require(tree.head in _OPERATIONS, f"{tree.head} is not supported here")
    return _OPERATIONS[tree.head](*(expression(part, symbols) for part in tree.parts))


def relation(comparison: Comparison, symbols: Symbols | None = None) -> Any:
    """Return the comparison as a sympy relation, left undecided even if it is plainly true."""
    left, right = (expression(side, symbols) for side in (comparison.left, comparison.right))
    mark = "==" if comparison.relation == "=" else comparison.relation
    return sympy.Rel(left, right, mark, evaluate=False)


def read(text: str, symbols: Symbols | None = None) -> Any:
    """Return text in the syntax of claims as a sympy expression.

    >>> read("4*N^3/27 + min(n, 0.5)")
    4*N**3/27 + Min(1/2, n)
    """
    return expression(parse_expression(text), symbols)


def plainly_read(text: str) -> Any:
    """As `read`, with symbols that equal those of `sympy.symbols`: they are not declared real."""
    tree = parse_expression(text)
    return expression(tree, {name: sympy.Symbol(name) for name in tree.names()})


class Translation:
    """Writes sympy expressions as text, and collects what their symbols were declared to be."""

    def __init__(self) -> None:
        self.symbols: dict[str, Any] = {}

    @property
    def assumptions(self) -> list[str]:
        """The declared signs, as in Symbol("x", positive=True)."""
        bounds = ((name, _declared_bound(symbol)) for name, symbol in sorted(self.symbols.items()))
        return [f"{name} {bound}" for name, bound in bounds if bound]

    @property
    def integers(self) -> list[str]:
        return [name for name, symbol in self.symbols.items() if symbol.is_integer]

    def text(self, value: Any, depth: int = 0) -> str:
        """Return an expression, a relation, an And or an Or in the syntax of claims."""
        if depth > MAX_DEPTH:
            raise InputError(f"past the limit of {MAX_DEPTH} levels of nesting")
        if value is sympy.true or value is sympy.false:
            raise InputError(f"sympy has already turned a comparison into {value}; give it as text")
        if isinstance(value, sympy.And):
            return " and ".join(self.text(part, depth + 1) for part in value.args)
        if isinstance(value, sympy.Or):
            return f"({' or '.join(self.text(part, depth + 1) for part in value.args)})"
        if isinstance(value, sympy.Rel):
            mark = _RELATIONS.get(value.rel_op, value.rel_op)
            return f" {mark} ".join(self._number(side, depth + 1) for side in value.args)
        return self._number(value, depth)

    def _number(self, value: Any, depth: int) -> str:
        if depth > MAX_DEPTH:
            raise InputError(f"past the limit of {MAX_DEPTH} levels of nesting")
        if isinstance(value, sympy.Symbol):
            return self._name(value)
        if isinstance(value, Boolean):
            raise InputError(f"{quoted(value)} is true or false, and stands where a number must")
        if isinstance(value, sympy.Rational | sympy.Float):
            return _exact(value)
        if value is sympy.E:
            return "exp(1)"
        if value is sympy.pi:
            return "pi()"
        if value in (sympy.oo, -sympy.oo):
            return "∞" if value > 0 else "-∞"
        if isinstance(value, sympy.Sum | sympy.Product):
            name = "sum" if isinstance(value, sympy.Sum) else "prod"
            return self._fold(name, value.function, value.limits, depth)
        if type(value).__name__ in ("greatest", "least") and len(value.args) == 4:
            return self._fold(type(value).__name__, value.args[0], [value.args[1:]], depth)
        if isinstance(value, sympy.Indexed) and len(value.indices) == 1:
            return self._entry(value, depth)
        function = _function_name(value)
        if not (function or isinstance(value, sympy.Add | sympy.Mul | sympy.Pow)):
            raise InputError(f"sympy's {quoted(type(value).__name__)} is not supported")
        parts = [self._number(part, depth + 1) for part in value.args]
        if function:
            return f"{function}({', '.join(parts)})"
        if value.is_Add:
            return " + ".join(parts)
        pairs = zip(parts, value.args, strict=True)
        shown = (part if _is_bare(argument, value) else f"({part})" for part, argument in pairs)
        return ("*" if value.is_Mul else "^").join(shown)

    def _fold(self, name: str, term: Any, ranges: Any, depth: int) -> str:
        """What its index is declared to be is no assumption, since the limits give its range."""
        outer = dict(self.symbols)
        text = self._number(term, depth + 1)
        for index, *ends in ranges:
            limits = ", ".join(self._number(end, depth + 1) for end in (index, *ends))
            text = f"{name}({text}, {limits})"
            if str(index) not in outer:
                del self.symbols[str(index)]
        return text

    def _entry(self, value: Any, depth: int) -> str:
        name = str(value.base)
        if not name.isidentifier():
            raise InputError(f"{quoted(name)} cannot be the name of a sequence")
        if _declared_bound(value) or value.is_integer or next(_unread_declarations(value), None):
            raise InputError(
                f"what {name} is declared to be cannot be read; assume it of {name}[i]"
            )
        return f"{name}[{self._number(value.indices[0], depth + 1)}]"

    def _name(self, symbol: Any) -> str:
        name = str(symbol.name)
        if not name.isidentifier():
            raise InputError(f"{quoted(name)} cannot be the name of a variable")
        if self.symbols.setdefault(name, symbol) != symbol:
            raise InputError(f"two different sympy symbols are named {name}")
        if unread := next(_unread_declarations(symbol), None):
            raise InputError(f"{name} is declared {unread}, which cannot be assumed here")
        return name


def _exact(value: Any) -> str:
    if value.is_Float and value != 0 and not sympy.Rational(1, 10**1000) < abs(value) < 10**1000:
        raise InputError("a float must be between 1e-1000 and 1e1000 in size")
    exact = sympy.Rational(value)
    if value.is_Float and exact != sympy.Rational(str(value)):
        raise InputError(f"the float {float(value)} is not exact; use Rational, or text")
    return number_text(int(exact.p), int(exact.q))


def _function_name(value: Any) -> str | None:
    """The name here of one of sympy's own functions. A user's Function("exp") has none."""
    name = type(value).__name__.lower()
    name = _FUNCTIONS.get(name, name)
    is_sympys = str(type(value).__module__).startswith("sympy.functions")
    return name if is_sympys and name in FUNCTIONS | CALLS else None


def _is_bare(part: Any, whole: Any) -> bool:
    """Whether a part of a product or of a power needs no parentheses."""
    is_natural = part.is_Integer and part >= 0
    return bool(part.is_Symbol or part.is_Function or is_natural or (part.is_Pow and whole.is_Mul))


def _declared_bound(symbol: Any) -> str | None:
    signs = ("negative", "zero", "positive")
    return _BOUNDS.get(tuple(sign for sign in signs if getattr(symbol, f"is_{sign}") is False))


def _unread_declarations(symbol: Any) -> Iterator[str]:
    """What a symbol is declared to be, beyond its sign and being real or an integer."""
    if not symbol.is_zero:
        yield from (key for key in _UNREAD if getattr(symbol, f"is_{key}"))
    if not symbol.is_integer:
        yield from (key for key in ("rational", "algebraic") if getattr(symbol, f"is_{key}"))
    if not symbol.is_commutative:
        yield "not commutative"
    if (
        symbol.is_real is False
        or symbol.is_positive is symbol.is_zero is symbol.is_negative is False
    ):
        yield "not real"
    if symbol.is_complex and not symbol.is_real:
        yield "complex"
    if symbol.is_integer is False:
        yield "not an integer"
