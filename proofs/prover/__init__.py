"""The search for proofs and counterexamples of inequalities. The checker judges what it finds."""
