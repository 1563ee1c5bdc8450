"""Simplifying sympy expressions, and writing them as a person would, in the syntax of claims."""

from collections.abc import Callable, Iterator
from itertools import product
from math import lcm
from typing import Any

import sympy

__all__ = ["condition_text", "size", "tidy", "tidy_by_signs", "written"]

_MIRRORED = {">": "<", ">=": "<=", "=": "=", "!=": "!=", "<=": ">=", "<": ">"}


class _Printer(sympy.StrPrinter):  # type: ignore[misc]
    def __init__(self, is_nonnegative: Callable[[Any], bool]) -> None:
        super().__init__()
        self._is_nonnegative = is_nonnegative

    def _print_Exp1(self, _: Any) -> str:
        return "exp(1)"

    def _print_Pi(self, _: Any) -> str:
        return "pi()"

    def _print_Abs(self, value: Any) -> str:
        return f"abs({self._print(value.args[0])})"

    def _print_LatticeOp(self, value: Any) -> str:
        parts = sorted(map(self._print, value.args))
        return f"{type(value).__name__.lower()}({', '.join(parts)})"

    def _print_Add(self, value: Any, order: Any = None) -> str:
        """Write N - n rather than -n + N, and (a + b)/2 rather than a/2 + b/2."""
        bottoms = [term.as_coeff_Mul(rational=True)[0].q for term in value.args]
        if min(bottoms) > 1:
            return f"({self._print(value * lcm(*bottoms))})/{lcm(*bottoms)}"
        terms = sorted(value.as_ordered_terms(), key=lambda term: term.could_extract_minus_sign())
        return str(super()._print_Add(sympy.Add(*terms, evaluate=False), order="none"))

    def _print_Mul(self, value: Any) -> str:
        factors = list(value.args)
        for place, (base, power) in enumerate(factor.as_base_exp() for factor in value.args):
            is_negative = base.is_Add and self._is_nonnegative(-base)
            if is_negative and power.is_Integer and not self._is_nonnegative(base):
                factors[place] = (-base) ** power
                factors.append((-1) ** power)
        if len(factors) > len(value.args):  # Write 4*(N - q)^3 rather than -4*(q - N)^3.
            return str(self._print(sympy.Mul(*factors)))
        return min(self._under_one_root(value), key=len, default="") or super()._print_Mul(value)

    def _under_one_root(self, value: Any) -> Iterator[str]:
        """Ways to write sqrt(a)/sqrt(2*b) and the like with a single radical."""
        radicals = filter(_is_radical, value.args)
        roots = [
            root for root in radicals if root.base.is_nonnegative or self._is_nonnegative(root.base)
        ]
        if len(roots) < 2 or len({root.exp.q for root in roots}) > 1:
            return
        degree = roots[0].exp.q
        whole = [root.base ** int(root.exp) for root in roots]
        others = sympy.Mul(*(factor for factor in value.args if factor not in roots), *whole)
        inner = sympy.Mul(*(root.base ** (degree * (root.exp - int(root.exp))) for root in roots))
        shared = sympy.gcd(inner.as_coeff_Mul()[0].p, others.as_coeff_Mul(rational=True)[0].q)
        for scale, side in product((shared, 1), (1, -1)):
            text = self._print((inner / scale**degree) ** side)
            root = sympy.Symbol(f"sqrt({text})" if degree == 2 else f"({text})^(1/{degree})")
            yield self._print(others * scale * root**side)


def written(value: Any, is_nonnegative: Callable[[Any], bool] = lambda _: False) -> str:
    """Return the expression as text that `prove` reads. `is_nonnegative` may know signs.

    >>> a, b = sympy.symbols("a b", positive=True)
    >>> written(2 * sympy.sqrt(a * b) - a**2)
    '2*sqrt(a*b) - a^2'
    """
    return str(_Printer(is_nonnegative).doprint(value)).replace("**", "^")


def condition_text(value: Any, relation: str) -> str:
    """Write `value relation 0` with no minus sign in front of a term, as in n <= N/2."""
    terms = sympy.Add.make_args(value)
    left = sympy.Add(*(term for term in terms if not term.could_extract_minus_sign()))
    right = left - value
    if right == 0 and len(terms) == 2:  # Write x <= -1 rather than x + 1 <= 0.
        number, left = left.as_coeff_Add()
        right = -number

    def rank(side: Any) -> tuple[bool, int, bool]:
        """A lone variable goes on the left, and a small letter rather than a capital."""
        scaled = side.as_coeff_Mul()[1]
        return side.is_number, size(scaled), not str(scaled).islower()

    if rank(right) < rank(left):
        left, right, relation = right, left, _MIRRORED[relation]
    scale, name = left.as_coeff_Mul()
    if name.is_Symbol and not right.has(name):
        left, right = name, sympy.factor_terms(right / scale) if scale != 1 else right
    return f"{written(left)} {relation} {written(right)}"


def size(value: Any) -> int:
    """Return the number of nodes in the expression's tree."""
    return sum(1 for _ in sympy.preorder_traversal(value))


def tidy(value: Any) -> Any:
    """Return a short form of the expression, with common factors cancelled."""
    # As powers of new symbols, a and sqrt(a) can cancel each other.
    orders: dict[Any, int] = {}
    for power in value.atoms(sympy.Pow):
        if power.base.is_Symbol and power.base.is_nonnegative and power.exp.is_Rational:
            orders[power.base] = lcm(orders.get(power.base, 1), power.exp.q)
    roots = {symbol: sympy.Dummy(positive=True) for symbol, order in orders.items() if order > 1}
    inner = value.xreplace({symbol: root ** orders[symbol] for symbol, root in roots.items()})
    inner = inner.replace(_is_function, lambda part: part.func(*map(tidy, part.args)))
    inner = inner.replace(_is_radical, lambda part: sympy.factor(part.base) ** part.exp)
    factored = sympy.factor(inner)
    forms = [factored, sympy.expand(factored, log=False, power_exp=False)]
    if any(map(_is_radical, factored.atoms(sympy.Pow))):
        forms.append(sympy.factor(sympy.expand(sympy.radsimp(factored, symbolic=False))))
    if factored.has(sympy.log):
        forms += [inner, sympy.factor(sympy.expand_log(factored, factor=True))]
    back = {root: symbol ** sympy.Rational(1, orders[symbol]) for symbol, root in roots.items()}
    forms = [form.xreplace(back) for form in forms] + [value, sympy.factor(value)] * bool(roots)
    if value.has(sympy.log):
        forms.append(_without_common_logs(value))
    return min(map(_without_minus, forms), key=size)


def tidy_by_signs(value: Any, is_nonnegative: Callable[[Any], bool]) -> Any:
    """As `tidy`, after splitting roots and logarithms over factors such as 1 - p, of known sign."""
    factored = sympy.factor(value, deep=True)
    insides = (part.args[0] for part in factored.atoms(sympy.Pow, sympy.log) if _splits(part))
    bases = (part.as_base_exp()[0] for inside in insides for part in sympy.Mul.make_args(inside))
    marks, back = {}, {}
    for base in sympy.ordered({found for found in bases if found.is_Add}):
        if side := next((sign for sign in (1, -1) if is_nonnegative(sign * base)), None):
            mark = sympy.Dummy(positive=True)
            marks[base], back[mark] = side * mark, side * base
    return tidy(sympy.expand_log(factored.xreplace(marks))).xreplace(back) if marks else value


def _splits(value: Any) -> bool:
    return _is_radical(value) or isinstance(value, sympy.log)


def _without_common_logs(value: Any) -> Any:
    """Split each logarithm over its factors, and gather the terms that have the same one."""
    split = value.replace(
        sympy.log, lambda inside: sympy.expand_log(sympy.log(sympy.factor(inside)))
    )
    expanded = sympy.expand(split, log=False, power_exp=False)
    return sympy.collect(expanded, list(sympy.ordered(expanded.atoms(sympy.log))), sympy.factor)


def _is_function(value: Any) -> bool:
    return isinstance(value, sympy.log | sympy.exp)


def _is_radical(value: Any) -> bool:
    return bool(value.is_Pow and value.exp.is_Rational and not value.exp.is_Integer)


def _without_minus(value: Any) -> Any:
    """Turn -n*(n - N) into n*(N - n)."""
    if value.is_Mul and value.could_extract_minus_sign():
        for factor in value.args:
            if factor.is_Add and any(term.could_extract_minus_sign() for term in factor.args):
                return sympy.Mul(*(other for other in value.args if other != factor), -1, -factor)
    return value
