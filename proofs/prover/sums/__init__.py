"""Proofs about finite sums, sequences, factorials and binomial coefficients."""
