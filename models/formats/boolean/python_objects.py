"""Boolean functions that are Python objects: sympy expressions and plain callables."""

import inspect
import sys
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.base.python_values import is_sequence
from threshcap.models.circuit import FALSE, TRUE, Circuit, CircuitBuilder, negated
from threshcap.models.formats.table import told_apart
from threshcap.models.formats.truth_tables import (
    check_function_size,
    labelled_cube,
    natural_order,
    output_names,
)
from threshcap.models.points import DONT_CARE, LabelledPoints, check_cube_size

__all__ = ["is_symbolic", "read_callable", "read_symbolic"]

_STEPS_PER_CALL = 200  # The user's function may be slow.
_CONNECTIVES: dict[str, Callable[[CircuitBuilder, list[int]], int]] = {
    "BooleanFalse": lambda builder, parts: FALSE,
    "BooleanTrue": lambda builder, parts: TRUE,
    "Not": lambda builder, parts: negated(parts[0]),
    "And": CircuitBuilder.all_of,
    "Or": CircuitBuilder.any_of,
    "Xor": CircuitBuilder.parity,
    "Nand": lambda builder, parts: negated(builder.all_of(parts)),
    "Nor": lambda builder, parts: negated(builder.any_of(parts)),
    "Xnor": lambda builder, parts: negated(builder.parity(parts)),
    "Implies": lambda builder, parts: builder.cover(parts, ["0-", "-1"]),
    "Equivalent": lambda builder, parts: builder.cover(parts, [bit * len(parts) for bit in "01"]),
    "ITE": lambda builder, parts: builder.cover(parts, ["11-", "0-1"]),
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


def read_symbolic(source: Any, deadline: Deadline) -> Circuit:
    """Read sympy formulas as one output each. The inputs are their symbols, in natural order."""
    formulas = list(source) if isinstance(source, list | tuple) else [source]
    nodes = _bottom_up(formulas)
    symbols = sorted({n for n in nodes if n.is_Symbol}, key=lambda s: natural_order(s.name))
    names = [symbol.name for symbol in symbols]
    if len(set(names)) < len(names):
        raise InputError("two different symbols have the same name; rename one")
    builder = CircuitBuilder(told_apart(names))
    inputs = dict(zip(symbols, builder.inputs, strict=True))
    literals: dict[int, int] = {}
    for node in nodes:
        parts = [literals[id(part)] for part in node.args]
        deadline.spend(10 + len(parts))
        connective = _CONNECTIVES.get(type(node).__name__)
        literals[id(node)] = connective(builder, parts) if connective else inputs[node]
    outputs = [literals[id(formula)] for formula in formulas]
    return builder.circuit(outputs, output_names(names, len(formulas)))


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


def read_callable(function: Callable[..., Any], deadline: Deadline) -> LabelledPoints:
    """Call a function on every point. Its inputs are the parameters that have no default.

    >>> read_callable(lambda a, b: a and not b, Deadline()).labels.ravel().tolist()
    [0, 1, 0, 0]
    """
    names = _parameters(function)
    labels = None
    for row, digits in enumerate(product((0, 1), repeat=len(names))):
        point = digits[::-1]
        deadline.spend(_STEPS_PER_CALL)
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
