"""A claim as the statement of a lemma."""

from collections.abc import Iterable
from itertools import groupby

from threshcap.proofs.checker.inequality.claim import Claim
from threshcap.proofs.checker.inequality.obligations import formulas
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
    general = [formula for formula in claim.assumptions if formula.comparisons[0] in claim.general]
    others = [formula for formula in claim.assumptions if formula not in general]
    given = [_joined(others)] if others else []
    for limits, run in groupby(general, lambda formula: formula.comparisons[0].range):
        parts = [formula.comparisons[0] for formula in run]
        indices = sorted({name for part in parts for name in part.names()} & claim.indices)
        text = _joined(formulas(part._replace(guards=(), range="") for part in parts))
        given.append(
            f"{text} for every integer {_names(indices)}" + f" with ${limits}$" * bool(limits)
        )
    conclusion = f"have {_joined(claim.conclusions)}."
    if not scope:
        return f"If {given[0]}, we {conclusion}" if given else f"We {conclusion}"
    return f"For {scope}{' with ' * bool(given)}{', and '.join(given)} we {conclusion}"


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"${name}$" for name in names)


def _joined(parts: list[Formula]) -> str:
    return f"${' and '.join(f'({formula})' for formula in parts)}$"
