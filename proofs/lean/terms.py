"""Evidence as Lean data: a term for the kernel, or words for `library/Reading.lean`.

An `int` is a `Nat`, a list a `List`, and a tuple a product.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from threshcap.models.base.numbers import number_text

__all__ = ["Data", "Signed", "Variant", "bias_first", "list_literal", "term", "words"]

_LONGEST_LIST = 32


class Signed(int):
    """An `Int`."""


class Variant(NamedTuple):
    """A value of an inductive type."""

    constructor: str
    arguments: Sequence["Data"] = ()


Data: TypeAlias = int | Variant | Sequence["Data"]


def bias_first(vector: Sequence[int]) -> list[Signed]:
    """A certificate's vector in the library's order."""
    return [*map(Signed, (vector[-1], *vector[:-1]))]


def term(data: Data) -> str:
    """Write raw literals, since ordinary numerals make the kernel unfold instances.

    >>> term(Variant("side", [2, [Signed(-1)]]))
    '.side (nat_lit 2) [.negSucc (nat_lit 0)]'
    """
    match data:
        case bool():
            return str(data).lower()
        case Signed():
            return term(Variant("negSucc", [~data]) if data < 0 else Variant("ofNat", [int(data)]))
        case int():
            return f"nat_lit {data}" if data < 10**6 else f"nat_lit {data:#x}"
        case Variant(constructor, arguments):
            texts = (text if text[0] in "[(" else f"({text})" for text in map(term, arguments))
            return " ".join([f".{constructor}", *texts])
    items = [*map(term, data)]
    return f"({', '.join(items)})" if type(data) is tuple else list_literal(items)


def list_literal(items: list[str], before_each: str = "") -> str:
    """Write a list. A long one is joined from short ones, which Lean reads far faster."""
    if len(items) <= _LONGEST_LIST:
        return f"[{before_each}{(',' + (before_each or ' ')).join(items)}]"
    starts = range(0, len(items), _LONGEST_LIST)
    parts = [list_literal(items[k : k + _LONGEST_LIST], before_each) for k in starts]
    return f"(List.flatten {list_literal(parts)})"


def words(data: Data) -> str:
    """Write the data in prefix order, each list with its length.

    >>> words(Variant("side", [2, [Signed(-1), Signed(5)]]))
    'side 2 2 -1 5'
    """
    if isinstance(data, int):
        return str(data).lower() if type(data) is bool else number_text(data)
    if isinstance(data, Variant):
        return " ".join([data.constructor, *map(words, data.arguments)])
    return " ".join([str(len(data))] * (type(data) is list) + [*map(words, data)])
