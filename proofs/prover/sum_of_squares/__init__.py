"""Positivstellensatz certificates: sums of squares and of products of the assumptions."""
