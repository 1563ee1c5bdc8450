"""Witnesses as sets of names: a trade between coalitions, or the inputs that are 1 in each row."""

import re
from collections.abc import Sequence
from itertools import compress, groupby

from threshcap.models.base.numbers import number_text
from threshcap.models.evidence import Term, Witness
from threshcap.text.input_summary import InputSummary, shown_name

__all__ = ["named_set", "trade_lines"]

_SHORTEST_RANGE = 4


def named_set(names: Sequence[str], point: Sequence[object]) -> str:
    """Write the names at which a point is 1. Those numbered in a row become a range.

    >>> named_set(["chair", "s1", "s2", "s3", "s4", "s5", "s6"], [1, 1, 1, 1, 1, 0, 1])
    '{chair, s1..s4, s6}'
    """

    def run(item: tuple[int, str]) -> tuple[str, int]:
        match = re.fullmatch(r"(.*?)([1-9][0-9]{0,8}|0)", item[1])
        return (match[1], int(match[2]) - item[0]) if match else (item[1], -len(names) - 1)

    parts = []
    for _, items in groupby(enumerate(compress(names, point)), key=run):
        shown = [shown_name(name) for _, name in items]
        parts += [f"{shown[0]}..{shown[-1]}"] if len(shown) >= _SHORTEST_RANGE else shown
    return f"{{{', '.join(parts)}}}"


def trade_lines(witness: Witness, name: str, summary: InputSummary) -> list[str]:
    """Write out a witness against a plain neuron, whose two sides have the same sum."""

    def line(outcome: str, term: Term) -> str:
        times = f"{number_text(term.multiplier)} x " if term.multiplier > 1 else ""
        row = f"  (row {term.row})" if summary.is_listed else ""
        return f"  {outcome} {times}{named_set(summary.inputs, term.point)}{row}"

    if summary.is_voting_rule:
        opening, outcomes = "as this trade between coalitions shows", ("wins: ", "loses:")
        closing = (
            "The winners can regroup into the losers, so no weights and quota tell them apart."
        )
    else:
        opening, outcomes = "as these sets of inputs at 1 show", (f"{name} = 1:", f"{name} = 0:")
        closing = "Both sides hold each input equally often, so no weights tell them apart."
    return [
        f"{name} is no threshold function, {opening}:",
        *(line(outcomes[0], term) for term in witness.positive),
        *(line(outcomes[1], term) for term in witness.negative),
        f"  {closing}",
    ]
