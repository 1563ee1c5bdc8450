"""The shunting-yard algorithm for Boolean expressions such as `a & (b | ~c)`."""

import re
from collections.abc import Callable
from typing import NamedTuple

from threshcap.models.base.errors import InputError, quoted
from threshcap.models.formats.pacing import spend
from threshcap.models.formats.truth_tables import natural_order, unpacked, variable
from threshcap.models.points import LabelledPoints, check_cube_size

__all__ = ["read_expression"]

MAX_LENGTH = 1_000_000
MAX_NESTING = 1000

_TOKEN = re.compile(r"[^\W\d]\w*|\d+|<->|->|&&|\|\||\S")
_SPELLINGS = {
    "not": "~",
    "!": "~",
    "¬": "~",
    "and": "&",
    "&&": "&",
    "\N{LOGICAL AND}": "&",
    "xor": "^",
    "\N{CIRCLED PLUS}": "^",
    "or": "|",
    "||": "|",
    "\N{LOGICAL OR}": "|",
    "false": "0",
    "true": "1",
}
# A value is a whole truth table in one integer.
_BINARY: dict[str, Callable[[int, int], int]] = {
    "&": lambda a, b: a & b,
    "^": lambda a, b: a ^ b,
    "|": lambda a, b: a | b,
    "->": lambda a, b: ~a | b,
    "<->": lambda a, b: ~(a ^ b),
}
_PRECEDENCE = {"(": 0, "<->": 1, "->": 2, "|": 3, "^": 4, "&": 5, "~": 6}


class _Token(NamedTuple):
    text: str
    column: int


def read_expression(text: str) -> LabelledPoints:
    """The truth table of an expression, its variables in natural order.

    >>> table = read_expression("x10 & ~x2")
    >>> table.points.names, table.labels.ravel().tolist()
    (('x2', 'x10'), [0, 0, 1, 0])
    """
    if len(text) > MAX_LENGTH:
        raise InputError(f"the expression is past the limit of {MAX_LENGTH:,} characters")
    tokens = [
        _Token(_SPELLINGS.get(match[0].lower(), match[0]), match.start() + 1)
        for match in _TOKEN.finditer(text)
    ]
    names = sorted({token.text for token in tokens if token.text.isidentifier()}, key=natural_order)
    try:
        check_cube_size(len(names))
        operands = {name: variable(index, len(names)) for index, name in enumerate(names)}
        table = _evaluate([*tokens, _Token("", len(text) + 1)], {"0": 0, "1": -1, **operands})
    except InputError as error:
        raise InputError(f"expression {quoted(text)}: {error}") from None
    return LabelledPoints.from_truth_table(unpacked(table, len(names)), names)


def _evaluate(tokens: list[_Token], operands: dict[str, int]) -> int:
    """The truth table of an expression's tokens, which must end with an empty one."""
    values: list[int] = []
    pending: list[_Token] = []

    def reduce_from(precedence: int) -> None:
        while pending and _PRECEDENCE[pending[-1].text] >= precedence:
            operator, right = pending.pop().text, values.pop()
            values.append(~right if operator == "~" else _BINARY[operator](values.pop(), right))

    expects_operand = True
    steps = 1 + max(operands.values()).bit_length() // 4096
    for token in tokens:
        spend(steps)
        if len(pending) > MAX_NESTING:
            raise InputError(f"nested more deeply than the limit of {MAX_NESTING}")
        if expects_operand and token.text in ("(", "~"):
            pending.append(token)
        elif expects_operand and token.text in operands:
            values.append(operands[token.text])
            expects_operand = False
        elif not expects_operand and token.text in _BINARY:
            groups_rightwards = token.text == "->"
            reduce_from(_PRECEDENCE[token.text] + groups_rightwards)
            pending.append(token)
            expects_operand = True
        elif not expects_operand and token.text in (")", ""):
            reduce_from(1)
            if token.text and not pending:
                raise InputError(f"the ')' at character {token.column} closes nothing")
            if token.text:
                pending.pop()
        else:
            wanted = "a variable" if expects_operand else "one of & | ^ -> <->"
            found = quoted(token.text) if token.text else "the end"
            raise InputError(f"expected {wanted} at character {token.column}, found {found}")
    if pending:
        raise InputError(f"the '(' at character {pending[-1].column} is never closed")
    return values[0]
