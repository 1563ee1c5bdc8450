"""Matching the input and output nodes of a user's graph to the columns of the data."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import caution, quoted

__all__ = ["Wiring", "default_order", "match", "simplified"]

_PAIRS_SHOWN = 4


class Wiring(NamedTuple):
    """An architecture, notes on how it was read, and whether its inputs must be 0 or 1."""

    architecture: Architecture
    notes: tuple[str, ...] = ()
    needs_bits: bool = False


def simplified(name: str) -> str:
    """Return a name without case, spaces or punctuation, to find names that nearly match."""
    return "".join(filter(str.isalnum, name.casefold()))


def default_order(nodes: list[Any]) -> list[Any]:
    """Return the nodes in increasing order if they are numbers, and otherwise as they are."""
    if all(str(node).isdecimal() and len(str(node)) < 20 for node in nodes):
        return sorted(nodes, key=lambda node: int(str(node)))
    return nodes


def match(
    role: str, nodes: list[Any], labels: Sequence[Hashable], columns: Sequence[str]
) -> tuple[list[Any], list[str]]:
    """Return the nodes in the order of their columns, and notes that say how they were matched.

    They go by name if their `labels` are the columns' names, and otherwise keep their order.
    `role` says what the nodes are, such as "graph's inputs".
    """
    names = list(map(str, labels))
    if len(nodes) != len(columns) or len(nodes) == 1:
        return nodes, []
    if len(set(names)) == len(names) and set(names) == set(columns):
        node_of = dict(zip(names, nodes, strict=True))
        return [node_of[name] for name in columns], [f"the {role} are matched by name"]
    pairs = list(zip(names, columns, strict=True))
    shown = [f"{quoted(name)} is {quoted(column)}" for name, column in pairs[:_PAIRS_SHOWN]]
    if len(pairs) > _PAIRS_SHOWN:
        shown.append("...")
    notes = [f"the {role} are matched in order: {', '.join(shown)}"]
    similar = {simplified(column): column for column in columns}
    for name, column in pairs:
        if simplified(name) != simplified(column) and simplified(name) in similar:
            warning = (
                f"node {quoted(name)} stands for the column {quoted(column)}, though its name "
                f"nearly matches {quoted(similar[simplified(name)])}; to match by name, give all "
                f"the {role} exactly the names of their columns"
            )
            return nodes, [*notes, caution(warning)]
    return nodes, notes
