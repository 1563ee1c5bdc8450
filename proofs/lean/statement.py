"""The part of a Lean file that a reader must agree with: the user's points, and the claim.

An `int` is a `Nat`, a list a `List`, and a tuple a product.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import chain
from textwrap import wrap
from typing import NamedTuple, TypeAlias

from threshcap.models.base.numbers import number_text, readable_number
from threshcap.proofs.checker.question import Question, Vector

__all__ = [
    "Data",
    "Names",
    "Signed",
    "Variant",
    "bias_first",
    "claim_definition",
    "examples_definition",
    "in_every_ring",
    "points_definition",
    "term",
    "words",
]

_LONGEST_LIST = 32

Names = tuple[Sequence[str], Sequence[str]]  # Of the inputs, and of the outputs.

_NEW_LINE = "\n  "
_NUMBERS_PER_DEFINITION = 4000
_LONGEST_NAME = 60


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


def claim_definition(in_words: str, formula: str) -> str:
    sentence = f"{in_words}, with weights in any linearly ordered commutative ring."
    comment = "\n".join(wrap(f"/-- {sentence} -/", 100))
    return f"{comment}\ndef Claim : Prop :=\n{in_every_ring(formula)}"


def in_every_ring(formula: str) -> str:
    classes = "[CommRing K] [LE K] [LT K] [LawfulOrderLT K] [IsLinearOrder K] [OrderedRing K]"
    return f"  ∀ (K : Type) {classes},\n    {formula}"


def examples_definition(question: Question, names: Names) -> str:
    (labels,), inputs = question.labels, question.inputs
    if not question.is_cube:
        pairs = zip(question.points, labels, strict=True)
        rows = [f"({_point(x)}, {'true' if y == '1' else 'false'})" for x, y in pairs if y != "-"]
        return _legend(names) + _listing("examples", "Examples", rows, inputs)
    counts = sorted({row.bit_count() for row, label in enumerate(labels) if label == "1"})
    if all(label == str(int(row.bit_count() in counts)) for row, label in enumerate(labels)):
        value = f"symmetric {inputs} {counts}"
    else:
        lines = [f'"{labels[k : k + 32]}"' for k in range(0, len(labels), 32)]
        value = f"truthTable {inputs} {list_literal(lines, _NEW_LINE if lines[1:] else '')}"
    return f"{_legend(names)}def examples : Examples := {value}"


def points_definition(question: Question, names: Names) -> str:
    if question.is_cube:
        return f"def points : List Point := cube {question.inputs}"
    rows = [*map(_point, question.points)]
    return _legend(names) + _listing("points", "List Point", rows, question.inputs)


def _listing(name: str, kind: str, rows: list[str], inputs: int) -> str:
    """Define a list of rows. Lean cannot compile a long one unless it is defined in parts."""
    size = max(1, _NUMBERS_PER_DEFINITION // (inputs + 1))
    if len(rows) <= size:
        return f"def {name} : {kind} := {list_literal(rows, _NEW_LINE)}"
    parts = {f"part{k // size + 1}": rows[k : k + size] for k in range(0, len(rows), size)}
    whole = f"def {name} : {kind} := List.flatten {list_literal([*parts], _NEW_LINE)}"
    return "\n\n".join([*(_listing(part, kind, parts[part], inputs) for part in parts), whole])


def _point(vector: Vector) -> str:
    return list_literal([readable_number(Fraction(x, vector[-1])) for x in vector[:-1]])


def _legend(names: Names) -> str:
    """The user's names, in line comments. Only a line break ends one, and `_quoted` leaves none."""
    titled = zip(("Coordinates, in order:", "Label:"), names, strict=True)
    lines = (
        wrap(f"{title} {', '.join(map(_quoted, texts))}", 97, break_on_hyphens=False)
        for title, texts in titled
        if texts
    )
    return "".join(f"-- {line}\n" for line in chain.from_iterable(lines))


def _quoted(name: str) -> str:
    """`repr` escapes whatever is unprintable. The marks of a block comment are broken up too."""
    short = name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 3] + "..."
    return repr(short).replace("-/", r"-\x2f").replace("/-", r"\x2f-")
