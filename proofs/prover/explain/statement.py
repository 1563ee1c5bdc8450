"""A claim as the statement of a lemma."""

from collections.abc import Iterable

from threshcap.proofs.checker.inequality.claim import Claim
from threshcap.proofs.checker.inequality.syntax import Formula
from threshcap.proofs.prover.explain.formulas import listed

__all__ = ["statement_line"]


def statement_line(claim: Claim) -> str:
    """What `str(claim)` says, with the hypotheses first and each formula between dollar signs."""
    if claim.terms:
        return f"We have {claim}."
    reals = [name for name in claim.parameters if name not in claim.integers]
    wholes = [name for name in claim.parameters if name in claim.integers]
    kinds = (("real", reals), ("integers", wholes), ("real sequences", claim.sequences))
    scope = listed(f"all {kind} {_names(names)}" for kind, names in kinds if names)
    general = [own for own in claim.assumptions if own.comparisons[0] in claim.general]
    others = [own for own in claim.assumptions if own not in general]
    given = [_joined(others)] if others else []
    if general:
        given.append(f"{_joined(general)} for every integer {_names(sorted(claim.indices))}")
    conclusion = f"have {_joined(claim.conclusions)}."
    if not scope:
        return f"If {given[0]}, we {conclusion}" if given else f"We {conclusion}"
    return f"For {scope}{' with ' * bool(given)}{', and '.join(given)} we {conclusion}"


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"${name}$" for name in names)


def _joined(formulas: list[Formula]) -> str:
    return f"${' and '.join(f'({own})' for own in formulas)}$"
