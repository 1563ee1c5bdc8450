"""Proofs in words. Each formula stands between dollar signs, which `plain` removes."""

from threshcap.proofs.prover.explain.formulas import plain, point_text, statement_line
from threshcap.proofs.prover.explain.outline import proof_lines, pruned, subgoal_text

__all__ = ["plain", "point_text", "proof_lines", "pruned", "statement_line", "subgoal_text"]
