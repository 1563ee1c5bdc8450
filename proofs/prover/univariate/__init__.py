"""Proofs about one variable."""
