"""Boolean functions that are Python objects: sympy expressions and plain callables."""

import inspect
import sys
from collections.abc import Callable
from functools import reduce
from itertools import product
from operator import and_, or_, xor
from typing import Any

import numpy as np

from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.base.python_values import is_sequence
from threshcap.models.formats.pacing import spend
from threshcap.models.formats.truth_tables import (
    check_function_size,
    labelled_cube,
    natural_order,
    unpacked,
    variable,
)
from threshcap.models.points import DONT_CARE, LabelledPoints, check_cube_size

__all__ = ["is_symbolic", "read_callable", "read_symbolic"]

MAX_OPERANDS = 2**34

_STEPS_PER_CALL = 200  # The user's function may be slow.
_CONNECTIVES: dict[str, Callable[..., int]] = {
    "BooleanFalse": lambda: 0,
    "BooleanTrue": lambda: -1,
    "Not": lambda a: ~a,
    "And": lambda *parts: reduce(and_, parts, -1),
    "Or": lambda *parts: reduce(or_, parts, 0),
    "Xor": lambda *parts: reduce(xor, parts, 0),
    "Nand": lambda *parts: ~reduce(and_, parts, -1),
    "Nor": lambda *parts: ~reduce(or_, parts, 0),
    "Xnor": lambda *parts: ~reduce(xor, parts, 0),
    "Implies": lambda a, b: ~a | b,
    "Equivalent": lambda *parts: reduce(and_, parts, -1) | ~reduce(or_, parts, 0),
    "ITE": lambda a, b, c: a & b | ~a & c,
}
_LABELS = {0: 0, 1: 1, None: DONT_CARE}


def is_symbolic(value: Any) -> bool:
    """Whether this is a sympy expression, or a list of Boolean ones. It never imports sympy."""
    sympy = sys.modules.get("sympy")
    if sympy is None:
        return False
    if isinstance(value, list | tuple) and value:
        return all(isinstance(part, sympy.logic.boolalg.Boolean) for part in value)
    return isinstance(value, sympy.Basic) and not is_sequence(value)


def read_symbolic(source: Any) -> LabelledPoints:
    """Read sympy formulas as one output each. The inputs are their symbols, in natural order."""
    formulas = list(source) if isinstance(source, list | tuple) else [source]
    nodes = _bottom_up(formulas)
    symbols = sorted({n for n in nodes if n.is_Symbol}, key=lambda s: natural_order(s.name))
    names = [symbol.name for symbol in symbols]
    check_function_size(len(names), len(formulas))
    if len(set(names)) < len(names):
        raise InputError("two different symbols have the same name; rename one")
    if sum(len(node.args) for node in nodes) > (most := MAX_OPERANDS >> len(names)):
        raise InputError(f"the formula has more operands than the limit of {most:,}")
    inputs = {symbol: variable(index, len(names)) for index, symbol in enumerate(symbols)}
    last_user = {id(part): node for node in nodes for part in node.args}
    last_user |= dict.fromkeys(map(id, formulas))
    values: dict[int, int] = {}
    for node in nodes:
        parts = [values[id(part)] for part in node.args]
        spend(1 + (len(parts) << len(names)) // 4096)
        connective = _CONNECTIVES.get(type(node).__name__)
        values[id(node)] = connective(*parts) if connective else inputs[node]
        for part in node.args:
            if last_user[id(part)] is node:
                values.pop(id(part), None)
    tables = [unpacked(values[id(formula)], len(names)) for formula in formulas]
    return labelled_cube(np.column_stack(tables), names)


def _bottom_up(formulas: list[Any]) -> list[Any]:
    """List each subformula once, after its parts.

    sympy's own traversals recurse, and visit a shared part once for each use.
    """
    done: dict[int, Any] = {}
    pending = [(formula, False) for formula in formulas]
    while pending:
        node, has_parts = pending.pop()
        if has_parts:
            done[id(node)] = node
        elif id(node) not in done:
            if not node.is_Symbol and type(node).__name__ not in _CONNECTIVES:
                raise InputError(
                    f"sympy's {type(node).__name__} is no Boolean connective; "
                    "build the formula from symbols with & | ~ ^, or pass a Python function"
                )
            pending += [(node, True), *((part, False) for part in node.args)]
    return list(done.values())


def read_callable(function: Callable[..., Any]) -> LabelledPoints:
    """Call a function on every point. Its inputs are the parameters that have no default.

    >>> read_callable(lambda a, b: a and not b).labels.ravel().tolist()
    [0, 1, 0, 0]
    """
    names = _parameters(function)
    labels = None
    for row, digits in enumerate(product((0, 1), repeat=len(names))):
        point = digits[::-1]
        spend(_STEPS_PER_CALL)
        try:
            result = function(*point)
        except Exception as error:
            problem = f"raised {type(error).__name__} ({quoted(error, 80)})"
            raise _fault(names, point, f"{problem}; each parameter gets one 0 or 1") from error
        values = list(result) if is_sequence(result) else [result]
        if labels is None:
            check_function_size(len(names), len(values))
            labels = np.empty((2 ** len(names), len(values)), dtype=np.int8)
        if len(values) != labels.shape[1]:
            have = plural(len(values), "value")
            raise _fault(names, point, f"returned {have}, but {labels.shape[1]} before")
        try:
            labels[row] = [_LABELS[value] for value in values]
        except (KeyError, TypeError):
            advice = "return 0, 1, a bool or None, and negate with not rather than ~"
            raise _fault(names, point, f"returned {quoted(result)}; {advice}") from None
    assert labels is not None
    return labelled_cube(labels, names)


def _parameters(function: Callable[..., Any]) -> list[str]:
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        parameters = []
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    names = [p.name for p in positional if p.default is p.empty]
    if not names or any(p.kind == p.VAR_POSITIONAL for p in parameters):
        raise InputError(
            "cannot tell how many inputs the function has; name them, as in lambda a, b: f(a, b)"
        )
    check_cube_size(len(names))
    return names


def _fault(names: list[str], point: tuple[int, ...], problem: str) -> InputError:
    where = ", ".join(f"{name}={value}" for name, value in zip(names, point, strict=True))
    return InputError(f"at {where} the function {problem}")
