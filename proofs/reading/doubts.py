"""Text that has a second sensible reading.

Where the two readings are about different things, the text is refused at once. Where the second
only adds to the first, it is a `Doubt`, and the text is refused if the two have different answers.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from threshcap.models.base.errors import InputError, quoted
from threshcap.proofs.checker.fields import Invalid, Unreadable
from threshcap.proofs.checker.inequality.algebra import Poly
from threshcap.proofs.checker.inequality.claim import Claim
from threshcap.proofs.checker.inequality.expansion import Reader
from threshcap.proofs.checker.inequality.sequences import integer_places, trees_in
from threshcap.proofs.checker.inequality.syntax import (
    CALLS,
    FOLDS,
    FUNCTIONS,
    Comparison,
    Formula,
    Tree,
    parse_comparisons,
    parse_expression,
    parse_formulas,
)
from threshcap.proofs.reading.texts import comparisons_in, fresh_name, words_in

__all__ = [
    "GREEK",
    "Doubt",
    "constant_doubts",
    "implied_integers",
    "index_doubts",
    "odd_roots",
    "one_sided_reading",
    "refuse_lookalikes",
    "shared_bounds",
    "subscript_doubts",
]

GREEK = [
    "alpha",
    "beta",
    "gamma",
    "delta",
    "epsilon",
    "zeta",
    "eta",
    "theta",
    "iota",
    "kappa",
    "lambda",
    "mu",
    "nu",
    "xi",
    "pi",
    "rho",
    "sigma",
    "tau",
    "upsilon",
    "phi",
    "chi",
    "psi",
    "omega",
]
_OTHER_FUNCTIONS = ("sin", "cos", "tan", "lg")
# Words that are a function and a letter only by chance, unless that letter is a variable too.
_WORDS = ("cost", "expo", "logs", "maxi", "mini", "mins", "sine", "sink", "sums", "tank")
_CONSTANTS = {"e": "exp(1)", "E": "exp(1)", "pi": "pi()", "Pi": "pi()", "PI": "pi()", "π": "pi()"}
_INTEGER_LETTERS = frozenset("ijklmnIJKLMNT")
_MAX_NAME_LENGTH = 30
_TWO_SUBSCRIPTS = re.compile(r"(\w+?_|\w)([ijk]_?[ijk])")
_LETTER_SUBSCRIPT = re.compile(r"(\w+_|\w)[ijk]")
_BREAK = re.compile(r"(\w\s*+)?[(\[]|[)\],]|\b(?:and|or|for)\b")


class Doubt(NamedTuple):
    """The other reading has these comparisons too. `advice` says how to ask for each.

    With no `extra`, the other reading is so much likelier that it is not even tried.
    """

    extra: list[str]
    advice: str
    names: tuple[str, ...] = ()


def _is_greek(name: str) -> bool:
    is_letter = len(name) == 1 and unicodedata.name(name, "").startswith("GREEK")
    return is_letter or name.lower().removeprefix("var") in (*GREEK, "eps", "lam")


def _exact(tree: Tree, values: dict[str, Poly] | None = None) -> Any:
    """The rational value of a tree, or None."""
    with suppress(Invalid, Unreadable):
        return Reader(values).value(tree).rational
    return None


def refuse_lookalikes(trees: Sequence[Tree], declared: Set[str]) -> None:
    """Refuse what reads as one thing and looks like another. `declared` names stand as they are."""
    names = {tree.text for tree in trees if tree.head == "name"}
    sequences = {tree.text for tree in trees if tree.head == "sequence"}
    for tree in trees:
        if tree.head in FOLDS:
            for name in sorted({*tree.parts[0].names()} - declared):
                _refuse_subscript(name, tree.parts[1].text)
        elif tree.head in ("max", "min"):
            _refuse_extreme(tree)
        elif tree.head == "number" and re.fullmatch(r"0[0-9]{2}", tree.text):
            raise InputError(f"{tree.text} looks like a group of digits; write 1000, not 1,000")
    forms = {unicodedata.normalize("NFKC", name): name for name in sorted(names | sequences)}
    for name in sorted((names | sequences) - declared):
        stem, _, subscript = name.partition("_")
        if any(unicodedata.category(letter) == "Lm" for letter in name):
            raise InputError(f"{quoted(name)} is one name; write ^ for a power, x[i] for an entry")
        if (twin := forms[unicodedata.normalize("NFKC", name)]) != name:
            raise InputError(
                f"{name!a} and {twin!a} look alike, but differ; use one, or rename one"
            )
        if (
            stem in sequences
            and subscript.isalnum()
            and (subscript.isdigit() or subscript in names or subscript in _INTEGER_LETTERS)
        ):
            raise InputError(f"{name} is not {stem}[{subscript}]; write that, or else rename it")
        if parts := _pieces(name, (names | sequences) - {name}):
            raise InputError(
                f"{name} is one name, which runs together {' and '.join(parts)}; write * for a "
                f"product and parentheses for a function, or else rename it, as {'_'.join(parts)}"
            )


def _refuse_subscript(name: str, index: str) -> None:
    stem = name.removesuffix(index)
    is_short = (len(stem) == 1 or _is_greek(stem)) and (name in ("xi", "pi") or not _is_greek(name))
    is_entry = stem != name and stem.strip("_") and (stem.endswith("_") or is_short)
    if (pair := _TWO_SUBSCRIPTS.fullmatch(name)) and index in pair[2]:
        stem, is_entry = pair[1], True
    if is_entry:
        raise InputError(
            f"{name} is one number, whatever {index} is; write {stem.rstrip('_')}[{index}] for an "
            "entry of a sequence, or else rename it"
        )


def _refuse_extreme(tree: Tree) -> None:
    first, *others = tree.parts
    has_index = bool(others) and others[0].head == "name" and others[0].text in first.names()
    is_entry = any(part.head == "entry" for part in first.walk())
    if not others or (has_index and (len(others) == 3 or (is_entry and len(others) < 3))):
        name = "greatest" if tree.head == "max" else "least"
        raise InputError(
            f"{quoted(tree.text)} compares its arguments; write {name}(term, k, from, to) for a "
            "range of terms, or else list them in another order"
        )


def _pieces(name: str, others: Set[str]) -> list[str]:
    """The functions, other names and numbers that a name runs together, if it does."""
    functions = {*FUNCTIONS, *CALLS, *_OTHER_FUNCTIONS}

    @cache
    def split(rest: str, is_argument: bool) -> tuple[str, ...] | None:
        if not rest or (is_argument and (len(rest) == 1 or rest.isdigit())):
            return (rest,) if rest else None if is_argument else ()
        for size in range(len(rest), 0, -1):
            head = rest[:size]
            is_function = head in functions and head != "pi" and head not in others
            is_known = is_function or head in others or head == "pi" or head.isdigit()
            if is_known and (tail := split(rest[size:], is_function)) is not None:
                return head, *tail
        return None

    stem = name.rstrip("0123456789")
    is_word = stem in _WORDS and stem[-1] not in others
    if is_word or _is_greek(stem) or len(name) > _MAX_NAME_LENGTH:
        return []
    parts = split(name, False) or ()
    is_numbered = len(parts) > 1 and parts[0] not in functions and "".join(parts[1:]).isdigit()
    return [] if len(parts) < 2 or is_numbered else list(parts)


def implied_integers(given: list[Comparison], declared: Set[str], symbols: Set[str]) -> set[str]:
    """The variables that must be integers for the text to make sense. `symbols` are sympy's.

    Those are the ones in limits, indices, factorials and binomials, unless a floor rounds them.
    """
    trees, sure = list(trees_in(given)), set(declared)
    sure |= {tree.parts[1].text for tree in trees if tree.head in FOLDS}
    doubtful: dict[str, str] = {}
    for tree in trees:
        places = list(integer_places(tree))
        if tree.head == "^" and not any(tree.parts[0].names()) and (_exact(tree.parts[0]) or 0) < 0:
            places = [tree.parts[1]]
        if tree.head == "binomial" and any(tree.parts[1].names()):
            places.append(tree.parts[0])
        for place in places:
            is_top = tree.head in ("binomial", "factorial") and place is tree.parts[0]
            for name, is_factor in _unrounded_names(place):
                if name in symbols and tree.head in ("binomial", "factorial"):
                    if not (is_top and tree.head == "binomial"):
                        advice = (
                            "declare it with integer=True, since the gamma function is not known"
                        )
                        doubtful[name] = f"{name} may be any real in sympy's {tree.head}; {advice}"
                elif (
                    (is_factor and name not in _INTEGER_LETTERS)
                    or (is_top and (name in "xyz" or _is_greek(name)))
                    or (place.head != "name" and _has_fractional_bound(name, given))
                ):
                    doubtful[name] = (
                        f"{place.text[:40]} must be an integer in {quoted(tree.text)}; write "
                        f"floor({place.text[:40]}) if {name} is real, or else declare it an integer"
                    )
                else:
                    sure.add(name)
    if unsure := sorted(doubtful.keys() - sure):
        raise InputError(doubtful[unsure[0]])
    return sure & {name for part in given for name in part.names()}


def _unrounded_names(tree: Tree, is_factor: bool = False) -> Iterator[tuple[str, bool]]:
    """Each name, and whether it is multiplied by another."""
    if tree.head == "name":
        yield tree.text, is_factor
    elif tree.head in ("+", "*", "^", "negate", "abs", "max", "min", "binomial"):
        is_factor |= tree.head == "*" and len({*tree.names()}) > 1
        for part in tree.parts:
            yield from _unrounded_names(part, is_factor)


def _has_fractional_bound(name: str, given: list[Comparison]) -> bool:
    pairs = (pair for part in given for pair in ((part.left, part.right), (part.right, part.left)))
    bounds = (bound for side, bound in pairs if side.text == name and not any(bound.names()))
    return any((_exact(bound) or 0) % 1 for bound in bounds)


def _comma_lists(text: str) -> Iterator[tuple[bool, list[str]]]:
    """Each run of texts that commas join, and whether it follows "for"."""
    run, start, depth, is_range = list[str](), 0, 0, False
    for match in _BREAK.finditer(text + " and"):
        mark = match[0] if match[0] in ("and", "or", "for") else match[0][-1]
        if mark in "([":
            rest = text[match.end() :]
            is_group = not depth and mark == "(" and _opens_comparisons(rest)
            start, depth = (match.end(), 0) if is_group else (start, depth + 1)
        elif depth:
            depth -= mark in ")]"
        else:
            run.append(text[start : match.end() - len(mark)])
            start = match.end()
            if mark != ",":
                yield is_range, run
                run, is_range = [], mark == "for"


def _opens_comparisons(rest: str) -> bool:
    depth = 1
    for letter in rest:
        depth += (letter == "(") - (letter == ")")
        if not depth or letter in "<>=≤≥≠":
            break
    return bool(depth)


def shared_bounds(texts: Sequence[str]) -> Iterator[Doubt]:
    """In `a <= x, y <= b` some read two bounds, and some four."""
    for part, following in pairwise(comparisons_in(texts)):
        if part.relation == following.relation == "!=" and part.right is following.left:
            advice = f"{part} != {following.right.text} may or may not say that all differ"
            yield Doubt([f"{part.left.text} != {following.right.text}"], f"{advice}; use 'and'")
    for text in texts:
        for is_range, run in _comma_lists(text):
            places = [k for k, piece in enumerate(run) if re.search("[<>=≤≥≠]", piece)]
            for first, last in pairwise(places):
                with suppress(Invalid):
                    chain, after = parse_comparisons(run[first]), parse_comparisons(run[last])[0]
                    middle = [chain[-1].right, *map(parse_expression, run[first + 1 : last])]
                    is_strict = (is_range and not first) or not any(chain[0].left.names())
                    yield from _between(chain[-1], middle, after, is_strict and len(chain) == 1)


def _between(
    before: Comparison, middle: list[Tree], after: Comparison, is_strict: bool
) -> Iterator[Doubt]:
    items, low, high = [*middle, after.left], before.left, after.right
    if before.relation[0] != after.relation[0] or before.relation[0] not in "<>":
        return
    if items[0].text in (item.text for item in items[1:]) or not all(any(t.names()) for t in items):
        return
    are_names = all(item.head in ("name", "entry") for item in items)
    is_symmetric = low.text.removeprefix("-") == high.text.removeprefix("-")
    if are_names or is_symmetric or not any(low.names()):
        listed = ", ".join(item.text for item in items)
        whole = f"{low.text} {before.relation} {listed} {after.relation} {high.text}"
        advice = (
            f"{quoted(whole)} is ambiguous: write a chain for each, or join two bounds by 'and'"
        )
        if is_strict and all(item.head == "name" for item in items):
            raise InputError(advice)
        chains = [
            f"{low.text} {before.relation} {t.text} {after.relation} {high.text}" for t in items
        ]
        yield Doubt(chains, advice, tuple(name for item in items for name in item.names()))


def constant_doubts(trees: Sequence[Tree], parameters: Set[str]) -> Iterator[Doubt]:
    """`e` and `pi` are variables, and so is the real n of binomial(n, 2)."""
    bases = {
        tree.parts[0].text for tree in trees if tree.head == "^" and any(tree.parts[1].names())
    }
    for name, value in _CONSTANTS.items():
        if name in parameters and (name != "E" or name in bases):
            advice = f"{name} is a variable here; write {value} for the constant, or else rename it"
            yield Doubt([f"{name} = {value}"], advice, (name,))
    tops = {name for tree in trees if tree.head == "binomial" for name in tree.parts[0].names()}
    for name in sorted(tops & parameters & _INTEGER_LETTERS):
        advice = f"{name} is real here; declare it an integer, or else call it x"
        yield Doubt([f"floor({name}) = {name}"], advice, (name,))


def index_doubts(claim: Claim) -> Iterator[Doubt]:
    """An assumption about x[t], for the one t of the claim, may have been meant for every t."""
    fresh = fresh_name(words_in(str(claim)))
    plain = [part for part in claim.on_each if not part.guards and part not in claim.general]
    for part in plain:
        entries = {tree for tree in trees_in([part]) if tree.head == "entry"}
        for t in sorted({name for tree in entries for name in tree.names()} & part.names()):
            is_stated = any(t in wanted.names() for wanted in claim.wanted)
            i = fresh if is_stated else t
            lows, highs = _bounds_on(t, plain)
            limits = " <= ".join([*lows[:1], i, *highs[:1]]) if highs else f"{i} >= {[*lows, 1][0]}"
            general = f"{part.at({t: i})} for {limits}"
            advice = (
                f"{quoted(str(part))} is about one {t}; for a range of them write '{general}', "
                f"and else '{part.at({t: fresh})} for {fresh} = {t}'"
            )
            indices = {tree.parts[1].text for tree in entries if t in tree.names()}
            if not is_stated and len(indices) > 1:  # A recurrence, of which one step is no use.
                raise InputError(advice)
            yield Doubt([general] * is_stated, advice)


def subscript_doubts(claim: Claim) -> Iterator[Doubt]:
    """An assumption about x_i, which the claim lacks, may have been meant for its x_1 and x_2."""
    wanted = {name for part in claim.wanted for name in part.names()}
    for part in (part for part in claim.on_each if not part.guards):
        for name in sorted(part.names() - wanted):
            if match := _LETTER_SUBSCRIPT.fullmatch(name):
                stem = match[1].rstrip("_")
                numbered = sorted(n for n in wanted if re.fullmatch(rf"{stem}_?[0-9n]+", n))
                if numbered:
                    yield Doubt(
                        [part.at({name: other}) for other in numbered],
                        f"{name} is one number, and says nothing of {numbered[0]}; write "
                        f"{stem}[{name[-1]}] and {stem}[1] for entries, or else rename it",
                    )


def _bounds_on(name: str, given: list[Comparison]) -> tuple[list[str], list[str]]:
    lows, highs = [], []
    for part in given:
        if part.relation[0] in "<>" and not any(map(integer_places, trees_in([part]))):
            low, high = (
                (part.left, part.right) if part.relation[0] == "<" else (part.right, part.left)
            )
            is_strict = "=" not in part.relation
            lows += [low.text + " + 1" * is_strict] * (high.text == name)
            highs += [high.text + " - 1" * is_strict] * (low.text == name)
    return lows, highs


def odd_roots(assume: Sequence[str]) -> Iterator[tuple[dict[str, Any], str]]:
    """Assuming x^(1/3) <= 1 excludes negative x. Each claim here says that the rest does so too."""
    formulas = [formula for text in assume for formula in parse_formulas(text)]
    plain = [f for f in formulas if not any(map(integer_places, trees_in(f.comparisons)))]
    plain = [formula for formula in plain if not formula.comparisons[0].guards]

    def roots(formula: Formula) -> list[Tree]:
        powers = (tree for tree in trees_in(formula.comparisons) if tree.head == "^")
        degrees = ((tree, (_exact(tree.parts[1]) or 0).denominator) for tree in powers)
        return [tree for tree, degree in degrees if degree % 2 and degree > 1]

    others = [str(formula) for formula in plain if not roots(formula)]
    for root in dict.fromkeys(root for formula in plain for root in roots(formula)):
        base = root.parts[0].text
        advice = (
            f"{quoted(root.text)} is undefined here for a negative base; assume {base} >= 0, or "
            "else give the real root a name, as in u^3 = x"
        )
        yield {"statement": f"{base} >= 0", "assume": others}, advice


def one_sided_reading(claim: Claim) -> tuple[list[str], str] | None:
    """The assumptions if recurrences begin at the first entry, and advice. None if there are none.

    Without "for", x[i + 1] = x[i]^2 holds for i = 0 too, and so shows that x[1] >= 0.
    """
    fixed = [*claim.wanted, *(part for part in claim.on_each if part not in claim.general)]
    indices = [tree.parts[1] for tree in trees_in(fixed) if tree.head == "entry"]
    folds = (
        tree for tree in trees_in(fixed) if tree.head in FOLDS and _exact(tree.parts[2]) is not None
    )
    starts = {tree.parts[1].text: Reader().value(tree.parts[2]) for tree in folds}
    first = min([1, *(place for index in indices if (place := _exact(index, starts)) is not None)])
    texts, advice = [], ""
    typed = " ".join(", ".join(claim.record["assume"]).split())
    for formula in claim.assumptions:
        part, text = formula.comparisons[0], str(formula)
        names = sorted(part.names() & claim.indices)
        if len(names) == 1 and not part.guards:
            entries = (t for t in trees_in([part]) if t.head == "entry" and names[0] in t.names())
            shifts = {_exact(tree.parts[1], {names[0]: Poly()}) for tree in entries}
            limits = f"{names[0]} >= {first - min(shifts)}" if len(shifts) > 1 else ""
            for other in claim.general:  # In `A and B for R`, the range is that of B alone.
                joined = f"{re.escape(part.right.text)} and [^,]*? for {re.escape(other.range)}"
                if (
                    other.guards
                    and names[0] in other.guards[0].names()
                    and re.search(joined, typed)
                ):
                    limits = other.range
            if limits:
                text += f" for {limits}"
                advice = advice or (
                    f"{quoted(str(part))} holds for every integer {names[0]}, which changes the "
                    f"answer; write '{text}', or else end it with 'for {names[0]} > -oo'"
                )
        texts.append(text)
    free = (i.text for i in indices if any(i.names()) and {*i.names()} <= {*claim.parameters})
    return ([*texts, *(f"{index} >= {first}" for index in free)], advice) if advice else None
