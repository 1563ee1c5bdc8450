"""Deriving maxima and minima: sympy proposes them, and the prover proves them."""
