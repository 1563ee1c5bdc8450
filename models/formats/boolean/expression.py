"""The shunting-yard algorithm for formulas: `a & (b | ~c)`, `a + 2*b >= 2`, `[2; 1,1,1] & x1`."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.base.numbers import parse_ratio, readable_number
from threshcap.models.circuit import FALSE, TRUE, Circuit, CircuitBuilder, check_inputs, negated
from threshcap.models.formats.truth_tables import natural_order
from threshcap.models.points import numbered

__all__ = ["read_expression"]

MAX_LENGTH = 1_000_000
MAX_NESTING = 1000

_NUMBER = re.compile(r"[0-9]+/[0-9]+|[0-9]*\.[0-9]+|[0-9]+")
# "<-", "=>" and "<=>" are tokens so as to be refused whole, rather than misread as comparisons.
_TOKEN = re.compile(rf"[^\W\d]\w*|{_NUMBER.pattern}|\[[^\]]*\]?|<[-=]>|->|<-|=>|[<>=!]=|&&|\|\||\S")
_SPELLINGS = {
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
    "not": "not ",
    "\N{GREATER-THAN OR EQUAL TO}": ">=",
    "\N{LESS-THAN OR EQUAL TO}": "<=",
    "\N{NOT EQUAL TO}": "!=",
    "\N{MINUS SIGN}": "-",
}
_CONNECTIVES: dict[str, Callable[[CircuitBuilder, int, int], int]] = {
    "&": lambda builder, a, b: builder.all_of([a, b]),
    "^": lambda builder, a, b: builder.parity([a, b]),
    "|": lambda builder, a, b: builder.any_of([a, b]),
    "->": lambda builder, a, b: builder.any_of([negated(a), b]),
    "<->": lambda builder, a, b: negated(builder.parity([a, b])),
}
_COMPARISONS = (">=", "<=", ">", "<", "==", "!=")
_BINARY = {"<->": 1, "->": 2, "|": 3, "^": 4, "&": 5, "+": 8, "-": 8, "*": 9}
_BINARY |= dict.fromkeys(_COMPARISONS, 7)
# As in Python, the word `not` takes in a whole comparison, and ~ only the next operand.
_PREFIXES = {"(": "(", "not ": "not ", "~": "~", "-": "minus"}
_PRECEDENCE = {"(": 0, "not ": 6, "minus": 10, "~": 10, **_BINARY}
_NEVER_LOWERS = {"(", ")", "&", "|", "+", "*", ">=", ">", ""}
_ENTRY = re.compile(
    r"(?:(?P<name>[^\W\d][^=:,]*+)[=:]\s*+)?"
    r"(?P<weight>[^\s,xX\N{MULTIPLICATION SIGN}]*+)"
    r"(?:\s*+[xX\N{MULTIPLICATION SIGN}]\s*+(?P<times>[0-9]{1,9}))?"
    r"(?P<separator>\s*+,\s*+|\s++|\Z)"
)
# Thousands grouped by commas or by spaces, and decimal commas. Each goes with other separators.
_MARKS_IN_NUMBERS = (
    (r"(?<![\d,.])\d{1,3}(?:,\d{3})++(?![\d.])", r"[\d,]\s++[\w.]"),
    (r"(?<![\d.])\d{1,3}(?:\s\d{3})++(?![\d.])", ","),
    (r"(?<![\d,.])\d++,\d++(?![,.])", r"\d\s++\d"),
)

# A value is a literal, or a sum: the coefficient of each literal, with the constant under TRUE.
_Sum = defaultdict[int, Fraction]
_Value = int | _Sum


class _Vote(NamedTuple):
    """It passes when the weights of those in favour reach the quota. `players` may be empty."""

    quota: Fraction
    weights: tuple[Fraction, ...]
    players: tuple[str, ...]


class _Token(NamedTuple):
    text: str
    column: int


def read_expression(text: str, deadline: Deadline) -> Circuit:
    """Read a formula. Variables sort naturally, but a voting rule keeps its players in order.

    >>> read_expression("x10 & ~x2", Deadline()).input_names
    ('x2', 'x10')
    >>> read_expression("[2; cy=1, bob=1, ann=1] & chair", Deadline()).input_names
    ('cy', 'bob', 'ann', 'chair')
    """
    if len(text) > MAX_LENGTH:
        raise InputError(f"the expression is past the limit of {MAX_LENGTH:,} characters")
    if power := re.search(r"\^\s*(?:[2-9]|1\d)[\d.]*+(?!\s*\*)", text):
        raise InputError(
            f"{quoted(power[0])} may be meant as a power, but ^ is XOR; put brackets after it"
        )
    tokens = [
        _Token(_SPELLINGS.get(match[0].lower(), match[0]), match.start() + 1)
        for match in _TOKEN.finditer(text)
    ]
    try:
        return _circuit([*tokens, _Token("", len(text) + 1)], deadline)
    except InputError as error:
        what = "" if text.startswith("[") else "expression "
        raise InputError(f"{what}{quoted(text)}: {error}") from None


def _circuit(tokens: list[_Token], deadline: Deadline) -> Circuit:
    brackets = [token.text for token in tokens if token.text.startswith("[")]
    read = []
    for text in brackets:
        read.append(_read_vote(text))
        deadline.spend(10 * len(read[-1].weights))
    read = _with_players(read) if read else []
    votes = dict(zip(brackets, read, strict=True))
    variables = {token.text for token in tokens if token.text.isidentifier()}
    players = [player for vote in read for player in vote.players]
    names = list(dict.fromkeys([*players, *sorted(variables, key=natural_order)]))
    builder = CircuitBuilder(names)
    operands = dict(zip(names, builder.inputs, strict=True))
    for text, vote in votes.items():
        deadline.spend(10 * len(vote.weights))
        operands[text] = _passes(builder, vote, operands)
    output = _ShuntingYard(builder, operands, deadline).parse(tokens)
    operators = {t.text for t in tokens if t.text not in operands and not _NUMBER.match(t.text)}
    circuit = builder.circuit([output], ["f" if "y" in names else "y"])
    return replace(circuit, is_voting_rule=bool(votes) or operators <= _NEVER_LOWERS)


def _passes(builder: CircuitBuilder, vote: _Vote, players: dict[str, int]) -> int:
    literals = map(players.__getitem__, vote.players)
    return builder.at_least(zip(literals, vote.weights, strict=True), vote.quota)


class _ShuntingYard:
    def __init__(
        self, builder: CircuitBuilder, operands: dict[str, int], deadline: Deadline
    ) -> None:
        self._builder, self._operands, self._deadline = builder, operands, deadline
        self._values: list[_Value] = []
        self._pending: list[_Token] = []

    def parse(self, tokens: list[_Token]) -> int:
        """Return the literal of a formula's tokens, which must end with an empty one."""
        pending, expects_operand = self._pending, True
        for token in tokens:
            self._deadline.spend(5)
            if len(pending) > MAX_NESTING:
                raise InputError(f"nested more deeply than the limit of {MAX_NESTING}")
            if expects_operand and token.text in _PREFIXES:
                pending.append(token._replace(text=_PREFIXES[token.text]))
            elif expects_operand and token.text in self._operands:
                self._values.append(self._operands[token.text])
                expects_operand = False
            elif expects_operand and _NUMBER.match(token.text):
                number = Fraction(*parse_ratio(token.text))
                self._values.append(defaultdict(Fraction, {TRUE: number}))
                expects_operand = False
            elif not expects_operand and token.text in _BINARY:
                self._push(token)
                expects_operand = True
            elif not expects_operand and token.text in (")", ""):
                self._reduce_from(1)
                if token.text and not pending:
                    raise InputError(f"the ')' at character {token.column} closes nothing")
                if token.text:
                    pending.pop()
            else:
                wanted = "a variable" if expects_operand else "one of & | ^ -> <-> + - * >= == <="
                found = quoted(token.text.strip()) if token.text else "the end"
                raise InputError(f"expected {wanted} at character {token.column}, found {found}")
        if pending:
            raise InputError(f"the '(' at character {pending[-1].column} is never closed")
        return _literal(self._values[0], "the whole")

    def _push(self, operator: _Token) -> None:
        is_comparison = operator.text in _COMPARISONS
        self._reduce_from(_PRECEDENCE[operator.text] + (operator.text == "->" or is_comparison))
        if is_comparison and self._pending and self._pending[-1].text in _COMPARISONS:
            place = f"at character {operator.column}"
            raise InputError(f"comparisons form a chain {place}; join two with &")
        self._pending.append(operator)

    def _reduce_from(self, precedence: int) -> None:
        while self._pending and _PRECEDENCE[self._pending[-1].text] >= precedence:
            self._values.append(self._apply(self._pending.pop(), self._values.pop()))

    def _apply(self, token: _Token, right: _Value) -> _Value:
        operator = token.text
        self._deadline.spend(3 * len(right) if isinstance(right, dict) else 1)
        place = f"an operand of {quoted(operator.strip())} at character {token.column}"
        if operator in ("~", "not "):
            return negated(_literal(right, place))
        if operator == "minus":
            return _added(defaultdict(Fraction), right, -1)
        left = self._values.pop()
        if operator in _CONNECTIVES:
            operands = _literal(left, place), _literal(right, place)
            return _CONNECTIVES[operator](self._builder, *operands)
        if operator == "*":
            self._deadline.spend(3 * len(left) if isinstance(left, dict) else 1)
            for factor, other in ((left, right), (right, left)):
                if isinstance(factor, dict) and set(factor) == {TRUE}:
                    return _added(defaultdict(Fraction), other, factor[TRUE])
            place = f"the '*' at character {token.column}"
            raise InputError(f"{place} needs a number on one side; for AND, write &")
        total = left if isinstance(left, dict) else _added(defaultdict(Fraction), left, 1)
        total = _added(total, right, 1 if operator == "+" else -1)
        return self._compared(total, operator) if operator in _COMPARISONS else total

    def _compared(self, total: _Sum, operator: str) -> int:
        """The literal that compares a sum with 0."""

        def has_sign(sign: int) -> int:
            return self._builder.at_least(((key, sign * c) for key, c in total.items()), 0)

        if operator in ("==", "!="):
            is_zero = self._builder.all_of([has_sign(1), has_sign(-1)])
            return is_zero if operator == "==" else negated(is_zero)
        holds = has_sign(1 if operator in (">=", "<") else -1)
        return holds if operator in (">=", "<=") else negated(holds)


def _added(total: _Sum, value: _Value, factor: int | Fraction) -> _Sum:
    """Add a multiple of a value to a sum, in place."""
    terms = value if isinstance(value, dict) else {value: Fraction(1)}
    for literal, coefficient in terms.items():
        total[literal] += factor * coefficient
    return total


def _literal(value: _Value, place: str) -> int:
    if isinstance(value, int):
        return value
    if set(value) == {TRUE} and value[TRUE] in (0, 1):
        return TRUE if value[TRUE] else FALSE
    advice = "compare it, as in a + b >= 1, or write | for OR and & for AND"
    raise InputError(f"{place} is a number or a sum, not true or false; {advice}")


def _read_vote(text: str) -> _Vote:
    """Read one vote, with its brackets.

    >>> vote = _read_vote("[50%; chair=3, seat=1x2]")
    >>> str(vote.quota), vote.players
    ('5/2', ('chair', 'seat1', 'seat2'))
    """
    match = re.fullmatch(r"\[([^;:]+)[;:]([^;]+)\]", text)
    if match is None:
        raise InputError("a voting rule is written [quota; w1, w2, ...]")
    _check_not_grouped(match[2].strip())
    weights, players = _entries(match[2].strip())
    if 0 < len(players) < len(weights):
        raise InputError("name all the players of a vote, or none")
    if len(set(players)) < len(players):
        twice = next(name for name in players if players.count(name) > 1)
        raise InputError(f"the player {quoted(twice)} is listed twice in one vote")
    written = match[1].strip()
    _check_points_mark_decimals(match[0])
    quota = Fraction(*parse_ratio(written.removesuffix("%").strip()))
    if written.endswith("%"):
        quota *= Fraction(sum(weights), 100)
    elif (
        min(weights) >= 0 and sum(weights) > 1 > quota > 0 and all(w >= quota for w in weights if w)
    ):
        least, share = map(readable_number, (min(filter(None, weights)), 100 * quota))
        raise InputError(
            f"the quota {written} may be a weight, which any one player reaches, or a share; "
            f"write {least} for the first, or {share}% for the second"
        )
    return _Vote(quota, tuple(weights), tuple(players))


def _check_not_grouped(text: str) -> None:
    """Refuse commas or spaces that may stand inside a weight, where others separate weights."""
    for pattern, separators in _MARKS_IN_NUMBERS:
        for number in re.finditer(pattern, text):
            if re.search(r"[,\s]0\d\d", number[0]) or re.search(separators, text):
                raise InputError(
                    f"{quoted(number[0])} may be one weight or several; write a weight without "
                    "grouping and with a decimal point, and put a comma and a space between weights"
                )


def _check_points_mark_decimals(text: str) -> None:
    """Refuse 1.300 beside 700, where the point may group thousands as it does in German."""
    numbers = re.findall(r"(?<![\w.])[0-9][0-9.]*+(?!\s*+%)", text)
    marked = [number for number in numbers if "." in number]
    may_group = all(re.fullmatch(r"[1-9][0-9]{0,2}\.[0-9]{3}", number) for number in marked)
    if marked and may_group and any(len(number) == 3 for number in numbers):
        raise InputError(
            f"the point in {quoted(marked[0])} may stand before decimals or thousands; write "
            f"{marked[0]}0 for decimals, or leave the point out"
        )


def _entries(text: str) -> tuple[list[Fraction], list[str]]:
    weights: list[Fraction] = []
    players: list[str] = []
    position = 0
    while True:
        entry = _ENTRY.match(text, position)
        if entry is None:
            found = quoted(text[position:].partition(",")[0])
            raise InputError(f"{found} is not a number, nor like 7x5 or ann=7")
        times = int(entry["times"] or 1)
        if not times:
            raise InputError(f"{quoted(entry[0].rstrip(', '))} repeats a weight 0 times")
        check_inputs(len(weights) + times)
        weights += [Fraction(*parse_ratio(entry["weight"]))] * times
        if name := " ".join((entry["name"] or "").split()):
            players += numbered(name, times) if entry["times"] else [name]
        if not entry["separator"]:
            return weights, players
        position = entry.end()


def _with_players(votes: Sequence[_Vote]) -> list[_Vote]:
    """Name the players of every vote: as the other votes do, or else x1, x2, ..."""
    named = tuple(dict.fromkeys(player for vote in votes for player in vote.players))
    players = named or numbered("x", len(votes[0].weights))
    for position, vote in enumerate(votes, 1):
        if not vote.players and len(vote.weights) != len(players):
            raise InputError(
                f"vote {position} has {plural(len(vote.weights), 'weight')}, but the rule has "
                f"{plural(len(players), 'player')}; give the others the weight 0, or name them all"
            )
    return [vote._replace(players=vote.players or players) for vote in votes]
