"""Which names in a claim are sequences and indices, and whether they are used as such."""

from collections.abc import Iterable, Iterator, Set

from ..fields import Invalid, require
from .expansion import Reader
from .syntax import FOLDS, Comparison, Tree, number


def sides_of(comparisons: Iterable[Comparison]) -> Iterator[Tree]:
    return (side for part in comparisons for side in (part.left, part.right))


def trees_in(comparisons: Iterable[Comparison]) -> Iterator[Tree]:
    return (tree for side in sides_of(comparisons) for tree in side.walk())


def has_series(comparisons: Iterable[Comparison]) -> bool:
    return any(map(_is_series, trees_in(comparisons)))


def _is_series(tree: Tree) -> bool:
    return tree.head == "sum" and tree.parts[3].head == "∞"


def _outside_brackets(tree: Tree) -> Iterator[str]:
    if tree.head == "name":
        yield tree.text
    elif tree.head in FOLDS:  # The index is bound in the term alone, not in the limits.
        term, index, low, high = tree.parts
        yield from (name for name in _outside_brackets(term) if name != index.text)
        yield from (*_outside_brackets(low), *_outside_brackets(high))
    elif tree.head != "entry":
        yield from (name for part in tree.parts for name in _outside_brackets(part))


def general_indices(conclusions: list[Comparison], assumptions: list[Comparison]) -> set[str]:
    """The names that range over the integers.

    Only the assumptions have them, and each only in brackets or on both sides of its "for".
    """
    fixed = {name for conclusion in conclusions for name in conclusion.names()}
    for assumption in assumptions:
        bare = {name for side in sides_of([assumption]) for name in _outside_brackets(side)}
        bounded = {name for guard in assumption.guards for name in guard.names()}
        fixed |= (bare | bounded) - (bounded & assumption._replace(guards=()).names())
    return {name for assumption in assumptions for name in assumption.names()} - fixed


def integer_places(tree: Tree) -> tuple[Tree, ...]:
    """The parts of a tree that must be integers."""
    first = 2 if tree.head in FOLDS else {"entry": 1, "binomial": 1, "factorial": 0}.get(tree.head)
    return () if first is None else tree.parts[first : 3 if _is_series(tree) else None]


def is_integer(tree: Tree, integers: Set[str]) -> bool:
    if tree.head == "number":
        return number(tree.text).denominator == 1
    if tree.head == "name":
        return tree.text in integers
    if tree.head in ("+", "*", "negate", "abs", "max", "min", "binomial", "factorial") or (
        tree.head == "^" and tree.parts[1].head == "number"
    ):
        return all(is_integer(part, integers) for part in tree.parts)
    return tree.head in ("floor", "ceil")


def bound_names(trees: Iterable[Tree]) -> set[str]:
    return {tree.parts[1].text for tree in trees if tree.head in FOLDS}


def check_names(trees: list[Tree], parameters: Set[str], integers: Set[str]) -> None:
    """Refuse a name that has two roles, and an index or a limit that may not be an integer."""
    bound = bound_names(trees)
    if name := min(bound & parameters, default=None):
        advice = f"for a range in an assumption write x[{name}] > 0 for 1 <= {name} <= n"
        raise Invalid(f"{name} is the index of a sum, and also stands outside it; {advice}")
    for tree in trees:
        if tree.head == "sequence":
            is_shared = tree.text in parameters | bound | integers
            require(not is_shared, f"{tree.text} is a sequence, and cannot also be a number")
        if tree.head in FOLDS:
            index, inner = tree.parts[1].text, list(tree.walk())[1:]
            fault = f"a sum inside a sum over {index} needs its own index"
            require(index not in bound_names(inner), fault)
        for part in integer_places(tree):
            fault = f"{part.text[:40]} must be an integer in {tree.text[:40]}; floor makes it one"
            require(is_integer(part, integers | bound), fault)


def reach(general: Iterable[Comparison], indices: Set[str]) -> int:
    """The greatest shift c in the entries x[i + c]. Without "for", an index has no other form."""
    shifts = [0]
    for comparison in general:
        for tree in trees_in([comparison]):
            if tree.head == "entry" and (names := indices & set(tree.names())):
                reader = Reader()
                shift = reader.value(tree.parts[1]) - reader.value(Tree("name", min(names)))
                is_shift = shift.rational is not None and not reader.conditions
                fault = f"{tree.text[:40]} must be like x[i] or x[i + 1], or else needs 'for'"
                require(is_shift or comparison.guards, fault)
                shifts.append(abs(int(shift.rational or 0)))
    return max(shifts)


def check_range(comparison: Comparison, indices: Set[str]) -> None:
    """A range is defined everywhere, and bounds an index that no fold beside it binds again."""
    reader, trees = Reader(), list(trees_in(comparison.guards))
    reader.guards(comparison)
    is_plain = not reader.conditions and not any(map(integer_places, trees))
    require(is_plain, f"the range {comparison.range[:40]} must be plain, like 1 <= i <= n")
    bounded = indices & {name for guard in comparison.guards for name in guard.names()}
    fault = f"{str(comparison)[:80]} needs an index on both sides of 'for', that is its alone"
    require(bounded and bounded.isdisjoint(bound_names(trees_in([comparison]))), fault)
