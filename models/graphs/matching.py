"""Matching the input and output nodes of a user's graph to the columns of the data."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import InputError, quoted

__all__ = ["Wiring", "default_order", "match", "simplified"]

_PAIRS_SHOWN = 4


class Wiring(NamedTuple):
    """An architecture, notes on how it was read, and whether its inputs must be 0 or 1.

    `doubt_of_a_no` says why the source may compute more than the architecture does.
    """

    architecture: Architecture
    notes: tuple[str, ...] = ()
    needs_bits: bool = False
    doubt_of_a_no: str = ""


def simplified(name: str) -> str:
    """Return a name without case, spaces or punctuation, to find names that nearly match."""
    return "".join(filter(str.isalnum, name.casefold()))


def default_order(nodes: list[Any]) -> list[Any]:
    """Return the nodes in increasing order if they are numbers, and otherwise as they are."""
    if all(str(node).isdecimal() and len(str(node)) < 20 for node in nodes):
        return sorted(nodes, key=lambda node: int(str(node)))
    return nodes


def match(
    role: str,
    nodes: list[Any],
    ids: Sequence[Hashable],
    columns: Sequence[str],
    *labels: Sequence[Hashable],
) -> tuple[list[Any], list[str]]:
    """Return the nodes in the order of their columns, and notes that say how they were matched.

    They go by name if their `ids`, or one list of `labels`, are the columns' names, and otherwise
    keep their order. `role` says what they are, such as "graph's inputs".
    """
    if len(nodes) != len(columns) or len(nodes) == 1:
        return nodes, []
    texts = [list(map(str, naming)) for naming in (*labels, ids)]
    for key in (str, simplified):
        wanted, orders = list(map(key, columns)), set()
        for names in texts:
            place = {key(name): index for index, name in enumerate(names)}
            if len(place) == len(names) and place.keys() == set(wanted):
                orders.add(tuple(map(place.__getitem__, wanted)))
        if len(orders) > 1:
            raise InputError(f"the ids and labels of the {role} name the columns in two orders")
        if orders:
            return [nodes[index] for index in orders.pop()], [f"the {role} are matched by name"]
    similar = {simplified(column): column for column in columns}
    similar.pop("", None)
    for names in texts:
        for name, column in zip(names, columns, strict=True):
            if simplified(name) != simplified(column) and simplified(name) in similar:
                raise InputError(
                    f"{quoted(name)} of the {role} is {quoted(column)} by position, but "
                    f"{quoted(similar[simplified(name)])} by name; give them all the names of "
                    "their columns, or none"
                )
    pairs = list(zip(texts[0], columns, strict=True))
    shown = [f"{quoted(name)} is {quoted(column)}" for name, column in pairs[:_PAIRS_SHOWN]]
    more = ", ..." if len(pairs) > _PAIRS_SHOWN else ""
    return nodes, [f"the {role} are matched in order: {', '.join(shown)}{more}"]
