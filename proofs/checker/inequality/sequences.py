"""Which names in a claim are sequences and indices, and whether they are used as such."""

from collections.abc import Iterable, Iterator, Set

from ..fields import Invalid, require
from .expansion import Reader
from .syntax import Comparison, Tree, number


def trees_in(comparisons: Iterable[Comparison]) -> Iterator[Tree]:
    return (tree for own in comparisons for side in (own.left, own.right) for tree in side.walk())


def _outside_brackets(tree: Tree) -> Iterator[str]:
    if tree.head == "name":
        yield tree.text
    elif tree.head == "sum":  # The index is bound in the term alone, not in the limits.
        term, index, low, high = tree.parts
        yield from (name for name in _outside_brackets(term) if name != index.text)
        yield from (*_outside_brackets(low), *_outside_brackets(high))
    elif tree.head != "entry":
        yield from (name for part in tree.parts for name in _outside_brackets(part))


def general_indices(conclusions: list[Comparison], assumptions: list[Comparison]) -> set[str]:
    """The names that only the assumptions have, and only in brackets. They range over integers."""
    sides = (side for own in assumptions for side in (own.left, own.right))
    fixed = {name for side in sides for name in _outside_brackets(side)}
    fixed |= {name for own in conclusions for name in own.names()}
    return {name for own in assumptions for name in own.names()} - fixed


def integer_places(tree: Tree) -> tuple[Tree, ...]:
    """The parts of a tree that must be integers."""
    first = {"sum": 2, "entry": 1, "binomial": 1, "factorial": 0}.get(tree.head)
    return () if first is None else tree.parts[first:]


def _is_integer(tree: Tree, integers: Set[str]) -> bool:
    if tree.head == "number":
        return number(tree.text).denominator == 1
    if tree.head == "name":
        return tree.text in integers
    if tree.head in ("+", "*", "negate", "abs", "max", "min", "binomial", "factorial") or (
        tree.head == "^" and tree.parts[1].head == "number"
    ):
        return all(_is_integer(part, integers) for part in tree.parts)
    return tree.head in ("floor", "ceil")


def check_names(trees: list[Tree], parameters: Set[str], integers: Set[str]) -> None:
    """Refuse a name that has two roles, and an index or a limit that may not be an integer."""
    bound = {tree.parts[1].text for tree in trees if tree.head == "sum"}
    if name := min(bound & parameters, default=None):
        advice = f"an assumption on x[{name}] holds for every {name}, and takes no range"
        raise Invalid(f"{name} is the index of a sum, and also stands outside it; {advice}")
    for tree in trees:
        if tree.head == "sequence":
            is_shared = tree.text in parameters | bound | integers
            require(not is_shared, f"{tree.text} is a sequence, and cannot also be a number")
        if tree.head == "sum":
            inner = (own for part in tree.parts for own in part.walk() if own.head == "sum")
            is_reused = any(own.parts[1] == tree.parts[1] for own in inner)
            require(
                not is_reused, f"a sum inside a sum over {tree.parts[1].text} needs its own index"
            )
        for part in integer_places(tree):
            fault = f"{part.text[:40]} must be an integer in {tree.text[:40]}; floor makes it one"
            require(_is_integer(part, integers | bound), fault)


def reach(trees: Iterable[Tree], indices: Set[str]) -> int:
    """The greatest shift c in the entries x[i + c] of a general index, which has no other form."""
    shifts = [0]
    for tree in trees:
        if tree.head == "entry" and (names := indices & set(tree.names())):
            reader = Reader()
            shift = reader.value(tree.parts[1]) - reader.value(Tree("name", min(names)))
            fault = (
                f"in an assumption on every index, {tree.text[:40]} must be like x[i] or x[i + 1]"
            )
            require(shift.rational is not None, fault)
            shifts.append(abs(int(shift.rational or 0)))
    return max(shifts)
