"""Weighted votes such as `[3; 2,1,1]`, `[62%; 7x5, 4x2]` and `[3; ann=2, bob=1, cy=1]`."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.base.numbers import parse_ratio, readable_number
from threshcap.models.circuit import check_inputs
from threshcap.models.points import numbered

__all__ = ["Vote", "read_vote", "with_players"]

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


class Vote(NamedTuple):
    """It passes when the weights of those in favour reach the quota. `players` may be empty."""

    quota: Fraction
    weights: tuple[Fraction, ...]
    players: tuple[str, ...]


def read_vote(text: str) -> Vote:
    """Read one vote, with its brackets.

    >>> vote = read_vote("[50%; chair=3, seat=1x2]")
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
    return Vote(quota, tuple(weights), tuple(players))


def _check_not_grouped(text: str) -> None:
    """Refuse commas or spaces that may stand inside a weight, where others separate weights."""
    for pattern, separators in _MARKS_IN_NUMBERS:
        for number in re.finditer(pattern, text):
            if re.search(r"[,\s]0\d\d", number[0]) or re.search(separators, text):
                raise InputError(
                    f"{quoted(number[0])} may be one weight or several; write a weight without "
                    "grouping and with a decimal point, and put a comma and a space between weights"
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


def with_players(votes: Sequence[Vote]) -> list[Vote]:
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
