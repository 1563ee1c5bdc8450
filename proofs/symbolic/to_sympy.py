"""The checker's syntax trees as sympy expressions. No text is evaluated as Python.

sympy simplifies as it builds, so x/x becomes 1. The result has the right value wherever the text
is defined, but may be defined elsewhere too: use it to propose, and let the checker decide.
"""

from collections.abc import Callable, Mapping
from typing import Any

import sympy

from threshcap.proofs.checker.fields import require, within_limit
from threshcap.proofs.checker.inequality.algebra import MAX_BITS
from threshcap.proofs.checker.inequality.functions import MAX_LENGTH
from threshcap.proofs.checker.inequality.syntax import (
    Comparison,
    Tree,
    number,
    parse_expression,
)

__all__ = ["expression", "plainly_read", "read", "relation"]

Symbols = Mapping[str, Any]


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
