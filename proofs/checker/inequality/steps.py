"""Intermediate steps of a proof: comparisons to prove first, and instances of earlier claims."""

from collections.abc import Mapping
from typing import Any

from ..fields import record, require
from .claim import Claim
from .obligations import Via
from .sequences import is_integer
from .syntax import Formula, parse_expression, parse_formulas


def read_step(claim: Claim, entry: Any, proved: Mapping[str, Claim]) -> Via:
    """A text, or the name of a `lemma` that is among those `proved`, with values for its names."""
    if type(entry) is not dict:
        return Via(parse_formulas(entry), parse_formulas(entry))
    record(entry, "a step", {"lemma", "at"})
    name, at = entry.get("lemma", ""), entry.get("at", {})
    require(type(name) is str and name in proved, "no earlier claim of that name has been proved")
    lemma = proved[name]
    is_complete = type(at) is dict and at.keys() == {*lemma.parameters, *lemma.sequences}
    require(is_complete and not lemma.terms, "each variable of the lemma needs one value")
    values = {key: parse_expression(text) for key, text in at.items()}
    for key, tree in values.items():
        is_sequence = key in lemma.sequences
        is_known = tree.text in claim.sequences or not is_sequence
        is_known &= is_sequence or {*tree.names()} <= {*claim.parameters}
        require(is_known, f"the value of {key} must be in terms of this claim's names")
        is_whole = key not in lemma.integers or is_integer(tree, claim.integers)
        require(is_whole, f"{key} is an integer in {name}, and {tree.text[:40]} might not be one")
    texts = {key: tree.text for key, tree in values.items()}
    # The lemma's indices keep clear of this claim's variables, and of those inside the values.
    taken = {part.text for tree in values.values() for part in tree.walk()}
    taken |= {*claim.parameters, *claim.sequences}
    indices = lemma.indices | lemma.bound
    for index in sorted(indices & taken):
        texts[index] = index
        while texts[index] in taken | indices:
            texts[index] += "_"
        taken.add(texts[index])

    def at_values(formulas: list[Formula]) -> list[Formula]:
        return [new for old in formulas for new in parse_formulas(old.at(texts))]

    compound = [tree.text for tree in values.values() if tree.parts]
    defined = [formula for text in compound for formula in parse_formulas(f"{text} = {text}")]
    return Via(defined + at_values(lemma.assumptions), at_values(lemma.conclusions))
